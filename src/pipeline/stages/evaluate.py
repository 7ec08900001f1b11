"""The only stage that scores the test split. Every choice has been made by now."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.synthesis import near_misses
from ...data.writer import Chunk, write_table
from ...ensemble.metrics import RATES, assess, is_clearly_over, proportion, rates
from ...ensemble.prefilter import prefilter
from ...ensemble.voting import RULES, Decision, Scores, Voting
from ...files import read_json, write_arrays, write_json
from ...game.board import Flags
from ...game.fen import to_fens
from ...game.shapes import shape_names
from .. import layout
from ..config import Config
from ..layout import Files
from ..race import race_the_solver
from .decide import MODELS_ALONE, load_votings, scored_validation
from .prepare import SPLIT_FILES
from .train import load_scorer

_NEAR_MISS_LEVELS = 2000


class _Scored(NamedTuple):
    scores: Scores
    prefiltered: Flags
    labels: Flags

    def decision(self, voting: Voting) -> Decision:
        return voting.decide(self.scores, self.prefiltered)

    def figures(self, voting: Voting) -> dict[str, Any]:
        decision = self.decision(voting)
        return assess(decision.accepted, decision.score, self.prefiltered, self.labels)

    def member_figures(self, member: int, threshold: float) -> dict[str, Any]:
        return self._replace(scores=self.scores[:, [member]]).figures(Voting("majority", (threshold,)))


def evaluate(config: Config, files: Files) -> None:
    splits = {name: Levels.load(files[file]) for name, file in SPLIT_FILES.items()}
    members, votings = read_json(files[layout.FITTED])["members"], load_votings(files)
    voting, scorer = votings[config.voting], load_scorer(config, files)
    test = _score(splits["test"], scorer, config)
    scored = {"validation": _Scored(*scored_validation(config, files)[:3]), "test": test}
    decision, shapes = test.decision(voting), shape_names(splits["test"].boards)

    report = read_json(files[layout.INGESTED]) | {
        "test_hash": splits["test"].digest(),
        "splits": {name: len(levels) for name, levels in splits.items() if len(levels)},
        "features": config.features,
        "prefilter": config.prefilter,
        "threshold": config.threshold.model_dump(),
        "voting": asdict(voting),
        **{name: part.figures(voting) for name, part in scored.items()},
        "members": {
            member: {"threshold": threshold, "training_rows": members[member]["rows"]}
            | {name: part.member_figures(index, threshold) for name, part in scored.items()}
            for index, (member, threshold) in enumerate(zip(members, voting.thresholds, strict=True))
        },
        "voting_rules": {rule: rates(test.decision(votings[rule]).accepted, test.labels) for rule in RULES},
        "prefilter_alone": rates(~test.prefiltered, test.labels),
        "models_alone": test._replace(prefiltered=np.zeros_like(test.prefiltered)).figures(votings[MODELS_ALONE]),
        "by_shape": {
            shape: rates(decision.accepted[shapes == shape], test.labels[shapes == shape])
            for shape in np.unique(shapes).tolist()
        },
        "near_misses": _near_miss_figures(splits["test"], scorer, voting, config),
    }
    report["warnings"] = find_warnings(report, config.threshold.max_fpr)
    if config.report.solver_race:
        report["solver_race"] = race_the_solver(splits["test"], scorer, voting, config.prefilter)

    write_arrays(files[layout.TEST_SCORES], members=test.scores, prefiltered=test.prefiltered, **decision._asdict())
    header = (FEN_COLUMN, LABEL_COLUMN, "split", "prefiltered", "accepted", "mean_score", *members)
    write_table(files[layout.SCORES], header, [_rows(name, splits[name], scored[name], voting) for name in scored])
    write_json(files[layout.METRICS], {name: {rate: report[name][rate] for rate in RATES} for name in scored})
    write_json(files[layout.EVALUATION], report)


def _score(levels: Levels, scorer: Scorer, config: Config) -> _Scored:
    return _Scored(scorer.scores(levels.boards), prefilter(levels.boards, config.prefilter).rejected, levels.labels)


def _rows(split: str, levels: Levels, scored: _Scored, voting: Voting) -> Chunk:
    decision = scored.decision(voting)
    numbers = (levels.labels, np.full(len(levels), split), scored.prefiltered, decision.accepted, decision.score)
    return [to_fens(levels.boards), *(column.tolist() for column in (*numbers, *scored.scores.T))]


def _near_miss_figures(test: Levels, scorer: Scorer, voting: Voting, config: Config) -> dict[str, Any]:
    """Test levels beside twins that differ in one square and have the other verdict, both solver-labelled."""
    random = np.random.default_rng(config.seed)
    pairs = Levels.concatenate(
        near_misses(test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]], config.solver.budget, random)
    )
    accepted = _score(pairs, scorer, config).decision(voting).accepted
    both_right = (accepted == pairs.labels).reshape(2, -1).all(axis=0)
    return (
        rates(accepted, pairs.labels)
        | {"pairs": len(both_right)}
        | proportion("both_right", int(both_right.sum()), len(both_right))
    )


def find_warnings(report: dict[str, Any], max_fpr: float) -> list[str]:
    warnings, test, validation = [], report["test"], report["validation"]
    if is_clearly_over(test, max_fpr):
        low, high = test["fpr_interval"]
        warnings.append(
            f"The test FPR of {test['fpr']:.2%} ({low:.2%} to {high:.2%}) is clearly above its cap of {max_fpr:.2%}."
        )
    negatives = validation["false_positives"] + validation["true_negatives"]
    if negatives * max_fpr < 1:
        warnings.append(f"{negatives} unsolvable validation levels are too few to tune for an FPR of {max_fpr:.2%}.")
    return warnings
