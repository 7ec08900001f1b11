"""The one way to open a user's file. Libraries do the unpacking and the decoding, by content and not by name."""

import codecs
import io
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, cast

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
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX|_(SUCCESS|committed|started|temporary|metadata|common_metadata))")


@dataclass
class Tally:
    """What has been unpacked so far. The limits are for all the parts of a folder or a zip together."""

    size: int = 0
    lines: int = 0

    def add(self, size: int = 0, lines: int = 0) -> None:
        """Raise `DataError` past a limit."""
        self.size += size
        self.lines += lines
        check_size(self.size, MAX_UNPACKED_BYTES)
        if self.lines > MAX_LINES:
            raise DataError(f"longer than the limit of {MAX_LINES:,} rows; split the file")


@dataclass(frozen=True)
class Part:
    """One file, perhaps compressed. It is open until the next is asked for."""

    name: str  # within its folder or zip; "" for a file on its own
    file: IO[bytes]
    tally: Tally

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """Open its content at the start. Each use gets a stream of its own, since not every decompressor can rewind."""
        # Given a file with a name, xopen would go by its suffix.
        with readable("compressed file"), open(self.file.fileno(), "rb", closefd=False) as nameless:
            nameless.seek(0)
            with xopen(nameless, "rb", threads=0) as stream:
                yield stream

    def start(self, size: int) -> bytes:
        """Return the first bytes of its content."""
        with self.unpacked() as stream:
            return stream.read(size)

    def encoding(self, candidates: Sequence[str] = WESTERN, sample: bytes | None = None) -> str:
        """Return which of `candidates` it is in, judging by `sample`, or else by all of it."""
        if self.start(3) == codecs.BOM_UTF8:  # chardet would overrule the mark for one stray byte
            return "utf-8"
        evidence = self.start(_EVIDENCE_BYTES) if sample is None else sample
        length = len(evidence.rstrip(b"\0\x1a"))  # crashes and DOS leave these at the end
        encoding = chardet.detect(evidence, max_bytes=max(length, 1), include_encodings=candidates)["encoding"]
        if encoding is None:
            raise DataError("this is not text, nor any other format that is read")
        return encoding

    def opening(self, encoding: str) -> str:
        """Return its first few thousand characters, by which a reader can tell the format."""
        return self.start(_OPENING_BYTES).decode(encoding, "replace").removeprefix("\ufeff")

    def lines(self, encoding: str, longest: int = MAX_LINE_LENGTH) -> Iterator[str]:
        """Yield its lines, each with its line feed, and decode them as they are asked for."""
        with self.unpacked() as stream, io.TextIOWrapper(stream, encoding, errors="replace") as text:
            for number, line in enumerate(iter(partial(text.readline, longest + 2), ""), start=1):
                if len(line) > longest + 1:
                    raise too_long(f"line {number}", longest)
                yield line.removeprefix("\ufeff")  # joined files have byte-order marks inside

    def measure(self) -> None:
        """Count its bytes and lines, so that an oversized file is refused before any work is done on it."""
        with self.unpacked() as stream:
            while block := stream.read(_BLOCK):
                self.tally.add(len(block), max(block.count(b"\n"), block.count(b"\r")))


def parts_of(source: str | Path, suffixes: Sequence[str]) -> Iterator[Part]:
    """Yield a file, or those of a folder or a zip that have one of `suffixes`. `-` is standard input."""
    tally = Tally()
    if source == "-" or not Path(source).is_dir():
        yield from _parts_of_file(source, "", suffixes, tally)
        return
    names = [path.relative_to(source).as_posix() for path in Path(source).rglob("*") if path.is_file()]
    for name in _wanted(names, suffixes):
        yield from _parts_of_file(Path(source, name), name, suffixes, tally)


def read_text(source: str | Path, suffixes: Sequence[str]) -> str:
    """Return the whole text of a small file, such as a plan."""
    return "".join(line for part in parts_of(source, suffixes) for line in part.lines(part.encoding(), _BLOCK))


@contextmanager
def readable(kind: str) -> Iterator[None]:
    """Turn any error into a `DataError`, since on damaged input libraries raise nearly every type there is."""
    try:
        yield
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"not a readable {kind}: it is damaged or cut short ({error})") from error


@contextmanager
def naming(source: str | Path) -> Iterator[None]:
    """Put the file's name before each `DataError`."""
    try:
        yield
    except DataError as error:
        if not source:
            raise
        raise DataError(f"{'standard input' if source == '-' else source}: {error}") from error


def check_size(size: int, limit: int) -> None:
    """Raise `DataError` past the limit."""
    if size > limit:
        raise DataError(f"larger than the limit of {limit // 2**20:,} MB unpacked; split the file")


def too_long(where: str, limit: int = MAX_LINE_LENGTH) -> DataError:
    """Return the error for a line or a cell."""
    return DataError(f"{where} is longer than the limit of {limit:,} characters")


def _parts_of_file(source: str | Path, name: str, suffixes: Sequence[str], tally: Tally) -> Iterator[Part]:
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb", buffering=0))
        except OSError as error:
            raise DataError(f"{name and name + ' '}can't be opened: {error.strerror}") from error
        if source == "-" or not file.seekable():
            file = stack.enter_context(_spooled(file))
        part = stack.enter_context(_part(name, file, tally))
        if part.start(4) != ZIP_MAGIC:
            yield part
            return
        with readable("Excel workbook or zip file"):
            archive = stack.enter_context(zipfile.ZipFile(part.file))
        if "[Content_Types].xml" in archive.namelist():  # a workbook
            yield part
            return
        check_size(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_BYTES)
        for inner in _wanted([entry.filename for entry in archive.infolist() if not entry.is_dir()], suffixes):
            with ExitStack() as entry:
                with readable("zip file"):
                    copy = entry.enter_context(_spooled(entry.enter_context(archive.open(inner))))
                yield entry.enter_context(_part(f"{name}/{inner}".lstrip("/"), copy, tally))


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as spool:
        while block := stream.read(_BLOCK):
            spool.write(block)
            check_size(spool.tell(), MAX_UNPACKED_BYTES)
        spool.seek(0)
        yield cast(IO[bytes], spool.raw)  # unbuffered, as `Part.unpacked` moves its position


@contextmanager
def _part(name: str, file: IO[bytes], tally: Tally) -> Iterator[Part]:
    """Zip and Parquet files are read out of order, so compressed ones are unpacked to a copy first."""
    part = Part(name, file, tally)
    is_compressed = file.read(4) != part.start(4)
    with ExitStack() as stack:
        if is_compressed and part.start(4) in (ZIP_MAGIC, PARQUET_MAGIC):
            with part.unpacked() as stream:
                part = Part(name, stack.enter_context(_spooled(stream)), tally)
        yield part


def _wanted(names: list[str], suffixes: Sequence[str]) -> list[str]:
    """Leaves out what operating systems and Spark add, such as .DS_Store, __MACOSX and _SUCCESS."""
    visible = sorted(name for name in names if not _HIDDEN.search(name))
    wanted = [name for name in visible if _PACKED.sub("", name.lower()).endswith(tuple(suffixes))]
    wanted = wanted or [name for name in visible if len(visible) == 1 or not PurePath(name).suffix]
    plain = {name for name in wanted if not _PACKED.search(name)}
    wanted = [name for name in wanted if name in plain or _PACKED.sub("", name) not in plain]
    if not wanted:
        raise DataError(f"it has no {' or '.join(suffixes)} files")
    if others := sorted({*visible} - {*wanted}):
        say(f"Left out {len(others):,} copies and files of other kinds, such as {others[0]}")
    return wanted
