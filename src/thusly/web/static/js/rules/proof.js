// A proof, or the reasons for a failure, as a tree that is built as it is unfolded.

import { h } from "../shared/dom.js";
import { coloured } from "../shared/highlight.js";
import { placeLink, prose } from "../shared/problems.js";
import { sentence } from "../shared/wording.js";

const OPEN_LEVELS = 6;
const OPEN_LINES = 40;

/** `words` are the reasons in the program's own wording, if it has any. */
export function proofTree(steps, goTo, words = []) {
  let room = OPEN_LINES;

  function caption(step) {
    const place = step.file && `${step.file.split(/[\\/]/).at(-1)}:${step.line}`;
    const label = step.holds ? "holds" : "fails";
    return [
      h(`span.mark.${label}`, { role: "img", "aria-label": label }, step.holds ? "✓" : "✕"),
      h(
        "span",
        h("span.code", coloured({ line: step.text })),
        " ",
        h("span.remark", prose(step.note), " ", placeLink(place, goTo(step))),
      ),
    ];
  }

  function branch(step, level) {
    if (!step.because.length && !step.more) return h("div.step.leaf", caption(step));
    const details = h("details", h("summary.step", caption(step)));
    const unfold = () => {
      if (details.children.length > 1) return;
      const parts = step.because.map((index) => branch(steps[index], level + 1));
      const rest =
        step.more > 0 && h("p.aside", `… and ${step.more} more. Ask one of them to see its proof.`);
      details.append(h("div.premises", parts, rest));
    };
    details.addEventListener("toggle", unfold);
    room -= step.because.length;
    if (level === 0 || (level < OPEN_LEVELS && room > 0)) {
      details.open = true;
      unfold();
    }
    return details;
  }

  return h(
    "div.proof",
    words.map((line) => h("p.words", sentence(line))),
    branch(steps[0], 0),
  );
}
