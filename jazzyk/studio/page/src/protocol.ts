// What the server says. Its side is in ../../src/project/frame.rs and its neighbours.

export interface Frame {
  version: number;
  /** Milliseconds to wait before asking for the next. */
  rest: number;
  project: Project | null;
}

export interface Project {
  id: number;
  edition: number;
  outline: Outline | null;
  documents: Record<string, Standing | undefined>;
  problems: Problem[];
  /** The files whose edits have not taken hold. */
  edited: string[];
  isSettling: boolean;
  breakpoints: Breakpoint[];
  speed: number | null;
  moment: Moment | null;
}

export interface Outline {
  entry: string;
  isRecording: boolean;
  files: string[];
  members: [name: string, program: string][];
  agent: string | null;
  seed: string;
  chart: Chart | null;
}

export interface Standing {
  revision: number;
  isReadOnly: boolean;
  isDirty?: boolean;
  isInConflict?: boolean;
}

export interface Content extends Standing {
  text: string;
  sheet?: Sheet | null;
  warning?: string | null;
}

export interface Problem {
  isError: boolean;
  message: string;
  help: string | null;
  notes: string[];
  file?: string;
  line?: number;
  column?: number;
  length?: number;
}

export interface Spot {
  file: string;
  line: number;
}

export type Breakpoint = (Spot & { hasMoved?: boolean }) | { query: string };

export interface Moment {
  first: number;
  last: number;
  position: number;
  isRunning: boolean;
  isResting: boolean;
  hasLeft: boolean;
  ending: string | null;
  hit: number | null;
  marks: Mark[];
  /** By `line:column`. */
  truths: Record<string, boolean | undefined>;
  trouble: string | null;
  output: [step: number, isRemark: boolean, text: string][];
  why: Why | null;
  search: { stretches: [number, number][]; reached: number; isDone: boolean } | null;
  modules: Module[];
}

export interface Mark extends Spot {
  hasRun: boolean;
  notes: string[];
}

export interface Module {
  name: string;
  type: string;
  state?: string | null;
  before?: string | null;
  drawing: string | null;
  /** In the past: the nearest picture of a shared world. `drawing` then has what the agent sensed. */
  filmed?: { step: number; drawing: string };
}

export interface Cite extends Spot {
  text: string;
}

export interface Reason {
  kind: "ran" | "passed" | "failed";
  summary: string;
  deeds: Cite[];
  clues: { cite: Cite; holds: boolean; note: string }[];
}

export interface Why extends Spot {
  step: number;
  trouble: string | null;
  reasons: Reason[];
}

export interface Answers {
  step: number;
  variables: string[];
  rows: string[][];
  isCut: boolean;
}

export interface Chart {
  kind: "hierarchy" | "machine";
  nodes: ({ name: string; details: string[] } & Partial<Spot>)[];
  edges: { from: number; to: number; isChild: boolean; label: string | null }[];
}

export interface Sheet {
  phrases: { wording: string; isAction: boolean }[];
  places: string[] | null;
  things: string[] | null;
  articles: Record<string, string | undefined>;
  sentences: Sentence[];
}

export interface Sentence {
  text: string;
  line: number;
  lastLine: number;
  layer: Layer | null;
}

export interface Layer {
  trigger: Condition | null;
  isOnce: boolean;
  stages: Action[][];
  overrides: boolean;
}

export type Condition = { holds: Saying } | { not: Condition } | { joint: "and" | "or"; parts: Condition[] };

export interface Action {
  saying: Saying;
  limit: { seconds: number } | { until: Condition } | null;
}

export interface Saying {
  phrase: number;
  fillings: Filling[];
  at?: string;
}

export type Place = string | { x: number; y: number };
export type Filling = Place | number | Place[];

export type Change =
  | { kind: "insert" | "replace"; index: number; layer: Layer }
  | { kind: "remove"; index: number }
  | { kind: "move"; index: number; to: number };

export interface Scenario {
  file: string;
  title: string;
  about: string | null;
  roles: { name: string; count: number; programs: string[] }[];
  /** Set where it is yet to be copied into the folder. */
  example: string | null;
  drawing?: string | null;
}

export interface Catalogue {
  folder: string;
  scenarios: Scenario[];
  files: { file: string; kind: string; hasDraft: boolean }[];
}
