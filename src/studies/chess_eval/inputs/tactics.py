"""Encodes each chess piece as tactical features ("facts"), such as what it attacks and what attacks it.

Only the pieces and the side to move are used. The board is flipped so that the side to move is side 0 and plays
upwards, with its king on the right. Saved models refer to this encoding as `tactics_v1`, or as `tactics_v2` with
four more facts, so its meaning must not change.
"""

import numpy as np
from numpy.typing import NDArray

from ....errors import LevelError
from ....game.board import BISHOP, KING, PAWN, QUEEN, Kind, Square
from ....game.kernels.bits import NOTHING, Bitboard, Words, bit, count, each, first
from ....game.kernels.jit import helper, kernel
from .attacks import attacks, between
from .positions import Pieces, Turns, colours_swapped, mirrored

# How many values each fact about a piece can take. Each has its own for the 12 pairs of side and kind.
FACT_RANGES = (64, 64, 112, 15, 49, 49, 45, 64, 72)
INDICES = 1 + 12 * sum(FACT_RANGES)  # 0 marks an empty slot
MORE_FACT_RANGES = (32, 49, 30, 37)
MORE_INDICES = INDICES + 12 * sum(MORE_FACT_RANGES)
SLOTS = 16

_FACTS = len(FACT_RANGES)
_RANGES = np.array(FACT_RANGES + MORE_FACT_RANGES)
_STARTS = 1 + 12 * (np.cumsum(_RANGES) - _RANGES)
_WORTH = np.array([1, 3, 3, 5, 9, 99])
_NONE = 6  # in place of a kind
_QUEENSIDE = np.uint64(0x0F0F0F0F0F0F0F0F)
_A_FILE = np.uint64(0x0101010101010101)
# Columns of `maps`, which has a row for each side. Before these come the squares that each kind attacks.
_ONCE, _TWICE, _THRICE, _OCCUPIED, _CHECK_LINES, _COLUMNS = range(6, 12)


def describe(pieces: Pieces, white_to_move: Turns, more: bool = False) -> NDArray[np.int16]:
    """Encode each piece's tactical features as embedding indices, [n, side, piece, feature]. `more` adds four."""
    if np.bitwise_count(pieces).reshape(-1, 2, 6).sum(axis=2).max(initial=0) > SLOTS:
        raise LevelError(f"a side has more than {SLOTS} pieces")
    pieces = np.where(white_to_move[:, np.newaxis], pieces, colours_swapped(pieces))
    pieces = np.where(pieces[:, KING, np.newaxis] & _QUEENSIDE, mirrored(pieces), pieces)
    facts = np.zeros((len(pieces), 2, SLOTS, len(_RANGES) if more else _FACTS), np.int16)
    _describe_chess_pieces(pieces.reshape(-1, 2, 6), np.empty((2, _COLUMNS), np.uint64), facts)
    return facts


@kernel
def _describe_chess_pieces(boards: Words, maps: Words, facts: NDArray[np.int16]) -> None:
    for row in range(len(boards)):
        board = boards[row]
        _map_attacks(board, maps)
        for side in range(2):
            slot = 0
            for kind in range(6):
                for square in each(board[side, kind]):
                    piece = 6 * side + kind
                    _store(facts[row, side, slot], 0, piece, _facts_of(board, maps, side, kind, square))
                    if facts.shape[3] > _FACTS:
                        _store(facts[row, side, slot], _FACTS, piece, _more_facts_of(board, maps, side, kind, square))
                    slot += 1


@helper
def _store(indices: NDArray[np.int16], first_fact: int, piece: int, values: tuple[int, ...]) -> None:
    for offset, value in enumerate(values):
        fact = first_fact + offset
        indices[fact] = _STARTS[fact] + piece * _RANGES[fact] + value


@helper
def _map_attacks(board: Words, maps: Words) -> None:
    maps[:] = NOTHING
    for side in range(2):
        for kind in range(6):
            maps[side, _OCCUPIED] |= board[side, kind]
    occupied = maps[0, _OCCUPIED] | maps[1, _OCCUPIED]
    for side in range(2):
        king = board[1 - side, KING]
        for kind in range(6):
            for square in each(board[side, kind]):
                seen = attacks(side, kind, square, occupied & ~king)  # a king can't retreat along a check
                maps[side, kind] |= seen
                maps[side, _THRICE] |= maps[side, _TWICE] & seen
                maps[side, _TWICE] |= maps[side, _ONCE] & seen
                maps[side, _ONCE] |= seen
                if seen & king:
                    maps[side, _CHECK_LINES] |= bit(square) | between(square, first(king))


@helper
def _facts_of(board: Words, maps: Words, side: int, kind: Kind, square: Square) -> tuple[int, ...]:
    foe = 1 - side
    here = bit(square)
    occupied = maps[0, _OCCUPIED] | maps[1, _OCCUPIED]
    seen = attacks(side, kind, square, occupied)
    reach = _reach(maps, side, kind, here, seen)
    safe = reach & ~_unsafe(maps, side, kind)
    king = first(board[foe, KING]) if board[foe, KING] else square
    zone = attacks(foe, KING, king, occupied)
    checks = attacks(foe, kind, king, occupied)
    attacker = _kind_at(maps[foe], here)
    attackers = _cover(maps[foe], here)
    defenders = _cover(maps[side], here)
    best, second = _victims(board, maps, side, kind, seen)
    pinned_to = _behind(board, foe, square, occupied)
    uncovers = _behind(board, side, square, occupied)
    can_check = 2 if safe & checks else 1 if reach & checks else 0
    answers = maps[foe, _CHECK_LINES]
    can_answer = 0 if not answers else 3 if safe & answers else 2 if reach & answers else 1
    return (  # each packs its parts into one number below its entry in FACT_RANGES
        square,
        8 * abs(square // 8 - king // 8) + abs(square % 8 - king % 8),  # distance to the enemy king
        16 * attacker + 4 * attackers + defenders,  # danger
        min(count(safe), 14),  # mobility
        7 * best + second,  # threats and forks
        7 * pinned_to + uncovers,  # pins and discoveries
        15 * can_check + 3 * min(count(seen & zone), 4) + min(count(safe & zone), 2),  # pressure on the king
        16 * can_answer + 4 * _flights(maps, 0) + _flights(maps, 1),  # ways out of a check
        9 * (square // 8) + _file_state(board, side, square),  # pawn structure
    )


@helper
def _more_facts_of(board: Words, maps: Words, side: int, kind: Kind, square: Square) -> tuple[int, ...]:
    foe = 1 - side
    here = bit(square)
    occupied = maps[0, _OCCUPIED] | maps[1, _OCCUPIED]
    reach = _reach(maps, side, kind, here, attacks(side, kind, square, occupied))
    safe = reach & ~_unsafe(maps, side, kind)
    fork = 0
    for target in each(safe):
        best, second = _victims(board, maps, side, kind, attacks(side, kind, target, occupied & ~here))
        fork = max(fork, 7 * ((second + 1) % 7) + (best + 1) % 7)
    checks = maps[side, _CHECK_LINES]
    return (
        _mating_pattern(board, maps, side, kind, square, reach, safe) if board[foe, KING] and kind != KING else 0,
        fork,  # the best two pieces that it could attack at once from a safe square
        10 * (2 if checks & here else 1 if checks else 0) + _exchange_loss(board, side, kind, square, occupied),
        1 + _check_strength(board, maps, side, square, occupied) if checks & here else 0,
    )


@helper
def _mating_pattern(
    board: Words, maps: Words, side: int, kind: Kind, square: Square, reach: Bitboard, safe: Bitboard
) -> int:
    """Grade how close this piece's best safe check and best unsafe check come to mate, packed into one integer."""
    foe = 1 - side
    king = first(board[foe, KING])
    occupied = (maps[0, _OCCUPIED] | maps[1, _OCCUPIED]) & ~bit(square) & ~bit(king)
    held_by_others = maps[side, _TWICE] | (maps[side, _ONCE] & ~attacks(side, kind, square, occupied))
    flights = maps[foe, KING] & ~maps[foe, _OCCUPIED] & ~held_by_others
    blockers = NOTHING
    for other in range(PAWN + 1, KING):
        blockers |= maps[foe, other]
    safe_grade = unsafe_grade = 0
    for target in each(reach & attacks(foe, kind, king, occupied)):
        left = count(flights & ~attacks(side, kind, target, occupied))
        is_blocked = between(target, king) & blockers != 0
        defenders = _cover(maps[foe], bit(target))
        if bit(target) & safe:
            takes_back = defenders > count(maps[foe, KING] & bit(target))
            safe_grade = max(safe_grade, 1 if takes_back else 2 * (3 - min(left, 2)) + 1 - is_blocked)
        else:
            unsafe_grade = max(unsafe_grade, 1 if left else 2 if defenders > 1 else 3)
    return 4 * safe_grade + unsafe_grade


@helper
def _exchange_loss(board: Words, side: int, kind: Kind, square: Square, occupied: Bitboard) -> int:
    """Return the material, from 0 to 9 pawns, that `side` would lose in an exchange on `square` (static exchange)."""
    balance = 0  # the attacker's
    low = 0  # what the attacker can be sure of, by stopping
    high = 9  # and the defender
    taker = 1 - side
    while True:
        other, origin = _least_attacker(board, taker, square, occupied)
        if not origin:
            break
        occupied &= ~origin
        if taker == side:
            high = max(low, min(high, balance))
            balance -= _WORTH[kind]
        else:
            low = min(high, max(low, balance))
            balance += _WORTH[kind]
        kind = other
        taker = 1 - taker
    return max(low, min(balance, high))


@helper
def _check_strength(board: Words, maps: Words, side: int, square: Square, occupied: Bitboard) -> int:
    """Grade the check given from `square`, as one integer: can the checker be captured, blocked, or escaped from?"""
    foe = 1 - side
    king = board[foe, KING]
    taking = 0  # nothing can take it
    taker = foe
    while True:
        kind, origin = _least_attacker(board, taker, square, occupied)
        occupied &= ~origin
        if not origin or (kind == KING and _least_attacker(board, 1 - taker, square, occupied)[1]):
            break
        renews = attacks(side, kind, square, occupied) & king
        taking = 1 if taker == foe else 3 if renews else 2  # who takes last, and whether that is check again
        taker = 1 - taker
    blocking = 0
    for gap in each(between(square, first(king))):
        cover = _cover(maps[foe], bit(gap))
        if cover > count(maps[foe, KING] & bit(gap)):
            blocking = max(blocking, min(cover, 2))  # a blocker with no guard is simply taken
    return 9 * taking + 3 * blocking + min(_flights(maps, foe), 2)


@helper
def _least_attacker(board: Words, side: int, square: Square, occupied: Bitboard) -> tuple[Kind, Bitboard]:
    """Return the kind and bitboard of `side`'s cheapest attacker of `square` in `occupied`, or `(_NONE, NOTHING)`."""
    for kind in range(6):
        origins = board[side, kind] & occupied & attacks(1 - side, kind, square, occupied)
        if origins:
            return kind, bit(first(origins))
    return _NONE, NOTHING


@helper
def _reach(maps: Words, side: int, kind: Kind, here: Bitboard, seen: Bitboard) -> Bitboard:
    """Return the squares that the piece on `here` could move to, ignoring checks and a pawn's double step."""
    squares: Bitboard = seen & ~maps[side, _OCCUPIED]
    if kind == PAWN:
        empty = ~(maps[0, _OCCUPIED] | maps[1, _OCCUPIED])
        squares = (seen & maps[1 - side, _OCCUPIED]) | ((here >> 8 if side else here << 8) & empty)
    return squares


@helper
def _unsafe(maps: Words, side: int, kind: Kind) -> Bitboard:
    """Return the squares where a piece of this kind could be captured by a cheaper piece, or with no recapture."""
    squares: Bitboard = maps[1 - side, _ONCE] & ~maps[side, _ONCE if kind == PAWN else _TWICE]
    for other in range(6):
        if _WORTH[other] < _WORTH[kind] or kind == KING:
            squares |= maps[1 - side, other]
    return squares


@helper
def _kind_at(by_kind: Words, here: Bitboard) -> Kind:
    """Return the cheapest piece kind whose bitboard in `by_kind` includes the square `here`, or `_NONE`."""
    for kind in range(6):
        if by_kind[kind] & here:
            return kind
    return _NONE


@helper
def _cover(side_maps: Words, here: Bitboard) -> int:
    return count(side_maps[_ONCE] & here) + count(side_maps[_TWICE] & here) + count(side_maps[_THRICE] & here)


@helper
def _victims(board: Words, maps: Words, side: int, kind: Kind, seen: Bitboard) -> tuple[Kind, Kind]:
    """Return the kinds of the two best enemy pieces in `seen` that are undefended or worth more than `kind`."""
    best = second = _NONE
    for victim in range(6):
        defended = NOTHING if _WORTH[victim] > _WORTH[kind] else maps[1 - side, _ONCE]
        for _ in each(seen & board[1 - side, victim] & ~defended):
            best, second = victim, best
    return best, second


@helper
def _behind(board: Words, attacker: int, square: Square, occupied: Bitboard) -> int:
    """Detect a pin or discovered attack through `square`: return 1 + the best enemy kind behind it, or 0 if none."""
    uncovered = NOTHING
    for kind in range(BISHOP, QUEEN + 1):
        for origin in each(board[attacker, kind] & attacks(attacker, kind, square, occupied)):
            before = attacks(attacker, kind, origin, occupied)
            uncovered |= attacks(attacker, kind, origin, occupied & ~bit(square)) & ~before
    best = 0
    for kind in range(6):
        if uncovered & board[1 - attacker, kind]:
            best = kind + 1
    return best


@helper
def _flights(maps: Words, side: int) -> int:
    """How many squares that side's king could step to, up to 3."""
    around = maps[side, KING] & ~maps[side, _OCCUPIED] & ~maps[1 - side, _ONCE]
    return min(count(around), 3)


@helper
def _file_state(board: Words, side: int, square: Square) -> int:
    """Return a code from 0 to 8 for which sides have pawns ahead of `square`, on its file or the adjacent files."""
    file = _A_FILE << np.uint64(square % 8)
    files = file | ((file << 1) & ~_A_FILE) | ((file & ~_A_FILE) >> 1)
    rank_start = bit(square // 8 * 8)
    ahead = rank_start - np.uint64(1) if side else ~((rank_start << 8) - np.uint64(1))
    own = board[side, PAWN] & ahead
    foes = board[1 - side, PAWN] & ahead
    return (6 if own & file else 3 if own & files else 0) + (2 if foes & file else 1 if foes & files else 0)
