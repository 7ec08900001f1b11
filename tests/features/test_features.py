from itertools import pairwise

import numpy as np
import pytest

from echochess.features.narrowed import narrowed_graphs
from echochess.features.sets import FEATURE_SETS, feature_set
from echochess.features.views import VIEWS
from echochess.game import presets, rules
from echochess.game.fen import parse_fen
from echochess.game.kernels.bits import each
from echochess.game.rules import grid_of
from echochess.runtime.files import digest
from tests.plain import features as plain
from tests.support import CLASSIC_7, FORMAT_1, rows_of, small_boards


@pytest.mark.slow
@pytest.mark.parametrize(
    "boards",
    [
        *(preset.generate(25, seed=0) for preset in map(presets.preset, presets.config_files("preset"))),
        small_boards(100, 0, whites=2, blacks=(0, 7)),
        small_boards(300, 0, files=4, ranks=4, blacks=(5, 10)),
    ],
)
def test_kernels_match_the_plain_definitions(boards):
    features = feature_set("narrowed")
    for board, row in zip(boards, features.table(boards), strict=True):
        grid = grid_of(board)
        expected = plain.board_features(grid) | plain.graph_features(grid) | plain.narrowed_features(grid)
        assert dict(zip(features.columns, row, strict=True)) == pytest.approx(expected)


def captures_of_every_solution(grid, captor):
    """Yields each winning order of captures under the plain rules, as squares, for a lone white piece."""
    if rules.is_cleared(grid):
        yield [captor]
    waiting, seen, captured = [grid], {grid}, set()
    while waiting:
        here = waiting.pop()
        for move in rules.legal_moves(here):
            there, target = rules.play(here, move), rules.squares_of(move)[1]
            if here[target] != ".":
                captured.add((there, target))
            elif there not in seen:
                seen.add(there), waiting.append(there)
    for there, target in captured:
        yield from ([captor, *rest] for rest in captures_of_every_solution(there, target))


def test_narrowing_keeps_every_capture_and_order_that_a_solution_uses():
    boards = small_boards(400, 1, blacks=(3, 7))
    solutions = dropped = 0
    for board, relaxed, narrowed, _, later in zip(boards, *narrowed_graphs(boards), strict=True):
        grid = grid_of(board)
        start = next(square for square, cell in enumerate(grid) if cell in rules.WHITE_PIECES)
        for order in captures_of_every_solution(grid, start):
            solutions += 1
            dropped += (relaxed != narrowed).any()
            for step, (captor, victim) in enumerate(pairwise([*order, start])):
                assert victim in each(narrowed[captor])
                assert set(each(later[captor])) <= set(order[step + 1 :])
    assert 100 < dropped < solutions


def test_the_published_level_has_the_features_that_one_can_count():
    features = feature_set("post")
    row = dict(zip(features.columns, features.table(parse_fen(CLASSIC_7)[None])[0], strict=True))
    counted = {
        "size": 36,
        "obstacles": 18,
        "walls": 4,
        "longest_wall": 6,
        "black_pawns": 3,
        "empty_squares": 5,
        "start_blocked": 0,
    }
    assert {name: row[name] for name in counted} == counted


def test_planes_are_one_hot(levels):
    planes = VIEWS["planes"](levels.boards)["planes"]
    assert planes.shape == (len(levels), 13, 8, 8)
    assert (planes.sum(axis=1) == 1).all()
    assert (VIEWS["planes_with_pawns"](presets.preset("pawns").generate(50, 0))["planes"].sum(axis=1) == 1).all()


def test_released_features_keep_their_meaning():
    """Stored bundles depend on these values. If one must change, add a new version beside it."""
    boards = np.array([parse_fen(row["compoundFen"]) for row in rows_of((FORMAT_1 / "expected.csv").read_text())])
    found = {
        f"{features.name} {features.version}": digest(features.columns, features.table(boards))
        for features in FEATURE_SETS
    }
    found |= {name: digest(*view(boards).values()) for name, view in VIEWS.items()}
    released = {row["name"]: row["sha256"] for row in rows_of((FORMAT_1 / "features.csv").read_text())}
    assert {name: found[name] for name in released} == released
