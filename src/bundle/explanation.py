"""Explains an exported ensemble's prediction for a level. It only runs the ONNX graphs, so it works for any model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..ensemble.prefilter import prefilter
from ..ensemble.voting import Scores
from ..features.board import Table
from ..features.glossary import in_plain_words
from ..features.views import TABLE
from ..game.board import ALL_LETTERS, EMPTY, KIND_NAMES, OBSTACLE, SQUARE_NAMES, Board, Boards, is_black, kind_of
from ..game.fen import parse_fen
from .predictor import Bundle
from .scoring import Scorer

_REFERENCE_LEVELS = 24
_INFLUENCES_SHOWN = 3
_PLAUSIBLE = 0.2
_SMALLEST_CHANGE = 0.0005


@dataclass(frozen=True)
class Influence:
    """A feature or a piece, and how much it changed one model's score for a level."""

    feature: str  # with its value, such as "tight_no_way_in = 2"; for a network, such as "the rook on c4"
    change: float  # what it added to the score
    meaning: str  # `feature` in plain words


@dataclass(frozen=True)
class MemberVote:
    """One ensemble member's vote on a level, with the features or pieces that influenced its score most."""

    member: str
    score: float
    threshold: float
    solvable: bool
    influences: list[Influence]  # largest first


@dataclass(frozen=True)
class Explanation:
    """An ensemble's decision on one level, with the reasons. `probability` is None if the model isn't calibrated."""

    reason: str  # for a rejection; "" if the level is accepted
    warning: str  # set if the models were not trained on this kind of level
    probability: float | None
    votes: list[MemberVote]
    remark: str = ""  # why a level that may well be solvable is rejected
    # A win-rate bundle has these in place of a probability and votes.
    win_rate: float | None = None
    influences: list[Influence] = field(default_factory=list)  # on the win rate, against an ordinary level's


def explain_level(bundle: Bundle, fen: str) -> Explanation:
    """Return the bundle's decision on one compoundFEN, with each member's vote and what moved its score most.

    Example: `explain_level(bundle, "8/8/8/8/8/8/8/Kq6").votes[0].influences`.
    """
    boards = parse_fen(fen, bundle.rules)[np.newaxis]
    judgement = bundle.judge(boards)
    reason = bundle.reasons(boards, judgement)[0]
    warning = bundle.manifest.supported_levels.warnings(boards)[0]
    if bundle.target.learns_from_plays:
        influences = [] if reason else _largest(_win_rate_changes(bundle, boards[0], judgement.scores[0]))
        return Explanation(reason, warning, None, [], "", float(bundle.probability(judgement)[0]), influences)

    by_square = _square_changes(bundle.scorer, boards[0])
    votes = []
    for index, member in enumerate(bundle.manifest.members):
        changes = by_square[index]
        if member.view == TABLE:
            references = bundle.generator.generate(_REFERENCE_LEVELS, seed=0)
            changes = _feature_changes(bundle, partial(bundle.scorer.score_table, index), boards[0], references)
        score = float(judgement.scores[0, index])
        votes.append(MemberVote(member.name, score, member.threshold, score > member.threshold, _largest(changes)))
    probability = float(bundle.probability(judgement)[0]) if bundle.manifest.calibration else None
    is_outvoted = not (judgement.decision.accepted[0] or judgement.proofs.rejected[0])
    return Explanation(
        reason=reason,
        warning=warning,
        probability=probability,
        votes=votes,
        remark=_why_doubt_rejects(bundle, probability) if is_outvoted and probability else "",
    )


def _why_doubt_rejects(bundle: Bundle, probability: float) -> str:
    if probability < _PLAUSIBLE:
        return ""
    if all(bundle.manifest.voting.proves or [False]):
        return "It may well be solvable, but this bundle accepts only the levels that its player wins."
    return (
        f"It may well be solvable, but about {1 - probability:.0%} of the levels that look like it are not. This "
        f"bundle is tuned to accept only 1 in {1 / bundle.manifest.max_fpr:,.0f} unsolvable levels, so it gives up "
        "those that it isn't sure of. Only a search can settle it."
    )


def _win_rate_changes(bundle: Bundle, board: Board, own_scores: Scores) -> dict[str, float]:
    """Return each feature's contribution to the predicted win rate. Members that don't use features are held fixed."""
    calibration = bundle.manifest.calibration
    assert calibration is not None

    def win_rates(table: Table) -> Scores:
        scores = np.tile(own_scores, (len(table), 1))
        for index, member in enumerate(bundle.manifest.members):
            if member.view == TABLE:
                scores[:, index] = bundle.scorer.score_table(index, table)
        return calibration.probability(scores, np.zeros(len(table), np.bool_))

    candidates = bundle.generator.generate(10 * _REFERENCE_LEVELS, seed=0)
    solvable_first = np.argsort(prefilter(candidates, "solver").rejected, kind="stable")
    return _feature_changes(bundle, win_rates, board, candidates[solvable_first[:_REFERENCE_LEVELS]])


def _feature_changes(
    bundle: Bundle, score: Callable[[Table], Scores], board: Board, ordinary: Boards
) -> dict[str, float]:
    """Estimate each feature's Shapley value for `board`, with the `ordinary` boards as the baseline.

    Each baseline's features are replaced by `board`'s in a random order, and the changes in score are averaged.
    """
    features = bundle.scorer.features
    row = features.table(board[np.newaxis])[0]
    references = features.table(ordinary)
    columns = np.tile(np.arange(len(row)), (len(references), 1))
    turns = np.random.default_rng(0).permuted(columns, axis=1)  # [reference, column]: when that column changes
    has_changed = turns[:, np.newaxis] < np.arange(len(row) + 1)[:, np.newaxis]  # [reference, step, column]
    blends = np.where(has_changed, row, references[:, np.newaxis])
    scores = score(blends.reshape(-1, len(row))).reshape(len(references), -1)
    changes = np.take_along_axis(np.diff(scores, axis=1), turns, axis=1).mean(axis=0)
    return dict(zip(map(_with_value, features.columns, row), changes.tolist(), strict=True))


def _with_value(column: str, value: float) -> str:
    return f"{column} = {ALL_LETTERS[int(value)]}" if column.startswith("cell_") else f"{column} = {value:.3g}"


def _square_changes(scorer: Scorer, board: Board) -> list[dict[str, float]]:
    """Return, for each ensemble member, how much its score falls when each black piece or obstacle is removed."""
    squares = np.flatnonzero(is_black(board) | (board == OBSTACLE))
    boards = np.tile(board, (1 + len(squares), 1))
    boards[1 + np.arange(len(squares)), squares] = EMPTY
    scores = scorer.scores(boards, threads=1)
    things = ["obstacle" if board[square] == OBSTACLE else KIND_NAMES[kind_of(board[square])] for square in squares]
    names = [f"the {thing} on {SQUARE_NAMES[square]}" for thing, square in zip(things, squares, strict=True)]
    return [dict(zip(names, changes, strict=True)) for changes in (scores[0] - scores[1:]).T.tolist()]


def _largest(changes: dict[str, float]) -> list[Influence]:
    names = sorted(changes, key=lambda name: -abs(changes[name]))[:_INFLUENCES_SHOWN]
    noticeable = [name for name in names if abs(changes[name]) >= _SMALLEST_CHANGE]
    return [Influence(name, changes[name], in_plain_words(name)) for name in noticeable]
