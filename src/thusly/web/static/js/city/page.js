// The City page.

import { button, Form, group, MODES, STRATEGIES } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { download, loadButton, upload } from "../shared/files.js";
import { LAST, Player } from "../shared/player.js";
import { inEditor, showProblems } from "../shared/problems.js";
import { remembered } from "../shared/storage.js";
import { SearchView } from "./search-view.js";

const RULES = "city.rules";

export function cityPage({ server, catalogue, programs }) {
  const { avenues, closed: sample } = catalogue.city;
  const [state, keep] = remembered("city", {
    closed: sample,
    start: [1, 1],
    goal: [8, 7],
    mode: "forward",
    strategy: "shortest",
    placing: "goal",
    frame: LAST,
  });
  const actions = {
    onPlace: (position, end = state.placing) => change({ [end]: position }),
    onToggle: (dblock) => {
      const others = state.closed.filter((each) => String(each) !== String(dblock));
      change({ closed: others.length < state.closed.length ? others : [...others, dblock] });
    },
  };
  const views = Object.keys(MODES).map((mode) => new SearchView(mode, avenues, actions));
  const channels = new Map(views.map((view) => [view, server.channel()]));
  const shownViews = () => views.filter((view) => [view.mode, "both"].includes(state.mode));
  const player = new Player((frame, place) => {
    keep({ frame: place });
    for (const view of shownViews()) view.show(frame);
  });
  const form = new Form(state, (fields) => ("placing" in fields ? keep(fields) : change(fields)));
  const problems = h("div.problems", { role: "alert" });
  const sharedPlayer = h("div.player-place");
  const stages = h(
    "div.stages",
    views.map((view) => view.element),
  );

  function change(fields, notes) {
    keep({ ...fields, frame: LAST });
    search(notes);
  }

  async function search(notes = []) {
    const { mode } = state;
    const shown = shownViews();
    const rules = programs.world(RULES);
    player.pause();
    stages.classList.toggle("paired", shown.length > 1);
    const place = shown.length > 1 ? sharedPlayer : shown[0].playerPlace;
    if (player.element.parentNode !== place) fill(place, player.element);
    for (const view of views) {
      view.element.hidden = !shown.includes(view);
      view.map.showCity(state);
    }
    const ask = (view) => channels.get(view)("city/route", { ...state, rules, mode: view.mode });
    const replies = await Promise.all(shown.map(ask));
    if (replies.includes(null) || mode !== state.mode) return;
    shown.forEach((view, index) => view.load(rules, replies[index]));
    const mistakes = replies.find((reply) => reply.problems)?.problems ?? [];
    showProblems(problems, [...notes, ...mistakes], inEditor(RULES));
    player.load(Math.max(...shown.map((view) => view.frames)), state.frame);
  }

  async function load(file) {
    const reply = await upload(server, "city/load", file);
    if (reply.closed) change({ closed: reply.closed }, reply.problems);
    else showProblems(problems, reply.problems);
  }

  async function save() {
    const reply = await server.send("city/save", { closed: state.closed });
    if (reply.problems) showProblems(problems, reply.problems);
    else download("city.cfg", reply.text);
  }

  const toolbar = h(
    "div.toolbar",
    form.choice("Chaining", "mode", { ...MODES, both: "Side by side" }),
    form.menu("Strategy", "strategy", STRATEGIES),
    form.choice("Click a crossing to set", "placing", { start: "Start", goal: "Goal" }),
    h("span.spring"),
    group(
      "Closures",
      button("Open all", () => change({ closed: [] })),
      button("Sample", () => change({ closed: sample })),
    ),
    group("city.cfg", loadButton("Load", load), button("Save", save)),
  );
  const help = h(
    "p.help",
    "Click one side of a street to close or open that direction; traffic keeps right. ",
    h(
      "span.keys",
      "On the map, arrows move, S and G place the start and the goal, and Shift with an arrow closes a block.",
    ),
  );
  form.update();
  return {
    element: h("div.page", toolbar, problems, sharedPlayer, stages, help),
    enter: () => search(),
    leave: () => player.pause(),
  };
}
