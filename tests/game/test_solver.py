import numba
import numpy as np
import pytest

import echochess
from echochess import Budget
from echochess.ensemble.prefilter import prefilter
from echochess.errors import LevelError
from echochess.game import presets, rules
from echochess.game.fen import to_fens
from echochess.game.kernels.narrowing import link_relaxed, narrow, new_scratch
from echochess.game.kernels.position import position_of
from echochess.game.solver.api import Solutions, solve_boards
from echochess.game.solver.batch import Outcomes, _pair_up_squads
from echochess.game.solver.labels import solvable_and_decided
from echochess.game.solver.pairing import new_pairing_search
from echochess.game.solver.pockets import LARGEST_POCKET, has_lost_pocket
from echochess.game.solver.workspace import workspace
from tests.support import CLASSIC_7, LOST_POCKET, WALLED_ROOK, fewest_moves, grid, rows_of, shared, small_boards


@pytest.mark.parametrize("name", ["reference.csv", "published.csv"])
def test_agrees_with_an_independent_solver(name):
    rows = rows_of(shared(f"levels/{name}").read_text())
    fens = [row["compoundFen"] for row in rows]
    for row, some, shortest in zip(
        rows, echochess.solve_many(fens), echochess.solve_many(fens, shortest=True), strict=True
    ):
        assert some.status == shortest.status == ("solvable" if row["solvability"] == "True" else "unsolvable")
        assert len(shortest.moves) == int(row["fewestMoves"] or 0)
        if some.moves:
            assert rules.wins(grid(row["compoundFen"]), some.moves)
            assert rules.wins(grid(row["compoundFen"]), shortest.moves)


@pytest.mark.parametrize(
    "boards",
    [
        small_boards(1200, seed=1),
        small_boards(150, seed=2, files=4, ranks=4, blacks=(6, 10)),
        small_boards(250, seed=3, whites=2, files=3, ranks=3, blacks=(1, 5)),
        small_boards(80, seed=4, whites=3, files=3, ranks=3, blacks=(2, 5)),
    ],
    ids=["lone", "crowded", "two", "three"],
)
def test_agrees_with_the_plain_rules_and_no_proof_rejects_a_solvable_level(boards):
    grids = list(map(rules.grid_of, boards))
    expected = [fewest_moves(start) or 0 for start in grids]
    solvable = np.array(expected) > 0
    assert min(solvable.sum(), (~solvable).sum()) > 5
    for shortest in (False, True):
        solutions = solve_boards(boards, shortest=shortest)
        assert solutions.decided.all()
        assert [
            rules.wins(start, each.moves) for start, each in zip(grids, solutions, strict=True)
        ] == solvable.tolist()
    assert [len(solution.moves) for solution in solutions] == expected
    assert not (prefilter(boards, "graph").rejected & solvable).any()


@numba.njit
def refute_by_pockets(boards, edges, scratch, states, refuted):
    for row in range(len(boards)):
        level = position_of(boards[row])
        link_relaxed(level, edges)
        if not narrow(level, level.white, edges, scratch):
            refuted[row], _ = has_lost_pocket(level, edges, 1 << 12, states)


@pytest.mark.parametrize("preset", ["endless", "pawns"])
def test_narrowing_and_pockets_never_refute_a_level_that_has_a_solution(preset):
    """The search finds nearly all solutions before it tries either rule, so it is a fair judge of them."""
    boards = presets.preset(preset).generate(30_000, seed=5)
    solvable, refuted = solve_boards(boards).solvable, np.zeros(len(boards), np.bool_)
    refute_by_pockets(boards, np.zeros(64, np.uint64), new_scratch(), np.zeros(1 << LARGEST_POCKET, np.uint64), refuted)
    assert refuted.any()
    assert not (solvable & (refuted | prefilter(boards, "graph").rejected)).any()


@pytest.mark.parametrize("preset", presets.config_files("preset"))
def test_solutions_of_generated_levels_replay(preset):
    boards = presets.preset(preset).generate(200, seed=6)
    solutions = solve_boards(boards)
    assert [
        rules.wins(rules.grid_of(board), each.moves) for board, each in zip(boards, solutions, strict=True)
    ] == solutions.solvable.tolist()


def test_a_full_board_is_solved():
    fen = "/".join(["qrkqrkqr"] * 7 + ["Qrkqnbqr"])
    assert rules.wins(grid(fen), echochess.solve(fen).moves)


def test_a_lost_pocket_is_refuted_quickly():
    assert echochess.solve(LOST_POCKET, budget=Budget(states=5000)).status == "unsolvable"


def test_a_spent_budget_gives_unknown_and_never_a_wrong_verdict():
    fens = to_fens(np.concatenate([presets.preset(name).generate(200, seed=7) for name in ("large", "squads")]))
    pairs = [
        (a.status, b.status)
        for a, b in zip(echochess.solve_many(fens, budget=Budget(20)), echochess.solve_many(fens), strict=True)
    ]
    assert all(hurried in ("unknown", full) for hurried, full in pairs)
    assert {hurried for hurried, _ in pairs} == {"solvable", "unsolvable", "unknown"}
    assert Budget(memory_mb=1).stored_states < 11_000


def test_the_pairing_search_agrees_with_best_first_and_decides_what_that_cannot():
    boards = np.concatenate([presets.preset("squads").generate(1500, seed=2), small_boards(1500, seed=2, whites=3)])
    first = solve_boards(boards, budget=Budget(20_000, pairing_search=False))
    found = Outcomes(*map(np.zeros_like, first.outcomes[:3]), np.zeros(100 * len(boards), np.uint16))
    work = workspace()
    _pair_up_squads(boards, np.arange(len(boards)), 300, new_pairing_search(), work.plan, work.layers, found, 0)
    second = Solutions(found)
    assert second.decided.mean() > 0.9
    assert (first.solvable == second.solvable)[first.decided & second.decided].all()
    assert all(
        rules.wins(rules.grid_of(board), each.moves) for board, each in zip(boards, second, strict=True) if each.moves
    )


@pytest.mark.parametrize(
    "fen",
    [
        pytest.param("XXXXXXXX/X2xrrnX/Xkbx1r1X/Xxxx1pqX/X1p2xbX/XKQnnxBX/X2b2xX/XXXXXXXX", id="a pawn never moves"),
        pytest.param(
            "XXXXXXXX/Xxxqxb1X/Xn1xxkPX/XpxxxpkX/Xr1xK1qX/X1qx1qpX/XKq2brX/XXXXXXXX", id="a pawn shuts a door"
        ),
        pytest.param(
            "XXXXXXXX/Xrxk1x1X/Xp1BbNpX/X1B1xq1X/X1x1k1qX/Xr1x2bX/X1rxr1rX/XXXXXXXX", id="two block each other"
        ),
    ],
)
def test_the_pairing_search_refutes_a_squad_whose_own_pieces_are_in_the_way(fen):
    statuses = [echochess.solve(fen, budget=Budget(5000, pairing_search=on)).status for on in (False, True)]
    assert statuses == ["unknown", "unsolvable"]


@pytest.mark.parametrize("preset", ["endless", "large", "squads"])
def test_the_short_cuts_give_the_answers_of_a_batch(preset):
    boards = presets.preset(preset).generate(300, seed=4)
    batch = solve_boards(boards)
    assert [echochess.solve(fen) for fen in to_fens(boards)] == list(batch) == batch[:]
    assert batch.move_texts == [" ".join(solution.moves) for solution in batch]
    np.testing.assert_equal(solvable_and_decided(boards, Budget()), (batch.solvable, batch.decided))


def test_results_keep_their_order_on_any_number_of_threads():
    fens = [
        CLASSIC_7,
        "nonsense",
        WALLED_ROOK,
        "8/8/8/8/8/8/8/K7",
        *to_fens(presets.preset("pawns").generate(5000, seed=8)),
    ]
    results = echochess.solve_many(fens, threads=1)
    assert [result.status for result in results[:4]] == ["solvable", "invalid", "unsolvable", "unsolvable"]
    assert list(results) == list(echochess.solve_many(iter(fens), threads=3))
    assert results[-1] == echochess.solve(fens[-1])
    assert len(echochess.solve_many([])) == 0
    with pytest.raises(LevelError, match="8 ranks"):
        echochess.solve("nonsense")
