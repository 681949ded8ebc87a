import csv
import os
from pathlib import Path

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, no_progress
from evalcore.core.spec import Spec
from evalcore.models.local.system import local_systems
from evalcore.models.system import Likelihood
from evalcore.views.probes.letters import NO_CHOICE
from evalcore.views.probes.sets.mmlu import SUBJECTS, mmlu

DEV = [[f"Shot {n}?", "one", "two", "three", "four", "ABCDA"[n]] for n in range(5)]
TEST = [[" Which, of these? ", "None", "007", "N/A", "1.50", "B"], ["Two\nlines?", "a", "b", "c", "d", "D"]]
PROMPT = (
    "The following are multiple choice questions (with answers) about world religions.\n\n"
    "Shot 0?\nA. one\nB. two\nC. three\nD. four\nAnswer: A\n\n"
    "Which, of these?\nA. None\nB. 007\nC. N/A\nD. 1.50\nAnswer:"
)


@pytest.fixture
def folder(tmp_path):
    for split, rows in (("dev", DEV), ("test", TEST)):
        (tmp_path / split).mkdir()
        for subject in ("world_religions", "anatomy"):
            with (tmp_path / split / f"{subject}_{split}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
    return tmp_path


def measured(folder, base, **settings):
    spec = Spec(base=str(base), quant="none", mmlu_data=str(folder), **settings)
    (probe,) = mmlu("World religions", spec)
    with local_systems(spec) as (system,):
        return probe.measure(probe.examples, system, system, no_progress)


@pytest.mark.parametrize("chat", [False, True])
def test_letters_are_scored_after_the_standard_prompt(chat, folder, tiny_base, on_cpu):
    from tests.models import plain, tiny

    words, model = tiny.tokenizer(), plain.load(tiny_base)
    text = f"<|im_start|>user\n{PROMPT}<|im_end|>\n<|im_start|>assistant\n" if chat else PROMPT
    letters = [words.encode(letter if chat else f" {letter}") for letter in "ABCD"]
    expected = [-plain.loss_after(model, words.encode(text), ids) * len(ids) for ids in letters]
    scored = measured(folder, tiny_base, mmlu_shots=1, mmlu_chat=chat)
    assert scored.scores[0].evidence["logprobs"] == pytest.approx(expected, abs=1e-4)
    assert scored.answers[0].text == "ABCD"[expected.index(max(expected))]
    assert scored.scores[0].value == (scored.answers[0].text == "B")


def test_shots_are_dropped_until_the_prompt_fits(folder, tiny_base, on_cpu):
    scored = measured(folder, tiny_base, max_length=200)
    shots = scored.scores[0].evidence["shots"]
    assert 0 < shots < 5
    assert f"with {shots} of 5 worked examples" in scored.scores[0].reason
    assert scored.scores[0].evidence == measured(folder, tiny_base, mmlu_shots=shots).scores[0].evidence
    assert [(finding.code, len(finding.examples)) for finding in scored.findings] == [("fewer_shots", 2)]
    score = measured(folder, tiny_base, max_length=20).scores[0]
    assert score.value is None
    assert "the limit is 20" in score.reason


@pytest.mark.parametrize("result", [Likelihood(logprobs=[-1.0]), Likelihood(error="not a finite number")])
def test_a_tie_or_a_failure_is_not_the_letter_a(result, folder):
    class Undecided:
        name = "base"

        def likelihood(self, requests, progress):
            return [result] * len(requests)

    (probe,) = mmlu("anatomy", Spec(base="x", mmlu_data=str(folder)))
    scored = probe.measure(probe.examples, Undecided(), Undecided(), no_progress)
    assert {answer.text for answer in scored.answers} == {score.value for score in scored.scores} == {None}


def test_written_answers(folder):
    (probe,) = mmlu("world_religions", Spec(base="x", mmlu_data=str(folder), mmlu_shots=1))
    first = probe.examples[0]
    assert probe.question(first).prompt.endswith(PROMPT)
    answers = [
        Answer(example=first.id, system="s", text=text) for text in ("B.", "007", "C", "", "A hard one")
    ]
    scores = probe.grade([first] * 5, answers)
    assert [score.value for score in scores] == [1, 1, 0, 0, None]
    assert scores[-1].reason == NO_CHOICE


def test_subjects_are_read_as_people_type_them(folder):
    (probe,) = mmlu("anatomy, world-religions,anatomy", Spec(base="x", mmlu_data=str(folder)))
    assert [example.tags for example in probe.examples] == [["anatomy"]] * 2 + [["world_religions"]] * 2


@pytest.mark.parametrize(
    ("arg", "message"),
    [
        ("astronomie", "did you mean astronomy"),
        ("physics", "college_physics or conceptual_physics or high_school_physics"),
        ("zzz", "choose from: all, abstract_algebra"),
        ("virology", "has no dev/virology_dev.csv"),
        ("anatomy", "anatomy_test.csv, row 1 is not a question"),
    ],
)
def test_mistakes_are_named(arg, message, folder):
    (folder / "test" / "anatomy_test.csv").write_text("question,A,B,C,D,answer\nWhy?,a,b,c,d,A\n")
    with pytest.raises(InputError, match=message):
        mmlu(arg, Spec(base="x", mmlu_data=str(folder)))


def test_a_data_set_in_the_hubs_layout_gives_the_same_questions(folder, tmp_path_factory, monkeypatch):
    datasets = pytest.importorskip("datasets")
    hub = tmp_path_factory.mktemp("hub")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("cache"))
    for split, rows in (("dev", DEV), ("test", TEST)):
        records = [{"question": r[0], "choices": r[1:5], "answer": "ABCD".index(r[5])} for r in rows]
        datasets.Dataset.from_list(records).to_parquet(hub / f"{split}.parquet")
    files = "[{split: dev, path: dev.parquet}, {split: test, path: test.parquet}]"
    (hub / "README.md").write_text(f"---\nconfigs:\n- config_name: anatomy\n  data_files: {files}\n---\n")
    monkeypatch.setattr("evalcore.views.probes.sets.mmlu.HUB", str(hub))
    (fetched,), (read,) = (mmlu("anatomy", Spec(base="x", mmlu_data=data)) for data in ("", str(folder)))
    assert fetched.examples == read.examples
    assert fetched.question(read.examples[0]) == read.question(read.examples[0])
    with pytest.raises(InputError, match=r"could not be fetched .*--mmlu-data"):
        mmlu("virology", Spec(base="x"))


@pytest.mark.skipif("EVALCORE_TEST_DATA" not in os.environ, reason="needs MMLU")
def test_every_published_question_is_read_as_it_is():
    data = Path(os.environ["EVALCORE_TEST_DATA"]) / "mmlu"
    (probe,) = mmlu("all", Spec(base="x", mmlu_data=str(data)))
    expected = []
    for subject in SUBJECTS:
        with (data / "test" / f"{subject}_test.csv").open(encoding="utf-8") as file:
            expected += [[row[0].strip(), *row[1:]] for row in csv.reader(file)]
    assert len(expected) == 14_042
    assert [[e.prompt, *e.choices, *e.references] for e in probe.examples] == expected
