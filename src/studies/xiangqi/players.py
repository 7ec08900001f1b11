"""Everything that can pick a move: a trained model, the simple opponents, and Fairy-Stockfish."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError
from ...game.kernels.jit import kernel
from ..engines import EngineProcess, find_program
from ..search import best_move
from .plies import Scores
from .policy import Policy
from .records import Record
from .rules.game import WORTH, Game, move_name, parse_move
from .rules.movegen import MAX_MOVES, Board, Moves, make, unmake, write_legal_moves
from .tree import XiangqiTree

Player: TypeAlias = Callable[[Game], int]

_WIN = 1000.0


def best_scored(score: Callable[[Game], Scores], use_rules: bool = True) -> Player:
    """Return a player that picks the legal move with the highest `score`.

    With `use_rules`, it also takes an immediate win, and avoids moves that allow one or that repeat a position.
    """

    def choose(game: Game) -> int:
        scores = score(game)
        if use_rules:
            wins, loses, repeats = game.outcomes()
            scores = scores + _WIN * (4 * wins - 2 * loses - repeats)
        return game.legal_moves[int(np.argmax(scores))]

    return choose


def searching_player(policy: Policy | None, plies: int = 0, seconds: float | None = None) -> Player:
    """Return a player that searches to depth `plies`, or for `seconds`. At depth 0 it just evaluates each move.

    Positions are evaluated by `policy`, or by material if that is None.
    """
    return lambda game: best_move(XiangqiTree(policy, game), plies, seconds)


def random_player(random: np.random.Generator) -> Player:
    """Return a player that picks a legal move uniformly at random."""
    return lambda game: int(random.choice(game.legal_moves))


def greedy_player(random: np.random.Generator) -> Player:
    """Return a player that captures the most valuable piece it can, and otherwise moves at random."""

    def gains(game: Game) -> Scores:
        targets = np.array(game.legal_moves) % 90
        victims = abs(game.board[targets])
        tie_breaks = random.random(len(targets)) / 4
        return np.asarray(WORTH[victims] + tie_breaks)

    return best_scored(gains, use_rules=False)


def searched_game(random: np.random.Generator) -> Record:
    """Generate a game record by having two simple players, which search two plies for material, play each other."""
    game = Game()
    replies = np.empty(MAX_MOVES, np.int16)
    while (result := game.result()) is None:
        scores = random.random(len(game.legal_moves))
        _add_material_two_plies_on(game.board.copy(), game.side, np.array(game.legal_moves, np.int16), replies, scores)
        game.play(game.legal_moves[scores.argmax()])
    return Record(np.array(game.moves, np.int16), result)


@kernel
def _add_material_two_plies_on(
    board: Board, side: int, moves: Moves, replies: Moves, scores: NDArray[np.float64]
) -> None:
    for index in range(len(moves)):
        captured = make(board, moves[index])
        worst = -_WIN
        for reply in replies[: write_legal_moves(board, -side, replies)]:
            worst = max(worst, WORTH[abs(board[reply % 90])])
        scores[index] += WORTH[abs(captured)] - worst
        unmake(board, moves[index], captured)


def find_engine() -> str | None:
    """The path of Fairy-Stockfish, on PATH or in /usr/games; None if it is not installed."""
    return find_program("fairy-stockfish")


@contextmanager
def engine_player(depth: int) -> Iterator[Player]:
    """Start Fairy-Stockfish, and yield a player that asks it for each move at this search depth."""
    if not (path := find_engine()):
        raise ConfigError("Fairy-Stockfish is not installed; on Debian or Ubuntu: apt install fairy-stockfish")
    with closing(EngineProcess(path, "ucci")) as engine:

        def choose(game: Game) -> int:
            moves = " ".join(map(move_name, game.moves))  # with them, it sees a perpetual check coming
            answer = engine.ask(f"position fen {game.start} moves {moves}\ngo depth {depth}", "bestmove")
            return parse_move(answer[-1].split()[1])

        yield choose
