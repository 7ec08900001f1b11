"""Adds generated levels to the splits, as `draws.py` plans, and then adds mirrored copies of the training levels."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...bundle.manifest import SupportedLevels
from ...data.draws import Draw
from ...data.labelling import Labeller, budget_to_measure, budget_to_train
from ...data.levels import DerivedLevels, Levels
from ...data.lookalikes import Lookalikes
from ...data.splitting import check_both_classes
from ...data.stream import Stream
from ...data.test_sets.other_kinds import other_kind_families
from ...ensemble.prefilter import hard_negatives
from ...errors import RulesError
from ...game.board import Boards
from ...game.fen import to_fen
from ...game.fitted_generator import fit_generator
from ...game.generator import LevelSource
from ...game.solver.api import solve_boards
from ...game.symmetry import distinct_keys, family_keys, first_occurrences, shifted, symmetric
from ...game.variants.rule_set import RuleSet
from ...runtime.progress import say
from ..cache import Cache
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..evaluation.report import LookalikeSummary
from ..evaluation.resemblance import choose_lookalikes, compare_levels, describe_method
from ..steps.dataset import Dataset, Splits
from ..steps.ingest import IngestedData
from ..workspace import Workspace
from .draws import DrawPlan

_COPIES_CHECKED = 300
_FEWEST_HARD_NEGATIVES = 200
_FEWEST_FOR_EARLY_STOPPING = 10_000  # with lookalikes, since a file's own rows may be few, or all solvable


@dataclass(frozen=True)
class SolvabilityDataset(Dataset):
    """An augmented dataset that also records how many levels were added to it, and how they were made."""

    lookalikes: LookalikeSummary
    added: dict[str, int]  # how many training levels each source gave


def augment(config: Config, data: IngestedData, splits: Splits, workspace: Workspace) -> SolvabilityDataset:
    """Add generated levels to every split. No added training level is a copy, shift or flip of a held-out level."""
    workspace.begin("augment")
    check_memory(len(splits.train), config)
    train_share = 1 - config.split.validation - config.split.test_share
    plan = DrawPlan(config.data, config.augment, config.generator, config.prefilter, train_share, config.rule_set)
    cache = workspace.cache_of_labels(plan.rules)
    dataset = cache(_augmented, splits, data.extra_levels, plan, config.labeller(), cache)
    if len(dataset.train) != len(splits.train):
        sources = ", ".join(f"{count:,} {name}" for name, count in dataset.added.items() if count)
        added = f" Added: {sources}." if sources else ""
        say(f"Training rows: {len(splits.train):,} before augmenting, {len(dataset.train):,} after.{added}")
    return dataset


def _augmented(splits: Splits, extra: Levels, plan: DrawPlan, labeller: Labeller, cache: Cache) -> SolvabilityDataset:
    lookalikes = _choose_lookalikes(splits.train, plan)

    def source_like(rows: Levels) -> LevelSource:
        return plan.generator if lookalikes.edit_share is None else Lookalikes(rows.boards, lookalikes.edit_share)

    def run(draw: Draw) -> DerivedLevels:
        """Generate one planned batch of levels. Each is cached separately, so runs with another `seed` can reuse it."""
        if not (draw.count and plan.data.adds_levels):
            return DerivedLevels.join([])
        budget_for = budget_to_train if draw.split == "train" else budget_to_measure
        budget = budget_for(draw.source.squad_share, labeller.budget)
        return cache(Draw.run, draw, replace(labeller, budget=budget), plan.data.seed)

    held_out = distinct_keys(
        *(family_keys(each.boards) for each in (splits.validation, splits.calibration, splits.test))
    )
    added: dict[str, Levels] = {"extra levels": extra.without(held_out)}
    in_training = distinct_keys(family_keys(splits.train.boards), family_keys(added["extra levels"].boards))
    if lookalikes.edit_share is None:
        # Halving by family gives two fair samples that share no level in any form.
        both = run(plan.fresh(plan.generator, "validation", "test"))
        is_for_test = (both.origins >> np.uint64(32)) % np.uint64(2) == 1
        made = {"validation": both[~is_for_test], "test": both[is_for_test]}
    else:
        made = {name: run(plan.fresh(source_like(getattr(splits, name)), name)) for name in ("validation", "test")}
    widened = {}
    for name, rows in (("validation", splits.validation), ("test", splits.test)):
        fresh = made[name].without(distinct_keys(held_out, in_training))
        held_out = distinct_keys(held_out, family_keys(fresh.boards))
        widened[name] = DerivedLevels.join([DerivedLevels.originals(rows), fresh])
        check_both_classes(name, widened[name])
    if plan.rules.is_standard:
        held_out = distinct_keys(held_out, other_kind_families())

    source = source_like(splits.train)
    drawn = {"lookalikes": run(plan.lookalikes(source, splits.train))}
    mined = {draw.name: run(draw) for draw in plan.mining(source, splits.train)}
    drawn |= mined
    drawn |= {draw.name: run(draw) for draw in plan.ordinary(source, splits.train, Levels.concatenate(mined.values()))}
    added |= {name: levels.without(held_out) for name, levels in drawn.items()}
    train = _training_rows(Levels.concatenate([splits.train, *added.values()]), plan)

    early_stopping_rows = _early_stopping_rows(widened["validation"], len(splits.validation), train, plan)
    return SolvabilityDataset(
        splits=splits,
        train=train,
        validation=widened["validation"],
        test=widened["test"],
        early_stopping=Levels.concatenate([widened["validation"][early_stopping_rows]]),
        early_stopping_rows=early_stopping_rows,
        stream=Stream(source, plan.data.seed, held_out),
        generator=plan.generator if plan.data.is_generated else fit_generator(splits.train.boards),
        supported=SupportedLevels.seen_in(train.boards),
        lookalikes=lookalikes,
        added={name: len(levels) for name, levels in added.items()},
    )


def _choose_lookalikes(train: Levels, plan: DrawPlan) -> LookalikeSummary:
    """Choose how to synthesise levels like the user's file, and return a summary of how well they resemble it."""
    data = plan.data
    if data.has_lookalikes and data.lookalikes != "none":
        source, comparisons = choose_lookalikes(train.boards, plan.rules, data.lookalikes)
        made_by = describe_method(source.edit_share)
        return LookalikeSummary(made_by=made_by, edit_share=source.edit_share, comparisons=comparisons)
    adds_generated_levels = data.path and data.adds_levels and (data.fresh_levels or plan.augment.mined_levels)
    comparisons = compare_levels(train.boards, plan.generator, plan.rules) if adds_generated_levels else []
    return LookalikeSummary(made_by=None, edit_share=None, comparisons=comparisons)


def _training_rows(levels: Levels, plan: DrawPlan) -> Levels:
    """Drop duplicate levels and, if configured, those that the pre-filter rejects. Then add mirrored copies."""
    levels = levels[first_occurrences(levels.boards)]
    check_both_classes("train", levels)
    if plan.augment.drop_prefiltered:
        is_hard = hard_negatives(levels, plan.prefilter)
        if is_hard.sum() >= _FEWEST_HARD_NEGATIVES:  # with fewer, the members need the easy negatives too
            levels = levels[levels.labels | is_hard]
    symmetries = plan.rules.symmetries
    if plan.augment.symmetry == "full":
        boards, rows = symmetric(levels.boards, symmetries)
    elif plan.augment.symmetry == "mirror" and "shift" in symmetries:
        boards, rows = shifted(levels.boards)
    else:
        return levels
    if plan.rules.own_module:
        _check_symmetries(levels.boards[rows], boards, plan.rules)
    return Levels(boards, levels.labels[rows])


def _check_symmetries(originals: Boards, copies: Boards, rules: RuleSet) -> None:
    """Search a sample of mirrored copies, and raise `RulesError` if one has another verdict than its original."""
    moved = np.flatnonzero((originals != copies).any(axis=1))
    sample = np.random.default_rng(0).permutation(moved)[:_COPIES_CHECKED]
    before, after = (solve_boards(boards[sample], rules=rules) for boards in (originals, copies))
    for row in sample[before.decided & after.decided & (before.solvable != after.solvable)]:
        raise RulesError(
            f"{rules.name} declares the symmetries {', '.join(rules.symmetries)}, but these two levels have different "
            f"verdicts:\n  {to_fen(originals[row])}\n  {to_fen(copies[row])}"
        )


def _early_stopping_rows(validation: Levels, split_rows: int, train: Levels, plan: DrawPlan) -> NDArray[np.intp]:
    """Return the indices of the validation levels to use for early stopping, chosen to resemble the training rows."""
    fewest = _FEWEST_FOR_EARLY_STOPPING if plan.data.has_lookalikes else 0
    is_chosen = np.arange(len(validation)) < max(split_rows, fewest)
    may_have_dropped = plan.augment.drop_prefiltered and plan.prefilter != "none"
    if may_have_dropped and hard_negatives(train, plan.prefilter).sum() == train.negatives:
        is_hard = hard_negatives(validation, plan.prefilter)
        if is_hard.any():
            is_chosen = (is_chosen & validation.labels) | is_hard
    return np.flatnonzero(is_chosen)
