"""Whether a bundle deserves to replace another. Both are measured on the same levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle, Judgement
from ...data.levels import Levels
from ...ensemble.estimates import Estimate, Predictions, is_near_chance, paired_difference
from ...ensemble.metrics import is_clearly_over, is_far_worse, rates
from ...ensemble.roc import recall_at
from ...ensemble.thresholds import percent
from ...ensemble.voting import ruled_out
from ...game.symmetry import family_keys

_MARGIN = 0.005  # another seed alone can cost a model a few tenths of a point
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
    """Return the candidate less the holder. Neither measure depends on where a bundle has put its thresholds."""
    if holder is None:
        return {}
    max_fpr = candidate.manifest.max_fpr
    recall = partial(recall_at, max_fpr)
    return {
        "own skill": paired_difference(candidate.own, holder.own, "skill"),
        f"recall at an FPR of {percent(max_fpr)}": paired_difference(candidate.whole, holder.whole, recall),
    }


def objections(candidate: ScoredBundle, holder: ScoredBundle | None = None) -> list[str]:
    """Return why the candidate should not take the alias; empty if it should."""
    found = list(_faults(candidate))
    figures = candidate.figures
    # Only a stricter cap than the holder's is a reason to give up that much recall.
    is_stricter = holder is not None and candidate.manifest.max_fpr < holder.manifest.max_fpr
    improves_on_holder = holder is not None and not is_far_worse(figures, holder.figures)
    if is_far_worse(figures, candidate.prefilter) and not (is_stricter or improves_on_holder):
        found.append(
            f"it is far worse than its pre-filter alone, which has {candidate.prefilter['recall']:.0%} recall "
            f"at an FPR of {candidate.prefilter['fpr']:.2%}"
        )
    for measure, difference in paired_differences(candidate, holder).items():
        if difference.interval[1] < 0 and difference.value < -_MARGIN:
            found.append(f"its {measure} is {-difference.value * 100:.2f} points below the holder's")
    return found


def _faults(candidate: ScoredBundle) -> Iterator[str]:
    for name, predictions in candidate.members.items():
        if is_near_chance(predictions.score_figures()):
            yield f"its member {name} is no better than chance, or barely"
    if not candidate.own.accepted.any():
        yield "it accepts nothing"
    manifest = candidate.manifest
    figures = candidate.figures
    is_guaranteed = manifest.training.get("threshold", {}).get("rule") == "guaranteed"
    if is_clearly_over(figures, manifest.max_fpr * (1 if is_guaranteed else _UNGUARANTEED_SLACK)):
        yield f"its FPR of {figures['fpr']:.2%} is clearly over its cap of {percent(manifest.max_fpr)}"
