"""Refuses a run that can't fit in memory, before it has spent any time."""

from pathlib import Path

import psutil

from ...errors import DataError
from .schema import Config

_BASE_BYTES = 600 * 2**20
_ROWS_A_LEVEL = {"none": 1.0, "mirror": 2.0, "full": 14.0}  # of Endless levels, by augment.symmetry
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def usable_memory() -> int:
    """Return the bytes of memory that this machine has, or its container's limit if that is lower."""
    limits = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])


def check_memory(levels: int, config: Config) -> None:
    """Raise `DataError` if the most memory-hungry ensemble member, even alone, couldn't train on this many levels."""
    symmetry = config.augment.symmetry
    bytes_a_level = _ROWS_A_LEVEL[symmetry] * max(member.build().bytes_a_row for member in config.members.values())
    needed = _BASE_BYTES + levels * bytes_a_level
    usable = config.memory_gb * 2**30 if config.memory_gb else usable_memory()
    if needed > usable:
        fitting = max(int((usable - _BASE_BYTES) / bytes_a_level), 0)
        raise DataError(
            f"training on {levels:,} levels with augment.symmetry={symmetry} takes about {needed / 2**30:,.1f} GB of "
            f"memory, and there are {usable / 2**30:,.1f} GB. About {fitting:,} levels would fit. "
            f"To try all the same, set memory_gb={needed / 2**30 + 1:.0f}."
        )
