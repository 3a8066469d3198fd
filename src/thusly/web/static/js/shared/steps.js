// What a board steps through: the cycles of the plan, or the whole search.

import { Form } from "./controls.js";

/** Until the user chooses, only `shortest`, which never backs up, shows just its plan. */
export const showsWhole = ({ steps, strategy }) =>
  steps ? steps === "search" : strategy !== "shortest";

/** Puts the choice beside the player's slider, and gives the form that updates it. */
export function offerWholeSearch(player, state, change) {
  const shown = {
    get whole() {
      return showsWhole(state);
    },
  };
  const form = new Form(shown, ({ whole }) => change({ steps: whole ? "search" : "plan" }));
  player.element.append(form.toggle("Whole search", "whole"));
  return form;
}
