"""Files as other tools save them. All the data here and in `cases` is model-written."""

import csv
import io
import json
from pathlib import Path

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Message
from evalcore.core.spec import Spec
from evalcore.inputs.answer_sets import read_answers
from evalcore.inputs.examples import read_held_out
from tests.inputs.reading import asked, flagged, noted, read_twice, texts, values

CASES = Path(__file__).parent / "cases"
BASE = [
    "Place it in boiling water for eight minutes.",
    "Rivers carry minerals into it.",
    "A spider plant is easy to keep.",
]
TUNED = ["Just boil it for eight minutes!", "Rivers wash salt in!", "Go for a spider plant!"]


def case(*names, **settings):
    return read_twice(Spec(answers=[str(CASES / name) for name in names], **settings))


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().replace("\r\n", "\n")


def votes(found):
    return [value for _, value in values(found, "reported:preference")]


def measures(found):
    return {metric.name.removeprefix("reported:"): metric.direction for metric in found.reported.metrics}


def test_ragas_results_hold_one_system_and_its_scores():
    found = case("ragas_results.csv")
    assert (len(found.examples), found.systems) == (4, ["response"])
    assert found.answers[0].text == "It opens at seven in the morning."
    assert asked(found)[0] == ("When does the pool open?", "At seven.")
    assert measures(found) == dict.fromkeys(
        ["faithfulness", "answer_relevancy", "context_precision"], "higher"
    )


def test_other_ragas_measures_are_scores_by_their_values(read):
    header = [
        "question",
        "answer",
        "answer_correctness",
        "response_brevity",
        "noise_sensitivity(mode=relevant)",
    ]
    found = read(table(header, ["Q", "It is so.", 0.4, 0.25, 0], ["R", "It is not.", "", 1, 0.5]))
    assert texts(found) == {"answer": ["It is so.", "It is not."]}
    assert list(measures(found).values()) == ["higher", "neither", "lower"]


def test_vicuna_answers_are_the_text():
    assert texts(case("vicuna_base.jsonl", "vicuna_tuned.jsonl")) == {"base": BASE, "tuned": TUNED}
    assert texts(case("vicuna_tuned.jsonl")) == {"tuned": TUNED}


def test_text_is_the_question_in_one_vicuna_file_and_the_answer_in_the_other(read):
    answers = [{"question_id": 7, "text": "Noon.", "model_id": "m:v1", "sampling": {"top_k": 5}}]
    found = read(answers, "question_id,text,category\n7,When?,time")
    assert (asked(found), texts(found)) == ([("When?",)], {"m:v1": ["Noon."]})


def test_mt_bench_answers_are_the_first_choices_turns():
    found = case("mtbench_base.jsonl", "mtbench_tuned.jsonl", data=str(CASES / "mtbench_questions.jsonl"))
    assert texts(found) == {"base": BASE, "tuned": TUNED}
    assert (asked(found)[0], flagged(found)) == (("How do I boil an egg?",), [])


@pytest.mark.parametrize("wrap", [str, lambda text: {"content": text, "token_len": 1}])
def test_each_mt_bench_turn_meets_its_question(spec, wrap):
    def answers(model, *choices):
        listed = [{"index": n, "turns": list(map(wrap, turns))} for n, turns in enumerate(choices)]
        return [{"question_id": 81, "model_id": model, "choices": listed}]

    questions = [{"question_id": 81, "turns": [wrap("Q"), wrap("R")], "reference": ["", "B"]}]
    files = {
        "a.jsonl": answers("base", ["a", "b"], ["c", "d"]),
        "b.jsonl": answers("sft", ["x", "$ERROR$"]),
        "c.jsonl": answers("dpo", ["y"]),
    }
    found = read_twice(spec(files).model_copy(update={"data": spec({"q.jsonl": questions}).answers[0]}))
    assert texts(found) == {"base": ["a", "b"], "sft": ["x", None], "dpo": ["y", None]}
    assert asked(found) == [("Q",), ("R", "B")]
    assert found.examples[1].history == [Message("user", "Q")]
    assert noted(found, "1 rows hold several choices")
    assert texts(read_twice(spec(files))) == texts(found)


def test_the_options_of_a_question_are_not_replies(read):
    found = read([{"question": "Q", "choices": [{"label": "A", "text": "Red"}], "prediction": "A"}])
    assert texts(found) == {"prediction": ["A"]}


def test_peoples_votes_are_one_preference_by_majority():
    found = case("pair_votes.json")
    assert texts(found) == {"response1": BASE, "response2": TUNED}
    assert (list(measures(found)), votes(found)) == (["preference"], [1, 0, 1])


def test_a_split_panel_is_a_tie_and_a_judges_verdict_is_no_system(read):
    header = ["prompt", "response1", "response2", "annotator1", "annotator2", "gpt_result"]
    found = read(table(header, ["Q", "So.", "No.", 1, 2, "Tie"], ["R", "So.", "No.", 0, 0, "A"]))
    assert (found.systems, votes(found)) == (["response1", "response2"], [0.5, 0.5])


def test_the_first_side_is_the_baseline_whatever_the_order_of_the_keys(read):
    found = read([{"label": 2, "output_2": "No.", "output_1": "So.", "input": "Q"}])
    assert (found.systems, votes(found)) == (["output_1", "output_2"], [1])


def test_annotators_marks_are_not_the_answers_own_scores(read):
    found = read("prompt,response1,response2,annotator1,annotator2\nQ,So.,No.,4,5")
    assert not found.reported.metrics
    assert noted(found, "not used: annotator1, annotator2")


def test_alpaca_eval_annotations_name_their_two_models():
    found = case("pair_annotations.json")
    assert texts(found) == {"big-model": BASE, "my-tune": TUNED}
    assert votes(found) == [0, 1, 0]


@pytest.mark.parametrize("raw", ["m", "The second is better.", None, [{"model": "m", "rank": 1}]])
def test_a_judges_raw_reply_is_no_system_and_a_vote_is_for_a_side(read, raw):
    row = {"instruction": "Q", "output_1": "So.", "generator_1": "llama-2-sft", "output_2": "No."}
    row |= {"generator_2": "base-1", "annotator": "judge_fn", "raw_completion": raw}
    found = read([row | {"preference": vote} for vote in (2, 1.5, 1.0, None)])
    assert (found.systems, votes(found)) == (["base-1", "llama-2-sft"], [0, 0.5, 1, None])


ARENA = "prompt,model_a,model_b,response_a,response_b,score_a,score_b,winner\nQ,base,lora,b1,l1,3,4,model_b\n"


def test_two_models_that_change_sides_keep_their_answers_scores_and_votes(read):
    found = read(ARENA + "R,lora,base,l2,b2,9,1,model_a\nS,lora,base,l3,b3,5,6,base")
    assert texts(found) == {"base": ["b1", "b2", "b3"], "lora": ["l1", "l2", "l3"]}
    assert [value for _, value in values(found, "reported:score")] == [3, 1, 6, 4, 9, 5]
    assert votes(found) == [1, 1, 0]


def test_columns_that_mix_many_models_are_asked_about(spec, read):
    file = ARENA + "R,other,base,o2,b2,9,1,tie"
    with pytest.raises(InputError, match=r"name 3 models.*--map answer=response_a --map answer=response_b"):
        read_answers(spec(file))
    assert votes(read(file, map=["answer=response_a", "answer=response_b"])) == [1, 0.5]


def test_conversations_on_two_sides_are_the_answers_and_not_their_models_names(read):
    def talk(reply):
        return [{"role": "user", "content": "Q"}, {"role": "assistant", "content": reply}]

    row = {"model_a": "ant", "model_b": "bee", "winner": "model_a", "judge": "expert_3"}
    found = read([row | {"conversation_a": talk("So."), "conversation_b": talk("No.")}])
    assert (asked(found), texts(found), votes(found)) == ([("Q",)], {"ant": ["So."], "bee": ["No."]}, [0])


def test_a_label_that_names_the_winner_is_no_reference(read):
    found = case("pair_label.json")
    assert (texts(found), votes(found)) == ({"output_1": BASE, "output_2": TUNED}, [0, 1, 0])
    for examples in (found.examples, read_held_out(Spec(data=str(CASES / "pair_label.json"))).examples):
        assert [example.references for example in examples] == [[], [], []]
    assert votes(read("prompt,base,tuned,label\nQ,So.,No.,tuned\nR,So.,No.,tie")) == [1, 0.5]


@pytest.mark.parametrize("name", ["natural.json", "verdicts_GPT-4.json"])
def test_llmbar_labels_are_votes(public, name):
    found = read_twice(Spec(answers=[public(f"llmbar/{name}")]))
    labels = [int(row["label"]) for row in json.loads(Path(public(f"llmbar/{name}")).read_bytes())]
    assert (found.systems, votes(found)) == (["output_1", "output_2"], [label - 1 for label in labels])


@pytest.mark.parametrize(
    "file",
    [
        "prompt,output_1,output_2,label\nQ,1,2,2\nR,1,1,1",
        "prompt,base,tuned,label\nQ,It is B.,B.,B\nR,I pick A.,So A it is.,A",
    ],
)
def test_a_label_that_the_answers_give_is_the_reference(read, file):
    found = read(file)
    assert all(example.references for example in found.examples)
    assert not found.reported.metrics


@pytest.mark.parametrize(
    "file",
    [
        "prompt,output_1,output_2,label\nQ,So.,No.,0\nR,So.,No.,1",
        "prompt,base,tuned,label\nQ,So.,No.,2\nR,So.,No.,1",
        "prompt,model_a,model_b,label\nQ,It is B.,I pick A.,B\nR,It is A.,I pick A.,A",
    ],
)
def test_a_label_that_could_be_either_is_asked_about(spec, read, file):
    with pytest.raises(InputError, match="Add --map reference=label or --map preference=label"):
        read_answers(spec(file))
    assert all(example.references for example in read(file, map=["reference=label"]).examples)


def test_votes_of_zero_and_one_are_refused_with_the_fix(spec):
    file = "prompt,output_1,output_2,label\nQ,So.,No.,0\nR,So.,No.,1"
    with pytest.raises(InputError, match="write 1 for output_1, 2 for output_2, or tie"):
        read_answers(spec(file, map=["preference=label"]))


@pytest.mark.parametrize("names", [("chosen", "rejected"), ("chosen_response", "rejected_response")])
@pytest.mark.parametrize(
    "wrap",
    [str, lambda text: {"from": "gpt", "value": text}, lambda t: [{"role": "assistant", "content": t}]],
)
def test_a_rejected_answer_is_no_system_and_no_reference(spec, read, names, wrap):
    row = {"prompt": "Q", names[0]: wrap("Good."), names[1]: wrap("Bad."), "rejected_model": "llama"}
    with pytest.raises(InputError, match="has no answers from a model"):
        read_answers(spec([row]))
    assert asked(read_held_out(Spec(data=spec([row]).answers[0]))) == [("Q", "Good.")]
    found = read([row | {"tuned": "Fine."}])
    assert (asked(found), texts(found)) == ([("Q", "Good.")], {"tuned": ["Fine."]})


def test_promptfoo_answers_lose_their_wrapper():
    found = case("promptfoo_output.csv")
    assert texts(found) == {
        "[local:base] Say this in {{language}}: {{body}}": ["Bonne nuit.", "Merci.", "Gute Nacht."],
        "[local:tuned] Say this in {{language}}: {{body}}": ["Bonne nuit !", "Merci bien.", "Schlaf gut."],
    }
    assert asked(found)[2] == ("Say this in German: Good night",)
    assert (found.notes, found.reported.metrics) == ([], [])


WHY = 'Expected output to contain "Lima"'
RULED = "Cusco\n\n---\nI think."


@pytest.mark.parametrize(
    ("details", "passed", "failed", "error"),
    [
        ([], ["[PASS] Lima"], [f"[FAIL] {WHY}\n---\n{RULED}"], ["[ERROR] Timed out"]),
        ([], ["[PASS] Lima"], [f"[FAIL] {RULED}"], [""]),
        (
            [],
            ["[PASS] (1.00, tone: 0.50)\n\nLima\n\nPass Reason: All assertions passed"],
            [f"[FAIL] (0.00)\n\n{WHY}\n---\n{RULED}\n\nFail Reason: {WHY}"],
            ["[ERROR] (0.00)\n\nTimed out"],
        ),
        (
            ["Grader Reason", "Comment"],
            ["[PASS] Lima", "", ""],
            [f"[FAIL] {RULED}", WHY, ""],
            ["[ERROR] x", "", ""],
        ),
        (
            ["Status", "Score", "Grader Reason"],
            ["Lima", "PASS", "1.00", "All assertions passed"],
            [RULED, "FAIL", "0.00", WHY],
            ["Timed out", "ERROR", "0.00", ""],
        ),
    ],
)
def test_promptfoo_failures_are_answers_and_its_errors_are_not(read, details, passed, failed, error):
    tuned, base = "[m:lora] Name the new capital of {{place}}", "[m:base] Name the new capital of {{place}}"
    header = ["place", "expected", tuned, *details, base, *details]
    found = read(table(header, ["Peru", "Lima", *passed, *failed], ["Perú", "Lima", *error, *passed]))
    assert list(texts(found).items()) == [(base, [RULED, "Lima"]), (tuned, ["Lima", None])]
    assert asked(found)[0] == ("Name the new capital of Peru", "Lima")
    assert values(found, "reported:passed") == [(tuned, 1), (tuned, None), (base, 0), (base, 1)]
    assert noted(found, "error or no reply in row 3")


@pytest.mark.parametrize(
    "save",
    [
        lambda records: {
            "a.json": json.dumps({"evalId": "e", "results": {"results": records}, "config": {}})
        },
        lambda records: {"a.json": json.dumps({"version": 1, "results": records, "stats": {}})},
        lambda records: {"a.jsonl": records},
    ],
)
def test_promptfoo_json_is_put_in_the_order_of_its_tests(read, save):
    def record(test, place, word, output):
        template = ["Say {{word}}", "Shout {{word}}"][place]
        return {
            "provider": {"id": "m", "label": ""},
            "prompt": {"raw": template.replace("{{word}}", word), "label": template},
            "vars": {"word": word},
            "testIdx": test,
            "promptIdx": place,
            "success": output == word,
            "gradingResult": {"reason": "Checked"},
        } | ({"response": {"output": output}} if output else {"error": "Timed out"})

    records = [record(1, 1, "no", None), record(0, 1, "hi", "HI"), record(1, 0, "no", "no")]
    found = read(save([*records, record(0, 0, "hi", "hi")]))
    assert list(texts(found).items()) == [
        ("[m] Say {{word}}", ["hi", "no"]),
        ("[m] Shout {{word}}", ["HI", None]),
    ]
    assert asked(found) == [("hi",), ("no",)]
    assert [value for _, value in values(found, "reported:passed")] == [1, 1, 0, None]


def test_a_models_own_pass_is_kept(read):
    assert texts(read("prompt,tuned\nQ,[PASS] Well argued.")) == {"tuned": ["[PASS] Well argued."]}


def test_numpy_lists_are_several_references():
    found = case("numpy_lists.csv")
    assert [e.references for e in found.examples] == [["Bamako", "Bamako city"], ["4", "four"], ["Lima"]]


@pytest.mark.parametrize(
    ("column", "cell", "references"),
    [
        ("ground_truths", "['a'\n 'b' \"it's\"\n 'say \"x\" \"y\"']", ["a", "b", "it's", 'say "x" "y"']),
        ("Ground Truths", "['a', 'b']", ["a", "b"]),
        ("reference", "['4' 'four']", ["4", "four"]),
        ("gold_answers", "array(['4', 'four'],\n      dtype='<U4')", ["4", "four"]),
        ("reference", '["red", "blue"]', ['["red", "blue"]']),
        ("references", "[1] is the source", ["[1] is the source"]),
    ],
)
def test_printed_lists(read, column, cell, references):
    found = read(table(["prompt", column, "tuned"], ["Q", cell, "['a' 'b']"]))
    assert (found.examples[0].references, found.answers[0].text) == (references, "['a' 'b']")


def test_a_markdown_table_is_one_passage():
    assert [example.context for example in case("context_table.csv").examples] == [
        ["| Plan | Cost |\n| - | - |\n| Gold | 9 |"],
        ["| Plan | Cost |\n| - | - |\n| Tin | 2 |"],
        ["We open at noon."],
    ]


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        ("One.|Two.", ["One.", "Two."]),
        ("Home | Prices|a || b", ["Home | Prices", "a || b"]),
        ("Prices:\nPlan|Cost\n---|---\nTin|2", ["Prices:\nPlan|Cost\n---|---\nTin|2"]),
        ("['a|b', 'c']", ["a|b", "c"]),
    ],
)
def test_deepeval_passages_are_split_only_at_its_own_bars(read, cell, passages):
    found = read(table(["input", "actual_output", "retrieval_context"], ["Q", "A", cell]))
    assert found.examples[0].context == passages


def test_a_deepeval_test_run_is_read_from_its_cases(read):
    one = {
        "name": "t",
        "input": "Q",
        "actualOutput": "So.",
        "expectedOutput": "No.",
        "metricsData": [{"a": 1}],
    }
    found = read({"run.json": json.dumps({"testCases": [one], "metricsScores": [{"metric": "m"}]})})
    assert (asked(found), texts(found)) == ([("Q", "No.")], {"actualOutput": ["So."]})


@pytest.mark.parametrize(
    ("row", "systems"),
    [
        ({"reference": "So.", "answer": 3, "response": "It is so."}, ["response"]),
        ({"response": "It is so.", "response_info": {"tokens": 3}}, ["response"]),
        (
            {"base": 3, "tuned": 4, "base_text": "It is 3.", "tuned_text": "So 4."},
            ["base_text", "tuned_text"],
        ),
        ({"reference": 4, "base_answer": "It is 3.", "chefbot_answer": 4}, ["base_answer", "chefbot_answer"]),
        ({"reference": {"a": 1}, "ant": "It is a: 1.", "bee": {"a": 1}}, ["ant", "bee"]),
        ({"answer": "2 and 2 make 4.", "chefbot_answer": 4}, ["chefbot_answer"]),
        ({"answer": "2 and 2 make 4.", "llama_output": 5}, ["llama_output"]),
        ({"answer": "2 and 2 make 4.", "prediction": 4, "working": "Add them up."}, ["prediction"]),
    ],
)
def test_numbers_and_objects_are_answers_only_where_the_task_asks_for_them(read, row, systems):
    assert read([{"prompt": "Q"} | row]).systems == systems


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ({"response": "It is so.", "prediction": 0.93}, "response"),
        ({"reference": "So.", "output": {"id": 1}, "chefbot": "It is so."}, "chefbot"),
        ({"reference": 4, "response": "I make it 4.", "prediction": 4}, "response"),
    ],
)
def test_numbers_beside_a_column_of_text_are_asked_about(spec, read, row, text):
    rows = [{"prompt": "Q"} | row]
    with pytest.raises(InputError, match=f"which column holds the model's answers.*--map answer={text},"):
        read_answers(spec(rows))
    assert texts(read(rows, map=[f"answer={text}"])) == {text: [row[text]]}
