"""The player: its moves keep to the rules, its wins are proofs, and it learns with a teacher or without."""

import sys

import numpy as np
import pytest

import echochess
from echochess.data.stream import Stream
from echochess.errors import LevelError
from echochess.game import presets, rules
from echochess.game.board import SQUARE_NAMES
from echochess.game.captures import after_captures, chess_moves, open_captures
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fens, to_fens
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys
from echochess.models.base import Examples, Task
from echochess.models.player import playing, teachers
from echochess.models.player.model import Player
from echochess.models.player.playing import Policy
from echochess.pipeline.evaluation.report import SolvabilityReport
from tests.support import CLASSIC_7, FORMAT_1, WALLED_ROOK, grid, saved, small_boards


def no_opinion(inputs):
    return np.zeros_like(inputs["edges"][:, 0]), np.zeros(len(inputs["edges"]), np.float32)


RANDOM = Policy(no_opinion)


def plain_victims(start):
    """The black pieces that a lone white one can walk up to and take."""
    seen, waiting, victims = {start}, [start], set()
    while waiting:
        here = waiting.pop()
        for move in rules.legal_moves(here):
            if here[rules.squares_of(move)[1]] != ".":
                victims.add(move[2:])
            elif (there := rules.play(here, move)) not in seen:
                seen.add(there)
                waiting.append(there)
    return victims


def test_a_lone_pieces_captures_are_those_of_the_plain_rules():
    boards = small_boards(300, seed=0)
    captures = open_captures(boards)
    for row, board in enumerate(boards):
        found = {SQUARE_NAMES[move % 64] for move in captures.moves[captures.rows == row]}
        assert found == plain_victims(rules.grid_of(board))


def test_every_capture_of_a_squad_replays_to_the_position_that_the_kernel_gives():
    boards = small_boards(300, seed=1, whites=3)
    captures = open_captures(boards)
    side_steps = 0
    for row, capture, after in zip(*captures, after_captures(boards, captures), strict=True):
        moves = chess_moves(boards[row], np.array([capture]))
        assert rules.replay(rules.grid_of(boards[row]), moves)[-1] == rules.grid_of(after)
        side_steps += moves[0][:2] != SQUARE_NAMES[capture // 64]
    assert side_steps > 50


def test_a_level_is_played_the_same_in_any_batch_and_otherwise_with_another_seed(levels):
    boards = levels.boards[:300]
    found = RANDOM.attempts(boards, tries=8, seed=1)
    assert found.moves[::-1][:100] == RANDOM.attempts(boards[::-1][:100], tries=8, seed=1).moves
    assert found.moves != RANDOM.attempts(boards, tries=8, seed=2).moves
    assert not (found.won & ~levels.labels[:300]).any()
    assert 1 < found.tries.max() <= 8


def test_the_first_try_looks_one_capture_ahead(levels):
    def knows_only_values(inputs):
        """Its value counts the pieces that have a captor, and those that have a victim."""
        policy, _ = no_opinion(inputs)
        edges = inputs["edges"][:, 1]
        return policy, (edges.any(axis=1).sum(axis=1) + edges.any(axis=2).sum(axis=1)).astype(np.float32)

    solvable = levels.boards[levels.labels]
    wins = [policy.attempts(solvable, tries=1).won.mean() for policy in (RANDOM, Policy(knows_only_values))]
    assert wins[1] > wins[0] + 0.05


def test_levels_that_are_known_to_be_lost_are_not_played_and_score_the_same(levels):
    boards, solvable = levels.boards[:300], levels.labels[:300]
    assert (RANDOM.scores(boards, 2, unsolvable=~solvable) == RANDOM.scores(boards, 2)).all()
    assert RANDOM.scores(boards, 2, unsolvable=np.ones(300, bool)).max() < playing.PROOF_THRESHOLD


def test_a_win_that_the_plain_rules_refuse_is_no_win(levels, monkeypatch):
    monkeypatch.setattr(playing, "chess_moves", lambda board, plan: chess_moves(board, plan)[:-1])
    assert not RANDOM.attempts(levels.boards[:50], tries=2).won.any()


def test_the_chance_of_a_player_with_no_opinion_is_two_to_the_minus_bits(levels):
    boards = levels.boards[levels.labels][:1000]
    exact = measure(boards, 100_000)
    assert RANDOM.win_chances(boards[exact.exact]).mean() == pytest.approx(
        (2 ** -exact.bits[exact.exact]).mean(), abs=0.01
    )


def test_the_solvers_lesson_is_true():
    lesson = teachers.solver_lesson(presets.preset("daily").generate(300, seed=0), np.random.default_rng(0))
    after = after_captures(lesson.boards, lesson.captures)
    assert (lesson.winnable == solve_boards(lesson.boards).solvable).all()
    assert (lesson.winning == solve_boards(after).solvable | playing.is_cleared(after)).all()
    assert lesson.has_a_trap.sum() > 100


@pytest.mark.slow
@pytest.mark.parametrize("teacher", ["solver", "self"])
def test_it_learns_and_uses_no_solver_to_play_or_to_teach_itself(teacher, levels, monkeypatch):
    def forbid_the_solver():
        for name, module in list(sys.modules.items()):
            for function in ("solve_batch", "anneal", "prefilter", "narrowed_graphs") if "echochess." in name else ():
                if callable(getattr(module, function, None)):
                    monkeypatch.setattr(module, function, None)

    unlabelled = Examples(levels.boards[:100], np.zeros((100, 0)), np.ones(100, bool))
    task = Task(unlabelled, unlabelled, (), seed=0, stream=Stream(Generator(), 0, family_keys(levels.boards)))
    sizes = {"width": 16, "layers": 2, "epochs": 1, "epoch_positions": 40_000, "tight_levels": 200, "own_levels": 300}
    player = Player(teacher, tries=1, batch_size=128, learning_rate=0.01, **sizes)
    if teacher == "self":
        forbid_the_solver()
    player.fit(task)
    forbid_the_solver()
    solvable = levels.boards[levels.labels]
    assert (player.score(solvable, None) == 1).mean() > RANDOM.attempts(solvable, tries=1).won.mean() + 0.15


@pytest.mark.slow
def test_a_players_bundle_accepts_just_what_it_wins(levels, shared_cache, cli):
    small = ("members.player.epochs=1", "members.player.epoch_positions=20000", "members.player.width=16")
    quick = ("members.player.layers=2", "members.player.tries=2", "data.levels=2000", "report.plots=false")
    result = echochess.train("+experiment=player", *small, *quick, shared_cache)
    report = SolvabilityReport(**result.report)
    assert report.figure("fpr").value == 0 < report.figure("recall").value
    assert "too few to tune" not in str(result.report["warnings"])

    saved(levels[:300], "junk,True")
    rows = cli("attempt", "mine.csv", "--bundle", "latest").rows
    assert list(rows[0])[:3] == ["compoundFen", "won", "moves"]
    assert [row["won"] == "True" for row in rows] == result.bundle.predict(row["compoundFen"] for row in rows)[
        "solvable"
    ].tolist()
    assert all(rules.wins(grid(row["compoundFen"]), row["moves"].split()) for row in rows if row["won"] == "True")
    assert (rows[-1]["won"], rows[-1]["winChance"]) == ("False", "")
    table = result.bundle.attempt(to_fens(levels.boards[:300]), tries=16, seed=np.int64(0))
    assert table["won"].sum() > sum(row["won"] == "True" for row in rows)
    assert "has no player" in cli("attempt", "mine.csv", "--bundle", FORMAT_1 / "bundle.zip").error


def test_the_environment_plays_a_level_to_its_end():
    game = echochess.Environment(max_moves=40)
    observation, _ = game.reset(options={"fen": CLASSIC_7})
    assert (observation == parse_fens([CLASSIC_7]).boards[0]).all()
    *early, last = [game.step(move)[1:4] for move in echochess.solve(CLASSIC_7, shortest=True).moves]
    assert (set(early), last, game.legal_moves()) == ({(0.0, False, False)}, (1.0, True, False), [])

    game.reset(options={"fen": WALLED_ROOK})
    assert [game.step(move)[3] for move in ["a1a2", "a2a1"] * 20] == [False] * 39 + [True]
    with pytest.raises(LevelError, match="reset"):
        game.step("a1a2")
    assert game.reset(seed=3)[1] == game.reset(seed=3)[1] != game.reset()[1]


def test_the_environment_starts_no_game_that_is_over():
    game = echochess.Environment("daily")
    assert all(game.reset(seed=seed) and game.legal_moves() for seed in range(40))
    with pytest.raises(echochess.errors.ConfigError, match="only option"):
        game.reset(options={"compoundFen": CLASSIC_7})
