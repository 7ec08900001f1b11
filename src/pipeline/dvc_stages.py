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
from . import layout
from .composing import load_config, resolved
from .config import check_config
from .plan import STAGES, Stage
from .reporting.summary import print_summary
from .tracking.logbook import tracked_run

ROOT = Path("outputs/dvc")
PARAMETERS = Path("params.yaml")

_COMMAND = "python -m echochess.pipeline.dvc_stages"
_WHOLE_CONFIG = ROOT / "settings/all.json"
_SHARED_CODE = ["src/game", "src/data", "src/features", "src/models", "src/ensemble", "src/bundle"]


def configure() -> None:
    """`dvc exp run` composes the config into params.yaml itself. While that is empty, conf/ is the source."""
    values = yaml.safe_load(PARAMETERS.read_bytes())
    settings = (resolved(DictConfig(values)) if values else load_config()).model_dump(mode="json")
    write_json(_WHOLE_CONFIG, settings)
    for stage in STAGES:
        own = {key: settings[key] for key in stage.settings}
        if "data" in own and own["data"]["path"]:
            with Path(own["data"]["path"]).expanduser().open("rb") as file:
                own["file_hash"] = hashlib.file_digest(file, "sha256").hexdigest()
        write_json(_settings_file(stage), own)


def run_stage(stage: Stage) -> None:
    config = check_config(read_json(_WHOLE_CONFIG))
    if stage is not STAGES[-1]:
        stage.run(config, ROOT)
        return
    with tracked_run(config):
        stage.run(config, ROOT)
    print_summary(read_json(ROOT / layout.REPORT), ROOT, config.tracking.uri)


def _settings_file(stage: Stage) -> Path:
    return ROOT / f"settings/{stage.name}.json"


def pipeline_file() -> str:
    """The text of dvc.yaml."""
    stages: dict[str, Any] = {
        "configure": {
            "cmd": f"{_COMMAND} configure",
            "deps": ["conf", "data", PARAMETERS.name, "src/pipeline/config.py", "src/pipeline/plan.py"],
            "outs": [_WHOLE_CONFIG.parent.as_posix()],
        }
    }
    for stage in STAGES:
        code = stage.function.__module__.replace("echochess", "src").replace(".", "/") + ".py"
        reporting = ["src/pipeline/reporting"] if {layout.PLOTS, layout.REPORT} & {*stage.outputs} else []
        inputs = [_settings_file(stage), *(ROOT / name for name in stage.inputs)]
        stages[stage.name] = {
            "cmd": f"{_COMMAND} {stage.name}",
            "deps": [code, *_SHARED_CODE, *reporting, *(path.as_posix() for path in inputs)],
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
