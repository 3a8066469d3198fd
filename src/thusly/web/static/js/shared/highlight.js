// Colouring rule text, a line at a time.

import { h } from "./dom.js";

const KINDS = {
  comment: /%.*|\/\*.*?(?:\*\/|$)/u,
  number: /0'(?:\\.|''|.)|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?/u,
  quoted: /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?/u,
  keyword:
    /(?:if|then|and|or|not|is|IF|THEN|AND|OR|NOT|dynamic|table)(?![\p{L}\d_])|(?:decision|gives|by|from|test|given|expect)(?= +[\p{L}("'])|(?:rule|record|priority|cost|key|set)(?= +[\p{L}\d('-])|:-|-->|::|\\\+/u,
  variable: /[\p{Lu}_][\p{L}\d_]*/u,
  name: /\p{L}[\p{L}\d_]*/u,
};
const TOKEN = new RegExp(
  Object.entries(KINDS)
    .map(([kind, pattern]) => `(?<${kind}>${pattern.source})`)
    .join("|"),
  "gu",
);
// Colouring a line of data as long as this would only slow typing down.
const LONGEST_LINE = 2000;

const tokens = (line, inComment) => [...((inComment ? "/*" : "") + line).matchAll(TOKEN)];

/** Each line of the text, as `{ line, inComment }`: whether it starts in a block comment. */
export function linesOf(text) {
  let inComment = false;
  return text.split("\n").map((line) => {
    const entry = { line, inComment };
    if (line.includes("/*") || line.includes("*/")) {
      const last = tokens(line, inComment).at(-1)?.[0] ?? "";
      inComment = last.startsWith("/*") && !last.slice(2).endsWith("*/");
    }
    return entry;
  });
}

/** The line with blanks in place of its comments, and `·` in place of each quoted character. */
export function codeOf({ line, inComment = false }) {
  const blank = (text, ...rest) => {
    const { comment, quoted, number } = rest.at(-1);
    if (comment !== undefined) return " ".repeat(text.length);
    return quoted !== undefined || number?.startsWith("0'") ? "·".repeat(text.length) : text;
  };
  return ((inComment ? "/*" : "") + line).replace(TOKEN, blank).slice(inComment ? 2 : 0);
}

export function coloured({ line, inComment = false }) {
  if (line.length > LONGEST_LINE) return [line];
  const parts = [];
  let done = 0;
  for (const token of tokens(line, inComment)) {
    const kind = Object.keys(KINDS).find((each) => token.groups[each] !== undefined);
    if (kind === "name") continue;
    const start = token.index - (inComment ? 2 : 0);
    const end = start + token[0].length;
    parts.push(line.slice(done, Math.max(start, 0)));
    parts.push(h(`span.${kind}`, line.slice(Math.max(start, 0), end)));
    done = end;
  }
  return [...parts, line.slice(done)];
}
