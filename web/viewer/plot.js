// A small plot over ledger entries, for an opened shop. It is drawn at its size on the screen, so its text never shrinks.

import { element, shape } from "./dom.js";

/** @import { Plot } from "./types.js" */

const PLOT_HEIGHT = 170;
const PLOT_LEFT = 48;
const DOT_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#222222"];
const MOST_DOTS = 1500;

/**
 * Round values from below the lowest of `values` to above the highest.
 * @param {number[]} values
 */
function ticksOver(values) {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), low + 1);
  const decade = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade * 4 >= high - low) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, tick) => (first + tick) * step);
}

/**
 * @param {Plot} plot
 * @param {number} width
 */
export function plotted({ title, rounds, end, covers, lines, dots }, width) {
  const ticks = ticksOver([...covers, ...lines.flat().map(([, y]) => y), ...dots.map((dot) => dot.y)]);
  const low = ticks[0] ?? 0;
  const high = ticks.at(-1) ?? 1;
  const start = rounds[0]?.[1] ?? 0;
  const bottom = PLOT_HEIGHT - 26;
  /** @param {number} entry */
  const across = (entry) => PLOT_LEFT + Math.round(((entry - start) / (end - start || 1)) * (width - PLOT_LEFT - 6));
  /** @param {number} value */
  const up = (value) => bottom - Math.round(((value - low) / (high - low)) * (bottom - 10));

  const svg = shape("svg", { width, height: PLOT_HEIGHT, role: "img", "aria-label": title });
  for (const tick of ticks) {
    const label = tick.toLocaleString("en", { notation: high >= 1e5 ? "compact" : "standard" });
    svg.append(
      shape("line", { x1: PLOT_LEFT, x2: width, y1: up(tick), y2: up(tick) }),
      shape("text", { x: PLOT_LEFT - 6, y: up(tick) + 4, "text-anchor": "end" }, label),
    );
  }
  let free = 0;
  for (const [label, entry] of rounds) {
    const x = across(entry);
    svg.append(shape("line", { x1: x, x2: x, y1: 6, y2: bottom + 20 }));
    if (x < free) continue;
    svg.append(shape("text", { x: x + 4, y: bottom + 19 }, label));
    free = x + 64;
  }
  const groups = [...new Set(dots.map((dot) => dot.group))].sort();
  /** @param {string} group */
  const colour = (group) => DOT_COLOURS[groups.indexOf(group) % DOT_COLOURS.length] ?? "";
  const stride = Math.ceil(dots.length / MOST_DOTS);
  for (const { x, y, group, isHollow } of dots.filter((_, index) => index % stride === 0)) {
    const paint = { stroke: colour(group), fill: isHollow ? "none" : colour(group) };
    svg.append(shape("circle", { cx: across(x), cy: up(y), r: isHollow ? 3.5 : 2, ...paint }));
  }
  for (const line of lines) {
    svg.append(shape("polyline", { points: line.map(([x, y]) => [across(x), up(y)].join()).join(" ") }));
  }
  const named = groups.filter(Boolean).slice(0, DOT_COLOURS.length);
  const key = named.map((group) => element("span", {}, element("i", { style: `color:${colour(group)}` }, " ●"), group));
  return element("div", { class: "plot" }, element("h3", {}, title), element("div", { class: "faint" }, ...key), svg);
}
