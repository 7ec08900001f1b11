// Keeps a player's inputs in the browser's storage until the server has confirmed them, and sends them in order.
//
// Each game with such inputs has an entry: `{ game, selected, inputs }`. The page knows no rules, so a tap gets its meaning
// only when its turn comes. Sending goes on after a change of mode, and any tab takes over from one that has closed.

import { carryOut, isUnclaimed } from "./inputs.js";
import { isStored, pause, recallJson, rememberJson } from "./page.js";

export const RETRY_MS = 1500;
const KEY = "outbox";

const senders = new Map(); // by game id, the promise of the loop that is sending its inputs
let listener = null;

/** Counts this tab's changes to the outbox. An answer that was asked for before the latest one may be out of date. */
export let changes = 0;

const entries = () => recallJson(KEY, {});
export const entryOf = (id) => entries()[id];
const withId = (input) => ({ ...input, id: Math.random() });

function store(id, entry) {
  changes++;
  rememberJson(KEY, { ...entries(), [id]: entry?.inputs.length ? entry : undefined });
}

/** `selected` counts only if no input is waiting. Otherwise those inputs decide what is selected. */
export function add(game, selected, input) {
  const entry = entryOf(game.id) ?? { game, selected, inputs: [] };
  store(game.id, { ...entry, inputs: [...entry.inputs, withId(input)] });
  send(game.id);
}

/** Resolves when this tab has nothing more to send for a game. */
export function send(id) {
  if (!senders.has(id) && entryOf(id)) senders.set(id, sendInOrder(id));
  return senders.get(id);
}

export const sendAll = () => Object.keys(entries()).forEach(send);

/** `callbacks` are `isShown(id)`, `onOutcome(id, outcome)`, `onFailure(id, error)`, and `onOvertaken(id)` for when another tab was quicker. */
export function listen(callbacks) {
  listener = callbacks;
  sendAll();
}

async function sendInOrder(id) {
  for (let entry = entryOf(id); entry; entry = entryOf(id)) {
    const [input] = entry.inputs;
    const outcome = await carryOut(entry, input).catch((error) => {
      listener.onFailure(id, error);
      return pause(RETRY_MS);
    });
    const current = entryOf(id); // the player may have added inputs meanwhile
    if (current?.inputs[0].id !== input.id) {
      listener.onOvertaken(id);
    } else if (outcome) {
      if (mustBeSeen(outcome, current) && !listener.isShown(id)) break; // it is sent again when the player returns
      store(id, entryAfter(current, outcome));
      listener.onOutcome(id, outcome);
    }
  }
  senders.delete(id);
}

/** Whether an outcome is a refusal in a game that can still be opened, or a hint that the player is waiting for. */
function mustBeSeen({ game, isRefused, advice }, { inputs }) {
  return isRefused ? Boolean(game) : Boolean(advice) && inputs.length === 1;
}

function entryAfter(entry, outcome) {
  const { game, selected } = { ...entry, ...outcome };
  if (!game) return null;
  const [done, ...rest] = entry.inputs;
  const mustClaim = isUnclaimed(game) && done.action !== "win";
  let inputs = rest;
  if (outcome.isRefused) inputs = [];
  else if (outcome.isReplaced || mustClaim) inputs = rest.filter(({ action }) => action === "giveUp"); // the others were for a level that is over
  return { game, selected, inputs: mustClaim ? [withId({ action: "win" }), ...inputs] : inputs };
}

// In a browser whose storage is blocked or full, the inputs would go with the page.
addEventListener("beforeunload", (event) => senders.size && !isStored(KEY) && event.preventDefault());
