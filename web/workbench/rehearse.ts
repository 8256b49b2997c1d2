// Rehearse: controls beside the viewer, a pinned market to compare with, and a plan.

import { element, parsed, required } from "../viewer/dom.js";
import { Viewer } from "../viewer/viewer.js";
import { quick, slow } from "./engine.js";
import { Form } from "./form.js";
import type { Market, Sources, Start } from "./jobs.js";
import { t } from "./language.js";
import { leave, market, marketSources, pinnedMarket, replaceConfig, togglePin } from "./market.js";
import {
  alarmBox,
  button,
  download,
  downloadFolder,
  newestOnly,
  pageView,
  reporting,
  row,
  savesCharts,
} from "./parts.js";

const SEEDS_FOR_LUCK = 30;

interface Played {
  market: Market;
  sources: Sources;
  pinned: Market | null;
}

function wanted(): Played {
  return { market: market(), sources: marketSources(), pinned: pinnedMarket() };
}

export class Rehearse {
  readonly root = element("section", { class: "rehearse" });
  #form = new Form();
  #alarm = alarmBox();
  #stamp = element("p", { class: "faint stamp" });
  #joined = element("p", { class: "note", hidden: true });
  #comparison = element("div", { class: "comparison" });
  #extra = element("div");
  #stage = element("div", { class: "stage" });
  #viewer: Viewer;
  #asked = "";
  /** What the viewer shows, which after an error is not what the controls say. */
  #shown = wanted();

  #pin = button(t("Pin this run", "이 결과 고정"), togglePin);

  constructor(start: Start) {
    const charts = element("div", { class: "charts" }, parsed(start.viewer));
    this.#viewer = new Viewer(required(charts, ".viewer", HTMLElement));
    this.#viewer.defaultTab = "across";
    savesCharts(
      charts,
      async () => (await quick.run("rehearsal-charts", { market: this.#shown.market }, this.#shown.sources)).reply,
    );
    const reset = button(t("Start over", "처음으로"), () => {
      leave();
      replaceConfig(null);
    });
    const controls = element(
      "aside",
      {},
      row(this.#pin, reset),
      this.#form.controls,
      this.#planner(start),
      this.#downloads(),
    );
    this.#stage.append(this.#form.text, this.#alarm, this.#joined, this.#extra, this.#comparison, this.#stamp, charts);
    this.root.append(controls, this.#stage);
  }

  show() {
    this.#viewer.show();
    this.#pin.ariaPressed = String(pinnedMarket() !== null);
    const asked = JSON.stringify(wanted());
    if (asked === this.#asked) return;
    this.#asked = asked;
    void this.#follow();
  }

  #follow = newestOnly(async () => {
    const asked = wanted();
    const problem = await reporting(this.#alarm, () => this.#play(asked));
    this.#stage.classList.toggle("stale", problem !== "");
    // The charts come first, and the rest only once the control has come to rest.
    if (JSON.stringify(asked) !== this.#asked) return;
    const form = await quick.run("form", { market: asked.market }).catch(() => undefined);
    if (form) this.#form.show(form.reply.html);
    this.#form.showText(form?.reply.toml ?? asked.market.toml ?? this.#form.toml);
    this.#form.markProblem(problem);
    if (!problem) await reporting(this.#alarm, () => this.#compare(1));
  });

  async #play(asked: Played) {
    const { reply } = await quick.run("rehearse", { market: asked.market }, asked.sources);
    this.#shown = asked;
    this.#viewer.replace(reply.update);
    this.#stamp.textContent = reply.stamp;
    const files = Object.keys(asked.sources).join(", ");
    const takeOut = button(t("Take out", "빼기"), () => {
      leave();
      this.show();
    });
    this.#joined.replaceChildren(t(`Playing here: ${files} `, `이 시장에 참가 중: ${files} `), takeOut);
    this.#joined.hidden = !files;
    if (reply.faults.length > 0) this.#joined.append(element("pre", { class: "alarm" }, reply.faults.join("\n\n")));
  }

  async #compare(seeds: number) {
    const shown = this.#shown;
    const { pinned } = shown;
    if (!pinned || JSON.stringify(pinned) === JSON.stringify(shown.market)) {
      const hint = t(
        "Pinned. Now move a control, and see the change beside it.",
        "고정했습니다. 설정을 바꾸면 나란히 비교해 줍니다.",
      );
      this.#comparison.replaceChildren(pinned ? element("p", { class: "note" }, hint) : "");
      return;
    }
    const { reply } = await (seeds === 1 ? quick : slow).run(
      "compare",
      { market: shown.market, pinned, seeds },
      shown.sources,
    );
    if (shown !== this.#shown) return;
    const view = pageView(reply);
    const label = t(
      `Is it luck? Play ${String(SEEDS_FOR_LUCK)} seeds`,
      `운일까? 시드 ${String(SEEDS_FOR_LUCK)}개로 확인`,
    );
    const more = button(label, () => reporting(this.#alarm, () => this.#compare(SEEDS_FOR_LUCK)), "main");
    if (seeds === 1) view.querySelector(".cards")?.after(more);
    this.#comparison.replaceChildren(view);
  }

  #planner({ plan: limits }: Start) {
    const students = element("input", {
      type: "number",
      min: 1,
      max: limits.students,
      step: 1,
      value: 30,
      required: true,
    });
    const minutes = element("input", {
      type: "number",
      min: 1,
      max: limits.minutes,
      step: 1,
      value: limits.usual_minutes,
      required: true,
    });
    const plan = async () => {
      if (!students.reportValidity() || !minutes.reportValidity()) return;
      const { reply } = await slow.run("plan", {
        market: market(),
        students: students.valueAsNumber,
        minutes: minutes.valueAsNumber,
      });
      const close = () => this.#extra.replaceChildren();
      const use = () => {
        close();
        replaceConfig(reply.toml);
      };
      const choices = row(
        button(t("Rehearse this plan", "이 계획으로 리허설"), use, "main"),
        button("serve.toml", () => download("serve.toml", reply.serve)),
        button(t("Close", "닫기"), close),
      );
      this.#extra.replaceChildren(choices, pageView(reply.page));
      this.#extra.scrollIntoView();
    };
    return element(
      "details",
      { class: "group" },
      element("summary", {}, t("Plan a class", "수업 계획")),
      element(
        "small",
        {},
        t(
          "Finds how long each round must be to show its lesson.",
          "라운드마다 얼마나 해야 배울 점이 드러나는지 찾습니다.",
        ),
      ),
      element("div", { class: "field" }, element("label", {}, t("Students", "학생 수"), students)),
      element("div", { class: "field" }, element("label", {}, t("Minutes at most", "최대 시간(분)"), minutes)),
      row(button(t("Plan", "계획 세우기"), () => reporting(this.#alarm, plan), "main")),
    );
  }

  #downloads() {
    const head = element("small", { class: "head" });
    const folder = async () => {
      const { reply, files } = await slow.run("folder", { market: market() }, marketSources());
      downloadFolder("class", files);
      head.textContent = t(`Signed with Ed25519. Head: ${reply}`, `Ed25519로 서명했습니다. 마지막 해시: ${reply}`);
    };
    const config = async () => download("config.toml", (await quick.run("form", { market: market() })).reply.toml);
    const buttons = row(
      button(t("Download the config", "설정 내려받기"), () => reporting(this.#alarm, config)),
      button(t("Download the result folder", "결과 폴더 내려받기"), () => reporting(this.#alarm, folder)),
    );
    return element("div", {}, buttons, head);
  }
}
