// The reply to each kind of question. Each is shown by a function of the reply and of these tools:
// `explain(fields)` gives the element of a proof, `more(label, job, fields, show)` a button that asks
// for more about this result, and `again(fields)` puts its `request` again with other fields.

import { STRATEGIES } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { note, problemItems, prose } from "../shared/problems.js";
import { counted } from "../shared/wording.js";
import { consultation } from "./consultation.js";
import { decision } from "./decisions.js";
import { code, explained, headline, leftOut, numbered, row, table, whyNot } from "./listing.js";
import { proofTree } from "./proof.js";
import { questionLine } from "./questions.js";
import { resolutionStepper, searchStepper } from "./stepper.js";
import { testResults } from "./test-results.js";

const section = (title, { items }, ...body) => items.length > 0 && [h("h3", title), body];

function trace(cycles) {
  const rows = cycles.items.map((cells) => row(cells));
  const body = [h("summary", "Cycles"), table("cycles", cycles.columns, rows), leftOut(cycles)];
  return rows.length > 0 && h("details.more", body);
}

function ask(reply, tools) {
  if (reply.consultation) return consultation(reply, tools);
  const [{ answers, problems }, { request, explain, more, goTo }] = [reply, tools];
  if (!answers) return null;
  const open = (tree) => resolutionStepper(tree, questionLine(request), goTo);
  const tree =
    request.direction === "backward" &&
    more("Step through the resolution tree", "resolution", {}, open);
  const count = answers.items.length;
  // The tree of a goal that never ends shows why it does not.
  if (problems && !count) return ["limit", "stopped"].includes(reply.status) && tree;
  if (!count) return [headline("No"), whyNot(explain), tree];
  const title = answers.items[0] === "yes" ? "Yes" : counted(count, "answer");
  return [
    headline(answers.more ? `More than ${title}` : problems ? `${title} so far` : title),
    tree,
    explained(answers, (line, answer) => explain({ answer, line })),
  ];
}

function why({ steps, words }, { goTo }) {
  return (
    steps && [
      headline(steps[0].holds ? "It holds" : "It does not hold"),
      proofTree(steps, goTo, words),
    ]
  );
}

function run({ headline: title, actions, added, removed, cycles }, { explain }) {
  const facts = (listing) => explained(listing, (goal) => explain({ goal, after_run: true }));
  return (
    title && [
      headline(title),
      section("Actions", actions, numbered(actions)),
      section("Added", added, facts(added)),
      section("Removed", removed, facts(removed)),
      trace(cycles),
    ]
  );
}

function plan({ outcome, headline: summary, hint, notice, steps, cycles }, { request, more }) {
  const titles = { found: "A plan", impossible: "No plan exists", limit: "The search gave up" };
  const stepThrough = (label, strategy) =>
    more(label, "search", { strategy }, (tree) =>
      searchStepper(tree, questionLine({ ...request, strategy }), request.mode),
    );
  const line = ({ strategy, cells, notice: remark }) =>
    row([stepThrough(STRATEGIES[strategy], strategy), ...cells], { title: remark || null });
  const comparison = ({ columns, rows }) => [
    table("comparison", columns, rows.map(line)),
    rows.map(
      (each) =>
        each.notice !== "" && h("p.remark", prose(`${STRATEGIES[each.strategy]}: ${each.notice}`)),
    ),
    h("p.remark", "Click a strategy to step through its search."),
  ];
  return (
    outcome && [
      headline(titles[outcome]),
      h("p.aside", prose(`${summary} ${hint ?? ""}`)),
      Boolean(notice) && problemItems([note(notice)]),
      h(
        "div.row",
        stepThrough("Step through the search", request.strategy),
        more("Compare strategies", "compare", {}, comparison),
      ),
      numbered(steps),
      trace(cycles),
    ]
  );
}

function likeliest({ world, log_chance: log }) {
  const chance = Math.exp(log) ? Number(Math.exp(log).toPrecision(6)) : `e^${log.toFixed(1)}`;
  const holds = world.items.length ? "These chances hold in it:" : "No chance holds in it.";
  return [
    headline("The likeliest world"),
    h("p.aside", `Its probability, given the evidence, is ${chance}. ${holds}`),
    numbered(world),
  ];
}

function odds({ odds: listing, samples, ...reply }) {
  if (reply.world) return likeliest(reply);
  if (!listing) return null;
  if (!listing.items.length) {
    return [
      headline("No goal has an answer"),
      h("p.aside", prose("Type a goal, or state one: `query(rain).`")),
    ];
  }
  const digits = (chance) => {
    const rounded = Number(chance.toPrecision(samples ? 3 : 6));
    return String(rounded === 1 ? chance : rounded);
  };
  const line = ({ goal, chance, interval }) =>
    h(
      "tr",
      h("td", code(goal)),
      h(
        "td",
        (samples ? "~" : "") + digits(chance),
        interval && h("div.remark", interval.map(digits).join(" to ")),
      ),
      h("td", h("meter", { value: chance, "aria-hidden": "true" })),
    );
  const title = samples ? `Estimates from ${counted(samples, "sample")}` : "Exact odds";
  return [
    headline(title),
    samples && h("p.aside", "Each has its 95% interval."),
    h("table.odds", h("tbody", listing.items.map(line))),
    leftOut(listing),
  ];
}

/** What has come while the work goes on. */
export function partial({ answers, output }) {
  const found = answers?.items ?? [];
  return [
    found.length > 0 && [headline(`${counted(found.length, "answer")} so far`), numbered(answers)],
    Boolean(output) && [h("h3", "Output"), h("pre.output.code", { tabindex: 0 }, output)],
  ];
}

export const RESULTS = { ask, why, run, plan, odds, decide: decision, test: testResults };
