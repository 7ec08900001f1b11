"""The interface that every model family implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..data.stream import Stream
from ..features.board import Table
from ..features.views import TABLE
from ..game.board import Boards, Flags
from .clock import Timeline

PROOF_THRESHOLD = 0.5  # a model that finds solutions scores 1 for a level it solved, and under this otherwise


@dataclass(frozen=True)
class Examples:
    """Levels, as boards and as features, with their labels."""

    boards: Boards
    table: Table
    labels: Flags
    copies: NDArray[np.int64] | None = None  # each row's weight; given only to a model with `counts_copies`


@dataclass(frozen=True)
class Task:
    """The data and settings passed to `Model.fit`. Calibration and test levels are deliberately left out."""

    train: Examples
    validation: Examples  # for loss curves and early stopping
    columns: tuple[str, ...]
    seed: int
    threads: int = 1
    device: str = "auto"
    checkpoint: Path | None = None
    minutes: float = math.inf  # the time budget, which only networks use
    prefilter: str = "none"  # the pre-filter that will reject levels before the model sees them
    stream: Stream | None = None  # if there is one, a network draws its batches from it
    table_of: Callable[[Boards], Table] | None = None  # the features of the stream's levels
    replay: Timeline | None = None  # an earlier fit's timing, which a network follows instead of `minutes`


@dataclass
class Insights:
    """What a fit reports for the run's plots: feature importances, loss curves, or a tree to draw."""

    importance: dict[str, float] = field(default_factory=dict)  # by feature
    losses: list[dict[str, float]] = field(default_factory=list)  # by epoch
    tree: list[dict[str, Any]] = field(default_factory=list)  # by node
    timeline: Timeline | None = None  # a network's, for `Task.replay`
    shipped_epoch: int | None = None  # the one whose weights a network kept, counted from 1


@dataclass
class Model(ABC):
    """The base class of every model that predicts whether a level is solvable. docs/extending.md has an example.

    A subclass is a dataclass whose fields are its hyperparameters, and the config is checked against those.
    """

    needs_real_boards: ClassVar[bool] = False  # then it can't learn from interpolated rows
    is_network: ClassVar[bool] = False  # then it has a device and a time budget, and may use the stream
    counts_copies: ClassVar[bool] = False  # then oversampling gives it `Examples.copies`, in place of repeated rows
    bytes_a_row: ClassVar[int] = 2000  # about how much memory it takes to fit each training row
    view = TABLE  # the input of its ONNX graph; see `features.views`

    def hyperparameters(self) -> dict[str, Any]:
        """Return the settings that MLflow and the manifest record."""
        return asdict(self)

    @abstractmethod
    def fit(self, task: Task) -> Insights:
        """Learn from `task.train`, and return what there is to plot."""

    @abstractmethod
    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        """Return the chance that each level is solvable. The levels come both as boards and as features."""

    @abstractmethod
    def to_onnx(self) -> bytes:
        """Export the fitted model as a serialised ONNX graph, whose input is the encoding that `self.view` names.

        The last column of the graph's last output must be the probability that each level is solvable.
        """
