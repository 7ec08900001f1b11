// The Daily's calendar, and this browser's results. Dates are the server's, in UTC, and are written like 2026-12-28.

import { ask, byId, copied, counted, element, grouped, onChangeInAnotherTab, recall, recallJson, remember, rememberJson } from "./page.js";

const DAY_MS = 86_400_000;
const RECENT_DAYS = 7;
const RETRY_MS = 3000;
const MOST_STARS = 5;

let calendar = null;
let nextAt = Infinity;
let shownDay = null;
let isKeyDown = false; // in the date field

export const storageKey = (day) => `daily.${day}`;
export const isDate = (text) => new Date(text).toJSON()?.slice(0, 10) === text;
export const inWords = (day) => new Date(day).toLocaleDateString("en", { timeZone: "UTC", dateStyle: "medium" });
const before = (day, days = 1) => new Date(Date.parse(day) - days * DAY_MS).toISOString().slice(0, 10);
const recentDays = () => Array.from({ length: RECENT_DAYS }, (_, back) => before(calendar.today, back));
const results = () => recallJson("daily.results", {});

/** Resolves to today's date. */
export async function load() {
  calendar = await ask("daily");
  nextAt = Date.now() + 1000 * calendar.secondsToNext;
  // Setting a limit again would cut off a date that is being typed.
  if (byId("other-day").max !== calendar.today) Object.assign(byId("other-day"), { min: calendar.earliest, max: calendar.today });
  draw();
  return calendar.today;
}

/** A random word by which the server tells this browser's first result from a replay. */
export function player() {
  if (!recall("player")) remember("player", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return recall("player");
}

/** Only a day's first result is kept. A later win just marks the day as solved. */
export function record(game) {
  if (!game?.ending) return;
  const all = results();
  const { fewestMoves, score, hinted } = game;
  const won = game.ending === "won";
  all[game.day] ??= { won, moves: game.moves.length, fewestMoves, score, hinted, onTime: !game.unranked };
  all[game.day].solved ||= won;
  rememberJson("daily.results", all);
  draw();
}

export function show(game) {
  if (game?.day !== shownDay) {
    byId("other-day").value = game?.day ?? "";
    byId("day-note").textContent = "";
  }
  shownDay = game?.day;
  record(game);
  if (game?.outdated && game.day === calendar.today) nextAt = 0;
  draw();
}

/** A tab may have closed between a winning move and its result, which must not break the streak. */
export async function collectResults(openDay) {
  const all = results();
  const ids = recentDays().flatMap((day) => (day !== openDay && !all[day] && recall(storageKey(day))) || []);
  await Promise.allSettled(ids.map(collectResult));
  draw();
}

async function collectResult(id) {
  const game = await ask(`games/${id}`);
  if (game.ending || !game.position.cleared) return record(game);
  const win = await ask(`games/${id}/win`, { levelId: game.levelId, moves: game.moves });
  record(win.game);
}

export async function share() {
  return (await copied(byId("result"))) ? "Your result is copied, with no spoiler." : "Copy the selected text to share it.";
}

/** Whether a game in play can still add a day to the streak: it is today's, and no replay. */
export const isStreakAtStake = (game) => game.day === calendar.today && !results()[game.day];

const countsForAStreak = (result) => result?.won && result.onTime && !result.hinted;

function streakUntil(day, all) {
  let days = 0;
  while (countsForAStreak(all[before(day, days)])) days++;
  return days;
}

/** Today's puzzle doesn't break the streak until it has been given up. */
const currentStreak = (all) => streakUntil(all[calendar.today] ? calendar.today : before(calendar.today), all);

function summary({ won, solved, moves, fewestMoves, hinted, onTime }) {
  if (!won) return solved ? "solved on a later try" : "gave up";
  return `${counted(moves, "move")} (fewest ${fewestMoves})${hinted ? ", with a hint" : ""}${onTime ? "" : ", on a later day"}`;
}

function textToShare(day, all) {
  const { score } = all[day];
  const stars = Math.floor((MOST_STARS * score) / 1000);
  const streak = streakUntil(day, all);
  const bar = `${"★".repeat(stars)}${"☆".repeat(MOST_STARS - stars)} ${grouped(score)} points${streak > 1 ? `, ${streak} days in a row` : ""}`;
  return [`Echo Chess ${day}: ${summary(all[day])}`, bar, new URL(`#daily/${day}`, location.href)].join("\n");
}

function row(day, all) {
  const link = Object.assign(element("a", day === calendar.today ? "Today" : inWords(day)), { href: `#daily/${day}` });
  link.ariaCurrent = day === shownDay;
  const unended = recall(storageKey(day)) ? "unfinished" : "not played";
  return element("li", link, element("span", all[day] ? summary(all[day]) : unended));
}

function draw() {
  if (!calendar) return;
  const all = results();
  const days = [...new Set([...recentDays(), ...Object.keys(all)])].sort().reverse();
  byId("history").replaceChildren(...days.map((day) => row(day, all)));
  byId("streak").textContent = currentStreak(all);
  byId("best-streak").textContent = Math.max(...days.map((day) => streakUntil(day, all)));
  byId("days-solved").textContent = Object.values(all).filter((result) => result.solved).length;
  byId("result").hidden = !all[shownDay];
  byId("result").value = all[shownDay] ? textToShare(shownDay, all) : "";
  const isPast = Boolean(shownDay) && shownDay < calendar.today;
  byId("day-label").textContent = isPast ? "Past Daily" : "Daily";
  byId("past-daily").hidden = !isPast;
  byId("next-daily").hidden = isPast;
  countDown();
}

function countDown() {
  if (!calendar) return;
  byId("countdown").textContent = new Date(Math.max(nextAt - Date.now(), 0)).toISOString().slice(11, 19);
  if (Date.now() < nextAt) return;
  nextAt = Date.now() + RETRY_MS;
  load().catch(() => {});
}

function openOtherDay() {
  const field = byId("other-day");
  if (!field.checkValidity()) {
    byId("day-note").textContent = calendar ? `Choose a day from ${inWords(calendar.earliest)} to ${inWords(calendar.today)}.` : "";
    return;
  }
  byId("day-note").textContent = "";
  field.blur(); // so that the arrow keys go to the board
  location.hash = `daily/${field.value}`;
}

// Each typed digit makes a whole date, so typing waits for Enter or the button. A date from the picker is taken at once.
byId("other-day").onkeydown = () => (isKeyDown = true);
byId("other-day").onkeyup = byId("other-day").onblur = () => (isKeyDown = false);
byId("other-day").onchange = () => isKeyDown || openOtherDay();
byId("day-form").onsubmit = (event) => {
  event.preventDefault();
  openOtherDay();
};
onChangeInAnotherTab("daily", draw);
setInterval(countDown, 500);
