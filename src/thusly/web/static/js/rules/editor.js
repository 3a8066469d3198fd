// A text area over a coloured copy of its text, in which mistakes are marked.

import { h, reveal } from "../shared/dom.js";
import { coloured, linesOf } from "../shared/highlight.js";

const isSame = (one, other) => one.line === other.line && one.inComment === other.inComment;

export class Editor {
  #lines = [];
  #marked = [];
  #copy = h("div.copy", { "aria-hidden": "true" });
  #input = h("textarea", {
    "aria-label": "Rules",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  });

  constructor(onEdit) {
    this.element = h("div.editor.code", h("div.sheet", this.#copy, this.#input));
    this.#input.addEventListener("input", () => {
      this.#colour();
      onEdit(this.#input.value);
    });
  }

  show(text) {
    if (text === this.#input.value && this.#lines.length) return;
    this.#input.value = text;
    this.#input.setSelectionRange(0, 0);
    this.#colour();
    this.element.scrollTop = 0;
  }

  mark(problems) {
    for (const [row, underline] of this.#marked) {
      row.className = "line";
      underline.remove();
    }
    this.#marked = [];
    for (const { line, column, width, severity } of problems) {
      const row = this.#copy.children[line - 1];
      if (!row) continue;
      const letters = [...this.#lines[line - 1].line];
      const part = (from, to) => letters.slice(from, to).join("");
      const [start, end] = [column - 1, column - 1 + width];
      const underline = h("div.underline", part(0, start), h("u", part(start, end)), part(end));
      row.classList.add(severity);
      row.append(underline);
      this.#marked.push([row, underline]);
    }
  }

  /** Selects a line from a column on. */
  goTo(line, column = 1) {
    const { line: text } = this.#lines[line - 1] ?? { line: "" };
    const start = this.#lines
      .slice(0, line - 1)
      .reduce((sum, each) => sum + each.line.length + 1, 0);
    this.#input.focus({ preventScroll: true });
    this.#input.setSelectionRange(
      start + [...text].slice(0, column - 1).join("").length,
      start + text.length,
    );
    this.element.scrollIntoView({ block: "nearest" });
    reveal(this.element, this.#copy.children[line - 1], 80);
  }

  /** Only the lines that changed are coloured again. */
  #colour() {
    const [before, after] = [this.#lines, linesOf(this.#input.value)];
    const common = Math.min(before.length, after.length);
    let [head, tail] = [0, 0];
    while (head < common && isSame(before[head], after[head])) head++;
    while (head + tail < common && isSame(before.at(-1 - tail), after.at(-1 - tail))) tail++;
    const rows = [...this.#copy.children];
    for (const row of rows.slice(head, before.length - tail)) row.remove();
    const next = rows[before.length - tail] ?? null;
    for (const line of after.slice(head, after.length - tail)) {
      this.#copy.insertBefore(h("div.line", coloured(line)), next);
    }
    this.#lines = after;
  }
}
