import gzip
from pathlib import Path

import numpy as np
import pytest

from echochess.errors import DataError, LevelError
from echochess.studies.xiangqi.players import engine_player, find_engine, random_player
from echochess.studies.xiangqi.records import read_records
from echochess.studies.xiangqi.rules.game import START, Game, choices_in, move_name, parse_fen, parse_move
from echochess.studies.xiangqi.rules.movegen import RED, make
from echochess.studies.xiangqi.rules.notation import resolve
from tests.support import shared

OPENING = "h2e2 h9g7 h0g2 i9h9"
TRADITIONAL = '[Event "測試"]\n[Result "1-0"]\n\n1. 炮二平五 馬８進７ {好}\n2. 馬二進三 (2. 兵七進一) 車９平８\n1-0\n'
SIMPLIFIED = TRADITIONAL.translate(str.maketrans("測試馬進車", "测试马进车"))


def names(record):
    return " ".join(map(move_name, record.moves))


def test_perft_from_the_start():
    boards, side, counts = parse_fen(START)[0][None], RED, []
    for _ in range(3):
        choices = choices_in(boards, np.full(len(boards), side, np.int8))
        boards, side = boards[choices.owners], -side
        for board, move in zip(boards, choices.moves, strict=True):
            make(board, move)
        counts.append(len(boards))
    assert counts == [44, 1920, 79_666]
    assert Game().fen() == START


def test_facing_generals_mate_stalemate_and_repetition():
    assert sorted(map(move_name, Game("3k5/9/9/9/9/9/9/9/9/4K4 w").legal_moves)) == ["e0e1", "e0f0"]
    mated, stalemated = Game("3k5/9/9/9/9/9/9/9/9/3RK4 b"), Game("3k5/R8/9/9/9/9/9/9/9/4K4 b")
    assert [(game.result(), game.in_check()) for game in (mated, stalemated)] == [(RED, True), (RED, False)]
    game = Game()
    for move in ["h0g2", "h9g7", "g2h0", "g7h9"] * 2:
        assert game.result() is None
        game.play(parse_move(move))
    assert game.result() == 0


@pytest.mark.parametrize(
    "fen", ["", "9/9", "9/9/9/9/9/9/9/9/9/4K4", "4k4/9/9/9/9/9/9/9/9/4K4", "3k5/9/RRR6/9/9/9/9/9/9/4K4"]
)
def test_an_impossible_position_never_reaches_a_kernel(fen):
    with pytest.raises(LevelError):
        Game(fen)


def test_pieces_on_one_file_are_told_apart():
    game = Game("3k5/9/2P3P2/2P3P2/2P6/9/R8/9/R8/4K4 w")
    assert [move_name(resolve(game, text)) for text in ("前車進一", "后车平八", "中兵平八", "前三進一")] == [
        "a3a4",
        "a1b1",
        "c6b6",
        "g7g8",
    ]
    with pytest.raises(LevelError, match="ambiguous"):
        resolve(game, "車九平八")


@pytest.mark.parametrize(
    "content",
    [
        TRADITIONAL.encode(),
        TRADITIONAL.replace("\n", "\r\n").encode("big5"),
        SIMPLIFIED.encode("gbk"),
        SIMPLIFIED.encode("utf-8-sig"),
        b'[Format "ICCS"]\n1. H2-E2 H9-G7 2.H0-G2 I9-H9 1-0',
        f"moves\tresult\n{OPENING}\t1-0\n".encode(),
        f'My games;\n\nResult;Moves\n1-0;"{OPENING}"\n;\n'.encode(),
        b"1. C2=5 H8+7 2. H2+3 R9=8 1-0",
        b"1. C2.5 n8+7 2. N2+3 r9.8 1-0",
        b"1. Che2 Hg7 2. Hg2 Rh9 1-0",
        b"1. Che3 Ng8 2. Ng3 Rh10 1-0",
        '{"fen": "", "iccs": "h2e2h9g7h0g2i9h9", "items": {"棋局结果": "2"}}'.encode(),
        gzip.compress(f"{SIMPLIFIED}\n=====\n池塘棋社".encode("gbk")),
        b'[Red "\xa4"]\n' + TRADITIONAL.encode("big5"),
        b"% padding\n" * 30_000 + SIMPLIFIED.encode("gbk"),
        f"1. {{forcing\nmoves, then}} {OPENING} 1-0".encode(),
        f'event\tresult\tmoves\n"Open\t1-0\t{OPENING}\n'.encode(),
        TRADITIONAL.encode("utf-16"),
    ],
    ids=range(18),
)
def test_a_game_reads_the_same_in_every_form(content):
    Path("games").write_bytes(content)
    records, skipped = read_records(Path("games"))
    assert ([(names(record), record.result) for record in records], skipped) == ([(OPENING, RED)], [])


def test_a_bad_game_is_named_and_its_neighbours_are_kept():
    bad = [
        TRADITIONAL.replace("馬二進三", "馬二進五"),
        '[Result "1-0"]\n1. h2e2 h2e2\n',
        TRADITIONAL.replace("1-0", "2-0", 1).replace("1-0", "*"),
    ]
    Path("games.pgn").write_text("\n".join([TRADITIONAL, *bad, TRADITIONAL]), encoding="utf-8")
    records, skipped = read_records(Path())
    assert len(records) == 2
    assert [(name, cause[:6]) for name, cause in skipped] == [
        ("games.pgn, game 2", "ply 3:"),
        ("games.pgn, game 3", "ply 2:"),
        ("games.pgn, game 4", "its re"),
    ]
    with pytest.raises(DataError, match="can't be opened"):
        read_records(Path("gone.pgn"))


def test_real_awkward_records():
    records, skipped = read_records(shared("xiangqi/pgn"))
    rows = [
        line.split("\t") for line in shared("xiangqi/pgn_expected.tsv").read_text(encoding="utf-8").splitlines()[1:]
    ]
    assert list(map(names, records[:5])) == [row[2] for row in rows[:5]]
    assert [record.result for record in records[5:]] == [None]
    assert [name.split(",")[0] for name, _ in skipped] == [row[0] for row in rows[6:]]
    assert skipped[1][1].startswith("ply 70")


def test_wxf_tells_the_front_piece_from_the_rear():
    game = Game("3k5/9/9/9/R8/9/9/R8/9/4K4 w")
    assert [move_name(resolve(game, word)) for word in ("+R=8", "R+=8", "-R+1", "R-.8")] == [
        "a5b5",
        "a5b5",
        "a2a3",
        "a2b2",
    ]


def test_the_shared_xiangqi_files():
    first, second = "b2e2 b9c7 b0c2 a9b9 a0b0 h9g7", "c3c4 g6g5 b0c2 h9g7"
    expected = {"xq_no_result.pgn": [(first, None), (second, None)], "xq_lines.json": [(first, RED), (second, 0)]}
    for path in shared("inputs").glob("xq_*"):
        records, skipped = read_records(path)
        found = [(names(record), record.result) for record in records]
        assert (found, skipped) == (expected.get(path.name, [(first, RED)]), []), path.name


@pytest.mark.skipif(not find_engine(), reason="Fairy-Stockfish is not installed")
def test_fairy_stockfish_beats_random_play_under_our_rules():
    game, opponent = Game(), random_player(np.random.default_rng(0))
    with engine_player(depth=3) as engine:
        while game.result() is None:
            game.play((engine if game.side == RED else opponent)(game))
    assert game.result() == RED


def test_the_rules_foresee_wins_losses_and_repeats():
    random, found = np.random.default_rng(3), np.zeros(2, int)
    for fen in ("3k5/9/9/9/9/9/9/9/r7r/4K2R1 w", "3k5/9/9/9/9/9/9/R8/9/4K3c w"):
        game = Game(fen)
        while game.result() is None and len(game.moves) < 12:
            expected = []
            for move in game.legal_moves:
                after = played(game, move)
                loses = any(not played(after, reply).legal_moves for reply in after.legal_moves)
                expected.append((not after.legal_moves, loses))
            wins, loses, _ = game.outcomes()
            assert list(zip(wins, loses, strict=True)) == expected
            found += wins.sum(), loses.sum()
            game.play(random.choice(game.legal_moves))
    assert found.all()
    game = Game()
    for move in ("h0g2", "h9g7", "g2h0"):
        game.play(parse_move(move))
    assert np.array(game.legal_moves)[game.outcomes()[2]].tolist() == [parse_move("g7h9")]


def played(game, move):
    after = Game(game.fen())
    after.play(move)
    return after
