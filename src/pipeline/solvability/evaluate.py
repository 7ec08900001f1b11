"""Evaluates a solvability model. This is the only step that scores the test levels, and it runs after all tuning."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import Chunk, write_table
from ...data.own_columns import OwnColumns, joined_header
from ...ensemble.metrics import confusion_counts
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Voting
from ...features.sets import find_features
from ...game.fen import to_fens
from ...runtime.files import write_json
from .. import layout
from ..config.schema import Config
from ..evaluation.leaderboard import leaderboard, ranking_metric, vote_result
from ..evaluation.report import (
    PREFILTER,
    SHIPPED,
    Measurement,
    SolvabilityReport,
    ThresholdRule,
    measurements,
    summed_up,
)
from ..evaluation.scored import save_held_out
from ..reporting.plotter import start_drawing
from ..reporting.summary import Evaluation, show
from ..steps.findings import about_the_run
from ..steps.ingest import IngestedData
from ..training.trained import TrainedMembers
from ..workspace import Workspace
from . import summary
from .augment import SolvabilityDataset
from .level_sets import ScoredSet, level_sets
from .mistakes import patterns, write_mistakes
from .operating_points import OperatingPoint, operating_points
from .page import page_of
from .plots import choose_plots
from .solver_race import race_the_solver
from .tune import Tuning
from .warnings import find_warnings

_DECISION_RATES = ("recall", "fpr", "precision", "f1")


def evaluate(
    config: Config,
    data: IngestedData,
    dataset: SolvabilityDataset,
    members: TrainedMembers,
    tuning: Tuning,
    workspace: Workspace,
) -> Evaluation:
    """Measure the shipped decision and each member, print the result, write the tables, and start on the plots."""
    workspace.begin("evaluate")
    sets = level_sets(config, dataset, members, tuning.validation, workspace)
    on_validation = _by_model(sets["validation"], members, tuning)
    on_test = _by_model(sets["test"], members, tuning)
    ranked_by = ranking_metric(dataset.validation.labels)
    standings = leaderboard({name: on_validation[name] for name in members.members}, ranked_by)
    best = standings[0].member
    supported = dataset.supported
    race = None
    if config.report.solver_race:
        scorer = members.scorer(find_features(config.features))
        race = race_the_solver(dataset.splits.test, scorer, config.prefilter, tuning.voting, config.rule_set)

    report = SolvabilityReport(
        **about_the_run(config, data, dataset, members, workspace),
        threshold=ThresholdRule(**config.threshold.model_dump() | tuning.cap._asdict()),
        voting=tuning.voting,
        calibration=tuning.calibration,
        lookalikes=dataset.lookalikes,
        members=summed_up(members, tuning.voting.member_weights, tuning.member_thresholds),
        ranked_by=ranked_by,
        leaderboard=standings,
        ensemble=vote_result(on_test[SHIPPED], on_test[best], best, tuning.voting, ranked_by),
        added_to_training=dataset.added,
        augmented_rows=len(dataset.train),
        confusion=confusion_counts(on_test[SHIPPED]),
        solvable_weight=sets["test"].scored.truth.solvable_weight,
        mistakes=patterns(dataset.test.boards, on_test[SHIPPED]),
        solver_race=race,
        level_sets={name: each.counts(supported) for name, each in sets.items()},
        figures=list(_figures({"validation": on_validation, "test": on_test}, sets, tuning)),
    )
    report = report.model_copy(update={"warnings": find_warnings(report, on_validation) + report.warnings})

    result = summary.summarise(report)
    show(result.lines(), report.warnings)

    plots = choose_plots(report, on_test, members, dataset.splits.train, workspace) if config.report.plots else {}
    wait_for_plots = start_drawing(plots, workspace.cache)
    write_json(workspace.root / layout.METRICS, report.headline())
    _write_tables(workspace.root, sets, on_test[SHIPPED], list(members.members), tuning.voting, data.own_columns)
    points = operating_points(tuning, workspace)
    write_table(workspace.root / layout.OPERATING_POINTS, OperatingPoint._fields, [list(zip(*points, strict=True))])
    page = page_of(report, points, sets["test"], on_test[SHIPPED], members)
    return Evaluation(report, result, wait_for_plots, page)


def _by_model(levels: ScoredSet, members: TrainedMembers, tuning: Tuning) -> dict[str, Predictions]:
    """Return the final ensemble's predictions and those of each member alone, by name."""
    predictions = {SHIPPED: levels.scored.predictions(tuning.voting, tuning.calibration)}
    for place, name in enumerate(members.members):
        predictions[name] = levels.scored.member_predictions(place, tuning.member_thresholds[place])
    return predictions


def _figures(
    held_out: dict[str, dict[str, Predictions]], sets: dict[str, ScoredSet], tuning: Tuning
) -> Iterator[Measurement]:
    """Yield each model's validation and test metrics, and the main metrics for other voting rules and level sets."""
    for name, models in held_out.items():
        for model, predictions in models.items():
            yield from measurements(model, name, predictions)
    if len(tuning.member_thresholds) > 1:
        for rule, voting in tuning.by_rule.items():
            predictions = sets["test"].scored.predictions(voting, tuning.calibration)
            yield from measurements(f"{rule} vote", "test", predictions, *_DECISION_RATES)
    for name, levels in sets.items():
        if name not in held_out:
            predictions = levels.scored.predictions(tuning.voting, tuning.calibration)
            yield from measurements(SHIPPED, name, predictions, *_DECISION_RATES)
        yield from measurements(PREFILTER, name, levels.scored.prefilter_predictions(), *_DECISION_RATES)


def _write_tables(
    root: Path, sets: dict[str, ScoredSet], shipped: Predictions, members: list[str], voting: Voting, own: OwnColumns
) -> None:
    validation, test = sets["validation"], sets["test"]
    save_held_out(root / layout.PREDICTIONS, validation.scored, test.scored, members)
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *members)
    rows = [_score_rows(split, sets[split], voting, own) for split in ("validation", "test")]
    write_table(root / layout.SCORES, joined_header(header, own.names), rows)
    write_mistakes(root / layout.MISTAKES, test.levels, test.scored, shipped, members, own)


def _score_rows(split: str, held_out: ScoredSet, voting: Voting, own: OwnColumns) -> Chunk:
    rows = held_out.part(split, held_out.scored.in_split)
    scored = rows.scored
    decision = voting.decide(scored.scores, scored.prefiltered)
    numbers = (scored.labels, np.full(len(scored.labels), split), scored.prefiltered, decision.accepted, decision.score)
    boards = rows.levels.boards
    return [to_fens(boards), *(column.tolist() for column in (*numbers, *scored.scores.T)), *own.of(boards)]
