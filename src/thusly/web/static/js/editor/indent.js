// Indenting and commenting. Each function gives an edit: `{ from, to, text }` and what to select.

import { codeOf } from "../shared/highlight.js";

const UNIT = "  ";
const indentOf = (line) => line.match(/^[ \t]*/)[0];

/** A finished clause ends the indent. Its first line, or an open bracket, deepens it. */
export function newLine(sheet, from, to) {
  const index = sheet.lineAt(from);
  const line = sheet.lines[index].line.slice(0, from - sheet.startOf(index));
  const code = codeOf({ ...sheet.lines[index], line }).trim();
  let indent = indentOf(line);
  if (/(?<![.=])\.$/.test(code)) indent = "";
  else if (code && (!indent || /(:-|-->|[([{]|\b(if|then))$/i.test(code))) indent += UNIT;
  return { from, to, text: `\n${indent}` };
}

function eachLine(sheet, from, to, changed) {
  const first = sheet.lineAt(from);
  // A selection that ends at the start of a line does not take that line.
  const last = sheet.lineAt(Math.max(from, to - 1));
  const lines = sheet.lines.slice(first, last + 1).map(({ line }) => line);
  const [start, before, text] = [sheet.startOf(first), lines.join("\n"), changed(lines).join("\n")];
  const caret = Math.max(start, from + text.length - before.length);
  const selection = from === to ? [caret, caret] : [start, start + text.length];
  return { from: start, to: start + before.length, text, selection };
}

/** With a selection, Tab indents its lines and never types over it. */
export function indent(sheet, from, to) {
  if (from === to) return { from, to, text: UNIT };
  return eachLine(sheet, from, to, (lines) => lines.map((line) => line && UNIT + line));
}

export function outdent(sheet, from, to) {
  return eachLine(sheet, from, to, (lines) =>
    lines.map((line) => line.replace(/^( {1,2}|\t)/, "")),
  );
}

export function toggleComment(sheet, from, to) {
  return eachLine(sheet, from, to, (lines) =>
    lines.every((line) => /^\s*(%|$)/.test(line))
      ? lines.map((line) => line.replace(/% ?/, ""))
      : lines.map((line) => line && `% ${line}`),
  );
}
