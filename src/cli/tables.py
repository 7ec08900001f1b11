"""Helpers that the commands share for reading level files and writing tables."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..data.io.cleaning import Cleaned, clean
from ..data.io.decoding import naming
from ..data.io.reader import Columns, Rows, read_rows
from ..data.io.writer import Chunk, write_csv, write_table
from ..data.levels import OWN_LABELS, LabelMode
from ..data.own_columns import joined_header
from ..errors import ConfigError, DataError
from ..game.fen import parse_fens
from ..game.variants.rule_set import STANDARD, RuleSet
from ..runtime.progress import progress_bar, say

if TYPE_CHECKING:
    from ..bundle.manifest import Manifest
    from ..bundle.predictor import Bundle
    from ..data.corrections import Settled

_FAULTS_SHOWN = 10
_CELLS_FOR_THE_HEADER = 2**17  # the parts of a folder, and JSON's records, may each bring new columns


def columns_of(options: Mapping[str, Any], **others: Any) -> Columns:
    """Return the reader's settings from a command's options, and any `others` of the fields of `Columns`."""
    return Columns(
        fen=options["fen_column"],
        label=options["label_column"],
        true_labels=tuple(options["true_labels"] or ()),
        false_labels=tuple(options["false_labels"] or ()),
        player=options.get("player_column"),
        attempts=options.get("attempts_column"),
        levels_path=Path(options["levels"]) if options["levels"] else None,
        level_id=options["id_column"],
        **others,
    )


def read(file: str, columns: Columns, labels: Literal["required", "ignored"] = "ignored") -> Iterator[Rows]:
    """Yield the file's rows in chunks, and show the progress."""
    count = 0
    with progress_bar("reading", None, " rows") as bar:
        for rows in read_rows(file, columns, labels):
            yield rows
            count += len(rows.lines)
            bar.total = max(rows.total, count)
            bar.update(len(rows.lines))


def write_answers(
    out: Path | None, header: Sequence[str], file: Iterator[Rows], answer: Callable[[Rows], Chunk], faults: "Faults"
) -> None:
    """Call `answer` on each chunk of input rows, and write its columns followed by the input's extra columns.

    `answer` must report each bad row to `faults`, so that a file with no good row is refused.
    """
    head: list[Rows] = []
    for rows in file:
        head.append(rows)
        if sum(len(each.lines) * (1 + len(each.others)) for each in head) > _CELLS_FOR_THE_HEADER:
            break
    own = list(dict.fromkeys(name for rows in head for name in rows.others))

    def with_own_cells(rows: Rows) -> Chunk:
        for name in rows.others.keys() - own:
            raise DataError(f"the column {name!r} first appears on line {rows.lines[0]:,}; give the first rows one too")
        return [*answer(rows), *(rows.others.get(name, [""] * len(rows.lines)) for name in own)]

    write(out, joined_header(header, own), map(with_own_cells, faults.counting(chain(head, file))))


def read_distinct(file: str, columns: Columns, with_labels: bool, rules: RuleSet = STANDARD) -> Cleaned:
    """Read a file's distinct valid levels, and print why rows were rejected. Raise `DataError` if none is valid."""
    cleaned = clean(file, columns, with_labels, rules)
    faults = Faults(file)
    for reject in cleaned.rejects:
        faults.add(reject.line, reject.cause)
    faults.close()
    if not len(cleaned.levels):
        wanted = "level and label" if with_labels else "level"
        raise DataError(f"{file}: no row has a usable {wanted}. {faults.first}".strip())
    return cleaned


def read_labelled(
    file: str, columns: Columns, manifests: "Sequence[Manifest]", mode: LabelMode | None, max_reject_share: float
) -> tuple[Cleaned, "Settled"]:
    """Read a labelled file on which to evaluate bundles, and check or correct its labels as `mode` says.

    With no `mode`, use the one that the bundles were trained with.
    """
    from ..data import corrections
    from ..data.labelling import Labeller
    from ..ensemble.prefilter import prefilter

    mode = mode or _label_mode_of(manifests)
    rules = manifests[0].rules
    if mode != "given" and not rules.has_built_in_search:
        raise ConfigError(f"a bundle holds no search for rules={rules.name}, so leave out --labels")
    if columns.must_be_a_log and mode != "correct":
        raise ConfigError("win rates are judged on a log's own wins and losses, so leave out --labels")
    cleaned = read_distinct(file, columns, with_labels=mode != "solver", rules=rules)
    if "left_out" in cleaned.counts and not columns.must_be_a_log:  # a play log's own summary says this
        say(f"Left out: {'; '.join(cleaned.left_out)}.")
    corrections.check_rejected_share(cleaned.counts, max_reject_share, file, "--max-reject-share")
    settled = corrections.settle_labels(cleaned, mode, Labeller(rules=rules))
    with naming(file):
        corrections.check_corrections(cleaned, settled, min(each.max_disputed_share for each in manifests))
        if mode in OWN_LABELS:
            rejected = [prefilter(cleaned.levels.boards, each.prefilter).rejected for each in manifests]
            if lost := corrections.prefiltered_wins(cleaned, np.any(rejected, axis=0)):
                say(f"Warning: the pre-filter rejects {lost:,} levels that the file calls solvable.")
    say(f"Labels: {corrections.describe_labels(settled.summary)}")
    if len(settled.disproved):
        line = cleaned.lines[settled.disproved[0]]
        say(f"The first wrong label is on line {line}. `echochess audit` lists them all.")
    if unknown := settled.summary["unknown"]:
        say(f"{unknown:,} levels ran out of search budget; the solver gave them no label.")
    return cleaned, settled


def _label_mode_of(manifests: "Sequence[Manifest]") -> LabelMode:
    """Return the label mode that the models were trained with. Raise `ConfigError` if their modes are incompatible."""
    modes = {manifest.label_mode for manifest in manifests}
    if len(modes) == 1:
        return modes.pop()
    if modes == {"correct", "solver"}:
        return "correct"
    if modes == {"given", "audit"}:
        return "audit"
    raise ConfigError(
        "one of these models was trained on a file's own labels, and another on the solver's. "
        "Say which are true, with --labels given or --labels correct"
    )


def warn_of_the_unsupported(bundle: "Bundle", fens: Sequence[str]) -> None:
    """Warn if a win-rate model was not trained on levels like some of these, as its rates are then guesses."""
    warnings = [each for each in bundle.manifest.supported_levels.warnings(parse_fens(list(fens)).boards) if each]
    if warnings:
        say(f"Warning: {len(warnings):,} of these win rates are guesses, for an {warnings[0]}.")


def write(out: Path | None, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    """Write a table to the file, or else to standard output."""
    if out:
        write_table(out, header, chunks)
    else:
        write_csv(sys.stdout, header, chunks)


class Faults:
    """Reports a file's invalid rows: prints the first few to standard error, and counts the rest."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.count = 0
        self.first = ""

    def add(self, line: int, cause: str) -> None:
        """Count one bad row, and print its cause if it is among the first few."""
        self.count += 1
        self.first = self.first or f"line {line}: {cause}"
        if self.count <= _FAULTS_SHOWN:
            say(f"line {line}: {cause}")

    def counting(self, chunks: Iterable[Rows]) -> Iterator[Rows]:
        """Pass the chunks through while counting their rows.

        At the end, raise `DataError` if every row was reported bad.
        """
        total = 0
        for rows in chunks:
            yield rows
            total += len(rows.lines)
        self.close()
        if self.count >= total:
            with naming(self.file):
                raise DataError(f"no row can be used; {self.first}" if total else "there is no level under its header")

    def close(self) -> None:
        """Print the number of bad rows that were counted but not shown."""
        if self.count > _FAULTS_SHOWN:
            say(f"... and {self.count - _FAULTS_SHOWN:,} more rows that can't be read")
