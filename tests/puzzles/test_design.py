import itertools
import re
import signal
import subprocess
import sys
from collections import Counter
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

import echochess
from echochess.data.test_sets.designed import designed_test
from echochess.errors import ConfigError, NoLevelError
from echochess.game import rules
from echochess.game.fen import parse_fens
from echochess.game.shapes import shape_names
from echochess.game.symmetry import family_keys, has_near_copy
from echochess.puzzles.design import batches
from tests.plain.difficulty import odds, squad_odds
from tests.support import CLASSIC_7, WALLED_ROOK, fewest_moves, grid, rows_of, small_boards, squares_apart

TWELVE_LEVELS = ("--bits", 0, "--shape", "quad", "--kinds", "R", "--pieces", 1, "--obstacles", 0)


@pytest.mark.parametrize(("bits", "unique"), [(0, False), (3, False), (5.5, True), (8, True)])
def test_a_level_is_what_was_asked_for_under_the_plain_rules(bits, unique):
    for level in echochess.design(bits, unique=unique, count=4):
        cells = grid(level.fen)
        plain = odds(cells)
        assert bits <= level.difficulty < bits + 1
        assert level.careful_bits >= 0.7 * bits
        assert plain == pytest.approx((2**-level.difficulty, 2**-level.careful_bits, level.solutions))
        assert plain.solutions <= (1 if unique else 64)
        assert rules.wins(cells, level.moves)
        assert len(level.moves) == fewest_moves(cells)
        kinds = Counter(cell for cell in cells if cell in rules.BLACK_PIECES)
        assert 8 <= kinds.total() <= 14
        assert max(kinds.values()) <= np.ceil(kinds.total() / 3)
        assert cells.count("x") <= 14


def test_a_released_seed_gives_the_same_level():
    assert echochess.design(8, unique=True)[0].fen.startswith(
        "XXXXXXXX/Xx1bbr1X/Xxr1xxBX/Xxrx2xX/X2x1xqX/X1x2xqX/Xb1xx1xX/"
    )


def can_win_without_capturing_as(kind, start):
    seen, waiting = {start}, [start]
    while waiting:
        here = waiting.pop()
        for move in rules.legal_moves(here):
            origin, target = rules.squares_of(move)
            there = rules.play(here, move)
            if there not in seen and not (here[origin] == kind and here[target] != "."):
                seen.add(there)
                waiting.append(there)
    return any(map(rules.is_cleared, seen))


@pytest.mark.parametrize("kind", "PNQ")
def test_a_piece_to_use_half_a_bit_and_a_range_of_moves(kind, cli):
    wishes = ("--bits", "2.5-3", "--moves", "7-9", "--uses", kind, "--shape", "4x4", "--kinds", "BR")
    rows = cli("design", *wishes, "--count", 8).rows
    assert len(rows) == 8
    for cells in (grid(row["compoundFen"]) for row in rows):
        assert 2**-3 < odds(cells).chance <= 2**-2.5
        assert 7 <= fewest_moves(cells) <= 9
        assert not can_win_without_capturing_as(kind, cells)


@pytest.mark.parametrize("bits", ["2.", "+2", "2e0", "20E-1", "2..3", "2.-3."])
def test_bits_may_be_written_as_any_float(bits, cli):
    wishes = ("design", "--shape", "quad", "--bits")
    assert cli(*wishes, bits).rows == cli(*wishes, 2).rows


@pytest.mark.parametrize("pieces", ["2.5", "25e-1", "2-3.5", "1e999"])
def test_pieces_are_whole(pieces, cli):
    assert "--pieces takes whole numbers" in cli("design", "--bits", 2, "--pieces", pieces).error


@pytest.mark.slow
@pytest.mark.parametrize(("whites", "wishes"), [(2, {"unique": True}), (2, {"moves": (6, 8)}), (3, {})])
def test_a_designed_squad_needs_every_piece(whites, wishes):
    for level in echochess.design(2, white_pieces=whites, shape="4x4", count=3, **wishes):
        cells = grid(level.fen)
        team = [square for square, cell in enumerate(cells) if cell in rules.WHITE_PIECES]
        assert len(team) == whites
        assert 2 <= level.difficulty < 3
        assert squad_odds(cells) == pytest.approx((2**-level.difficulty, 2**-level.careful_bits, level.solutions))
        assert len(level.moves) == fewest_moves(cells)
        assert len(level.moves) in range(6, 9) or "moves" not in wishes
        assert level.solutions == 1 or "unique" not in wishes
        assert [fewest_moves(f"{cells[:square]}.{cells[square + 1 :]}") for square in team] == [None] * whites


def test_near_copies_are_kept_out_of_a_batch():
    def closest_pair(apart):
        levels = echochess.design(1, shape="quad", pieces=(3, 3), count=40, apart=apart)
        return min(squares_apart(grid(one.fen), grid(other.fen)) for one, other in itertools.combinations(levels, 2))

    assert closest_pair(1) < 4 <= closest_pair(4)


def test_a_near_copy_is_found_under_every_shift_flip_and_turn():
    one, *others = small_boards(60, seed=0, files=3, ranks=2, blacks=(1, 3))
    for other in others:
        apart = squares_apart(rules.grid_of(one), rules.grid_of(other))
        assert [has_near_copy(one, other[np.newaxis], limit) for limit in (apart, apart + 1)] == [False, True]


@pytest.mark.slow
def test_the_advice_can_be_followed(cli, monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE", 2)
    wishes = ("design", "--bits", 0, "--kinds", "Q", "--obstacles", 0)
    advice = cli(*wishes, "--pieces", 25).error
    assert "fewer bits" not in advice
    assert len(cli(*wishes, "--pieces", re.search(r"Try (\d+) black pieces", advice)[1]).rows) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ({"kinds": "Q", "white_pieces": 2, "obstacles": (0, 0)}, "one white piece was not needed"),
        ({"piece": "Q", "uses": "N", "pieces": (1, 1)}, "the kind to use"),
    ],
)
def test_the_advice_names_the_wish_that_was_not_met(wishes, cause, monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE", 1)
    monkeypatch.setattr(batches, "_SHARD_ATTEMPTS", 1)
    with pytest.raises(NoLevelError, match=cause):
        echochess.design(0, shape="3x3", **wishes)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_a_search_that_would_take_many_minutes(threads):
    code = "from echochess import design; design(1); print(flush=True); design(60, effort=1000, count=9, threads={})"
    with subprocess.Popen(
        [sys.executable, "-c", code.format(threads)], stdout=subprocess.PIPE, preexec_fn=hear_ctrl_c
    ) as search:
        try:
            search.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                search.wait(1)
            search.send_signal(signal.SIGINT)
            assert search.wait(30) == -signal.SIGINT
        finally:
            search.kill()


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits a deaf ear


def test_every_carry_over_start_works():
    for piece, file, rank in itertools.product("NBRQK", "bcdefg", "234567"):
        (level,) = echochess.design(8, piece=piece, square=file + rank)
        assert level.moves[0][:2] == file + rank
        assert piece in grid(level.fen)


@pytest.mark.parametrize(("shape", "named"), [("quad", "quad"), ("rectangle", "rectangle"), ("frame", "other")])
def test_shapes_kinds_and_ranges(shape, named):
    levels = echochess.design(2, shape=shape, kinds="pnr", pieces=(5, 6), obstacles=(1, 2), count=10)
    grids = [grid(level.fen) for level in levels]
    assert set(shape_names(parse_fens([level.fen for level in levels]).boards)) == {named}
    assert set("".join(grids).lower()) == set("pnrx.")
    assert {sum(map(cells.count, "pnr")) for cells in grids} <= {5, 6}
    assert {cells.count("x") for cells in grids} <= {1, 2}


def test_a_brief_that_only_open_boards_meet():
    (level,) = echochess.design(0, kinds="Q", obstacles=(0, 0))
    assert (level.difficulty, level.solutions > 64) == (pytest.approx(0), True)


def test_a_seed_gives_the_same_distinct_levels_however_the_work_is_divided():
    levels = echochess.design(1, shape="quad", pieces=(3, 3), obstacles=(3, 3), count=150, threads=1)
    assert echochess.design(1, shape="quad", pieces=(3, 3), obstacles=(3, 3), count=70, threads=3) == levels[:70]
    assert len(set(family_keys(parse_fens([level.fen for level in levels]).boards))) == 150
    assert echochess.design(2, seed=1) != echochess.design(2, seed=0)


@pytest.mark.slow
def test_a_cluster_gives_the_same_levels(cli):
    arguments = ("design", "--bits", 4, "--count", 30)
    assert cli(*arguments, "--cluster", "local:1").out == cli(*arguments).out


def test_a_killed_batch_resumes(cli, monkeypatch):
    arguments = ("design", "--bits", 4, "--count", 30)
    real = batches.attempt

    @wraps(real)  # a shard is keyed by the module of its job
    def dies_after_one_shard(*span, threads):
        return real(*span) if span[2] == 0 else exit(9)

    with monkeypatch.context() as patch:
        patch.setattr(batches, "attempt", dies_after_one_shard)
        assert cli(*arguments, "--out", "levels.csv").error == 9
    assert "1 of 2 shards are already done" in cli(*arguments, "--out", "levels.csv").messages
    assert Path("levels.csv").read_text() == cli(*arguments).out
    assert [path.name for path in Path().iterdir()] == ["levels.csv"]


def test_a_hopeless_brief_says_how_near_it_got(monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE", 2)
    with pytest.raises(NoLevelError, match=r"no quad level of 5 to 6 bits.* The nearest: bits 1\.0, .*pieces 2 .*: X"):
        echochess.design(5, shape="quad", pieces=(2, 2))
    with pytest.raises(NoLevelError, match=r"for a knight on c3.*No solvable level"):
        echochess.design(1, shape="quad", piece="N", square="c3")


def test_levels_found_before_the_supply_runs_out_are_kept(cli, monkeypatch):
    real = batches.attempt

    def attempt(brief, seed, start, count, threads):
        assert start < 1000, "copies were taken for new levels, so the search would never end"
        return real(brief, seed, start, count, threads)

    monkeypatch.setattr(batches, "attempt", attempt)
    result = cli("design", *TWELVE_LEVELS, "--count", 50, "--out", "levels.csv")
    rows = rows_of(Path("levels.csv").read_text())
    assert "wrote 12 of 50 levels" in result.error
    assert (len(rows), list(rows[0])) == (12, ["compoundFen", "difficulty", "solutions", "moves"])


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ({"bits": -1}, "from 0 to 64"),
        ({"shape": "ful"}, "Did you mean 'full'"),
        ({"square": "a1"}, "covers a1"),
        ({"pieces": (9, 3)}, "upwards"),
        ({"shape": "quad", "pieces": (9, 9)}, "too few"),
        ({"seed": -1}, "negative"),
        ({"most_bits": 2}, "upwards"),
        ({"moves": (3, 4), "pieces": (8, 9)}, "over 4 moves"),
        ({"white_pieces": 4}, "1 to 3"),
        ({"white_pieces": 3, "pieces": (1, 2)}, "needs a black one"),
        ({"moves": 8}, "the fewest and the most"),
    ],
)
def test_a_bad_brief_is_refused_at_once(wishes, cause):
    with pytest.raises(ConfigError, match=cause):
        echochess.design(**{"bits": 3} | wishes)


def test_the_designed_test_never_changes():
    levels = designed_test()
    origins = levels.origins
    assert (len(set(origins)), len(levels), levels.negatives, levels.digest()[:12]) == (400, 4404, 531, "55a512eed28b")


def test_a_contact_sheet_from_a_file_or_from_typed_levels(cli):
    Path("levels.txt").write_text(f"{CLASSIC_7}\njunk\n{WALLED_ROOK}\n{CLASSIC_7}\n")
    result = cli("show", "levels.txt", "--limit", 2, "--out", "file.svg")
    cli("show", *CLASSIC_7.split(), WALLED_ROOK, "--out", "typed.svg")
    sheet = Path("file.svg").read_text()
    assert sheet == Path("typed.svg").read_text()
    assert all(text in sheet for text in ("1.  3.63 bits, 1.69 careful", "94 solutions, 15 moves", "2.  unsolvable"))
    assert "line 2" in result.messages
    assert "first 2 of 3" in result.messages
    assert "2.  unsolvable" in cli("show", "levels.txt").out
    assert "missing.csv" in cli("show", "missing.csv").error
