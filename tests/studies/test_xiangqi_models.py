import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

import echochess
from echochess.errors import BundleError
from echochess.models.torch_loop import Checkpoint
from echochess.runtime.files import read_json
from echochess.studies.embedding_sums import summed
from echochess.studies.stages import checkpoint_of
from echochess.studies.xiangqi.gpt import MoveGpt
from echochess.studies.xiangqi.inputs import survey
from echochess.studies.xiangqi.players import searched_game
from echochess.studies.xiangqi.plies import Book, Plies, accuracy, random_legal
from echochess.studies.xiangqi.policy import Lesson
from echochess.studies.xiangqi.position_net import PositionNet
from echochess.studies.xiangqi.records import read_records
from echochess.studies.xiangqi.rules.game import LETTERS, Game, choices_in, parse_move
from echochess.studies.xiangqi.rules.movegen import GENERAL
from echochess.studies.xiangqi.self_play import verdict
from echochess.studies.xiangqi.storage import load_policy, save_policy
from tests.support import FORMAT_1, python

TINY_GPT = {"layers": 1, "width": 32, "context_plies": 16, "games_a_batch": 4, "epochs": 25, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def records():
    random = np.random.default_rng(0)
    return [record._replace(moves=record.moves[:40], result=1) for record in (searched_game(random) for _ in range(3))]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    from transformers import BertConfig, BertForMaskedLM

    folder, sizes = tmp_path_factory.mktemp("bert"), {"hidden_size": 32, "intermediate_size": 64, "vocab_size": 200}
    BertForMaskedLM(BertConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)).save_pretrained(folder)
    return str(folder)


def lesson(records, minutes=5, checkpoint=None):
    return Lesson(records, records, 0, torch.device("cpu"), minutes, checkpoint)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["squares", "moves", "named", "winner", "bert", "position", "surveyed"])
def test_a_model_learns_games_longer_than_its_context_and_survives_saving(variant, records, bert):
    options = {"moves": {"tokens_a_move": 1}, "winner": {"winner_only": True}, "bert": {"pretrained": bert}}
    options["named"] = {"tokens_a_move": 1, "name_pieces": True, "mirror": True}
    policy = (
        PositionNet(32, 1, 16, epochs=40, batch_size=32, surveyed=variant == "surveyed")
        if variant in ("position", "surveyed")
        else MoveGpt(**TINY_GPT, **options.get(variant, {}))
    )
    torch.manual_seed(0)
    description = policy.build()
    policy.fit(lesson(records))
    assert accuracy(records, policy.score_record)["top1"] > 4 * accuracy(records, random_legal)["top1"]

    save_policy(Path("model.zip"), policy, description, {})
    loaded, game, plies = load_policy(Path("model.zip")), Game(), Plies.of(records[:1])
    choices = choices_in(plies.boards, plies.sides)
    whole_game = policy.score_record(records[0], plies, choices)
    for ply, move in enumerate(records[0].moves.tolist()):  # move by move it can't see ahead, so this rules out a leak
        assert loaded.score_moves(game) == pytest.approx(whole_game[choices.owners == ply], abs=1e-3)
        game.play(move)


def test_shared_prefixes_score_as_separate_sequences_do():
    policy, game = MoveGpt(**TINY_GPT), Game()
    policy.build()
    game.play(game.legal_moves[5])
    sequences = torch.tensor([[90, *divmod(game.moves[0], 90), *divmod(move, 90)] for move in game.legal_moves])
    with torch.no_grad():
        chances = policy.network.eval()(sequences[:, :-1]).logits.log_softmax(2).gather(2, sequences[:, 1:, None])
    assert policy.score_moves(game) == pytest.approx(chances[:, 2:].sum((1, 2)).numpy(), abs=1e-4)


def test_the_time_budget_stops_training_and_a_larger_one_resumes_it(records, capsys):
    policy, checkpoint = PositionNet(32, 1, 16, epochs=3), Checkpoint(Path("checkpoint"), "key")
    policy.build()
    (first,) = policy.fit(lesson(records, 1e-9, checkpoint))
    resumed = policy.fit(lesson(records, 5, checkpoint))
    assert (len(resumed), resumed[0]) == (3, first)
    assert "Resuming" in capsys.readouterr().err


def test_the_book_knows_its_own_games(records):
    assert accuracy(records[:1], Book(records[:1]))["top1"] > 0.95


@pytest.mark.slow
def test_train_export_match_and_play(cli):
    trained = python(
        "-m",
        "train",
        "+experiment=xiangqi_position",
        "study.generated_games=80",
        "study.model.width=32",
        "budget.minutes=0.02",
        "output_dir=run",
    )
    assert "built-in two-ply search" in trained.stdout, trained.stderr
    report = read_json(Path("run/report.json"))
    assert 0 < report["test"]["top1"] < 1
    assert cli("export", report["run_id"], "--out", "model.zip").error is None
    assert "no finished run" in cli("compare").error

    result = json.loads(cli("xiangqi", "match", "--bundle", "model.zip", "--games", 2, "--opponent", "greedy").out)
    assert result["wins"] + result["draws"] + result["losses"] == 2
    played = cli("xiangqi", "play", "--bundle", "model.zip", stdin="oops\na0a5\nh2e2\nquit\n").out
    assert all(text in played for text in ("'oops' is not a move", "a0a5 is not legal", "The model plays"))
    with pytest.raises(BundleError, match="not a Xiangqi model"):
        load_policy(FORMAT_1 / "bundle.zip")


@pytest.mark.slow
def test_a_round_of_self_play_leaves_its_games_a_changed_model_and_a_verdict(monkeypatch, capsys):
    monkeypatch.setattr("echochess.studies.xiangqi.rules.game.MAX_PLIES", 16)
    start = Path(__file__).parent / "xiangqi_format_1/position.zip"
    sizes = ["study.games=3", "study.match_games=2"]
    result = echochess.train("+experiment=xiangqi_self_play", f"study.start_from={start}", *sizes)
    assert "Self-play made no clear difference" in capsys.readouterr().out
    assert result.report["verdict"] in (result.folder / "report.html").read_text()
    games, skipped = read_records(result.folder / "data/self_play.csv")
    assert (len({game.moves.tobytes() for game in games}), skipped) == (3, [])
    before, after = (load_policy(path).score_moves(Game()) for path in (start, result.folder / "bundle.zip"))
    assert 0 < abs(after - before).max() < 1


@pytest.mark.parametrize(("interval", "finding"), [((0.51, 0.7), "helped"), ((0.3, 0.49), "made it weaker")])
def test_the_verdict_follows_the_interval(interval, finding):
    assert finding in verdict({"score_interval": interval, "wins": 0, "draws": 0, "losses": 0})


def test_a_checkpoint_is_for_one_setting_and_one_state_of_the_code(monkeypatch):
    key = checkpoint_of(PositionNet(), 0, "data", Path()).key
    assert checkpoint_of(PositionNet(), 0, "data", Path()).key == key
    assert checkpoint_of(PositionNet(surveyed=True), 0, "data", Path()).key != key
    monkeypatch.setattr("echochess.studies.stages.code_identity", lambda: "after an upgrade")
    assert checkpoint_of(PositionNet(), 0, "data", Path()).key != key


def test_the_survey_sees_a_discovered_threat_and_stays_in_its_ranges(records):
    def changes(fen, move):
        bag = survey.survey_moves(Game(fen).board[None], np.zeros(1, np.int64), np.array([parse_move(move)], np.int16))
        codes = bag.indices[len(survey.MOVE_RANGES) - 1 :] - sum(survey.MOVE_RANGES[:-1])
        return [(LETTERS[code // 36 - GENERAL], *divmod(code % 36, 6)) for code in codes]

    assert changes("c2k5/9/9/9/9/N8/9/9/R8/4K4 w", "a4c3") == [("R", 5, 0), ("c", 0, 5)]

    plies = Plies.of(records)
    boards = plies.boards[plies.sides == 1]
    choices = choices_in(boards, np.ones(len(boards), np.int8))
    indices, starts = survey.survey_moves(boards, choices.owners, choices.moves)
    parts = np.arange(len(survey.MOVE_RANGES) - 1)
    assert (np.searchsorted(np.cumsum(survey.MOVE_RANGES), indices[starts[:, None] + parts], "right") == parts).all()


def test_summed_bags_have_torchs_own_gradient():
    table = torch.randn(7, 3, requires_grad=True)
    indices, starts = torch.tensor([1, 1, 6, 0, 1]), torch.tensor([0, 3, 3])
    sums = summed(table, indices, starts), torch.nn.functional.embedding_bag(indices, table, starts, mode="sum")
    ours, theirs = (torch.autograd.grad(each.square().sum(), table)[0] for each in sums)
    assert torch.allclose(ours, theirs)


def test_a_bundle_has_a_checksum_and_a_size_limit(monkeypatch):
    policy = PositionNet(32, 1, 16)
    save_policy(Path("model.zip"), policy, policy.build(), {})
    with zipfile.ZipFile("model.zip") as source, zipfile.ZipFile("changed.zip", "w") as target:
        target.writestr("manifest.json", source.read("manifest.json"))
        target.writestr("weights.safetensors", source.read("weights.safetensors")[:-1] + b"?")
    with pytest.raises(BundleError, match="checksum of weights"):
        load_policy(Path("changed.zip"))
    monkeypatch.setattr("echochess.bundle.archive.MAX_MODEL_BYTES", 1000)
    with pytest.raises(BundleError, match="more than the limit"):
        load_policy(Path("model.zip"))


@pytest.mark.parametrize("name", ["gpt", "position"])
def test_a_format_1_model_gives_the_scores_that_it_always_gave(name):
    """Never remake these files: they stand for the models that users have stored."""
    folder, game = Path(__file__).parent / "xiangqi_format_1", Game()
    for move in ("h2e2", "h9g7", "e2e6"):
        game.play(parse_move(move))
    scores = load_policy(folder / f"{name}.zip").score_moves(game)
    assert scores == pytest.approx(read_json(folder / "scores.json")[name], abs=1e-4)


def test_games_without_a_result_teach_moves_and_no_value(records):
    policy = PositionNet(32, 1, 16, epochs=3, value_weight=1000)
    policy.build()
    losses = policy.fit(lesson([record._replace(result=None) for record in records]))
    assert losses[-1]["train"] < losses[0]["train"] < 10
