// One search of the city: its map, its counts, its present cycle and its rules.

import { MODES } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { memory, memoryTitle } from "../shared/memory.js";
import { markOld, outcome } from "../shared/outcome.js";
import { RuleText } from "../shared/rule-text.js";
import { cityLegend, CityMap } from "./map.js";

const figure = (name, value) => h("div", h("dt", name), h("dd", { "data-figure": name }, value));

export class SearchView {
  #reply = null;
  #counts = h("span.counts");
  #outcome = h("div.outcome", { role: "status" });
  #cycle = h("dl.figures");
  #facts = h("div.fact-lists");
  #rules = new RuleText();

  constructor(mode, avenues, actions) {
    this.mode = mode;
    this.map = new CityMap(avenues, actions);
    const title = `${MODES[mode]}, from the ${mode === "forward" ? "start" : "goal"}`;
    this.playerPlace = h("div.player-place");
    this.element = h(
      "div.stage",
      { "data-mode": mode },
      h(
        "section.card.board-card",
        h("header", h("h2", title), this.#counts),
        this.map.element,
        cityLegend(),
      ),
      h(
        "div.side",
        h("section.card.cycle", this.#outcome, this.playerPlace, this.#cycle, this.#facts),
        this.#rules.element,
      ),
    );
  }

  get frames() {
    return this.#reply?.frames.length ?? 1;
  }

  /** Shows the city at once. What is shown of the last search is old until the next is loaded. */
  expect(city) {
    this.map.showCity(city);
    markOld(this.element, true);
  }

  load(file, reply) {
    markOld(this.element, false);
    this.#reply = reply.frames ? reply : null;
    this.#rules.load(file, reply.rules);
    const none = h("h2.headline", "No search to show");
    this.#outcome.dataset.outcome = reply.outcome ?? "";
    fill(this.#outcome, this.#reply ? outcome(reply, reply.directions.join(", ")) : none);
  }

  show(at) {
    const reply = this.#reply;
    const index = Math.min(at, this.frames - 1);
    const frame = reply?.frames[index];
    this.#rules.mark(frame);
    if (!frame) {
      this.map.showSearch();
      fill(this.#counts);
      fill(this.#cycle);
      fill(this.#facts);
      return;
    }
    const { plan, explored, expanded } = reply;
    const isForward = this.mode === "forward";
    const sofarOf = (steps) =>
      isForward ? steps.slice(0, index) : steps.slice(steps.length - index);
    const driven = sofarOf(plan);
    this.map.showSearch({
      explored: explored.slice(0, frame.spread),
      driven,
      current: frame.current,
    });
    const sofar = index === this.frames - 1 ? expanded : Math.min(expanded, frame.spread);
    fill(this.#counts, h("b", sofar), " expanded · ", h("b", driven.length), " in the plan");
    fill(
      this.#cycle,
      figure("Cycle", frame.cycle ?? "–"),
      figure(isForward ? "Current" : "Current goal", frame.label ?? "–"),
      figure("Conflict set", frame.conflict_set?.join(", ") || "–"),
      figure("Fired", frame.fired ?? (reply.outcome === "found" ? "halt" : "–")),
    );
    fill(
      this.#facts,
      memory(memoryTitle(this.mode), frame.fact ? [frame.fact] : [], reply.facts),
      memory("Plan", [], sofarOf(reply.dblocks)),
    );
  }
}
