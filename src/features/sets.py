"""The named feature sets. Saved models refer to them, so never change a released set: add a new version instead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Self

import numpy as np

from ..errors import ConfigError, hint
from ..game.board import Boards, Flags, checked
from ..runtime.parallel import map_chunks
from . import board, graph, measures, narrowed, portals, twins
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
        """Whether the standard solver computes some features, which then leak solvability under the standard rules."""
        return measures.solver_measures in self.parts or self.is_for_other_rules

    @property
    def is_for_other_rules(self) -> bool:
        """Whether the set was made for other rules than the standard ones, and so knows special squares."""
        return _aggregates_if_open in self.parts

    def table(self, boards: Boards, threads: int | None = None) -> Table:
        """Return the features as [level, column]. Training and prediction both call this."""
        table = np.empty((len(boards), len(self.columns)), np.float32)

        def fill(rows: slice) -> None:
            chunk = checked(boards[rows], may_be_special=True)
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


def _aggregates_if_open(boards: Boards) -> Table:
    """Compute the `aggregates` features as if each special square were empty."""
    opened = twins.opened(boards)
    return np.column_stack([_without_cells(opened), graph.graph_features(opened), narrowed.narrowed_features(opened)])


_AGGREGATES = board.NAMES[:-64] + graph.NAMES + narrowed.NAMES

FEATURE_SETS = (
    FeatureSet("post", 1, board.NAMES, (board.board_features,)),
    FeatureSet("graph", 1, board.NAMES + graph.NAMES, (board.board_features, graph.graph_features)),
    FeatureSet(
        "narrowed",
        1,
        board.NAMES + graph.NAMES + narrowed.NAMES,
        (board.board_features, graph.graph_features, narrowed.narrowed_features),
    ),
    FeatureSet("aggregates", 1, _AGGREGATES, (_without_cells, graph.graph_features, narrowed.narrowed_features)),
    FeatureSet(
        "measures",
        1,
        measures.NAMES + _AGGREGATES,
        (measures.solver_measures, _without_cells, graph.graph_features, narrowed.narrowed_features),
    ),
    # For other rules. The first three are for the built-in rules of the same name, and the last is for any.
    FeatureSet("promotion", 1, _AGGREGATES + twins.PAWN_NAMES, (_aggregates_if_open, twins.pawn_features)),
    FeatureSet("power_up", 1, _AGGREGATES + twins.QUEEN_NAMES, (_aggregates_if_open, twins.queen_features)),
    FeatureSet(
        "portals",
        1,
        _AGGREGATES + twins.SPECIAL_NAMES + portals.NAMES,
        (_aggregates_if_open, twins.special_square_features, portals.portal_features),
    ),
    FeatureSet(
        "twins",
        1,
        _AGGREGATES + twins.SPECIAL_NAMES + twins.PAWN_NAMES + twins.QUEEN_NAMES + portals.NAMES,
        (
            _aggregates_if_open,
            twins.special_square_features,
            twins.pawn_features,
            twins.queen_features,
            portals.portal_features,
        ),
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
