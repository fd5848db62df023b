// What each notation is doing, from the variables in which it keeps its state.

import type { Chart, Moment } from "./protocol";

function stateOf(moment: Moment | null, module: string): string {
  return moment?.modules.find((it) => it.name === module)?.state ?? "";
}

function variables(state: string): Map<string, string> {
  const pairs = state.split("\n").map((line) => /^(\w+) = (.*)$/.exec(line) ?? []);
  return new Map(pairs.map(([, name = "", value = ""]) => [name, value]));
}

function strings(text = ""): string[] {
  return [...text.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, body = ""]) => body.replace(/\\(.)/g, "$1"));
}

/** The names of a chart's active nodes, the innermost last. */
export function activeNodes(moment: Moment | null, kind: Chart["kind"]): string[] {
  return kind === "hierarchy"
    ? strings(variables(stateOf(moment, "hlbl")).get("active"))
    : strings(/^in the state .*/.exec(stateOf(moment, "arena"))?.[0]);
}

export interface LayerActivity {
  phase: "leading" | "acting" | "overridden" | "outranked" | "spent" | "idle";
  /** The number of the layer in charge, or 0. */
  leader: number;
  /** Whether each action is under way, in the order of the sentence. */
  isRunning: (action: number) => boolean;
}

export function layerActivities(moment: Moment | null): LayerActivity[] {
  const known = variables(stateOf(moment, "layers"));
  const leader = Number(known.get("in_charge") ?? 0);
  return strings(known.get("order")).map((name, index) => {
    const [state] = strings(known.get(name));
    const isActing = state === "acting";
    const idle = leader > 0 && leader <= index ? "outranked" : "idle";
    const other = state === "overridden" || state === "spent" ? state : idle;
    return {
      phase: isActing ? (leader === index + 1 ? "leading" : "acting") : other,
      leader,
      isRunning: (action) => isActing && (known.get(`${name}_${action + 1}`) ?? '"running"') === '"running"',
    };
  });
}
