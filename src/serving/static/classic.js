// The levels of Classic, or of the campaign that stands in for it, and which of them this browser has solved.

import { ask, button, byId, counted, element, recallJson, rememberJson } from "./page.js";

let campaign = null;

export const storageKey = () => (campaign?.id ? `classic.${campaign.id}` : "classic");
export const title = () => campaign.name;
export const length = () => campaign.levels.length;
const solved = () => recallJson(`${storageKey()}.solved`, []);

export async function load(onPick) {
  if (campaign) return;
  campaign = await ask("campaign");
  const parts = campaign.levels.flatMap(({ chapter, fewestMoves }, index) => {
    const pick = Object.assign(button(`${index + 1}`, () => onPick(index + 1)), { value: index + 1 });
    pick.append(element("small", counted(fewestMoves, "move")));
    const opensAChapter = chapter && chapter !== campaign.levels[index - 1]?.chapter;
    return opensAChapter ? [element("h3", chapter), pick] : [pick];
  });
  byId("picker").replaceChildren(...parts);
  if (campaign.id) {
    document.querySelector("nav [href='#classic']").textContent = "Campaign";
    byId("levels-title").textContent = campaign.name;
  }
}

/** The chapter that a level opens, if it does. */
export function chapterOpenedBy(level) {
  const { chapter } = campaign.levels[level - 1];
  return chapter === campaign.levels[level - 2]?.chapter ? "" : chapter;
}

/** A game's wins are the levels just before its own, so a win whose answer was lost is marked too. */
export function show(game) {
  const last = game.ending === "won" ? game.level : game.level - 1;
  const won = Array.from({ length: game.wins }, (_, back) => last - back);
  const levels = new Set([...solved(), ...won]);
  rememberJson(`${storageKey()}.solved`, [...levels]);
  for (const pick of byId("picker").querySelectorAll("button")) {
    const level = Number(pick.value);
    pick.ariaCurrent = level === game.level;
    pick.classList.toggle("solved", levels.has(level));
    pick.title = levels.has(level) ? "Solved" : "";
  }
}

/** Where to go on after a game: the level that ended it, or else the first that has not been solved. */
export function levelAfter(game) {
  if (game.ending !== "won") return game.level;
  return campaign.levels.findIndex((_, index) => !solved().includes(index + 1)) + 1 || 1;
}
