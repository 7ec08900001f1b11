"""The stages of a training run, in order.

To add a stage, declare its files in `pipeline/artifacts.py`, write a function with the `@stage` decorator in this
folder, and list it here as module:function. Then run `python -m echochess.pipeline.dvc_stages write-dvc-yaml`.
"""

from ..engine.stage import Plan

_STAGES = (
    "train:check_members",
    "ingest:ingest",
    "split:split",
    "extra_levels:describe",
    "extra_levels:draw_fresh",
    "extra_levels:top_up",
    "extra_levels:mine",
    "extra_levels:design",
    "training_rows:augment",
    "training_rows:features",
    "training_rows:resample",
    "train:train",
    "thresholds:score",
    "thresholds:tune_thresholds",
    "thresholds:ensemble",
    "evaluate:evaluate",
    "plot:plot",
    "package:package",
    "publish:publish",
)
ENSEMBLE = Plan(
    role="ensemble",
    steps=tuple(f"{__package__}.{stage}" for stage in _STAGES),
    summary="echochess.pipeline.reporting.summary:summary_lines",
)
