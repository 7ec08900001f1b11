"""Finds the 15 Classic levels with the solver, and writes them where the game reads them."""

from typing import NamedTuple

import numpy as np

from echochess.data.io.writer import write_table
from echochess.game.board import BLACK, EMPTY, PAWN, Board, is_black, is_white
from echochess.game.difficulty.exact import measure
from echochess.game.fen import to_fen
from echochess.game.generator import Generator
from echochess.game.solver.api import Budget, solve_boards
from echochess.serving.play.classic import CLASSIC_FILE


class Brief(NamedTuple):
    shape: str
    black_pieces: int
    bits: float
    pawns: bool = False
    white_pieces: int = 1


BRIEFS = [
    Brief("quad", 2, 0.0),
    Brief("quad", 3, 1.0),
    Brief("quad", 4, 1.6),
    Brief("rectangle", 5, 2.2),
    Brief("rectangle", 6, 2.8),
    Brief("rectangle", 7, 3.4),
    Brief("full", 8, 4.0),
    Brief("rectangle", 7, 4.5, pawns=True),
    Brief("full", 9, 5.0, pawns=True),
    Brief("full", 10, 5.6, pawns=True),
    Brief("full", 11, 6.2, pawns=True),
    Brief("rectangle", 8, 6.8, pawns=True, white_pieces=2),
    Brief("full", 10, 7.5, pawns=True, white_pieces=2),
    Brief("full", 11, 8.2, pawns=True, white_pieces=2),
    Brief("full", 12, 9.0, pawns=True, white_pieces=3),
]
BUDGET = Budget(states=20_000)  # well within what a hint may spend


def find(brief: Brief, seed: int) -> tuple[str, int, float]:
    """The candidate nearest in difficulty that needs little walking and, if it is a squad, teamwork."""
    share = brief.black_pieces / {"quad": 9, "rectangle": 18, "full": 36}[brief.shape]
    kinds = "PNBRQK" if brief.pawns else "NBRQK"
    squad = (brief.white_pieces, brief.white_pieces)
    boards = Generator({brief.shape: 1}, (0.2, 0.4), (share, share), squad, kinds).generate(20_000, seed)
    boards = boards[(boards == BLACK + PAWN).any(axis=1) == brief.pawns]
    rated = measure(boards, BUDGET.states)
    for row in np.argsort(np.where(rated.exact, np.abs(rated.bits - brief.bits), np.inf), kind="stable"):
        moves = solve_boards(boards[[row]], shortest=True, budget=BUDGET)[0].moves
        if 0 < len(moves) <= 1.5 * is_black(boards[row]).sum() and not _one_piece_suffices(boards[row]):
            return to_fen(boards[row]), len(moves), round(float(rated.bits[row]), 2)
    raise LookupError(f"no candidate fits {brief}")


def _one_piece_suffices(board: Board) -> bool:
    squad = np.flatnonzero(is_white(board))
    alone = np.array(
        [np.where(is_white(board) & (np.arange(64) != square), np.uint8(EMPTY), board) for square in squad]
    )
    return len(squad) > 1 and bool(solve_boards(alone).solvable.any())


if __name__ == "__main__":
    levels = [find(brief, seed) for seed, brief in enumerate(BRIEFS)]
    write_table(CLASSIC_FILE, ("compoundFen", "fewestMoves", "difficulty"), [list(zip(*levels, strict=True))])
