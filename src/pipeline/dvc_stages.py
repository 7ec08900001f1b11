"""Runs the stages one by one for DVC: `python -m echochess.pipeline.dvc_stages NAME`.

DVC doesn't compose Hydra's config. So a first stage, `configure`, does. For each later stage it writes a file with the
settings that the stage declares and the digest of the training code, which is what the cache's keys are made from too.
DVC reruns a stage when that file or an earlier stage's output has changed.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf

from ..errors import ConfigError
from ..runtime.exits import short_errors
from ..runtime.files import digest, read_json, write_bytes, write_json
from ..runtime.progress import say
from ..runtime.source_code import reachable_files
from ..runtime.uris import URI_KEYS, redacted, redacted_settings
from . import artifacts
from .config.schema import Config, flat
from .engine.artifact import Artifact
from .engine.fingerprint import PACKAGE_FOLDER, Source
from .engine.stage import Stage, level_files, named_modules
from .stages.order import ENSEMBLE

ROOT = Path("outputs/dvc")
PARAMETERS = Path("params.yaml")

_COMMAND = "python -m echochess.pipeline.dvc_stages"
_SETTINGS = ROOT / "settings"
_WHOLE_CONFIG = _SETTINGS / "config.json"
_MIRROR_NOTICE = "# A copy of conf/, for `dvc params diff`. Once it is edited, it overrides conf/. Checksum:"


def configure() -> None:
    """Take the config from params.yaml if a person or `dvc exp run` has changed that, and else from conf/."""
    from .config.composing import explained_config_errors, resolved

    text = PARAMETERS.read_text("utf-8")
    values: Any = OmegaConf.to_container(OmegaConf.create(text))  # PyYAML would read 1e-3 as text
    from_conf = composed_parameters()
    if not values or values == from_conf or text == parameters_file(values):
        values = from_conf
        _refuse_credentials(values)
        write_bytes(PARAMETERS, parameters_file(values).encode())
    else:
        _refuse_credentials(values)
        say(f"Using {PARAMETERS}, which overrides conf/. To go back to conf/: git checkout {PARAMETERS}")
    with explained_config_errors(()):
        config = resolved(DictConfig(values))

    for path in level_files(config):
        if not path.resolve().is_relative_to(Path("data").resolve()):
            say(f"Warning: {path} is outside data/, so DVC won't notice when it changes.")
    if Path("src").resolve() != PACKAGE_FOLDER.resolve():
        say(f"Warning: this environment runs the code in {PACKAGE_FOLDER}, not the code in this folder's src/.")
    for path in reachable_files(named_modules(config)).values():
        if not path.is_relative_to(PACKAGE_FOLDER):
            say(f"Warning: {path} is outside src/, so DVC won't notice when it changes.")
    ENSEMBLE.check_config(config)
    write_json(_WHOLE_CONFIG, redacted_settings(config.model_dump(mode="json")))
    code = Source.on_disk(named_modules(config)).digest
    for stage in ENSEMBLE.stages():
        write_json(_settings_file(stage), redacted_settings(stage.setting_values(config)) | {"code": code})


def _refuse_credentials(values: dict[str, Any]) -> None:
    for key, uri in flat(values).items():
        if key in URI_KEYS and isinstance(uri, str) and redacted(uri) != uri:
            raise ConfigError(
                f"{key} may hold credentials, which DVC would copy to {PARAMETERS} and dvc.lock. "
                f"Put the URI in an environment variable, and set {key} to ${{oc.env:NAME}}"
            )


def _whole_config() -> Any:
    """Return what `configure` wrote. It left out the credentials in URIs, so those are looked up again."""
    values = read_json(_WHOLE_CONFIG)
    parameters = OmegaConf.load(PARAMETERS)
    for key in URI_KEYS:
        section, name = key.split(".")
        values[section][name] = OmegaConf.select(parameters, key)
    return values


def composed_parameters() -> Any:
    """Return what conf/ gives with no overrides."""
    from .config.composing import compose, explained_config_errors

    with explained_config_errors(()):
        return OmegaConf.to_container(compose())


def parameters_file(values: Any) -> str:
    """Return the text of a params.yaml that only mirrors conf/."""
    body = yaml.safe_dump(values, sort_keys=False)
    return f"{_MIRROR_NOTICE} {digest(body)[:12]}\n{body}"


def run_stage(stage: Stage) -> None:
    """Check only the sections that the stage uses, since checking the members imports their libraries."""
    values = _whole_config()
    if stage.settings != "all":
        sections = {key.partition(".")[0] for key in (*stage.settings, *stage.resources, "cache")}
        stage.run(Config.part({name: values[name] for name in sections}), ROOT)
        return

    from .runner import announced
    from .tracking.run_logging import tracked_run

    config = Config.model_validate(values)
    with tracked_run(config, ENSEMBLE.role) as experiment_id:
        stage.run(config, ROOT)
    announced(config, ROOT, experiment_id)


def pipeline_file() -> str:
    """Return the text of dvc.yaml."""
    stages: dict[str, Any] = {
        "configure": {
            "cmd": f"{_COMMAND} configure",
            "deps": ["conf", "data", "src"],
            "params": [{PARAMETERS.name: None}],
            "outs": [_SETTINGS.as_posix()],
        }
    }
    for stage in ENSEMBLE.stages():
        outputs = _listed(artifact for artifact in stage.outputs if artifact != artifacts.METRICS)
        stages[stage.name] = {
            "cmd": f"{_COMMAND} {stage.name}",
            "deps": [_settings_file(stage).as_posix(), *_listed(stage.inputs)],
            "outs": outputs,
        }
    stages["evaluate"]["metrics"] = _listed([artifacts.METRICS])
    notice = f"# Made from the stages' contracts by `{_COMMAND} write-dvc-yaml`.\n"
    return notice + yaml.safe_dump({"stages": stages, "plots": _listed([artifacts.PLOTS])}, sort_keys=False)


def _listed(files: Iterable[Artifact]) -> list[str]:
    """A stage's working files are listed as their folder, such as stages/split."""
    return list(dict.fromkeys(Path(ROOT, *Path(file.name).parts[:2]).as_posix() for file in files))


def _settings_file(stage: Stage) -> Path:
    return _SETTINGS / f"{stage.name}.json"


def main() -> None:
    """Run the stage that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["write-dvc-yaml", "configure", *ENSEMBLE.names])
    name = parser.parse_args().stage
    with short_errors():
        if name == "write-dvc-yaml":
            write_bytes(Path("dvc.yaml"), pipeline_file().encode())
            write_bytes(PARAMETERS, parameters_file(composed_parameters()).encode())
        elif name == "configure":
            configure()
        else:
            run_stage(ENSEMBLE.stage(name))


if __name__ == "__main__":
    main()
