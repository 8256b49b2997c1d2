// Loads Pyodide, and the same host of strategies that the command line runs.

import type { loadPyodide } from "pyodide";

import facts from "../../../target/wasm/engine/facts.json" with { type: "json" };

/** `Strategies` of `python/trustmarket/_browser.py`. */
export interface Strategies {
  open: (key: number, name: string, source: string) => string;
  call: (key: number, line: string) => string;
  close: (key: number) => void;
}

const FOLDER = new URL(`../${facts.python}/`, import.meta.url).href;
const INSTALL = `
import json, sys
modules = {name: compile(text, "<trustmarket>", "exec") for name, text in json.loads(sources)}
exec(modules["_boot"])
install(modules)
strategies = sys.modules["trustmarket._browser"].Strategies(ask)
[strategies.open, strategies.call, strategies.close]
`;

/** A page that is not served securely has no caches, and a full disk no room. Python runs all the same. */
async function keepForOffline() {
  const cache = await caches.open(FOLDER);
  if ((await cache.keys()).length === 0) await cache.addAll(facts.pythonFiles.map((name) => FOLDER + name));
}

export async function loadStrategies(
  sources: string,
  ask: (question: string) => string,
  print: (line: string) => void,
) {
  const loader = (await import(`${FOLDER}pyodide.mjs`)) as { loadPyodide: typeof loadPyodide };
  const pyodide = await loader.loadPyodide({
    indexURL: FOLDER,
    env: { PYTHONHASHSEED: "0" },
    jsglobals: {},
    stdin: () => null,
    stdout: print,
    stderr: print,
  });
  await keepForOffline().catch(() => undefined);
  const globals = pyodide.toPy({ sources, ask });
  const [open, call, close] = pyodide.runPython(INSTALL, { globals }) as [
    Strategies["open"],
    Strategies["call"],
    Strategies["close"],
  ];
  return { open, call, close };
}
