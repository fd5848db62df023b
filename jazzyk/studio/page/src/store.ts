// The server's latest word, and the way to ask it for things.

import { batch, computed, signal } from "@preact/signals";
import type { Frame, Outline, Project, Spot } from "./protocol";

export const link = signal<"connecting" | "up" | "down" | "expired">("connecting");
export const project = signal<Project | null>(null);
export const outline = signal<Outline | null>(null);
export const moment = computed(() => project.value?.moment ?? null);
export const toast = signal<{ text: string; isError: boolean } | null>(null);

/** The tab of the left pane. A file is shown as text or, if it has layers, as cards. */
export const tab = signal<{ file: string; as: "text" | "layers" | "chart" } | null>(null);
export const panel = signal<"Why" | "State" | "Ask" | "Output" | "Breakpoints">("State");
/** A line that the editor should scroll to. */
export const beacon = signal<Spot | null>(null);

let toastTimer = 0;
let endRest = (): void => undefined;

export function tell(text: string, isError = true): void {
  toast.value = { text, isError };
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (toast.value = null), isError ? 7000 : 2500);
}

export function causeOf(error: unknown): string {
  const cause = error instanceof Error ? error.message : String(error);
  return cause.charAt(0).toUpperCase() + cause.slice(1);
}

/** Throws the server's refusal. */
export async function ask<T>(verb: string, details: object = {}): Promise<T> {
  const body = JSON.stringify({ do: verb, project: project.peek()?.id, ...details });
  const response = await fetch("api", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  }).catch(() => null);
  if (!response?.ok) {
    if (verb === "frame") link.value = response?.status === 403 ? "expired" : "down";
    throw new Error(response?.status === 413 ? "that is too large" : "the studio does not answer");
  }
  // What the user has asked for is shown at once.
  if (verb !== "frame") endRest();
  const answer = (await response.json()) as { refused?: string } | null;
  if (answer?.refused !== undefined) throw new Error(answer.refused);
  return answer as T;
}

let orders: Promise<unknown> = Promise.resolve();

/** Orders reach the server in the order in which they are given. Gives whether it was carried out. */
export function order(verb: string, details: object = {}): Promise<boolean> {
  const outcome = orders
    .then(() => ask(verb, details))
    .then(
      () => true,
      (error: unknown) => {
        tell(causeOf(error));
        return false;
      },
    );
  orders = outcome;
  return outcome;
}

export function select(spot: Spot): void {
  panel.value = "Why";
  void order("select", { file: spot.file, line: spot.line });
}

export function reveal(spot: Spot): void {
  if (!outline.value?.files.includes(spot.file) && !project.value?.documents[spot.file]) return;
  tab.value = { file: spot.file, as: "text" };
  beacon.value = { ...spot };
}

export function shortName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isLayers(path: string): boolean {
  return /\.layers$/i.test(path);
}

function take(next: Project | null): void {
  const before = outline.value;
  const isNew = next?.id !== project.value?.id;
  project.value = next;
  if (!next) outline.value = tab.value = null;
  if (!next?.outline) return;
  const { files, chart, entry, isRecording } = (outline.value = next.outline);
  const [file = entry] = files;
  if (isNew || before?.files[0] !== file) {
    const hasMap = next.moment?.modules.some((module) => module.drawing);
    tab.value = { file, as: isLayers(file) && !isRecording ? "layers" : chart && hasMap ? "chart" : "text" };
  }
  if (isNew) panel.value = isLayers(file) ? "Why" : "State";
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout((endRest = resolve), milliseconds));
}

/** The server answers each request once it has news. */
export async function keepUp(): Promise<void> {
  let after = 0;
  while (link.value !== "expired") {
    try {
      const frame = await ask<Frame>("frame", { after, edition: project.value?.edition });
      const rested = sleep(frame.rest);
      after = frame.version;
      batch(() => {
        link.value = "up";
        take(frame.project);
      });
      // A hidden page has no animation frames, and so costs the agent nothing.
      await Promise.all([rested, new Promise(requestAnimationFrame)]);
    } catch {
      after = 0;
      await sleep(1000);
    }
  }
}
