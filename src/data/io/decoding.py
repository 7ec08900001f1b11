"""Opens a user's file, folder or zip. xopen decompresses each file, and chardet names its encoding."""

import codecs
import os
import re
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import chardet
from xopen import xopen

from ...errors import DataError
from ...runtime.progress import say

MAX_LINE_LENGTH = 65_536
MAX_LINES = 20_000_000
MAX_UNPACKED_BYTES = 2 * 2**30

WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
ZIP_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"

_BLOCK = 2**20
_EVIDENCE_BYTES = 256 * 2**20  # the first letter that is not ASCII may come very late
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$")
_OPENING_BYTES = 16_384
# What operating systems, Excel and Spark leave in a folder, such as .DS_Store and _SUCCESS.
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX|_(SUCCESS|committed|started|temporary|metadata|common_metadata))")


@dataclass
class Tally:
    """Counts the bytes and lines read so far. The size limits apply to all the files of a folder or a zip together."""

    size: int = 0
    lines: int = 0

    def add(self, size: int = 0, lines: int = 0) -> None:
        """Add to the counts, and raise `DataError` if either passes its limit."""
        self.size += size
        self.lines += lines
        check_size(self.size, MAX_UNPACKED_BYTES)
        if self.lines > MAX_LINES:
            raise DataError(f"longer than the limit of {MAX_LINES:,} rows; split the file")


@dataclass(frozen=True)
class Part:
    """One input file, possibly compressed. It may be a temporary copy that is deleted when the next file is yielded."""

    name: str  # within its folder or zip; "" for a file on its own
    path: Path
    tally: Tally

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """Open the file's decompressed content."""
        descriptor = os.open(self.path, os.O_RDONLY)  # given a name, xopen would go by its suffix
        with readable("file"), os.fdopen(descriptor, "rb") as file, xopen(file, "rb", threads=0) as stream:
            yield stream

    def start(self, size: int) -> bytes:
        """Return the first `size` bytes of the decompressed content."""
        with self.unpacked() as stream:
            return stream.read(size)

    def encoding(self, candidates: Sequence[str] = WESTERN, sample: bytes | None = None) -> str:
        """Return which of the `candidates` the file is encoded in, judging by `sample` or else by the whole file."""
        if self.start(3) == codecs.BOM_UTF8:  # for one stray byte, chardet would overrule this mark and garble the rest
            return "utf-8"
        evidence = self.start(_EVIDENCE_BYTES) if sample is None else sample
        found = chardet.detect(evidence, max_bytes=_EVIDENCE_BYTES, include_encodings=candidates)
        if found["encoding"] is None:
            raise DataError(f"this is not text ({found['mime_type']}); save or export it as text in UTF-8, such as CSV")
        return found["encoding"]

    def opening(self, encoding: str) -> str:
        """Return the file's first few thousand characters, for detecting its format."""
        return self.start(_OPENING_BYTES).decode(encoding, "replace").removeprefix("\ufeff")

    def lines(self, encoding: str, longest: int = MAX_LINE_LENGTH) -> Iterator[str]:
        """Yield the file's lines, each with its line feed. A line of over `longest` characters raises `DataError`."""
        with self.unpacked() as stream, TextIOWrapper(stream, encoding, errors="replace") as text:
            for number, line in enumerate(iter(partial(text.readline, longest + 2), ""), start=1):
                if len(line) > longest + 1:
                    raise DataError(f"line {number} is longer than the limit of {longest:,} characters")
                yield line.removeprefix("\ufeff")  # joined files have byte-order marks inside

    def measure(self) -> None:
        """Count the file's bytes and lines towards the size limits, to refuse an oversized file before parsing it."""
        with self.unpacked() as stream:
            while block := stream.read(_BLOCK):
                self.tally.add(len(block), max(block.count(b"\n"), block.count(b"\r")))


def parts_of(source: str | Path, suffixes: Sequence[str]) -> Iterator[Part]:
    """Yield the input files at `source`: the file itself, or those in a folder or zip that match `suffixes`.

    A `source` of `-` means standard input.
    """
    tally = Tally()
    with _on_disk(source) as root:
        for name in _files_in(root, suffixes) if root.is_dir() else [""]:
            with _seekable(Part(name, root / name, tally)) as part:
                yield from _unzipped(part, suffixes) if part.start(4) == ZIP_MAGIC else [part]


def read_text(source: str | Path, suffixes: Sequence[str]) -> str:
    """Return the decoded text of a small file, such as a campaign's YAML plan."""
    return "".join(line for part in parts_of(source, suffixes) for line in part.lines(part.encoding(), _BLOCK))


@contextmanager
def readable(kind: str) -> Iterator[None]:
    """Re-raise errors from the block as a `DataError` that says the file is damaged. `kind` names the file's type.

    Libraries raise almost any type of exception on damaged input.
    """
    try:
        yield
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"not a readable {kind}: it is damaged or cut short ({error})") from error


@contextmanager
def naming(source: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any `DataError` that the block raises."""
    try:
        yield
    except DataError as error:
        if not source:
            raise
        raise DataError(f"{'standard input' if source == '-' else source}: {error}") from error


def check_size(size: int, limit: int) -> None:
    """Raise `DataError` if `size` is above `limit`. Both are in bytes."""
    if size > limit:
        raise DataError(f"larger than the limit of {limit // 2**20:,} MB unpacked; split the file")


@contextmanager
def _on_disk(source: str | Path) -> Iterator[Path]:
    """Yield a path that can be read more than once. Standard input or a pipe is first copied to a temporary file."""
    if source != "-" and not Path(source).exists():
        raise DataError("can't be opened: No such file or directory")
    if source != "-" and (Path(source).is_file() or Path(source).is_dir()):
        yield Path(source)
        return
    opened = nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb")  # noqa: SIM115
    with opened as pipe, _copied(pipe) as path:
        yield path


@contextmanager
def _seekable(part: Part) -> Iterator[Part]:
    """Yield `part`, first decompressing it to a temporary file if it is a compressed zip or Parquet file.

    Those formats need random access, which a compressed stream doesn't offer.
    """
    with part.path.open("rb") as file:
        is_compressed = file.read(4) != part.start(4)
    if is_compressed and part.start(4) in (ZIP_MAGIC, PARQUET_MAGIC):
        with part.unpacked() as stream, _copied(stream) as path:
            yield Part(part.name, path, part.tally)
    else:
        yield part


@contextmanager
def _copied(stream: IO[bytes]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "input")
        with path.open("wb") as copy:
            while block := stream.read(_BLOCK):
                copy.write(block)
                check_size(copy.tell(), MAX_UNPACKED_BYTES)
        yield path


def _unzipped(part: Part, suffixes: Sequence[str]) -> Iterator[Part]:
    """Yield the files in a zip. An Excel workbook is a zip too, and is yielded whole."""
    with readable("Excel workbook or zip file"), zipfile.ZipFile(part.path) as archive, TemporaryDirectory() as folder:
        if "[Content_Types].xml" in archive.namelist():
            yield part
            return
        check_size(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_BYTES)
        if len(set(archive.namelist())) < len(archive.namelist()):
            raise DataError("the zip holds two files of the same name; keep one")
        archive.extractall(folder)
        for name in _files_in(Path(folder), suffixes):
            yield Part(Path(part.name, name).as_posix(), Path(folder, name), part.tally)


def _files_in(folder: Path, suffixes: Sequence[str]) -> list[str]:
    """List a folder's files that end in one of `suffixes`, skipping hidden ones. A lone file may have any suffix."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    visible = sorted(name for name in names if not _HIDDEN.search(name))
    wanted = [name for name in visible if len(visible) == 1 or _PACKED.sub("", name.lower()).endswith(tuple(suffixes))]
    if not wanted:
        raise DataError(f"it has no {' or '.join(suffixes)} files")
    if copies := {_PACKED.sub("", name) for name in wanted if _PACKED.search(name)}.intersection(wanted):
        raise DataError(f"it has both {min(copies)} and a compressed copy of that file; keep one")
    if others := sorted({*visible} - {*wanted}):
        say(f"Left out {len(others):,} files of other kinds, such as {others[0]}")
    return wanted
