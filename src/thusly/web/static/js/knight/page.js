// The Knight page.

import { Form, MODES, STRATEGIES } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { outcome } from "../shared/outcome.js";
import { LAST, Player } from "../shared/player.js";
import { inEditor, showProblems } from "../shared/problems.js";
import { RuleText } from "../shared/rule-text.js";
import { remembered } from "../shared/storage.js";
import { Chessboard } from "./chessboard.js";
import { CycleTable } from "./cycle-table.js";

const SMALLEST_TOUR = 5;

export function knightPage({ server, catalogue, programs }) {
  const [state, keep] = remembered("knight", {
    task: "path",
    size: 3,
    start: 1,
    goal: 2,
    mode: "forward",
    strategy: "first",
    placing: "goal",
    frame: 0,
  });
  const isPath = () => state.task === "path";
  const send = server.channel();
  const board = new Chessboard((square, end = state.placing) =>
    change({ [isPath() ? end : "start"]: square }),
  );
  const table = new CycleTable();
  const ruleText = new RuleText();
  const summary = h("div.outcome", { role: "status" });
  const problems = h("div.problems", { role: "alert" });
  const form = new Form(state, (fields) => ("placing" in fields ? keep(fields) : change(fields)));
  let journey = {};
  const player = new Player((frame, place) => {
    const frames = journey.frames?.slice(0, frame + 1) ?? [];
    keep({ frame: place });
    board.showMoves(
      frames.map((each) => each.current),
      journey.mode === "forward",
    );
    table.show(frame);
    ruleText.mark(frames.at(-1));
  });

  function change(fields) {
    // A board too small for any tour would be a poor first sight of one.
    const size =
      fields.task === "tour" && state.size < SMALLEST_TOUR ? 8 : (fields.size ?? state.size);
    const [start, goal] = [state.start, state.goal].map((square) => Math.min(square, size * size));
    keep({ start, goal, ...fields, size, frame: LAST });
    search();
  }

  async function search() {
    const name = !isPath() ? "tour.rules" : state.size === 3 ? "knight.rules" : "general.rules";
    const rules = programs.world(name);
    const fields = { ...state, tour: !isPath(), rules };
    player.pause();
    journey = {};
    board.showBoard(fields);
    board.showMoves([]);
    const reply = await send("knight/journey", fields);
    if (!reply) return;
    journey = reply;
    showProblems(problems, reply.problems, inEditor(name));
    fill(summary, reply.frames ? outcome(reply) : h("h2.headline", "No search to show"));
    table.load(reply, fields.start);
    ruleText.load(rules, reply.rules);
    player.load(reply.frames?.length ?? 1, state.frame);
  }

  const toolbar = h(
    "div.toolbar",
    form.choice("Find a", "task", { path: "Path", tour: "Tour" }),
    form.number("Size", "size", 3, catalogue.largest.board),
    form.when(isPath, form.choice("Chaining", "mode", MODES)),
    form.when(isPath, form.menu("Strategy", "strategy", STRATEGIES)),
    form.when(
      isPath,
      form.choice("Click a square to set", "placing", { start: "Start", goal: "Goal" }),
    ),
  );
  const stage = h(
    "div.stage",
    h("section.card.board-card", board.element),
    h(
      "div.side",
      h("section.card.trace", summary, player.element, table.element),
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
    element: h("div.page", toolbar, problems, stage, help),
    enter: search,
    leave: () => player.pause(),
  };
}
