"""The `echochess` command. Each subcommand imports its libraries when it runs, which keeps start-up short."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from .. import __version__
from ..errors import ConfigError
from ..runtime.exits import short_errors
from ..runtime.plugins import plugins
from ..runtime.startup import collect_rarely
from . import bundles, designs, levels, runs, service
from .overwriting import check_outputs

_COMMANDS = (
    levels.generate,
    levels.solve,
    levels.audit,
    designs.review,
    designs.design,
    designs.campaign,
    designs.show,
    bundles.predict,
    bundles.attempt,
    bundles.evaluate,
    bundles.explain,
    bundles.next_levels,
    runs.compare,
    runs.export,
    runs.promote,
    runs.history,
    runs.rollback,
    runs.reproduce,
    service.serve,
    service.dailies,
    service.export_labels,
    service.export_plays,
    service.warm_up,
)
_FOLLOWING_A_BUNDLE = ("predict", "evaluate", "explain", "next", "compare", "export", "promote", "reproduce", "serve")


class _Program(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with short_errors():
            return super().invoke(ctx)


class _Command(TyperCommand):
    """A subcommand that first checks that its output won't overwrite a file that the user needs.

    It also lets `--features` and `--rules` import a module from the working folder.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {parameter.name for parameter in self.params}
        if "rules" not in options and any(word.partition("=")[0] == "--rules" for word in args):
            is_of_a_bundle = self.name in _FOLLOWING_A_BUNDLE
            why = "takes the rules from the bundle" if is_of_a_bundle else "works only under the standard rules"
            raise ConfigError(f"{self.name} {why}, so it has no --rules")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        given = ctx.params
        check_outputs(ctx.command.name, given)
        if given.get("features") or "." in given.get("rules", ""):  # as `python -m train` finds it
            sys.path.append(str(Path.cwd()))
        return super().invoke(ctx)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Echo Chess levels and models. To train: python -m train"""


def application() -> typer.Typer:
    """Build the Typer application, with the built-in commands and those that plugins add."""
    app = typer.Typer(
        cls=_Program,
        callback=_program,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for command in _COMMANDS:
        app.command("next" if command is bundles.next_levels else None, cls=_Command)(command)
    for name, commands in plugins("commands").items():
        app.add_typer(resolve_name(commands), name=name)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A failure raises `SystemExit`. With no `arguments`, this is the process's entry point."""
    if arguments is None and sys.argv[1:2] != ["serve"]:  # a server's pauses must stay short
        collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        application()(None if arguments is None else list(arguments), prog_name="echochess")
    except SystemExit as stop:
        if stop.code:
            raise
