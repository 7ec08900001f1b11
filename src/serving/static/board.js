// Draws a board, and reports taps and drags. It knows no rules: the server lists the legal moves.

import { element } from "./page.js";

const SVG = "http://www.w3.org/2000/svg";
const KINDS = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const HOW_IT_MOVES = {
  pawn: "steps one square up, and captures diagonally up",
  knight: "jumps two squares one way, and one to the side",
  bishop: "slides diagonally, until something is in its way",
  rook: "slides in straight lines, until something is in its way",
  queen: "slides straight or diagonally, until something is in its way",
  king: "steps one square in any direction",
};
const TERRAIN = { ".": "empty", x: "obstacle", X: "boundary" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const DRAG_PIXELS = 6;
const FRAME = { left: 0, right: 7, bottom: 0, top: 7 };

export const BLANK_GRID = `XXXXXXXX${"X......X".repeat(6)}XXXXXXXX`;

const nameOf = (file, rank) => `${"abcdefgh"[file]}${rank + 1}`;
const fileOf = (name) => name.charCodeAt(0) - 97;
const rankOf = (name) => name[1] - 1;
export const indexOf = (name) => 8 * rankOf(name) + fileOf(name);
export const SQUARE_NAMES = Array.from({ length: 64 }, (_, index) => nameOf(index % 8, index >> 3));
export const cellAt = (grid, name) => grid[indexOf(name)];
export const kindOf = (cell) => KINDS[cell.toLowerCase()];
export const howItMoves = (cell) => `a ${kindOf(cell)} ${HOW_IT_MOVES[kindOf(cell)]}`;
export const isWhite = (cell) => "PNBRQK".includes(cell);
export const isSquad = (grid) => [...grid].filter(isWhite).length > 1;
export const whiteSquares = (grid) => [...grid].flatMap((cell, index) => (isWhite(cell) ? [nameOf(index % 8, index >> 3)] : []));
const classOf = (cell) => TERRAIN[cell] ?? (isWhite(cell) ? "white" : "black");
export const describe = (cell) => TERRAIN[cell] ?? `${classOf(cell)} ${kindOf(cell)}`;

function pieceImage(cell) {
  const image = document.createElementNS(SVG, "svg");
  image.setAttribute("viewBox", "0 0 100 100");
  image.classList.add("piece");
  image.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${cell.toUpperCase()}`);
  return image;
}

/** Makes an element look like a square that holds this cell. */
export function paint(square, cell, isDark = false) {
  square.className = `square ${classOf(cell)}${isDark ? " dark" : ""}`;
  square.replaceChildren(...(TERRAIN[cell] ? [] : [pieceImage(cell)]));
  return square;
}

/** The smallest box around a level's squares. */
export function boxOf(grid) {
  const inside = [...grid].flatMap((cell, index) => (cell === "X" ? [] : [index]));
  const files = inside.map((index) => index % 8);
  const ranks = inside.map((index) => index >> 3);
  if (!inside.length) return FRAME;
  return { left: Math.min(...files), right: Math.max(...files), bottom: Math.min(...ranks), top: Math.max(...ranks) };
}

/** Sizes a board's element for a box, and returns the names of the squares in reading order. */
function layOut(root, { left, right, bottom, top }) {
  root.style.setProperty("--files", right - left + 1);
  root.style.setProperty("--span", Math.max(right - left, top - bottom) + 1);
  const names = [];
  for (let rank = top; rank >= bottom; rank--) {
    for (let file = left; file <= right; file++) names.push(nameOf(file, rank));
  }
  return names;
}

const isDark = (name) => (fileOf(name) + rankOf(name)) % 2 === 0;

/** A picture of a level, which takes no input. */
export function thumbnail(grid) {
  const root = Object.assign(element("span"), { className: "board thumbnail" });
  root.append(...layOut(root, boxOf(grid)).map((name) => paint(element("span"), cellAt(grid, name), isDark(name))));
  return root;
}

export class Board {
  #squares = new Map();
  #legalMoves = [];
  #drag = null;
  selected = null;

  /** A board that is played takes `onTap` and `onDrag`. One that is edited takes `onTap`, and `showsFrame` to keep still. */
  constructor(root, { onTap, onDrag, showsFrame }) {
    Object.assign(this, { root, onDrag, showsFrame });
    root.addEventListener("click", ({ target }) => target.dataset.square && onTap(target.dataset.square));
    root.addEventListener("keydown", (event) => this.moveCursor(event));
    root.addEventListener("pointerdown", (event) => this.#lift(event));
    addEventListener("pointermove", (event) => this.#carry(event));
    addEventListener("pointerup", (event) => this.#drop(event));
    addEventListener("pointercancel", (event) => this.#drop(event));
  }

  /** `grid` is 64 letters from a1 to h8. `lastMove` is animated, and its piece stays selected. */
  show(grid, legalMoves = [], lastMove = null) {
    const hadFocus = this.root.contains(document.activeElement);
    const focused = hadFocus && (lastMove || this.showsFrame) ? document.activeElement.dataset.square : null;
    const landing = lastMove?.slice(2);
    const captured = landing && this.grid && cellAt(this.grid, landing) !== ".";
    this.grid = grid;
    this.#legalMoves = legalMoves;
    this.#paint();
    const whites = [...this.#squares.keys()].filter((name) => isWhite(cellAt(grid, name)));
    const mover = whites.length === 1 ? whites[0] : landing;
    this.select(legalMoves.length && mover ? mover : null);
    const cursor = this.#squares.get(focused ?? landing ?? whites[0]) ?? this.root.firstChild;
    cursor.tabIndex = 0;
    if (hadFocus) cursor.focus({ preventScroll: true });
    if (lastMove) this.#animate(lastMove.slice(0, 2), landing, captured);
  }

  select(selected) {
    this.selected = selected;
    for (const [name, square] of this.#squares) {
      const legal = this.#legalMoves.includes(selected + name);
      square.classList.toggle("selected", name === selected);
      square.classList.toggle("legal", legal);
      square.ariaLabel = `${name}, ${describe(square.dataset.cell)}${legal ? ", legal move" : ""}`;
    }
  }

  mark(move) {
    this.select(move.slice(0, 2));
    this.markSquares([move.slice(0, 2), move.slice(2)]);
  }

  markSquares(names, style = "marked") {
    for (const name of names) this.#squares.get(name).classList.add(style);
  }

  /** Shows the squares whose taps are waiting for their turn. */
  showWaiting(names) {
    for (const [name, square] of this.#squares) square.toggleAttribute("data-waiting", names.includes(name));
  }

  /** The squares' elements are kept if they can be, or a tap that began before a redraw would be lost. */
  #paint() {
    const box = this.showsFrame ? FRAME : boxOf(this.grid);
    const names = layOut(this.root, box);
    if (`${names}` !== `${[...this.#squares.keys()]}`) {
      this.#squares = new Map(names.map((name) => [name, element("button")]));
      this.root.replaceChildren(...this.#squares.values());
    }
    for (const [name, square] of this.#squares) {
      const cell = cellAt(this.grid, name);
      paint(square, cell, isDark(name));
      Object.assign(square.dataset, { square: name, cell });
      if (fileOf(name) === box.left || rankOf(name) === box.bottom) square.append(element("small", name));
      square.tabIndex = -1;
    }
  }

  #animate(from, to, captured) {
    const square = this.#squares.get(to);
    square.classList.toggle("echo", captured);
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const start = `${100 * (fileOf(from) - fileOf(to))}% ${100 * (rankOf(to) - rankOf(from))}%`;
    if (!captured) square.firstChild.animate({ translate: [start, "0 0"] }, { duration: 130, easing: "ease-out" });
  }

  /** For an arrow key, wherever the focus was. */
  moveCursor(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const cursor = event.target.dataset.square ? event.target : this.root.querySelector("[tabindex='0']");
    const from = cursor.dataset.square;
    const [right, up] = ARROWS[event.key];
    const to = this.#squares.get(nameOf(fileOf(from) + right, rankOf(from) + up)) ?? cursor;
    cursor.tabIndex = -1;
    to.tabIndex = 0;
    to.focus();
  }

  /** A square that is waiting for the server will hold the piece by the time this drag has its turn. */
  #lift({ target, clientX, clientY }) {
    if (this.onDrag && this.#legalMoves.length && target.matches(".white, [data-waiting]")) this.#drag = { square: target, clientX, clientY };
  }

  #carry({ clientX, clientY }) {
    if (!this.#drag) return;
    const { square } = this.#drag;
    const x = clientX - this.#drag.clientX;
    const y = clientY - this.#drag.clientY;
    if (!this.#drag.moved && Math.hypot(x, y) < DRAG_PIXELS) return;
    this.#drag.moved = true;
    if (!square.matches(".white")) return;
    this.select(square.dataset.square);
    square.firstChild.style.translate = `${x}px ${y}px`;
  }

  #drop({ type, clientX, clientY }) {
    const { square, moved } = this.#drag ?? {};
    this.#drag = null;
    if (!moved) return;
    square.querySelector(".piece")?.style.removeProperty("translate");
    const to = document.elementFromPoint(clientX, clientY)?.dataset.square;
    if (type === "pointerup" && to && to !== square.dataset.square) this.onDrag(square.dataset.square, to);
  }
}
