// What every board shares: a grid of cells in SVG, with a cursor for the keyboard.

import { fill, h, reveal, s } from "./dom.js";

export const CELL = 100;
export const centre = ([column, row]) => [(column + 0.5) * CELL, (row + 0.5) * CELL];

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A line with a head, which stops `gap` short of both ends, and `short` more at its head. */
export function arrow(kind, [x1, y1], [x2, y2], { gap, head, short = 0 }) {
  const end = Math.hypot(x2 - x1, y2 - y1) - gap - short;
  const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return s(
    `g.arrow.${kind}`,
    { transform: `translate(${x1} ${y1}) rotate(${angle})` },
    s("line", { x1: gap, x2: end - head / 2 }),
    s("path", { d: `M${end} 0l${-head} ${-head / 2}v${head}z` }),
  );
}

export function label(kind, [x, y], text) {
  return s(`text.${kind}`, { x, y }, String(text));
}

/** Each entry is a small picture of a mark, drawn around the origin, and its meaning. */
export function legend(entries) {
  const item = ([meaning, ...shapes]) =>
    h("li", s("svg", { viewBox: "-50 -50 100 100", "aria-hidden": "true" }, shapes), meaning);
  return h("ul.legend", entries.map(item));
}

/** Cells are `[column, row]` from the top left. */
export class Board {
  #cursor = s("rect.cursor", { width: CELL, height: CELL, rx: 8 });
  #speech = h("p.unseen", { "aria-live": "polite" });
  #options;
  #size = [1, 1];
  #cell = null;

  /**
   * `onKey(key, cell)` says whether it took the key. `describe(cell)` is read aloud.
   * `onPoint(cell)` hears which cell, if any, the pointer or the cursor is on.
   */
  constructor(options) {
    this.#options = options;
    this.svg = s(`svg.board.${options.kind}`, {
      tabindex: 0,
      role: "application",
      "aria-label": options.name,
      onkeydown: (event) => this.#press(event),
      onclick: (event) => this.#click(event),
      onpointermove: (event) => options.onPoint?.(this.#cellAt(event)),
      onpointerleave: () => options.onPoint?.(null),
    });
    this.element = h("div.board-box", this.svg, this.#speech);
  }

  /** `margin` is the room for labels, left of the cells and below them. */
  lay(columns, rows, margin, ...layers) {
    if (String(this.#size) !== String([columns, rows])) this.#cell = null;
    this.#size = [columns, rows];
    const box = [-margin - 4, -4, columns * CELL + margin * 1.2 + 8, rows * CELL + margin + 8];
    this.svg.setAttribute("viewBox", box.join(" "));
    fill(this.svg, layers, this.#cursor);
    this.#place(this.#cell ?? [0, rows - 1]);
  }

  goTo(cell) {
    this.#place(cell);
    this.centreCursor();
  }

  /** Where the board is larger than its box, brings the cursor to the middle. */
  centreCursor() {
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = this.element;
    const [across, down] = this.#cell.map((at, axis) => (at + 0.5) / this.#size[axis]);
    this.element.scrollTo(
      across * scrollWidth - clientWidth / 2,
      down * scrollHeight - clientHeight / 2,
    );
  }

  #place(cell) {
    this.#cell = cell.map((at, axis) => Math.max(0, Math.min(this.#size[axis] - 1, at)));
    this.#cursor.setAttribute("x", this.#cell[0] * CELL);
    this.#cursor.setAttribute("y", this.#cell[1] * CELL);
  }

  #cellAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.svg.getScreenCTM().inverse(),
    );
    const cell = [Math.floor(x / CELL), Math.floor(y / CELL)];
    return cell.every((at, axis) => at >= 0 && at < this.#size[axis]) ? cell : null;
  }

  #click(event) {
    const cell = this.#cellAt(event);
    if (!cell) return;
    this.#place(cell);
    this.#options.onPick(cell, event.target);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key];
    if (step && !event.shiftKey) {
      this.#place(this.#cell.map((at, axis) => at + step[axis]));
      reveal(this.element, this.#cursor);
      this.#options.onPoint?.(this.#cell);
    } else if (event.key === "Enter" || event.key === " ") {
      this.#options.onPick(this.#cell);
    } else if (!this.#options.onKey(event.key.toLowerCase(), this.#cell)) {
      return;
    }
    event.preventDefault();
    this.#speech.textContent = this.#options.describe(this.#cell);
  }
}
