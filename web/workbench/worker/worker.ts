// Runs the engine off the page's thread, one job at a time.

import start, { python_modules, work } from "../../../target/wasm/engine/trustmarket.js";
import type { Files, FromWorker, ToWorker } from "../jobs.js";
import { type Strategies, loadStrategies } from "./python.js";

const TELL_EVERY_MILLIS = 100;
const MOST_PRINTED = 200;

let strategies: Strategies | undefined;
let answerQuestion: (question: string) => string = () => "";
let chunks = new Map<string, Uint8Array<ArrayBuffer>[]>();
let printed: string[] = [];
let lastTold = 0;
let lastAlive = 0;

function tell(message: FromWorker) {
  postMessage(message);
}

function python() {
  if (!strategies) throw new Error("Python has not been loaded");
  const now = performance.now();
  if (now - lastAlive > TELL_EVERY_MILLIS) {
    lastAlive = now;
    tell({ is: "alive" });
  }
  return strategies;
}

/** What `src/web/host.rs` calls. */
const host = {
  progress(label: string, done: number, total: number) {
    if (performance.now() - lastTold < TELL_EVERY_MILLIS) return;
    lastTold = performance.now();
    tell({ is: "progress", label, done, total });
  },
  file(name: string, bytes: Uint8Array) {
    chunks.set(name, [...(chunks.get(name) ?? []), bytes.slice()]);
  },
  open: (key: number, name: string, source: string) => python().open(key, name, source),
  call(key: number, line: string, answer: (question: string) => string) {
    answerQuestion = answer;
    return python().call(key, line);
  },
  close(key: number) {
    python().close(key);
  },
};
Object.assign(globalThis, { host });

function print(line: string) {
  if (printed.length < MOST_PRINTED) printed.push(line.slice(0, 500));
}

async function files() {
  const whole: Files = {};
  for (const [name, parts] of chunks) whole[name] = new Uint8Array(await new Blob(parts).arrayBuffer());
  return whole;
}

async function doJob({ engine, request, needsPython }: ToWorker) {
  chunks = new Map();
  printed = [];
  try {
    await start({ module_or_path: engine });
    if (needsPython && !strategies) {
      tell({ is: "loading-python" });
      strategies = await loadStrategies(python_modules(), (question) => answerQuestion(question), print);
    }
    lastTold = performance.now();
    lastAlive = 0;
    const reply = work(request);
    tell({ is: "done", reply, files: await files(), printed });
  } catch (error) {
    // The engine throws a text for what it refuses.
    tell({ is: "failed", why: String(error), hasCrashed: typeof error !== "string", printed });
  }
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => void doJob(data));
