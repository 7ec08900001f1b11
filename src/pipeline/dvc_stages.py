"""Runs the stages one by one for DVC: `python -m echochess.pipeline.dvc_stages NAME`.

DVC doesn't compose Hydra's config. So a first stage, `configure`, does, and writes for each later stage a file
with only the settings that it declares. An edit in conf/ then reruns just the stages whose file changed.
"""

import argparse
from pathlib import Path
from typing import Any

import yaml

from ..runtime.exits import short_errors
from ..runtime.files import digest, read_json, write_bytes, write_json
from ..runtime.progress import say
from ..runtime.source_code import reachable_files
from .config.schema import Config
from .engine import layout
from .engine.fingerprint import PACKAGE_FOLDER
from .engine.stage import Stage, named_modules
from .stages.order import ENSEMBLE

ROOT = Path("outputs/dvc")
PARAMETERS = Path("params.yaml")

_COMMAND = "python -m echochess.pipeline.dvc_stages"
_SETTINGS = ROOT / "settings"
_WHOLE_CONFIG = _SETTINGS / "config.json"
_MIRROR_NOTICE = "# A copy of conf/, for `dvc params diff`. Once it is edited, it overrides conf/. Checksum:"
# These only carry settings and files about. What they import is not a stage's code.
_PLUMBING = [f"{__package__}.{name}" for name in ("artifacts", "config.schema", "engine.cache", "engine.stage")]
# Listed whole: the first three are under every stage, models are loaded by name, and the others hold data files.
_FOLDERS = ("game", "runtime", "pipeline/engine", "models", "pipeline/reporting", "data/test_sets")
_PLAYING = "src/models/player/playing.py"  # scoring imports it, and needs no other file of that folder


def configure() -> None:
    """Take the config from params.yaml if a person or `dvc exp run` has changed that, and else from conf/."""
    from omegaconf import DictConfig

    from .config.composing import explained_config_errors, resolved

    text = PARAMETERS.read_text("utf-8")
    values = yaml.safe_load(text)
    from_conf = composed_parameters()
    if not values or values == from_conf or text == parameters_file(values):
        values = from_conf
        write_bytes(PARAMETERS, parameters_file(values).encode())
    else:
        say(f"Using {PARAMETERS}, which overrides conf/. To go back to conf/: git checkout {PARAMETERS}")
    with explained_config_errors(()):
        config = resolved(DictConfig(values))

    if config.data.path and not Path(config.data.path).resolve().is_relative_to(Path("data").resolve()):
        say(f"Warning: {config.data.path} is outside data/, so DVC won't notice when it changes.")
    if Path("src").resolve() != PACKAGE_FOLDER.resolve():
        say(f"Warning: this environment runs the code in {PACKAGE_FOLDER}, not the code in this folder's src/.")
    for path in reachable_files(named_modules(config)).values():
        if not path.is_relative_to(PACKAGE_FOLDER):
            say(f"Warning: {path} is outside src/, so DVC won't notice when it changes.")
    write_json(_WHOLE_CONFIG, config.model_dump(mode="json"))
    for stage in ENSEMBLE.stages():
        write_json(_settings_file(stage), stage.setting_values(config))


def composed_parameters() -> Any:
    """Return what conf/ gives with no overrides."""
    from omegaconf import OmegaConf

    from .config.composing import compose, explained_config_errors

    with explained_config_errors(()):
        return OmegaConf.to_container(compose())


def parameters_file(values: Any) -> str:
    """Return the text of a params.yaml that only mirrors conf/."""
    body = yaml.safe_dump(values, sort_keys=False)
    return f"{_MIRROR_NOTICE} {digest(body)[:12]}\n{body}"


def run_stage(stage: Stage) -> None:
    """Check only the sections that the stage uses, since checking the members imports their libraries."""
    values = read_json(_WHOLE_CONFIG)
    if stage.settings != "all":
        sections = {key.partition(".")[0] for key in (*stage.settings, *stage.resources, "cache")}
        stage.run(Config.part({name: values[name] for name in sections}), ROOT)
        return

    from .runner import announced
    from .tracking.run_logging import tracked_run

    config = Config.model_validate(values)
    with tracked_run(config, ENSEMBLE.role):
        stage.run(config, ROOT)
    announced(config, ROOT)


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
        inputs = [_settings_file(stage), *(ROOT / artifact.name for artifact in stage.inputs)]
        outputs = [(ROOT / artifact.name).as_posix() for artifact in stage.outputs]
        stages[stage.name] = {
            "cmd": f"{_COMMAND} {stage.name}",
            "deps": [*_code_of(stage), *(path.as_posix() for path in inputs)],
            "outs": [path for path in outputs if not path.endswith(layout.DVC_METRICS)],
        }
    stages["evaluate"]["metrics"] = [(ROOT / layout.DVC_METRICS).as_posix()]
    notice = f"# Made from the stages' contracts by `{_COMMAND} write-dvc-yaml`.\n"
    return notice + yaml.safe_dump({"stages": stages, "plots": [(ROOT / layout.PLOTS).as_posix()]}, sort_keys=False)


def _settings_file(stage: Stage) -> Path:
    return _SETTINGS / f"{stage.name}.json"


def _code_of(stage: Stage) -> list[str]:
    files = reachable_files([stage.function.__module__], _PLUMBING).values()
    paths = [f"src/{file.relative_to(PACKAGE_FOLDER).as_posix()}" for file in files if file.name != "__init__.py"]
    return sorted({_listed_as(path) for path in paths})


def _listed_as(path: str) -> str:
    for folder in _FOLDERS:
        if path.startswith(f"src/{folder}/") and path != _PLAYING:
            return f"src/{folder}"
    return path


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
