"""`echochess xiangqi play` and `echochess xiangqi match`."""

import json
from argparse import Namespace
from contextlib import ExitStack

import numpy as np

from ...errors import ConfigError, LevelError
from ..match import play_match
from .game import Game, move_name, parse_move
from .movegen import BLACK, RED
from .players import Player, best_scored, engine_player, greedy_player, random_player
from .policy import load_policy


def _model(options: Namespace) -> Player:
    return best_scored(load_policy(options.bundle).score_moves, use_rules=not options.model_only)


def play(options: Namespace) -> None:
    model, game, human = _model(options), Game(), RED if options.colour == "red" else BLACK
    print("Red is in capitals. Type moves like h2e2, or quit.")
    while (result := game.result()) is None:
        if game.side != human:
            game.play(model(game))
            print(f"The model plays {move_name(game.moves[-1])}.")
            continue
        print(f"\n{game}" + ("\nCheck!" if game.in_check() else ""))
        if not _ask_for_move(game):
            return
    print(f"\n{game}\n{ {0: 'A draw.', human: 'You win.', -human: 'The model wins.'}[result] }")


def _ask_for_move(game: Game) -> bool:
    """Asks until it has played a legal move. False if the player has left."""
    while True:
        try:
            if (text := input("Your move: ").strip()).lower() in ("quit", "exit", "resign"):
                return False
            game.play(parse_move(text))
            return True
        except EOFError:
            return False
        except LevelError as error:
            print(f"{error}. One legal move is {move_name(game.legal_moves[0])}.")


def match(options: Namespace) -> None:
    if not options.games or not options.depth:
        raise ConfigError("--games and --depth must be at least 1")
    random = np.random.default_rng(options.seed)
    with ExitStack() as stack:
        if options.opponent == "fairy-stockfish":
            opponent = stack.enter_context(engine_player(options.depth))
        else:
            opponent = {"random": random_player, "greedy": greedy_player}[options.opponent](random)
        print(
            json.dumps(
                {"opponent": options.opponent}
                | play_match(Game, _model(options), opponent, options.games, options.seed)
            )
        )
