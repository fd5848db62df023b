// Phrases and their blanks, in words.

import type { Filling, Place, Saying, Sheet } from "../protocol";

/** Its words at even places, and the kinds of its blanks at odd ones. */
export function piecesOf(sheet: Sheet, phrase: number): string[] {
  return (sheet.phrases[phrase]?.wording ?? "")
    .split(/[{}]/)
    .map((piece, index) => (index % 2 ? piece.toLowerCase() : piece.trim()));
}

export function blanksOf(sheet: Sheet, phrase: number): string[] {
  return piecesOf(sheet, phrase).filter((_, index) => index % 2);
}

/** With `sheet`, a name gets its article. */
export function fillingWords(filling: Filling | undefined, blank: string, sheet?: Sheet): string {
  // A long route breaks between its stops.
  const whole = (stop: Place) => fillingWords(stop, "place").replaceAll(" ", "\u00a0");
  if (Array.isArray(filling)) return filling.map(whole).join(" → ");
  if (typeof filling === "object") return `(${filling.x}, ${filling.y})`;
  if (typeof filling === "number")
    return blank === "time" ? `${filling} second${filling === 1 ? "" : "s"}` : String(filling);
  if (filling === undefined) return "…";
  if (blank === "text") return `“${filling}”`;
  const article = sheet && Object.hasOwn(sheet.articles, filling) ? sheet.articles[filling] : "";
  return `${article ?? ""} ${filling.replaceAll("_", " ")}`.trim();
}

export function sayingWords(sheet: Sheet, { phrase, fillings }: Saying): string {
  const words = piecesOf(sheet, phrase).map((piece, index) =>
    index % 2 ? fillingWords(fillings[index >> 1], piece, sheet) : piece,
  );
  return words.filter(Boolean).join(" ");
}

export function placesIn(filling: Filling | undefined, blank: string): Place[] {
  return !blank.startsWith("place") || filling === undefined || typeof filling === "number"
    ? []
    : [filling].flat();
}

/** A phrase with its blanks still open. */
export function Wording({ sheet, phrase }: { sheet: Sheet; phrase: number }) {
  return piecesOf(sheet, phrase).map((piece, index) =>
    index % 2 ? <em>{piece === "places" ? "route" : piece}</em> : ` ${piece} `,
  );
}
