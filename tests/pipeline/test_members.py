"""Members train in processes of their own, which end with the run and share nothing."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from echochess import train
from echochess.errors import EchoChessError
from echochess.models.baselines import SmallTree
from echochess.models.forest import RandomForest
from echochess.runtime.parallel import thread_count
from tests.support import QUICKLY, ROOT, python

pytestmark = pytest.mark.slow
UNCACHED = (*QUICKLY, "cache.enabled=false")


def member(name, kind):
    return f"+members.{name}._target_=tests.pipeline.test_members.{kind}"


@dataclass
class Endless(SmallTree):
    is_network = True

    def fit(self, task):
        Path("pid").write_text(str(os.getpid()))
        time.sleep(600)


@dataclass
class Failing(SmallTree):
    def fit(self, task):
        endless_process()
        raise EchoChessError("this tree can't grow")


@dataclass
class Crashing(SmallTree):
    def fit(self, task):
        os._exit(1)


@dataclass
class SlowForest(RandomForest):
    def _fitted(self, table, task):
        time.sleep(1)
        return super()._fitted(table, task)


@dataclass
class Inquisitive(SmallTree):
    def fit(self, task):
        self.leaves = 2 + pickle.loads(pickle.dumps(task)).threads
        return super().fit(task)


def endless_process():
    for _ in range(2000):
        if Path("pid").exists() and Path("pid").read_text():
            return psutil.Process(int(Path("pid").read_text()))
        time.sleep(0.1)
    pytest.fail("the member never started")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_member_outlives_an_interrupted_call(number, shared_cache):
    code = (
        "import sys, echochess\n"
        "try: echochess.train(*sys.argv[1:])\n"
        "except KeyboardInterrupt: print('the notebook goes on', flush=True); input()"
    )
    overrides = ("+experiment=smoke", "model=rule", member("endless", "Endless"), *QUICKLY, shared_cache)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", code, *overrides], env=os.environ | {"PYTHONPATH": ROOT}, **pipes
    ) as caller:
        worker = endless_process()
        caller.send_signal(number)
        if number == signal.SIGINT:
            assert caller.stdout.readline() == "the notebook goes on\n"
        else:
            any(has_ended(worker) or time.sleep(0.1) for _ in range(600))
        assert has_ended(worker)
        caller.kill()


def test_a_failing_tree_is_reported_while_the_networks_still_train(run_until):
    members = (member("first", "Endless"), member("second", "Endless"), member("tree", "Failing"))
    earlier = psutil.Process().children()  # an earlier test's plots may have left a process that draws
    with pytest.raises(EchoChessError, match="this tree can't grow"):
        run_until("train", "model=rule", *members, "workers=2", *QUICKLY)
    started = set(psutil.Process().children()) - set(earlier)
    assert not [child for child in started if "LokyProcess" in " ".join(child.cmdline())]


def test_a_member_that_dies_is_named(run_until):
    with pytest.raises(EchoChessError, match="the process for doomed died"):
        run_until("train", "model=rule", member("doomed", "Crashing"), *QUICKLY)


def test_members_are_the_same_in_turn_side_by_side_and_on_a_cluster(run_until):
    # liblinear has one random generator for a whole process.
    linear = "{_target_:sklearn.linear_model.LogisticRegression,solver:liblinear,l1_ratio:1,max_iter:20}"
    members = ("model=[rf,cnn,xgb_oversample]", "members.cnn.epochs=1", f"+members.a={linear}", f"+members.b={linear}")
    graphs = []
    for number, place in enumerate(("workers=1", "workers=5", "solver.cluster=local:2")):
        steps = run_until("train", *members, *UNCACHED, place, root=f"run{number}")
        graphs.append({name: each.graph for name, each in steps.train.members.items()})
    assert graphs[0] == graphs[1] == graphs[2]
    assert graphs[1]["a"] == graphs[1]["b"]


def test_the_fit_time_of_a_refitted_forest_counts_both_forests_whatever_ran_before(run_until):
    slow = "members.rf_top_features._target_=tests.pipeline.test_members.SlowForest"
    steps = run_until("train", "model=[rf,rf_top_features]", slow, "workers=1", *UNCACHED)
    assert steps.train.members["rf_top_features"].fit_seconds >= 2


def test_members_share_the_cores_and_can_pickle_their_task(run_until):
    steps = run_until("train", "model=rule", member("asks", "Inquisitive"), "threads=6", "workers=2", *UNCACHED)
    assert steps.train.members["asks"].parameters["leaves"] == 2 + 3


def test_the_count_of_cores_is_the_containers(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky applies it beside the quota, and os.cpu_count sees neither
    assert thread_count() == 1


def test_a_script_with_no_main_guard_searches_its_own_model_on_a_local_cluster():
    Path("script.py").write_text(
        "import dataclasses, sys, echochess\n"
        "from echochess.models.baselines import SmallTree\n"
        "@dataclasses.dataclass\n"
        "class Mine(SmallTree):\n"
        "    leaves: int = 3\n"
        "    notes: list[str] = dataclasses.field(default_factory=list)\n"
        "echochess.train(*sys.argv[1:], '+members.mine={_target_:__main__.Mine,search:{leaves:[2,9]}}')\n"
    )
    result = python(
        "script.py", "+experiment=smoke", "model=rule", "solver.cluster=local:2", "search.trials=2", *QUICKLY
    )
    assert result.returncode == 0, result.stderr
    assert "Trained mine" in result.stderr
    assert result.stderr.count("] ingest") == 1


@dataclass
class KillsItsDaskWorker(SmallTree):
    def fit(self, task):
        if not Path("killed").exists():
            Path("killed").touch()
            psutil.Process().parent().kill()
            time.sleep(600)
        return super().fit(task)


def test_a_run_outlives_the_restart_of_a_dask_worker(shared_cache):
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as dask:
        members = ("model=rule", member("killer", "KillsItsDaskWorker"), member("later", "Inquisitive"))
        result = train(
            "+experiment=smoke", *members, f"solver.cluster={dask.scheduler_address}", *QUICKLY, shared_cache
        )
    assert Path("killed").exists()
    assert [each.name for each in result.bundle.manifest.members] == ["rule", "killer", "later"]


def test_a_joblib_pool_ends_with_its_fit_and_no_estimator_is_fitted_beside_torch(shared_cache):
    Path("spy.py").write_text(
        "import atexit, multiprocessing, sys\n"
        "from sklearn.ensemble import BaggingClassifier\n"
        "from lightgbm import LGBMClassifier\n"
        "def bagged():\n"
        "    if multiprocessing.parent_process():\n"
        "        atexit.register(lambda: print('torch' in sys.modules, file=open('has_torch', 'a'), flush=True))\n"
        "    return BaggingClassifier(LGBMClassifier(n_estimators=3), n_estimators=2, n_jobs=2)\n"
    )
    code = "import sys, torch, lightgbm, echochess; lightgbm.LGBMClassifier.fit = None; echochess.train(*sys.argv[1:])"
    # An idle pool would outlast the time that `python` allows.
    result = python(
        "-c", code, "+experiment=smoke", "model=rule", "+members.bag._target_=spy.bagged", *QUICKLY, shared_cache
    )
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    assert set(Path("has_torch").read_text().split()) == {"False"}


def test_catboost_and_a_run_that_the_clock_ended_are_reproduced_on_other_cores(cli, shared_cache, monkeypatch):
    cat = "+members.cat={_target_:catboost.CatBoostClassifier,iterations:50,early_stopping_rounds:3}"
    small = ("members.graph_net.width=8", "members.graph_net.layers=1", "members.graph_net.patience=null")
    timed = ("budget.minutes=0.05", "members.graph_net.epochs=10000", "search.trials=2")
    result = train("+experiment=smoke", "model=graph_net", cat, *small, *timed, *QUICKLY, shared_cache)
    shutil.move(result.folder / "bundle.zip", "alone.zip")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert cli("reproduce", "alone.zip").out.endswith("their scores are identical.\n")
    assert not Path("catboost_info").exists()
