// The reply to each kind of question. `explain(fields)` gives the element that shows a proof.

import { h } from "../shared/dom.js";
import { coloured } from "../shared/highlight.js";
import { prose } from "../shared/problems.js";
import { counted } from "../shared/wording.js";
import { proofTree } from "./proof.js";

const headline = (text) => h("h2.headline", prose(text));
const code = (line) => h("span.code", coloured({ line }));
const leftOut = ({ items, more }) =>
  more && h("p.aside", `Only the first ${items.length} are shown.`);
const section = (title, { items }, ...body) => items.length > 0 && [h("h3", title), body];

function numbered(listing) {
  return [
    h(
      "ol.terms",
      listing.items.map((item) => h("li", code(item))),
    ),
    leftOut(listing),
  ];
}

function explained(listing, explain) {
  const item = (text, index) => {
    const details = h("details.answer", h("summary", code(text), h("span.remark", "why")));
    const ontoggle = async () => {
      if (!details.open || details.querySelector(".proof")) return;
      const explanation = await explain(text, index);
      details.replaceChildren(details.firstChild, explanation);
    };
    details.addEventListener("toggle", ontoggle);
    return details;
  };
  return [h("div.answers", listing.items.map(item)), leftOut(listing)];
}

function trace(cycles) {
  const table = h(
    "table.cycles",
    h(
      "thead",
      h(
        "tr",
        cycles.columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h(
      "tbody",
      cycles.items.map((row) =>
        h(
          "tr",
          row.map((cell) => h("td", cell)),
        ),
      ),
    ),
  );
  const body = [
    h("summary", "Cycles"),
    h("div.table-box", { tabindex: 0 }, table),
    leftOut(cycles),
  ];
  return cycles.items.length > 0 && h("details.more", body);
}

function ask({ answers, problems }, { explain }) {
  if (!answers || (problems && !answers.items.length)) return null;
  const count = answers.items.length;
  const whyNot = async ({ target }) => {
    const reasons = await explain({});
    const hadFocus = document.activeElement === target;
    target.replaceWith(reasons);
    reasons.tabIndex = -1;
    if (hadFocus) reasons.focus({ preventScroll: true });
  };
  if (!count) return [headline("No"), h("button", { type: "button", onclick: whyNot }, "Why not?")];
  const title = answers.items[0] === "yes" ? "Yes" : counted(count, "answer");
  return [
    headline(answers.more ? `More than ${title}` : problems ? `${title} so far` : title),
    explained(answers, (line, answer) => explain({ answer, line })),
  ];
}

function why({ steps }, { goTo }) {
  return (
    steps && [headline(steps[0].holds ? "It holds" : "It does not hold"), proofTree(steps, goTo)]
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

function plan({ outcome, headline: summary, hint, steps, cycles }) {
  const titles = { found: "A plan", impossible: "No plan exists", limit: "The search gave up" };
  return (
    outcome && [
      headline(titles[outcome]),
      h("p.aside", prose(`${summary} ${hint ?? ""}`)),
      numbered(steps),
      trace(cycles),
    ]
  );
}

function odds({ odds: listing, samples }) {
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
  const row = ({ goal, chance, interval }) =>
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
    h("table.odds", h("tbody", listing.items.map(row))),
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

export const RESULTS = { ask, why, run, plan, odds };
