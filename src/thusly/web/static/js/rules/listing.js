// The parts that results are made of: headlines, lists and tables.

import { h } from "../shared/dom.js";
import { coloured } from "../shared/highlight.js";
import { placeLink, prose } from "../shared/problems.js";
import { lastName } from "../shared/files.js";

export const headline = (text) => h("h2.headline", prose(text));
export const code = (line) => h("span.code", coloured({ line }));
export const leftOut = ({ items, more }) =>
  more && h("p.aside", `Only the first ${items.length} are shown.`);

export const linkTo = (place, goTo) =>
  placeLink(place.file && `${lastName(place.file)}:${place.line}`, goTo(place));

export function numbered(listing) {
  const items = listing.items.map((item) => h("li", code(item)));
  return [h("ol.terms", items), leftOut(listing)];
}

/** `explain(text, index)` gives the element that shows an item's proof. */
export function explained(listing, explain) {
  const item = (text, index) => {
    const details = h("details.answer", h("summary", code(text), h("span.remark", "why")));
    const ontoggle = async () => {
      if (!details.open || details.querySelector(".proof")) return;
      const explanation = await explain(text, index);
      details.replaceChildren(details.firstChild, explanation);
    };
    details.addEventListener("toggle", ontoggle);
    return details;
  };
  return [h("div.answers", listing.items.map(item)), leftOut(listing)];
}

/** The button that gives way to the reasons why a goal has no answer. */
export function whyNot(explain) {
  const onclick = async ({ target }) => {
    const reasons = await explain({});
    const hadFocus = document.activeElement === target;
    target.replaceWith(reasons);
    reasons.tabIndex = -1;
    if (hadFocus) reasons.focus({ preventScroll: true });
  };
  return h("button", { type: "button", onclick }, "Why not?");
}

export const row = (cells, attributes = {}) =>
  h(
    "tr",
    attributes,
    cells.map((cell) => h("td", cell)),
  );

export function table(kind, columns, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  return h("div.table-box", { tabindex: 0 }, h(`table.${kind}`, head, h("tbody", rows)));
}
