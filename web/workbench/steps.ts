// One order, told a step at a time.

import { element } from "../viewer/dom.js";
import { t } from "./language.js";
import { button, row } from "./parts.js";

/** `paragraphs` are those of `explain`. The shop list comes whole, and a haggle move by move. */
export function stepThrough(paragraphs: string[]) {
  const isList = (paragraph: string) => paragraph.includes("→ ");
  const steps = paragraphs.flatMap((paragraph) => {
    const lines = isList(paragraph) || paragraph === paragraphs.at(-1) ? [paragraph] : paragraph.split("\n");
    return lines.map((line, index) => (index === 0 ? `\n\n${line}` : `\n${line}`));
  });
  const story = element("pre");
  const place = element("span", { class: "faint" });
  let shown = 0;
  const goTo = (count: number) => {
    shown = Math.min(Math.max(count, 1), steps.length);
    story.textContent = steps.slice(0, shown).join("").trimStart();
    story.scrollTop = story.scrollHeight;
    place.textContent = `${String(shown)} / ${String(steps.length)}`;
  };
  const next = button(t("Next step", "다음 단계"), () => goTo(shown + 1), "main");
  const back = button(t("Back", "이전"), () => goTo(shown - 1));
  const all = button(t("Show all", "모두 보기"), () => goTo(steps.length));
  const close = button(t("Close", "닫기"), () => dialog.close());
  const dialog = element("dialog", { class: "steps" }, row(next, back, all, close, place), story);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  goTo(1);
}
