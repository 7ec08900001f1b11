"""The first stage: from a level file, the user's or a generated one, to clean labelled levels."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.corrections import Settled, check_corrections, check_rejected_share, prefiltered_wins, settle_labels
from ...data.io.cleaning import Cleaned, clean, play_log
from ...data.io.decoding import naming
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN, Columns
from ...data.io.writer import write_table
from ...data.labelling import Labeller
from ...data.levels import OWN_LABELS, Levels
from ...data.shards import ShardStore
from ...data.split_keys import GROUP_BY, ORDER_BY, SplitKeys
from ...ensemble.predictions import Target
from ...ensemble.prefilter import prefilter
from ...errors import DataError
from ...game.fen import to_fens
from ...game.presets import kind_of_levels
from ...game.solver.api import solve_boards
from ...runtime.files import digest, file_digest
from ...runtime.progress import say
from .. import artifacts
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.report import Ingested

_CORRECTIONS_LISTED = 1000  # in report.json; disagreements.csv has them all


_SETTINGS = (
    *("path", "extra_path", "target", "levels", "seed", "labels", "columns"),
    *("max_reject_share", "max_disputed_share"),
)


@stage(
    settings=[
        *(f"data.{key}" for key in _SETTINGS),
        GROUP_BY,
        ORDER_BY,
        "split.order_format",
        "generator",
        "solver.budget",
        "prefilter",
    ],
    resources=["solver.cluster", "augment.symmetry", "members", "memory_gb"],
    outputs=[
        artifacts.DATA,
        artifacts.LEVELS,
        artifacts.EXTRA_LEVELS,
        artifacts.SPLIT_KEYS,
        artifacts.INGESTED,
        artifacts.OWN_COLUMNS,
        artifacts.PLAY_LOG,
        artifacts.EXTRA_ATTEMPTS,
    ],
)
def ingest(config: Config, files: Files) -> None:
    """Read the user's file or generate one, drop what can't be used, and settle the labels."""
    data = config.data
    folder = files.path(artifacts.DATA)
    files.clear(artifacts.DATA)
    labeller = Labeller(
        config.solver.budget, cluster=config.solver.cluster, shards=ShardStore(files.scratch / "shards")
    )

    if data.path is None:
        check_memory(data.levels, config)
        source = folder / "generated.csv"
        shards = labeller.generate(config.generator, data.levels, data.seed)
        write_table(source, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(s.boards), s.labels.tolist()) for s in shards))
        cleaned = clean(source)
        _report_rejects(cleaned, source, folder / "rejects.csv", data.max_reject_share)
        settled = settle_labels(cleaned, "generated", labeller)
    else:
        source = Path(data.path).expanduser()
        by = {GROUP_BY: config.split.group_by, ORDER_BY: config.split.order_by}
        columns = replace(data.columns, needed={key: name for key, name in by.items() if name}, keeps_the_rest=True)
        cleaned, settled = _read(source, columns, config, labeller, folder)
    with naming(source):
        split_keys = SplitKeys.of(cleaned, config.split.order_format)
    levels = settled.levels
    labels = settled.summary
    corrected = settled.disproved[: _CORRECTIONS_LISTED if "corrected" in labels else 0]

    rows = cleaned.counts | {"unknown": len(cleaned.levels) - len(levels), "kept": len(levels)}
    say(f"{_kept(rows, levels, cleaned.is_a_log)} Labels: {labels['description']}.")
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget; the solver gave them no label.")

    logs = [cleaned]
    extra = Levels.concatenate([])
    if data.extra_path:
        extra_log, extra_settled = _read(
            Path(data.extra_path).expanduser(), data.columns, config, labeller, folder, "extra_"
        )
        logs.append(extra_log)
        extra = extra_settled.levels
        rows["extra"] = len(extra)
    if data.target == "win_rate":
        files.write(artifacts.PLAY_LOG, play_log(*logs))
        is_extra = np.repeat(np.arange(len(logs)) > 0, [len(log.rows.labels) for log in logs])
        files.write(artifacts.EXTRA_ATTEMPTS, artifacts.Marked(is_extra))

    files.write(artifacts.LEVELS, levels)
    files.write(artifacts.EXTRA_LEVELS, extra)
    files.write(artifacts.SPLIT_KEYS, split_keys.take(settled.rows))
    files.write(artifacts.OWN_COLUMNS, cleaned.own_columns)
    ingested = Ingested(
        source=source.name,
        kind=source.name if data.path else kind_of_levels(config.generator),
        rows=rows,
        labels=labels,
        unsolvable=levels.negatives,
        data_hash=data_hash(cleaned, levels, data.target),
        corrections=_corrections(levels, cleaned.lines, corrected),
        file_sha256=file_digest(source) if data.path and source.is_file() else None,
    )
    files.write(artifacts.INGESTED, ingested)
    labeller.shards.clear()


def data_hash(cleaned: Cleaned, levels: Levels, target: Target) -> str:
    """Return a hash of what a run learns from, which is the same in whatever format the file was saved."""
    return digest(*astuple(play_log(cleaned))) if target == "win_rate" else levels.digest()


def _read(
    source: Path, columns: Columns, config: Config, labeller: Labeller, folder: Path, prefix: str = ""
) -> tuple[Cleaned, Settled]:
    data = config.data
    cleaned = clean(source, columns, labelled=data.labels != "solver")
    _report_rejects(cleaned, source, folder / f"{prefix}rejects.csv", data.max_reject_share)
    settled = settle_labels(cleaned, data.labels or "correct", labeller)
    _report_disagreements(cleaned, settled.disproved, labeller, folder / f"{prefix}disagreements.csv")
    with naming(source):
        check_corrections(cleaned, settled, data.max_disputed_share)
        if data.labels in OWN_LABELS:
            is_rejected = prefilter(cleaned.levels.boards, config.prefilter).rejected
            settled.summary["prefiltered_wins"] = prefiltered_wins(cleaned, is_rejected)
    return cleaned, settled


def _kept(rows: dict[str, int], levels: Levels, is_a_log: bool) -> str:
    unsolvable = f"{levels.negatives:,} of them unsolvable; dropped {rows['undefined']:,} undefined"
    if is_a_log:
        attempts = rows["read"] - rows["undefined"] - rows["rejected"]
        return f"Kept {attempts:,} rows on {len(levels):,} levels, {unsolvable} and {rows['rejected']:,} rejected."
    dropped = f"{rows['repeats']:,} repeated and {rows['rejected']:,} rejected"
    return f"Kept {rows['kept']:,} of {rows['read']:,} rows, {unsolvable}, {dropped}."


def _report_rejects(cleaned: Cleaned, source: Path, path: Path, max_share: float) -> None:
    rejected = cleaned.counts["rejected"]
    defined = cleaned.counts["read"] - cleaned.counts["undefined"]
    if not defined:
        raise DataError(f"{source}: there is a header, but no level under it")
    if not rejected:
        return
    write_table(path, ("line", FEN_COLUMN, LABEL_COLUMN, "cause"), [list(zip(*cleaned.rejects, strict=True))])
    causes = (f"  line {reject.line}: {reject.cause}" for reject in cleaned.rejects[:10])
    say("\n".join([f"{source}: {rejected:,} of {defined:,} rows were rejected; they are listed in {path}", *causes]))
    check_rejected_share(cleaned.counts, max_share, source, "data.max_reject_share")


def _report_disagreements(cleaned: Cleaned, rows: NDArray[np.intp], labeller: Labeller, path: Path) -> None:
    if not len(rows):
        return
    wrong = cleaned.levels[rows]
    solutions = solve_boards(wrong.boards, budget=labeller.budget)
    lines = cleaned.lines[rows].tolist()
    columns = (lines, to_fens(wrong.boards), wrong.labels.tolist(), solutions.statuses, solutions.move_texts)
    write_table(path, ("line", FEN_COLUMN, "label", "status", "moves"), [columns])
    say(f"The solver disagrees with {len(rows):,} labels; see {path}")


def _corrections(corrected: Levels, lines: NDArray[np.int64], rows: NDArray[np.intp]) -> list[dict[str, Any]]:
    changes = zip(lines[rows].tolist(), to_fens(corrected.boards[rows]), corrected.labels[rows].tolist(), strict=True)
    return [{"line": line, FEN_COLUMN: fen, "given": not label, "corrected": label} for line, fen, label in changes]
