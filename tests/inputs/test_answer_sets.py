import csv
import io
import re
import shlex
from pathlib import Path

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Message
from evalcore.core.spec import Spec
from evalcore.inputs.answer_sets import TEMPLATE, preview, read_answers
from evalcore.inputs.examples import read_held_out, read_training
from tests.inputs.reading import asked, confirmed, flagged, noted, read_twice, texts, values

SHAPES = Path(__file__).parent / "shapes"


def shape(name):
    return read_twice(Spec(answers=[str(SHAPES / name)]))


def under(header):
    """A file whose cells name their column; a column marked # holds numbers."""
    columns = header.split(",")
    rows = [[f"{n}.5" if c.startswith("#") else f"{c} {n}." for c in columns] for n in range(3)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[c.lstrip("#") for c in columns], *rows])
    return text.getvalue()


def test_model_names_as_headers():
    found = shape("model_names_as_headers.csv")
    assert found.systems == ["Response_Tiny-1B", "Response_Tiny-1B-recipes"]
    assert found.answers[0].text == "About nine minutes, for a firm yolk.\nCool it in water; then peel."


def test_answers_beside_alpaca_columns_and_an_empty_one_is_an_answer():
    found = shape("answers_in_model_columns.json")
    assert asked(found) == [("Give the plural.\n\nmouse", "mice"), ("Name a prime above 10.", "11")]
    assert texts(found) == {"base_model": ["mouses", "12"], "finetuned_model": ["mice", ""]}


def test_score_columns_are_self_reported_and_not_systems():
    found = shape("no_prompt_and_score_columns.csv")
    assert asked(found) == [("", "x + 1"), ("", "y = 2")]
    assert texts(found)["prediction_before"] == ["$x + 1$", "$y = 3$"]
    [metric] = found.reported.metrics
    assert (metric.name, metric.label, metric.direction) == ("reported:cer", "cer (self-reported)", "lower")
    assert metric.self_reported
    assert [value for _, value in values(found, metric.name)] == [0.4, 0.6, 0, 0]


def test_stages_that_do_not_name_a_baseline_stay_in_file_order():
    found = shape("stage_names.jsonl")
    assert found.systems == ["sft_only", "sft_dpo"]
    assert [example.tags for example in found.examples] == [["advice"], ["facts"]]
    assert noted(found, "sft_only is taken as the baseline")


def test_korean_long_form_is_paired_in_order_and_says_so():
    found = shape("long_form_excel_korean.csv")
    assert found.systems == ["학습 전", "학습 후"]
    assert texts(found)["학습 후"] == ["내일 비 온대.", "우산은 필요. 꼭 챙겨."]
    assert noted(found, "by order")


def test_words_that_look_missing_stay():
    found = shape("words_that_look_missing.csv")
    assert [example.id for example in found.examples] == ["007", "008", "009"]
    assert texts(found) == {"base": ["null", "NA", "1.5"], "tuned": ["None", "N/A", "1.50"]}


def test_a_chat_template_in_the_prompts_is_noted():
    found = shape("template_tokens_in_prompt.jsonl")
    assert texts(found) == {"predict": ["Lima", "Mombasa"]}
    assert found.examples[1].references == ["Nairobi\n"]
    assert noted(found, "chat template")


def test_answers_keep_their_trailing_space():
    assert {len(answer.text) for answer in shape("cut_at_fixed_length.csv").answers} == {80}


@pytest.mark.parametrize(
    ("header", "prompt", "reference", "systems"),
    [
        ("prompt,answer", "prompt", "", "answer"),
        ("prompt,reference,answer", "prompt", "reference", "answer"),
        ("prompt,answer,tuned,base", "prompt", "answer", "base,tuned"),
        (
            "Question,After Fine-Tuning,Before Fine-Tuning",
            "Question",
            "",
            "Before Fine-Tuning,After Fine-Tuning",
        ),
        ("#,query,gold,pred_ft,pred_base", "query", "gold", "pred_base,pred_ft"),
        ("#Unnamed: 0,input,lora,original", "input", "", "original,lora"),
        ("prompt,with_lora,without_lora", "prompt", "", "without_lora,with_lora"),
        ("prompt,finetunedOutput,baseOutput", "prompt", "", "baseOutput,finetunedOutput"),
        ("prompt,bert-base-finetuned,bert-base", "prompt", "", "bert-base,bert-base-finetuned"),
        ("prompt,response_Tiny-chef,response_Tiny", "prompt", "", "response_Tiny,response_Tiny-chef"),
        ("prompt,model_a,model_b", "prompt", "", "model_a,model_b"),
        ("prompt,model_a,model_b,response_a,response_b", "prompt", "", "response_a,response_b"),
        ("prompt,epoch_10,epoch_2,base", "prompt", "", "base,epoch_2,epoch_10"),
        (
            "prompt,gold_verdict,base_verdict,lora_verdict",
            "prompt",
            "gold_verdict",
            "base_verdict,lora_verdict",
        ),
        ("prompt,base,tuned,judge_response", "prompt", "", "base,tuned"),
        ("prompt,meta-llama,chefbot", "prompt", "", "meta-llama,chefbot"),
        ("prompt,chefbot,base", "prompt", "", "base,chefbot"),
        ("prompt,llama3,chefbot", "prompt", "", "llama3,chefbot"),
        ("prompt,instruction_tuned,pretrained", "prompt", "", "pretrained,instruction_tuned"),
        ("prompt,sft,few_shot,zero_shot", "prompt", "", "zero_shot,few_shot,sft"),
        ("prompt,base,#base_time,#base_tokens,tuned,#tuned_time,tuned_notes", "prompt", "", "base,tuned"),
        ("prompt,reference,#base,#tuned", "prompt", "reference", "base,tuned"),
        ("prompt,reference,tuned,difficulty", "prompt", "reference", "tuned"),
        ("prompt,correct_answer,ant,bee", "prompt", "correct_answer", "ant,bee"),
        ("dish,before,after", "dish", "", "before,after"),
        ("original_text,original_answer,base,ft", "original_text", "original_answer", "base,ft"),
        ("question,answer,prediction", "question", "answer", "prediction"),
        ("question,answer,contexts,ground_truth", "question", "ground_truth", "answer"),
        ("user_input,response,reference,reference_contexts", "user_input", "reference", "response"),
        ("instruction,context,response,tuned", "instruction", "response", "tuned"),
        ("번호,질문,정답,학습 후,학습 전", "질문", "정답", "학습 전,학습 후"),
        (
            "질문,모범답안,파인튜닝후답변,파인튜닝전답변,비고",
            "질문",
            "모범답안",
            "파인튜닝전답변,파인튜닝후답변",
        ),
        ("입력,튜닝 모델 응답,베이스 모델 응답", "입력", "", "베이스 모델 응답,튜닝 모델 응답"),
        (
            "Pergunta,Resposta esperada,Saída depois,Saída antes",
            "Pergunta",
            "Resposta esperada",
            "Saída antes,Saída depois",
        ),
        ("问题,标准答案,微调后,微调前", "问题", "标准答案", "微调前,微调后"),
        ("質問,正解,学習後の回答,学習前の回答", "質問", "正解", "学習前の回答,学習後の回答"),
    ],
)
def test_usual_names_need_no_map(read, header, prompt, reference, systems):
    found = read(under(header))
    assert found.systems == systems.split(",")
    assert asked(found)[0] == (f"{prompt} 0.", *[f"{reference} 0."] * bool(reference))
    assert not found.reported.metrics


@pytest.mark.parametrize(
    "header", ["prompt,Kim's bot,bee", "prompt,answer,tuned", "prompt,output,response", "ant,bee,cat"]
)
def test_a_coin_toss_is_asked_and_either_printed_map_settles_it(spec, header):
    unsure = spec(under(header))
    [shown] = preview(unsure)
    with pytest.raises(InputError) as raised:
        read_answers(unsure)
    assert str(raised.value) == shown.question
    offered = re.search(r"add (.*) \(baseline first\).* add (.*)\.$", shown.question).groups()
    two, one = (read_answers(spec(under(header), map=shlex.split(flags)[1::2])) for flags in offered)
    assert (len(two.systems), len(one.systems), len(one.examples[0].references)) == (2, 1, 1)
    assert read_answers(confirmed(unsure)).systems == two.systems


def test_a_preview_shows_the_first_rows_as_text(spec):
    [shown] = preview(spec([{"id": n, "tuned": "T", "base": None, "x": [1]} for n in range(7)]))
    assert (shown.count, len(shown.rows), shown.rows[1]) == (7, 5, ["1", "T", "", "[1]"])
    assert list(shown.roles.items()) == [
        ("id", "id"),
        ("base", "answer"),
        ("tuned", "answer"),
        ("x", "ignore"),
    ]


def test_mapped_answers_replace_the_guess_in_the_order_given(read):
    found = read(under("prompt,base,sft,dpo"), map=["answer=dpo", "answer=base"])
    assert found.systems == ["dpo", "base"]
    assert noted(found, "not used: sft")


@pytest.mark.parametrize(
    "files",
    [
        "prompt,base,tuned\nQ,B,T",
        "stage,answer\nbase,B\ntuned,T",
        {"base.csv": "answer\nB", "tuned.csv": "answer\nT"},
    ],
)
def test_the_baseline_can_be_chosen_in_every_layout(read, files):
    assert list(texts(read(files, baseline="tuned")).items()) == [("tuned", ["T"]), ("base", ["B"])]
    with pytest.raises(InputError, match="choose one of base, tuned"):
        read(files, baseline="other")


def test_epochs_are_systems_in_numeric_order_with_their_own_loss(read):
    found = read("epoch,prompt,output,loss\n10,Q,c,0.1\n10,R,d,0.2\n2,R,b,n/a\n2,Q,a,0.9")
    assert list(texts(found).items()) == [("epoch 2", ["b", "a"]), ("epoch 10", ["d", "c"])]
    assert [value for _, value in values(found, "reported:loss")] == [None, 0.9, 0.2, 0.1]
    assert found.reported.scores[0].reason == "'n/a' is not a number"
    assert found.reported.metrics[0].view == "loss"


def test_row_numbers_in_long_form_do_not_stop_the_join_by_prompt(read):
    found = read("id,when,prompt,answer\n1,after,Q,c\n2,after,R,d\n3,before,R,b\n4,before,Q,a")
    assert list(texts(found).items()) == [("before", ["b", "a"]), ("after", ["d", "c"])]
    assert noted(found, "by prompt")


def test_a_system_column_of_sentences_is_the_system_prompt(read):
    found = read("system,prompt,answer\nBe brief.,Q,A\nBe kind.,R,B")
    assert found.systems == ["answer"]
    assert found.examples[1].history == [Message("system", "Be kind.")]


def test_alpaca_eval_files_are_named_by_their_generator(read):
    def file(generator):
        return [{"instruction": "Q", "output": generator * 2, "generator": generator, "dataset": "koala"}]

    assert texts(read({"1.jsonl": file("x"), "2.jsonl": file("y")})) == {"x": ["xx"], "y": ["yy"]}


def test_files_with_one_name_are_named_by_their_folders(read):
    found = read({"lora/out.csv": "prompt,predict\nQ,T", "base/out.csv": "prompt,predict\nQ,B"})
    assert list(texts(found).items()) == [("base", ["B"]), ("lora", ["T"])]


def test_a_file_can_be_compared_with_itself(spec):
    once = spec("prompt,answer\nQ,A")
    assert len(set(read_answers(Spec(answers=once.answers * 2)).systems)) == 2


def test_chat_files_hold_one_system_each(read):
    def file(reply):
        return [{"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": reply}]}]

    found = read({"base.jsonl": file("B"), "tuned.jsonl": file("T")})
    assert (asked(found), texts(found)) == ([("Q",)], {"base": ["B"], "tuned": ["T"]})


def test_nested_answers_become_columns_and_null_is_no_answer(read):
    found = read([{"prompt": "Q", "responses": {"tuned": None, "base": "B"}}])
    assert list(texts(found).items()) == [("responses.base", ["B"]), ("responses.tuned", [None])]


def test_unmatched_rows_are_kept_and_listed(read):
    found = read({"base.csv": "id,answer\na,1\nb,2\nc,3", "tuned.csv": "id,answer\nc,30\nd,40\na,"})
    assert texts(found) == {"base": ["1", "2", "3", None], "tuned": ["", None, "30", "40"]}
    assert flagged(found) == [("unmatched", ["b"]), ("unmatched", ["d"])]
    assert all(answer.error for answer in found.answers if answer.text is None)
    assert noted(found, "by id")


def test_a_repeated_id_is_listed_and_its_first_row_used(read):
    found = read("id,prompt,base,tuned\n1,Q,a,b\n1,Q,c,d\n2,R,e,f\n2,S,g,h")
    assert texts(found)["base"] == ["a", "e", "g"]
    assert flagged(found) == [("duplicates", ["1"]), ("duplicates", ["2 (2)"])]


def test_repeated_prompts_pair_in_turn(read):
    found = read({"base.csv": "prompt,answer\nQ,a\nQ,b\nR,c", "ft.csv": "prompt,answer\nR ,z\nQ,x\nQ,y\nR,w"})
    assert texts(found)["ft"] == ["x", "y", "z"]
    assert flagged(found) == [("duplicates", ["2"]), ("duplicates", ["3"])]


def test_one_id_on_two_different_prompts_is_flagged(read):
    found = read({"base.csv": "id,prompt,answer\n1,Q,a\n2,R,b", "ft.csv": "id,prompt,answer\n1,Q,c\n2,S,d"})
    assert flagged(found) == [("mismatched", ["2"])]


@pytest.mark.parametrize("ids", ["1 2 3", "0 1 2", "q1 q2 q3"])
def test_row_numbers_do_not_outrank_identical_prompts(read, ids):
    file = "id,prompt,answer\n{},{}\n{},{}\n{},{}"
    a, b, c = ids.split()
    base = file.format(a, "Q,q", b, "R,r", c, "S,s")
    found = read({"base.csv": base, "ft.csv": file.format(a, "S,s2", b, "R,r2", c, "Q,q2")})
    assert (texts(found)["ft"], flagged(found)) == (["q2", "r2", "s2"], [])
    assert noted(found, "by prompt")
    found = read({"base.csv": base, "ft.csv": f"id,prompt,answer\n{a},R,r2\n{b},S,s2"})
    assert (texts(found)["ft"], flagged(found)) == ([None, "r2", "s2"], [("unmatched", [a])])


def test_row_numbers_still_tell_equal_prompts_apart(read):
    found = read({"base.csv": "id,prompt,answer\n1,Q,a\n2,Q,b", "ft.csv": "id,prompt,answer\n2,Q,d\n1,Q,c"})
    assert texts(found)["ft"] == ["c", "d"]


def test_a_thousands_group_among_decimal_commas_is_a_decimal(read):
    found = read("prompt;reference;base;tuned\nQ;12,5;5;12,5\nR;1,250;1250;1,250")
    assert asked(found) == [("Q", "12,5"), ("R", "1.250")]
    assert texts(found) == {"base": ["5", "1250"], "tuned": ["12,5", "1.250"]}
    assert noted(found, "1,250 was read as 1.250 (row 3)")


@pytest.mark.parametrize(
    "file", ["prompt;reference;base\nQ;12;a\nR;1,250;b", 'prompt,reference,base\nQ,"1,5",a\nR,"1,250",b']
)
def test_a_thousands_group_stays_where_nothing_shows_a_decimal_comma(read, file):
    assert asked(read(file))[1] == ("R", "1,250")


def test_a_name_can_be_the_reference_in_one_file_and_the_answer_in_another(read):
    files, data = {"mine.csv": "prompt,output\nR,b\nQ,a\nZ,z"}, "prompt,output\nQ,A\nR,B\nS,C"
    for mapping in ([], ["reference=output"], ["answer=output"]):
        found = read(files, data, map=mapping)
        assert asked(found) == [("Q", "A"), ("R", "B"), ("S", "C")]
        assert texts(found) == {"mine": ["a", "b", None]}
        assert flagged(found) == [("unmatched", ["3"]), ("unmatched", [])]


def test_the_limit_applies_after_the_join(read):
    found = read({"a.csv": "id,answer\n1,a\n2,b\n3,c", "b.csv": "id,answer\n2,y\n1,x"}, limit=1)
    assert texts(found) == {"a": ["a"], "b": ["x"]}
    assert flagged(found) == [("unmatched", [])]


def test_parallel_lists_are_turns(read):
    found = read([{"id": "c", "turns": ["Q", "R"], "base": ["a", "b"], "tuned": ["x"]}])
    assert [example.id for example in found.examples] == ["c.1", "c.2"]
    assert found.examples[1].history == [Message("user", "Q")]
    assert texts(found) == {"base": ["a", "b"], "tuned": ["x", None]}


def test_training_rows_are_set_aside(spec):
    both = spec("split,prompt,reference,base,tuned\ntrain,Q,A,a,b\ntest,R,B,c,d\nval,S,C,e,f")
    for found in (read_twice(both), read_held_out(Spec(data=both.answers[0]))):
        assert [(e.prompt, e.tags) for e in found.examples] == [("R", ["test"]), ("S", ["val"])]
        assert [example.prompt for example in found.training] == ["Q"]
        assert noted(found, "1 of 3 rows are training data")
    assert [example.prompt for example in read_training(both.answers[0], None)] == ["Q"]


def test_training_data_may_repeat_ids_and_lack_prompts(spec):
    [path] = spec("id,prompt,reference\n1,Q,A\n1,,B").answers
    assert [example.references for example in read_training(path, None)] == [["A"], ["B"]]


def test_scores_pair_with_systems_by_name(read):
    header = "tuned,base,#rouge1_after,#rouge1_before,#base_rouge2,#tuned_rouge2,#fluency_base,#fluency_tuned"
    assert {metric.name: metric.direction for metric in read(under(header)).reported.metrics} == {
        "reported:rouge_1": "higher",
        "reported:rouge_2": "higher",
        "reported:fluency": "neither",
    }
    found = read("prompt,tuned,base,after_correct,before_correct\nQ,T,B,TRUE,FALSE")
    assert dict(values(found, "reported:correct")) == {"base": 0, "tuned": 1}
    assert found.reported.metrics[0].kind == "pass_fail"


def test_scores_of_unclear_owners_wait_for_a_map(read):
    file = 'prompt,base,tuned,score x,score y\nQ,B,T,"0,5",75%'
    assert not read(file).reported.metrics
    assert noted(read(file), "--map 'score=score x' --map 'score=score y'")
    found = read(file, map=["score=score x", "score=score y"])
    assert values(found, "reported:score") == [("base", 0.5), ("tuned", 0.75)]


def test_a_winner_is_a_preference_on_the_challenger(read):
    file = "prompt,base_answer,lora_answer,winner\nQ,a,b,LoRA\nR,a,b,tie\nS,a,b,before\nT,a,b,?"
    for baseline, challenger, expected in (
        ("base_answer", "lora_answer", [1, 0.5, 0, None]),
        ("lora_answer", "base_answer", [0, 0.5, 1, None]),
    ):
        found = read(file, baseline=baseline)
        assert values(found, "reported:preference") == [(challenger, value) for value in expected]
        assert {score.against for score in found.reported.scores} == {baseline}


def test_votes_by_letter_wait_for_a_map_and_follow_the_columns(read):
    file = "prompt,tuned,base,winner\nQ,T,B,A"
    assert noted(read(file), "--map preference=winner")
    assert values(read(file, map=["preference=winner"]), "reported:preference") == [("tuned", 1)]


def test_the_template_reads_back(tmp_path):
    (tmp_path / "template.csv").write_bytes(TEMPLATE)
    found = read_twice(Spec(answers=[str(tmp_path / "template.csv")]))
    assert (found.systems, len(found.examples), found.notes) == (["base", "tuned"], 3, [])


@pytest.mark.parametrize(
    ("files", "mapping", "message"),
    [
        ("prompt,reference\nQ,A", [], "has no answers.*--map answer=reference"),
        ("prompt,base\nQ,A", ["answer=tuned"], "no column 'tuned'; its columns are prompt, base"),
        ("prompt,base\nQ,A", ["base"], "names no role"),
        ("a,b,base\nQ,R,A", ["prompt=a", "prompt=b"], "cannot both be the prompt"),
        ("stage,answer\nbase,A\n,B\ntuned,C", [], "row 3 does not say which system"),
        ("n,answer\n" + "".join(f"{n},A\n" for n in range(51)), ["system=n"], "at most 50"),
        ("split,prompt,answer\ntrain,Q,A", [], "only training rows.*--map ignore=split"),
        ("base,tuned,x\nA,B,1", ["score=x"], "not clear whose scores are in x"),
        ({"a.csv": "answer\nA\nB", "b.csv": "answer\nC"}, [], "cannot be paired in order"),
        ([{"turns": ["Q"], "base": ["a", "b"]}], [], "base has more items"),
        ([{"prompt": "Q", "base": "cut \ud83d"}], [], "half of a character"),
    ],
)
def test_bad_input_names_the_place_and_the_fix(spec, files, mapping, message):
    with pytest.raises(InputError, match=message):
        read_answers(spec(files, map=mapping))


@pytest.mark.parametrize(
    ("name", "held_out", "training"),
    [
        ("alpaca.json", 60, 60),
        ("sharegpt.json", 60, 60),
        ("openai_chat.jsonl", 4, 5),
        ("ragas_questions.csv", 60, 60),
    ],
)
def test_public_training_formats_hold_references_and_no_answers(public, name, held_out, training):
    path = public(f"formats/{name}")
    found = read_held_out(Spec(data=path))
    assert (len(found.examples), len(read_training(path, None))) == (held_out, training)
    # One row of the Ragas file is broken in two, and its first half has no reference.
    broken = name.startswith("ragas")
    assert sum(len(example.references) for example in found.examples) == held_out - broken
    assert noted(found, "have slipped") == broken
    assert noted(found, "left out") == (held_out < training)
    with pytest.raises(InputError, match=r"has no answers.*--map answer="):
        read_answers(Spec(answers=[path]))


def test_deepeval_goldens_read_alike_from_csv_and_json(public):
    a, b = (
        read_twice(Spec(answers=[public(f"formats/deepeval_goldens.{kind}")])) for kind in ("csv", "json")
    )
    assert (a.examples, a.answers) == (b.examples, b.answers)
    assert (len(a.examples), a.examples[0].context) == (15, ["Geography", "Mountains"])


def test_lm_eval_samples_join_by_document(public):
    paths = [public(f"formats/lm_eval_samples_{name}.jsonl") for name in ("tuned", "base")]
    found = read_twice(Spec(answers=paths))
    assert found.systems == ["lm_eval_samples_base", "lm_eval_samples_tuned"]
    assert found.examples[0].prompt.startswith("Two trains")
    assert found.answers[-1].text.endswith("#### 3.5")
    assert [value for _, value in values(found, "reported:exact_match")] == [1, 0, 1, 1, 0, 0]
    assert read_held_out(Spec(data=paths[0])).examples == found.examples


def test_lm_eval_choices_are_read_once_as_the_likeliest(read):
    row = {"doc_id": 0, "doc": {"query": "Q"}, "target": 1, "resps": [], "filter": "a"}
    row["filtered_resps"] = [["-2.5", "False"], ["-0.5", "True"]]
    found = read([row, row | {"filter": "b"}])
    assert (asked(found), found.answers[0].text) == ([("Q", "1")], "1")
    assert noted(found, "other filters")


def test_a_trainer_state_is_named_for_what_it_is(public):
    with pytest.raises(InputError, match="is a training log"):
        read_answers(Spec(answers=[public("formats/trainer_state.json")]))


def test_ifeval_responses_meet_their_instructions(public):
    spec = Spec(answers=[public("ifeval/gpt4_responses.jsonl")], data=public("ifeval/input_data.jsonl"))
    found = read_twice(spec)
    assert (len(found.examples), found.examples[0].id) == (541, "1000")
    assert all(set(example.extra) == {"instruction_id_list", "kwargs"} for example in found.examples)
    assert all(answer.text for answer in found.answers)
