// Work: a text or a board that the user made, with its undo history.
//
// It is read from storage at each use and written only when it changes, so no tab holds an old copy
// that could overwrite a newer one.

import { everyTab, ownTab } from "./store.js";

// The browser's storage is small, so a history keeps only so many characters, and its last step.
const HISTORY_ROOM = 150_000;
const STEP_OVERHEAD = 40;

/** The one splice that turns a text into another. */
export function difference(before, after) {
  const common = Math.min(before.length, after.length);
  let [at, tail] = [0, 0];
  while (at < common && before[at] === after[at]) at++;
  while (at + tail < common && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (text) => text.slice(at, text.length - tail);
  return { at, removed: middle(before), added: middle(after) };
}

const applied = (text, { at, removed, added }) =>
  text.slice(0, at) + added + text.slice(at + removed.length);
const inverse = ({ at, removed, added }) => ({ at, removed: added, added: removed });

/** A short stand-in for a text: its length and its FNV-1a hash. */
export function fingerprint(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return `${text.length}-${(hash >>> 0).toString(36)}`;
}

function changed(record, text, joinsLast) {
  const past = [...record.past];
  const from = joinsLast && past.length ? applied(record.text, inverse(past.pop())) : record.text;
  if (from !== text) past.push(difference(from, text));
  let room = HISTORY_ROOM;
  const isTooOld = ({ removed, added }) =>
    (room -= removed.length + added.length + STEP_OVERHEAD) < 0;
  const cut = past.slice(0, -1).findLastIndex(isTooOld) + 1;
  return { ...record, text, past: past.slice(cut), future: [], isCut: record.isCut || cut > 0 };
}

export class Work {
  #name;
  #original;
  #base;
  #areas;

  /**
   * `original` is the text until it is changed. Work that `follows` it takes up a new original, as
   * of a file on disk, unless it was edited. Work `perTab` is this tab's own, and starts new tabs.
   */
  constructor(name, original, { follows = false, perTab = false } = {}) {
    [this.#name, this.#original] = [name, original];
    this.#base = follows ? fingerprint(original) : undefined;
    this.#areas = perTab ? [ownTab, everyTab] : [everyTab];
    if (perTab) ownTab.write(name, this.#read());
  }

  get text() {
    return this.#read().text;
  }

  /** `isCut` says that older steps were given up for room. */
  get history() {
    const { past, future, isCut } = this.#read();
    return { canUndo: past.length > 0, canRedo: future.length > 0, isCut: Boolean(isCut) };
  }

  /** Whether the edits were made to an earlier original. */
  get isBehind() {
    return this.#read().base !== this.#base;
  }

  /** Takes note of the present original, and keeps the edits. */
  catchUp() {
    this.#write({ ...this.#read(), base: this.#base });
  }

  /** A change that `joinsLast` is undone together with the one before it. */
  change(text, { joinsLast = false } = {}) {
    const record = this.#read();
    if (text !== record.text) this.#write(changed(record, text, joinsLast));
  }

  /** Gives the splice that it made, or null if there is nothing to undo. */
  undo() {
    return this.#travel("past", "future");
  }

  redo() {
    return this.#travel("future", "past");
  }

  forgetHistory() {
    this.#write({ ...this.#read(), past: [], future: [] });
  }

  #travel(from, to) {
    const record = this.#read();
    const step = record[from].pop();
    if (!step) return null;
    const splice = inverse(step);
    record[to].push(splice);
    this.#write({ ...record, text: applied(record.text, splice) });
    return splice;
  }

  #read() {
    const isWhole = (each) =>
      typeof each?.text === "string" && Array.isArray(each.past) && Array.isArray(each.future);
    const [text, base] = [this.#original, this.#base];
    const record = this.#areas.map((area) => area.read(this.#name)).find(isWhole);
    if (!record) return { text, base, past: [], future: [] };
    if (record.base === base) return record;
    if (record.text === text) return { ...record, base };
    return fingerprint(record.text) === record.base ? { ...changed(record, text), base } : record;
  }

  #write(record) {
    const smaller = { ...record, past: [], future: [], isCut: true };
    for (const area of this.#areas) area.write(this.#name, record, smaller);
  }
}

/** Work that is a board: a plain object, of which `accepts` knows the shape. */
export class BoardWork extends Work {
  #original;

  constructor(page, original, accepts, options) {
    super(`board:${page}`, JSON.stringify(original), options);
    this.#original = original;
    this.accepts = (board) => board?.constructor === Object && accepts(board);
  }

  get value() {
    try {
      const board = JSON.parse(this.text);
      return this.accepts(board) ? board : this.#original;
    } catch {
      return this.#original;
    }
  }

  /** Changes the given fields. */
  set(fields) {
    const board = Object.entries(this.value).map(([name, value]) => [name, fields[name] ?? value]);
    this.change(JSON.stringify(Object.fromEntries(board)));
  }
}

export const isWithin = (least, most) => (number) =>
  Number.isInteger(number) && number >= least && number <= most;

/** Whether the value is a list with an item for each test, which passes it. */
export const isRow =
  (...tests) =>
  (row) =>
    Array.isArray(row) && row.length === tests.length && tests.every((test, at) => test(row[at]));
