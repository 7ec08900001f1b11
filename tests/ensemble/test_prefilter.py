import pytest

from echochess.ensemble.prefilter import prefilter
from echochess.game.fen import parse_fen
from tests.support import CLASSIC_7, WALLED_ROOK


@pytest.mark.parametrize(
    ("fen", "by_post", "reason"),
    [
        (CLASSIC_7, False, ""),
        ("8/8/8/8/8/8/8/K7", True, "no black piece"),
        ("7q/8/8/8/8/8/x7/Rx6", True, "no first move"),
        ("7q/8/8/8/8/8/x7/Rx5Q", False, ""),
        ("p6p/8/8/8/8/8/8/Q7", True, "the pawn on a8 and the pawn on h8"),
        ("p6p/8/8/8/8/8/8/QQ6", False, ""),
        ("8/8/8/8/8/8/8/Bq6", True, "other colour"),
        ("8/8/8/8/8/8/xxx5/K1x4q", False, "first capture"),
        ("8/8/8/8/1xxx4/1xrx4/1xxx4/R6q", False, "nothing can reach the rook on c3"),
        (WALLED_ROOK, False, "nothing can reach the rook on c3"),
        ("8/8/8/8/8/8/8/bb1Q4", False, "no way between the bishop on a1 and the bishop on b1"),
    ],
)
def test_each_rejection_has_a_readable_reason(fen, by_post, reason):
    boards = parse_fen(fen)[None]
    (given,) = prefilter(boards, "graph").reasons(boards)
    assert reason in given
    assert bool(given) == bool(reason)
    assert prefilter(boards, "post").rejected[0] == by_post
    assert not prefilter(boards, "none").rejected[0]


def test_the_graph_proofs_catch_most_unsolvable_levels_whatever_their_order(levels):
    proofs = prefilter(levels.boards, "graph")
    assert proofs.rejected[~levels.labels].mean() > 0.97
    assert not proofs.rejected[levels.labels].any()
    backwards = levels.boards[::-1]
    assert prefilter(backwards, "graph").reasons(backwards)[::-1] == proofs.reasons(levels.boards)
