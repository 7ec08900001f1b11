"""Refuses a run that can't fit in this machine's memory, before it has spent any time."""

import psutil

from ..errors import DataError

_BASE_BYTES = 600 * 2**20
_BYTES_A_TRAINING_ROW = 2000
_ROWS_A_LEVEL = {"none": 1.0, "mirror": 2.0, "full": 14.0}  # of Endless levels, by augment.symmetry


def check_memory(levels: int, symmetry: str) -> None:
    """Raises `DataError` with the estimate. It is for one tree model; members that train side by side take more."""
    needed = _BASE_BYTES + levels * _ROWS_A_LEVEL[symmetry] * _BYTES_A_TRAINING_ROW
    installed = psutil.virtual_memory().total
    if needed > installed:
        fitting = int((installed - _BASE_BYTES) / (needed - _BASE_BYTES) * levels)
        raise DataError(
            f"training on {levels:,} levels with augment.symmetry={symmetry} takes about {needed / 2**30:,.0f} GB of "
            f"memory, and this machine has {installed / 2**30:,.0f} GB. About {max(fitting, 0):,} levels would fit."
        )
