// Hosts the viewer on a live market: asks for what has changed, and makes the instructor's calls.

import { address } from "./viewer/address.js";
import { required } from "./viewer/dom.js";
import { Viewer } from "./viewer/viewer.js";

/** @typedef {{ round: number, instructor: boolean, drawn: number, after: number }} Standing */
/** @typedef {import("./viewer/types.js").Update & Standing} Reply */

const EVERY_MILLIS = 2000;
const PATIENCE_MILLIS = 8000;

const viewer = new Viewer(required(document, ".viewer", HTMLElement));
const token = required(document, "#token", HTMLInputElement);
const pause = required(document, "#pause", HTMLElement);
const switches = required(document, "#switches", HTMLElement);
const outcome = required(document, "#outcome", HTMLElement);
const stated = required(document, "#controls", HTMLElement).dataset.words ?? "";
const phrases = /** @type {Record<"done" | "failed" | "noAnswer", string>} */ (JSON.parse(stated));

/**
 * The drawing that the page has of each tab.
 * @type {Map<string, number>}
 */
const drawings = new Map();
let lastEntry = 0;
let isInstructor = false;
let isCalling = false;
/** Requests take turns, so that no entry comes twice. */
let turn = Promise.resolve();
let tabsAskedFor = "";

/** A header holds bytes, so the token goes as its UTF-8. */
function tokenHeader() {
  const bytes = new TextEncoder().encode(token.value.trim().normalize());
  return { "x-admin-token": String.fromCharCode(...bytes) };
}

/** No role and no suspect may come up on the projector by itself. */
function hideSecrets() {
  address.set(address.get("tab") === "suspects" ? { roles: null, tab: null } : { roles: null });
}

/** @param {boolean} isNow */
function setInstructor(isNow) {
  if (isNow === isInstructor) return;
  isInstructor = isNow;
  switches.hidden = !isNow;
  drawings.clear();
  hideSecrets();
  if (!isNow) viewer.forgetPanels();
}

/** @param {string} tab */
async function fetchTab(tab) {
  const typed = token.value;
  const query = new URLSearchParams({ tab, drawn: String(drawings.get(tab) ?? 0), after: String(lastEntry) });
  const signal = AbortSignal.timeout(PATIENCE_MILLIS);
  const response = await fetch(`dashboard/update?${query.toString()}`, { headers: tokenHeader(), signal });
  if (!response.ok) throw new Error(response.statusText);
  const reply = /** @type {Reply} */ (await response.json());
  if (token.value !== typed) return;
  // Another market has taken this address.
  if (reply.after < lastEntry) location.reload();
  required(document, "#wrong", HTMLElement).hidden = reply.instructor || !typed;
  if (reply.instructor !== isInstructor) {
    setInstructor(reply.instructor);
    return fetchTab(tab);
  }
  for (const [id] of reply.panels) drawings.set(id, reply.drawn);
  lastEntry = reply.after;
  for (const button of switches.querySelectorAll("button")) {
    button.disabled = Number(button.dataset.round) === reply.round;
  }
  viewer.defaultTab = `round-${String(reply.round)}`;
  viewer.take(reply);
}

async function fetchTabsInView() {
  const offline = required(document, "#offline", HTMLElement);
  try {
    // A reply can start another round, or be the first to name the tab that the address asks for.
    do {
      tabsAskedFor = viewer.tabsInView.join();
      for (const tab of viewer.tabsInView) await fetchTab(tab);
    } while (tabsAskedFor !== viewer.tabsInView.join());
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

function refresh() {
  turn = turn.then(fetchTabsInView);
  return turn;
}

/**
 * Gives why it failed, or nothing.
 * @param {HTMLButtonElement} button
 */
async function makeCall({ dataset }) {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MILLIS);
    const request = { method: "POST", headers: tokenHeader(), body: dataset.body ?? "", signal };
    const response = await fetch(`api/admin/${dataset.call ?? ""}`, request);
    return response.ok ? "" : /** @type {{ error: string }} */ (await response.json()).error;
  } catch {
    return phrases.noAnswer;
  }
}

/** @param {HTMLButtonElement} button */
async function confirmAndCall(button) {
  if (isCalling || !confirm(button.dataset.ask)) return;
  isCalling = true;
  const what = button.dataset.does ?? "";
  const failure = await makeCall(button);
  outcome.className = failure ? "alarm" : "note";
  outcome.textContent = failure ? `${phrases.failed}: ${what} (${failure})` : `${phrases.done}: ${what}`;
  await refresh();
  isCalling = false;
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement && target.dataset.call) void confirmAndCall(target);
});
outcome.addEventListener("click", () => {
  outcome.replaceChildren();
});
pause.addEventListener("click", () => {
  pause.ariaPressed = String(pause.ariaPressed !== "true");
});
token.addEventListener("input", () => {
  setInstructor(false);
  void refresh();
});
address.listen(() => {
  if (tabsAskedFor !== viewer.tabsInView.join()) void refresh();
});
hideSecrets();

for (;;) {
  if (!document.hidden && pause.ariaPressed !== "true") await refresh();
  await new Promise((wake) => setTimeout(wake, EVERY_MILLIS));
}
