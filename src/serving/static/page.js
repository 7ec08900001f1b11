// What every part of the page needs: the server, the browser's storage, and elements. Text is only ever set as text.

const TIMEOUT_MS = 30_000;

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function button(label, onclick) {
  return Object.assign(element("button", label), { type: "button", onclick });
}

/** GET, or POST when there is a body. A failure throws an Error with the cause, and `passing` if a retry may cure it. */
export async function ask(path, body, request = new AbortController(), patience = TIMEOUT_MS) {
  let cause = "the server can't be reached";
  const timeOut = () => {
    cause = "the server took too long to answer";
    request.abort();
  };
  if (patience) setTimeout(timeOut, patience);
  const unanswered = () => {
    throw Object.assign(new Error(cause), { passing: true });
  };
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { signal: request.signal, ...(body && post) }).catch(unanswered);
  if (response.ok) return response.json().catch(unanswered);
  const { detail = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: response.status, passing: response.status >= 500 || response.status === 429 });
}

const notes = new Map(); // what the browser's storage didn't take, because it is blocked or full

export const isStored = (key) => !notes.has(key);

export function remember(key, value) {
  try {
    localStorage.setItem(`echochess.${key}`, value);
    notes.delete(key);
  } catch {
    notes.set(key, value);
  }
}

export function recall(key) {
  try {
    return notes.get(key) ?? localStorage.getItem(`echochess.${key}`);
  } catch {
    return null;
  }
}

export const rememberJson = (key, value) => remember(key, JSON.stringify(value));

/** Read a value anew before each change, since another tab may have changed it too. */
export function recallJson(key, otherwise) {
  try {
    return JSON.parse(recall(key)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function onChangeInAnotherTab(prefix, listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(`echochess.${prefix}`) && listener(key.replace("echochess.", "")));
}

/** Resolves to whether a field's text is on the clipboard. If not, it is selected, which is all that plain HTTP allows. */
export async function copied(field) {
  const isCopied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  if (!isCopied) {
    field.focus();
    field.select();
  }
  return Boolean(isCopied);
}

let dropLastQuestion = () => {};

/** Resolves to whether the player agreed. */
export function confirmed(question, answer) {
  const dialog = byId("confirm");
  dropLastQuestion();
  byId("question").textContent = question;
  byId("agree").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dropLastQuestion = () => resolve(false);
    // The browser reports a close a frame late, by when the dialog may be open again with another question.
    dialog.onclose = () => {
      if (!dialog.open) resolve(dialog.returnValue === "yes");
    };
  });
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
export const grouped = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
