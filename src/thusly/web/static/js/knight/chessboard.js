// The knight's board, with the moves so far.

import { arrow, Board, CELL, centre, label } from "../shared/board.js";
import { fill, range, s } from "../shared/dom.js";

const LARGEST_NUMBERED = 12;
const MOST_HEADS = 16;
const PIECE_ROOM = 20;
const KNIGHT =
  "M-19 27h40v-6h-3c2-22-1-39-19-44l-3-7-4 8-5 5-12 19 2 6 6 1 5-5 9-3c0 8-12 11-13 20h-3z";

export class Chessboard {
  #size = 0;
  #isTour = false;
  #board;
  #ends = s("g.marks");
  #search = s("g.marks");
  #moves = s("g.marks");

  /** `onPlace(square, end)` has an `end` only where a key chose it. */
  constructor(onPlace) {
    const square = ([column, row]) => row * this.#size + column + 1;
    this.#board = new Board({
      kind: "knight",
      name: "Knight's board. Arrows move, and S and G place the start and the goal.",
      describe: (cell) => `Square ${square(cell)}`,
      onPick: (cell) => onPlace(square(cell)),
      onKey: (key, cell) => {
        const end = { s: "start", g: "goal" }[key];
        if (end) onPlace(square(cell), end);
        return Boolean(end);
      },
    });
    this.element = this.#board.element;
  }

  showBoard({ size, start, goal, tour }) {
    if (size !== this.#size) this.#lay(size);
    this.#isTour = tour;
    this.#board.svg.classList.toggle("tour", tour);
    const tag = (kind, square, offset) => {
      const [x, y] = this.#point(square);
      return s(
        `g.tag.${kind}`,
        s("rect.frame", { x: x - 48, y: y - 48, width: 96, height: 96, rx: 3 }),
        label("", [x, y + offset], kind),
      );
    };
    fill(
      this.#ends,
      tag("start", start, tour ? 39 : 36),
      !tour && tag("goal", goal, goal === start ? -36 : 36),
    );
  }

  /** Shades the squares that the search has taken, and rings those on its frontier. */
  showSearch(taken, waiting) {
    const mark = (kind, squares) =>
      [...new Set(squares)].map((square) => {
        const [cx, cy] = this.#point(square);
        return s(`circle.${kind}`, { cx, cy, r: 24 });
      });
    fill(this.#search, mark("taken", taken), mark("waiting", waiting));
  }

  /** `squares` are in the order that the search met them, which is from the goal if backward. */
  showMoves(squares, isForward = true) {
    const points = squares.map((square) => this.#point(square));
    const head = Math.min(22, 4 + this.#size * 2);
    const moves = points.slice(1).map((point, index) => {
      const ends = isForward ? [points[index], point] : [point, points[index]];
      const isLatest = index === points.length - 2;
      const short = isLatest && isForward ? PIECE_ROOM : 0;
      // On a long path, a head on every move would hide the board.
      const shape =
        isLatest || points.length <= MOST_HEADS ? { gap: 8, short, head } : { gap: 0, head: 0 };
      return arrow(isLatest ? "move.latest" : "move", ...ends, shape);
    });
    const dots = points.map(([cx, cy], move) =>
      this.#isTour
        ? [s("circle.numbered", { cx, cy, r: 27 }), label("move-number", [cx, cy], move)]
        : s("circle.landed", { cx, cy, r: head / 3 }),
    );
    const piece = (at) =>
      s("path.piece", {
        d: KNIGHT,
        transform: `translate(${at}) scale(${this.#size > 4 ? 1.1 : 0.8})`,
      });
    // At the end of a tour the knight steps aside, so that every move's number shows.
    const isDone = this.#isTour && points.length === this.#size ** 2;
    fill(this.#moves, moves, dots, points.length > 0 && !isDone && piece(points.at(-1)));
  }

  #lay(size) {
    this.#size = size;
    const squares = range(size * size).map((index) => {
      const [x, y] = this.#point(index + 1).map((middle) => middle - CELL / 2);
      const shade = (x + y) % (2 * CELL) ? "dark" : "light";
      return [
        s(`rect.${shade}`, { x, y, width: CELL, height: CELL, "data-square": index + 1 }),
        size <= LARGEST_NUMBERED && label("square-number", [x + 7, y + 9 + size], index + 1),
      ];
    });
    this.#board.svg.style.setProperty("--side", Math.min(size, LARGEST_NUMBERED));
    this.#board.lay(size, size, 0, squares, this.#search, this.#ends, this.#moves);
  }

  #point(square) {
    return centre([(square - 1) % this.#size, Math.floor((square - 1) / this.#size)]);
  }
}
