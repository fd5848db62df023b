// What the run adds to the text: lit lines, bindings, the selected line and breakpoints.

import { type EditorState, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, WidgetType, gutterLineClass } from "@codemirror/view";
import type { Mark } from "../protocol";

export interface Overlay {
  marks: Mark[];
  selected: number | null;
  breakpoints: number[];
}

export const setOverlay = StateEffect.define<Overlay>();

class Note extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  override eq(other: Note): boolean {
    return other.text === this.text;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "binding", textContent: this.text });
  }
}

const BREAKPOINT = new (class extends GutterMarker {
  override elementClass = "breakpoint";
})();

function decorate({ doc }: EditorState, { marks, selected, breakpoints }: Overlay) {
  const isThere = (line: number) => line >= 1 && line <= doc.lines;
  const tint = (line: number, name: string) => Decoration.line({ class: name }).range(doc.line(line).from);
  const lines = marks
    .filter((mark) => isThere(mark.line))
    .flatMap(({ line, hasRun, notes }) => [
      tint(line, hasRun ? "has-run" : "has-held"),
      ...notes.map((note) => Decoration.widget({ widget: new Note(note), side: 1 }).range(doc.line(line).to)),
    ]);
  if (selected !== null && isThere(selected)) lines.push(tint(selected, "is-selected"));
  const stops = breakpoints.filter(isThere).map((line) => BREAKPOINT.range(doc.line(line).from));
  return { lines: Decoration.set(lines, true), stops: RangeSet.of<GutterMarker>(stops, true) };
}

export const overlay = StateField.define<ReturnType<typeof decorate>>({
  create: () => ({ lines: Decoration.none, stops: RangeSet.of<GutterMarker>([]) }),
  update({ lines, stops }, { effects, changes, state }) {
    const given = effects.find((effect): effect is StateEffect<Overlay> => effect.is(setOverlay));
    return given ? decorate(state, given.value) : { lines: lines.map(changes), stops: stops.map(changes) };
  },
  provide: (field) => [
    EditorView.decorations.from(field, ({ lines }) => lines),
    gutterLineClass.from(field, ({ stops }) => stops),
  ],
});
