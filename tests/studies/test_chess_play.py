import json
import sys
from pathlib import Path

import chess
import numpy as np
import pytest
from backports import zstd
from chess.engine import INFO_SCORE, Limit, Mate, SimpleEngine

from echochess.studies.chess_eval.inputs.positions import material_count, pieces_of
from echochess.studies.chess_eval.players import Game, greedy_player, random_player, searching_player
from echochess.studies.chess_eval.puzzles import read_puzzles, solve_rate
from echochess.studies.chess_eval.tree import ChessTree, pieces_after
from echochess.studies.search import Search
from tests.studies.chess_support import CHESS_FORMAT_1, both_colours, needs_stockfish, random_boards
from tests.support import shared

MODEL = CHESS_FORMAT_1 / "bundle.zip"
MATE_IN_TWO = "r5k1/5ppp/8/8/8/8/4R3/4R1K1 w - - 0 1"


def upside_down(pieces, turns):
    return 1 - material_count(pieces, turns)


@pytest.mark.parametrize(
    ("fen", "evaluate", "plies", "move"),
    [
        ("4k3/8/8/3q2p1/8/5N2/3R4/4K3 w - - 0 1", material_count, 0, "d2d5"),  # the bigger capture
        ("6k1/5ppp/8/8/8/8/7n/R5K1 w - - 0 1", upside_down, 0, "a1a8"),  # mate, whatever the evaluation thinks
        ("r3k3/7p/8/3N4/8/8/7P/4K3 w - - 0 1", material_count, 2, "d5c7"),  # a fork
        ("4k3/8/4p3/3n3p/8/8/8/3QK3 w - - 0 1", material_count, 1, "d1h5"),  # the knight is defended
        (MATE_IN_TWO, upside_down, 2, "e2e8"),
    ],
)
def test_the_player_finds_the_move_with_either_colour(fen, evaluate, plies, move):
    white, black = (searching_player(evaluate, plies)(board) for board in both_colours(fen))
    assert white.uci() == move
    assert black == chess.Move(chess.square_mirror(white.from_square), chess.square_mirror(white.to_square))


def test_draws_come_from_the_rules():
    for board in both_colours("k7/2n5/1K6/8/8/8/8/2Q5 w - - 0 1"):
        stalemating = list(board.generate_legal_captures(board.queens))
        assert Search(ChessTree(material_count, board), stalemating).choose(0).value == 0
    board = chess.Board("4k3/8/8/8/8/8/8/R3K3 w - - 0 1")
    for move in ("a1a2", "e8d8", "a2a1"):
        board.push_uci(move)
    assert Search(ChessTree(material_count, board)).choose(0)[:2] == (
        chess.Move.from_uci("d8e8"),
        0,
    )  # the losing side repeats


def test_the_quick_way_to_a_successor_matches_playing_the_move():
    special = ["r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1"]  # castling, promotion and en passant
    for board in [*random_boards(150), *both_colours(special[0])]:
        for move in board.legal_moves:
            after = board.copy()
            after.push(move)
            assert pieces_after(board, pieces_of(board), move) == pieces_of(after)


def test_successors_are_scored_in_one_batch():
    batches = []
    searching_player(lambda pieces, turns: batches.append(len(pieces)) or material_count(pieces, turns))(chess.Board())
    assert batches == [20]


@pytest.fixture(scope="module")
def engine():
    with SimpleEngine.popen_uci(
        [sys.executable, "-m", "echochess.cli", "chess", "uci", "--bundle", MODEL], timeout=120
    ) as uci:
        yield uci


def test_the_uci_engine_plays_a_full_game_with_castling_and_promotion(engine):
    game, opponent = Game(), random_player(np.random.default_rng(0))
    for san in ["e4", "d5", "exd5", "c6", "dxc6", "Nf6", "cxb7", "e6", "Nf3", "Be7", "Be2", "O-O"]:
        game.board.push_san(san)
    for wanted in (["e1g1"], ["b7a8q", "b7a8n"]):
        moves = [chess.Move.from_uci(move) for move in wanted]
        game.play(engine.play(game.board, Limit(depth=1), root_moves=moves).move)
        assert game.board.peek() in moves
        game.board.push_san("h6" if len(wanted) == 1 else "h5")
    while game.result() is None:
        clock = Limit(white_clock=1, black_clock=1)
        move = engine.play(game.board, clock).move if game.side == 1 else opponent(game.board)
        assert game.board.is_legal(move)
        game.play(move)
    assert game.result() == 1


def test_the_uci_engine_castles_promotes_and_mates_unprompted(engine):
    engine.configure({"Search": 2})
    mates = {"6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1": "f7f8n", "8/8/8/8/4p1p1/4pkp1/8/2N1K2R w K - 0 1": "e1g1"}
    for fen, move in mates.items():
        assert engine.play(chess.Board(fen), Limit(time=60)).move.uci() == move
    assert engine.play(chess.Board(MATE_IN_TWO), Limit(depth=2), info=INFO_SCORE).info["score"].white() == Mate(2)


def test_the_uci_engine_stops_when_told_or_out_of_time(engine):
    with engine.analysis(chess.Board()) as analysis:
        assert analysis.get()["pv"]
    assert analysis.wait().move in chess.Board().legal_moves
    assert engine.play(chess.Board(), Limit(depth=8, time=0.01)).move in chess.Board().legal_moves


def test_the_uci_engine_answers_and_quits_while_it_thinks(cli):
    said = cli("chess", "uci", "--bundle", MODEL, stdin="go depth 8\nisready\nquit\n").out
    assert said.index("readyok") < said.index("bestmove")
    assert "depth 8" not in said


def test_the_uci_engine_takes_a_set_up_position_with_stale_rights(cli):
    orders = "position fen 4k3/8/4K3/8/Q7/8/PPPPPPPP/3Q4 b KQkq e3 0 1 moves e8f8 d1b1 f8g8\ngo searchmoves a4a5\n"
    assert cli("chess", "uci", "--bundle", MODEL, stdin=orders).out.endswith("bestmove a4a5\n")


def test_bad_uci_input_is_reported_and_not_played_on(cli):
    said = cli("chess", "uci", "--bundle", MODEL, stdin="what\nposition startpos moves e2e5\ngo\nisready\n").out
    assert sorted(said.splitlines()[1:]) == ["bestmove 0000", "readyok"]
    assert said.startswith("info string error: illegal")


def test_play_asks_again(cli):
    played = cli("chess", "play", "--bundle", MODEL, "--colour", "black", stdin="oops\n--\ne7e4\nNf6\nquit\n").out
    assert (played.count("is not a legal move"), played.count("The model plays")) == (3, 2)
    assert "h g f e d c b a" in played


@pytest.mark.parametrize("opponent", [["greedy"], pytest.param(["stockfish", "--elo", 1350], marks=needs_stockfish)])
@pytest.mark.slow
def test_match(cli, opponent):
    result = json.loads(cli("chess", "match", "--bundle", MODEL, "--games", 2, "--opponent", *opponent).out)
    assert result["wins"] + result["draws"] + result["losses"] == 2


def test_a_puzzle_counts_only_when_it_is_solved_to_the_end(cli):
    before = "r4k2/5ppp/8/8/8/8/p3R3/4R1K1 b - - 0 1"
    lines = ["e2e8 a8e8 e1e8", "e2e8 a8e8 e1e2", "e2e8 h7h6"]  # in the second, the player's mate counts too
    Path("puzzles.csv").write_text("Id;FEN;Moves\n" + "".join(f"1;{before};f8g8 {line}\n" for line in lines))
    results = [cli("chess", "puzzles", "puzzles.csv", "--baseline", "material", "--search", plies) for plies in (0, 2)]
    assert [json.loads(result.out)["solved"] for result in results] == [0, 1]
    assert "Skipped line 4: illegal" in results[0].messages


def test_the_greedy_baseline_matches_its_known_figure():
    puzzles = read_puzzles(shared("chess/lichess_puzzles.csv"))
    assert solve_rate(puzzles, greedy_player(np.random.default_rng(0)))["solved"] == pytest.approx(0.342, abs=0.015)


def test_lichess_puzzles_are_streamed_up_to_a_limit(cli):
    row = "id,6k1/p4ppp/8/8/8/8/5PPP/3R2K1 b - - 0 30,a7a6 d1d8,600,mate mateIn1\n"
    rows = "".join(f"{number}{row}" for number in range(100_000))
    Path("puzzles.csv.zst").write_bytes(zstd.compress(rows.encode())[:-20])  # a reader of it all would fail
    result = json.loads(cli("chess", "puzzles", "puzzles.csv.zst", "--baseline", "greedy", "--limit", 3).out)
    assert (result["puzzles"], result["solved"]) == (3, 1)
