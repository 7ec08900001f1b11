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
    """With `use_rules`, it also takes a win in one, and steers clear of a loss in one and of repeats."""

    def choose(game: Game) -> int:
        scores = score(game)
        if use_rules:
            wins, loses, repeats = game.outcomes()
            scores = scores + _WIN * (4 * wins - 2 * loses - repeats)
        return game.legal_moves[int(np.argmax(scores))]

    return choose


def searching_player(policy: Policy | None, plies: int = 0, seconds: float | None = None) -> Player:
    """With 0 plies and no `seconds`, the article's value player. With no policy, it counts material."""
    return lambda game: best_move(XiangqiTree(policy, game), plies, seconds)


def random_player(random: np.random.Generator) -> Player:
    """Every legal move is as likely as any other."""
    return lambda game: int(random.choice(game.legal_moves))


def greedy_player(random: np.random.Generator) -> Player:
    """Takes the most valuable piece that it can, and else moves at random."""

    def gains(game: Game) -> Scores:
        targets = np.array(game.legal_moves) % 90
        victims = abs(game.board[targets])
        tie_breaks = random.random(len(targets)) / 4
        return np.asarray(WORTH[victims] + tie_breaks)

    return best_scored(gains, use_rules=False)


def searched_game(random: np.random.Generator) -> Record:
    """A game between two players that look two plies ahead at material."""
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
    """Fairy-Stockfish over UCCI, in which it speaks ICCS."""
    if not (path := find_engine()):
        raise ConfigError("Fairy-Stockfish is not installed; on Debian or Ubuntu: apt install fairy-stockfish")
    with closing(EngineProcess(path, "ucci")) as engine:

        def choose(game: Game) -> int:
            moves = " ".join(map(move_name, game.moves))  # with them, it sees a perpetual check coming
            answer = engine.ask(f"position fen {game.start} moves {moves}\ngo depth {depth}", "bestmove")
            return parse_move(answer[-1].split()[1])

        yield choose
