"""Writes the bundle, once it has been shown to decide as the trained models do."""

from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np

from ...bundle.archive import checksum, write_archive
from ...bundle.manifest import FORMAT_VERSION, Manifest, SupportedLevels
from ...bundle.predictor import Bundle
from ...data.levels import Levels
from ...ensemble.voting import Scores, Voting
from ...errors import BundleError
from ...features.sets import feature_set
from ...files import read_arrays, read_json
from ...game.board import Boards
from .. import layout
from ..config import Config
from ..layout import Files
from ..provenance import code_version
from .train import load_graphs

_TOLERANCE = 1e-4
_INTENDED_USE = "Screening and ranking Echo Chess levels by how likely they are to be solvable."
_LIMITATIONS = [
    "An accepted level may be unsolvable. Only the solver can certify one.",
    "The metrics, and any FPR cap, hold for levels drawn like the training data.",
    "`probability` is calibrated for levels drawn like the training data. `score` only ranks levels.",
]


def package(config: Config, files: Files) -> None:
    report, graphs = read_json(files[layout.EVALUATION]), load_graphs(files)
    members, voting = read_json(files[layout.FITTED])["members"], Voting(**report["voting"])
    manifest = Manifest.model_validate(
        {
            "format_version": FORMAT_VERSION,
            "name": config.name,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "code_version": code_version(),
            "intended_use": _INTENDED_USE,
            "limitations": _LIMITATIONS,
            "feature_set": {"name": config.features, "version": feature_set(config.features).version},
            "prefilter": config.prefilter,
            "voting": asdict(voting),
            "members": [
                member | {"name": name, "file": f"{name}.onnx", "sha256": checksum(graph), "threshold": threshold}
                for (name, member), graph, threshold in zip(members.items(), graphs, voting.thresholds, strict=True)
            ],
            "supported_levels": SupportedLevels.seen_in(Levels.load(files[layout.TRAIN]).boards),
            "max_fpr": report["threshold"]["max_fpr"],
            "data_hash": report["data_hash"],
            "training": {"seed": config.seed} | {key: report[key] for key in ("labels", "rows", "splits", "threshold")},
            "metrics": report["test"],
            "calibration": report["calibration"],
        }
    )
    trained_scores = read_arrays(files[layout.VALIDATION_SCORES])["scores"]
    check_export(Bundle(manifest, graphs), Levels.load(files[layout.VALIDATION]).boards, trained_scores)
    write_archive(files[layout.BUNDLE], manifest, graphs)


def check_export(bundle: Bundle, boards: Boards, trained_scores: Scores) -> None:
    shipped, voting = bundle.judge(boards), bundle.manifest.voter()
    drift = np.abs(shipped.scores - trained_scores)
    for member, worst in zip(bundle.manifest.members, drift.max(axis=0), strict=True):
        if not worst <= _TOLERANCE:
            raise BundleError(f"the ONNX export of {member.name} is off by up to {worst:.2g} in score")
    trained = voting.decide(trained_scores, shipped.proofs.rejected)
    differs = trained.accepted != shipped.decision.accepted
    if voting.guarantee_threshold is not None:  # set on other levels, so one of these may lie right on it
        differs &= np.abs(trained.score - voting.guarantee_threshold) > drift.mean(axis=1)
    if differs.any():
        raise BundleError(f"the ONNX export decides {differs.sum()} validation levels unlike the trained models")
