"""A user's own estimators, named in YAML, give graphs that score as they do, or are refused at once."""

from pathlib import Path

import numpy as np
import pytest

from echochess import train
from echochess.bundle.scoring import Scorer
from echochess.errors import ConfigError
from echochess.features.sets import feature_set
from echochess.models.base import Examples, Task
from echochess.pipeline.config.schema import Member
from echochess.pipeline.config.targets import build
from echochess.pipeline.tracking.store import connected
from echochess.pipeline.training.export_check import exported_scores
from echochess.pipeline.training.search import search_parameters
from tests.support import QUICKLY

FEATURES = feature_set("graph")


def spec(target, *arguments, **settings):
    return {"_target_": target, **({"_args_": list(arguments)} if arguments else {}), **settings}


def pipeline(*steps, library="sklearn"):
    return spec(f"{library}.pipeline.make_pipeline", *steps)


FOREST = spec("sklearn.ensemble.RandomForestClassifier", n_estimators=10)
XGB = spec("xgboost.XGBClassifier", n_estimators=10)
LGBM = spec("lightgbm.LGBMClassifier", n_estimators=10, verbose=-1)
LINEAR = spec("sklearn.linear_model.LogisticRegression", max_iter=500)
SCALER = spec("sklearn.preprocessing.StandardScaler")
UNDERSAMPLED = pipeline(spec("imblearn.under_sampling.RandomUnderSampler"), FOREST, library="imblearn")
VOTERS = [["trees", XGB], ["leaves", LGBM], ["sampled", UNDERSAMPLED]]
ORDINARY = {
    "xgboost": XGB,
    "xgboost that can't split": XGB | {"min_child_weight": 1000},
    "lightgbm": LGBM,
    "a sampler in a pipeline": UNDERSAMPLED,
    "a balanced forest": spec("imblearn.ensemble.BalancedRandomForestClassifier", n_estimators=5),
    "a weighted vote": spec("sklearn.ensemble.VotingClassifier", voting="soft", weights=[1, 2, 1], estimators=VOTERS),
    "a stack": spec("sklearn.ensemble.StackingClassifier", cv=2, estimators=VOTERS),
    "a scaler before a forest": pipeline(SCALER, FOREST),
    "a list for a tuple": pipeline(spec("sklearn.preprocessing.MinMaxScaler", feature_range=[-1, 1]), LINEAR),
    "class weights from JSON": FOREST | {"class_weight": {"0": 5, "1": 1}},
}


@pytest.fixture(scope="module")
def task(levels):
    halves = (levels[:1500], levels[1500:])
    return Task(
        *(Examples(half.boards, FEATURES.table(half.boards), half.labels) for half in halves), FEATURES.columns, 0
    )


@pytest.mark.parametrize("name", ORDINARY)
def test_the_graph_scores_as_the_estimator_does(name, task):
    model = build(ORDINARY[name])
    model.fit(task)
    shipped = Scorer(FEATURES, ["table"], [model.to_onnx()]).scores(task.validation.boards)[:, 0]
    assert shipped == pytest.approx(model.score(task.validation.boards, task.validation.table), abs=1e-5)


def test_a_few_rounded_splits_pass_and_another_models_graph_does_not(task):
    model = build(pipeline(spec("sklearn.preprocessing.RobustScaler"), XGB))
    other = build(FOREST)
    model.fit(task)
    other.fit(task)
    scores = exported_scores(model, model.to_onnx(), task.validation, FEATURES)
    assert np.median(abs(scores - model.score(task.validation.boards, task.validation.table))) < 1e-6
    with pytest.raises(ConfigError, match=r"off by .* Replace the part"):
        exported_scores(model, other.to_onnx(), task.validation, FEATURES)


def test_an_invalid_trial_is_skipped_unless_all_are(task, capsys):
    space = {"logisticregression__l1_ratio": {"choices": [0.0, 1.0]}}  # the default solver can't do the second
    member = Member.model_validate(pipeline(SCALER, LINEAR) | {"search": space})
    best, trials = search_parameters(member, task, 6)
    assert best == {"logisticregression__l1_ratio": 0.0}
    assert len(trials) == 6 - capsys.readouterr().err.count("Skipped trial") < 6
    hopeless = Member.model_validate(LINEAR | {"search": {"l1_ratio": {"choices": [1.0]}}})
    with pytest.raises(ConfigError, match="all 2 trials of the search failed"):
        search_parameters(hopeless, task, 2)


def test_a_range_of_shares_may_replace_a_default_that_is_a_word(task):
    member = Member.model_validate(FOREST | {"search": {"max_features": [0.0, 1.0]}})
    assert 0 < search_parameters(member, task, 1)[0]["max_features"] < 1


@pytest.mark.slow
def test_what_cannot_be_exported_is_refused_before_any_data_is_made():
    with pytest.raises(ConfigError, match=r"members.mine: skl2onnx can't export DummyClassifier.*subclass Model"):
        train("model=xgb", "+members.mine._target_=sklearn.dummy.DummyClassifier", "output_dir=run")
    assert not Path("run/data").exists()


@pytest.mark.slow
def test_any_name_of_a_step_or_a_parameter_can_be_logged(shared_cache):
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/mine.yaml").write_text(
        """# @package members.mine
_target_: sklearn.ensemble.VotingClassifier
voting: soft
estimators:
  - [trees (few), {_target_: sklearn.ensemble.RandomForestClassifier, n_estimators: 5}]
  - ["trees [few]", {_target_: sklearn.ensemble.RandomForestClassifier, n_estimators: 6}]
search:
  trees (few)__max_depth: [2, 4]
"""
    )
    result = train("+experiment=smoke", "model=mine", "search.trials=2", *QUICKLY, shared_cache)
    with connected(None) as client:
        logged = client.get_run(result.run_id).data.params
    assert (logged["voting"], logged["model.voting"]) == ("majority", "soft")
    assert {logged["trees _few___n_estimators"], logged["model.trees _few___n_estimators"]} == {"5", "6"}
