const all = (selector) => [...document.querySelectorAll(selector)];

function show(tab) {
  all("[data-tab]").forEach((button) => button.setAttribute("aria-pressed", button.dataset.tab === tab));
  all("[data-panel]").forEach((panel) => (panel.hidden = panel.dataset.panel !== tab));
}

const tabs = all("[data-tab]").map((button) => button.dataset.tab);
all("[data-tab]").forEach((button) => button.addEventListener("click", () => show(button.dataset.tab)));
show(tabs.find((tab) => "#" + tab === location.hash) ?? tabs[0]);

document.querySelector("#reveal")?.addEventListener("click", ({ currentTarget }) => {
  const revealed = currentTarget.getAttribute("aria-pressed") !== "true";
  currentTarget.setAttribute("aria-pressed", revealed);
  all(".role").forEach((role) => (role.hidden = !revealed));
});
