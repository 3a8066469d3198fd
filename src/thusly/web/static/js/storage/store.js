// The browser's storage, as JSON values by name. docs/workbench.md lists the names.

const VERSION = 2;
// Sites in different folders of one host share its storage, so the folder is part of each key.
const PREFIX = `thusly/${VERSION}${new URL(".", location).pathname}#`;
const BORROWED = "borrowed";

/** Sends `changed`, with a `name`, when another tab has written, and `unsaved` when it is full. */
export const storageEvents = new EventTarget();

addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(PREFIX)) return;
  const name = key.slice(PREFIX.length);
  storageEvents.dispatchEvent(Object.assign(new Event("changed"), { name }));
});

/** One of the browser's two storages. What it refuses is held in memory, until the page closes. */
class Area {
  #refused = new Map();
  #kind;
  #prefix;

  constructor(kind, prefix = PREFIX) {
    [this.#kind, this.#prefix] = [kind, prefix];
  }

  get hasUnsaved() {
    return this.#refused.size > 0;
  }

  read(name) {
    try {
      return JSON.parse(this.#refused.get(name) ?? window[this.#kind].getItem(this.#prefix + name));
    } catch {
      return null;
    }
  }

  /** Where there is no room for the value, the `smaller` one is tried. Null removes the name. */
  write(name, value, smaller = value) {
    for (const each of [value, smaller]) {
      try {
        if (each === null) window[this.#kind].removeItem(this.#prefix + name);
        else window[this.#kind].setItem(this.#prefix + name, JSON.stringify(each));
        this.#refused.delete(name);
        return;
      } catch {
        this.#refused.set(name, JSON.stringify(value));
      }
    }
    storageEvents.dispatchEvent(new Event("unsaved"));
  }

  names(start) {
    const own = storedKeys(this.#kind).filter((key) => key.startsWith(this.#prefix));
    const names = [...own.map((key) => key.slice(this.#prefix.length)), ...this.#refused.keys()];
    return [...new Set(names)].filter((name) => name.startsWith(start)).sort();
  }
}

/** A browser that is set to keep nothing throws at the mere mention of its storage. */
export function storedKeys(kind) {
  try {
    return Object.keys(window[kind]);
  } catch {
    return [];
  }
}

const allTabs = new Area("localStorage");
const thisTab = new Area("sessionStorage");
const onLoan = new Area("sessionStorage", `${PREFIX}link:`);

/** While a shared board is on show: its `page`, and the `names` that stand in for the user's. */
export const borrowed = () => thisTab.read(BORROWED);

export function borrow(loan) {
  for (const name of onLoan.names("")) onLoan.write(name, null);
  thisTab.write(BORROWED, loan);
}

const routed = (area) => {
  const areaOf = (name) => (borrowed()?.names.includes(name) ? onLoan : area);
  return {
    read: (name) => areaOf(name).read(name),
    write: (name, ...values) => areaOf(name).write(name, ...values),
    names: (start) => area.names(start),
  };
};

export const everyTab = routed(allTabs);
export const ownTab = routed(thisTab);
export const hasUnsaved = () => allTabs.hasUnsaved;

/** A name that no other tab will make. Such names sort by the time that they were made. */
export const freshId = () => `${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;
