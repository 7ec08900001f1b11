"""The open and closed sets of a best-first search, in flat arrays.

A *node* is a stored position with the way that led to it. A hash table finds the node of a position, and a binary
min-heap holds the nodes that are still to be expanded.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.bits import Bitboard, Words, count
from ...kernels.jit import helper
from ...kernels.position import Position, fingerprint, pack, unpack
from ...kernels.scratch import lazy_zeros

BYTES_A_STATE = 96  # 64 for the position, 16 for its links, 8 in the heap and 8 in the slots

_PARENT, _MOVE, _COST, _SLOT = range(4)
_SIZE, _WAITING = range(2)  # how many nodes are stored, and how many are in the heap
_BLACK = Position._fields.index("black")

# A heap entry is one number that sorts as (priority, black pieces, newest node first).
_PIECE_BITS = 6
_NODE_BITS = 31
_LAST_NODE = (1 << _NODE_BITS) - 1


class Frontier(NamedTuple):
    """A best-first search's storage: a hash table of the positions seen, and a heap of the nodes still to expand."""

    positions: Words  # [node, 8]
    links: NDArray[np.int32]  # [node, 4]: parent, move, cost so far, place in `slots`
    # The hash table, with linear probing. A slot is in use only if it names a stored node whose links name that slot.
    # So what an earlier level left behind reads as free, and the table is never cleared.
    slots: NDArray[np.uint32]
    heap: NDArray[np.int64]
    counters: NDArray[np.int64]


def new_frontier(states: int) -> Frontier:
    """Return an empty frontier, with room for `states` positions at `BYTES_A_STATE` each."""
    states = min(states, _LAST_NODE // 3)
    return Frontier(
        lazy_zeros((states, 8), np.uint64),
        lazy_zeros((states, 4), np.int32),
        lazy_zeros((2 * states + 1,), np.uint32),
        lazy_zeros((states,), np.int64),
        np.zeros(2, np.int64),
    )


@helper
def clear(frontier: Frontier) -> None:
    """Forget every position, in constant time."""
    frontier.counters[_SIZE] = frontier.counters[_WAITING] = 0


@helper
def size(frontier: Frontier) -> int:
    """Return how many nodes are stored, both expanded and still queued."""
    return int(frontier.counters[_SIZE])


@helper
def is_full(frontier: Frontier) -> bool:
    """Return whether there is no room for another node. `add` then does nothing, so the search must stop."""
    return size(frontier) == len(frontier.heap)


@helper
def position_at(frontier: Frontier, node: int, floor: Bitboard) -> Position:
    """Return a node's position. The caller supplies `floor`, the level's non-wall squares, which nodes don't store."""
    return unpack(frontier.positions[node], floor)


@helper
def arrival(frontier: Frontier, node: int) -> tuple[int, int, int]:
    """Return a node's parent, the move from there, and the cost from the root."""
    links = frontier.links[node]
    return links[_PARENT], links[_MOVE], links[_COST]


@helper
def add(frontier: Frontier, position: Position, parent: int, move: int, cost: int, priority: int) -> None:
    """Queue a position, unless it was already reached as cheaply or there is no room."""
    if is_full(frontier):
        return
    node = size(frontier)
    slot = np.int64(fingerprint(position) % np.uint64(len(frontier.slots)))
    while frontier.slots[slot] < node and frontier.links[frontier.slots[slot], _SLOT] == slot:
        if unpack(frontier.positions[frontier.slots[slot]], position.floor) == position:
            if frontier.links[frontier.slots[slot], _COST] <= cost:
                return
            break  # the new node is cheaper, and takes over this slot
        slot = (slot + 1) % len(frontier.slots)
    frontier.slots[slot] = node
    pack(position, frontier.positions[node])
    links = frontier.links[node]
    links[_PARENT] = parent
    links[_MOVE] = move
    links[_COST] = cost
    links[_SLOT] = slot
    frontier.counters[_SIZE] += 1
    push(frontier, node, priority)


@helper
def push(frontier: Frontier, node: int, priority: int) -> None:
    """Put a node on the heap. The lowest priority comes first, then the fewest black pieces, then the newest."""
    black_pieces = count(frontier.positions[node, _BLACK])
    entry = (priority << _PIECE_BITS | black_pieces) << _NODE_BITS | _LAST_NODE - node
    heap = frontier.heap
    at = frontier.counters[_WAITING]
    frontier.counters[_WAITING] += 1
    while at and heap[(at - 1) // 2] > entry:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = entry


@helper
def pop(frontier: Frontier) -> tuple[int, int]:
    """Remove and return the best queued node and its priority, or (-1, 0) if the queue is empty."""
    heap = frontier.heap
    while frontier.counters[_WAITING]:
        frontier.counters[_WAITING] -= 1
        waiting = frontier.counters[_WAITING]
        top = heap[0]
        entry = heap[waiting]
        at = 0
        while 2 * at + 1 < waiting:
            child = 2 * at + 1
            child += child + 1 < waiting and heap[child + 1] < heap[child]
            if heap[child] >= entry:
                break
            heap[at] = heap[child]
            at = child
        heap[at] = entry
        node = _LAST_NODE - (top & _LAST_NODE)
        # When a cheaper way to a position is found, its new node takes over the slot, and the old one is skipped.
        if frontier.slots[frontier.links[node, _SLOT]] == node:
            return node, top >> (_NODE_BITS + _PIECE_BITS)
    return -1, 0
