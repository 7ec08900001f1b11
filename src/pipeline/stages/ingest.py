"""The first stage: from a level file, the user's or a generated one, to clean labelled levels."""

from pathlib import Path
from typing import Any

import numpy as np

from ...data.cleaning import Cleaned, Reject, clean
from ...data.labelling import Labeller
from ...data.levels import Levels
from ...data.reader import FEN_COLUMN, LABEL_COLUMN, Columns
from ...data.writer import write_table
from ...errors import DataError
from ...files import write_json
from ...game.fen import to_fens
from ...game.solver.api import solve_boards
from ...progress import say
from .. import layout
from ..config import Config
from ..layout import Files

_DESCRIPTIONS = {
    "generated": "solver-labelled generated levels",
    "solver": "the file's levels, solver-labelled",
    "audit": "the file's own labels, audited by the solver and left as they are",
    "given": "the file's own labels, unchecked",
}


def ingest(config: Config, files: Files) -> None:
    data, folder = config.data, files[layout.DATA]
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("generated.csv", "rejects.csv", "disagreements.csv"):  # an interrupted run may have left them
        if data.path and Path(data.path).expanduser().resolve() == (folder / name).resolve():
            raise DataError(f"this run would overwrite {data.path}; choose another output_dir")
        (folder / name).unlink(missing_ok=True)
    labeller = Labeller(config.solver.budget, cluster=config.solver.cluster, folder=files[layout.SCRATCH] / "shards")
    if data.path is None:
        mode, source = "generated", folder / "generated.csv"
        shards = labeller.generate(config.generator, data.levels, data.seed)
        write_table(source, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(s.boards), s.labels.tolist()) for s in shards))
        cleaned = clean(source)
    else:
        mode, source = data.labels or "audit", Path(data.path).expanduser()
        cleaned = clean(source, Columns(data.fen_column, data.label_column), labelled=mode != "solver")
    _report_rejects(cleaned, source, folder / "rejects.csv", data.max_reject_share)

    levels = cleaned.levels
    labels: dict[str, Any] = {"source": mode, "description": _DESCRIPTIONS[mode]}
    if mode == "solver":
        levels = labeller.label(levels.boards).labelled()
    elif mode == "audit":
        labels["disagreements"] = _audit(cleaned, labeller, folder / "disagreements.csv")
    labels["unknown"] = labeller.unknown
    rows = cleaned.counts | {"unknown": len(cleaned.levels) - len(levels), "kept": len(levels)}

    say(
        f"Kept {rows['kept']:,} of {rows['read']:,} rows, {levels.negatives:,} of them unsolvable; dropped "
        f"{rows['undefined']:,} undefined, {rows['repeats']:,} repeated and {rows['rejected']:,} rejected. "
        f"Labels: {labels['description']}."
    )
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget; the solver gave them no label.")
    levels.save(files[layout.LEVELS])
    summary = {"rows": rows, "labels": labels, "unsolvable": levels.negatives, "data_hash": levels.digest()}
    write_json(files[layout.INGESTED], {"source": source.name, **summary})
    labeller.forget()


def _report_rejects(cleaned: Cleaned, source: Path, path: Path, max_share: float) -> None:
    rejected, defined = cleaned.counts["rejected"], cleaned.counts["read"] - cleaned.counts["undefined"]
    if not defined:
        raise DataError(f"{source}: there is a header, but no level under it")
    if not rejected:
        return
    write_table(path, ("line", FEN_COLUMN, LABEL_COLUMN, "cause"), [list(zip(*cleaned.rejects, strict=True))])
    message = f"{source}: {rejected:,} of {defined:,} rows were rejected; they are listed in {path}"
    message += "".join(map(_listed, cleaned.rejects[:10]))
    if rejected > max_share * defined:
        raise DataError(f"{message}\nThat is more than {max_share:.0%}. Fix them, or raise data.max_reject_share.")
    say(message)


def _listed(reject: Reject) -> str:
    return f"\n  line {reject.line}: {reject.cause}"


def _audit(cleaned: Cleaned, labeller: Labeller, path: Path) -> int:
    verdicts = labeller.label(cleaned.levels.boards)
    rows = np.flatnonzero(verdicts.decided & (verdicts.solvable != cleaned.levels.labels))
    if len(rows):
        wrong: Levels = cleaned.levels[rows]
        solutions = solve_boards(wrong.boards, budget=labeller.budget)
        statuses, moves = [s.status for s in solutions], [" ".join(s.moves) for s in solutions]
        columns = (cleaned.lines[rows].tolist(), to_fens(wrong.boards), wrong.labels.tolist(), statuses, moves)
        write_table(path, ("line", FEN_COLUMN, "label", "status", "moves"), [columns])
        say(f"The solver disagrees with {len(rows):,} labels; see {path}. data.labels=solver replaces them.")
    return len(rows)
