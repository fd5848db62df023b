// The menus that fill in a sentence. Each gives `null` if the user backs out.

import { MapPin } from "lucide";
import { pickOnMap } from "../map/picking";
import { type Item, choose } from "../Menu";
import type { Filling, Place, Saying, Sheet } from "../protocol";
import { moment } from "../store";
import { Wording, blanksOf, fillingWords, sayingWords } from "./words";

const SUGGESTIONS: Record<string, Filling[] | undefined> = {
  number: [0.1, 0.5, 1, 2, 3, 5, 10, 20],
  time: [1, 2, 3, 5, 10, 30, 60],
  text: ["Hello", "Help!", "Stop!", "Over here!"],
};

function hasMap(): boolean {
  return moment.value?.modules.some((module) => module.drawing) ?? false;
}

function typedFilling(text: string, blank: string, isFree: boolean): Filling | null {
  if (blank === "number" || blank === "time") {
    const number = /^-?\d*\.?\d+( *s[a-z]*)?$/.test(text) ? parseFloat(text) : NaN;
    return number >= 0 || (number < 0 && blank === "number") ? number : null;
  }
  const [, x, y] = /^\(?\s*(-?\d*\.?\d+)\s*,\s*(-?\d*\.?\d+)\s*\)?$/.exec(text) ?? [];
  if (blank === "place" && x && y) return { x: Number(x), y: Number(y) };
  return isFree ? text : null;
}

/** With no map, one stop after another. */
async function askRoute(anchor: Element, sheet: Sheet): Promise<Place[] | null> {
  const stops: Place[] = [];
  for (;;) {
    const title = stops.length
      ? `${fillingWords(stops, "places")} → … (Esc ends the route)`
      : "The first stop";
    const stop = await askFilling(anchor, sheet, "place", title);
    if (stop === null) return stops.length ? stops : null;
    stops.push(stop as Place);
  }
}

export async function askFilling(
  anchor: Element,
  sheet: Sheet,
  blank: string,
  title: string,
  current?: Filling,
): Promise<Filling | null> {
  if (blank === "places") return hasMap() ? pickOnMap(true, sheet.places ?? []) : askRoute(anchor, sheet);
  const names = blank === "place" ? sheet.places : blank === "thing" ? sheet.things : null;
  const item = (value: Filling): Item<Filling | true> => ({
    label: fillingWords(value, blank),
    value,
    isCurrent: value === current,
  });
  const items = (names ?? SUGGESTIONS[blank] ?? []).map(item);
  if (blank === "place" && hasMap())
    items.unshift({ label: "Pick on the map", value: true, icon: MapPin, endsGroup: true });
  const typed = (text: string) => {
    const filling = typedFilling(text, blank, names === null);
    return filling === null ? null : item(filling);
  };
  const placeholder =
    blank === "place" ? "A name, or x, y" : `Type ${blank === "time" ? "seconds" : `a ${blank}`}`;
  const isClosed = blank === "thing" && names !== null;
  const chosen = await choose(anchor, { title, items, ...(isClosed ? {} : { typed, placeholder }) });
  return chosen === true ? ((await pickOnMap(false, names ?? []))?.[0] ?? null) : chosen;
}

export interface Question<T> {
  title: string;
  isAction: boolean;
  /** Other things to choose, above the phrases. */
  others?: Item<T>[];
  /** What is being replaced. Its fillings are kept where they fit. */
  old?: Saying;
}

export async function askSaying<T extends string = never>(
  anchor: Element,
  sheet: Sheet,
  { title, isAction, others = [], old }: Question<T>,
): Promise<Saying | T | null> {
  const phrases = sheet.phrases.flatMap(({ wording, isAction: its }, phrase) => {
    const shown = <Wording sheet={sheet} phrase={phrase} />;
    return its === isAction
      ? [{ label: wording.replace(/[{}]/g, ""), value: phrase, shown, isCurrent: phrase === old?.phrase }]
      : [];
  });
  const above = others.map((item, index) => ({ ...item, endsGroup: index + 1 === others.length }));
  const phrase = await choose<number | T>(anchor, { title, items: [...above, ...phrases] });
  if (typeof phrase !== "number") return phrase;
  const saying: Saying = { phrase, fillings: [] };
  const oldBlanks = old ? blanksOf(sheet, old.phrase) : [];
  for (const [index, blank] of blanksOf(sheet, phrase).entries()) {
    const kept = oldBlanks[index] === blank ? old?.fillings[index] : undefined;
    const filling = kept ?? (await askFilling(anchor, sheet, blank, sayingWords(sheet, saying)));
    if (filling === null) return null;
    saying.fillings.push(filling);
  }
  return saying;
}
