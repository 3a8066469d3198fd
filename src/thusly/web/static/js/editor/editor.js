// The editor: a text area over a coloured copy of its text. It edits one file's `Work`, whose
// history takes the place of the browser's, as that cannot tell one file from another.

import { h, reveal } from "../shared/dom.js";
import { undoKey } from "../shared/undo.js";
import { bracketMarks } from "./brackets.js";
import { Completion } from "./completion.js";
import { FindBar } from "./find.js";
import { indent, newLine, outdent, toggleComment } from "./indent.js";
import { Sheet } from "./sheet.js";

// Keys of one kind that follow each other within this time are undone together.
const RUN_MS = 1000;
const RUNS = [
  "insertText",
  "insertCompositionText",
  "deleteContentBackward",
  "deleteContentForward",
];

export class Editor {
  #listener;
  #key;
  #work;
  #run = null;
  #places = new Map();
  #letsTabOut = false;
  #sheet = new Sheet();
  #input = h("textarea", {
    "aria-label": "Rules",
    "aria-description": "Tab indents. To leave the editor, press Escape and then Tab.",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  });
  #completion = new Completion(this.#input, this.#sheet, (edit) => this.edit(edit));
  #box = h(
    "div.editor.code",
    h("div.sheet", this.#sheet.element, this.#input),
    this.#completion.element,
  );
  findBar = new FindBar(this.#input, this.#sheet, this);
  elements = [this.findBar.element, this.#box];

  /** The listener hears `onEdit()` and `onHistoryEnd()`, and gives the program's `texts()`. */
  constructor(listener) {
    this.#listener = listener;
    const on = (name, handler) => this.#input.addEventListener(name, handler);
    on("input", (event) => this.#typed(event));
    on("keydown", (event) => this.#press(event));
    on("beforeinput", (event) => {
      const way = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
      if (way) event.preventDefault();
      if (way && document.activeElement === this.#input) this.travel(way);
    });
    for (const name of ["blur", "pointerdown"]) on(name, () => this.#interrupt());
    for (const name of ["keyup", "click"]) on(name, () => this.#markBrackets());
    this.#box.addEventListener("wheel", () => this.#completion.close(), { passive: true });
  }

  /** Shows a file, at the place where it was left, or follows a change that was made elsewhere. */
  show(key, work) {
    const here = [this.#input.selectionStart, this.#input.selectionEnd, this.#box.scrollTop];
    this.#places.set(this.#key, here);
    const isShown = key === this.#key && work.text === this.#input.value;
    [this.#key, this.#work] = [key, work];
    if (isShown) return;
    const [from, to, top] = this.#places.get(key) ?? [0, 0, 0];
    this.#interrupt();
    this.#input.value = work.text;
    this.#input.setSelectionRange(from, to);
    this.#draw();
    this.#box.scrollTop = top;
  }

  mark(problems) {
    this.#sheet.markProblems(problems);
  }

  focus() {
    this.#input.focus({ preventScroll: true });
  }

  /** Puts the caret at a place. Nothing is selected, so the next key overwrites nothing. */
  goTo(line, column = 1) {
    const offset = this.#sheet.offsetOf(line, column);
    this.focus();
    this.#input.setSelectionRange(offset, offset);
    this.#box.scrollIntoView({ block: "nearest" });
    this.reveal(offset, 80);
    const to = this.#sheet.offsetOf(line, Infinity);
    this.#sheet.decorate("caret", [{ from: offset, to, kind: "found" }]);
  }

  reveal(offset, margin = 30) {
    reveal(this.#box, this.#sheet.element.children[this.#sheet.lineAt(offset)], margin);
  }

  /** One step to undo. The caret goes after the new text, unless a `selection` is given. */
  edit({ from, to, text, selection }) {
    this.#interrupt();
    this.#input.setRangeText(text, from, to, "end");
    if (selection) this.#input.setSelectionRange(...selection);
    this.#work.change(this.#input.value);
    this.#changed();
    this.reveal(this.#input.selectionEnd);
  }

  /** The way is "undo" or "redo". */
  travel(way) {
    const splice = this.#work[way]();
    if (!splice) return way === "undo" && this.#work.history.isCut && this.#listener.onHistoryEnd();
    this.#interrupt();
    const caret = splice.at + splice.added.length;
    this.#input.value = this.#work.text;
    this.#input.setSelectionRange(caret, caret);
    this.#changed();
    this.reveal(caret);
  }

  #typed({ inputType, data }) {
    const [now, last] = [performance.now(), this.#run];
    const isKey = RUNS.includes(inputType) && (inputType !== "insertText" || data?.length === 1);
    const joinsLast = isKey && last?.inputType === inputType && now - last.time < RUN_MS;
    this.#work.change(this.#input.value, { joinsLast });
    this.#run = isKey ? { inputType, time: now } : null;
    this.#changed();
    if (isKey && inputType === "insertText") this.#completion.offer(this.#listener.texts);
    else this.#completion.close();
  }

  #press(event) {
    const { key, shiftKey, altKey, isComposing } = event;
    const isCommand = event.ctrlKey || event.metaKey;
    if (isComposing || key === "Shift") return;
    const letsTabOut = this.#letsTabOut;
    this.#letsTabOut = key === "Escape";
    if (this.#completion.press(event)) return event.preventDefault();
    if (/^(Arrow|Home|End|Page)/.test(key)) this.#interrupt();
    const edit = (make) =>
      this.edit(make(this.#sheet, this.#input.selectionStart, this.#input.selectionEnd));
    if (undoKey(event)) this.travel(undoKey(event));
    else if (altKey) return;
    else if (key === "Tab" && !isCommand && !letsTabOut) edit(shiftKey ? outdent : indent);
    else if (key === "Enter" && !isCommand) edit(newLine);
    else if (key === "/" && isCommand) edit(toggleComment);
    else if (key === " " && event.ctrlKey)
      this.#completion.offer(this.#listener.texts, { isAsked: true });
    else return;
    event.preventDefault();
  }

  /** Ends a run of typing. */
  #interrupt() {
    this.#run = null;
    this.#completion.close();
    this.#sheet.decorate("caret", []);
  }

  #changed() {
    this.#draw();
    this.#listener.onEdit();
  }

  #draw() {
    this.#sheet.show(this.#input.value);
    this.#markBrackets();
    this.findBar.update();
  }

  #markBrackets() {
    const { selectionStart, selectionEnd } = this.#input;
    const marks = selectionStart === selectionEnd ? bracketMarks(this.#sheet, selectionStart) : [];
    this.#sheet.decorate("brackets", marks);
  }
}
