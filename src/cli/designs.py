"""Commands for level designers: review, design, campaign and show."""

from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import ConfigError, NoLevelError
from ..runtime.progress import progress_bar, say
from . import options as shared
from .locating import bundle_file
from .overwriting import check_picture

if TYPE_CHECKING:
    from ..bundle.predictor import Bundle
    from ..data.io.writer import Chunk
    from ..game.board import Boards
    from ..game.render.picture import Picture
    from ..puzzles.design.attempts import Design

_COLUMNS = ("compoundFen", "difficulty", "solutions", "moves")


def review(
    levels: Annotated[
        list[str],
        Argument(metavar="FILE | FEN...", help="A file of levels, or else levels or the level maker's links."),
    ],
    intended: Annotated[
        str | None, Option(metavar="MOVES", help="The author's solution. A file has it in a column named intended.")
    ] = None,
    solutions: Annotated[int, Option(min=1, max=1000, help="How many solutions to list.")] = 10,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
) -> None:
    """Say why a level can't be won and how to fix it, or which of its pieces and walls are unnecessary."""
    from ..data.io.reader import Columns
    from ..game.fen import to_fens
    from ..game.solver.api import Budget
    from . import showing
    from .answering import REVIEW_COLUMNS, RowReviewer
    from .tables import Faults, read, write, write_answers

    reviewer = RowReviewer(Faults(levels[0]), Budget(states, memory_mb), threads, solutions, intended)
    if showing.names_a_file(levels):
        chunks = read(levels[0], Columns(fen_column, keeps_the_rest=True))
        write_answers(out, REVIEW_COLUMNS, chunks, reviewer.reviewed, reviewer.faults)
    else:
        fens = to_fens(showing.typed_levels(levels))
        write(out, REVIEW_COLUMNS, [reviewer.of(fens, [intended] * len(fens))])
    say(reviewer.summary())


def design(
    bits: Annotated[
        str | None, Option(metavar="LOW[-HIGH]", help="The difficulty, such as 3.5-4. One number means up to one more.")
    ] = None,
    win_rate: shared.WinRate = None,
    bundle: shared.OptionalBundle = None,
    tidy: Annotated[bool, Option("--tidy", help="No piece or wall is needless, and no walk is long.")] = False,
    unique: Annotated[bool, Option("--unique", help="There is exactly one solution.")] = False,
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same levels.")] = 0,
    shape: shared.Shape = None,
    piece: shared.Piece = None,
    square: shared.Square = None,
    kinds: shared.Kinds = None,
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
    avoid: shared.Avoid = None,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Make levels of a chosen difficulty, or of a chosen win rate.

    By default they are 6x6, with the pieces NBRQK. With --win-rate, they resemble the model's training levels.
    """
    from ..data.shards import ShardStore
    from ..puzzles.design.batches import Designer, check_batch
    from ..puzzles.design.brief import Brief, parse_range, parse_span
    from ..puzzles.design.win_rates import RateRange, design_for_win_rate
    from .tables import warn_of_the_unsupported, write

    if (bits is None) == (win_rate is None) or (bundle is None) != (win_rate is None):
        raise ConfigError("give --bits with no bundle, or --win-rate with a --bundle that +experiment=win_rate trained")
    spans = {"pieces": pieces, "obstacles": obstacles, "moves": moves}
    options = {"unique": unique, "shape": shape, "piece": piece, "square": square, "kinds": kinds, "effort": effort}
    options |= {"uses": uses, "white_pieces": white_pieces, "tidy": tidy}
    wishes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    wishes |= {name: parse_span(f"--{name}", text) for name, text in spans.items() if text is not None}
    check_batch(count, seed, apart)
    published = _published(avoid)
    designer = Designer(threads, cluster, ShardStore.beside(out))
    levels: Iterator[tuple[Design, float | None]]
    model = _loaded(bundle, features) if bundle else None
    if model and win_rate is not None:
        wanted = RateRange.parse("--win-rate", win_rate)
        levels = design_for_win_rate(model, wanted, wishes, seed, apart, published, threads)
    else:
        fewest_bits, most_bits = parse_range("--bits", str(bits))
        brief = Brief(fewest_bits, most_bits=most_bits, **wishes)
        levels = zip(designer.levels(brief, count, seed, apart, published), repeat(None))
    shortfall = None
    written: list[str] = []

    def rows() -> Iterator["Chunk"]:
        nonlocal shortfall
        with progress_bar("designing", count, " levels") as bar:
            try:
                for level, rate in islice(levels, count):
                    cells = [level.fen, round(level.difficulty, 4), level.solutions, " ".join(level.moves)]
                    yield [[cell] for cell in (cells if rate is None else [*cells, round(rate, 4)])]
                    written.append(level.fen)
                    bar.update()
            except NoLevelError as error:
                if not written:
                    designer.shards.clear()
                    raise
                shortfall = f"wrote {len(written):,} of {count:,} levels, and then {error}"  # they are worth keeping

    write(out, (*_COLUMNS, "winRate") if bundle else _COLUMNS, rows())
    designer.shards.clear()
    if model:
        warn_of_the_unsupported(model, written)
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
    avoid: shared.Avoid = None,
    bundle: Annotated[
        Path | None,
        Option(metavar="BUNDLE", callback=bundle_file, help="A win-rate model, for chapters with a win_rate."),
    ] = None,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Design a campaign: chapters of levels that teach the game."""
    from ..puzzles.campaign.building import build_campaign
    from ..puzzles.campaign.file import check_unedited
    from ..puzzles.campaign.plan import read_plan
    from ..puzzles.campaign.sheet import campaign_sheet, chapter_lines
    from ..runtime.files import check_writable
    from .tables import warn_of_the_unsupported

    if out.suffix.lower() != ".json":
        raise ConfigError(f"--out must end in .json, unlike {out}")
    sheet = sheet or out.with_suffix(".png")
    check_picture("--sheet", sheet)
    check_writable(out)
    check_writable(sheet)
    if not force:
        check_unedited(out)
    model = _loaded(bundle, features) if bundle else None
    built = build_campaign(read_plan(plan).scaled(count), seed, threads, _published(avoid), model)
    built.save(out)
    say("\n".join([*chapter_lines(built), f"Wrote {out}"]))
    if model:
        warn_of_the_unsupported(model, [level.compound_fen for level in built.levels if level.win_rate])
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
    """Draw one level, or many in a grid."""
    from . import showing

    if out:
        check_picture("--out", out)
    is_a_file = showing.names_a_file(levels)
    boards = showing.first_of_file(levels[0], fen_column, limit) if is_a_file else showing.typed_levels(levels)
    if is_a_file or len(boards) > 1:
        picture = showing.show_many(boards, solution, as_text=not out)
    else:
        picture = showing.show_one(boards[0], with_solution=solution or bool(out))
    if out:
        _write_picture(out, picture)


def _loaded(bundle: Path, features: str | None) -> "Bundle":
    from ..bundle.predictor import load_bundle

    loaded = load_bundle(bundle, features)
    loaded.rules.require_standard("designing levels")
    return loaded


def _published(file: str | None) -> "Boards | None":
    from ..data.io.reader import Columns
    from .tables import read_distinct

    return read_distinct(file, Columns(), with_labels=False).levels.boards if file else None


def _write_picture(path: Path, picture: "Picture") -> None:
    from ..runtime.files import write_bytes

    write_bytes(path, picture.png() if path.suffix.lower() == ".png" else picture.svg().encode())
    say(f"Wrote {path}")
