// The files in the editor. They are kept at every key stroke.

import type { Role, Start } from "./jobs.js";
import { stored } from "./storage.js";

export const OWN_FILES: Record<Role, string> = { buyer: "my_buyer.py", shop: "my_shop.py" };
/** One that came in a link. It never takes the place of the reader's own. */
export const SHARED_FILE = "shared.py";

export class Drafts {
  /** The one in the editor. */
  open = OWN_FILES.buyer;
  #texts = new Map<string, string>();
  #first: Record<string, string>;

  constructor({ buyer, shop }: Start) {
    this.#first = { [OWN_FILES.buyer]: buyer, [OWN_FILES.shop]: shop };
    this.open = this.names.find((name) => name === stored.get("open")) ?? this.open;
  }

  get names() {
    return [...Object.values(OWN_FILES), ...(this.text(SHARED_FILE) ? [SHARED_FILE] : [])];
  }

  /** What the tutorial starts from. */
  first(name: string) {
    return this.#first[name] ?? "";
  }

  text(name = this.open) {
    return this.#texts.get(name) ?? stored.get(name) ?? this.first(name);
  }

  /** Gives whether it will survive a reload. */
  write(name: string, text: string) {
    const isKept = stored.set(name, text);
    if (isKept) this.#texts.delete(name);
    else this.#texts.set(name, text);
    return isKept;
  }

  select(name: string) {
    this.open = name;
    stored.set("open", name);
  }

  /** The last version that was scored and differs from the one in the editor. */
  lastVersion() {
    const versions = [stored.get(`${this.open} scored`), stored.get(`${this.open} scored before`)];
    return versions.find((version) => version !== null && version !== this.text()) ?? null;
  }

  noteScored(name: string, text: string) {
    const before = stored.get(`${name} scored`);
    if (before !== null && before !== text) stored.set(`${name} scored before`, before);
    stored.set(`${name} scored`, text);
  }
}
