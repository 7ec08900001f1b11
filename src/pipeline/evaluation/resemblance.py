"""Tests whether two sets of levels are statistically alike, to choose how to synthesise more levels like a file's."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...data.levels import Levels
from ...data.lookalikes import MOST_EDITS, Lookalikes, Method
from ...ensemble.prefilter import prefilter
from ...features.sets import feature_set
from ...game.board import KIND_NAMES, SPECIAL, Boards, is_squad
from ...game.difficulty.rating import rough_bits
from ...game.generator import LevelSource
from ...game.solver.api import Budget, solve_boards
from ...game.variants.rule_set import RuleSet

Profile: TypeAlias = dict[str, dict[str, float]]  # for each measure, its mean, variance and number of levels

_SAMPLE_LEVELS = 2000
_BUDGET = Budget(states=2000, pairing_search=False)  # a slow level is left out, on both sides
_SAMPLE_SEED = 7 * 2**32  # above every stream that a run draws from
_EDIT_SHARES = {"shuffles": 0.0, "edits": 1.0}
_HAND_MADE_EDIT_SHARE = 0.8  # the shuffles keep some variety
_FEWEST_LEVELS = 10
_LARGE_GAP = 0.3  # in standard deviations
_CLEAR_GAP = 4  # in standard errors, since several measures are tried


@dataclass(frozen=True)
class Comparison:
    """One statistic's mean in the user's file and in synthetic levels, and whether the two clearly differ."""

    measure: str
    file: float
    made: float
    differs: bool

    def __str__(self) -> str:
        return f"{self.measure} ({self.file:.3g} in the file, {self.made:.3g} in the made levels)"


def choose_lookalikes(rows: Boards, rules: RuleSet, method: Method = "auto") -> tuple[Lookalikes, list[Comparison]]:
    """Return a source of synthetic levels that resemble `rows`, and a comparison of its levels with `rows`.

    "auto" shuffles each row's squares. If the results differ from the rows, as with hand-made levels, it mostly makes
    small edits instead.
    """
    source = Lookalikes(rows, _EDIT_SHARES.get(method, 0.0))
    comparisons = compare_levels(rows, source, rules)
    if method == "auto" and any(comparison.differs for comparison in comparisons):
        source = Lookalikes(rows, _HAND_MADE_EDIT_SHARE)
        comparisons = compare_levels(rows, source, rules)
    return source, comparisons


def compare_levels(rows: Boards, source: LevelSource, rules: RuleSet) -> list[Comparison]:
    """Compare the statistics of a sample of `rows` with those of levels that `source` generates."""
    return compare_profiles(profile_of(rows, rules), profile_of_source(source, rules))


def profile_of(boards: Boards, rules: RuleSet) -> Profile:
    """Return the mean, variance and count of each level statistic over a sample, skipping those with too few values."""
    measures = _measures(boards[np.random.default_rng(0).permutation(len(boards))[:_SAMPLE_LEVELS]], rules)
    return {
        name: {"mean": float(values.mean()), "variance": float(values.var()), "levels": len(values)}
        for name, values in measures.items()
        if len(values) >= _FEWEST_LEVELS
    }


def profile_of_source(source: LevelSource, rules: RuleSet) -> Profile:
    """Return summary statistics (mean, variance and count) of a sample of the levels that `source` generates."""
    return profile_of(source.generate(_SAMPLE_LEVELS, _SAMPLE_SEED), rules)


def compare_profiles(file: Profile, other: Profile) -> list[Comparison]:
    """Compare two sets of levels on each statistic that both profiles have."""
    return [_compared(name, file[name], other[name]) for name in file if name in other]


def describe_method(edit_share: float) -> str:
    """Describe how synthetic levels are made from a file's rows (edits or shuffles), in words to follow "made by"."""
    shuffling = "shuffling a row's own squares"
    editing = f"changing a row in 1 to {MOST_EDITS} steps"
    if 0 < edit_share < 1:
        return f"{editing} ({edit_share:.0%} of them) or by {shuffling}"
    return editing if edit_share else shuffling


def resemblance_warning(comparisons: list[Comparison]) -> str:
    """Return a warning that lists how the synthetic levels differ from the file's, or "" if they don't."""
    differences = "; ".join(str(comparison) for comparison in comparisons if comparison.differs)
    return differences and f"The made levels differ from the file's in {differences}."


def _measures(boards: Boards, rules: RuleSet) -> dict[str, NDArray[Any]]:
    """Compute per-level statistics, such as size and piece counts, by name.

    Those that depend on solvability use only solvable or only unsolvable levels, as files differ in class balance.
    They are left out under other rules, for which the solver doesn't speak.
    """
    features = feature_set("graph", 1)
    column = dict(zip(features.columns, features.table(boards).T.astype(float), strict=True))
    special_squares = (boards == SPECIAL).sum(axis=1)
    counts = {
        "squares": column["size"] + special_squares,
        "white pieces": column["white_pieces"],
        "black pieces": column["black_pieces"],
        **{f"black {kind}s": column[f"black_{kind}s"] for kind in KIND_NAMES},
        "obstacles": column["obstacles"],
        "squares in the longest wall": column["longest_wall"],
    }
    if not rules.is_standard:
        return counts | {"special squares": special_squares}

    solutions = solve_boards(boards, budget=_BUDGET)
    levels = Levels(boards, solutions.solvable)
    unsolvable = boards[solutions.decided & ~levels.labels]
    return counts | {
        "bits of a solvable level": rough_bits(boards[levels.labels & ~is_squad(boards)]),  # squads take too long
        "first captures in a solvable level": column["tight_first_captures"][levels.labels],
        "share of unsolvable levels with no quick proof": ~prefilter(unsolvable, "graph").rejected,
    }


def _compared(measure: str, ours: dict[str, float], theirs: dict[str, float]) -> Comparison:
    gap = abs(ours["mean"] - theirs["mean"])
    spread = np.sqrt((ours["variance"] + theirs["variance"]) / 2)
    error = np.sqrt(max(ours["variance"], theirs["variance"]) / ours["levels"] + theirs["variance"] / theirs["levels"])
    differs = gap > _LARGE_GAP * spread and gap > _CLEAR_GAP * error
    return Comparison(measure, ours["mean"], theirs["mean"], bool(differs))
