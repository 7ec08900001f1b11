// The level in the maker, with the steps that led to it. They are stored, so a reload or another tab loses none.

import { read } from "./maker.js";
import { recall, recallJson, rememberJson } from "./page.js";

const EXAMPLE = "XXXXXXXX/X1xxxxxX/XxqpbkrX/XxNpxpxX/XxkxxxxX/Xxx3nX/X1xbnrxX/XXXXXXXX";
const MOST_STEPS = 500;

function steps() {
  const first = read(recall("inspector") ?? "").grid ?? read(EXAMPLE).grid; // an earlier release stored only the text
  return recallJson("draft", { grids: [first], at: 0 });
}

export function current() {
  const { grids, at } = steps();
  return grids[at];
}

/** A change after an undo keeps the steps that were undone, so going back far enough finds every level again. */
export function change(grid) {
  const { grids, at } = steps();
  if (grid === grids[at]) return;
  const kept = [...grids, ...(at < grids.length - 1 ? [grids[at]] : []), grid].slice(-MOST_STEPS);
  rememberJson("draft", { grids: kept, at: kept.length - 1 });
}

/** `direction` is -1 to undo, and 1 to redo. */
export function canGo(direction) {
  const { grids, at } = steps();
  return at + direction in grids;
}

export function go(direction) {
  const { grids, at } = steps();
  if (canGo(direction)) rememberJson("draft", { grids, at: at + direction });
}
