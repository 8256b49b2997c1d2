// Write a strategy: the editor, and its trials.

import { strToU8 } from "fflate";

import { address } from "../viewer/address.js";
import { element } from "../viewer/dom.js";
import { type Drafts, OWN_FILES, SHARED_FILE } from "./drafts.js";
import { Editor } from "./editor.js";
import { Failure, slow } from "./engine.js";
import type { Sources, Start, WorstOrder } from "./jobs.js";
import { t } from "./language.js";
import { join } from "./market.js";
import { alarmBox, button, download, downloadFolder, pageView, reporting, row } from "./parts.js";
import { stepThrough } from "./steps.js";
import { stored } from "./storage.js";

const LAST_VERSION = "last_version.py";

function checkbox(label: string) {
  const box = element("input", { type: "checkbox" });
  return { box, label: element("label", {}, box, " ", label) };
}

export class Write {
  readonly root = element("section", { class: "write" });
  #drafts: Drafts;
  #editor: Editor;
  #tabs = element("div", { class: "row" });
  #offer = element("div");
  #alarm = alarmBox();
  #printed = element("details", { hidden: true });
  #result = element("div");
  #unsaved = element(
    "p",
    { class: "alarm", hidden: true },
    t(
      "This browser keeps nothing. Download your file before you leave.",
      "이 브라우저에는 저장되지 않습니다. 닫기 전에 파일을 내려받으세요.",
    ),
  );
  #compare = checkbox(t("Compare with the last version", "지난 버전과 비교"));
  #thorough = checkbox(t("Every attack (slower)", "모든 공격으로(느림)"));

  constructor(start: Start, drafts: Drafts) {
    this.#drafts = drafts;
    const frame = element("div");
    this.#editor = new Editor(frame, "python", t("Strategy", "전략"), (text) => {
      this.#unsaved.hidden = drafts.write(drafts.open, text);
      this.#compare.box.disabled = drafts.lastVersion() === null;
    });
    for (const name of [...Object.values(OWN_FILES), SHARED_FILE]) stored.listen(name, () => this.#showDraft());
    this.#compare.box.checked = true;

    const trials = row(
      button(t("Score it", "점수 내기"), () => this.#trying(() => this.#score()), "main"),
      button(t("Probe it", "선택 시험"), () => this.#trying(() => this.#probe())),
      button(t("Play it in the class", "수업에 넣어 보기"), () => this.#playInClass()),
    );
    const agent = () => {
      const own = Object.values(OWN_FILES);
      const files = start.agent.map(([name, text]) => [name, strToU8(own.includes(name) ? drafts.text(name) : text)]);
      downloadFolder("my_agent", Object.fromEntries(files));
    };
    const files = row(
      button(t("Download the .py", ".py 내려받기"), () => download(drafts.open, drafts.text())),
      button(t("Download a class agent", "수업용 에이전트 내려받기"), agent),
      button(t("Back to the tutorial's", "처음 코드로 되돌리기"), () => {
        const first = drafts.first(drafts.open);
        if (first && this.#mayReplace(drafts.open, first)) this.#editor.type(first);
      }),
    );
    const help = t(
      "Change the code, then score it against the built-in strategies. A probe tests only how a buyer chooses. Your work stays in this browser. Ctrl+Z undoes, and Escape then Tab leaves the editor.",
      "코드를 고친 뒤 내장 전략들과 점수를 견줘 보세요. 선택 시험은 구매자가 가게를 고르는 방식만 봅니다. 작업은 이 브라우저에 저장됩니다. Ctrl+Z로 되돌리고, Esc 다음 Tab으로 편집기를 벗어납니다.",
    );
    this.#result.append(element("p", { class: "note" }, help), apiReference(start.api));
    const options = row(this.#compare.label, this.#thorough.label);
    this.root.append(
      element(
        "div",
        {},
        this.#offer,
        this.#tabs,
        frame,
        this.#unsaved,
        trials,
        options,
        this.#alarm,
        this.#printed,
        files,
      ),
      this.#result,
    );
  }

  show() {
    this.#showDraft();
    const code = address.get("code");
    this.#offer.replaceChildren(code ? this.#sharedOffer(code) : "");
  }

  #showDraft() {
    const drafts = this.#drafts;
    const tabs = drafts.names.map((name) => {
      const tab = button(name, () => {
        drafts.select(name);
        this.#showDraft();
      });
      tab.ariaPressed = String(name === drafts.open);
      return tab;
    });
    this.#tabs.replaceChildren(...tabs);
    this.#editor.show(drafts.text());
    this.#compare.box.disabled = drafts.lastVersion() === null;
  }

  #mayReplace(file: string, text: string) {
    if ([text, ""].includes(this.#drafts.text(file))) return true;
    return confirm(t(`This replaces what is in ${file}. Go on?`, `${file} 파일의 내용을 덮어씁니다. 계속할까요?`));
  }

  #sharedOffer(code: string) {
    const dismiss = () => address.set({ code: null });
    const open = () => {
      if (!this.#mayReplace(SHARED_FILE, code)) return;
      this.#drafts.write(SHARED_FILE, code);
      this.#drafts.select(SHARED_FILE);
      dismiss();
    };
    const warning = t(
      `This link holds a strategy. It is someone else's code, so read it first. It opens as ${SHARED_FILE}, and runs only when you try it.`,
      `이 링크에는 전략이 들어 있습니다. 다른 사람의 코드이니 먼저 읽어 보세요. ${SHARED_FILE} 파일로 열리고, 직접 시험하기 전에는 실행되지 않습니다.`,
    );
    const choices = row(button(t("Open it", "열기"), open, "main"), button(t("Ignore it", "무시"), dismiss));
    return element("div", { class: "note" }, warning, element("pre", { class: "shared" }, code), choices);
  }

  /** Shows a failure at the line of the file that its traceback names last. */
  async #trying(trial: () => Promise<string[]>) {
    const file = this.#drafts.open;
    let printed: string[] = [];
    const why = await reporting(this.#alarm, async () => {
      printed = await trial().catch((error: unknown) => {
        if (error instanceof Failure) printed = error.printed;
        throw error;
      });
    });
    // What is still there is about other code.
    this.#result.classList.toggle("waiting", why !== "" && this.#result.querySelector("article") !== null);
    const summary = element("summary", {}, t("The first lines that it printed", "전략이 출력한 처음 몇 줄"));
    this.#printed.replaceChildren(summary, element("pre", {}, printed.join("\n")));
    this.#printed.hidden = printed.length === 0;
    const frames = [...why.matchAll(/File "(.*?)", line (\d+)/g)].filter(
      ([, name]) => name === this.#drafts.open && name === file,
    );
    const line = Number(frames.at(-1)?.[2]) || undefined;
    this.#editor.mark(line, why.trim().split("\n").at(-1) ?? "");
    if (line) this.#editor.scrollTo(line);
    (why ? this.#alarm : this.#result).scrollIntoView({ block: why ? "nearest" : "start" });
  }

  #versions() {
    const file = this.#drafts.open;
    const sources: Sources = { [file]: this.#drafts.text() };
    const last = this.#compare.box.checked ? this.#drafts.lastVersion() : null;
    if (last !== null) sources[LAST_VERSION] = last;
    return { file, against: last === null ? null : LAST_VERSION, sources };
  }

  async #score() {
    const { file, against, sources } = this.#versions();
    const { reply, printed } = await slow.run(
      "score",
      { file, against, thorough: this.#thorough.box.checked },
      sources,
    );
    this.#drafts.noteScored(file, sources[file] ?? "");
    const view = pageView(reply.page);
    const step = async (order: WorstOrder) => stepThrough((await slow.run("story", { file, order }, sources)).reply);
    view.querySelectorAll("td.command").forEach((cell, index) => {
      const order = reply.worst[index];
      if (!order) return;
      cell.className = "";
      cell.replaceChildren(button(t("Step through", "단계별로 보기"), () => reporting(this.#alarm, () => step(order))));
    });
    this.#result.replaceChildren(view);
    return printed;
  }

  async #probe() {
    const { file, against, sources } = this.#versions();
    const { reply, printed } = await slow.run("probe", { file, against }, sources);
    this.#result.replaceChildren(pageView(reply));
    return printed;
  }

  #playInClass() {
    const file = this.#drafts.open;
    const source = this.#drafts.text();
    return this.#trying(async () => {
      const { reply, printed } = await slow.run("role", { file }, { [file]: source });
      join(reply, file, source);
      address.set({ page: null, tab: "own" }, { isStep: true });
      return printed;
    });
  }
}

function apiReference(source: string) {
  const summary = element("summary", {}, t("Everything that a strategy can use", "전략에서 쓸 수 있는 모든 것(영문)"));
  return element("details", {}, summary, element("pre", { class: "api" }, source));
}
