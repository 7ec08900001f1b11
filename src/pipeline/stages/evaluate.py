"""The only stage that scores the test levels. Every choice has been made by now."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.synthesis import near_misses
from ...data.writer import Chunk, write_table
from ...ensemble.metrics import RATES, assess, proportion, rates
from ...ensemble.prefilter import prefilter
from ...ensemble.voting import RULES, Calibration, Voting
from ...files import read_json, write_json
from ...game.fen import to_fens
from ...game.shapes import shape_names
from .. import layout
from ..answers import save_answers
from ..config import Config
from ..layout import Files
from ..race import race_the_solver
from ..reporting.cautions import find_warnings
from ..scored import Scored
from ..standings import class_rates, each_step, leaderboard, own_answers, own_figures
from .decide import MODELS_ALONE, load_cap, load_votings
from .prepare import SPLIT_FILES
from .train import load_scorer

_NEAR_MISS_LEVELS = 2000


def evaluate(config: Config, files: Files) -> None:
    """Measure the decision and each member, and write the figures that the reports show."""
    splits = {name: Levels.load(files[file]) for name, file in SPLIT_FILES.items()}
    members = read_json(files[layout.FITTED])["members"]
    votings = load_votings(files)
    voting = votings[config.voting]
    calibration = Calibration(**read_json(files[layout.PROBABILITY]))
    scorer = load_scorer(config, files)
    held_out = {
        "validation": Scored.load(files[layout.WIDE_VALIDATION]),
        "test": Scored.of(splits["test"], Levels.load(files[layout.FRESH_TEST]), scorer, config.prefilter),
    }

    report = read_json(files[layout.INGESTED]) | {
        "test_hash": splits["test"].digest(),
        "splits": {name: len(levels) for name, levels in splits.items() if len(levels)},
        "held_out": {name: part.counts for name, part in held_out.items()},
        "features": config.features,
        "prefilter": config.prefilter,
        "threshold": config.threshold.model_dump() | load_cap(files)._asdict(),
        "voting": asdict(voting),
        "calibration": asdict(calibration),
        "members": {
            name: {"threshold": threshold, "training_rows": member["rows"]}
            for (name, member), threshold in zip(members.items(), voting.thresholds, strict=True)
        },
    }
    skills = {}
    for name, part in held_out.items():
        split = part.split
        together, apart = own_answers(part, votings[MODELS_ALONE], calibration)
        report[name] = _figures(split, voting)
        report[f"{name}_own"] = own_figures(together)
        approved = part.decision(voting).votes & ~part.prefiltered[:, np.newaxis]
        for index, (member, answers) in enumerate(zip(members, apart, strict=True)):
            report["members"][member][name] = _member_figures(split, index, voting)
            report["members"][member][f"{name}_own"] = own_figures(answers)
            report["members"][member][f"{name}_wide"] = class_rates(approved[:, index], part.labels)
            skills[name, member] = answers.estimate("skill")
    report["leaderboard"] = leaderboard({name: skills["validation", name] for name in members}, report, members)
    report["steps"] = each_step(held_out["test"], voting, votings[MODELS_ALONE])
    report |= _breakdowns(splits["test"], held_out["test"].split, votings, voting)
    report["near_misses"] = _near_miss_figures(splits["test"], scorer, voting, config)
    report["warnings"] = find_warnings(report, report["threshold"]["max_fpr"])
    if config.report.solver_race:
        report["solver_race"] = race_the_solver(splits["test"], scorer, voting, config.prefilter)

    held_out["test"].save(files[layout.TEST_SCORES])
    save_answers(files[layout.ANSWERS], held_out, list(members), voting, calibration)
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *members)
    rows = [_rows(name, splits[name], part.split, voting) for name, part in held_out.items()]
    write_table(files[layout.SCORES], header, rows)
    write_json(files[layout.METRICS], {name: _headline(report, name) for name in held_out})
    write_json(files[layout.EVALUATION], report)


def _figures(scored: Scored, voting: Voting) -> dict[str, Any]:
    decision = scored.decision(voting)
    return assess(decision.accepted, decision.score, scored.prefiltered, scored.labels)


def _member_figures(scored: Scored, member: int, voting: Voting) -> dict[str, Any]:
    alone = replace(scored, scores=scored.scores[:, [member]])
    return _figures(alone, Voting("majority", (voting.thresholds[member],)))


def _headline(report: dict[str, Any], split: str) -> dict[str, float]:
    return {rate: report[split][rate] for rate in RATES} | {"own_skill": report[f"{split}_own"]["skill"]}


def _breakdowns(levels: Levels, test: Scored, votings: dict[str, Voting], voting: Voting) -> dict[str, Any]:
    """The test split by voting rule, by part of the decision and by shape."""
    accepted = test.decision(voting).accepted
    shapes = shape_names(levels.boards)
    unfiltered = replace(test, prefiltered=np.zeros_like(test.prefiltered))
    return {
        "voting_rules": {rule: rates(test.decision(votings[rule]).accepted, test.labels) for rule in RULES},
        "prefilter_alone": rates(~test.prefiltered, test.labels),
        "models_alone": _figures(unfiltered, votings[MODELS_ALONE]),
        "by_shape": {
            shape: rates(accepted[shapes == shape], test.labels[shapes == shape])
            for shape in np.unique(shapes).tolist()
        },
    }


def _rows(split: str, levels: Levels, scored: Scored, voting: Voting) -> Chunk:
    decision = scored.decision(voting)
    numbers = (levels.labels, np.full(len(levels), split), scored.prefiltered, decision.accepted, decision.score)
    return [to_fens(levels.boards), *(column.tolist() for column in (*numbers, *scored.scores.T))]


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
