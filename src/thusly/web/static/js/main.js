// Starts the workbench, and shows the page that the address names.

import { Engine } from "./engine/engine.js";
import { Pages } from "./pages.js";
import { RESOLUTIONS } from "./rules/questions.js";
import { LINK_START } from "./share/link.js";
import { Sharing } from "./share/sharing.js";
import { button, STRATEGIES } from "./shared/controls.js";
import { fill } from "./shared/dom.js";
import { problemItems } from "./shared/problems.js";
import { migrate } from "./storage/migrate.js";
import { Programs } from "./storage/programs.js";
import { hasUnsaved, storageEvents } from "./storage/store.js";
import { remembered } from "./storage/view.js";

const FOLLOW_AFTER_MS = 400;
const element = (id) => document.getElementById(id);
const notices = new Map();

/** Shows problems above every page, in place of the last ones on that topic. */
function notify(topic, problems = []) {
  const dismiss = button("Dismiss", () => notify(topic), "small");
  notices.set(topic, problemItems(problems, { action: dismiss }));
  fill(element("notices"), [...notices.values()]);
}

function offerThemes(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const read = () => remembered("theme", { theme: "" });
  const isDark = ([{ theme }] = read()) => (theme ? theme === "dark" : system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = read()[0].theme;
    toggle.textContent = isDark() ? "Light" : "Dark";
  };
  toggle.addEventListener("click", () => {
    read()[1]({ theme: isDark() ? "light" : "dark" });
    apply();
  });
  system.addEventListener("change", apply);
  apply();
  return apply;
}

function offerStop(engine) {
  engine.addEventListener("busy", () => {
    const { activity } = engine;
    element("working").hidden = !activity;
    if (activity) element("activity").textContent = activity;
    document.querySelector("main").ariaBusy = Boolean(activity);
  });
  element("stop").addEventListener("click", () => engine.stop());
  addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || document.querySelector("dialog[open]");
    if (event.key === "Escape" && engine.activity && !isTaken) engine.stop();
  });
}

function warnOfUnsavedWork() {
  storageEvents.addEventListener("unsaved", () => {
    const message = "this browser could not keep your work, so a reload would lose it";
    const hint = "Save it to a file. Deleting closed programs makes room.";
    notify("storage", [{ severity: "warning", message, hint }]);
  });
  addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
}

async function firstCatalogue(engine) {
  for (;;) {
    const catalogue = await engine.catalogue();
    notify("catalogue", catalogue.problems);
    if (catalogue.programs) return catalogue;
    await new Promise((resolve) => engine.addEventListener("back", resolve, { once: true }));
  }
}

/** The page follows other tabs, files on disk, and a server that has come back. */
function follow({ engine, programs, catalogue }, pages) {
  let timer;
  storageEvents.addEventListener("changed", ({ name }) => {
    if (!/^(board|file|saved|program):/.test(name)) return;
    clearTimeout(timer);
    // A board waits for a pause in the typing. The editor must not, or it would type over it.
    if (pages.name === "rules") pages.refresh();
    else timer = setTimeout(() => pages.refresh(), FOLLOW_AFTER_MS);
  });
  let offered = JSON.stringify(catalogue.programs);
  const readAgain = async (event) => {
    const latest = await engine.catalogue();
    const isNew =
      latest.programs && !latest.problems.length && JSON.stringify(latest.programs) !== offered;
    if (isNew) {
      offered = JSON.stringify(latest.programs);
      programs.offer(latest.programs);
    }
    if (isNew || event.type === "back") pages.refresh();
  };
  engine.addEventListener("back", readAgain);
  if (catalogue.programs[0].id.startsWith("opened:")) addEventListener("focus", readAgain);
}

const engine = new Engine();
const applyTheme = offerThemes(element("theme"));
offerStop(engine);
warnOfUnsavedWork();
const catalogue = await firstCatalogue(engine);
Object.assign(STRATEGIES, catalogue.strategies);
for (const name of catalogue.resolutions) RESOLUTIONS[name] = name[0].toUpperCase() + name.slice(1);
const context = { engine, catalogue, notify, programs: new Programs(catalogue.programs) };
migrate(context.programs);
applyTheme();

const pages = new Pages(context);
const sharing = new Sharing(context, pages, element("borrowed"));
async function route() {
  if (location.hash.startsWith(LINK_START)) return pages.show(await sharing.open(location.hash));
  const [name, ...place] = location.hash.slice(1).split("/");
  pages.show(name, place);
}
addEventListener("hashchange", route);
element("share").addEventListener("click", () => sharing.share(pages.name));
follow(context, pages);
await route();
