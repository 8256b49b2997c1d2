// The market viewer. A host hands it updates, and the address says what to show of them.

import { sortLike } from "../tables.js";
import { address } from "./address.js";
import { element, holdsSelection, parsed, patch, required } from "./dom.js";
import { pagedLines, searched, unpacked } from "./ledger.js";
import { goToStep, playOrStop, showStep, stopPlaying } from "./player.js";
import { shopUnder, watchPointing } from "./pointing.js";
import { shopSheet } from "./shop.js";

/** @import { Market, RoundSeries, Update, Words } from "./types.js" */

const LEDGER_PAGE = 20;
// A page that stays open for days must not grow without end.
const MOST_LINES = 200_000;
const SHOPS_TAB = "shops";
const CLOSED_SHOP = { shop: null, reviews: null, receipts: null };

export class Viewer {
  /** The tab that shows unless the address names another. On a live page, it is the round being played. */
  defaultTab = "";
  /** @type {Update["tabs"]} */
  #tabs = [];
  /**
   * The parts that have come and are not on the page yet, by tab. A hidden tab costs nothing until it is opened.
   * @type {Map<string, (string | null)[]>}
   */
  #waiting = new Map();
  /** What the ledger and the opened shop were last drawn for. */
  #drawnFor = "";
  #updates = 0;
  #root;
  #search;
  #dialog;
  /** @type {Market} */
  #market;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#search = required(root, ".search", HTMLInputElement);
    this.#dialog = required(root, "dialog", HTMLDialogElement);
    const words = /** @type {Words} */ (JSON.parse(root.dataset.words ?? ""));
    this.#market = { words, shops: [], lines: [], leftOut: null };
    watchPointing(root, this.#market);
    this.#listen();
  }

  get tab() {
    const shown = this.#tabs.find(({ id }) => id === address.get("tab"));
    return shown?.id ?? (this.defaultTab || this.#tabs[0]?.id) ?? "";
  }

  /** The tabs whose parts are on the screen. */
  get tabsInView() {
    return address.get("shop") === null ? [this.tab] : [this.tab, SHOPS_TAB];
  }

  /** @param {Update} update */
  take({ tabs, shops, panels, lines }) {
    const market = this.#market;
    this.#tabs = tabs;
    market.shops = shops ?? market.shops;
    if (lines) {
      market.lines = market.lines.concat(unpacked(lines)).slice(-MOST_LINES);
      market.leftOut = lines.left_out;
    }
    for (const [tab, parts] of panels) {
      const earlier = this.#waiting.get(tab);
      const newest = parts.map((part, index) => part ?? earlier?.[index] ?? null);
      this.#waiting.set(tab, newest);
    }
    this.#updates++;
    this.show();
  }

  /**
   * Shows another market in the same view.
   * @param {Update} update
   */
  replace(update) {
    this.#deselect();
    this.#market.lines = [];
    this.take(update);
  }

  /** Selected text holds a live page still, but must not stop what the reader herself asks for. */
  #deselect() {
    if (holdsSelection(this.#root)) getSelection()?.removeAllRanges();
  }

  /** Takes every tab off the page, for when the reader may no longer know what they hold. */
  forgetPanels() {
    this.#deselect();
    this.#waiting.clear();
    required(this.#root, ".panels", HTMLElement).replaceChildren();
    for (const shop of this.#market.shops) shop.role = null;
    this.#updates++;
    this.show();
  }

  /** @param {string} tab */
  #panel(tab) {
    const panels = required(this.#root, ".panels", HTMLElement);
    const known = [...panels.children].find((panel) => panel.getAttribute("data-panel") === tab);
    const panel = known ?? panels.appendChild(element("section", { "data-panel": tab }));
    const parts = this.#waiting.get(tab);
    if (!parts) return panel;
    for (const extra of [...panel.children].slice(parts.length)) extra.remove();
    parts.forEach((markup, index) => {
      const shown = panel.children[index] ?? panel.appendChild(element("div"));
      if (markup === null || holdsSelection(shown)) return;
      const fresh = parsed(markup);
      const tables = shown.querySelectorAll("table");
      fresh.querySelectorAll("table").forEach((table, place) => {
        sortLike(table, tables[place] ?? table);
      });
      patch(shown, fresh);
      parts[index] = null;
    });
    return panel;
  }

  show() {
    const root = this.#root;
    const query = address.get("q") ?? "";
    const hasRoles = this.#market.shops.some((shop) => shop.role);
    const isRevealing = hasRoles && address.get("roles") !== null;
    const isPredicting = (address.get("predict") ?? root.dataset.predict) === "1";
    root.classList.toggle("revealing", isRevealing);
    root.classList.toggle("predicting", isPredicting);
    required(root, ".predict", HTMLElement).ariaPressed = String(isPredicting);
    const reveal = root.querySelector(".reveal");
    reveal?.toggleAttribute("hidden", !hasRoles);
    reveal?.setAttribute("aria-pressed", String(isRevealing));
    if (this.#search.value !== query) this.#search.value = query;

    const buttons = this.#tabs.map(({ id, label }) => {
      const isPressed = String(id === this.tab && !query);
      return element(
        "button",
        { "data-tab": id, "aria-pressed": isPressed, class: id === this.defaultTab && "default" },
        label,
      );
    });
    patch(required(root, ".tabs", HTMLElement), element("div", {}, ...buttons));
    const panel = this.#panel(this.tab);
    for (const other of root.querySelectorAll("[data-panel]")) {
      const id = other.getAttribute("data-panel");
      other.toggleAttribute("hidden", other !== panel || query !== "");
      if (id !== SHOPS_TAB && this.#tabs.every((tab) => tab.id !== id)) other.remove();
    }
    const player = panel.querySelector(".player");
    if (player instanceof HTMLElement) showStep(player, isPredicting);

    const keys = ["q", "from", "shop", "reviews", "receipts"].map((key) => address.get(key));
    const drawnFor = JSON.stringify([this.tab, this.#updates, innerWidth, keys]);
    if (this.#drawnFor === drawnFor) return;
    this.#drawnFor = holdsSelection(root) ? "" : drawnFor;
    this.#showLedger(query);
    this.#showShop();
  }

  /** @param {string} query */
  #showLedger(query) {
    const market = this.#market;
    const ledger = required(this.#root, ".ledger", HTMLElement);
    if (holdsSelection(ledger)) return;
    const round = /^round-(\d+)$/.exec(this.tab)?.[1];
    const inRound = () => market.lines.filter((line) => round === undefined || line.round === Number(round));
    const { names, lines } = query ? searched(market, query) : { names: [], lines: inRound() };
    const fresh = element(
      "div",
      {},
      element("h2", {}, query ? market.words.found : market.words.ledger),
      element("p", { class: "note", hidden: !market.leftOut }, market.leftOut),
      element("p", { class: "named" }, ...names),
      pagedLines(market, lines, "from", LEDGER_PAGE),
    );
    patch(ledger, fresh);
  }

  #showShop() {
    const dialog = this.#dialog;
    const row = this.#market.shops.findIndex((shop) => shop.name === address.get("shop"));
    if (row < 0 || !this.#root.checkVisibility()) {
      dialog.close();
      dialog.replaceChildren();
      return;
    }
    if (holdsSelection(dialog)) return;
    const isOpening = !dialog.open;
    if (isOpening) dialog.showModal();
    const holders = [...this.#panel(SHOPS_TAB).querySelectorAll("[data-series]")];
    const series = holders.map(
      (holder) => /** @type {RoundSeries} */ (JSON.parse(holder.getAttribute("data-series") ?? "")),
    );
    patch(dialog, shopSheet(this.#market, row, series, dialog.clientWidth - 48));
    if (isOpening) required(dialog, ".close", HTMLElement).focus();
  }

  /** @param {import("./address.js").Changes} changes */
  #turnTo(changes) {
    stopPlaying();
    address.set({ q: null, from: null, step: null, ...CLOSED_SHOP, ...changes }, { isStep: true });
    if (this.#root.getBoundingClientRect().top < 0) this.#root.scrollIntoView();
  }

  /** @param {HTMLButtonElement} button */
  #press(button) {
    const { tab, search, page, from } = button.dataset;
    const isOn = button.ariaPressed === "true";
    // Whoever picks the live round follows it into the next.
    if (tab) this.#turnTo({ tab: tab === this.defaultTab ? null : tab });
    else if (search) this.#turnTo({ q: search });
    else if (page && button.ariaDisabled !== "true") address.set({ [page]: from ?? null });
    else if (button.matches(".reveal")) address.set({ roles: isOn ? null : 1 }, { isStep: true });
    else if (button.matches(".predict")) address.set({ predict: isOn ? 0 : 1, step: null }, { isStep: true });
    else if (button.matches(".close")) this.#dialog.close();
    else if (button.matches(".play")) playOrStop(required(button.parentNode ?? button, "input", HTMLInputElement));
  }

  #listen() {
    this.#root.addEventListener("click", (event) => {
      const { target } = event;
      if (!(target instanceof Element)) return;
      const button = target.closest("button");
      const row = target instanceof SVGElement || button?.dataset.shop ? shopUnder(event) : null;
      const shop = row === null ? undefined : this.#market.shops[row];
      if (shop) address.set({ ...CLOSED_SHOP, shop: shop.name }, { isStep: true });
      else if (button) this.#press(button);
      else if (target === this.#dialog && event.clientX < this.#dialog.getBoundingClientRect().left)
        this.#dialog.close();
    });
    this.#root.addEventListener("input", ({ target }) => {
      if (target === this.#search) address.set({ q: this.#search.value || null, from: null });
      else if (target instanceof HTMLInputElement && target.type === "range") goToStep(target, target.valueAsNumber);
    });
    this.#dialog.addEventListener("close", () => {
      if (!this.#dialog.open && address.get("shop") !== null) address.set(CLOSED_SHOP, { isStep: true });
    });
    address.listen(() => {
      this.#deselect();
      this.show();
    });
    addEventListener("resize", () => {
      this.show();
    });
    addEventListener("beforeprint", () => {
      const panels = this.#tabs.map(({ id }) => this.#panel(id));
      required(this.#root, ".panels", HTMLElement).append(...panels);
    });
  }
}
