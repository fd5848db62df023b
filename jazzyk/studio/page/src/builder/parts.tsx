// The parts of a sentence. Each is given its value, and what to call with a new one; `null` removes it.

import { Ban, Flag, Plus, Timer, Trash2, Undo2 } from "lucide";
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { Icon } from "../Icon";
import { preview } from "../map/picking";
import { type Item, choose } from "../Menu";
import type { Action, Condition, Moment, Saying, Sheet } from "../protocol";
import { askFilling, askSaying } from "./asking";
import { fillingWords, piecesOf, placesIn, sayingWords } from "./words";

export const Context = createContext<{ sheet: Sheet; truths: Moment["truths"] }>({
  sheet: { phrases: [], places: null, things: null, articles: {}, sentences: [] },
  truths: {},
});

interface Part<T> {
  value: T;
  set: (value: T | null) => void;
}

const REMOVE = { label: "Remove", value: "remove", icon: Trash2 } as const;

function replaced<T>(list: T[], index: number, item: T | null): T[] {
  return item === null ? list.toSpliced(index, 1) : list.with(index, item);
}

export function Word(props: {
  class: string;
  label?: string;
  act: (anchor: Element) => unknown;
  children: ComponentChildren;
}) {
  return (
    <button
      class={props.class}
      aria-haspopup="menu"
      aria-label={props.label}
      title={props.label}
      onClick={(event) => void props.act(event.currentTarget)}
    >
      {props.children}
    </button>
  );
}

export function Add({ label, act }: { label: string; act: (anchor: Element) => unknown }) {
  return (
    <Word class="add" label={label} act={act}>
      <Icon of={Plus} />
    </Word>
  );
}

/** A phrase. Its words open `menu`, and each blank a menu of its own. */
function Chip({
  value,
  set,
  menu,
  look,
}: Part<Saying> & { menu: (anchor: Element) => unknown; look: string }) {
  const { sheet } = useContext(Context);
  const part = (piece: string, index: number) => {
    if (index % 2 === 0)
      return (
        piece && (
          <Word class="words" act={menu}>
            {piece}
          </Word>
        )
      );
    const filling = value.fillings[index >> 1];
    const refill = async (anchor: Element) => {
      const others = { ...value, fillings: value.fillings.slice(0, index >> 1) };
      const chosen = await askFilling(anchor, sheet, piece, sayingWords(sheet, others), filling);
      if (chosen !== null) set({ ...value, fillings: value.fillings.with(index >> 1, chosen) });
    };
    return (
      <span
        onPointerEnter={() => (preview.value = placesIn(filling, piece))}
        onPointerLeave={() => (preview.value = [])}
      >
        <Word class={piece === "places" ? "blank route" : "blank"} act={refill}>
          {fillingWords(filling, piece, sheet)}
        </Word>
      </span>
    );
  };
  return <span class={`chip ${look}`}>{piecesOf(sheet, value.phrase).map(part)}</span>;
}

export function Trigger({
  value,
  set,
  isNested = false,
  isNegated = false,
}: Part<Condition> & { isNested?: boolean; isNegated?: boolean }) {
  const { sheet, truths } = useContext(Context);
  if ("not" in value) {
    const menu = async (anchor: Element) => {
      const items = [{ label: "Drop the “not”", value: true, icon: Undo2 }];
      if (await choose(anchor, { title: "Not", items })) set(value.not);
    };
    return (
      <span class="together">
        <Word class="joint" act={menu}>
          not
        </Word>
        <Trigger value={value.not} isNested isNegated set={(inner) => set(inner && { not: inner })} />
      </span>
    );
  }
  if ("holds" in value) {
    const menu = async (anchor: Element) => {
      const others: Item<"not" | "remove">[] = isNegated
        ? [REMOVE]
        : [{ label: "Make it “not”", value: "not", icon: Ban }, REMOVE];
      const chosen = await askSaying(anchor, sheet, {
        title: "Change the trigger",
        isAction: false,
        others,
        old: value.holds,
      });
      if (chosen) set(chosen === "remove" ? null : chosen === "not" ? { not: value } : { holds: chosen });
    };
    const look = `trigger ${truths[value.holds.at ?? ""] ? "is-true" : ""}`;
    return <Chip value={value.holds} set={(holds) => set(holds && { holds })} menu={menu} look={look} />;
  }
  const rejoin = async (anchor: Element) => {
    const items = [
      {
        label: "and",
        value: "and" as const,
        hint: "All of them must hold",
        isCurrent: value.joint === "and",
      },
      { label: "or", value: "or" as const, hint: "One of them is enough", isCurrent: value.joint === "or" },
    ];
    const joint = await choose(anchor, { title: "Join the triggers with", items });
    if (joint) set({ ...value, joint });
  };
  const parts = value.parts.map((part, index) => {
    const setPart = (next: Condition | null) => {
      const parts = replaced(value.parts, index, next);
      set(parts.length > 1 ? { ...value, parts } : (parts[0] ?? null));
    };
    return (
      <>
        {index > 0 && (
          <Word class="joint" act={rejoin}>
            {value.joint}
          </Word>
        )}
        <Trigger value={part} set={setPart} isNested />
      </>
    );
  });
  return isNested ? <span class="group">{parts}</span> : <>{parts}</>;
}

function Deed({ value, set, isAlone, isRunning }: Part<Action> & { isAlone: boolean; isRunning: boolean }) {
  const { sheet } = useContext(Context);
  const { saying, limit } = value;
  const timeLimit = async (anchor: Element) => {
    const seconds = await askFilling(anchor, sheet, "time", `${sayingWords(sheet, saying)} for …`);
    if (typeof seconds === "number") set({ saying, limit: { seconds } });
  };
  const menu = async (anchor: Element) => {
    const others: Item<"for" | "until" | "unlimited" | "remove">[] = limit
      ? [{ label: "Drop its limit", value: "unlimited", icon: Undo2 }]
      : [
          { label: "Only for a time", value: "for", icon: Timer },
          { label: "Only until", value: "until", icon: Flag },
        ];
    if (!isAlone) others.push(REMOVE);
    const chosen = await askSaying(anchor, sheet, {
      title: "Change the action",
      isAction: true,
      others,
      old: saying,
    });
    if (chosen === "for") await timeLimit(anchor);
    else if (chosen === "until") {
      const holds = await askSaying(anchor, sheet, {
        title: `${sayingWords(sheet, saying)} until …`,
        isAction: false,
      });
      if (holds) set({ saying, limit: { until: { holds } } });
    } else if (chosen === "unlimited") set({ saying, limit: null });
    else if (chosen) set(chosen === "remove" ? null : { saying: chosen, limit });
  };
  return (
    <>
      <Chip
        value={saying}
        set={(next) => set(next && { saying: next, limit })}
        menu={menu}
        look={`action ${isRunning ? "is-running" : ""}`}
      />
      {limit && (
        <span class="together">
          <Word class="joint" act={menu}>
            {"seconds" in limit ? "for" : "until"}
          </Word>
          {"seconds" in limit ? (
            <span class="chip action">
              <Word class="blank" act={timeLimit}>
                {fillingWords(limit.seconds, "time")}
              </Word>
            </span>
          ) : (
            <Trigger
              value={limit.until}
              isNested
              set={(until) => set({ saying, limit: until && { until } })}
            />
          )}
        </span>
      )}
    </>
  );
}

/** Each action with whether it waits for those before it. */
type Entry = [action: Action, isNext: boolean];

function staged(entries: Entry[]): Action[][] {
  const stages: Action[][] = [];
  for (const [action, isNext] of entries) {
    if (isNext || !stages.length) stages.push([]);
    stages.at(-1)?.push(action);
  }
  return stages;
}

function askOrder(anchor: Element, title: string, now?: boolean): Promise<boolean | null> {
  const items = [
    { label: "and", value: false, hint: "At the same time", isCurrent: now === false },
    { label: "then", value: true, hint: "Once what comes before it is done", isCurrent: now === true },
  ];
  return choose(anchor, { title, items });
}

export function Actions({
  stages,
  set,
  isRunning,
}: {
  stages: Action[][];
  set: (stages: Action[][]) => void;
  isRunning: (action: number) => boolean;
}) {
  const { sheet } = useContext(Context);
  const entries = stages.flatMap((stage) => stage.map((action, index): Entry => [action, index === 0]));
  const add = async (anchor: Element) => {
    const isNext = await askOrder(anchor, "Add an action");
    const saying =
      isNext === null
        ? null
        : await askSaying(anchor, sheet, { title: isNext ? "… then" : "… and", isAction: true });
    if (saying) set(staged([...entries, [{ saying, limit: null }, isNext === true]]));
  };
  return (
    <>
      {entries.map(([action, isNext], index) => {
        const rejoin = async (anchor: Element) => {
          const chosen = await askOrder(anchor, "Join the actions with", isNext);
          if (chosen !== null) set(staged(entries.with(index, [action, chosen])));
        };
        const setAction = (next: Action | null) => {
          const rest = replaced<Entry>(entries, index, next && [next, isNext]);
          const heir = rest[index];
          // A stage that loses its first action stays a stage.
          set(staged(!next && isNext && heir ? rest.with(index, [heir[0], true]) : rest));
        };
        return (
          <span class="together">
            {index > 0 && (
              <Word class="joint" act={rejoin}>
                {isNext ? "then" : "and"}
              </Word>
            )}
            <Deed
              value={action}
              set={setAction}
              isAlone={entries.length === 1}
              isRunning={isRunning(index)}
            />
            {index + 1 === entries.length && <Add label="Add an action" act={add} />}
          </span>
        );
      })}
    </>
  );
}
