"""The schema of a config that has a `study` section."""

from typing import Any, ClassVar, Self

from pydantic import PositiveFloat, model_validator

from ..pipeline.config import RunSettings, Section
from ..pipeline.plan import Plan
from ..pipeline.targets import build


class TimeBudget(Section):
    """How long a study may train."""

    minutes: PositiveFloat


class StudyConfig(RunSettings):
    """`study._target_` names a dataclass whose fields are the other keys under `study`, and which can be called."""

    budget: TimeBudget
    study: dict[str, Any]

    plan: ClassVar[Plan] = Plan(
        role="study",
        steps=(f"{__package__}.stages:train", f"{__package__}.stages:publish"),
        summary=f"{__package__}.stages:summary_lines",
    )

    def build(self) -> Any:
        """The study itself."""
        return build(self.study)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.build()
        return self
