import re
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

import echochess
from echochess import Budget, review
from echochess.ensemble.prefilter import prefilter
from echochess.game import rules
from echochess.game.board import BOUNDARY, EMPTY, OBSTACLE, SQUARE_NAMES, is_black, is_white
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fen, to_fens
from echochess.game.solver.api import solve_boards
from echochess.serving.app import create_app
from tests.support import CLASSIC_7, LOST_POCKET, WALLED_ROOK, fewest_moves, grid, small_boards

IN_A_ROW = "XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/3XXXXX/R1rXXXXX"


def most_captures(start):
    """By the plain rules."""
    seen, open_positions = {start}, [start]
    while open_positions:
        here = open_positions.pop()
        new = {rules.play(here, move) for move in rules.legal_moves(here)} - seen
        seen |= new
        open_positions += new
    counts = [sum(cell in rules.BLACK_PIECES for cell in position) for position in seen]
    return max(counts) - min(counts)


def one_square_edits(board):
    squares, cells = (each.ravel() for each in np.mgrid[:64, :BOUNDARY])
    edits = np.tile(board, (len(squares), 1))
    edits[np.arange(len(edits)), squares] = cells
    return edits[is_white(edits).any(axis=1)]


def needless_by_definition(board):
    squares = np.flatnonzero(is_black(board) | (board == OBSTACLE))
    without = np.tile(board, (len(squares), 1))
    without[np.arange(len(squares)), squares] = EMPTY
    before, after = measure(board[np.newaxis]), measure(without)
    is_needless = (after.solutions > 0) & (after.solutions <= before.solutions) & (after.bits >= before.bits - 1e-9)
    return [SQUARE_NAMES[square] for square in squares[is_needless]]


def test_an_unsolvable_level_gets_a_true_reason_and_a_fix_of_one_square():
    crowded = small_boards(5000, seed=3, blacks=(5, 9))
    boards = np.concatenate([small_boards(200, seed=3), crowded[~prefilter(crowded, "graph").rejected]])
    fixed = limits = 0
    for fen in to_fens(boards[~solve_boards(boards).solvable]):
        found = review(fen)
        assert found.status == "unsolvable"
        assert all(square in found.reason for square in found.squares[:2])
        if claim := re.search(r"The best play takes (\d+)", found.reason):
            assert int(claim[1]) == most_captures(grid(fen))
            limits += 1
        if found.fix:
            assert sum(one != other for one, other in zip(grid(fen), grid(found.fix), strict=True)) == 1
            assert fewest_moves(grid(found.fix))
            fixed += 1
        else:
            assert not solve_boards(one_square_edits(parse_fen(fen))).solvable.any()
    assert fixed
    assert limits


def test_a_fix_keeps_most_of_the_puzzle():
    level = echochess.design(5, shape="4x4", unique=True, seed=1)[0]
    board = parse_fen(level.fen)
    edits = np.tile(board, (64, 1))
    edits[np.arange(64), np.arange(64)] = np.where(board == EMPTY, OBSTACLE, board)
    broken = to_fens(edits[~solve_boards(edits).solvable])
    assert broken
    for fen in broken:
        assert review(review(fen).fix).rating.bits >= level.difficulty - 1e-6


def test_a_solvable_level_gets_its_fewest_moves_its_solutions_and_what_is_needless():
    boards = small_boards(300, seed=4, blacks=(2, 6))
    boards = boards[solve_boards(boards).solvable]
    reviews = [review(fen, most_solutions=3) for fen in to_fens(boards)]
    for board, found in zip(boards, reviews, strict=True):
        assert found.fewest_moves == len(found.solutions[0]) == fewest_moves(grid(found.fen))
        assert len({tuple(moves) for moves in found.solutions}) == min(found.rating.solutions, 3)
        assert all(rules.wins(grid(found.fen), moves) for moves in found.solutions)
        assert found.needless == needless_by_definition(board)
    assert {bool(found.needless) for found in reviews} == {False, True}


@pytest.mark.parametrize(
    ("intended", "remark", "shortcut"),
    [
        ("A1-B1, b1xc1", "That is a shortcut", ["a1c1"]),
        ("a1c1", "No shortcut", []),
        ("a1a2", "leaves black pieces", []),
        ("a1b2", "doesn't win", []),
        ("the rook", "can't be read", []),
    ],
)
def test_the_intended_solution_is_checked(intended, remark, shortcut):
    found = review(IN_A_ROW, intended)
    assert remark in found.reason
    assert found.shortcut == shortcut


@pytest.mark.parametrize(
    "intended",
    [
        "a1 -> a2, a2 -> b2, b2 -> b1, b1 -> c1",
        "a1-a2-b2-b1-c1",
        "a1 a2, a2 b2; b2 b1, b1 c1",
        "1. Ra1-a2 2. Ra2 to b2 3. Rb2→b1 4. Rb1xc1#",
        "['a1a2', 'a2b2', 'b2b1', 'b1c1']",
    ],
)
def test_moves_are_read_as_people_type_them(intended):
    assert "the intended solution takes 4." in review(IN_A_ROW, intended).reason


@pytest.mark.parametrize(
    "intended",
    ["a1c1 c1", "a1b1 Rxc1", "a1a9 a1c1", "not a1c1", "a1c11", "a1 a2 b2 b1", "a1b1c1", "a1-b1-b1-c1", "a1c1 назад"],
)
def test_no_part_of_the_intended_solution_is_skipped(intended):
    assert "can't be read" in review(IN_A_ROW, intended).reason


def test_a_small_budget_gives_no_guess():
    assert review(LOST_POCKET, budget=Budget(states=1, pairing_search=False)).status in ("unknown", "unsolvable")
    found = review(CLASSIC_7, budget=Budget(states=1))
    assert (found.status, found.fix, found.needless) == ("unknown", None, None)


def test_the_command_reads_files_and_links_and_returns_the_authors_columns(cli):
    link = f"http://127.0.0.1:8000/#inspector/{WALLED_ROOK.split()[0]}"
    Path("sent.csv").write_text(f"author,fen,intended\n007,{link},\nb,{IN_A_ROW},a1b1 b1c1\nc,8/8,\n")
    walled, short, broken = cli("review", "sent.csv").rows
    assert (walled["squares"], walled["author"]) == ("c3", "007")
    assert fewest_moves(grid(walled["fix"]))
    assert (short["shortcut"], short["fewestMoves"]) == ("a1c1", "1")
    assert broken["status"] == "invalid"
    assert cli("review", link).rows[0]["fix"] == walled["fix"]


def test_a_server_with_no_model_reviews_and_deals_levels():
    client = TestClient(create_app(None, Path("game.db")))
    assert client.post("/inspect", json={"fen": WALLED_ROOK}).json()["fix"] == review(WALLED_ROOK).fix
    assert client.post("/games", json={"mode": "endless"}).status_code < 300
    assert "no model" in client.post("/predict", json={"fens": [CLASSIC_7]}).json()["detail"]


@pytest.mark.parametrize("options", [{}, {"uses": "K"}])
def test_a_tidy_design_has_nothing_needless_and_no_long_walk(options):
    levels = echochess.design(3, shape="4x4", tidy=True, count=8, **options)
    last_taken = set()
    for level in levels:
        assert needless_by_definition(parse_fen(level.fen)) == []
        positions = rules.replay(grid(level.fen), level.moves)
        taken = "".join(cells[rules.squares_of(move)[1]] for cells, move in zip(positions, level.moves, strict=False))
        assert "..." not in taken
        assert options.get("uses", "").lower() in taken[:-1]
        last_taken.add(taken[-1])
    assert len(last_taken) > 2


def test_a_batch_avoids_published_levels(cli):
    request = ("design", "--bits", 1, "--shape", "3x3", "--count", 4)
    cli(*request, "--out", "published.csv")
    published = {row["compoundFen"] for row in cli(*request).rows}
    new = {row["compoundFen"] for row in cli(*request, "--avoid", "published.csv").rows}
    assert (len(new), new & published) == (4, set())
