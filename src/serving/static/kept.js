// The levels that an author has kept. They stay in the browser, and can be exported as a file.

import { thumbnail } from "./board.js";
import { fullFenOf } from "./maker.js";
import { button, byId, confirmed, element, onChangeInAnotherTab, recallJson, rememberJson } from "./page.js";

const LABELS = { solvable: "True", unsolvable: "False" };

let onOpen = null;

const levels = () => recallJson("kept", []);
export const isKept = (grid) => levels().some((level) => level.grid === grid);

function store(changed) {
  rememberJson("kept", changed);
  draw();
}

export function keep(grid) {
  if (!isKept(grid)) store([...levels(), { grid }]);
}

/** A level may be kept before its verdict is in. */
export function noteVerdict(grid, status) {
  if (isKept(grid)) store(levels().map((level) => (level.grid === grid ? { grid, status } : level)));
}

async function remove(grid) {
  if (await confirmed("Remove this level from your list?", "Remove")) store(levels().filter((level) => level.grid !== grid));
  byId("keep").disabled = false;
}

function item({ grid, status }, index) {
  const open = Object.assign(button(thumbnail(grid), () => onOpen(grid)), { className: "open", ariaLabel: `Edit level ${index + 1}` });
  const drop = Object.assign(button("Remove", () => remove(grid)), { className: "plain", ariaLabel: `Remove level ${index + 1}` });
  return element("li", open, element("small", `${index + 1}. ${status ?? "unchecked"}`), drop);
}

function draw() {
  byId("kept").replaceChildren(...levels().map(item));
  byId("export").hidden = !levels().length;
  byId("none-kept").hidden = levels().length > 0;
}

export function showKept(listener) {
  onOpen = listener;
  draw();
}

byId("export").onclick = () => {
  const rows = levels().map(({ grid, status }) => `${fullFenOf(grid)},${LABELS[status] ?? ""}\n`);
  const file = new Blob(["compoundFen,solvability\n", ...rows], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "levels.csv" }).click();
};
onChangeInAnotherTab("kept", draw);
