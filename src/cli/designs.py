"""Commands for level designers: design and show."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import ConfigError, NoLevelError
from ..runtime.progress import progress_bar, say
from . import options as shared

if TYPE_CHECKING:
    from ..data.io.writer import Chunk

_COLUMNS = ("compoundFen", "difficulty", "solutions", "moves")


def design(
    bits: Annotated[float, Option(help="Each level has from this many bits to one more.")],
    unique: Annotated[bool, Option("--unique", help="Exactly one order of captures wins.")] = False,
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same levels.")] = 0,
    shape: shared.Shape = "full",
    piece: shared.Piece = None,
    square: shared.Square = None,
    kinds: shared.Kinds = "NBRQK",
    pieces: Annotated[str | None, Option(metavar="LOW-HIGH", help="Black pieces. By default, at most 14.")] = None,
    obstacles: Annotated[
        str | None, Option(metavar="LOW-HIGH", help="By default, on 10% to 40% of the squares.")
    ] = None,
    effort: Annotated[int, Option(help="Search this many times as long before giving up.")] = 1,
    cluster: shared.Cluster = None,
    threads: shared.Threads = None,
    out: shared.Out = None,
) -> None:
    """Make levels of a chosen difficulty."""
    from ..data.designing import Designer
    from ..data.shards import ShardStore
    from ..game.design.brief import Brief
    from .tables import write

    spans = _span("--pieces", pieces), _span("--obstacles", obstacles)
    brief = Brief(bits, unique, shape or "", piece, square, kinds or "", *spans, effort)
    designer = Designer(threads, cluster, ShardStore.beside(out))
    shortfall = None

    def rows() -> Iterator["Chunk"]:
        nonlocal shortfall
        written = 0
        with progress_bar("designing", count, " levels") as bar:
            try:
                for level in designer.levels(brief, count, seed):
                    yield [[level.fen], [round(level.difficulty, 4)], [level.solutions], [" ".join(level.moves)]]
                    written += 1
                    bar.update()
            except NoLevelError as error:
                if not written:
                    designer.shards.clear()
                    raise
                shortfall = f"wrote {written:,} of {count:,} levels, and then {error}"  # they are worth keeping

    write(out, _COLUMNS, rows())
    designer.shards.clear()
    if shortfall:
        raise NoLevelError(shortfall)


def _span(flag: str, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    numbers = re.fullmatch(r"\s*(\d+)\s*(?:(?:[-–,:]|\.\.)\s*(\d+)\s*)?", text)
    if not numbers:
        raise ConfigError(f"{flag} takes a number or a range, such as 10 or 8-12, not {text!r}")
    return int(numbers[1]), int(numbers[2] or numbers[1])


def show(
    levels: Annotated[
        list[str], Argument(metavar="FEN... | FILE", help="CompoundFENs, a file of them, or - for standard input.")
    ],
    solution: Annotated[bool, Option("--solution", help="Give a solution too.")] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a level with its solution, or many on a sheet: .png or .svg.")
    ] = None,
    limit: Annotated[int, Option(min=1, max=200, help="How many of a file's levels to show.")] = 24,
    fen_column: shared.FenColumn = None,
) -> None:
    """Draw a level, or a contact sheet of many."""
    from ..runtime.files import write_bytes
    from . import showing

    if out and out.suffix.lower() not in (".png", ".svg"):
        raise ConfigError(f"--out must end in .png or .svg, unlike {out}")
    if showing.names_a_file(levels):
        boards = showing.first_of_file(levels[0], fen_column, limit)
        picture = showing.show_many(boards, solution, as_text=not out)
    elif len(boards := showing.typed_levels(levels)) > 1:
        picture = showing.show_many(boards, solution, as_text=not out)
    else:
        picture = showing.show_one(boards[0], with_solution=solution or bool(out))
    if out:
        write_bytes(out, picture.png() if out.suffix.lower() == ".png" else picture.svg().encode())
        say(f"Wrote {out}")
