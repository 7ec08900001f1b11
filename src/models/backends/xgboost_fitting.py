"""Fits XGBoost a block of rows at a time. It keeps a byte for each value, so the table need never be in memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray

from ...data.mapped import blocks
from ...runtime.progress import progress_bar
from ..base import Examples


def fit_in_blocks(examples: Examples, columns: NDArray[np.intp], **settings: Any) -> xgboost.XGBClassifier:
    """What `XGBClassifier(**settings).fit` gives on these columns of the whole table."""
    classifier = xgboost.XGBClassifier(**settings)
    trees = classifier.get_num_boosting_rounds()
    with ThreadPoolExecutor(1) as aside:  # on the main thread, Ctrl-C in a call back to `_Blocks` would crash XGBoost
        matrix = aside.submit(xgboost.QuantileDMatrix, _Blocks(examples, columns), nthread=classifier.n_jobs).result()
    with progress_bar("boosting", trees, " trees") as bar:
        booster = xgboost.train(classifier.get_xgb_params(), matrix, trees, callbacks=[_AfterEachTree(bar.update)])
    classifier.load_model(booster.save_raw())
    return classifier


class _Blocks(xgboost.DataIter):
    def __init__(self, examples: Examples, columns: NDArray[np.intp]) -> None:
        super().__init__()
        self._examples = examples
        self._columns = columns
        self.reset()

    def reset(self) -> None:
        self._waiting = blocks(len(self._examples.labels))

    def next(self, input_data: Callable[..., None]) -> bool:
        rows = next(self._waiting, None)
        if rows is None:
            return False
        examples = self._examples
        weights = None if examples.copies is None else examples.copies[rows]
        input_data(data=examples.table[rows].take(self._columns, axis=1), label=examples.labels[rows], weight=weights)
        return True


class _AfterEachTree(xgboost.callback.TrainingCallback):
    def __init__(self, call: Callable[[], object]) -> None:
        super().__init__()
        self._call = call

    def after_iteration(self, *_: Any, **__: Any) -> bool:
        self._call()
        return False  # go on
