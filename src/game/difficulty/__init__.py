"""Level difficulty in bits: -log2 of the chance that a player who captures at random wins.

It is computed exactly where the search budget allows, and otherwise estimated from sampled games.
"""

from .rating import difficulty

__all__ = ["difficulty"]
