// The transport to `thusly serve`. A reply is the last line of JSON, after any lines of progress.

import { stopped, SUPERSEDED } from "./replies.js";

// Dropping a request ends its worker process, so one that is superseded gets this long to finish.
const PATIENCE_MS = 1000;

export class HttpTransport {
  #superseded = new Map();

  /** Gives null if the server does not answer. */
  send(job, body, signal, onProgress) {
    const connection = new AbortController();
    let deadline = 0;
    const exchange = async () => {
      // Quick clicks wait for what they superseded, and do not each take a process.
      await Promise.all(
        [...this.#superseded].filter(([, name]) => name === job).map(([end]) => end),
      );
      if (signal.aborted) return stopped();
      deadline = performance.now() + PATIENCE_MS;
      return this.#exchange(job, body, connection.signal, onProgress);
    };
    const reply = exchange();
    return new Promise((resolve) => {
      const drop = () => {
        const delay = signal.reason === SUPERSEDED ? deadline - performance.now() : 0;
        if (delay > 0) this.#superseded.set(reply, job);
        const timer = setTimeout(() => connection.abort(), delay);
        reply.then(() => (clearTimeout(timer), this.#superseded.delete(reply)));
        resolve(stopped());
      };
      signal.addEventListener("abort", drop);
      reply.then(resolve);
    });
  }

  async #exchange(job, body, signal, onProgress) {
    const headers = { "content-type": "application/json", accept: "application/x-ndjson" };
    try {
      const response = await fetch(`api/${job}`, { method: "POST", headers, body, signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let chunk; !(chunk = await reader.read()).done;) {
        const lines = (rest + chunk.value).split("\n");
        rest = lines.pop();
        for (const line of lines) onProgress(JSON.parse(line).progress);
      }
      return JSON.parse(rest);
    } catch {
      return null;
    }
  }
}
