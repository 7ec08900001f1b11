"""Tracks how much of its time budget a training run has used, and records that so the run can be repeated exactly."""

import time
from bisect import bisect_right
from dataclasses import dataclass, field

from pydantic import PositiveInt

_TICKS = 500  # the number of clock ticks that a time budget is divided into


@dataclass
class Timeline:
    """A log of a time-limited training run: its step count at each clock tick, and its resumes. It allows a replay."""

    ticks: list[int] = field(default_factory=list)  # how many steps were done at each tick of the clock
    resumed_at: list[int] = field(default_factory=list)  # the epochs that began from a checkpoint


@dataclass(frozen=True)
class FitRecord:
    """The thread count and timing of one model's training, saved so that `reproduce` can repeat it elsewhere."""

    threads: PositiveInt
    timelines: list[Timeline | None]  # one for each trial of a search, and one for the final fit


class Clock:
    """Measures the share of a training time budget that is used. With `replay`, it follows that recorded timing."""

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
        """Restore the clock from a checkpoint's timeline, steps and seconds. `epoch` is the next epoch to run."""
        self.steps = steps
        self._started -= seconds
        if not self._is_replay:
            self.timeline = Timeline(timeline.ticks, [*timeline.resumed_at, epoch])
            self._tick()

    def _tick(self) -> None:
        due = int(min(self.seconds / (60 * self._minutes), 1) * _TICKS)
        del self.timeline.ticks[due:]  # a study may be resumed with a larger budget
        self.timeline.ticks += [self.steps] * (due - len(self.timeline.ticks))
