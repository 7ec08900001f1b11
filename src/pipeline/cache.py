"""Keeps finished work under a key made from its inputs, so that nothing is paid for twice.

Each piece of work leaves a receipt with its key and the checksums of its files. In the run's folder, the receipt lets
a resumed run skip the work. In the cache, beside copies of the files, it lets any other run do so.
"""

import hashlib
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from .. import IMPORTED_AT
from ..exits import describe
from ..files import digest, read_json, replacing, write_json
from ..lineage import lineage_of, source_file
from ..progress import say
from .files import Place

# These only carry settings and files about. What they import is not the work's code.
PLUMBING = tuple(f"{__package__}.{name}" for name in ("cache", "config", "handoffs", "stage"))

_RECEIPT = "receipt.json"
_ENTRY = "[0-9a-f]" * 64
_ABANDONED_AFTER_SECONDS = 3600
_ROOT = "<root>"


@dataclass(frozen=True)
class Receipt:
    """The proof that some work was done, and what it said meanwhile."""

    key: str
    checksums: dict[str, str]  # by path from the work's root
    messages: list[str]


class Work(NamedTuple):
    """A stage or a member."""

    key: str
    root: Path
    outputs: Sequence[Place]
    receipt: Path

    def files(self) -> list[Path]:
        """Those of its outputs that are there now."""
        return [path for place in self.outputs for path in place.contents(self.root)]

    def checksums(self) -> dict[str, str]:
        """Of `files`."""
        return {path.relative_to(self.root).as_posix(): file_digest(path) for path in self.files()}


@dataclass(frozen=True)
class Cache:
    """Runs may share it, and be killed at any time: an entry appears and goes by a rename, and is checked on use."""

    folder: Path | None  # None keeps only the receipts in the run's own folder
    max_bytes: float

    def recall(self, work: Work) -> list[str] | None:
        """Put the work's outputs in place, and return its messages. None if it has still to be done."""
        receipt = _verified(work.receipt, work) or self._restore(work)
        return [text.replace(_ROOT, str(work.root)) for text in receipt.messages] if receipt else None

    def keep(self, work: Work, messages: Iterable[str] = ()) -> None:
        """Record work that has just been done."""
        receipt = Receipt(work.key, work.checksums(), [text.replace(f"{work.root}/", f"{_ROOT}/") for text in messages])
        write_json(work.receipt, asdict(receipt))
        if self.folder is None or _size(work.files()) > self.max_bytes:
            return
        try:
            _store(work, self.folder)
            _evict(self.folder, self.max_bytes)
        except OSError as error:  # the run itself is unharmed
            say(f"Warning: the cache in {self.folder} can't be written ({describe(error)}).")

    def _restore(self, work: Work) -> Receipt | None:
        if self.folder is None:
            return None
        entry = self.folder / work.key
        if not entry.exists():
            return None
        receipt = _verified(entry / _RECEIPT, work._replace(root=entry))
        if receipt is None:
            _discard(entry)
            return None
        for stale in work.files():
            stale.unlink()
        try:
            for name in receipt.checksums:
                with replacing(work.root / name) as partial:
                    shutil.copyfile(entry / name, partial)
        except FileNotFoundError:  # another run has just evicted it
            return None
        with suppress(OSError):
            (entry / _RECEIPT).touch()
        write_json(work.receipt, asdict(receipt))
        return receipt


def file_digest(path: Path) -> str:
    """SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(modules: Iterable[str]) -> str:
    """Of the source that the modules can reach, and of the installed libraries. New each time if that is unknown."""
    modules = list(modules)
    lineage = lineage_of(modules, PLUMBING)
    # What runs may not be what is on disk: a notebook has no file, and a file may be edited after it is imported.
    if not all(map(source_file, modules)) or any(_is_edited(path) for path in lineage.files.values()):
        return uuid.uuid4().hex
    installed = {name: path.stat().st_mtime_ns for name, path in sorted(lineage.libraries.items())}
    return digest(lineage.digest(), installed, sys.version)


def _is_edited(path: Path) -> bool:
    return IMPORTED_AT < path.stat().st_mtime <= time.time()


def _verified(path: Path, work: Work) -> Receipt | None:
    with suppress(OSError, ValueError, TypeError):  # missing or damaged
        receipt = Receipt(**read_json(path))
        if receipt.key == work.key and receipt.checksums == work.checksums():
            return receipt
    return None


def _store(work: Work, folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    with tempfile.TemporaryDirectory(prefix="draft-entry-", dir=folder) as drafts:
        draft = Path(drafts, work.key)
        draft.mkdir()
        shutil.copyfile(work.receipt, draft / _RECEIPT)
        for path in work.files():
            copy = draft / path.relative_to(work.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        with suppress(OSError):  # another run got there first
            draft.rename(folder / work.key)


def _evict(folder: Path, max_bytes: float) -> None:
    """Drop what killed runs left, and then the entries that were used longest ago."""
    entries = []
    for path in [*folder.glob("draft-entry-*"), *folder.glob(_ENTRY)]:
        with suppress(FileNotFoundError):  # another run is doing the same
            if not path.name.startswith("draft"):
                entries.append(((path / _RECEIPT).stat().st_mtime, _size(path.rglob("*")), path))
            elif time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(path, ignore_errors=True)
    room = max_bytes
    for _, size, entry in sorted(entries, reverse=True):
        room -= size
        if room < 0:
            _discard(entry)


def _discard(entry: Path) -> None:
    with suppress(OSError), tempfile.TemporaryDirectory(prefix="draft-entry-", dir=entry.parent) as bin_folder:
        entry.rename(Path(bin_folder, entry.name))


def _size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())
