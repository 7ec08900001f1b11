"""The features for other rules. Most are bounds, which the general search can check."""

import numpy as np
import pytest

from echochess.features.graph import measures_of
from echochess.features.portals import NAMES, portal_features
from echochess.features.sets import feature_set
from echochess.game import presets, rules
from echochess.game.board import SQUARE_NAMES
from echochess.game.solver.api import solve_boards
from echochess.game.variants.built_in import Portals
from echochess.game.variants.rule_set import find_rules
from echochess.game.variants.search import position_of


def labelled(name, count):
    rule_set = find_rules(name)
    boards = presets.preset(rule_set.preset).under(rule_set).generate(count, seed=2)
    features = feature_set(name)
    columns = dict(zip(features.columns, features.table(boards).T, strict=True))
    return columns, solve_boards(boards, threads=1, rules=rule_set).solvable


@pytest.mark.parametrize(
    ("name", "column", "least_recall"),
    [
        ("promotion", "wins_if_free_pawns_promote", 0.85),
        ("power_up", "wins_with_one_queen", 0.95),
        ("portals", "wins_if_walled", 0.5),
    ],
)
def test_a_twin_that_gives_white_nothing_extra_wins_only_solvable_levels(name, column, least_recall):
    columns, solvable = labelled(name, 300)
    assert not columns[column][~solvable].any()
    assert columns[column][solvable].mean() > least_recall


def test_a_twin_that_promotes_every_pawn_that_might_wins_all_solvable_levels():
    columns, solvable = labelled("promotion", 300)
    assert columns["wins_if_unwalled_pawns_promote"][solvable].all()
    assert not columns["wins_if_unwalled_pawns_promote"].all()


def victims(level, captor, standing):
    """Walks one piece under the plain rules of portals, among only the `standing` pieces."""
    cells = [cell if cell in rules.WALLS or square in standing else "." for square, cell in enumerate(level.grid)]
    cells[captor] = level.grid[captor].upper()
    waiting, seen, found = [level._replace(grid="".join(cells))], set(), set()
    while waiting:
        here = waiting.pop()
        origin = rules.white_squares(here.grid)[0]
        for square, cell in enumerate(level.grid):
            if cell in rules.BLACK_PIECES and square not in (captor, origin):
                with_the_victim = here.put(SQUARE_NAMES[square], cell)
                if SQUARE_NAMES[origin] + SQUARE_NAMES[square] in Portals().moves(with_the_victim):
                    found.add(square)
        for move in Portals().moves(here):
            if here.at(move[2:]) == "." and (there := Portals().play(here, move)) not in seen:
                seen.add(there), waiting.append(there)
    return found


def test_the_graph_through_portals_matches_the_plain_rules():
    portals = find_rules("portals")
    boards = presets.preset("walled").under(portals).generate(25, seed=0)
    graphs = np.zeros((len(boards), 2, 64), np.uint64)
    for board, graph in zip(boards, graphs, strict=True):
        level = position_of(rules.grid_of(board))
        (white,) = rules.white_squares(level.grid)
        black = {square for square, cell in enumerate(level.grid) if cell in rules.BLACK_PIECES}
        for piece in [white, *black]:
            standing, captors = set(black), [white] * (piece != white)
            while taken := {each for one in captors for each in victims(level, one, standing)} & standing - {piece}:
                standing -= taken
                captors += taken
            graph[:, piece] = [sum(1 << each for each in victims(level, piece, left)) for left in (black, standing)]
    assert (portal_features(boards) == measures_of(boards, graphs)[:, : len(NAMES)]).all()
