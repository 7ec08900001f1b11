import pytest

from echochess.errors import LevelError
from echochess.game import rules
from echochess.game.board import MOVE_NAMES
from echochess.game.moves import RULES_VERSION
from tests.support import grid, small_boards


@pytest.mark.parametrize(
    ("fen", "targets"),
    [
        ("8/8/8/8/8/q7/8/RX6", "a2 a3"),
        ("8/8/8/8/8/1q6/xxx5/Nx6", "b3"),
        ("8/8/8/8/3x4/8/8/B6q", "b2 c3"),
        ("8/8/8/8/8/8/8/Kq6", "a2 b1 b2"),
        ("8/8/8/8/8/x1x5/8/Q1q5", "a2 b1 b2 c1"),
        ("8/8/8/8/8/q7/1P6/8", "a3 b3"),
        ("8/8/8/8/8/1q6/1P6/8", ""),
        ("1P6/8/8/8/8/8/8/q7", ""),
    ],
)
def test_each_piece_moves_as_the_rules_say(fen, targets):
    assert sorted(move[2:] for move in rules.legal_moves(grid(fen))) == targets.split()


def test_these_rules_have_their_own_version():
    """If the counts change, stored labels no longer hold: raise `RULES_VERSION`, and add its counts."""
    grids = [grid("8/2r2x2/1n2K1b1/3Qp3/1x2N1k1/2BP1R2/4q3/8")]
    counts = []
    for _ in range(3):
        grids = [rules.play(cells, move) for cells in grids for move in rules.legal_moves(cells)]
        counts.append(len(grids))
    assert counts == {1: [49, 2229, 96447]}[RULES_VERSION]


def test_a_capture_transforms_and_team_mates_block_and_capture():
    start = grid("8/8/8/8/8/1q6/x7/RN5b")
    assert "a1c1" not in rules.legal_moves(start)
    assert rules.replay(start, ["a1b1"])[-1] == grid("8/8/8/8/8/1q6/x7/1N5b")
    assert rules.play(grid("8/8/8/8/8/8/8/Rn5b"), "a1b1") == grid("8/8/8/8/8/8/8/1N5b")


def test_only_a_complete_legal_solution_wins():
    start = grid("8/8/8/8/8/8/8/Rq5b")
    assert rules.wins(start, ["a1b1", "b1h1"])
    assert not rules.wins(start, ["a1b1"])
    assert not rules.wins(start, ["a1b1", "b1h1", "h1g2"])
    assert not rules.wins(grid("8/8/8/8/8/8/8/R7"), [])
    with pytest.raises(LevelError, match="move 1, 'a1h1'"):
        rules.replay(start, ["a1h1"])


def test_one_move_is_legal_just_if_it_is_among_the_legal_moves():
    for cells in map(rules.grid_of, small_boards(20, seed=0, whites=2)):
        assert {move for move in (*MOVE_NAMES, "", "a1", "z9a1") if rules.is_legal(cells, move)} == set(
            rules.legal_moves(cells)
        )
