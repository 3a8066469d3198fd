// One frame of a search: its working memory, its competing matches, and the reason for the winner.

import { h } from "./dom.js";
import { factList, memory, memoryTitle } from "./memory.js";

/** The nodes from the root down to this one. */
export function pathTo(nodes, id) {
  const path = [];
  for (let at = id; at !== null; at = nodes[at].parent) path.push(nodes[at]);
  return path.reverse();
}

/** Whether the search has dropped the node by this turn, as a repeat of another. */
export const isSeen = ({ seen_from: from }, turn) => from !== null && from <= turn;

/** The nodes that a whole search has `taken` by this frame, and those `waiting` on its frontier. */
export function progress(nodes, { since, made, cycle }) {
  const present = nodes.slice(since, made);
  const isTaken = ({ order }) => order !== null && order <= cycle;
  return {
    taken: present.filter(isTaken),
    waiting: present.filter((node) => !isTaken(node) && !isSeen(node, cycle)),
  };
}

const andMore = (count) => (count > 0 ? [`and ${count.toLocaleString("en")} more`] : []);

/** `fixed` are the facts that no rule changes. */
export const frameMemory = (frame, mode, fixed = []) =>
  memory(memoryTitle(mode), frame.new, [...frame.memory, ...fixed, ...andMore(frame.more_facts)]);

export function frameMatches({ matches, more_matches: more }) {
  const item = ({ label, wins, note }) => [
    h(wins ? "b.match" : "span.match", label, Boolean(note) && [" ", h("small", note)]),
    " ",
  ];
  return factList("Conflict set", matches.map(item), andMore(more));
}

export function frameReason({ reason, halts }) {
  const list = factList("Reason", reason || (halts ? "the goal is reached" : ""));
  list.classList.add("reason");
  return list;
}
