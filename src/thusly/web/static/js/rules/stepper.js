// The window in which a search tree or a resolution tree is stepped through.

import { button, Form } from "../shared/controls.js";
import { frameMatches, frameMemory, frameReason, isSeen, pathTo } from "../shared/cycle.js";
import { fill, h } from "../shared/dom.js";
import { factList, memory } from "../shared/memory.js";
import { Player } from "../shared/player.js";
import { linkTo } from "./listing.js";
import { TreeView } from "./tree-view.js";

const SEARCH_KEY = {
  pending: "on the frontier",
  plain: "expanded",
  faded: "seen before",
  failure: "dead end",
  success: "goal",
};
const RESOLUTION_KEY = {
  plain: "resolved",
  success: "success",
  failure: "failure",
  warning: "removed by a cut",
};
const STEP_WORDS = {
  call: "a built-in, library or tabled predicate, in one step",
  cut: "a cut",
  left: "the left side of an alternative",
  right: "the right side of an alternative",
  if: "the condition of an if-then-else",
  else: "the else of an if-then-else",
  recovery: "the recovery of a catch",
};

/** For a frame, `looks` gives the function from a node to its look, and `details` its elements. */
function stepper({ title, question, key, tree: { nodes, frames, note }, looks, details }) {
  const side = h("div.fact-lists", { "aria-live": "polite" });
  const place = h("span.counts");
  const view = new TreeView(nodes, (id) => {
    const at = frames.findIndex((frame) => frame.node === id);
    if (at >= 0) player.seek(at);
  });
  const close = () => element.close();
  const player = new Player((at) => {
    const [frame, lookOf] = [frames[at], looks(frames[at])];
    const path = new Set(pathTo(nodes, frame.node));
    const classesOf = (id) => lookOf(id) && `${lookOf(id)}${path.has(nodes[id]) ? " on-path" : ""}`;
    fill(side, details(frame, frames[at - 1], close));
    fill(place, `Frame ${at + 1} of ${frames.length}`);
    view.show(frame.node, classesOf);
  });
  const form = new Form({ fits: false }, ({ fits }) => (view.fit(fits), player.seek(player.at)));
  const fits = form.toggle("Fit", "fits");
  const legend = Object.entries(key).map(([look, text]) => h("li", h(`span.swatch.${look}`), text));
  const onclose = () => (player.pause(), element.remove());
  const element = h(
    "dialog.stepper",
    { "aria-label": title, onclose },
    h("header", h("h2.headline", title), question, h("span.spring"), button("Done", close)),
    h("div.stepping", view.element, h("div.side", player.element, place, side)),
    h("footer", h("ul.legend", legend), Boolean(note) && h("p.aside", note), fits),
  );
  document.body.append(element);
  element.showModal();
  player.load(frames.length, 0);
  player.focus();
}

export function searchStepper(tree, question, mode) {
  const { nodes } = tree;
  const looks =
    ({ since, made, cycle }) =>
    (id) => {
      const { look, number } = nodes[id];
      if (id < since || id >= made) return null;
      if (isSeen(nodes[id], cycle)) return look;
      return number !== null && number <= cycle ? `${look} taken` : "pending";
    };
  const details = (frame) => {
    const steps = pathTo(nodes, frame.node).flatMap(({ edge }) => edge);
    return [
      factList(frame.is_back ? "Back at node" : "Node", String(nodes[frame.node].number)),
      frameMemory(frame, mode),
      frameMatches(frame),
      frameReason(frame),
      memory("Plan so far", [], mode === "backward" ? steps.reverse() : steps),
    ];
  };
  stepper({ title: "The search tree", question, key: SEARCH_KEY, tree, looks, details });
}

export function resolutionStepper(tree, question, goTo) {
  const { nodes } = tree;
  const last = tree.frames.at(-1).node;
  const looks =
    ({ node }) =>
    (id) =>
      (nodes[id].cut_by ?? id) <= node || node === last ? `${nodes[id].look} taken` : null;
  const details = (frame, before, close) => {
    const { parent } = nodes[frame.node];
    const closing = (place) => goTo(place) && (() => (close(), goTo(place)()));
    const list = (title, items) => items.length > 0 && memory(title, [], items);
    const way = frame.head || STEP_WORDS[frame.step];
    const ending = { success: "success", failure: "failure", error: "an error" }[frame.outcome];
    return [
      before && parent !== before.node && factList("Backtracks to", `node ${nodes[parent].number}`),
      Boolean(way) && factList("Resolved by", h("span", way), " ", linkTo(frame, closing)),
      list("Bindings", frame.bindings),
      frame.goals.length > 0 && memory("Goals left", frame.goals.slice(0, 1), frame.goals.slice(1)),
      list("Constraints", frame.constraints),
      Boolean(ending) && factList("Ends in", [ending, frame.note].filter(Boolean).join(": ")),
      list("Answer", frame.answer),
    ];
  };
  stepper({ title: "The resolution tree", question, key: RESOLUTION_KEY, tree, looks, details });
}
