// Migration from version 1 of the storage, whose keys are `thusly.NAME`.
//
// Those keys are left as they are. Each is taken up once, as soon as its program is on offer, and
// again if the older release has changed it since. It comes in as a change that can be undone.

import { everyTab, ownTab, storedKeys } from "./store.js";
import { fingerprint, Work } from "./work.js";

const OLD = "thusly.";
const BOARDS = {
  city: ({ closed, start, goal }) => [{ closed, start, goal }],
  knight: ({ size, start, goal }) => [{ size, start, goal }],
  wumpus: ({ history, cave }) => [...history, cave],
};

const newId = (id) => id.replace(/^added:/, "own:");

/** Says whether the value was taken up. */
function takeUp(name, value, area, programs) {
  if (name === "added") {
    for (const { id, title, files } of value.programs) {
      if (!programs.find(newId(id))) programs.add(title, files, {}, newId(id));
    }
  } else if (name.startsWith("edits.")) {
    const program = programs.find(newId(name.slice("edits.".length)));
    if (!program) return false;
    value.texts.forEach(
      (text, at) => text === null || programs.work(program.files[at]).change(text),
    );
  } else if (name.startsWith("question.")) {
    area.write(`view:question:${newId(name.slice("question.".length))}`, value);
  } else if (name === "rules") {
    area.write("view:rules", { ...value, program: newId(value.program) });
  } else {
    const { closed, start, goal, size, cave, history, ...view } = value;
    area.write(`view:${name}`, view);
    const texts = BOARDS[name]?.(value).map((board) => JSON.stringify(board)) ?? [];
    if (!texts.length) return true;
    // With no original, the first text is stored though it has no change to undo.
    const isFirst = !everyTab.read(`board:${name}`);
    const work = new Work(`board:${name}`, "");
    if (texts.at(-1) === work.text) return true;
    for (const [index, text] of texts.entries()) {
      work.change(text);
      if (isFirst && index === 0) work.forgetHistory();
    }
  }
  return true;
}

export function migrate(programs) {
  // Version 1 was only ever served at the top of its host.
  if (new URL(".", location).pathname !== "/") return;
  // A tab that stayed open through the upgrade has boards of its own, which come last.
  for (const [kind, area] of Object.entries({ localStorage: everyTab, sessionStorage: ownTab })) {
    // In this order, `added` comes before the `edits` of the programs in it.
    for (const key of storedKeys(kind).sort()) {
      const text = window[kind].getItem(key);
      if (!key.startsWith(OLD) || area.read(`migrated:${key}`) === fingerprint(text)) continue;
      try {
        if (!takeUp(key.slice(OLD.length), JSON.parse(text), area, programs)) continue;
      } catch {
        // Version 1 could not read this value either, and started afresh.
      }
      area.write(`migrated:${key}`, fingerprint(text));
    }
  }
}
