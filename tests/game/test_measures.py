import numpy as np
import pytest

from echochess.game import rules
from echochess.game.difficulty.exact import measure
from echochess.game.difficulty.rating import Rating, rate
from echochess.game.fen import parse_fens
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from tests.plain.difficulty import odds, squad_odds
from tests.support import CLASSIC_7, WALLED_ROOK, rows_of, shared, small_boards


@pytest.mark.parametrize(
    "boards",
    [
        lambda: small_boards(400, seed=0),
        lambda: small_boards(60, seed=1, files=4, ranks=4, blacks=(6, 9)),
        lambda: Generator({"full": 1}, (0.35, 0.45), (0.15, 0.22), kinds="PNBRQK").generate(80, seed=0),
    ],
)
def test_the_kernel_agrees_with_the_plain_rules(boards):
    boards = boards()
    found = measure(boards)
    chances, careful_chances, solutions = np.transpose([odds(rules.grid_of(board)) for board in boards])
    assert 2**-found.bits == pytest.approx(chances)
    assert 2**-found.careful_bits == pytest.approx(careful_chances)
    assert (found.solutions == solutions).all()
    assert (careful_chances > chances).any()


@pytest.mark.slow
@pytest.mark.parametrize(("whites", "files", "count"), [(1, 4, 100), (2, 4, 120), (3, 3, 20)])
def test_a_squads_measures_agree_with_the_plain_rules(whites, files, count):
    boards = small_boards(count, seed=2, whites=whites, files=files)
    found = measure(boards)
    chances, careful_chances, solutions = np.transpose([squad_odds(rules.grid_of(board)) for board in boards])
    assert 2**-found.bits == pytest.approx(chances)
    assert 2**-found.careful_bits == pytest.approx(careful_chances)
    assert (found.solutions == solutions).all()
    assert ((solutions > 0) == solve_boards(boards).solvable).all()
    assert (careful_chances > chances).any()


def test_the_reference_figures_within_the_default_budget(cli):
    reference = shared("levels/difficulty.csv")
    answers = cli("solve", reference, "--difficulty").rows
    for ours, theirs in zip(answers, rows_of(reference.read_text()), strict=True):
        assert (ours["exact"], ours["solutions"]) == ("True", theirs["solutions"])
        assert float(ours["difficulty"]) == pytest.approx(float(theirs["bits"]), abs=1e-4)
        assert float(ours["carefulBits"]) == pytest.approx(float(theirs["carefulBits"]), abs=1e-4)


def test_the_reference_figures_with_no_budget(cli):
    reference = shared("levels/difficulty.csv")
    answers = cli("solve", reference, "--difficulty", "--exact-states", 0).rows
    expected = [float(row["bits"]) for row in rows_of(reference.read_text())]
    assert [float(row["difficulty"]) for row in answers] == pytest.approx(expected, abs=0.5)


def test_a_budget_never_changes_a_figure_and_a_squad_of_four_has_none():
    boards = Generator({"full": 1}).generate(60, seed=0)
    small, large = measure(boards, 200), measure(boards, 5000)
    assert 0 < small.exact.sum() < large.exact.sum()
    assert (small.bits == large.bits)[small.exact].all()
    assert np.isnan(small.solutions[~small.exact]).all()
    assert not measure(small_boards(10, seed=0, whites=4)).exact.any()


def test_an_estimate_is_marked(cli):
    wide_open = "8/8/qqqq4/qqqq4/qqqq4/qqqq4/8/Q7"
    boards = parse_fens([CLASSIC_7, WALLED_ROOK, wide_open]).boards
    exact, lost, estimate = rate(boards, solve_boards(boards).solvable, states=1000)
    assert exact == pytest.approx(Rating(3.6278, True, 1.6865, 94), abs=1e-4)
    assert (lost, estimate[1:]) == (Rating(), (False, None, None))
    result = cli("solve", "-", "--difficulty", "--exact-states", 1000, stdin=wide_open)
    assert result.rows[0]["exact"] == "False"
    assert "marked exact=False: 1." in result.messages
