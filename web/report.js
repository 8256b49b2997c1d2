// Hosts the viewer in the offline report, whose tabs are on the page already.

import { required } from "./viewer/dom.js";
import { Viewer } from "./viewer/viewer.js";

const stored = required(document, "#market", HTMLScriptElement).text;
const update = /** @type {import("./viewer/types.js").Update} */ (JSON.parse(stored));
new Viewer(required(document, ".viewer", HTMLElement)).take(update);
