import numpy as np
import pytest

from echochess.game import rules
from echochess.game.difficulty import difficulty
from echochess.game.difficulty.exact import measure
from echochess.game.difficulty.sampled import sample_bits
from echochess.game.fen import parse_fens
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from tests.plain.difficulty import squad_odds
from tests.support import CLASSIC_7, small_boards

NEEDS_FREE_MOVES = "XXXXXXXX/XXXXrRxX/XXXX1P1X/XXXXpxkX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX"


@pytest.mark.slow
@pytest.mark.parametrize(("whites", "files", "count"), [(1, 4, 100), (2, 4, 60), (3, 3, 15)])
def test_a_sample_is_within_its_tolerance_of_the_plain_rules(whites, files, count):
    boards = small_boards(count, seed=3, whites=whites, files=files)
    chances = np.array([squad_odds(rules.grid_of(board)).chance for board in boards])
    bits = sample_bits(boards, tolerance=0.1, seed=0, fewest_steps=0, steps_a_win=20_000)
    assert ((chances > 0) & (chances < 1)).any()
    assert np.isnan(bits[chances == 0]).all()
    assert bits[chances > 0] == pytest.approx(-np.log2(chances[chances > 0]), abs=0.1)


def test_a_narrow_width_gives_a_close_figure_or_none_and_the_seed_repeats_it():
    boards = Generator({"full": 1}, black_share=(0.3, 0.35), kinds="PNBRQK").generate(60, seed=0)
    solutions = solve_boards(boards)
    first, again, other = (difficulty(boards, solutions, seed, width=1) for seed in (0, 0, 1))
    has_figure = ~np.isnan(first.bits)
    assert 20 < has_figure.sum() < solutions.solvable.sum()
    assert first.bits[has_figure] == pytest.approx(measure(boards).bits[has_figure], abs=0.5)
    assert np.array_equal(first.bits, again.bits, equal_nan=True)
    assert not np.array_equal(first.bits, other.bits, equal_nan=True)


def test_a_squad_has_one_difficulty_at_any_budget(cli):
    rows = [
        cli("solve", "-", "--difficulty", "--exact-states", states, stdin=NEEDS_FREE_MOVES).rows[0]
        for states in (0, 2000)
    ]
    boards = parse_fens([NEEDS_FREE_MOVES]).boards
    assert [row["difficulty"] for row in rows] == ["0.415"] * 2
    assert difficulty(boards, solve_boards(boards)).bits == pytest.approx([0.415], abs=1e-3)


def test_a_squad_of_over_three_has_no_figure(cli):
    squad = "8/8/8/8/8/8/rr6/RRRR4"
    result = cli("solve", "-", "--difficulty", stdin=f"{squad}\n{CLASSIC_7}\n")
    assert [(row["status"], row["difficulty"]) for row in result.rows] == [("solvable", ""), ("solvable", "3.6278")]
    assert "Too large to rate: 1." in result.messages
