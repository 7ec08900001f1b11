"""What `evaluate` reports: bundles' figures on a user's labelled levels, and several bundles against each other."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle
from ...data.levels import Levels
from ...ensemble.estimates import paired_difference
from ...ensemble.metrics import Figures, assess, measurable, rates
from ...ensemble.thresholds import percent
from ...runtime.progress import say
from ..evaluation.monitoring import differences, problems
from ..evaluation.promotion import ScoredBundle
from ..evaluation.resemblance import profile_of
from .canvas import save
from .score_plots import reliability
from .summary import aligned, with_interval

Slices: TypeAlias = dict[str, NDArray[np.intp]]  # the rows for each value of a user's column

_PAIRED = ("skill", "recall", "fpr")
_SLICES_SHOWN = 40


def assess_bundles(bundles: Sequence[tuple[str, Bundle]], levels: Levels, slices: Slices, plot: Path) -> list[Figures]:
    """Return each named bundle's figures. Several also get their differences from the best, and numbered plots."""
    if levels.negatives in (0, len(levels)):
        lacking = "solvable" if levels.negatives else "unsolvable"
        say(f"Warning: the file has no {lacking} level, so each figure that needs one is null, and is not checked.")
    profile = profile_of(levels.boards)
    scored = [ScoredBundle.of(bundle, levels) for _, bundle in bundles]
    results = []
    for number, ((name, bundle), its_scores) in enumerate(zip(bundles, scored, strict=True), start=1):
        figures = _figures(name, its_scores, levels, slices) | {"differences": differences(profile, bundle)}
        say("\n".join(_findings(figures, bundle.manifest, levels, can_compare=bool(profile))))
        path = plot.with_stem(f"{plot.stem}-{number}") if len(bundles) > 1 else plot
        _plot(bundle, its_scores, path)
        say(f"Wrote the reliability plot of {name} to {path}")
        results.append(figures)
    return _against_the_best(results, scored) if len(results) > 1 else results


def _figures(name: str, scored: ScoredBundle, levels: Levels, slices: Slices) -> Figures:
    decision = scored.judgement.decision
    is_unsupported = np.array(scored.manifest.supported_levels.warnings(levels.boards), object) != ""

    def checked(figures: Figures, rows: NDArray[np.intp] | slice) -> Figures:
        counts = {"unsupported": int(is_unsupported[rows].sum()), "levels": len(is_unsupported[rows])}
        figures = counts | measurable(figures)
        return figures | {"problems": list(problems(figures, scored.manifest))}

    whole = assess(decision.accepted, decision.score, scored.judgement.proofs.rejected, levels.labels)
    own = scored.own.score_figures()
    has_both_classes = 0 < levels.negatives < len(levels)
    figures = checked(whole, slice(None)) | {"own": own if has_both_classes else dict.fromkeys(own), "bundle": name}
    by = {value: checked(rates(decision.accepted[rows], levels.labels[rows]), rows) for value, rows in slices.items()}
    return figures | ({"by": by} if by else {})


def _findings(figures: Figures, manifest: Manifest, levels: Levels, can_compare: bool) -> Iterator[str]:
    name = figures["bundle"]
    recall = with_interval(figures, "recall")
    fpr = with_interval(figures, "fpr")
    yield f"{name} on {len(levels):,} levels: recall {recall}, FPR {fpr}, for a cap of {percent(manifest.max_fpr)}."
    if levels.digest() in (manifest.data_hash, manifest.training.get("labels", {}).get("given_hash")):
        yield f"Warning: {name} was trained on this very file, so these figures flatter it."
    if figures["unsupported"]:
        yield f"Warning: {figures['unsupported']:,} levels are of a kind that {name} was not trained on."
    if 0 < levels.negatives < 1 / manifest.max_fpr:
        yield f"With {levels.negatives:,} unsolvable levels, only an FPR far above the cap would show."
    training = "its training levels" if manifest.profile else "Endless levels (the bundle doesn't describe its own)"
    if figures["differences"]:
        yield f"The file differs from {training}:"
        rows = [
            ["", each["measure"], f"{each['file']:.3g}", f"{each['training']:.3g}"] for each in figures["differences"]
        ]
        yield from aligned([["", "mean of", "in the file", "in training"], *rows])
    elif can_compare:
        yield f"The file shows no clear difference from {training}."
    yield from _slice_table(figures["by"]) if "by" in figures else ()
    for problem in figures["problems"]:
        yield f"Warning: {name} is not fit for these levels: {problem}."


def _slice_table(slices: dict[str, Figures]) -> Iterator[str]:
    shown = sorted(slices, key=lambda value: not slices[value]["problems"])[:_SLICES_SHOWN]
    rows = [["", "levels", "unsupported", "recall", "fpr", ""]]
    for value in sorted(shown):
        figures = slices[value]
        counts = [f"{figures[count]:,}" for count in ("levels", "unsupported")]
        measured = [with_interval(figures, rate) for rate in ("recall", "fpr")]
        rows.append([value[:40] or "(blank)", *counts, *measured, "not fit" if figures["problems"] else ""])
    yield from aligned(rows)
    if len(slices) > len(shown):
        yield f"The JSON has all {len(slices):,} slices."


def _plot(bundle: Bundle, scored: ScoredBundle, path: Path) -> None:
    if bundle.manifest.calibration:
        save(reliability(bundle.probability(scored.judgement), scored.own.labels, "probability"), path)
    else:
        save(reliability(scored.judgement.decision.score, scored.own.labels), path)


def _against_the_best(results: list[Figures], scored: list[ScoredBundle]) -> list[Figures]:
    """The best is the most skilful. On levels of one class, it is the one with the fewest errors."""
    values = [result | result["own"] for result in results]
    measured = [measure for measure in _PAIRED if values[0][measure] is not None]
    best = int(np.argmax([each["skill"] if "skill" in measured else -each["error"] for each in values]))

    def against(ours: ScoredBundle) -> dict[str, Any]:
        gaps = {measure: paired_difference(ours.own, scored[best].own, measure) for measure in measured}
        figures: Figures = {"bundle": results[best]["bundle"]}
        for measure in _PAIRED:
            gap = gaps.get(measure)
            figures |= {measure: gap and gap.value, f"{measure}_interval": gap and gap.interval}
        return {"against_best": figures, "tied_with_best": gaps[measured[0]].may_be_zero}

    return [result | against(ours) for result, ours in zip(results, scored, strict=True)]
