"""A win-rate run's result in words."""

from ...ensemble.fitness import win_rate_faults
from ...ensemble.intervals import Estimate, in_percent
from ...ensemble.win_rates import BITS_ALONE, ONE_RATE
from ..evaluation.report import SHIPPED, VoteResult, WinRateReport
from ..reporting.summary import Summary
from ..reporting.text import Table


def summarise(report: WinRateReport) -> Summary:
    """Summarise a win-rate run: its test error against the baselines', and what makes levels hard for these players."""
    test = report.level_sets["test"]
    errors = {model: report.figure("rmse", model=model) for model in (SHIPPED, BITS_ALONE, ONE_RATE)}
    chance = _points(report.figure("rmse_by_chance"))
    players = f"at the first try of a player drawn from all {report.players:,}"
    if not report.players:
        players = "for any attempt by whoever plays each level"
    problems = list(win_rate_faults(report.gain_over[ONE_RATE]))
    tested = f"{test.attempts:,} attempts on the {test.levels:,} solvable test levels"
    findings = report.reading | {
        "Tested on": f"{tested}. Luck alone errs by about {chance} points.",
        "Against bits": _against_bits(report),
        "Hard levels": _causes(report.causes),
        "Bits": "A level has n bits if a player who captures at random wins it once in 2^n tries.",
        "Fit to ship": f"No, {' and '.join(problems)}." if problems else f"Yes, {players}.",
    }
    return Summary(errors_in_words(errors, f"{test.levels:,} test levels"), findings, is_fit=not problems)


def ranking_table(report: WinRateReport) -> Table:
    """Return the members as they rank on the validation levels, with each one's error there and its weight."""
    rows = [["", "rmse", "weight"]]
    for standing in report.leaderboard:
        error = report.figure("rmse", "validation", standing.member)
        rows.append([standing.member, in_percent(error), f"{report.members[standing.member].weight:.2f}"])
    return rows


def against_the_best_member(vote: VoteResult) -> str:
    """Return a sentence that compares the ensemble's test error with that of the best member on validation."""
    gain = Estimate(vote.gain, *vote.gain_interval)
    return f"Beside {vote.best_member}, the best member on the validation levels, the ensemble has {_less_error(gain)}."


def errors_in_words(errors: dict[str, Estimate | None], levels: str) -> str:
    """Return a sentence that compares the model's win-rate error, `errors[SHIPPED]`, with the two baselines' errors."""
    ours, bits, one_rate = (_points(errors[model]) for model in (SHIPPED, BITS_ALONE, ONE_RATE))
    rivals = f"{bits} for {BITS_ALONE} and {one_rate} for {ONE_RATE}"
    return f"Win rates are off by {ours} points on {levels}, against {rivals}."


def _against_bits(report: WinRateReport) -> str:
    gain = report.gain_over[BITS_ALONE]
    if gain.low > 0:
        return f"It beats {BITS_ALONE}, with {_less_error(gain)}."
    cause = "this log is too small to beat bits" + ("" if report.players else ", or needs its players named")
    if gain.high < 0:
        return f"It is worse than {BITS_ALONE}, with {_less_error(gain)}: {cause}."
    return f"It has {_less_error(gain)}: {cause}, or bits say all that matters."


def _less_error(gain: Estimate) -> str:
    """Put a gain in words, such as "0.13 points less error (-0.20 to 0.46)"."""
    sign, word = (100, "less") if gain.value >= 0 else (-100, "more")
    low, high = sorted((sign * gain.low, sign * gain.high))
    return f"{sign * gain.value:.2f} points {word} error ({low:.2f} to {high:.2f})"


def _causes(causes: dict[str, float]) -> str:
    effects = [f"{effect * 100:+.1f} for each {each}" for each, effect in causes.items()]
    return f"In points of win rate, {', '.join(effects)}." if effects else "No count of theirs has a clear effect."


def _points(error: Estimate | None) -> str:
    return f"{error.value * 100:.1f}" if error else "n/a"
