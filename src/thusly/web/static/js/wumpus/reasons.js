// What is known of one square, and why; or why percepts were refused.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { problemItems } from "../shared/problems.js";
import { percent } from "../shared/wording.js";

const CHANCES = { risk: "Risk", pit: "Pit", wumpus: "Wumpus", gold: "Gold" };

function tree(reasons = []) {
  const item = ({ text, because }) => h("li", h("p", text), tree(because));
  return reasons.length > 0 && h("ul.reasons", reasons.map(item));
}

const VERDICTS = {
  safe: "none has a pit or the Wumpus there",
  unsafe: "some have a pit or the Wumpus there",
  deadly: "all have a pit or the Wumpus there",
  useless: "none has the gold there",
  promising: "some have the gold there",
  golden: "all have the gold there",
};

/** A refusal names what it refused, and stays until it is dismissed. */
export function refusal({ subject, problems, reasons }, isNewest, dismiss) {
  return h(
    "div.refusal",
    h("header", h("h2.headline", `Refused: ${subject}`), button("Dismiss", dismiss, "small")),
    isNewest && [problemItems(problems), tree(reasons)],
  );
}

export const glossary = () =>
  h(
    "details.more.glossary",
    { open: true },
    h("summary", "The six verdicts. Of the caves that fit the percepts:"),
    h(
      "dl",
      Object.entries(VERDICTS).map(([name, meaning]) => h("div", h("dt", name), h("dd", meaning))),
    ),
  );

/** `risks` is absent while they are worked out, and null if they could not be. */
export function squareReport([x, y], width, { verdicts, reasons }, risks) {
  const chance = (name) =>
    risks
      ? (risks.samples ? "~" : "") + percent(risks[name][(y - 1) * width + x - 1])
      : risks === null
        ? "–"
        : "…";
  const figure = ([name, title]) =>
    h("div", h("dt", title), h("dd", { "data-figure": title }, chance(name)));
  return [
    h(
      "h2.headline",
      `Square (${x},${y})`,
      verdicts.map((verdict) =>
        h(
          `span.badge.${verdict}`,
          { title: `Of the caves that fit, ${VERDICTS[verdict]}.` },
          verdict,
        ),
      ),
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
