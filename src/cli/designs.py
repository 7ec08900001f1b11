"""Commands for level designers: design, campaign and show."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import ConfigError, NoLevelError
from ..runtime.progress import progress_bar, say
from . import options as shared
from .overwriting import check_picture

if TYPE_CHECKING:
    from ..data.io.writer import Chunk
    from ..game.render.picture import Picture

_COLUMNS = ("compoundFen", "difficulty", "solutions", "moves")


def design(
    bits: Annotated[
        str, Option(metavar="LOW[-HIGH]", help="The difficulty, such as 3.5-4. One number means up to one more.")
    ],
    unique: Annotated[bool, Option("--unique", help="There is exactly one solution.")] = False,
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
    moves: Annotated[str | None, Option(metavar="LOW-HIGH", help="The length of the shortest solution.")] = None,
    uses: Annotated[
        str | None, Option(metavar="PIECE", help="Every solution captures as this piece, such as N.")
    ] = None,
    white_pieces: Annotated[int, Option(help="2 or 3 makes squads, in which every piece is needed.")] = 1,
    apart: Annotated[
        int, Option(help="Any two levels differ in at least this many squares, under every shift, flip and turn.")
    ] = 1,
) -> None:
    """Make levels of a chosen difficulty."""
    from ..data.designing import Designer
    from ..data.shards import ShardStore
    from ..game.design.brief import Brief, parse_range, parse_span
    from .tables import write

    fewest_bits, most_bits = parse_range("--bits", bits)
    brief = Brief(
        bits=fewest_bits,
        most_bits=most_bits,
        unique=unique,
        shape=shape or "",
        piece=piece,
        square=square,
        kinds=kinds or "",
        pieces=None if pieces is None else parse_span("--pieces", pieces),
        obstacles=None if obstacles is None else parse_span("--obstacles", obstacles),
        moves=None if moves is None else parse_span("--moves", moves),
        effort=effort,
        uses=uses,
        white_pieces=white_pieces,
    )
    designer = Designer(threads, cluster, ShardStore.beside(out))
    shortfall = None

    def rows() -> Iterator["Chunk"]:
        nonlocal shortfall
        written = 0
        with progress_bar("designing", count, " levels") as bar:
            try:
                for level in designer.levels(brief, count, seed, apart):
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


def campaign(
    out: Annotated[Path, Option(metavar="FILE", help="The campaign, as JSON.")] = Path("campaign.json"),
    plan: Annotated[
        Path | None, Option(metavar="FILE", help="The chapters, in YAML. By default, our own plan.")
    ] = None,
    count: Annotated[int | None, Option(min=1, help="Scale the chapters to this many levels in all.")] = None,
    seed: Annotated[int, Option(min=0, help="The same plan and seed give the same campaign.")] = 0,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="The contact sheet: .png or .svg. By default, a PNG beside --out.")
    ] = None,
    threads: shared.Threads = None,
    force: Annotated[bool, Option("--force", help="Replace --out even if somebody has edited it.")] = False,
) -> None:
    """Design chapters of levels that teach the game."""
    from ..data.campaign.building import build_campaign
    from ..data.campaign.file import check_unedited
    from ..data.campaign.plan import read_plan
    from ..data.campaign.sheet import campaign_sheet, chapter_lines
    from ..runtime.files import check_writable

    if out.suffix.lower() != ".json":
        raise ConfigError(f"--out must end in .json, unlike {out}")
    sheet = sheet or out.with_suffix(".png")
    check_picture("--sheet", sheet)
    check_writable(out)
    check_writable(sheet)
    if not force:
        check_unedited(out)
    built = build_campaign(read_plan(plan).scaled(count), seed, threads)
    built.save(out)
    say("\n".join([*chapter_lines(built), f"Wrote {out}"]))
    _write_picture(sheet, campaign_sheet(built))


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
    from . import showing

    if out:
        check_picture("--out", out)
    if showing.names_a_file(levels):
        boards = showing.first_of_file(levels[0], fen_column, limit)
        picture = showing.show_many(boards, solution, as_text=not out)
    elif len(boards := showing.typed_levels(levels)) > 1:
        picture = showing.show_many(boards, solution, as_text=not out)
    else:
        picture = showing.show_one(boards[0], with_solution=solution or bool(out))
    if out:
        _write_picture(out, picture)


def _write_picture(path: Path, picture: "Picture") -> None:
    from ..runtime.files import write_bytes

    write_bytes(path, picture.png() if path.suffix.lower() == ".png" else picture.svg().encode())
    say(f"Wrote {path}")
