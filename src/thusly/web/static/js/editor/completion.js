// Completing the word at the caret from the names that the program already uses.
//
// It never changes what is typed unasked: Enter takes a name only from a list that was called up or
// moved in.

import { fill, h } from "../shared/dom.js";
import { codeOf, linesOf } from "../shared/highlight.js";

const WORD = /[\p{L}_][\p{L}\d_]*/gu;
const MOST_SHOWN = 8;
const SHORTEST_UNASKED = 2;

/** The words of the texts' code that go on from the start, the most used first. */
function namesFrom(start, texts) {
  const counts = new Map();
  for (const entry of texts.flatMap(linesOf)) {
    for (const word of entry.line.includes(start) ? (codeOf(entry).match(WORD) ?? []) : []) {
      if (word.startsWith(start) && word !== start) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
  }
  const order = (one, other) => counts.get(other) - counts.get(one) || one.localeCompare(other);
  return [...counts.keys()].sort(order).slice(0, MOST_SHOWN);
}

export class Completion {
  #input;
  #sheet;
  #edit;
  #names = [];
  #from = 0;
  #index = 0;
  #isAsked = false;
  element = h("ul.completions", {
    id: "completions",
    role: "listbox",
    "aria-label": "Names",
    hidden: true,
  });

  constructor(input, sheet, edit) {
    [this.#input, this.#sheet, this.#edit] = [input, sheet, edit];
    input.setAttribute("aria-controls", "completions");
    input.ariaAutoComplete = "list";
  }

  /** `texts()` gives all files of the program. */
  offer(texts, { isAsked = false } = {}) {
    const caret = this.#input.selectionStart;
    const line = this.#sheet.lineAt(caret);
    const code = codeOf(this.#sheet.lines[line]);
    const column = caret - this.#sheet.startOf(line);
    const start = code.slice(Math.max(0, column - 100), column).match(/[\p{L}\d_]*$/u)[0];
    const isDue = start.length >= SHORTEST_UNASKED && !/^[\p{L}\d_]/u.test(code.slice(column));
    this.#names = isAsked || isDue ? namesFrom(start, texts()) : [];
    [this.#from, this.#index, this.#isAsked] = [caret - start.length, 0, isAsked];
    this.#draw();
  }

  close() {
    this.#names = [];
    this.#draw();
  }

  /** Says whether it took the key. */
  press({ key, shiftKey, ctrlKey, metaKey }) {
    const count = this.#names.length;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (!count || shiftKey || ctrlKey || metaKey) return false;
    if (step) {
      [this.#index, this.#isAsked] = [(this.#index + step + count) % count, true];
      this.#draw();
    } else if (key === "Tab" || (key === "Enter" && this.#isAsked)) {
      this.#accept(this.#names[this.#index]);
    } else {
      if (key.length > 1) this.close();
      return key === "Escape";
    }
    return true;
  }

  #accept(text) {
    this.#edit({ from: this.#from, to: this.#input.selectionStart, text });
  }

  #draw() {
    const item = (name, index) => {
      // On the way down, so that the text area keeps the focus.
      const onmousedown = (event) => (event.preventDefault(), this.#accept(name));
      const isChosen = String(index === this.#index);
      return h(
        "li",
        { id: `completion-${index}`, role: "option", "aria-selected": isChosen, onmousedown },
        name,
      );
    };
    const isOpen = this.#names.length > 0;
    fill(this.element, this.#names.map(item)).hidden = !isOpen;
    this.#input.setAttribute("aria-activedescendant", isOpen ? `completion-${this.#index}` : "");
    const word = { from: this.#from, to: this.#input.selectionStart, kind: "anchor" };
    const [anchor] = this.#sheet.decorate("completion", isOpen ? [word] : []);
    if (!anchor) return;
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = this.element;
    style.left = `${Math.min(left, innerWidth - offsetWidth)}px`;
    style.top = `${bottom + offsetHeight > innerHeight ? top - offsetHeight : bottom}px`;
  }
}
