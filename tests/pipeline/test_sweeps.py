"""Sweeps that Hydra's config declares, and sweepers other than its own."""

from pathlib import Path

import pytest

from echochess.pipeline.tracking.store import connected
from tests.support import QUICKLY, python

GRID = """\
# @package _global_
defaults:
  - smoke
  - override /model: rule
name: caps
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      threshold.max_fpr: 0.02,0.1
      seed: 1,2
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True)
    Path(name).write_text(text)


def test_a_sweep_in_yaml_names_each_run_by_its_overrides(shared_cache):
    write("conf/experiment/caps.yaml", GRID)
    result = python("-m", "train", "+experiment=caps", "seed=0", shared_cache, *QUICKLY)
    assert result.returncode == 0, result.stderr
    with connected(None) as store:
        names = {run.info.run_name for run in store.search_runs(["1"], "tags.role = 'ensemble'")}
    assert names == {f"caps threshold.max_fpr={cap} seed=0 {' '.join(QUICKLY[:2])}" for cap in (0.02, 0.1)}


@pytest.mark.slow
@pytest.mark.parametrize("is_installed", [False, True])
def test_the_optuna_sweeper_is_refused_with_a_pointer_to_search_trials(is_installed):
    if is_installed:  # the plug-in needs an older Optuna than ours, so Hydra's own sweeper stands in under its name
        write("conf/hydra/sweeper/optuna.yaml", "defaults: [basic]\n")
    result = python("-m", "train", "-m", "+experiment=smoke", "hydra/sweeper=optuna", "seed=0,1")
    assert result.returncode == 1
    assert "search.trials=N" in result.stderr
    assert "Traceback" not in result.stderr
