"""Every file in conf/model is held to the same contract, so a new model arrives tested."""

import os
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

from echochess.bundle.scoring import Scorer, onnx_session
from echochess.data.resampling import oversample
from echochess.data.stream import Stream
from echochess.ensemble.roc import roc_auc, roc_curve
from echochess.errors import ConfigError
from echochess.features.sets import feature_set
from echochess.game import presets
from echochess.game.generator import Generator
from echochess.game.symmetry import family_keys
from echochess.models import torch_loop
from echochess.models.base import Examples, Task
from echochess.models.boosting import BoostedTrees
from echochess.models.cnn import ConvNet
from echochess.models.fen_transformer import FenTransformer
from echochess.models.forest import BalancedForest, RandomForest
from echochess.models.graph_net import GraphNet
from echochess.models.player.model import Player
from echochess.pipeline.cache import load_value, save_value
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.training.fitting import with_extra_rows
from echochess.pipeline.training.search import search_parameters
from tests.support import ROOT

FEATURES = feature_set("graph")
QUICK = {"trees": 15, "epochs": 3, "batch_size": 32, "width": 16, "blocks": 2, "layers": 2}
QUICK |= {"epoch_positions": 2000, "tight_levels": 64, "tries": 2}


@pytest.fixture(scope="module")
def task(levels):
    train, validation = (
        Examples(part.boards, FEATURES.table(part.boards), part.labels) for part in (levels[:2400], levels[2400:])
    )
    return Task(train, validation, FEATURES.columns, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/model").glob("*.yaml")))
def test_a_model_learns_repeats_itself_and_exports(name, task):
    member, held_out = load_config(f"model={name}").members[name], task.validation
    model, twin = (member.build(**{key: QUICK[key] for key in QUICK.keys() & member.model_extra}) for _ in range(2))
    model.fit(task), twin.fit(task)
    scores = model.score(held_out.boards, held_out.table)
    assert roc_auc(roc_curve(scores, held_out.labels)) > 0.55
    assert (scores == twin.score(held_out.boards, held_out.table)).all()

    graph = model.to_onnx()
    if model.view == "table":  # a port has no forest kernel
        ported = onnx_session(graph).run(None, {"table": held_out.table})[-1]
        assert ported.reshape(len(scores), -1)[:, -1] == pytest.approx(scores, abs=5e-6)
    scorer = Scorer(FEATURES, [model.view], [graph])
    assert scorer.scores(held_out.boards)[:, 0] == pytest.approx(scores, abs=5e-6)
    assert scorer.scores(held_out.boards[:1])[0, 0] == pytest.approx(scores[0], abs=5e-6)
    assert np.isfinite(scorer.scores(presets.preset("large").generate(3, seed=0))).all()


@pytest.mark.slow
def test_a_network_on_the_stream_keeps_to_its_minutes_and_learns_without_the_training_labels(task):
    misleading = replace(task.train, labels=np.random.default_rng(0).permutation(task.train.labels))
    stream = Stream(Generator(), seed=0, held_out=family_keys(task.validation.boards))
    model = GraphNet(width=16, layers=1, epochs=3, patience=None, muon=True)
    model.fit(replace(task, train=misleading, stream=stream))
    assert roc_auc(roc_curve(model.score(task.validation.boards, task.validation.table), task.validation.labels)) > 0.85
    assert len(model.fit(replace(task, stream=stream, minutes=1e-9)).losses) == 1


@pytest.mark.slow
def test_a_transformer_starts_from_a_hugging_face_checkpoint(task):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"pnbrqkx12345678/"]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    pretrained = BertModel(BertConfig(vocab_size=len(words), **sizes))
    pretrained.save_pretrained("tiny")
    BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained("tiny")

    model, held_out = FenTransformer(checkpoint="tiny", epochs=1, batch_size=256), task.validation
    characters = model.build(task)[0].characters
    assert characters[ord("q")].equal(pretrained.get_input_embeddings().weight[words.index("q")])
    assert not characters[ord("q")].equal(characters[ord("Q")])
    model.fit(task)
    exported = Scorer(FEATURES, [model.view], [model.to_onnx()]).scores(held_out.boards)[:, 0]
    assert exported == pytest.approx(model.score(held_out.boards, held_out.table), abs=1e-5)
    with pytest.raises(ConfigError, match="can't load the Hugging Face checkpoint"):
        FenTransformer(checkpoint="./no/such/folder").build(task)


def test_the_cnn_gains_pawn_planes_when_the_data_have_pawns(task):
    model = ConvNet(epochs=1, batch_size=512)
    model.fit(replace(task, train=replace(task.train, boards=presets.preset("pawns").generate(2400, seed=0))))
    assert model.view == "planes_with_pawns"


def test_a_resumed_network_ends_where_an_unbroken_one_does(task, tmp_path, monkeypatch, capsys):
    unbroken, resumed = ConvNet(epochs=3, batch_size=256), ConvNet(epochs=3, batch_size=256)
    expected = unbroken.fit(task).losses
    task, save = replace(task, checkpoint=tmp_path / "checkpoint"), torch_loop._save

    def save_and_die(*arguments, **state):
        save(*arguments, **state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(torch_loop, "_save", save_and_die)
        resumed.fit(task)
    assert resumed.fit(task).losses == expected
    assert "after epoch 1" in capsys.readouterr().err
    assert ConvNet(epochs=3, batch_size=128).fit(task).losses[0] != expected[0]


@pytest.mark.slow
def test_a_fit_that_was_resumed_and_then_ended_by_the_clock_is_replayed_exactly(task, tmp_path):
    sizes = {"width": 8, "layers": 1, "epochs": 1000, "epoch_positions": 512, "own_levels": 50, "tight_levels": 64}
    task = replace(task, validation=Examples(task.validation.boards[:20], None, task.validation.labels[:20]))
    timed = replace(task, minutes=0.1, checkpoint=tmp_path / "checkpoint")
    save = torch_loop._save

    def save_and_die(*arguments, **state):
        save(*arguments, **state)
        raise KeyboardInterrupt

    Player(**sizes | {"epochs": 1}).fit(task)  # so that no kernel is compiled on the clock
    first, second = Player(**sizes), Player(**sizes)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(torch_loop, "_save", save_and_die)
        first.fit(timed)
    timeline = first.fit(timed).timeline
    assert timeline.resumed_at == [1]
    second.fit(replace(task, replay=timeline))
    assert (first.score(task.validation.boards, None) == second.score(task.validation.boards, None)).all()


@pytest.mark.parametrize(("layer", "sizes"), [(torch.nn.BatchNorm1d(2), [4, 5]), (torch.nn.Linear(2, 2), [4, 4, 1])])
def test_a_lone_last_row_joins_the_batch_before_only_under_batch_norm(layer, sizes):
    seen = []

    def loss(rows, _progress):
        seen.append(len(rows))
        return layer(torch.rand(len(rows), 2)).sum()

    torch_loop.train_network(layer, 9, loss, float, torch_loop.Schedule(1, 4, 0.1), seed=0)
    assert seen == sizes


def test_only_the_training_thread_copies_to_the_device(task, monkeypatch):
    threads, to = set(), torch.Tensor.to
    monkeypatch.setattr(torch.Tensor, "to", lambda *given: threads.add(threading.current_thread()) or to(*given))
    stream = Stream(Generator(), seed=0, held_out=family_keys(task.validation.boards))  # it is read ahead
    ConvNet(epochs=1, batch_size=512).fit(replace(task, stream=stream))
    assert threads == {threading.current_thread()}


def test_cuda_trains_with_deterministic_kernels_and_the_setting_is_put_back(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    with torch_loop.repeatable(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
        assert "CUBLAS_WORKSPACE_CONFIG" in os.environ
    assert not torch.are_deterministic_algorithms_enabled()


def test_training_stops_early_and_keeps_the_best_epoch():
    network, seen, losses = torch.nn.Linear(1, 1), [], iter([3.0, 1.0, 2.0, 2.0, 0.0])

    def validation_loss():
        seen.append(network.bias.item())
        return next(losses)

    schedule = torch_loop.Schedule(epochs=9, batch_size=1, learning_rate=0.1, patience=2)
    history = torch_loop.train_network(network, 1, lambda *_: network.bias.sum(), validation_loss, schedule, seed=0)
    assert len(history) == 4
    assert network.bias.item() == seen[1]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_device_is_explained():
    with pytest.raises(ConfigError, match="device=auto"):
        torch_loop.pick_device("cuda")


@pytest.mark.parametrize("balance", [True, False])
def test_boosted_trees_that_cannot_split_still_export(task, balance):
    model = BoostedTrees(trees=3, min_child_weight=1e6, balance=balance)
    model.fit(task)
    held_out = task.validation
    exported = Scorer(FEATURES, [model.view], [model.to_onnx()]).scores(held_out.boards)[:, 0]
    assert exported == pytest.approx(model.score(held_out.boards, held_out.table), abs=1e-6)


def test_a_search_copes_with_a_configured_value_outside_its_range(task):
    member = load_config(
        "model=xgb", "members.xgb.trees=2", "members.xgb.depth=20", "members.xgb.search.depth=[2,3]"
    ).members["xgb"]
    assert {trial["depth"] for trial in search_parameters(member, task, 2)[1]} <= {2, 3}


def test_gradients_are_clipped_on_a_device_without_foreach_kernels(monkeypatch):
    network = torch.nn.Linear(1, 1, device="meta")  # which lacks them, as Apple's GPU does

    class ClippedError(Exception):
        pass

    def stop(*_):
        raise ClippedError

    monkeypatch.setattr(torch.optim.Adam, "step", stop)
    schedule = torch_loop.Schedule(epochs=1, batch_size=1, learning_rate=0.1, clip=1)
    with pytest.raises(ClippedError):
        torch_loop.train_network(network, 1, lambda *_: network.bias.sum(), float, schedule, seed=0)


def test_xgboost_learns_from_counts_what_it_would_from_repeated_rows(task):
    extra = oversample("random", task.train.table, task.train.labels, FEATURES.categorical, seed=0)
    counted, repeated = (with_extra_rows(task.train, extra, as_counts) for as_counts in (True, False))
    assert counted.table is task.train.table
    scores = []
    for examples in (counted, repeated, task.train):
        model = BoostedTrees(trees=15)
        model.fit(replace(task, train=examples))
        scores.append(model.score(task.validation.boards, task.validation.table))
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    assert scores[0] != pytest.approx(scores[2], abs=1e-2)


BALANCED = {"sampling_strategy": "auto", "replacement": False, "bootstrap": True}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(RandomForest, RandomForestClassifier), (BalancedForest, partial(BalancedRandomForestClassifier, **BALANCED))],
)
def test_a_forest_on_several_cores_is_the_librarys_own_on_one(task, ours, theirs):
    model = ours(trees=35)
    insights = model.fit(replace(task, threads=3))
    whole = theirs(35, min_samples_leaf=5, random_state=0).fit(task.train.table, task.train.labels)
    expected = whole.predict_proba(task.validation.table)[:, 1]
    assert (model.score(task.validation.boards, task.validation.table) == expected).all()
    assert list(insights.importance.values()) == whole.feature_importances_.tolist()


def test_boosting_from_a_mapped_table_is_boosting_on_the_whole(task, tmp_path):
    table = task.train.table
    save_value(tmp_path / "table.joblib", table)
    on_disk = replace(task.train, table=load_value(tmp_path / "table.joblib"))
    model = BoostedTrees(trees=15, balance=False)
    model.fit(replace(task, train=on_disk))
    whole = XGBClassifier(n_estimators=15, max_depth=6, learning_rate=0.3, min_child_weight=5)
    expected = whole.fit(table, task.train.labels).predict_proba(task.validation.table)[:, 1]
    assert (model.score(task.validation.boards, task.validation.table) == expected).all()
    assert (on_disk.table == table).all()
