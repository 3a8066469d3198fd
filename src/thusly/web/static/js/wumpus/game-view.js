// A game in a hidden cave, with the advisor beside the player.
//
// The game is work of its own: a seed and the moves so far, which the engine replays.

import { button, Form, group } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { markOld } from "../shared/outcome.js";
import { inEditor, showProblems } from "../shared/problems.js";
import { editLink } from "../shared/rule-text.js";
import { UndoButtons } from "../shared/undo.js";
import { BoardWork, isWithin } from "../storage/work.js";
import { FILES } from "./advisor.js";
import { caveLegend, CaveMap, detailOf } from "./cave-map.js";
import { GLITTER } from "./changes.js";
import { squareReport } from "./reasons.js";

const RULES = { ...FILES, player: "player.rules" };
const LARGEST_SEED = 999_999;
const NO_SEED = -1;
const AUTO_PAUSE_MS = 450;
const MOVE = /^(north|east|south|west|grab|climb|go \d\d? \d\d?)$/;
const HEADINGS = { west: "←", north: "↑", south: "↓", east: "→" };
const KEYS = {
  arrowleft: "west",
  arrowup: "north",
  arrowdown: "south",
  arrowright: "east",
  g: "grab",
  c: "climb",
  h: "hint",
};
const TOOLS = { walk: "Walk there", why: "Ask why" };

const freshSeed = () => Math.floor(Math.random() * (LARGEST_SEED + 1));
const figure = (name, value) => h("div", h("dt", name), h("dd", { "data-figure": name }, value));

export function gameWork(largest) {
  const accepts = ({ width, height, glitter, seed, moves }) =>
    [width, height].every(isWithin(2, largest)) &&
    Object.keys(GLITTER).includes(glitter) &&
    isWithin(NO_SEED, LARGEST_SEED)(seed) &&
    Array.isArray(moves) &&
    moves.every((move) => typeof move === "string" && MOVE.test(move));
  const first = { width: 4, height: 4, glitter: "same", seed: NO_SEED, moves: [] };
  return new BoardWork("game", first, accepts);
}

export function gameView({ engine, catalogue, programs }, work) {
  const channels = Object.fromEntries(
    ["play", "verdicts", "risks", "square"].map((job) => [job, engine.channel()]),
  );
  // The engine's last word on the game, its advice on that game, and the moves that wait.
  let [game, seen, chosen, queue] = [null, {}, null, []];
  let [isAuto, autoTimer] = [false, null];
  const state = { tool: "walk" };
  const settings = work.value;
  const form = new Form(state, (fields) => Object.assign(state, fields));
  const settingsForm = new Form(settings, begin);
  const history = new UndoButtons(work, resume);
  const [pointed, key, links] = [h("span.counts.pointed"), h("div"), h("div.row")];
  const [status, reasons] = [h("div.outcome", { role: "status" }), h("div.findings")];
  const problems = h("div.problems", { role: "alert" });
  const map = new CaveMap({
    name: "Cave. Enter walks to the cursor, Shift and an arrow take a step, G grabs, C climbs, H gives a hint, and W asks why.",
    onPick: (square) =>
      state.tool === "why" || isOver() ? explain(square) : play(`go ${square.join(" ")}`),
    onKey: (pressed, square) => {
      if (pressed === "w") explain(square);
      else if (KEYS[pressed]) play(KEYS[pressed]);
      return pressed === "w" || pressed in KEYS;
    },
    onPoint: (text) => fill(pointed, text),
  });
  const isOver = () => game?.outcome !== "playing";
  const rules = () =>
    Object.fromEntries(Object.entries(RULES).map(([part, name]) => [part, programs.world(name)]));
  const complain = (list, retry) =>
    showProblems(problems, list, { goTo: inEditor(...Object.values(RULES)), retry });

  function begin(fields) {
    work.set({ ...fields, moves: [] });
    resume();
  }

  /** Shows the game that is stored, in place of all that is under way. */
  function resume() {
    if (work.value.seed === NO_SEED) {
      work.set({ seed: freshSeed() });
      work.forgetHistory();
    }
    stop();
    for (const channel of Object.values(channels)) channel.cancel();
    Object.assign(settings, work.value);
    settingsForm.update();
    fill(links, editLink(rules().player));
    queue = [""];
    markOld(stage, true);
    send();
  }

  /** Moves are made in turn, each on the game that the one before it left. */
  function play(move) {
    if (queue.push(move) === 1) send();
  }

  async function send() {
    const [before, [move]] = [work.value, queue];
    const reply = await channels.play("wumpus/play", { ...before, ...rules(), move });
    if (!reply) return;
    if (JSON.stringify(before) !== JSON.stringify(work.value)) return resume();
    complain(reply.problems, () => play(move));
    queue = reply.problems ? [] : queue.slice(1);
    if (reply.move) work.set({ moves: [...before.moves, reply.move] });
    markOld(stage, false);
    if (!reply.problems) game = reply;
    else if (!move) game = null;
    if (reply.problems || isOver()) [queue, isAuto] = [[], false];
    if (!move || reply.move) advise(Boolean(move));
    draw();
    if (queue.length) send();
    else if (isAuto) autoTimer = setTimeout(() => play("auto"), AUTO_PAUSE_MS);
  }

  /** After one move the old map is a fair guide, and is dimmed until the new one comes. */
  function advise(keepsMap) {
    seen = keepsMap
      ? { verdicts: seen.verdicts, risks: seen.risks, old: new Set(["verdicts", "risks"]) }
      : {};
    if (!game) return;
    ["verdicts", "risks"].forEach(async (job) => {
      const reply = await channels[job](`wumpus/${job}`, { ...game.cave, ...rules() });
      if (!reply) return;
      seen[job] = reply.problems ? null : reply;
      seen.old?.delete(job);
      if (reply.problems) complain(reply.problems, resume);
      draw();
    });
    channels.square.cancel();
    if (keepsMap && chosen) explain(chosen);
    else chosen = null;
  }

  async function explain(square) {
    if (!game) return;
    chosen = square;
    const reply = await channels.square("wumpus/square", { ...game.cave, ...rules(), square });
    if (!reply) return;
    seen.answer = reply.problems ? null : { ...reply, square };
    if (reply.problems) complain(reply.problems, () => explain(square));
    draw();
  }

  function stop() {
    isAuto = false;
    clearTimeout(autoTimer);
    auto.textContent = "Play on";
  }

  function toggleAuto() {
    if (isAuto) return stop();
    isAuto = true;
    play("auto");
    draw();
  }

  function draw() {
    const cave = game?.cave ?? { ...work.value, percepts: [] };
    const { answer, old } = seen;
    const detail = detailOf(cave, false);
    map.show(cave, { ...seen, isZoomed: false, detail });
    map.outline({ chosen: answer?.square, grounds: answer?.grounds });
    map.showGame(game);
    markOld(boardCard, old?.size > 0);
    fill(key, caveLegend(detail));
    fill(
      status,
      h("h2.headline", game?.report ?? "No game to show"),
      game && h("p.aside.advice", game.advice),
      game &&
        h(
          "dl.figures.even",
          figure("Square", `(${game.at})`),
          figure("Moves", work.value.moves.length),
          figure("Gold", game.has_gold ? "held" : "–"),
          figure("Score", game.score.toLocaleString("en")),
        ),
    );
    const risks = old?.has("risks") ? undefined : seen.risks;
    const invitation =
      "The map shows the advisor's verdicts and risks. Choose Ask why, and click a square for its reasons.";
    fill(
      reasons,
      answer ? squareReport(answer.square, cave.width, answer, risks) : h("p.aside", invitation),
    );
    for (const each of [...moves, ...advice]) each.disabled = isOver();
    auto.textContent = isAuto ? "Pause" : "Play on";
    history.update();
  }

  const mover = (label, move) => button(label, () => play(move));
  const steps = Object.entries(HEADINGS).map(([heading, sign]) =>
    h(
      "button",
      { type: "button", "aria-label": heading, title: heading, onclick: () => play(heading) },
      sign,
    ),
  );
  const moves = [...steps, mover("Grab", "grab"), mover("Climb", "climb")];
  const auto = button("Play on", toggleAuto);
  const advice = [mover("Hint", "hint"), mover("One move", "auto"), auto];
  const toolbar = h(
    "div.toolbar",
    form.choice("Click a square to", "tool", TOOLS),
    h("span.spring"),
    settingsForm.number("Width", "width", 2, catalogue.largest.cave),
    settingsForm.number("Height", "height", 2, catalogue.largest.cave),
    settingsForm.menu("Glitter shows", "glitter", GLITTER),
    settingsForm.number("Seed", "seed", 0, LARGEST_SEED),
    group(
      "Game",
      button("New game", () => begin({ seed: freshSeed() })),
      history.elements,
    ),
  );
  const boardCard = h(
    "section.card.board-card",
    h("header", h("h2", "What the advisor knows")),
    map.element,
    h("footer", pointed),
    key,
  );
  const controls = h("div.toolbar", group("You", moves), group("The rules' player", advice));
  const stage = h(
    "div.stage",
    boardCard,
    h(
      "div.side",
      h("section.card.game", status, controls),
      h(
        "section.card.report",
        { "aria-live": "polite" },
        h("header", h("h2", "The advisor"), links),
        reasons,
      ),
    ),
  );
  const help = h(
    "p.help",
    "Find the gold, grab it, and climb out at (1,1). ",
    h(
      "span.keys",
      "In the cave, Shift and an arrow take a step, G grabs, C climbs, H gives a hint, and W asks why.",
    ),
  );
  form.update();
  return {
    element: h("div.page", { onkeydown: history.press }, toolbar, problems, stage, help),
    toolbar,
    enter: resume,
    refresh: resume,
    leave: stop,
  };
}
