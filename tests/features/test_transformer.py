import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer

from echochess import LevelFeatures
from echochess.errors import ConfigError, LevelError
from echochess.features.sets import feature_set
from echochess.game.fen import to_fens


@pytest.mark.parametrize(
    "shaped",
    [
        list,
        np.array,
        pd.Series,
        lambda fens: np.array(fens)[:, None],
        lambda fens: pd.DataFrame({"id": 1, "compoundFen": fens}),
    ],
)
def test_every_usual_input_gives_the_named_features(levels, shaped):
    transformer = pickle.loads(pickle.dumps(clone(LevelFeatures("post"))))
    table = transformer.transform(shaped(to_fens(levels.boards[:9])))
    assert list(table) == list(transformer.get_feature_names_out()) == list(feature_set("post").columns)
    assert (table.to_numpy() == feature_set("post").table(levels.boards[:9])).all()


def test_it_keeps_the_index_beside_other_columns(levels):
    table = pd.DataFrame({"level": to_fens(levels.boards[:3]), "plays": [5, 6, 7]}, index=[9, 4, 2])
    steps = make_column_transformer((LevelFeatures(), "level"), remainder="passthrough").set_output(transform="pandas")
    result = steps.fit_transform(table)
    assert result["remainder__plays"].to_dict() == {9: 5, 4: 6, 2: 7}
    assert result["levelfeatures__black_pieces"].notna().all()


def test_mistakes_are_named(levels):
    with pytest.raises(LevelError, match="row 7: expected 8 ranks"):
        LevelFeatures().transform(pd.Series(["junk"], index=[7]))
    with pytest.raises(ConfigError, match="Did you mean 'graph'"):
        LevelFeatures("grap").fit([])
    with pytest.raises(ConfigError, match="must give 85 finite numbers"):
        feature_set("post").extended("mine", ["a", "b"], lambda boards: boards[:, 0]).table(levels.boards)
