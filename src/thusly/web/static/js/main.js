// Starts the workbench, and shows the page that the address names.

import { cityPage } from "./city/page.js";
import { knightPage } from "./knight/page.js";
import { rulesPage } from "./rules/page.js";
import { h } from "./shared/dom.js";
import { showProblems } from "./shared/problems.js";
import { Programs } from "./shared/programs.js";
import { Server } from "./shared/server.js";
import { remembered } from "./shared/storage.js";
import { wumpusPage } from "./wumpus/page.js";

const PAGES = new Map([
  ["city", cityPage],
  ["knight", knightPage],
  ["wumpus", wumpusPage],
  ["rules", rulesPage],
]);
const FOLLOW_AFTER_MS = 500;

function offerThemes(button) {
  const [choice, choose] = remembered("theme", { theme: "" });
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (choice.theme ? choice.theme === "dark" : system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = choice.theme;
    button.textContent = isDark() ? "Light" : "Dark";
  };
  button.addEventListener("click", () => {
    choose({ theme: isDark() ? "light" : "dark" });
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

function offerStop() {
  const working = document.querySelector("#working");
  const server = new Server((isBusy) => {
    working.hidden = !isBusy;
    document.querySelector("main").ariaBusy = isBusy;
  });
  document.querySelector("#stop").addEventListener("click", () => server.stop());
  addEventListener("keydown", (event) => event.key === "Escape" && server.stop());
  return server;
}

function route(context) {
  const built = new Map();
  let shown;
  const show = () => {
    const [asked, detail] = location.hash.slice(1).split("/");
    const name = PAGES.has(asked) ? asked : "city";
    if (!built.has(name)) built.set(name, PAGES.get(name)(context));
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    }
    const title = document.querySelector("nav [aria-current]").textContent;
    document.title = `${title} · Thusly`;
    shown?.leave?.();
    shown = built.get(name);
    document.querySelector("main").replaceChildren(h("h1.unseen", title), shown.element);
    shown.enter(detail);
  };
  addEventListener("hashchange", show);
  // A board follows rules that are edited in another tab, once the typing pauses.
  let timer;
  context.programs.addEventListener("edited", () => {
    clearTimeout(timer);
    timer = setTimeout(() => shown.enter(), FOLLOW_AFTER_MS);
  });
  show();
}

offerThemes(document.querySelector("#theme"));
const server = offerStop();
const notices = document.querySelector("#notices");
addEventListener("unsaved", () => {
  const message = "this browser could not keep your work, so a reload would lose it";
  showProblems(notices, [{ severity: "warning", message, hint: "Save it to a file." }]);
});
const catalogue = await server.catalogue();
showProblems(notices, catalogue.problems);
if (catalogue.programs) route({ server, catalogue, programs: new Programs(catalogue.programs) });
