"""The only stage that scores the test levels. Every choice has been made by now."""

from collections.abc import Iterator

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...bundle.predictor import score_levels
from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import Chunk, write_table
from ...data.own_columns import OwnColumns, joined_header
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Voting
from ...game.board import Boards, Flags
from ...game.fen import to_fens
from ...runtime.files import write_json
from .. import artifacts
from ..config.schema import Config
from ..draws import Distribution
from ..engine.artifact import Artifact, Files
from ..engine.stage import stage
from ..evaluation.leaderboard import leaderboard, ranking_metric, vote_result
from ..evaluation.mistakes import patterns, write_mistakes
from ..evaluation.report import (
    PREFILTER,
    SHIPPED,
    LookalikeSummary,
    Measurement,
    MemberSummary,
    Report,
    ThresholdRule,
    summed_up,
)
from ..evaluation.resemblance import describe_method
from ..evaluation.scored import Scored, save_held_out
from ..evaluation.solver_race import race_the_solver
from ..evaluation.table import ScoredSet, further_sets, measurements, parts_of_the_test
from ..evaluation.warnings import find_warnings
from . import win_rates

_DECISION_RATES = ("recall", "fpr", "precision", "f1")
_DATA: tuple[Artifact, ...] = (
    artifacts.INGESTED,
    artifacts.DISTRIBUTION,
    artifacts.AUGMENTED,
    artifacts.ATTEMPTS,
    artifacts.SKILLS,
    *artifacts.SPLITS.values(),
)
_MODEL = (artifacts.MEMBERS, artifacts.THRESHOLDS, artifacts.VOTE)


@stage(
    settings=["seed", "features", "prefilter", "threshold", "report", "data.target", "data.levels"],
    inputs=[*_DATA, *_MODEL, artifacts.OWN_COLUMNS, *artifacts.WIDENED.values(), artifacts.SCORED_VALIDATION],
    outputs=[
        artifacts.EVALUATION,
        artifacts.PREDICTIONS,
        artifacts.SCORES,
        artifacts.MISTAKES,
        artifacts.METRICS,
        artifacts.PLOTS,
    ],
)
def evaluate(config: Config, files: Files) -> None:
    """Measure the shipped decision and its parts, and draw the plots."""
    if config.data.target == "win_rate":
        win_rates.evaluate(config, files)
        return
    splits = {name: files.read(artifact) for name, artifact in artifacts.SPLITS.items()}
    trained = files.read(artifacts.MEMBERS)
    vote = files.read(artifacts.VOTE)
    thresholds = files.read(artifacts.THRESHOLDS)
    members = summed_up(trained, thresholds.members, vote.voting.member_weights)
    scorer = trained.scorer(config.features)

    validation_levels, test_levels = map(files.read, artifacts.WIDENED.values())
    validation = ScoredSet("the validation levels", validation_levels, files.read(artifacts.SCORED_VALIDATION))
    scored_test = Scored.of(test_levels, len(splits["test"]), scorer, config.prefilter)
    test = ScoredSet("the test levels", test_levels, scored_test)
    held_out = {"validation": validation, "test": test}
    others = parts_of_the_test(test) | further_sets(
        splits["test"], splits["train"], scorer, config.prefilter, config.seed
    )

    by_model = {name: _by_model(levels.scored, members, vote) for name, levels in held_out.items()}
    metric = ranking_metric(validation.scored.labels)
    standings = leaderboard({name: by_model["validation"][name] for name in trained.members}, metric)
    best = standings[0].member
    supported = SupportedLevels.seen_in(files.read(artifacts.AUGMENTED).boards)

    def decide_on_one_core(boards: Boards) -> Flags:
        proofs, scores = score_levels(boards, scorer, config.prefilter, threads=1, even_if_rejected=False)
        return vote.voting.decide(scores, proofs.rejected).accepted

    report = Report(
        **dict(files.read(artifacts.INGESTED)),
        test_hash=splits["test"].digest(),
        splits={name: len(levels) for name, levels in splits.items() if len(levels)},
        features=config.features,
        prefilter=config.prefilter,
        threshold=ThresholdRule(**config.threshold.model_dump() | thresholds.cap._asdict()),
        voting=vote.voting,
        calibration=vote.calibration,
        lookalikes=_lookalikes(files.read(artifacts.DISTRIBUTION)),
        members=members,
        ranked_by=metric,
        leaderboard=standings,
        ensemble=vote_result(by_model["test"][SHIPPED], by_model["test"][best], best, vote.voting, metric),
        mistakes=patterns(test_levels.boards, by_model["test"][SHIPPED]),
        solver_race=race_the_solver(splits["test"], decide_on_one_core) if config.report.solver_race else None,
        level_sets={name: levels.counts(supported) for name, levels in (held_out | others).items()},
        figures=list(_figures(by_model, held_out, others, vote)),
    )
    report = report.model_copy(update={"warnings": find_warnings(report, by_model["validation"])})

    files.write(artifacts.EVALUATION, report)
    write_json(files.path(artifacts.METRICS), report.headline())
    save_held_out(files.path(artifacts.PREDICTIONS), validation.scored, test.scored, list(trained.members))
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *trained.members)
    own = files.read(artifacts.OWN_COLUMNS)
    rows = [_score_rows(name, levels, vote.voting, own) for name, levels in held_out.items()]
    write_table(files.path(artifacts.SCORES), joined_header(header, own.names), rows)
    write_mistakes(
        files.path(artifacts.MISTAKES), test_levels, test.scored, by_model["test"][SHIPPED], list(members), own
    )

    files.clear(artifacts.PLOTS)
    if config.report.plots:
        from ..reporting.plots import draw_plots

        draw_plots(files.path(artifacts.PLOTS), report, by_model["test"], trained, splits["train"])


def _by_model(scored: Scored, members: dict[str, MemberSummary], vote: artifacts.Vote) -> dict[str, Predictions]:
    predictions = {SHIPPED: scored.predictions(vote.voting, vote.calibration)}
    for place, (name, member) in enumerate(members.items()):
        predictions[name] = scored.member_predictions(place, member.threshold)
    return predictions


def _figures(
    by_model: dict[str, dict[str, Predictions]],
    held_out: dict[str, ScoredSet],
    others: dict[str, ScoredSet],
    vote: artifacts.Vote,
) -> Iterator[Measurement]:
    for name, models in by_model.items():
        for model, predictions in models.items():
            yield from measurements(model, name, predictions)
    for rule, voting in vote.by_rule.items() if len(vote.voting.thresholds) > 1 else ():
        predictions = held_out["test"].scored.predictions(voting, vote.calibration)
        yield from measurements(f"{rule} vote", "test", predictions, *_DECISION_RATES)
    for name, levels in others.items():
        predictions = levels.scored.predictions(vote.voting, vote.calibration)
        yield from measurements(SHIPPED, name, predictions, *_DECISION_RATES)
    for name, levels in (held_out | others).items():
        yield from measurements(PREFILTER, name, levels.scored.prefilter_predictions(), *_DECISION_RATES)


def _lookalikes(distribution: Distribution) -> LookalikeSummary:
    edit_share = distribution.edit_share
    made_by = None if edit_share is None else describe_method(edit_share)
    return LookalikeSummary(made_by=made_by, edit_share=edit_share, comparisons=distribution.comparisons)


def _score_rows(split: str, held_out: ScoredSet, voting: Voting, own: OwnColumns) -> Chunk:
    rows = held_out.part(split, held_out.scored.in_split)
    scored = rows.scored
    decision = voting.decide(scored.scores, scored.prefiltered)
    numbers = (scored.labels, np.full(len(scored.labels), split), scored.prefiltered, decision.accepted, decision.score)
    boards = rows.levels.boards
    return [to_fens(boards), *(column.tolist() for column in (*numbers, *scored.scores.T)), *own.of(boards)]
