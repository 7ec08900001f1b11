"""The only stage that scores the test levels. Every choice has been made by now."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...bundle.scoring import Scorer
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import Chunk, write_table
from ...data.labelling import budget_for
from ...data.levels import Levels
from ...data.synthesis import near_misses
from ...data.test_sets.designed import DerivedLevels
from ...data.test_sets.other_kinds import other_kinds
from ...ensemble.estimates import Predictions
from ...ensemble.metrics import RATES, assess, measurable, proportion, rates
from ...ensemble.prefilter import prefilter
from ...ensemble.roc import LOW_FPR_RECALL
from ...ensemble.voting import RULES, Voting
from ...game.board import Flags, is_squad
from ...game.fen import to_fens
from ...game.shapes import shape_names
from ...game.symmetry import family_keys, is_among
from ...runtime.files import write_json
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.leaderboard import BySplit, each_step, ensemble_row, leaderboard, split_predictions
from ..evaluation.predictions import save_predictions
from ..evaluation.report import LookalikeSummary, Report, ThresholdRule
from ..evaluation.resemblance import describe_method
from ..evaluation.scored import Scored
from ..evaluation.solver_race import race_the_solver
from ..reporting.warnings import find_warnings
from ..training.trained import TrainedMember, TrainedMembers

_NEAR_MISS_LEVELS = 2000
_ABOUT_THE_DATA = (artifacts.INGESTED, artifacts.DISTRIBUTION, artifacts.AUGMENTED)
_FRESH_TEST = (artifacts.FRESH_TEST, artifacts.FRESH_ORIGINS["test"])


@stage(
    settings=["seed", "features", "prefilter", "threshold", "solver.budget", "report.solver_race", "report.rank_by"],
    inputs=[
        *_ABOUT_THE_DATA,
        *artifacts.SPLITS.values(),
        *_FRESH_TEST,
        artifacts.SCORED_VALIDATION,
        artifacts.MEMBERS,
        artifacts.DECISION_RULES,
    ],
    outputs=[
        artifacts.SCORED_TEST,
        artifacts.PREDICTIONS,
        artifacts.EVALUATION,
        artifacts.SCORES,
        artifacts.METRICS,
        artifacts.DVC_METRICS,
    ],
)
def evaluate(config: Config, files: Files) -> None:
    """Measure the decision and each member, and write the figures that the reports show."""
    splits = {name: files.read(artifact) for name, artifact in artifacts.SPLITS.items()}
    trained: TrainedMembers = files.read(artifacts.MEMBERS)
    members = trained.members
    rules = files.read(artifacts.DECISION_RULES)
    voting = rules.chosen
    scorer = trained.scorer(config.features)
    fresh_test = DerivedLevels(files.read(artifacts.FRESH_TEST), files.read(artifacts.FRESH_ORIGINS["test"]).families)
    held_out = {
        "validation": files.read(artifacts.SCORED_VALIDATION),
        "test": Scored.of(splits["test"], fresh_test, scorer, config.prefilter),
    }

    kinds = _other_kind_figures(scorer, voting, config, splits["train"], files.read(artifacts.AUGMENTED))
    race = race_the_solver(splits["test"], scorer, voting, config.prefilter) if config.report.solver_race else None
    report = Report(
        **dict(files.read(artifacts.INGESTED)),
        **_results(held_out, members, rules, config.report.rank_by),
        **_breakdowns(splits["test"], held_out["test"].split, rules),
        test_hash=splits["test"].digest(),
        splits={name: len(levels) for name, levels in splits.items() if len(levels)},
        held_out={name: part.counts for name, part in held_out.items()},
        features=config.features,
        prefilter=config.prefilter,
        threshold=ThresholdRule(**config.threshold.model_dump() | rules.cap._asdict()),
        voting=voting,
        calibration=rules.calibration,
        near_misses=_near_miss_figures(splits["test"], scorer, voting, config),
        other_kinds=kinds,
        designed=kinds["designed"],
        lookalikes=_lookalikes(files.read(artifacts.DISTRIBUTION)),
        looser_caps=[_at_another_cap(held_out["test"], *each) for each in rules.looser],
        solver_race=race,
    )

    files.write(artifacts.SCORED_TEST, held_out["test"])
    save_predictions(files.path(artifacts.PREDICTIONS), held_out, list(members), voting, rules.calibration)
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *members)
    rows = [_rows(name, splits[name], part.split, voting) for name, part in held_out.items()]
    write_table(files.path(artifacts.SCORES), header, rows)
    write_json(files.path(artifacts.METRICS), {name: _headline(report, name) for name in held_out})
    # DVC takes any key named "error" for a failure of its own.
    for_dvc = {name: _headline(report, name, error="error_rate") for name in held_out}
    write_json(files.path(artifacts.DVC_METRICS), for_dvc)
    files.write(artifacts.EVALUATION, report.model_copy(update={"warnings": find_warnings(report)}))


def _results(
    held_out: dict[str, Scored], fitted: dict[str, TrainedMember], rules: artifacts.DecisionRules, rank_by: str
) -> dict[str, Any]:
    """Return the report's fields that hold the results of the ensemble and its members, and that rank them."""
    voting = rules.chosen
    ensemble: BySplit = {}
    members: dict[str, BySplit] = {name: {} for name in fitted}
    fields: dict[str, Any] = {}
    member_fields: dict[str, dict[str, Any]] = {
        name: {"threshold": threshold, "training_rows": fitted[name].rows}
        for name, threshold in zip(fitted, voting.thresholds, strict=True)
    }
    for split, scored in held_out.items():
        ensemble[split], apart = split_predictions(scored, voting, rules.without_prefilter, rules.calibration)
        fields |= {split: _figures(scored.split, voting)} | ensemble[split].figures(split)
        for index, name in enumerate(fitted):
            members[name][split] = apart[index]
            member_fields[name] |= {split: _member_figures(scored.split, index, voting)} | apart[index].figures(split)
    ranking = leaderboard(members, fitted, voting, rank_by)
    best = ranking[0].member
    return fields | {
        "members": member_fields,
        "ranked_by": rank_by,
        "leaderboard": ranking,
        "ensemble": ensemble_row(ensemble, members[best], best, voting, rank_by),
        "steps": each_step(held_out["test"], ensemble["test"]),
    }


def _lookalikes(distribution: artifacts.Distribution) -> LookalikeSummary:
    edit_share = distribution.edit_share
    made_by = None if edit_share is None else describe_method(edit_share)
    return LookalikeSummary(made_by=made_by, edit_share=edit_share, comparisons=distribution.comparisons)


def _at_another_cap(test: Scored, max_fpr: float, voting: Voting) -> dict[str, Any]:
    return {"max_fpr": max_fpr, "test_wide": test.shipped(voting).class_rates(), "test": _figures(test.split, voting)}


def _figures(scored: Scored, voting: Voting) -> dict[str, Any]:
    decision = scored.decision(voting)
    return measurable(assess(decision.accepted, decision.score, scored.prefiltered, scored.labels))


def _member_figures(scored: Scored, member: int, voting: Voting) -> dict[str, Any]:
    alone = replace(scored, scores=scored.scores[:, [member]])
    return _figures(alone, Voting("majority", (voting.thresholds[member],)))


def _headline(report: Report, split: str, **renamed: str) -> dict[str, float]:
    sections = dict(report)
    figures = {renamed.get(rate, rate): sections[split][rate] for rate in RATES}
    figures["own_skill"] = sections[f"{split}_own"]["skill"]
    return figures | {LOW_FPR_RECALL: sections[f"{split}_wide"][LOW_FPR_RECALL]}


def _breakdowns(levels: Levels, test: Scored, rules: artifacts.DecisionRules) -> dict[str, Any]:
    """The test split by voting rule, by part of the decision and by shape."""
    accepted = test.decision(rules.chosen).accepted
    shapes = shape_names(levels.boards)
    unfiltered = replace(test, prefiltered=np.zeros_like(test.prefiltered))
    return {
        "voting_rules": {rule: _rates(test.decision(rules.by_rule[rule]).accepted, test.labels) for rule in RULES},
        "prefilter_alone": _rates(~test.prefiltered, test.labels),
        "models_alone": _figures(unfiltered, rules.without_prefilter),
        "by_shape": {
            shape: _rates(accepted[shapes == shape], test.labels[shapes == shape])
            for shape in np.unique(shapes).tolist()
        },
    }


def _rates(accepted: Flags, labels: Flags) -> dict[str, Any]:
    return measurable(rates(accepted, labels))


def _rows(split: str, levels: Levels, scored: Scored, voting: Voting) -> Chunk:
    decision = scored.decision(voting)
    numbers = (levels.labels, np.full(len(levels), split), scored.prefiltered, decision.accepted, decision.score)
    return [to_fens(levels.boards), *(column.tolist() for column in (*numbers, *scored.scores.T))]


def _other_kind_figures(
    scorer: Scorer, voting: Voting, config: Config, train: Levels, augmented: Levels
) -> dict[str, Any]:
    """Measure each fixed set, less any level that the training split happens to hold."""
    supported = SupportedLevels.seen_in(augmented.boards)
    trained_on = family_keys(train.boards)
    figures = {}
    for name, kind in other_kinds().items():
        levels, origins = kind.of(~is_among(family_keys(kind.levels.boards), trained_on))
        prefiltered = prefilter(levels.boards, config.prefilter).rejected
        decision = voting.decide(scorer.scores(levels.boards, unsolvable=prefiltered), prefiltered)
        predictions = Predictions(origins, levels.labels, decision.score, decision.accepted, origins)
        figures[name] = measurable(rates(decision.accepted, levels.labels) | predictions.class_rates()) | {
            "levels": len(levels),
            "unsupported": sum(map(bool, supported.warnings(levels.boards))),
            "prefilter_fpr": float(np.mean(~prefiltered[~levels.labels])) if levels.negatives else None,
        }
        if name == "designed":
            figures[name] |= predictions.score_figures()
    return figures


def _near_miss_figures(test: Levels, scorer: Scorer, voting: Voting, config: Config) -> dict[str, Any]:
    """Test levels beside twins that differ in one square and have the other verdict, both solver-labelled."""
    random = np.random.default_rng(config.seed)
    sample = test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]]
    budget = budget_for(is_squad(sample.boards).mean(), config.solver.budget)
    pairs = Levels.concatenate(near_misses(sample, budget, random))
    prefiltered = prefilter(pairs.boards, config.prefilter).rejected
    accepted = voting.decide(scorer.scores(pairs.boards, unsolvable=prefiltered), prefiltered).accepted
    both_right = (accepted == pairs.labels).reshape(2, -1).all(axis=0)
    return (
        rates(accepted, pairs.labels)
        | {"pairs": len(both_right)}
        | proportion("both_right", int(both_right.sum()), len(both_right))
    )
