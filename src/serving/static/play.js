// Connects the game's buttons and keys, the outbox and the browser's events to the game on the screen.

import * as classic from "./classic.js";
import * as daily from "./daily.js";
import { hasUnsavedScore, say, sayRetrying } from "./display.js";
import { act, catchUp, inThisVisit, playAgain, resume, storageKey } from "./games.js";
import * as outbox from "./outbox.js";
import { ask, byId, confirmed, onChangeInAnotherTab, recall } from "./page.js";
import { playBack, sayBesidePlayback } from "./playback.js";
import { board, draw, game, mode, runClock, showFigures, showOutcome, take, takeInPlay } from "./screen.js";

export { enter, loadClassic } from "./games.js";

const KEYS = { u: "undo", r: "retry", h: "hint", s: "shuffle" };
const HINT_WARNING = "Take a hint? This Daily then scores nothing, and adds no day to your streak.";

let givingUp = null; // the id of the game that the player is being asked about

const isShown = (id) => id === game?.id && !byId("play").hidden;

async function hint() {
  const isAtStake = mode === "daily" && !game.hinted && daily.isStreakAtStake(game);
  if (!isAtStake || (await confirmed(HINT_WARNING, "Take a hint"))) takeInPlay({ action: "hint" });
}

async function giveUp() {
  const { id } = game;
  if (givingUp === id) return; // a double click
  givingUp = id;
  const question = mode === "daily" ? "Give up? Only your first result of the day counts." : "End this game?";
  const hasMovedOn = await catchUp().catch(() => false); // a player who is offline can give up too
  const isAgreed = !hasMovedOn && isShown(id) && (await confirmed(question, "Give up"));
  givingUp = null;
  if (isAgreed && isShown(id)) takeInPlay({ action: "giveUp" });
}

async function watch() {
  playBack(board, await inThisVisit(ask(`games/${game.id}/solution`)), () => {
    draw();
    say("");
  });
}

/** Drops an action if another game is on the screen by the time its turn comes, as after a double click. */
function actOnThisGame(action) {
  const id = game?.id;
  act(() => game?.id === id && action());
}

for (const action of ["undo", "retry", "shuffle"]) byId(action).onclick = () => takeInPlay({ action });
for (const id of ["start", "again"]) byId(id).onclick = () => actOnThisGame(playAgain);
byId("hint").onclick = hint;
byId("give-up").onclick = giveUp;
byId("watch").onclick = () => actOnThisGame(watch);
byId("share").onclick = async () => sayBesidePlayback(await daily.share());

byId("name").value = recall("name") ?? "";
byId("signature").onsubmit = (event) => {
  event.preventDefault();
  if (hasUnsavedScore(game)) take({ action: "score", name: byId("name").value });
};

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (byId("play").hidden || ctrlKey || metaKey || altKey || target.closest("input, textarea, dialog[open]")) return;
  const shortcut = byId(KEYS[key.toLowerCase()]);
  if (shortcut?.offsetParent) shortcut.click();
  else if (game && !game.ending && !event.defaultPrevented) board.moveCursor(event);
});

function onOutcome(id, outcome) {
  if (outcome.game?.mode === "daily") daily.record(outcome.game);
  if (!isShown(id)) return;
  if (outcome.game === null) {
    act(() => resume().then(() => say(outcome.message))); // the server no longer has this game
    return;
  }
  showOutcome(outcome);
  if (outcome.isReplaced && mode === "classic" && !classic.knowsLevelsOf(game)) act(catchUp);
}

function onOvertaken(id) {
  if (!isShown(id)) return;
  showFigures();
  say("");
  act(catchUp);
}

outbox.listen({ isShown, onOutcome, onOvertaken, onFailure: (id, error) => isShown(id) && sayRetrying(error) });
runClock(() => act(resume));

document.addEventListener("visibilitychange", () => {
  if (document.hidden || !game) return;
  act(catchUp);
  outbox.sendAll();
  if (mode === "daily") daily.load().catch(() => {});
});

// A window that is in sight gets no such event, and would play on in a game that the browser has let go of.
onChangeInAnotherTab("", (key) => key === storageKey() && act(catchUp));
addEventListener("hashchange", () => (givingUp = null));
