// The open files. Each has one history, whether it is typed in or changed through its layers.

import { isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { Annotation, EditorState, type Transaction } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { effect, signal } from "@preact/signals";
import { extensions } from "./editor/setup";
import type { Breakpoint, Change, Content, Sheet } from "./protocol";
import { ask, causeOf, order, project, tell } from "./store";

const fromServer = Annotation.define<boolean>();

/** The one change that turns `old` into `text`. */
function difference(old: string, text: string): { from: number; to: number; insert: string } {
  const most = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < most && old[from] === text[from]) from++;
  while (tail < most - from && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

export class Document {
  /** `null` until it has been read. */
  state: EditorState | null = null;
  view: EditorView | null = null;
  readonly sheet = signal<Sheet | null>(null);
  readonly status = signal<"reading" | "ready" | { failure: string }>("reading");
  readonly canUndo = signal(false);
  readonly canRedo = signal(false);
  /** Requests that are under way or waiting. */
  readonly pending = signal(0);
  private revision = -1;
  /** The text that the server has. */
  private known = "";
  private movedBreakpoints: Breakpoint[] | null = null;
  private queue = Promise.resolve();

  constructor(readonly file: string) {
    this.read();
  }

  private enqueue(work: () => Promise<void>): Promise<void> {
    this.pending.value = this.pending.peek() + 1;
    this.queue = this.queue.then(work).catch((error: unknown) => {
      if (this.state) tell(causeOf(error));
      else this.status.value = { failure: causeOf(error) };
    });
    return (this.queue = this.queue.finally(() => this.pending.value--));
  }

  read(): void {
    void this.enqueue(async () => this.take(await ask<Content>("read", { file: this.file })));
  }

  /** Reads it again if the server has a newer text. */
  keepUpWith(revision: number): void {
    if (this.state && revision > this.revision && this.pending.peek() === 0) this.read();
  }

  private take(content: Content): void {
    const isNews = content.text !== this.known;
    [this.revision, this.known] = [content.revision, content.text];
    this.sheet.value = content.sheet ?? null;
    if (content.warning) tell(causeOf(content.warning));
    if (!this.state) {
      const own = extensions(this.file, content.isReadOnly);
      this.state = EditorState.create({ doc: content.text, extensions: own });
      this.status.value = "ready";
    } else if (isNews) {
      const changes = difference(this.state.doc.toString(), content.text);
      this.dispatch(
        this.state.update({ changes, annotations: [fromServer.of(true), isolateHistory.of("full")] }),
      );
    }
    if (this.movedBreakpoints) void order("breakpoints", { list: this.movedBreakpoints });
    this.movedBreakpoints = null;
  }

  readonly dispatch = (transaction: Transaction): void => {
    this.state = transaction.state;
    this.view?.update([transaction]);
    if (!transaction.docChanged) return;
    this.canUndo.value = undoDepth(this.state) > 0;
    this.canRedo.value = redoDepth(this.state) > 0;
    this.moveBreakpoints(transaction);
    if (transaction.annotation(fromServer)) return;
    const isTyped = !transaction.isUserEvent("undo") && !transaction.isUserEvent("redo");
    void this.enqueue(async () => {
      const text = this.state?.doc.toString() ?? this.known;
      if (text === this.known) return;
      const content = await ask<Content>("edit", { file: this.file, revision: this.revision, text, isTyped });
      this.known = text;
      this.take(content);
    });
  };

  private moveBreakpoints({ startState, changes, newDoc }: Transaction): void {
    const list = this.movedBreakpoints ?? project.peek()?.breakpoints ?? [];
    if (!list.some((it) => "file" in it && it.file === this.file)) return;
    this.movedBreakpoints = list.map((it) => {
      if (!("file" in it) || it.file !== this.file || it.line > startState.doc.lines) return it;
      const line = newDoc.lineAt(changes.mapPos(startState.doc.line(it.line).from, 1)).number;
      return { ...it, line, hasMoved: true };
    });
  }

  change(change: Change): Promise<void> {
    return this.enqueue(async () => {
      this.take(await ask<Content>("edit", { file: this.file, revision: this.revision, change }));
    });
  }

  travel(direction: "undo" | "redo"): void {
    if (this.state) (direction === "undo" ? undo : redo)({ state: this.state, dispatch: this.dispatch });
  }

  settled(): Promise<void> {
    return this.queue;
  }
}

const documents = new Map<string, Document>();
let seen: { id?: number; edition?: number } = {};

export function documentOf(file: string): Document {
  const known = documents.get(file) ?? new Document(file);
  documents.set(file, known);
  return known;
}

export function isSending(): boolean {
  return [...documents.values()].some((document) => document.pending.peek() > 0);
}

export async function save(): Promise<void> {
  await Promise.all([...documents.values()].map((document) => document.settled()));
  if (await order("save")) tell("Saved", false);
}

effect(() => {
  const now = project.value;
  if (now?.id !== seen.id) documents.clear();
  for (const [file, document] of documents) {
    // An edit of a library changes the menus, and each agent of a recorded team has its own program.
    if (now?.edition !== seen.edition && (document.sheet.peek() || !now?.documents[file])) document.read();
    else document.keepUpWith(now?.documents[file]?.revision ?? 0);
  }
  seen = { id: now?.id, edition: now?.edition };
});
