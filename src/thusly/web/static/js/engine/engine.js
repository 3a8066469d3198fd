// Requests to the engine. Every one ends in a reply with a `status`; none throws.
//
// A transport takes them there: `HttpTransport` to `thusly serve`, or `WorkerTransport` to Pyodide.

import { HttpTransport } from "./http.js";
import { failure, interruption, SUPERSEDED } from "./replies.js";
import { WorkerTransport } from "./workers.js";

const BUSY_AFTER_MS = 600;
const LOOK_FOR_SERVER_MS = 2000;

/** Sends `busy` when `activity` changes, and `back` when a server that was gone answers again. */
export class Engine extends EventTarget {
  #open = new Set();
  #slow = new Set();
  #transport;
  #watch = null;
  mostBytes = Infinity;

  /** What the engine has been at for some time, if anything. */
  get activity() {
    if (!this.#slow.size) return null;
    return this.#transport.isStarting ? "Starting Python…" : "Working…";
  }

  async catalogue() {
    try {
      const address = document.querySelector("meta[name=catalogue]").content;
      const catalogue = await (await fetch(address, { cache: "no-cache" })).json();
      this.mostBytes = catalogue.largest.request;
      this.#transport ??= catalogue.site
        ? new WorkerTransport(catalogue.site, () => this.#announce())
        : new HttpTransport();
      return catalogue;
    } catch {
      return this.#gone();
    }
  }

  /** The refusal of something that is too large to send, if it is. */
  oversized(bytes) {
    if (bytes <= this.mostBytes) return null;
    const message = `this is past the limit of ${this.mostBytes / 2 ** 20} MB in a request`;
    return failure(
      message,
      "To raise the limit, set the environment variable THUSLY_MAX_REQUEST_MB.",
    );
  }

  /** `onProgress` hears all `{ answers, output }` so far. A reply that is cut short keeps them. */
  async send(job, fields, { control = new AbortController(), onProgress } = {}) {
    const body = JSON.stringify(fields);
    const refusal = this.oversized(new Blob([body]).size);
    if (refusal) return refusal;
    const sofar = { answers: { items: [], more: false }, output: "" };
    const hear = (events) => {
      for (const { answer, output = "" } of events) {
        if (answer !== undefined) sofar.answers.items.push(answer);
        sofar.output += output;
      }
      onProgress?.(sofar);
    };
    this.#open.add(control);
    const timer = setTimeout(() => this.#announce(this.#slow.add(control)), BUSY_AFTER_MS);
    const reply = (await this.#transport.send(job, body, control.signal, hear)) ?? this.#gone();
    clearTimeout(timer);
    this.#open.delete(control);
    this.#slow.delete(control);
    this.#announce();
    if (reply.status === "limit") reply.problems[0].canRetry = true;
    return reply.status === "complete" ? reply : { ...sofar, ...reply };
  }

  /** A `send` for which only the newest request counts: the others give null. It can `cancel`. */
  channel() {
    let newest;
    const send = async (job, fields, onProgress) => {
      send.cancel();
      const control = (newest = new AbortController());
      const hear = (sofar) => control === newest && onProgress?.(sofar);
      const reply = await this.send(job, fields, { control, onProgress: hear });
      return control === newest ? reply : null;
    };
    send.cancel = () => {
      newest?.abort(SUPERSEDED);
      newest = null;
    };
    return send;
  }

  stop() {
    for (const control of this.#open) control.abort();
  }

  #announce() {
    this.dispatchEvent(new Event("busy"));
  }

  #gone() {
    this.#watch ??= setTimeout(async () => {
      this.#watch = null;
      if ((await this.catalogue()).programs) this.dispatchEvent(new Event("back"));
    }, LOOK_FOR_SERVER_MS);
    const hint = "If `thusly serve` has ended, start it again. Your work is kept in this browser.";
    return interruption("gone", "the workbench's server does not answer", hint);
  }
}
