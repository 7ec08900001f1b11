"""Every table feature, one level at a time in plain Python.

This is the readable definition. Tests hold the kernels to it, and the benchmark times them against it.
"""

import math
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import TypeAlias

from echochess.features.graph import NO_GROUP
from echochess.game.board import CELL_LETTERS, KIND_LETTERS, KIND_NAMES, SQUARE_NAMES, Square
from echochess.game.rules import BLACK_PIECES, WALLS, WHITE_PIECES, Grid, destinations
from echochess.game.shapes import REGIONS, SHAPES

Graph: TypeAlias = dict[Square, set[Square]]


def board_features(grid: Grid) -> dict[str, float]:
    """The columns of `features.board`, by name."""
    size = 64 - grid.count("X")
    white = _squares(grid, WHITE_PIECES)
    black = _squares(grid, BLACK_PIECES)
    obstacles = _squares(grid, "x")
    only_obstacles = "".join("." if cell == "x" else "X" for cell in grid)
    walls = {frozenset(_roam(only_obstacles, "R", square)) for square in obstacles}
    inside = sum(1 << square for square, cell in enumerate(grid) if cell != "X")
    region = next((at for at, region in enumerate(REGIONS) if region.squares == inside), len(REGIONS))
    shape = REGIONS[region].shape if region < len(REGIONS) else "other"
    return {
        "size": size,
        "obstacles": len(obstacles),
        "walls": len(walls),
        "longest_wall": max(map(len, walls), default=0),
        "start_piece": max(KIND_LETTERS.index(grid[square]) for square in white),
        "start_blocked": int(all(_is_boxed_in(grid, square) for square in white)),
        "end_states": sum(_is_boxed_in(grid, square) for square in black),
        "empty_squares": grid.count("."),
        "empty_share": grid.count(".") / size,
        "black_share": len(black) / size,
        "obstacle_share": len(obstacles) / size,
        **{f"black_{name}s": grid.count(letter) for name, letter in zip(KIND_NAMES, BLACK_PIECES, strict=True)},
        "shape": SHAPES.index(shape if shape in SHAPES else "other"),
        "orientation": region,
        **{f"cell_{name}": CELL_LETTERS.index(cell) for name, cell in zip(SQUARE_NAMES, grid, strict=True)},
    }


def graph_features(grid: Grid) -> dict[str, float]:
    """The columns of `features.graph`, by name."""
    white = _squares(grid, WHITE_PIECES)
    black = _squares(grid, BLACK_PIECES)
    without_white = _replaced(grid, WHITE_PIECES, ".")
    bare = _replaced(grid, WHITE_PIECES + BLACK_PIECES, ".")
    tight = {at: _victims(grid, grid if at in white else without_white, at) for at in white | black}
    relaxed = {at: _victims(grid, bare, at) for at in white | black}
    groups = {
        frozenset(other for other in _roam(bare, grid[at].upper(), at) if grid[other] == grid[at])
        for at in black
        if grid[at] != "p"
    }
    groups = {group for group in groups if len(group) > 1}

    def spare_exits(graph: Graph) -> list[int]:
        return [len(_union(graph[member] for member in group) - group) - len(group) for group in groups]

    spare_entries = [sum(bool(relaxed[at] & group) for at in relaxed.keys() - group) - len(group) for group in groups]
    return {
        **{f"tight_{name}": value for name, value in _measures(tight, white, black).items()},
        **{f"relaxed_{name}": value for name, value in _measures(relaxed, white, black).items()},
        "min_spare_exits": min(spare_exits(relaxed), default=NO_GROUP),
        "min_spare_entries": min(spare_entries, default=NO_GROUP),
        "min_spare_open_exits": min(spare_exits(tight), default=NO_GROUP),
        "cramped_groups": sum(spare < 0 for spare in spare_exits(relaxed)),
        "white_pieces": len(white),
        "black_pieces": len(black),
    }


def narrowed_graphs(grid: Grid) -> tuple[Graph, Graph, Graph]:
    """The capture graph before and after narrowing, and the pieces that must come later than each.

    An edge to a white piece's square means "captures no more". At a contradiction, the graph stays as it stands.
    """
    white = _squares(grid, WHITE_PIECES)
    black = _squares(grid, BLACK_PIECES)
    is_lone = len(white) == 1

    def victims(origin: Square, standing: set[Square]) -> set[Square]:
        terrain = "".join("x" if cell in WALLS or at in standing else "." for at, cell in enumerate(grid))
        return _victims(grid, terrain, origin)

    relaxed = {
        at: victims(at, black) if is_lone and at in white else victims(at, set()) | white for at in white | black
    }
    graph = dict(relaxed)
    later: Graph = {at: set() for at in black}
    while _largest_matching(graph) == len(graph):
        graph = {at: {victim for victim in graph[at] if _can_be_matched(graph, at, victim)} for at in graph}
        known = dict(later)
        for piece in sorted(black):
            standing = later[piece] | {piece}
            meanwhile = {at: graph[at] & victims(at, standing) for at in graph.keys() - standing}
            earlier = _closure(white, lambda at, ways=meanwhile: ways[at] & ways.keys())
            leading_here = {at for at in earlier if piece in _closure({at}, lambda at, w=meanwhile: w.get(at, ()))}
            later[piece] = black - {piece} - (leading_here if is_lone else earlier)
            if not leading_here & white:
                return relaxed, graph, later
        if later == known:
            break
        for piece in black if is_lone else ():
            for follower in later[piece]:
                graph[piece] = graph[piece] & victims(piece, later[piece]) - later[follower]
                graph[follower] = graph[follower] - {piece}
                graph[min(white)] = graph[min(white)] - {follower}
    return relaxed, graph, later


def _can_be_matched(graph: Graph, captor: Square, victim: Square) -> bool:
    """Whether every other piece can still get a victim of its own."""
    others = {at: victims - {victim} for at, victims in graph.items() if at != captor}
    return _largest_matching(others) == len(others)


def narrowed_features(grid: Grid) -> dict[str, float]:
    """The columns of `features.narrowed`, by name."""
    relaxed, narrowed, later = narrowed_graphs(grid)
    white = _squares(grid, WHITE_PIECES)
    black = _squares(grid, BLACK_PIECES)
    without_white = _replaced(grid, WHITE_PIECES, ".")
    clear = {at: narrowed[at] & _victims(grid, without_white, at) for at in white | black}
    degrees = {}
    for prefix, graph in {"": narrowed, "open_": clear}.items():
        degrees[f"{prefix}out"] = [len(graph[at]) for at in black]
        degrees[f"{prefix}in"] = [sum(at in graph[captor] for captor in white | black) for at in black]
    features = {f"{way}_{name}": value for way in degrees for name, value in _of_degrees(degrees[way]).items()}
    features |= {
        "first_captures": len(_union(narrowed[at] for at in white) & black),
        "last_captures": sum(bool(narrowed[at] & white) for at in black),
        "share_left": sum(degrees["out"]) / max(sum(len(relaxed[at]) for at in black), 1),
        "share_open": sum(degrees["open_out"]) / max(sum(degrees["out"]), 1),
        "later_pairs": sum(len(later[at]) for at in black),
        "most_later": max((len(later[at]) for at in black), default=0),
        "waiting_pieces": len(_union(later[at] for at in black)),
    }
    return {f"narrowed_{name}": value for name, value in features.items()}


def _of_degrees(degrees: list[int]) -> dict[str, float]:
    log_sum = sum(math.log2(degree) for degree in degrees if degree)
    return {
        "min": min(degrees, default=0),
        "mean": sum(degrees) / max(len(degrees), 1),
        "ones": sum(degree <= 1 for degree in degrees),
        "twos": degrees.count(2),
        "log_sum": log_sum,
        "log_mean": log_sum / max(len(degrees), 1),
    }


def _measures(graph: Graph, white: set[Square], black: set[Square]) -> dict[str, float]:
    ways_out = [len(graph[at]) for at in black]
    ways_in = [sum(at in victims for victims in graph.values()) for at in black]
    reach = {at: _closure({at}, graph.__getitem__) for at in black}
    components = {frozenset(other for other in reach[at] if at in reach[other]) for at in black}
    return {
        "first_captures": len(_union(graph[at] for at in white)),
        "unreachable": len(black - _closure(white, graph.__getitem__)),
        "matching_deficit": len(black) - _largest_matching(graph),
        "mean_out_degree": sum(ways_out) / max(len(black), 1),
        "min_out_degree": min(ways_out, default=0),
        "min_in_degree": min(ways_in, default=0),
        "no_way_out": ways_out.count(0),
        "one_way_out": ways_out.count(1),
        "no_way_in": ways_in.count(0),
        "one_way_in": ways_in.count(1),
        "components": len(components),
        "outside_largest_component": len(black) - max(map(len, components), default=0),
        "unconnected_pairs": sum(a not in reach[b] and b not in reach[a] for a, b in combinations(black, 2)),
    }


def _largest_matching(graph: Graph) -> int:
    captor_of: dict[Square, Square] = {}

    def seat(captor: Square, tried: set[Square]) -> bool:
        for victim in graph[captor]:
            if victim not in tried:
                tried.add(victim)
                if victim not in captor_of or seat(captor_of[victim], tried):
                    captor_of[victim] = captor
                    return True
        return False

    return sum(seat(captor, set()) for captor in graph)


def _victims(grid: Grid, terrain: Grid, origin: Square) -> set[Square]:
    """The black pieces that the piece on `origin` can take, if it walks over `terrain`."""
    piece = grid[origin].upper()
    reached = _union(destinations(grid, piece, at) for at in _roam(terrain, piece, origin))
    return {at for at in reached if grid[at] in BLACK_PIECES} - {origin}


def _roam(terrain: Grid, piece: str, origin: Square) -> set[Square]:
    return _closure({origin}, lambda at: (to for to in destinations(terrain, piece, at) if terrain[to] == "."))


def _is_boxed_in(grid: Grid, square: Square) -> bool:
    terrains = ("".join(cell if cell in WALLS else filler for cell in grid) for filler in ".p")
    return not any(list(destinations(terrain, grid[square].upper(), square)) for terrain in terrains)


def _closure(start: set[Square], neighbours: Callable[[Square], Iterable[Square]]) -> set[Square]:
    reached = set(start)
    frontier = start
    while frontier:
        frontier = _union(map(neighbours, frontier)) - reached
        reached |= frontier
    return reached


def _union(groups: Iterable[Iterable[Square]]) -> set[Square]:
    return {square for group in groups for square in group}


def _squares(grid: Grid, letters: str) -> set[Square]:
    return {square for square, cell in enumerate(grid) if cell in letters}


def _replaced(grid: Grid, letters: str, filler: str) -> Grid:
    return "".join(filler if cell in letters else cell for cell in grid)
