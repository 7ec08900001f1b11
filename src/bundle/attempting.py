"""Plays levels with the policy network (the player) in an exported model."""

from typing import Any

import numpy as np

from ..errors import BundleError, ConfigError
from ..features.views import PLAY, scoring_order
from ..game.fen import parse_fens
from ..runtime.parallel import map_chunks
from .scoring import Scorer

COLUMNS = ("compoundFen", "won", "moves", "tries", "winChance")
_CHUNK_ROWS = 256


def attempt_levels(
    scorer: Scorer, fens: list[str], tries: int | None, seed: int, with_chance: bool, threads: int | None
) -> tuple[dict[str, list[Any]], dict[int, str]]:
    """Play each level with the bundle's policy network. Return the results by column, and parse errors by row."""
    player = next(iter(scorer.players.values()), None)
    if player is None:
        raise BundleError("this bundle has no player. Train one with: python -m train +experiment=player")
    if tries is not None and tries < 1:
        raise ConfigError(f"tries must be at least 1, not {tries}")
    boards, valid, errors = parse_fens(fens)
    order = scoring_order(boards, [PLAY])
    places = np.flatnonzero(valid)[order]
    rows: list[tuple[Any, ...]] = [(fen, False, "", None, None) for fen in fens]

    def play(chunk: slice) -> None:
        levels = boards[order[chunk]]
        found = player.policy.attempts(levels, tries or player.tries, seed)
        chances = player.policy.win_chances(levels, seed).tolist() if with_chance else [None] * len(levels)
        for row, moves, used, chance in zip(places[chunk], found.moves, found.tries.tolist(), chances, strict=True):
            rows[row] = (fens[row], bool(moves), " ".join(moves), used or None, chance and float(f"{chance:.3g}"))

    if len(boards):
        map_chunks(play, len(boards), _CHUNK_ROWS, threads)
    return {name: [row[at] for row in rows] for at, name in enumerate(COLUMNS)}, errors
