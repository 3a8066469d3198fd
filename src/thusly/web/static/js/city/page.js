// The City page.

import { button, Form, group, MODES, STRATEGIES } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { download, isRuleFile, loadButton, upload } from "../shared/files.js";
import { remarks } from "../shared/outcome.js";
import { LAST, Player } from "../shared/player.js";
import { inEditor, note, showProblems } from "../shared/problems.js";
import { offerWholeSearch, showsWhole } from "../shared/steps.js";
import { UndoButtons } from "../shared/undo.js";
import { remembered } from "../storage/view.js";
import { BoardWork, isRow, isWithin } from "../storage/work.js";
import { SearchView } from "./search-view.js";

const RULES = "city.rules";
const CHAINING = { ...MODES, both: "Side by side" };
const ENDS = { start: "Start", goal: "Goal" };

function cityWork({ avenues, closed }) {
  const onGrid = isWithin(0, avenues.length - 1);
  const isDblock = isRow(onGrid, onGrid, (way) => ["n", "e", "s", "w"].includes(way));
  const accepts = (city) =>
    Array.isArray(city.closed) &&
    city.closed.every(isDblock) &&
    [city.start, city.goal].every(isRow(onGrid, onGrid));
  return new BoardWork("city", { closed, start: [1, 1], goal: [8, 7] }, accepts);
}

export function cityPage({ engine, catalogue, programs }) {
  const { avenues, closed: sample } = catalogue.city;
  const work = cityWork(catalogue.city);
  const [state, keep] = remembered(
    "city",
    { mode: "forward", strategy: "shortest", steps: "", placing: "goal", frame: LAST },
    { mode: CHAINING, strategy: STRATEGIES, placing: ENDS },
  );
  const actions = {
    onPlace: (position, end = state.placing) => change({ [end]: position }),
    onToggle: (dblock) => {
      const { closed } = work.value;
      const others = closed.filter((each) => String(each) !== String(dblock));
      change({ closed: others.length < closed.length ? others : [...others, dblock] });
    },
  };
  const views = Object.keys(MODES).map((mode) => new SearchView(mode, avenues, actions));
  const channels = new Map(views.map((view) => [view, engine.channel()]));
  const shownViews = () => views.filter((view) => [view.mode, "both"].includes(state.mode));
  const player = new Player((frame, place) => {
    keep({ frame: place });
    for (const view of shownViews()) view.show(frame);
  });
  const form = new Form(state, (fields) => {
    keep(fields);
    if (!("placing" in fields)) restart();
  });
  const history = new UndoButtons(work, restart);
  const problems = h("div.problems", { role: "alert" });
  let newest;
  const sharedPlayer = h("div.player-place");
  const stages = h(
    "div.stages",
    views.map((view) => view.element),
  );

  const complain = (list, retry) => showProblems(problems, list, { goTo: inEditor(RULES), retry });
  const stepsForm = offerWholeSearch(player, state, (fields) => (keep(fields), restart()));

  function change(fields, notes) {
    work.set(fields);
    restart(notes);
  }

  function restart(notes) {
    keep({ frame: LAST });
    search(notes);
  }

  async function search(notes = []) {
    const [city, rules, shown] = [work.value, programs.world(RULES), shownViews()];
    player.pause();
    history.update();
    stepsForm.update();
    complain(notes);
    stages.classList.toggle("paired", shown.length > 1);
    const place = shown.length > 1 ? sharedPlayer : shown[0].playerPlace;
    if (player.element.parentNode !== place) fill(place, player.element);
    for (const view of views) {
      view.element.hidden = !shown.includes(view);
      if (!view.element.hidden) view.expect(city);
      channels.get(view).cancel();
    }
    const fields = { ...city, strategy: state.strategy, whole: showsWhole(state), rules };
    const ask = (view) => channels.get(view)("city/route", { ...fields, mode: view.mode });
    const asked = (newest = Promise.all(shown.map(ask)));
    const replies = await asked;
    if (asked !== newest) return;
    shown.forEach((view, index) => view.load(rules, replies[index]));
    const mistakes = replies.find((reply) => reply.problems)?.problems ?? [];
    const said = new Map(replies.flatMap(remarks).map((each) => [each.message, each]));
    complain([...notes, ...mistakes, ...said.values()], search);
    player.load(Math.max(...shown.map((view) => view.frames)), state.frame);
  }

  /** A file of rules takes the place of the city's rules, and any other file of its closures. */
  async function load(files) {
    const job = isRuleFile(files[0].name) ? "rules/open" : "city/load";
    const reply = await upload(engine, job, files);
    if (reply.closed) change({ closed: reply.closed }, reply.problems);
    else if (reply.files) useRules(reply.files[0]);
    else complain(reply.problems, () => load(files));
  }

  function useRules({ name, text }) {
    const rules = programs.worldWork(RULES);
    const before = rules.text;
    rules.change(text);
    const putBack = () => (rules.change(before), restart());
    restart([note(`the city now runs the rules of \`${name}\``, { "Put back": putBack })]);
  }

  async function save() {
    const reply = await engine.send("city/save", { closed: work.value.closed });
    if (reply.problems) complain(reply.problems, save);
    else download("city.cfg", reply.text);
  }

  const toolbar = h(
    "div.toolbar",
    form.choice("Chaining", "mode", CHAINING),
    form.menu("Strategy", "strategy", STRATEGIES),
    form.choice("Click a crossing to set", "placing", ENDS),
    h("span.spring"),
    group(
      "Closures",
      button("Open all", () => change({ closed: [] })),
      button("Sample", () => change({ closed: sample })),
    ),
    group("Changes", history.elements),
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
    element: h(
      "div.page",
      { onkeydown: history.press },
      toolbar,
      problems,
      sharedPlayer,
      stages,
      help,
    ),
    work,
    view: state,
    enter: () => search(),
    refresh: () => search(),
    leave: () => player.pause(),
  };
}
