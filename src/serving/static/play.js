// Plays a game in any mode. The server holds the game; the browser keeps only its id, and so can always pick it up again.

import { BLANK_GRID, Board, cellAt, kindOf } from "./board.js";
import { hasUnsavedScore, isOnePuzzle, say, scoreOf, showClock, showGame, showMode, showPicker } from "./display.js";
import { ask, byId, confirmed, counted, element, recall, remember, sentence } from "./page.js";
import { showLeaderboard } from "./scores.js";

const KEYS = { u: "undo", r: "retry", h: "hint", s: "shuffle" };
const WIN_PAUSE_MS = 450;
const RETRY_MS = 1500;
const PATIENCE_MS = 1000; // with a request from the mode that the player has left
const RULES = "Capture every black piece. You become what you capture.";
const SQUAD_RULES = "Pick a white piece to move. One can also capture a team-mate: drag it there.";

const board = new Board(byId("board"), { onMove: (move) => actOnLevel(() => play(move)), onTeamMate: offerCapture });
let mode = null;
let sharedFen;
let game = null;
let deadline = null;
let queue = Promise.resolve();
let retryTimer = null;
let request = null;

const storageKey = () => (sharedFen ? `shared.${sharedFen}` : mode);
const send = (action, body = {}) => ask(`games/${game.id}/${action}`, body, (request = new AbortController()));
const attempt = (moves = game.moves) => ({ levelId: game.levelId, moves });
const isSquad = () => /[PNBRQK].*[PNBRQK]/.test(game.position.grid);
const greet = () => game.ending || say(isSquad() ? SQUAD_RULES : RULES);

/** Actions run one at a time and in order, however fast they are asked for. `retry` follows a failure that may pass. */
function act(action, retry = reconnect) {
  queue = queue.then(action).catch((error) => recover(error, retry));
}

/** Drops the action if the level that the player saw has gone by the time its turn comes. */
function actOnLevel(action) {
  const seen = game?.levelId;
  act(() => game?.levelId === seen && action());
}

/** A request that failed may or may not have reached the server, so the cure is always to ask where the game stands. */
async function recover(error, retry) {
  if (error.passing) {
    clearTimeout(retryTimer);
    retryTimer = setTimeout(() => act(retry, retry), RETRY_MS);
    return say(`${sentence(error.message)} Trying again…`);
  }
  if (error.status === 404 || error.status === 409) await resume().catch(() => {});
  say(sentence(error.message));
}

async function reconnect() {
  await resume();
  say("Connected again. This is where your game stands.");
}

/** The game that this browser has in this mode, which another tab may have played on or replaced. */
async function storedGame() {
  const id = recall(storageKey());
  return id ? ask(`games/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error))) : null;
}

/** Picks up the game that this browser has in this mode, or else begins one. */
async function resume() {
  clearTimeout(retryTimer);
  if (mode === "classic" && !byId("picker").children.length) showPicker(await ask("classic"), (level) => act(() => jump(level)));
  const stored = await storedGame();
  if (stored && !isSpent(stored)) {
    adopt(stored);
    greet();
    if (stored.position.cleared && !stored.ending) await claimWin();
  } else if (mode === "endless") {
    adopt(null);
    say("");
    byId("intro").hidden = false;
  } else {
    await start();
  }
}

/** An old Daily with nothing in it to lose. */
const isSpent = (stored) => stored.outdated && !hasUnsavedScore(stored) && (stored.ending || !stored.moves.length);

function adopt(next) {
  const isListStale = !next || next.ending || next.day !== game?.day;
  game = next;
  deadline = game && game.secondsLeft !== null && !game.ending ? performance.now() + 1000 * game.secondsLeft : null;
  byId("intro").hidden = true;
  draw();
  showClock(game?.secondsLeft ?? undefined);
  if (game?.ending) say("");
  if (mode !== "shared" && isListStale) showLeaderboard(mode, game?.day, game?.signed ? game.rank : null);
}

function draw(lastMove = null) {
  board.show(game?.position.grid ?? BLANK_GRID, game && !game.ending ? game.position.legalMoves : [], lastMove);
  showGame(game);
}

function tick() {
  if (deadline === null) return;
  const seconds = Math.max(0, (deadline - performance.now()) / 1000);
  showClock(seconds);
  if (seconds > 0) return;
  deadline = null;
  board.show(game.position.grid);
  act(resume);
}

async function start(level = 1) {
  const started = await ask("games", { mode, level, fen: sharedFen });
  remember(storageKey(), started.id);
  adopt(started);
  board.root.scrollIntoView({ block: "nearest" });
  greet();
}

async function startOver(level = 1) {
  const stored = await storedGame();
  if (hasUnsavedScore(stored)) {
    adopt(stored);
    const advice = game.ending ? "" : " To keep them, give up first.";
    if (!(await confirmed(`Your ${counted(scoreOf(game), "point")} will be lost.${advice}`, "Start over"))) return;
  }
  await start(level);
}

async function jump(level) {
  if (level !== game?.level || game.ending) await startOver(level);
}

async function goTo(moves, lastMove = null) {
  const position = await send("board", attempt(moves));
  Object.assign(game, { moves, position });
  draw(lastMove);
}

async function play(move) {
  if (game.ending || !game.position.legalMoves.includes(move)) return; // a double click
  const taken = cellAt(game.position.grid, move.slice(2));
  await goTo([...game.moves, move], move);
  if (game.position.cleared) await claimWin();
  else if (!game.position.legalMoves.length) say("No moves are left. Undo or retry.");
  else say(taken === "." ? "" : `You are now a ${kindOf(taken)}.`);
}

/** A click on a team-mate only selects it. `move` is the capture that the click might have meant, if there is one. */
function offerCapture(move) {
  if (!move) return say("");
  const button = element("button", `Capture it with the ${kindOf(cellAt(game.position.grid, move.slice(0, 2)))} instead`);
  button.onclick = () => actOnLevel(() => play(move));
  say("Selected.", button);
}

async function claimWin() {
  const pause = new Promise((done) => setTimeout(done, WIN_PAUSE_MS));
  const win = await send("win", attempt());
  const answered = performance.now();
  await pause;
  adopt(win.game);
  if (deadline !== null) deadline -= performance.now() - answered;
  if (isOnePuzzle(mode)) return;
  const gains = [`${win.captures} for captures`, win.bonus ? `${win.bonus} bonus` : "no bonus"];
  if (win.finishBonus) gains.push(`${win.finishBonus} for finishing`);
  if (win.seconds >= 1) gains.push(`${Math.round(win.seconds)} s back`);
  say(`Solved: ${gains.join(", ")}. ${isSquad() && !game.ending ? SQUAD_RULES : ""}`.trim());
}

async function hint() {
  const { status, move } = await send("hint", attempt());
  game.hinted ||= Boolean(move);
  showGame(game);
  if (move) board.mark(move);
  if (move) say(`Try ${move.slice(0, 2)} to ${move.slice(2)}. A hinted level earns no ${isOnePuzzle(mode) ? "score" : "bonus"}.`);
  else say(`${status === "unsolvable" ? "There is no way on from here. Undo or retry." : "No hint was found in time."} That cost nothing.`);
}

async function rewind(length) {
  await goTo(game.moves.slice(0, length));
  say("");
}

async function shuffle() {
  adopt(await send("shuffle", { levelId: game.levelId }));
  say("Here is another level.");
}

async function giveUp() {
  if (!(await confirmed("End this game?", "Give up"))) return;
  await goTo(game.moves); // so that the captures which count are the ones on the screen
  adopt(await send("give-up"));
}

async function saveScore() {
  if (!hasUnsavedScore(game)) return; // a double click
  await send("score", { name: byId("name").value }).catch(async (error) => {
    if (!(await ask(`games/${game.id}`)).signed) throw error;
  });
  await resume();
}

export function enter(chosen, fen) {
  const impatience = setTimeout(() => request?.abort(), PATIENCE_MS);
  act(() => {
    clearTimeout(impatience);
    mode = chosen;
    sharedFen = fen;
    showMode(mode);
    adopt(null);
    say("");
    return resume();
  });
}

const ACTIONS = { start: startOver, again: startOver, undo: () => rewind(-1), retry: () => rewind(0), hint, shuffle, "give-up": giveUp };
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = () => actOnLevel(action);

byId("signature").onsubmit = (event) => {
  event.preventDefault();
  act(saveScore, saveScore);
};

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (byId("play").hidden || ctrlKey || metaKey || altKey || target.closest("input, dialog")) return;
  const button = byId(KEYS[key.toLowerCase()]);
  if (button?.offsetParent) button.click();
  else if (game && !game.ending && !event.defaultPrevented) board.moveCursor(event);
});

setInterval(tick, 100);
