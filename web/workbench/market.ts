// The market that is being rehearsed. The address holds it, so a link gives the same one.

import { address } from "../viewer/address.js";
import type { Change, Market, Role, Sources } from "./jobs.js";

/** The editor's strategies that play in it. No link can name them, so none runs unasked. */
const joined = new Map<Role, { file: string; source: string }>();

function changes(key = "set"): Change[] {
  const lines = (address.get(key) ?? "").split("\n").filter((line) => line.includes("="));
  return lines.map((line) => [line.slice(0, line.indexOf("=")), line.slice(line.indexOf("=") + 1)]);
}

export function market(): Market {
  return { toml: address.get("toml"), changes: changes(), joined: [...joined].map(([role, { file }]) => [role, file]) };
}

export function marketSources(): Sources {
  return Object.fromEntries([...joined.values()].map(({ file, source }) => [file, source]));
}

/** A value takes the place of what was set at or under its key. Another strategy has other parameters. */
export function change(key: string, value: string) {
  const under = `${key.replace(/\.strategy$/, ".params")}.`;
  const kept = changes().filter(
    ([earlier]) => key.startsWith("add.") || (earlier !== key && !earlier.startsWith(under)),
  );
  // Back undoes all the moves of one control at once.
  const isStep = changes().at(-1)?.[0] !== key;
  address.set({ set: [...kept, [key, value]].map((pair) => pair.join("=")).join("\n") }, { isStep });
}

/** The market to compare with. It has none of the editor's strategies. */
export function pinnedMarket(): Market | null {
  return address.get("pin") === null ? null : { toml: address.get("pin-toml"), changes: changes("pin"), joined: [] };
}

export function togglePin() {
  const pins = address.get("pin") === null;
  address.set({ pin: pins ? (address.get("set") ?? "") : null, "pin-toml": pins ? address.get("toml") : null });
}

/** Null is the default class. Back undoes it, unless it `isTyping`. */
export function replaceConfig(toml: string | null, isTyping = false) {
  address.set({ toml, set: null }, { isStep: !isTyping });
}

export function join(role: Role, file: string, source: string) {
  joined.set(role, { file, source });
}

export function leave() {
  joined.clear();
}
