// A tree that grows as it is stepped through. The engine has laid it out, in characters.

import { h, s } from "../shared/dom.js";

const [CHARACTER, LINE, MARGIN, EDGE_ROOM] = [7.85, 17, 24, 36];
const SIGNS = { success: "✓", failure: "✕", warning: "✂" };

const heightOf = ({ lines, remark }) => (lines.length + Boolean(remark)) * LINE + 10;
const texts = (kind, x, top, lines) =>
  lines.map((line, at) => s(`text.${kind}`, { x, y: top + (at + 0.5) * LINE }, line));

/** The top of each node, with room on each level for its tallest box and its longest edge label. */
function tops(nodes) {
  const [depths, levels] = [[], []];
  for (const node of nodes) {
    depths.push(node.parent === null ? 0 : depths[node.parent] + 1);
    const level = (levels[depths.at(-1)] ??= { box: 0, edge: 0 });
    level.box = Math.max(level.box, heightOf(node));
    level.edge = Math.max(level.edge, node.edge.length * LINE + EDGE_ROOM);
  }
  let bottom = MARGIN;
  levels.forEach((level, depth) => {
    level.top = bottom + (depth ? level.edge : 0);
    bottom = level.top + level.box;
  });
  return [depths.map((depth) => levels[depth].top), bottom + MARGIN];
}

export class TreeView {
  #parts;
  #svg;
  #size;

  /** `onPick(id)` hears a click on a node. */
  constructor(nodes, onPick) {
    const [ys, height] = tops(nodes);
    const centre = (node) => MARGIN + node.x * CHARACTER;
    this.#parts = nodes.map((node, id) => {
      const [x, y, width] = [centre(node), ys[id], node.width * CHARACTER];
      const box = s(
        "g.node",
        { onclick: () => onPick(id) },
        s("rect", { x: x - width / 2, y, width, height: heightOf(node), rx: 6 }),
        texts("", x, y + 5, node.lines),
        node.remark !== "" && texts("note", x, y + 5 + node.lines.length * LINE, [node.remark]),
        node.number !== null && s("text.turn", { x: x - width / 2 - 2, y: y - 6 }, node.number),
        SIGNS[node.look] && s("text.sign-of", { x: x + width / 2, y: y - 6 }, SIGNS[node.look]),
      );
      if (node.parent === null) return { box, edge: s("g") };
      const parent = nodes[node.parent];
      const [from, label] = [ys[node.parent] + heightOf(parent), y - node.edge.length * LINE - 8];
      const edge = s(
        "g.edge",
        s("path", { d: `M${centre(parent)} ${from}V${label - 14}H${x}V${y}` }),
        texts("", x, label, node.edge),
      );
      return { box, edge };
    });
    const right = (node) =>
      centre(node) + (Math.max(node.width, ...node.edge.map((x) => x.length)) * CHARACTER) / 2;
    this.#size = [Math.max(...nodes.map(right)) + MARGIN, height];
    this.#svg = s(
      "svg.tree",
      { viewBox: `0 0 ${this.#size.join(" ")}`, role: "img", "aria-label": "The tree" },
      this.#parts.map(({ edge }) => edge),
      this.#parts.map(({ box }) => box),
    );
    this.element = h("div.tree-box", { tabindex: 0 }, this.#svg);
    this.fit(false);
  }

  /** Shrinks the whole tree into its box, or shows it at the size of text. */
  fit(isFitted) {
    this.element.classList.toggle("fitted", isFitted);
    ["width", "height"].forEach((side, at) => this.#svg.setAttribute(side, this.#size[at]));
  }

  /** `classesOf(id)` gives a node's look, or null while it is not made. */
  show(current, classesOf) {
    this.#parts.forEach(({ box, edge }, id) => {
      const classes = classesOf(id) ?? "unmade";
      box.setAttribute("class", `node ${classes}${id === current ? " current" : ""}`);
      edge.setAttribute("class", `edge ${classes}`);
    });
    const outer = this.element.getBoundingClientRect();
    const inner = this.#parts[current].box.getBoundingClientRect();
    // The tree stays still for as long as the node is well inside the box.
    const shift = (start, size, room) => {
      const off = inner[start] + inner[size] / 2 - outer[start] - outer[size] / 2;
      return Math.abs(off) > outer[size] * room ? off : 0;
    };
    this.element.scrollBy(shift("left", "width", 0.25), shift("top", "height", 0.25));
  }
}
