// What every part of the page needs: the server, the browser's storage, and elements. Text is only ever set as text.

const TIMEOUT_MS = 30_000;

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** GET, or POST when there is a body. A failure throws an Error with the cause, and `passing` if a retry may cure it. */
export async function ask(path, body, request = new AbortController()) {
  setTimeout(() => request.abort(), TIMEOUT_MS);
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const unreachable = () => {
    throw Object.assign(new Error("the server can't be reached"), { passing: true });
  };
  const response = await fetch(path, { signal: request.signal, ...(body && post) }).catch(unreachable);
  if (response.ok) return response.json().catch(unreachable);
  const { detail } = await response.json().catch(() => ({}));
  const cause = detail ?? `the server answered ${response.status}`;
  throw Object.assign(new Error(cause), { status: response.status, passing: response.status >= 500 });
}

const notes = new Map(); // all there is, in a browser that blocks storage

export function remember(key, value) {
  notes.set(key, value);
  try {
    localStorage.setItem(`echochess.${key}`, value);
  } catch {}
}

export function recall(key) {
  try {
    return localStorage.getItem(`echochess.${key}`) ?? notes.get(key);
  } catch {
    return notes.get(key);
  }
}

/** Resolves to whether the player agreed. */
export function confirmed(question, answer) {
  const dialog = byId("confirm");
  byId("question").textContent = question;
  byId("agree").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const grouped = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
