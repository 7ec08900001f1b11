// The levels of Classic, or of the campaign that stands in for it, and which of them this browser has solved.

import { howItMoves, paint } from "./board.js";
import { ask, button, byId, counted, element, recallJson, rememberJson, sentence } from "./page.js";

let campaign = null;

export const storageKey = () => (campaign?.id ? `classic.${campaign.id}` : "classic");
export const title = () => campaign.name;
export const length = () => campaign.levels.length;

/** The server may have been started again since the levels were loaded, with others. */
export const knowsLevelsOf = (game) => game.mode === "classic" && game.edition === campaign?.edition;

/** Marks are level numbers, so each edition of a campaign has its own. */
const marksKey = (edition) => (edition ? `classic.${edition}.solved` : "classic.solved");
const marks = (edition) => recallJson(marksKey(edition), []);

function solved() {
  const earlier = Object.entries(campaign.editions).flatMap(([edition, places]) => marks(edition).map((level) => places[level - 1]));
  return [...marks(campaign.edition), ...earlier];
}

export async function load(onPick) {
  const served = await ask("campaign");
  if (JSON.stringify(served) === JSON.stringify(campaign)) return;
  campaign = served;
  const parts = campaign.levels.flatMap(({ chapter, fewestMoves }, index) => {
    const pick = Object.assign(button(`${index + 1}`, () => onPick(index + 1)), { value: index + 1 });
    pick.append(element("small", counted(fewestMoves, "move")));
    return chapterOpenedBy(index + 1) ? [element("h3", chapter), pick] : [pick];
  });
  byId("picker").replaceChildren(...parts);
  document.querySelector("nav [href='#classic']").textContent = campaign.id ? "Campaign" : "Classic";
  byId("levels-title").textContent = campaign.id ? campaign.name : "Levels";
}

/** The chapter that a level opens, if it does. */
export function chapterOpenedBy(level) {
  const { chapter } = campaign.levels[level - 1];
  return chapter === campaign.levels[level - 2]?.chapter ? "" : chapter;
}

/** Names the chapter and the place in it, and says how its new pieces move. `game` is null outside a campaign. */
function showChapter(game) {
  const { chapter = "", teaches = "" } = campaign?.levels[game?.level - 1] ?? {};
  const levels = chapter ? campaign.levels.flatMap((each, index) => (each.chapter === chapter ? [index + 1] : [])) : [];
  const place = chapter ? [element("strong", chapter), `, level ${levels.indexOf(game.level) + 1} of ${levels.length}`] : [];
  byId("chapter").replaceChildren(...place);
  const lesson = (kind) => element("li", paint(element("span"), kind.toLowerCase()), sentence(howItMoves(kind)));
  byId("lessons").replaceChildren(...[...teaches].map(lesson));
}

/** A game knows its last win, so one whose answer was lost is marked too. Its level numbers are those of its own edition. */
export function show(game) {
  showChapter(game);
  if (!game) return;
  if (game.lastWon) rememberJson(marksKey(game.edition), [...new Set([...marks(game.edition), game.lastWon])]);
  const levels = new Set(solved());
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
