from pathlib import Path

import pytest

from echochess.errors import ConfigError
from echochess.game.presets import config_files, kind_of_levels, preset
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.config.unused_settings import unused_settings
from tests.support import ROOT, python

SEVEN = ["rf", "brf", "xgb", "rf_top_features", "cnn", "rf_oversample", "xgb_oversample"]


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/experiment").glob("*.yaml")))
def test_every_experiment_passes_the_schema(name):
    log = [f"data.path={ROOT}/data/sample.csv"] * (name == "win_rate")
    assert load_config(f"+experiment={name}", *log).name == name


def test_the_default_and_the_post_have_the_seven_members():
    default, post = load_config(), load_config("+experiment=post")
    assert list(default.members) == list(post.members) == SEVEN
    assert (default.features, post.features, post.prefilter, post.data.levels) == ("aggregates", "post", "post", 5508)
    assert (post.threshold.max_fpr, post.augment.mined_levels, post.data.fresh_levels) == (0.05, 0, 0)
    assert post.members["cnn"].build().batch_size == 8
    assert (post.threshold.joint, post.augment.drop_prefiltered, post.generator.mix) == (False, False, {})


def test_the_default_has_every_kind_of_level_until_a_key_of_the_generator_is_set():
    assert kind_of_levels(load_config().generator) == "mixed"
    assert kind_of_levels(load_config("preset=endless").generator) == "endless"
    assert load_config("generator.shapes=quad").generator.mix == {}


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ("sede=1", "Did you mean 'seed'"),
        ("data.pth=x", "Did you mean 'data.path'"),
        ("+data.pth=x", "Did you mean 'path'"),
        ("+generator.knds=Q", "Did you mean 'kinds'"),
        ("+experiment=xgb_oversampel", "Did you mean 'xgb_oversample'"),
        ("experiment=rf", r"\+experiment=rf"),
        ("threshold=garanteed", "Did you mean 'guaranteed'"),
        ("features=grap", "Did you mean 'graph'"),
        ("members.rf.tress=3", "Did you mean 'members.rf.trees'"),
        ("+members.rf.tress=3", "Did you mean 'trees'"),
        ("members.rf.trees=many", "members.rf.trees: .*integer"),
        ("members.rf.trees=0", "members.rf.trees: .*greater than"),
        ("voting=most", "'majority'"),
        ("seed=-1", "seed: "),
        ("threshold=guaranteed threshold.max_fpr=null", "needs a number"),
        ("+members.xgb.search.importance=[gain,luck]", "'cover'"),
        ("model=brf +members.rf.trees=3", "'rf' has settings, but is not a member"),
        ("+members.mine._target_=sklearn.svm.LinearSVC", "predict_proba"),
        ("+members.mine={_target_:sklearn.svm.SVC,sea:1}", "sea"),
        ("+members.mine._target_=nowhere.Model", "no module nowhere"),
        ("features=nowhere.MINE", "can't be imported"),
        ("preset=pawn", "Did you mean 'pawns'"),
        ("+experiment=xiangqi_position features=junk", "features is not a setting of xiangqi_position"),
        ("+experiment=xiangqi_position data.levels=50000", "data.levels is not a setting"),
        ("+experiment=xiangqi_position model=rf", "model is not a setting"),
        ("+experiment=xiangqi_position +study.model.widht=3", "Did you mean 'width'"),
        ("generator.shapes=9x9", "1 to 8 files"),
        ("data.levels=null", "sized by budget.minutes"),
        ("split.test=0.9", "no rows for training"),
        ("+members.cnn.oversample=true resampler=smote", "resampler=random"),
    ],
)
def test_a_mistake_fails_at_once_with_a_hint(overrides, advice):
    with pytest.raises(ConfigError, match=advice):
        load_config(*overrides.split())


@pytest.mark.parametrize("text", ["关卡 (1).csv", "2024_01", "1.10", "it's, mine", "[old] x.csv", r"C:\levels\new.csv"])
def test_a_path_is_taken_as_typed(text):
    assert load_config(f"data.path={text}").data.path == text
    assert load_config(f"++name={text}").name == text


@pytest.mark.parametrize(
    ("overrides", "idle"),
    [
        ("+experiment=xgb resampler=smote", ["resampler"]),
        ("+experiment=xgb_oversample resampler=smote", []),
        ("model=tree_4 search.trials=5 voting=mean_score", ["search.trials", "voting"]),
        ("data.path=mine.csv data.levels=10 data.lookalikes=none", ["data.levels"]),
        ("data.path=mine.csv data.levels=10 preset=pawns", ["preset"]),
        ("preset=daily generator.obstacle_share=[0,0] generator.kinds=NR", ["generator.obstacle_share"]),
        ("+experiment=smoke data.path=mine.csv", []),
        ("model=xgb data.levels=null budget.minutes=1", []),
        ("model=xgb budget.minutes=1 device=cpu", ["device", "budget.minutes"]),
        ("model=rule +members.own._target_=tests.pipeline.test_members.Crashing budget.minutes=1 device=cpu", []),
        ("model=xgb voting=weighted", []),
        ("model=player voting=mean_score", []),
        ("data.labels=audit members.rf.search.min_leaf=[1,9]", ["members.rf.search.min_leaf", "data.labels"]),
    ],
)
def test_a_setting_that_can_have_no_effect_is_named(overrides, idle):
    assert [warning.split()[0] for warning in unused_settings(load_config(*overrides.split()))] == idle


@pytest.mark.parametrize("experiment", ["smoke", "post", "strict", "squads"])
def test_any_experiment_takes_any_model(experiment):
    assert list(load_config(f"+experiment={experiment}", "model=brf").members) == ["brf"]


@pytest.mark.parametrize("name", config_files("preset"))
def test_a_preset_means_the_same_to_training_and_to_generate(name):
    trained, generated = load_config(f"preset={name}").generator, preset(name)
    assert (trained.generate(50, seed=0) == generated.generate(50, seed=0)).all()


def test_the_working_folders_conf_comes_first_unless_it_is_another_programs():
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/xgb.yaml").write_text((ROOT / "conf/model/xgb.yaml").read_text().replace("100", "7"))
    Path("conf/model/headless.yaml").write_text("_target_: sklearn.naive_bayes.GaussianNB")
    assert load_config("model=xgb").members["xgb"].build().trees == 7
    with pytest.raises(ConfigError, match="must begin with"):
        load_config("model=headless")
    Path("conf/config.yaml").write_text("theirs: 1")
    assert load_config().name == "ensemble"


@pytest.mark.slow
def test_a_study_without_its_extra_says_what_to_install():
    without_chess = "import runpy, sys; sys.modules['chess'] = None; runpy.run_module('train', run_name='__main__')"
    stopped = python("-c", without_chess, "+experiment=chess_best")
    assert stopped.stderr == "error: this needs the chess package; in the project folder, run: pip install '.[chess]'\n"
