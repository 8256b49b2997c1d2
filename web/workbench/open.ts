// Open a ledger: it is read and audited here, and goes nowhere.

import { unzipSync } from "fflate";

import { address } from "../viewer/address.js";
import { element, parsed, required } from "../viewer/dom.js";
import { Viewer } from "../viewer/viewer.js";
import { slow } from "./engine.js";
import type { Canvases, Start } from "./jobs.js";
import { t } from "./language.js";
import { alarmBox, newestOnly, reporting, row, savesCharts } from "./parts.js";

const MOST_MEGABYTES = 150;
const OF_A_RESULT = /(^|\/)(ledger\.jsonl|run\.json)$/;

function checkSize(bytes: number) {
  if (bytes <= MOST_MEGABYTES * 1e6) return;
  const most = String(MOST_MEGABYTES);
  throw new Error(
    t(
      `A browser opens up to ${most} MB. Use the command line: trustmarket verify PATH, and trustmarket report PATH`,
      `브라우저에서는 ${most} MB까지 엽니다. 명령줄을 쓰세요: trustmarket verify 경로, trustmarket report 경로`,
    ),
  );
}

async function unzipped(file: File) {
  if (!file.name.toLowerCase().endsWith(".zip")) return [file];
  const within = unzipSync(new Uint8Array(await file.arrayBuffer()), {
    filter({ name, originalSize }) {
      if (OF_A_RESULT.test(name)) checkSize(originalSize);
      return OF_A_RESULT.test(name);
    },
  });
  const files = Object.entries(within).map(([path, bytes]) => new File([bytes as BlobPart], path.replace(/.*\//, "")));
  if (files.length === 0)
    throw new Error(t(`${file.name} holds no ledger.jsonl`, `${file.name} 안에 ledger.jsonl이 없습니다`));
  return files;
}

/** Unlike `text()`, a reader heeds the byte order mark that PowerShell writes. */
function textOf(file: File) {
  return new Promise<[string, string]>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result as string]);
    reader.onerror = () =>
      reject(
        new Error(
          t(
            `Cannot read ${file.name}. For a folder, choose the files in it.`,
            `읽을 수 없습니다: ${file.name}. 폴더라면 그 안의 파일을 고르세요.`,
          ),
        ),
      );
    reader.readAsText(file);
  });
}

async function textsOf(chosen: File[]) {
  const hasLedger = chosen.some((file) => file.name === "ledger.jsonl");
  const files = chosen.filter((file) => !hasLedger || OF_A_RESULT.test(file.name));
  checkSize(files.reduce((bytes, file) => bytes + file.size, 0));
  return Promise.all((await Promise.all(files.map(unzipped))).flat().map(textOf));
}

export class Open {
  readonly root = element("section", { class: "open" });
  #alarm = alarmBox();
  #audit = element("div", { role: "status" });
  #suspects = element("input", { type: "checkbox" });
  #me = element("select");
  #shown = element("div", { hidden: true });
  #viewer: Viewer;
  #files: [string, string][] = [];
  #charts: Canvases = {};

  constructor(start: Start) {
    const picker = element("input", { type: "file", multiple: true, "aria-label": t("Ledger files", "원장 파일") });
    const invitation = t(
      "Drop a ledger here: a ledger.jsonl, pages saved from /api/ledger, or a downloaded result folder. Add its run.json to check its end too. It never leaves this computer.",
      "원장을 여기에 끌어다 놓으세요. ledger.jsonl, /api/ledger에서 저장한 페이지, 내려받은 결과 폴더(zip)를 엽니다. run.json을 더하면 마지막 해시도 확인합니다. 파일은 어디에도 전송되지 않습니다.",
    );
    this.#shown.append(
      row(
        element("label", {}, this.#suspects, " ", t("Look for cheats", "속인 흔적 찾기")),
        element("label", {}, t("The homework's evidence for ", "과제 근거를 볼 이름 "), this.#me),
      ),
      parsed(start.viewer),
    );
    this.#viewer = new Viewer(required(this.#shown, ".viewer", HTMLElement));
    savesCharts(this.#shown, () => this.#charts);
    this.root.append(
      element("div", { class: "drop" }, element("p", {}, invitation), picker),
      this.#alarm,
      this.#audit,
      this.#shown,
    );

    picker.addEventListener("change", () => this.take([...(picker.files ?? [])]));
    this.#suspects.addEventListener("change", () => this.#turnTo("suspects"));
    this.#me.addEventListener("change", () => this.#turnTo("own"));
  }

  show() {
    this.#viewer.show();
  }

  async take(files: File[]) {
    if (files.length === 0) return;
    this.#shown.hidden = true;
    this.#audit.replaceChildren();
    this.#me.value = "";
    this.#suspects.checked = false;
    const why = await reporting(this.#alarm, async () => {
      const texts = await textsOf(files);
      const isOnlyRecord = texts.every(([name]) => name === "run.json");
      this.#files = isOnlyRecord ? [...this.#files.filter(([name]) => name !== "run.json"), ...texts] : texts;
    });
    if (!why) await this.#read();
  }

  async #turnTo(tab: string) {
    await this.#read();
    address.set({ tab, q: null });
  }

  #read = newestOnly(() =>
    reporting(this.#alarm, async () => {
      const me = this.#me.value;
      const { reply } = await slow.run("ledger", {
        files: this.#files,
        suspects: this.#suspects.checked,
        me: me || null,
      });
      const notes = [...reply.notes, reply.shown?.stamp].map((note) => element("div", {}, note));
      this.#audit.replaceChildren(element("div", { class: reply.is_verified ? "note" : "alarm" }, ...notes));
      this.#shown.hidden = !reply.shown;
      if (!reply.shown) return;
      const names = reply.shown.names.toSorted().map((name) => element("option", { value: name }, name));
      this.#me.replaceChildren(element("option", { value: "" }, t("nobody", "고르지 않음")), ...names);
      this.#me.value = me;
      this.#charts = reply.shown.charts;
      this.#viewer.replace(reply.shown.update);
    }),
  );
}
