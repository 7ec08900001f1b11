import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from echochess.errors import LevelError
from echochess.game import presets
from echochess.game.board import checked
from echochess.game.fen import TAIL, parse_fen, parse_fens, to_fen, to_fens, to_standard_fen
from tests.support import CLASSIC_7


def test_the_published_level_both_ways():
    board = parse_fen(CLASSIC_7)
    assert to_fen(board) == CLASSIC_7
    assert to_standard_fen(board) == "8/8/2qpbkr1/2Np1p2/2k5/6n1/3bnr2/8 w - - 0 1"
    assert (parse_fen(f" {CLASSIC_7.removesuffix(TAIL)} ") == board).all()


@pytest.mark.parametrize("preset", presets.config_files("preset"))
def test_generated_levels_survive_a_round_trip(preset):
    boards = presets.preset(preset).generate(300, seed=0)
    assert (parse_fens(to_fens(boards)).boards == boards).all()


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "blank"),
        (None, "not text"),
        ("8/8/8/8/8/8/Kq6", "found 7"),
        ("8/8/8/8/8/8/8/Kq7", "rank 1 has 9 squares"),
        ("9/8/8/8/8/8/8/Kq6", "rank 8 has 9 squares"),
        ("8/8/8/8/8/8/8/Kz6", "unknown letter 'z'"),
        ("8/8/8/8/8/8/8/Kq.5", "unknown letter '.'"),
        ("8/8/8/8/8/8/8/Kq6 b - - 0 1", "after the ranks"),
        ("XXXXXXXX/8/8/8/8/8/8/kq6", "no white piece"),
        (CLASSIC_7.lower(), "lower-cased"),
        (CLASSIC_7.upper(), "upper-cased"),
        (CLASSIC_7.title(), "title-cased"),
        (CLASSIC_7.removesuffix(TAIL).title(), "title-cased"),
        ("r1bq1n2/2k1pp1n/8/1b2Qx1r/8/8/8/8".title(), "title-cased"),
        (CLASSIC_7.removesuffix(TAIL).upper(), "upper-cased"),
    ],
)
def test_a_malformed_level_is_explained_and_keeps_its_place(fen, cause):
    parsed = parse_fens([CLASSIC_7, fen, CLASSIC_7])
    assert parsed.valid.tolist() == [True, False, True]
    assert cause in parsed.errors[1]


def test_a_level_that_only_looks_title_cased_is_read():
    assert parse_fens(["8/8/8/8/8/8/8/Kq6", f"Xxxxxxxx/8/8/8/8/8/8/Kq6{TAIL}"]).valid.all()


@given(st.integers(0, len(CLASSIC_7)), st.integers(0, 3), st.text("KqxX/0189 w-\n") | st.text(max_size=3))
def test_the_kernel_and_the_plain_parser_agree_on_damaged_text(at, dropped, inserted):
    fen = CLASSIC_7[:at] + inserted + CLASSIC_7[at + dropped :]
    try:
        expected = [parse_fen(fen).tolist()]
    except LevelError:
        expected = []
    assert parse_fens([fen]).boards.tolist() == expected


@pytest.mark.parametrize(
    "boards",
    [np.full((1, 64), 15, np.uint8), np.zeros((1, 64), np.uint8), np.ones((1, 63), np.uint8), np.ones((1, 64))],
)
def test_bad_arrays_never_reach_a_kernel(boards):
    with pytest.raises(LevelError):
        checked(boards)
