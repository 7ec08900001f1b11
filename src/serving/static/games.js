// Finds the game that this browser has in a mode, or begins one. The server holds the game, and the browser its id.

import * as classic from "./classic.js";
import * as daily from "./daily.js";
import { hasUnsavedScore, say, sayRetrying, scoreOf } from "./display.js";
import { whyUnplayable } from "./findings.js";
import { fetchGame, isUnclaimed, withDeadline } from "./inputs.js";
import * as outbox from "./outbox.js";
import { ask, button, byId, confirmed, counted, pause, recall, remember, sentence } from "./page.js";
import { adopt, board, CAUGHT_UP, clear, game, greet, mode, progress, refresh, take } from "./screen.js";

let sharedFen;
let day; // of the Daily; it stays when midnight passes
let visit = 0; // counts the changes of mode
let queue = Promise.resolve();

export const storageKey = () => ({ classic: classic.storageKey(), daily: daily.storageKey(day), shared: `shared.${sharedFen}` })[mode] ?? mode;

/** `detail` is the level of a shared game, or the date of a Daily. */
export function enter(chosen, detail) {
  visit++;
  queue = Promise.resolve();
  sharedFen = chosen === "shared" ? detail : undefined;
  day = chosen === "daily" ? detail : undefined;
  byId("edit").href = `#inspector/${sharedFen}`;
  clear(chosen);
  act(resume);
}

/** Settles as `promise` does, or never if the player has changed mode by then. That ends whatever was waiting for it. */
export function inThisVisit(promise) {
  const began = visit;
  return Promise.resolve(promise).finally(() => visit === began || new Promise(() => {}));
}

/** Runs actions one at a time and in order. Each is repeated until the server answers, or the player changes mode. */
export function act(action) {
  queue = inThisVisit(queue).then(() => patiently(action)).catch(showRefusal);
}

async function patiently(action) {
  let notice = null;
  for (;;) {
    try {
      await action();
      return notice?.remove();
    } catch (error) {
      if (!error.passing) throw error;
      notice = sayRetrying(error);
      await inThisVisit(pause(outbox.RETRY_MS));
    }
  }
}

function showRefusal({ message }) {
  if (game || mode !== "shared") return say(sentence(message));
  const toTheMaker = button("Open it in the level maker", () => (location.hash = `inspector/${sharedFen}`));
  say(whyUnplayable(sharedFen, message), toTheMaker);
}

async function gameOrNull(id) {
  return id ? inThisVisit(fetchGame(id)).catch((error) => (error.status === 404 ? null : Promise.reject(error))) : null;
}

/** The game that this browser has in this mode, which another tab may have played on or replaced. */
async function storedGame() {
  if (mode === "classic") await inThisVisit(loadClassic());
  const id = recall(storageKey());
  if (outbox.entryOf(id)) return outbox.entryOf(id).game;
  const before = outbox.changes;
  const stored = await gameOrNull(id);
  return outbox.changes === before ? stored : storedGame();
}

/** Shows a stored game, and sends what is left to send: its waiting inputs, or the claim for a board that is cleared. */
function pickUp(stored) {
  adopt(stored);
  if (outbox.entryOf(stored.id)) outbox.send(stored.id);
  else if (isUnclaimed(stored)) take({ action: "win" });
}

/** Resolves to whether another tab had moved on. If so, this one now shows what that one does. */
export async function catchUp() {
  const stored = await storedGame();
  if (!stored) return false;
  if (progress(stored) === progress(game)) {
    refresh(stored);
    return false;
  }
  const hasTimedOut = stored.id === game?.id && stored.ending === "timed_out";
  pickUp(stored);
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
export async function resume() {
  if (mode === "daily" && !game) {
    const today = await inThisVisit(daily.load());
    day ??= today;
    if (!daily.isDate(day)) return say("This link's date can't be read, so it may have been cut short. Choose a day below.");
    await fileUndatedDaily();
    daily.collectResults(day);
  }
  const stored = await storedGame();
  if (stored) {
    pickUp(stored);
    greet();
  } else if (mode === "endless") {
    clear(mode);
    byId("intro").hidden = false;
  } else {
    await start();
  }
}

async function start(level = 1) {
  const ofTheDay = mode === "daily" ? { day, player: daily.player() } : {};
  const fen = sharedFen?.includes(" ") ? sharedFen : sharedFen && `${sharedFen} w - - 0 1`;
  const key = storageKey();
  const replaced = recall(key);
  const started = await inThisVisit(ask("games", { mode, level, fen, ...ofTheDay }));
  if (mode === "classic" && !classic.knowsLevelsOf(started)) return resume(); // the server has other levels now
  if (recall(key) !== replaced) return resume(); // another tab began one meanwhile
  remember(key, started.id);
  adopt(withDeadline(started));
  board.root.scrollIntoView({ block: "nearest" });
  greet();
}

/** The question is about the game as it stood, so it is asked again if another tab has played on meanwhile. */
async function startOver(level, agreedTo = null) {
  await inThisVisit(outbox.send(game?.id));
  const stored = await storedGame();
  if (!hasUnsavedScore(stored) || progress(stored) === agreedTo) return start(level);
  adopt(stored);
  const points = counted(scoreOf(game), "point");
  const loss = mode === "daily" ? `Your ${points} won't be on the leaderboard, as a replay is not ranked.` : `Your ${points} will be lost.`;
  const question = `${agreedTo ? "You have played on in another tab. " : ""}${loss}${game.ending ? "" : " To keep them, give up first."}`;
  if (await confirmed(question, "Start over")) await patiently(() => startOver(level, progress(stored)));
}

export async function playAgain() {
  if (!(await catchUp())) await startOver(mode === "classic" ? classic.levelAfter(game) : 1);
}

async function jump(level) {
  if (level !== game?.level || game.ending) await startOver(level);
}

export const loadClassic = () => classic.load((level) => act(() => jump(level)));
