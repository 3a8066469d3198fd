// Working memory beside a board, as facts.

import { h } from "./dom.js";

export const factList = (title, ...content) =>
  h("dl.facts", h("dt", title), h("dd.code", { tabindex: 0, "data-facts": title }, content));

/** `stressed` are the facts to watch, which come first and in bold. */
export const memory = (title, stressed, others = []) =>
  factList(
    title,
    stressed.map((fact) => [h("b", fact), " "]),
    others.map((fact) => [h("span", fact), " "]),
  );

export const memoryTitle = (mode) => (mode === "backward" ? "Goal, and facts" : "Working memory");
