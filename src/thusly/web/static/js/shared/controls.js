// Labelled controls. Those with a value show one field of a page's state, and report changes to it.

import { h } from "./dom.js";

/** The searches by name, which main.js fills in from the catalogue. */
export const STRATEGIES = {};
export const MODES = { forward: "Forward", backward: "Backward" };

export function button(label, onclick, kind = "") {
  return h(`button.${kind}`, { type: "button", onclick }, label);
}

export function group(label, ...controls) {
  return h("fieldset.field", h("legend", label), h("div.row", controls));
}

/** A modal dialog, which is gone once it is closed. `confirm` is its main button, if it has one. */
export function dialog(title, content, { confirm, onsubmit } = {}) {
  const submit = (event) => {
    event.preventDefault();
    if (onsubmit?.() !== false) element.close();
  };
  const buttons = [
    button(confirm ? "Cancel" : "Done", () => element.close()),
    confirm && h("button.primary", confirm),
  ];
  const form = h(
    "form",
    { onsubmit: submit },
    h("h2.headline", title),
    content,
    h("div.row", buttons),
  );
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  document.body.append(element);
  element.showModal();
  return element;
}

export class Form {
  #state;
  #change;
  #updates = [];

  constructor(state, change) {
    this.#state = state;
    this.#change = change;
  }

  /** Makes every control show the state. */
  update() {
    for (const update of this.#updates) update();
  }

  /** Buttons in a row, of which one is down. */
  choice(label, name, options) {
    const choices = Object.entries(options).map(([value, text]) => {
      const input = h("input", {
        type: "radio",
        name,
        value,
        onchange: () => this.#set(name, value),
      });
      this.#updates.push(() => (input.checked = this.#state[name] === value));
      return h("label", input, h("span", text));
    });
    return group(label, h("div.segments", choices));
  }

  menu(label, name, options) {
    const items = Object.entries(options).map(([value, text]) => h("option", { value }, text));
    return this.#labelled(label, name, h("select", items), "change", (input) => input.value);
  }

  number(label, name, min, max) {
    const read = (input) => {
      const typed = Math.round(input.valueAsNumber);
      input.value = Number.isNaN(typed) ? this.#state[name] : Math.min(max, Math.max(min, typed));
      return input.valueAsNumber;
    };
    return this.#labelled(label, name, h("input", { type: "number", min, max }), "change", read);
  }

  text(label, name, tag = "input") {
    const input = h(`${tag}.code`, {
      spellcheck: "false",
      autocapitalize: "off",
      autocomplete: "off",
    });
    return this.#labelled(label, name, input, "input", () => input.value);
  }

  toggle(label, name) {
    const input = h("input", {
      type: "checkbox",
      name,
      onchange: () => this.#set(name, input.checked),
    });
    this.#updates.push(() => (input.checked = this.#state[name]));
    return h("label.toggle", input, label);
  }

  /** Hides a control while it has no use. */
  when(isUseful, element) {
    this.#updates.push(() => (element.hidden = !isUseful()));
    return element;
  }

  #labelled(label, name, input, event, read) {
    input.name = name;
    input.addEventListener(event, () => this.#set(name, read(input)));
    // Only a changed state is shown, so that a reply does not wipe out what is being typed.
    let shown;
    this.#updates.push(() => {
      if (shown !== this.#state[name] || document.activeElement !== input) {
        shown = this.#state[name];
        if (input.value !== String(shown)) input.value = shown;
      }
    });
    return h("label.field", h("span", label), input);
  }

  #set(name, value) {
    this.#change({ [name]: value });
    this.update();
  }
}
