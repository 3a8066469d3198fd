// The page of the user's own rules.

import { Form, MODES, STRATEGIES } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { problemItems } from "../shared/problems.js";
import { remembered } from "../shared/storage.js";
import { proofTree } from "./proof.js";
import { RESULTS } from "./results.js";
import { Source } from "./source.js";

const VERBS = { ask: "Ask", why: "Why not", run: "Run", plan: "Plan", odds: "Odds" };
const INVITATIONS = {
  ask: "Ask finds every answer to a goal. Click an answer for its proof.",
  why: "Give a goal, or the name of a production, to see what stands in its way.",
  run: "Run fires productions until none matches.",
  plan: "Plan looks for actions that reach a goal. With none typed, it takes the one in the rules.",
  odds: "Odds weighs a goal against the evidence. With none typed, it takes the rules' queries.",
};
const RESOLUTIONS = {
  "": "As stated",
  order: "Order",
  recent: "Recent",
  specific: "Specific",
  random: "Random",
};
const SAMPLES = {
  "": "Exact",
  1000: "1,000 samples",
  10000: "10,000 samples",
  100000: "100,000 samples",
};
const OPTIONS = {
  direction: "backward",
  mode: "forward",
  strategy: "shortest",
  resolution: "",
  samples: "",
  after_run: false,
  input: "",
};

export function rulesPage({ server, programs }) {
  const [place, keepPlace] = remembered("rules", { program: "", opened: "" });
  const question = {};
  let keepQuestion;
  let hasProductions = false;
  const send = server.channel();
  const results = h("section.card.results", { "aria-live": "polite" });
  const submit = h("button.primary", { title: "Ctrl+Enter" });
  const form = new Form(question, (fields) => {
    keepQuestion(Object.assign(question, fields));
    if (fields.verb) invite();
  });
  const source = new Source(server, programs, {
    onOpen: ({ id, verb, goal }) => {
      keepPlace({ program: id });
      const [kept, keep] = remembered(`question.${id}`, { verb, goal, ...OPTIONS });
      Object.assign(question, kept);
      keepQuestion = keep;
      invite();
    },
    onEdit: () => results.classList.toggle("stale", results.dataset.status !== ""),
    onCheck: (reply) => {
      hasProductions = reply.productions === undefined ? hasProductions : reply.productions > 0;
      form.update();
    },
  });

  function show(status, ...content) {
    results.dataset.status = status;
    results.classList.remove("stale");
    fill(results, content);
  }

  function invite() {
    submit.textContent = question.verb === "why" ? "Explain" : VERBS[question.verb];
    show("", h("p.aside", INVITATIONS[question.verb]));
    form.update();
  }

  async function answer() {
    const { program, goTo } = source;
    const asked = {
      ...question,
      files: source.files,
      samples: Number(question.samples) || null,
      after_run: question.after_run && hasProductions,
      seed: Math.floor(Math.random() * 2 ** 32),
    };
    results.dataset.status = "waiting";
    const reply = await send(`rules/${asked.verb}`, asked);
    if (!reply || program !== source.program) return;
    const explain = async (fields) => {
      const { steps, problems } = await server.send("rules/why", { ...asked, ...fields });
      return steps ? proofTree(steps, goTo) : h("div.problems", problemItems(problems, goTo));
    };
    const isStale = source.files.some(({ text }, index) => text !== asked.files[index].text);
    if (!isStale) source.mark(reply.problems);
    show(
      reply.status,
      h("div.problems", problemItems(reply.problems, goTo)),
      RESULTS[asked.verb](reply, { explain, goTo }),
      reply.output
        ? [h("h3", "Output"), h("pre.output.code", { tabindex: 0 }, reply.output)]
        : null,
    );
    results.classList.toggle("stale", isStale);
  }

  const only = (verbs, control) => form.when(() => verbs.includes(question.verb), control);
  const onsubmit = (event) => {
    event.preventDefault();
    answer();
  };
  const asking = h(
    "form.card.question",
    { onsubmit },
    h(
      "div.toolbar.goal",
      only(["ask", "why", "plan", "odds"], form.text("Goal", "goal")),
      only(["run"], form.menu("Conflict resolution", "resolution", RESOLUTIONS)),
      submit,
    ),
    h(
      "details.more",
      h("summary", "Options"),
      h(
        "div.toolbar",
        only(["ask"], form.choice("Chaining", "direction", MODES)),
        only(["plan"], form.choice("Chaining", "mode", MODES)),
        only(["plan"], form.menu("Strategy", "strategy", STRATEGIES)),
        only(["odds"], form.menu("Method", "samples", SAMPLES)),
        form.when(
          () => hasProductions && ["ask", "why"].includes(question.verb),
          form.toggle("Run the productions first", "after_run"),
        ),
      ),
      form.text("Input, for rules that read", "input", "textarea"),
    ),
  );
  const onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && onsubmit(event);
  const side = h(
    "div.side",
    h("div.toolbar", form.choice("Question", "verb", VERBS)),
    asking,
    results,
  );

  function enter(worldFile) {
    // Files that the command line names come first, the first time that it names them.
    const [first] = programs.all;
    const isNew = first.id !== place.opened;
    keepPlace({ opened: first.id });
    const usual = (!isNew && programs.find(place.program)) || first;
    const program = programs.find(`world:${worldFile}`) ?? usual;
    if (program !== source.program) source.open(program);
    if (worldFile) history.replaceState(null, "", "#rules");
  }

  return {
    element: h("div.page", { onkeydown }, h("div.stage.workshop", source.element, side)),
    enter,
  };
}
