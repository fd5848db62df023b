import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";
import { order, project, select } from "../store";
import { overlay } from "./marks";
import { languageOf } from "./syntax";

const COLOURS = tagHighlighter(
  (["keyword", "comment", "string", "number", "meta", "macroName", "variableName"] as const).map((name) => ({
    tag: tags[name],
    class: `token-${name}`,
  })),
);

function toggleBreakpoint(file: string, line: number): true {
  const all = project.value?.breakpoints ?? [];
  const others = all.filter((it) => !("file" in it && it.file === file && it.line === line));
  void order("breakpoints", { list: others.length < all.length ? others : [...all, { file, line }] });
  return true;
}

function cursorLine({ state }: EditorView): number {
  return state.doc.lineAt(state.selection.main.head).number;
}

export function extensions(file: string, isReadOnly: boolean): Extension {
  const explain = (view: EditorView) => {
    if (view.state.selection.main.empty && project.value?.moment) select({ file, line: cursorLine(view) });
    return true;
  };
  return [
    EditorState.readOnly.of(isReadOnly),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": file }),
    EditorView.domEventHandlers({ click: (_, view) => void explain(view) }),
    lineNumbers({
      domEventHandlers: {
        click: (view, { from }) => toggleBreakpoint(file, view.state.doc.lineAt(from).number),
      },
    }),
    keymap.of([
      { key: "Alt-Enter", run: explain },
      { key: "F9", run: (view) => toggleBreakpoint(file, cursorLine(view)) },
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
      indentWithTab,
    ]),
    history(),
    search({ top: true }),
    bracketMatching(),
    indentUnit.of("    "),
    languageOf(file),
    syntaxHighlighting(COLOURS),
    overlay,
  ];
}
