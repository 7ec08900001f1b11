"""Errors that a user can put right. Commands print them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class EchoChessError(Exception):
    """The base of every error that this package raises on purpose."""


class LevelError(EchoChessError, ValueError):
    """A malformed level, square or move."""


class DataError(EchoChessError):
    """A file that can't be read, or data that can't support what was asked."""


class ConfigError(EchoChessError, ValueError):
    """A setting that is unknown or out of range."""


class RulesError(EchoChessError):
    """A class of rules that can't be loaded, or that fails on a level."""


class BundleError(EchoChessError):
    """A bundle (a trained model's archive) is damaged, or needs a newer version of this package."""


class NoLevelError(EchoChessError):
    """No level that meets the request could be generated or designed."""


class TrackingError(EchoChessError):
    """An MLflow store that can't be reached, or that lacks what was asked for."""


class NoRunError(TrackingError):
    """The MLflow store is reachable, but has no finished run."""


def hint(word: str, choices: Iterable[str]) -> str:
    """Return a hint for an unknown word: "Did you mean ...?" if one choice is close, or else a list of choices."""
    choices = sorted(choices)
    nearest = get_close_matches(word, choices, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    listed = ", ".join(choices[:25])
    ending = ", ..." if len(choices) > 25 else "."
    return f"Choose from: {listed}{ending}"
