// Draws a board and turns clicks, drags and keys into moves. It knows no rules: the server lists the legal moves.

import { element } from "./page.js";

const SVG = "http://www.w3.org/2000/svg";
const KINDS = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const TERRAIN = { ".": "empty", x: "obstacle", X: "boundary" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const DRAG_PIXELS = 6;

export const BLANK_GRID = `XXXXXXXX${"X......X".repeat(6)}XXXXXXXX`;

const nameOf = (file, rank) => `${"abcdefgh"[file]}${rank + 1}`;
const fileOf = (name) => name.charCodeAt(0) - 97;
const rankOf = (name) => name[1] - 1;
export const indexOf = (name) => 8 * rankOf(name) + fileOf(name);
export const cellAt = (grid, name) => grid[indexOf(name)];
export const kindOf = (cell) => KINDS[cell.toLowerCase()];
const colourOf = (cell) => (cell === cell.toUpperCase() ? "white" : "black");
export const describe = (cell) => TERRAIN[cell] ?? `${colourOf(cell)} ${kindOf(cell)}`;

export function pieceImage(cell) {
  const image = document.createElementNS(SVG, "svg");
  image.setAttribute("viewBox", "0 0 100 100");
  image.classList.add("piece");
  image.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${cell.toUpperCase()}`);
  return image;
}

export class Board {
  #squares = new Map();
  #legalMoves = [];
  #selected = null;
  #drag = null;

  /** A board that is played takes `onMove` and `onTeamMate`. One that is edited takes `onSquare`. */
  constructor(root, { onMove, onTeamMate, onSquare }) {
    Object.assign(this, { root, onMove, onTeamMate, onSquare });
    root.addEventListener("click", (event) => this.#choose(event.target.dataset.square));
    root.addEventListener("keydown", (event) => this.moveCursor(event));
    root.addEventListener("pointerdown", (event) => this.#lift(event));
    addEventListener("pointermove", (event) => this.#carry(event));
    addEventListener("pointerup", (event) => this.#drop(event));
    addEventListener("pointercancel", (event) => this.#drop(event));
  }

  /** `grid` is 64 letters from a1 to h8. `lastMove` is animated. */
  show(grid, legalMoves = [], lastMove = null) {
    const hadFocus = this.root.contains(document.activeElement);
    const edited = this.onSquare && document.activeElement.dataset.square;
    const landing = lastMove?.slice(2);
    const captured = landing && this.grid && cellAt(this.grid, landing) !== ".";
    this.grid = grid;
    this.#legalMoves = legalMoves;
    this.#build();
    const whites = this.root.querySelectorAll(".white");
    this.#select(whites.length === 1 && legalMoves.length ? whites[0].dataset.square : null);
    const cursor = this.#squares.get(landing ?? edited) ?? whites[0] ?? this.root.firstChild;
    cursor.tabIndex = 0;
    if (hadFocus) cursor.focus({ preventScroll: true });
    if (lastMove) this.#animate(lastMove.slice(0, 2), landing, captured);
  }

  mark(move) {
    this.#select(move.slice(0, 2));
    for (const name of [move.slice(0, 2), move.slice(2)]) this.#squares.get(name).classList.add("marked");
  }

  #build() {
    const onRim = (index) => [0, 7].includes(index % 8) || [0, 7].includes(index >> 3);
    const margin = [...this.grid].every((cell, index) => cell === "X" || !onRim(index)) ? 1 : 0;
    this.#squares.clear();
    for (let rank = 7 - margin; rank >= margin; rank--) {
      for (let file = margin; file < 8 - margin; file++) {
        const name = nameOf(file, rank);
        const cell = cellAt(this.grid, name);
        const square = element("button", ...(TERRAIN[cell] ? [] : [pieceImage(cell)]));
        square.classList.add("square", (file + rank) % 2 ? "light" : "dark", TERRAIN[cell] ?? colourOf(cell));
        Object.assign(square.dataset, { square: name, cell });
        if (file === margin || rank === margin) square.append(element("small", name));
        square.tabIndex = -1;
        this.#squares.set(name, square);
      }
    }
    this.root.style.setProperty("--span", 8 - 2 * margin);
    this.root.replaceChildren(...this.#squares.values());
  }

  #select(selected) {
    this.#selected = selected;
    for (const [name, square] of this.#squares) {
      const { cell } = square.dataset;
      const legal = this.#legalMoves.includes(selected + name);
      square.classList.toggle("selected", name === selected);
      square.classList.toggle("legal", legal);
      square.ariaLabel = `${name}, ${describe(cell)}${legal ? ", legal move" : ""}`;
    }
  }

  #choose(name) {
    if (name && this.onSquare) return this.onSquare(name);
    if (!name || !this.#legalMoves.length || name === this.#selected) return;
    const move = this.#legalMoves.find((legal) => legal === this.#selected + name);
    if (this.#squares.get(name).matches(".white")) {
      this.#select(name);
      this.onTeamMate(move);
    } else if (move) {
      this.onMove(move);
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

  #lift({ target, clientX, clientY }) {
    if (target.matches(".white") && this.#legalMoves.length) this.#drag = { square: target, clientX, clientY };
  }

  #carry({ clientX, clientY }) {
    if (!this.#drag) return;
    const [x, y] = [clientX - this.#drag.clientX, clientY - this.#drag.clientY];
    if (!this.#drag.moved && Math.hypot(x, y) < DRAG_PIXELS) return;
    this.#drag.moved = true;
    this.#select(this.#drag.square.dataset.square);
    this.#drag.square.firstChild.style.translate = `${x}px ${y}px`;
  }

  #drop({ type, clientX, clientY }) {
    const drag = this.#drag;
    this.#drag = null;
    if (!drag?.moved) return;
    drag.square.firstChild.style.translate = "";
    const move = this.#selected + document.elementFromPoint(clientX, clientY)?.dataset.square;
    if (type === "pointerup" && this.#legalMoves.includes(move)) this.onMove(move);
  }
}
