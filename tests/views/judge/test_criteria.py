import pytest

from evalcore.core.errors import InputError
from evalcore.core.text.statements import statement_spans
from evalcore.views.judge.criteria import (
    MAX_SIZE,
    criterion_names,
    criterion_text,
    load_criterion,
    parse_criterion,
    save_criterion,
)

KINDNESS = "criterion: Is it kind?\nlevels:\n  1: Rude\n  2: Kind\n"


def test_the_shipped_criteria():
    criteria = {name: load_criterion(name) for name in criterion_names()}
    rubrics = dict.fromkeys(["correctness", "helpfulness", "naturalness", "refusal", "tone"], "levels")
    others = {kind: kind for kind in ("qa", "relevancy", "faithfulness", "pairwise")}
    assert {name: criterion.kind for name, criterion in criteria.items()} == rubrics | others
    assert all(c.steps and c.label and c.pass_mark == 0.5 for c in criteria.values())
    assert list(criteria["correctness"].levels) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "criterion: 학생에게 존댓말로 친절하게 대답합니까?\nlevels:\n  1: 무례합니다\n  2: 친절합니다\n"
    (tmp_path / "mine.yaml").write_bytes(text.replace("\n", "\r\n").replace("  ", "\t").encode(encoding))
    assert load_criterion(str(tmp_path / "mine.yaml")) == parse_criterion(text, "mine")


def test_typed_text_stays_text():
    criterion = parse_criterion("criterion: Q\nsteps:\n- Ask: why\nlevels: {0: No, 1: 007}\nlabel:", "mine")
    assert (criterion.steps, criterion.levels, criterion.label) == (["Ask: why"], {0: "No", 1: "007"}, "")


def test_text_pasted_from_a_web_page_reads_the_same():
    assert parse_criterion(KINDNESS.replace(" ", "\xa0"), "mine") == parse_criterion(KINDNESS, "mine")


def test_a_kind_sees_what_it_needs_by_default():
    assert parse_criterion("criterion: Q\nkind: faithfulness", "mine").sees == ["prompt", "context"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a criterion file"),
        ("criterion: Is it kind?", "at least two levels"),
        ("levels: {1: a, 2: b}", "no usable 'criterion'"),
        (KINDNESS + "label: a: b", "line 5, is not valid YAML"),
        (KINDNESS + "step: [a]", "unknown key 'step'"),
        (KINDNESS + "  2.5: Very", "whole numbers"),
        (KINDNESS + "  2: Very", "line 5, .* '2' twice"),
        (KINDNESS + "pass_mark: 50", "from 0 to 1"),
        (KINDNESS + "pass_mark: nan", "from 0 to 1"),
        (KINDNESS + "sees: [system]", "prompt, reference and context"),
        (KINDNESS + "kind: qa", "has no levels"),
        ("criterion: Q\nkind: qa\nsees: [prompt]", "must see the reference"),
        ("criterion: Q\nkind: pairwise\nstrict: true", "cannot be strict"),
        pytest.param("#" * (MAX_SIZE + 1), "shorten", id="too long"),
    ],
)
def test_a_criterion_that_cannot_be_used_says_why(text, message):
    with pytest.raises(InputError, match=message):
        parse_criterion(text, "mine")


def test_a_saved_criterion_is_found_by_name_and_survives_a_bad_edit():
    with pytest.raises(InputError, match=r"choose from: .*correctness"):
        load_criterion("친절")
    save_criterion("친절", KINDNESS)
    with pytest.raises(InputError):
        save_criterion("친절", "criterion: Q")
    assert (criterion_names()[-1], criterion_text("친절")) == ("친절", KINDNESS)


def test_a_saved_criterion_is_replaced_only_when_that_is_asked_for():
    changed = f"{KINDNESS}\n# Second thoughts\n"
    save_criterion("mine", KINDNESS)
    save_criterion("mine", KINDNESS)
    with pytest.raises(InputError, match="Another criterion is saved as 'mine'"):
        save_criterion("mine", changed)
    assert criterion_text("mine") == KINDNESS
    save_criterion("mine", changed, replace=True)
    assert criterion_text("mine") == changed


@pytest.mark.parametrize("name", ["", "../up", "a b", "NUL", "Correctness", "x" * 61])
def test_a_name_that_is_unsafe_or_taken_is_refused(name, evalcore_home):
    with pytest.raises(InputError):
        save_criterion(name, KINDNESS)
    assert not list(evalcore_home.rglob("*.yaml"))


def test_a_lead_in_is_no_statement_unless_it_is_all_there_is():
    text = "**Here are two:**\n- Paris is big.\n- Lyon is not"
    assert [text[a:b] for a, b in statement_spans(text)] == ["Paris is big.", "Lyon is not"]
    assert statement_spans("Here are two:") == [(0, 13)]
