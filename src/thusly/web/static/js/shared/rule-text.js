// A world's productions, with the conflict set and the fired rule marked.

import { fill, h, reveal } from "./dom.js";
import { coloured, linesOf } from "./highlight.js";

/** A long line then wraps before a condition, and not inside one. */
const heldTogether = (text) => text.replace(/(?<=,|\b(?:and|not)) (?!\s)/gi, "\u00a0");

export function editLink({ name, isEdited }, label = `Edit ${name}`) {
  return h(
    "span.edit-link",
    isEdited && h("span.badge", "edited"),
    h("a", { href: `#rules/${name}` }, label),
  );
}

export class RuleText {
  #box = h("div.rule-text.code", { tabindex: 0, role: "group", "aria-label": "Rule text" });
  #link = h("span");
  #rules = new Map();

  constructor() {
    this.element = h("section.card.rules", h("header", h("h2", "Rules"), this.#link), this.#box);
  }

  /** `rules` is the reply's, and is absent where the file has a mistake. */
  load(file, rules) {
    const lines = linesOf(heldTogether(rules?.text ?? ""));
    this.#rules = new Map(
      rules?.lines.map(([name, first, last]) => {
        const text = lines.slice(first - 1, last).map((line) => h("div", coloured(line)));
        return [name, h("div.rule", { "data-rule": name }, h("span.state"), h("div", text))];
      }),
    );
    fill(this.#link, editLink(file));
    fill(this.#box, [...this.#rules.values()]);
  }

  mark({ conflict_set: matching = [], fired } = {}) {
    for (const [name, rule] of this.#rules) {
      const state = name === fired ? "fired" : matching.includes(name) ? "matches" : "";
      rule.dataset.state = rule.firstChild.textContent = state;
    }
    reveal(this.#box, this.#rules.get(matching.at(-1)), 8);
    reveal(this.#box, this.#rules.get(fired), 4);
  }
}
