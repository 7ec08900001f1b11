"""Feature tables that stay on disk, so that the processes of a run share one copy."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..runtime.files import replacing
from ..runtime.progress import progress_bar

BLOCK_ROWS = 32_768


def write_mapped(path: Path, shape: tuple[int, int], compute: Callable[[slice], NDArray[np.float32]]) -> None:
    """Write a table as a .npy file, and compute it a block at a time."""
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
    with replacing(path) as partial, partial.open("wb") as file, progress_bar(path.stem, shape[0], " rows") as bar:
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, shape[0], BLOCK_ROWS):
            block = compute(slice(start, start + BLOCK_ROWS))
            file.write(block.data)
            bar.update(len(block))


def read_mapped(path: Path) -> NDArray[np.float32]:
    """Open a table whose rows are read as they are used. Changing them leaves the file alone."""
    table: NDArray[np.float32] = np.load(path, mmap_mode="c")
    return table
