"""The named feature sets. Saved models refer to them, so never change a released set: add a new version instead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Self

import numpy as np

from ..errors import ConfigError, hint
from ..game.board import Boards, Flags, checked
from ..runtime.parallel import map_chunks
from . import board, graph, measures, narrowed
from .board import Table


@dataclass(frozen=True)
class FeatureSet:
    """Named columns, and the functions that compute them from boards."""

    name: str
    version: int
    columns: tuple[str, ...]
    parts: tuple[Callable[[Boards], Table], ...] = field(compare=False)  # name and version identify a set
    source: str | None = None  # the import path, MODULE.NAME, of a user-defined set

    def extended(self, name: str, columns: Sequence[str], compute: Callable[[Boards], Table], version: int = 1) -> Self:
        """Return a new set, with this one's columns and then some more.

        Args:
            name: The new set's name. A bundle records it, with `version`.
            columns: The names of the added columns.
            compute: Takes [n, 64] boards, and gives [n, len(columns)] numbers.
            version: Raise it whenever a column changes its meaning.

        >>> feature_set("post").extended("corner", ["a1"], lambda boards: boards[:, 0]).columns[-1]
        'a1'
        """
        return type(self)(name, version, (*self.columns, *columns), (*self.parts, compute))

    @property
    def categorical(self) -> Flags:
        """A mask of the columns that are categorical rather than numeric."""
        return np.array([column in board.CATEGORICAL for column in self.columns])

    @property
    def uses_the_solver(self) -> bool:
        """Whether the set includes features computed by the solver, which leak whether a level is solvable."""
        return measures.solver_measures in self.parts

    def table(self, boards: Boards, threads: int | None = None) -> Table:
        """Return the features as [level, column]. Training and prediction both call this."""
        table = np.empty((len(boards), len(self.columns)), np.float32)

        def fill(rows: slice) -> None:
            chunk = checked(boards[rows])
            values = np.column_stack([part(chunk) for part in self.parts])
            if values.shape != table[rows].shape or not np.isfinite(values).all():
                raise ConfigError(
                    f"feature set {self.name!r} must give {len(self.columns)} finite numbers for each level, one for "
                    f"each column it names, and gave {values.shape[1]} with {np.sum(~np.isfinite(values))} not finite"
                )
            table[rows] = values

        map_chunks(fill, len(boards), 2048, threads)
        return table


def _without_cells(boards: Boards) -> Table:
    return board.board_features(boards)[:, :-64]


FEATURE_SETS = (
    FeatureSet("post", 1, board.NAMES, (board.board_features,)),
    FeatureSet("graph", 1, board.NAMES + graph.NAMES, (board.board_features, graph.graph_features)),
    FeatureSet(
        "narrowed",
        1,
        board.NAMES + graph.NAMES + narrowed.NAMES,
        (board.board_features, graph.graph_features, narrowed.narrowed_features),
    ),
    FeatureSet(
        "aggregates",
        1,
        board.NAMES[:-64] + graph.NAMES + narrowed.NAMES,
        (_without_cells, graph.graph_features, narrowed.narrowed_features),
    ),
    FeatureSet(
        "measures",
        1,
        measures.NAMES + board.NAMES[:-64] + graph.NAMES + narrowed.NAMES,
        (measures.solver_measures, _without_cells, graph.graph_features, narrowed.narrowed_features),
    ),
)


def feature_set(name: str, version: int | None = None) -> FeatureSet:
    """Return the built-in feature set with this name, such as "graph", or raise `KeyError` if there is none.

    Without `version`, return the newest.
    """
    for candidate in reversed(FEATURE_SETS):
        if candidate.name == name and version in (None, candidate.version):
            return candidate
    raise KeyError(name)


def find_features(wanted: str | FeatureSet) -> FeatureSet:
    """Look up a feature set: a built-in one by name, or a user's by import path, such as `my_features.CORNERS`."""
    if isinstance(wanted, FeatureSet):
        return wanted
    names = {features.name for features in FEATURE_SETS}
    if wanted in names:
        return feature_set(wanted)
    if "." not in wanted:
        raise ConfigError(f"unknown feature set {wanted!r}. {hint(wanted, names)} Name your own as MODULE.NAME.")
    try:
        found = resolve_name(":".join(wanted.rsplit(".", 1)))
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"the feature set {wanted} can't be imported: {error}") from error
    if not isinstance(found, FeatureSet):
        raise ConfigError(f"{wanted} is not a FeatureSet; make one with feature_set(NAME).extended(...)")
    return replace(found, source=wanted)
