// Requests to the engine. Every one ends in a reply with a `status`; none throws.

const BUSY_AFTER_MS = 600;
// Dropping a request ends its worker, so a newer one first gives it this long to finish.
const PATIENCE_MS = 1000;

const failure = (status, severity, message, hint) => ({
  status,
  problems: [{ severity, message, hint }],
});

export class Server {
  #open = new Set();
  #slow = new Set();
  #showBusy;
  #mostBytes = Infinity;

  constructor(showBusy) {
    this.#showBusy = showBusy;
  }

  async catalogue() {
    const reply = await this.#fetch("catalogue", {}, new AbortController());
    this.#mostBytes = reply.largest?.request;
    return reply;
  }

  /** The refusal of something that is too large to send, if it is. */
  oversized(bytes) {
    if (bytes <= this.#mostBytes) return null;
    const message = `this is past the limit of ${this.#mostBytes / 2 ** 20} MB in a request`;
    const hint = "To raise the limit, set the environment variable THUSLY_MAX_REQUEST_MB.";
    return failure("error", "error", message, hint);
  }

  async send(job, fields, control = new AbortController()) {
    const body = new Blob([JSON.stringify(fields)], { type: "application/json" });
    return this.oversized(body.size) ?? this.#fetch(job, { method: "POST", body }, control);
  }

  /** A `send` for which only the newest request counts: the others give null. */
  channel() {
    let newest;
    let running;
    return async (job, fields) => {
      const ticket = (newest = {});
      if (running) {
        const { reply, control, since } = running;
        const timer = setTimeout(() => control.abort(), since + PATIENCE_MS - performance.now());
        await reply;
        clearTimeout(timer);
      }
      if (ticket !== newest) return null;
      const control = new AbortController();
      running = { reply: this.send(job, fields, control), control, since: performance.now() };
      const reply = await running.reply;
      return ticket === newest ? reply : null;
    };
  }

  stop() {
    for (const control of this.#open) control.abort();
  }

  async #fetch(job, options, control) {
    this.#open.add(control);
    const timer = setTimeout(() => this.#showBusy(this.#slow.add(control).size > 0), BUSY_AFTER_MS);
    try {
      return await (await fetch(`api/${job}`, { ...options, signal: control.signal })).json();
    } catch {
      if (control.signal.aborted) return failure("stopped", "warning", "the work was stopped");
      const hint = "Start `thusly serve` again. Your work is kept in this browser.";
      return failure("error", "error", "the workbench's server does not answer", hint);
    } finally {
      clearTimeout(timer);
      this.#open.delete(control);
      this.#slow.delete(control);
      this.#showBusy(this.#slow.size > 0);
    }
  }
}
