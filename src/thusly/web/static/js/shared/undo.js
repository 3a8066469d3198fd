// Undo and Redo for a board.

import { button } from "./controls.js";

export const END_OF_HISTORY = {
  severity: "warning",
  message: "nothing earlier can be undone: the oldest changes were given up to make room",
};

/** `onTravel(notes)` hears each undo and redo. `pending` is for changes that are not yet work. */
export class UndoButtons {
  #undo = button("Undo", () => this.undo());
  #redo = button("Redo", () => this.redo());
  #work;
  #onTravel;
  #pending;

  constructor(work, onTravel, pending = { exist: () => false }) {
    [this.#work, this.#onTravel, this.#pending] = [work, onTravel, pending];
    this.elements = [this.#undo, this.#redo];
  }

  update() {
    const { canUndo, canRedo } = this.#work.history;
    this.#undo.disabled = !canUndo && !this.#pending.exist();
    this.#redo.disabled = !canRedo;
  }

  undo() {
    if (this.#pending.exist()) return this.#pending.dropLast();
    if (!this.#work.undo()) return;
    const { canUndo, isCut } = this.#work.history;
    this.#onTravel(isCut && !canUndo ? [END_OF_HISTORY] : []);
  }

  redo() {
    if (this.#work.redo()) this.#onTravel([]);
  }

  /** For the page's `keydown`. A field that is being typed in keeps its own undo. */
  press = (event) => {
    const way = undoKey(event);
    if (!way || event.target.matches("input[type=number], input.code")) return;
    event.preventDefault();
    this[way]();
  };
}

/** "undo" for Ctrl+Z, and "redo" for Ctrl+Shift+Z or Ctrl+Y. */
export function undoKey({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  if (!(ctrlKey || metaKey) || altKey) return undefined;
  return { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
}
