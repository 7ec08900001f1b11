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
    """`study._target_` names a dataclass whose fields are the other keys under `study`, and which can be called."""

    budget: TimeBudget
    study: dict[str, Any]

    def build(self) -> Any:
        """The study itself."""
        return build(self.study)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.build()
        return self
