"""The exact measures under the plain rules, written to be obviously right. The kernel is tested against them."""

from functools import cache
from typing import NamedTuple

from echochess.game import rules
from echochess.game.rules import Grid


class Odds(NamedTuple):
    """The chance that a random player clears a level, the same for a careful one, and the ways to do it."""

    chance: float
    careful_chance: float
    solutions: int


def odds(start: Grid) -> Odds:
    """For a level with one white piece and at least one black one."""
    captures = cache(_after_one_capture)

    @cache
    def odds_from(grid: Grid) -> Odds:
        if rules.is_cleared(grid):
            return Odds(1.0, 1.0, 1)
        choices = captures(grid)
        sensible = [choice for choice in choices if rules.is_cleared(choice) or captures(choice)]
        if not sensible:
            return Odds(0.0, 0.0, 0)
        return Odds(
            chance=sum(odds_from(choice).chance for choice in choices) / len(choices),
            careful_chance=sum(odds_from(choice).careful_chance for choice in sensible) / len(sensible),
            solutions=sum(odds_from(choice).solutions for choice in choices),
        )

    return odds_from(start)


def _after_one_capture(start: Grid) -> list[Grid]:
    """Every position that quiet moves and then a capture lead to."""
    seen = {start}
    waiting = [start]
    found = []
    while waiting:
        here = waiting.pop()
        for move in rules.legal_moves(here):
            there = rules.play(here, move)
            if there in seen:
                continue
            seen.add(there)
            if there.count(".") == start.count("."):
                waiting.append(there)
            else:
                found.append(there)
    return found
