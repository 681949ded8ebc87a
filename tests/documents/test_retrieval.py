import io
import json
from types import SimpleNamespace

import pypdf
import pytest

import evalcore
from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Passage, Trace
from evalcore.core.spec import Spec
from evalcore.documents.retrieval import Index
from evalcore.documents.words import states
from evalcore.engine.run import evaluate
from evalcore.report.export.formats import render
from evalcore.report.sections import retrieval
from evalcore.store import runs
from evalcore.views.rules.retrieval import score_retrieval
from tests.views.judge.endpoint_server import completion, serving

TEXTS = [
    "The libraries lend books for three weeks.",
    "A kayak costs 13 dollars an hour.",
    "도서관은 오전 9시에 문을 엽니다.",
    "식당에서는 비빔밥을 팝니다.",
    "图书馆每天上午九点开门。",
    "食堂的饺子很便宜。",
    "東京タワーの高さは333メートルです。",
    "ห้องสมุดเปิดเก้าโมงเช้า",
]


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("How long is a book lent?", 0),
        ("What do KAYAKS cost?", 1),
        ("도서관이 언제 열어요?", 2),
        ("비빔밥은 어디서 먹나요?", 3),
        ("图书馆几点开门？", 4),
        ("饺子贵吗？", 5),
        ("タワーはどれくらい高い？", 6),
        ("ห้องสมุดเปิดกี่โมง", 7),
    ],
)
def test_the_best_passage_comes_first_in_any_script(query, place):
    assert Index(list(map(Passage, TEXTS))).search(query, 3)[0].text == TEXTS[place]


def test_nothing_is_found_for_words_that_no_passage_has():
    index = Index(list(map(Passage, TEXTS)))
    assert index.search("zebra", 3) == index.search("What is it?", 3) == index.search("", 3) == []


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("It is 14,272,771.", "14272771", True),
        ("14637.0", "14637", True),
        ("2027-03-17", "17", True),
        ("서울입니다", "서울", True),
        ("It is 175.", "17", False),
        ("17.5", "17", False),
        ("-17", "17", False),
        ("Marching", "March", False),
    ],
)
def test_a_text_states_a_phrase_only_as_whole_words(text, phrase, expected):
    assert states(text, phrase) == expected


ROW = "name: Alpha lamp\ncolour: red\nsize: small\nstock: yes\nprice: 12"
LONG = " ".join(f"w{chr(97 + n)}x" for n in range(25))


@pytest.mark.parametrize(
    ("source", "reference", "passage", "value"),
    [
        (ROW, "12", ROW, 1),
        (ROW, "12", ROW.replace("Alpha", "Beta"), 0),
        (f"{LONG}. It costs 12.", "12", f"{LONG}. It costs 12. More follows.", 1),
        (f"{LONG}. It costs 12.", "12", f"Before. {LONG}.", 0),
        ("", "It costs 12 dollars.", "Price: 12 dollars", 1),
        ("", "12 dollars", "Price: 120 dollars", 0),
        ("", "No", "No lamps are sold.", None),
    ],
)
def test_whether_the_passages_hold_the_answer(source, reference, passage, value):
    example = Example(
        id="1", prompt="What does it cost?", references=[reference], extra={"source_passage": source}
    )
    answer = Answer(example="1", system="a", text="", trace=Trace(passages=[Passage(passage)]))
    assert [score.value for score in score_retrieval([example], [answer]).scores] == [value]


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "shop.csv").write_text("name,price\nTeapot,28\nBackpack,74\n<b>Lamp</b>,39\n", "utf-8")
    rows = [("Teapot", "28", "Teapot"), ("rucksack", "74", "Backpack"), ("Lamp", "39", "<b>Lamp</b>")]
    examples = [
        {
            "prompt": f"How much is the {asked}?",
            "reference": price,
            "context": f"name: {name}\nprice: {price}",
        }
        for asked, price, name in rows
    ]
    (tmp_path / "set.json").write_text(json.dumps(examples), "utf-8")
    files = {"data": str(tmp_path / "set.json"), "documents": [str(tmp_path / "shop.csv")]}
    return files | {"passages": 1, "views": ["rules"], "rules": ["exact_match", "formality"]}


def test_an_endpoints_wrong_answers_are_laid_to_retrieval_or_the_model(spec, monkeypatch):
    systems = [{"name": "closed", "passages": 0}, {"name": "open", "system_prompt": "Be brief."}]
    with serving(monkeypatch) as server:
        server.reply = lambda request: completion("28", usage=(21, 2))
        run = evaluate(Spec.of(spec | {"base": "openai:m", "systems": systems}))
    traces = [answer.trace for answer in run.answers]
    sent = sorted([m["content"] for m in request["messages"]] for request in server.requests)
    assert sent == sorted([message.content for message in trace.sent] for trace in traces)
    assert traces[3].sent[1].content == "[1] name: Teapot\nprice: 28\n\nHow much is the Teapot?"
    assert "74" not in str(sent) and [trace.passages for trace in traces[:3]] == [None] * 3
    assert "number of passages (1, against 0)" in run.notes[0]

    [row] = retrieval.blame(run)[1].rows
    assert [cell.text for cell in row] == ["open", "2 of 3", "2 of 3", "1", "1", "0"]
    again = evaluate(Spec(parent=run.id, rules=["exact_match"]))
    assert again.column("retrieval", "open") == run.column("retrieval", "open") and runs.load(run.id) == run

    html = render(run, ".html").decode()
    paper = " ".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(render(run, ".pdf"))).pages)
    for report in (html, " ".join(paper.split()), render(run, ".csv").decode()):
        assert all(part in report for part in ("shop.csv, row 4", "21 tokens in, 2 out", "Final prompt"))
    assert "<b>Lamp" not in html and b"Laid to retrieval" in render(run, ".md")


def test_a_local_model_and_a_function_get_the_same_passages(spec, tiny_base):
    asked = []
    systems = {"local": tiny_base, "function": lambda prompt: asked.append(prompt) or "28"}
    run = evalcore.evaluate(
        spec["data"], systems, documents=spec["documents"], quant="none", max_new_tokens=2
    )
    local = runs.load(run.id).answers[:3]
    assert [answer.trace.sent[0].content for answer in local] == asked and "price: 28" in asked[0]
    assert local[0].prompt_tokens > local[1].prompt_tokens


def test_a_functions_own_passages_reach_its_trace_the_metrics_and_the_judge(monkeypatch):
    stored = SimpleNamespace(page_content="Tea is 3 euros.", metadata={"source": "/srv/menu.md"})
    returns = {
        "Tea?": ("It is 3 euros.", [stored, {"text": "Cake", "score": 0.5}], "Use this. Tea?"),
        "Jam?": ("3", [7]),
    }
    examples, seen = [{"prompt": prompt, "reference": "3 euros"} for prompt in returns], []

    def has_context(answer, context):
        return not seen.append(context)

    with serving(monkeypatch) as server:
        server.reply = lambda request: completion("{}")
        run = evalcore.evaluate(examples, returns.get, [has_context, "faithfulness"], judge="openai:m")
    good, bad = runs.load(run.id).answers
    assert good.passages == [Passage("Tea is 3 euros.", "menu.md"), Passage("Cake", score=0.5)]
    assert good.trace.sent[0].content == "Use this. Tea?" and seen == [["Tea is 3 euros.", "Cake"]]
    assert any("Tea is 3 euros." in request["messages"][-1]["content"] for request in server.requests)
    assert bad.text is None and "list of passages" in bad.error


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"documents": ["nowhere.pdf"]}, "no file or folder"),
        ({"documents": [], "systems": [{"name": "a", "passages": 2}]}, "no documents"),
    ],
)
def test_missing_documents_are_refused_before_any_model_is_asked(spec, change, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(Spec.of(spec | {"base": "openai:m"} | change))
