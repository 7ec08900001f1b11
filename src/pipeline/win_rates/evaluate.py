"""Fits a win-rate ensemble's member weights on the validation attempts, and evaluates it on the test attempts."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import Chunk, write_table
from ...data.levels import Levels
from ...data.own_columns import OwnColumns, joined_header
from ...data.plays import Attempts
from ...ensemble.metrics import metrics_of
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Calibration, Scores
from ...ensemble.win_rates import ONE_RATE, baselines, fit_win_rates, measures_of
from ...game.board import Flags
from ...game.fen import to_fens
from ...runtime.files import write_json
from .. import layout
from ..config.schema import Config
from ..evaluation.leaderboard import gain_over, leaderboard, vote_result
from ..evaluation.report import SHIPPED, LevelCounts, WinRateReport, measurements, summed_up, without_a_vote
from ..evaluation.scored import RatedAttempts, Scored
from ..reporting.page import render
from ..reporting.plotter import start_drawing
from ..reporting.score_plots import win_rates_against_observed
from ..reporting.summary import Evaluation, show
from ..steps.findings import about_the_run
from ..steps.ingest import IngestedData
from ..steps.scoring import scored
from ..training.trained import TrainedMembers
from ..workspace import Workspace
from .attempts import WinRateDataset
from .causes import what_makes_levels_hard
from .summary import against_the_best_member, ranking_table, summarise

_RANKED_BY = "rmse"


@dataclass(frozen=True)
class WinRateTuning:
    """The fitted calibrations that turn members' scores into win rates, for the ensemble and for each member alone."""

    validation: Scored  # the scores that it was fitted to
    calibration: Calibration
    of_each_member: list[Calibration]  # for the report to measure each member alone


def tune(config: Config, dataset: WinRateDataset, members: TrainedMembers, workspace: Workspace) -> WinRateTuning:
    """Fit the members' weights on the validation attempts. A win-rate model needs no threshold."""
    workspace.begin("tune")
    validation = scored(dataset.validation, len(dataset.validation), members, config, workspace)
    scores = validation.scores[~validation.prefiltered]
    attempts = dataset.attempts.on(dataset.validation.boards[~validation.prefiltered])
    alone = [fit_win_rates(scores[:, [member]], attempts, dataset.skills) for member in range(scores.shape[1])]
    return WinRateTuning(validation, fit_win_rates(scores, attempts, dataset.skills), alone)


def evaluate(
    config: Config,
    data: IngestedData,
    dataset: WinRateDataset,
    members: TrainedMembers,
    tuning: WinRateTuning,
    workspace: Workspace,
) -> Evaluation:
    """Evaluate the ensemble, each member and the baselines on held-out win rates, and write the report and tables."""
    workspace.begin("evaluate")
    test = scored(dataset.test, len(dataset.test), members, config, workspace)
    held_out = Levels.concatenate([dataset.validation, dataset.test])
    is_test = np.arange(len(held_out)) >= len(dataset.validation)
    scores = np.concatenate([tuning.validation.scores, test.scores])
    is_solvable = ~np.concatenate([tuning.validation.prefiltered, test.prefiltered])
    win_rates = tuning.calibration.probability(scores, ~is_solvable)

    attempts = dataset.attempts.on(held_out.boards[is_solvable])
    log_odds = {SHIPPED: tuning.calibration.log_odds(scores[is_solvable])}
    for place, name in enumerate(members.members):
        log_odds[name] = tuning.of_each_member[place].log_odds(scores[is_solvable][:, [place]])
    measures = [workspace.cache(measures_of, each.boards) for each in (dataset.learned, attempts)]
    rivals = baselines(dataset.learned, *measures)
    rated = RatedAttempts.of(attempts, is_test[is_solvable], log_odds | rivals)
    on_validation = {model: rated.predictions(model, "validation") for model in log_odds | rivals}
    on_test = {model: rated.predictions(model, "test") for model in log_odds | rivals}

    standings = leaderboard({name: on_validation[name] for name in members.members}, _RANKED_BY)
    best = standings[0].member
    supported = dataset.supported
    about = about_the_run(config, data, dataset, members, workspace)
    about["warnings"] += data.readings[0].warnings
    vote = vote_result(on_test[SHIPPED], on_test[best], best, without_a_vote(len(standings)), _RANKED_BY)
    report = WinRateReport(
        **about,
        calibration=tuning.calibration,
        members=summed_up(members, tuning.calibration.weights),
        ranked_by=_RANKED_BY,
        leaderboard=standings,
        ensemble=vote.model_copy(update={"verdict": against_the_best_member(vote)}) if vote.verdict else vote,
        gain_over={name: gain_over(_RANKED_BY, on_test[SHIPPED], on_test[name]) for name in rivals},
        causes=what_makes_levels_hard(attempts, log_odds[SHIPPED], win_rates[is_solvable]),
        level_sets={split: _counts(split, rated.attempts(split), supported) for split in ("validation", "test")},
        players=len(dataset.skills),
        reading=data.readings[0].findings,
        figures=[
            figure
            for split, models in (("validation", on_validation), ("test", on_test))
            for model, predictions in models.items()
            for figure in measurements(model, split, predictions)
        ],
    )
    result = summarise(report)
    show(result.lines(), report.warnings)

    rated.save(workspace.root / layout.PREDICTIONS)
    all_attempts = dataset.attempts.on(held_out.boards)
    table = _table(held_out, is_test, win_rates, all_attempts, tuning.calibration.log_odds(scores))
    _write_tables(workspace.root, table, held_out, data.own_columns)
    write_json(workspace.root / layout.METRICS, report.headline())
    plots = {"win_rates": partial(win_rates_against_observed, on_test[SHIPPED], on_test[ONE_RATE])}
    wait_for_plots = start_drawing(plots if config.report.plots else {}, workspace.cache)
    template = Path(__file__).with_name("report.html")
    page = partial(
        render, template, report, result=result, ranking=ranking_table(report), metric_names=metrics_of("win_rate")
    )
    return Evaluation(report, result, wait_for_plots, page)


def _counts(split: str, attempts: Attempts, supported: SupportedLevels) -> LevelCounts:
    return LevelCounts(
        description=f"the solvable {split} levels",
        levels=len(attempts),
        unsolvable=0,
        hard_negatives=0,
        unsupported=int(supported.lacks(attempts.boards).sum()),
        attempts=len(attempts.won),
    )


def _table(
    levels: Levels, is_test: Flags, win_rates: Scores, attempts: Attempts, log_odds: Scores
) -> dict[str, np.ndarray]:
    """Return the columns of scores.csv."""
    expected = Predictions.of_win_rates(attempts, log_odds).probabilities * attempts.counts
    return {
        FEN_COLUMN: np.array(to_fens(levels.boards)),
        LABEL_COLUMN: levels.labels,
        "split": np.where(is_test, "test", "validation"),
        "winRate": win_rates.round(6),
        "attempts": attempts.counts,
        "wins": attempts.total(attempts.won).astype(int),
        "expectedWins": np.where(win_rates > 0, expected, 0).round(2),  # for the players who made those attempts
    }


def _write_tables(root: Path, table: dict[str, np.ndarray], levels: Levels, own: OwnColumns) -> None:
    """Write scores.csv, and mistakes.csv for test levels whose wins were mispredicted by over 2 standard errors."""

    def chunk(rows: np.ndarray) -> Chunk:
        return [*(column[rows].tolist() for column in table.values()), *own.of(levels.boards[rows])]

    variances = table["expectedWins"] * (1 - table["expectedWins"] / table["attempts"])
    surprises = abs(table["wins"] - table["expectedWins"]) / np.sqrt(variances + 0.25)
    wrong = np.flatnonzero((surprises > 2) & (table["split"] == "test"))
    header = joined_header(list(table), own.names)
    write_table(root / layout.SCORES, header, [chunk(np.arange(len(levels)))])
    write_table(root / layout.MISTAKES, header, [chunk(wrong[np.argsort(-surprises[wrong])])])
