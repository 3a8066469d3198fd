// The cave: percepts on the visited squares, and verdicts over the risk map on the others.

import { Board, CELL, label, legend } from "../shared/board.js";
import { fill, range, s } from "../shared/dom.js";
import { percent } from "../shared/wording.js";

const SIGNS = { safe: "✓", unsafe: "", deadly: "✕", "": "–" };
const GOLD = { golden: "◆", promising: "◇" };
const ZOOMED_PIXELS = 76;
// The longest sides at which a square has room for words, and for a sign and a percentage.
export const LARGEST_WORDED = 5;
const LARGEST_FIGURED = 12;

/** How much each square says: "words", "figures" or "signs". */
export function detailOf({ width, height }, isZoomed) {
  const side = Math.max(width, height);
  return isZoomed || side <= LARGEST_WORDED
    ? "words"
    : side <= LARGEST_FIGURED
      ? "figures"
      : "signs";
}

const tile = (x = -CELL / 2, y = x) => s("rect", { x, y, width: CELL, height: CELL });

/** What a square shows, around its centre. */
function marks({ sensed, danger, gold, risk }, detail) {
  const initials = sensed?.map((name) => name[0].toUpperCase());
  if (detail === "signs") {
    if (gold === "golden" && danger !== "deadly") return label("sign.gold", [0, 0], GOLD.golden);
    if (sensed) return label("sign", [0, 0], initials.length > 1 ? "✱" : (initials[0] ?? "•"));
    // Most of a large cave is unsafe, and a sign on all of it would hide the rest.
    return danger !== undefined && danger !== "unsafe" && label("sign", [0, 0], SIGNS[danger]);
  }
  const heap = gold && label(`heap.${gold}`, [35, -33], GOLD[gold]);
  if (detail === "figures") {
    if (sensed) return [label("initials", [0, 0], initials.join("") || "•"), heap];
    return [
      danger !== undefined && label("verdict", [0, -18], SIGNS[danger] || "?"),
      risk !== undefined && label("risk", [0, 24], risk),
      heap,
    ];
  }
  if (sensed) {
    const words = sensed.length ? sensed : ["calm"];
    const top = -(words.length - 1) * 10;
    return [words.map((word, index) => label("percept", [0, top + index * 20], word)), heap];
  }
  return [
    danger !== undefined && label("verdict", [0, -8], `${SIGNS[danger]} ${danger}`.trim()),
    risk !== undefined && label("risk", [0, 18], risk),
    heap,
  ];
}

export function caveLegend(detail) {
  const sample = (kind, sign, heat = 0) => {
    const square = s(`g.square.${kind}`, tile(), sign && label("sign", [0, 0], sign));
    square.style.setProperty("--risk", heat);
    return square;
  };
  return legend([
    detail === "words"
      ? ["visited", sample("visited")]
      : [
          `visited: Breeze, Stench, ${detail === "signs" ? "✱ several" : "Glitter"}`,
          sample("visited", "B"),
        ],
    ["safe", sample("safe", SIGNS.safe)],
    ["unsafe, shaded by risk", sample("unsafe", detail === "figures" && "?", 0.5)],
    ["deadly", sample("deadly", SIGNS.deadly)],
    ...(detail !== "signs" ? [["promising", label("sign.gold", [0, 0], GOLD.promising)]] : []),
    ["golden", label("sign.gold", [0, 0], GOLD.golden)],
  ]);
}

export class CaveMap {
  #board;
  #layout = "";
  #height = 0;
  #width = 0;
  #squares = [];
  #game = s("g.marks");
  #outlines = s("g.marks");

  constructor({ name, onPick, onKey, onPoint }) {
    const square = ([column, row]) => [column + 1, this.#height - row];
    this.#board = new Board({
      kind: "cave",
      name,
      describe: (cell) => this.#describe(square(cell)),
      onPick: (cell) => onPick(square(cell)),
      onKey: (key, cell) => onKey(key, square(cell)),
      onPoint: (cell) => onPoint(cell ? this.#describe(square(cell)) : ""),
    });
    this.element = this.#board.element;
  }

  /** `verdicts` and `risks` are replies, and are absent until they come. */
  show({ width, height, percepts }, { verdicts, risks, isZoomed, detail }) {
    this.#lay(width, height, isZoomed, detail);
    const told = new Map(percepts.map(([x, y, sensed]) => [(y - 1) * width + x - 1, sensed]));
    this.#squares.forEach((square, index) => {
      const chance = risks?.risk[index];
      const facts = {
        sensed: told.get(index)?.split(" ").filter(Boolean),
        danger: verdicts?.danger[index],
        gold: verdicts?.gold[index],
        risk: chance === undefined ? chance : (risks.samples ? "~" : "") + percent(chance),
      };
      // Few squares change at a click, and only those are drawn again.
      const look = JSON.stringify(facts);
      if (look === square.look) return;
      Object.assign(square, { look, facts });
      square.element.setAttribute(
        "class",
        `square ${facts.sensed ? "visited" : (facts.danger ?? "")}`,
      );
      square.element.style.setProperty("--risk", (chance ?? 0).toFixed(2));
      // The tile stays in place: a click is lost if what the button went down on is taken out.
      while (square.element.children.length > 1) square.element.lastChild.remove();
      square.element.append(...[marks(facts, detail)].flat(Infinity).filter(Boolean));
    });
  }

  /** The player and, once the game has ended, what was hidden. */
  showGame(game) {
    const token = (kind, sign, [x, y], across, down) => {
      // In a large cave a token takes its whole square, or it could not be seen.
      const [apart, scale] = this.#board.svg.dataset.detail === "signs" ? [0, 3.4] : [1, 1];
      const at = [
        (x - 0.5) * CELL + across * apart,
        (this.#height - y + 0.5) * CELL + down * apart,
      ];
      const place = { "data-square": `${x},${y}`, transform: `translate(${at}) scale(${scale})` };
      return s(`g.token.${kind}`, place, s("circle", { r: 13 }), label("", [0, 0], sign));
    };
    const hidden = game?.hidden;
    fill(
      this.#game,
      game && token("you", "@", game.at, -32, -32),
      hidden && [
        hidden.pits.map((square) => token("pit", "P", square, -36, 36)),
        token("wumpus", "W", hidden.wumpus, 36, 36),
        token("prize", "G", hidden.gold, 32, -32),
      ],
    );
  }

  goTo([x, y]) {
    this.#board.goTo([x - 1, this.#height - y]);
  }

  outline({ chosen, grounds = [], clash = [], waiting = [] }) {
    const frame = (kind, [x, y]) => {
      const [left, top] = [(x - 1) * CELL, (this.#height - y) * CELL];
      return s(
        `g.outline.${kind}`,
        { "data-square": `${x},${y}` },
        s("rect", { x: left + 3, y: top + 3, width: CELL - 6, height: CELL - 6, rx: 4 }),
        kind === "clash" && [
          s("circle", { cx: left + 17, cy: top + 17, r: 10 }),
          label("", [left + 17, top + 17], "!"),
        ],
      );
    };
    fill(
      this.#outlines,
      grounds
        .filter((square) => String(square) !== String(chosen))
        .map((square) => frame("ground", square)),
      waiting.map((square) => frame("waiting", square)),
      chosen && frame("chosen", chosen),
      clash.map((square) => frame("clash", square)),
    );
  }

  #lay(width, height, isZoomed, detail) {
    const layout = String([width, height, isZoomed]);
    if (layout === this.#layout) return;
    [this.#layout, this.#width, this.#height] = [layout, width, height];
    this.#squares = range(width * height).map((index) => {
      const [x, y] = [(index % width) + 1, Math.floor(index / width) + 1];
      const transform = `translate(${(x - 0.5) * CELL} ${(height - y + 0.5) * CELL})`;
      return { element: s("g.square", { transform, "data-square": `${x},${y}` }, tile()) };
    });
    const size = isZoomed ? 20 : Math.max(width, height) * 2.5 + 3;
    const numbered = (count) =>
      range(count + 1).filter((at) => at > 0 && (detail !== "signs" || at === 1 || at % 5 === 0));
    const axes = s(
      "g.axes",
      { "font-size": size },
      numbered(width).map((x) => label("axis", [(x - 0.5) * CELL, height * CELL + size], x)),
      numbered(height).map((y) => label("axis", [-size, (height - y + 0.5) * CELL], y)),
    );
    // Zoomed in, the axes are out of sight, so each square says where it is.
    const places = range(isZoomed ? width * height : 0).map((index) => {
      const [x, y] = [(index % width) + 1, Math.floor(index / width) + 1];
      return label("coordinates", [(x - 1) * CELL + 6, (height - y) * CELL + 13], `${x},${y}`);
    });
    this.#board.svg.dataset.detail = detail;
    this.#board.lay(
      width,
      height,
      size * 1.7,
      this.#squares.map((each) => each.element),
      axes,
      s("g.marks", places),
      this.#outlines,
      this.#game,
    );
    this.#board.svg.style.width = isZoomed ? `${width * ZOOMED_PIXELS}px` : "";
    this.element.classList.toggle("zoomed", isZoomed);
    this.#board.centreCursor();
  }

  #describe([x, y]) {
    const { sensed, danger, gold, risk } = this.#squares[(y - 1) * this.#width + x - 1].facts;
    const words = sensed ? ["visited", ...sensed] : [danger, risk && `risk ${risk}`];
    return [`(${x},${y})`, ...words, gold].filter(Boolean).join(", ");
  }
}
