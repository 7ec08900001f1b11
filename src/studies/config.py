"""The schema of a config that has a `study` section."""

from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from ..pipeline.config.building import build
from ..pipeline.config.schema import RunSettings
from ..pipeline.config.sections import Section


class TimeBudget(Section):
    """How long a study may train."""

    minutes: PositiveFloat


class StudyConfig(RunSettings):
    """A chess or Xiangqi study's config. `study._target_` names a callable dataclass; other keys are its fields."""

    budget: TimeBudget
    study: dict[str, Any]

    def build(self) -> Any:
        """Create the study object that the `study` section describes."""
        return build(self.study)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.build()
        return self
