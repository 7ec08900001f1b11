import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from echochess import solve
from echochess.game import rules
from tests.support import CLASSIC_7, grid, python

NAME = "echochess:EchoChess-v0"


def action_of(move):
    origin, target = rules.squares_of(move)
    return 64 * origin + target


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_own_check():
    check_env(gymnasium.make(NAME, render_mode="rgb_array").unwrapped)


def test_it_is_found_by_its_name_alone():
    assert python("-c", f"import gymnasium; print(gymnasium.make({NAME!r}).action_space.n)").stdout == "4096\n"


def test_its_levels_can_be_won_by_masked_actions():
    game = gymnasium.make(NAME, preset="daily")
    for seed in range(20):
        _, info = game.reset(seed=seed)
        moves = solve(info["fen"]).moves
        assert set(np.flatnonzero(game.action_masks())) == set(map(action_of, rules.legal_moves(grid(info["fen"]))))
        assert [game.step(action_of(move))[1:3] for move in moves] == [(0, False)] * (len(moves) - 1) + [(1, True)]


def test_an_illegal_action_uses_up_a_move():
    game = gymnasium.make(NAME, max_moves=2)
    start, _ = game.reset(options={"fen": CLASSIC_7})
    assert not game.step(0)[3]
    board, reward, _, truncated, _ = game.step(0)
    assert (board.tolist(), reward, truncated) == (start.tolist(), 0, True)


def test_it_runs_in_a_vector():
    games = gymnasium.make_vec(NAME, 3, vectorization_mode="sync")
    _, info = games.reset(seed=0)
    boards, *_ = games.step(info["action_mask"].argmax(axis=1))
    assert boards.shape == (3, 64)


def test_the_mask_in_info_samples_legal_actions():
    game = gymnasium.make(NAME)
    game.action_space.seed(0)
    _, info = game.reset(options={"fen": "8/8/8/8/8/8/8/K6q"})
    for _ in range(3):
        action = game.action_space.sample(info["action_mask"])
        assert action in map(action_of, rules.legal_moves(grid(info["fen"])))
        *_, info = game.step(action)
