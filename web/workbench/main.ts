// The workbench's frame: its four pages, each made when it is first opened.

import { address } from "../viewer/address.js";
import { element } from "../viewer/dom.js";
import { Discuss } from "./discuss.js";
import { Drafts } from "./drafts.js";
import { progressBars, quick } from "./engine.js";
import { lang, switchLanguage, t } from "./language.js";
import { Open } from "./open.js";
import { alarmBox, button, newestOnly, reporting, row } from "./parts.js";
import { Rehearse } from "./rehearse.js";
import { share } from "./share.js";

interface View {
  root: HTMLElement;
  show: () => void;
}

const LABELS = {
  rehearse: t("Rehearse", "리허설"),
  discuss: t("Discuss", "토론"),
  write: t("Write a strategy", "전략 만들기"),
  open: t("Open a ledger", "원장 열기"),
};
type Name = keyof typeof LABELS;
const NAMES = Object.keys(LABELS) as Name[];

function turnTo(name: Name) {
  address.set(
    { page: name === "rehearse" ? null : name, tab: null, shop: null, q: null, from: null, step: null },
    { isStep: true },
  );
}

async function begin() {
  const start = (await quick.run("start", {})).reply;
  const drafts = new Drafts(start);
  const open = new Open(start);
  const makers: Record<Name, () => Promise<View> | View> = {
    rehearse: () => new Rehearse(start),
    discuss: () => new Discuss(),
    write: async () => new (await import("./write.js")).Write(start, drafts),
    open: () => open,
  };
  const views = new Map<Name, View>();
  const tabs = new Map(NAMES.map((name) => [name, button(LABELS[name], () => turnTo(name))]));
  let shown: View | undefined;
  const main = element("main");
  const alarm = alarmBox();
  const show = newestOnly(() =>
    reporting(alarm, async () => {
      const name = NAMES.find((known) => known === address.get("page")) ?? "rehearse";
      const view = views.get(name) ?? (await makers[name]());
      if (!views.has(name)) main.append(view.root);
      views.set(name, view);
      for (const [own, tab] of tabs) tab.ariaPressed = String(own === name);
      for (const other of views.values()) other.root.hidden = other !== view;
      if (view !== shown) scrollTo(0, 0);
      shown = view;
      view.show();
    }),
  );

  const header = element(
    "header",
    { class: "top" },
    element("h1", {}, "trustmarket"),
    element("nav", { class: "row" }, ...tabs.values()),
    row(
      button(t("Share", "공유"), () => share(drafts)),
      button(t("한국어", "English"), switchLanguage),
    ),
  );
  const purpose = t(
    "A classroom market in which some shops cheat, and the rules tighten by round. It all runs in this browser.",
    "일부 가게는 속이고 규칙은 라운드마다 엄격해지는 수업용 시장입니다. 모두 이 브라우저 안에서 돌아갑니다.",
  );
  document.head.append(element("style", {}, start.font));
  document.body.replaceChildren(header, element("p", { class: "faint purpose" }, purpose), alarm, main, progressBars);

  // A file that is dropped anywhere is a ledger. The browser would otherwise leave the page for it.
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0 || event.defaultPrevented) return;
    event.preventDefault();
    turnTo("open");
    void open.take(files);
  });
  address.listen(() => void show());
  await show();
}

document.documentElement.lang = lang;
await reporting(document.body.appendChild(alarmBox()), begin);
// Only a page that is served securely, or from this computer, may have one.
if (isSecureContext) await navigator.serviceWorker.register("offline.js");
