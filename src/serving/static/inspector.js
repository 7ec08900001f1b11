// For level designers: what the solver and each member make of a level.

import { Board } from "./board.js";
import { ask, byId, element, sentence } from "./page.js";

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

function verdict({ status, moves, shortest, difficulty }) {
  if (status !== "solvable") return status === "unsolvable" ? "Unsolvable." : "Unknown: the search ran out of budget.";
  return `Solvable in ${moves.length} moves${shortest ? ", and no fewer" : ""}. Difficulty: ${difficulty.toFixed(1)} bits.`;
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
  byId("prediction").textContent =
    `${prediction.solvable ? "Accepted" : "Rejected"}, with a score of ${prediction.score.toFixed(3)} ` +
    `and ${prediction.votes} of ${votes.length} votes.`;
  byId("reason").textContent = sentence(prediction.reason || "the pre-filter has no objection");
  const rows = votes.map(({ member, score, threshold, solvable }) => {
    const cells = [member, score.toFixed(3), threshold.toFixed(3), solvable ? "yes" : "no"];
    return element("tr", ...cells.map((cell) => element("td", cell)));
  });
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
