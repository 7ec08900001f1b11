"""The first pipeline step: reads the user's level file, or generates one, and returns clean labelled levels."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ...data.corrections import Settled, check_corrections, check_rejected_share, prefiltered_wins, settle_labels
from ...data.io.cleaning import Cleaned, UsableRows, clean
from ...data.io.decoding import naming
from ...data.io.logs import Reading, play_log, reading_of
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN, Columns
from ...data.io.writer import write_table
from ...data.labelling import Labeller
from ...data.levels import OWN_LABELS, LabelMode, Levels
from ...data.own_columns import OwnColumns
from ...data.plays import PlayLog
from ...data.shards import ShardStore
from ...data.split_keys import GROUP_BY, ORDER_BY, SplitKeys
from ...ensemble.prefilter import prefilter
from ...errors import DataError
from ...game.fen import to_fens
from ...game.generator import Generator
from ...game.presets import kind_of_levels
from ...game.solver.api import solve_boards
from ...runtime.files import digest, file_digest
from ...runtime.progress import say
from .. import layout
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..evaluation.report import Provenance
from ..workspace import Workspace

_CORRECTIONS_LISTED = 1000  # in report.json; disagreements.csv has them all
_PREFIXES = ("", "extra_")  # of the tables that are written about data.path, and about data.extra_path
_TABLES = ("generated.csv", "rejects.csv", "disagreements.csv", "extra_rejects.csv", "extra_disagreements.csv")
_NO_ROWS = UsableRows(np.empty(0, np.int32), np.empty(0, np.bool_), {})


@dataclass(frozen=True)
class IngestedData:
    """The result of ingestion: the distinct labelled levels, with their split keys, extra columns and provenance."""

    levels: Levels
    split_keys: SplitKeys
    extra_levels: Levels  # from data.extra_path, for training alone
    own_columns: OwnColumns
    plays: PlayLog | None  # the attempts that count, in both files, if the run learns from a play log
    readings: list[Reading]  # of each file, likewise
    provenance: Provenance


class _Source(NamedTuple):
    path: Path
    columns: Columns
    labels: LabelMode | Literal["generated"]


class _Contents(NamedTuple):
    files: list[tuple[Cleaned, Settled]]
    split_keys: SplitKeys  # of the first file
    plays: PlayLog | None
    readings: list[Reading]
    data_hash: str


def ingest(config: Config, workspace: Workspace) -> IngestedData:
    """Read the user's level file or generate one, drop unusable rows, and determine each level's final label."""
    workspace.begin("ingest")
    folder = workspace.root / layout.DATA
    _clear(folder, config.level_files())
    labeller = config.labeller(ShardStore(workspace.scratch / "shards"))
    cache = workspace.cache_of_labels(labeller.rules)

    sources = _sources(config, folder / "generated.csv")
    path = sources[0].path
    undecided = 0
    if config.data.is_generated:
        check_memory(config.data.levels, config)
        made, undecided = cache(_generate, config.generator, config.data.levels, config.data.seed, labeller)
        chunks = (made[start : start + 65_536] for start in range(0, len(made), 65_536))
        write_table(path, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(each.boards), each.labels.tolist()) for each in chunks))

    contents = cache(_read, sources, config.split.order_format, labeller)
    for source, (cleaned, settled), prefix in zip(sources, contents.files, _PREFIXES, strict=False):
        _report_rejects(cleaned, source.path, folder / f"{prefix}rejects.csv", config.data.max_reject_share)
        _report_disagreements(cleaned, settled, labeller, folder / f"{prefix}disagreements.csv")
        _check_labels(cleaned, settled, source, config)

    cleaned, settled = contents.files[0]
    levels = settled.levels
    extra_levels = Levels.concatenate(extra.levels for _, extra in contents.files[1:])
    undecided = undecided or int(settled.summary["unknown"])
    rows = cleaned.counts | {"unknown": len(cleaned.levels) - len(levels), "kept": len(levels)}
    say(f"{_describe_kept(rows, levels, cleaned.is_a_log)} Labels: {settled.summary['description']}.")
    for source, (file, _) in zip(sources, contents.files, strict=True):
        if "left_out" in file.counts:
            say(f"Left out of {source.path.name}: {'; '.join(file.left_out)}.")
    rows |= contents.readings[0].counts if contents.readings else {}
    if undecided:
        say(f"{undecided:,} levels ran out of search budget; the solver gave them no label.")
    provenance = Provenance(
        source=path.name,
        kind=kind_of_levels(config.generator) if config.data.is_generated else path.name,
        rows=rows | ({"extra": len(extra_levels)} if config.data.extra_path else {}),
        labels=settled.summary | {"unknown": undecided},
        unsolvable=levels.negatives,
        data_hash=contents.data_hash,
        corrections=_corrections(cleaned, settled),
        file_sha256=file_digest(path) if config.data.path and path.is_file() else None,
    )
    return IngestedData(
        levels, contents.split_keys, extra_levels, cleaned.own_columns, contents.plays, contents.readings, provenance
    )


def data_hash_of(path: Path, config: Config) -> str:
    """Return a hash of a file's cleaned levels and labels (or attempts). It doesn't depend on the file's format."""
    source = _Source(path, config.data.columns, config.data.labels or "correct")
    return _read([source], None, config.labeller()).data_hash


def _clear(folder: Path, inputs: list[Path]) -> None:
    """Delete the CSV files that an interrupted run left in `folder`. Raise `DataError` if one is among `inputs`."""
    tables = [(folder / name).resolve() for name in _TABLES]
    for path in inputs:
        if path.resolve() in tables:
            raise DataError(f"this run would overwrite {path}; choose another output_dir")
    folder.mkdir(parents=True, exist_ok=True)
    for table in tables:
        table.unlink(missing_ok=True)


def _sources(config: Config, generated: Path) -> list[_Source]:
    """Return the files to read: `data.path` or the generated file, followed by `data.extra_path` if it is set."""
    data = config.data
    labels = data.labels or "correct"
    main = _Source(generated, Columns(), "generated")
    if data.path:
        split_by = {GROUP_BY: config.split.group_by, ORDER_BY: config.split.order_by}
        needed = {setting: name for setting, name in split_by.items() if name}
        main = _Source(Path(data.path).expanduser(), replace(data.columns, needed=needed, keeps_the_rest=True), labels)
    return [main, _Source(Path(data.extra_path).expanduser(), data.columns, labels)] if data.extra_path else [main]


def _generate(generator: Generator, count: int, seed: int, labeller: Labeller) -> tuple[Levels, int]:
    """Return solver-labelled levels, and how many others were skipped because the solver couldn't decide them."""
    return Levels.concatenate(labeller.generate(generator, count, seed)), labeller.unknown


def _read(sources: list[_Source], order_format: str | None, labeller: Labeller) -> _Contents:
    files = [clean(source.path, source.columns, source.labels != "solver", labeller.rules) for source in sources]
    settled = [settle_labels(file, source.labels, labeller) for file, source in zip(files, sources, strict=True)]
    with naming(sources[0].path):
        split_keys = SplitKeys.of(files[0], order_format).take(settled[0].rows)
    plays, readings, data_hash = None, [], settled[0].levels.digest()
    if sources[0].columns.must_be_a_log:
        logs = list(map(play_log, files))
        readings = list(map(reading_of, files, logs))
        merged = play_log(*files) if len(files) > 1 else logs[0]
        plays = merged.only(np.concatenate([reading.is_counted for reading in readings]))
        data_hash = digest(*astuple(logs[0]))
    nameless = [replace(file, rows=_NO_ROWS) for file in files]  # the rows name players, so the cache must not get them
    return _Contents(list(zip(nameless, settled, strict=True)), split_keys, plays, readings, data_hash)


def _check_labels(cleaned: Cleaned, settled: Settled, source: _Source, config: Config) -> None:
    with naming(source.path):
        check_corrections(cleaned, settled, config.data.max_disputed_share)
        if source.labels in OWN_LABELS:
            is_rejected = prefilter(cleaned.levels.boards, config.prefilter).rejected
            settled.summary["prefiltered_wins"] = prefiltered_wins(cleaned, is_rejected)


def _describe_kept(rows: dict[str, int], levels: Levels, is_a_log: bool) -> str:
    unsolvable = f"{levels.negatives:,} of them unsolvable; dropped {rows['undefined']:,} undefined"
    if is_a_log:
        usable = rows["read"] - rows["undefined"] - rows["rejected"] - rows.get("left_out", 0)
        return f"Kept {usable:,} rows on {len(levels):,} levels, {unsolvable} and {rows['rejected']:,} rejected."
    dropped = f"{rows['repeats']:,} repeated and {rows['rejected']:,} rejected"
    return f"Kept {rows['kept']:,} of {rows['read']:,} rows, {unsolvable}, {dropped}."


def _report_rejects(cleaned: Cleaned, source: Path, path: Path, max_share: float) -> None:
    rejected = cleaned.counts["rejected"]
    defined = cleaned.counts["read"] - cleaned.counts["undefined"] - cleaned.counts.get("left_out", 0)
    if not defined:
        raise DataError(f"{source}: there is a header, but no level under it")
    if not rejected:
        return
    write_table(path, ("line", FEN_COLUMN, LABEL_COLUMN, "cause"), [list(zip(*cleaned.rejects, strict=True))])
    causes = (f"  line {reject.line}: {reject.cause}" for reject in cleaned.rejects[:10])
    say("\n".join([f"{source}: {rejected:,} of {defined:,} rows were rejected; they are listed in {path}", *causes]))
    check_rejected_share(cleaned.counts, max_share, source, "data.max_reject_share")


def _report_disagreements(cleaned: Cleaned, settled: Settled, labeller: Labeller, path: Path) -> None:
    if not len(settled.disproved):
        return
    wrong = cleaned.levels[settled.disproved]
    solutions = solve_boards(wrong.boards, budget=labeller.budget, rules=labeller.rules)
    lines = cleaned.lines[settled.disproved].tolist()
    columns = (lines, to_fens(wrong.boards), wrong.labels.tolist(), solutions.statuses, solutions.move_texts)
    write_table(path, ("line", FEN_COLUMN, "label", "status", "moves"), [columns])
    say(f"The solver disagrees with {len(wrong):,} labels; see {path}")


def _corrections(cleaned: Cleaned, settled: Settled) -> list[dict[str, Any]]:
    rows = settled.disproved[: _CORRECTIONS_LISTED if "corrected" in settled.summary else 0]
    corrected = settled.levels[rows]
    changes = zip(cleaned.lines[rows].tolist(), to_fens(corrected.boards), corrected.labels.tolist(), strict=True)
    return [{"line": line, FEN_COLUMN: fen, "given": not label, "corrected": label} for line, fen, label in changes]
