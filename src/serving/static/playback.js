// Plays a solution back on the board.

import { say } from "./display.js";
import { button, byId, element } from "./page.js";

const STEP_MS = 750;

const progress = document.createTextNode("");
let timer = null;
let stopButton = null; // while a solution is playing

export function stopPlayback() {
  clearInterval(timer);
  stopButton = null;
}

/** Says something without hiding a playback's progress, or its Stop button. */
export const sayBesidePlayback = (text) => say(stopButton ? element("span", progress, " ", text) : text, stopButton);

export function playBack(board, { moves, grids }, onEnd) {
  let step = 0;
  const advance = () => {
    if (step > moves.length) return onEnd();
    board.show(grids[step], [], moves[step - 1]);
    if (moves[step]) board.mark(moves[step]);
    progress.data = `The best solution: move ${step} of ${moves.length}.`;
    step++;
  };
  stopPlayback();
  byId("ending").hidden = true;
  stopButton = button("Stop", onEnd);
  say(progress, stopButton);
  advance();
  timer = setInterval(advance, STEP_MS);
}
