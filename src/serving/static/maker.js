// The level maker's tools. It knows compoundFEN's letters, and no rules.

import { describe, pieceImage } from "./board.js";
import { byId, element } from "./page.js";

const TOOLS = "NBRQKP.nbrqkpx";
const SHAPES = { quad: [1, 4, 1, 4], rectangle: [1, 7, 1, 4], full: [1, 7, 1, 7], frame: [0, 8, 0, 8] }; // files, then ranks

let tool = "x";

/** 64 letters from a1 to h8, or null if the text is not a board. */
export function gridOf(fen) {
  const ranks = fen.trim().split(/\s/)[0].split("/").map((rank) => rank.replace(/[1-8]/g, (run) => ".".repeat(run)));
  const isBoard = ranks.length === 8 && ranks.every((rank) => /^[.PNBRQKpnbrqkxX]{8}$/.test(rank));
  return isBoard ? ranks.reverse().join("") : null;
}

export function fenOf(grid) {
  return grid.match(/.{8}/g).reverse().join("/").replace(/\.+/g, (run) => run.length);
}

export function emptyGrid(shape) {
  const [left, right, bottom, top] = SHAPES[shape];
  const isInside = (file, rank) => left <= file && file < right && bottom <= rank && rank < top;
  return Array.from({ length: 64 }, (_, index) => (isInside(index % 8, index >> 3) ? "." : "X")).join("");
}

/** The grid after a click on one of its squares. A second click with the same tool empties the square. */
export function painted(grid, index) {
  const movesWhite = /[PNBRQK]/.test(tool) && !byId("squad").checked;
  const cells = [...(movesWhite ? grid.replace(/[PNBRQK]/g, ".") : grid)];
  cells[index] = grid[index] === tool ? "." : tool;
  return cells.join("");
}

function choose(chosen) {
  tool = chosen;
  for (const button of byId("palette").children) button.ariaPressed = button.value === tool;
}

for (const cell of TOOLS) {
  const isPiece = !".x".includes(cell);
  const button = element("button", isPiece ? pieceImage(cell) : cell === "." ? "Erase" : "");
  button.className = `square ${describe(cell).split(" ")[0]}`;
  button.value = cell;
  button.title = button.ariaLabel = cell === "." ? "erase" : describe(cell);
  button.onclick = () => choose(cell);
  byId("palette").append(button);
}
choose(tool);
