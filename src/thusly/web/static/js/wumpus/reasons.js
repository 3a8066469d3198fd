// What is known of one square, and why; or why percepts were refused.

import { h } from "../shared/dom.js";
import { problemItems } from "../shared/problems.js";
import { percent } from "../shared/wording.js";

const CHANCES = { risk: "Risk", pit: "Pit", wumpus: "Wumpus", gold: "Gold" };

function tree(reasons = []) {
  const item = ({ text, because }) => h("li", h("p", text), tree(because));
  return reasons.length > 0 && h("ul.reasons", reasons.map(item));
}

export function refusal({ problems, reasons }) {
  return [h("h2.headline", "Refused: these percepts clash"), problemItems(problems), tree(reasons)];
}

export function squareReport([x, y], width, { verdicts, reasons }, risks) {
  const chance = (name) =>
    risks ? (risks.samples ? "~" : "") + percent(risks[name][(y - 1) * width + x - 1]) : "…";
  const figure = ([name, title]) =>
    h("div", h("dt", title), h("dd", { "data-figure": title }, chance(name)));
  return [
    h(
      "h2.headline",
      `Square (${x},${y})`,
      verdicts.map((verdict) => h(`span.badge.${verdict}`, verdict)),
    ),
    h("dl.figures.even", Object.entries(CHANCES).map(figure)),
    risks?.samples &&
      h("p.aside", `Too wide for exact odds: estimates from ${risks.samples} samples.`),
    tree(reasons),
  ];
}

export const invitation = () => [
  h("h2.headline", "Tell the advisor what you sense"),
  h(
    "p.aside",
    "Tick the percepts, then click the square where they were sensed. With none ticked, it was calm.",
  ),
];
