// Files from and to the user's disk.

import { failure } from "../engine/replies.js";
import { button } from "./controls.js";
import { h } from "./dom.js";

function base64(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.error ? null : (reader.result.split(",")[1] ?? ""));
    reader.readAsDataURL(new Blob([file]));
  });
}

/** Sends files as bytes, in `uploads`, to a job, which works out their encoding. */
export async function upload(engine, job, files, fields = {}) {
  const refusal = engine.oversized(files.reduce((sum, { size }) => sum + size, 0));
  if (refusal) return refusal;
  const read = async (file) => ({ name: file.name, data: await base64(file) });
  const uploads = await Promise.all(files.map(read));
  const unread = uploads.find(({ data }) => data === null);
  if (unread) return failure(`\`${unread.name}\` cannot be read`);
  return engine.send(job, { ...fields, ...(job === "rules/open" ? { uploads } : uploads[0]) });
}

export function loadButton(label, onFiles, { multiple = false } = {}) {
  const onchange = () => {
    if (input.files.length) onFiles([...input.files]);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, multiple, onchange });
  return [button(label, () => input.click()), input];
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const lastName = (path) => path.split(/[\\/]/).at(-1);
export const isRuleFile = (name) => /\.(rules|pl)$/i.test(name);
