// Working memory beside a board, as facts.

import { h } from "./dom.js";

/** `changing` are the facts of this cycle, and `fixed` those that no rule changes. */
export function memory(title, changing, fixed = []) {
  const facts = [changing.map((fact) => [h("b", fact), " "]), fixed.map((fact) => [h("span", fact), " "])];
  return h("dl.facts", h("dt", title), h("dd.code", { tabindex: 0, "data-facts": title }, facts));
}

export const memoryTitle = (mode) => (mode === "backward" ? "Goal, and facts" : "Working memory");
