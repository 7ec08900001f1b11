"""More levels than a data set holds: to measure a low FPR on, and to teach what the pre-filter misses.

They come from the generator, or for a file from its own rows. Each split's are made from that split alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...data.labelling import SHARD_LEVELS, SQUAD_STATES_TO_MEASURE, SQUAD_STATES_TO_TRAIN, Labeller, budget_for
from ...data.levels import Levels
from ...data.lookalikes import Lookalikes
from ...data.splitting import check_both_classes
from ...data.test_sets.designed import DerivedLevels, designed_fens, with_neighbours
from ...ensemble.prefilter import Prefilter, prefilter
from ...game.board import Flags
from ...game.fitted_generator import fit_generator
from ...game.generator import LevelSource
from ...game.kernels.bits import Words
from ...game.symmetry import distinct_keys, family_keys, first_occurrences, is_among
from ...runtime.progress import say
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.resemblance import choose_lookalikes, compare_levels, describe_method
from ..evaluation.scored import SOLVABLE_SHARE_KEPT

# Added to data.seed, which is below 2**32, so that no stream is another's.
_FRESH_STREAM = 2 * 2**32
_MINING_STREAM = 3 * 2**32
_DESIGNING_STREAM = 4 * 2**32
_FRESH_TEST_STREAM = 8 * 2**32
_TOPPING_STREAM = 9 * 2**32

_GENERATING = ["data.is_generated", "data.levels", "data.seed", "solver.budget"]

_FRESH_FOR_EACH_LEVEL = 16
_FEWEST_FRESH = 100_000  # about 12,000 unsolvable ones, which back a cap of 0.1%
_MOST_FRESH = 800_000
_ENOUGH_FRESH_NEGATIVES = 220_000  # for both together; it bounds memory where most levels are unsolvable
_FRESH_NEGATIVES_FOR_EACH_LEVEL = 4
_MINED_FOR_EACH_LEVEL = 60
_MINED_FOR_EACH_LOOKALIKE = 120
_MOST_MINED = 6_000_000
_SQUAD_COST = 50  # a squad takes as long to label as this many other levels, even on its smaller budget


@stage(
    settings=["data.is_generated", "data.lookalikes", "data.fresh_levels", "augment.mined_levels", "generator"],
    inputs=[artifacts.TRAIN],
    outputs=[artifacts.DISTRIBUTION],
)
def describe(config: Config, files: Files) -> None:
    """Settle where further levels come from. For a file, check that they resemble its training rows."""
    if config.data.is_generated:
        files.write(artifacts.DISTRIBUTION, artifacts.Distribution(config.generator, config.generator))
        return
    rows = files.read(artifacts.TRAIN).boards
    distribution = artifacts.Distribution(config.generator, fit_generator(rows))
    if config.data.lookalikes != "none":
        source, comparisons = choose_lookalikes(rows, config.data.lookalikes)
        distribution = replace(distribution, edit_share=source.edit_share, comparisons=comparisons)
        say(f"More levels like the file's are made by {describe_method(source.edit_share)}.")
    elif config.data.fresh_levels or config.augment.mined_levels:
        distribution = replace(distribution, comparisons=compare_levels(rows, config.generator))
    files.write(artifacts.DISTRIBUTION, distribution)


@stage(
    settings=[*_GENERATING, "data.fresh_levels"],
    resources=["solver.cluster"],
    inputs=[artifacts.LEVELS, artifacts.DISTRIBUTION, artifacts.TEMPLATES["validation"], artifacts.TEMPLATES["test"]],
    outputs=[
        artifacts.FRESH_VALIDATION,
        artifacts.FRESH_TEST,
        *artifacts.FRESH_ORIGINS.values(),
        artifacts.FRESH_FAMILIES,
    ],
)
def draw_fresh(config: Config, files: Files) -> None:
    """Widen validation and test with new levels: every unsolvable one, and a sample of the others."""
    distribution = files.read(artifacts.DISTRIBUTION)
    sources = [distribution.source(files.read(artifacts.TEMPLATES[split])) for split in ("validation", "test")]
    count = config.data.fresh_levels
    enough = None
    if count is None:
        count = _sized(config, sources[0], _FRESH_FOR_EACH_LEVEL, _MOST_FRESH, _FEWEST_FRESH)
        enough = max(_ENOUGH_FRESH_NEGATIVES, _FRESH_NEGATIVES_FOR_EACH_LEVEL * config.data.levels)
    seen = family_keys(files.read(artifacts.LEVELS).boards)
    if isinstance(sources[0], Lookalikes) and isinstance(sources[1], Lookalikes):
        enough = enough and enough // 2
        validation = _fresh_lookalikes(config, sources[0], count, enough, _FRESH_STREAM, seen)
        seen = distinct_keys(seen, family_keys(validation.levels.boards))
        test = _fresh_lookalikes(config, sources[1], count, enough, _FRESH_TEST_STREAM, seen)
    else:
        validation, test = _fresh_from_the_generator(config, sources[0], count, enough, seen)

    if distribution.edit_share is not None:
        for split, made in (("validation", validation), ("test", test)):
            check_both_classes(split, Levels.concatenate([files.read(artifacts.TEMPLATES[split]), made.levels]))
    files.write(artifacts.FRESH_VALIDATION, validation.levels)
    files.write(artifacts.FRESH_TEST, test.levels)
    files.write(artifacts.FRESH_ORIGINS["validation"], artifacts.Families(validation.origins))
    files.write(artifacts.FRESH_ORIGINS["test"], artifacts.Families(test.origins))
    fresh = Levels.concatenate([validation.levels, test.levels])
    files.write(artifacts.FRESH_FAMILIES, artifacts.Families(distinct_keys(family_keys(fresh.boards))))
    if count:
        say(f"Widened validation and test with {len(fresh):,} fresh levels, {fresh.negatives:,} of them unsolvable.")


def _fresh_from_the_generator(
    config: Config, source: LevelSource, count: int, enough: int | None, seen: Words
) -> tuple[DerivedLevels, DerivedLevels]:
    labeller = _labeller(config, source, SQUAD_STATES_TO_MEASURE)
    shards = labeller.generate(source, 2 * count, config.data.seed + _FRESH_STREAM)
    levels = Levels.concatenate(_until((shard[_is_kept(shard)] for shard in shards), enough)).without(seen)
    fresh = DerivedLevels(levels, family_keys(levels.boards))
    is_for_test = (fresh.origins >> np.uint64(32)) % np.uint64(2) == 1  # by family, so that the two share no level
    return fresh.of(~is_for_test), fresh.of(is_for_test)


def _fresh_lookalikes(
    config: Config, source: Lookalikes, count: int, enough: int | None, stream: int, seen: Words
) -> DerivedLevels:
    """Each comes with the family of the row that it was made from, which the intervals take into account."""
    labeller = _labeller(config, source, SQUAD_STATES_TO_MEASURE)
    row_families = family_keys(source.rows)
    origins = [row_families[:0]]

    def shards() -> Iterator[Levels]:
        for start in range(0, count, SHARD_LEVELS):
            boards, rows = source.with_origins(min(SHARD_LEVELS, count - start), config.data.seed + stream, start)
            verdicts = labeller.label(boards)
            shard = Levels(boards, verdicts.solvable)
            is_kept = _is_kept(shard) & verdicts.decided & ~is_among(family_keys(boards), seen)
            origins.append(row_families[rows[is_kept]])
            yield shard[is_kept]

    levels = Levels.concatenate(_until(shards(), enough))
    return DerivedLevels(levels, np.concatenate(origins)).of(first_occurrences(levels.boards))


@stage(
    settings=[*_GENERATING, "split"],
    resources=["solver.cluster"],
    inputs=[artifacts.DISTRIBUTION, artifacts.TEMPLATES["train"]],
    outputs=[artifacts.TOPPED_UP],
)
def top_up(config: Config, files: Files) -> None:
    """Give a file as many training levels as a run on `data.levels` generated ones has."""
    templates = files.read(artifacts.TEMPLATES["train"])
    source = files.read(artifacts.DISTRIBUTION).source(templates)
    wanted = round(config.data.levels * (1 - config.split.validation - config.split.test_share))
    count = max(wanted - len(templates), 0) if isinstance(source, Lookalikes) else 0
    labeller = _labeller(config, source, SQUAD_STATES_TO_TRAIN)
    made = Levels.concatenate(labeller.generate(source, count, config.data.seed + _TOPPING_STREAM))
    files.write(artifacts.TOPPED_UP, made)
    if count:
        say(f"Made {len(made):,} levels like the {len(templates):,} training rows, {made.negatives:,} unsolvable.")


@stage(
    settings=[*_GENERATING, "augment.mined_levels", "prefilter"],
    resources=["solver.cluster"],
    inputs=[artifacts.DISTRIBUTION, artifacts.TEMPLATES["train"]],
    outputs=[artifacts.MINED],
)
def mine(config: Config, files: Files) -> None:
    """Search new levels for hard negatives to train on: unsolvable ones that the pre-filter passes."""
    templates = files.read(artifacts.TEMPLATES["train"])
    source = files.read(artifacts.DISTRIBUTION).source(templates)
    count = config.augment.mined_levels
    enough = None
    if count is None:
        count = _sized(config, source, _MINED_FOR_EACH_LEVEL, _MOST_MINED)
        # Behind a weak pre-filter, they would swamp the solvable levels.
        enough = max(config.data.levels, len(templates)) // 10
        if isinstance(source, Lookalikes):  # they vary less than generated levels, so it takes more to learn as much
            count = _sized(config, source, _MINED_FOR_EACH_LOOKALIKE, _MOST_MINED)
            enough *= 3

    shards = _labeller(config, source, SQUAD_STATES_TO_TRAIN).generate(source, count, config.data.seed + _MINING_STREAM)
    hard_negatives = (_hard_negatives(shard, config.prefilter) for shard in shards)
    mined = Levels.concatenate(_until(hard_negatives, enough))[:enough]
    files.write(artifacts.MINED, mined)
    if count:
        say(f"Mined {len(mined):,} unsolvable levels that the pre-filter passes.")


@stage(settings=["data.seed", "augment.designed_levels"], resources=["solver.cluster"], outputs=[artifacts.DESIGNED])
def design(config: Config, files: Files) -> None:
    """Design hard levels to train on, with their one-square neighbours."""
    seed = config.data.seed + _DESIGNING_STREAM
    count = config.augment.designed_levels
    levels = Levels.concatenate([])
    if count:
        levels = with_neighbours(designed_fens(count, seed, config.solver.cluster), seed).levels
        say(f"Designed {count:,} levels: with their neighbours {len(levels):,}, {levels.negatives:,} unsolvable.")
    files.write(artifacts.DESIGNED, levels)


def _sized(config: Config, source: LevelSource, for_each_level: int, most: int, fewest: int = 0) -> int:
    """Return how many levels to draw by default. A file gets none from the generator, which may be unlike it."""
    if not (config.data.is_generated or isinstance(source, Lookalikes)):
        return 0
    count = max(for_each_level * config.data.levels, fewest)
    return min(round(count / (1 + _SQUAD_COST * source.squad_share)), most)


def _labeller(config: Config, source: LevelSource, squad_states: int) -> Labeller:
    return Labeller(budget_for(source.squad_share, config.solver.budget, squad_states), cluster=config.solver.cluster)


def _until(parts: Iterable[Levels], enough_negatives: int | None) -> Iterator[Levels]:
    negatives = 0
    for part in parts:
        yield part
        negatives += part.negatives
        if enough_negatives is not None and negatives >= enough_negatives:
            return


def _hard_negatives(shard: Levels, rules: Prefilter) -> Levels:
    unsolvable = shard[~shard.labels]
    return unsolvable[~prefilter(unsolvable.boards, rules).rejected]


def _is_kept(shard: Levels) -> Flags:
    is_early = np.arange(len(shard)) < SOLVABLE_SHARE_KEPT * len(shard)
    return np.asarray(is_early | ~shard.labels)
