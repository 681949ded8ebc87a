import io
import zipfile

from python_calamine import CalamineWorkbook

from evalcore.report.export.spreadsheets import xlsx_bytes

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "{=1}"]
TEXTS = ["007", "-3", '한국어, "quoted"', "http://example.com", "<r><t>x</t></r>"]


def test_xlsx_text_comes_back_as_it_was_and_a_cut_is_said():
    row = [*FORMULAS, *TEXTS, 0, None, 2.5, "x" * 40_000]
    content = xlsx_bytes({"a/b": (["=h"], [row]), "A:B": (["h"], []), "": (["h"], [])})
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    *read, long = book.get_sheet_by_index(0).to_python()[1]
    assert read == [*FORMULAS, *TEXTS, 0, "", 2.5] and long.endswith("holds no more]")
    assert book.sheet_names == ["a b", "A B 2", "Sheet"]
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
