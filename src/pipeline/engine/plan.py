"""A plan lists the stages of one kind of run."""

from pkgutil import resolve_name
from typing import NamedTuple

from .stage import Stage


class Plan(NamedTuple):
    """Everything is named as module:function, so that a process imports only what it runs."""

    role: str  # the tag that marks its runs in MLflow
    steps: tuple[str, ...]
    summary: str  # turns the report into the lines that the run prints

    @property
    def names(self) -> list[str]:
        """The names of its stages, in order."""
        return [step.partition(":")[2] for step in self.steps]

    def stage(self, name: str) -> Stage:
        """Import the stage of this name."""
        found: Stage = resolve_name(self.steps[self.names.index(name)])
        return found

    def stages(self) -> list[Stage]:
        """Import all its stages."""
        return [self.stage(name) for name in self.names]
