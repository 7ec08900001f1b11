import numpy as np
import pytest

from echochess.features.narrowed import narrowed_graphs
from echochess.features.sets import FEATURE_SETS, feature_set
from echochess.features.views import VIEWS
from echochess.game import presets
from echochess.game.fen import parse_fen
from echochess.game.kernels.bits import each
from echochess.game.rules import grid_of
from echochess.runtime.files import digest
from tests.plain import features as plain
from tests.support import CLASSIC_7, FORMAT_1, rows_of, small_boards


@pytest.mark.parametrize(
    "boards",
    [
        *(preset.generate(25, seed=0) for preset in map(presets.preset, presets.config_files("preset"))),
        small_boards(100, 0, whites=2, blacks=(0, 7)),
    ],
)
def test_kernels_match_the_plain_definitions(boards):
    features = feature_set("narrowed")
    for board, row in zip(boards, features.table(boards), strict=True):
        grid = grid_of(board)
        relaxed, narrowed, _, later = (
            dict(enumerate(map(set, map(each, graph[0])))) for graph in narrowed_graphs(board[None])
        )
        expected = plain.board_features(grid) | plain.graph_features(grid)
        expected |= plain.narrowed_features(grid, relaxed, narrowed, later)
        assert dict(zip(features.columns, row, strict=True)) == pytest.approx(expected)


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
