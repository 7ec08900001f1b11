"""Adds levels to the splits: those that `pipeline/draws.py` lists, and then mirrored copies for training."""

from ...data.draws import Draw
from ...data.labelling import Labeller, budget_to_measure, budget_to_train
from ...data.levels import DerivedLevels, Levels
from ...data.splitting import check_both_classes
from ...data.test_sets.other_kinds import other_kind_families
from ...ensemble.prefilter import Prefilter, hard_negatives
from ...game.symmetry import distinct_keys, family_keys, first_occurrences, shifted, symmetric
from ...runtime.files import digest
from ...runtime.progress import say
from .. import artifacts
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..draws import Distribution, plan_draws
from ..engine.artifact import Files, arrays_artifact
from ..engine.cache import Cache, Work
from ..engine.fingerprint import Source, environment_digest
from ..engine.stage import stage
from . import win_rates

_FEWEST_HARD_NEGATIVES = 200
_DRAWN = arrays_artifact("drawn.npz", DerivedLevels)
_ABOUT_THE_DATA = ["is_generated", "has_lookalikes", "can_stream", "lookalikes", "levels", "seed", "fresh_levels"]
_ABOUT_THE_DATA += ["target", "adds_levels"]


def _adds_nothing(config: Config) -> bool:
    augment = config.augment
    is_drawing = config.data.has_lookalikes or augment.near_misses or augment.synthetic_unsolvables
    counts = (config.data.fresh_levels, augment.mined_levels)
    is_drawing = is_drawing or any(counts) or (config.data.is_generated and None in counts)
    is_adding = (is_drawing and config.data.adds_levels) or config.data.extra_path or config.data.target == "win_rate"
    return not is_adding and augment.symmetry == "none"


@stage(
    settings=[
        *(f"data.{key}" for key in _ABOUT_THE_DATA),
        "generator",
        "split",
        "augment",
        "prefilter",
        "solver.budget",
    ],
    resources=["solver.cluster", "cache", "members", "memory_gb"],
    inputs=[*artifacts.SPLITS.values(), artifacts.EXTRA_LEVELS, artifacts.PLAY_LOG, artifacts.EXTRA_ATTEMPTS],
    outputs=[
        artifacts.DISTRIBUTION,
        artifacts.AUGMENTED,
        *artifacts.WIDENED.values(),
        artifacts.HELD_OUT,
        artifacts.ATTEMPTS,
        artifacts.SKILLS,
    ],
    is_idle=_adds_nothing,
)
def augment(config: Config, files: Files) -> None:
    """Widen validation and test, and add to the training split no level that is held out in any form."""
    if config.data.target == "win_rate":
        win_rates.augment(config, files)
        return
    splits = {name: files.read(artifact) for name, artifact in artifacts.SPLITS.items()}
    check_memory(len(splits["train"]), config)
    distribution = Distribution.of(config, splits["train"])
    parts = {name: [DerivedLevels.originals(rows)] for name, rows in splits.items()}

    held_out = distinct_keys(*(parts[name][0].origins for name in ("validation", "calibration", "test")))
    extra = DerivedLevels.originals(files.read(artifacts.EXTRA_LEVELS))
    parts["train"].append(extra.without(held_out))
    if len(extra):
        added = len(parts["train"][-1])
        say(f"Added {added:,} extra levels to training, and left out {len(extra) - added:,} that are held out.")
    train_families = distinct_keys(*(part.origins for part in parts["train"]))
    drawn: dict[str, Levels] = {}
    sources = []
    for draw in plan_draws(config, distribution, splits, drawn) if config.data.adds_levels else ():
        levels = drawn[draw.name] = _drawn(draw, config, files) if draw.count else DerivedLevels.join([])
        levels = levels.without(held_out).without(other_kind_families() if draw.split == "train" else train_families)
        if draw.split != "train":
            held_out = distinct_keys(held_out, family_keys(levels.boards))
        elif len(levels):
            sources.append(f"{len(levels):,} {draw.name}")
        parts[draw.split].append(levels)

    for name, artifact in artifacts.WIDENED.items():
        widened = DerivedLevels.join(parts[name])
        check_both_classes(name, widened)
        files.write(artifact, widened)
    train = Levels.concatenate(parts["train"])
    train = train[first_occurrences(train.boards)]
    check_both_classes("train", train)
    if config.augment.drop_prefiltered:
        train = _less_the_easy_negatives(train, config.prefilter)
    train = _with_copies(train, config.augment.symmetry)
    files.write(artifacts.AUGMENTED, train)
    files.write(artifacts.HELD_OUT, artifacts.Families(held_out))
    files.write(artifacts.DISTRIBUTION, distribution)
    if len(train) != len(splits["train"]):
        listed = f" Drawn: {', '.join(sources)}." if sources else ""
        say(f"Training rows: {len(splits['train']):,} before augmenting, {len(train):,} after.{listed}")


def _drawn(draw: Draw, config: Config, files: Files) -> DerivedLevels:
    """Each draw is cached on its own, so runs that differ only in `seed` share their generated levels."""
    budget_for = budget_to_train if draw.split == "train" else budget_to_measure
    budget = budget_for(draw.source.squad_share, config.solver.budget)
    code = Source.on_disk()
    about = (draw.name, draw.split, draw.source, draw.count, draw.enough, config.data.seed, budget, config.prefilter)
    folder = files.scratch / "draws" / f"{draw.name} {draw.split}"
    work = Work(digest(about, code.digest, environment_digest()), folder, [_DRAWN], folder / "receipt.json")
    cache = Cache.of(config.cache)
    if cache.recall(work) is None:
        _DRAWN.save(draw.run(Labeller(budget, cluster=config.solver.cluster), config.data.seed), folder / _DRAWN.name)
        if code.is_running():
            cache.keep(work)
    return _DRAWN.load(folder / _DRAWN.name)


def _less_the_easy_negatives(train: Levels, rules: Prefilter) -> Levels:
    """No member is ever asked about a level that the pre-filter rejects. They stay only if too few others are left."""
    is_hard = hard_negatives(train, rules)
    return train[train.labels | is_hard] if is_hard.sum() >= _FEWEST_HARD_NEGATIVES else train


def _with_copies(levels: Levels, symmetry: str) -> Levels:
    if symmetry == "none":
        return levels
    boards, rows = {"mirror": shifted, "full": symmetric}[symmetry](levels.boards)
    return Levels(boards, levels.labels[rows])
