// Writes a game's figures, buttons and covers into the page. It decides nothing.

import { byId, counted, element, grouped } from "./page.js";
import { ordinal } from "./scores.js";

const FULL_CLOCK = 100;
const LOW_CLOCK = 15;
const ENDINGS = { won: "Solved!", gave_up: "Game over", timed_out: "Time is up" };

export const isOnePuzzle = (mode) => mode === "daily" || mode === "shared";
export const hasUnsavedScore = (game) => Boolean(game) && game.mode !== "shared" && !game.signed && scoreOf(game) > 0;
export const scoreOf = (game) => game.score + (game.ending ? 0 : game.position.points);

/** `offer` is a button that goes with the message. */
export function say(text, offer = null) {
  byId("message").replaceChildren(element("span", text), ...(offer ? [offer] : []));
}

export function showMode(mode) {
  for (const part of document.querySelectorAll("[data-modes]")) part.hidden = !part.dataset.modes.includes(mode);
}

/** `game` is null before there is one. */
export function showGame(game) {
  const playing = Boolean(game && !game.ending);
  byId("level").replaceChildren(`${game?.level ?? 1}`, element("small", game?.bits ? ` ${Math.floor(game.bits)} bits` : ` ${game?.band ?? ""}`));
  byId("day").textContent = game?.day ? new Date(game.day).toLocaleDateString("en", { timeZone: "UTC", month: "short", day: "numeric" }) : "";
  byId("moves").textContent = game?.moves.length ?? 0;
  byId("fewest").textContent = game?.fewestMoves ?? "";
  byId("score").textContent = game ? scoreOf(game) : 0;
  for (const button of byId("picker").children) button.ariaCurrent = Number(button.value) === game?.level;
  const stake = isOnePuzzle(game?.mode) ? "score" : "bonus";
  byId("hint-cost").textContent = game?.hinted ? `used: no ${stake}` : `costs the ${stake}`;
  for (const id of ["hint", "shuffle", "give-up"]) byId(id).disabled = !playing;
  for (const id of ["undo", "retry"]) byId(id).disabled = !playing || !game.moves.length;
  byId("ending").hidden = !game?.ending;
  if (game?.ending) showEnding(game);
}

function showEnding(game) {
  const isWon = game.ending === "won";
  const route = isWon && isOnePuzzle(game.mode) ? `, in ${counted(game.moves.length, "move")}. The fewest is ${game.fewestMoves}.` : "";
  byId("ending-title").textContent = isWon && game.mode === "classic" ? "You finished Classic!" : ENDINGS[game.ending];
  byId("ending-score").textContent = `${grouped(game.score)} points${route}${isWon && game.hinted && isOnePuzzle(game.mode) ? " You took a hint." : ""}`;
  byId("signature").hidden = !hasUnsavedScore(game) && !game.signed;
  byId("signature").classList.toggle("spent", game.signed); // it keeps its room, or Play again would slide under a double click
  byId("rank").hidden = !game.score || !game.rank;
  if (game.rank) byId("rank").textContent = `${game.signed ? "Saved. You are" : "That would be"} ${ordinal(game.rank)} on the leaderboard.`;
  byId("again").textContent = game.outdated ? "Play today's" : "Play again";
}

export function showClock(seconds = FULL_CLOCK) {
  byId("time").textContent = Math.ceil(seconds);
  byId("clock").value = seconds;
  byId("clock").classList.toggle("low", seconds < LOW_CLOCK);
}

export function showPicker(fewestMoves, onPick) {
  const buttons = fewestMoves.map((fewest, index) => {
    const button = element("button", `${index + 1}`, element("small", counted(fewest, "move")));
    button.value = index + 1;
    button.onclick = () => onPick(index + 1);
    return button;
  });
  byId("picker").replaceChildren(...buttons);
}
