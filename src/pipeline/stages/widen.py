"""More unsolvable levels than a data set holds: to measure a low FPR on, and to teach what the pre-filter misses."""

from collections.abc import Iterable

import numpy as np

from ...data.designed import designed_fens, with_neighbours
from ...data.labelling import Labeller
from ...data.levels import Levels
from ...ensemble.prefilter import Prefilter, prefilter
from ...game.symmetry import distinct_keys, family_keys
from ...progress import say
from .. import handoffs as at
from ..config import Config
from ..files import Files
from ..stage import stage

# Added to data.seed, which is below 2**32, so that no stream is another's.
_FRESH_STREAM = 2 * 2**32
_MINING_STREAM = 3 * 2**32
_DESIGNING_STREAM = 4 * 2**32

_GENERATING = ["data.is_generated", "data.levels", "data.seed", "generator", "solver.budget"]

_FRESH_FOR_EACH_LEVEL = 16
_FEWEST_FRESH = 100_000  # about 12,000 unsolvable ones, which back a cap of 0.1%
_MOST_FRESH = 800_000
_ENOUGH_FRESH_NEGATIVES = 220_000  # for both together; it bounds memory where most levels are unsolvable
_MINED_FOR_EACH_LEVEL = 60
_MOST_MINED = 6_000_000
_SOLVABLE_SHARE_KEPT = 1 / 12  # recall needs far fewer levels than a low FPR does


@stage(
    settings=[*_GENERATING, "data.fresh_levels"],
    resources=["solver.cluster"],
    inputs=[at.LEVELS],
    outputs=[at.FRESH_VALIDATION, at.FRESH_TEST, at.FRESH_FAMILIES],
)
def draw_fresh(config: Config, files: Files) -> None:
    """Widen validation and test with newly generated levels: every unsolvable one, and a sample of the others."""
    count = config.data.fresh_levels
    enough = None
    if count is None:
        sized = min(max(_FRESH_FOR_EACH_LEVEL * config.data.levels, _FEWEST_FRESH), _MOST_FRESH)
        count = sized if _is_cheap_to_generate(config) else 0
        enough = _ENOUGH_FRESH_NEGATIVES
    shards = _labeller(config).generate(config.generator, 2 * count, config.data.seed + _FRESH_STREAM)
    fresh = _gathered(map(_thinned, shards), enough)
    fresh = fresh.without(family_keys(files.read(at.LEVELS).boards))

    families = family_keys(fresh.boards)
    is_for_test = (families >> np.uint64(32)) % np.uint64(2) == 1  # by family, so that the two share no level
    files.write(at.FRESH_VALIDATION, fresh[~is_for_test])
    files.write(at.FRESH_TEST, fresh[is_for_test])
    files.write(at.FRESH_FAMILIES, at.Families(distinct_keys(families)))
    if count:
        say(f"Widened validation and test with {len(fresh):,} fresh levels, {fresh.negatives:,} of them unsolvable.")


@stage(settings=[*_GENERATING, "augment.mined_levels", "prefilter"], resources=["solver.cluster"], outputs=[at.MINED])
def mine(config: Config, files: Files) -> None:
    """Search newly generated levels for hard negatives to train on: unsolvable ones that the pre-filter passes."""
    count = config.augment.mined_levels
    enough = None
    if count is None:
        count = min(_MINED_FOR_EACH_LEVEL * config.data.levels, _MOST_MINED) if _is_cheap_to_generate(config) else 0
        enough = config.data.levels // 10  # behind a weak pre-filter, they would swamp the solvable levels

    shards = _labeller(config).generate(config.generator, count, config.data.seed + _MINING_STREAM)
    mined = _gathered((_hard_negatives(shard, config.prefilter) for shard in shards), enough)[:enough]
    files.write(at.MINED, mined)
    if count:
        say(f"Mined {len(mined):,} unsolvable levels that the pre-filter passes.")


@stage(settings=["data.seed", "augment.designed_levels"], resources=["solver.cluster"], outputs=[at.DESIGNED])
def design(config: Config, files: Files) -> None:
    """Design hard levels to train on, with their one-square neighbours."""
    seed = config.data.seed + _DESIGNING_STREAM
    count = config.augment.designed_levels
    levels = Levels.concatenate([])
    if count:
        levels = with_neighbours(designed_fens(count, seed, config.solver.cluster), seed).levels
        say(f"Designed {count:,} levels: with their neighbours {len(levels):,}, {levels.negatives:,} unsolvable.")
    files.write(at.DESIGNED, levels)


def _is_cheap_to_generate(config: Config) -> bool:
    """A user's file may be unlike the generator's levels, and a squad takes hundreds of times as long to solve."""
    return config.data.is_generated and config.generator.white_pieces[1] == 1


def _labeller(config: Config) -> Labeller:
    return Labeller(config.solver.budget, cluster=config.solver.cluster)


def _gathered(parts: Iterable[Levels], enough_negatives: int | None) -> Levels:
    gathered = []
    negatives = 0
    for part in parts:
        gathered.append(part)
        negatives += part.negatives
        if enough_negatives is not None and negatives >= enough_negatives:
            break
    return Levels.concatenate(gathered)


def _hard_negatives(shard: Levels, rules: Prefilter) -> Levels:
    unsolvable = shard[~shard.labels]
    return unsolvable[~prefilter(unsolvable.boards, rules).rejected]


def _thinned(shard: Levels) -> Levels:
    is_early = np.arange(len(shard)) < _SOLVABLE_SHARE_KEPT * len(shard)
    return shard[is_early | ~shard.labels]
