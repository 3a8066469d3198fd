// A Web Worker that runs the jobs in Pyodide. Its settings are the query of its address.
//
// For each `{ job, body }` it posts `{ started }`, any `{ progress }`, and then `{ reply }`. In
// place of those it may post `{ unstarted }` or `{ died }`, after which it is of no more use.

const settings = Object.fromEntries(new URL(location).searchParams);
const mostBytes = settings.megabytes * 2 ** 20;
const PAGE_BYTES = 2 ** 16;
let heapBytes = 0;

// WebAssembly has no other limit to set. Python takes a refusal to grow as a MemoryError.
const { grow } = WebAssembly.Memory.prototype;
WebAssembly.Memory.prototype.grow = function (pages) {
  heapBytes = this.buffer.byteLength + pages * PAGE_BYTES;
  if (heapBytes > mostBytes) throw new RangeError("past the memory that the site allows");
  return grow.call(this, pages);
};

async function download(address) {
  const response = await fetch(address, { cache: "no-cache" });
  if (!response.ok) throw new Error(`${address} gave status ${response.status}.`);
  return response.arrayBuffer();
}

async function start() {
  importScripts(`${settings.runtime}pyodide.js`);
  // Pyodide only warns, and waits for ever, if its WebAssembly cannot be had.
  const unloadable = new Promise((_, reject) => {
    const { warn } = console;
    console.warn = (text) => (/wasm instantiation failed/.test(text) ? reject(text) : warn(text));
  });
  const loading = Promise.race([loadPyodide({ indexURL: settings.runtime }), unloadable]);
  const [python, engine] = await Promise.all([loading, download(settings.engine)]);
  python.unpackArchive(engine, "zip");
  const progress = (text) => postMessage({ progress: text });
  const runner = python.pyimport("thusly.web.runner");
  return runner.for_javascript(Number(settings.seconds), Number(settings.megabytes), progress);
}

const starting = start().catch((error) => postMessage({ unstarted: String(error).slice(-300) }));

onmessage = async ({ data: { job, body } }) => {
  const answer = await starting;
  if (!answer) return;
  postMessage({ started: true });
  try {
    const reply = answer(job, body);
    // WebAssembly never gives memory back, and the next job must not pay for this one's.
    postMessage({ reply, isSpent: heapBytes > mostBytes / 2 });
  } catch {
    postMessage({ died: true });
  }
};
