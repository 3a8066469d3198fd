// The page of the user's own rules.

import { brokenLink } from "../share/link.js";
import { button, Form } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { lastName } from "../shared/files.js";
import { note, problemItems } from "../shared/problems.js";
import { everyTab, ownTab } from "../storage/store.js";
import { remembered } from "../storage/view.js";
import { TableFields, typedInputs } from "./decisions.js";
import { proofTree } from "./proof.js";
import { CHOICES, OPTIONS, questionControls, questionLine, VERBS } from "./questions.js";
import { partial, RESULTS } from "./results.js";
import { Source } from "./source.js";

const SHOW_PROGRESS_MS = 150;
const MOST_SHARED_FILES = 100;
const CONSULTATION = "view:consultation";
const freshSeed = () => Math.floor(Math.random() * 2 ** 32);

/** How far a request's consultation has come. A link may hold anything in its place. */
function consultedIn({ replies, wanted }) {
  const areTexts = Array.isArray(replies) && replies.every((reply) => typeof reply === "string");
  return areTexts && Number.isInteger(wanted) ? { replies, wanted } : {};
}

export function rulesPage(context) {
  const { engine, programs } = context;
  const [place, keepPlace] = remembered("rules", { program: "", opened: "" });
  const question = {};
  let keepQuestion;
  let hasProductions = false;
  // The request whose result is on show, the seed of the last run, and what a link asked for.
  let [asked, runSeed, received] = [null, null, null];
  const [send, sendMore] = [engine.channel(), engine.channel()];
  const results = h("section.card.results", { "aria-live": "polite" });
  const submit = h("button.primary", { title: "Ctrl+Enter" });
  const form = new Form(question, (fields) => {
    ask(fields);
    if (fields.verb) invite();
  });
  const tableFields = new TableFields(question, ask);
  const source = new Source(context, {
    onOpen: ({ id, verb, goal, mode = OPTIONS.mode, strategy = OPTIONS.strategy }) => {
      keepPlace({ program: id });
      const first = { ...OPTIONS, verb, goal, mode, strategy };
      const [kept, keep] = remembered(`question:${id}`, first, CHOICES);
      Object.assign(question, kept);
      [keepQuestion, runSeed] = [keep, null];
      tableFields.show([], id);
      invite();
    },
    onEdit: markStale,
    onCheck: (reply) => {
      hasProductions = reply.productions === undefined ? hasProductions : reply.productions > 0;
      if (reply.tables) tableFields.show(reply.tables, source.program.id);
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
    sendMore.cancel();
    results.dataset.status = status;
    fill(results, asked && questionLine(asked), content);
    return !markStale();
  }

  function invite() {
    const { label, button: caption = label, invitation } = VERBS[question.verb];
    send.cancel();
    asked = null;
    submit.textContent = caption;
    show("", h("p.aside", invitation));
    form.update();
  }

  function answer(seed, consulted = {}) {
    // A question after a run is about that run, also where its choices were random.
    seed ??= (question.after_run && question.verb !== "run" ? runSeed : null) ?? freshSeed();
    put({
      ...question,
      files: source.texts,
      samples: Number(question.samples) || null,
      likeliest: question.samples === "likeliest",
      inputs: typedInputs(question),
      ...(question.verb === "ask" && { replies: [], wanted: 1, ...consulted }),
      seed,
    });
  }

  async function put(request) {
    const hadFocus = results.contains(document.activeElement);
    asked = request;
    ownTab.write(CONSULTATION, request.replies?.length ? request : null, null);
    show("waiting", h("p.aside", "Working…"));
    let timer;
    const onProgress = (sofar) => {
      const draw = () => asked === request && show("waiting", partial(sofar));
      timer ??= setTimeout(() => ((timer = null), draw()), SHOW_PROGRESS_MS);
    };
    const reply = await send(`rules/${request.verb}`, request, onProgress);
    clearTimeout(timer);
    if (!reply) return;
    present(request, reply);
    // A consultation can be held from the keyboard.
    if (hadFocus && document.activeElement === document.body)
      results.querySelector(".consulting :is(input, button), .answer > summary")?.focus();
  }

  function present(request, reply) {
    const { goTo } = source;
    const explain = async (fields) => {
      const { steps, words, problems } = await engine.send("rules/why", { ...request, ...fields });
      if (steps) return proofTree(steps, goTo, words);
      const retry = async () => trouble.replaceWith(await explain(fields));
      const trouble = h("div.problems", problemItems(problems, { goTo, retry }));
      return trouble;
    };
    const more = (label, job, fields, showMore) => {
      const found = h("div.found");
      const fetchMore = async () => {
        asker.disabled = true;
        const extra = await sendMore(`rules/${job}`, { ...request, ...fields });
        asker.disabled = false;
        if (!extra || !asker.isConnected) return;
        asker.focus();
        const trouble = extra.problems && problemItems(extra.problems, { goTo, retry: fetchMore });
        fill(found, trouble ?? showMore(extra));
      };
      const asker = button(label, fetchMore, "small");
      return [asker, found];
    };
    const again = (fields) => put({ ...request, ...fields });
    const isCurrent = show(
      reply.status,
      h(
        "div.problems",
        problemItems(reply.problems, {
          goTo,
          retry: () => answer(request.seed, consultedIn(request)),
        }),
      ),
      RESULTS[request.verb](reply, { request, explain, more, again, goTo }),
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
    return {
      title: source.program.title,
      files,
      question,
      seed: asked?.seed,
      ...consultedIn(asked ?? {}),
    };
  }

  /** The program comes in beside the reader's own. A copy that is still as it came serves again. */
  function receive({ title, files, question: shared, seed, ...rest }) {
    const isFile = (file) => typeof file?.name === "string" && typeof file.text === "string";
    const isProgram = Array.isArray(files) && files.length > 0 && files.length <= MOST_SHARED_FILES;
    if (!isProgram || !files.every(isFile) || typeof title !== "string") throw brokenLink();
    const texts = files.map(({ name, text }) => ({ name, text: text.replace(/\r\n?/g, "\n") }));
    const isSame = (each) => JSON.stringify(programs.texts(each)) === JSON.stringify(texts);
    const copy = programs.all.find((each) => each.isShared && !each.isClosed && isSame(each));
    const program =
      copy ?? programs.add(`${title.slice(0, 80)} (shared)`, texts, { isShared: true });
    for (const area of [everyTab, ownTab]) area.write(`view:question:${program.id}`, shared ?? {});
    received = { program, seed: Number.isInteger(seed) ? seed : undefined, ...consultedIn(rest) };
  }

  function openReceived({ program, seed, ...consulted }) {
    source.program = null;
    source.open(program);
    source.say([
      note("this program came from a link, and your own are still listed under Program"),
    ]);
    if (seed !== undefined || question.goal || !["ask", "why"].includes(question.verb))
      answer(seed, consulted);
  }

  /** Replies are matched to questions by their order, so they hold only for the same rules. */
  function resumeConsultation() {
    const kept = ownTab.read(CONSULTATION);
    if (asked || kept?.verb !== question.verb || kept.goal !== question.goal) return;
    if (JSON.stringify(kept.files) === JSON.stringify(source.texts)) put(kept);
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
      resumeConsultation();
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
    if (results.dataset.status === "gone") answer(asked.seed, consultedIn(asked));
  }

  const onsubmit = (event) => (event.preventDefault(), answer());
  const labels = Object.fromEntries(
    Object.entries(VERBS).map(([verb, { label }]) => [verb, label]),
  );
  const side = h(
    "div.side",
    h("div.toolbar.verbs", form.choice("Question", "verb", labels)),
    h(
      "form.card.question",
      { onsubmit },
      questionControls(form, question, submit, () => hasProductions, tableFields.element),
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
