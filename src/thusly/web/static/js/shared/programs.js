// The programs on offer, with the user's edits. The editor writes them, and the boards read them.

import { remembered } from "./storage.js";

const SHARED = { shared: true };

/** All tabs share them. It sends `edited` when another tab has changed a program's text. */
export class Programs extends EventTarget {
  #offered;
  #added;
  #edits = new Map();

  constructor(offered) {
    super();
    this.#offered = offered;
    this.#changeAdded();
    addEventListener("storage", ({ key }) => {
      const id = key?.match(/^thusly\.edits\.(.*)/s)?.[1];
      if (this.#edits.delete(id)) this.dispatchEvent(new Event("edited"));
    });
  }

  get all() {
    return [...this.#offered, ...this.#added];
  }

  find(id) {
    return this.all.find((program) => program.id === id);
  }

  /** Each file's `name` and present `text`. */
  files(program) {
    const [{ texts }] = this.#editsOf(program);
    return program.files.map(({ name, text }, index) => ({ name, text: texts[index] ?? text }));
  }

  isEdited(program) {
    return this.files(program).some((file, index) => file.text !== program.files[index].text);
  }

  edit(program, index, text) {
    const [{ texts }, keep] = this.#editsOf(program);
    texts[index] = text === program.files[index].text ? null : text;
    keep({ texts });
    // Another tab may have closed it.
    if (program.id.startsWith("added:")) {
      const isThere = (added) => added.some(({ id }) => id === program.id);
      this.#changeAdded((added) => (isThere(added) ? added : [...added, program]));
    }
  }

  /** A file from the user's disk, under a title of its own. */
  add(name, text) {
    const same = this.#added.filter((program) => program.files[0].name === name).length;
    const title = same ? `${name} (${same + 1})` : name;
    const files = [{ name, text }];
    const program = {
      id: `added:${Date.now()}`,
      group: "Yours",
      title,
      files,
      verb: "ask",
      goal: "",
    };
    this.#changeAdded((added) => [...added, program]);
    return program;
  }

  isAdded(program) {
    return this.#added.some(({ id }) => id === program.id);
  }

  remove(program) {
    this.#editsOf(program)[1]({ texts: [] });
    this.#changeAdded((added) => added.filter(({ id }) => id !== program.id));
  }

  /** The one file of a world's rules. */
  world(name) {
    const program = this.find(`world:${name}`);
    return { ...this.files(program)[0], isEdited: this.isEdited(program) };
  }

  // The list is read afresh, as another tab may have added to it.
  #changeAdded(changed) {
    const [kept, keep] = remembered("added", { programs: [] }, SHARED);
    if (changed) keep({ programs: changed(kept.programs) });
    this.#added = kept.programs;
  }

  // Each program is kept apart, so that two tabs that edit different ones lose nothing.
  #editsOf({ id }) {
    if (!this.#edits.has(id)) {
      this.#edits.set(id, remembered(`edits.${id}`, { texts: [] }, SHARED));
    }
    return this.#edits.get(id);
  }
}
