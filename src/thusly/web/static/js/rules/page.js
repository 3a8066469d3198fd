// The page of the user's own rules.

import { brokenLink } from "../share/link.js";
import { Form } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { lastName } from "../shared/files.js";
import { note, problemItems } from "../shared/problems.js";
import { everyTab, ownTab } from "../storage/store.js";
import { remembered } from "../storage/view.js";
import { proofTree } from "./proof.js";
import { CHOICES, OPTIONS, questionControls, questionLine, VERBS } from "./questions.js";
import { partial, RESULTS } from "./results.js";
import { Source } from "./source.js";

const SHOW_PROGRESS_MS = 150;
const MOST_SHARED_FILES = 100;
const freshSeed = () => Math.floor(Math.random() * 2 ** 32);

export function rulesPage(context) {
  const { engine, programs } = context;
  const [place, keepPlace] = remembered("rules", { program: "", opened: "" });
  const question = {};
  let keepQuestion;
  let hasProductions = false;
  // The request whose result is on show, the seed of the last run, and what a link asked for.
  let [asked, runSeed, received] = [null, null, null];
  const send = engine.channel();
  const results = h("section.card.results", { "aria-live": "polite" });
  const submit = h("button.primary", { title: "Ctrl+Enter" });
  const form = new Form(question, (fields) => {
    ask(fields);
    if (fields.verb) invite();
  });
  const source = new Source(context, {
    onOpen: ({ id, verb, goal }) => {
      keepPlace({ program: id });
      const [kept, keep] = remembered(`question:${id}`, { verb, goal, ...OPTIONS }, CHOICES);
      Object.assign(question, kept);
      [keepQuestion, runSeed] = [keep, null];
      invite();
    },
    onEdit: markStale,
    onCheck: (reply) => {
      hasProductions = reply.productions === undefined ? hasProductions : reply.productions > 0;
      form.update();
    },
  });

  function ask(fields) {
    Object.assign(question, fields);
    keepQuestion(fields);
  }

  function markStale() {
    const isStale = Boolean(asked) && JSON.stringify(asked.files) !== JSON.stringify(source.texts);
    return results.classList.toggle("stale", isStale);
  }

  function show(status, ...content) {
    results.dataset.status = status;
    fill(results, asked && questionLine(asked), content);
    return !markStale();
  }

  function invite() {
    const { label, button = label, invitation } = VERBS[question.verb];
    send.cancel();
    asked = null;
    submit.textContent = button;
    show("", h("p.aside", invitation));
    form.update();
  }

  async function answer(seed) {
    // A question after a run is about that run, also where its choices were random.
    seed ??= (question.after_run && question.verb !== "run" ? runSeed : null) ?? freshSeed();
    const request = {
      ...question,
      files: source.texts,
      samples: Number(question.samples) || null,
      seed,
    };
    asked = request;
    show("waiting", h("p.aside", "Working…"));
    let timer;
    const onProgress = (sofar) => {
      const draw = () => asked === request && show("waiting", partial(sofar));
      timer ??= setTimeout(() => ((timer = null), draw()), SHOW_PROGRESS_MS);
    };
    const reply = await send(`rules/${request.verb}`, request, onProgress);
    clearTimeout(timer);
    if (reply) present(request, reply);
  }

  function present(request, reply) {
    const { goTo } = source;
    const explain = async (fields) => {
      const { steps, problems } = await engine.send("rules/why", { ...request, ...fields });
      if (steps) return proofTree(steps, goTo);
      const retry = async () => trouble.replaceWith(await explain(fields));
      const trouble = h("div.problems", problemItems(problems, { goTo, retry }));
      return trouble;
    };
    const isCurrent = show(
      reply.status,
      h("div.problems", problemItems(reply.problems, { goTo, retry: () => answer(request.seed) })),
      RESULTS[request.verb](reply, { explain, goTo }),
      partial({ output: reply.output }),
    );
    if (isCurrent) source.mark(reply.problems);
    if (request.verb === "run" && reply.status === "complete" && hasProductions) {
      runSeed = request.seed;
      ask({ after_run: true });
    }
  }

  function share() {
    // The page's own paths, as of files from the command line, stay out of the link.
    const files = source.texts.map(({ name, text }) => ({ name: lastName(name), text }));
    return { title: source.program.title, files, question, seed: asked?.seed };
  }

  /** The program comes in beside the reader's own. A copy that is still as it came serves again. */
  function receive({ title, files, question: put, seed }) {
    const isFile = (file) => typeof file?.name === "string" && typeof file.text === "string";
    const isProgram = Array.isArray(files) && files.length > 0 && files.length <= MOST_SHARED_FILES;
    if (!isProgram || !files.every(isFile) || typeof title !== "string") throw brokenLink();
    const texts = files.map(({ name, text }) => ({ name, text: text.replace(/\r\n?/g, "\n") }));
    const isSame = (each) => JSON.stringify(programs.texts(each)) === JSON.stringify(texts);
    const copy = programs.all.find((each) => each.isShared && !each.isClosed && isSame(each));
    const program =
      copy ?? programs.add(`${title.slice(0, 80)} (shared)`, texts, { isShared: true });
    for (const area of [everyTab, ownTab]) area.write(`view:question:${program.id}`, put ?? {});
    received = { program, seed: Number.isInteger(seed) ? seed : undefined };
  }

  function openReceived({ program, seed }) {
    source.program = null;
    source.open(program);
    source.say([
      note("this program came from a link, and your own are still listed under Program"),
    ]);
    if (seed !== undefined || question.goal || !["ask", "why"].includes(question.verb))
      answer(seed);
  }

  function enter([worldFile, line, column]) {
    // Files that the command line names come first, the first time that it names them.
    const [first] = programs.all;
    const isNew = first.id !== place.opened;
    keepPlace({ opened: first.id });
    if (received) openReceived(received);
    else {
      const usual = (!isNew && programs.find(place.program)) || first;
      const program = programs.find(`world:${worldFile}`) ?? usual;
      source.open(program, source.file?.key);
      source.goTo({ file: worldFile, line: Number(line), column: Number(column) || 1 })?.();
    }
    received = null;
    addEventListener("keydown", press);
  }

  function press(event) {
    const command = { enter: answer, s: source.commands.save, f: () => source.find() };
    const act =
      (event.ctrlKey || event.metaKey) && !event.altKey && command[event.key.toLowerCase()];
    if (!act || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    act();
  }

  function refresh() {
    source.refresh();
    if (results.dataset.status === "gone") answer(asked.seed);
  }

  const onsubmit = (event) => (event.preventDefault(), answer());
  const labels = Object.fromEntries(
    Object.entries(VERBS).map(([verb, { label }]) => [verb, label]),
  );
  const side = h(
    "div.side",
    h("div.toolbar", form.choice("Question", "verb", labels)),
    h(
      "form.card.question",
      { onsubmit },
      questionControls(form, question, submit, () => hasProductions),
    ),
    results,
  );
  return {
    element: h("div.page", h("div.stage.workshop", source.element, side)),
    enter,
    refresh,
    leave: () => removeEventListener("keydown", press),
    share,
    receive,
  };
}
