"""Where a run's levels come from, besides the rows that it ingested. The `augment` stage runs this table.

To add a source of levels, write a `LevelSource`, and give it a row in `plan_draws`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from ..data.draws import Draw, HalfOfTheFamilies, mostly_unsolvable, solvable, unsolvable
from ..data.levels import Levels
from ..data.lookalikes import Lookalikes
from ..data.synthesis import NearMisses, WalledIn
from ..ensemble.prefilter import hard_negatives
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
_SQUAD_COST = 20  # a squad takes as long to label as this many other levels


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
        if config.data.lookalikes != "none" and config.data.adds_levels:
            source, comparisons = choose_lookalikes(train.boards, config.data.lookalikes)
            return cls(generator, fitted, source.edit_share, comparisons)
        is_generator_used = config.data.adds_levels and (config.data.fresh_levels or config.augment.mined_levels)
        return cls(generator, fitted, None, compare_levels(train.boards, generator) if is_generator_used else [])

    def like(self, rows: Levels) -> LevelSource:
        """Return the source of more levels for the split that has these rows."""
        return self.configured if self.edit_share is None else Lookalikes(rows.boards, self.edit_share)


def plan_draws(
    config: Config, distribution: Distribution, splits: dict[str, Levels], drawn: Mapping[str, Levels]
) -> Iterator[Draw]:
    """Yield the table of draws. `drawn` gains each one's levels, under its name, before the next is asked for.

    A level that is already held out, in any form, is dropped from each later draw.
    """
    train = splits["train"]
    like_train = distribution.like(train)
    augment = config.augment
    hard = partial(hard_negatives, rules=config.prefilter)
    yield _fresh(config, "validation", distribution.like(splits["validation"]))
    yield _fresh(config, "test", distribution.like(splits["test"]))
    yield Draw("lookalikes", "train", like_train, _shortfall(config, train) if config.data.has_lookalikes else 0)
    yield _mined(config, like_train, train)
    # The pre-filter passes a fifth of the unsolvable squads, and a mix has too few of them to make the members wary.
    yield Draw("hard squads", "train", *_from_parts(config, like_train, _is_of_squads, 0.7), hard)
    # Most hard negatives are crowded, so without these a crowded board would be taken for a lost one.
    yield Draw("crowded levels", "train", *_from_parts(config, like_train, _is_crowded, 0.8), solvable)
    yield _edits(config, Levels.concatenate([drawn["hard negatives"], drawn["hard squads"]]))
    yield Draw("near misses", "train", NearMisses(train), round(augment.near_misses * len(train)))
    yield Draw("walled in", "train", WalledIn(train), round(augment.synthetic_unsolvables * len(train)), unsolvable)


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
    return Draw("hard negatives", "train", source, count, partial(hard_negatives, rules=config.prefilter), enough)


def _edits(config: Config, mined: Levels) -> Draw:
    """About a third of these are hard negatives too, and the rest are the solvable levels that look most like them."""

    def passes(levels: Levels) -> Flags:
        return levels.labels | hard_negatives(levels, config.prefilter)

    count = round(config.augment.mined_edits * len(mined))
    return Draw("edits", "train", Lookalikes(mined.boards, edit_share=1.0), count, passes)


def _is_of_squads(part: Generator) -> bool:
    return part.white_pieces[0] > 1


def _is_crowded(part: Generator) -> bool:
    return part.black_fill is not None and not _is_of_squads(part)


def _from_parts(
    config: Config, source: LevelSource, is_wanted: Callable[[Generator], bool], for_each_level: float
) -> tuple[LevelSource, int]:
    """Return some parts of a mix, and how many levels to draw from them. That is none, unless it has others too."""
    parts = source.with_parts(is_wanted) if isinstance(source, Generator) else None
    if parts is None or parts == source or config.augment.mined_levels is not None:
        return source, 0
    return parts, round(for_each_level * config.data.levels)


def _shortfall(config: Config, train: Levels) -> int:
    """How many training levels a file lacks, against a run on `data.levels` generated ones."""
    wanted = round(config.data.levels * (1 - config.split.validation - config.split.test_share))
    return max(wanted - len(train), 0)


def _affordable(config: Config, source: LevelSource, wanted: int, most: int) -> int:
    """A file with no lookalikes gets no level by default, since the generator's may be unlike its own."""
    if not config.data.can_stream:
        return 0
    return min(round(wanted / (1 + _SQUAD_COST * source.squad_share)), most)
