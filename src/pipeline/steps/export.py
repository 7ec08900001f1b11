"""Writes the bundle (the saved model), after checking that it makes the same decisions as the trained models."""

from dataclasses import asdict
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from ...bundle.archive import checksum, write_archive
from ...bundle.manifest import ECHO_CHESS, FORMAT_VERSION, SEEN_FILE, FeatureSetId, Manifest, Member
from ...bundle.predictor import Bundle
from ...bundle.vectors import vectors_of
from ...ensemble.metrics import as_json, metrics_of
from ...ensemble.targets import TARGETS
from ...ensemble.voting import Scores
from ...errors import BundleError
from ...features.sets import find_features
from ...game.board import Boards
from ...game.moves import RULES_VERSION
from ...game.symmetry import distinct_keys, family_keys
from .. import layout
from ..config.schema import FILE_KEYS, Config, decides_the_result
from ..evaluation.report import TEST_ROWS, Report
from ..evaluation.resemblance import profile_of
from ..training.trained import TrainedMembers
from ..versions import code_version
from ..workspace import Workspace
from .dataset import Dataset

_TOLERANCE = 1e-4
_ABOUT_TRAINING = {"labels", "rows", "splits", "threshold", "lookalikes", "source", "kind", "file_sha256"}
_RECORDED_SETTINGS = [*filter(decides_the_result, Config.model_fields), "threads"]  # threads change how nets round


def export(config: Config, dataset: Dataset, members: TrainedMembers, report: Report, workspace: Workspace) -> None:
    """Write the manifest and the members' graphs to bundle.zip. A member with no weight is left out."""
    workspace.begin("export")
    voting, max_fpr = report.decision()
    shipped = voting.without_dropped_members()
    is_kept = [weight > 0 for weight in voting.member_weights]
    trained = TrainedMembers(dict(compress(members.members.items(), is_kept)))
    features = find_features(config.features)
    graphs = {f"{name}.onnx": member.graph for name, member in trained.members.items()}
    manifest = Manifest.model_validate(
        {
            "format_version": FORMAT_VERSION,
            "rules_version": RULES_VERSION,
            "rules": report.rules,
            "name": config.name,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "code_version": code_version(),
            "target": report.target,
            "intended_use": TARGETS[report.target].intended_use,
            "limitations": TARGETS[report.target].limitations,
            "feature_set": FeatureSetId(
                name=features.name, version=features.version, columns=features.columns, source=features.source
            ),
            "prefilter": config.prefilter,
            "voting": asdict(shipped),
            "members": [
                Member(
                    name=name,
                    file=f"{name}.onnx",
                    sha256=checksum(member.graph),
                    view=member.view,
                    threshold=threshold,
                    parameters=member.parameters,
                )
                for (name, member), threshold in zip(trained.members.items(), shipped.thresholds, strict=True)
            ],
            "supported_levels": dataset.supported,
            "max_fpr": max_fpr,
            "data_hash": report.data_hash,
            "training": {"seed": config.seed} | report.model_dump(mode="json", include=_ABOUT_TRAINING),
            "metrics": _metrics(report),
            "calibration": report.calibration if all(is_kept) else report.calibration.without_dropped_members(),
            "generator": dataset.generator,
            "profile": workspace.cache(profile_of, dataset.splits.train.boards, report.rules),
            "config": _recorded(config),
            "fits": {name: member.record for name, member in members.members.items()},
        }
    )
    bundle = Bundle(manifest, list(graphs.values()), features)
    check_export(bundle, dataset.early_stopping.boards, trained.early_stopping_scores)
    manifest = manifest.model_copy(update={"test_vectors": vectors_of(bundle)})
    learned_from = (dataset.train, dataset.splits.train, dataset.splits.validation, dataset.splits.calibration)
    seen = distinct_keys(*(family_keys(levels.boards) for levels in learned_from))
    content = graphs | {SEEN_FILE: seen.astype("<u8").tobytes()}
    write_archive(workspace.root / layout.BUNDLE, ECHO_CHESS, manifest.model_dump(mode="json"), content)


def _metrics(report: Report) -> dict[str, Any]:
    on_all = {metric: report.figure(metric) for metric in metrics_of(report.target)}
    return as_json(on_all | {"rows_recall": report.figure("recall", TEST_ROWS)})


def _recorded(config: Config) -> dict[str, Any]:
    """Return the settings to record in the bundle, without folder paths or server addresses, as bundles get shared."""
    settings = {key: to_jsonable_python(getattr(config, key)) for key in _RECORDED_SETTINGS}
    for key in FILE_KEYS:
        settings["data"][key] = settings["data"][key] and Path(settings["data"][key]).name
    settings["solver"]["cluster"] = None
    return settings


def check_export(bundle: Bundle, boards: Boards, trained_scores: Scores) -> None:
    """Raise `BundleError` if the exported bundle's scores or decisions differ from those of the trained models."""
    shipped = bundle.judge(boards)
    voting = bundle.manifest.voter()
    drift = np.abs(shipped.scores - trained_scores)
    for member, worst in zip(bundle.manifest.members, drift.max(axis=0), strict=True):
        if not worst <= _TOLERANCE:
            raise BundleError(f"the ONNX export of {member.name} is off by up to {worst:.2g} in score")
    trained = voting.decide(trained_scores, shipped.proofs.rejected)
    differs = trained.accepted != shipped.decision.accepted
    if voting.guarantee_threshold is not None:  # it was set on other levels, so a score may lie right on it
        differs &= np.abs(trained.score - voting.guarantee_threshold) > drift.mean(axis=1)
    if differs.any():
        raise BundleError(f"the ONNX export decides {differs.sum()} validation levels unlike the trained models")
