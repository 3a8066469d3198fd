// Building elements. Strings become text nodes, so nothing that a user wrote is read as markup.

function build(create, description, parts) {
  const [tag, ...classes] = description.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}

/** `h("p.note", { id: "x" }, "text", child, [more])`; the attributes may be left out. */
export function h(description, ...parts) {
  return build((tag) => document.createElement(tag), description, parts);
}

/** As `h`, for SVG. */
export function s(description, ...parts) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, description, parts);
}

/** Replaces the children, leaving out those that are null, undefined or false. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) fragment.append(child);
  }
  element.replaceChildren(fragment);
  return element;
}

/** Scrolls one box, and not the page, until the element shows. */
export function reveal(box, element, margin = 40) {
  if (!element) return;
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const beyond = (before, after) => Math.min(before - margin, Math.max(0, after + margin));
  box.scrollTop += beyond(inner.top - outer.top, inner.bottom - outer.bottom);
  if (inner.width < outer.width / 2) {
    box.scrollLeft += beyond(inner.left - outer.left, inner.right - outer.right);
  }
}

export const range = (count) => Array.from({ length: count }, (_, index) => index);
