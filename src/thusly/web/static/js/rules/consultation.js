// A consultation: the replies so far, the open question, and the answers that they lead to.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { counted } from "../shared/wording.js";
import { explained, headline, whyNot } from "./listing.js";

function questionForm({ text, kind, choices, why }, reply) {
  const isTyped = kind === "number" || kind === "value";
  const input = h("input.code", { required: true, "aria-label": "Reply", autocomplete: "off" });
  const offer = (label, word = label) => button(label, () => reply(word));
  return h(
    "form.consulting",
    { onsubmit: (event) => (event.preventDefault(), reply(input.value)) },
    h("h2.headline", text),
    h(
      "div.row",
      isTyped && [h("div.field", input), h("button.primary", "Reply")],
      kind === "yes_no" && offer("Yes", "yes"),
      choices.map((choice) => offer(choice)),
      offer(kind === "yes_no" ? "No" : "None", "no"),
      offer("Unknown", "unknown"),
    ),
    h(
      "details.more",
      h("summary", "Why is this asked?"),
      h(
        "ol.terms",
        why.map((line) => h("li", line)),
      ),
    ),
  );
}

/** `again(fields)` puts the same request with other `replies`, or with more answers `wanted`. */
export function consultation({ consultation: held, answers }, { request, again, explain }) {
  const { asked, question, may_have_more: mayHaveMore } = held;
  // A reply that was refused is not among those asked.
  const replies = request.replies.slice(0, asked.length);
  const count = answers.items.length;
  const title = answers.items[0] === "yes" ? "Yes" : count ? counted(count, "answer") : "No";
  const explainHere = (fields) => explain({ ...fields, replies });
  const back = () => again({ replies: replies.slice(0, -1) });
  return [
    question && questionForm(question, (word) => again({ replies: [...replies, word] })),
    (!question || count > 0) && headline(question ? `${title} so far` : title),
    explained(answers, (line, answer) => explainHere({ answer, line })),
    !question && !count && whyNot(explainHere),
    h(
      "div.row.consulted",
      mayHaveMore && button("Look for another answer", () => again({ replies, wanted: count + 1 })),
      replies.length > 0 && button("Back", back),
    ),
    h(
      "ol.terms.replies",
      asked.map((text, at) => h("li", `${text} `, h("b", replies[at]))),
    ),
  ];
}
