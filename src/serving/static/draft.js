// The level in the maker, with the steps that led to it. They are stored, so a reload or another tab loses none.
// Each step has the board's `grid`. A step that took a level off the list of kept ones has a `removal` too.

import { gridOf } from "./maker.js";
import { recall, recallJson, rememberJson } from "./page.js";

const EXAMPLE = "XXXXXXXX/X1xxxxxX/XxqpbkrX/XxNpxpxX/XxkxxxxX/Xxx3nX/X1xbnrxX/XXXXXXXX";
const MOST_STEPS = 500;

/** Reads the stored steps. Earlier releases stored a list of `grids`, and before that only the level's text. */
function stored() {
  const [oldText] = (recall("inspector") ?? "").trim().split(" ");
  const { steps, grids, at } = recallJson("draft", { grids: [gridOf(oldText) ?? gridOf(EXAMPLE)], at: 0 });
  return { steps: steps ?? grids.map((grid) => ({ grid })), at };
}

export function current() {
  const { steps, at } = stored();
  return steps[at].grid;
}

/** Adds a step, in place of any that were undone. */
function add(step) {
  const { steps, at } = stored();
  const latest = [...steps.slice(0, at + 1), step].slice(-MOST_STEPS);
  rememberJson("draft", { steps: latest, at: latest.length - 1 });
}

export function change(grid) {
  if (grid !== current()) add({ grid });
}

export const addRemoval = (removal) => add({ grid: current(), removal });

/** `direction` is -1 to undo, and 1 to redo. */
export function canGo(direction) {
  const { steps, at } = stored();
  return at + direction in steps;
}

/** Undoes or redoes a step, and returns it. */
export function go(direction) {
  const { steps, at } = stored();
  rememberJson("draft", { steps, at: at + direction });
  return steps[Math.max(at, at + direction)];
}
