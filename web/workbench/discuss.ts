// Discuss: a page for each question, with its answer, its chart, and a few things to change.

import facts from "../../target/wasm/engine/facts.json" with { type: "json" };
import { address } from "../viewer/address.js";
import { element } from "../viewer/dom.js";
import { Engine } from "./engine.js";
import type { Change, Question } from "./jobs.js";
import { lang, t } from "./language.js";
import { alarmBox, button, newestOnly, pageView, reporting } from "./parts.js";

const ANSWERS: Record<string, { en: string; ko: string; seeds: number } | undefined> = facts.answers;

/** What the address says of a control, if that is one of its values. */
function chosen({ key, values }: Question["controls"][number]) {
  return values.find((value) => value === new URLSearchParams(address.get("if") ?? "").get(key));
}

function changesOf(question: Question) {
  return question.controls.flatMap((control): Change[] => {
    const value = chosen(control);
    return value ? [[control.key, value]] : [];
  });
}

function controlFor(question: Question, control: Question["controls"][number]) {
  const own = element(
    "option",
    { value: "" },
    control.usual && `${control.usual} `,
    t("(as in the study)", "(연구의 기본값)"),
  );
  const select = element("select", {}, own, ...control.values.map((value) => element("option", {}, value)));
  select.value = chosen(control) ?? "";
  select.addEventListener("change", () => {
    const changes = new URLSearchParams(changesOf(question));
    if (select.value) changes.set(control.key, select.value);
    else changes.delete(control.key);
    address.set({ if: changes.toString() || null });
  });
  return element("label", {}, element("div", {}, control.label), select);
}

function background({ terms, assumptions }: Question) {
  return element(
    "details",
    {},
    element("summary", {}, t("The study's terms and assumptions", "연구의 용어와 가정")),
    element(
      "dl",
      { class: "legend" },
      ...terms.flatMap(([term, means]) => [element("dt", {}, term), element("dd", {}, means)]),
    ),
    element("h3", {}, t("What this assumes", "가정")),
    element("ul", {}, ...assumptions.map((assumption) => element("li", {}, assumption))),
  );
}

export class Discuss {
  readonly root = element("section", { class: "discuss" });
  /** Its own, so that an answer does not wait for a plan or a score. */
  #engine = new Engine();
  #questions: Question[] | undefined;
  #alarm = alarmBox();
  #result = element("div");
  #shown: Question | undefined;
  #asked = "";

  constructor() {
    this.root.append(this.#alarm);
  }

  show() {
    void this.#follow();
  }

  #follow = newestOnly(async () => {
    if (await reporting(this.#alarm, () => this.#answer())) this.#asked = "";
  });

  async #answer() {
    this.#questions ??= (await this.#engine.run("questions", { studies: Object.keys(ANSWERS) })).reply;
    const question = this.#questions.find(({ study }) => study === address.get("study")) ?? this.#questions[0];
    if (!question) return;
    if (question !== this.#shown) this.#lay(question, this.#questions);
    const given = { study: question.study, changes: changesOf(question) };
    if (JSON.stringify(given) === this.#asked) return;
    this.#asked = JSON.stringify(given);
    this.#result.classList.add("waiting");
    const { reply } = await this.#engine.run("what-if", given);
    this.#result.replaceChildren(pageView({ ...reply, title: "" }));
    this.#result.classList.remove("waiting");
  }

  #lay(question: Question, questions: Question[]) {
    this.#shown = question;
    const tabs = questions.map(({ study, question: text }) => {
      const tab = button(text, () => address.set({ study, if: null }, { isStep: true }));
      tab.ariaPressed = String(study === question.study);
      return tab;
    });
    const answer = ANSWERS[question.study];
    const seeds = String(answer?.seeds);
    const controls = question.controls.map((control) => controlFor(question, control));
    this.#result.replaceChildren();
    this.root.replaceChildren(
      element("div", { class: "questions" }, ...tabs),
      element("h2", {}, question.question),
      element("p", { class: "answer" }, answer?.[lang]),
      element(
        "p",
        { class: "faint" },
        t(`From the full study, on ${seeds} seeds.`, `시드 ${seeds}개로 돌린 전체 연구의 답입니다.`),
      ),
      element("fieldset", { class: "row" }, element("legend", {}, t("What if…", "만약에…")), ...controls),
      this.#alarm,
      this.#result,
      background(question),
    );
  }
}
