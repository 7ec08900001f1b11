"""Designs the daily puzzle, using the date as the seed. A served puzzle is stored, so that it never changes."""

from dataclasses import replace
from datetime import date
from functools import partial

from ...puzzles.design.batches import first_found, tidiest
from ...puzzles.design.brief import Brief
from .database import Database
from .state import Level

# To change the levels, add a recipe with the day from which it holds. Every server then agrees on every day.
_FIRST_DAYS = {2: date.min, 3: date(2027, 1, 1)}
_FIRST_TIDY_RECIPE = 3

_KINDS = "P=5,N=4,B=4,R=4,Q=1.5,K=1.5"  # as in the live game
_WEEK = (
    *(
        Brief(bits, shape="4x4", kinds=_KINDS, uses="P", pieces=(6, 11), obstacles=(2, 6), moves=(8, 14))
        for bits in (1.5, 2, 3, 4, 5)
    ),
    Brief(5.5, shape="5x5", kinds=_KINDS, uses="P", pieces=(8, 12), obstacles=(5, 12), moves=(11, 16)),
    Brief(7, shape="6x6", kinds=_KINDS, uses="P", pieces=(9, 14), obstacles=(10, 20), moves=(13, 20)),
)
_BRIEFS = {  # from Monday to Sunday
    1: tuple(Brief(bits, unique=True) for bits in range(6, 13)),
    2: _WEEK,
    3: tuple(replace(brief, becomes=True, obstacles=brief.obstacles and (1, brief.obstacles[1])) for brief in _WEEK),
}


def daily_level(day: date, database: Database) -> Level:
    """Return the daily puzzle for `day` from the database. If it isn't there yet, design it and store it."""
    if stored := database.daily(day):
        return stored
    recipe = recipe_of(day, database)
    return database.keep_daily(day, recipe, designed_daily(day, recipe))


def recipe_of(day: date, database: Database | None = None) -> int:
    """Return the version of the design settings (the recipe) to use for this day's puzzle.

    The date decides, unless the database shows that the server was still using an older version on that day.
    """
    by_date = max(recipe for recipe, first_day in _FIRST_DAYS.items() if first_day <= day)
    return min(by_date, (database and database.daily_recipe(day)) or by_date)


def designed_daily(day: date, recipe: int | None = None) -> Level:
    """Design the daily puzzle for `day`. The date is the seed, so every server gets the same level."""
    recipe = recipe or recipe_of(day)
    brief = _BRIEFS[recipe][day.weekday()]
    find = partial(first_found, seed=day.toordinal(), threads=1)
    level = tidiest(brief, find) if recipe >= _FIRST_TIDY_RECIPE else find(brief)
    return Level(level.fen, bits=level.difficulty, fewest_moves=len(level.moves))
