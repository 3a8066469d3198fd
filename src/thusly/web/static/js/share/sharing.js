// Sharing a page as a link, and opening one without touching the reader's own work.
//
// A program comes in as a new program. A board is borrowed: it stands in for the reader's own, in
// this tab alone, until it is kept or given back.

import { button, dialog } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { offeredKey } from "../storage/programs.js";
import { borrow, borrowed, ownTab } from "../storage/store.js";
import { brokenLink, LinkError, makeLink, readLink } from "./link.js";

const IS_LOCAL = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);

export class Sharing {
  #context;
  #pages;
  #banner;

  constructor(context, pages, banner) {
    [this.#context, this.#pages, this.#banner] = [context, pages, banner];
    this.#showBanner();
  }

  async share(name) {
    const page = this.#pages.get(name);
    const content = page.share ? page.share() : this.#boardContent(name);
    const link = await this.#reporting(() =>
      makeLink({ page: name, ...content }, this.#context.engine.mostBytes),
    );
    if (!link) return;
    const field = h("input.code", { readonly: true, value: link, "aria-label": "Link" });
    const copy = button("Copy", async () => {
      field.select();
      try {
        await navigator.clipboard.writeText(link);
        copy.textContent = "Copied";
      } catch {
        copy.textContent = "Press Ctrl+C";
      }
    });
    const local =
      "This address leads to your own machine. For others, put all from the # on after the address of their workbench.";
    dialog("Share this page", [
      h(
        "p.aside",
        "The link holds a copy of what is on this page, and does not follow later changes.",
      ),
      h("div.toolbar.goal", h("div.field", field), copy),
      IS_LOCAL && h("p.aside", local),
    ]);
    field.select();
  }

  /** Gives the name of the page to show, unless the link is refused. */
  open(fragment) {
    return this.#reporting(async () => {
      const content = await readLink(fragment, this.#context.engine.mostBytes);
      if (!this.#pages.has(content.page)) throw brokenLink();
      const page = this.#pages.get(content.page);
      if (page.receive) page.receive(content);
      else this.#borrowBoard(content);
      return content.page;
    });
  }

  async #reporting(task) {
    this.#context.notify("link");
    try {
      return await task();
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      this.#context.notify("link", [error.problem]);
      return null;
    }
  }

  #ruleFiles(world) {
    const { all } = this.#context.programs;
    return all.filter((program) => program.world === world).map(({ files }) => files[0].name);
  }

  #boardContent(name) {
    const { work, game, view } = this.#pages.get(name);
    const files = this.#ruleFiles(name).map((file) => this.#context.programs.world(file));
    const edited = files.filter(({ isEdited }) => isEdited).map((file) => [file.name, file.text]);
    return {
      board: work.value,
      game: view.use === "play" ? game.value : undefined,
      view,
      rules: Object.fromEntries(edited),
    };
  }

  #borrowBoard(content) {
    const { page, board, game, rules } = content;
    const files = this.#ruleFiles(page);
    const isText = (file) => typeof (rules?.[file] ?? "") === "string";
    if (!this.#pages.get(page).work.accepts(board) || !files.every(isText)) throw brokenLink();
    if (game !== undefined && !this.#pages.get(page).game?.accepts(game)) throw brokenLink();
    const names = [
      ...(this.#pages.get(page).game ? ["board:game"] : []),
      ...["board", "view", "waiting", "refused"].map((kind) => `${kind}:${page}`),
      ...files.map((file) => `file:${offeredKey(`world:${file}`, file)}`),
    ];
    this.#changeLoan({ page, names });
    for (const work of this.#put(content)) work?.forgetHistory();
  }

  /** Each part is a change that can be undone. Gives the board's work, and its game's. */
  #put({ page, board, game, view, rules }) {
    const { programs } = this.#context;
    for (const name of this.#ruleFiles(page)) {
      const text = rules?.[name] ?? programs.find(`world:${name}`).files[0].text;
      programs.worldWork(name).change(text);
    }
    ownTab.write(`view:${page}`, view ?? {});
    this.#pages.forget(page);
    const built = this.#pages.get(page);
    // A game leaves the cave that is being edited as it is.
    if (game) built.game.set(game);
    else built.work.set(board);
    return [built.work, built.game];
  }

  #changeLoan(loan) {
    for (const each of [borrowed(), loan]) if (each) this.#pages.forget(each.page);
    borrow(loan);
    this.#showBanner();
  }

  #giveBack(keeps) {
    const { page } = borrowed();
    const content = { page, ...this.#boardContent(page) };
    this.#changeLoan(null);
    if (keeps) this.#put(content);
    this.#pages.show(page);
  }

  #showBanner() {
    const loan = borrowed();
    this.#banner.hidden = !loan;
    fill(
      this.#banner,
      loan && [
        h(
          "p",
          `The ${this.#pages.title(loan.page)} board and its rules are from a link, in this tab only.`,
        ),
        button("Back to my own", () => this.#giveBack(false)),
        button("Keep as mine", () => this.#giveBack(true)),
      ],
    );
  }
}
