"""Writes the designed levels that every run is tested on. A new file makes reports incomparable with earlier ones."""

from echochess.data.designed import TEST_FILE, designed_fens
from echochess.data.reader import FEN_COLUMN
from echochess.data.writer import write_table

SEED = 5 * 2**32  # above every stream that a run draws from

if __name__ == "__main__":
    write_table(TEST_FILE, [FEN_COLUMN], [[designed_fens(400, SEED)]])
