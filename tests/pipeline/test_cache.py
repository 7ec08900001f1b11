import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from echochess.features.sets import feature_set
from echochess.pipeline import artifacts
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.engine.artifact import Artifact, ContractError
from echochess.pipeline.engine.cache import Cache, Work
from echochess.pipeline.engine.stage import stage
from echochess.pipeline.runner import is_finished, run
from echochess.runtime.files import read_json
from tests.support import QUICKLY, ROOT

SMALL = ("model=[xgb,tree_4]", "data.path=levels.csv", "data.lookalikes=none", "cache.dir=cache")


@pytest.fixture
def fitted(run_until, capsys):
    """Runs into a new folder, and returns the members that had to be fitted."""
    shutil.copy(ROOT / "data/sample.csv", "levels.csv")

    def run(*overrides, root=None):
        capsys.readouterr()
        run.root = run_until("vote", *SMALL, *overrides, root=root or f"run{len(list(Path().glob('run*')))}")
        run.said = capsys.readouterr().err
        return sorted((line.split()[1] for line in run.said.splitlines() if line.startswith("Trained")), reverse=True)

    return run


def test_a_new_decision_or_mix_fits_nothing_and_gives_what_a_fresh_run_gives(fitted):
    assert fitted() == ["xgb", "tree_4"]
    assert fitted("model=xgb") == []
    assert fitted("model=[tree_16,xgb]", "members.xgb.search.depth=[2,3]") == ["tree_16"]
    assert fitted("voting=mean_score", "threshold.max_fpr=0.1") == []
    assert "ingest: reused\nKept 1,000 of 1,000 rows" in fitted.said
    reused = read_json(fitted.root / artifacts.VOTE.name)
    assert fitted("voting=mean_score", "threshold.max_fpr=0.1", "cache.enabled=false") == ["xgb", "tree_4"]
    assert read_json(fitted.root / artifacts.VOTE.name) == reused


def test_a_change_of_data_seed_or_setting_is_never_served_from_the_cache(fitted):
    fitted()
    assert fitted("members.xgb.depth=3") == ["xgb"]
    assert fitted("+members.xgb.oversample=true") == ["xgb"]
    assert fitted("+members.xgb.oversample=true", "resampler=smote") == ["xgb"]
    for change in ("seed=1", "features=post", "augment.symmetry=none", "split.validation=0.3"):
        assert fitted(change) == ["xgb", "tree_4"], change

    fitted("data.labels=given")
    before = Path("levels.csv").stat()
    Path("levels.csv").write_text(Path("levels.csv").read_text().replace("/X1", "/Xx", 1))
    os.utime("levels.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    fitted("data.labels=given")
    assert "ingest: reused" not in fitted.said


def test_a_feature_set_made_anew_under_one_name_is_not_served_from_the_cache(fitted, monkeypatch):
    for square, expected in ((9, ["xgb", "tree_4"]), (9, []), (10, ["xgb", "tree_4"])):
        own = feature_set("post").extended("own", ["cell"], lambda boards, square=square: boards[:, square])
        monkeypatch.setattr("tests.support.OWN", own, raising=False)
        assert fitted("features=tests.support.OWN") == expected
        assert "features: reused" not in fitted.said


@pytest.mark.slow
def test_a_sweeps_job_is_done_only_for_the_same_data():
    shutil.copy(ROOT / "data/sample.csv", "levels.csv")
    config = load_config("model=tree_4", "data.path=levels.csv", "output_dir=run", *QUICKLY)
    run(config)
    assert is_finished(config)
    Path("levels.csv").write_text(Path("levels.csv").read_text().replace("True", "False", 1))
    assert not is_finished(config)


def test_a_resumed_run_skips_its_finished_stages_even_without_the_cache(fitted):
    fitted("cache.enabled=false", root="run")
    Path("run", artifacts.AUGMENTED.name).write_bytes(b"cut short")
    assert fitted("cache.enabled=false", root="run") == []
    assert re.findall(r"^\[\d+/\d+\] (\w+)$", fitted.said, re.MULTILINE) == ["augment", "train"]
    assert not Path("cache").exists()


def test_a_damaged_entry_is_made_again(fitted):
    fitted()
    for graph in Path("cache").rglob("model.onnx"):
        graph.write_bytes(graph.read_bytes()[:-1])
    assert fitted() == ["xgb", "tree_4"]
    assert fitted() == []


def piece_of_work(number, root):
    return Work(f"{number:064x}", Path(root), [Artifact("out")], Path(root, "receipt.json"))


def do(cache, number, root):
    """Whether the work could be recalled. Either way its output must end up right."""
    work, expected = piece_of_work(number, root), bytes([number]) * 1000
    is_recalled = cache.recall(work) is not None
    if not is_recalled:
        work.root.mkdir(exist_ok=True)
        (work.root / "out").write_bytes(expected)
        cache.keep(work)
    assert (work.root / "out").read_bytes() == expected
    return is_recalled


def churn(worker):
    return sum(do(Cache(Path("cache"), 4000), (step * (worker + 1)) % 5, f"{worker}-{step}") for step in range(150))


def test_the_limit_evicts_what_was_used_longest_ago_and_only_entries():
    cache = Cache(Path("cache"), 2600)
    Path("cache/mine").mkdir(parents=True)
    Path("cache/draft-entry-killed").mkdir()
    os.utime("cache/draft-entry-killed", (0, 0))
    recalled = [do(cache, number, f"run{step}") for step, number in enumerate([1, 2, 1, 3, 1, 2])]
    assert recalled == [False, False, True, False, True, False]
    assert sorted(path.name[-4:] for path in Path("cache").iterdir()) == ["0001", "0002", "mine"]


def test_parallel_runs_that_evict_each_others_entries_stay_right():
    with ProcessPoolExecutor(3, get_context("fork")) as pool:
        assert sum(pool.map(churn, range(3))) > 0


@pytest.mark.parametrize(
    ("use", "complaint"),
    [
        (lambda config, files: config.voting, "uses the setting voting, which it does not declare"),
        (lambda config, files: config.data.seed, "uses the setting data.seed"),
        (lambda config, files: files.read(artifacts.TEST), "uses stages/split/test.npz, which is not among"),
        (
            lambda config, files: files.write(artifacts.TRAIN, None),
            "writes stages/split/train.npz, which is not among its outputs",
        ),
    ],
)
def test_a_stage_is_held_to_its_contract(use, complaint):
    with pytest.raises(ContractError, match=complaint):
        stage(settings=["data.levels"], inputs=[artifacts.TRAIN], outputs=[], cached=False)(use).run(
            load_config(), Path()
        )
