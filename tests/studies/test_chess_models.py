import json
import zipfile
from pathlib import Path

import chess
import numpy as np
import pytest
import torch

from echochess.errors import BundleError, LevelError
from echochess.models.backends.torch_export import network_to_onnx
from echochess.pipeline.config.composing import load_config
from echochess.runtime.files import read_json
from echochess.studies.chess_eval.evaluator import INPUT, Evaluator, load_evaluator
from echochess.studies.chess_eval.inputs import tactics
from echochess.studies.chess_eval.inputs.attacks import attacks, between
from echochess.studies.chess_eval.inputs.encodings import ENCODINGS
from echochess.studies.chess_eval.inputs.positions import from_planes, material_count, to_planes
from echochess.studies.chess_eval.labels.dataset import Dataset
from echochess.studies.chess_eval.networks import Mlp, PieceNet, ResNet
from echochess.studies.chess_eval.training import fit, reflected
from tests.studies.chess_support import CHESS_FORMAT_1, arrays_of, needs_stockfish, random_boards
from tests.support import FORMAT_1, python

BOARDS = random_boards(600)
PIECES, TURNS = arrays_of(BOARDS)
KEPT = CHESS_FORMAT_1 / "bundle.zip"


def facts_at(fen, side, slot):
    indices = tactics.describe(*arrays_of([chess.Board(fen)]), more=True)[0, side, slot]
    ranges = np.array(tactics.FACT_RANGES + tactics.MORE_FACT_RANGES)
    return ((indices - 1 - 12 * (ranges.cumsum() - ranges)) % ranges).tolist()


def test_planes_are_laid_out_as_documented():
    planes = to_planes(PIECES)
    for board, plane in zip(BOARDS[::40], planes[::40], strict=True):
        pieces = board.piece_map().items()
        expected = [[6 * (not piece.color) + piece.piece_type - 1, *divmod(square, 8)] for square, piece in pieces]
        assert np.argwhere(plane).tolist() == sorted(expected)
    assert np.array_equal(from_planes(planes), PIECES)


def test_attacks_match_python_chess():
    for board in BOARDS[::20]:
        for square, piece in board.piece_map().items():
            seen = attacks(int(not piece.color), piece.piece_type - 1, square, np.uint64(board.occupied))
            assert seen == board.attacks_mask(square)
    assert all(between(one, other) == chess.between(one, other) for one in range(64) for other in range(64))


def test_the_description_sees_forks_and_pins_alike_for_both_colours():
    knight = facts_at("r3k3/2N5/8/8/8/8/8/4K3 b - - 0 1", side=1, slot=0)
    assert divmod(knight[4], 7) == (chess.KING - 1, chess.ROOK - 1)
    bishop = facts_at("4r1k1/8/8/8/8/8/4B3/4K3 w - - 0 1", side=0, slot=0)
    assert (bishop[5] // 7, bishop[2] // 16) == (chess.KING, chess.ROOK - 1)
    assert np.array_equal(tactics.describe(PIECES, TURNS), tactics.describe(*arrays_of([b.mirror() for b in BOARDS])))


def plain_exchange(board, square):
    """What the side to move gains on the square, taking with its least piece and ignoring pins."""
    worth = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 99}
    takers = sorted(board.attackers(board.turn, square), key=board.piece_type_at)
    if not takers:
        return 0
    after = board.copy()
    after.set_piece_at(square, after.remove_piece_at(takers[0]))
    after.turn = not board.turn
    return max(0, worth[board.piece_type_at(square)] - plain_exchange(after, square))


def test_exchanges_match_their_plain_twin():
    losses = []
    for board in (board for board in BOARDS if board.turn and chess.square_file(board.king(chess.WHITE)) > 3):
        squares = [square for kind in chess.PIECE_TYPES for square in board.pieces(kind, chess.BLACK)]
        expected = [min(plain_exchange(board, square), 9) for square in squares]
        assert [facts_at(board.fen(), 1, slot)[11] % 10 for slot in range(len(squares))] == expected
        losses += expected
    assert {0, 1, 2, 3, 5, 9} <= set(losses)


def test_the_later_facts_see_a_mate_and_a_fork_coming_and_leave_the_first_alone():
    mating, with_a_flight = (facts_at(f"6k1/{pawns}/8/8/8/8/8/R5K1 w", 0, 0)[9] // 4 for pawns in ("5ppp", "5pp1"))
    assert (mating, with_a_flight) == (7, 5)
    assert divmod(facts_at("r3k3/8/8/3N4/8/8/8/4K3 w", 0, 0)[10], 7) == (chess.ROOK, chess.KING)
    back_rank = [facts_at(f"r3R1k1/5ppp/8/8/8/8/8/{rank} b", 1, 0)[12] - 1 for rank in ("4R1K1", "3R2K1")]
    assert [divmod(strength, 9) for strength in back_rank] == [(3, 0), (1, 0)]  # is retaken with check, or just lost
    assert np.array_equal(tactics.describe(PIECES, TURNS, more=True)[..., :9], tactics.describe(PIECES, TURNS))


def test_reflections_keep_each_position_with_its_label():
    pieces, turns, chances = reflected(PIECES, TURNS, material_count(PIECES, TURNS), np.random.default_rng(0))
    assert chances == pytest.approx(material_count(pieces, turns))
    assert np.array_equal(tactics.describe(pieces, turns), tactics.describe(PIECES, TURNS))
    assert np.mean((pieces == PIECES).all(axis=1)) == pytest.approx(0.25, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        Mlp(40, 32, 0.01, (32,), symmetries=True),
        ResNet(8, 32, 0.003, 1, 8),
        PieceNet(8, 32, 0.01, 8, 16, mixing_layers=1, more_facts=True, mate_head=True, muon=True),
    ],
)
def test_a_model_learns_and_its_onnx_graph_agrees_with_it(model):
    chances, blank = material_count(PIECES, TURNS).astype(np.float32), np.zeros(len(PIECES))
    data = Dataset(blank, blank, PIECES, TURNS, chances, blank)
    network, _ = fit(model, {"train": data, "validation": data}, 0, torch.device("cpu"), minutes=5)
    inputs = torch.from_numpy(ENCODINGS[model.encoding](PIECES, TURNS))
    graph = network_to_onnx(network, (inputs[:3],), {INPUT: (0,)})
    Evaluator(graph, model.encoding, model.for_the_mover).save(Path("model.zip"), {})

    evaluator = load_evaluator("model.zip")
    scores, expected = evaluator.score(to_planes(PIECES), TURNS), network(inputs).sigmoid().detach().numpy()
    assert scores == pytest.approx(np.where(TURNS | (not model.for_the_mover), expected, 1 - expected), abs=1e-5)
    assert np.mean((scores - chances) ** 2) < chances.var() / 4
    assert evaluator.score(to_planes(PIECES[:1]).tolist(), TURNS[0]) == pytest.approx(scores[:1], abs=1e-5)
    assert evaluator.score(np.zeros((0, 12, 8, 8))).shape == (0,)


def test_a_format_1_model_gives_the_scores_that_it_always_gave():
    expected = read_json(CHESS_FORMAT_1 / "scores.json")
    pieces, turns = arrays_of([chess.Board(fen) for fen in expected])
    assert load_evaluator(KEPT).score(to_planes(pieces), turns) == pytest.approx(list(expected.values()), abs=1e-4)


def test_the_host_call_names_what_is_wrong():
    crowded = np.zeros((1, 12, 8, 8))
    crowded[0, 0, 1:4] = 1
    for planes, turns, cause in [
        (np.zeros((2, 8, 8, 12)), True, r"shape \[n, 12, 8, 8\]"),
        (np.full((1, 12, 8, 8), np.nan), True, "only 0 and 1"),
        (np.ones((1, 12, 8, 8)), True, "one piece on a square"),
        (to_planes(PIECES[:3]), [True, False], "3 such flags"),
        (to_planes(PIECES[:3]), "black", "true or false"),
        (crowded, True, "more than 16 pieces"),
    ]:
        with pytest.raises(LevelError, match=cause):
            load_evaluator(KEPT).score(planes, turns)


@pytest.mark.parametrize(("change", "cause"), [({"sha256": "0"}, "checksum"), ({"format_version": 2}, "newer release")])
def test_a_changed_or_foreign_file_is_refused(change, cause):
    with zipfile.ZipFile(KEPT) as source, zipfile.ZipFile("changed.zip", "w") as target:
        target.writestr("manifest.json", json.dumps(json.loads(source.read("manifest.json")) | change))
        target.writestr("model.onnx", source.read("model.onnx"))
    with pytest.raises(BundleError, match=cause):
        load_evaluator("changed.zip")
    with pytest.raises(BundleError, match="not a chess model"):
        load_evaluator(FORMAT_1 / "bundle.zip")


@pytest.mark.slow
@needs_stockfish
def test_the_budget_cuts_labelling_short_and_a_resumed_run_keeps_its_data(capsys):
    def findings(minutes):
        overrides = ["+experiment=chess_mlp", "study.model.widths=[8]", f"budget.minutes={minutes}"]
        config = load_config(*overrides)
        return config.build()(config, Path())

    hurried = findings(1e-6)
    assert (hurried.about["source"][:8], len(hurried.losses)) == ("3 games ", 1)
    assert "Labelling used up its share" in capsys.readouterr().err
    resumed = findings(5)
    assert (resumed.about, resumed.losses[0], len(resumed.losses)) == (hurried.about, hurried.losses[0], 6)


@pytest.mark.slow
@needs_stockfish
def test_train_on_a_fen_list_and_export(cli):
    Path("my positions.txt").write_text("\n".join([*(board.fen() for board in BOARDS[:200]), "oops"]))
    trained = python("-m", "train", "+experiment=chess_best", "data.path=my positions.txt", "output_dir=run")
    assert "200 games from my positions.txt, labelled by Stockfish" in trained.stdout, trained.stderr
    assert "line 201,not a FEN" in Path("run/data/skipped.csv").read_text().replace('"', "")
    report = read_json(Path("run/report.json"))
    assert all(0 < report["test"][name] < 0.25 for name in ("mse", "baseline_mse"))
    assert cli("export", report["run_id"], "--out", "model.zip").error is None
    assert load_evaluator("model.zip").score(to_planes(PIECES)).shape == (600,)
