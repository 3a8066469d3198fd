// The Wumpus page: the advisor alone in a cave that the user edits, or a game in a hidden one.

import { Form } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { remembered } from "../storage/view.js";
import { adviceView } from "./advice-view.js";
import { TOOLS } from "./changes.js";
import { gameView, gameWork } from "./game-view.js";

const USES = { advise: "Advise", play: "Play" };

export function wumpusPage(context) {
  const [state, keep] = remembered(
    "wumpus",
    {
      use: "advise",
      chosen: [],
      tool: "tell",
      breeze: false,
      stench: false,
      glitter: false,
      zoomed: false,
    },
    { use: USES, tool: TOOLS },
  );
  const form = new Form(state, (fields) => {
    keep(fields);
    enter();
    choice.querySelector(":checked").focus();
  });
  const choice = form.choice("Cave", "use", USES);
  const game = gameWork(context.catalogue.largest.cave);
  const views = { advise: adviceView(context, state, keep), play: gameView(context, game) };
  const element = h("div.whole");

  function enter() {
    const view = views[state.use];
    views.play.leave();
    view.toolbar.prepend(choice);
    fill(element, view.element);
    form.update();
    view.enter();
  }

  return {
    element,
    work: views.advise.work,
    game,
    view: state,
    enter,
    refresh: () => views[state.use].refresh(),
    leave: views.play.leave,
  };
}
