"""Keeps finished work under a key made from its inputs, so that nothing is paid for twice.

Each piece of work leaves a receipt with its key and the checksums of its files. In the run's folder, the receipt lets
a resumed run skip the work. In the cache, beside copies of the files, it lets any other run do so.
"""

import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

from ...runtime.exits import describe
from ...runtime.files import file_digest, read_json, replacing, write_json
from ...runtime.progress import say
from ..config.sections import CacheSettings
from .artifact import Artifact
from .reads import Reads, is_unchanged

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
    reads: Reads  # what a user's code read


class Work(NamedTuple):
    """A stage or a member, as the cache sees it."""

    key: str
    root: Path
    outputs: Sequence[Artifact]
    receipt: Path

    def files(self) -> list[Path]:
        """Return those of its outputs that are there now."""
        return [path for artifact in self.outputs for path in artifact.contents(self.root)]

    def checksums(self) -> dict[str, str]:
        """Return the checksum of each of its `files`."""
        return {path.relative_to(self.root).as_posix(): file_digest(path) for path in self.files()}


@dataclass(frozen=True)
class Cache:
    """Runs may share it, and be killed at any time: an entry appears and goes by a rename, and is checked on use."""

    folder: Path | None  # None keeps only the receipts in the run's own folder
    max_bytes: float

    @classmethod
    def of(cls, settings: CacheSettings) -> Self:
        """Open the cache that the config asks for."""
        return cls(Path(settings.dir).expanduser() if settings.enabled else None, settings.max_gb * 2**30)

    def recall(self, work: Work) -> list[str] | None:
        """Put the work's outputs in place, and return its messages. None if it has still to be done."""
        receipt = _verified(work.receipt, work) or self._restore(work)
        return [text.replace(_ROOT, str(work.root)) for text in receipt.messages] if receipt else None

    def keep(self, work: Work, messages: Iterable[str] = (), reads: Reads | None = None) -> None:
        """Record work that has just been done."""
        said = [text.replace(f"{work.root}/", f"{_ROOT}/") for text in messages]
        receipt = Receipt(work.key, work.checksums(), said, reads or {})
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


def _verified(path: Path, work: Work) -> Receipt | None:
    with suppress(OSError, ValueError, TypeError):  # missing or damaged
        receipt = Receipt(**read_json(path))
        if receipt.key == work.key and receipt.checksums == work.checksums() and is_unchanged(receipt.reads):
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
