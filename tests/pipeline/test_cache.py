"""Nothing is paid for twice, and nothing stale is served."""

import json
import os
import random
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

from echochess import train
from echochess.features.sets import feature_set
from echochess.game.presets import config_files
from echochess.pipeline import versions
from echochess.pipeline.cache import Cache, fingerprint, key_of_call
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.config.sections import Member
from echochess.pipeline.runner import is_finished, run
from echochess.pipeline.steps.train import job_for
from tests.support import QUICKLY, ROOT, python

SMALL = ("model=[xgb,tree_4]", "data.path=levels.csv", "data.lookalikes=none", "cache.dir=cache")


@pytest.fixture
def fitted(run_until, capsys):
    """Runs into a new folder, and returns the members that had to be fitted."""
    shutil.copy(ROOT / "data/sample.csv", "levels.csv")

    def run(*overrides, root=None):
        capsys.readouterr()
        run.results = run_until("tune", *SMALL, *overrides, root=root or f"run{len(list(Path().glob('run*')))}")
        run.said = capsys.readouterr().err
        return sorted((line.split()[1] for line in run.said.splitlines() if line.startswith("Trained")), reverse=True)

    return run


def test_a_new_decision_or_mix_fits_nothing_and_gives_what_a_fresh_run_gives(fitted):
    assert fitted() == ["xgb", "tree_4"]
    assert fitted("model=xgb") == []
    assert fitted("model=[tree_16,xgb]", "+members.tree_16.oversample=true") == ["tree_16"]
    assert fitted("voting=mean_score", "threshold.max_fpr=0.1") == []
    assert "Kept 1,000 of 1,000 rows" in fitted.said
    reused = fitted.results.tune
    assert fitted("voting=mean_score", "threshold.max_fpr=0.1", "cache.enabled=false") == ["xgb", "tree_4"]
    assert fingerprint(fitted.results.tune) == fingerprint(reused)


def test_a_change_of_data_or_seed_is_never_served_from_the_cache(fitted):
    fitted("model=xgb", "+members.xgb.oversample=true")
    for change in ("resampler=smote", "seed=1", "features=post", "augment.symmetry=none"):
        assert fitted("model=xgb", "+members.xgb.oversample=true", change) == ["xgb"], change

    levels = fitted.results.ingest.levels
    before = Path("levels.csv").stat()
    Path("levels.csv").write_text(Path("levels.csv").read_text().replace("/X1", "/Xx", 1))
    os.utime("levels.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    fitted("model=rule")
    assert fitted.results.ingest.levels.digest() != levels.digest()


def changed(value, chance):
    """Another value of the same kind."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + chance.randint(1, 5)
    if isinstance(value, dict):
        return value | {"another": [1, chance.randint(2, 9)]}
    return f"{value} {chance.random()}"


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(config_files("model")))
def test_a_change_to_any_one_setting_of_any_member_changes_its_key(run_until, name):
    results = run_until("oversample", f"model={name}", *QUICKLY)
    member = results.config.members[name]
    settings = member.build().hyperparameters() | dict(member)
    chance = random.Random(0)

    def key(**changes):
        config = results.config.model_copy(update={"members": {name: Member.model_copy(member, update=changes)}})
        with pytest.MonkeyPatch.context() as patch:  # a changed value need not be a valid one
            patch.setattr(Member, "build", lambda *_: model)
            patch.setattr("echochess.pipeline.steps.train.runs_users_code", lambda _: False)
            return fingerprint(job_for(name, config, results.augment, results.oversample))

    model = member.build()
    keys = [key(), *(key(**{setting: changed(value, chance)}) for setting, value in settings.items())]
    assert {"stream", "oversample", "search", "target"} <= settings.keys()
    assert len(set(keys)) == len(keys)
    assert key() == keys[0]


@dataclass
class Work:
    size: int
    threads: int = field(default=1, compare=False)


def test_a_fingerprint_goes_by_content_and_refuses_what_it_cannot_see_into():
    different = [1, 1.0, "1", [1], [[1]], {"1": 1}, np.array([1], np.int8), np.array([[1]], np.int8), Work(1), Work(2)]
    assert len(set(map(fingerprint, different))) == len(different)
    assert fingerprint(Work(1)) == fingerprint(Work(1, threads=8))
    for opaque in (object(), lambda: 0):
        with pytest.raises(TypeError, match="cache key"):
            fingerprint(opaque)


def test_a_users_own_code_runs_anew_each_time(fitted, monkeypatch):
    own_model = ("model=tree_4", "+members.own._target_=tests.pipeline.test_members.Inquisitive")
    for square, expected in ((9, ["tree_4", "own"]), (9, ["own"]), (10, ["tree_4", "own"])):
        own = feature_set("post").extended("own", ["cell"], lambda boards, square=square: boards[:, square])
        monkeypatch.setattr("tests.support.OWN", own, raising=False)
        assert fitted("features=tests.support.OWN", *own_model) == expected


@pytest.mark.slow
def test_a_changed_file_that_a_setting_names_is_never_missed():
    member = "+members.own={_target_:lightgbm.LGBMClassifier,n_estimators:3,forcedsplits_filename:splits.json}"
    graphs = set()
    for column in (0, 1):
        Path("splits.json").write_text(json.dumps({"feature": column, "threshold": 1}))
        graphs.add(train("+experiment=smoke", *QUICKLY, "model=rule", member).bundle.manifest.members[-1].sha256)
    assert len(graphs) == 2


def test_an_edit_to_the_training_code_or_a_new_library_changes_every_key(monkeypatch):
    shutil.copytree(ROOT / "src", "src", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.syspath_prepend(Path.cwd())
    code = "import src.pipeline.versions as v; print(v.code_identity(), v.is_source_unchanged())"

    def identity_after_an_edit_to(*files):
        for file in files:
            Path(file).parent.mkdir(exist_ok=True)
            with Path(file).open("a") as edited:
                edited.write("\n")
        return python("-c", code).stdout

    before = identity_after_an_edit_to()
    assert before.endswith("True\n")
    assert (
        identity_after_an_edit_to("src/serving/static/style.css", "src/cli/runs.py", "src/studies/match.py") == before
    )
    files = ("src/models/forest.py", "src/data/test_sets/designed_test.csv", "library-2.0.dist-info/RECORD")
    assert len({before, *map(identity_after_an_edit_to, files)}) == 4


def test_nothing_is_kept_once_the_code_has_changed_under_a_running_process(monkeypatch):
    monkeypatch.setattr(versions, "IMPORTED_AT", 0)
    assert not is_recalled(Cache(Path("cache"), 4000), 1)
    assert not Path("cache").exists()


@pytest.mark.slow
def test_a_sweeps_job_is_done_only_for_the_same_data():
    shutil.copy(ROOT / "data/sample.csv", "levels.csv")
    config = load_config("model=tree_4", "data.path=levels.csv", "output_dir=run", *QUICKLY)
    run(config)
    assert is_finished(config)
    Path("levels.csv").write_text(Path("levels.csv").read_text().replace("True", "False", 1))
    assert not is_finished(config)


def test_a_resumed_run_fits_nothing_again_even_without_the_cache(fitted):
    fitted("cache.enabled=false", root="run")
    assert fitted("cache.enabled=false", root="run") == []
    assert not Path("cache").exists()


CALLS = []


def work(number):
    CALLS.append(number)
    return np.full(1000, number, np.uint8)


def is_recalled(cache, number):
    """Whether the work came from the cache. Either way its result must be right."""
    CALLS.clear()
    assert cache(work, number).tolist() == [number] * 1000
    return not CALLS


def test_a_damaged_entry_is_made_again():
    cache = Cache(Path("cache"), 4000)
    is_recalled(cache, 1)
    (entry,) = Path("cache").glob("*.joblib")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert [is_recalled(cache, 1), is_recalled(cache, 1)] == [False, True]


def test_the_limit_evicts_what_was_used_longest_ago_and_only_entries():
    cache = Cache(Path("cache"), 2600)
    Path("cache/mine").mkdir(parents=True)
    killed = Path(f"cache/.{key_of_call(work, 0)}.joblib.123.partial")
    killed.touch()
    os.utime(killed, (0, 0))
    recalled = []
    for number in [1, 2, 1, 3, 1, 2]:
        recalled.append(is_recalled(cache, number))
        for entry in Path("cache").glob("*.joblib"):  # a file system's clock may be too coarse to order them
            os.utime(entry, (0, entry.stat().st_mtime - 1))
    assert recalled == [False, False, True, False, True, False]
    assert {path.stem for path in Path("cache").iterdir()} == {key_of_call(work, 1), key_of_call(work, 2), "mine"}


def churn(worker):
    return sum(is_recalled(Cache(Path("cache"), 4000), (step * (worker + 1)) % 5) for step in range(150))


def test_parallel_runs_that_evict_each_others_entries_stay_right():
    with ProcessPoolExecutor(3, get_context("fork")) as pool:
        assert sum(pool.map(churn, range(3))) > 0
