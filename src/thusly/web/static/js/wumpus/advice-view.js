// The advisor in a cave that the user edits.

import { button, Form, group } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { download, loadButton, upload } from "../shared/files.js";
import { markOld } from "../shared/outcome.js";
import { inEditor, note, showProblems } from "../shared/problems.js";
import { editLink } from "../shared/rule-text.js";
import { UndoButtons } from "../shared/undo.js";
import { counted } from "../shared/wording.js";
import { Advisor, FILES } from "./advisor.js";
import { caveLegend, CaveMap, detailOf, LARGEST_WORDED } from "./cave-map.js";
import { caveWork, fits, GLITTER, squareOf, TOOLS, waiting } from "./changes.js";
import { glossary, invitation, refusal, squareReport } from "./reasons.js";

const PERCEPTS = { b: "breeze", s: "stench", g: "glitter" };

export function adviceView(context, state, keep) {
  const { engine, catalogue } = context;
  const work = caveWork(catalogue.largest.cave);
  const advisor = new Advisor(context, work, draw);
  advisor.chosen = state.chosen.length === 2 ? state.chosen : null;
  const pointed = h("span.counts.pointed");
  const map = new CaveMap({
    name: "Cave. Arrows move, Enter tells, W asks why, Delete forgets, and B, S and G choose percepts.",
    onPick: (square) => act(state.tool, square),
    onKey: press,
    onPoint: (text) => fill(pointed, text),
  });
  const [refusals, reasons] = [h("div.refusals", { role: "alert" }), h("div.findings")];
  const report = h("section.card.report", { "aria-live": "polite" }, refusals, reasons);
  const problems = h("div.problems", { role: "alert" });
  const [key, tally, links] = [h("div"), h("span.counts"), h("div.row")];
  const history = new UndoButtons(
    work,
    (notes) => ((advisor.chosen = null), advisor.resume(notes)),
    {
      exist: () => waiting.all.length > 0,
      dropLast: () => advisor.withdraw(),
    },
  );
  const form = new Form(state, (fields) => {
    keep(fields);
    draw();
  });
  const settings = {};
  const settingsForm = new Form(settings, (fields) => advisor.propose({ set: fields }));
  const canZoom = () => Math.max(settings.width, settings.height) > LARGEST_WORDED;
  let fileTrouble = null;
  let drawn = {};

  /** Draws again only if what is shown has changed, as a button that is replaced loses its click. */
  function redraw(name, shown, render) {
    const look = JSON.stringify(shown);
    if (drawn[name] !== look) render();
    drawn = { ...drawn, [name]: look };
  }

  function draw() {
    const [cave, expected] = [work.value, advisor.expected];
    const { answer, chosen, pending } = advisor;
    const isSameSize = cave.width === expected.width && cave.height === expected.height;
    const isSameCave = isSameSize && !waiting.all.some((change) => change.set);
    const seen = isSameCave ? advisor.seen : {};
    Object.assign(settings, expected);
    if (String(chosen ?? []) !== String(state.chosen)) keep({ chosen: chosen ?? [] });

    const isZoomed = canZoom() && state.zoomed;
    const detail = detailOf(expected, isZoomed);
    const unsettled = waiting.all.map(squareOf).filter(Boolean);
    map.show(expected, { ...seen, isZoomed, detail });
    map.outline({
      chosen,
      grounds: answer.grounds,
      clash: advisor.refusals[0]?.clash,
      waiting: unsettled,
    });
    const hasOldMap =
      [...pending].some((name) => seen[name]) || (unsettled.length > 0 && seen.risks);
    markOld(boardCard, Boolean(hasOldMap));

    const risks = pending.has("risks") ? undefined : seen.risks;
    const isAnswered = answer.square && isSameCave;
    fill(
      reasons,
      isAnswered ? squareReport(answer.square, cave.width, answer, risks) : invitation(),
    );
    markOld(
      reasons,
      Boolean(isAnswered) && (unsettled.length > 0 || String(answer.square) !== String(chosen)),
    );
    redraw("refusals", advisor.refusals, () => {
      const item = (each, index) => refusal(each, index === 0, () => advisor.dismiss(each));
      fill(refusals, advisor.refusals.map(item));
      report.scrollTop = 0;
    });
    drawProblems();
    redraw("key", detail, () => fill(key, caveLegend(detail)));
    fill(tally, `${counted(expected.percepts.length, "square")} visited`);
    for (const controls of [history, form, settingsForm]) controls.update();
  }

  function drawProblems() {
    const count = advisor.problems.length && waiting.all.length;
    const unchecked = count
      ? [note(`${counted(count, "change")} not checked yet, and kept till then`)]
      : [];
    const list = [...advisor.notes, ...(fileTrouble?.problems ?? advisor.problems), ...unchecked];
    const retry = () => (fileTrouble ? fileTrouble.retry() : advisor.resume());
    const goTo = inEditor(...Object.values(FILES));
    redraw("problems", list, () => showProblems(problems, list, { goTo, retry }));
  }

  function act(tool, square) {
    fileTrouble = null;
    const sensed = Object.values(PERCEPTS).filter((name) => state[name]);
    if (tool === "why") advisor.choose(square);
    else
      advisor.propose(
        tool === "tell" ? { tell: square, sensed: sensed.join(" ") } : { forget: square },
      );
  }

  function press(pressed, square) {
    const percept = PERCEPTS[pressed];
    const tool = { w: "why", delete: "forget", backspace: "forget" }[pressed];
    if (percept) keep({ [percept]: !state[percept], tool: "tell" });
    else if (tool) act(tool, square);
    else if (pressed === "u") history.undo();
    else return false;
    form.update();
    return true;
  }

  function goTo(event) {
    event.preventDefault();
    const square = destination.value.match(/-?\d+/g)?.map(Number) ?? [];
    const isInside = square.length === 2 && fits(settings, square);
    const range = `Give X and Y, from 1 1 to ${settings.width} ${settings.height}.`;
    destination.setCustomValidity(isInside ? "" : range);
    if (!destination.reportValidity()) return;
    act("why", square);
    map.goTo(square);
  }

  function troubled(reply, retry) {
    fileTrouble = reply.problems && !reply.clash && !reply.cave ? { ...reply, retry } : null;
    draw();
    return Boolean(fileTrouble);
  }

  async function load(files) {
    const reply = await upload(engine, "wumpus/load", files, {
      ...advisor.expected,
      ...advisor.rules,
    });
    if (troubled(reply, () => load(files))) return;
    // The squares that clash are the file's, so none is marked in the cave on show.
    if (reply.clash) advisor.refuse(files[0].name, reply);
    else advisor.propose({ set: reply.cave }, reply.problems);
  }

  async function save() {
    await advisor.settled;
    const reply = await engine.send("wumpus/save", { ...work.value, ...advisor.rules });
    if (!troubled(reply, save)) download("percepts.txt", reply.text);
  }

  function showLinks() {
    fill(
      links,
      Object.values(advisor.rules).map((file) => editLink(file)),
    );
  }

  const sensed = Object.values(PERCEPTS).map((name) => form.toggle(name, name));
  const toolbar = h(
    "div.toolbar",
    form.choice("Click a square to", "tool", TOOLS),
    form.when(() => state.tool === "tell", group("Sensed there", sensed)),
    h("span.spring"),
    group(
      "Changes",
      history.elements,
      button("Clear", () => advisor.propose({ set: { percepts: [] } })),
    ),
    group("Percept file", loadButton("Load", load), button("Save", save)),
  );
  const destination = h("input.code", {
    placeholder: "X Y",
    oninput: () => destination.setCustomValidity(""),
  });
  const header = h(
    "header",
    h("h2", "Verdicts and risk"),
    form.when(canZoom, h("form.go-to", { onsubmit: goTo }, h("label", "Go to ", destination))),
    form.when(canZoom, form.toggle("Zoom in", "zoomed")),
  );
  const boardCard = h(
    "section.card.board-card",
    header,
    map.element,
    h("footer", pointed, tally),
    key,
  );
  const setup = h(
    "section.card",
    h("header", h("h2", "The cave"), links),
    h(
      "div.toolbar",
      settingsForm.number("Width", "width", 2, catalogue.largest.cave),
      settingsForm.number("Height", "height", 2, catalogue.largest.cave),
      settingsForm.menu("Glitter shows", "glitter", GLITTER),
    ),
    glossary(),
  );
  const stage = h("div.stage", boardCard, h("div.side", report, setup));
  const help = h(
    "p.help",
    "A square's reason rests on the squares with a dashed frame. ",
    h(
      "span.keys",
      "In the cave, arrows move, B, S and G choose percepts, Enter tells, W asks why, Delete forgets, and U undoes.",
    ),
  );
  return {
    element: h("div.page", { onkeydown: history.press }, toolbar, problems, stage, help),
    work,
    toolbar,
    enter: () => (showLinks(), advisor.resume([])),
    refresh: () => (showLinks(), advisor.follow()),
  };
}
