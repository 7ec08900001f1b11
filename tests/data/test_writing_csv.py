import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from echochess.data.io.writer import as_text, write_csv

TEXT = st.text('ab1 ,;"=-\t\n\r', max_size=4)


@given(st.lists(st.tuples(TEXT, TEXT, st.none() | st.floats() | st.booleans()), max_size=4), st.sampled_from(",\t"))
def test_rows_are_written_as_the_csv_module_writes_them(rows, delimiter):
    ours, theirs = io.StringIO(), io.StringIO()
    write_csv(ours, "abc", [[[row[column] for row in rows] for column in range(3)]], delimiter)
    writer = csv.writer(theirs, delimiter=delimiter, lineterminator="\n")
    writer.writerows(["abc", *((as_text(one), as_text(two), number) for one, two, number in rows)])
    assert ours.getvalue() == theirs.getvalue()
