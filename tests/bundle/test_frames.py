import pandas as pd
import pytest

from echochess import load_bundle
from tests.support import CLASSIC_7, FORMAT_2, WALLED_ROOK


@pytest.mark.parametrize("fens", [[CLASSIC_7], [WALLED_ROOK, "nonsense", CLASSIC_7], [CLASSIC_7, None, 5], []])
def test_predictions_are_the_frame_that_pandas_would_build(fens):
    bundle = load_bundle(FORMAT_2 / "bundle.zip")
    pd.testing.assert_frame_equal(bundle.predict(fens), pd.DataFrame(bundle.columns(fens)), check_index_type=True)


def test_changing_one_answer_leaves_the_next_alone():
    bundle = load_bundle(FORMAT_2 / "bundle.zip")
    first = bundle.predict([CLASSIC_7])
    first.columns.name = "mine"
    assert bundle.predict([CLASSIC_7]).columns.name is None
