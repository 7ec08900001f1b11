import json
import queue
import threading
from functools import partial
from itertools import pairwise
from pathlib import Path

import chess
import numpy as np
import pytest

from echochess.studies import protocol
from echochess.studies.chess_eval import tree as chess_tree
from echochess.studies.chess_eval.inputs.positions import material_count
from echochess.studies.search import MATE, MATE_STEP, Option, Search
from echochess.studies.xiangqi import tree as xiangqi_tree
from echochess.studies.xiangqi.players import searching_player
from echochess.studies.xiangqi.rules.game import Game, move_name, parse_move
from echochess.studies.xiangqi.rules.movegen import BLACK, RED
from echochess.studies.xiangqi.storage import load_policy
from tests.studies.chess_support import CHESS_FORMAT_1
from tests.support import python

XIANGQI_MODEL = Path(__file__).parent / "xiangqi_format_1/position.zip"
RED_CHECKS = ("4k4/R8/9/9/9/9/9/9/9/3K5 w", ["a8a9", "e9e8", "a9a8", "e8e9"])
BLACK_CHECKS = ("3k5/9/9/9/9/9/9/9/r8/4K4 b", ["a1a0", "e0e1", "a0a1", "e1e0"])


class RandomTree:
    """Four moves at every node, with values that depend on the line alone."""

    def __init__(self, seed):
        self.line = [seed]
        self.play, self.undo = self.line.append, self.line.pop
        self.in_check, self.ruling, self.captures = bool, lambda: None, list

    def options(self):
        return list(map(Option, range(4), np.random.default_rng([*self.line, 1]).random(4) - 0.5))

    def minimax(self, plies):
        values = []
        for option in self.options():
            self.play(option.move)
            values.append(option.value if plies == 1 else -self.minimax(plies - 1))
            self.undo()
        return max(values)


@pytest.mark.parametrize("kept", [0, 10**6])
def test_a_full_search_gives_minimaxs_value_at_every_depth(kept, monkeypatch):
    monkeypatch.setattr("echochess.studies.search._KEPT_POSITIONS", kept)
    for tree in map(RandomTree, range(8)):
        search = Search(tree)
        values = [search.best.value for _ in search.deepen(4)]
        assert values[1:] == [tree.minimax(plies) for plies in range(1, 5)]


def test_a_selective_search_evaluates_far_fewer_positions_and_leaves_the_game_as_it_was():
    tree = xiangqi_tree.set_up(None, None, ["h2e2"])
    full, selective = Search(tree), Search(tree, selective=True)
    assert [list(search.deepen(3)) for search in (full, selective)] == [[0, 1, 2, 3]] * 2
    assert 3 * selective.nodes < full.nodes

    stopped = Search(tree, must_stop=lambda: stopped.nodes > 3000)
    assert max(stopped.deepen()) <= 3
    assert (tree.side, tree.legal_moves) == (BLACK, xiangqi_tree.set_up(None, None, ["h2e2"]).legal_moves)


@pytest.mark.parametrize(
    "command",
    [("chess", "uci", "--bundle", CHESS_FORMAT_1 / "bundle.zip"), ("xiangqi", "ucci", "--bundle", XIANGQI_MODEL)],
)
def test_the_last_pv_is_the_best_move_wherever_the_search_is_cut_short(cli, command):
    orders = "".join(f"position startpos\ngo nodes {nodes}\n" for nodes in range(100, 1600, 100))
    lines = cli(*command, stdin=orders).out.splitlines()
    endings = [(before.split()[-1], line.split()[1]) for before, line in pairwise(lines) if line.startswith("bestmove")]
    assert len(endings) == 15
    assert all(pv == best for pv, best in endings)


@pytest.mark.parametrize(("doubt", "move"), [(0.05, 1), (0.2, 0)])
def test_a_move_must_beat_the_policys_favourite_by_its_doubt(doubt, move):
    tree = RandomTree(0)
    tree.options = lambda: [Option(0, 0.0), Option(1, 0.1, doubt)]
    assert (Search(tree).choose(0).move, Search(tree).choose(1).move) == (1, move)


@pytest.mark.parametrize(("fen", "cycle", "winner"), [(*RED_CHECKS, BLACK), (*BLACK_CHECKS, RED)])
@pytest.mark.parametrize("lead_in", [0, 1])
def test_perpetual_check_loses_whoever_completes_the_repetition(fen, cycle, winner, lead_in):
    game = Game(fen)
    for move in cycle[:lead_in]:
        game.play(parse_move(move))
    game = Game(game.fen())
    for move in (cycle * 3)[lead_in : lead_in + 8]:
        assert game.result() is None
        game.play(parse_move(move))
    assert game.result() == winner


def test_a_repetition_with_only_some_checks_draws():
    game = Game("4k4/R8/9/9/9/9/9/9/9/3K5 w")
    for move in ["a8a9", "e9e8", "a9a7", "e8e9", "a7a9", "e9e8", "a9a7", "e8e9", "a7a9"]:
        game.play(parse_move(move))
    assert game.result() == 0


def test_the_search_knows_that_checking_for_ever_loses_and_claims_no_win_too_soon():
    fen, cycle = RED_CHECKS

    def value(plies_played):
        tree = xiangqi_tree.set_up(None, fen, (cycle * 2)[:plies_played])
        return Search(tree, [parse_move(cycle[plies_played % 4])]).choose(0).value

    assert value(3) < 0  # Black is a chariot down, and Red may still turn aside
    assert (value(4), value(7)) == (MATE_STEP - MATE, MATE - MATE_STEP)


def test_a_selective_search_sees_a_mate_that_its_evaluation_does_not():
    tree = chess_tree.set_up(material_count, "4r1k1/5ppp/8/3p4/8/8/P4PPP/3R2K1 w - - 0 1", [])
    assert Search(tree, selective=True).choose(2).move.uci() != "d1d5"


@pytest.mark.parametrize(
    ("fen", "plies", "move"),
    [
        ("r2k5/9/9/9/n8/9/9/R7p/9/5K3 w", 0, "a2a5"),  # the bigger capture,
        ("r2k5/9/9/9/n8/9/9/R7p/9/5K3 w", 1, "a2i2"),  # which is guarded
    ],
)
def test_the_xiangqi_search_on_material(fen, plies, move):
    assert move_name(searching_player(None, plies)(Game(fen))) == move


def test_the_value_player_takes_the_best_value_and_the_policy_orders_the_search():
    policy, game = load_policy(XIANGQI_MODEL), Game()
    game.play(parse_move("h2e2"))
    values = []
    for move in game.legal_moves:
        game.play(move)
        values.append(policy.values(game.board[None], np.array([game.side], np.int8)).item())
        game.undo()
    assert searching_player(policy)(game) == game.legal_moves[np.argmin(values)]
    first = xiangqi_tree.XiangqiTree(policy, game).options()[0]
    assert (first.move, first.doubt) == (game.legal_moves[policy.score_moves(game).argmax()], 0)


@pytest.fixture
def gui(monkeypatch):
    """Sends commands to an engine on a thread, and returns its lines up to the one that starts as wanted."""
    commands, answers = queue.Queue(), queue.Queue()
    monkeypatch.setattr(protocol, "_send", answers.put)
    engine = protocol.Engine("uci", lambda: partial(chess_tree.set_up, material_count), plies=1)
    thread = threading.Thread(target=engine.serve, args=(iter(commands.get, None),))
    thread.start()

    def ask(command, until):
        for line in command.splitlines():
            commands.put(line)
        lines = [answers.get(timeout=120)]
        while not lines[-1].startswith(until):
            assert not lines[-1].startswith("bestmove"), f"it answered before {until}"
            lines.append(answers.get(timeout=120))
        return lines

    yield ask
    commands.put("quit")
    thread.join()


def test_go_nodes_sets_the_depth_and_repeats_exactly(gui):
    few, many, again = (gui(f"go nodes {nodes}", "bestmove") for nodes in (50, 5000, 5000))
    assert len(few) < len(many)
    assert many == again
    assert int(many[-2].split()[-3]) < 5100


def test_the_clock_takes_the_search_deeper_unless_it_is_switched_off(gui):
    gui("go wtime 9000000 btime 9000000", "info depth 4")
    gui("stop", "bestmove")
    said = gui("setoption name UseClock value false\ngo wtime 9000000 btime 9000000", "bestmove")
    assert said[-2].startswith("info depth 1 ")


def test_the_search_goes_on_after_ponderhit_until_its_clock_runs_out(gui):
    gui("go ponder wtime 9000000 btime 9000000", "info depth 2")
    gui("ponderhit", "info depth 7")
    assert " ponder " in gui("stop", "bestmove")[-1]
    gui("go ponder wtime 1 btime 1", "info depth 4")  # the clock doesn't run while it ponders
    assert chess.Move.from_uci(gui("ponderhit", "bestmove")[-1].split()[1]) in chess.Board().legal_moves


def test_pondering_on_a_finished_game_waits_to_be_stopped(gui):
    assert gui("position startpos moves f2f3 e7e5 g2g4 d8h4\ngo ponder\nisready", "readyok") == ["readyok"]
    assert gui("stop", "bestmove") == ["bestmove 0000"]


@pytest.mark.parametrize(("study", "name"), [("chess", "uci"), ("xiangqi", "ucci")])
def test_the_greeting_comes_before_any_kernel_or_model_is_loaded(study, name):
    script = f"""
import atexit, io, sys
from echochess.cli.main import main
sys.argv, sys.stdin = ["echochess", "{study}", "{name}", "--bundle", sys.executable], io.StringIO("{name}")
atexit.register(lambda: print(sorted({{"numba", "onnxruntime", "torch"}} & set(sys.modules))))
main()
"""
    said = python("-c", script).stdout.splitlines()
    assert (f"{name}ok" in said, said[-1]) == (True, "[]")


def test_an_engine_with_the_wrong_bundle_says_so(cli):
    assert "No such file" in cli("chess", "uci", "--bundle", "typo.zip", stdin="uci\n").error
    wrong = CHESS_FORMAT_1 / "bundle.zip"
    assert "not a Xiangqi model" in cli("xiangqi", "ucci", "--bundle", wrong, stdin="ucci\nisready\n").error


def test_ucci_as_a_gui_speaks_it(cli):
    def answers(*commands):
        return cli("xiangqi", "ucci", "--bundle", XIANGQI_MODEL, stdin="\n".join(commands)).out.splitlines()

    mate_in_one = "position fen 4k4/R8/1R7/8p/9/9/9/9/9/3K5 w - - 0 1"
    said = answers("ucci", "setoption usemillisec true", "isready", mate_in_one, "go time 60000 increment 0")
    assert said[-5:] == ["ucciok", "readyok", said[-3], "bestmove b7b9", "bye"]
    assert " score 9999 " in said[-3]
    assert "b7b9" not in answers(mate_in_one, "banmoves b7b9", "go depth 1")[-2]
    assert answers(f"{mate_in_one} moves b7b9", "go depth 1") == answers("stop") == ["nobestmove", "bye"]
    assert answers("position startpos moves a0a5", "go depth 1")[:2] == [
        "info string error: a0a5 is not legal here",
        "nobestmove",
    ]


def test_a_xiangqi_match_of_the_searching_baseline(cli):
    result = json.loads(cli("xiangqi", "match", "--baseline", "material", "--search", 1, "--games", 2).out)
    assert result["wins"] == 2
    assert "only one of" in cli("xiangqi", "match", "--bundle", XIANGQI_MODEL, "--search", 1, "--seconds", 1).error
