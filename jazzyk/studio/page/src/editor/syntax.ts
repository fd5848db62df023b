// Colours for each kind of file. They need no grammar: words, strings, numbers and comments are enough.

import { StreamLanguage, type StringStream } from "@codemirror/language";

interface Lexicon {
  comment: RegExp;
  keywords: string;
  /** What else has a colour, by the name of its tag. */
  others?: [RegExp, string][];
  block?: [open: string, close: string];
  commentMark?: string;
}

const VARIABLE: [RegExp, string] = [/^[A-Z]\w*/, "variableName"];
const JAZZYK: Lexicon = {
  comment: /^\/\/.*/,
  commentMark: "//",
  block: ["/*", "*/"],
  keywords:
    "declare module as notify on initialize finalize cycle when each then else first skip nop exit and or not " +
    "true false define include ifdef ifelse",
  others: [[/^(\[=?\{|\}=?\]|\|=|⊨)/, "meta"], [/^[A-Z][A-Z0-9_]+\b/, "macroName"], VARIABLE],
};
const SCRIPT = "if else for in while loop return break continue true false";
const TOML: Lexicon = {
  comment: /^#.*/,
  commentMark: "#",
  keywords: "true false",
  others: [
    [/^\[\[?[a-z_.]+\]\]?/, "keyword"],
    [/^[\w.-]+(?=\s*=)/, "macroName"],
  ],
};
const LEXICONS: Record<string, Lexicon | undefined> = {
  layers: {
    comment: /^(#|\/\/).*/,
    commentMark: "#",
    keywords: "if when whenever while once then and or not otherwise always until unless without overriding",
    others: [[/^(as soon as|at the start)\b/i, "keyword"]],
  },
  hlbl: {
    ...JAZZYK,
    keywords:
      "behavior end startswhen endswhen initialize action finalize children following child_resolution " +
      "following_resolution resolution cond choice include",
  },
  xml: {
    comment: /^<\?.*\?>/,
    block: ["<!--", "-->"],
    keywords: "",
    others: [
      [/^(<\/?[\w:-]+|\/?>)/, "keyword"],
      [/^[\w:-]+(?==)/, "macroName"],
    ],
  },
  lp: { comment: /^%.*/, commentMark: "%", keywords: "not", others: [[/^(:-|#\w+)/, "keyword"], VARIABLE] },
  rhai: { ...JAZZYK, keywords: `let const fn this switch throw ${SCRIPT}`, others: [] },
  py: { ...TOML, keywords: `def class import from elif and or not none ${SCRIPT}`, others: [] },
  rb: { ...TOML, keywords: `def class end do elsif unless nil ${SCRIPT}`, others: [] },
  toml: TOML,
  scenario: TOML,
};

export function languageOf(file: string): StreamLanguage<{ isInBlock: boolean }> {
  const extension = file.slice(file.lastIndexOf(".") + 1).toLowerCase();
  const { comment, keywords, others = [], block, commentMark } = LEXICONS[extension] ?? JAZZYK;
  const reserved = new Set(keywords.split(" "));
  const token = (stream: StringStream, state: { isInBlock: boolean }) => {
    if (block && (state.isInBlock || stream.match(block[0]))) {
      state.isInBlock = !(stream.skipTo(block[1]) && stream.match(block[1]));
      if (state.isInBlock) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(comment)) return "comment";
    if (stream.match(/^"([^"\\]|\\.)*"/)) return "string";
    if (stream.match(/^\d[\d_]*(\.\d+)?/)) return "number";
    const other = others.find(([pattern]) => stream.match(pattern));
    if (other) return other[1];
    if (stream.match(/^\w+/)) return reserved.has(stream.current().toLowerCase()) ? "keyword" : null;
    stream.next();
    return null;
  };
  return StreamLanguage.define({
    startState: () => ({ isInBlock: false }),
    token,
    languageData: { commentTokens: { line: commentMark } },
  });
}
