// A share link: JSON, deflated, in base64url, after `#share=`. A fragment goes to no server.

const VERSION = 1;
export const LINK_START = "#share=";
export const LONGEST_LINK = 64_000;

/** A link that cannot be made or opened. */
export class LinkError extends Error {
  constructor(message, hint) {
    super(message);
    this.problem = { severity: "error", message, hint };
  }
}

const tooLarge = (subject) =>
  new LinkError(
    `${subject} is too large: a link holds ${LONGEST_LINK.toLocaleString("en")} characters`,
    "Use Save, and send the files instead.",
  );

export const brokenLink = () =>
  new LinkError(
    "this link is broken, so nothing was opened",
    "It may have been cut short: copy all of it. Your own work is as it was.",
  );

export async function makeLink(content, mostBytes) {
  const json = new Blob([JSON.stringify({ version: VERSION, ...content })]);
  const packed = json.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const text = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (text.length > LONGEST_LINK || json.size > mostBytes) throw tooLarge("this work");
  return location.origin + location.pathname + LINK_START + text;
}

/** Reads a piece at a time, as a short link can inflate a thousandfold. */
async function inflated(bytes, mostBytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const [reader, pieces] = [stream.getReader(), []];
  for (let piece, size = 0; !(piece = await reader.read()).done; pieces.push(piece.value)) {
    if ((size += piece.value.length) > mostBytes) throw tooLarge("what this link holds");
  }
  return new Blob(pieces).text();
}

export async function readLink(fragment, mostBytes) {
  // Mail and chat programs take the punctuation after a link for part of it, and break lines.
  const text = fragment.slice(LINK_START.length).replace(/%(20|0A|0D)|[.,;:!?)]/gi, "");
  if (text.length > LONGEST_LINK) throw tooLarge("this link");
  let content;
  try {
    const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    content = JSON.parse(await inflated(bytes, mostBytes));
  } catch (error) {
    throw error instanceof LinkError ? error : brokenLink();
  }
  if (content?.version > VERSION) throw new LinkError("this link needs a later release of Thusly");
  if (content?.version !== VERSION) throw brokenLink();
  return content;
}
