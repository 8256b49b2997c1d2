// One shop, opened: its share, prices and stars over time, its reviews, and its receipts.

import { element } from "./dom.js";
import { pagedLines } from "./ledger.js";
import { plotted } from "./plot.js";

/** @import { Market, Plot, RoundSeries } from "./types.js" */

const SHOP_PAGE = 8;

/**
 * A line for each round.
 * @param {RoundSeries[]} series
 * @param {number} row
 * @param {1 | 2} which
 * @param {number} scale
 * @returns {Plot["lines"]}
 */
function linesOver(series, row, which, scale) {
  return series.map(([, entries, shops]) => {
    const values = shops.find(([own]) => own === row)?.[which] ?? [];
    return entries.flatMap((entry, moment) => {
      const value = values[moment];
      return typeof value === "number" ? [/** @type {[number, number]} */ ([entry, value / scale])] : [];
    });
  });
}

/**
 * A round can be reopened, so each may start several times.
 * @param {RoundSeries[]} series
 * @param {Market} market
 * @returns {Plot["rounds"]}
 */
function roundStarts(series, { words, lines }) {
  const moments = series.flatMap(([round, entries]) => entries.map((entry) => ({ round, entry })));
  moments.sort((a, b) => a.entry - b.entry);
  return moments.flatMap(({ round, entry }, index) => {
    const before = moments[index - 1];
    const start = before?.entry ?? Math.min(entry, lines[0]?.entry ?? entry);
    return before?.round === round ? [] : [[`${words.round} ${String(round)}`, start]];
  });
}

/**
 * @param {Market} market
 * @param {number} row
 * @param {RoundSeries[]} series
 * @param {number} width
 */
export function shopSheet(market, row, series, width) {
  const { words } = market;
  const shop = market.shops[row];
  const lines = market.lines.filter((line) => line.shop === row);
  const reviews = lines.filter((line) => line.stars > 0);
  const receipts = lines.filter((line) => line.meaning.checks.length > 0);

  const rounds = roundStarts(series, market);
  const end = Math.max(market.lines.at(-1)?.entry ?? 0, series.at(-1)?.[1].at(-1) ?? 0);
  const prices = receipts.flatMap(({ entry, price, item, meaning }) =>
    price === null ? [] : [{ x: entry, y: price, group: item, isHollow: meaning.is_bad }],
  );
  const stars = reviews.map((line) => ({ x: line.entry, y: line.stars, group: "", isHollow: !line.reviewCounts }));
  const plots = [
    { title: words.share, covers: [0], lines: linesOver(series, row, 1, 10), dots: [] },
    { title: words.prices, covers: [], lines: [], dots: prices },
    { title: words.stars, covers: [1, 5], lines: linesOver(series, row, 2, 100), dots: stars },
  ];
  const isFollowed = series.every(([, , shops]) => shops.some(([own]) => own === row));
  const role = shop?.role;
  const tag = role && element("span", { class: `tag ${role.cheats ? "bad" : ""}` }, role.label);
  return element(
    "div",
    {},
    element("header", {}, element("h2", {}, shop?.name), element("button", { class: "close" }, words.close)),
    element("p", { class: "revealed" }, tag, " ", role?.about),
    element("p", { class: "note", hidden: isFollowed }, words.notFollowed),
    element("p", { class: "note", hidden: !market.leftOut }, market.leftOut),
    ...plots.map((plot) => plotted({ ...plot, rounds, end }, width)),
    element("h3", {}, words.reviews),
    pagedLines(market, reviews, "reviews", SHOP_PAGE),
    element("h3", {}, words.receipts),
    pagedLines(market, receipts, "receipts", SHOP_PAGE),
  );
}
