"""Whether a bundle deserves to replace another. Both are measured on the same levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle, Judgement
from ...data.levels import Levels
from ...ensemble.estimates import Estimate, Predictions, is_near_chance, paired_difference
from ...ensemble.metrics import Figures, is_clearly_over, is_far_worse, rates
from ...ensemble.roc import recall_at
from ...ensemble.thresholds import percent
from ...ensemble.voting import ruled_out
from ...game.symmetry import family_keys

_MARGIN = 0.005  # another seed alone can cost a model a few tenths of a point
_FPR_MARGIN = 0.5  # of the holder's cap, for the same reason
_UNGUARANTEED_SLACK = 1.5  # a cap that was only tuned on validation levels is missed by a little half the time


@dataclass(frozen=True)
class ScoredBundle:
    """One bundle on some labelled levels."""

    manifest: Manifest
    own: Predictions  # with the members' combined score, and the bundle's decision
    whole: Predictions  # the same, with the pre-filter's rejections ranked last
    members: dict[str, Predictions]
    prefilter: dict[str, Any]  # its rates alone
    judgement: Judgement

    @classmethod
    def of(cls, bundle: Bundle, levels: Levels) -> Self:
        """Run the bundle on the levels."""
        judgement = bundle.judge(levels.boards)
        rejected = judgement.proofs.rejected
        score = bundle.own_score(judgement)
        predictions = partial(Predictions, family_keys(levels.boards), levels.labels)
        members = {
            member.name: predictions(judgement.scores[:, index], judgement.decision.votes[:, index])
            for index, member in enumerate(bundle.manifest.members)
        }
        return cls(
            manifest=bundle.manifest,
            own=predictions(score, judgement.decision.accepted),
            whole=predictions(ruled_out(score, rejected), judgement.decision.accepted),
            members=members,
            prefilter=rates(~rejected, levels.labels),
            judgement=judgement,
        )

    @property
    def figures(self) -> dict[str, Any]:
        """The decision's rates, and the models' own skill."""
        skill = self.own.estimate("skill").as_rate("skill")
        return rates(self.own.accepted, self.own.labels) | skill | {"max_fpr": self.manifest.max_fpr}


def paired_differences(candidate: ScoredBundle, holder: ScoredBundle | None = None) -> dict[str, Estimate]:
    """Return the candidate less the holder: as each decides, and then wherever each might have put its thresholds."""
    if holder is None:
        return {}
    max_fpr = candidate.manifest.max_fpr
    return {
        "recall": paired_difference(candidate.whole, holder.whole, "recall"),
        "FPR": paired_difference(candidate.whole, holder.whole, "fpr"),
        "own skill": paired_difference(candidate.own, holder.own, "skill"),
        _recall_at(max_fpr): paired_difference(candidate.whole, holder.whole, partial(recall_at, max_fpr)),
    }


def objections(
    candidate: ScoredBundle, holder: ScoredBundle | None = None, allow_looser_cap: bool = False
) -> list[str]:
    """Return why the candidate should not take the alias; empty if it should.

    A broken candidate is refused. So is one with a looser cap than the holder's, unless that is allowed. So is one
    that ships a clearly worse decision: less recall, or more false positives for no more recall.
    """
    found = list(_faults(candidate, holder))
    if holder is None:
        return found
    ours = candidate.manifest.max_fpr
    theirs = holder.manifest.max_fpr
    if ours > theirs and not allow_looser_cap:
        caps = f"its cap of {percent(ours)} is looser than the holder's {percent(theirs)}"
        found.append(f"{caps} (--allow-looser-cap accepts that)")
    return found + list(_losses(candidate, holder))


def breaks_cap(figures: Figures, manifest: Manifest) -> bool:
    """Return whether an FPR is clearly higher than this bundle's cap allows."""
    is_guaranteed = manifest.training.get("threshold", {}).get("rule") == "guaranteed"
    allowed = manifest.max_fpr * (1 if is_guaranteed else _UNGUARANTEED_SLACK)
    return figures["fpr"] is not None and is_clearly_over(figures, allowed)


def _faults(candidate: ScoredBundle, holder: ScoredBundle | None) -> Iterator[str]:
    for name, predictions in candidate.members.items():
        if is_near_chance(predictions.score_figures()):
            yield f"its member {name} is no better than chance, or barely"
    if not candidate.own.accepted.any():
        yield "it accepts nothing"
    manifest = candidate.manifest
    figures = candidate.figures
    if breaks_cap(figures, manifest):
        yield f"its FPR of {figures['fpr']:.2%} is clearly over its cap of {percent(manifest.max_fpr)}"
    # Only a stricter cap than the holder's is a reason to give up that much recall.
    is_stricter = holder is not None and manifest.max_fpr < holder.manifest.max_fpr
    improves_on_holder = holder is not None and not is_far_worse(figures, holder.figures)
    if is_far_worse(figures, candidate.prefilter) and not (is_stricter or improves_on_holder):
        yield (
            f"it is far worse than its pre-filter alone, which has {candidate.prefilter['recall']:.0%} recall "
            f"at an FPR of {candidate.prefilter['fpr']:.2%}"
        )


def _losses(candidate: ScoredBundle, holder: ScoredBundle) -> Iterator[str]:
    differences = paired_differences(candidate, holder)
    # Recall that the holder gets by breaking the candidate's cap is no fair standard.
    is_holder_lax = breaks_cap(holder.figures, candidate.manifest)
    measure = _recall_at(candidate.manifest.max_fpr) if is_holder_lax else "recall"
    recall = differences[measure]
    if recall.interval[1] < 0 and recall.value < -_MARGIN:
        yield f"its {measure} is {-recall.value * 100:.2f} points below the holder's"
    fpr = differences["FPR"]
    lets_more_through = fpr.interval[0] > 0 and fpr.value > _FPR_MARGIN * holder.manifest.max_fpr
    if lets_more_through and differences["recall"].interval[0] <= 0:
        yield f"its FPR is {fpr.value * 100:.2f} points above the holder's, for no more recall"


def _recall_at(max_fpr: float) -> str:
    return f"recall at an FPR of {percent(max_fpr)}"
