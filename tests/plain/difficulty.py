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


def squad_odds(start: Grid) -> Odds:
    """For any number of white pieces. The player chooses who takes whom, and all else between captures is free.

    A position is a grid, with each white piece's square and its home: where it began, or last took a black piece.
    """
    choices = cache(_squad_choices)

    def is_won(positions):
        return rules.is_cleared(next(iter(positions))[0])

    @cache
    def odds_from(positions):
        if is_won(positions):
            return 1.0, 1.0, {frozenset()}
        onward = choices(positions)
        sensible = [after for after in onward.values() if is_won(after) or choices(after)]
        if not sensible:
            return 0.0, 0.0, set()
        return (
            sum(odds_from(after)[0] for after in onward.values()) / len(onward),
            sum(odds_from(after)[1] for after in sensible) / len(sensible),
            {rest | {pair} for pair, after in onward.items() for rest in odds_from(after)[2]},
        )

    team = frozenset((square, square) for square, cell in enumerate(start) if cell in rules.WHITE_PIECES)
    chance, careful_chance, solutions = odds_from(frozenset([(start, team)]))
    return Odds(chance, careful_chance, len(solutions))


def _squad_choices(positions):
    """For each (captor's home, victim) that free moves lead to, every position that it can leave."""
    seen = set(positions)
    waiting = list(positions)
    found = {}
    while waiting:
        grid, team = waiting.pop()
        for move in rules.legal_moves(grid):
            origin, target = rules.squares_of(move)
            homes = dict(team)
            home = homes.pop(origin)
            takes_black = grid[target] in rules.BLACK_PIECES
            homes.setdefault(target, target if takes_black else home)  # to take a team-mate is to become it
            after = (rules.play(grid, move), frozenset(homes.items()))
            if takes_black:
                found.setdefault((home, target), set()).add(after)
            elif after not in seen:
                seen.add(after)
                waiting.append(after)
    return {pair: frozenset(after) for pair, after in found.items()}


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
