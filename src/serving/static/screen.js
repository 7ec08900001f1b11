// Shows one game: its board, its figures and its clock. It reports the player's taps and drags to the outbox.

import { BLANK_GRID, Board, isSquad } from "./board.js";
import * as classic from "./classic.js";
import * as daily from "./daily.js";
import { DEAD_END, RULES, say, showClock, showGame, showMode, SQUAD_RULES } from "./display.js";
import * as outbox from "./outbox.js";
import { button, byId } from "./page.js";
import { stopPlayback } from "./playback.js";
import { showLeaderboard } from "./scores.js";

export const CAUGHT_UP = "This game has been played on in another tab. This is where it stands.";

export let mode = null;
export let game = null;

export const board = new Board(byId("board"), {
  onTap: (to) => takeInPlay({ action: "tap", to }),
  onDrag: (from, to) => takeInPlay({ action: "move", from, to }),
});

/** A text that is the same for two views of a game, unless it was played on between them. */
export const progress = (each) => `${[each?.id, each?.levelId, each?.moves, each?.ending, each?.signed, each?.hinted]}`;

/** Puts an input in the outbox, unless another tab has left inputs there for a position that this one hasn't shown. */
export function take(input) {
  const entry = outbox.entryOf(game.id);
  if (entry && progress(entry.game) !== progress(game)) {
    adopt(entry.game);
    say(CAUGHT_UP);
    outbox.send(game.id);
  } else {
    outbox.add(game, board.selected, input);
    showWaiting();
  }
}

export function takeInPlay(input) {
  if (game && !game.ending) take(input);
}

export function clear(chosenMode) {
  mode = chosenMode;
  showMode(mode);
  adopt(null);
  say("");
}

/** Shows another game, or another level of this one. `next` is null before there is a game. */
export function adopt(next) {
  const isListStale = !next || next.ending || next.day !== game?.day || next.edition !== game?.edition;
  const hasJustEnded = next?.ending && next.id === game?.id && !game.ending;
  game = next;
  byId("intro").hidden = true;
  classic.show(mode === "classic" ? game : null);
  if (mode === "daily") daily.show(game);
  draw();
  const selected = outbox.entryOf(game?.id)?.selected;
  if (selected) board.select(selected);
  showClock(game?.deadline ? secondsLeft() : (game?.secondsLeft ?? undefined));
  if (game?.ending) say("");
  if (hasJustEnded) byId("ending").focus({ preventScroll: true }); // the button that had the focus is gone
  if (mode !== "shared" && isListStale) showLeaderboard(mode, game?.day, game?.signed ? game.rank : null);
}

/** Takes a newer view of the same position, for its clock and its campaign's level numbers. The board is left as it is. */
export function refresh(next) {
  game = next;
  if (mode !== "classic") return;
  classic.show(game);
  showFigures();
}

export function draw(lastMove = null) {
  stopPlayback();
  board.show(game?.position.grid ?? BLANK_GRID, game && !game.ending ? game.position.legalMoves : [], lastMove);
  showFigures();
}

export function showFigures() {
  showGame(game);
  showWaiting();
}

function showWaiting() {
  const squares = outbox.entryOf(game?.id)?.inputs.flatMap(({ to }) => to ?? []) ?? [];
  board.showWaiting(squares);
  if (squares.length) byId("undo").disabled = byId("retry").disabled = false;
}

/** Shows what came of an input. See inputs.js. */
export function showOutcome({ game: next, isReplaced, lastMove, selected, advice, offer, message }) {
  if (isReplaced) {
    adopt(next);
  } else {
    game = next ?? game;
    if (next) draw(lastMove);
    else showFigures();
  }
  if (selected && game.position.legalMoves.length) board.select(selected);
  if (advice) board.mark(advice);
  const capture = () => takeInPlay({ action: "move", from: offer.from, to: offer.to });
  const isWinOnItsWay = outbox.entryOf(game.id)?.inputs[0].action === "win";
  say(isWinOnItsWay ? "" : message, offer && button(`Capture it with the ${offer.kind} instead`, capture));
}

export function greet() {
  const { grid, legalMoves, cleared } = game.position;
  if (game.ending) return;
  say(legalMoves.length || cleared ? (isSquad(grid) ? SQUAD_RULES : RULES) : DEAD_END);
}

const secondsLeft = () => Math.max(0, (game.deadline - Date.now()) / 1000);

/** Runs the clock, and calls `onTimeUp` once it is at 0 and no input is waiting. */
export function runClock(onTimeUp) {
  setInterval(() => {
    if (!game?.deadline) return;
    showClock(secondsLeft());
    if (secondsLeft() > 0 || outbox.entryOf(game.id)) return;
    game = { ...game, deadline: null, secondsLeft: 0 };
    board.show(game.position.grid);
    onTimeUp();
  }, 100);
}
