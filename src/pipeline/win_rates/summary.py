"""A win-rate run's result in words."""

from ...ensemble.fitness import win_rate_faults
from ...ensemble.intervals import Estimate, in_points
from ...ensemble.win_rates import BITS_ALONE, ONE_RATE
from ..evaluation.report import SHIPPED, WinRateReport
from ..reporting.summary import Summary


def summarise(report: WinRateReport) -> Summary:
    """Summarise a win-rate run: its test error against the baselines', and what makes levels hard for these players."""
    test = report.level_sets["test"]
    errors = {model: report.figure("rmse", model=model) for model in (SHIPPED, BITS_ALONE, ONE_RATE)}
    chance = _points(report.figure("rmse_by_chance"))
    players = f"for a player drawn from all {report.players:,}" if report.players else "for whoever plays each level"
    adjusted = ", adjusted for who played" if report.players else ""
    problems = list(win_rate_faults(report.gain_over[ONE_RATE]))
    findings = {
        "Levels": f"{test.attempts:,} attempts in {report.kind}{adjusted}. Luck alone errs by about {chance}.",
        "Against bits": _against_bits(report),
        "Hard levels": _causes(report.causes),
        "Fit to ship": f"No, {' and '.join(problems)}." if problems else f"Yes, {players}.",
    }
    return Summary(errors_in_words(errors, f"{test.levels:,} held-out levels"), findings, is_fit=not problems)


def errors_in_words(errors: dict[str, Estimate | None], levels: str) -> str:
    """Return a sentence that compares the model's win-rate error, `errors[SHIPPED]`, with the two baselines' errors."""
    ours, bits, one_rate = (_points(errors[model]) for model in (SHIPPED, BITS_ALONE, ONE_RATE))
    rivals = f"{bits} for {BITS_ALONE} and {one_rate} for {ONE_RATE}"
    return f"Win rates are off by {ours} points on {levels}, against {rivals}."


def _against_bits(report: WinRateReport) -> str:
    gain = report.gain_over[BITS_ALONE]
    if gain.low > 0:
        return f"It beats {BITS_ALONE}, by {in_points(gain)} points."
    if gain.high < 0:
        return f"It is worse than {BITS_ALONE}, by {in_points(gain)} points: this log is too small to beat bits."
    return f"It gains {in_points(gain)} points: this log is too small to beat bits, or bits say all that matters."


def _causes(causes: dict[str, float]) -> str:
    effects = [f"{effect * 100:+.1f} for each {each}" for each, effect in causes.items()]
    return f"In points of win rate, {', '.join(effects)}." if effects else "No count of theirs has a clear effect."


def _points(error: Estimate | None) -> str:
    return f"{error.value * 100:.1f}" if error else "n/a"
