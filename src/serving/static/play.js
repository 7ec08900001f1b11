// Plays a game in any mode. The server holds the game; the browser keeps only its id, and so can always pick it up again.

import { BLANK_GRID, Board, cellAt, howItMoves, isSquad, isWhite, kindOf } from "./board.js";
import * as classic from "./classic.js";
import * as daily from "./daily.js";
import { hasUnsavedScore, isOnePuzzle, say, scoreOf, showClock, showGame, showMode } from "./display.js";
import { ask, button, byId, confirmed, counted, onChangeInAnotherTab, pause, recall, remember, sentence } from "./page.js";
import { playBack, stopPlayback } from "./playback.js";
import { showLeaderboard } from "./scores.js";

const KEYS = { u: "undo", r: "retry", h: "hint", s: "shuffle" };
const WIN_PAUSE_MS = 450;
const RETRY_MS = 1500;
const PATIENCE_MS = 1000; // with a request from the mode that the player has left
const PATIENCE_WITH_MOVES_MS = 10_000;
const RULES = "Capture every black piece. You become what you capture.";
const SQUAD_RULES = "Pick a white piece to move. One can also capture a team-mate: drag it there.";
const DEAD_END = "No moves are left. Undo or retry.";
const UNSAVED = "The server didn't answer, so your last moves in the other game were not saved.";
const CAUGHT_UP = "This game has been played on in another tab. This is where it stands.";

const board = new Board(byId("board"), {
  onTap: (name) => actOnSquare(name, () => tap(name)),
  onDrag: (from, to) => actOnSquare(to, () => tryMove(from, to)),
});
let mode = null;
let sharedFen;
let day; // of the Daily; it stays when midnight passes
let game = null;
let deadline = null;
let queue = Promise.resolve();
let epoch = 0; // counts the times that the game was replaced, and not just played on
let isLeaving = false;
let retryTimer = null;
let request = null;
let answeredAt = 0;

const storageKey = () => ({ classic: classic.storageKey(), daily: daily.storageKey(day), shared: `shared.${sharedFen}` })[mode] ?? mode;
const send = (action, body = {}) => ask(`games/${game.id}/${action}`, body, (request = new AbortController()));
const attempt = (moves = game.moves) => ({ levelId: game.levelId, seen: game.moves, moves });
const progress = (each) => `${[each?.id, each?.levelId, each?.moves, each?.ending, each?.signed, each?.hinted]}`;

function greet() {
  const { grid, legalMoves, cleared } = game.position;
  if (game.ending) return;
  say(legalMoves.length || cleared ? (isSquad(grid) ? SQUAD_RULES : RULES) : DEAD_END);
}

/** Actions run one at a time and in order, however fast they are asked for. `retry` follows a failure that may pass. */
function act(action, retry = reconnect) {
  queue = queue.then(action).catch((error) => recover(error, retry));
}

/** Drops the action if the game that the player saw has been replaced by the time its turn comes. */
function actOnLevel(action) {
  const seen = epoch;
  act(() => epoch === seen && action());
}

/** A tap gets its meaning only when its turn comes, so a quick player needn't wait for the server. */
function actOnSquare(name, action) {
  if (!game || game.ending) return;
  board.showWaiting(name, true);
  byId("undo").disabled = byId("retry").disabled = false;
  actOnLevel(action);
  act(() => {
    board.showWaiting(name, false);
    if (!board.isWaiting) showGame(game);
  });
}

/** A request that failed may or may not have reached the server, so the cure is always to ask where the game stands. */
async function recover(error, retry) {
  epoch++;
  if (error.passing) {
    clearTimeout(retryTimer);
    retryTimer = setTimeout(() => act(retry, retry), RETRY_MS);
    return say(`${sentence(error.message)} Trying again…`);
  }
  if (game && (error.status === 404 || error.status === 409)) await resume().catch(() => {});
  if (!game && mode === "shared") return showBrokenLink(error.message);
  say(sentence(error.message));
}

function showBrokenLink(cause) {
  const toTheMaker = button("Open it in the level maker", () => (location.hash = `inspector/${sharedFen}`));
  say(`This link doesn't lead to a level that can be played. It may have been cut short, so ask for it again. (${sentence(cause)})`, toTheMaker);
}

async function reconnect() {
  await resume();
  say("Connected again. This is where your game stands.");
}

async function gameOrNull(id) {
  return id ? ask(`games/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error))) : null;
}

/** The game that this browser has in this mode, which another tab may have played on or replaced. */
async function storedGame() {
  if (mode === "classic") await loadClassic();
  return gameOrNull(recall(storageKey()));
}

/** Resolves to whether another tab had moved on. If so, this one now shows what that one does. */
async function catchUp() {
  const stored = await storedGame();
  if (!stored || (progress(stored) === progress(game) && stored.edition === game.edition)) return false;
  const hasTimedOut = stored.id === game?.id && stored.ending === "timed_out";
  adopt(stored);
  if (!hasTimedOut) say(CAUGHT_UP);
  return true;
}

/** An earlier release kept one Daily, under a key with no date. */
async function fileUndatedDaily() {
  const undated = await gameOrNull(recall("daily"));
  if (undated && !recall(daily.storageKey(undated.day))) remember(daily.storageKey(undated.day), undated.id);
  remember("daily", "");
}

/** Picks up the game that this browser has in this mode, or else begins one. */
async function resume() {
  clearTimeout(retryTimer);
  if (mode === "daily" && !game) {
    const today = await daily.load();
    day ??= today;
    if (!daily.isDate(day)) return say("This link's date can't be read, so it may have been cut short. Choose a day below.");
    await fileUndatedDaily();
    daily.collectResults(day);
  }
  const stored = await storedGame();
  if (stored) {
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

function adopt(next) {
  const isListStale = !next || next.ending || next.day !== game?.day || next.edition !== game?.edition;
  const hasJustEnded = next?.ending && next.id === game?.id && !game.ending;
  epoch++;
  game = next;
  deadline = game && game.secondsLeft !== null && !game.ending ? performance.now() + 1000 * game.secondsLeft : null;
  byId("intro").hidden = true;
  classic.show(mode === "classic" ? game : null);
  if (mode === "daily") daily.show(game);
  draw();
  showClock(game?.secondsLeft ?? undefined);
  if (game?.ending) say("");
  if (hasJustEnded) byId("ending").focus({ preventScroll: true }); // the button that had the focus is gone
  if (mode !== "shared" && isListStale) showLeaderboard(mode, game?.day, game?.signed ? game.rank : null);
}

function draw(lastMove = null) {
  stopPlayback();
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
  const ofTheDay = mode === "daily" ? { day, player: daily.player() } : {};
  const fen = sharedFen?.includes(" ") ? sharedFen : sharedFen && `${sharedFen} w - - 0 1`;
  const key = storageKey();
  const replaced = recall(key);
  const started = await ask("games", { mode, level, fen, ...ofTheDay });
  if (mode === "classic" && !classic.knowsLevelsOf(started)) return resume(); // the server has other levels now
  if (recall(key) !== replaced) return resume(); // another tab began one meanwhile
  remember(key, started.id);
  adopt(started);
  board.root.scrollIntoView({ block: "nearest" });
  greet();
}

/** The question is about the game as it stood, so it is asked again if another tab has played on meanwhile. */
async function startOver(level, agreedTo = null) {
  const stored = await storedGame();
  if (!hasUnsavedScore(stored) || progress(stored) === agreedTo) return start(level);
  adopt(stored);
  const points = counted(scoreOf(game), "point");
  const loss = mode === "daily" ? `Your ${points} won't be on the leaderboard, as a replay is not ranked.` : `Your ${points} will be lost.`;
  const question = `${agreedTo ? "You have played on in another tab. " : ""}${loss}${game.ending ? "" : " To keep them, give up first."}`;
  if (await confirmed(question, "Start over")) await startOver(level, progress(stored));
}

async function playAgain() {
  if (!(await catchUp())) await startOver(mode === "classic" ? classic.levelAfter(game) : 1);
}

async function jump(level) {
  if (level !== game?.level || game.ending) await startOver(level);
}

export const loadClassic = () => classic.load((level) => act(() => jump(level)));

/** Moves may be sent twice without harm, so they wait for a lost connection to come back. */
async function goTo(moves, lastMove = null) {
  let position = null;
  while (!position) {
    position = await send("board", attempt(moves)).catch((error) => {
      if (!error.passing || isLeaving) throw error;
      say(`${sentence(error.message)} Trying again…`);
      return pause(RETRY_MS);
    });
  }
  answeredAt = performance.now();
  Object.assign(game, { moves, position });
  draw(lastMove);
}

/** A tap on a team-mate only selects it, and offers the capture that it might have meant. */
async function tap(name) {
  const { selected } = board;
  if (name === selected) return;
  if (!isWhite(cellAt(game.position.grid, name))) return tryMove(selected, name);
  board.select(name);
  if (!game.position.legalMoves.includes(selected + name)) return say("");
  const offer = `Capture it with the ${kindOf(cellAt(game.position.grid, selected))} instead`;
  say("Selected.", button(offer, () => actOnLevel(() => tryMove(selected, name))));
}

async function tryMove(from, to) {
  const { grid, legalMoves } = game.position;
  const taken = cellAt(grid, to);
  if (!legalMoves.length) return say(DEAD_END);
  if (!from || !isWhite(cellAt(grid, from))) return say("Pick a white piece first.");
  if ("xX".includes(taken)) return say("No piece can go there.");
  if (!legalMoves.includes(from + to)) return say(`Not to ${to}: ${howItMoves(cellAt(grid, from))}.`);
  await goTo([...game.moves, from + to], from + to);
  if (game.position.cleared) await claimWin();
  else if (!game.position.legalMoves.length) say(DEAD_END);
  else say(taken === "." ? "" : `You are now a ${kindOf(taken)}.`);
}

async function claimWin() {
  const shown = pause(WIN_PAUSE_MS);
  const win = await send("win", attempt());
  const answered = performance.now();
  await shown;
  if (mode === "classic" && !classic.knowsLevelsOf(win.game)) await loadClassic();
  adopt(win.game);
  if (deadline !== null) deadline -= performance.now() - answered;
  if (isOnePuzzle(mode)) return;
  const gains = [`${win.captures} for captures`, win.bonus ? `${win.bonus} bonus` : "no bonus"];
  if (win.finishBonus) gains.push(`${win.finishBonus} for finishing`);
  if (win.seconds >= 1) gains.push(`${Math.round(win.seconds)} s back`);
  const chapter = mode === "classic" && !game.ending && classic.chapterOpenedBy(game.level);
  const news = [chapter && `Next: ${chapter}.`, isSquad(game.position.grid) && !game.ending && SQUAD_RULES];
  say([`Solved: ${gains.join(", ")}.`, ...news.filter(Boolean)].join(" "));
}

async function hint() {
  const isAtStake = mode === "daily" && !game.hinted;
  if (isAtStake && !(await confirmed("Take a hint? This Daily then scores nothing, and adds no day to your streak.", "Take a hint"))) return;
  const { status, move } = await send("hint", attempt());
  game.hinted ||= Boolean(move);
  showGame(game);
  if (move) board.mark(move);
  if (move) say(`Try ${move.slice(0, 2)} to ${move.slice(2)}. A hinted level earns no ${isOnePuzzle(mode) ? "score" : "bonus"}.`);
  else say(`${status === "unsolvable" ? "There is no way on from here. Undo or retry." : "No hint was found in time."} That cost nothing.`);
}

async function rewind(length) {
  const undone = length < 0 && game.moves.at(-1);
  await goTo(game.moves.slice(0, length));
  if (undone) board.select(undone.slice(0, 2));
  say("");
}

async function shuffle() {
  adopt(await send("shuffle", { levelId: game.levelId, seen: game.moves }));
  say("Here is another level.");
}

async function giveUp() {
  if (await catchUp()) return;
  const question = mode === "daily" ? "Give up? Only your first result of the day counts." : "End this game?";
  if (!(await confirmed(question, "Give up"))) return;
  if (!(await catchUp())) adopt(await send("give-up"));
}

async function watch() {
  playBack(board, await ask(`games/${game.id}/solution`), () => {
    draw();
    say("");
  });
}

async function saveScore() {
  if (!hasUnsavedScore(game)) return; // a double click
  const { id } = game;
  await send("score", { name: byId("name").value }).catch(async (error) => {
    if (!(await ask(`games/${id}`)).signed) throw error;
  });
  remember("name", byId("name").value);
  adopt(await ask(`games/${id}`));
}

/** `detail` is the level of a shared game, or the date of a Daily. */
export function enter(chosen, detail) {
  const askedAt = performance.now();
  let hasDroppedMoves = false;
  if (board.isWaiting) say("Saving your moves…");
  const impatience = setInterval(() => {
    if (performance.now() - Math.max(answeredAt, askedAt) < (board.isWaiting ? PATIENCE_WITH_MOVES_MS : PATIENCE_MS)) return;
    hasDroppedMoves ||= board.isWaiting;
    isLeaving = true;
    request?.abort();
  }, 250);
  act(async () => {
    clearInterval(impatience);
    isLeaving = false;
    mode = chosen;
    sharedFen = mode === "shared" ? detail : undefined;
    day = mode === "daily" ? detail : undefined;
    byId("edit").href = `#inspector/${sharedFen}`;
    showMode(mode);
    adopt(null);
    say("");
    await resume();
    if (hasDroppedMoves) say(UNSAVED);
  });
}

const ACTIONS = { start: playAgain, again: playAgain, undo: () => rewind(-1), retry: () => rewind(0), hint, shuffle, "give-up": giveUp, watch };
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = () => actOnLevel(action);
byId("share").onclick = async () => say(await daily.share());

byId("name").value = recall("name") ?? "";
byId("signature").onsubmit = (event) => {
  event.preventDefault();
  act(saveScore, saveScore);
};

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (byId("play").hidden || ctrlKey || metaKey || altKey || target.closest("input, textarea, dialog")) return;
  const shortcut = byId(KEYS[key.toLowerCase()]);
  if (shortcut?.offsetParent) shortcut.click();
  else if (game && !game.ending && !event.defaultPrevented) board.moveCursor(event);
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden || !game) return;
  act(catchUp);
  if (mode === "daily") daily.load().catch(() => {});
});

// A window that is in sight gets no such event, and would play on in a game that the browser has let go of.
onChangeInAnotherTab("", (key) => key === storageKey() && act(catchUp));
addEventListener("beforeunload", (event) => board.isWaiting && event.preventDefault());

setInterval(tick, 100);
