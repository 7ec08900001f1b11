"""Designs a plan's levels."""

import numpy as np

from ...errors import NoLevelError
from ...game.design.brief import Brief
from ...game.fen import parse_fen
from ...runtime.progress import progress_bar
from ..designing import Designer
from .file import Campaign, Level
from .plan import Chapter, Plan


def build_campaign(plan: Plan, seed: int = 0, threads: int | None = None) -> Campaign:
    """Design every level of a plan. The same plan and seed give the same campaign, on any number of `threads`."""
    levels: list[Level] = []
    with progress_bar("designing", sum(chapter.levels for chapter in plan.chapters), " levels") as bar:
        for number, (chapter, briefs) in enumerate(plan.briefs(), start=1):
            first = len(levels)
            for brief in briefs:
                try:
                    levels.append(_next_level(chapter, brief, levels, plan.apart, seed, threads))
                except NoLevelError as error:
                    raise NoLevelError(f"chapter {number} ({chapter.name}): {error}") from error
                bar.update()
            # Neighbours' ranges overlap, so only sorting keeps the difficulty from falling.
            levels[first:] = sorted(levels[first:], key=lambda level: (level.difficulty, len(level.moves)))
    return Campaign(name=plan.name, seed=seed, levels=levels)


def _next_level(
    chapter: Chapter, brief: Brief, earlier: list[Level], apart: int, seed: int, threads: int | None
) -> Level:
    boards = np.array([parse_fen(level.compound_fen) for level in earlier], np.uint8).reshape(-1, 64)
    own_seed = int(np.random.SeedSequence([seed, len(earlier)]).generate_state(1)[0])
    (design,) = Designer(threads).levels(brief, 1, own_seed, apart, boards)
    return Level(
        compound_fen=design.fen,
        moves=design.moves,
        chapter=chapter.name,
        piece=brief.uses,
        difficulty=round(design.difficulty, 4),
        careful_bits=round(design.careful_bits, 4),
        solutions=design.solutions,
        range=brief.bits_range,
    )
