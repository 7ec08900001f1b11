// The leaderboard. The game never waits for it.

import { ask, byId, element, grouped } from "./page.js";

const RETRY_MS = 3000;
const SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });

let latest = 0;

export const ordinal = (number) => `${grouped(number)}${SUFFIXES[ordinals.select(number)]}`;

/** `ownRank` is marked, if it is on the list. */
export async function showLeaderboard(mode, day = null, ownRank = null) {
  const request = ++latest;
  const places = await ask(`leaderboard/${mode}${day ? `?day=${day}` : ""}`).catch(() => null);
  if (request !== latest) return;
  const rows = (places ?? []).map(({ name, score }) => element("li", element("span", grouped(score)), element("bdi", name)));
  rows[ownRank - 1]?.classList.add("own");
  byId("leaderboard").replaceChildren(...rows);
  byId("leaderboard-note").textContent = places ? (places.length ? "" : "None yet.") : "The scores can't be loaded just now.";
  if (!places) setTimeout(() => request === latest && showLeaderboard(mode, day, ownRank), RETRY_MS);
}
