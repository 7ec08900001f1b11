"""Artifacts, which are the files of a run, and the handle through which a stage reaches those that it declares."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from ...runtime.files import read_arrays, read_json, write_arrays, write_json
from . import layout

T = TypeVar("T")


class ContractError(Exception):
    """A stage has used a setting or a file that it did not declare."""


@dataclass(frozen=True)
class Artifact:
    """A file, or a folder in which the files that match `patterns` are the run's."""

    name: str
    patterns: tuple[str, ...] = ()

    def contents(self, root: Path) -> list[Path]:
        """Return the files that are there now."""
        path = root / self.name
        matches = [match for pattern in self.patterns for match in path.glob(pattern)]
        return sorted(filter(Path.is_file, matches if self.patterns else [path]))


@dataclass(frozen=True, kw_only=True)
class TypedArtifact(Artifact, Generic[T]):
    """An artifact that holds a value of one type."""

    load: Callable[[Path], T]
    save: Callable[[T, Path], None]


def json_artifact(name: str, kind: type[T]) -> TypedArtifact[T]:
    """Declare an artifact that is held as JSON, and checked against `kind` when it is read."""
    adapter = TypeAdapter(kind)
    return TypedArtifact(
        name,
        load=lambda path: adapter.validate_python(read_json(path)),
        save=lambda value, path: write_json(path, adapter.dump_python(value, mode="json")),
    )


def arrays_artifact(name: str, kind: Callable[..., T]) -> TypedArtifact[T]:
    """Declare an artifact that holds a dataclass or a named tuple of arrays."""

    def save(value: Any, path: Path) -> None:
        write_arrays(path, **{name: getattr(value, name) for name in inspect.signature(kind).parameters})

    return TypedArtifact(name, load=lambda path: kind(**read_arrays(path)), save=save)


class Files:
    """One stage's view of the run's folder."""

    def __init__(self, stage: str, root: Path, inputs: Iterable[Artifact], outputs: Iterable[Artifact]) -> None:
        self.root = root
        self.scratch = root / layout.SCRATCH
        self._stage = stage
        self._outputs = set(outputs)
        self._declared = {*inputs, *self._outputs}

    def path(self, artifact: Artifact) -> Path:
        """Return where a declared input or output is."""
        if artifact not in self._declared:
            raise ContractError(
                f"the {self._stage} stage uses {artifact.name}, which is not among its inputs or outputs"
            )
        return self.root / artifact.name

    def read(self, artifact: TypedArtifact[T]) -> T:
        """Return the value of a declared input."""
        return artifact.load(self.path(artifact))

    def clear(self, folder: Artifact) -> None:
        """Make a declared folder, and remove what an interrupted run left in it."""
        self.path(folder).mkdir(parents=True, exist_ok=True)
        for stale in folder.contents(self.root):
            stale.unlink()

    def write(self, artifact: TypedArtifact[T], value: T) -> None:
        """Store a declared output."""
        if artifact not in self._outputs:
            raise ContractError(f"the {self._stage} stage writes {artifact.name}, which is not among its outputs")
        artifact.save(value, self.path(artifact))
