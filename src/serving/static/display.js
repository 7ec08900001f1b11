// Writes a game's figures, buttons and covers into the page. It decides nothing.

import * as classic from "./classic.js";
import { inWords } from "./daily.js";
import { byId, counted, element, grouped, sentence } from "./page.js";
import { ordinal } from "./scores.js";

export const RULES = "Capture every black piece. You become what you capture.";
export const SQUAD_RULES = "Pick a white piece to move. One can also capture a team-mate: drag it there.";
export const DEAD_END = "No moves are left. Undo or retry.";
const FULL_CLOCK = 100;
const LOW_CLOCK = 15;
const ENDINGS = { won: "Solved!", gave_up: "Game over", timed_out: "Time is up" };
const UNRANKED = { late: "A Daily is ranked only on its own day.", replay: "This was practice. Your first result stands." };

export const isOnePuzzle = (mode) => mode === "daily" || mode === "shared";
export const hasUnsavedScore = (game) => Boolean(game) && game.mode !== "shared" && !game.signed && !game.unranked && scoreOf(game) > 0;
export const scoreOf = (game) => game.score + (game.ending ? 0 : game.position.points);

/** `offer` is a button that goes with the message. */
export function say(text, offer = null) {
  byId("message").replaceChildren(element("span", text), ...(offer ? [offer] : []));
}

/** Returns the notice, so that it can be removed without touching a later message. */
export function sayRetrying(error) {
  const notice = element("span", `${sentence(error.message)} Trying again…`);
  say(notice);
  return notice;
}

export function showMode(mode) {
  for (const part of document.querySelectorAll("[data-modes]")) part.hidden = !part.dataset.modes.includes(mode);
}

/** `game` is null before there is one. */
export function showGame(game) {
  const playing = Boolean(game && !game.ending);
  byId("level").replaceChildren(`${game?.level ?? 1}`, element("small", game?.bits ? " expert" : ` ${game?.band ?? ""}`));
  byId("day").textContent = game?.day ? inWords(game.day) : "";
  byId("moves").textContent = game?.moves.length ?? 0;
  byId("fewest").textContent = game?.fewestMoves ?? "";
  byId("score").textContent = game ? scoreOf(game) : 0;
  const stake = isOnePuzzle(game?.mode) ? "score" : "bonus";
  byId("hint-cost").textContent = game?.hinted ? `used: no ${stake}` : `costs the ${stake}`;
  for (const id of ["hint", "shuffle", "give-up"]) byId(id).disabled = !playing;
  for (const id of ["undo", "retry"]) byId(id).disabled = !playing || !game.moves.length;
  const isOver = Boolean(game?.ending) && isOnePuzzle(game.mode);
  byId("in-play").hidden = isOver;
  byId("afterwards").hidden = !isOver;
  byId("ending").hidden = !game?.ending;
  if (game?.ending) showEnding(game);
}

function endingTitle({ mode, ending, wins, level }) {
  if (ending !== "won" || mode !== "classic") return ENDINGS[ending];
  if (level < classic.length()) return "More levels have been added";
  return wins >= classic.length() ? `You finished ${classic.title()}!` : "That was the last level";
}

function rankInWords({ unranked, score, rank, signed }) {
  if (unranked) return UNRANKED[unranked];
  return score && rank ? `${signed ? "Saved. You are" : "That would be"} ${ordinal(rank)} on the leaderboard.` : "";
}

function showEnding(game) {
  const isSolvedPuzzle = game.ending === "won" && isOnePuzzle(game.mode);
  const route = `, in ${counted(game.moves.length, "move")}. The fewest is ${game.fewestMoves}.${game.hinted ? " You took a hint." : ""}`;
  byId("ending-title").textContent = endingTitle(game);
  byId("ending-score").textContent = `${grouped(game.score)} points${isSolvedPuzzle ? route : ""}`;
  byId("signature").hidden = !hasUnsavedScore(game) && !game.signed;
  byId("signature").classList.toggle("spent", game.signed); // it keeps its room, or Play again would slide under a double click
  byId("rank").textContent = rankInWords(game);
  byId("rank").hidden = !rankInWords(game);
  byId("again").textContent = game.mode === "classic" ? `Play level ${classic.levelAfter(game)}` : "Play again";
}

export function showClock(seconds = FULL_CLOCK) {
  byId("time").textContent = Math.ceil(seconds);
  byId("clock").value = seconds;
  byId("clock").classList.toggle("low", seconds < LOW_CLOCK);
}
