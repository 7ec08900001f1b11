"""The clock of a fit that has a time budget. It keeps a timeline, from which the fit can be repeated exactly."""

import time
from bisect import bisect_right
from dataclasses import dataclass, field

from pydantic import PositiveInt

_TICKS = 500  # in a whole budget


@dataclass
class Timeline:
    """Records when time passed and when a fit was resumed, so that a fit with a time budget can be repeated."""

    ticks: list[int] = field(default_factory=list)  # how many steps were done at each tick of the clock
    resumed_at: list[int] = field(default_factory=list)  # the epochs that began from a checkpoint


@dataclass(frozen=True)
class FitRecord:
    """What a bundle records about a member's training, so that `reproduce` can repeat it on another machine."""

    threads: PositiveInt
    timelines: list[Timeline | None]  # one for each trial of a search, and one for the final fit


class Clock:
    """Tells how much of the budget is spent, in whole ticks. Given a timeline to `replay`, it ignores the real time."""

    def __init__(self, minutes: float, replay: Timeline | None = None) -> None:
        self.timeline = replay or Timeline()
        self._minutes = minutes
        self._is_replay = replay is not None
        self._started = time.monotonic()
        self.steps = 0

    @property
    def seconds(self) -> float:
        """The real time that the fit has taken so far."""
        return time.monotonic() - self._started

    @property
    def spent(self) -> float:
        """The share of the budget that was spent when the last step ended."""
        return bisect_right(self.timeline.ticks, self.steps) / _TICKS

    def count_step(self) -> None:
        """Note that one more step of training is done."""
        self.steps += 1
        if not self._is_replay:
            self._tick()

    def resume(self, timeline: Timeline, steps: int, seconds: float, epoch: int) -> None:
        """Carry on from a checkpoint, with `epoch` as the next one."""
        self.steps = steps
        self._started -= seconds
        if not self._is_replay:
            self.timeline = Timeline(timeline.ticks, [*timeline.resumed_at, epoch])
            self._tick()

    def _tick(self) -> None:
        due = int(min(self.seconds / (60 * self._minutes), 1) * _TICKS)
        del self.timeline.ticks[due:]  # a study may be resumed with a larger budget
        self.timeline.ticks += [self.steps] * (due - len(self.timeline.ticks))
