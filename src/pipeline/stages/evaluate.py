"""The only stage that scores the test levels. Every choice has been made by now."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...bundle.scoring import Scorer
from ...data.designed import designed_test
from ...data.levels import Levels
from ...data.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.synthesis import near_misses
from ...data.writer import Chunk, write_table
from ...ensemble.metrics import RATES, assess, proportion, rates
from ...ensemble.prefilter import prefilter
from ...ensemble.skill import Answers
from ...ensemble.voting import RULES, Voting
from ...files import write_json
from ...game.fen import to_fens
from ...game.shapes import shape_names
from .. import handoffs as at
from ..answers import save_answers
from ..config import Config
from ..files import Files
from ..race import race_the_solver
from ..reporting.cautions import find_warnings
from ..scored import Scored
from ..stage import stage
from ..standings import class_rates, each_step, leaderboard, own_answers, own_figures
from ..trained import Team

_NEAR_MISS_LEVELS = 2000


@stage(
    settings=["seed", "features", "prefilter", "threshold", "solver.budget", "report.solver_race"],
    inputs=[at.INGESTED, *at.SPLITS.values(), at.FRESH_TEST, at.SCORED_VALIDATION, at.TEAM, at.DECIDER],
    outputs=[at.SCORED_TEST, at.ANSWERS, at.EVALUATION, at.SCORES, at.METRICS, at.DVC_METRICS],
)
def evaluate(config: Config, files: Files) -> None:
    """Measure the decision and each member, and write the figures that the reports show."""
    splits = {name: files.read(handoff) for name, handoff in at.SPLITS.items()}
    team: Team = files.read(at.TEAM)
    members = team.members
    decider = files.read(at.DECIDER)
    voting = decider.chosen
    scorer = team.scorer(config.features)
    held_out = {
        "validation": files.read(at.SCORED_VALIDATION),
        "test": Scored.of(splits["test"], files.read(at.FRESH_TEST), scorer, config.prefilter),
    }

    report: dict[str, Any] = asdict(files.read(at.INGESTED)) | {
        "test_hash": splits["test"].digest(),
        "splits": {name: len(levels) for name, levels in splits.items() if len(levels)},
        "held_out": {name: part.counts for name, part in held_out.items()},
        "features": config.features,
        "prefilter": config.prefilter,
        "threshold": config.threshold.model_dump() | decider.cap._asdict(),
        "voting": asdict(voting),
        "calibration": asdict(decider.calibration),
        "members": {
            name: {"threshold": threshold, "training_rows": member.rows}
            for (name, member), threshold in zip(members.items(), voting.thresholds, strict=True)
        },
    }
    skills = {}
    for name, part in held_out.items():
        split = part.split
        together, apart = own_answers(part, decider.without_prefilter, decider.calibration)
        report[name] = _figures(split, voting)
        report[f"{name}_own"] = own_figures(together)
        approved = part.decision(voting).votes & ~part.prefiltered[:, np.newaxis]
        for index, (member, answers) in enumerate(zip(members, apart, strict=True)):
            report["members"][member][name] = _member_figures(split, index, voting)
            report["members"][member][f"{name}_own"] = own_figures(answers)
            report["members"][member][f"{name}_wide"] = class_rates(approved[:, index], part.labels)
            skills[name, member] = answers.estimate("skill")
    report["leaderboard"] = leaderboard({name: skills["validation", name] for name in members}, report, members)
    report["steps"] = each_step(held_out["test"], voting, decider.without_prefilter)
    report |= _breakdowns(splits["test"], held_out["test"].split, decider)
    report["near_misses"] = _near_miss_figures(splits["test"], scorer, voting, config)
    report["designed"] = _designed_figures(scorer, voting, config)
    report["warnings"] = find_warnings(report, report["threshold"]["max_fpr"])
    if config.report.solver_race:
        report["solver_race"] = race_the_solver(splits["test"], scorer, voting, config.prefilter)

    files.write(at.SCORED_TEST, held_out["test"])
    save_answers(files.path(at.ANSWERS), held_out, list(members), voting, decider.calibration)
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *members)
    rows = [_rows(name, splits[name], part.split, voting) for name, part in held_out.items()]
    write_table(files.path(at.SCORES), header, rows)
    write_json(files.path(at.METRICS), {name: _headline(report, name) for name in held_out})
    # DVC takes any key named "error" for a failure of its own.
    write_json(files.path(at.DVC_METRICS), {name: _headline(report, name, error="error_rate") for name in held_out})
    files.write(at.EVALUATION, report)


def _figures(scored: Scored, voting: Voting) -> dict[str, Any]:
    decision = scored.decision(voting)
    return assess(decision.accepted, decision.score, scored.prefiltered, scored.labels)


def _member_figures(scored: Scored, member: int, voting: Voting) -> dict[str, Any]:
    alone = replace(scored, scores=scored.scores[:, [member]])
    return _figures(alone, Voting("majority", (voting.thresholds[member],)))


def _headline(report: dict[str, Any], split: str, **renamed: str) -> dict[str, float]:
    figures = {renamed.get(rate, rate): report[split][rate] for rate in RATES}
    return figures | {"own_skill": report[f"{split}_own"]["skill"]}


def _breakdowns(levels: Levels, test: Scored, decider: at.Decider) -> dict[str, Any]:
    """The test split by voting rule, by part of the decision and by shape."""
    accepted = test.decision(decider.chosen).accepted
    shapes = shape_names(levels.boards)
    unfiltered = replace(test, prefiltered=np.zeros_like(test.prefiltered))
    return {
        "voting_rules": {rule: rates(test.decision(decider.by_rule[rule]).accepted, test.labels) for rule in RULES},
        "prefilter_alone": rates(~test.prefiltered, test.labels),
        "models_alone": _figures(unfiltered, decider.without_prefilter),
        "by_shape": {
            shape: rates(accepted[shapes == shape], test.labels[shapes == shape])
            for shape in np.unique(shapes).tolist()
        },
    }


def _rows(split: str, levels: Levels, scored: Scored, voting: Voting) -> Chunk:
    decision = scored.decision(voting)
    numbers = (levels.labels, np.full(len(levels), split), scored.prefiltered, decision.accepted, decision.score)
    return [to_fens(levels.boards), *(column.tolist() for column in (*numbers, *scored.scores.T))]


def _designed_figures(scorer: Scorer, voting: Voting, config: Config) -> dict[str, Any]:
    """On the fixed designed test. Neighbours are alike, so the intervals count each neighbourhood as one."""
    levels, origins = designed_test()
    prefiltered = prefilter(levels.boards, config.prefilter).rejected
    decision = voting.decide(scorer.scores(levels.boards), prefiltered)
    answers = Answers(origins, levels.labels, decision.score, decision.accepted)
    figures = rates(decision.accepted, levels.labels) | answers.score_figures()
    for rate in RATES:
        figures |= answers.estimate(rate).as_rate(rate)
    return figures | {"levels": len(levels), "prefilter_fpr": float(np.mean(~prefiltered[~levels.labels]))}


def _near_miss_figures(test: Levels, scorer: Scorer, voting: Voting, config: Config) -> dict[str, Any]:
    """Test levels beside twins that differ in one square and have the other verdict, both solver-labelled."""
    random = np.random.default_rng(config.seed)
    sample = test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]]
    pairs = Levels.concatenate(near_misses(sample, config.solver.budget, random))
    prefiltered = prefilter(pairs.boards, config.prefilter).rejected
    accepted = voting.decide(scorer.scores(pairs.boards), prefiltered).accepted
    both_right = (accepted == pairs.labels).reshape(2, -1).all(axis=0)
    return (
        rates(accepted, pairs.labels)
        | {"pairs": len(both_right)}
        | proportion("both_right", int(both_right.sum()), len(both_right))
    )
