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


@dataclass(frozen=True)
class Examples:
    """Levels, as boards and as features, with their labels."""

    boards: Boards
    table: Table
    labels: Flags
    copies: NDArray[np.int64] | None = None  # how often each row counts; only a model that `counts_copies` gets this
    # What one member has worked out about these very rows, for another to use.
    notes: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)


def _one_core() -> int:
    return 1


@dataclass(frozen=True)
class Task:
    """Everything that a model may learn from. Calibration and test levels are not in it."""

    train: Examples
    validation: Examples  # for loss curves and early stopping
    columns: tuple[str, ...]
    seed: int
    threads: int = 1
    device: str = "auto"
    checkpoint: Path | None = None
    minutes: float = math.inf  # for a network
    stream: Stream | None = None  # if there is one, a network draws its batches from it
    table_of: Callable[[Boards], Table] | None = None  # the features of the stream's levels
    # A model whose result doesn't depend on its threads may use this many. It grows as other members finish.
    free_cores: Callable[[], int] = field(default=_one_core, repr=False)


@dataclass
class Insights:
    """What a fitted model has to show, for plots."""

    importance: dict[str, float] = field(default_factory=dict)  # by feature
    losses: list[dict[str, float]] = field(default_factory=list)  # by epoch
    tree: list[dict[str, Any]] = field(default_factory=list)  # by node


@dataclass
class Model(ABC):
    """Subclasses are dataclasses whose fields are their hyperparameters, which the config is checked against."""

    needs_real_boards: ClassVar[bool] = False  # then it can't learn from interpolated rows
    is_network: ClassVar[bool] = False  # then it uses torch, whose state belongs to the whole process
    counts_copies: ClassVar[bool] = False  # then oversampling gives it `Examples.copies`, in place of repeated rows
    view = TABLE  # the input of its ONNX graph; see `features.views`

    def hyperparameters(self) -> dict[str, Any]:
        """For MLflow and the manifest."""
        return asdict(self)

    @abstractmethod
    def fit(self, task: Task) -> Insights:
        """Learn from `task.train`."""

    @abstractmethod
    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        """For each level, the chance that it is solvable."""

    @abstractmethod
    def to_onnx(self) -> bytes:
        """A graph whose last output has that chance in its last column."""
