/** A compoundFEN. */
export type Position = string;

/** Two squares, such as "c5e6". */
export type Move = string;

/** Capitals are White, "." is empty, "x" is an obstacle and "X" is outside the board. */
export type Cell = "P" | "N" | "B" | "R" | "Q" | "K" | "p" | "n" | "b" | "r" | "q" | "k" | "." | "x" | "X";

export interface Budget {
  /** What a search may spend before it gives up. It is 2,000,000 by default. */
  states?: number;
}

export interface Solution {
  status: "solvable" | "unsolvable" | "unknown" | "invalid";
  /** Empty unless the level is solvable. */
  moves: Move[];
  /** Why the level is invalid, or "". */
  error: string;
}

/** Returns the 64 cells from a1 to h8. A malformed level throws a SyntaxError. */
export function parse(fen: Position): Cell[];

/** Returns whether no black piece is left. */
export function isWon(fen: Position): boolean;

/** Returns every move that White has. */
export function legalMoves(fen: Position): Move[];

/** Returns the position after a move. An illegal one throws a RangeError. */
export function play(fen: Position, move: Move): Position;

/** Decides a level exactly. With `shortest`, the moves are the fewest, or else the status is "unknown". */
export function solve(fen: Position, options?: Budget & { shortest?: boolean }): Solution;

/** Returns null if the budget ran out. */
export function canBeWon(fen: Position, options?: Budget): boolean | null;

/** Returns a next move, which keeps to the fewest where the budget allows, or null if no win is known. */
export function hint(fen: Position, options?: Budget): Move | null;
