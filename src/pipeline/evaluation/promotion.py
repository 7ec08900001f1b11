"""The rule for promotion: the candidate must be shown to be no worse than the holder, in each of its main metrics.

That is a non-inferiority test. Both decide the same levels, and the whole interval of what the candidate loses must
lie within a margin. While that is in doubt, more levels are drawn, up to a limit.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ...bundle.predictor import Bundle
from ...data.draws import Draw, mostly_unsolvable, unsolvable
from ...data.labelling import Labeller, budget_to_measure
from ...data.levels import DerivedLevels, Levels
from ...data.plays import Attempts
from ...ensemble.intervals import Estimate
from ...ensemble.metrics import MAIN_METRICS, METRICS, Estimates, measure
from ...ensemble.predictions import Predictions
from ...ensemble.win_rates import ONE_RATE, baselines_on
from ...game.board import Flags
from ...game.generator import LevelSource
from ...game.kernels.bits import Words
from .fitness import faults, too_few_levels, win_rate_faults

RECALL_MARGIN = 0.005  # another seed alone can cost a model a few tenths of a point
FPR_MARGIN = 0.0005
RELATIVE_FPR_MARGIN = 0.25  # of the holder's FPR, where that is the larger margin
ERROR_MARGIN = 0.005

_BATCH_LEVELS = (200_000, 200_000, 400_000)
_SQUAD_COST = 10  # a squad takes about as long to label as this many other levels


class LevelSet(NamedTuple):
    """Levels to judge on. The later batches are made only if the earlier ones leave a doubt."""

    description: str
    batches: Iterable[DerivedLevels | Attempts]
    starts_with_real_rows: bool = False  # then the later batches hold only unsolvable levels


class Check(NamedTuple):
    """The candidate against the holder, on one rate."""

    rate: str  # "recall", "FPR" or "error"
    loss: Estimate | None  # how much worse the candidate is; None if the levels lack the class for this rate
    margin: float

    @property
    def passes(self) -> bool:
        """Whether the candidate is shown to be no worse, within the margin."""
        return self.loss is not None and self.loss.high <= self.margin

    @property
    def looks_worse(self) -> bool:
        """Whether the loss is over the margin by more than its standard error. More levels are no help then."""
        return self.loss is not None and self.loss.value - self.loss.margin / 2 > self.margin

    @property
    def is_clearly_better(self) -> bool:
        """Whether the candidate gains on this rate."""
        return self.loss is not None and self.loss.high < 0

    def objection(self) -> str:
        """Say why it does not pass."""
        if self.loss is None:
            return f"there is no new {'unsolvable' if self.rate == 'FPR' else 'solvable'} level to show its {self.rate}"
        side = "below" if self.rate == "recall" else "above"
        margin = f"the margin is {self.margin * 100:.2f}"
        if self.loss.low > self.margin:
            return f"its {self.rate} is {self.loss.value * 100:.2f} points {side} the holder's, and {margin}"
        doubt = f"its {self.rate} may be up to {self.loss.high * 100:.2f} points {side} the holder's, and {margin}"
        return doubt if self.looks_worse else f"too few levels leave it in doubt: {doubt}"


class Trial(NamedTuple):
    """How the candidate did on one set of levels."""

    description: str
    levels: int
    made_levels: int  # the unsolvable levels that were added to a file's rows
    candidate: Estimates
    holder: Estimates | None
    objections: list[str]


def hold_trial(candidate: Bundle, holder: Bundle | None, level_set: LevelSet, seen: Words) -> Trial:
    """Judge the candidate on these levels, less the `seen` families. With no holder, it need only be fit to ship."""
    bundles = [candidate, holder] if holder else [candidate]
    so_far: list[list[Predictions]] = []
    for batch in level_set.batches:
        unseen = batch.without(seen)
        so_far.append([bundle.predictions(unseen) for bundle in bundles])
        predictions = [Predictions.concatenate(parts) for parts in zip(*so_far, strict=True)]
        estimates = [measure(each, *MAIN_METRICS[candidate.manifest.target]) for each in predictions]
        if holder:
            checks = _checks(*predictions)
            objections = _objections(checks)
            is_settled = not objections or any(check.looks_worse for check in checks)
            if level_set.starts_with_real_rows and not checks[0].passes:  # no later batch adds to the recall
                objections = _objections(checks if is_settled else checks[:1])
                is_settled = True
        elif isinstance(unseen, Attempts):
            gain = METRICS["rmse"].difference(baselines_on(unseen)[ONE_RATE], predictions[0])
            objections = list(win_rate_faults(gain))
            is_settled = True
        else:
            labels = predictions[0].labels
            too_few = list(too_few_levels(len(labels), int((~labels).sum())))
            objections = [*_objections_to_a_first(estimates[0], candidate), *too_few]
            is_settled = None not in estimates[0].values() and not too_few
        if is_settled:
            break
    made = sum(len(parts[0].labels) for parts in so_far[1:]) if level_set.starts_with_real_rows else 0
    levels = len(predictions[0].labels) - made
    return Trial(level_set.description, levels, made, estimates[0], estimates[1] if holder else None, objections)


def _checks(candidate: Predictions, holder: Predictions) -> tuple[Check, ...]:
    if candidate.truth.target == "win_rate":
        return (Check("error", METRICS["rmse"].difference(candidate, holder), ERROR_MARGIN),)
    holders_fpr = METRICS["fpr"].estimate(holder)
    fpr_margin = max(FPR_MARGIN, RELATIVE_FPR_MARGIN * (holders_fpr.value if holders_fpr else 0))
    return (
        Check("recall", METRICS["recall"].difference(holder, candidate), RECALL_MARGIN),
        Check("FPR", METRICS["fpr"].difference(candidate, holder), fpr_margin),
    )


def _objections(checks: tuple[Check, ...]) -> list[str]:
    """A rate that looks worse ends the trial early, so the other's doubt says nothing and is left out."""
    failed = [check for check in checks if check.looks_worse] or [check for check in checks if not check.passes]
    gained = [check.rate for check in checks if check.is_clearly_better]
    trade = f" (its {gained[0]} is better, but that trade is yours to make)" if gained else ""
    return [check.objection() + trade * check.looks_worse for check in failed]


def _objections_to_a_first(estimates: Estimates, candidate: Bundle) -> list[str]:
    lacking = [Check(rate, None, 0).objection() for rate in ("recall", "FPR") if estimates[rate.lower()] is None]
    return [*faults(estimates, candidate.manifest.max_fpr, candidate.manifest.is_guaranteed), *lacking]


def new_levels(source: LevelSource, keep: Callable[[Levels], Flags] = mostly_unsolvable) -> Iterator[DerivedLevels]:
    """Yield ever larger batches of new, solver-labelled levels."""
    labeller = Labeller(budget_to_measure(source.squad_share))
    for number, size in enumerate(_BATCH_LEVELS):
        count = round(size / (1 + _SQUAD_COST * source.squad_share))
        yield Draw("levels for promotion", "test", source, count, keep).run(labeller, seed=number)


def real_levels(description: str, rows: DerivedLevels, source: LevelSource | None) -> LevelSet:
    """Return a file's rows, followed by unsolvable levels from `source`.

    Few files have enough unsolvable levels to show so small a rise in the FPR. But no solvable level is added, since
    made levels can't vouch for the recall on levels that people arranged.
    """
    made = new_levels(source, unsolvable) if source else ()
    return LevelSet(description, chain([rows], made), starts_with_real_rows=True)
