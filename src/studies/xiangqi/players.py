"""Everything that can pick a move: a trained model, the simple opponents, and Fairy-Stockfish."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError, EchoChessError
from ...game.jit import kernel
from .game import Game, parse_move
from .movegen import MAX_MOVES, Board, Moves, make, unmake, write_legal_moves
from .plies import Scores
from .records import Record

Player: TypeAlias = Callable[[Game], int]

_WORTH = np.array([0, 1, 2, 2, 4, 4.5, 9, 0])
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


def random_player(random: np.random.Generator) -> Player:
    """Every legal move is as likely as any other."""
    return lambda game: int(random.choice(game.legal_moves))


def greedy_player(random: np.random.Generator) -> Player:
    """Takes the most valuable piece that it can, and else moves at random."""

    def gains(game: Game) -> Scores:
        targets = np.array(game.legal_moves) % 90
        victims = abs(game.board[targets])
        tie_breaks = random.random(len(targets)) / 4
        return np.asarray(_WORTH[victims] + tie_breaks)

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
            worst = max(worst, _WORTH[abs(board[reply % 90])])
        scores[index] += _WORTH[abs(captured)] - worst
        unmake(board, moves[index], captured)


def find_engine() -> str | None:
    """The path of Fairy-Stockfish, on PATH or in /usr/games; None if it is not installed."""
    return shutil.which("fairy-stockfish", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/games")


@contextmanager
def engine_player(depth: int) -> Iterator[Player]:
    """Fairy-Stockfish over UCCI, in which it speaks ICCS."""
    if not (path := find_engine()):
        raise ConfigError("Fairy-Stockfish is not installed; on Debian or Ubuntu: apt install fairy-stockfish")
    with subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as engine:

        def ask(command: str, answer: str) -> list[str]:
            assert engine.stdin is not None
            assert engine.stdout is not None
            engine.stdin.write(f"{command}\n")
            for line in engine.stdout:
                if line.startswith(answer):
                    return line.split()
            raise EchoChessError("Fairy-Stockfish stopped without answering")

        ask("ucci", "ucciok")
        yield lambda game: parse_move(ask(f"position fen {game.fen()}\ngo depth {depth}", "bestmove")[1])
