// The transport of a static site: a pool of Web Workers, each with the engine in Pyodide.
//
// Only ending a worker can stop Python, as a plain host does not allow the shared memory that an
// interrupt needs. A new one takes seconds to start, so they are ended and added reluctantly.

import { interruption, stopped, SUPERSEDED } from "./replies.js";

const MOST_WORKERS = 3;
// How long every worker must have been at its job before a waiting job gets another.
const ADD_AFTER_MS = 2500;
const PATIENCE_MS = 4000;
// An engine that stops itself can name the rule that looped, so it is given time to.
const GRACE_MS = 3000;

const trusted = window.trustedTypes?.createPolicy;
const RESTARTED = "It has been restarted, and your work is kept.";

export class WorkerTransport {
  #slots = [];
  #waiting = [];
  #address;
  #seconds;
  #onChange;
  #timer;

  constructor({ runtime, seconds, megabytes }, onChange) {
    const engine = new URL("thusly.zip", location);
    const settings = { runtime: new URL(runtime, location), engine, seconds, megabytes };
    const address = new URL(`python.js?${new URLSearchParams(settings)}`, import.meta.url).href;
    const policy =
      trusted && trustedTypes.createPolicy("worker", { createScriptURL: () => address });
    this.#address = policy?.createScriptURL("") ?? address;
    [this.#seconds, this.#onChange] = [seconds, onChange];
    this.#add();
  }

  get isStarting() {
    return this.#slots.every((slot) => !slot.since) && this.#slots.some((slot) => slot.task);
  }

  send(job, body, signal, onProgress) {
    return new Promise((resolve) => {
      const task = { job, body, signal, onProgress, resolve };
      signal.addEventListener("abort", () => {
        resolve(stopped());
        this.#waiting = this.#waiting.filter((each) => each !== task);
        const slot = this.#slots.find((each) => each.task === task);
        if (slot?.since) this.#setDeadline(slot);
      });
      this.#waiting.push(task);
      this.#dispatch();
    });
  }

  #add() {
    const slot = { worker: new Worker(this.#address), task: null, since: 0, timer: 0 };
    slot.worker.onmessage = ({ data }) => this.#slots.includes(slot) && this.#hear(slot, data);
    slot.worker.onerror = (event) => {
      event.preventDefault();
      this.#hear(slot, slot.since ? { died: true } : { unstarted: event.message });
    };
    this.#slots.push(slot);
    return slot;
  }

  #dispatch() {
    clearTimeout(this.#timer);
    while (this.#waiting.length) {
      const isStuck = ({ since }) => since && performance.now() - since > ADD_AFTER_MS;
      const needsAnother = this.#slots.length < MOST_WORKERS && this.#slots.every(isStuck);
      const slot = this.#slots.find(({ task }) => !task) ?? (needsAnother && this.#add());
      if (!slot) {
        this.#timer = setTimeout(() => this.#dispatch(), ADD_AFTER_MS / 5);
        break;
      }
      slot.task = this.#waiting.shift();
      slot.worker.postMessage({ job: slot.task.job, body: slot.task.body });
    }
    this.#onChange();
  }

  #hear(slot, message) {
    if (message.started) {
      slot.since = performance.now();
      this.#setDeadline(slot);
      this.#onChange();
    } else if (message.progress) {
      slot.task.onProgress([JSON.parse(message.progress)]);
    } else if (message.reply) {
      this.#finish(slot, JSON.parse(message.reply), message.isSpent);
    } else if (message.died) {
      const died = "Python crashed in this page, as it may on very deep terms or without memory";
      this.#finish(slot, interruption("died", died, RESTARTED), true);
    } else {
      const hint = `Check the connection to the network. ${message.unstarted ?? ""}`;
      const reply = interruption("died", "Python could not be started in this page", hint);
      // The next request tries again. Those that wait would only fail in their turn.
      for (const task of [slot.task, ...this.#waiting.splice(0)]) task?.resolve(reply);
      this.#end(slot);
    }
  }

  #setDeadline(slot) {
    const { aborted, reason } = slot.task.signal;
    // A job that was stopped while Python started is most likely quick, so it too gets patience.
    const isUrgent = aborted && reason !== SUPERSEDED && slot.timer;
    const allowed = isUrgent ? 0 : aborted ? PATIENCE_MS : this.#seconds * 1000 + GRACE_MS;
    const late = interruption("limit", `stopped at the timeout of ${this.#seconds} s`);
    clearTimeout(slot.timer);
    const delay = slot.since + allowed - performance.now();
    slot.timer = setTimeout(() => this.#finish(slot, late, true), delay);
  }

  #finish(slot, reply, endsWorker) {
    slot.task?.resolve(reply);
    clearTimeout(slot.timer);
    Object.assign(slot, { task: null, since: 0, timer: 0 });
    if (endsWorker) this.#end(slot);
    if (!this.#slots.length) this.#add();
    this.#dispatch();
  }

  #end(slot) {
    slot.worker.terminate();
    this.#slots = this.#slots.filter((each) => each !== slot);
  }
}
