// Plays a solution back on the board.

import { say } from "./display.js";
import { button, byId } from "./page.js";

const STEP_MS = 750;

let timer = null;

export const stopPlayback = () => clearInterval(timer);

export function playBack(board, { moves, grids }, onEnd) {
  let step = 0;
  const progress = document.createTextNode("");
  const advance = () => {
    if (step > moves.length) return onEnd();
    board.show(grids[step], [], moves[step - 1]);
    if (moves[step]) board.mark(moves[step]);
    progress.data = `The best solution: move ${step} of ${moves.length}.`;
    step++;
  };
  stopPlayback();
  byId("ending").hidden = true;
  say(progress, button("Stop", onEnd));
  advance();
  timer = setInterval(advance, STEP_MS);
}
