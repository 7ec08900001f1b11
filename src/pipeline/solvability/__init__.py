"""The steps that are particular to predicting whether a level can be solved."""

from .augment import augment
from .evaluate import evaluate
from .split import split
from .tune import tune

__all__ = ["augment", "evaluate", "split", "tune"]
