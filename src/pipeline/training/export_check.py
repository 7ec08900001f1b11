"""Checks that a user's model can be exported to ONNX, and that the export gives the same scores."""

import io
import warnings
from contextlib import redirect_stdout
from typing import NamedTuple, Self

import numpy as np

from ...bundle.scoring import Scorer
from ...data.labelling import Labeller
from ...data.levels import Levels
from ...ensemble.voting import Scores
from ...errors import ConfigError, EchoChessError
from ...features.sets import FeatureSet
from ...features.views import PLAY, TABLE, VIEWS
from ...game.generator import Generator
from ...models.base import Examples, Model, Task
from ...models.estimator import EXPORT_REMEDY, Estimator
from ...models.export import standardised
from ..config.building import is_built_in

_TRIAL_LEVELS = 1500
_TRIAL_MINUTES = 1e-9  # a network then takes a single step
_MOST_MEAN_DRIFT = 0.005
_OWN_REMEDY = "docs/extending.md says what the graph must take and give."


class TrialLevels(NamedTuple):
    """A small set of labelled levels with their features, for testing a model's ONNX export before real training."""

    examples: Examples
    features: FeatureSet

    @classmethod
    def generate(cls, features: FeatureSet) -> Self:
        """Generate a small set of levels, label them with the solver, and compute their features."""
        levels = Levels.concatenate(Labeller().generate(Generator(), _TRIAL_LEVELS, seed=0))
        return cls(Examples(levels.boards, features.table(levels.boards), levels.labels), features)


def is_untested(model: Model) -> bool:
    """Return whether the model's ONNX export needs checking, because it is a user's estimator, network or `to_onnx`."""
    is_ours = is_built_in(type(model).__module__) or is_built_in(model.to_onnx.__module__)
    return not is_ours and model.view != PLAY


def try_export(model: Model, trial: TrialLevels) -> None:
    """Fit the model to a few trial levels, and raise `ConfigError` if the fitted model can't be exported to ONNX."""
    examples, features = trial
    is_held_out = np.arange(len(examples.labels)) % 5 == 0  # on its own training rows, no booster would stop early
    train, validation = (
        Examples(examples.boards[rows], examples.table[rows], examples.labels[rows])
        for rows in (~is_held_out, is_held_out)
    )
    task = Task(train, validation, features.columns, seed=0, device="cpu", minutes=_TRIAL_MINUTES)
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):  # the real fit will say it all
        try:
            model.fit(task)
        except Exception:  # it may need more rows, or a value from the search; the real fit will tell
            return
        exported_scores(model, exported(model, examples), examples, features)


def exported(model: Model, examples: Examples) -> bytes:
    """Export a fitted model to ONNX, with the standard inputs and outputs that a bundle expects."""
    if not is_untested(model):
        return model.to_onnx()
    try:
        inputs = {TABLE: examples.table} if model.view == TABLE else VIEWS[model.view](examples.boards[:1])
        return standardised(model.to_onnx(), inputs)
    except (EchoChessError, MemoryError):
        raise
    except Exception as error:  # each converter has its own errors
        raise _refusal(model, f"failed ({_in_short(error)})") from error


def exported_scores(model: Model, graph: bytes, examples: Examples, features: FeatureSet) -> Scores:
    """Return the ONNX graph's scores, or raise `ConfigError` if they differ too much from the model's on average.

    A few may be far off: after scaling, a value can lie right on a tree's split, where rounding decides the branch. So
    thresholds and metrics use the graph's scores, since the graph is what is released.
    """
    try:
        scores = Scorer(features, [model.view], [graph]).scores(examples.boards)[:, 0]
    except Exception as error:  # onnxruntime's errors share no other base class
        raise _refusal(model, f"doesn't run ({_in_short(error)})") from error
    expected = np.asarray(model.score(examples.boards, examples.table))
    if expected.shape != scores.shape:
        raise ConfigError(f"{type(model).__name__}.score must give one number for each level, not {expected.shape}")
    drift = np.abs(scores - expected).mean()
    if not drift <= _MOST_MEAN_DRIFT:
        raise _refusal(model, f"is off by {drift:.2g} in score, on average")
    return scores


def _refusal(model: Model, fault: str) -> ConfigError:
    if isinstance(model, Estimator):
        return ConfigError(f"the ONNX export of {type(model.estimator).__name__} {fault}. {EXPORT_REMEDY}")
    return ConfigError(f"the ONNX export of {type(model).__name__} {fault}. {_OWN_REMEDY}")


def _in_short(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
