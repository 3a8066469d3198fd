// The four pages, each built when it is first needed, and the one that is on show.
//
// A page is `{ element, enter(place), refresh(), leave?() }`. `refresh` follows what has changed
// outside it. For sharing, a board has `work`, `view` and perhaps a `game`, and any other page
// `share` and `receive`.

import { cityPage } from "./city/page.js";
import { knightPage } from "./knight/page.js";
import { rulesPage } from "./rules/page.js";
import { h } from "./shared/dom.js";
import { wumpusPage } from "./wumpus/page.js";

const BUILDERS = new Map([
  ["city", cityPage],
  ["knight", knightPage],
  ["wumpus", wumpusPage],
  ["rules", rulesPage],
]);

const linkTo = (name) => document.querySelector(`nav a[href="#${name}"]`);

export class Pages {
  #built = new Map();
  #context;
  #shown;

  constructor(context) {
    this.#context = context;
    // A site that was made for certain programs opens on them.
    this.name = context.catalogue.programs[0].id.startsWith("site:") ? "rules" : "city";
  }

  has(name) {
    return BUILDERS.has(name);
  }

  title(name) {
    return linkTo(name).textContent;
  }

  get(name) {
    if (!this.#built.has(name)) this.#built.set(name, BUILDERS.get(name)(this.#context));
    return this.#built.get(name);
  }

  /** The page will be built afresh from storage. */
  forget(name) {
    this.#built.get(name)?.leave?.();
    this.#built.delete(name);
  }

  /** With no such page, the one on show stays. */
  show(name, place = []) {
    if (this.has(name)) this.name = name;
    history.replaceState(null, "", `#${this.name}`);
    for (const each of BUILDERS.keys())
      linkTo(each).ariaCurrent = each === this.name ? "page" : null;
    const title = this.title(this.name);
    document.title = `${title} · Thusly`;
    this.#shown?.leave?.();
    this.#shown = this.get(this.name);
    document.querySelector("main").replaceChildren(h("h1.unseen", title), this.#shown.element);
    this.#shown.enter(place);
  }

  refresh() {
    this.#shown?.refresh();
  }
}
