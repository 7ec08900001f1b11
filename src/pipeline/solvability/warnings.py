"""Finds the warnings that a user should read before trusting a run's metrics."""

from collections.abc import Iterator

from ...ensemble.intervals import percent
from ...ensemble.metrics import METRICS
from ...ensemble.predictions import Predictions
from ...ensemble.thresholds import FALSE_POSITIVES_TO_BACK_A_CAP
from ..evaluation.report import PREFILTER, SolvabilityReport
from ..evaluation.resemblance import resemblance_warning

_FEWEST_HARD_NEGATIVES = 30
_FEWEST_ROWS_FOR_LOOKALIKES = 100
_LEAST_SHARE_STOPPED = 0.1  # of the hard negatives, for the models to count as adding something
_MOST_RECALL_LOST = 0.1  # beyond what the models take off the pre-filter's FPR
# Models fitted to shuffled labels stray from an AUC of 0.5 by up to about this much, however many levels test them.
_LUCKY_AUC = 0.65


def find_warnings(report: SolvabilityReport, validation: dict[str, Predictions]) -> list[str]:
    """Return a warning for each problem with the run, and for each result that rests on too few levels."""
    return [
        *_about_labels(report),
        *_about_lookalikes(report),
        *_about_members(report, validation),
        *_about_the_prefilter(report),
        *_about_the_cap(report),
    ]


def _about_labels(report: SolvabilityReport) -> Iterator[str]:
    labels = report.labels
    if labels.get("prefiltered_wins"):
        yield (
            f"The pre-filter rejects {labels['prefiltered_wins']:,} levels that the file calls solvable. If they can "
            "be won under your rules, name those with rules=, or set rules=unknown."
        )
    if labels["source"] == "audit" and labels["disagreements"]:
        yield (
            f"The solver disproves {labels['disagreements']:,} labels, and they were used as they are. Each wrong "
            '"unsolvable" uses up the FPR cap and costs recall; data.labels=correct overrules them.'
        )


def _about_lookalikes(report: SolvabilityReport) -> Iterator[str]:
    lookalikes = report.lookalikes
    if warning := resemblance_warning(lookalikes.comparisons):
        yield f"{warning} So figures for made levels may not hold for the file's; go by those for its own rows."
    rows = report.splits["validation"]
    if lookalikes.made_by and rows < _FEWEST_ROWS_FOR_LOOKALIKES:
        yield (
            f"The thresholds rest on levels that were made from only {rows} validation rows, so the FPR on other "
            f"levels may be well off its cap. A file with {_FEWEST_ROWS_FOR_LOOKALIKES} such rows would do better."
        )


def _about_members(report: SolvabilityReport, validation: dict[str, Predictions]) -> Iterator[str]:
    if report.level_sets["validation"].hard_negatives < _FEWEST_HARD_NEGATIVES:
        return
    for name in report.members:
        auc = METRICS["roc_auc"].estimate(validation[name][~validation[name].prefiltered])
        if auc and (auc.value < _LUCKY_AUC or auc.low <= 0.5):
            levels = "on the validation levels that the pre-filter passes"
            yield f"{name} is no better than chance, or barely: {levels}, its ROC AUC is {auc.value:.2f}."


def _about_the_prefilter(report: SolvabilityReport) -> Iterator[str]:
    recall, fpr, fpr_alone = report.figure("recall"), report.figure("fpr"), report.figure("fpr", model=PREFILTER)
    recall_alone = report.figure("recall", model=PREFILTER)
    if report.prefilter == "none" or not (recall and fpr and recall_alone and fpr_alone):
        return
    hard_negatives = report.level_sets["test"].hard_negatives
    if hard_negatives < _FEWEST_HARD_NEGATIVES:
        yield (
            "Too few hard negatives back the FPR: of the unsolvable test levels, the pre-filter passes "
            f"{hard_negatives:,}. So what the models add to it, and low probabilities, are rough."
        )
    elif fpr.value > (1 - _LEAST_SHARE_STOPPED) * fpr_alone.value:
        yield (
            f"The models add nothing to the pre-filter, or nearly: alone, it has an FPR of {fpr_alone.value:.2%}. "
            "A lower threshold.max_fpr gives them work."
        )
    if (recall_alone.value - recall.value) - (fpr_alone.value - fpr.value) > _MOST_RECALL_LOST:
        yield (
            f"The models lose much against the pre-filter alone: recall falls from {recall_alone.value:.1%} to "
            f"{recall.value:.1%}, and the FPR only from {fpr_alone.value:.2%} to {fpr.value:.2%}."
        )


def _about_the_cap(report: SolvabilityReport) -> Iterator[str]:
    max_fpr = report.threshold.max_fpr
    negatives = report.level_sets["validation"].unsolvable
    is_tuned = report.threshold.rule != "guaranteed" and not all(report.voting.proves or [False])
    allowed = int(negatives * max_fpr)
    if is_tuned and allowed < FALSE_POSITIVES_TO_BACK_A_CAP:
        yield (
            f"The cap of {percent(max_fpr)} rests on {allowed} false positive{'' if allowed == 1 else 's'} among "
            f"{negatives:,} unsolvable validation levels. That is too few to tune on, so the FPR on new levels may be "
            f"far from the cap. It would take {FALSE_POSITIVES_TO_BACK_A_CAP / max_fpr:,.0f} such levels, or a higher "
            "threshold.max_fpr."
        )
