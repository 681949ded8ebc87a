import csv
import io

from evalcore.core.text.csv_text import csv_bytes

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\tA1", "\rA1", "＝1"]
TEXTS = ["007", "-3", '한국어, "quoted"', "http://example.com"]


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_text_cannot_start_a_formula():
    content = csv_bytes(["=h"], [[*FORMULAS, *TEXTS, -1.5, 0, None, float("nan")]])
    assert cells(content) == [["'=h"], [*(f"'{text}" for text in FORMULAS), *TEXTS, "-1.5", "0", "", ""]]


def test_a_question_is_guarded_by_one_space():
    content = csv_bytes(["prompt"], [["=1+1", " =1", "\tx", "Why?"]], guard=" ")
    assert cells(content)[1] == [" =1+1", " =1", " \tx", "Why?"]
