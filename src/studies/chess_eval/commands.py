"""The `echochess chess` commands: `play`, `match`, `puzzles` and `uci`."""

import json
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from ...cli.options import BundleFile, OptionalBundle
from ...errors import ConfigError

if TYPE_CHECKING:
    from ..protocol import SetUp
    from .players import Player

app = Typer(help="Play the chess study's models.")

Baseline = Literal["random", "greedy", "material", "stockfish"]
Search = Annotated[int, Option(min=0, metavar="PLIES", help="Of alpha-beta search, such as 2.")]
Seconds = Annotated[float | None, Option(min=0, help="Search each move for this long, in place of --search.")]
Engine = Annotated[str | None, Option(metavar="PATH", help="The program. By default, from PATH or /usr/games.")]
Depth = Annotated[int | None, Option(min=1, help="Stockfish's. By default, 2.")]
Elo = Annotated[int | None, Option(min=0, help="Hold Stockfish to this UCI_Elo, such as 1350, in place of a depth.")]
Seed = Annotated[int, Option(min=0, help="Of the openings, and of random moves.")]

_DEFAULT_DEPTH = 2
_SECONDS_A_MOVE = 0.05  # for Stockfish when it is held to an Elo, and there is no --seconds


@app.command()
def play(
    bundle: BundleFile,
    colour: Annotated[Literal["white", "black"], Option(help="Yours.")] = "white",
    search: Search = 0,
    seconds: Seconds = None,
) -> None:
    """Play chess against a trained model in the terminal."""
    from ..terminal import play_in_terminal
    from .players import Game

    model = _model(bundle, search, seconds)
    print("White is in capitals. Type moves like e4, Nf3 or e7e8q, or quit.")
    play_in_terminal(Game(), lambda game: model(game.board), 1 if colour == "white" else -1)


@app.command()
def uci(bundle: BundleFile, search: Search = 0) -> None:
    """Run a trained model as a UCI engine, for use in a chess GUI."""
    from .. import protocol

    bundle.stat()  # a mistyped path fails now; the model is loaded after the greeting

    def load() -> "SetUp":
        from .evaluator import load_evaluator
        from .tree import set_up

        return partial(set_up, load_evaluator(bundle))

    protocol.Engine("uci", load, search).serve(sys.stdin)


@app.command()
def match(
    bundle: BundleFile,
    opponent: Annotated[Baseline, Option(help="Whom to play.")] = "random",
    games: Annotated[int, Option(min=1, help="Each opening is played with both colours.")] = 100,
    search: Search = 0,
    stockfish: Engine = None,
    depth: Depth = None,
    elo: Elo = None,
    seed: Seed = 0,
    seconds: Seconds = None,
) -> None:
    """Play a series of games between a model and a baseline opponent, and print the score."""
    from ..match import play_match
    from .players import Game

    with ExitStack() as stack:
        model = _model(bundle, search, seconds)
        rival = _baseline(opponent, stack, search, seconds, stockfish, depth, elo, seed)
        score = play_match(Game, lambda game: model(game.board), lambda game: rival(game.board), games, seed)
    print(json.dumps({"opponent": opponent} | score))


@app.command()
def puzzles(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with Lichess's columns FEN and Moves.")],
    bundle: OptionalBundle = None,
    baseline: Annotated[Baseline | None, Option(help="Who solves them, in place of a model.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many puzzles.")] = None,
    search: Search = 0,
    stockfish: Engine = None,
    depth: Depth = None,
    elo: Elo = None,
    seed: Seed = 0,
) -> None:
    """Count the puzzles that a model or a baseline solves."""
    from .puzzles import read_puzzles, solve_rate

    with ExitStack() as stack:
        if bundle and not baseline:
            player = _model(bundle, search, None)
        elif baseline and not bundle:
            player = _baseline(baseline, stack, search, None, stockfish, depth, elo, seed)
        else:
            raise ConfigError("give either --bundle or --baseline")
        print(json.dumps(solve_rate(read_puzzles(file, limit), player)))


def _model(bundle: Path, search: int, seconds: float | None) -> "Player":
    from .evaluator import load_evaluator
    from .players import searching_player

    if search and seconds is not None:
        raise ConfigError("give either --search or --seconds")
    return searching_player(load_evaluator(bundle), search, seconds)


def _baseline(
    name: Baseline,
    stack: ExitStack,
    search: int,
    seconds: float | None,
    engine: str | None,
    depth: int | None,
    elo: int | None,
    seed: int,
) -> "Player":
    import numpy as np
    from chess.engine import Limit

    from .inputs.positions import material_count
    from .players import greedy_player, random_player, searching_player
    from .stockfish import Stockfish

    if elo is not None and name != "stockfish":
        raise ConfigError(f"--elo is for stockfish, not for {name}")
    if elo is not None and depth is not None:
        raise ConfigError("give either --depth or --elo")
    if name == "material":
        return searching_player(material_count, search, seconds)
    if name != "stockfish":
        return {"random": random_player, "greedy": greedy_player}[name](np.random.default_rng(seed))
    limit = Limit(depth=depth or _DEFAULT_DEPTH) if elo is None else Limit(time=seconds or _SECONDS_A_MOVE)
    return stack.enter_context(Stockfish(engine, limit, elo)).move
