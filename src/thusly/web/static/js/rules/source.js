// The left half of the page: choosing a program, editing its files, and checking them.

import { button } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { download, loadButton, upload } from "../shared/files.js";
import { showProblems } from "../shared/problems.js";
import { Editor } from "./editor.js";

const CHECK_AFTER_MS = 350;
const lastName = (path) => path.split(/[\\/]/).at(-1);

export class Source {
  #server;
  #programs;
  #listener;
  #sendCheck;
  #timer;
  #fileIndex = 0;
  #found = [];
  #editor = new Editor((text) => this.#edit(text));
  #menu = h("select", { onchange: () => this.open(this.#programs.find(this.#menu.value)) });
  #tabs = h("div.tabs");
  #edited = h("span.badge", "edited");
  #boardLink = h("a", "See the board");
  #problems = h("div.problems.checked", { "aria-live": "polite" });
  #refusal = h("div.problems", { role: "alert" });
  #revertButton = button("Revert", () => this.#revert());
  #closeButton = button("Close", () => this.#close());

  /** The listener hears `onOpen(program)`, `onEdit()` and `onCheck(reply)`. */
  constructor(server, programs, listener) {
    [this.#server, this.#programs, this.#listener] = [server, programs, listener];
    this.#sendCheck = server.channel();
    programs.addEventListener("edited", () => {
      this.#showFile(this.#fileIndex);
      this.#checkSoon();
    });
    const tools = h(
      "div.toolbar",
      h("label.field", h("span", "Program"), this.#menu),
      h("span.spring"),
      h(
        "div.row",
        this.#revertButton,
        this.#closeButton,
        button("New", () => this.open(programs.add("new.rules", ""))),
        loadButton("Load", (file) => this.#load(file)),
        button("Save", () => download(lastName(this.#file.name), this.#file.text)),
      ),
    );
    const header = h("header", this.#tabs, h("span.edit-link", this.#edited, this.#boardLink));
    this.element = h(
      "div.source",
      tools,
      this.#refusal,
      h("section.card", header, this.#editor.element, this.#problems),
    );
  }

  get files() {
    return this.#programs.files(this.program);
  }

  get #file() {
    return this.files[this.#fileIndex];
  }

  open(program) {
    this.program = program;
    const groups = Map.groupBy(this.#programs.all, (each) => each.group);
    const option = ({ id, title }) => h("option", { value: id }, title);
    fill(
      this.#menu,
      [...groups].map(([label, each]) => h("optgroup", { label }, each.map(option))),
    );
    this.#menu.value = program.id;
    this.#boardLink.hidden = !program.world;
    this.#boardLink.href = `#${program.world}`;
    this.#closeButton.hidden = !this.#programs.isAdded(program);
    const tab = ({ name }, index) => button(lastName(name), () => this.#showFile(index), "tab");
    fill(this.#tabs, program.files.map(tab));
    this.#found = [];
    fill(this.#problems);
    fill(this.#refusal);
    this.#showFile(0);
    this.#listener.onOpen(program);
    this.#check();
  }

  /** A function that shows a place, if it is in this program. */
  goTo = ({ file, line, column }) => {
    const index = this.program.files.findIndex(({ name }) => name === file);
    if (index < 0 || !line) return null;
    return () => {
      this.#showFile(index);
      this.#editor.goTo(line, column);
    };
  };

  /** Marks the mistakes of a run beside those that checking found. */
  mark(problems = []) {
    this.#editor.mark([...this.#found, ...problems].filter(({ file }) => file === this.#file.name));
  }

  #showFile(index) {
    this.#fileIndex = index;
    [...this.#tabs.children].forEach((tab, at) => (tab.ariaCurrent = at === index ? "true" : null));
    this.#editor.show(this.#file.text);
    this.mark();
    this.#showEdited();
  }

  #showEdited() {
    const isEdited = this.#file.text !== this.program.files[this.#fileIndex].text;
    this.#edited.hidden = this.#revertButton.hidden = !isEdited;
  }

  #edit(text) {
    this.#programs.edit(this.program, this.#fileIndex, text);
    this.#showEdited();
    fill(this.#refusal);
    this.#checkSoon();
  }

  #checkSoon() {
    this.#listener.onEdit();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), CHECK_AFTER_MS);
  }

  async #check() {
    const reply = await this.#sendCheck("rules/check", { files: this.files });
    if (!reply) return;
    this.#found = reply.problems;
    this.mark();
    if (this.#found.length) showProblems(this.#problems, this.#found, this.goTo);
    else fill(this.#problems, h("p.aside", "✓ No mistakes found"));
    this.#listener.onCheck(reply);
  }

  async #load(file) {
    const reply = await upload(this.#server, "rules/open", file);
    if (reply.problems) showProblems(this.#refusal, reply.problems);
    else this.open(this.#programs.add(reply.name, reply.text));
  }

  #revert() {
    if (!confirm(`Throw away your changes to ${lastName(this.#file.name)}?`)) return;
    const { text } = this.program.files[this.#fileIndex];
    this.#editor.show(text);
    this.#edit(text);
  }

  #close() {
    if (this.#programs.isEdited(this.program) && !confirm("Throw away your changes?")) return;
    this.#programs.remove(this.program);
    this.open(this.#programs.all[0]);
  }
}
