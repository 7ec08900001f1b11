// For level designers: what the solver and each member make of a level.

import { Board } from "./board.js";
import { ask, byId, counted, element, sentence } from "./page.js";

const board = new Board(byId("inspected"));
let inspection = null;
let step = 0;

function showStep(next) {
  const { grids, moves } = inspection;
  board.show(grids[next], [], next === step + 1 ? moves[step] : null);
  step = next;
  if (step < moves.length) board.mark(moves[step]);
  byId("step").textContent = moves.length ? `Move ${step} of ${moves.length}` : "No solution";
  byId("back").disabled = step === 0;
  byId("forward").disabled = step === moves.length;
}

function verdict({ status, moves, shortest, difficulty, exact, carefulBits, solutions }) {
  if (status !== "solvable") return status === "unsolvable" ? "Unsolvable." : "Unknown: the search ran out of budget.";
  const parts = [`Solvable in ${counted(moves.length, "move")}${shortest ? ", and no fewer" : ""}.`];
  parts.push(exact ? `Difficulty: ${difficulty.toFixed(1)} bits.` : `Difficulty: about ${difficulty.toFixed(1)} bits (an estimate).`);
  if (carefulBits !== null) parts.push(`For a careful player: ${carefulBits.toFixed(1)}.`);
  if (solutions !== null) parts.push(`${counted(solutions, "solution")}.`);
  return parts.join(" ");
}

function modelVerdict({ solvable, votes, probability }, members) {
  const chance = probability === null ? "" : ` Chance that it is solvable: ${(100 * probability).toFixed(1)}%.`;
  return `${solvable ? "Accepted" : "Rejected"}. Members in favour: ${votes} of ${members}.${chance}`;
}

/** A member's vote, and under it what moved its score most. */
function voteRows({ member, score, threshold, solvable, influences }) {
  const cells = [member, score.toFixed(3), threshold.toFixed(3), solvable ? "yes" : "no"];
  const changes = influences.map(({ feature, change }) => element("div", `${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(3)} ${feature}`));
  const why = Object.assign(element("td", ...changes), { colSpan: cells.length, className: "influences quiet" });
  return [element("tr", ...cells.map((cell) => element("td", cell))), element("tr", why)];
}

async function inspect() {
  try {
    inspection = await ask("inspect", { fen: byId("fen").value });
  } catch (error) {
    byId("inspector-error").textContent = sentence(error.message);
    return;
  }
  const { prediction, votes, moves } = inspection;
  byId("inspector-error").textContent = "";
  byId("verdict").textContent = verdict(inspection);
  byId("solution").textContent = moves.join(" ");
  byId("prediction").textContent = modelVerdict(prediction, votes.length);
  byId("reason").textContent = sentence(prediction.reason || "the pre-filter has no objection");
  const rows = votes.flatMap(voteRows);
  byId("votes").replaceChildren(...rows);
  showStep(0);
}

export function enter() {
  if (!inspection) inspect();
}

byId("inspect").onsubmit = (event) => {
  event.preventDefault();
  inspect();
};
byId("back").onclick = () => showStep(step - 1);
byId("forward").onclick = () => showStep(step + 1);
