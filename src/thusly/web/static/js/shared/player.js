// Play, pause and step through numbered frames.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** The frame that is the answer, however many there are. */
export const LAST = Number.MAX_SAFE_INTEGER;

const frameMilliseconds = (count) => Math.min(900, Math.max(60, 14_000 / count));

export class Player {
  #count = 1;
  #timer = null;
  #show;
  #play = button("Play", () => (this.#timer ? this.pause() : this.play()), "primary.play");
  #step = button("Step", () => this.seek((this.at + 1) % this.#count));
  #slider = h("input", { type: "range", min: 0, "aria-label": "Cycle" });

  /** `show(frame, place)` also hears the place to come back to, should the frames change. */
  constructor(show) {
    this.#show = show;
    this.at = 0;
    this.#slider.addEventListener("input", () => this.seek(this.#slider.valueAsNumber));
    this.element = h(
      "div.player",
      this.#play,
      button("Back", () => this.seek(this.at - 1)),
      this.#step,
      this.#slider,
    );
  }

  /** New frames. By default the last is shown, which is the answer. */
  load(count, at = LAST) {
    this.#count = count;
    this.#slider.max = count - 1;
    this.seek(at);
  }

  focus() {
    this.#step.focus();
  }

  seek(at) {
    this.pause();
    this.#go(at);
  }

  play() {
    if (this.#isAtEnd()) this.#go(0);
    this.#play.textContent = "Pause";
    this.#timer = setInterval(() => {
      this.#go(this.at + 1);
      if (this.#isAtEnd()) this.pause();
    }, frameMilliseconds(this.#count));
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#play.textContent = "Play";
  }

  #isAtEnd() {
    return this.at === this.#count - 1;
  }

  #go(at) {
    this.at = Math.max(0, Math.min(this.#count - 1, at));
    this.#slider.value = this.at;
    this.#show(this.at, this.#isAtEnd() ? LAST : this.at);
  }
}
