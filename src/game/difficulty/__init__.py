"""How hard a level is, in bits: exactly where a budget allows, and else from a sample."""

from .rating import difficulty

__all__ = ["difficulty"]
