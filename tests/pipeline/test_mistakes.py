import numpy as np
import pandas as pd
import pytest

from echochess import train
from echochess.data.levels import DerivedLevels
from echochess.ensemble.predictions import GroundTruth, Predictions
from echochess.game.board import BLACK, KIND_NAMES
from echochess.game.fen import to_fens
from echochess.pipeline.solvability.mistakes import patterns


def found_in(levels, is_wrong):
    accepted = levels.labels ^ is_wrong
    truth = GroundTruth.of(DerivedLevels.originals(levels))
    return patterns(levels.boards, Predictions(truth, accepted, 1.0 * accepted, 1.0 * accepted))


def test_a_planted_pattern_is_named_and_random_mistakes_have_none(levels):
    knights = (levels.boards == BLACK + KIND_NAMES.index("knight")).sum(axis=1)
    assert found_in(levels, levels.labels & (knights > 2)) == [
        "100% of solvable levels with over 2 black knights are missed, and 0% of those with at most 2 black knights."
    ]
    assert found_in(levels, np.random.default_rng(0).random(len(levels)) < 0.1) == []


@pytest.mark.slow
def test_every_mistake_is_listed_with_the_users_own_columns(levels, shared_cache):
    notes = [f"{row:05}" for row in range(len(levels))]
    mine = pd.DataFrame({"compoundFen": to_fens(levels.boards), "solvability": levels.labels, "mistake": notes})
    quick = ("data.fresh_levels=3000", "augment.mined_levels=0", "data.levels=1000", "report.plots=false")
    result = train("model=xgb", "prefilter=none", "threshold.max_fpr=0.05", *quick, shared_cache, data=mine)

    listed = pd.read_csv(result.folder / "mistakes.csv", dtype={"input_mistake": str})
    assert set(listed["mistake"]) == {"missed", "false positive"}
    assert (result.bundle.predict(listed["compoundFen"])["solvable"] != listed["solvability"]).all()
    assert listed["fresh"].any()

    scores = pd.read_csv(result.folder / "scores.csv").query("split == 'test' and accepted != solvability")
    own = listed[~listed["fresh"]].set_index("compoundFen")["input_mistake"]
    assert set(scores["compoundFen"]) == set(own.index)
    assert own.to_dict() == mine.set_index("compoundFen")["mistake"][own.index].to_dict()
