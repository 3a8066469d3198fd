// The programs: those that the catalogue offers, and the user's own. Each file's text is `Work`.

import { everyTab, freshId } from "./store.js";
import { Work } from "./work.js";

export const offeredKey = (id, name) => `${id}:${name}`;

/**
 * A program is `{ id, title, group, verb, goal, files }`, and a file `{ key, name }`. The user's own
 * have `isOwn`. Both are made afresh from storage, so compare them by `id` and `key`.
 */
export class Programs {
  #offered;
  #followers;

  constructor(offered) {
    this.offer(offered);
  }

  offer(offered) {
    this.#offered = offered;
    this.#followers = new Map();
  }

  get all() {
    const own = everyTab.names("program:own:").map((name) => name.slice("program:".length));
    const ids = [...this.#offered.map(({ id }) => id), ...own];
    return ids.map((id) => this.find(id)).filter(Boolean);
  }

  find(id) {
    const offered = this.#offered.find((program) => program.id === id);
    const kept = everyTab.read(`program:${id}`);
    const own = (kept?.files ?? []).map((file) => ({ ...file, isOwn: true }));
    if (offered) {
      const files = offered.files.map((file) => ({ ...file, key: offeredKey(id, file.name) }));
      return { ...offered, files: [...files, ...own] };
    }
    if (!kept?.title || !own.length) return undefined;
    const group = kept.isClosed ? "Closed" : "Yours";
    return { verb: "ask", goal: "", ...kept, id, group, files: own, isOwn: true };
  }

  work(file) {
    const name = `file:${file.key}`;
    if (file.isOwn) return new Work(name, this.original(file));
    if (!this.#followers.has(name)) {
      this.#followers.set(name, new Work(name, file.text, { follows: true }));
    }
    return this.#followers.get(name);
  }

  /** What Revert goes back to: the catalogue's text, or what was last loaded or saved. */
  original(file) {
    return file.isOwn ? (everyTab.read(`saved:${file.key}`) ?? "") : file.text;
  }

  noteSaved(file) {
    if (file.isOwn) everyTab.write(`saved:${file.key}`, this.work(file).text);
  }

  /** Each file's `name` and present `text`, as a job takes them. */
  texts({ files }) {
    return files.map((file) => ({ name: file.name, text: this.work(file).text }));
  }

  /** The one file of a world's rules. */
  world(name) {
    const [file] = this.find(`world:${name}`).files;
    const work = this.work(file);
    const { text } = work;
    return { name, text, isEdited: text !== file.text };
  }

  worldWork(name) {
    return this.work(this.find(`world:${name}`).files[0]);
  }

  /** A program of the user's own, from each file's `name` and `text`. */
  add(title, texts, details = {}, id = `own:${freshId()}`) {
    const taken = new Set(this.all.map((program) => program.title));
    let free = title;
    for (let copy = 2; taken.has(free); copy++) free = `${title} (${copy})`;
    const files = texts.map((each, index) => this.#newFile(each, `${id}:${index}`));
    return this.change({ id }, { ...details, title: free, files });
  }

  addFile(program, text) {
    return this.#changeFiles(program, (files) => [...files, this.#newFile(text, freshId())]);
  }

  renameFile(program, { key }, name) {
    const renamed = (file) => (file.key === key ? { key, name } : file);
    return this.#changeFiles(program, (files) => files.map(renamed));
  }

  /** The file becomes a closed program of its own. Gives a function that puts it back. */
  removeFile(program, { key, name }) {
    const id = `own:${freshId()}`;
    const place = this.#ownFiles(program).findIndex((file) => file.key === key);
    this.change({ id }, { title: name, files: [{ key, name }], isClosed: true });
    this.#changeFiles(program, (files) => files.toSpliced(place, 1));
    return () => {
      everyTab.write(`program:${id}`, null);
      return this.#changeFiles(program, (files) => files.toSpliced(place, 0, { key, name }));
    };
  }

  /** Changes such fields as `title` and `isClosed`, and gives the program as it then is. */
  change({ id }, fields) {
    everyTab.write(`program:${id}`, { ...everyTab.read(`program:${id}`), ...fields });
    return this.find(id);
  }

  /** Makes sure that a program which is being typed in is stored and open, whatever other tabs did. */
  keepOpen(program) {
    const present = this.find(program.id);
    if (!program.isOwn || (present && !present.isClosed)) return present;
    const files = (present ?? program).files.map(({ key, name }) => ({ key, name }));
    return this.change(program, { title: program.title, files, isClosed: false });
  }

  delete({ id, files }) {
    const names = files.flatMap(({ key }) => [`file:${key}`, `saved:${key}`]);
    for (const name of [`program:${id}`, `view:question:${id}`, ...names]) {
      everyTab.write(name, null);
    }
  }

  #newFile({ name, text }, key) {
    everyTab.write(`saved:${key}`, text);
    return { key, name };
  }

  #ownFiles({ id }) {
    return everyTab.read(`program:${id}`)?.files ?? [];
  }

  #changeFiles(program, changed) {
    return this.change(program, { files: changed(this.#ownFiles(program)) });
  }
}
