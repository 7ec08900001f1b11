// Classic and Endless. The page keeps a list of moves; the board, the score and the clock come from the server.

import { Board, cellAt, kindOf } from "./board.js";
import { ask, byId, element, sentence } from "./page.js";

const ENDINGS = { won: "You finished Classic!", gave_up: "Game over", timed_out: "Time is up" };
const KEYS = { u: "undo", r: "retry", h: "hint", s: "shuffle" };
const WIN_PAUSE_MS = 450;
const BLANK_GRID = `XXXXXXXX${"X......X".repeat(6)}XXXXXXXX`;

const board = new Board(byId("board"), (move) => actOnLevel(() => play(move)));
let mode = "classic";
let game = null;
let steps = []; // each move so far, with the board after it
let deadline = null;
let queue = Promise.resolve();

const say = (text) => (byId("message").textContent = text);
const current = () => steps.at(-1)?.view ?? game.board;
const attempt = (...more) => ({ levelId: game.levelId, moves: [...steps.map((step) => step.move), ...more] });
const send = (action, body = {}) => ask(`games/${game.id}/${action}`, body);

/** Actions run one at a time and in order, however fast they are asked for. */
function act(action) {
  queue = queue.then(action).catch(async (error) => {
    if (error.status === 404) adopt({ ...game, ending: "gave_up", lost: true });
    if (error.status === 409 && !game.ending) await refresh().catch(() => {});
    say(sentence(error.message));
  });
}

/** Drops the action if the level that the player saw has gone by the time its turn comes. */
function actOnLevel(action) {
  const seen = game?.levelId;
  act(() => game?.levelId === seen && action());
}

const refresh = async () => adopt(await ask(`games/${game.id}`));

function adopt(next) {
  if (next.levelId !== game?.levelId) steps = [];
  game = next;
  deadline = game.secondsLeft === null || game.ending ? null : performance.now() + 1000 * game.secondsLeft;
  byId("level").textContent = game.band ? `${game.level} · ${game.band}` : game.level;
  byId("fewest").textContent = game.fewestMoves;
  for (const button of byId("picker").children) button.ariaCurrent = Number(button.value) === game.level;
  if (game.ending) say("");
  byId("intro").hidden = true;
  byId("ending").hidden = !game.ending;
  byId("signature").hidden = !game.score || game.lost;
  byId("ending-title").textContent = ENDINGS[game.ending];
  byId("ending-score").textContent = `${game.score.toLocaleString("en")} points`;
  draw();
  tick();
}

function draw(lastMove = null) {
  const playing = Boolean(game && !game.ending);
  const view = game ? current() : { grid: BLANK_GRID, legalMoves: [], points: 0 };
  board.show(view.grid, playing ? view.legalMoves : [], lastMove);
  byId("moves").textContent = steps.length;
  byId("score").textContent = (game?.score ?? 0) + (playing ? view.points : 0);
  for (const id of ["hint", "shuffle", "give-up"]) byId(id).disabled = !playing;
  for (const id of ["undo", "retry"]) byId(id).disabled = !playing || !steps.length;
}

function tick() {
  const seconds = deadline === null ? (game?.secondsLeft ?? 100) : Math.max(0, (deadline - performance.now()) / 1000);
  byId("time").textContent = Math.ceil(seconds);
  byId("clock").value = seconds;
  byId("clock").classList.toggle("low", seconds < 15);
  if (deadline !== null && seconds === 0) {
    deadline = null;
    act(refresh);
  }
}

async function start(level = 1) {
  adopt(await ask("games", { mode, level }));
  const isSquad = /[PNBRQK].*[PNBRQK]/.test(game.board.grid);
  say(isSquad ? "Pick a white piece to move." : "Capture every black piece. You become what you capture.");
}

async function play(move) {
  if (!current().legalMoves.includes(move)) return; // a double click
  const taken = cellAt(current().grid, move.slice(2));
  const view = await send("board", attempt(move));
  steps.push({ move, view });
  draw(move);
  if (view.cleared) await claimWin();
  else if (!view.legalMoves.length) say("No moves are left. Undo or retry.");
  else say(taken === "." ? "" : `You are now a ${kindOf(taken)}.`);
}

async function claimWin() {
  const pause = new Promise((resume) => setTimeout(resume, WIN_PAUSE_MS));
  const [win] = await Promise.all([send("win", attempt()), pause]);
  const gains = [`${win.captures} for captures`, win.bonus ? `${win.bonus} bonus` : "no bonus"];
  if (win.finishBonus) gains.push(`${win.finishBonus} for finishing`);
  if (win.seconds >= 1) gains.push(`${Math.round(win.seconds)} s back`);
  adopt(win.game);
  if (deadline !== null) deadline -= WIN_PAUSE_MS;
  say(`Solved: ${gains.join(", ")}.`);
}

async function hint() {
  const { status, move } = await send("hint", attempt());
  if (move) board.mark(move);
  const without = status === "unsolvable" ? "There is no way on from here. Undo or retry." : "No hint was found in time.";
  say(move ? `Try ${move.slice(0, 2)} to ${move.slice(2)}. A hinted level earns no bonus.` : without);
}

function rewind(length) {
  steps = steps.slice(0, length);
  draw();
  say("");
}

function showLeaderboard(places) {
  const rows = places.map(({ name, score }) => element("li", element("span", score.toLocaleString("en")), element("bdi", name)));
  byId("leaderboard").replaceChildren(...rows);
}

async function showPicker() {
  const buttons = (await ask("classic")).map((fewest, index) => {
    const button = element("button", `${index + 1}`, element("small", `${fewest} moves`));
    button.value = index + 1;
    button.onclick = () => act(() => start(index + 1));
    return button;
  });
  byId("picker").replaceChildren(...buttons);
}

/** Coming back from the inspector keeps the game that was on. */
export function enter(chosen) {
  act(async () => {
    if (game?.mode === chosen) return;
    [mode, game, steps, deadline] = [chosen, null, [], null];
    for (const part of document.querySelectorAll("[data-mode]")) part.hidden = part.dataset.mode !== mode;
    byId("ending").hidden = true;
    byId("intro").hidden = mode !== "endless";
    byId("level").textContent = 1;
    draw();
    tick();
    say("");
    showLeaderboard(await ask(`leaderboard/${mode}`));
    if (mode === "classic") await showPicker().then(() => start());
  });
}

const ACTIONS = {
  start: () => start(),
  again: () => start(),
  undo: () => rewind(-1),
  retry: () => rewind(0),
  hint,
  shuffle: async () => adopt(await send("shuffle", { levelId: game.levelId })),
  "give-up": async () => adopt(await send("give-up")),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = () => actOnLevel(action);

byId("signature").onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    showLeaderboard(await send("score", { name: byId("name").value }));
    byId("signature").hidden = true;
    say("Your score is saved.");
  });
};

addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const button = byId(KEYS[key.toLowerCase()]);
  if (button?.offsetParent && !(ctrlKey || metaKey || altKey || target.matches("input"))) button.click();
});

setInterval(tick, 100);
