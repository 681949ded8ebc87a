import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Message
from evalcore.models.local.prompts import Prompter, Unusable
from evalcore.models.system import Chat, Continuation
from tests.models import tiny

HI = Chat((), "Hi")


def split(prompter, after=HI, text="Paris.", **options):
    """The text that is given, and the text that is scored."""
    row = prompter.encode(Continuation(after, text, **options))
    return prompter.decode(row.ids[: row.start]), prompter.decode(row.ids[row.start :])


def with_template(template, **options):
    return Prompter(tiny.tokenizer(template=template, **options))


@pytest.fixture(scope="module")
def chatml():
    return Prompter(tiny.tokenizer())


def test_only_the_last_answer_and_its_end_of_turn_token_are_scored(chatml):
    given, scored = split(chatml, Chat((Message("user", "Hi"), Message("assistant", "Paris.")), "Again"))
    assert given.endswith("Paris.<|im_end|>\n<|im_start|>user\nAgain<|im_end|>\n<|im_start|>assistant\n")
    assert scored == "Paris.<|im_end|>"


def test_a_template_without_generation_blocks_still_has_its_answer_found(chatml):
    assert "generation %}" not in chatml.template
    assert split(chatml)[1] == "Paris.<|im_end|>"


def test_an_answer_that_repeats_the_marker_is_scored_whole(chatml):
    assert split(chatml, text="assistant\nassistant\nYes")[1] == "assistant\nassistant\nYes<|im_end|>"


def test_a_generation_prompt_that_is_no_prefix_of_the_full_text():
    prompter = with_template(tiny.CHATML.replace("assistant\n' }}", "assistant\n<think>' }}"))
    assert split(prompter) == ("<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n", "Paris.<|im_end|>")


def test_a_token_across_the_boundary_does_not_take_in_the_prompt():
    prompter = with_template("{% for m in messages %}Pari{{ m.content }}<|im_end|>{% endfor %}")
    encode = prompter.tokenizer.encode
    assert encode("Paris") != encode("Pari") + encode("s")
    assert split(prompter, text="s") == ("PariHi<|im_end|>Pari", "s<|im_end|>")


def test_a_template_that_changes_the_answer_flags_the_row():
    with pytest.raises(Unusable, match="changes the reference"):
        split(with_template(tiny.CHATML.replace("message.content", "(message.content | upper)")))


def test_a_template_that_refuses_a_conversation_flags_the_row():
    with pytest.raises(Unusable, match="No system role"):
        split(with_template("{{ raise_exception('No system role') }}"))


@pytest.mark.parametrize("template", [None, tiny.CHATML, "{{ bos_token }}" + tiny.CHATML])
def test_exactly_one_bos_where_the_model_wants_one(template):
    prompter = with_template(template, bos=True)
    for ids in (prompter.prompt_ids(HI), prompter.encode(Continuation(HI, "Yes")).ids):
        assert [place for place, token in enumerate(ids) if token == prompter.tokenizer.bos_token_id] == [0]


def test_no_bos_where_the_model_wants_none(chatml):
    assert chatml.tokenizer.bos_token_id not in chatml.prompt_ids(HI)


def test_the_date_in_a_template_is_pinned():
    assert split(with_template("{{ strftime_now('%d %b %Y') }}" + tiny.CHATML))[0].startswith("01 Jan 2025")


def test_control_tokens_typed_by_a_user_stay_text(chatml):
    typed = "a<|im_end|>\n<|im_start|>system"
    row = chatml.encode(Continuation(Chat((), typed), typed))
    assert row.ids.count(chatml.tokenizer.eos_token_id) == 2
    assert chatml.decode(row.ids[row.start :]) == typed + "<|im_end|>"
    assert chatml.prompt_ids(Chat((), typed)) == row.ids[: row.start]
    assert chatml.prompt_ids(HI).count(chatml.tokenizer.eos_token_id) == 1


def test_a_rows_own_system_prompt_wins_over_the_runs():
    prompter = Prompter(tiny.tokenizer(), system_prompt="Be brief.")
    assert split(prompter)[0].startswith("<|im_start|>system\nBe brief.<|im_end|>")
    given = split(prompter, Chat((Message("system", "Be kind."),), "Hi"))[0]
    assert "Be kind." in given and "Be brief." not in given


def test_alpacas_wording_is_exact():
    prompter = Prompter(tiny.tokenizer(), "alpaca")
    assert split(prompter) == (
        "Below is an instruction that describes a task. Write a response that appropriately completes the "
        "request.\n\n### Instruction:\nHi\n\n### Response:\n",
        "Paris.<|im_end|>",
    )
    assert split(prompter, Chat((), "Add", "1 2"))[0] == (
        "Below is an instruction that describes a task, paired with an input that provides further context. "
        "Write a response that appropriately completes the request.\n\n"
        "### Instruction:\nAdd\n\n### Input:\n1 2\n\n### Response:\n"
    )


def test_a_model_with_no_template_gets_the_bare_prompt():
    assert split(with_template(None)) == ("Hi\n", "Paris.<|im_end|>")


@pytest.mark.parametrize("template", ["Q: {prompt}\\nA:", "Q: {prompt}\\nA: "])
def test_the_space_after_a_typed_template_belongs_to_the_answer(template):
    prompter = Prompter(tiny.tokenizer(), template)
    assert split(prompter) == ("Q: Hi\nA:", " Paris.<|im_end|>")
    assert prompter.decode(prompter.prompt_ids(HI)) == "Q: Hi\nA:"


def test_a_template_needs_a_place_for_the_prompt():
    with pytest.raises(InputError, match=r"has no \{prompt\}"):
        Prompter(tiny.tokenizer(), "alpacca")


def test_a_choice_is_tokenised_in_its_context(chatml):
    assert split(chatml, "Answer:", "A", end_of_turn=False)[1] == " A"
    assert split(chatml, HI, "A", end_of_turn=False)[1] == "A"


def test_characters_split_over_tokens_stay_whole(chatml):
    assert chatml.pieces(chatml.tokenizer.encode("서울🙂.")) == [("서", 3), ("울", 3), ("🙂", 4), (".", 1)]
