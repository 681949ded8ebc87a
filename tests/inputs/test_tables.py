import datetime as dt
import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from evalcore.core.errors import InputError
from evalcore.inputs.files.tables import parse_table, read_table

ROWS = [
    {"id": "007", "prompt": "a, b; c", "base": "None"},
    {"id": "008", "prompt": "수도는?", "base": "1.10"},
]
CSV = 'id,prompt,base\n007,"a, b; c",None\n008,수도는?,1.10\n'
FRAME = pd.DataFrame(ROWS)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(tmp_path / name), **options)

    return read


def rows(table):
    return list(table.rows.values())


def workbook(**sheets):
    """Each sheet is a list of rows, or a function that writes on it."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, content in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(content(sheet) or [] if callable(content) else content):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, store_schema=False)
    return file.getvalue()


SAVED = {
    "plain.csv": CSV,
    "mac.csv": CSV.replace("\n", "\r"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "summed.csv": CSV + "Average,,1.1\n",
    "bars.csv": FRAME.to_csv(sep="|", index=False),
    "declared.csv": "sep=;\r\n" + FRAME.to_csv(sep=";", index=False),
    "titled.csv": "Results, week 3\n\n" + FRAME.to_csv(sep=";", index=False),
    "padded.csv": "Results,,\nDate:,3 May,\n,,\n" + CSV,
    "margins.csv": "".join(f",{line},,\n,,,,,\n" for line in CSV.splitlines()),
    "joined.csv": CSV.replace("\n008", "\n\ufeffid,prompt,base\n008"),
    "unicode.txt": FRAME.to_csv(sep="\t", index=False).encode("utf-16"),
    "book.xlsx": workbook(A=[["Results"], [], list(ROWS[0]), *(row.values() for row in ROWS)]),
    "renamed.csv": workbook(A=[list(ROWS[0]), *(row.values() for row in ROWS)]),
    "wrapped.json": json.dumps({"version": 1, "outputs": ROWS}),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "by_id.json": FRAME.set_index("id").to_json(orient="index"),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "table.parquet": parquet(FRAME.to_dict("list")),
} | {f"{way}.json": FRAME.to_json(orient=way) for way in ("columns", "index", "split", "records")}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_is_the_same_however_it_was_saved(read, name):
    table = read(name, SAVED[name])
    assert (table.columns, rows(table)) == (list(ROWS[0]), ROWS)


def test_rows_keep_their_numbers_and_what_is_skipped_is_said(read):
    table = read("a.csv", "Week 3\nq,a\n1,2\n\nq,a\n3,4\n")
    assert list(table.rows) == [3, 6]
    assert "row 2 was read as the header" in table.notes[0]
    assert "repeat the header were skipped (5)" in table.notes[1]


def test_headings_over_groups_of_columns_are_not_the_header(read):
    assert read("a.csv", "Given,,Answers,\nid,prompt,base,tuned\n1,Q,A,B").columns[2:] == ["base", "tuned"]


def test_a_single_column_is_not_split(read):
    lines = ["Hello, world", "Yes, I do; really.", "prompt"]
    assert [row["prompt"] for row in rows(read("a.csv", "\n".join(["prompt", *lines])))] == lines


def test_a_column_with_no_name_is_kept(read):
    assert read("a.csv", FRAME[["prompt"]].to_csv()).columns == ["column 1", "prompt"]


def test_tab_separated_text_need_not_be_quoted(read):
    assert rows(read("a.tsv", 'q\ta\n"Hi" he said\t"\n')) == [{"q": '"Hi" he said', "a": '"'}]


def test_a_file_can_have_no_header(read):
    assert read("a.csv", "Why?,A\nHow?,B", header=False).rows[1] == {"column 1": "Why?", "column 2": "A"}


def test_one_conversation_is_one_row(read):
    row = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}]}
    assert rows(read("a.json", json.dumps(row))) == [row]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp949", "내일 비 온대."),
        ("cp932", "明日は雨が降るでしょう。"),
        ("gbk", "请把这句话翻译成英文。我不知道这个问题的答案。"),
        ("cp1252", "I don’t know the café."),
        ("cp1252", "Não sei a informação."),
        ("cp1251", "Я не знаю ответа."),
        ("utf-16", "내일 비 온대."),
        ("utf-8-sig", "내일 비 온대."),
        ("utf-8", "举鼻库古Ã©\x07�ش§§¤" * 6),
        ("utf-8", "#$%^&*~{}\x1b" * 9),
        ("utf-8", "<meta charset=cp1252> é"),
    ],
)
def test_an_encoding_is_recognised_and_a_guess_admitted(read, encoding, text):
    table = read("a.csv", f"id,answer\r\n1,{text}\r\n".encode(encoding))
    assert table.rows[2]["answer"] == text
    assert bool(table.notes) != encoding.startswith("utf")


def test_a_workbook_s_cells_read_as_they_look(read):
    cells = [7, 0.1 + 0.2, True, dt.date(2026, 5, 3), dt.datetime(2026, 5, 3, 9, 30), "007"]
    table = read("a.xlsx", workbook(A=[list("abcdef"), cells]))
    assert list(table.rows[2].values()) == ["7", "0.3", "TRUE", "2026-05-03", "2026-05-03 09:30:00", "007"]


def test_a_merged_cell_fills_its_rows(read):
    def merged(sheet):
        sheet.merge_range("A2:A3", "")
        return [["stage", "answer"], ["before", "x"], [None, "y"]]

    assert [row["stage"] for row in rows(read("a.xlsx", workbook(A=merged)))] == ["before", "before"]


def test_the_sheet_that_was_read_is_named(read):
    table = read("a.xlsx", workbook(Cover=[["Homework 3"]], Answers=[["q", "a"], [1, 2]], Old=[["q"], [1]]))
    assert rows(table) == [{"q": "1", "a": "2"}]
    assert "sheet Answers was read, not Cover, Old" in table.notes[0]


def test_parquet_cells_are_json_values(read):
    table = read("a.parquet", parquet({"n": [float("nan")], "day": [dt.date(2026, 5, 3)], "refs": [["a"]]}))
    assert rows(table) == [{"n": None, "day": "2026-05-03", "refs": ["a"]}]


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part.xml", content)
    return file.getvalue()


REFUSED = {
    "pointer.parquet": ("version https://git-lfs.github.com/spec/v1\noid sha256:0", "Git LFS pointer"),
    "page.csv": ("\n<!DOCTYPE html><html>", "web page"),
    "damaged.csv": ((CSV * 3).encode().replace("는".encode(), b"\xeb\x8a", 1), "cannot be read as utf-8"),
    "old.xlsx": (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected"),
    "cut.xlsx": (SAVED["book.xlsx"][:900], "cannot be read as a workbook"),
    "other.xlsx": (zipped("x"), "cannot be read as a workbook"),
    "cut.parquet": (SAVED["table.parquet"][:200], "cannot be read as Parquet"),
    "twice.csv": ("a,a\n1,2", "two columns named 'a'"),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), r"several lists of rows \(train, test\)"),
    "uneven.json": ('{"a": [1, 2], "b": [1]}', r"different lengths \(a 2, b 1\)"),
    "deep.jsonl": ('{"a":' * 60 + "1" + "}" * 60, "more than 50 deep"),
    "long.csv": ("a\n" * 200_002, "more than 200,000 rows"),
    "long.json": (json.dumps([{}] * 200_001), "more than 200,000 rows"),
    "long.parquet": (parquet({"a": pa.nulls(200_001)}), "more than 200,000 rows"),
    "far.xlsx": (workbook(A=lambda sheet: sheet.write("XFD1048576", "x")), "cell XFD1048576"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(read, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    with pytest.raises(InputError, match="larger than 100 MB"):
        read_table(str(tmp_path / "a.csv"))


PACKED = {
    "spaces.xlsx": zipped(" " * 2**21),
    "shared.xlsx": workbook(A=[["x" * 30_000]] * 100),
    "shared.parquet": parquet({"a": ["x" * 30_000] * 100}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_small_file_that_unpacks_to_far_more_is_refused(read, monkeypatch, name):
    monkeypatch.setattr("evalcore.inputs.files.grid.MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read(name, PACKED[name])


def test_bytes_are_read_as_their_file_is(tmp_path):
    content = "질문;정답\r\n대한민국의 수도는 어디예요?;서울\r\n".encode("cp949")
    (tmp_path / "q.csv").write_bytes(content)
    table = parse_table(content, "q.csv")
    assert table == read_table(str(tmp_path / "q.csv"))
    assert table.rows == {2: {"질문": "대한민국의 수도는 어디예요?", "정답": "서울"}}


@pytest.mark.parametrize(("name", "said"), [("q.csv", "has no rows"), ("q.exe", "not a kind of file")])
def test_bytes_are_refused_as_their_file_is(name, said):
    with pytest.raises(InputError, match=said):
        parse_table(b"prompt,reference\n", name)
