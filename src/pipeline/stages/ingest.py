"""The first stage: from a level file, the user's or a generated one, to clean labelled levels."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.io.cleaning import Cleaned, clean
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN, Columns
from ...data.io.writer import write_table
from ...data.labelling import Labeller
from ...data.levels import Levels
from ...data.shards import ShardStore
from ...errors import DataError
from ...game.fen import to_fens
from ...game.solver.api import solve_boards
from ...runtime.progress import say
from .. import artifacts
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.report import Ingested

_CORRECTIONS_LISTED = 1000  # in report.json; disagreements.csv has them all
_DESCRIPTIONS = {
    "generated": "solver-labelled generated levels",
    "solver": "the file's levels, solver-labelled",
    "correct": "the file's own labels, corrected where the solver has a proof",
    "audit": "the file's own labels, audited by the solver and left as they are",
    "given": "the file's own labels, unchecked",
}


@stage(
    settings=[
        "data.path",
        "data.levels",
        "data.seed",
        "data.labels",
        "data.fen_column",
        "data.label_column",
        "data.max_reject_share",
        "data.max_disputed_share",
        "generator",
        "solver.budget",
    ],
    resources=["solver.cluster", "augment.symmetry", "members", "memory_gb"],
    outputs=[artifacts.DATA, artifacts.LEVELS, artifacts.INGESTED],
)
def ingest(config: Config, files: Files) -> None:
    """Read the user's file or generate one, drop what can't be used, and settle the labels."""
    data = config.data
    folder = files.path(artifacts.DATA)
    folder.mkdir(parents=True, exist_ok=True)
    for stale in artifacts.DATA.contents(files.root):  # from an interrupted run
        stale.unlink()
    labeller = Labeller(
        config.solver.budget, cluster=config.solver.cluster, shards=ShardStore(files.scratch / "shards")
    )

    if data.path is None:
        check_memory(data.levels, config)
        mode = "generated"
        source = folder / "generated.csv"
        shards = labeller.generate(config.generator, data.levels, data.seed)
        write_table(source, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(s.boards), s.labels.tolist()) for s in shards))
        cleaned = clean(source)
    else:
        mode = data.labels or "correct"
        source = Path(data.path).expanduser()
        cleaned = clean(source, Columns(data.fen_column, data.label_column), labelled=mode != "solver")
    _report_rejects(cleaned, source, folder / "rejects.csv", data.max_reject_share)

    levels = cleaned.levels
    labels: dict[str, str | int] = {"source": mode, "description": _DESCRIPTIONS[mode]}
    corrections = []
    if mode == "solver":
        levels = labeller.label(levels.boards).labelled()
    elif mode in ("audit", "correct"):
        disproved = _audit(cleaned, labeller, folder / "disagreements.csv")
        labels["disagreements"] = len(disproved)
        if mode == "correct":
            _check_disputed_share(len(disproved), len(levels), data.max_disputed_share, source)
            labels |= _correction_counts(levels, disproved)
            is_disproved = np.isin(np.arange(len(levels)), disproved)
            levels = Levels(levels.boards, levels.labels ^ is_disproved)
            corrections = _corrections(levels, cleaned.lines, disproved[:_CORRECTIONS_LISTED])
    labels["unknown"] = labeller.unknown
    rows = cleaned.counts | {"unknown": len(cleaned.levels) - len(levels), "kept": len(levels)}

    say(
        f"Kept {rows['kept']:,} of {rows['read']:,} rows, {levels.negatives:,} of them unsolvable; dropped "
        f"{rows['undefined']:,} undefined, {rows['repeats']:,} repeated and {rows['rejected']:,} rejected. "
        f"Labels: {labels['description']}."
    )
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget; the solver gave them no label.")
    files.write(artifacts.LEVELS, levels)
    ingested = Ingested(
        source=source.name,
        rows=rows,
        labels=labels,
        unsolvable=levels.negatives,
        data_hash=levels.digest(),
        corrections=corrections,
    )
    files.write(artifacts.INGESTED, ingested)
    labeller.shards.clear()


def _report_rejects(cleaned: Cleaned, source: Path, path: Path, max_share: float) -> None:
    rejected = cleaned.counts["rejected"]
    defined = cleaned.counts["read"] - cleaned.counts["undefined"]
    if not defined:
        raise DataError(f"{source}: there is a header, but no level under it")
    if not rejected:
        return
    write_table(path, ("line", FEN_COLUMN, LABEL_COLUMN, "cause"), [list(zip(*cleaned.rejects, strict=True))])
    message = f"{source}: {rejected:,} of {defined:,} rows were rejected; they are listed in {path}"
    message += "".join(f"\n  line {reject.line}: {reject.cause}" for reject in cleaned.rejects[:10])
    if rejected > max_share * defined:
        raise DataError(f"{message}\nThat is more than {max_share:.0%}. Fix them, or raise data.max_reject_share.")
    say(message)


def _audit(cleaned: Cleaned, labeller: Labeller, path: Path) -> NDArray[np.intp]:
    """The rows whose label the solver disproves, which it also lists in `path`."""
    verdicts = labeller.label(cleaned.levels.boards)
    rows = np.flatnonzero(verdicts.decided & (verdicts.solvable != cleaned.levels.labels))
    if len(rows):
        wrong: Levels = cleaned.levels[rows]
        solutions = solve_boards(wrong.boards, budget=labeller.budget)
        statuses = [s.status for s in solutions]
        moves = [" ".join(s.moves) for s in solutions]
        columns = (cleaned.lines[rows].tolist(), to_fens(wrong.boards), wrong.labels.tolist(), statuses, moves)
        write_table(path, ("line", FEN_COLUMN, "label", "status", "moves"), [columns])
        say(f"The solver disagrees with {len(rows):,} labels; see {path}")
    return rows


def _check_disputed_share(disputed: int, levels: int, max_share: float, source: Path) -> None:
    if disputed > max_share * levels:
        raise DataError(
            f"{source}: the solver disproves {disputed:,} of {levels:,} labels ({disputed / levels:.0%}), which is "
            f"more than {max_share:.0%}. The labels may be inverted (True must mean solvable), or follow other rules. "
            "To train anyway, raise data.max_disputed_share, or set data.labels=solver or data.labels=given."
        )


def _correction_counts(given: Levels, disproved: NDArray[np.intp]) -> dict[str, str | int]:
    return {
        "corrected": len(disproved),
        "corrected_to_solvable": given[disproved].negatives,
        "corrected_to_unsolvable": len(disproved) - given[disproved].negatives,
        "given_hash": given.digest(),
    }


def _corrections(corrected: Levels, lines: NDArray[np.int64], rows: NDArray[np.intp]) -> list[dict[str, Any]]:
    changes = zip(lines[rows].tolist(), to_fens(corrected.boards[rows]), corrected.labels[rows].tolist(), strict=True)
    return [{"line": line, FEN_COLUMN: fen, "given": not label, "corrected": label} for line, fen, label in changes]
