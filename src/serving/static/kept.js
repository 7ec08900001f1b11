// The levels that an author has kept. They stay in the browser, and can be exported as a file.

import { thumbnail } from "./board.js";
import { addRemoval } from "./draft.js";
import { fullFenOf } from "./maker.js";
import { ask, button, byId, confirmed, element, onChangeInAnotherTab, recallJson, rememberJson } from "./page.js";

const LABELS = { solvable: "True", unsolvable: "False" };

let listeners = null;

const levels = () => recallJson("kept", []);
export const isKept = (grid) => levels().some((level) => level.grid === grid);

function store(changed) {
  rememberJson("kept", changed);
  draw();
}

export function keep(grid) {
  if (!isKept(grid)) store([...levels(), { grid }]);
  addVerdicts();
}

/** A level stays unchecked while the server can't be reached, and is asked about again on the next visit. */
async function addVerdicts() {
  for (const { grid } of levels().filter((level) => !level.status)) {
    const [{ status }] = await ask("solve", { fens: [fullFenOf(grid)] }).catch(() => [{}]);
    store(levels().map((level) => (level.grid === grid ? { status, ...level } : level)));
  }
}

async function remove(grid) {
  if (!(await confirmed("Remove this level from your list?", "Remove")) || !isKept(grid)) return;
  const index = levels().findIndex((level) => level.grid === grid);
  const removal = { level: levels()[index], index };
  addRemoval(removal);
  takeOut(removal);
}

export function takeOut({ level }) {
  store(levels().filter(({ grid }) => grid !== level.grid));
}

export function putBack({ level, index }) {
  if (!isKept(level.grid)) store(levels().toSpliced(index, 0, level));
}

function item({ grid, status }, index) {
  const open = Object.assign(button(thumbnail(grid), () => listeners.onOpen(grid)), { className: "open", ariaLabel: `Edit level ${index + 1}` });
  const drop = Object.assign(button("Remove", () => remove(grid)), { className: "plain", ariaLabel: `Remove level ${index + 1}` });
  return element("li", open, element("small", `${index + 1}. ${status ?? "unchecked"}`), drop);
}

function draw() {
  byId("kept").replaceChildren(...levels().map(item));
  byId("export").hidden = !levels().length;
  byId("none-kept").hidden = levels().length > 0;
  listeners.onChange();
}

export function showKept(onOpen, onChange) {
  listeners = { onOpen, onChange };
  draw();
  addVerdicts();
}

byId("export").onclick = async () => {
  await addVerdicts();
  const rows = levels().map(({ grid, status }) => `${fullFenOf(grid)},${LABELS[status] ?? ""}\n`);
  const file = new Blob(["compoundFen,solvability\n", ...rows], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "levels.csv" }).click();
};
onChangeInAnotherTab("kept", () => listeners && draw());
