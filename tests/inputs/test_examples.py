import json

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Message
from evalcore.core.spec import Spec
from evalcore.inputs.examples import read_held_out

KOREAN = """prompt,reference
대한민국의 수도는 어디입니까?,대한민국의 수도는 서울입니다.
오늘 날씨가 어때요?,맑고 따뜻해요.
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, **settings):
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_held_out(Spec(data=str(tmp_path / name), **settings))

    return read


def pairs(held_out):
    return [(example.prompt, *example.references) for example in held_out.examples]


def turn(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,prompt,reference\n007,"a, b\nc",None\n008,N/A,1.10\n'),
        (
            "a.CSV",
            '\ufeffID; Question ;Expected Output\r\n\r\n007;"a, b\r\nc";None\r\n008;N/A;1.10\r\n;;\r\n',
        ),
        ("a.csv", 'id, prompt, reference\n007, "a, b\nc", None\n008, N/A, 1.10\n'),
        ("a.tsv", 'id\tprompt\treference\n007\t"a, b\nc"\tNone\n008\tN/A\t1.10'),
        (
            "a.jsonl",
            '{"id":"007","prompt":"a, b\\nc","reference":"None"}\n\n'
            '{"id":"008","prompt":"N/A","reference":1.10}',
        ),
        (
            "a.json",
            '[{"id":"007","prompt":"a, b\\nc","reference":"None"},\n'
            '{"id":"008","prompt":"N/A","reference":1.10}]',
        ),
    ],
)
def test_cells_stay_as_typed(read, name, content):
    held_out = read(name, content)
    assert pairs(held_out) == [("a, b\nc", "None"), ("N/A", "1.10")]
    assert [example.id for example in held_out.examples] == ["007", "008"]


def test_a_json_reference_keeps_its_numbers(read):
    rows = [{"prompt": "p", "reference": {"n": 1, "x": 2.5}}, {"prompt": "q", "reference": float("nan")}]
    assert pairs(read("a.jsonl", rows)) == [("p", '{"n": 1, "x": 2.5}'), ("q",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_korean_is_read_however_it_was_saved_and_a_guess_is_admitted(read, encoding):
    held_out = read("a.csv", KOREAN.encode(encoding))
    assert pairs(held_out)[1] == ("오늘 날씨가 어때요?", "맑고 따뜻해요.")
    assert any("--encoding" in note for note in held_out.notes) == (encoding == "cp949")


def test_utf8_is_never_taken_for_something_else(read):
    odd = "举鼻库古" * 6
    assert pairs(read("a.csv", f"prompt,reference\n{odd},A café.\n한국의 수도는?, Seoul"))[0] == (
        odd,
        "A café.",
    )


def test_a_named_encoding_is_obeyed(read):
    assert pairs(read("a.csv", "prompt\ncafé".encode("cp1252"), encoding="cp1252")) == [("café",)]


@pytest.mark.parametrize(
    "row",
    [
        {
            "messages": [
                turn("system", "S"),
                turn("user", "Hi"),
                turn("assistant", "Yo"),
                turn("user", [{"type": "text", "text": "Q"}]),
                turn("assistant", "A"),
            ]
        },
        {
            "system": "S",
            "conversations": [
                {"from": f, "value": v}
                for f, v in [("human", "Hi"), ("gpt", "Yo"), ("human", "Q"), ("gpt", "A")]
            ],
        },
        {
            "prompt": [turn("system", "S"), turn("user", "Hi"), turn("assistant", "Yo"), turn("user", "Q")],
            "completion": [turn("assistant", "A")],
        },
    ],
)
def test_the_last_answer_of_a_conversation_is_the_reference(read, row):
    held_out = read("a.jsonl", [row])
    assert pairs(held_out) == [("Q", "A")]
    assert held_out.examples[0].history == [
        Message("system", "S"),
        Message("user", "Hi"),
        Message("assistant", "Yo"),
    ]


def test_alpaca_input_joins_the_instruction(read):
    rows = [
        {"instruction": "Add.", "input": "1 2", "output": "3"},
        {"instruction": "Hi", "input": "", "output": "Yo"},
    ]
    assert pairs(read("a.jsonl", rows)) == [("Add.\n\n1 2", "3"), ("Hi", "Yo")]


def test_a_map_outranks_recognised_names_and_what_is_left_out_is_said(read):
    row = {"질문": "Q", "gold": "A", "reference": "no", "messages": [turn("user", "no")]}
    held_out = read("a.jsonl", [row, row], map=["prompt=질문", "reference=gold"], limit=1)
    assert pairs(held_out) == [("Q", "A")]
    assert "not used: reference, messages" in held_out.notes[0]
    assert "first 1 of 2" in held_out.notes[1]


def test_a_linked_file_is_read_by_its_own_suffix(tmp_path):
    (tmp_path / "blob").write_text("prompt\nQ", "utf-8")
    (tmp_path / "a.csv").symlink_to(tmp_path / "blob")
    assert pairs(read_held_out(Spec(data="a.csv").anchored(tmp_path))) == [("Q",)]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.csv", "", {}, "a.csv is empty"),
        ("a.csv", "prompt,reference\n", {}, "a.csv has no rows"),
        ("a.json", "[]", {}, "a.json has no rows"),
        ("a.csv", "q,a\n1,2", {}, "no prompt column among q, a; name it with --map prompt=COLUMN"),
        ("a.csv", "q,a\n1,2", {"map": ["prompt=x"]}, "no column 'x'; its columns are q, a"),
        ("a.csv", "q,a\n1,2", {"map": ["gold=a"]}, "names no role"),
        ("a.csv", "prompt,prompt\n1,2", {}, "two columns named 'prompt'"),
        ("a.csv", "prompt,reference\nQ,A\n,B", {}, "row 3 has no prompt"),
        ("a.csv", "id,prompt\n1,Q\n1,R", {}, "row 3: id '1' appears twice"),
        ("a.csv", "prompt,reference\nQ,A, and B", {}, "row 2 has more cells"),
        ("a.csv", 'prompt\n"Q\nR', {}, "quotation marks"),
        ("a.csv", "prompt\nQ", {"encoding": "klingon"}, "cannot be read as klingon"),
        ("a.csv", "prompt\nQ", {"split": "test"}, "leave out --split"),
        ("a.pdf", "prompt\nQ", {}, "save it as CSV"),
        ("a.jsonl", '{"prompt": "Q"}\n{"prompt": "R"\n{"prompt": "S"}', {}, "line 2 is not valid JSON"),
        ("a.jsonl", '{"prompt": "Q"}{"prompt": "R"}', {}, "line 1 is not valid JSON"),
        ("a.json", '["Q"]', {}, "row 1 is not an object"),
        pytest.param("a.json", "[" * 100_000, {}, "too large or deep", id="nesting"),
        ("a.jsonl", '{"prompt": "cut \\ud83d"}', {}, "half of a character"),
        ("a.jsonl", [{"messages": "Hi"}], {}, "list of messages"),
        ("a.jsonl", [{"messages": [turn("assistant", "A")]}], {}, "add the question"),
    ],
)
def test_bad_input_names_the_place_and_the_fix(read, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **settings)


@pytest.mark.parametrize("name", ["nothing.csv", "data/nothing.jsonl", "./nothing", "/nothing"])
def test_a_missing_file_is_not_sought_on_the_hub(name):
    with pytest.raises(InputError, match="There is no file"):
        read_held_out(Spec(data=name))


def test_a_data_set_is_read_by_split_through_datasets(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    folder = tmp_path / "quiz"
    folder.mkdir()
    with pytest.raises(InputError, match="quiz holds no data set"):
        read_held_out(Spec(data=str(folder)))
    for split in ("train", "test"):
        (folder / f"{split}.jsonl").write_text(json.dumps({"question": split, "answer": 4}), "utf-8")
    assert pairs(read_held_out(Spec(data=str(folder)))) == [("test", "4")]
    assert pairs(read_held_out(Spec(data=str(folder), split="train"))) == [("train", "4")]
    with pytest.raises(InputError, match=r"dev.*train.*--split"):
        read_held_out(Spec(data=str(folder), split="dev"))


def test_a_hub_data_set_that_cannot_be_fetched_says_so(monkeypatch):
    def offline(name, subset, split):
        raise ConnectionError(f"no route to {name} {subset} {split}")

    monkeypatch.setattr("datasets.load_dataset", offline)
    with pytest.raises(
        InputError, match=r"no route to owner/quiz main test\); check the name and your connection"
    ):
        read_held_out(Spec(data="owner/quiz:main"))


def test_a_stray_empty_text_is_left_out_with_a_note(read):
    rows = "".join(f"{100 + n}\t{'' if n == 1 else f'좋은 영화 {n}'}\t{n % 2}\n" for n in range(50))
    held_out = read("ratings_test.txt", f"id\tdocument\tlabel\n{rows}")
    assert [example.id for example in held_out.examples] == ["100", *map(str, range(102, 150))]
    assert held_out.notes == ["ratings_test.txt: 1 of 50 rows were left out for having no prompt (row 3)."]
