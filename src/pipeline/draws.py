"""Where a run's levels come from, besides the rows that it ingested. The `augment` stage runs this table.

To add a source of levels, write a `LevelSource`, and give it a row in `plan_draws`.
"""

from dataclasses import dataclass, field
from functools import partial

from ..data.draws import Draw, HalfOfTheFamilies, mostly_unsolvable, unsolvable
from ..data.levels import Levels
from ..data.lookalikes import Lookalikes
from ..data.synthesis import NearMisses, WalledIn
from ..ensemble.prefilter import Prefilter, prefilter
from ..game.board import Flags
from ..game.fitted_generator import fit_generator
from ..game.generator import Generator, LevelSource
from .config.schema import Config
from .evaluation.resemblance import Comparison, choose_lookalikes, compare_levels

_FRESH_FOR_EACH_LEVEL = 16
_FEWEST_FRESH = 100_000  # about 12,000 unsolvable ones, which back a cap of 0.1%
_MOST_FRESH = 800_000
_ENOUGH_FRESH_NEGATIVES = 110_000  # this bounds memory where most levels are unsolvable
_MINED_FOR_EACH_LEVEL = 60
_MOST_MINED = 6_000_000
_SQUAD_COST = 50  # a squad takes as long to label as this many other levels


@dataclass(frozen=True)
class Distribution:
    """How to make more levels like a run's own: with its generator, or for a file as lookalikes of its rows."""

    configured: Generator
    for_the_bundle: Generator  # for a file, one that is fitted to its training rows
    edit_share: float | None = None  # of the lookalikes; None if there are none
    comparisons: list[Comparison] = field(default_factory=list)  # of the made levels with a file's own

    @classmethod
    def of(cls, config: Config, train: Levels) -> "Distribution":
        """Settle it from the training rows."""
        generator = config.generator
        if config.data.is_generated:
            return cls(generator, generator)
        fitted = fit_generator(train.boards)
        if config.data.lookalikes != "none":
            source, comparisons = choose_lookalikes(train.boards, config.data.lookalikes)
            return cls(generator, fitted, source.edit_share, comparisons)
        is_generator_used = config.data.fresh_levels or config.augment.mined_levels
        return cls(generator, fitted, None, compare_levels(train.boards, generator) if is_generator_used else [])

    def like(self, rows: Levels) -> LevelSource:
        """Return the source of more levels for the split that has these rows."""
        return self.configured if self.edit_share is None else Lookalikes(rows.boards, self.edit_share)


def plan_draws(config: Config, distribution: Distribution, splits: dict[str, Levels]) -> list[Draw]:
    """Return the table of draws. A level that is already held out, in any form, is dropped from each later draw."""
    train = splits["train"]
    like_train = distribution.like(train)
    augment = config.augment
    table = [
        _fresh(config, "validation", distribution.like(splits["validation"])),
        _fresh(config, "test", distribution.like(splits["test"])),
        Draw("lookalikes", "train", like_train, _shortfall(config, train) if config.data.has_lookalikes else 0),
        _mined(config, like_train, train),
        Draw("near misses", "train", NearMisses(train), round(augment.near_misses * len(train))),
        Draw("walled in", "train", WalledIn(train), round(augment.synthetic_unsolvables * len(train)), unsolvable),
    ]
    return [draw for draw in table if draw.count]


def _fresh(config: Config, split: str, source: LevelSource) -> Draw:
    """A split holds too few unsolvable levels to measure a low FPR on."""
    count, enough = config.data.fresh_levels, None
    if count is None:
        count = _affordable(config, source, max(_FRESH_FOR_EACH_LEVEL * config.data.levels, _FEWEST_FRESH), _MOST_FRESH)
        enough = max(_ENOUGH_FRESH_NEGATIVES, 2 * config.data.levels)
    if isinstance(source, Generator):
        source = HalfOfTheFamilies(source, half=int(split == "test"))
    return Draw("fresh", split, source, count, mostly_unsolvable, enough)


def _mined(config: Config, source: LevelSource, train: Levels) -> Draw:
    """The pre-filter leaves the members few unsolvable levels to learn from."""
    count, enough = config.augment.mined_levels, None
    if count is None:
        # Lookalikes vary less than generated levels, so it takes more of them to learn as much.
        searched, kept = (2, 3) if isinstance(source, Lookalikes) else (1, 1)
        count = _affordable(config, source, searched * _MINED_FOR_EACH_LEVEL * config.data.levels, _MOST_MINED)
        enough = kept * max(config.data.levels, len(train)) // 10  # more would swamp the solvable levels
    return Draw("hard negatives", "train", source, count, partial(_hard_negatives, config.prefilter), enough)


def _hard_negatives(rules: Prefilter, levels: Levels) -> Flags:
    is_kept = ~levels.labels
    is_kept[is_kept] = ~prefilter(levels.boards[is_kept], rules).rejected
    return is_kept


def _shortfall(config: Config, train: Levels) -> int:
    """How many training levels a file lacks, against a run on `data.levels` generated ones."""
    wanted = round(config.data.levels * (1 - config.split.validation - config.split.test_share))
    return max(wanted - len(train), 0)


def _affordable(config: Config, source: LevelSource, wanted: int, most: int) -> int:
    """A file with no lookalikes gets no level by default, since the generator's may be unlike its own."""
    if not config.data.can_stream:
        return 0
    return min(round(wanted / (1 + _SQUAD_COST * source.squad_share)), most)
