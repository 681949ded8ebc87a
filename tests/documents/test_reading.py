import io

import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore.core.errors import InputError
from evalcore.documents import reading
from evalcore.documents.reading import PASSAGE_BYTES, read_documents
from tests.documents.pdfs import pdf

MARKDOWN = """---
title: Rules
---
# Library

Books are lent for three weeks, and may be renewed twice unless somebody else has asked for them in that time.

Fines are 37 cents a day.

## Pool
It opens at nine.
```
# not a heading
```
"""


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_documents([str(tmp_path / name)])


def test_a_paragraph_keeps_its_heading_and_line(tmp_path):
    passages = read(tmp_path, "rules.md", MARKDOWN).passages
    assert [p.source for p in passages] == [f"rules.md, line {n}" for n in (6, 8, 11)]
    assert passages[1].text == "Library\nFines are 37 cents a day."
    assert passages[2].text == "Pool\nIt opens at nine.\n```\n# not a heading\n```"
    assert read(tmp_path, "rules.md", MARKDOWN.replace("\n", "\r\n").encode("utf-16")).passages == passages


def test_each_part_of_a_long_paragraph_has_its_own_line(tmp_path):
    text = "Title\n\n" + "".join(f"This is line\xa0{n}.\n" for n in range(3, 100))
    _, *later = read(tmp_path, "log.txt", text).passages
    assert later and all(p.text.startswith(f"This is line {p.source.split()[-1]}.") for p in later)


def test_a_catalogue_row_is_a_passage_and_cells_stay_as_typed(tmp_path):
    content = "이름;코드;설명\n주전자;007;흰색 도자기 주전자입니다\n가방;N/A;\n".encode("cp949")
    assert [(p.text, p.source) for p in read(tmp_path, "shop.csv", content).passages] == [
        ("이름: 주전자\n코드: 007\n설명: 흰색 도자기 주전자입니다", "shop.csv, row 2"),
        ("이름: 가방\n코드: N/A", "shop.csv, row 3"),
    ]


def test_each_part_of_a_long_row_names_its_product(tmp_path):
    about = " ".join(f"Fact number {n} is stated here." for n in range(60))
    passages = read(tmp_path, "shop.csv", f"name,about\nTeapot,{about}\n").passages
    assert len(passages) == 3 and all(p.text.startswith("name: Teapot\n") for p in passages)


def test_a_pdf_is_read_by_page_and_blank_pages_are_noted(tmp_path):
    found = read(tmp_path, "guide.pdf", pdf("The office is on the fifth floor.", "", "Lunch is at noon."))
    assert [(p.text, p.source) for p in found.passages] == [
        ("The office is on the fifth floor.", "guide.pdf, page 1"),
        ("Lunch is at noon.", "guide.pdf, page 3"),
    ]
    assert found.notes == ["guide.pdf: pages without text were not read (2)."]


def locked():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Secret.")))
    writer.encrypt("word")
    writer.write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: pdf(""), "OCR"),
        ("a.pdf", lambda: pdf("Text.")[:300], "cannot be read as a PDF"),
        ("a.pdf", locked, "encrypted"),
        ("a.docx", lambda: b"PK", "not a kind of document"),
        ("a.md", lambda: b"# Only\n## Headings\n", "only headings"),
        ("a.txt", lambda: b"", "has no text"),
        ("a.txt", lambda: b"version https://git-lfs.github.com/spec/v1", "LFS"),
        ("a.txt", lambda: b"word " * 300, "the limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(reading, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content())


def test_a_folder_is_read_in_order_and_says_what_it_left(tmp_path):
    for name, text in {
        "b.txt": "Bees.",
        "a.md": "Ants.",
        "c.txt": "Ants.",
        "d.png": "",
        ".e.txt": "E",
    }.items():
        (tmp_path / name).write_text(text, "utf-8")
    found = read_documents([str(tmp_path)])
    assert [p.text for p in found.passages] == ["Ants.", "Bees."] and "d.png" in found.notes[0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["word ", "End. ", "한국어 ", "文字" * 150, "。", "\n", "```", "x" * 900]),
        max_size=60,
    )
)
def test_cutting_loses_no_text(pieces):
    parts = reading._parts(text := "".join(pieces))
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(len(part.encode()) <= PASSAGE_BYTES for part in parts)
