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
from .workspace import Workspace

D = TypeVar("D", bound=Dataset)
T = TypeVar("T")


def run_steps(config: Config, workspace: Workspace) -> dict[str, Any]:
    """Train the models of an ensemble (its members), combine them in a vote, measure that and return the report.

    Each step keeps its slow work in `workspace.cache`, so a repeated or resumed run skips what has not changed.
    """
    target = TARGET_STEPS[config.data.target]  # solvability, or win rates
    check_members(config)  # refuses a user's model that can't be exported to ONNX

    data = ingest(config, workspace)  # reads or generates levels, and has the solver correct wrong labels
    splits = target.split(config, data, workspace)  # deals them into training, validation and test
    dataset = target.augment(config, data, splits, workspace)  # adds generated levels, and mirrored training ones
    tables = compute_features(config, dataset, workspace)  # turns boards into numbers
    extra_rows = oversample(config, dataset, tables, workspace)  # repeats training rows of the rarer class
    members = train(config, dataset, tables, extra_rows, workspace)  # fits each model
    tuning = target.tune(config, dataset, members, workspace)  # tunes the vote's thresholds on validation levels
    evaluation = target.evaluate(config, data, dataset, members, tuning, workspace)  # scores the test levels
    export(config, dataset, members, evaluation.report, workspace)  # zips the models with the report's thresholds
    return publish(config, data, members, evaluation, workspace)  # logs it all to MLflow, and writes report.html


class TargetSteps(Protocol[D, T]):
    """The four steps that depend on what is predicted. Each target is a package that has these functions."""

    def split(self, config: Config, data: IngestedData, workspace: Workspace) -> Splits: ...

    def augment(self, config: Config, data: IngestedData, splits: Splits, workspace: Workspace) -> D: ...

    def tune(self, config: Config, dataset: D, members: TrainedMembers, workspace: Workspace) -> T: ...

    def evaluate(
        self, config: Config, data: IngestedData, dataset: D, members: TrainedMembers, tuning: T, workspace: Workspace
    ) -> Evaluation: ...


TARGET_STEPS: dict[str, TargetSteps[Any, Any]] = {"solvability": solvability, "win_rate": win_rates}
