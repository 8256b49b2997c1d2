// The jobs that the engine does, and what passes between the page and a worker. `src/web/mod.rs` is the other side.

import type { Update } from "../viewer/types.js";

export type Change = [key: string, value: string];
export type Role = "buyer" | "shop";

export interface Market {
  /** Null is the default class. */
  toml: string | null;
  changes: Change[];
  joined: [role: Role, file: string][];
}

/** Each chart as the engine would save it, by its name. Only the engine reads one. */
export type Canvases = Record<string, unknown>;

export interface Page {
  title: string;
  stamp: string;
  html: string;
  charts: Canvases;
}

export interface Start {
  viewer: string;
  font: string;
  buyer: string;
  shop: string;
  /** The source of the Python API. */
  api: string;
  agent: [name: string, text: string][];
  plan: { students: number; minutes: number; usual_minutes: number };
}

export interface Question {
  study: string;
  question: string;
  controls: { label: string; key: string; values: string[]; usual: string | null }[];
  terms: [term: string, means: string][];
  assumptions: string[];
}

export interface WorstOrder {
  market: string;
  seed: number;
  id: string;
}

export interface OpenedLedger {
  is_verified: boolean;
  notes: string[];
  shown: { update: Update; stamp: string; names: string[]; charts: Canvases } | null;
}

/** What each job takes, and what it gives. */
export interface Jobs {
  start: [object, Start];
  rehearse: [{ market: Market }, { update: Update; stamp: string; faults: string[] }];
  "rehearsal-charts": [{ market: Market }, Canvases];
  form: [{ market: Market }, { html: string; toml: string }];
  compare: [{ market: Market; pinned: Market; seeds: number }, Page];
  plan: [{ market: Market; students: number; minutes: number }, { page: Page; toml: string; serve: string }];
  folder: [{ market: Market }, string];
  questions: [{ studies: string[] }, Question[]];
  "what-if": [{ study: string; changes: Change[] }, Page];
  score: [{ file: string; against: string | null; thorough: boolean }, { page: Page; worst: WorstOrder[] }];
  probe: [{ file: string; against: string | null }, Page];
  role: [{ file: string }, Role];
  story: [{ file: string; order: WorstOrder }, string[]];
  ledger: [{ files: [name: string, text: string][]; suspects: boolean; me: string | null }, OpenedLedger];
  chart: [{ canvas: unknown; name: string; is_png: boolean }, null];
}

/** Strategies by their file names. */
export type Sources = Record<string, string>;
export type Files = Record<string, Uint8Array<ArrayBuffer>>;

export interface ToWorker {
  engine: WebAssembly.Module;
  request: string;
  needsPython: boolean;
}

export type FromWorker =
  | { is: "loading-python" }
  | { is: "alive" }
  | { is: "progress"; label: string; done: number; total: number }
  | { is: "done"; reply: string; files: Files; printed: string[] }
  // After a crash the engine's memory cannot be trusted.
  | { is: "failed"; why: string; hasCrashed: boolean; printed: string[] };
