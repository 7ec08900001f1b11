"""Other rules, the general search, and special squares."""

import sys
from pathlib import Path

import numpy as np
import pytest

import echochess
from echochess import Budget, solve, solve_many
from echochess.data.labelling import Labeller
from echochess.data.lookalikes import Lookalikes
from echochess.errors import ConfigError, LevelError, RulesError
from echochess.game import presets
from echochess.game.board import SPECIAL
from echochess.game.fen import parse_fen, parse_fens, to_fens
from echochess.game.fitted_generator import fit_generator
from echochess.game.rules import grid_of
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys, symmetric
from echochess.game.variants import search
from echochess.game.variants.rule_set import UNKNOWN, find_rules
from tests.support import python, rows_of, shared, small_boards

BUILT_IN = ("promotion", "portals", "power_up")
PORTALS = find_rules("portals")


def level(*ranks):
    """A level in the frame's lower left corner, from its top rank down."""
    return "/".join(["XXXXXXXX"] * (8 - len(ranks)) + [rank.ljust(8, "X").replace(".", "1") for rank in ranks])


def boards_under(name, count):
    rules = find_rules(name)
    return presets.preset(rules.preset).under(rules).generate(count, seed=3)


def replays_to_a_win(name, fen, moves):
    rules = find_rules(name).load()
    position = rules.start(search.position_of(grid_of(parse_fen(fen, UNKNOWN))))
    for move in moves:
        assert move in rules.moves(position)
        position = rules.play(position, move)
    return rules.is_won(position)


@pytest.mark.parametrize(
    ("rules", "ranks", "moves"),
    [
        ("promotion", [".r", "Px", "xx"], ["a2b3"]),
        ("promotion", [".", "P", "r"], ["a2a3", "a3a1"]),  # it walks to the top rank
        ("promotion", ["P", "r"], ["a2a1"]),  # it begins there
        ("promotion", ["px", "Rn"], ["a1a2", "a2b1"]),  # it captures a pawn there
        ("promotion", ["x.", "Px", "rx"], None),  # a wall above it is not the top rank
        ("portals", ["Roxon"], ["a1b1", "d1e1"]),
        ("portals", ["Ro.n", "xxxx", "oxxx"], None),  # the slide ends at the portal
        ("portals", ["Ro.n", "xxxx", "o.xx"], ["a3b3", "a1b1", "b1a1", "b3d3"]),  # out, and back in
        ("portals", ["xo", "Px", "on"], None),  # a pawn can't enter a portal sideways
        ("power_up", ["Bn"], ["a1=Q", "a1b1"]),
        ("power_up", ["Bbb"], None),  # there is only one
    ],
)
def test_small_levels_play_as_the_manual_says(rules, ranks, moves):
    assert solve(level(*ranks), rules=rules)[:2] == ("solvable" if moves else "unsolvable", moves or [])


def test_a_team_mate_blocks_a_portal():
    portals = PORTALS.load()
    empty = search.position_of(grid_of(parse_fen(level("Roxon"), PORTALS)))
    assert "a1b1" in portals.moves(empty)
    assert "a1b1" not in portals.moves(empty.put("d1", "B"))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_search_agrees_with_an_independent_program(name):
    rows = [row for row in rows_of(shared("levels/variants.csv").read_text()) if row["rules"] == name]
    solutions = solve_many([row["compoundFen"] for row in rows], rules=name)
    assert solutions.statuses == [{"True": "solvable", "False": "unsolvable"}[row["solvability"]] for row in rows]
    for row, solution in zip(rows, solutions, strict=True):
        assert replays_to_a_win(name, row["compoundFen"], solution.moves) == (row["solvability"] == "True")


@pytest.mark.slow
def test_under_the_standard_rules_the_search_agrees_with_the_solver():
    boards = np.concatenate([boards_under("promotion", 9700), small_boards(300, 0, whites=2, blacks=(0, 5))])
    general = solve_boards(boards, threads=3, rules=find_rules("echochess.Rules"))
    assert general.statuses == solve_boards(boards).statuses


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_declared_symmetries_keep_the_verdict(name):
    rules = find_rules(name)
    boards = presets.preset("pawns").on_boards({"quad": 1}).under(rules).generate(25, seed=1)
    copies, sources = symmetric(boards, rules.symmetries)
    verdicts = solve_boards(copies, threads=1, rules=rules).solvable
    assert len(copies) > 10 * len(boards)
    assert (verdicts == solve_boards(boards, rules=rules).solvable[sources]).all()
    assert (symmetric(boards, ())[0] == boards).all()


def test_a_search_that_runs_out_of_budget_says_so():
    assert solve(level("R...", "....", "xx..", "nx.p"), rules="power_up", budget=Budget(3)).status == "unknown"


@pytest.mark.slow
def test_a_cluster_gives_the_same_labels():
    boards = boards_under("promotion", 1500)
    rules = find_rules("promotion")
    on_a_cluster = Labeller(cluster="local:2", rules=rules).label(boards)
    assert (on_a_cluster.solvable == Labeller(threads=1, rules=rules).label(boards).solvable).all()


def test_special_squares_are_read_only_by_rules_that_give_them_a_meaning():
    two, one = level("Roxon"), level("Ron")
    assert parse_fens([two, one, level("Rn")], PORTALS).errors == {
        1: "under rules=portals a level has 2 'o' squares or none, and this has 1"
    }
    assert to_fens(parse_fens([two, one], UNKNOWN).boards) == [f"{two} w - - 0 1", f"{one} w - - 0 1"]
    for rules in ({}, {"rules": "promotion"}):
        with pytest.raises(LevelError, match="'o' is a special square, which has no meaning"):
            solve(two, **rules)
    with pytest.raises(LevelError, match="cell codes run from 0 to 14"):
        solve_boards(parse_fens([two], PORTALS).boards)


def test_whatever_makes_levels_keeps_two_portals():
    boards = boards_under("portals", 300)
    made = [boards, fit_generator(boards).generate(300, 0), Lookalikes(boards, edit_share=0.8).generate(3000, 0)]
    assert set((np.concatenate(made) == SPECIAL).sum(axis=1)) == {2}


def test_where_a_portal_lies_tells_two_levels_apart():
    boards = parse_fens([level("Roxon", "....."), level("R.x.n", "o...o"), level("noxoR", ".....")], PORTALS).boards
    first, moved, flipped = family_keys(boards)
    assert first == flipped != moved


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def play(self, position, move): return 1 / 0", r"raised ZeroDivisionError .* at broken\.py, line 3"),
        ("def play(self, position, move): return position.grid", "returned a str in place of a Position"),
        ("def play(self, position, move): return position.put('a1', 'ZZ')", "returned an illegal position"),
        ("def play(self, position, move): return position.with_state([])", "raised TypeError .*unhashable"),
        ("def is_won(self, position): pass", "returned None from is_won"),
        ("def is_won(self, position): raise SystemExit", "raised SystemExit"),
        ("def moves(self, position): return ['skip']", "raised ValueError .'skip' is no standard move"),
        ("def play(self, p, move): return p.with_state((p.state or 0) + 1)", "never end: 1,000 moves"),
        ("def moves(self, position):\n        while True: yield 'a1b1'", "never end: one position has 5,000"),
        ("def moves(self, position):\n        while True: pass", r"never end: .* 1 s at broken\.py, line 4"),
    ],
)
def test_a_broken_class_gets_a_short_message_that_names_the_level(body, message, monkeypatch):
    Path("broken.py").write_text(f"import echochess\nclass Broken(echochess.Rules):\n    {body}\n")
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "broken", raising=False)
    monkeypatch.setattr(search, "STALLED_AFTER_SECONDS", 1)
    with pytest.raises(RulesError, match=f"the rules broken.Broken {message}.*\nThe level is {level('R.n')}"):
        solve(level("R.n"), rules="broken.Broken")
    del sys.modules["broken"]


@pytest.mark.slow
def test_a_class_that_prints_or_fails_in_a_worker_leaves_the_output_clean():
    source = "import echochess\nclass Noisy(echochess.Rules):\n    def start(self, position):\n        print('debug')\n"
    source += "        return position\nclass Rare(Noisy):\n    def is_won(self, position):\n"
    source += "        return 1 / (position.grid.count('q') != 3) and super().is_won(position)\n"
    Path("noisy.py").write_text(source)
    generate = ("-m", "echochess.cli", "generate", "--count", 600, "--threads", 2, "--rules")
    assert len(python(*generate, "noisy.Noisy").stdout.splitlines()) == 601
    messages = [line for line in python(*generate, "noisy.Rare").stderr.splitlines() if "debug" not in line and line]
    assert [line.split()[0] for line in messages] == ["error:", "The"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("portal", "Did you mean 'portals'"),
        ("nowhere.Rules", "can't be loaded .*No module named 'nowhere'"),
        (echochess.Rules, "name rules as text"),
        ("json.loads", "not a subclass of echochess.Rules"),
    ],
)
def test_rules_that_cannot_be_searched_are_refused(name, message):
    with pytest.raises((ConfigError, RulesError), match=message):
        echochess.solve(level("Rn"), rules=name)
