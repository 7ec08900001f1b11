"""The `echochess` command. Each subcommand is imported only when it runs, which keeps start-up short."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .. import __version__
from ..errors import EchoChessError
from ..exits import short_errors


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    with short_errors():
        _protect_inputs(vars(options))
        resolve_name(f"echochess.{options.handler}")(options)


def _protect_inputs(options: dict[str, Any]) -> None:
    named = [*(options.get(name) for name in ("file", "bundle", "database")), *options.get("bundles", ())]
    inputs = {Path(path).resolve() for path in named if path}
    for name in ("out", "plot"):
        if options.get(name) and options[name].resolve() in inputs:
            raise EchoChessError(f"--{name} would overwrite the input, {options[name]}")


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("echochess", description="Echo Chess levels and models. To train: python -m train")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def shared() -> argparse.ArgumentParser:
        return argparse.ArgumentParser(add_help=False)

    def command(name: str, handler: str, summary: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary, parents=parents)
        subparser.set_defaults(handler=handler)
        return subparser

    columns, output, search, store, start, bundle = (shared() for _ in range(6))
    columns.add_argument("--fen-column", metavar="NAME", help="the column of levels, if it has an unusual name")
    columns.add_argument("--label-column", metavar="NAME", help="likewise for the labels")
    reading = argparse.ArgumentParser(add_help=False, parents=[columns])
    reading.add_argument(
        "file", metavar="FILE", help="a table of levels, one compoundFEN a line, or - for standard input"
    )
    output.add_argument("--out", type=Path, metavar="FILE", help="a .csv or .parquet file (default: standard output)")
    search.add_argument(
        "--states", type=_whole_number, default=1_000_000, help="each level's budget (default: %(default)s)"
    )
    search.add_argument(
        "--memory-mb", type=_whole_number, default=256, help="each thread's budget (default: %(default)s)"
    )
    search.add_argument("--threads", type=_whole_number, help="default: all cores")
    store.add_argument("--tracking-uri", metavar="URI", help="default: $MLFLOW_TRACKING_URI, else sqlite:///mlflow.db")
    start.add_argument("--piece", help="the carry-over piece, such as N")
    start.add_argument("--square", help="the square that it stands on, such as c3")
    bundle.add_argument("--bundle", type=Path, required=True, help="a bundle.zip")

    add = command("generate", "cli.levels:generate", "make solver-labelled levels", start, search, output).add_argument
    add("--count", type=_whole_number, default=1000, help="default: %(default)s")
    add("--seed", type=_whole_number, default=0, help="default: %(default)s")
    add("--preset", choices=["endless", "pawns", "large", "squads"], default="endless")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, or local:N for N worker processes")

    add = command("solve", "cli.levels:solve", "decide levels exactly", reading, search, output).add_argument
    add("--shortest", action="store_true", help="find solutions with the fewest moves")
    add("--difficulty", action="store_true", help="add a column with each level's difficulty in bits")

    command("audit", "cli.levels:audit", "check a file's labels with the solver", reading, search, output)

    add = command("show", "cli.levels:show", "draw a level").add_argument
    add("fen", metavar="FEN", nargs="+")
    add("--solution", action="store_true", help="print a solution too")
    add("--out", type=Path, metavar="FILE", help="draw the level and a solution in a .png or .svg file")

    command("predict", "cli.bundles:predict", "score levels with a bundle", reading, bundle, output)

    add = command("evaluate", "cli.evaluation:evaluate", "score bundles on a labelled file", reading).add_argument
    add("--bundle", dest="bundles", type=Path, action="append", required=True, help="a bundle.zip; repeat to compare")
    add("--plot", type=Path, metavar="FILE", default=Path("reliability.png"), help="default: %(default)s")

    add = command("explain", "cli.bundles:explain", "say why a bundle decides as it does", bundle).add_argument
    add("fen", metavar="FEN", nargs="+")

    add = command(
        "next", "cli.bundles:next_levels", "pick certified levels for a player", start, store, output
    ).add_argument
    add("--bundle", type=Path, help="default: the champion, else the newest run")
    add("--difficulty", choices=["easy", "medium", "hard"])
    add("--count", type=_whole_number, default=1)
    add("--seed", type=_whole_number)
    add(
        "--strategy",
        choices=["certified", "post", "solver"],
        default="certified",
        help="the last two are for comparison",
    )

    add = command(
        "compare", "cli.runs:compare", "rank runs or members, with paired differences", store, output
    ).add_argument
    add("runs", metavar="RUN", nargs="*", help="run ids, aliases, or RUN:MEMBER (default: every finished run)")
    add("--metric", default="validation_own_skill", help="what to rank by (default: %(default)s)")
    add("--members", action="store_true", help="give each member of each run a row")
    add("--group", help="only the runs of this multirun")
    add("--summary", action="store_true", help="give the mean and spread over seeds and folds")

    add = command("export", "cli.runs:export", "copy a run's bundle out of MLflow", store).add_argument
    add("run", metavar="RUN_OR_ALIAS", help="a run id, an alias such as champion, or latest")
    add("--out", type=Path, required=True, metavar="FILE")

    add = command(
        "promote",
        "cli.runs:promote",
        "register a run under an alias, unless it is broken or clearly worse",
        columns,
        store,
    ).add_argument
    add("run", metavar="RUN_OR_ALIAS")
    add("--alias", default="champion", help="default: %(default)s")
    add("--data", dest="file", metavar="FILE", help="a labelled promotion set (default: fresh generated levels)")
    add("--force", action="store_true", help="promote despite objections")

    database = shared()
    database.add_argument("--database", type=Path, default=Path("echochess.db"), help="default: %(default)s")
    add = command("serve", "cli.service:serve", "run the level service and the game", database, store).add_argument
    add("--bundle", type=Path, help="default: the champion, else the newest run")
    add("--host", default="127.0.0.1", help="default: %(default)s")
    add("--port", type=_whole_number, default=8000, help="default: %(default)s")
    add("--seed", type=_whole_number, help="for a repeatable sequence of levels")

    command(
        "export-labels", "cli.service:export_labels", "write the labels from play as training data", database, output
    )
    _add_xiangqi(commands.add_parser("xiangqi", help="play the Xiangqi study's models"), bundle)
    _add_chess(commands.add_parser("chess", help="play the chess study's models"), bundle)
    return parser


def _add_xiangqi(parser: argparse.ArgumentParser, bundle: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    play = commands.add_parser("play", help="play a model in the terminal", parents=[bundle])
    play.add_argument("--colour", choices=["red", "black"], default="red", help="yours (default: %(default)s)")
    match = commands.add_parser("match", help="play a model against an opponent", parents=[bundle])
    match.add_argument("--opponent", choices=["random", "greedy", "fairy-stockfish"], default="random")
    match.add_argument("--games", type=_whole_number, default=100, help="default: %(default)s")
    match.add_argument("--depth", type=_whole_number, default=1, help="the engine's (default: %(default)s)")
    match.add_argument("--seed", type=_whole_number, default=0)
    for name, command in {"play": play, "match": match}.items():
        command.add_argument(
            "--model-only", action="store_true", help="don't let the rules find mates or avoid repeats"
        )
        command.set_defaults(handler=f"studies.xiangqi.commands:{name}")


def _add_chess(parser: argparse.ArgumentParser, bundle: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    baselines = ["random", "greedy", "material", "stockfish"]
    play = commands.add_parser("play", help="play a model in the terminal", parents=[bundle])
    play.add_argument("--colour", choices=["white", "black"], default="white", help="yours (default: %(default)s)")
    uci = commands.add_parser("uci", help="be a UCI engine, for a chess GUI", parents=[bundle])
    match = commands.add_parser("match", help="play a model against an opponent", parents=[bundle])
    match.add_argument("--opponent", choices=baselines, default="random")
    match.add_argument("--games", type=_whole_number, default=100, help="default: %(default)s")
    puzzles = commands.add_parser("puzzles", help="count the puzzles that a model or a baseline solves")
    puzzles.add_argument("file", type=Path, metavar="FILE", help="a table with Lichess's columns FEN and Moves")
    solver = puzzles.add_mutually_exclusive_group(required=True)
    solver.add_argument("--bundle", type=Path, help="a bundle.zip")
    solver.add_argument("--baseline", choices=baselines)
    for command in (match, puzzles):
        command.add_argument("--stockfish", metavar="PATH", help="default: from PATH or /usr/games")
        strength = command.add_mutually_exclusive_group()
        strength.add_argument("--depth", type=_whole_number, default=2, help="Stockfish's (default: %(default)s)")
        strength.add_argument("--elo", type=_whole_number, help="hold Stockfish to this UCI_Elo, such as 1350")
        command.add_argument("--seed", type=_whole_number, default=0)
    for name, command in {"play": play, "uci": uci, "match": match, "puzzles": puzzles}.items():
        command.add_argument(
            "--search", type=_whole_number, default=0, metavar="PLIES", help="of alpha-beta, such as 2 (default: none)"
        )
        command.set_defaults(handler=f"studies.chess_eval.commands:{name}")
