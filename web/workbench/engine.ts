// Hands jobs to workers, shows how far they are, and ends one that is cancelled or hangs.

import { XzReadableStream } from "xz-decompress";

import { element } from "../viewer/dom.js";
import type { Files, FromWorker, Jobs, Sources, ToWorker } from "./jobs.js";
import { lang, t } from "./language.js";

/** A strategy may take this long over one answer, as on the command line. */
const HANG_SECONDS = 10;
/** A job that is done sooner shows no bar. */
const QUIET_MILLIS = 400;

async function compileEngine() {
  const { ok, body, url } = await fetch(new URL("engine.wasm.xz", import.meta.url));
  if (!ok || !body) throw new Error(t(`Cannot load ${url}`, `불러올 수 없습니다: ${url}`));
  return WebAssembly.compile(await new Response(new XzReadableStream(body)).arrayBuffer());
}

const compiled = compileEngine();

export const progressBars = element("div", { class: "progress", role: "status" });

export interface Done<Job extends keyof Jobs> {
  reply: Jobs[Job][1];
  files: Files;
  printed: string[];
}

export class Failure extends Error {
  printed: string[] = [];
}

export class Cancelled extends Error {}

/** One worker. Its jobs take turns. */
export class Engine {
  #worker: Worker | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #cancel: (() => void) | undefined;

  /** `python` are the strategies that the job may play. */
  run<Job extends keyof Jobs>(job: Job, given: Jobs[Job][0], python: Sources = {}): Promise<Done<Job>> {
    const request = JSON.stringify({ job, lang, python, ...given });
    const needsPython = Object.keys(python).length > 0;
    const done = this.#turn.then(async () => this.#send({ engine: await compiled, request, needsPython }));
    this.#turn = done.catch(() => undefined);
    return done as Promise<Done<Job>>;
  }

  /** Ends the job that is running, if one is. */
  cancel() {
    this.#cancel?.();
  }

  #end() {
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  async #send(job: ToWorker) {
    const worker = (this.#worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
    const label = element("span", {}, t("Working", "계산 중"));
    const bar = element("progress");
    const cancel = element("button", {}, t("Cancel", "취소"));
    const row = element("div", {}, label, bar, cancel);
    const showing = setTimeout(() => progressBars.append(row), QUIET_MILLIS);
    const { promise, resolve, reject } = Promise.withResolvers<Done<keyof Jobs>>();
    let hanging = 0;
    const stop = (why: Error) => {
      this.#end();
      reject(why);
    };
    this.#cancel = cancel.onclick = () => stop(new Cancelled());
    worker.onerror = () =>
      stop(
        new Failure(t("The engine did not load. Reload the page.", "엔진을 불러오지 못했습니다. 새로 고침 하세요.")),
      );
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      clearTimeout(hanging);
      if (data.is === "done") {
        resolve({ reply: JSON.parse(data.reply) as Jobs[keyof Jobs][1], files: data.files, printed: data.printed });
      } else if (data.is === "failed") {
        if (data.hasCrashed) this.#end();
        reject(Object.assign(new Failure(data.why), { printed: data.printed }));
      } else if (data.is === "loading-python") {
        label.textContent = t("Loading Python", "Python을 불러오는 중");
      } else {
        if (data.is === "progress") {
          label.textContent = data.label || t("Working", "계산 중");
          bar.max = data.total;
          bar.value = data.done;
        }
        if (job.needsPython) hanging = setTimeout(() => stop(hung()), HANG_SECONDS * 1000);
      }
    };
    worker.postMessage(job);
    try {
      return await promise;
    } finally {
      clearTimeout(showing);
      clearTimeout(hanging);
      row.remove();
      this.#cancel = undefined;
    }
  }
}

function hung() {
  const seconds = String(HANG_SECONDS);
  return new Failure(
    t(
      `Your strategy gave no answer in ${seconds} s, and was stopped. Look for a loop that never ends.`,
      `전략이 ${seconds}초 동안 답하지 않아 멈췄습니다. 끝나지 않는 반복문이 있는지 보세요.`,
    ),
  );
}

/** For what must follow a control at once. */
export const quick = new Engine();
/** For what takes seconds, so that the controls stay alive meanwhile. */
export const slow = new Engine();
