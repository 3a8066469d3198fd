// The coloured copy of the text that lies under the editor's text area, and the marks on it.

import { h } from "../shared/dom.js";
import { coloured, linesOf } from "../shared/highlight.js";

const isSame = (one, other) => one.line === other.line && one.inComment === other.inComment;

export class Sheet {
  #layers = new Map();
  #starts = [];
  /** Each line as `{ line, inComment }`. */
  lines = [];
  element = h("div.copy", { "aria-hidden": "true" });

  /** Only the lines that changed are coloured again. */
  show(text) {
    const [before, after] = [this.lines, linesOf(text)];
    const common = Math.min(before.length, after.length);
    let [head, tail] = [0, 0];
    while (head < common && isSame(before[head], after[head])) head++;
    while (head + tail < common && isSame(before.at(-1 - tail), after.at(-1 - tail))) tail++;
    const rows = [...this.element.children];
    for (const row of rows.slice(head, before.length - tail)) row.remove();
    const next = rows[before.length - tail] ?? null;
    for (const line of after.slice(head, after.length - tail)) {
      this.element.insertBefore(h("div.line", coloured(line)), next);
    }
    this.lines = after;
    let start = 0;
    this.#starts = after.map(({ line }) => (start += line.length + 1) - line.length - 1);
  }

  /** The line, counted from 0, in which an offset lies. */
  lineAt(offset) {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  startOf(line) {
    return this.#starts[line];
  }

  /** The offset of a place as messages give it: counted from 1, and in whole characters. */
  offsetOf(line, column) {
    const index = Math.max(0, Math.min(line, this.lines.length) - 1);
    return this.#starts[index] + [...this.lines[index].line].slice(0, column - 1).join("").length;
  }

  /**
   * Replaces a layer's marks, and gives their elements. A mark is `{ from, to, kind }`, within one
   * line. It is drawn on an unseen copy of its line, which wraps just as the line does.
   */
  decorate(layer, marks) {
    for (const overlay of this.#layers.get(layer) ?? []) overlay.remove();
    const overlays = marks.map(({ from, to, kind }) => {
      const index = this.lineAt(from);
      const [{ line }, start] = [this.lines[index], this.#starts[index]];
      const marked = h(`u.${kind}`, line.slice(from - start, to - start));
      const overlay = h("div.overlay", line.slice(0, from - start), marked, line.slice(to - start));
      return this.element.children[index].appendChild(overlay);
    });
    this.#layers.set(layer, overlays);
    return overlays.map((overlay) => overlay.firstElementChild);
  }

  markProblems(problems) {
    for (const row of this.element.querySelectorAll(".line:is(.error, .warning)")) {
      row.className = "line";
    }
    const placed = problems.filter(({ line }) => this.lines[line - 1]);
    for (const { line, severity } of placed)
      this.element.children[line - 1].classList.add(severity);
    const mark = ({ line, column, width }) => {
      const [from, to] = [column, column + width].map((at) => this.offsetOf(line, at));
      return { from, to, kind: "mistake" };
    };
    this.decorate("problems", placed.map(mark));
  }
}
