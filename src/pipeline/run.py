"""A training run, from top to bottom."""

from typing import Any, Protocol, TypeVar

from . import solvability, win_rates
from .config.schema import Config
from .reporting.summary import Evaluation
from .steps.dataset import Dataset, Splits
from .steps.export import export
from .steps.features import compute_features
from .steps.ingest import IngestedData, ingest
from .steps.oversample import oversample
from .steps.publish import publish
from .steps.train import check_members, train
from .training.trained import TrainedMembers
from .workspace import Outcome, Workspace

D = TypeVar("D", bound=Dataset)
T = TypeVar("T")


def run_steps(config: Config, workspace: Workspace) -> Outcome:
    """Train a model, measure it, write its bundle and log it to MLflow.

    Each step takes what the earlier steps returned, and keeps its slow work in `workspace.cache`.
    """
    target = TARGET_STEPS[config.data.target]
    check_members(config)

    data = ingest(config, workspace)  # reads the user's file or generates levels, and checks the labels
    splits = target.split(config, data, workspace)  # deals them into training, validation and test
    dataset = target.augment(config, data, splits, workspace)  # adds more rows to learn from and to measure on
    tables = compute_features(config, dataset, workspace)  # turns boards into numbers
    extra_rows = oversample(config, dataset, tables, workspace)  # evens out the two classes
    members = train(config, dataset, tables, extra_rows, workspace)  # fits each model
    tuning = target.tune(config, dataset, members, workspace)  # joins them into one decision, on validation levels
    evaluation = target.evaluate(config, data, dataset, members, tuning, workspace)  # measures that on test levels
    export(config, dataset, members, evaluation.report, workspace)  # writes bundle.zip
    return publish(config, data, members, evaluation, workspace)  # logs it all to MLflow


class TargetSteps(Protocol[D, T]):
    """The four steps that depend on what is predicted. Each target is a package that has these functions."""

    def split(self, config: Config, data: IngestedData, workspace: Workspace) -> Splits: ...

    def augment(self, config: Config, data: IngestedData, splits: Splits, workspace: Workspace) -> D: ...

    def tune(self, config: Config, dataset: D, members: TrainedMembers, workspace: Workspace) -> T: ...

    def evaluate(
        self, config: Config, data: IngestedData, dataset: D, members: TrainedMembers, tuning: T, workspace: Workspace
    ) -> Evaluation: ...


TARGET_STEPS: dict[str, TargetSteps[Any, Any]] = {"solvability": solvability, "win_rate": win_rates}
