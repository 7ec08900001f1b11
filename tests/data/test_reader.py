import bz2
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from echochess.data.io import decoding as opening
from echochess.data.io.cleaning import clean
from echochess.data.io.reader import Columns, read_rows
from echochess.errors import DataError
from echochess.game.fen import TAIL, to_fens
from tests.support import CLASSIC_7, WALLED_ROOK, shared

A, B = CLASSIC_7, WALLED_ROOK
CLEAN = f"compoundFen,solvability\n{A},True\n{B},False\n"
FRAME = pd.DataFrame({"note": ["café", None], "solvability": [True, False], "compoundFen": [A, B]})


def saved_by(method, **options):
    file = io.BytesIO()
    method(file, **options)
    return file.getvalue()


def zipped(**entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "windows-1252": f"fen,label,né\n{A}\xa0,1,café\n{B},0,“x”\n".encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "My levels, March; v2\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n , \n"),
    "padding": f' "Compound FEN" , "Solvable" \n "{A}" , \'YES\' \n  {B}  ,  no',
    "index and extras": saved_by(FRAME.to_csv),
    "floats": f"compound_fen;LABEL\n{A};1.0\n{B};0,0\n",
    "words": f"fen,solvable\n{A},Solvable\n{B},UNSOLVABLE\n",
    "no tail": CLEAN.replace(TAIL, ""),
    "note on two lines": f'fen,label,note\n{A},true,"one\ntwo"\n{B},false,\n',
    "two files joined": CLEAN + CLEAN,
    "joined with other columns": f"fen,label,played\n{A},1,0\nplayed,label,fen\n1,0,{B}\n",
    "a title that reads like a header": "FEN\n" + CLEAN.replace(",", ";"),
    "autocorrected dashes": CLEAN.replace("- -", "– -"),
    "parquet of bytes": saved_by(FRAME.assign(compoundFen=[A.encode(), B.encode()]).to_parquet),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "excel": saved_by(FRAME.to_excel, startrow=2),
    "parquet": saved_by(FRAME.to_parquet),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "zip from a mac": zipped(**{"levels.csv": CLEAN, "__MACOSX/._levels.csv": b"\0\5", "README.txt": "Hello"}),
    "zip of parts": zipped(
        **{"1.csv.gz": gzip.compress(f"{A},1".encode()), "2.jsonl": f'{{"fen": "{B}", "label": 0}}'}
    ),
    "zipped workbook": zipped(**{"levels.xlsx": saved_by(FRAME.to_excel)}),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-8 with a stray byte": f"\ufefffen,label,note\n{A},1,é\n{B},0,".encode() + b"\xe9",
    "a mark, and a Windows-1252 letter": f"\ufefffen,label,note\n{A},1,ok\n{B},0,caf".encode() + b"\xe9\n",
    **{f"json {orient}": FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")},
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json in utf-16": FRAME.to_json(orient="records", indent=2).encode("utf-16"),
    "json of lists": json.dumps([[A, True], [B, False]]),
    "json keyed by level": json.dumps({A: True, B: False}),
    "json keyed by level, with records": json.dumps({A: {"solvability": True}, B: {"solvability": False, "plays": 2}}),
    "json in a wrapper": json.dumps({"version": 1, "levels": FRAME.fillna("").to_dict("records")}),
    "no header": f"{A},True\n{B},False\n",
    "no header, label first": f"17;yes;{A}\n18;no;{B}\n",
    "json lines of lists": f'["{A}", true]\n["{B}", false]\n',
    "json from an api": json.dumps({"levels": [[A, 1], [B, 0]], "links": {"next": None}, "tags": ["a"]}),
    "parts under one header": zipped(
        **{"1.csv": f"won,fen,label\n0,{A},1", "2.csv": f"1,{B},0", "2.csv.bak": f"1,{B},1"}
    ),
    "postgres": f"fen,label\n{A},t\n{B},f\n",
    "german excel": f"fen;label\n{A};WAHR\n{B};FALSCH\n",
    "gzipped parquet": gzip.compress(saved_by(FRAME.to_parquet)),
    "russian excel": f"fen;label\n{A};ИСТИНА\n{B};ЛОЖЬ\n",
    "castling rights": CLEAN.replace("w - -", "w KQkq -"),
}


def write(content):
    Path("levels").write_bytes(content.encode() if isinstance(content, str) else content)
    return "levels"


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_reads_the_same_however_it_was_saved(name):
    cleaned = clean(write(VARIANTS[name]))
    assert to_fens(cleaned.levels.boards) == [A, B]
    assert cleaned.levels.labels.tolist() == [True, False]
    assert cleaned.rejects == []


def test_a_folder_of_parts_is_one_table():
    Path("levels/day=2").mkdir(parents=True)
    FRAME[:1].to_csv("levels/a.csv")
    FRAME[1:].to_parquet("levels/day=2/part-0.snappy.parquet")
    for name in ("_SUCCESS", ".a.csv.crc", "b.csv"):
        Path("levels", name).touch()
    assert to_fens(clean("levels").levels.boards) == [A, B]
    Path("levels/c.csv").write_text("board\n")
    with pytest.raises(DataError, match=r"levels: c\.csv: no 'compoundFen'"):
        clean("levels")


def test_the_name_does_not_decide_the_format():
    Path("plain.csv.gz").write_text(CLEAN)
    assert len(clean("plain.csv.gz").levels) == 2


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zstd", "zip of parts", "json records"])
def test_the_limit_is_on_the_unpacked_size(name, monkeypatch):
    monkeypatch.setattr(opening, "MAX_UNPACKED_BYTES", 120)
    with pytest.raises(DataError, match="larger than the limit"):
        clean(write(VARIANTS[name]))


@pytest.mark.parametrize("padding", range(3))
def test_a_character_across_the_end_of_the_sample_does_not_change_the_encoding(padding):
    rows = f"{A},ЛОЖЬ,{'ж' * 3000}\n" * 200
    assert clean(write(f"{' ' * padding}fen,label,note\n{rows}")).counts["repeats"] == 199


@pytest.mark.parametrize(
    ("encoding", "last_row"),
    [("utf-8", f"{B},ЛОЖЬ"), *((name, B.replace(" ", "\xa0") + ",0") for name in ("utf-8", "cp1252"))],
)
def test_the_first_character_beyond_ascii_may_come_after_the_sample(encoding, last_row):
    cleaned = clean(write("".join(["fen,label\n", f"{A},1\n" * 3000, last_row]).encode(encoding)))
    assert cleaned.levels.labels.tolist() == [True, False]


def workbook(**sheets):
    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return write(saved_by(book.save))


def test_rows_continue_from_sheet_to_sheet_and_a_sheet_without_levels_is_passed_over():
    book = workbook(Notes=[["fen", "the level"]], Levels=[["compoundFen", "solvability"], [A, True]], More=[[B, False]])
    assert clean(book).levels.labels.tolist() == [True, False]


def test_a_label_in_another_code_page_is_rejected_with_the_cure():
    (reject,) = clean(write(f"fen;label\n{A};PRAWDA\n{B};FAŁSZ\n".encode("cp1250"))).rejects
    assert "save the file as UTF-8" in reject.cause


def test_the_folders_of_a_partitioned_table_are_columns_of_text():
    FRAME.assign(day=["007", "1/2"]).to_parquet("levels", partition_cols=["day"])
    assert [rows.others["day"] for rows in read_rows("levels", Columns(keeps_the_rest=True))] == [["007"], ["1/2"]]


@pytest.mark.parametrize("more", [[["fen", "label"], [B, False]], [[False, B]]])
def test_a_sheet_that_may_be_another_table_is_named(more):
    with pytest.raises(DataError, match=r"several sheets hold levels \(Levels, More\)"):
        clean(workbook(Levels=[["fen", "label"], [A, True]], More=more))


def test_the_shared_level_files_all_hold_the_same_levels():
    expected = clean(shared("inputs/levels_clean.csv")).levels.digest()
    assert {clean(path).levels.digest() for path in shared("inputs").glob("levels*")} == {expected}


def test_columns_can_be_named():
    cleaned = clean(write(f"board,won,label\n{A},no,x\n"), Columns("Board", "won"))
    assert cleaned.levels.labels.tolist() == [False]


def test_a_plain_list_keeps_every_line_that_is_not_blank():
    (rows,) = read_rows(write(f"what, this?\n\n{A}\n{B}\n"))
    assert (rows.lines, rows.fens) == ([1, 3, 4], ["what, this?", A, B])


def test_a_row_that_overflows_the_header_is_rejected():
    cleaned = clean(write(f"fen,rating,label\n{A},3,0,True\n{B},2,False,,\n"))
    assert [(reject.line, "more cells" in reject.cause) for reject in cleaned.rejects] == [(2, True)]
    assert len(cleaned.levels) == 1


def test_nothing_is_guessed():
    other = "8/8/8/8/8/8/8/Kq6"
    lines = [
        "fen,label",
        f"{A},True",
        "undefined,",
        f"{A},1",
        f"{other},",
        f"{other},maybe",
        "8/8,True",
        f"{B},1",
        f"{B},0",
    ]
    cleaned = clean(write("\n".join(lines)))
    assert cleaned.counts == {"read": 8, "undefined": 1, "rejected": 3, "repeats": 2, "kept": 2}
    assert cleaned.levels.labels.tolist() == [True, True]  # one win is enough
    causes = {5: "blank", 6: "unknown label 'maybe'; use true/false", 7: "8 ranks"}
    assert [reject.line for reject in cleaned.rejects] == list(causes)
    assert all(causes[reject.line] in reject.cause for reject in cleaned.rejects)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (f"board,label\n{A},1\n", "no 'compoundFen' column.*'board'"),
        (f"fen\n{A}\n", "no 'solvability' column"),
        (f"fen,label,solvable\n{A},1,0\n", "could each be the solvability column"),
        (f"{A},1\n" + CLEAN, "line 1 holds a level"),
        (f'fen,label\n"{A},1\n{B},0\n', "line 2 opens a quote"),
        (CLEAN + "x" * 70_000, "line 4 is longer than the limit"),
        (gzip.compress(b"x" * 2**23), "line 1 is longer than the limit"),
        (gzip.compress(b"\n" * (opening.MAX_LINES + 1)), "limit of 20,000,000 rows"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (VARIANTS["zstd"][:-9], "cut short"),
        (f"{A},1,0\n{B},0,1\n", "columns 2 and 3 could each hold the labels"),
        (f"0,{A}\n1,{B}\n2,{A}\n", "no column holds labels"),
        (f"{A}\n{B}\n", "no column holds labels"),
        (VARIANTS["json lines"] + '{"fen": "8', "line 3 is not valid JSON"),
        ('\n\n{"fen": "8"\n\n' + VARIANTS["json lines"], "line 5 is not valid JSON"),
        ('\n[\n\n{"fen": "8"},\n\n{"fen": 8x}\n]', "line 6 is not valid JSON"),
        (f'{{"{A}": true, "{A}": false}}', "has two different values"),
        (CLEAN + "\0" * 500, "not text"),
        (b"%PDF-1.7", "not text.*pdf"),
        (saved_by(pd.DataFrame({"fen": ["x" * 70_000], "label": [1]}).to_parquet), "a cell is longer"),
        (zipped(**{"a.csv": CLEAN, "a.csv.gz": VARIANTS["gzip"]}), "both a.csv and a compressed copy"),
        (zipped(**{"a.doc": "", "b.doc": ""}), "no .csv or"),
        (VARIANTS["excel"][:-30], "not a readable Excel"),
        (VARIANTS["parquet"][:-30], "not a readable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unusable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(DataError, match=f"levels: .*{cause}"):
        clean(write(content))


def test_a_missing_file_is_named():
    with pytest.raises(DataError, match=r"gone\.csv: can't be opened"):
        clean("gone.csv")


@given(st.sampled_from(list(VARIANTS.values())), st.floats(0, 1), st.integers(0, 8), st.binary(max_size=8))
def test_a_damaged_file_gives_a_result_or_our_own_error(content, where, dropped, inserted):
    content = content.encode() if isinstance(content, str) else content
    at = int(where * len(content))
    try:
        counts = clean(write(content[:at] + inserted + content[at + dropped :])).counts
    except DataError:
        return
    assert counts.pop("read") == sum(counts.values())
