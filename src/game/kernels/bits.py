"""Sets of squares as 64-bit words, where bit i is square i, and the CPU instructions that work on them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from ..board import Square
from .jit import helper

Bitboard: TypeAlias = np.uint64
Words: TypeAlias = NDArray[np.uint64]

NOTHING = np.uint64(0)
ONE = np.uint64(1)


@helper
def bit(square: Square) -> Bitboard:
    """Return the bitboard that has only this square set."""
    return ONE << np.uint64(square)


@helper
def first(squares: Bitboard) -> Square:
    """Return the lowest square of a set that is not empty."""
    return count(~squares & (squares - ONE))


@helper
def nth(squares: Bitboard, index: int) -> Square:
    """Return the set's square number `index`, counting from 0 at its lowest square."""
    for _ in range(index):
        squares &= squares - ONE
    return first(squares)


@helper
def any_of(squares: Bitboard, random: np.uint64) -> Square:
    """Pick a pseudo-random square from a non-empty bitboard. It is fast, but the choice is not uniform."""
    later = squares & (~NOTHING << (random & np.uint64(63)))
    return first(later if later else squares)


@helper
def scramble(word: np.uint64) -> np.uint64:
    """Hash a word with SplitMix64. Applied again and again to its own output, it gives random words."""
    word += np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> 27)) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> 31)


@helper
def fraction(word: np.uint64) -> float:
    """Convert a random 64-bit integer to a float in [0, 1)."""
    return float(word >> 11) / 2.0**53


@helper
def below(limit: int, word: np.uint64) -> int:
    """Convert a random 64-bit integer to an integer in [0, limit)."""
    return int(fraction(word) * limit)


def count(squares: Bitboard) -> int:
    """Return how many squares a set holds."""
    return int(squares).bit_count()


def each(squares: Bitboard) -> Iterator[Square]:
    """Yield the squares of a set, lowest first."""
    left = int(squares)
    while left:
        yield (left & -left).bit_length() - 1
        left &= left - 1


# The rest teaches numba `count` and `each`, so that a loop over a set costs two instructions a square.


class _SquareIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("SquareIterator", types.int64)


def _iterator_model(manager: Any, iterator: Any) -> Any:
    return models.StructModel(manager, iterator, [("left", types.EphemeralPointer(types.uint64))])


def _start_iterator(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.left = cgutils.alloca_once_value(builder, arguments[0])
    return iterator._getvalue()


def _advance_iterator(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], arguments[0])
    left = builder.load(iterator.left)
    result.set_valid(builder.icmp_unsigned("!=", left, left.type(0)))
    result.yield_(builder.cttz(left, cgutils.false_bit))
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), iterator.left)


register_model(_SquareIterator)(_iterator_model)
type_callable(each)(lambda _context: lambda squares: _SquareIterator())
lower_builtin(each, types.uint64)(_start_iterator)
lower_builtin("iternext", _SquareIterator)(iternext_impl(RefType.UNTRACKED)(_advance_iterator))

type_callable(count)(lambda _context: lambda squares: types.int64)
lower_builtin(count, types.uint64)(lambda _context, builder, _signature, words: builder.ctpop(words[0]))
