// A link to what is on the screen, with the editor's strategy only if the reader asks.

import { address } from "../viewer/address.js";
import { element } from "../viewer/dom.js";
import type { Drafts } from "./drafts.js";
import { t } from "./language.js";
import { button, row } from "./parts.js";

/** What a view of a dropped ledger holds, which may be students' names. */
const PRIVATE_KEYS = ["tab", "shop", "q", "from", "reviews", "receipts", "step"];

function linkWith(code: string | null) {
  const link = new URL(address.link());
  const view = new URLSearchParams(link.hash.slice(1));
  if (view.get("page") === "open") for (const key of PRIVATE_KEYS) view.delete(key);
  view.delete("code");
  if (code !== null) {
    view.set("page", "write");
    view.set("code", code);
  }
  link.hash = view.toString();
  return link.href;
}

export function share(drafts: Drafts) {
  const link = element("input", { readonly: true, "aria-label": t("Link", "링크") });
  const withCode = element("input", { type: "checkbox", checked: address.get("page") === "write" });
  const copied = element("span", { role: "status" });
  const fill = () => {
    link.value = linkWith(withCode.checked ? drafts.text() : null);
    copied.textContent = "";
  };
  const copy = async () => {
    link.select();
    await navigator.clipboard.writeText(link.value);
    copied.textContent = t("Copied.", "복사했습니다.");
  };
  const dialog: HTMLDialogElement = element(
    "dialog",
    { class: "share" },
    element(
      "p",
      {},
      t(
        "This link holds the config and the seed, and never a ledger.",
        "이 링크에는 설정과 시드가 들어 있고, 원장은 들어가지 않습니다.",
      ),
    ),
    link,
    element(
      "p",
      {},
      element("label", {}, withCode, " ", t(`Put ${drafts.open} in it too`, `${drafts.open} 파일도 넣기`)),
    ),
    row(
      button(t("Copy", "복사"), copy, "main"),
      button(t("Close", "닫기"), () => dialog.close()),
      copied,
    ),
  );
  withCode.addEventListener("change", fill);
  dialog.addEventListener("close", () => dialog.remove());
  fill();
  document.body.append(dialog);
  dialog.showModal();
  link.select();
}
