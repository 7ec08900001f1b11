"""Estimates with 95% confidence intervals, and their formatting."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit


class Estimate(NamedTuple):
    """A measured value, with the bounds of its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float, lowest: float = -1.0) -> "Estimate":
        """Return `value` plus or minus `margin`, clipped to lie between `lowest` and 1."""
        return cls(float(value), float(max(value - margin, lowest)), float(min(value + margin, 1.0)))

    @classmethod
    def mean(cls, runs: Sequence["Estimate"]) -> "Estimate":
        """Average a difference over seeds or folds. The interval covers the noise within runs and between them."""
        if len(runs) == 1:
            return runs[0]
        values = np.array([run.value for run in runs])
        between_runs = t_quantile(len(runs)) * values.std(ddof=1) / np.sqrt(len(runs))
        within_runs = np.mean([run.margin for run in runs])  # runs may share levels, so averaging doesn't shrink it
        return cls.around(values.mean(), np.hypot(between_runs, within_runs))

    @property
    def margin(self) -> float:
        """The margin of error: the distance from the value to the further bound of its interval."""
        return max(self.high - self.value, self.value - self.low)

    @property
    def may_be_zero(self) -> bool:
        """Whether the confidence interval contains 0."""
        return self.low <= 0 <= self.high

    def less(self, other: "Estimate") -> "Estimate":
        """Return this estimate minus `other`, with an interval that assumes independent samples."""
        return Estimate.around(self.value - other.value, np.hypot(self.margin, other.margin))


def t_quantile(samples: int) -> float:
    """Return Student's t multiplier for a two-sided 95% interval that is estimated from this many samples."""
    return float(stdtrit(max(samples - 1, 1), 0.975))


def interval(hits: float, trials: float) -> list[float]:
    """Return the exact (Clopper-Pearson) 95% interval of a proportion."""
    low = betaincinv(hits, trials - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1.0
    return [float(low), float(high)]


def proportion(name: str, hits: int, trials: int) -> dict[str, Any]:
    """Return a dict with hits / trials under `name` (0 with no trials), and its 95% interval under `name_interval`."""
    return {name: hits / max(trials, 1), f"{name}_interval": interval(hits, trials)}


def percent(share: float) -> str:
    """Format a fraction as a percentage with no trailing zeros, such as "0.1%"."""
    return f"{share * 100:.10g}%"


def in_percent(estimate: Estimate | None) -> str:
    """Format a rate and its interval, such as "99.21% (99.13-99.29)". None (not measurable) gives "n/a"."""
    if estimate is None:
        return "n/a"
    return f"{estimate.value:.2%} ({estimate.low * 100:.2f}-{estimate.high * 100:.2f})"


def in_points(difference: Estimate) -> str:
    """Format a difference and its interval in percentage points, such as "-0.42 (-0.55 to -0.29)"."""
    value, low, high = (f"{share * 100:+.2f}" for share in difference)
    return f"{value} ({low} to {high})"
