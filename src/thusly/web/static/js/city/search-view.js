// One search of the city: its map, its counts, its present cycle and its rules.

import { MODES } from "../shared/controls.js";
import { frameMatches, frameMemory, frameReason, pathTo, progress } from "../shared/cycle.js";
import { fill, h } from "../shared/dom.js";
import { memory } from "../shared/memory.js";
import { markOld, outcome } from "../shared/outcome.js";
import { RuleText } from "../shared/rule-text.js";
import { cityLegend, CityMap, dblockBetween } from "./map.js";

const figure = (name, value) => h("div", h("dt", name), h("dd", { "data-figure": name }, value));

const placesOf = (nodes) => nodes.map(({ place }) => place).filter(Boolean);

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
    const { nodes, expanded, is_whole: isWhole } = reply;
    const isForward = this.mode === "forward";
    const current = nodes[frame.node].place;
    const path = this.#dblocksInto(pathTo(nodes, frame.node));
    const driven = isForward ? path : path.reverse();
    const reached = isWhole
      ? this.#reached(frame)
      : { explored: reply.explored.slice(0, frame.spread) };
    this.map.showSearch({ ...reached, driven, current });
    const isLast = index === this.frames - 1;
    const sofar = isLast ? expanded : Math.min(expanded, isWhole ? frame.cycle + 1 : frame.spread);
    const what = isWhole && !frame.halts ? " on the path" : " in the plan";
    fill(this.#counts, h("b", sofar), " expanded · ", h("b", driven.length), what);
    const here = frame.is_back ? "Back at" : isForward ? "Current" : "Current goal";
    fill(
      this.#cycle,
      figure("Cycle", frame.cycle),
      figure(here, current ? this.map.name(current) : "–"),
      figure("Fired", frame.fired ?? (frame.halts ? "halt" : "–")),
    );
    fill(
      this.#facts,
      frameMatches(frame),
      frameReason(frame),
      frameMemory(frame, this.mode, reply.facts),
      memory(
        "Plan",
        [],
        driven.map((dblock) => this.map.name(dblock)),
      ),
    );
  }

  #reached(frame) {
    const { taken, waiting } = progress(this.#reply.nodes, frame);
    return {
      explored: placesOf(taken),
      waiting: placesOf(waiting),
      deadEnds: placesOf(taken.filter(({ outcome }) => outcome === "dead end")),
      tried: this.#dblocksInto(taken),
    };
  }

  /** The block by which the search came to each node, in the direction that a car would take it. */
  #dblocksInto(nodes) {
    const into = ({ parent, place }) => {
      const ends = [this.#reply.nodes[parent]?.place, place];
      return dblockBetween(...(this.mode === "forward" ? ends : ends.reverse()));
    };
    return nodes.map(into).filter(Boolean);
  }
}
