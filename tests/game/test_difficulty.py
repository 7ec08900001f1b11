from functools import cache

import numpy as np
import pytest

from echochess.game import presets, rules
from echochess.game.difficulty.sampled import difficulty
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from tests.support import small_boards


@cache
def chance_of_clearing(start):
    """Under the plain rules, for one white piece."""
    if rules.is_cleared(start):
        return 1.0
    seen, waiting, after_capture = {start}, [start], set()
    while waiting:
        here = waiting.pop()
        for there in {rules.play(here, move) for move in rules.legal_moves(here)} - seen:
            seen.add(there)
            waiting.append(there) if there.count(".") == start.count(".") else after_capture.add(there)
    return sum(map(chance_of_clearing, after_capture)) / max(len(after_capture), 1)


def test_small_levels_are_rated_exactly():
    boards = small_boards(300, seed=0)
    solutions = solve_boards(boards)
    rated = difficulty(boards, solutions)
    assert (rated.exact == solutions.solvable).all()
    assert np.nan_to_num(2**-rated.bits) == pytest.approx(
        [chance_of_clearing(rules.grid_of(board)) for board in boards]
    )


def test_sampling_is_seeded_and_unbiased():
    boards = Generator(shapes={"full": 1}, black_share=(0.3, 0.3)).generate(40, seed=0)
    boards = boards[solve_boards(boards).solvable]
    solutions = solve_boards(boards)
    exact = difficulty(boards, solutions, width=10_000)
    samples = [difficulty(boards, solutions, seed, width=32).bits for seed in (0, *range(60))]
    assert exact.exact.all()
    assert (samples[0] == samples[1]).all()
    assert (samples[1] != samples[2]).any()
    assert np.mean(2 ** -np.array(samples), axis=0) == pytest.approx(2**-exact.bits, abs=0.04)


@pytest.mark.parametrize("preset", ["large", "squads"])
def test_every_solvable_level_has_a_finite_difficulty(preset):
    boards = presets.preset(preset).generate(200, seed=1)
    solutions = solve_boards(boards)
    assert (np.isfinite(difficulty(boards, solutions, width=2).bits) == solutions.solvable).all()
