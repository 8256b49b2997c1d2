const EVERY_MILLIS = 2000;
const one = (selector) => document.querySelector(selector);
const each = (selector, change) => document.querySelectorAll(selector).forEach(change);
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

let current = one("nav").dataset.current;
let tab = current;
let latestRequest = 0;
let shown = "";

// A header holds only ASCII, so whatever else was typed cannot be the token.
const headers = () => ({ "x-admin-token": one("#token").value.trim().replace(/[^ -~]/g, "?") });

function show({ html, instructor }) {
  // The server has escaped every name and review in it.
  if (html !== shown) one("main").innerHTML = shown = html;
  one("#reveal").hidden = one("#switches").hidden = !instructor;
  one("#wrong").hidden = instructor || !one("#token").value;
  each(".role", (role) => (role.hidden = !isPressed(one("#reveal"))));
}

async function refresh() {
  const request = ++latestRequest;
  each("[data-tab]", (button) => {
    button.setAttribute("aria-pressed", button.dataset.tab === tab);
    button.classList.toggle("live", button.dataset.tab === current);
  });
  each("[data-switch]", (button) => (button.disabled = button.dataset.switch === current));
  const panel = await fetch(`dashboard/panel?round=${tab}`, { headers: headers(), signal: AbortSignal.timeout(10000) })
    .then((reply) => (reply.ok ? reply.json() : null))
    .catch(() => null);
  if (request !== latestRequest) return;
  one("#offline").hidden = panel !== null;
  if (panel === null) return;
  if (String(panel.current) === current) return show(panel);
  // Whoever was watching the live round follows it into the next.
  if (tab === current) tab = String(panel.current);
  current = String(panel.current);
  await refresh();
}

async function switchTo(round) {
  const body = JSON.stringify({ round: Number(round) });
  await fetch("api/admin/round", { method: "POST", headers: headers(), body }).catch(() => null);
  await refresh();
}

each("[data-tab]", (button) => button.addEventListener("click", () => ((tab = button.dataset.tab), refresh())));
each("[data-switch]", (button) => button.addEventListener("click", () => switchTo(button.dataset.switch)));
one("#token").addEventListener("input", refresh);

for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((wake) => setTimeout(wake, EVERY_MILLIS));
}
