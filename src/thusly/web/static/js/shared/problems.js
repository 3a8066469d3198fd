// Mistakes and warnings, each with its place and its mend.

import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { sentence } from "./wording.js";

/** The engine's messages put code between backticks. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** A message of the page's own. `actions` are buttons by their labels. */
export const note = (message, actions = {}) => ({ severity: "warning", message, actions });

/**
 * `goTo(problem)` gives a function that shows the problem's place, if that can be shown.
 * `retry` is offered for work that was interrupted, and the `action` element for any.
 */
export function problemItems(problems = [], { goTo, retry, action } = {}) {
  return problems.map((problem) => {
    const { severity, file, line, column, message, hint, canRetry } = problem;
    const place = [file, line, column].filter(Boolean).join(":");
    const actions = { ...(canRetry && retry && { "Try again": retry }), ...problem.actions };
    return h(
      `div.problem.${severity}`,
      h("span.mark", { role: "img", "aria-label": severity }, severity === "error" ? "✕" : "!"),
      h(
        "div",
        h("p", prose(sentence(message)), " ", placeLink(place, goTo?.(problem))),
        hint && h("p.aside", prose(hint)),
      ),
      Object.entries(actions).map(([label, act]) => button(label, () => act(), "small")),
      action,
    );
  });
}

export function placeLink(place, onclick) {
  if (!place) return null;
  return onclick ? h("button.place", { type: "button", onclick }, place) : h("span.place", place);
}

export function showProblems(element, problems, options) {
  fill(element, problemItems(problems, options));
}

/** For a board: a mistake in one of these rule files leads to its line in the editor. */
export const inEditor =
  (...names) =>
  ({ file, line, column }) =>
    names.includes(file) &&
    (() => (location.hash = ["rules", file, line, column].filter(Boolean).join("/")));
