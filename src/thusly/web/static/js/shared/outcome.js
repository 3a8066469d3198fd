// How a search ended, in words, and whether that is still so.

import { h } from "./dom.js";
import { prose } from "./problems.js";
import { sentence } from "./wording.js";

export function outcome({ headline, message, hint }, detail) {
  const said = message ? `${sentence(message)} ${hint ?? ""}` : sentence(detail);
  return [h("h2.headline", headline), said && h("p.aside", prose(said))];
}

/** Marks what an element shows as the result of an earlier request, or takes the mark away. */
export function markOld(element, isOld) {
  element.classList.toggle("old", isOld);
  element.ariaBusy = isOld;
}
