// The level maker's tools. It knows compoundFEN's letters, and no rules.

import { describe, isSquad, isWhite, paint } from "./board.js";
import { button, byId } from "./page.js";

const TOOLS = "NBRQKP.nbrqkpxX";
const TOOL_NAMES = { ".": "erase", X: "outside the board" };
// The first file and the one past the last, and then the same for ranks.
const SHAPES = { quad: [1, 4, 1, 4], "4x4": [2, 6, 2, 6], rectangle: [1, 7, 1, 4], "5x5": [1, 6, 1, 6], full: [1, 7, 1, 7], frame: [0, 8, 0, 8] };

let tool = "x";

/** Returns the grid of a compoundFEN as `fenOf` or `fullFenOf` writes it, or else null. The server reads all other text. */
export function gridOf(fen) {
  const placement = fen.replace(/ w - - 0 1$/, "");
  const ranks = placement.split("/").map((rank) => rank.replace(/[1-8]/g, (run) => ".".repeat(run)));
  const isWhole = ranks.length === 8 && ranks.every((rank) => rank.length === 8);
  return isWhole && /^[PNBRQKpnbrqkxX1-8/]+$/.test(placement) ? ranks.reverse().join("") : null;
}

export function fenOf(grid) {
  return grid.match(/.{8}/g).reverse().join("/").replace(/\.+/g, (run) => run.length);
}

export const fullFenOf = (grid) => `${fenOf(grid)} w - - 0 1`;

/** What a board still needs before it is a level, or "". */
export function lackOf(grid) {
  if (!/[PNBRQK]/.test(grid)) return "Place a white piece to play with.";
  return /[pnbrqk]/.test(grid) ? "" : "Place a black piece to capture.";
}

export function emptyGrid(shape) {
  const [left, right, bottom, top] = SHAPES[shape];
  const isInside = (file, rank) => left <= file && file < right && bottom <= rank && rank < top;
  return Array.from({ length: 64 }, (_, index) => (isInside(index % 8, index >> 3) ? "." : "X")).join("");
}

/** The grid after a click on one of its squares. A second click with the same tool empties the square. */
export function painted(grid, index) {
  const movesWhite = isWhite(tool) && !byId("squad").checked && !isSquad(grid);
  const cells = [...(movesWhite ? grid.replace(/[PNBRQK]/g, ".") : grid)];
  cells[index] = grid[index] === tool ? "." : tool;
  return cells.join("");
}

function choose(chosen) {
  tool = chosen;
  for (const each of byId("palette").children) each.ariaPressed = each.value === tool;
}

for (const cell of TOOLS) {
  const each = paint(button("", () => choose(cell)), cell);
  if (cell === ".") each.textContent = "Erase";
  each.value = cell;
  each.title = each.ariaLabel = TOOL_NAMES[cell] ?? describe(cell);
  byId("palette").append(each);
}
choose(tool);
