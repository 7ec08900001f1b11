"""The steps that are particular to predicting how often players win a level."""

from .attempts import augment, split
from .evaluate import evaluate, tune

__all__ = ["augment", "evaluate", "split", "tune"]
