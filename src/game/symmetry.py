"""Shifts, flips and rotations of levels: for augmenting data without changing solvability, and finding duplicates."""

import numpy as np
from numpy.typing import NDArray

from ..runtime.parallel import map_chunks
from .board import BOUNDARY, OBSTACLE, SPECIAL, Board, Boards, Flags, checked, has_pawn
from .kernels.bits import Words, count, each, scramble
from .kernels.jit import kernel
from .kernels.position import holding
from .shapes import REGIONS, region_codes
from .variants.rule_set import SYMMETRIES, Symmetry

Rows = NDArray[np.intp]

_GRID = np.arange(64).reshape(8, 8)
# The eight symmetries of a square, as permutations. Only the first two keep a pawn's direction.
_SYMMETRIES = [turned[:, ::step].ravel() for turned in (_GRID, _GRID[::-1], _GRID.T, _GRID.T[::-1]) for step in (1, -1)]
_PAWN_SAFE = 2
_CHUNK_ROWS = 32_768


def shifted(boards: Boards) -> tuple[Boards, Rows]:
    """Augment boards by moving each 3x3 or 3x6 level to every other standard position in the 8x8 grid.

    The original blog post calls this "mirroring". Return the boards followed by their copies, and each one's source
    row.
    """
    codes = region_codes(boards)
    copies = [boards]
    sources = [np.arange(len(boards))]
    for code, region in enumerate(REGIONS):
        rows = np.flatnonzero(codes == code)
        for other in REGIONS:
            offset = other.squares.bit_length() - region.squares.bit_length()
            if offset and other.squares << 64 == region.squares << 64 + offset:
                copies.append(np.roll(boards[rows], offset, axis=1))
                sources.append(rows)
    return np.concatenate(copies), np.concatenate(sources)


def symmetric(boards: Boards, symmetries: tuple[Symmetry, ...] = SYMMETRIES) -> tuple[Boards, Rows]:
    """Return every distinct copy of the boards under these symmetries, and each copy's source row."""
    boards, origins = shifted(boards) if "shift" in symmetries else (boards, np.arange(len(boards)))
    everything: Flags = np.ones(len(boards), np.bool_)
    may_flip = everything & ("flip" in symmetries)
    may_turn = ~has_pawn(boards) & ("turn" in symmetries)
    allowed = [everything, may_flip] + [may_turn] * (len(_SYMMETRIES) - _PAWN_SAFE)
    copies = np.concatenate([boards[rows][:, order] for order, rows in zip(_SYMMETRIES, allowed, strict=True)])
    sources = np.concatenate([origins[rows] for rows in allowed])
    distinct = first_occurrences(copies)
    return copies[distinct], sources[distinct]


def randomly_turned(boards: Boards, random: np.random.Generator) -> Boards:
    """Apply a random flip or rotation to each board. A board with pawns can only be flipped left to right."""
    choices = random.integers(np.where(has_pawn(boards), _PAWN_SAFE, len(_SYMMETRIES)))
    return np.take_along_axis(boards, np.array(_SYMMETRIES)[choices], axis=1)


def board_ids(boards: Boards) -> NDArray[np.void]:
    """View each board as a single 64-byte value, so that whole boards can be sorted and compared."""
    return np.ascontiguousarray(boards).view("V64").ravel()


def first_occurrences(boards: Boards) -> Rows:
    """Return the row at which each distinct board first appears, in rising order."""
    _, firsts = np.unique(board_ids(boards), return_index=True)
    return np.sort(firsts)


def family_keys(boards: Boards) -> Words:
    """Return a hash of each board that is the same for all its shifts, flips and rotations, for finding duplicates."""
    keys = np.empty(len(boards), np.uint64)
    map_chunks(
        lambda rows: _hash_families(checked(boards[rows], may_be_special=True), keys[rows]), len(boards), _CHUNK_ROWS
    )
    return keys


def has_near_copy(board: Board, others: Boards, apart: int) -> bool:
    """Return whether a shift, flip or turn of the board differs from one of `others` in fewer than `apart` squares.

    An obstacle and a boundary square count as the same, since they are the same to a player.
    """
    if not len(others):
        return False
    copies = np.array([board[order] for order in _SYMMETRIES])
    return _is_near_one_of(checked(copies), checked(others), apart, np.empty(15 * 15, np.int64))


def distinct_keys(*keys: Words) -> Words:
    """Return the distinct keys of all these arrays, in rising order."""
    distinct, _ = np.unique(np.concatenate(keys), return_counts=True)  # without counts it hashes, which is far slower
    return distinct


def is_among(keys: Words, others: Words) -> Flags:
    """Return, for each key, whether `others` has it. `np.isin` would hash them all, which takes ten times as long."""
    ranked = np.sort(others)
    return np.asarray(ranked.searchsorted(keys, side="left") != ranked.searchsorted(keys, side="right"))


@kernel
def _is_near_one_of(copies: Boards, others: Boards, apart: int, overlaps: NDArray[np.int64]) -> bool:
    for other in others:
        its_floor = holding(other, 0, OBSTACLE)
        for copy in copies:
            floor = holding(copy, 0, OBSTACLE)
            if abs(count(floor) - count(its_floor)) >= apart:
                break
            for shift in range(len(overlaps)):
                overlaps[shift] = 0
            # Each pair of floor squares that a shift aligns removes one difference, or two if their contents match.
            for square in each(floor):
                for its_square in each(its_floor):
                    shift = 15 * (7 + square // 8 - its_square // 8) + 7 + square % 8 - its_square % 8
                    overlaps[shift] += 1 + (copy[square] == other[its_square])
                    if count(floor) + count(its_floor) - overlaps[shift] < apart:
                        return True
    return False


@kernel
def _hash_families(boards: Boards, keys: Words) -> None:
    for row in range(len(boards)):
        inside = ~holding(boards[row], BOUNDARY, SPECIAL)
        left = 7
        right = 0
        bottom = 7
        top = 0
        for square in each(inside):
            left = min(left, square % 8)
            right = max(right, square % 8)
            bottom = min(bottom, square // 8)
            top = max(top, square // 8)
        keys[row] = ~np.uint64(0)
        for symmetry in range(8):
            key = np.uint64(0)
            for square in each(inside):
                file = right - square % 8 if symmetry & 1 else square % 8 - left
                rank = top - square // 8 if symmetry & 2 else square // 8 - bottom
                place = 8 * file + rank if symmetry & 4 else 8 * rank + file
                key += scramble(np.uint64(16 * place + boards[row, square]))
            keys[row] = min(keys[row], key)
