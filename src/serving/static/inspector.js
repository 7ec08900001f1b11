// For level designers: edit a level, and see what the solver and each member make of it.

import { Board, indexOf } from "./board.js";
import { design } from "./designer.js";
import * as draft from "./draft.js";
import { showFindings, verdict } from "./findings.js";
import { isKept, keep, showKept } from "./kept.js";
import { emptyGrid, fenOf, fullFenOf, lackOf, painted, read } from "./maker.js";
import { ask, byId, copied, onChangeInAnotherTab, sentence } from "./page.js";

const board = new Board(byId("inspected"), { onTap: edit, showsFrame: true });
let inspection = null;
let step = 0;
let request = new AbortController();

function showStep(next) {
  const moves = inspection?.moves ?? [];
  board.show(inspection?.grids[next] ?? draft.current(), [], next === step + 1 ? moves[step] : null);
  step = next;
  if (step > 0 && step < moves.length) board.mark(moves[step]);
  if (step === 0 && inspection) board.markSquares(inspection.squares);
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

function offerToKeep() {
  byId("keep").disabled = Boolean(lackOf(draft.current()) || byId("inspector-error").textContent) || isKept(draft.current());
}

/** Shows the draft. Only the newest request matters, and dropping the one before stops the server's work on it. */
async function inspect({ keepsText } = {}) {
  const grid = draft.current();
  request.abort();
  const own = (request = new AbortController());
  if (!keepsText) byId("fen").value = fenOf(grid);
  byId("inspector-error").textContent = "";
  byId("undo-edit").disabled = !draft.canGo(-1);
  byId("redo-edit").disabled = !draft.canGo(1);
  offerToKeep();
  byId("verdict").textContent = lackOf(grid) || "Checking…";
  show(null);
  if (lackOf(grid)) return;
  const found = await ask("inspect", { fen: fullFenOf(grid) }, own).catch((error) => error);
  if (own !== request) return;
  if (found instanceof Error) {
    byId("verdict").textContent = `${sentence(found.message)} Your level is safe; press Inspect to try again.`;
    return;
  }
  show(found);
}

function change(grid, options) {
  draft.change(grid);
  inspect(options);
}

function go(direction) {
  draft.go(direction);
  inspect();
}

function edit(square) {
  if (step === 0) return change(painted(draft.current(), indexOf(square)));
  showStep(0);
  byId("verdict").textContent = "Back at the start, which is what you edit. Click again to change it.";
}

/** Text that is not a level leaves the draft as it is, but nothing that was found about the draft may stand beside it. */
function readText() {
  const { grid, fault } = read(byId("fen").value);
  if (grid) return change(grid, { keepsText: true });
  request.abort();
  request = new AbortController();
  show(null);
  byId("verdict").textContent = "";
  byId("inspector-error").textContent = `${fault} The board keeps your last level.`;
  offerToKeep();
  byId("inspect").scrollIntoView({ block: "nearest" });
}

function open(grid) {
  change(grid);
  board.root.scrollIntoView({ block: "nearest" });
}

/** `fen` comes from a link. It is one more step, so Undo brings back what was here. */
export function enter(fen) {
  showKept(open, offerToKeep);
  inspect();
  if (!fen) return;
  history.replaceState(null, "", "#inspector");
  byId("fen").value = fen;
  readText();
}

byId("inspect").onsubmit = (event) => {
  event.preventDefault();
  readText();
};
byId("design").onsubmit = async (event) => {
  event.preventDefault();
  const grid = await design();
  if (grid) open(grid);
};
byId("fen").oninput = readText;
byId("clear").onclick = () => change(emptyGrid(byId("shape").value));
byId("undo-edit").onclick = () => go(-1);
byId("redo-edit").onclick = () => go(1);
byId("back").onclick = () => showStep(step - 1);
byId("forward").onclick = () => showStep(step + 1);
byId("copy").onclick = async () => (await copied(byId("link"))) && (byId("copy").textContent = "Copied");
byId("fix").onclick = () => change(read(inspection.fix).grid);
byId("keep").onclick = () => keep(draft.current());

addEventListener("keydown", (event) => {
  const direction = { z: event.shiftKey ? 1 : -1, y: 1 }[event.key?.toLowerCase()];
  if (byId("workbench").hidden || !direction || !(event.ctrlKey || event.metaKey) || event.target.matches("#fen")) return;
  event.preventDefault();
  go(direction);
});
onChangeInAnotherTab("draft", () => byId("workbench").hidden || inspect());
