// Working memory beside a board, as facts.

import { h } from "./dom.js";

/** `stressed` are the facts to watch, which come first and in bold. */
export function memory(title, stressed, others = []) {
  const facts = [
    stressed.map((fact) => [h("b", fact), " "]),
    others.map((fact) => [h("span", fact), " "]),
  ];
  return h("dl.facts", h("dt", title), h("dd.code", { tabindex: 0, "data-facts": title }, facts));
}

export const memoryTitle = (mode) => (mode === "backward" ? "Goal, and facts" : "Working memory");
