"""Typed files in a run's folder, and the handle through which a stage reaches the ones that it has declared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from ..files import read_arrays, read_json, write_arrays, write_json
from . import layout

T = TypeVar("T")


class ContractError(Exception):
    """A stage has used a setting or a file that it did not declare."""


@dataclass(frozen=True)
class Place:
    """A file, or a folder in which the files that match `patterns` are the run's."""

    name: str
    patterns: tuple[str, ...] = ()

    def contents(self, root: Path) -> list[Path]:
        """The files that are there now."""
        path = root / self.name
        matches = [match for pattern in self.patterns for match in path.glob(pattern)]
        return sorted(filter(Path.is_file, matches if self.patterns else [path]))


@dataclass(frozen=True, kw_only=True)
class Handoff(Place, Generic[T]):
    """A place that holds a value of one type."""

    load: Callable[[Path], T]
    save: Callable[[T, Path], None]


def json_handoff(name: str, kind: type[T]) -> Handoff[T]:
    """Held as JSON, and checked against `kind` when it is read."""
    adapter = TypeAdapter(kind)
    return Handoff(
        name,
        load=lambda path: adapter.validate_python(read_json(path)),
        save=lambda value, path: write_json(path, adapter.dump_python(value, mode="json")),
    )


def arrays_handoff(name: str, kind: Callable[..., T]) -> Handoff[T]:
    """A dataclass or a named tuple whose fields are arrays."""

    def save(value: Any, path: Path) -> None:
        write_arrays(path, **(value._asdict() if hasattr(value, "_asdict") else vars(value)))

    return Handoff(name, load=lambda path: kind(**read_arrays(path)), save=save)


class Files:
    """One stage's view of the run's folder."""

    def __init__(self, stage: str, root: Path, inputs: Iterable[Place], outputs: Iterable[Place]) -> None:
        self.root = root
        self.scratch = root / layout.SCRATCH
        self._stage = stage
        self._outputs = set(outputs)
        self._declared = {*inputs, *self._outputs}

    def path(self, place: Place) -> Path:
        """Where a declared input or output is."""
        if place not in self._declared:
            raise ContractError(f"the {self._stage} stage uses {place.name}, which is not among its inputs or outputs")
        return self.root / place.name

    def read(self, handoff: Handoff[T]) -> T:
        """The value of a declared input."""
        return handoff.load(self.path(handoff))

    def write(self, handoff: Handoff[T], value: T) -> None:
        """Store a declared output."""
        if handoff not in self._outputs:
            raise ContractError(f"the {self._stage} stage writes {handoff.name}, which is not among its outputs")
        handoff.save(value, self.path(handoff))
