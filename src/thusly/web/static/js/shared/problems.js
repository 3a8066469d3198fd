// Mistakes and warnings, each with its place and its mend.

import { fill, h } from "./dom.js";
import { sentence } from "./wording.js";

/** The engine's messages put code between backticks. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** `goTo(problem)` gives a function that shows the problem's place, if that can be shown. */
export function problemItems(problems = [], goTo = () => null) {
  return problems.map((problem) => {
    const { severity, file, line, column, message, hint } = problem;
    const place = [file, line, column].filter(Boolean).join(":");
    const onclick = goTo(problem);
    return h(
      `div.problem.${severity}`,
      h("span.mark", { role: "img", "aria-label": severity }, severity === "error" ? "✕" : "!"),
      h(
        "div",
        h("p", prose(sentence(message)), " ", placeLink(place, onclick)),
        hint && h("p.aside", prose(hint)),
      ),
    );
  });
}

export function placeLink(place, onclick) {
  if (!place) return null;
  return onclick ? h("button.place", { type: "button", onclick }, place) : h("span.place", place);
}

export function showProblems(element, problems, goTo) {
  fill(element, problemItems(problems, goTo));
}

/** For a board: a mistake in one of these rule files leads to the editor. */
export const inEditor =
  (...names) =>
  ({ file }) =>
    names.includes(file) && (() => (location.hash = `rules/${file}`));
