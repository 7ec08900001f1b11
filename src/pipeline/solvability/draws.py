"""Plans the batches of new levels (draws) that a run generates for each split, in addition to its input data.

To add a source of training levels, write a `LevelSource`, and give it a line in `DrawPlan.ordinary`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...data.draws import Draw, mostly_unsolvable, solvable, unsolvable
from ...data.levels import Levels
from ...data.lookalikes import Lookalikes
from ...data.synthesis import NearMisses, WalledIn
from ...ensemble.prefilter import Prefilter, hard_negatives
from ...game.board import Flags
from ...game.generator import Generator, LevelSource
from ...game.variants.rule_set import RuleSet
from ..config.sections import Augment, Data

_FRESH_FOR_EACH_LEVEL = 16
_FEWEST_FRESH = 100_000  # about 12,000 unsolvable ones, which are enough to tune for an FPR of 0.1%
_MOST_FRESH = 800_000
_ENOUGH_FRESH_NEGATIVES = 110_000  # this bounds memory where most levels are unsolvable
_MOST_MINED = 6_000_000
_SQUAD_COST = 20  # a squad (a level with several white pieces) takes this many times as long to label


@dataclass(frozen=True)
class DrawPlan:
    """Plans the batches of new levels that a run generates. In each method, `source` makes levels like the split's."""

    data: Data
    augment: Augment
    generator: Generator
    prefilter: Prefilter
    train_share: float
    rules: RuleSet

    def fresh(self, source: LevelSource, *splits: str) -> Draw:
        """Widen the validation or the test split, or both. Alone they have too few unsolvable levels for a low FPR."""
        count, enough = self.data.fresh_levels, None
        if count is None:
            wanted = max(_FRESH_FOR_EACH_LEVEL * self.data.levels, _FEWEST_FRESH)
            count = self._affordable(source, wanted if self.rules.is_standard else self.data.levels, _MOST_FRESH)
            enough = len(splits) * max(_ENOUGH_FRESH_NEGATIVES, 2 * self.data.levels)
        return Draw("fresh", " and ".join(splits), source, len(splits) * count, mostly_unsolvable, enough)

    def lookalikes(self, source: LevelSource, train: Levels) -> Draw:
        """Plan synthetic levels that fill a file's training split up to the size that `data.levels` would give it."""
        missing = max(round(self.data.levels * self.train_share) - len(train), 0)
        return Draw("lookalikes", "train", source, missing if self.data.has_lookalikes else 0)

    def mining(self, source: LevelSource, train: Levels) -> list[Draw]:
        """Plan the search for hard negatives to train on: unsolvable levels that the pre-filter fails to reject."""
        count, enough = self.augment.mined_levels, None
        if count is None and not self.rules.is_standard:
            count = 0  # with no pre-filter every unsolvable level is a hard one, and the splits have plenty
        elif count is None:
            # Lookalikes vary less than generated levels, so it takes more of them to learn as much.
            searched, kept = (120, 3) if isinstance(source, Lookalikes) else (36, 1)
            count = self._affordable(source, searched * self.data.levels, _MOST_MINED)
            enough = kept * max(self.data.levels, len(train)) // 10  # more would swamp the solvable levels
        is_hard = partial(hard_negatives, mode=self.prefilter)
        return [
            Draw("hard negatives", "train", source, count, is_hard, enough),
            # The pre-filter passes a fifth of the unsolvable squads, and a mix of presets has few squads.
            Draw("hard squads", "train", *self._from_parts(source, _is_of_squads, 0.7), is_hard),
        ]

    def ordinary(self, source: LevelSource, train: Levels, mined: Levels) -> list[Draw]:
        """Plan extra training levels: crowded boards, edits of the `mined` hard negatives, near misses and more."""
        augment = self.augment
        editor = Lookalikes(mined.boards, edit_share=1.0)
        passes = partial(_passes_the_prefilter, mode=self.prefilter)
        return [
            # Most hard negatives are crowded. Without these, members would take any crowded board for unsolvable.
            Draw("crowded levels", "train", *self._from_parts(source, _is_crowded, 0.8), solvable),
            # About a third of the edits are hard negatives too. The rest are the solvable levels most like them.
            Draw("edits", "train", editor, round(augment.mined_edits * len(mined)), passes),
            Draw("near misses", "train", NearMisses(train, self.rules), round(augment.near_misses * len(train))),
            Draw("walled in", "train", WalledIn(train), round(augment.synthetic_unsolvables * len(train)), unsolvable),
        ]

    def _from_parts(
        self, source: LevelSource, is_wanted: Callable[[Generator], bool], for_each_level: float
    ) -> tuple[LevelSource, int]:
        """Return a generator of only the wanted parts of a mix of presets, and how many levels to draw from it.

        The count is 0 if no part or every part is wanted, or if `augment.mined_levels` is set.
        """
        parts = source.with_parts(is_wanted) if isinstance(source, Generator) else None
        if parts is None or parts == source or self.augment.mined_levels is not None:
            return source, 0
        return parts, round(for_each_level * self.data.levels)

    def _affordable(self, source: LevelSource, wanted: int, most: int) -> int:
        """Return how many levels to generate: `wanted`, up to `most`, reduced if levels have several white pieces.

        Those are slow to label. The result is 0 if the run can't make levels that resemble its file.
        """
        if not self.data.can_stream:
            return 0
        return min(round(wanted / (1 + _SQUAD_COST * source.squad_share)), most)


def _passes_the_prefilter(levels: Levels, mode: Prefilter) -> Flags:
    return levels.labels | hard_negatives(levels, mode)


def _is_of_squads(part: Generator) -> bool:
    return part.white_pieces[0] > 1


def _is_crowded(part: Generator) -> bool:
    return part.black_fill is not None and not _is_of_squads(part)
