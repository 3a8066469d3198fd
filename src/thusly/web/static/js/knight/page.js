// The Knight page.

import { Form, group, MODES, STRATEGIES } from "../shared/controls.js";
import { frameMatches, frameMemory, frameReason, pathTo, progress } from "../shared/cycle.js";
import { fill, h } from "../shared/dom.js";
import { markOld, outcome, remarks } from "../shared/outcome.js";
import { LAST, Player } from "../shared/player.js";
import { inEditor, note, showProblems } from "../shared/problems.js";
import { RuleText } from "../shared/rule-text.js";
import { offerWholeSearch, showsWhole } from "../shared/steps.js";
import { UndoButtons } from "../shared/undo.js";
import { remembered } from "../storage/view.js";
import { BoardWork, isWithin } from "../storage/work.js";
import { Chessboard } from "./chessboard.js";
import { CycleTable } from "./cycle-table.js";

const TASKS = { path: "Path", tour: "Tour" };
const ENDS = { start: "Start", goal: "Goal" };

function knightWork(largest) {
  const accepts = ({ size, start, goal }) =>
    isWithin(3, largest)(size) && [start, goal].every(isWithin(1, largest ** 2));
  return new BoardWork("knight", { size: 3, start: 1, goal: 2 }, accepts, { perTab: true });
}

/** An end that is off the board takes a corner that the other leaves free, until it fits again. */
function fitted({ size, start, goal }) {
  const last = size * size;
  const first = start <= last ? start : goal === 1 ? last : 1;
  return { size, start: first, goal: goal <= last ? goal : first === last ? 1 : last };
}

/** The facts that the board told, and that no rule changes. */
const fixedFacts = ({ size, start, tour }) => [
  ...(tour || size > 3 ? [`size(${size})`] : []),
  ...(tour ? [`start(${start})`] : []),
];

const squaresOf = (nodes) => nodes.map(({ place }) => place).filter(Boolean);

export function knightPage({ engine, catalogue, programs }) {
  const work = knightWork(catalogue.largest.board);
  const [state, keep] = remembered(
    "knight",
    { task: "path", mode: "forward", strategy: "first", steps: "", placing: "goal", frame: 0 },
    { task: TASKS, mode: MODES, strategy: STRATEGIES, placing: ENDS },
  );
  const isPath = () => state.task === "path";
  const send = engine.channel();
  const board = new Chessboard((square, end = state.placing) =>
    change({ ...fitted(work.value), [isPath() ? end : "start"]: square }),
  );
  const table = new CycleTable();
  const ruleText = new RuleText();
  const summary = h("div.outcome", { role: "status" });
  const problems = h("div.problems", { role: "alert" });
  const form = new Form(state, (fields) => {
    keep(fields);
    if (!("placing" in fields)) restart();
  });
  const setting = work.value;
  const settingForm = new Form(setting, change);
  const history = new UndoButtons(work, restart);
  const facts = h("div.fact-lists");
  let journey = {};
  const player = new Player((at, place) => {
    const { nodes, mode, asked } = journey;
    const frame = journey.frames?.[at];
    keep({ frame: place });
    const { taken = [], waiting = [] } = frame && journey.is_whole ? progress(nodes, frame) : {};
    board.showSearch(squaresOf(taken), squaresOf(waiting));
    board.showMoves(frame ? squaresOf(pathTo(nodes, frame.node)) : [], mode === "forward");
    fill(
      facts,
      frame && [
        frameMatches(frame),
        frameReason(frame),
        frameMemory(frame, mode, fixedFacts(asked)),
      ],
    );
    table.show(at);
    ruleText.mark(frame);
  });
  const stepsForm = offerWholeSearch(player, state, (fields) => (keep(fields), restart()));

  function change(fields) {
    work.set(fields);
    restart();
  }

  function restart(notes) {
    keep({ frame: LAST });
    search(notes);
  }

  function movedEnds(typed, shown) {
    const moved = (isPath() ? ["start", "goal"] : ["start"]).filter(
      (end) => typed[end] !== shown[end],
    );
    const said = (end) =>
      `square ${typed[end]} is off this board, so the ${end} is on ${shown[end]}`;
    return moved.map((end) => note(said(end)));
  }

  async function search(notes = []) {
    const ends = fitted(Object.assign(setting, work.value));
    const name = !isPath() ? "tour.rules" : ends.size === 3 ? "knight.rules" : "general.rules";
    const rules = programs.world(name);
    const whole = showsWhole(state);
    const fields = { ...state, ...ends, tour: !isPath(), whole, rules };
    const said = [...notes, ...movedEnds(setting, ends)];
    player.pause();
    history.update();
    settingForm.update();
    stepsForm.update();
    showProblems(problems, said);
    journey = {};
    markOld(stage, true);
    board.showBoard(fields);
    board.showSearch([], []);
    board.showMoves([]);
    const reply = await send("knight/journey", fields);
    if (!reply) return;
    journey = { ...reply, asked: fields };
    markOld(stage, false);
    showProblems(problems, [...said, ...(reply.problems ?? []), ...remarks(reply)], {
      goTo: inEditor(name),
      retry: search,
    });
    fill(summary, reply.frames ? outcome(reply) : h("h2.headline", "No search to show"));
    table.load(reply, fields);
    ruleText.load(rules, reply.rules);
    player.load(reply.frames?.length ?? 1, state.frame);
  }

  const toolbar = h(
    "div.toolbar",
    form.choice("Find a", "task", TASKS),
    settingForm.number("Size", "size", 3, catalogue.largest.board),
    form.when(isPath, form.choice("Chaining", "mode", MODES)),
    form.when(isPath, form.menu("Strategy", "strategy", STRATEGIES)),
    form.when(isPath, form.choice("Click a square to set", "placing", ENDS)),
    h("span.spring"),
    group("Changes", history.elements),
  );
  const stage = h(
    "div.stage",
    h("section.card.board-card", board.element),
    h(
      "div.side",
      h("section.card.trace.cycle", summary, player.element, facts, table.element),
      ruleText.element,
    ),
  );
  const help = h(
    "p.help",
    "Click a square to move the start or the goal, then Play or Step. ",
    h("span.keys", "On the board, arrows move, and S and G place the start and the goal."),
  );
  form.update();
  return {
    element: h("div.page", { onkeydown: history.press }, toolbar, problems, stage, help),
    work,
    view: state,
    enter: () => search(),
    refresh: () => search(),
    leave: () => player.pause(),
  };
}
