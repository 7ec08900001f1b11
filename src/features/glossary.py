"""Plain-language descriptions of the features, for level designers with no machine learning background."""

from ..game.board import ALL_LETTERS, KIND_NAMES, SQUARE_NAMES
from .graph import EDGE_NAMES

_GRAPHS = {"tight": "with every piece in place", "relaxed": "with only obstacles in the way"}
_OF_A_GRAPH = {
    "first_captures": "pieces that can be taken first",
    "unreachable": "pieces that no chain of captures reaches",
    "matching_deficit": "pieces left without a captor of their own",
    "mean_out_degree": "captures open to the average piece",
    "min_out_degree": "the fewest captures open to a piece",
    "min_in_degree": "the fewest ways to take a piece",
    "no_way_out": "pieces that can take nothing",
    "one_way_out": "pieces that can take only one other",
    "no_way_in": "pieces that nothing can take",
    "one_way_in": "pieces that only one other can take",
    "components": "groups of pieces that all lead to each other",
    "outside_largest_component": "pieces outside the largest group that all lead to each other",
    "unconnected_pairs": "pairs of pieces in which neither leads to the other",
}
_WAYS = {
    "out": "workable captures",
    "in": "workable captors",
    "open_out": "workable, unblocked captures",
    "open_in": "workable, unblocked captors",
}
_OF_WAYS = {
    "min": "the fewest {} that a piece has",
    "mean": "the {} of the average piece",
    "ones": "pieces with no choice of {}",
    "twos": "pieces with two {}",
    "log_sum": "the choice of {} over all pieces, in bits",
    "log_mean": "the choice of {} for the average piece, in bits",
}
MEANINGS = {
    "bits": "bits",
    "careful_bits": "careful bits",
    "log_bits": "bits, on a log scale",
    "log_solutions": "doublings of the number of solutions",
    "fewest_moves": "moves in the shortest solution",
    "quiet_moves": "moves without a capture in the shortest solution",
    "size": "squares on the board",
    "obstacles": "obstacles",
    "walls": "separate walls of obstacles",
    "longest_wall": "obstacles in the longest wall",
    "start_piece": "White's piece",
    "start_blocked": "whether White is walled in",
    "end_states": "black pieces that are walled in",
    "empty_squares": "empty squares",
    "empty_share": "the share of the squares that are empty",
    "black_share": "the share of the squares with a black piece",
    "obstacle_share": "the share of the squares with an obstacle",
    "shape": "the board's shape",
    "orientation": "where the board lies in the frame",
    "white_pieces": "white pieces",
    "black_pieces": "black pieces",
    "min_spare_exits": "spare captures out of the tightest group of one kind",
    "min_spare_entries": "spare ways into the tightest group of one kind",
    "min_spare_open_exits": "spare unblocked captures out of the tightest group of one kind",
    "cramped_groups": "groups of one kind with fewer ways out than pieces",
    "narrowed_first_captures": "pieces that a solution might take first",
    "narrowed_last_captures": "pieces that a solution might take last",
    "narrowed_share_left": "the share of the captures that are workable",
    "narrowed_share_open": "the share of the workable captures that nothing blocks",
    "narrowed_later_pairs": "pairs of pieces whose order is forced",
    "narrowed_most_later": "the most pieces that must wait for one",
    "narrowed_waiting_pieces": "pieces that must wait for another",
    "special_squares": "special squares",
    "wins_if_open": "whether the standard rules can win it, with its special squares empty",
    "wins_if_walled": "whether the standard rules can win it, with obstacles on its special squares",
    "wins_if_free_pawns_promote": "whether it can be won if each pawn with nothing above it is a queen",
    "wins_if_nearly_free_pawns_promote": "whether it can be won if each pawn behind at most one piece is a queen",
    "wins_if_unwalled_pawns_promote": "whether it can be won if each pawn with no wall above it is a queen",
    "wins_with_one_queen": "whether it can be won if one piece is a queen",
    **{f"black_{kind}s": f"black {kind}s" for kind in KIND_NAMES},
    **{f"cell_{square}": f"what is on {square}" for square in SQUARE_NAMES},
    **{f"{graph}_{name}": f"{words}, {how}" for graph, how in _GRAPHS.items() for name, words in _OF_A_GRAPH.items()},
    **{f"narrowed_{way}_{name}": words.format(ways) for way, ways in _WAYS.items() for name, words in _OF_WAYS.items()},
}
MEANINGS |= {f"portal_{name}": f"{MEANINGS[name]}, and through portals" for name in EDGE_NAMES}
_CELLS = dict(
    zip(
        ALL_LETTERS,
        [
            "nothing",
            *(f"a {colour} {kind}" for colour in ("white", "black") for kind in KIND_NAMES),
            "an obstacle",
            "no square",
            "a special square",
        ],
        strict=True,
    )
)


def in_plain_words(influence: str) -> str:
    """Put a feature's value, such as "tight_no_way_in = 2", into plain words. An unknown feature stays as it is."""
    column, _, value = influence.partition(" = ")
    if column not in MEANINGS:
        return influence
    if column in ("shape", "orientation"):  # their codes mean nothing to a reader
        return MEANINGS[column]
    if column == "start_piece":
        value = f"a {KIND_NAMES[int(value)]}"
    elif column.startswith("cell_"):
        value = _CELLS[value]
    return f"{MEANINGS[column]}: {value}"
