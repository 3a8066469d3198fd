// The city's streets, each with a lane for either direction, and a search drawn on them.

import { arrow, Board, CELL, centre, label, legend } from "../shared/board.js";
import { fill, range, s } from "../shared/dom.js";

const WAYS = { n: [1, 0], e: [0, 1], s: [-1, 0], w: [0, -1] };
const ANGLES = { n: -90, e: 0, s: 90, w: 180 };
const KEYS = { arrowup: "n", arrowright: "e", arrowdown: "s", arrowleft: "w" };
const LANE = 11;

const barrier = (x, y) => [
  arrow("closed", [x - 26, y], [x + 12, y], { gap: 0, head: 18 }),
  s("rect.barrier", { x: x + 13, y: y - 12, width: 9, height: 26, rx: 2 }),
];
const landmark = (kind, [x, y]) =>
  s(
    `g.landmark.${kind}`,
    kind === "start"
      ? s("circle", { cx: x, cy: y, r: 27 })
      : s("rect", { x: x - 25, y: y - 25, width: 50, height: 50, rx: 9 }),
    label("", [x, y], kind[0].toUpperCase()),
  );
const enlarged = (...shapes) => s("g", { transform: "scale(1.8)" }, shapes);

export const cityLegend = () =>
  legend([
    ["start", enlarged(landmark("start", [0, 0]))],
    ["goal", enlarged(landmark("goal", [0, 0]))],
    ["closed this way", enlarged(barrier(0, 0))],
    ["explored", enlarged(s("circle.explored", { r: 17 }))],
    ["frontier", enlarged(s("circle.waiting", { r: 15 }))],
    ["route", enlarged(arrow("route", [-27, 0], [27, 0], { gap: 0, head: 22 }))],
  ]);

/** The dblock from one position to another, if they are neighbours. */
export function dblockBetween(from, to) {
  const leads = ([, [north, east]]) => from[0] + north === to[0] && from[1] + east === to[1];
  const way = from && to && Object.entries(WAYS).find(leads);
  return way ? [...from, way[0]] : null;
}

export class CityMap {
  #avenues;
  #closed = [];
  #fixed = s("g.marks");
  #ends = s("g.marks");
  #search = s("g.marks");

  /** `onPlace(position, end)` has an `end` only where a key chose it. */
  constructor(avenues, { onToggle, onPlace }) {
    this.#avenues = avenues;
    const side = avenues.length;
    const position = ([column, row]) => [side - 1 - row, column];
    const board = new Board({
      kind: "city",
      name: "City map. Arrows move, S and G place the start and the goal, Shift and an arrow close or open a block.",
      describe: (cell) => this.#describe(position(cell)),
      onPick: (cell, target) => {
        if (target?.dblock) onToggle(target.dblock);
        else if (!target || target.matches(".crossing")) onPlace(position(cell));
      },
      onKey: (key, cell) => {
        const dblock = [...position(cell), KEYS[key]];
        if (key === "s" || key === "g") onPlace(position(cell), key === "s" ? "start" : "goal");
        else if (!KEYS[key]) return false;
        else if (this.#isOnGrid(dblock)) onToggle(dblock);
        return true;
      },
    });
    board.lay(
      side,
      side,
      24,
      this.#streets(),
      this.#targets(),
      this.#search,
      this.#fixed,
      this.#ends,
    );
    this.element = board.element;
  }

  showCity({ closed, start, goal }) {
    this.#closed = closed;
    const drawn = closed.filter((dblock) => this.#isOnGrid(dblock));
    fill(
      this.#fixed,
      drawn.map((dblock) => this.#along(dblock, barrier(CELL / 2, LANE))),
    );
    fill(this.#ends, landmark("goal", this.#point(goal)), landmark("start", this.#point(start)));
  }

  showSearch({
    explored = [],
    waiting = [],
    deadEnds = [],
    tried = [],
    driven = [],
    current,
  } = {}) {
    const dot = (kind, r, position) => {
      const [cx, cy] = this.#point(position);
      return s(`circle.${kind}`, { cx, cy, r });
    };
    const drive = () => arrow("route", [0, LANE], [CELL, LANE], { gap: 19, head: 24 });
    fill(
      this.#search,
      tried.map((dblock) => this.#along(dblock, s("line.tried", { x2: CELL }))),
      waiting.map((position) => dot("waiting", 13, position)),
      explored.map((position) => dot("explored", 13, position)),
      deadEnds.map((position) => label("dead-end", this.#point(position), "✕")),
      driven.map((dblock) => this.#along(dblock, drive())),
      current && dot("current", 38, current),
    );
  }

  #streets() {
    const side = this.#avenues.length;
    const [near, far] = [CELL / 2, (side - 0.5) * CELL];
    const lines = range(side).map((index) => {
      const at = near + index * CELL;
      return `M${near} ${at}H${far}M${at} ${near}V${far}`;
    });
    return [
      s("path.street", { d: lines.join("") }),
      s("path.centre-line", { d: lines.join("") }),
      range(side).map((street) => label("axis", [-6, this.#point([street, 0])[1]], street)),
      this.#avenues.map((name, at) => label("axis", [near + at * CELL, side * CELL + 6], name)),
    ];
  }

  #targets() {
    const side = range(this.#avenues.length);
    const positions = side.flatMap((street) => side.map((avenue) => [street, avenue]));
    const lanes = positions
      .flatMap((position) => Object.keys(WAYS).map((way) => [...position, way]))
      .filter((dblock) => this.#isOnGrid(dblock))
      .map((dblock) => {
        const name = this.name(dblock);
        // The lane takes its quarter of the houses too, which makes it large enough for a finger.
        const area = s(
          "path.lane",
          { d: "M0 0H100L50 50z", "data-dblock": name },
          s("title", name),
        );
        area.dblock = dblock;
        const hint = arrow("offer", [0, LANE], [CELL, LANE], { gap: 22, head: 20 });
        return this.#along(dblock, area, hint);
      });
    const crossings = positions.map((position) => {
      const [cx, cy] = this.#point(position);
      const name = this.name(position);
      return s("circle.crossing", { cx, cy, r: 27, "data-position": name }, s("title", name));
    });
    return [lanes, crossings];
  }

  /** Shapes that were drawn for an eastward block at the origin, moved to this one. */
  #along([street, avenue, way], ...shapes) {
    const transform = `translate(${this.#point([street, avenue])}) rotate(${ANGLES[way]})`;
    return s("g", { transform }, shapes);
  }

  #point([street, avenue]) {
    return centre([avenue, this.#avenues.length - 1 - street]);
  }

  #isOnGrid([street, avenue, way]) {
    const end = [street + WAYS[way][0], avenue + WAYS[way][1]];
    return end.every((at) => at >= 0 && at < this.#avenues.length);
  }

  name([street, avenue, ...way]) {
    return `(${[street, this.#avenues[avenue], ...way].join(" ")})`;
  }

  #describe([street, avenue]) {
    const closed = this.#closed.filter((dblock) => dblock[0] === street && dblock[1] === avenue);
    const ways = closed.map((dblock) => dblock[2]).join(", ");
    return `${this.name([street, avenue])}${ways && `, closed ${ways}`}`;
  }
}
