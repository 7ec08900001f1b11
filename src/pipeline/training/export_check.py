"""Checks that a user's estimator has an ONNX graph that scores as it does."""

import warnings

import numpy as np

from ...bundle.scoring import Scorer
from ...data.labelling import Labeller
from ...data.levels import Levels
from ...ensemble.voting import Scores
from ...errors import ConfigError
from ...features.sets import FeatureSet
from ...game.generator import Generator
from ...models.base import Examples, Task
from ...models.estimator import EXPORT_REMEDY, Estimator

_TRIAL_LEVELS = 1500
_MOST_MEAN_DRIFT = 0.005


def try_export(model: Estimator, features: FeatureSet) -> None:
    """Fit the estimator to a few levels, and raise `ConfigError` if that can't be exported."""
    levels = Levels.concatenate(Labeller().generate(Generator(), _TRIAL_LEVELS, seed=0))
    examples = Examples(levels.boards, features.table(levels.boards), levels.labels)
    with warnings.catch_warnings(action="ignore"):  # such as that it has not converged
        try:
            model.fit(Task(examples, examples, features.columns, seed=0))
        except ConfigError:  # it may need more rows, or a value from the search; the real fit will tell
            return
        exported_scores(model, model.to_onnx(), examples, features)


def exported_scores(model: Estimator, graph: bytes, examples: Examples, features: FeatureSet) -> Scores:
    """Return the graph's scores, or raise `ConfigError` if on average they are not the estimator's.

    A few may be far off. After a scaler, say, a value can lie right on a tree's split, and the last bit decides.
    So it is the graph that is tuned and measured, since that is what ships.
    """
    name = type(model.estimator).__name__
    try:
        scores = Scorer(features, [model.view], [graph]).score_table(0, examples.table)
    except Exception as error:  # onnxruntime's errors share no other base class
        raise ConfigError(f"the ONNX export of {name} doesn't run ({str(error)[:200]}). {EXPORT_REMEDY}") from error
    drift = np.abs(scores - model.score(examples.boards, examples.table)).mean()
    if not drift <= _MOST_MEAN_DRIFT:
        raise ConfigError(f"the ONNX export of {name} is off by {drift:.2g} in score, on average. {EXPORT_REMEDY}")
    return scores
