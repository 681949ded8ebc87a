"""A system at a real llama.cpp server, which each test starts as it needs it."""

import pytest

from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from tests.real_server import KEY, free_port, llama_server

pytestmark = pytest.mark.slow
QUESTION = "What is the capital of France?"
# SmolLM2 never closes a thought, so under this template all that it writes is thinking.
OPENS_THINKING = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% if m.reasoning_content %}<think>\n{{ m.reasoning_content }}\n</think>\n\n{% endif %}"
    "{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n{% endif %}"
)


@pytest.fixture
def port(monkeypatch):
    port = free_port()
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return port


def answers(folder, *prompts):
    (data := folder / "data.csv").write_text("prompt,reference\n" + ",Paris\n".join([*prompts, ""]), "utf-8")
    return evaluate(Spec(data=str(data), base="openai:smol", views=["rules"], max_new_tokens=8)).answers


def test_other_weights_under_the_same_name_give_their_own_answers(port, tmp_path):
    with llama_server(tmp_path, port):
        (before,) = answers(tmp_path, QUESTION)
    with llama_server(tmp_path, port, retrained=True):
        (after,) = answers(tmp_path, QUESTION)
    assert "Paris" in before.text and after.text and "Paris" not in after.text


def test_what_does_not_fit_a_small_context_is_unscored_with_its_cause(port, tmp_path):
    story = "Write a story of a thousand words about a fox. " * 21
    with llama_server(tmp_path, port, context=256, slots=1, template=OPENS_THINKING):
        thinking, too_long = answers(tmp_path, story, f"{QUESTION} " * 100)
    assert thinking.error == "the reply was cut off inside its thinking, before any answer"
    assert too_long.text is None and "context size" in too_long.error
