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


class BundleError(EchoChessError):
    """A bundle that is damaged or too new."""


class NoLevelError(EchoChessError):
    """A request for a level that the generator doesn't produce."""


class TrackingError(EchoChessError):
    """An MLflow store that can't be reached, or that lacks what was asked for."""


class NoRunError(TrackingError):
    """A store that works, and has no finished run."""


def hint(word: str, choices: Iterable[str]) -> str:
    """Return what to try in place of an unknown word: the nearest choice, or else all of them."""
    choices = sorted(choices)
    nearest = get_close_matches(word, choices, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    listed = ", ".join(choices[:25])
    ending = ", ..." if len(choices) > 25 else "."
    return f"Choose from: {listed}{ending}"
