"""Designs the levels of a campaign plan. Each level depends only on the seed and on its chapter's requirements."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from ...bundle.predictor import Bundle
from ...errors import ConfigError, LevelError, NoLevelError
from ...game.board import Boards
from ...game.difficulty.exact import EXACT_STATES
from ...game.difficulty.rating import rate
from ...game.fen import parse_fen, to_fen
from ...game.solver.api import quickest_known
from ...game.symmetry import has_near_copy
from ...runtime.parallel import map_chunks
from ...runtime.progress import progress_bar
from ..design.attempts import Design
from ..design.batches import first_found, tidiest
from ..design.brief import Brief
from ..design.win_rates import design_for_win_rate
from .file import Campaign, Level
from .plan import CampaignPlan, Chapter, Slot


def build_campaign(
    plan: CampaignPlan,
    seed: int = 0,
    threads: int | None = None,
    published: Boards | None = None,
    model: Bundle | None = None,
) -> Campaign:
    """Design every level of a plan and return the campaign, avoiding near copies of the `published` levels.

    `model` is a win-rate model. It is required if any chapter sets a target win rate.
    """
    if not model and (rated := [chapter.name for chapter in plan.chapters if chapter.win_rate]):
        raise ConfigError(f"the chapter {rated[0]} has a win_rate, so it needs the --bundle of a win-rate model")
    designer = _ChapterDesigner(seed, plan.apart, threads, model)
    levels: list[Level] = []
    with progress_bar("designing", sum(chapter.levels for chapter in plan.chapters), " levels") as bar:
        for number, (chapter, brief, salt) in enumerate(plan.requests(), start=1):
            kept = [fen for other in plan.chapters for fen in (*other.own, *other.pin) if fen not in chapter.pin]
            to_avoid = _with(published, [*kept, *(level.compound_fen for level in levels)])
            try:
                levels += designer.chapter(chapter, chapter.slots(brief, salt), to_avoid)
            except (NoLevelError, LevelError) as error:
                raise NoLevelError(f"chapter {number} ({chapter.name}): {error}") from error
            bar.update(chapter.levels)
    return Campaign(name=plan.name, seed=seed, levels=levels)


@dataclass(frozen=True)
class _ChapterDesigner:
    seed: int
    apart: int
    threads: int | None
    model: Bundle | None

    def chapter(self, chapter: Chapter, slots: list[Slot], to_avoid: Boards) -> list[Level]:
        """Design a chapter's levels, and return them from easy to hard.

        The author's own levels, redraws and pins are applied afterwards, so that they change no other level.
        """
        own = [self._given(chapter, fen) for fen in chapter.own]
        pins = [self._given(chapter, fen) for fen in chapter.pin]
        entries: list[tuple[Slot | None, Level]] = []
        for slot, level in zip(slots, self._first_draws(chapter, slots, to_avoid), strict=True):
            is_a_repeat = has_near_copy(parse_fen(level.compound_fen), to_avoid, self.apart)
            entries.append((slot, self._drawn(chapter, slot, to_avoid) if is_a_repeat else level))
            to_avoid = _with(to_avoid, [entries[-1][1].compound_fen])

        def in_order(unsorted: list[tuple[Slot | None, Level]]) -> list[tuple[Slot | None, Level]]:
            # Neighbours' ranges overlap, so only sorting keeps the difficulty from falling.
            return sorted(unsorted, key=lambda entry: (_hardness(entry[1]), len(entry[1].moves))) if slots else unsorted

        entries = in_order([*entries, *((None, level) for level in own)])
        for place in chapter.redraw:
            redrawn = entries[place - 1][0]
            if redrawn is None:
                raise LevelError(f"its level {place} is your own, so it can't be drawn again")
            entries[place - 1] = (redrawn, self._drawn(chapter, redrawn, to_avoid))
            to_avoid = _with(to_avoid, [entries[place - 1][1].compound_fen])
            entries = in_order(entries)
        for pin in sorted(pins, key=lambda pin: all(pin.compound_fen != level.compound_fen for _, level in entries)):
            place = self._place_of(pin, entries)
            entries[place] = (None, entries[place][1] if entries[place][1].compound_fen == pin.compound_fen else pin)
        return [level for _, level in in_order(entries)]

    def _first_draws(self, chapter: Chapter, slots: list[Slot], to_avoid: Boards) -> list[Level]:
        """Design one level for each of a chapter's slots, in parallel. The caller must check for duplicates."""
        alone = replace(self, threads=1)

        def draw(rows: slice) -> list[Level]:
            return [alone._drawn(chapter, slot, to_avoid) for slot in slots[rows]]

        return [level for levels in map_chunks(draw, len(slots), 1, self.threads) for level in levels]

    def _place_of(self, pin: Level, entries: list[tuple[Slot | None, Level]]) -> int:
        """Return the index of the designed level that `pin`, a level fixed by the author, should replace.

        Prefer an identical level, then a near copy, then the level that is closest in difficulty.
        """

        def distance(place: int) -> tuple[bool, bool, float]:
            level = entries[place][1]
            is_near = has_near_copy(parse_fen(pin.compound_fen), _with(None, [level.compound_fen]), self.apart)
            return level.compound_fen != pin.compound_fen, not is_near, abs(_hardness(level) - _hardness(pin))

        return min((place for place, (slot, _) in enumerate(entries) if slot), key=distance)

    def _drawn(self, chapter: Chapter, slot: Slot, to_avoid: Boards) -> Level:
        about = f"{slot.brief.shape} {slot.brief.uses} {slot.win_rate} {slot.twin}"  # a search adds the bits by itself
        seed = int(np.random.SeedSequence([self.seed, zlib.crc32((about + slot.salt).encode())]).generate_state(1)[0])

        def find(brief: Brief) -> tuple[Design, float | None]:
            if slot.win_rate and self.model:
                wishes = {
                    name: wish for name, wish in vars(brief).items() if wish and name not in ("bits", "most_bits")
                }
                rated = design_for_win_rate(self.model, slot.win_rate, wishes, seed, self.apart, to_avoid, self.threads)
                return next(rated)
            return first_found(brief, seed, self.threads, self.apart, to_avoid), None

        design, win_rate = tidiest(slot.brief, find)
        return Level(
            compound_fen=design.fen,
            moves=design.moves,
            chapter=chapter.name,
            piece=slot.brief.uses,
            difficulty=round(design.difficulty, 4),
            careful_bits=round(design.careful_bits, 4),
            solutions=design.solutions,
            range=slot.win_rate or slot.brief.bits_range,
            win_rate=win_rate and round(win_rate, 4),
        )

    def _given(self, chapter: Chapter, fen: str) -> Level:
        board = parse_fen(fen)
        solution = quickest_known(board)
        if not solution.moves:
            raise LevelError(f"the level {fen} is {solution.status}; `echochess review` says why")
        (rating,) = rate(board[np.newaxis], np.ones(1, np.bool_), EXACT_STATES)
        win_rate = self.model.win_rates(board[np.newaxis])[0] if chapter.win_rate and self.model else None
        return Level(
            compound_fen=to_fen(board),
            moves=solution.moves,
            chapter=chapter.name,
            difficulty=rating.bits and round(rating.bits, 4),
            careful_bits=rating.careful_bits and round(rating.careful_bits, 4),
            solutions=rating.solutions,
            win_rate=win_rate and round(float(win_rate), 4),
        )


def _hardness(level: Level) -> float:
    if level.win_rate is not None:
        return -level.win_rate
    return level.difficulty or 0.0


def _with(boards: Boards | None, fens: list[str]) -> Boards:
    added = np.array([parse_fen(fen) for fen in fens], np.uint8).reshape(-1, 64)
    return added if boards is None else np.concatenate([boards, added])
