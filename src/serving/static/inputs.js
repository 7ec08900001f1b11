// Turns each of a player's inputs into requests to the server, and returns its outcome. It draws nothing.
//
// An input is carried out on an outbox entry: the `game` as the server last confirmed it, and the `selected` square.
// Doing that twice has the effect of doing it once, so an input whose answer was lost can be sent again.
// An outcome has a `message` and whatever changed: `game`, `selected`, or both. `isReplaced` marks a whole new view of the game.

import { cellAt, howItMoves, isSquad, isWhite, kindOf, whiteSquares } from "./board.js";
import * as classic from "./classic.js";
import { DEAD_END, isOnePuzzle, SQUAD_RULES } from "./display.js";
import { ask, pause, remember } from "./page.js";

const WIN_PAUSE_MS = 450;

const send = (game, action, body = {}) => ask(`games/${game.id}/${action}`, body);
const attempt = (game, moves = game.moves) => ({ levelId: game.levelId, seen: game.moves, moves });
const replacedBy = (game, message = "") => ({ game, isReplaced: true, selected: null, message });
export const isUnclaimed = (game) => game.position.cleared && !game.ending;

/** Adds the moment at which a game's time is up. It is by the wall clock, as `performance.now` stops while a device sleeps. */
export function withDeadline(game) {
  const isTimed = game.secondsLeft !== null && !game.ending;
  return { ...game, deadline: isTimed ? Date.now() + 1000 * game.secondsLeft : null };
}

export const fetchGame = (id) => ask(`games/${id}`).then(withDeadline);

async function withMoves(game, moves) {
  return { ...game, moves, position: await send(game, "board", attempt(game, moves)) };
}

/** A tap on a team-mate only selects it, and offers the capture that it might have meant. */
function tap({ game, selected }, { to }) {
  const { grid, legalMoves } = game.position;
  const whites = whiteSquares(grid);
  const from = whites.length === 1 ? whites[0] : selected;
  if (!whites.includes(to)) return move({ game }, { from, to });
  if (!legalMoves.includes(from + to)) return { selected: to, message: legalMoves.length ? "" : DEAD_END };
  return { selected: to, message: "Selected.", offer: { from, to, kind: kindOf(cellAt(grid, from)) } };
}

/** Says why a move can't be made, or returns null if it can. */
function objectionTo({ grid, legalMoves }, from, to) {
  if (!legalMoves.length) return DEAD_END;
  if (!from || !isWhite(cellAt(grid, from))) return "Pick a white piece first.";
  if ("xX".includes(cellAt(grid, to))) return "No piece can go there.";
  return legalMoves.includes(from + to) ? null : `Not to ${to}: ${howItMoves(cellAt(grid, from))}.`;
}

async function move({ game }, { from, to }) {
  const objection = objectionTo(game.position, from, to);
  if (objection) return { message: objection };
  const taken = cellAt(game.position.grid, to);
  const moved = await withMoves(game, [...game.moves, from + to]);
  const outcome = { game: moved, selected: to, lastMove: from + to };
  if (!moved.position.legalMoves.length) return { ...outcome, message: DEAD_END };
  return { ...outcome, message: taken === "." ? "" : `You are now a ${kindOf(taken)}.` };
}

async function undo({ game }) {
  const selected = game.moves.at(-1)?.slice(0, 2) ?? null;
  return { game: await withMoves(game, game.moves.slice(0, -1)), selected, message: "" };
}

async function retry({ game }) {
  return { game: await withMoves(game, []), selected: null, message: "" };
}

async function hint({ game }) {
  const { status, move: advice } = await send(game, "hint", attempt(game));
  if (!advice) {
    const finding = status === "unsolvable" ? "There is no way on from here. Undo or retry." : "No hint was found in time.";
    return { message: `${finding} That cost nothing.` };
  }
  const [from, to] = [advice.slice(0, 2), advice.slice(2)];
  const message = `Try ${from} to ${to}. A hinted level earns no ${isOnePuzzle(game.mode) ? "score" : "bonus"}.`;
  return { game: { ...game, hinted: true }, selected: from, advice, message };
}

function winInWords({ game, captures, bonus, finishBonus, seconds }) {
  if (isOnePuzzle(game.mode)) return "";
  const gains = [`${captures} for captures`, bonus ? `${bonus} bonus` : "no bonus"];
  if (finishBonus) gains.push(`${finishBonus} for finishing`);
  if (seconds >= 1) gains.push(`${Math.round(seconds)} s back`);
  const chapter = classic.knowsLevelsOf(game) && !game.ending && classic.chapterOpenedBy(game.level);
  const news = [chapter && `Next: ${chapter}.`, isSquad(game.position.grid) && !game.ending && SQUAD_RULES];
  return [`Solved: ${gains.join(", ")}.`, ...news.filter(Boolean)].join(" ");
}

async function win({ game }) {
  const lookAtTheClearedBoard = pause(WIN_PAUSE_MS);
  const award = await send(game, "win", attempt(game));
  const next = withDeadline(award.game);
  await lookAtTheClearedBoard;
  return replacedBy(next, winInWords(award));
}

async function shuffle({ game }) {
  const next = await send(game, "shuffle", { levelId: game.levelId, seen: game.moves });
  return replacedBy(withDeadline(next), "Here is another level.");
}

/** The server ends a game whatever its state, so the page checks that the player has seen that state. */
async function giveUp({ game }) {
  const current = await fetchGame(game.id);
  const isAsSeen = current.levelId === game.levelId && `${current.moves}` === `${game.moves}`;
  if (!isAsSeen) throw new Error("this game has been played on in another tab");
  return replacedBy(await send(game, "give-up"));
}

async function score({ game }, { name }) {
  await send(game, "score", { name });
  remember("name", name);
  return replacedBy(await fetchGame(game.id));
}

// `isDone` recognises an input that the server refuses only because it has carried it out before.
const ACTIONS = {
  tap: { run: tap, failure: "Your move was not made" },
  move: { run: move, failure: "Your move was not made" },
  undo: { run: undo, failure: "Your move was not taken back" },
  retry: { run: retry, failure: "Your moves were not taken back" },
  hint: { run: hint, failure: "No hint was given" },
  win: { run: win, failure: "Your win was not counted", isDone: (before, now) => now.wins > before.wins },
  shuffle: {
    run: shuffle,
    failure: "The level was not shuffled",
    isDone: (before, now) => now.levelId !== before.levelId && now.wins === before.wins,
  },
  giveUp: { run: giveUp, failure: "You have not given up" },
  score: { run: score, failure: "That name was not saved" },
};

/** Resolves to an input's outcome. If it `isRefused`, `game` is as the server has it, or null. Throws only if a retry may help. */
export async function carryOut(entry, input) {
  const { run, failure, isDone } = ACTIONS[input.action];
  try {
    return await run(entry, input);
  } catch (refusal) {
    if (refusal.passing) throw refusal;
    const game = await fetchGame(entry.game.id).catch((error) => (error.passing ? Promise.reject(error) : null));
    if (game && isDone?.(entry.game, game)) return replacedBy(game);
    return { ...replacedBy(game, `${failure}: ${refusal.message}.`), isRefused: true };
  }
}
