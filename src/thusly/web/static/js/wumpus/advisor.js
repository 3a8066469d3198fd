// The cave and what the engine has said of it. Each result is kept with the request that gave it.

import { note } from "../shared/problems.js";
import { counted } from "../shared/wording.js";
import { ownTab } from "../storage/store.js";
import { changed, describe, fits, squareOf, waiting } from "./changes.js";

export const FILES = { agent: "agent.pl", physics: "physics.pl" };
const REFUSED = "refused:wumpus";
const SURVEYS = ["verdicts", "risks"];

export class Advisor {
  #engine;
  #programs;
  #work;
  #onChange;
  #channels;
  #settling = null;
  // The cave and rules, as JSON, that `seen` is a guide to, and that it was last asked for.
  #guideFor = "";
  #surveyed = "";
  /** The replies for the whole cave: absent until they come, and null if they failed. */
  seen = {};
  /** The names of those that are being worked out. Any that `seen` still has are old. */
  pending = new Set();
  /** The reply on the chosen square, with that `square`. */
  answer = {};
  chosen = null;
  /** Resolves when the changes that wait have been accepted or refused. */
  settled = null;
  notes = [];
  problems = [];

  constructor({ engine, programs }, work, onChange) {
    [this.#engine, this.#programs, this.#work, this.#onChange] = [engine, programs, work, onChange];
    const names = [...SURVEYS, "check", "square"];
    this.#channels = Object.fromEntries(names.map((name) => [name, engine.channel()]));
  }

  get rules() {
    return {
      agent: this.#programs.world(FILES.agent),
      physics: this.#programs.world(FILES.physics),
    };
  }

  /** The cave as it will be if every waiting change is accepted. */
  get expected() {
    return waiting.all.reduce(changed, this.#work.value);
  }

  get refusals() {
    return ownTab.read(REFUSED) ?? [];
  }

  refuse(subject, { problems, reasons }, clash = []) {
    const others = this.refusals.filter((each) => each.subject !== subject);
    ownTab.write(REFUSED, [{ subject, problems, reasons, clash }, ...others]);
    this.#onChange();
  }

  dismiss({ subject }) {
    const others = this.refusals.filter((each) => each.subject !== subject);
    ownTab.write(REFUSED, others);
    this.#onChange();
  }

  /** Makes a change, once those before it are settled, if some cave fits it. */
  propose(change, notes = []) {
    waiting.add(change);
    this.notes = notes;
    this.#channels.square.cancel();
    this.chosen = squareOf(change) ?? null;
    if (!this.#settling) this.settled = this.#settle();
    this.#onChange();
  }

  /** Takes back the last change that still waits. */
  withdraw() {
    waiting.remove(waiting.all.at(-1));
    this.resume();
  }

  choose(square) {
    this.chosen = square;
    if (!this.#settling) this.#explain();
    this.#onChange();
  }

  /** Starts again on all that is unfinished or out of date. */
  resume(notes = this.notes) {
    this.notes = notes;
    this.settled = this.#settle();
    this.#onChange();
  }

  /** As `resume`, but the changes that wait may be another tab's, and are left to it. */
  follow() {
    if (this.#settling) return;
    if (this.problems.length) return this.resume();
    this.#survey();
    this.#explain();
    this.#onChange();
  }

  #fields(cave = this.#work.value) {
    return { ...cave, ...this.rules };
  }

  async #settle() {
    const turn = (this.#settling = {});
    this.#channels.check.cancel();
    this.problems = [];
    this.#dropOutdated();
    for (let change; (change = waiting.all[0]);) {
      const before = this.#work.value;
      const cave = changed(before, change);
      const square =
        squareOf(change) && fits(cave, squareOf(change)) ? squareOf(change) : undefined;
      const fields = this.#fields(cave);
      // A file was checked as it was read, and any cave fits no percepts.
      const isSure = change.set?.percepts;
      const reply = isSure
        ? {}
        : await this.#channels.check("wumpus/square", { ...fields, square });
      if (turn !== this.#settling) return;
      const isStill = JSON.stringify(before) === JSON.stringify(this.#work.value);
      if (!isStill || waiting.all[0]?.id !== change.id) continue;
      if (reply.problems && !reply.clash) {
        this.problems = reply.problems;
        break;
      }
      if (reply.clash) this.refuse(describe(change), reply, reply.clash);
      else this.#accept(before, cave, { ...reply, square, asked: JSON.stringify(fields) });
      waiting.remove(change);
      this.#onChange();
    }
    this.#settling = null;
    if (this.problems.length) this.#giveUp();
    else {
      this.#survey();
      this.#explain();
    }
    this.#onChange();
  }

  #accept(before, cave, reply) {
    this.#work.set(cave);
    this.answer = reply;
    const dropped = before.percepts.filter((told) => !fits(cave, told)).length;
    if (dropped && "status" in reply) {
      const message = `the smaller cave leaves out ${counted(dropped, "visited square")}`;
      this.notes = [note(`${message}, which Undo brings back`)];
    }
    if (!reply.square) return this.#dropOutdated();
    // After one square, the old map is a fair guide. Those beside it are put right at once.
    for (const name of SURVEYS) {
      this.#channels[name].cancel();
      this.pending.add(name);
    }
    this.#surveyed = "";
    this.#guideFor = reply.asked;
    const { verdicts, risks } = this.seen;
    for (const [index, danger] of verdicts ? reply.near : []) {
      if (risks && verdicts.danger[index] !== danger) risks.risk[index] = undefined;
      verdicts.danger[index] = danger;
    }
  }

  /** Results for another cave, or for other rules, are not shown at all. */
  #dropOutdated() {
    const present = JSON.stringify(this.#fields());
    if (this.answer.asked !== present) this.answer = {};
    if (present === this.#guideFor) return;
    for (const name of SURVEYS) this.#channels[name].cancel();
    [this.seen, this.#surveyed, this.#guideFor] = [{}, "", present];
    this.pending = new Set(SURVEYS);
  }

  #giveUp() {
    for (const name of this.pending) {
      this.#channels[name].cancel();
      this.seen[name] = null;
    }
    this.pending.clear();
    this.#surveyed = "";
  }

  #survey() {
    this.#dropOutdated();
    if (this.#surveyed === this.#guideFor) return;
    this.#surveyed = this.#guideFor;
    const fields = this.#fields();
    SURVEYS.forEach(async (name) => {
      this.pending.add(name);
      const reply = await this.#channels[name](`wumpus/${name}`, fields);
      if (!reply) return;
      this.pending.delete(name);
      this.seen[name] = reply.problems ? null : reply;
      if (reply.problems) [this.problems, this.#surveyed] = [reply.problems, ""];
      this.#onChange();
    });
  }

  async #explain() {
    const fields = this.#fields();
    const asked = JSON.stringify(fields);
    this.#channels.square.cancel();
    if (this.chosen && !fits(fields, this.chosen)) this.chosen = null;
    const square = this.chosen;
    if (!square) this.answer = {};
    if (!square || (this.answer.asked === asked && String(this.answer.square) === String(square)))
      return;
    const reply = await this.#channels.square("wumpus/square", { ...fields, square });
    if (!reply) return;
    this.answer = reply.problems ? {} : { ...reply, square, asked };
    if (reply.problems) this.problems = reply.problems;
    this.#onChange();
  }
}
