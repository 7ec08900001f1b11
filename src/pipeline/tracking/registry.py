"""Exports runs' bundles, and guards promotion to an alias."""

import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import mlflow
import yaml
from mlflow.entities import Run

from ...bundle.archive import open_archive
from ...bundle.predictor import Bundle, load_bundle
from ...data.labelling import Labeller, budget_for
from ...data.levels import Levels
from ...ensemble.estimates import Estimate
from ...errors import DataError, TrackingError
from ...game.generator import Generator
from ...runtime.files import read_arrays, replacing
from ..engine import layout
from ..evaluation.promotion import ScoredBundle, objections, paired_differences
from .finding import NEWEST, REGISTERED_MODEL, aliases, downloaded, find_run, finished_runs
from .run_logging import FAMILIES, MODEL_NAME
from .store import connected

CHAMPION = "champion"
_PROMOTION_SEED = 2**32 + 1  # beyond the seeds of data sets
_PROMOTION_LEVELS = 50_000
_MOST_PROMOTION_LEVELS = 500_000
_FALSE_POSITIVES_ALLOWED = 40
_FEWEST_OF_A_CLASS = 20


class Promotion(NamedTuple):
    """What `promote` measured and did."""

    version: str | None  # None if refused
    levels: int
    figures: dict[str, dict[str, Any]]  # by run id: the candidate, then the holder if there is one
    objections: list[str]
    differences: dict[str, Estimate]  # the candidate less the holder


def export_bundle(name: str | None, out: Path, uri: str | None = None) -> str:
    """Copy a run's bundle to `out`, and return the run's id. With no name: the champion, else the newest run."""
    with connected(uri) as client:
        run = find_run(client, name or aliases(client).get(CHAMPION, NEWEST), any_kind=True)
        with downloaded(client, run, layout.BUNDLE) as bundle, replacing(out) as partial:
            with open_archive(bundle) as archive:
                archive.verify()  # never hand on a damaged one
            shutil.copyfile(bundle, partial)
        return str(run.info.run_id)


def promote(
    name: str,
    alias: str = CHAMPION,
    levels: Levels | None = None,
    force: bool = False,
    uri: str | None = None,
    features: str | None = None,
    generator: Generator | None = None,
    allow_looser_cap: bool = False,
) -> Promotion:
    """Register a run and give it the alias, unless `promotion.objections` finds any.

    It and the alias's holder are scored on `levels`, less any that either has seen. By default those are new ones
    from `generator`, or else from the candidate's own.
    """
    if not re.fullmatch(r"[\w-]+", alias) or re.fullmatch(r"(?i)latest|v\d+", alias):
        raise TrackingError(f"{alias!r} can't be an alias: use letters, digits, - and _, and not 'latest' or 'v1'")
    with connected(uri, "write") as client:
        candidate = find_run(client, name)
        runs = [candidate, *(run for run in _holder(client, alias) if run.info.run_id != candidate.info.run_id)]
        bundles = [_bundle(client, run, features) for run in runs]
        if levels is None:
            generator = generator or bundles[0].manifest.generator or _configured_generator(client, candidate)
            levels = _new_levels(generator, min(bundle.manifest.max_fpr for bundle in bundles))
        unseen = _unseen(client, runs, levels)
        scored = [ScoredBundle.of(bundle, unseen) for bundle in bundles]
        found = objections(scored[0], scored[1] if scored[1:] else None, allow_looser_cap)
        version = _register(client, candidate, alias) if force or not found else None
        figures = {run.info.run_id: bundle.figures for run, bundle in zip(runs, scored, strict=True)}
        return Promotion(version, len(unseen), figures, found, paired_differences(*scored))


def _holder(client: mlflow.MlflowClient, alias: str) -> list[Run]:
    """The run that has the alias, unless there is none or it has been deleted."""
    run_id = aliases(client).get(alias)
    return [run for run in finished_runs(client) if run.info.run_id == run_id] if run_id else []


def _configured_generator(client: mlflow.MlflowClient, run: Run) -> Generator:
    """A bundle from before format 3 doesn't hold its generator, but its run does."""
    with downloaded(client, run, "config.yaml") as path:
        return Generator(**yaml.safe_load(path.read_bytes())["generator"])


def _new_levels(generator: Generator, max_fpr: float) -> Levels:
    """Further unsolvable levels are added until the cap allows a few dozen false positives."""
    parts: list[Levels] = []
    labeller = Labeller(budget_for(generator.squad_share))
    for shard in labeller.generate(generator, _MOST_PROMOTION_LEVELS, _PROMOTION_SEED):
        parts.append(shard if sum(map(len, parts)) < _PROMOTION_LEVELS else shard[~shard.labels])
        allowed = max_fpr * sum(part.negatives for part in parts)
        if sum(map(len, parts)) >= _PROMOTION_LEVELS and allowed >= _FALSE_POSITIVES_ALLOWED:
            break
    return Levels.concatenate(parts)


def _unseen(client: mlflow.MlflowClient, runs: list[Run], levels: Levels) -> Levels:
    for run in runs:
        with downloaded(client, run, FAMILIES) as path:
            levels = levels.without(read_arrays(path)["families"])
    if min(levels.negatives, len(levels) - levels.negatives) < _FEWEST_OF_A_CLASS:
        raise DataError(
            f"a promotion set needs {_FEWEST_OF_A_CLASS} levels of each class that are not the runs' own data; "
            f"this one has {len(levels) - levels.negatives} solvable and {levels.negatives} unsolvable"
        )
    return levels


def _bundle(client: mlflow.MlflowClient, run: Run, features: str | None) -> Bundle:
    with downloaded(client, run, layout.BUNDLE) as path:
        return load_bundle(path, features)


def _register(client: mlflow.MlflowClient, run: Run, alias: str) -> str:
    versions = client.search_model_versions(f"name = '{REGISTERED_MODEL}' AND run_id = '{run.info.run_id}'")
    version = (
        versions[0] if versions else mlflow.register_model(f"runs:/{run.info.run_id}/{MODEL_NAME}", REGISTERED_MODEL)
    )
    client.set_registered_model_alias(REGISTERED_MODEL, alias, version.version)
    return str(version.version)
