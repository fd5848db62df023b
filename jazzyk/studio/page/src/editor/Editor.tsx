import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Document } from "../documents";
import type { Problem } from "../protocol";
import { beacon, project } from "../store";
import { type Overlay, setOverlay } from "./marks";

function diagnostic(state: EditorState, problem: Problem): Diagnostic {
  const line = state.doc.line(Math.min(problem.line ?? 1, state.doc.lines));
  // The server counts characters, and the editor UTF-16.
  const offset = (count: number) => line.from + Array.from(line.text).slice(0, count).join("").length;
  const before = (problem.column ?? 1) - 1;
  const from = offset(before);
  return {
    from,
    to: problem.length ? offset(before + problem.length) : Math.max(from, state.wordAt(from)?.to ?? line.to),
    severity: problem.isError ? "error" : "warning",
    message: [problem.message, ...problem.notes, problem.help ?? ""].join("\n").trim(),
  };
}

/** Keeps the view's marks in step with the run. Gives what ends that. */
function mirror(view: EditorView, { file, pending }: Document): () => void {
  let shown = { overlay: "", problems: "" };
  return effect(() => {
    const now = project.value;
    if (!now || pending.value > 0) return;
    const why = now.moment?.why;
    const overlay: Overlay = {
      // The running program's lines are not those of a text that has not taken hold.
      marks: now.edited.includes(file) ? [] : (now.moment?.marks ?? []).filter((mark) => mark.file === file),
      selected: why?.file === file ? why.line : null,
      breakpoints: now.breakpoints.flatMap((it) => ("file" in it && it.file === file ? [it.line] : [])),
    };
    const problems = now.problems.filter((problem) => problem.file === file);
    const next = { overlay: JSON.stringify(overlay), problems: JSON.stringify([now.edition, problems]) };
    if (next.overlay !== shown.overlay) view.dispatch({ effects: setOverlay.of(overlay) });
    if (next.problems !== shown.problems) {
      view.dispatch(
        setDiagnostics(
          view.state,
          problems.map((problem) => diagnostic(view.state, problem)),
        ),
      );
    }
    shown = next;
  });
}

const scrolls = new WeakMap<Document, ReturnType<EditorView["scrollSnapshot"]>>();

export function Editor({ document }: { document: Document }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!document.state || !host.current) return;
    const { state, dispatch } = document;
    const view = new EditorView({ state, dispatch, parent: host.current, scrollTo: scrolls.get(document) });
    document.view = view;
    const stopMirroring = mirror(view, document);
    const stopHeeding = beacon.subscribe((spot) => {
      if (spot?.file !== document.file) return;
      const { from } = view.state.doc.line(Math.min(spot.line, view.state.doc.lines));
      view.dispatch({
        selection: { anchor: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
      beacon.value = null;
    });
    return () => {
      stopMirroring();
      stopHeeding();
      scrolls.set(document, view.scrollSnapshot());
      view.destroy();
      document.view = null;
    };
  }, [document]);
  return <div class="editor" ref={host} />;
}
