"""`echochess chess play`, `match`, `puzzles` and `uci`."""

import json
import sys
from argparse import Namespace
from contextlib import ExitStack

import chess
import numpy as np
from chess.engine import Limit

from ...errors import ConfigError
from ..match import play_match
from .evaluator import load_evaluator
from .players import Game, Player, greedy_player, random_player, searching_player
from .positions import material_count
from .puzzles import read_puzzles, solve_rate
from .records import parse_move
from .stockfish import Stockfish
from .uci import UciEngine

_SECONDS_A_MOVE = 0.05  # for Stockfish when it is held to an Elo


def play(options: Namespace) -> None:
    model, game = searching_player(load_evaluator(options.bundle), options.search), Game()
    board, human = game.board, 1 if options.colour == "white" else -1
    print("White is in capitals. Type moves like e4, Nf3 or e7e8q, or quit.")
    while (result := game.result()) is None:
        if game.side != human:
            print(f"The model plays {board.san_and_push(model(board))}.")
            continue
        print(f"\n{_drawn(board, human)}" + ("\nCheck!" if board.is_check() else ""))
        if not _ask_for_move(board):
            return
    print(f"\n{_drawn(board, human)}\n{ {0: 'A draw.', human: 'You win.', -human: 'The model wins.'}[result] }")


def _drawn(board: chess.Board, bottom_side: int) -> str:
    ranks = [f"{8 - index}  {rank[::bottom_side]}" for index, rank in enumerate(str(board).splitlines())]
    return "\n".join([*ranks[::bottom_side], f"   {'a b c d e f g h'[::bottom_side]}"])


def _ask_for_move(board: chess.Board) -> bool:
    """Asks until it has played a legal move. False if the player has left."""
    while True:
        try:
            if (text := input("Your move: ").strip()).lower() in ("quit", "exit", "resign"):
                return False
            if move := parse_move(board, text):
                board.push(move)
                return True
        except EOFError:
            return False
        print(f"{text!r} is not a legal move, or is ambiguous. One legal move is {next(iter(board.legal_moves))}.")


def match(options: Namespace) -> None:
    if not options.games:
        raise ConfigError("--games must be at least 1")
    with ExitStack() as stack:
        model = searching_player(load_evaluator(options.bundle), options.search)
        opponent = _baseline(options.opponent, options, stack)
        score = play_match(Game, lambda g: model(g.board), lambda g: opponent(g.board), options.games, options.seed)
    print(json.dumps({"opponent": options.opponent} | score))


def puzzles(options: Namespace) -> None:
    with ExitStack() as stack:
        if options.bundle:
            player = searching_player(load_evaluator(options.bundle), options.search)
        else:
            player = _baseline(options.baseline, options, stack)
        print(json.dumps(solve_rate(read_puzzles(options.file), player)))


def uci(options: Namespace) -> None:
    UciEngine(load_evaluator(options.bundle), options.search).serve(sys.stdin)


def _baseline(name: str, options: Namespace, stack: ExitStack) -> Player:
    if options.elo is not None and name != "stockfish":
        raise ConfigError(f"--elo is for stockfish, not for {name}")
    if name == "material":
        return searching_player(material_count, options.search)
    if name != "stockfish":
        return {"random": random_player, "greedy": greedy_player}[name](np.random.default_rng(options.seed))
    if not options.depth:
        raise ConfigError("--depth must be at least 1")
    limit = Limit(depth=options.depth) if options.elo is None else Limit(time=_SECONDS_A_MOVE)
    return stack.enter_context(Stockfish(options.stockfish, limit, options.elo)).move
