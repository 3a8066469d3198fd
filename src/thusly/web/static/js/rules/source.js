// The left half of the page: choosing a program, editing its files, and checking them.

import { Editor } from "../editor/editor.js";
import { button } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { lastName, loadButton } from "../shared/files.js";
import { note, showProblems } from "../shared/problems.js";
import { END_OF_HISTORY } from "../shared/undo.js";
import { fileCommands } from "./commands.js";

const CHECK_AFTER_MS = 350;

export class Source {
  #programs;
  #listener;
  #sendCheck;
  #timer;
  #checked = "";
  #found = [];
  #optional = [];
  #editor = new Editor({
    onEdit: () => this.#edited(),
    onHistoryEnd: () => this.say([END_OF_HISTORY]),
    texts: () => this.texts.map(({ text }) => text),
  });
  #menu = h("select", { onchange: () => this.open(this.#programs.find(this.#menu.value)) });
  #tabs = h("div.tabs");
  #boardLink = h("a", "See the board");
  #problems = h("div.problems.checked", { "aria-live": "polite" });
  #notes = h("div.problems", { role: "alert" });
  #behind = h("div.problems", { role: "alert" });
  #undo = button("Undo", () => this.undo(), "small");
  #redo = button("Redo", () => this.#editor.travel("redo"), "small");

  /** The listener hears `onOpen(program)`, `onEdit()` and `onCheck(reply)`. */
  constructor(context, listener) {
    [this.#programs, this.#listener] = [context.programs, listener];
    this.#sendCheck = context.engine.channel();
    const commands = (this.commands = fileCommands(context, this));
    const when = (isUseful, element) => (this.#optional.push([isUseful, element]), element);
    const isEdited = () => this.#work.text !== this.#programs.original(this.file);
    const tools = h(
      "div.toolbar",
      h("label.field", h("span", "Program"), this.#menu),
      h("span.spring"),
      h(
        "div.row",
        when(() => this.program.isOwn && !this.program.isClosed, button("Close", commands.close)),
        when(() => this.program.isClosed, button("Delete", commands.destroy)),
        button("New", commands.create),
        loadButton("Load", commands.load, { multiple: true }),
        button("Save", commands.save),
      ),
    );
    const fileTools = h(
      "div.row.file-tools",
      when(isEdited, h("span.badge", "edited")),
      when(() => this.program.world, this.#boardLink),
      when(isEdited, button("Revert", commands.revert, "small")),
      when(() => this.file.isOwn, button("Rename", commands.rename, "small")),
      when(
        () => this.file.isOwn && this.program.files.length > 1,
        button("Remove", commands.removeFile, "small"),
      ),
      when(() => !this.program.world, button("Add file", commands.addFile, "small")),
      this.#undo,
      this.#redo,
      button("Find", () => this.find(), "small"),
    );
    const card = h(
      "section.card",
      h("header", this.#tabs, fileTools),
      this.#editor.elements,
      this.#problems,
    );
    this.element = h("div.source", tools, this.#notes, this.#behind, card);
  }

  /** Each file's `name` and present `text`. */
  get texts() {
    return this.#programs.texts(this.program);
  }

  get #work() {
    return this.#programs.work(this.file);
  }

  open(program, fileKey) {
    if (!program) return this.refresh();
    const isOther = program.id !== this.program?.id;
    this.program = program;
    this.file = program.files.find(({ key }) => key === fileKey) ?? program.files[0];
    this.say([]);
    if (isOther) {
      [this.#found, this.#checked] = [[], ""];
      fill(this.#problems);
      this.#listener.onOpen(program);
    }
    this.refresh();
  }

  /** Shows what storage now holds, which another tab may have changed. */
  refresh() {
    this.program = this.#programs.find(this.program.id) ?? this.program;
    const { id, files, world } = this.program;
    this.file = files.find(({ key }) => key === this.file.key) ?? files[0];
    const groups = Map.groupBy(this.#programs.all, (each) => each.group);
    const option = (each) => h("option", { value: each.id }, each.title);
    const optgroup = ([label, each]) => h("optgroup", { label }, each.map(option));
    fill(this.#menu, [...groups].map(optgroup)).value = id;
    this.#boardLink.href = `#${world}`;
    const tab = ({ key, name }) => {
      const element = button(
        lastName(name),
        () => (this.open(this.program, key), this.focus()),
        "tab",
      );
      element.ariaCurrent = key === this.file.key ? "true" : null;
      return element;
    };
    fill(this.#tabs, files.map(tab));
    this.#editor.show(this.file.key, this.#work);
    this.mark();
    this.#showBehind();
    this.#showTools();
    this.#checkSoon(this.#checked ? CHECK_AFTER_MS : 0);
  }

  /** A function that shows a place, if it is in this program. */
  goTo = ({ file, line, column }) => {
    const { key } = this.program.files.find(({ name }) => name === file) ?? {};
    if (!key || !line) return null;
    return () => {
      this.open(this.program, key);
      this.#editor.goTo(line, column ?? 1);
    };
  };

  /** Marks the mistakes of a run beside those that checking found. */
  mark(problems = []) {
    this.#editor.mark([...this.#found, ...problems].filter(({ file }) => file === this.file.name));
  }

  /** Shows notes until the next edit. */
  say(notes, retry) {
    showProblems(this.#notes, notes, { retry });
  }

  /** Gives the file another text, as one step to undo. */
  replace(text) {
    this.#work.change(text);
    this.refresh();
    this.focus();
  }

  undo() {
    this.#editor.travel("undo");
  }

  find() {
    this.#editor.findBar.open();
  }

  focus() {
    this.#editor.focus();
  }

  #showTools() {
    for (const [isUseful, element] of this.#optional) element.hidden = !isUseful();
    const { canUndo, canRedo, isCut } = this.#work.history;
    [this.#undo.disabled, this.#redo.disabled] = [!canUndo && !isCut, !canRedo];
  }

  #showBehind() {
    const choice = (file) => {
      const work = this.#programs.work(file);
      const settle = (text) => {
        work.catchUp();
        work.change(text);
        this.open(this.program, file.key);
      };
      const where = this.program.id.startsWith("opened:") ? "on disk" : "where it came from";
      const message = `\`${lastName(file.name)}\` has changed ${where} since you edited it here`;
      return note(message, {
        "Take the new file": () => settle(file.text),
        "Keep my edits": () => settle(work.text),
      });
    };
    const behind = this.program.files.filter((file) => this.#programs.work(file).isBehind);
    showProblems(this.#behind, behind.map(choice));
  }

  #edited() {
    const wasClosed = this.#programs.find(this.program.id)?.isClosed ?? this.#menu.value === "";
    this.program = this.#programs.keepOpen(this.program);
    this.say([]);
    if (wasClosed) return this.refresh();
    this.#showTools();
    this.#checkSoon(CHECK_AFTER_MS);
  }

  #checkSoon(delay) {
    this.#listener.onEdit();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), delay);
  }

  async #check() {
    const { texts } = this;
    const asked = JSON.stringify(texts);
    if (asked === this.#checked) return;
    this.#checked = asked;
    const reply = await this.#sendCheck("rules/check", { files: texts });
    if (!reply || asked !== this.#checked) return;
    // Its places are those of a text that has since changed, and the next check is on its way.
    const isLate = asked !== JSON.stringify(this.texts);
    if (isLate || reply.problems[0]?.canRetry) this.#checked = "";
    if (isLate) return;
    this.#found = reply.problems;
    this.mark();
    const options = { goTo: this.goTo, retry: () => this.#check() };
    if (this.#found.length) showProblems(this.#problems, this.#found, options);
    else fill(this.#problems, h("p.aside", "✓ No mistakes found"));
    this.#listener.onCheck(reply);
  }
}
