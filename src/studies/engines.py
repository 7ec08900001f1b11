"""Runs an external chess or Xiangqi engine as a subprocess, and talks to it in UCI or UCCI (UCI's Xiangqi dialect)."""

import os
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import ConfigError, EchoChessError

_GREETING_SECONDS = 10


class EngineDiedError(EchoChessError):
    """The engine's process ended before it had answered."""


def find_program(name: str | Path) -> str | None:
    """Return a program's path from PATH or /usr/games, where Debian installs engines, or None if it isn't found."""
    return shutil.which(str(name), path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/games")


class EngineProcess:
    """A running UCI or UCCI engine subprocess. `greeting` holds its start-up lines, which give its name and options.

    python-chess can do this too, but its event loop takes twice as long as a shallow search.
    """

    def __init__(self, path: str, protocol: str) -> None:
        self._path = path
        self._process: Any = subprocess.Popen(
            [path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace", bufsize=1
        )
        patience = threading.Timer(_GREETING_SECONDS, self._process.kill)
        patience.start()
        try:
            self.greeting = self.ask(protocol, f"{protocol}ok")
        except EngineDiedError as error:
            self.close()
            raise ConfigError(f"{path} does not answer as a {protocol.upper()} engine") from error
        finally:
            patience.cancel()

    def ask(self, commands: str, last_answer: str) -> list[str]:
        """Send commands to the engine, and return its output lines through the first that starts with `last_answer`."""
        lines = []
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{commands}\n")
        for line in self._process.stdout:
            lines.append(line)
            if line.startswith(last_answer):
                return lines
        raise EngineDiedError(f"{self._path} stopped without answering")

    def close(self) -> None:
        """Ends the process."""
        self._process.kill()
        self._process.communicate()
