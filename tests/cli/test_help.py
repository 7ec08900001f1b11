from typer.main import get_command

from echochess.cli.main import application
from tests.support import python


def leaves(command):
    inner = getattr(command, "commands", None)
    return [leaf for each in inner.values() for leaf in leaves(each)] if inner else [command]


def test_every_command_and_flag_is_explained():
    commands = leaves(get_command(application()))
    assert len(commands) > 15
    assert all(command.help and all(parameter.help for parameter in command.params) for command in commands)


def test_help_loads_no_heavy_library():
    code = (
        "import sys; sys.modules['gymnasium'] = None;"  # an extra, which is imported for our environment's sake
        "from echochess.cli.main import main; main(['--help']); main(['chess', 'match', '-h']);"
        "print({'numpy', 'numba', 'torch', 'mlflow', 'chess'} & set(sys.modules), end='')"
    )
    assert python("-c", code).stdout.endswith("set()")
