// What has changed between two texts of a module's state.

export interface Row {
  text: string;
  change: "" | "added" | "removed";
  /** The line that it replaces, where a variable has a new value. */
  old?: string;
}

/** Past this many characters, a stretch of a line that has not changed is left out. */
const LONGEST_STRETCH = 160;
const CONTEXT = 24;
const MOST_PIECES = 60;

function keyOf(line: string): string {
  return /^\w+ = /.exec(line)?.[0] ?? line.replace(/-?\d+\.\d+/g, "");
}

export function compare(before: string, state: string): Row[] {
  const [old, lines] = [before.split("\n").filter(Boolean), state.split("\n").filter(Boolean)];
  const [known, byKey, kept] = [
    new Set(old),
    new Map(old.map((it) => [keyOf(it), it])),
    new Set(lines.map(keyOf)),
  ];
  return [
    ...lines.map((text): Row =>
      known.has(text) ? { text, change: "" } : { text, change: "added", old: byKey.get(keyOf(text)) },
    ),
    ...old.filter((text) => !kept.has(keyOf(text))).map((text): Row => ({ text, change: "removed" })),
  ];
}

/** A row's text in pieces: those at odd places are new, and long ones that are not are shortened. */
export function pieces({ text, old = text }: Row): string[] {
  const [words, others] = [text.split(/(?<=, | = )/), old.split(/(?<=, | = )/)];
  const shift = others.length - words.length;
  const result = [""];
  words.forEach((word, index) => {
    const isNew = word !== others[index] && word !== others[index + shift];
    result.push(isNew === (result.length % 2 === 0) ? `${result.pop() ?? ""}${word}` : word);
  });
  const shortened = (piece: string, index: number) => {
    if (piece.length <= LONGEST_STRETCH) return piece;
    const isLast = index + 1 === result.length;
    return `${piece.slice(0, result.length === 1 || index % 2 ? LONGEST_STRETCH : CONTEXT)} … ${isLast ? "" : piece.slice(-CONTEXT)}`;
  };
  return [...result.slice(0, MOST_PIECES).map(shortened), ...(result.length > MOST_PIECES ? [" …"] : [])];
}
