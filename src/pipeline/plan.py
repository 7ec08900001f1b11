"""The stages of a run, in order. Each declares its own contract, and dvc.yaml is made from those."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .stage import Stage


class Plan(NamedTuple):
    """Everything is named as module:function, so that a process imports only what it runs."""

    role: str  # the tag that marks its runs in MLflow
    steps: tuple[str, ...]
    summary: str  # turns the report into the lines that the run prints

    @property
    def names(self) -> list[str]:
        """Of the stages."""
        return [step.partition(":")[2] for step in self.steps]

    def stage(self, name: str) -> "Stage":
        """One of `names`."""
        found: Stage = resolve_name(self.steps[self.names.index(name)])
        return found

    def stages(self) -> list["Stage"]:
        """All of them."""
        return [self.stage(name) for name in self.names]


_STEPS = (
    "ingest:ingest",
    "prepare:split",
    "widen:describe",
    "widen:draw_fresh",
    "widen:top_up",
    "widen:mine",
    "widen:design",
    "prepare:augment",
    "prepare:features",
    "prepare:resample",
    "train:train",
    "decide:score",
    "decide:tune_thresholds",
    "decide:ensemble",
    "evaluate:evaluate",
    "plot:plot",
    "package:package",
    "publish:publish",
)
ENSEMBLE = Plan(
    role="ensemble",
    steps=tuple(f"{__package__}.stages.{step}" for step in _STEPS),
    summary=f"{__package__}.reporting.summary:summary_lines",
)
