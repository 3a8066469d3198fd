// The Wumpus page.

import { button, Form, group } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { download, loadButton, upload } from "../shared/files.js";
import { inEditor, showProblems } from "../shared/problems.js";
import { editLink } from "../shared/rule-text.js";
import { remembered } from "../shared/storage.js";
import { counted } from "../shared/wording.js";
import { caveLegend, CaveMap, LARGEST_WORDED } from "./cave-map.js";
import { invitation, refusal, squareReport } from "./reasons.js";

const PERCEPTS = { b: "breeze", s: "stench", g: "glitter" };
const SMALLEST_ZOOMED = 6;
const FILES = { agent: "agent.pl", physics: "physics.pl" };
// The browser's storage is small, so a reload keeps only so many squares' worth of steps to undo.
const KEPT_SQUARES = 50_000;

const without = (cave, square) => ({
  ...cave,
  percepts: cave.percepts.filter((told) => String(told.slice(0, 2)) !== String(square)),
});
const fits = (cave, [x, y]) => x <= cave.width && y <= cave.height;

export function wumpusPage({ server, catalogue, programs }) {
  const [state, keep] = remembered("wumpus", {
    cave: { width: 4, height: 4, glitter: "same", percepts: [[1, 1, ""]] },
    history: [],
    chosen: [],
    tool: "tell",
    breeze: false,
    stench: false,
    glitter: false,
    zoomed: false,
  });
  const rules = () => ({
    agent: programs.world(FILES.agent),
    physics: programs.world(FILES.physics),
  });
  const map = new CaveMap({ onPick: (square) => act(state.tool, square), onKey: press });
  const report = h("section.card.report", { "aria-live": "polite" });
  const problems = h("div.problems", { role: "alert" });
  const [key, tally, links] = [h("div"), h("span.counts"), h("div.row")];
  const undoButton = button("Undo", undo);
  const settings = { ...state.cave };
  const form = new Form(state, (fields) => {
    keep(fields);
    draw();
  });
  const settingsForm = new Form(settings, (fields) => {
    Object.assign(settings, fields);
    attempt((cave) => {
      const resized = { ...cave, ...fields };
      return { ...resized, percepts: cave.percepts.filter((square) => fits(resized, square)) };
    });
  });
  const surveys = { verdicts: server.channel(), risks: server.channel() };
  let seen = {};
  let answer = {};
  let checking;
  let queue = Promise.resolve();

  const side = () => Math.max(state.cave.width, state.cave.height);
  const canZoom = () => side() >= SMALLEST_ZOOMED;
  // Changes are checked one after another, so quick clicks each build on the last that was accepted.
  const inTurn = (task) => (queue = queue.then(task).catch(reportError));

  function draw(cave = state.cave) {
    const isZoomed = canZoom() && state.zoomed;
    const isWorded = isZoomed || side() <= LARGEST_WORDED;
    const chosen = answer.verdicts && answer.square;
    map.show(cave, { ...seen, isZoomed, isWorded });
    map.outline({ chosen, grounds: answer.grounds, clash: answer.clash });
    const risks = map.element.dataset.pending?.includes("risks") ? null : seen.risks;
    if (answer.clash) fill(report, refusal(answer));
    else fill(report, chosen ? squareReport(chosen, cave.width, answer, risks) : invitation());
    fill(key, caveLegend(isWorded));
    fill(tally, `${counted(cave.percepts.length, "square")} visited`);
    undoButton.disabled = state.history.length === 0;
    form.update();
  }

  /** Asks for the verdicts and the risks of the whole cave, and draws each as it comes. */
  function survey(notes = []) {
    const fields = { ...state.cave, ...rules() };
    const { cave } = state;
    map.element.dataset.pending = Object.keys(surveys).join(" ");
    for (const [name, send] of Object.entries(surveys)) {
      send(`wumpus/${name}`, fields).then((reply) => {
        if (!reply || cave !== state.cave) return;
        seen[name] = reply.problems ? null : reply;
        if (reply.problems) complain([...notes, ...reply.problems]);
        map.element.dataset.pending = map.element.dataset.pending.replace(name, "").trim();
        draw();
      });
    }
  }

  function complain(list) {
    showProblems(problems, list, inEditor(...Object.values(FILES)));
  }

  function adopt(cave, history, notes) {
    if (cave.width !== state.cave.width || cave.height !== state.cave.height) seen = {};
    let room = KEPT_SQUARES;
    const oldest = history.findLastIndex((each) => (room -= each.percepts.length + 10) < 0);
    keep({ cave, history: history.slice(oldest + 1) });
    showSettings();
    survey(notes);
  }

  function showSettings() {
    Object.assign(settings, state.cave);
    settingsForm.update();
  }

  async function explain(cave, square) {
    checking = new AbortController();
    const reply = await server.send("wumpus/square", { ...cave, ...rules(), square }, checking);
    answer = { ...reply, square };
    complain(reply.clash ? [] : reply.problems);
    if (!reply.problems) keep({ chosen: square ?? [] });
    // The squares around the click change now, while the whole of a large cave is worked out.
    for (const [index, danger] of seen.verdicts ? (reply.near ?? []) : []) {
      if (seen.risks && seen.verdicts.danger[index] !== danger) seen.risks.risk[index] = undefined;
      seen.verdicts.danger[index] = danger;
    }
    return !reply.problems;
  }

  /** Makes a change, if some cave fits it. */
  function attempt(changed, square) {
    inTurn(async () => {
      if (square && !fits(state.cave, square)) return;
      const cave = changed(state.cave);
      if (square) draw(cave);
      const isNew = JSON.stringify(cave) !== JSON.stringify(state.cave);
      if ((await explain(cave, square)) && isNew) adopt(cave, [...state.history, state.cave]);
      else showSettings();
      draw();
    });
  }

  function act(tool, square) {
    const sensed = Object.values(PERCEPTS)
      .filter((name) => state[name])
      .join(" ");
    const changes = {
      tell: (cave) => ({
        ...cave,
        percepts: [...without(cave, square).percepts, [...square, sensed]],
      }),
      forget: (cave) => without(cave, square),
      why: (cave) => cave,
    };
    attempt(changes[tool], square);
  }

  function press(pressed, square) {
    const percept = PERCEPTS[pressed];
    const tool = { w: "why", delete: "forget", backspace: "forget" }[pressed];
    if (percept) keep({ [percept]: !state[percept], tool: "tell" });
    else if (tool) act(tool, square);
    else if (pressed === "u") undo();
    else return false;
    form.update();
    return true;
  }

  function replace(cave, history, notes = []) {
    answer = {};
    keep({ chosen: [] });
    complain(notes);
    adopt(cave, history, notes);
    draw();
  }

  function undo() {
    inTurn(() => state.history.length && replace(state.history.at(-1), state.history.slice(0, -1)));
  }

  function clear() {
    inTurn(() => replace({ ...state.cave, percepts: [] }, [...state.history, state.cave]));
  }

  function load(file) {
    inTurn(async () => {
      const reply = await upload(server, "wumpus/load", file, { ...state.cave, ...rules() });
      if (reply.cave) return replace(reply.cave, [...state.history, state.cave], reply.problems);
      answer = reply;
      complain(reply.clash ? [] : reply.problems);
      draw();
    });
  }

  function save() {
    inTurn(async () => {
      const reply = await server.send("wumpus/save", { ...state.cave, ...rules() });
      if (reply.problems) complain(reply.problems);
      else download("percepts.txt", reply.text);
    });
  }

  function enter() {
    const { agent, physics } = rules();
    fill(links, editLink(agent), editLink(physics));
    showSettings();
    draw();
    // An endless agent may have been mended in the editor since it was asked.
    checking?.abort();
    inTurn(async () => {
      if (await explain(state.cave, state.chosen.length ? state.chosen : undefined)) survey();
      else seen = {};
      draw();
    });
  }

  const sensed = Object.values(PERCEPTS).map((name) => form.toggle(name, name));
  const toolbar = h(
    "div.toolbar",
    form.choice("Click a square to", "tool", { tell: "Tell", why: "Ask why", forget: "Forget" }),
    form.when(() => state.tool === "tell", group("Sensed there", sensed)),
    h("span.spring"),
    group("Changes", undoButton, button("Clear", clear)),
    group("Percept file", loadButton("Load", load), button("Save", save)),
  );
  const header = h(
    "header",
    h("h2", "Verdicts and risk"),
    form.when(canZoom, form.toggle("Zoom in", "zoomed")),
    tally,
  );
  const setup = h(
    "section.card",
    h("header", h("h2", "The cave"), links),
    h(
      "div.toolbar",
      settingsForm.number("Width", "width", 2, catalogue.largest.cave),
      settingsForm.number("Height", "height", 2, catalogue.largest.cave),
      settingsForm.menu("Glitter shows", "glitter", {
        same: "on the gold",
        adjacent: "beside it too",
      }),
    ),
  );
  const stage = h(
    "div.stage",
    h("section.card.board-card", header, map.element, key),
    h("div.side", report, setup),
  );
  const help = h(
    "p.help",
    "A square's reason rests on the squares with a dashed frame. ",
    h(
      "span.keys",
      "In the cave, arrows move, B, S and G choose percepts, Enter tells, W asks why, Delete forgets, and U undoes.",
    ),
  );
  return { element: h("div.page", toolbar, problems, stage, help), enter };
}
