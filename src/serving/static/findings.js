// Puts into words what the solver and the model make of a level.

import { fenOf, gridOf } from "./maker.js";
import { byId, counted, element, sentence } from "./page.js";

export function verdict({ status, moves, shortest, difficulty, exact, carefulBits, solutions }) {
  if (status !== "solvable") return status === "unsolvable" ? "Unsolvable." : "Unknown: this level is too large to check.";
  const parts = [`Solvable in ${counted(moves.length, "move")}${shortest ? ", and no fewer" : ""}.`];
  if (solutions !== null) parts.push(`${counted(solutions, "solution")}.`);
  if (difficulty !== null) parts.push(`Difficulty: ${exact ? "" : "about "}${difficulty.toFixed(1)} bits.`);
  if (carefulBits !== null) parts.push(`For a careful player: ${carefulBits.toFixed(1)}.`);
  return parts.join(" ");
}

function oddsInWords({ difficulty }) {
  if (difficulty === null) return "";
  const tries = Number((2 ** difficulty).toPrecision(2));
  return tries < 1.05 ? "Random captures all but always win it." : `Random captures win it about once in ${counted(tries, "game")}.`;
}

function modelVerdict({ prediction: { solvable, votes, probability }, votes: members, prefiltered, status }) {
  if (prefiltered) return "Rejected: a quick proof shows that it can't be solved, so the members' votes don't count.";
  const parts = [`${solvable ? "Accepted" : "Rejected"}, with ${votes} of ${counted(members.length, "member")} in favour.`];
  if (probability !== null) parts.push(`It puts the chance of a solution at ${(100 * probability).toFixed(1)}%.`);
  if (!solvable && probability > 0.5) parts.push("That is not enough: it accepts only the levels that it is nearly sure of.");
  if (status === (solvable ? "unsolvable" : "solvable")) parts.push("Here it is wrong. The verdict under the board is exact.");
  return parts.join(" ");
}

/** A proof, or a warning that the model has never seen such a level. The count of votes has been given already. */
function reasonInWords({ prediction: { reason }, prefiltered }) {
  if (prefiltered) return sentence(reason);
  return reason.includes("unsupported level") ? "The model was not trained on levels like this one, so trust it less." : "";
}

/** A member's vote, and under it what moved its score most. */
function voteRows({ member, score, threshold, solvable, influences }) {
  const cells = [member, score.toFixed(3), threshold.toFixed(3), solvable ? "yes" : "no"];
  const changes = influences.map(({ feature, meaning, change }) =>
    Object.assign(element("div", `${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(3)} for ${meaning}`), { title: feature }),
  );
  const why = Object.assign(element("td", ...changes), { colSpan: cells.length, className: "influences quiet" });
  return [element("tr", ...cells.map((cell) => element("td", cell))), element("tr", why)];
}

/** What the board's marked squares mean. The fewest moves have been given already. */
function reviewInWords({ status, reason }) {
  return { unsolvable: reason, solvable: reason.replace(/^.*?\.\s*/, "") }[status] ?? "";
}

/** Says why a level has no link to share, or returns "" if it has one. */
function whyNoLink({ status, shortest }) {
  if (status === "unsolvable") return "This level has no link, because it can't be won.";
  if (shortest) return "";
  return "This level has no link. A shared game is scored against the fewest moves, and this one is too large to find them. Try fewer pieces.";
}

/** Says why the server refused a shared link. Only a link that lacks a whole board may have been cut short. */
export function whyUnplayable(fen, cause) {
  if (gridOf(fen.split(" ")[0])) return `This link is whole, but can't be played. ${sentence(cause)}`;
  return `This link doesn't lead to a level. It may have been cut short, so ask for it again. (${sentence(cause)})`;
}

function showModel(found) {
  const winRate = found.prediction?.winRate;
  byId("model").hidden = !found.votes.length;
  if (winRate) byId("odds").append(` Your players would win about ${Math.round(100 * winRate)}% of their attempts.`);
  if (!found.votes.length) return;
  byId("prediction").textContent = modelVerdict(found);
  byId("reason").textContent = reasonInWords(found);
  byId("votes").replaceChildren(...found.votes.flatMap(voteRows));
}

/** `found` is null while nothing is known of the level on the board. */
export function showFindings(found) {
  const aside = byId("findings").closest("aside");
  aside.style.minHeight = `${aside.offsetHeight}px`; // if the page grew shorter, it would scroll under the pointer
  byId("findings").hidden = !found;
  byId("sharing").hidden = !found;
  byId("copy").textContent = "Copy";
  byId("review").textContent = found ? reviewInWords(found) : "";
  byId("fix").hidden = !found?.fix;
  if (!found) return;
  byId("solution").textContent = found.moves.join(" ") || "None.";
  byId("odds").textContent = oddsInWords(found);
  showModel(found);
  byId("no-link").textContent = whyNoLink(found);
  byId("link-row").hidden = !found.shortest;
  byId("link").value = byId("play-link").href = new URL(`#shared/${fenOf(found.grids[0])}`, location.href);
}
