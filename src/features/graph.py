"""Features of the capture graph, which has an edge from each piece to each black piece that it could take.

The graph is built twice. In the *tight* graph other pieces block a move, and in the *relaxed* one only walls do. Every
feature takes polynomial time: none runs the solver.
"""

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards
from ..game.kernels.bits import NOTHING, Words, bit, count, each, first
from ..game.kernels.graph import Edges, Matching, ancestors, descendants, link, match, new_matching
from ..game.kernels.jit import helper, kernel
from ..game.kernels.movegen import roam
from ..game.kernels.position import Position, kind_at, position_of, vacant
from .board import Table

# Degrees and components are over the black pieces.
_MEASURES = (
    "first_captures",
    "unreachable",
    "matching_deficit",
    "mean_out_degree",
    "min_out_degree",
    "min_in_degree",
    "no_way_out",
    "one_way_out",
    "no_way_in",
    "one_way_in",
    "components",
    "outside_largest_component",
    "unconnected_pairs",
)
# A group is two or more black pieces of one kind that could walk to each other's squares.
_GROUP_MEASURES = ("min_spare_exits", "min_spare_entries", "min_spare_open_exits", "cramped_groups")
NO_GROUP = 64

EDGE_NAMES = tuple(f"{graph}_{measure}" for graph in ("tight", "relaxed") for measure in _MEASURES)
NAMES = (*EDGE_NAMES, *_GROUP_MEASURES, "white_pieces", "black_pieces")
_WIDTH = len(_MEASURES)


def graph_features(boards: Boards) -> Table:
    """Compute the capture-graph features, with a row for each board and a column for each of `NAMES`."""
    return measures_of(boards, capture_graphs(boards))


def measures_of(boards: Boards, graphs: Words) -> Table:
    """Measure a tight and a relaxed graph for each board, given in the form that `capture_graphs` returns."""
    table = np.empty((len(boards), len(NAMES)), np.float32)
    _describe_capture_graphs(boards, graphs, new_matching(), table)
    return table


def capture_graphs(boards: Boards) -> Words:
    """Return two capture graphs for each board, as [level, graph, square] bitboards of what each piece can take.

    In graph 0 (tight) other pieces block a move. In graph 1 (relaxed) only walls do.
    """
    graphs = np.zeros((len(boards), 2, 64), np.uint64)
    _link_capture_graphs(boards, graphs)
    return graphs


@kernel
def _link_capture_graphs(boards: Boards, graphs: Words) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        # White has left its own square by the time a black piece moves.
        link(level, level.black, level.floor & ~level.black, graphs[index, 0])
        link(level, level.white, vacant(level), graphs[index, 0])
        link(level, level.white | level.black, level.floor, graphs[index, 1])


@kernel
def _describe_capture_graphs(boards: Boards, graphs: Words, matching: Matching, table: Table) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        row = table[index]
        for graph in range(2):
            _measure(level, graphs[index, graph], matching, row[graph * _WIDTH :])
        _measure_groups(level, graphs[index, 0], graphs[index, 1], row[2 * _WIDTH :])
        row[-2] = count(level.white)
        row[-1] = count(level.black)


@helper
def _measure(level: Position, edges: Edges, matching: Matching, row: NDArray[np.float32]) -> None:
    pieces = level.white | level.black
    black = level.black
    first_captures = NOTHING
    for square in each(level.white):
        first_captures |= edges[square]
    row[0] = count(first_captures)
    row[1] = count(black & ~descendants(edges, level.white, black))
    row[2] = count(match(edges, pieces, black, matching))

    total_out = no_out = one_out = no_in = one_in = 0
    min_out = min_in = count(black) + count(level.white) if black else 0
    for square in each(black):
        ways_out = count(edges[square])
        ways_in = 0
        for captor in each(pieces):
            ways_in += bool(edges[captor] & bit(square))
        total_out += ways_out
        min_out = min(min_out, ways_out)
        min_in = min(min_in, ways_in)
        no_out += ways_out == 0
        one_out += ways_out == 1
        no_in += ways_in == 0
        one_in += ways_in == 1
    row[3] = total_out / max(count(black), 1)
    row[4] = min_out
    row[5] = min_in
    row[6] = no_out
    row[7] = one_out
    row[8] = no_in
    row[9] = one_in

    components = largest = unconnected = 0
    unplaced = black
    while unplaced:
        piece = bit(first(unplaced))
        after = descendants(edges, piece, black) | piece
        before = ancestors(edges, piece, black)
        size = count(after & before)
        components += 1
        largest = max(largest, size)
        unconnected += size * count(black & ~after & ~before)
        unplaced &= ~(after & before)
    row[10] = components
    row[11] = count(black) - largest
    row[12] = unconnected // 2


@helper
def _measure_groups(level: Position, tight: Edges, relaxed: Edges, row: NDArray[np.float32]) -> None:
    """Write into `row` how many captures lead into and out of each group of connected black pieces of one kind.

    A group with fewer exits or entries than members is a bottleneck: its members must be taken in just the right order.
    """
    spare_exits = spare_entries = spare_open_exits = NO_GROUP
    cramped = 0
    grouped = level.pawns
    for square in each(level.black):
        if grouped & bit(square):
            continue
        kind = kind_at(level, square)
        group = roam(kind, bit(square), level.floor) & level[kind] & level.black
        grouped |= group
        if count(group) < 2:
            continue
        exits = relaxed[square] & ~group
        open_exits = NOTHING
        entries = 0
        for member in each(group):
            open_exits |= tight[member] & ~group
        for captor in each((level.white | level.black) & ~group):
            entries += bool(relaxed[captor] & group)
        spare_exits = min(spare_exits, count(exits) - count(group))
        spare_entries = min(spare_entries, entries - count(group))
        spare_open_exits = min(spare_open_exits, count(open_exits) - count(group))
        cramped += count(exits) < count(group)
    row[0] = spare_exits
    row[1] = spare_entries
    row[2] = spare_open_exits
    row[3] = cramped
