// How a search ended, in words.

import { h } from "./dom.js";
import { prose } from "./problems.js";
import { sentence } from "./wording.js";

export function outcome({ headline, message, hint }, detail) {
  const said = message ? `${sentence(message)} ${hint ?? ""}` : sentence(detail);
  return [h("h2.headline", headline), said && h("p.aside", prose(said))];
}
