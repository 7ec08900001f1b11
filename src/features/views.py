"""Views: the encodings of a board as tensors, which networks take in place of the feature table.

Exported models depend on a view by its name, so an existing view must never change. A special square, which only other
rules have, gets no plane or column of its own, and blocks captures in a graph as a wall does.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..game.board import CELL_LETTERS, Boards, checked, piece_counts
from ..game.fen import TAIL, to_fens
from ..game.kernels.bits import Words, bit, count, each
from ..game.kernels.jit import kernel
from ..game.kernels.position import kind_at, position_of
from .graph import capture_graphs
from .narrowed import narrowed_graphs

Tensors: TypeAlias = dict[str, NDArray[np.float32]]  # by ONNX input name

TABLE = "table"  # the view of models that take the feature table
PLAY = "play"  # the view of a player, which gets the capture graph of each position that it reaches
GRAPH_VIEWS = frozenset({"capture_graph", "narrowed_graph", PLAY})  # these pad a batch to its fullest board
NODE_FEATURES = 8  # is a piece, is white, and the kind one-hot
_CELL_CODES = len(CELL_LETTERS)
_DEGREE_STEPS = 4
SQUARE_FEATURES = _CELL_CODES + 4 * _DEGREE_STEPS

TEXT_LENGTH = 71  # the length of the longest FEN placement field
PLANE_LETTERS = {"planes": "KQBNRkqbnr.xX", "planes_with_pawns": "KQBNRkqbnr.xXPp"}


def _planes(letters: str, boards: Boards) -> Tensors:
    cells = np.array([CELL_LETTERS.index(letter) for letter in letters], np.uint8)
    return {"planes": (boards.reshape(-1, 1, 8, 8) == cells[:, None, None]).astype(np.float32)}


def _fen_text(boards: Boards) -> Tensors:
    """Encode each board as the ASCII codes of its compoundFEN's piece placement field, padded with zeros."""
    placements = np.array([fen.removesuffix(TAIL) for fen in to_fens(boards)], f"S{TEXT_LENGTH}")
    return {"text": placements.view(np.uint8).reshape(-1, TEXT_LENGTH).astype(np.float32)}


def _capture_graph(boards: Boards) -> Tensors:
    """Encode each board as a graph whose nodes are pieces and whose edges are possible captures.

    There are two sets of edges: tight, where other pieces block a move, and relaxed, where only walls do.
    """
    boards = checked(boards, may_be_special=True)
    return _as_tensors(boards, capture_graphs(boards))


def _narrowed_graph(boards: Boards) -> Tensors:
    """Encode each board as a graph of its pieces, without the captures that no solution can use.

    There are two sets of edges: the captures that no piece blocks now, and all the remaining captures.
    """
    boards = checked(boards, may_be_special=True)
    graphs = narrowed_graphs(boards)
    return _as_tensors(boards, np.stack([graphs.open, graphs.narrowed], axis=1))


def _squares_in_the_graph(boards: Boards) -> Tensors:
    """Encode each board as features for each square, plus a graph of the captures that a solution could use.

    `squares` holds each square's cell, one-hot, and its numbers of captures in and out, both unblocked and in all.
    `ways` is the graph itself, as [level, captor's square, victim's square].
    """
    boards = checked(boards, may_be_special=True)
    graphs = narrowed_graphs(boards)
    squares = np.zeros((len(boards), 64, SQUARE_FEATURES), np.float32)
    _describe_squares(boards, graphs.open, graphs.narrowed, np.empty(64, np.int64), squares)
    ways = np.unpackbits(graphs.narrowed.astype("<u8").view(np.uint8), axis=1, bitorder="little")
    return {"squares": squares, "ways": ways.reshape(-1, 64, 64).astype(np.float32)}


@kernel
def _describe_squares(
    boards: Boards, open_edges: Words, narrowed: Words, ways_in: NDArray[np.int64], squares: NDArray[np.float32]
) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        for square in range(64):
            if boards[index, square] < _CELL_CODES:
                squares[index, square, boards[index, square]] = 1
        column = _CELL_CODES
        for edges in (open_edges[index], narrowed[index]):
            for square in range(64):
                ways_in[square] = 0
            for captor in each(level.white | level.black):
                for victim in each(edges[captor]):
                    ways_in[victim] += 1
            for square in each(level.white | level.black):
                for step in range(_DEGREE_STEPS):  # a degree of 2 is written 1, 1, 0, 0
                    squares[index, square, column + step] = count(edges[square]) > step
                    squares[index, square, column + _DEGREE_STEPS + step] = ways_in[square] > step
            column += 2 * _DEGREE_STEPS


def _as_tensors(boards: Boards, graphs: Words) -> Tensors:
    """Turn capture graphs into node and edge tensors. Each piece is a node, and zeros pad to the fullest board."""
    most = int(piece_counts(boards).max(initial=2))
    nodes = np.zeros((len(boards), most, NODE_FEATURES), np.float32)
    edges = np.zeros((len(boards), 2, most, most), np.float32)  # [level, graph, captor, victim]
    _spread_graphs(boards, graphs, nodes, edges)
    return {"nodes": nodes, "edges": edges}


def scoring_order(boards: Boards, views: Iterable[str]) -> NDArray[np.intp]:
    """Return the row order in which to batch boards for models that take these input encodings (`views`).

    Graph encodings are padded to the fullest board in a batch, so for them boards are sorted by number of pieces.
    """
    is_padded = not GRAPH_VIEWS.isdisjoint(views)
    return np.argsort(piece_counts(boards), kind="stable") if is_padded else np.arange(len(boards))


@kernel
def _spread_graphs(boards: Boards, graphs: Words, nodes: NDArray[np.float32], edges: NDArray[np.float32]) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        pieces = level.white | level.black
        for node, square in enumerate(each(pieces)):
            nodes[index, node, 0] = nodes[index, node, 2 + kind_at(level, square)] = 1
            nodes[index, node, 1] = bool(level.white & bit(square))
            for graph in range(2):
                for victim in each(graphs[index, graph, square]):
                    edges[index, graph, node, count(pieces & (bit(victim) - bit(0)))] = 1


VIEWS: dict[str, Callable[[Boards], Tensors]] = {
    **{view: partial(_planes, letters) for view, letters in PLANE_LETTERS.items()},
    "capture_graph": _capture_graph,
    "fen_text": _fen_text,
    "narrowed_graph": _narrowed_graph,
    "squares_in_the_graph": _squares_in_the_graph,
    PLAY: _capture_graph,
}
