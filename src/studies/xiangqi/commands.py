"""The `echochess xiangqi` commands: `play`, `match` and `ucci`."""

import json
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from ...cli.options import BundleFile, OptionalBundle
from ...errors import ConfigError

if TYPE_CHECKING:
    from ..protocol import SetUp
    from .players import Player
    from .policy import Policy

app = Typer(help="Play the Xiangqi study's models.")

Baseline = Literal["random", "greedy", "material", "fairy-stockfish"]
ModelOnly = Annotated[bool, Option("--model-only", help="Don't let the rules find mates or avoid repeats.")]
Search = Annotated[
    int | None,
    Option(min=0, metavar="PLIES", help="Of alpha-beta search. 0 plays the move whose position has the best value."),
]
Seconds = Annotated[float | None, Option(min=0, help="Search each move for this long, in place of --search.")]


@app.command()
def play(
    bundle: BundleFile,
    colour: Annotated[Literal["red", "black"], Option(help="Yours.")] = "red",
    model_only: ModelOnly = False,
    search: Search = None,
    seconds: Seconds = None,
) -> None:
    """Play Xiangqi against a trained model in the terminal."""
    from ..terminal import play_in_terminal
    from .rules.game import Game
    from .rules.movegen import BLACK, RED

    model = _model(bundle, model_only, search, seconds)
    print("Red is in capitals. Type moves like h2e2, or quit.")
    play_in_terminal(Game(), model, RED if colour == "red" else BLACK)


@app.command()
def match(
    bundle: OptionalBundle = None,
    opponent: Annotated[Baseline, Option(help="Whom to play.")] = "random",
    games: Annotated[int, Option(min=1, help="Each opening is played with both colours.")] = 100,
    depth: Annotated[int, Option(min=1, help="The engine's.")] = 1,
    seed: Annotated[int, Option(min=0, help="Of the openings, and of random moves.")] = 0,
    model_only: ModelOnly = False,
    search: Search = None,
    seconds: Seconds = None,
    baseline: Annotated[Baseline | None, Option(help="Who plays, in place of a model.")] = None,
) -> None:
    """Play a series of games between a model (or a baseline) and an opponent, and print the score."""
    from ..match import play_match
    from .rules.game import Game

    with ExitStack() as stack:
        if bundle and not baseline:
            player = _model(bundle, model_only, search, seconds)
        elif baseline and not bundle:
            player = _baseline(baseline, stack, search, seconds, depth, seed + 1)
        else:
            raise ConfigError("give either --bundle or --baseline")
        rival = _baseline(opponent, stack, search, seconds, depth, seed)
        score = play_match(Game, player, rival, games, seed)
    print(json.dumps({"opponent": opponent} | score))


@app.command()
def ucci(
    bundle: BundleFile,
    search: Annotated[int, Option(min=0, metavar="PLIES", help="Of alpha-beta search, when there is no clock.")] = 2,
) -> None:
    """Run a trained model as a UCCI engine, for use in a Xiangqi GUI."""
    from ..protocol import Engine

    bundle.stat()  # a mistyped path fails now; the model is loaded after the greeting

    def load() -> "SetUp":
        from .tree import set_up

        return partial(set_up, _policy(bundle))

    Engine("ucci", load, search).serve(sys.stdin)


def _policy(bundle: Path) -> "Policy":
    import torch

    from .storage import load_policy

    torch.set_num_threads(1)  # one position's moves are too few to share out
    return load_policy(bundle)


def _model(bundle: Path, model_only: bool, search: int | None, seconds: float | None) -> "Player":
    from .players import best_scored, searching_player

    if model_only + (search is not None) + (seconds is not None) > 1:
        raise ConfigError("give only one of --model-only, --search and --seconds")
    policy = _policy(bundle)
    if search is None and seconds is None:
        return best_scored(policy.score_moves, use_rules=not model_only)
    return searching_player(policy, search or 0, seconds)


def _baseline(
    name: Baseline, stack: ExitStack, search: int | None, seconds: float | None, depth: int, seed: int
) -> "Player":
    import numpy as np

    from .players import engine_player, greedy_player, random_player, searching_player

    if name == "fairy-stockfish":
        return stack.enter_context(engine_player(depth))
    if name == "material":
        return searching_player(None, search or 0, seconds)
    return {"random": random_player, "greedy": greedy_player}[name](np.random.default_rng(seed))
