"""The only stage that scores the test levels. Every choice has been made by now."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...bundle.scoring import Scorer
from ...data.designed import Neighbourhoods
from ...data.labelling import budget_for
from ...data.levels import Levels
from ...data.probes import probe_sets
from ...data.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.synthesis import near_misses
from ...data.writer import Chunk, write_table
from ...ensemble.metrics import RATES, assess, measurable, proportion, rates
from ...ensemble.prefilter import prefilter
from ...ensemble.skill import LOW_FPR_RECALL, Answers
from ...ensemble.voting import RULES, Voting
from ...files import write_json
from ...game.board import Flags, is_squad
from ...game.fen import to_fens
from ...game.shapes import shape_names
from ...game.symmetry import family_keys, is_among
from .. import handoffs as at
from ..answers import save_answers
from ..config import Config
from ..files import Files
from ..race import race_the_solver
from ..reporting.cautions import find_warnings
from ..resemblance import describe_method
from ..scored import Scored
from ..stage import stage
from ..standings import Standings, each_step, ensemble_row, leaderboard, standings_of
from ..trained import Team

_NEAR_MISS_LEVELS = 2000
_ABOUT_THE_DATA = (at.INGESTED, at.DISTRIBUTION, at.AUGMENTED)
_FRESH_TEST = (at.FRESH_TEST, at.FRESH_ORIGINS["test"])


@stage(
    settings=["seed", "features", "prefilter", "threshold", "solver.budget", "report.solver_race", "report.rank_by"],
    inputs=[*_ABOUT_THE_DATA, *at.SPLITS.values(), *_FRESH_TEST, at.SCORED_VALIDATION, at.TEAM, at.DECIDER],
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
    fresh_test = Neighbourhoods(files.read(at.FRESH_TEST), files.read(at.FRESH_ORIGINS["test"]).families)
    held_out = {
        "validation": files.read(at.SCORED_VALIDATION),
        "test": Scored.of(splits["test"], fresh_test, scorer, config.prefilter),
    }

    report: dict[str, Any] = asdict(files.read(at.INGESTED)) | {
        "test_hash": splits["test"].digest(),
        "splits": {name: len(levels) for name, levels in splits.items() if len(levels)},
        "held_out": {name: part.counts for name, part in held_out.items()},
        "features": config.features,
        "prefilter": config.prefilter,
        "threshold": config.threshold.model_dump() | decider.cap._asdict() | {"behind_prefilter": True},
        "voting": asdict(voting),
        "calibration": asdict(decider.calibration),
        "members": {
            name: {"threshold": threshold, "training_rows": member.rows}
            for (name, member), threshold in zip(members.items(), voting.thresholds, strict=True)
        },
    }
    for name, part in held_out.items():
        split = part.split
        report[name] = _figures(split, voting)
        for index, member in enumerate(members):
            report["members"][member][name] = _member_figures(split, index, voting)
    _add_standings(report, held_out, team, decider, config.report.rank_by)
    report |= _breakdowns(splits["test"], held_out["test"].split, decider)
    report["near_misses"] = _near_miss_figures(splits["test"], scorer, voting, config)
    report["other_kinds"] = _probe_figures(scorer, voting, config, splits["train"], files.read(at.AUGMENTED))
    report["designed"] = report["other_kinds"]["designed"]
    report["lookalikes"] = _lookalikes(files.read(at.DISTRIBUTION))
    report["looser_caps"] = [_at_another_cap(held_out["test"], *each) for each in decider.looser]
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


def _add_standings(
    report: dict[str, Any], held_out: dict[str, Scored], team: Team, decider: at.Decider, rank_by: str
) -> None:
    """Add the figures that are for a split together with its fresh levels."""
    voting = decider.chosen
    ensemble: Standings = {}
    members: dict[str, Standings] = {name: {} for name in team.members}
    for split, scored in held_out.items():
        ensemble[split], apart = standings_of(scored, voting, decider.without_prefilter, decider.calibration)
        report |= ensemble[split].figures(split)
        for name, standing in zip(members, apart, strict=True):
            members[name][split] = standing
            report["members"][name] |= standing.figures(split)
    report["ranked_by"] = rank_by
    report["leaderboard"] = leaderboard(members, team.members, voting, rank_by)
    best = report["leaderboard"][0]["member"]
    report["ensemble"] = ensemble_row(ensemble, members[best], best, voting, rank_by)
    report["steps"] = each_step(held_out["test"], ensemble["test"])


def _lookalikes(distribution: at.Distribution) -> dict[str, Any]:
    edit_share = distribution.edit_share
    return {
        "made_by": None if edit_share is None else describe_method(edit_share),
        "edit_share": edit_share,
        "comparisons": list(map(asdict, distribution.comparisons)),
    }


def _at_another_cap(test: Scored, max_fpr: float, voting: Voting) -> dict[str, Any]:
    return {"max_fpr": max_fpr, "test_wide": test.shipped(voting).class_rates(), "test": _figures(test.split, voting)}


def _figures(scored: Scored, voting: Voting) -> dict[str, Any]:
    decision = scored.decision(voting)
    return measurable(assess(decision.accepted, decision.score, scored.prefiltered, scored.labels))


def _member_figures(scored: Scored, member: int, voting: Voting) -> dict[str, Any]:
    alone = replace(scored, scores=scored.scores[:, [member]])
    return _figures(alone, Voting("majority", (voting.thresholds[member],)))


def _headline(report: dict[str, Any], split: str, **renamed: str) -> dict[str, float]:
    figures = {renamed.get(rate, rate): report[split][rate] for rate in RATES}
    return figures | {
        "own_skill": report[f"{split}_own"]["skill"],
        LOW_FPR_RECALL: report[f"{split}_wide"][LOW_FPR_RECALL],
    }


def _breakdowns(levels: Levels, test: Scored, decider: at.Decider) -> dict[str, Any]:
    """The test split by voting rule, by part of the decision and by shape."""
    accepted = test.decision(decider.chosen).accepted
    shapes = shape_names(levels.boards)
    unfiltered = replace(test, prefiltered=np.zeros_like(test.prefiltered))
    return {
        "voting_rules": {rule: _rates(test.decision(decider.by_rule[rule]).accepted, test.labels) for rule in RULES},
        "prefilter_alone": _rates(~test.prefiltered, test.labels),
        "models_alone": _figures(unfiltered, decider.without_prefilter),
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


def _probe_figures(scorer: Scorer, voting: Voting, config: Config, train: Levels, augmented: Levels) -> dict[str, Any]:
    """Measure each fixed set, less any level that the training split happens to hold."""
    supported = SupportedLevels.seen_in(augmented.boards)
    trained_on = family_keys(train.boards)
    figures = {}
    for name, probe in probe_sets().items():
        levels, origins = probe.of(~is_among(family_keys(probe.levels.boards), trained_on))
        prefiltered = prefilter(levels.boards, config.prefilter).rejected
        decision = voting.decide(scorer.scores(levels.boards), prefiltered)
        answers = Answers(origins, levels.labels, decision.score, decision.accepted, origins)
        figures[name] = measurable(rates(decision.accepted, levels.labels) | answers.class_rates()) | {
            "levels": len(levels),
            "unsupported": sum(map(bool, supported.warnings(levels.boards))),
            "prefilter_fpr": float(np.mean(~prefiltered[~levels.labels])) if levels.negatives else None,
        }
        if name == "designed":
            figures[name] |= answers.score_figures()
    return figures


def _near_miss_figures(test: Levels, scorer: Scorer, voting: Voting, config: Config) -> dict[str, Any]:
    """Test levels beside twins that differ in one square and have the other verdict, both solver-labelled."""
    random = np.random.default_rng(config.seed)
    sample = test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]]
    budget = budget_for(is_squad(sample.boards).mean(), config.solver.budget)
    pairs = Levels.concatenate(near_misses(sample, budget, random))
    prefiltered = prefilter(pairs.boards, config.prefilter).rejected
    accepted = voting.decide(scorer.scores(pairs.boards), prefiltered).accepted
    both_right = (accepted == pairs.labels).reshape(2, -1).all(axis=0)
    return (
        rates(accepted, pairs.labels)
        | {"pairs": len(both_right)}
        | proportion("both_right", int(both_right.sum()), len(both_right))
    )
