// The dialog that asks for a file's name.

import { dialog } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { isRuleFile } from "../shared/files.js";

/** A name without an ending gets that of the suggestion. `extra(close)` gives further buttons. */
export function askName({ title, confirm, suggestion, taken = [], extra }, onName) {
  const input = h("input.code", {
    value: suggestion,
    required: true,
    maxlength: 100,
    spellcheck: "false",
  });
  input.addEventListener("input", () => input.setCustomValidity(""));
  const onsubmit = () => {
    const typed = input.value
      .trim()
      .replace(/\.(rules|pl|csv)$/i, (ending) => ending.toLowerCase());
    const name = typed.includes(".")
      ? typed
      : typed + suggestion.slice(suggestion.lastIndexOf("."));
    input.setCustomValidity(objection(name, taken));
    if (!input.reportValidity()) return false;
    element.close();
    onName(name);
    return true;
  };
  const content = [
    h("label.field", h("span", "File name"), input),
    h(
      "p.aside",
      "End it with .rules for the rule language, or .pl for plain Prolog. A decision table's rows go in a .csv file.",
    ),
    extra?.(() => element.close()),
  ];
  const element = dialog(title, content, { confirm, onsubmit });
  input.setSelectionRange(0, suggestion.lastIndexOf("."));
}

function objection(name, taken) {
  const isKnown = isRuleFile(name) || name.endsWith(".csv");
  if (!isKnown || name.startsWith("."))
    return "Give a name that ends with .rules or .pl, or .csv for a table.";
  if (/[\\/:*?"<>|]/.test(name)) return "A file's name cannot hold \\ / : * ? \" < > or |.";
  const isTaken = taken.some((other) => other.toLowerCase() === name.toLowerCase());
  return isTaken ? "The program has a file of this name already." : "";
}
