// Files from and to the user's disk.

import { button } from "./controls.js";
import { h } from "./dom.js";

function base64(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.error ? null : (reader.result.split(",")[1] ?? ""));
    reader.readAsDataURL(new Blob([file]));
  });
}

/** Sends a file's bytes to a job, which works out their encoding. */
export async function upload(server, job, file, fields = {}) {
  const refusal = server.oversized(file.size);
  if (refusal) return refusal;
  const data = await base64(file);
  if (data !== null) return server.send(job, { ...fields, name: file.name, data });
  const problem = { severity: "error", file: file.name, message: "this file cannot be read" };
  return { status: "error", problems: [problem] };
}

export function loadButton(label, onFile) {
  const onchange = () => {
    if (input.files.length) onFile(input.files[0]);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, onchange });
  return [button(label, () => input.click()), input];
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
