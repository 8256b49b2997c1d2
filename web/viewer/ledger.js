// The ledger's entries as a table to search and to page through.

import { address } from "./address.js";
import { element } from "./dom.js";

/** @import { Line, Market, PackedLines, Words } from "./types.js" */

const SHOPS_FOUND = 20;

/**
 * @param {PackedLines} packed
 * @returns {Line[]}
 */
export function unpacked({ texts, meanings, rows }) {
  return rows.map(([entry, round, meaning, shop, buyer, order, item, price, budget, stars, review, reviewCounts]) => ({
    entry,
    round,
    meaning: /** @type {Line["meaning"]} */ (meanings[meaning]),
    shop,
    buyer: texts[buyer] ?? "",
    order: texts[order] ?? "",
    item: texts[item] ?? "",
    price,
    budget,
    stars,
    review: texts[review] ?? "",
    reviewCounts: reviewCounts === 1,
  }));
}

/**
 * @param {Market} market
 * @param {number} row
 */
export function shopName({ shops }, row) {
  const shop = shops[row];
  const name = element("button", { class: "name", "data-shop": row }, shop?.name);
  if (!shop?.role) return name;
  const tag = element("span", { class: `revealed tag ${shop.role.cheats ? "bad" : ""}` }, shop.role.label);
  return element("span", {}, name, tag);
}

/** @param {string} text */
function searchButton(text) {
  return text && element("button", { class: "name", "data-search": text }, text);
}

/**
 * @param {Line} line
 * @param {Words} words
 */
function whatCell({ meaning, item, price, budget, order }, words) {
  const terms = [
    item,
    price?.toLocaleString("en"),
    budget !== null && `(${words.budget} ${budget.toLocaleString("en")})`,
  ];
  const checks = meaning.checks.map(([says, passed]) =>
    element("li", { class: passed ? "passed" : "failed" }, `${passed ? "✓" : "✗"} ${says}`),
  );
  const verdict = checks.length
    ? element("details", {}, element("summary", {}, meaning.says), element("ul", {}, ...checks))
    : element("div", {}, meaning.says);
  verdict.classList.toggle("failed", meaning.is_bad);
  const id = element("span", { class: "faint" }, searchButton(order));
  return element("td", {}, element("b", {}, meaning.kind), ` ${terms.filter(Boolean).join(" ")} `, id, verdict);
}

/**
 * @param {Market} market
 * @param {Line} line
 */
function lineRow(market, line) {
  const { entry, shop, buyer, stars, review, reviewCounts } = line;
  const uncounted = stars > 0 && !reviewCounts && element("span", { class: "tag bad" }, market.words.notCounted);
  return element(
    "tr",
    { "data-shop": shop },
    element("td", { class: "faint" }, entry),
    element("td", {}, searchButton(buyer), buyer && shop !== null && " → ", shop !== null && shopName(market, shop)),
    whatCell(line, market.words),
    element("td", {}, element("span", { class: "stars" }, "★".repeat(stars)), stars > 0 && " ", review, uncounted),
  );
}

/**
 * One page of `lines`, newest first. The address has its first entry under `key`, so newer ones do not move it.
 * @param {Market} market
 * @param {Line[]} lines
 * @param {string} key
 * @param {number} size
 */
export function pagedLines(market, lines, key, size) {
  const { words } = market;
  if (lines.length === 0) return element("p", { class: "faint" }, words.nothing);
  const from = Number(address.get(key) ?? Infinity);
  const end = lines.findLastIndex((line) => line.entry <= from) + 1 || lines.length;
  const start = Math.max(0, end - size);
  /** @type {(label: string, first: Line | undefined, isOpen: boolean) => HTMLElement} */
  const turn = (label, first, isOpen) =>
    element("button", { "data-page": key, "data-from": first?.entry, "aria-disabled": String(!isOpen) }, label);
  const pager = element(
    "div",
    { class: "pager" },
    turn(words.newest, undefined, end < lines.length),
    turn(words.newer, lines[end + size - 1], end < lines.length),
    turn(words.older, lines[start - 1], start > 0),
    element("span", { class: "faint" }, [lines.length - end + 1, lines.length - start].join("–"), " / ", lines.length),
  );
  const headings = [words.entry, words.who, words.what, words.review].map((heading) => element("th", {}, heading));
  const rows = lines.slice(start, end).map((line) => lineRow(market, line));
  const head = element("thead", {}, element("tr", {}, ...headings));
  return element("div", {}, pager, element("table", { class: "lines" }, head, element("tbody", {}, ...rows.reverse())));
}

/** @param {string} text */
function folded(text) {
  return text.normalize().toLowerCase().trim();
}

/**
 * The shops and the entries that `typed` names. A number is an entry's, or a whole name.
 * @param {Market} market
 * @param {string} typed
 */
export function searched(market, typed) {
  const query = folded(typed);
  const entry = /^#?[\d,]+$/.test(query) ? Number(query.replace(/\D/g, "")) : null;
  /** @param {string} text */
  const fits = (text) => (entry === null ? text.toLowerCase().includes(query) : text === query);
  const shops = new Set(market.shops.flatMap((shop, row) => (fits(shop.name) ? [row] : [])));
  const lines = market.lines.filter(
    (line) =>
      line.entry === entry ||
      (line.shop !== null && shops.has(line.shop)) ||
      fits(line.buyer) ||
      fits(line.order) ||
      fits(line.review),
  );
  const names = [...shops].slice(0, SHOPS_FOUND).map((row) => element("span", {}, shopName(market, row)));
  return { names, lines };
}
