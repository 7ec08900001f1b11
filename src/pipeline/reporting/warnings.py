"""What a user should know before trusting a run's figures."""

from collections.abc import Iterator

from ...ensemble.estimates import is_near_chance
from ...ensemble.metrics import is_clearly_over, is_far_worse
from ...ensemble.thresholds import NOT_TUNED, percent
from ..evaluation.report import Report
from ..evaluation.resemblance import resemblance_warning

_FEWEST_HARD_NEGATIVES = 30
_FEWEST_TEMPLATES = 100
_LEAST_SHARE_STOPPED = 0.1  # of the hard negatives, for the models to count as adding something


def find_warnings(report: Report) -> list[str]:
    """Return one sentence for each thing that is wrong, or that too few levels stand behind."""
    return [
        *_about_labels(report),
        *_about_lookalikes(report),
        *_about_members(report),
        *_about_steps(report),
        *_about_the_cap(report),
    ]


def _about_labels(report: Report) -> Iterator[str]:
    labels = report.labels
    if labels["source"] == "audit" and labels["disagreements"]:
        yield (
            f"The solver disproves {labels['disagreements']:,} labels, and they were used as they are. Each wrong "
            '"unsolvable" uses up the FPR cap and costs recall; data.labels=correct overrules them.'
        )


def _about_lookalikes(report: Report) -> Iterator[str]:
    lookalikes = report.lookalikes
    if warning := resemblance_warning(lookalikes.comparisons):
        yield f"{warning} So figures for made levels may not hold for the file's; go by those for its own rows."
    rows = report.splits["validation"]
    if lookalikes.made_by and rows < _FEWEST_TEMPLATES:
        yield (
            f"The thresholds rest on levels that were made from only {rows} validation rows, so the FPR on other "
            f"levels may be well off its cap. A file with {_FEWEST_TEMPLATES} such rows would do better."
        )


def _about_members(report: Report) -> Iterator[str]:
    for name, member in report.members.items():
        if is_near_chance(member.validation_own):
            auc = member.validation_own["roc_auc"]
            yield f"{name} is no better than chance, or barely: on its own, its validation ROC AUC is {auc:.2f}."


def _about_steps(report: Report) -> Iterator[str]:
    both = report.steps["both"]
    prefilter = report.steps["prefilter_alone"]
    if not both["true_positives"] + both["false_positives"]:
        yield "The decision accepts nothing: no threshold keeps to the cap. Try another model or threshold.max_fpr."
        return
    if report.prefilter == "none":
        return

    hard_negatives = prefilter["false_positives"]
    stopped = hard_negatives - both["false_positives"]
    rejects_nothing = not stopped and both["true_positives"] == prefilter["true_positives"]
    stops_few = hard_negatives >= _FEWEST_HARD_NEGATIVES and stopped < _LEAST_SHARE_STOPPED * hard_negatives
    if is_far_worse(both, prefilter):
        yield (
            f"The models lose much against the pre-filter alone: recall falls from {prefilter['recall']:.1%} to "
            f"{both['recall']:.1%}, and the FPR only from {prefilter['fpr']:.2%} to {both['fpr']:.2%}."
        )
    elif rejects_nothing or stops_few:
        yield (
            f"The models add nothing to the pre-filter, or nearly: they stop {stopped:,} of the {hard_negatives:,} "
            "unsolvable test levels that it passes. A lower threshold.max_fpr gives them work."
        )
    if hard_negatives < _FEWEST_HARD_NEGATIVES:
        yield (
            "Too few hard negatives back the FPR: of the unsolvable test levels, the pre-filter passes "
            f"{hard_negatives:,}. So what the models add to it, and low probabilities, are rough."
        )


def _about_the_cap(report: Report) -> Iterator[str]:
    max_fpr = report.threshold.max_fpr
    test = report.steps["both"]
    if is_clearly_over(test, max_fpr):
        low, high = test["fpr_interval"]
        measured = f"{test['fpr']:.2%} ({low:.2%} to {high:.2%})"
        yield f"The test FPR of {measured} is clearly above its cap of {percent(max_fpr)}."
    negatives = report.held_out["validation"]["unsolvable"]
    if negatives * max_fpr < 1 and report.threshold.reason != NOT_TUNED:
        yield f"{negatives} unsolvable validation levels are too few to tune for an FPR of {percent(max_fpr)}."
