// The workbench's language. Each text stands beside its translation.

import { address } from "../viewer/address.js";
import { stored } from "./storage.js";

const chosen = address.get("lang") ?? stored.get("lang") ?? navigator.language;

export const lang = chosen.startsWith("ko") ? "ko" : "en";

export function t(english: string, korean: string) {
  return lang === "ko" ? korean : english;
}

export function switchLanguage() {
  const other = lang === "ko" ? "en" : "ko";
  stored.set("lang", other);
  address.set({ lang: other }, { isStep: true });
  location.reload();
}
