// The kinds of question, and their options. A new kind is an entry of VERBS, a job `rules/VERB`,
// and a function in results.js.

import { MODES, STRATEGIES } from "../shared/controls.js";
import { h } from "../shared/dom.js";

export const VERBS = {
  ask: {
    label: "Ask",
    invitation:
      "Ask finds every answer to a goal. Click an answer for its proof. Rules with askables hold a consultation.",
  },
  why: {
    label: "Why not",
    button: "Explain",
    invitation: "Give a goal, or the name of a production, to see what stands in its way.",
  },
  run: { label: "Run", invitation: "Run fires productions until none matches." },
  plan: {
    label: "Plan",
    invitation:
      "Plan looks for actions that reach a goal. With none typed, it takes the one in the rules.",
  },
  odds: {
    label: "Odds",
    invitation:
      "Odds weighs a goal against the evidence. With none typed, it takes the rules' queries.",
  },
  decide: {
    label: "Decide",
    invitation: "Decide shows a decision table and, given its inputs, the row that wins.",
  },
  test: { label: "Test", invitation: "Test runs the program's tests, and explains each failure." },
};
/** The strategies of a run by name, which main.js adds from the catalogue. */
export const RESOLUTIONS = { "": "As stated" };
const SAMPLES = {
  "": "Exact",
  1000: "1,000 samples",
  10000: "10,000 samples",
  100000: "100,000 samples",
  likeliest: "Likeliest world",
};

export const OPTIONS = {
  direction: "backward",
  mode: "forward",
  strategy: "shortest",
  resolution: "",
  samples: "",
  after_run: false,
  input: "",
  evidence: "",
  table: "",
  inputs: [],
  coverage: false,
};
export const CHOICES = {
  verb: VERBS,
  direction: MODES,
  mode: MODES,
  strategy: STRATEGIES,
  resolution: RESOLUTIONS,
  samples: SAMPLES,
};

export const startsWithRun = ({ verb, after_run }) => after_run && ["ask", "why"].includes(verb);

const hasGoal = ({ verb, samples }) =>
  ["ask", "why", "plan"].includes(verb) || (verb === "odds" && samples !== "likeliest");

/** The controls of the question's form. Each shows only for the verbs that use it. */
export function questionControls(form, question, submit, hasProductions, tableFields) {
  const only = (verbs, control) => form.when(() => verbs.includes(question.verb), control);
  return [
    h(
      "div.toolbar.goal",
      form.when(() => hasGoal(question), form.text("Goal", "goal")),
      only(["decide"], tableFields),
      only(["test"], form.toggle("List what no test uses", "coverage")),
      only(["run"], form.menu("Conflict resolution", "resolution", RESOLUTIONS)),
      submit,
    ),
    only(
      ["plan"],
      h(
        "div.toolbar",
        form.choice("Chaining", "mode", MODES),
        form.menu("Strategy", "strategy", STRATEGIES),
      ),
    ),
    only(
      ["odds"],
      h(
        "div.toolbar.evidence",
        form.text("Evidence", "evidence"),
        form.menu("Method", "samples", SAMPLES),
      ),
    ),
    form.when(
      () => hasProductions() && ["ask", "why"].includes(question.verb),
      form.toggle("Run the productions first", "after_run"),
    ),
    h(
      "details.more",
      h("summary", "Options"),
      only(["ask"], form.choice("Chaining", "direction", MODES)),
      form.text("Input, for rules that read", "input", "textarea"),
    ),
  ];
}

/** The line that says which question a result answers. */
export function questionLine(asked) {
  const { verb, goal, direction, mode, strategy, resolution, samples, evidence, likeliest } = asked;
  const details = [
    startsWithRun(asked) && "after a run",
    verb === "ask" && direction === "forward" && "forward",
    verb === "plan" && `${mode}, ${strategy}`,
    verb === "run" && resolution,
    verb === "odds" && samples && SAMPLES[samples],
    verb === "odds" && likeliest && "the likeliest world",
    verb === "odds" && evidence.trim() && `given ${evidence}`,
  ].filter(Boolean);
  return h(
    "p.asked",
    `${VERBS[verb].label} `,
    hasGoal({ verb, samples: likeliest && "likeliest" }) && h("code", goal),
    details.length > 0 && ` (${details.join(", ")})`,
  );
}
