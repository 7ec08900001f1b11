"""Reads and writes the zip file of an exported model (a bundle), with size limits, checksums and a format version.

It is read in memory: nothing is unpacked to disk, and nothing in it is run as code.
"""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..errors import BundleError
from ..runtime.files import replacing

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 4 * 2**20
MAX_MODEL_BYTES = 2**30  # all files together, unpacked

_KIND_KEY = "study"  # Echo Chess bundles have none


class Kind(NamedTuple):
    """A type of exported model, such as Echo Chess or chess, with the newest format version that this release reads."""

    marker: str | None  # the value that identifies this kind in a manifest
    noun: str  # for messages, such as "a chess model"
    version: int  # the newest format that this release reads, and the one that it writes


def checksum(content: bytes) -> str:
    """Return the SHA-256 of some bytes."""
    return hashlib.sha256(content).hexdigest()


def write_archive(path: Path, kind: Kind, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write a bundle's zip file. The kind, the format version and each file's checksum are added to the manifest."""
    marker = {_KIND_KEY: kind.marker} if kind.marker else {}
    checksums = {name: checksum(content) for name, content in files.items()}
    fields = {**marker, "format_version": kind.version, **manifest, "checksums": checksums}
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, json.dumps(fields, indent=2))
        for name, content in files.items():
            archive.writestr(name, content)


class Archive:
    """Reads the manifest and the files of an exported model's open zip, enforcing size limits and checksums."""

    def __init__(self, entries: zipfile.ZipFile) -> None:
        self._entries = entries
        self._room = MAX_MODEL_BYTES
        self.manifest: dict[str, Any] = json.loads(self._entry(MANIFEST, MAX_MANIFEST_BYTES))
        version = self.manifest.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise BundleError("the manifest has no valid format_version")

    def read(self, name: str, sha256: str | None = None) -> bytes:
        """Return one file's bytes. Raise `BundleError` if they don't match `sha256` or a checksum in the manifest."""
        content = self._entry(name, self._room)
        self._room -= len(content)
        listed = self.manifest.get("checksums", {}).get(name)
        expected = {sha256, listed} - {None}
        if expected - {checksum(content)}:
            raise BundleError(f"the checksum of {name} is wrong; it was damaged or replaced")
        return content

    def require(self, kind: Kind) -> None:
        """Raise `BundleError` if the bundle is not of this `kind`, or its format is too new for this release."""
        if (marker := self.manifest.get(_KIND_KEY)) != kind.marker:
            found = f"a {marker} model" if marker else "an Echo Chess bundle"
            raise BundleError(f"this is {found}, not {kind.noun}")
        if (version := self.manifest["format_version"]) > kind.version:
            raise BundleError(
                f"format version {version} is newer than this release reads ({kind.version}); "
                "a newer release made it, so upgrade echochess"
            )

    def verify(self) -> None:
        """Check the whole zip by reading every file in it. A damaged or missing file raises an error."""
        for name in {*self._entries.namelist(), *self.manifest.get("checksums", ())} - {MANIFEST}:
            self.read(name)

    def _entry(self, name: str, limit: int) -> bytes:
        if name not in self._entries.namelist():
            raise BundleError(f"{name} is missing from the zip")
        size = self._entries.getinfo(name).file_size
        if size > limit:
            raise BundleError(f"{name} unpacks to more than the limit of {limit // 2**20:,} MB")
        with self._entries.open(name) as entry:
            return entry.read(size + 1)


@contextmanager
def open_archive(path: str | Path, kind: Kind | None = None) -> Iterator[Archive]:
    """Open a bundle's zip file. Any fault inside the `with` block becomes a `BundleError` that names the file."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise BundleError(f"{path}: can't be opened: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as entries:
            archive = Archive(entries)
            if kind:
                archive.require(kind)
            yield archive
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its top level"
        raise BundleError(f"{path}: the manifest is damaged at {place}: {fault['msg']}") from error
    except ImportError:
        raise
    except Exception as error:  # zipfile, json and the model runtimes raise a dozen types on damaged input
        raise BundleError(f"{path}: damaged, or not {kind.noun if kind else 'a bundle'} ({error})") from error
