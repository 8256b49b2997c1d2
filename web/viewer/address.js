// The view, kept after the # of the address, so that it survives a reload and can be sent as a link.

/** @typedef {Record<string, string | number | null>} Changes */

// A browser lets a page change its address only so often, and a slider is faster.
const WRITE_AFTER_MILLIS = 250;

let view = new URLSearchParams(location.hash.slice(1));
let pendingWrite = 0;
/** @type {(() => void)[]} */
const listeners = [];

function tellListeners() {
  for (const listener of listeners) listener();
}

export const address = {
  /** @param {string} key */
  get: (key) => view.get(key),

  /**
   * Null takes a key away. Back undoes a step.
   * @param {Changes} changes
   * @param {{ isStep?: boolean }} how
   */
  set(changes, { isStep = false } = {}) {
    clearTimeout(pendingWrite);
    if (isStep) history.replaceState(null, "", this.link());
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) view.delete(key);
      else view.set(key, String(value));
    }
    if (isStep) history.pushState(null, "", this.link());
    else {
      pendingWrite = setTimeout(() => {
        history.replaceState(null, "", this.link());
      }, WRITE_AFTER_MILLIS);
    }
    tellListeners();
  },

  link: () => new URL(`#${view.toString()}`, location.href).href,

  /** @param {() => void} listener */
  listen(listener) {
    listeners.push(listener);
  },
};

addEventListener("popstate", () => {
  clearTimeout(pendingWrite);
  view = new URLSearchParams(location.hash.slice(1));
  tellListeners();
});
