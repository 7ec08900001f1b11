"""Counts what is in a level file, so that a user can look at it before training."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..game.board import SPECIAL, Boards, Flags, has_pawn, is_black, is_squad
from ..game.kernels.bits import Words
from ..game.shapes import board_sizes
from ..game.symmetry import distinct_keys, family_keys

_SIZES_SHOWN = 6


@dataclass
class Census:
    """Running counts of a file's readable rows. It keeps eight bytes for each, so the file may be large."""

    sizes: Counter[str] = field(default_factory=Counter)
    black_pieces: Counter[int] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    _families: list[Words] = field(default_factory=list)
    _is_solvable: list[Flags] = field(default_factory=list)

    def add(self, boards: Boards, is_solvable: Flags) -> None:
        """Count some more rows."""
        self.sizes.update(board_sizes(boards).tolist())
        self.black_pieces.update(is_black(boards).sum(axis=1).tolist())
        self.kinds["pawns"] += int(has_pawn(boards).sum())
        self.kinds["several white pieces"] += int(is_squad(boards).sum())
        self.kinds["special squares"] += int((boards == SPECIAL).any(axis=1).sum())
        self._families.append(family_keys(boards))
        self._is_solvable.append(is_solvable)

    @property
    def distinct_unsolvable(self) -> int:
        """How many unsolvable levels there are, if the shifts, flips and turns of one count once."""
        return len(distinct_keys(np.concatenate(self._families)[~np.concatenate(self._is_solvable)]))

    def findings(self) -> dict[str, str]:
        """Return a sentence under each of the labels Classes, Boards, Pieces and Repeats."""
        rows = self.sizes.total()
        solvable = int(np.concatenate(self._is_solvable).sum())
        repeats = rows - len(distinct_keys(*self._families))
        sizes = [f"{count:,} of {size}" for size, count in self.sizes.most_common(_SIZES_SHOWN)]
        if len(self.sizes) > _SIZES_SHOWN:
            sizes.append(f"and {len(self.sizes) - _SIZES_SHOWN} more sizes")
        fewest, median, most = np.percentile(list(self.black_pieces.elements()), [0, 50, 100])
        kinds = "".join(f" {count:,} have {kind}." for kind, count in self.kinds.items() if count)
        return {
            "Classes": f"{solvable:,} solvable and {rows - solvable:,} unsolvable ({1 - solvable / rows:.1%}).",
            "Boards": f"{', '.join(sizes)}.",
            "Pieces": f"{fewest:g} to {most:g} black pieces, with a median of {median:g}.{kinds}",
            "Repeats": f"{repeats:,} rows repeat an earlier level, or a shift, flip or turn of one.",
        }
