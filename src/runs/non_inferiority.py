"""The promotion rule: a new model must be shown to be no worse than the current champion in each main metric.

This is a non-inferiority test. Both models are scored on the same levels, and the whole confidence interval of the new
model's shortfall must lie within a margin. While that is in doubt, more levels are generated, up to a limit.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..bundle.predictor import Bundle
from ..data.draws import Draw, mostly_unsolvable, unsolvable
from ..data.labelling import Labeller, budget_to_measure
from ..ensemble.intervals import Estimate
from ..ensemble.metrics import METRICS, UNSOLVABLE
from ..ensemble.ranking import gain_in
from ..game.generator import LevelSource
from ..game.kernels.bits import Words
from ..game.variants.rule_set import RuleSet
from .scorecards import Scorecard, TestLevels, score

_BATCH_LEVELS = (200_000, 200_000, 400_000)
_SQUAD_COST = 10  # a level with several white pieces takes about this many times as long to label
_OTHER_RULES_COST = 10  # their search is slower still, but fewer levels would leave most verdicts in doubt


class LevelSet(NamedTuple):
    """The levels to test a promotion on: a file's rows, newly generated levels, or the rows and then new levels."""

    description: str
    rows: TestLevels | None = None
    source: LevelSource | None = None

    def batches(self, rules: RuleSet) -> Iterator[TestLevels]:
        """Yield the file's rows, if any, and then growing batches of new levels that the solver labels.

        After a file's rows, the new levels are all unsolvable. Few files have enough of those to show a small rise in
        the FPR, whereas generated solvable levels say little about the recall on hand-made ones.
        """
        if self.rows is not None:
            yield self.rows
        if self.source is None:
            return
        keep = mostly_unsolvable if self.rows is None else unsolvable
        labeller = Labeller(budget_to_measure(self.source.squad_share), rules=rules)
        cost = (1 + _SQUAD_COST * self.source.squad_share) * (1 if rules.is_standard else _OTHER_RULES_COST)
        for number, size in enumerate(_BATCH_LEVELS):
            count = round(size / cost)
            yield Draw("levels for promotion", "test", self.source, count, keep).run(labeller, seed=number)


class _Loss(NamedTuple):
    """How much worse the candidate is than the champion in one metric, and how much worse it may be."""

    metric: str
    label: str
    size: Estimate | None  # None if the levels lack the class that this metric needs
    margin: float

    @property
    def is_within_margin(self) -> bool:
        return self.size is not None and self.size.high <= self.margin

    @property
    def looks_too_large(self) -> bool:
        """Whether the loss exceeds the allowed margin by over a standard error, so that more levels wouldn't help."""
        return self.size is not None and self.size.value - self.size.margin / 2 > self.margin

    def objection(self) -> str:
        if self.size is None:
            return _cannot_measure(self.metric, self.label)
        side = "below" if METRICS[self.metric].higher_is_better else "above"
        rest = f"points {side} the champion's, and the margin is {self.margin * 100:.2f}"
        if self.size.low > self.margin:
            return f"its {self.label} is {self.size.value * 100:.2f} {rest}"
        doubt = f"its {self.label} may be up to {self.size.high * 100:.2f} {rest}"
        return doubt if self.looks_too_large else f"too few levels leave it in doubt: {doubt}"


class Ruling(NamedTuple):
    """The result of testing a model for promotion on one set of levels. With no objections, it passed."""

    description: str
    cards: list[Scorecard]  # the candidate's, and then the champion's if there is one
    added_levels: int  # how many of the levels were generated to follow a file's rows
    objections: list[str]


def judge(bundles: Sequence[Bundle], level_set: LevelSet, seen: Words) -> Ruling:
    """Test `bundles[0]` for promotion against the champion `bundles[1]`, if any. Levels in `seen` are left out."""
    has_rows = level_set.rows is not None
    batches = (score(bundles, batch.without(seen)) for batch in level_set.batches(bundles[0].rules))
    cards = next(batches)
    first_levels = len(cards[0])
    while True:
        objections, is_final = _against_champion(*cards, has_rows=has_rows) if cards[1:] else _alone(cards[0])
        if is_final or (more := next(batches, None)) is None:
            return Ruling(level_set.description, cards, len(cards[0]) - first_levels if has_rows else 0, objections)
        cards = [card + added for card, added in zip(cards, more, strict=True)]


def _against_champion(candidate: Scorecard, champion: Scorecard, *, has_rows: bool) -> tuple[list[str], bool]:
    """Return the reasons not to replace the champion, and whether that verdict is final (more levels wouldn't help)."""
    losses = []
    for metric, (label, margin, relative_margin) in candidate.bundle.target.main_metrics.items():
        if figure := champion.estimates[metric]:
            margin = max(margin, relative_margin * figure.value)
        losses.append(_Loss(metric, label, gain_in(metric, champion.predictions, candidate.predictions), margin))

    if too_large := [loss for loss in losses if loss.looks_too_large]:
        gains = [loss.label for loss in losses if loss.size and loss.size.high < 0]
        trade = f" (its {gains[0]} is better, but that trade is yours to make)" if gains else ""
        return [loss.objection() + trade for loss in too_large], True
    in_doubt = [loss for loss in losses if not loss.is_within_margin]
    # The levels that follow a file's rows are all unsolvable, so they can settle a doubt only about the FPR.
    for_good = [loss for loss in in_doubt if has_rows and METRICS[loss.metric].needs != UNSOLVABLE]
    return [loss.objection() for loss in for_good or in_doubt], bool(for_good) or not in_doubt


def _alone(candidate: Scorecard) -> tuple[list[str], bool]:
    """Return the reasons not to promote a model when there is no champion yet, and whether that verdict is final."""
    metrics = candidate.bundle.target.main_metrics
    doubts = [_cannot_measure(name, metrics[name].label) for name in metrics if not candidate.estimates[name]]
    doubts += candidate.too_few_levels
    return [*candidate.faults(), *doubts], not doubts


def _cannot_measure(metric: str, label: str) -> str:
    kind = "unsolvable" if METRICS[metric].needs == UNSOLVABLE else "solvable"
    return f"there is no new {kind} level to show its {label}"
