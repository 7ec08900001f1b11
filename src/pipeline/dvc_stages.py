"""A run's steps in three stages, for DVC: `python -m echochess.pipeline.dvc_stages NAME`.

DVC doesn't compose Hydra's config, so a first stage, `configure`, does. It writes one file of settings for each later
stage, and dvc.yaml makes that stage depend on the file. So a change of threshold reruns only `evaluate`.
"""

import argparse
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from ..errors import ConfigError
from ..runtime.exits import short_errors
from ..runtime.files import digest, write_bytes, write_json
from ..runtime.progress import say
from ..runtime.source_code import reachable_files
from ..runtime.uris import URI_KEYS, redacted, redacted_settings
from .cache import load_value, save_value
from .config.composing import compose, explained_config_errors, resolved
from .config.schema import Config, flat
from .run import TARGET_STEPS
from .runner import say_where
from .steps.export import export
from .steps.features import compute_features
from .steps.ingest import ingest
from .steps.oversample import oversample
from .steps.publish import publish
from .steps.train import check_members, train
from .tracking.run_logging import active_run_id, tracked_run
from .versions import PACKAGE_FOLDER
from .workspace import Workspace

ROOT = Path("outputs/dvc")
PARAMETERS = Path("params.yaml")

_PREPARED = ROOT / "stages/prepared.joblib"
_MEMBERS = ROOT / "stages/members.joblib"
_MIRROR_NOTICE = "# A copy of conf/, for `dvc params diff`. Once it is edited, it overrides conf/. Checksum:"

# The settings that can't change what each stage writes. Every other setting reruns it.
_AFTER_TRAINING = ("threshold.max_fpr", "threshold.joint", "voting", "report", "name", "tracking")
UNUSED_BY = {
    "prepare": (*_AFTER_TRAINING, "features", "resampler", "members", "search", "device"),
    "train": _AFTER_TRAINING,
    "evaluate": (),
}


def prepare(config: Config) -> None:
    """Run the steps from `ingest` to `augment`."""
    workspace = Workspace(ROOT, config.cache)
    target = TARGET_STEPS[config.data.target]
    data = ingest(config, workspace)
    splits = target.split(config, data, workspace)
    dataset = target.augment(config, data, splits, workspace)
    save_value(_PREPARED, (data, dataset))


def fit(config: Config) -> None:
    """Run the steps from `compute_features` to `train`."""
    workspace = Workspace(ROOT, config.cache)
    _, dataset = load_value(_PREPARED)
    tables = compute_features(config, dataset, workspace)
    extra_rows = oversample(config, dataset, tables, workspace)
    save_value(_MEMBERS, train(config, dataset, tables, extra_rows, workspace))


def evaluate(config: Config) -> None:
    """Run the steps from `tune` to `publish`."""
    target = TARGET_STEPS[config.data.target]
    data, dataset = load_value(_PREPARED)
    members = load_value(_MEMBERS)
    with tracked_run(config, "ensemble") as experiment_id:
        workspace = Workspace(ROOT, config.cache, active_run_id())
        tuning = target.tune(config, dataset, members, workspace)
        evaluation = target.evaluate(config, data, dataset, members, tuning, workspace)
        export(config, dataset, members, evaluation.report, workspace)
        report = publish(config, data, members, evaluation, workspace)
    say_where(report, config, ROOT, experiment_id)


def configure() -> None:
    """Regenerate params.yaml from conf/ unless it was edited, validate it, and write each DVC stage's settings file."""
    text = PARAMETERS.read_text("utf-8")
    values: Any = OmegaConf.to_container(OmegaConf.create(text))  # PyYAML would read 1e-3 as text
    from_conf = composed_parameters()
    if not values or values == from_conf or text == parameters_file(values):
        _refuse_credentials(from_conf)
        write_bytes(PARAMETERS, parameters_file(from_conf).encode())
    else:
        _refuse_credentials(values)
        say(f"Using {PARAMETERS}, which overrides conf/. To go back to conf/: git checkout {PARAMETERS}")

    config = _config()
    _warn_of_unseen_files(config)
    check_members(config)
    for stage in UNUSED_BY:
        write_json(ROOT / "settings" / f"{stage}.json", settings_of(stage, config))


def settings_of(stage: str, config: Config) -> dict[str, Any]:
    """Return the settings on which a stage depends, by their dotted keys."""
    settings = flat(redacted_settings(config.model_dump(mode="json", exclude={"overrides"})))
    unused = UNUSED_BY[stage]
    return {key: value for key, value in settings.items() if key not in unused and key.partition(".")[0] not in unused}


def composed_parameters() -> Any:
    """Return the default config, composed from conf/ with no overrides, as a plain dict."""
    with explained_config_errors(()):
        return OmegaConf.to_container(compose())


def parameters_file(values: Any) -> str:
    """Return the text of a params.yaml with these values, headed by a checksum that reveals any later edit."""
    body = yaml.safe_dump(values, sort_keys=False)
    return f"{_MIRROR_NOTICE} {digest(body)[:12]}\n{body}"


def _config() -> Config:
    with explained_config_errors(()):
        config = resolved(OmegaConf.create(PARAMETERS.read_text("utf-8")))  # type: ignore[arg-type]
    if not isinstance(config, Config):
        raise ConfigError("DVC runs only the Echo Chess pipeline; start a study with `python -m train`")
    return config


def _refuse_credentials(values: dict[str, Any]) -> None:
    for key, uri in flat(values).items():
        if key in URI_KEYS and isinstance(uri, str) and redacted(uri) != uri:
            raise ConfigError(
                f"{key} may hold credentials, which DVC would copy to {PARAMETERS} and dvc.lock. "
                f"Put the URI in an environment variable, and set {key} to ${{oc.env:NAME}}"
            )


def _warn_of_unseen_files(config: Config) -> None:
    for path in config.level_files():
        if not path.resolve().is_relative_to(Path("data").resolve()):
            say(f"Warning: {path} is outside data/, so DVC won't notice when it changes.")
    if Path("src").resolve() != PACKAGE_FOLDER.resolve():
        say(f"Warning: this environment runs the code in {PACKAGE_FOLDER}, not the code in this folder's src/.")
    for path in reachable_files(config.named_modules()).values():
        if not path.is_relative_to(PACKAGE_FOLDER):
            say(f"Warning: {path} is outside src/, so DVC won't notice when it changes.")


def main() -> None:
    """Run the stage that the command line names."""
    stages = {"prepare": prepare, "train": fit, "evaluate": evaluate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["configure", *stages])
    name = parser.parse_args().stage
    with short_errors():
        if name == "configure":
            configure()
        else:
            stages[name](_config())


if __name__ == "__main__":
    main()
