// The parts that the workbench's pages share: buttons, errors, a batch's page, and downloads.

import { zipSync } from "fflate";

import { element, parsed } from "../viewer/dom.js";
import { Cancelled, quick } from "./engine.js";
import type { Canvases, Files, Page } from "./jobs.js";
import { t } from "./language.js";

/** Where a page says what went wrong. */
export function alarmBox() {
  return element("pre", { class: "alarm", role: "alert", hidden: true });
}

/** Does `work`, and gives the text of its failure, which `alarm` then shows. */
export async function reporting(alarm: HTMLElement, work: () => Promise<void> | void) {
  let why = "";
  try {
    await work();
  } catch (error) {
    why =
      error instanceof Cancelled
        ? t("Cancelled.", "취소했습니다.")
        : error instanceof Error
          ? error.message
          : String(error);
  }
  alarm.textContent = why;
  alarm.hidden = !why;
  return why;
}

/** A button that cannot be pressed again until its work is done. */
export function button(label: string, press: () => unknown, kind = "") {
  const made = element("button", { class: kind }, label);
  made.addEventListener("click", async () => {
    if (made.ariaDisabled === "true") return;
    made.ariaDisabled = "true";
    try {
      await press();
    } finally {
      made.ariaDisabled = null;
    }
  });
  return made;
}

export function row(...children: (Node | string)[]) {
  return element("div", { class: "row" }, ...children);
}

/** Calls `work` once more after any call that came while it ran, so that only the newest wish is worked on. */
export function newestOnly(work: () => Promise<unknown>) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}

export function download(name: string, contents: BlobPart) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadFolder(name: string, files: Files) {
  download(`${name}.zip`, zipSync({ [name]: files }, { level: 3 }) as Uint8Array<ArrayBuffer>);
}

/** Makes the PNG and SVG buttons of the charts within `root` work. */
export function savesCharts(root: HTMLElement, canvases: () => Promise<Canvases> | Canvases) {
  root.addEventListener("click", async ({ target }) => {
    if (!(target instanceof HTMLElement) || !target.dataset.save) return;
    const chart = target.closest("figure")?.dataset.chart ?? "";
    const name = `${chart}.${target.dataset.save}`;
    const is_png = target.dataset.save === "png";
    const { files } = await quick.run("chart", { canvas: (await canvases())[chart], name, is_png });
    download(name, files[name] ?? "");
  });
}

export function pageView({ title, stamp, html, charts }: Page) {
  const heading = title && element("h2", {}, title);
  const view = element("article", {}, heading, element("p", { class: "faint" }, stamp), parsed(html));
  savesCharts(view, () => charts);
  return view;
}
