// Finding the partner of the bracket at the caret, outside comments and quotes.

import { codeOf } from "../shared/highlight.js";

const [OPENING, CLOSING] = ["([{", ")]}"];
const MOST_LINES = 500;

/** Marks for the bracket before or after the caret and its partner, or for the lack of one. */
export function bracketMarks(sheet, caret) {
  const first = sheet.lineAt(caret);
  const code = codeOf(sheet.lines[first]);
  const beside = [caret - 1, caret].map((offset) => offset - sheet.startOf(first));
  const column = beside.find((at) => code[at] && (OPENING + CLOSING).includes(code[at]));
  if (column === undefined) return [];
  const mark = (line, at, kind) => {
    const from = sheet.startOf(line) + at;
    return { from, to: from + 1, kind };
  };
  const [same, other, way] = OPENING.includes(code[column])
    ? [OPENING, CLOSING, 1]
    : [CLOSING, OPENING, -1];
  const lone = [mark(first, column, "unmatched")];
  let depth = 0;
  for (let line = first; sheet.lines[line]; line += way) {
    if (Math.abs(line - first) > MOST_LINES) return [];
    const text = codeOf(sheet.lines[line]);
    for (let at = line === first ? column : way > 0 ? 0 : text.length - 1; text[at]; at += way) {
      if (same.includes(text[at])) depth++;
      else if (other.includes(text[at]) && --depth === 0) {
        const isPartner = other.indexOf(text[at]) === same.indexOf(code[column]);
        return isPartner ? [mark(first, column, "bracket"), mark(line, at, "bracket")] : lone;
      }
    }
  }
  return lone;
}
