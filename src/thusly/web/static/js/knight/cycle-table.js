// The table of cycles, which fills in as they are played.

import { fill, h, reveal } from "../shared/dom.js";

export class CycleTable {
  #rows = [];
  #head = h("tr");
  #body = h("tbody");

  constructor() {
    const table = h("table.cycles", h("thead", this.#head), this.#body);
    this.element = h(
      "div.table-box",
      { tabindex: 0, role: "group", "aria-label": "Cycles" },
      table,
    );
  }

  /** The search halts when the two columns after the cycle's number are equal. */
  load({ frames = [], nodes, mode }, { start, goal, tour }) {
    const hasGoal = !tour;
    const isBackward = mode === "backward";
    const [current, target] = isBackward ? ["Current goal", "Start"] : ["Current", "Goal"];
    const columns = ["Cycle", current, hasGoal && target, "Conflict set", "Fired"];
    fill(
      this.#head,
      columns.map((name) => name && h("th", { scope: "col" }, name)),
    );
    this.#rows = frames.map(({ cycle, node, matches, fired, halts, is_back: isBack }) => {
      const last = fired ?? (halts ? "halt" : matches.length ? "–" : "none");
      const matching = matches.map(({ label }) => label).join(", ");
      const end = isBackward ? start : goal;
      const cells = [
        isBack ? "back up" : cycle,
        nodes[node].place ?? "–",
        hasGoal && end,
        matching,
        last,
      ];
      return h(
        "tr",
        cells.map((cell) => cell !== false && h("td", cell)),
      );
    });
    fill(this.#body, this.#rows);
  }

  /** Later rows keep their room, so that nothing moves as the table fills. */
  show(at) {
    this.#rows.forEach((row, index) => {
      row.className = index > at ? "later" : "";
      row.ariaCurrent = index === at ? "step" : null;
    });
    // The present row comes as low as it can, as those under it are blank.
    this.element.scrollTop = 0;
    reveal(this.element, this.#rows[at], 0);
  }
}
