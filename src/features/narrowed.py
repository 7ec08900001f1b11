"""Features of the narrowed capture graph: which piece can take which, minus captures that no solution can use.

Narrowing starts from the relaxed graph, in which only walls block a move. It takes polynomial time and tries no order
of captures. If it proves the level unsolvable it stops, and the graph is measured as it stands. No feature records that
proof.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards
from ..game.kernels.bits import NOTHING, Bitboard, Words, bit, count, each
from ..game.kernels.graph import Edges, link
from ..game.kernels.jit import helper, kernel
from ..game.kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ..game.kernels.position import Position, position_of
from .board import Table

_DEGREES = ("min", "mean", "ones", "twos", "log_sum", "log_mean")
NAMES = (
    *(f"narrowed_{way}_{measure}" for way in ("out", "in", "open_out", "open_in") for measure in _DEGREES),
    "narrowed_first_captures",
    "narrowed_last_captures",
    "narrowed_share_left",
    "narrowed_share_open",
    "narrowed_later_pairs",
    "narrowed_most_later",
    "narrowed_waiting_pieces",
)
_WIDTH = len(_DEGREES)


class NarrowedGraphs(NamedTuple):
    """Capture graphs for a batch of levels. Entry [level, square] is a bitboard of what the piece there can take.

    An edge to a white piece's square means that the piece makes no further capture.
    """

    relaxed: Words
    narrowed: Words
    open: Words  # the narrowed edges that no other piece stands in the way of
    later: Words  # the pieces that every solution takes after this one


def narrowed_graphs(boards: Boards) -> NarrowedGraphs:
    """Return each level's capture graph before and after pruning impossible captures, and any forced capture order."""
    graphs = NarrowedGraphs(*np.zeros((4, len(boards), 64), np.uint64))
    _narrow_graphs(boards, new_scratch(), graphs)
    return graphs


def narrowed_features(boards: Boards) -> Table:
    """Compute the narrowed-graph features, with a row for each board and a column for each of `NAMES`."""
    table = np.empty((len(boards), len(NAMES)), np.float32)
    _describe_narrowed_graphs(boards, narrowed_graphs(boards), np.empty(64, np.uint64), table)
    return table


@kernel
def _narrow_graphs(boards: Boards, scratch: Scratch, graphs: NarrowedGraphs) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        pieces = level.white | level.black
        link_relaxed(level, graphs.relaxed[row])
        for square in each(pieces):
            graphs.narrowed[row, square] = graphs.relaxed[row, square]
        narrow(level, level.white, graphs.narrowed[row], scratch)

        link(level, pieces, level.floor & ~level.black, graphs.open[row])
        for square in each(pieces):
            graphs.open[row, square] &= graphs.narrowed[row, square]
        for square in each(level.black):
            graphs.later[row, square] = scratch.later[square]


@kernel
def _describe_narrowed_graphs(boards: Boards, graphs: NarrowedGraphs, captors: Words, table: Table) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        row = table[index]
        _measure_both_ways(level, graphs.narrowed[index], captors, row)
        _measure_both_ways(level, graphs.open[index], captors, row[2 * _WIDTH :])
        _measure_edges(level, graphs.relaxed[index], graphs.narrowed[index], graphs.open[index], row[4 * _WIDTH :])
        _measure_order(level, graphs.later[index], row[-3:])


@helper
def _measure_both_ways(level: Position, edges: Edges, captors: Words, row: NDArray[np.float32]) -> None:
    for victim in each(level.black):
        captors[victim] = NOTHING
    for captor in each(level.white | level.black):
        for victim in each(edges[captor] & level.black):
            captors[victim] |= bit(captor)
    _measure_degrees(edges, level.black, row)
    _measure_degrees(captors, level.black, row[_WIDTH:])


@helper
def _measure_degrees(neighbours: Words, pieces: Bitboard, row: NDArray[np.float32]) -> None:
    lowest = 64 if pieces else 0
    total = ones = twos = 0
    choices = 1.0
    for square in each(pieces):
        degree = count(neighbours[square])
        lowest = min(lowest, degree)
        total += degree
        ones += degree <= 1
        twos += degree == 2
        choices *= max(degree, 1)
    size = max(count(pieces), 1)
    row[0] = lowest
    row[1] = total / size
    row[2] = ones
    row[3] = twos
    row[4] = math.log2(choices)
    row[5] = math.log2(choices) / size


@helper
def _measure_edges(level: Position, relaxed: Edges, narrowed: Edges, clear: Edges, row: NDArray[np.float32]) -> None:
    first_captures = NOTHING
    for square in each(level.white):
        first_captures |= narrowed[square] & level.black
    last_captures = before = after = unblocked = 0
    for square in each(level.black):
        last_captures += bool(narrowed[square] & level.white)
        before += count(relaxed[square])
        after += count(narrowed[square])
        unblocked += count(clear[square])
    row[0] = count(first_captures)
    row[1] = last_captures
    row[2] = after / max(before, 1)
    row[3] = unblocked / max(after, 1)


@helper
def _measure_order(level: Position, later: Words, row: NDArray[np.float32]) -> None:
    pairs = most = 0
    waiting = NOTHING
    for square in each(level.black):
        pairs += count(later[square])
        most = max(most, count(later[square]))
        waiting |= later[square]
    row[0] = pairs
    row[1] = most
    row[2] = count(waiting)
