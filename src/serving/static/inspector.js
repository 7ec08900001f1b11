// For level designers: edit a level, and see what the solver and each member make of it.

import { Board, indexOf, SQUARE_NAMES } from "./board.js";
import { design } from "./designer.js";
import * as draft from "./draft.js";
import { showFindings, verdict } from "./findings.js";
import { isKept, keep, putBack, showKept, takeOut } from "./kept.js";
import { emptyGrid, fenOf, fullFenOf, gridOf, lackOf, painted } from "./maker.js";
import { ask, byId, copied, element, onChangeInAnotherTab, sentence } from "./page.js";

const FROM_ANOTHER_TAB = "Another tab changed this board. Your tabs share one board, and its Undo and Redo.";

const board = new Board(byId("inspected"), { onTap: edit, showsFrame: true });
let shownGrid = null; // the draft as this tab last showed it
let inspection = null;
let step = 0;
let mendedSquares = [];
let hasUnreadText = false; // the text field holds something that is not on the board
let request = new AbortController();

/** Lists the kinds of mark that belong on the board now. `style` is a class of the style sheet. */
function marks() {
  if (step > 0) return [{ style: "marked", meaning: "Next move", squares: inspection.moves[step]?.match(/../g) ?? [] }];
  const squares = inspection?.squares ?? [];
  const reviewed = inspection?.status === "solvable" ? { style: "needless", meaning: "Needless" } : { style: "marked", meaning: "The fault" };
  return [{ style: "mended", meaning: "Mended", squares: mendedSquares }, { ...reviewed, squares }];
}

function showMarks() {
  const shown = marks().filter(({ squares }) => squares.length);
  for (const { squares, style } of shown) board.markSquares(squares, style);
  const sample = (style) => Object.assign(element("span"), { className: `square ${style}` });
  byId("legend").replaceChildren(...shown.map(({ style, meaning }) => element("li", sample(style), meaning)));
}

function showStep(next) {
  const moves = inspection?.moves ?? [];
  board.show(inspection?.grids[next] ?? draft.current(), [], next === step + 1 ? moves[step] : null);
  step = next;
  if (step > 0 && step < moves.length) board.select(moves[step].slice(0, 2));
  showMarks();
  byId("step").textContent = moves.length ? `Move ${step} of ${moves.length}` : "";
  byId("back").disabled = step === 0;
  byId("forward").disabled = step === moves.length;
  if (inspection) byId("verdict").textContent = verdict(inspection);
}

function show(found) {
  inspection = found;
  showFindings(found);
  showStep(0);
}

function enableButtons() {
  byId("undo-edit").disabled = !hasUnreadText && !draft.canGo(-1);
  byId("redo-edit").disabled = !draft.canGo(1);
  byId("keep").disabled = hasUnreadText || Boolean(lackOf(draft.current())) || isKept(draft.current());
}

/** Scrolls to the board. On a phone, most controls are far below it. */
const revealBoard = () => board.root.scrollIntoView({ block: "nearest" });

/** Drops the request under way, which also stops the server's work on it. */
function dropRequest() {
  request.abort();
  request = new AbortController();
}

/** Resolves to the server's findings, to an Error, or to null if the request was dropped meanwhile. */
async function findingsOf(text) {
  const own = request;
  const found = await ask("inspect", { fen: text }, own).catch((error) => error);
  return own === request ? found : null;
}

/** Shows the draft, and then the findings about it. `known` holds those if the server has sent them already. */
async function inspect({ keepsText, known, notice = "", mended = [] } = {}) {
  const grid = (shownGrid = draft.current());
  dropRequest();
  mendedSquares = mended;
  hasUnreadText = false;
  if (!keepsText) byId("fen").value = fenOf(grid);
  byId("inspector-error").textContent = "";
  byId("notice").textContent = notice;
  byId("verdict").textContent = lackOf(grid) || "Checking…";
  enableButtons();
  show(null);
  if (lackOf(grid)) return;
  const found = known ?? (await findingsOf(fullFenOf(grid)));
  if (found instanceof Error) byId("verdict").textContent = `${sentence(found.message)} Your level is safe; press Inspect to try again.`;
  else if (found) show(found);
}

/** Shows the draft, and says so if it is not the one that this tab last showed. */
function catchUp() {
  inspect({ notice: shownGrid && shownGrid !== draft.current() ? FROM_ANOTHER_TAB : "" });
}

function change(grid, options) {
  draft.change(grid);
  inspect(options);
}

function open(grid, options) {
  change(grid, options);
  revealBoard();
}

/** Undoes (-1) or redoes (1). Text that never reached the board is the latest change, so Undo takes back only that. */
function go(direction) {
  if (hasUnreadText && direction < 0) return inspect();
  if (!draft.canGo(direction)) return;
  const { removal } = draft.go(direction);
  if (!removal) return inspect();
  if (direction < 0) putBack(removal);
  else takeOut(removal);
  inspect({ notice: `Kept level ${removal.index + 1} is ${direction < 0 ? "back on your list" : "removed again"}.` });
}

function edit(square) {
  if (step === 0) return change(painted(draft.current(), indexOf(square)));
  showStep(0);
  byId("verdict").textContent = "Back at the start, which is what you edit. Click again to change it.";
}

function mend() {
  const grid = gridOf(inspection.fix);
  open(grid, { mended: SQUARE_NAMES.filter((_, index) => grid[index] !== shownGrid[index]) });
}

function stepBy(moves) {
  showStep(step + moves);
  revealBoard();
}

/** Puts the level in the text field on the board. Text that is no level leaves the board as it is, with no findings. */
async function readText() {
  const text = byId("fen").value.trim();
  if (gridOf(text)) return change(gridOf(text), { keepsText: true });
  dropRequest();
  hasUnreadText = true;
  enableButtons();
  show(null);
  byId("notice").textContent = "";
  byId("verdict").textContent = "Checking…";
  const found = await findingsOf(text);
  if (!found) return;
  if (!(found instanceof Error)) return change(found.grids[0], { keepsText: true, known: found });
  byId("verdict").textContent = "";
  byId("inspector-error").textContent = `${sentence(found.message)} The board keeps your last level.`;
  byId("inspect").scrollIntoView({ block: "nearest" });
}

/** `fen` comes from a link. It is one more step, so Undo brings back what was here. */
export function enter(fen) {
  showKept(open, enableButtons);
  catchUp();
  if (!fen) return;
  history.replaceState(null, "", "#inspector");
  byId("fen").value = fen;
  readText();
}

byId("inspect").onsubmit = async (event) => {
  event.preventDefault();
  await readText();
  if (!hasUnreadText) revealBoard();
};
byId("design").onsubmit = async (event) => {
  event.preventDefault();
  const grid = await design();
  if (grid) open(grid);
};
byId("fen").oninput = readText;
// Chromium has one undo history for all fields, so Ctrl-Z in another field would take back typing in this one.
byId("fen").onbeforeinput = (event) => {
  if (document.activeElement !== event.target && event.inputType.startsWith("history")) event.preventDefault();
};
byId("fen").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  byId("inspect").requestSubmit();
};
byId("clear").onclick = () => open(emptyGrid(byId("shape").value));
byId("undo-edit").onclick = () => go(-1);
byId("redo-edit").onclick = () => go(1);
byId("back").onclick = () => stepBy(-1);
byId("forward").onclick = () => stepBy(1);
byId("copy").onclick = async () => (await copied(byId("link"))) && (byId("copy").textContent = "Copied");
byId("fix").onclick = mend;
byId("keep").onclick = () => keep(draft.current());

addEventListener("keydown", (event) => {
  const direction = { z: event.shiftKey ? 1 : -1, y: 1 }[event.key?.toLowerCase()];
  if (!direction || !(event.ctrlKey || event.metaKey)) return;
  const isTyping = event.target.matches("textarea, input[type='number']"); // such a field has an undo of its own
  if (isTyping || byId("workbench").hidden || byId("confirm").open) return;
  event.preventDefault();
  go(direction);
});
onChangeInAnotherTab("draft", () => byId("workbench").hidden || catchUp());
