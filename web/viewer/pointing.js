// Lights up a shop everywhere while the pointer or the keyboard is on it anywhere.

import { element, required } from "./dom.js";

/** @import { Market } from "./types.js" */

// A line is too thin to hit, so the pointer also finds one that is this many pixels above or below.
const NEAR = [2, -2, 4, -4, 7, -7];

/** @param {EventTarget | null} target */
function rowOf(target) {
  const row = target instanceof Element ? target.closest("[data-shop]")?.getAttribute("data-shop") : null;
  return row ? Number(row) : null;
}

/** @param {MouseEvent} event */
export function shopUnder({ target, clientX, clientY }) {
  let row = rowOf(target);
  if (target instanceof SVGElement) {
    for (const offset of NEAR) row ??= rowOf(document.elementFromPoint(clientX, clientY + offset));
  }
  return row;
}

/**
 * @param {HTMLElement} root
 * @param {Market} market
 */
export function watchPointing(root, market) {
  // A rule outlasts the redrawing of what it lights.
  const rule = root.appendChild(element("style"));
  const tip = required(root, ".tip", HTMLElement);
  /** @param {number | null} row */
  const light = (row) => {
    const text = row === null ? "" : `.viewer g[data-shop]{--dim:1} .viewer [data-shop="${String(row)}"]{--lit:1}`;
    if (rule.textContent !== text) rule.textContent = text;
  };
  root.addEventListener("pointermove", (event) => {
    const row = shopUnder(event);
    const shop = row !== null && event.target instanceof SVGElement ? market.shops[row] : undefined;
    light(row);
    tip.hidden = !shop;
    tip.textContent = [shop?.name, root.classList.contains("revealing") && shop?.role?.label]
      .filter(Boolean)
      .join(" · ");
    tip.style.left = `${String(Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${String(event.clientY + 16)}px`;
  });
  root.addEventListener("pointerleave", () => {
    light(null);
    tip.hidden = true;
  });
  root.addEventListener("focusin", ({ target }) => {
    light(rowOf(target));
  });
}
