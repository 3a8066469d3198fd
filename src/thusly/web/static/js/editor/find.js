// The editor's bar for finding and replacing text. Capitals in what is sought make case count.

import { button } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";

const MOST_MARKED = 200;
const field = (name) =>
  h("input.code", { "aria-label": name, placeholder: name, spellcheck: "false" });

export class FindBar {
  #input;
  #sheet;
  #editor;
  #sought = field("Find");
  #replacement = field("Replace with");
  #count = h("span.counts", { role: "status" });
  #matches = [];
  #index = 0;

  /** The editor can `edit({ from, to, text })` and `reveal(offset)`. */
  constructor(input, sheet, editor) {
    [this.#input, this.#sheet, this.#editor] = [input, sheet, editor];
    this.#sought.addEventListener("input", () => this.#search());
    this.element = h(
      "div.find.row",
      { role: "search", hidden: true, onkeydown: (event) => this.#press(event) },
      this.#sought,
      this.#count,
      button("Previous", () => this.#move(-1), "small"),
      button("Next", () => this.#move(1), "small"),
      this.#replacement,
      button("Replace", () => this.#replaceOne(), "small"),
      button("All", () => this.#replaceAll(), "small"),
      button("Done", () => this.close(), "small"),
    );
  }

  open() {
    const { value, selectionStart, selectionEnd } = this.#input;
    const selected = value.slice(selectionStart, selectionEnd);
    if (selected && !selected.includes("\n")) this.#sought.value = selected;
    this.element.hidden = false;
    this.#sought.focus();
    this.#sought.select();
    this.#search();
  }

  /** The text area gets the focus back, with the match selected. */
  close() {
    this.element.hidden = true;
    this.#sheet.decorate("found", []);
    this.#input.focus({ preventScroll: true });
  }

  /** Follows a change of the text, and leaves the caret where it is. */
  update() {
    if (this.element.hidden) return;
    const sought = this.#sought.value;
    const found = sought ? [...this.#input.value.matchAll(this.#pattern())] : [];
    this.#matches = found.map(({ index }) => ({ from: index, to: index + sought.length }));
    const next = this.#matches.findIndex(({ from }) => from >= this.#input.selectionStart);
    this.#index = Math.max(next, 0);
    this.#mark();
  }

  #pattern() {
    const sought = this.#sought.value;
    const literal = sought.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return new RegExp(literal, sought === sought.toLowerCase() ? "gi" : "g");
  }

  #search() {
    this.update();
    this.#move(0);
  }

  #move(step) {
    const count = this.#matches.length;
    if (!count) return;
    this.#index = (this.#index + step + count) % count;
    const { from, to } = this.#matches[this.#index];
    this.#input.setSelectionRange(from, to);
    this.#mark();
    this.#editor.reveal(from);
  }

  #mark() {
    const [count, current] = [this.#matches.length, this.#matches[this.#index]];
    const first = Math.max(0, this.#index - MOST_MARKED / 2);
    const marked = (match) => ({ ...match, kind: match === current ? "found.current" : "found" });
    this.#sheet.decorate("found", this.#matches.slice(first, first + MOST_MARKED).map(marked));
    fill(this.#count, count ? `${this.#index + 1} of ${count}` : this.#sought.value && "None");
  }

  #replaceOne() {
    const match = this.#matches[this.#index];
    if (match) this.#editor.edit({ ...match, text: this.#replacement.value });
    this.#move(0);
  }

  #replaceAll() {
    if (!this.#matches.length) return;
    const { value, selectionStart } = this.#input;
    const text = value.replace(this.#pattern(), () => this.#replacement.value);
    this.#editor.edit({
      from: 0,
      to: value.length,
      text,
      selection: [selectionStart, selectionStart],
    });
  }

  #press(event) {
    const isEnter = event.key === "Enter" && !event.ctrlKey && !event.metaKey;
    if (event.key === "Escape") this.close();
    else if (isEnter && event.target === this.#sought) this.#move(event.shiftKey ? -1 : 1);
    else if (isEnter && event.target === this.#replacement) this.#replaceOne();
    else return;
    event.preventDefault();
  }
}
