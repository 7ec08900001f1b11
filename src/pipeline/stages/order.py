"""The stages of a training run, in order. Each is the function of that name, in the file of that name."""

from ..engine.stage import Plan

_STAGES = (
    "ingest",
    "split",
    "augment",
    "features",
    "oversample",
    "train",
    "tune",
    "vote",
    "evaluate",
    "export",
    "publish",
)

ENSEMBLE = Plan(
    role="ensemble",
    steps=tuple(f"{__package__}.{name}:{name}" for name in _STAGES),
    summary="echochess.pipeline.reporting.summary:summary_lines",
    check=f"{__package__}.train:check_members",
)
