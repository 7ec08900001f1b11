"""The things that can be compared: a run's ensemble, or one of its members."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mlflow
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from ...ensemble.estimates import Predictions
from ...ensemble.metrics import RATES
from ...ensemble.roc import LOW_FPR_RECALL
from ...ensemble.voting import Voting
from ...errors import TrackingError, hint
from ...runtime.files import read_arrays, read_json
from ..engine import layout
from ..evaluation.predictions import predictions_from_scores, select_predictions
from .finding import downloaded, find_run, finished_runs
from .run_logging import PARENT_TAG
from .store import artifact_uri


@dataclass(frozen=True)
class Candidate:
    """A run's ensemble, or one member of it."""

    run: Run  # the parent, for a member too
    member: str | None
    metrics: dict[str, float]

    @property
    def group(self) -> str | None:
        """The multirun that it belongs to."""
        group: str | None = self.run.data.tags.get("group")
        return group

    @property
    def seed_and_fold(self) -> tuple[str, str]:
        """What tells it from the other repeats of its recipe."""
        return self.run.data.params["seed"], self.run.data.params["split.fold"]

    def predictions(self, client: mlflow.MlflowClient, split: str, measure: str) -> Predictions:
        """Return what it takes to estimate this measure on the levels of `split`, which is "validation" or "test"."""
        with downloaded(client, self.run, layout.REPORT) as path:
            report = read_json(path)
        name = Path(layout.PREDICTIONS).name
        if name in {Path(each.path).name for each in mlflow.artifacts.list_artifacts(artifact_uri(client, self.run))}:
            with downloaded(client, self.run, name) as path:
                saved = read_arrays(path)
        else:
            thresholds = {name: member["threshold"] for name, member in report["members"].items()}
            with downloaded(client, self.run, layout.SCORES) as path:
                saved = predictions_from_scores(path, thresholds)
        voting = Voting(**report["voting"]) if measure == LOW_FPR_RECALL else None
        return select_predictions(saved, self.member, split, with_fresh=measure not in RATES, voting=voting)


def find_candidates(client: mlflow.MlflowClient, names: Sequence[str], as_members: bool) -> Iterator[Candidate]:
    """Yield what each name stands for: a run, RUN:MEMBER, or a member's own run. No names means every run."""
    named = [_run_and_member(client, name) for name in names] or [(run, "") for run in finished_runs(client)]
    for run, member in named:
        if not member and not as_members:
            yield Candidate(run, None, run.data.metrics)
            continue
        children = client.search_runs([run.info.experiment_id], f"tags.`{PARENT_TAG}` = '{run.info.run_id}'")
        metrics = {_member_name(child): child.data.metrics for child in children}
        if member and member not in metrics:
            raise TrackingError(f"run {run.info.run_id} has no member {member!r}. {hint(member, metrics)}")
        yield from (Candidate(run, name, metrics[name]) for name in ([member] if member else sorted(metrics)))


def _run_and_member(client: mlflow.MlflowClient, name: str) -> tuple[Run, str]:
    member = ""
    if with_member := re.fullmatch(r"(.+):([\w-]+)", name):  # a path may have a colon too
        name, member = with_member.groups()
    with suppress(MlflowException):  # it may be an alias
        child = client.get_run(name)
        if child.data.tags.get("role") == "member":
            return find_run(client, child.data.tags[PARENT_TAG]), _member_name(child)
    return find_run(client, name), member


def _member_name(child: Run) -> str:
    return str(child.data.tags.get("member", child.info.run_name))
