// For level designers: edit a level, and see what the solver and each member make of it.

import { BLANK_GRID, Board, indexOf } from "./board.js";
import { emptyGrid, fenOf, gridOf, painted } from "./maker.js";
import { ask, byId, counted, element, recall, remember, sentence } from "./page.js";

const TYPING_PAUSE_MS = 250;

const board = new Board(byId("inspected"), { onSquare: edit });
let inspection = null;
let step = 0;
let request = new AbortController();
let typing = null;

/** Only the newest request matters. Dropping the one before also stops the server's work on it. */
async function askNewest(path, body) {
  request.abort();
  const own = (request = new AbortController());
  byId("inspector-error").textContent = "";
  try {
    return await ask(path, body, own);
  } catch (error) {
    if (own !== request) return null;
    byId("inspector-error").textContent = sentence(error.message);
    byId("working").textContent = "";
    return null;
  }
}

function showStep(next) {
  const moves = inspection?.moves ?? [];
  const grid = inspection?.grids[next] ?? gridOf(byId("fen").value) ?? BLANK_GRID;
  board.show(grid, [], next === step + 1 ? moves[step] : null);
  step = next;
  if (step > 0 && step < moves.length) board.mark(moves[step]);
  byId("step").textContent = moves.length ? `Move ${step} of ${moves.length}` : "";
  byId("back").disabled = step === 0;
  byId("forward").disabled = step === moves.length;
}

function verdict({ status, moves, shortest, difficulty, exact, carefulBits, solutions }) {
  if (status !== "solvable") return status === "unsolvable" ? "Unsolvable." : "Unknown: the search ran out of budget.";
  const parts = [`Solvable in ${counted(moves.length, "move")}${shortest ? ", and no fewer" : ""}.`];
  if (solutions !== null) parts.push(`${counted(solutions, "solution")}.`);
  parts.push(exact ? `Difficulty: ${difficulty.toFixed(1)} bits.` : `Difficulty: about ${difficulty.toFixed(1)} bits (an estimate).`);
  if (carefulBits !== null) parts.push(`For a careful player: ${carefulBits.toFixed(1)}.`);
  return parts.join(" ");
}

function modelVerdict({ prediction: { solvable, votes, probability }, votes: members, prefiltered }) {
  if (prefiltered) return "Rejected by the pre-filter. Its proof overrules the members' votes.";
  const chance = probability === null ? "" : ` Chance that it is solvable: ${(100 * probability).toFixed(1)}%.`;
  return `${solvable ? "Accepted" : "Rejected"}. Members in favour: ${votes} of ${members.length}.${chance}`;
}

/** A member's vote, and under it what moved its score most. */
function voteRows({ member, score, threshold, solvable, influences }) {
  const cells = [member, score.toFixed(3), threshold.toFixed(3), solvable ? "yes" : "no"];
  const changes = influences.map(({ feature, change }) => element("div", `${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(3)} ${feature}`));
  const why = Object.assign(element("td", ...changes), { colSpan: cells.length, className: "influences quiet" });
  return [element("tr", ...cells.map((cell) => element("td", cell))), element("tr", why)];
}

/** `found` is null while nothing is known of the level in the box. */
function show(found) {
  inspection = found;
  byId("working").textContent = found ? "" : "Checking…";
  byId("findings").hidden = !found;
  byId("sharing").hidden = !found?.shortest;
  byId("verdict").textContent = found ? verdict(found) : "";
  byId("solution").textContent = found?.moves.join(" ") || "None.";
  byId("prediction").textContent = found ? modelVerdict(found) : "";
  byId("reason").textContent = found?.prediction.reason ? sentence(found.prediction.reason) : "";
  byId("votes").replaceChildren(...(found?.votes.flatMap(voteRows) ?? []));
  if (found) byId("link").value = byId("play-link").href = new URL(`#shared/${fenOf(found.grids[0])}`, location.href);
  byId("copy").textContent = "Copy";
  showStep(0);
}

async function inspect(fen = byId("fen").value) {
  clearTimeout(typing);
  if (fen !== byId("fen").value) byId("fen").value = fen;
  remember("inspector", fen);
  show(null);
  const found = await askNewest("inspect", { fen });
  if (found) show(found);
}

function edit(square) {
  inspect(fenOf(painted(gridOf(byId("fen").value) ?? BLANK_GRID, indexOf(square))));
}

async function design() {
  byId("working").textContent = "Designing…";
  const kinds = byId("pawns").checked ? "PNBRQK" : "NBRQK";
  const wishes = { bits: byId("bits").valueAsNumber, unique: byId("unique").checked, shape: byId("shape").value, kinds };
  const levels = await askNewest("design", wishes);
  if (!levels) return;
  board.root.scrollIntoView({ block: "nearest" });
  await inspect(levels[0].compoundFen);
}

export function enter() {
  if (!inspection) inspect(recall("inspector") ?? undefined);
}

for (const [id, action] of Object.entries({ inspect, design })) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}
byId("fen").oninput = () => {
  request.abort();
  request = new AbortController();
  remember("inspector", byId("fen").value);
  show(null);
  clearTimeout(typing);
  typing = setTimeout(inspect, TYPING_PAUSE_MS);
};
byId("clear").onclick = () => inspect(fenOf(emptyGrid(byId("shape").value)));
byId("back").onclick = () => showStep(step - 1);
byId("forward").onclick = () => showStep(step + 1);
byId("copy").onclick = async () => {
  byId("link").select(); // which is all that a page on plain HTTP may do
  await navigator.clipboard?.writeText(byId("link").value).then(() => (byId("copy").textContent = "Copied"), () => {});
};
