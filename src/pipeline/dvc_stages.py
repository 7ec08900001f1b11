"""Runs the stages one by one for DVC: `python -m echochess.pipeline.dvc_stages NAME`.

DVC doesn't compose Hydra's config. So a first stage, `configure`, does, and writes for each later stage a file
with only the settings that it uses. An edit in conf/ then reruns just the stages whose file changed.
"""

import argparse
import hashlib
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig

from ..exits import short_errors
from ..files import read_json, write_bytes, write_json
from ..progress import say
from . import layout
from .composing import load_config, resolved
from .config import Config
from .plan import STAGES, Stage

ROOT = Path("outputs/dvc")
PARAMETERS = Path("params.yaml")

_COMMAND = "python -m echochess.pipeline.dvc_stages"
_SETTINGS = ROOT / "settings"
_SHARED_CODE = [
    "src/game",
    "src/data",
    "src/features",
    "src/models",
    "src/ensemble",
    "src/bundle",
    "src/pipeline/stages",
]
_OWN_CODE = {
    "train": ["src/pipeline/search.py"],
    "evaluate": ["src/pipeline/race.py"],
    "plot": ["src/pipeline/reporting"],
    "publish": ["src/pipeline/reporting", "src/pipeline/tracking"],
}


def configure() -> None:
    """`dvc exp run` composes the config into params.yaml itself. While that is empty, conf/ is the source."""
    values = yaml.safe_load(PARAMETERS.read_bytes())
    config = resolved(DictConfig(values)) if values else load_config()
    if values:
        say(f"Using {PARAMETERS}, which overrides conf/. To go back to conf/: git checkout {PARAMETERS}")
    if config.data.path and not Path(config.data.path).resolve().is_relative_to(Path("data").resolve()):
        say(f"Warning: {config.data.path} is outside data/, so DVC won't notice when it changes.")
    for stage in STAGES:
        record: dict[str, Any] = {"settings": config.model_dump(mode="json", include=set(stage.settings))}
        if "data" in stage.settings and config.data.path:
            with Path(config.data.path).expanduser().open("rb") as file:
                record["file_hash"] = hashlib.file_digest(file, "sha256").hexdigest()
        write_json(_settings_file(stage), record)


def run_stage(stage: Stage) -> None:
    config = Config.part(read_json(_settings_file(stage))["settings"])
    if stage is not STAGES[-1]:
        stage.run(config, ROOT)
        return

    from .reporting.summary import print_summary
    from .tracking.logbook import tracked_run

    with tracked_run(config):
        stage.run(config, ROOT)
    print_summary(read_json(ROOT / layout.REPORT), ROOT, config.tracking.uri)


def _settings_file(stage: Stage) -> Path:
    return _SETTINGS / f"{stage.name}.json"


def pipeline_file() -> str:
    """The text of dvc.yaml."""
    stages: dict[str, Any] = {
        "configure": {
            "cmd": f"{_COMMAND} configure",
            "deps": ["conf", "data", PARAMETERS.name, "src/pipeline/config.py", "src/pipeline/plan.py"],
            "outs": [_SETTINGS.as_posix()],
        }
    }
    for stage in STAGES:
        inputs = [_settings_file(stage), *(ROOT / name for name in stage.inputs)]
        stages[stage.name] = {
            "cmd": f"{_COMMAND} {stage.name}",
            "deps": [*_SHARED_CODE, *_OWN_CODE.get(stage.name, []), *(path.as_posix() for path in inputs)],
            "outs": [(ROOT / name).as_posix() for name in stage.outputs],
        }
    shown = {"metrics": [(ROOT / layout.METRICS).as_posix()], "plots": [(ROOT / layout.PLOTS).as_posix()]}
    notice = f"# Made from src/pipeline/plan.py by `{_COMMAND} write-dvc-yaml`.\n"
    return notice + yaml.safe_dump({"stages": stages, **shown}, sort_keys=False)


def main() -> None:
    by_name = {stage.name: stage for stage in STAGES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["write-dvc-yaml", "configure", *by_name])
    name = parser.parse_args().stage
    with short_errors():
        if name == "write-dvc-yaml":
            write_bytes(Path("dvc.yaml"), pipeline_file().encode())
        elif name == "configure":
            configure()
        else:
            run_stage(by_name[name])


if __name__ == "__main__":
    main()
