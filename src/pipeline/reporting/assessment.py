"""Scores bundles on a user's labelled levels, and sets several against each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...bundle.predictor import load_bundle
from ...data.levels import Levels
from ...ensemble.estimates import Predictions, paired_difference
from ...ensemble.metrics import assess, is_clearly_over
from ...runtime.progress import say
from ..evaluation.promotion import ScoredBundle
from .canvas import save
from .score_plots import reliability

_PAIRED = ("skill", "recall", "fpr")


class _Result(NamedTuple):
    figures: dict[str, Any]
    predictions: Predictions


def assess_bundles(paths: Sequence[Path], levels: Levels, plot: Path, features: str | None) -> list[dict[str, Any]]:
    """Return each bundle's figures. Several also get their differences from the most skilful, and numbered plots."""
    if len(paths) == 1:
        return [_evaluate(paths[0], levels, plot, features).figures]
    results = [
        _evaluate(path, levels, plot.with_stem(f"{plot.stem}-{number}"), features)
        for number, path in enumerate(paths, start=1)
    ]
    best = max(results, key=lambda result: result.figures["own"]["skill"])
    return [result.figures | _against(result, best) for result in results]


def _evaluate(path: Path, levels: Levels, plot: Path, features: str | None) -> _Result:
    bundle = load_bundle(path, features)
    manifest = bundle.manifest
    scored = ScoredBundle.of(bundle, levels)
    judgement = scored.judgement
    decision = judgement.decision
    figures = assess(decision.accepted, decision.score, judgement.proofs.rejected, levels.labels)
    unsupported = sum(map(bool, manifest.supported_levels.warnings(levels.boards)))

    if levels.digest() in (manifest.data_hash, manifest.training.get("labels", {}).get("given_hash")):
        say(f"Warning: {path} was trained on this very file, so these figures flatter it.")
    if unsupported:
        say(f"Warning: {unsupported:,} levels are of a kind that {path} was not trained on.")
    if is_clearly_over(figures, manifest.max_fpr):
        say(f"Warning: the FPR of {path} is clearly above the bundle's cap of {manifest.max_fpr:.2%}.")
    if manifest.calibration:
        save(reliability(bundle.probability(judgement), levels.labels, "probability"), plot)
    else:
        save(reliability(decision.score, levels.labels), plot)
    say(f"Wrote the reliability plot of {path} to {plot}")
    added = {"own": scored.own.score_figures(), "bundle": str(path)}
    return _Result({"unsupported": unsupported} | figures | added, scored.own)


def _against(result: _Result, best: _Result) -> dict[str, Any]:
    differences = {measure: paired_difference(result.predictions, best.predictions, measure) for measure in _PAIRED}
    against: dict[str, Any] = {"bundle": best.figures["bundle"]}
    for measure, difference in differences.items():
        against |= {measure: difference.value, f"{measure}_interval": difference.interval}
    return {"against_best": against, "tied_with_best": differences["skill"].may_be_zero}
