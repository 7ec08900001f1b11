"""Everything in released.yaml must keep working."""

import inspect
from pathlib import Path
from pkgutil import resolve_name

import pytest
import yaml
from omegaconf import OmegaConf
from typer.main import get_command

from echochess.cli.main import application
from echochess.game.presets import config_files
from echochess.pipeline.config.composing import compose
from echochess.pipeline.config.schema import flat
from echochess.serving.app import create_app
from tests.support import python

RELEASED = yaml.safe_load(Path(__file__).with_name("released.yaml").read_text())


@pytest.mark.parametrize(("name", "flags"), RELEASED["commands"].items())
def test_a_command_keeps_its_flags_and_explains_each(name, flags):
    command = get_command(application())
    for word in name.split():
        command = command.commands[word]
    assert set(flags.split()) <= {flag for parameter in command.params for flag in parameter.opts}
    assert all(parameter.help for parameter in command.params)


@pytest.mark.parametrize(("name", "parameters"), RELEASED["signatures"].items())
def test_a_call_keeps_its_arguments_and_new_ones_are_optional(name, parameters):
    now, released = inspect.signature(resolve_name(name)).parameters, parameters.split()
    in_order = [each for each in released if now[each].kind != inspect.Parameter.VAR_KEYWORD]  # **kwargs is always last
    assert list(now)[: len(in_order)] == in_order
    assert all(now[added].default is not inspect.Parameter.empty for added in now.keys() - released)


@pytest.mark.parametrize(("module", "names"), RELEASED["names"].items())
def test_a_module_keeps_its_names(module, names):
    assert [name for name in names.split() if not hasattr(resolve_name(module), name)] == []


def test_compare_keeps_its_columns_in_order(smoke, cli):
    released = RELEASED["compare_columns"].split()
    assert list(cli("compare", "--tracking-uri", smoke.uri).rows[0])[: len(released)] == released


def test_config_keys_files_and_targets():
    assert set(RELEASED["config_keys"].split()) <= flat(OmegaConf.to_container(compose())).keys()
    assert all(set(names.split()) <= config_files(group).keys() for group, names in RELEASED["config_files"].items())
    assert all(map(inspect.isclass, map(resolve_name, RELEASED["targets"])))


def test_routes(bundle):
    paths = create_app(bundle, Path("game.db")).openapi()["paths"]
    assert set(RELEASED["routes"]) <= {f"{method.upper()} {path}" for path in paths for method in paths[path]}


def test_report_keys(smoke):
    for place, keys in RELEASED["report_keys"].items():
        section = smoke.report
        for key in filter(None, place.split(".")):
            section = section[int(key) if key.isdecimal() else key]
        assert set(keys.split()) <= section.keys()


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from echochess.cli.main import main; main(['--help']); main(['chess', 'match', '-h']);"
        "print({'numpy', 'numba', 'torch', 'mlflow', 'chess'} & set(sys.modules), end='')"
    )
    assert python("-c", code).stdout.endswith("set()")
