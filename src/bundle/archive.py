"""The zip file. It is read in memory: nothing is unpacked to disk, and nothing in it is run as code."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from ..errors import BundleError
from ..files import replacing
from .manifest import FORMAT_VERSION, Manifest

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 4 * 2**20
MAX_MODEL_BYTES = 2**30  # all members together, unpacked


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_archive(path: Path, manifest: Manifest, graphs: Sequence[bytes]) -> None:
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for member, graph in zip(manifest.members, graphs, strict=True):
            archive.writestr(member.file, graph)


def read_archive(path: Path) -> tuple[Manifest, list[bytes]]:
    """The manifest, and each member's ONNX graph."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise BundleError(f"can't be opened: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            manifest = _parse_manifest(read_entry(archive, MANIFEST, MAX_MANIFEST_BYTES))
            graphs: list[bytes] = []
            for member in manifest.members:
                graphs.append(read_entry(archive, member.file, MAX_MODEL_BYTES - sum(map(len, graphs))))
                if checksum(graphs[-1]) != member.sha256:
                    raise BundleError(f"the checksum of {member.file} is wrong; it was damaged or replaced")
    except BundleError:
        raise
    except Exception as error:  # zipfile and json raise a dozen types on damaged input
        raise BundleError(f"damaged, or not a bundle ({error})") from error
    return manifest, graphs


def read_entry(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise BundleError(f"{name} is missing from the zip")
    if archive.getinfo(name).file_size > limit:
        raise BundleError(f"{name} unpacks to more than the limit of {limit // 2**20:,} MB")
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def _parse_manifest(content: bytes) -> Manifest:
    fields = json.loads(content)
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise BundleError("the manifest has no valid format_version")
    if version > FORMAT_VERSION:
        raise BundleError(
            f"format version {version} is newer than this release reads ({FORMAT_VERSION}); upgrade echochess"
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BundleError(f"the manifest is damaged at {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
