// A decision table: the fields for its inputs, and its rows with the winner marked.

import { fill, h } from "../shared/dom.js";
import { placeLink } from "../shared/problems.js";
import { counted } from "../shared/wording.js";
import { code, row, table } from "./listing.js";

/** The choice of a table, and a field for each of its inputs. They follow the program's text. */
export class TableFields {
  element = h("div.toolbar.table-fields");
  #question;
  #change;
  #shown = "";

  constructor(question, change) {
    [this.#question, this.#change] = [question, change];
  }

  /** Nothing is made again unless it differs, so that typing is not disturbed. */
  show(tables, program) {
    const chosen = tables.find(({ name }) => name === this.#question.table) ?? tables[0];
    const look = JSON.stringify([tables, chosen, program]);
    if (look === this.#shown) return;
    this.#shown = look;
    const onchange = () => (this.#change({ table: menu.value }), this.show(tables, program));
    const menu = h(
      "select",
      { onchange },
      tables.map(({ name }) => h("option", { value: name }, name)),
    );
    menu.value = chosen?.name;
    const hadFocus = this.element.contains(document.activeElement);
    fill(
      this.element,
      chosen && h("label.field", h("span", "Table"), menu),
      chosen?.inputs.map((column) => this.#field(column)),
    );
    if (hadFocus) menu.focus();
  }

  #field({ name, type, allowed }) {
    const others = () => typedInputs(this.#question).filter(([each]) => each !== name);
    const input = h("input.code", {
      value: new Map(typedInputs(this.#question)).get(name),
      placeholder: allowed ?? type,
      spellcheck: "false",
      autocapitalize: "off",
      oninput: () => this.#change({ inputs: [...others(), [name, input.value]] }),
    });
    return h("label.field", h("span", name), input);
  }
}

/** Each input's name and text. A link may hold anything in their place. */
export const typedInputs = ({ inputs }) =>
  inputs.filter((pair) => pair?.length === 2 && pair.every?.((text) => typeof text === "string"));

export function decision({ table: shown, inputs, results }, { goTo }) {
  if (!shown) return null;
  const { name, policy, rows, count } = shown;
  const line = ({ number, cells, wins, fits, ...place }) =>
    row(
      [
        placeLink(String(number), goTo(place)),
        ...cells.map(code),
        wins ? "wins" : fits ? "fits" : "",
      ],
      {
        "aria-current": wins && "true",
      },
    );
  const columns = ["Row", ...shown.inputs, ...shown.outputs.map((each) => `→ ${each}`), ""];
  return [
    results && h("h2.headline", results.length ? results.join("; ") : "No row fits"),
    h(
      "p.aside",
      `The table ${name} has ${counted(count, "row")}, and the hit policy ${policy}. `,
      results
        ? ["It was given ", code(inputs || "no inputs"), "."]
        : "Give its inputs to see which row wins.",
    ),
    table("decision", columns, rows.map(line)),
    rows.length < count && h("p.aside", `Only ${rows.length} rows are shown.`),
  ];
}
