import gzip
from itertools import pairwise
from pathlib import Path

import chess
import numpy as np
import psutil
import pytest
from chess.engine import Limit

from echochess.errors import ConfigError, DataError
from echochess.studies.chess_eval.inputs.positions import pieces_of
from echochess.studies.chess_eval.labels.dataset import Dataset
from echochess.studies.chess_eval.labels.labelling import Labeller
from echochess.studies.chess_eval.records import read_games
from echochess.studies.chess_eval.stockfish import Stockfish, chance_of, find_stockfish
from tests.studies.chess_support import both_colours, needs_stockfish, random_boards

PGN = """[Event "Fine"]
[White "Réti"]

1. e4 {a comment} e5 (1... c5 2. Qh8) 2. Nf3 1-0

[Event "Illegal"]

1. e4 e5 2. Ke3 Nf6 0-1

[Event "Another game"]
[Variant "Atomic"]

1. e4 *

[Event "Set up"]
[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 0 1"]

1... Kd7 *

1. e4 e5 2. Sf3 Sc6 *
"""


@pytest.fixture
def engine():
    with Stockfish(None, Limit(depth=6)) as engine:
        yield engine


@pytest.mark.parametrize(
    ("unit", "amount", "chance"),
    [("cp", 0, 0.5), ("cp", 100, 0.591026), ("mate", 1, 1), ("mate", 30, 1), ("mate", -2, 0), ("mate", 0, 0)],
)
def test_a_score_becomes_the_movers_chance(unit, amount, chance):
    assert chance_of(unit, amount) == pytest.approx(chance)


@needs_stockfish
@pytest.mark.parametrize(
    ("fen", "chance"),
    [
        ("R5k1/5ppp/8/8/8/8/8/6K1 b - - 0 1", 1),  # mate on the board
        ("6k1/5ppp/8/8/8/8/1qq5/R5K1 w - - 0 1", 1),  # far behind, but mates in one
        ("7k/8/6K1/8/8/8/8/R7 b - - 0 1", 1),  # is mated, whatever it plays
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", 0.5),  # stalemate
        ("7k/8/6K1/8/8/8/8/B7 b - - 0 1", 0.5),  # too little to mate with
    ],
)
def test_mates_and_draws_are_exact_for_both_colours(engine, fen, chance):
    assert [engine.label(board).chance for board in both_colours(fen)] == [chance, 1 - chance]


@needs_stockfish
def test_labels_repeat_once_the_engine_forgets_or_dies(engine, capsys):
    boards = random_boards(40)
    labels = [engine.label(board) for board in boards]
    engine.forget()
    assert [engine.label(board) for board in boards] == labels
    (process,) = (child for child in psutil.Process().children() if child.name() == "stockfish")
    process.kill()
    assert [engine.label(board) for board in boards] == labels
    assert "restarted" in capsys.readouterr().err


@needs_stockfish
def test_an_elo_that_the_engine_would_ignore_is_refused():
    with pytest.raises(ConfigError, match=r"UCI_Elo of at least 13\d\d"):
        Stockfish(None, Limit(time=0.01), elo=100)


@needs_stockfish
def test_played_games_hold_only_legal_positions_and_some_have_pieces_lifted_off():
    dataset = Labeller(None, 1, Path("shards")).label([0] * 5, processes=1, seconds=600)
    boards = [chess.Board(fen.decode()) for fen in dataset.fens]
    assert all(board.is_valid() for board in boards)
    assert dataset.pieces.tolist() == list(map(pieces_of, boards))
    # Every capture resets the halfmove clock, so only a lifted pair can go while it runs on.
    assert any(
        before.occupied.bit_count() - after.occupied.bit_count() == 2 and after.halfmove_clock > before.halfmove_clock
        for before, after in pairwise(boards)
    )


def test_a_missing_or_wrong_engine_gets_one_line():
    with pytest.raises(ConfigError, match=r"^there is no program at /no/engine; .*apt install stockfish.*$"):
        find_stockfish("/no/engine")
    with pytest.raises(ConfigError, match="does not answer as a UCI engine"):
        Stockfish("true", Limit(depth=1))


def test_a_program_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr("echochess.studies.engines._GREETING_SECONDS", 0.1)
    with pytest.raises(ConfigError, match="does not answer as a UCI engine"):
        Stockfish("cat", Limit(depth=1))


@needs_stockfish
def test_shards_are_reused_and_the_number_of_processes_changes_nothing(monkeypatch):
    monkeypatch.setattr("echochess.studies.chess_eval.labels.labelling._SHARD_POSITIONS", 10)
    labeller, games = Labeller(None, 2, Path("shards").resolve()), [(b.fen(),) for b in random_boards(30)] + [7]
    first = labeller.label(games, processes=2, seconds=600)
    lost, *kept = sorted(labeller.folder.iterdir())
    lost.unlink()
    written = [path.stat().st_mtime_ns for path in kept]
    assert all(map(np.array_equal, first, labeller.label(games, processes=1, seconds=600)))
    assert (len(kept), lost.exists(), [path.stat().st_mtime_ns for path in kept]) == (3, True, written)


@needs_stockfish
def test_labelling_stops_when_the_time_is_up_and_keeps_no_half_shard():
    games = [(board.fen(),) for board in random_boards(30)]
    assert Labeller(None, 2, Path("shards")).label(games, processes=1, seconds=0).games.tolist() == [0, 1, 2]
    assert not list(Path().glob("shards/*"))


def test_games_stay_whole_and_no_position_or_reflection_is_in_two_splits():
    boards = random_boards(400)
    boards += [board.mirror() for board in boards] + [board.transform(chess.flip_horizontal) for board in boards]
    rows = [(row // 7, board.fen(), pieces_of(board), board.turn, 0.5, "0000") for row, board in enumerate(boards)]
    splits = Dataset.of(rows).split().values()
    assert all(len(split.games) for split in splits)
    assert sum(len(set(split.games)) for split in splits) == len({game for split in splits for game in split.games})
    kept = sorted(fen.decode().split()[0] for split in splits for fen in split.fens)
    assert kept == sorted({board.board_fen() for board in boards[:400]})


@pytest.mark.parametrize(
    "content", [PGN.encode("utf-8-sig"), PGN.encode("cp1252"), gzip.compress(PGN.encode("utf-16"))]
)
def test_a_bad_pgn_game_is_skipped_whole_and_named(content):
    Path("games").write_bytes(content)
    skipped = []
    assert [len(fens) for fens in read_games(Path("games"), skipped)] == [4, 2]
    assert [name for name, _ in skipped] == ["game 2", "game 3", "game 5"]
    assert "Ke3" in skipped[0][1]


def test_a_fen_list_refuses_what_would_crash_the_engine():
    Path("list.txt").write_text(
        f'# mine\n{chess.STARTING_FEN}\n\n8/8/8/8/8/8/8/K7 w - -\noops\n{chess.Board().epd()} id "a";'
    )
    skipped = []
    assert list(read_games(Path("list.txt"), skipped)) == [(chess.STARTING_FEN,)] * 2
    assert skipped[0] == ("line 4", "an impossible position (missing king)")
    assert skipped[1][0] == "line 5"
    with pytest.raises(DataError, match=r"missing\.pgn: can't be opened"):
        list(read_games(Path("missing.pgn"), []))


def test_a_comment_cannot_hide_a_variant_and_a_null_move_is_named():
    atomic = '[Variant "Atomic"]\n\n{ See\n[Quill 1990] too. }\n1. e4 e5 1-0\n'
    Path("games.pgn").write_text(f"{atomic}\n1. e4 -- 2. d4 *\n\n{atomic.replace('Atomic', 'Standard')}")
    skipped = []
    assert [len(fens) for fens in read_games(Path("games.pgn"), skipped)] == [3]
    assert [cause[:22] for _, cause in skipped] == ["not standard chess", "ply 2: -- is a null mo"]
