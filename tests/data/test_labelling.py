import shutil
from pathlib import Path

import pytest

from echochess import Budget
from echochess.data import labelling
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.data.shards import ShardStore
from echochess.errors import DataError
from echochess.game import presets
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from tests.support import ROOT, python


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(labelling, "SHARD_LEVELS", 700)


@pytest.mark.parametrize("settings", [{"threads": 1}, {"threads": 3}, {"cluster": "local:2"}])
@pytest.mark.slow
def test_the_rows_do_not_depend_on_shards_or_workers(levels, settings):
    labeller = Labeller(**settings)
    assert Levels.concatenate(labeller.generate(Generator(), 3000, seed=1)).digest() == levels.digest()
    assert labeller.label(levels.boards).labelled().digest() == levels.digest()


def test_an_interrupted_job_resumes_from_its_shards(levels, monkeypatch):
    interrupted = Labeller(shards=ShardStore(Path("shards"))).generate(Generator(), 3000, seed=1)
    next(interrupted), next(interrupted)
    solved, real = [], labelling.solvable_and_decided
    monkeypatch.setattr(
        labelling, "solvable_and_decided", lambda boards, *a, **k: solved.append(len(boards)) or real(boards, *a, **k)
    )
    assert (
        Levels.concatenate(Labeller(shards=ShardStore(Path("shards"))).generate(Generator(), 3000, seed=1)).digest()
        == levels.digest()
    )
    assert sum(solved) == 3000 - 2 * 700


def test_shards_that_another_version_of_the_solver_made_are_not_resumed(monkeypatch):
    shutil.copytree(ROOT / "src", "echochess", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # the copy would compile every kernel anew
    script = (
        "from pathlib import Path; from echochess.data.labelling import Labeller, ShardStore;"
        "from echochess.game.fen import parse_fens;"
        "Labeller(shards=ShardStore(Path('shards'))).label(parse_fens(['8/8/8/8/8/8/8/Kq6']).boards)"
    )

    def shards_after_editing(file):
        with Path("echochess", file).open("a") as source:
            source.write("EDITED = True\n")
        python("-c", script, check=True)
        return len(list(Path("shards").iterdir()))

    edits = ["cli/levels.py", "cli/levels.py", "game/solver/solo.py"]
    assert list(map(shards_after_editing, edits)) == [1, 1, 2]


def test_an_undecided_level_gets_no_label_and_is_counted():
    labeller = Labeller(Budget(states=25))
    levels = Levels.concatenate(labeller.generate(presets.preset("large"), 500, seed=0))
    assert len(levels) == 500
    assert labeller.unknown > 0
    assert (solve_boards(levels.boards).solvable == levels.labels).all()


def test_a_hopeless_budget_stops_with_advice():
    queens = Generator(shapes={"full": 1}, obstacle_share=(0, 0), kinds="Q")
    with pytest.raises(DataError, match="raise its budget"):
        list(Labeller(Budget(states=1)).generate(queens, 500, seed=0))
