"""`echochess xiangqi play` and `echochess xiangqi match`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from ...cli.options import BundleFile

if TYPE_CHECKING:
    from .players import Player

app = Typer(help="Play the Xiangqi study's models.")

ModelOnly = Annotated[bool, Option("--model-only", help="Don't let the rules find mates or avoid repeats.")]


@app.command()
def play(
    bundle: BundleFile,
    colour: Annotated[Literal["red", "black"], Option(help="Yours.")] = "red",
    model_only: ModelOnly = False,
) -> None:
    """Play a model in the terminal."""
    from ..terminal import play_in_terminal
    from .game import Game
    from .movegen import BLACK, RED

    model = _model(bundle, model_only)
    print("Red is in capitals. Type moves like h2e2, or quit.")
    play_in_terminal(Game(), model, RED if colour == "red" else BLACK)


@app.command()
def match(
    bundle: BundleFile,
    opponent: Annotated[Literal["random", "greedy", "fairy-stockfish"], Option(help="Whom to play.")] = "random",
    games: Annotated[int, Option(min=1, help="Each opening is played with both colours.")] = 100,
    depth: Annotated[int, Option(min=1, help="The engine's.")] = 1,
    seed: Annotated[int, Option(min=0, help="Of the openings, and of random moves.")] = 0,
    model_only: ModelOnly = False,
) -> None:
    """Play a model against an opponent."""
    import numpy as np

    from ..match import play_match
    from .game import Game
    from .players import engine_player, greedy_player, random_player

    with ExitStack() as stack:
        if opponent == "fairy-stockfish":
            rival = stack.enter_context(engine_player(depth))
        else:
            rival = {"random": random_player, "greedy": greedy_player}[opponent](np.random.default_rng(seed))
        score = play_match(Game, _model(bundle, model_only), rival, games, seed)
    print(json.dumps({"opponent": opponent} | score))


def _model(bundle: Path, model_only: bool) -> "Player":
    from .players import best_scored
    from .storage import load_policy

    return best_scored(load_policy(bundle).score_moves, use_rules=not model_only)
