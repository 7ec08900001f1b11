"""A user's own estimators, named in YAML, give graphs that score as they do, or are refused at once."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from lightgbm import LGBMClassifier
from skl2onnx import to_onnx
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from echochess import train
from echochess.bundle.scoring import Scorer
from echochess.errors import ConfigError
from echochess.features.sets import feature_set
from echochess.models.base import Examples, Insights, Model, Task
from echochess.pipeline.config.building import build
from echochess.pipeline.config.sections import Member
from echochess.pipeline.tracking.store import connected
from echochess.pipeline.training.export_check import TrialLevels, exported, exported_scores, try_export
from echochess.pipeline.training.search import search_parameters
from tests.support import QUICKLY

FEATURES = feature_set("graph")


def spec(target, *arguments, **settings):
    return {"_target_": target, **({"_args_": list(arguments)} if arguments else {}), **settings}


def pipeline(*steps, library="sklearn"):
    return spec(f"{library}.pipeline.make_pipeline", *steps)


def vote(*voters):
    named = [[f"voter{place}", voter] for place, voter in enumerate(voters)]
    return spec("sklearn.ensemble.VotingClassifier", voting="soft", estimators=named)


def calibrated(estimator, **settings):
    return spec("sklearn.calibration.CalibratedClassifierCV", cv=2, estimator=estimator, **settings)


FOREST = spec("sklearn.ensemble.RandomForestClassifier", n_estimators=10)
XGB = spec("xgboost.XGBClassifier", n_estimators=10)
LGBM = spec("lightgbm.LGBMClassifier", n_estimators=10, verbose=-1)
LINEAR = spec("sklearn.linear_model.LogisticRegression", max_iter=500)
SCALER = spec("sklearn.preprocessing.StandardScaler")
UNDERSAMPLED = pipeline(spec("imblearn.under_sampling.RandomUnderSampler"), FOREST, library="imblearn")
VOTERS = [["trees", XGB], ["leaves", LGBM], ["sampled", UNDERSAMPLED]]
CAT = spec("catboost.CatBoostClassifier", iterations=10)
HASTY = {"learning_rate": 0.9, "early_stopping_rounds": 2}  # it overfits at once, and so stops long before 300 trees
STOPPING = {
    "xgboost": XGB | HASTY | {"n_estimators": 300},
    "lightgbm": spec("lightgbm.LGBMClassifier", n_estimators=300, **HASTY),
    "catboost": CAT | HASTY | {"iterations": 300},
}
FEWER_COLUMNS = spec("sklearn.feature_selection.SelectKBest", k=20)
ORDINARY = {
    "catboost": CAT,
    "catboost in a pipeline": pipeline(SCALER, CAT),
    "catboost in a vote": spec("sklearn.ensemble.VotingClassifier", voting="soft", estimators=[["a", CAT], ["b", XGB]]),
    "catboost in a stack": spec("sklearn.ensemble.StackingClassifier", cv=2, estimators=[["a", CAT], ["b", XGB]]),
    "catboost with class weights": CAT | {"class_weights": {"0": 5, "1": 1}},
    "weighted catboost in a vote": vote(CAT | {"class_weights": [5, 1]}, CAT | {"class_weights": {"0": 5, "1": 1}}),
    "catboost with a list, in and on a stack": spec(
        "sklearn.ensemble.StackingClassifier",
        cv=2,
        estimators=[["a", pipeline(SCALER, CAT | {"ignored_features": [1]})]],
        final_estimator=CAT | {"class_weights": [5, 1]},
    ),
    "calibrated lightgbm": calibrated(LGBM),
    "a calibrated pipeline of lightgbm": calibrated(pipeline(SCALER, LGBM)),
    "calibrated lightgbm in a vote": vote(pipeline(SCALER, calibrated(LGBM, ensemble=False)), XGB),
    "dart": XGB | {"booster": "dart", "rate_drop": 0.3},
    "dart that stops early": STOPPING["xgboost"] | {"booster": "dart", "rate_drop": 0.1},
    "lightgbm's dart": LGBM | {"boosting_type": "dart"},
    "a boosted forest that stops early": STOPPING["xgboost"] | {"num_parallel_tree": 3, "subsample": 0.7},
    "xgboost's forest": spec("xgboost.XGBRFClassifier", n_estimators=5),
    "a calibrated booster that stops early": spec(
        "sklearn.calibration.CalibratedClassifierCV", cv=2, estimator=STOPPING["xgboost"]
    ),
    "bagged boosters that stop early": spec(
        "sklearn.ensemble.BaggingClassifier", n_estimators=2, estimator=STOPPING["catboost"]
    ),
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


NESTINGS = {
    "alone": lambda booster: booster,
    "in a pipeline": lambda booster: pipeline(
        FEWER_COLUMNS, spec("imblearn.under_sampling.RandomUnderSampler"), booster, library="imblearn"
    ),
    "in a vote": lambda booster: spec(
        "sklearn.ensemble.VotingClassifier", voting="soft", estimators=[["a", pipeline(FEWER_COLUMNS, booster)]]
    ),
    "on top of a stack": lambda booster: spec(
        "sklearn.ensemble.StackingClassifier",
        cv=2,
        estimators=[["a", spec("sklearn.naive_bayes.BernoulliNB")]],
        final_estimator=booster,
    ),
    "in a stack": lambda booster: spec("sklearn.ensemble.StackingClassifier", cv=2, estimators=[["a", booster]]),
}


@pytest.mark.filterwarnings("ignore:Features .* are constant", "ignore:invalid value encountered")
@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("library", STOPPING)
def test_a_booster_stops_early_in_silence_and_ships_its_best_trees(library, nesting, task, capfd):
    model = build(NESTINGS[nesting](STOPPING[library]))
    model.fit(task)
    graph = model.to_onnx()
    (trees,) = (node for node in onnx.load_from_string(graph).graph.node if node.op_type == "TreeEnsembleClassifier")
    assert max(onnx.helper.get_node_attr_value(trees, "nodes_treeids")) < 50
    shipped = Scorer(FEATURES, ["table"], [graph]).scores(task.validation.boards)[:, 0]
    drift = abs(shipped - model.score(task.validation.boards, task.validation.table))
    assert np.quantile(drift, 0.99) < 1e-5  # on top of a stack, rounding can send a level down another branch
    assert capfd.readouterr().out == ""
    assert not list(Path().iterdir())


class OlderLightGBM(LGBMClassifier):
    """Before 4.7, `fit` took the validation rows only as `eval_set`."""

    def fit(self, table, labels, eval_set=None):
        ((held_out, held_out_labels),) = eval_set
        return super().fit(table, labels, eval_X=held_out, eval_y=held_out_labels)


def test_an_older_lightgbm_stops_early(task):
    model = build(STOPPING["lightgbm"] | {"_target_": f"{__name__}.OlderLightGBM"})
    model.fit(task)
    assert 0 < model.estimator.best_iteration_ < 50


def test_catboosts_class_weights_mean_the_same_in_any_form(task):
    scores = []
    for weights in ([5, 1], {"1": 1, "0": 5}, {"0": 5}):
        model = build(CAT | {"class_weights": weights})
        model.fit(task)
        scores.append(model.score(task.validation.boards, task.validation.table).tolist())
    assert scores[0] == scores[1] == scores[2]


def test_a_linear_booster_is_refused_by_name(task):
    model = build(pipeline(SCALER, XGB | {"booster": "gblinear"}))
    model.fit(task)
    with pytest.raises(ConfigError, match="booster gblinear has no ONNX export"):
        model.to_onnx()


def test_catboost_takes_the_runs_seed_and_a_search_over_what_its_file_leaves_unset(task):
    graphs = []
    for seed in (0, 0, 1):
        model = build(pipeline(SCALER, CAT))
        model.fit(replace(task, seed=seed))
        graphs.append(model.to_onnx())
    assert graphs[0] == graphs[1] != graphs[2]
    member = Member.model_validate(pipeline(SCALER, CAT) | {"search": {"catboostclassifier__depth": [1, 6]}})
    assert len({trial["validation_roc_auc"] for trial in search_parameters(member, task, 3)[1]}) > 1


@dataclass
class OwnGraph(Model):
    """A logistic regression, with a graph in one of the forms that converters give."""

    form: str

    def fit(self, task):
        self._linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(
            task.train.table, task.train.labels * 1
        )
        self._row = task.train.table[:1]
        return Insights()

    def score(self, boards, table):
        return self._linear.predict_proba(table)[:, 1]

    def to_onnx(self):
        if self.form == "unfinished":
            raise NotImplementedError("to do")
        if self.form == "no graph":
            return b"text"
        row = self._row.astype(np.float64 if "double" in self.form else np.float32)
        width = 3 if self.form == "too narrow" else row.shape[1]
        kind = DoubleTensorType if "double" in self.form else FloatTensorType
        inputs = [("table" if "table" in self.form else "X", kind([None, width]))]
        model = to_onnx(self._linear, initial_types=inputs, options={"zipmap": "zipmap" in self.form})
        if self.form == "labels last":
            model.graph.output.reverse()
        return model.SerializeToString()


@pytest.mark.parametrize("form", ["zipmap", "double", "double table", "double zipmap", "labels last"])
def test_a_users_own_graph_may_have_any_usual_form(form, task):
    model = OwnGraph(form)
    model.fit(task)
    scores = exported_scores(model, exported(model, task.validation), task.validation, FEATURES)
    assert scores == pytest.approx(model.score(task.validation.boards, task.validation.table), abs=1e-5)


@pytest.mark.parametrize("form", ["unfinished", "no graph", "too narrow"])
def test_a_users_own_graph_that_cannot_work_is_refused_in_a_line(form, task):
    with pytest.raises(ConfigError, match=r"^the ONNX export of OwnGraph [^\n]{10,400}$"):
        try_export(OwnGraph(form), TrialLevels(task.train, FEATURES))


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
