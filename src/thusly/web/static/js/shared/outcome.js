// How a search ended, in words, and whether that is still so.

import { h } from "./dom.js";
import { note, prose } from "./problems.js";
import { sentence } from "./wording.js";

export function outcome({ headline, message, hint }, detail) {
  const said = message ? `${sentence(message)} ${hint ?? ""}` : sentence(detail);
  return [h("h2.headline", headline), said && h("p.aside", prose(said))];
}

/** What a reply has to warn of, and that its search is too long to show whole. */
export const remarks = ({ notes = [], note: cut }) => [...notes, ...(cut ? [note(cut)] : [])];

/** Marks what an element shows as the result of an earlier request, or takes the mark away. */
export function markOld(element, isOld) {
  element.classList.toggle("old", isOld);
  element.ariaBusy = isOld;
}
