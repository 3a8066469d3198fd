// The changes of a cave, and the queue in which they wait for the engine to accept them.
//
// A change is plain data: `{ tell: [x, y], sensed }`, `{ forget: [x, y] }` or `{ set: fields }`.
// The queue is stored, so a reload or a Stop loses no click.

import { everyTab, freshId } from "../storage/store.js";
import { BoardWork, isRow, isWithin } from "../storage/work.js";

const WAITING = "waiting:wumpus";
const SENSED = /^((breeze|stench|glitter)( |$)){0,3}$/;
export const TOOLS = { tell: "Tell", why: "Ask why", forget: "Forget" };
export const GLITTER = { same: "on the gold", adjacent: "beside it too" };

export const fits = (cave, [x, y]) => isWithin(1, cave.width)(x) && isWithin(1, cave.height)(y);
export const squareOf = (change) => change.tell ?? change.forget;

export function caveWork(largest) {
  const isSensed = (text) => typeof text === "string" && SENSED.test(text);
  const accepts = ({ width, height, glitter, percepts }) =>
    [width, height].every(isWithin(2, largest)) &&
    Object.keys(GLITTER).includes(glitter) &&
    Array.isArray(percepts) &&
    percepts.every(isRow(isWithin(1, width), isWithin(1, height), isSensed));
  const first = { width: 4, height: 4, glitter: "same", percepts: [[1, 1, ""]] };
  return new BoardWork("wumpus", first, accepts);
}

export function changed(cave, change) {
  const next = { ...cave, ...change.set };
  const percepts = next.percepts.filter((told) => fits(next, told));
  const square = squareOf(change);
  if (square && fits(next, square)) {
    const at = percepts.findIndex(([x, y]) => x === square[0] && y === square[1]);
    const told = change.tell ? [[...square, change.sensed]] : [];
    percepts.splice(at < 0 ? percepts.length : at, 1, ...told);
  }
  return { ...next, percepts };
}

export function describe({ tell, sensed, forget }) {
  if (tell) return `${sensed.replaceAll(" ", " and ") || "calm"} at (${tell})`;
  return forget ? `forgetting (${forget})` : "that change of the cave";
}

export const waiting = {
  get all() {
    return everyTab.read(WAITING) ?? [];
  },
  add(change) {
    everyTab.write(WAITING, [...this.all, { ...change, id: freshId() }]);
  },
  remove({ id }) {
    const others = this.all.filter((each) => each.id !== id);
    everyTab.write(WAITING, others.length ? others : null);
  },
};
