// What can be done with programs and their files: New, Load, Save, Close, and the like.

import { h } from "../shared/dom.js";
import { download, lastName, loadButton, upload } from "../shared/files.js";
import { note } from "../shared/problems.js";
import { askName } from "./naming.js";

// A browser saves a second copy of `city.rules` as `city (1).rules` or `city(1).rules`.
const withoutCopyNumber = (name) => name.replace(/ ?\(\d+\)(?=\.\w+$)/, "");
const namesOf = ({ files }) => files.map(({ name }) => lastName(name));

/** `source` has the `program` and the `file` on show, and can `open` another and `say` notes. */
export function fileCommands({ engine, programs }, source) {
  async function read(files, retry) {
    const reply = await upload(engine, "rules/open", files);
    if (reply.problems) source.say(reply.problems, retry);
    return reply;
  }

  function putOnBoard(world, text) {
    programs.work(world.files[0]).change(text);
    source.open(world);
    source.say([note("the board now runs these rules", { "Put back": () => source.undo() })]);
  }

  async function load(chosen) {
    const { files, verb = "ask", problems = [] } = await read(chosen, () => load(chosen));
    if (!files) return;
    const world = files.length === 1 && programs.find(`world:${withoutCopyNumber(files[0].name)}`);
    if (world && world.id === source.program.id) return putOnBoard(world, files[0].text);
    const shown = source.program;
    source.open(programs.add(files.map(({ name }) => name).join(", "), files, { verb }));
    const board = world || (files.length === 1 && shown.world && shown);
    if (problems.length) source.say(problems);
    if (!board) return;
    const offer = { "Put on the board": () => putOnBoard(board, files[0].text) };
    source.say([...problems, note(`this file can take the place of \`${board.title}\``, offer)]);
  }

  async function loadInto(program, chosen) {
    const { files = [], problems } = await read(chosen, () => loadInto(program, chosen));
    for (const file of files) {
      const same = program.files.find(({ name }) => lastName(name) === file.name);
      if (same) programs.work(same).change(file.text);
      else program = programs.addFile(program, file);
      source.open(program, (same ?? program.files.at(-1)).key);
    }
    if (files.length && problems) source.say(problems);
  }

  function create() {
    askName({ title: "A new program", confirm: "Create", suggestion: "new.rules" }, (name) => {
      source.open(programs.add(name, [{ name, text: "" }]));
      source.focus();
    });
  }

  function addFile() {
    const { program } = source;
    const suggestion = /\.pl$/i.test(source.file.name) ? "more.pl" : "more.rules";
    const extra = (close) =>
      h(
        "div.row",
        loadButton("From disk", (files) => (close(), loadInto(program, files)), { multiple: true }),
      );
    askName(
      { title: "Add a file", confirm: "Add", suggestion, taken: namesOf(program), extra },
      (name) => {
        const larger = programs.addFile(program, { name, text: "" });
        source.open(larger, larger.files.at(-1).key);
        source.focus();
      },
    );
  }

  function rename() {
    const { program, file } = source;
    const taken = namesOf(program).filter((name) => name !== file.name);
    askName(
      { title: "Rename the file", confirm: "Rename", suggestion: file.name, taken },
      (name) => {
        const renamed = programs.renameFile(program, file, name);
        const isNamesake = program.isOwn && program.title.startsWith(file.name);
        const title = name + program.title.slice(file.name.length);
        source.open(isNamesake ? programs.change(program, { title }) : renamed, file.key);
      },
    );
  }

  function removeFile() {
    const { program, file } = source;
    const putBack = programs.removeFile(program, file);
    source.open(programs.find(program.id));
    const actions = { "Put back": () => source.open(putBack(), file.key) };
    source.say([note(`\`${file.name}\` is now a program of its own, under Closed`, actions)]);
  }

  function save() {
    for (const file of source.program.files) {
      download(lastName(file.name), programs.work(file).text);
      programs.noteSaved(file);
    }
    source.refresh();
  }

  function revert() {
    source.replace(programs.original(source.file));
    source.say([note("your changes were reverted", { "Put back": () => source.undo() })]);
  }

  function close() {
    const { program } = source;
    programs.change(program, { isClosed: true });
    source.open(programs.all[0]);
    const actions = { Reopen: () => source.open(programs.keepOpen(program)) };
    source.say([note(`\`${program.title}\` is now listed under Closed`, actions)]);
  }

  function destroy() {
    if (!confirm(`Delete ${source.program.title} for good? This cannot be undone.`)) return;
    programs.delete(source.program);
    source.open(programs.all[0]);
  }

  return { create, load, save, close, destroy, addFile, rename, removeFile, revert };
}
