// The controls that the engine makes for a market, and the same market as TOML.

import { element, parsed, patch } from "../viewer/dom.js";
import type { Editor } from "./editor.js";
import { t } from "./language.js";
import { change, replaceConfig } from "./market.js";

const TYPING_MILLIS = 400;

export class Form {
  readonly controls = element("div");
  readonly text = element(
    "details",
    { class: "toml" },
    element("summary", {}, t("Edit the config as TOML", "설정을 TOML로 고치기")),
  );
  toml = "";
  #editor: Editor | undefined;
  #problem = "";
  #typing = 0;

  constructor() {
    this.controls.addEventListener("input", ({ target }) => this.#take(target));
    this.controls.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement && target.dataset.key) change(target.dataset.key, target.value);
    });
    this.text.addEventListener("toggle", () => void this.#openEditor(), { once: true });
  }

  #take(control: EventTarget | null) {
    if (!(control instanceof HTMLInputElement || control instanceof HTMLSelectElement)) return;
    const { key, adds } = control.dataset;
    if (control.value === "" || !control.validity.valid) return;
    // A slider and its number.
    for (const twin of control.closest(".slider")?.querySelectorAll("input") ?? []) {
      if (twin !== control) twin.value = control.value;
    }
    if (adds) {
      change(adds + control.value, "1");
      control.value = "";
    } else if (key) {
      change(key, control.type === "checkbox" ? String(control.matches(":checked")) : control.value);
    }
  }

  async #openEditor() {
    const { Editor } = await import("./editor.js");
    this.#editor = new Editor(this.text, "toml", "config.toml", (toml) => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => replaceConfig(toml, true), TYPING_MILLIS);
    });
    this.#editor.show(this.toml);
    this.markProblem(this.#problem);
  }

  /** The control in the reader's hand is left as it is, since it may have moved on. */
  show(html: string) {
    const isFirst = !this.controls.hasChildNodes();
    patch(this.controls, parsed(html));
    if (isFirst) this.controls.querySelector("details")?.toggleAttribute("open", true);
    for (const control of this.controls.querySelectorAll("input, select")) {
      if (control === document.activeElement) continue;
      if (control instanceof HTMLSelectElement) control.value = control.dataset.value ?? "";
      else if (!(control instanceof HTMLInputElement)) continue;
      else if (control.type === "checkbox") control.checked = control.defaultChecked;
      else control.value = control.defaultValue;
    }
  }

  showText(toml: string) {
    this.toml = toml;
    if (!this.text.querySelector(".cm-focused")) this.#editor?.show(toml);
  }

  /** The engine's errors start with the file and the line. */
  markProblem(problem: string) {
    this.#problem = problem;
    const [, line, message] = /^config\.toml:(\d+): (.*)/.exec(problem) ?? [];
    this.#editor?.mark(line ? Number(line) : undefined, message ?? "");
  }
}
