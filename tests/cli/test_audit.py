"""`audit` says what is in a file."""

from pathlib import Path

ROWS = """compoundFen,solvability
8/8/8/8/8/8/8/Kq6,true
8/8/8/8/8/8/8/6qK,true
8/8/8/8/8/8/8/Bq6,true
XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/pp1XXXXX/KRrXXXXX,true
junk,true
8/8/8/8/8/8/8/Kqq5,perhaps
"""


def test_audit_counts_classes_boards_pieces_and_repeats(cli):
    Path("mine.csv").write_text(ROWS)
    messages = cli("audit", "mine.csv", "--max-fpr", 0.05).messages
    assert "3 solvable and 1 unsolvable (25.0%)" in messages  # by the solver, which disproves the third label
    assert "3 of 8x8, 1 of 3x2" in messages
    assert "1 to 3 black pieces, with a median of 1. 1 have pawns. 1 have several white pieces." in messages
    assert "1 rows repeat an earlier level" in messages
    assert "FPR of 5% takes 200 unsolvable validation levels, so 1,000 in all. The file has 1." in messages


def test_under_unknown_rules_audit_goes_by_the_labels(cli):
    Path("mine.csv").write_text(ROWS)
    messages = cli("audit", "mine.csv", "--rules", "unknown").messages
    assert "4 solvable and 0 unsolvable" in messages
    assert "Label more" in messages
    assert "no moves to search" in cli("solve", "mine.csv", "--rules", "unknown").error
