import json
import re

import pytest

import evalcore
from evalcore.core.errors import InputError
from evalcore.core.records import Example, no_progress
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.models.system import Reply
from evalcore.models.systems import open_systems
from evalcore.models.tool_calls import Call, read_calls
from evalcore.report.export.formats import render
from evalcore.store import runs
from evalcore.views.probes.catalogue import load_probes
from evalcore.views.probes.question_file import write_questions
from evalcore.views.probes.tools import scoring
from evalcore.views.probes.tools.protocols import TextProtocol
from evalcore.views.probes.tools.toolbox import Tool, toolbox
from tests.views.judge.endpoint_server import completion, ollama_tags, refusing, serving

TEXT = TextProtocol(toolbox(lambda: None))
PRODUCT = {"prompt": "What is 12 times 34?", "reference": "408", "tool": "calculator"}
CALL = "Action: calculator\nAction Input: 12 * 34"


@pytest.mark.parametrize(
    ("reply", "call"),
    [
        ('Thought: x\nAction: calculator\nAction Input: {"expression": "1+1"}', {"expression": "1+1"}),
        (
            "**Action:** `calculator`\n**Action Input:** 1+1\nObservation: 3\nFinal Answer: 3",
            {"expression": "1+1"},
        ),
        ("action: calculator\naction_input: {'expression': '1+1'}", {"expression": "1+1"}),
        ('Action: calculator\nAction Input: ```json\n{"expression": "1+1"}\n```', {"expression": "1+1"}),
        ('Action: python\nAction Input: "ab"[::-1]', {"code": '"ab"[::-1]'}),
        ('Action: python\nAction Input: {"code": "x = 1\nx"}', {"code": "x = 1\nx"}),
        ("Action: today\nAction Input: None", {}),
        ("Action: today()", {}),
    ],
)
def test_a_call_is_read_as_models_write_it(reply, call):
    move = TEXT.read(reply)
    assert [c.arguments for c in move.calls] == [call] and move.calls[0].name in TEXT.tools
    assert move.final is None and "Observation" not in move.said


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ('Sure.\n<tool_call>\n{"name": "a", "arguments": {"x": 1}}\n</tool_call>', [Call("a", {"x": 1})]),
        ('<|python_tag|>{"name": "a", "parameters": {"x": 1}}', [Call("a", {"x": 1})]),
        ('[TOOL_CALLS][{"name": "a", "arguments": "{}"}, {"name": "b"}]', [Call("a", {}), Call("b", {})]),
        ('<tool_call>{"name": "a", "arguments": {"x"', []),
        ("The set {1, 2} has two members.", None),
    ],
)
def test_native_calls_are_read_in_each_familys_form(reply, calls):
    assert read_calls(reply)[1] == calls


def acted(*replies, tools=(), question=PRODUCT):
    """(The three scores, the answer, the prompts) of a function that gives these replies in turn."""
    left, prompts = list(replies), []
    run = evalcore.evaluate([question], lambda prompt: prompts.append(prompt) or left.pop(0), tools=tools)
    stored = runs.load(run.id)
    values = {score.metric: score.value for score in stored.scores}
    return (
        [values[name] for name in ("tools_valid_call", "tools_right_tool", "tools")],
        stored.answers[0],
        prompts,
    )


@pytest.mark.parametrize(
    ("replies", "scores"),
    [
        ([CALL, "Final Answer: 408"], [1, 1, 1]),
        ([CALL, "It is 408.", "Final Answer: 408"], [1, 1, 1]),
        ([CALL, "Final Answer: 4080"], [1, 1, 0]),
        (["Final Answer: 408"], [0, 0, 1]),
        (["Action: today", "Final Answer: 1"], [1, 0, 0]),
        (["Action: abacus", CALL, "Final Answer: 408"], [0, 1, 1]),
        ([CALL] * 4, [1, 1, 0]),
        ([""] * 4, [0, 0, 0]),
        (["Action: python\nAction Input: import sqlite3", "Final Answer: no idea"], [1, 0, None]),
        ([CALL, None], [None, None, None]),
    ],
)
def test_the_three_scores_are_told_apart(replies, scores):
    found, _, prompts = acted(*replies)
    assert found == scores and len(prompts) == len(replies)


@pytest.mark.parametrize(
    ("final", "reference", "right"),
    [
        ("408 or 418", "408", 0),
        ("It could be 398, 408 or 418.", "408", 0),
        ("398, 408, 418", "408", 0),
        ("2, 3, 5", "2,3,5", 1),
        ("It is not 408.", "408", 0),
        ("Either 14,272,771 or 14,272,772", "14272771", 0),
        ("The product of 12 and 34 is 408.", "408", 1),
        ("12 * 34 = 408, not 418", "408", 1),
        ("It is 14,272,771.", "14272771", 1),
        ("Today is Wednesday, 17 March 2027.", "Wednesday", 1),
        ("Today is Wednesday, March 17, 2027.", "2027", 1),
        ("Today is Wednesday, March 17, 2027.", "17", 1),
    ],
)
def test_a_guess_among_several_is_no_right_answer(final, reference, right):
    question = {"prompt": "What is it?", "reference": reference, "tool": "calculator"}
    _, answer, _ = acted(f"Final Answer: {final}", question=question)
    example = Example(id=answer.example, references=[reference], extra={"tool": "calculator"})
    assert scoring.grade([example], [answer])[0].value == right


def test_a_step_cut_inside_its_thinking_is_unscored():
    scores, answer, _ = acted(CALL, "<think>So it must be")
    assert scores == [None] * 3 and "inside its thinking" in answer.error


def test_a_malformed_step_goes_back_as_an_error():
    _, answer, prompts = acted(
        "Hmm.", 'Action: calculator\nAction Input: {"sum": 1}', CALL, "Final Answer: 408"
    )
    told = [prompt.rpartition("Observation: ")[2] for prompt in prompts[1:]]
    assert (
        "no Action and no Final Answer" in told[0] and "It takes expression" in told[1] and told[2] == "408"
    )
    assert [(s.malformed, s.result) for s in answer.trace.steps] == [
        *zip([True, True, False], told, strict=True),
        (False, ""),
    ]


def test_a_users_function_is_described_by_its_docstring_and_checked_by_its_types():
    async def stock(product: str, boxes: int = 1):
        """Counts a product in the warehouse."""
        return {"teapot": 417}[product] * boxes

    inputs = [
        '{"product": "teapot", "boxes": "many"}',
        '{"product": "vase"}',
        '{"product": "teapot", "boxes": "2"}',
    ]
    replies = [f"Action: stock\nAction Input: {text}" for text in inputs]
    question = {"prompt": "Teapots?", "reference": "834", "tool": "stock"}
    scores, answer, prompts = acted(*replies, "Final Answer: 834", tools=[stock], question=question)
    assert 'stock {"product": "string", "boxes": "integer"}: Counts a product in the warehouse.' in prompts[0]
    assert [step.malformed for step in answer.trace.steps] == [True, False, False, False] and scores == [
        0,
        1,
        1,
    ]
    assert [step.result for step in answer.trace.steps[1:3]] == ["Error: it raised KeyError: 'vase'", "834"]


def test_unusable_tools_and_questions_are_refused():
    def bare(x): ...

    def odd(file: re.Match):
        """Takes what JSON lacks."""

    for function, cause in ((bare, "no docstring"), (odd, "types that JSON has"), (lambda: 1, "with def")):
        with pytest.raises(InputError, match=cause):
            Tool.of(function)
    with pytest.raises(InputError, match="needs the tool 'abacus'"):
        acted(question=PRODUCT | {"tool": "abacus"})
    with pytest.raises(InputError, match="needs the model itself"):
        write_questions(Spec(probes=["tools"]), ".csv", [])


# For each built-in question, what a good agent would call. The last result holds the answer.
YEAR = ("today", "")
SOLUTIONS = [
    *(
        [("calculator", sum_)]
        for sum_ in ("4817*2963", "918273/3-48765", "37^5", "1386*247", "sqrt(61669609)")
    ),
    [("calculator", "17.5/100*83640")],
    *[[YEAR]] * 4,
    *([YEAR, ("calculator", sum_)] for sum_ in ("2027+45", "2027-1952")),
    *[[("look_up", None)]] * 6,
    [("python", "sum(n for n in range(2, 700) if all(n % d for d in range(2, n)))")],
    [("python", "len([n for n in range(1, 5001) if sum(int(d) for d in str(n)) == 14])")],
    [("python", "print('kqzmvrtplwxd'[::-1])")],
    [("python", "sum(int(d) for d in str(3**150))")],
    [("python", "a, b = 4, 9\nfor _ in range(34):\n    a, b = b, a + b\na")],
    [("python", "sum(n * n for n in range(7, 995, 7))")],
    *([("look_up", None), ("calculator", sum_)] for sum_ in ("29*1873", "34*2849", "13*6473")),
    *([("look_up", None), YEAR, ("calculator", sum_)] for sum_ in ("2027-1937", "2027-1984")),
    [YEAR, ("calculator", "2027*7919")],
]


class Solver:
    name = "solver"

    def __init__(self, examples):
        self.plans = {f"Question: {e.prompt}": plan for e, plan in zip(examples, SOLUTIONS, strict=True)}
        self.batches = []

    def generate(self, chats, progress, max_new_tokens=None):
        self.batches.append(len(chats))
        return [Reply(self.reply([*(m.content for m in chat.history), chat.prompt][4:])) for chat in chats]

    def reply(self, turns):
        if not (left := self.plans[turns[0]][len(turns) // 2 :]):
            return f"Final Answer: {turns[-1].removeprefix('Observation: ')}"
        tool, given = left[0]
        known = " ".join(turns)
        assert tool != "calculator" or all(n in f"{known} 100" for n in re.findall(r"\d+", given))
        return f"Action: {tool}\nAction Input: {turns[0] if given is None else given}"


def test_every_built_in_question_can_be_solved_with_the_real_tools_in_batched_steps():
    [probe] = load_probes(Spec(probes=["tools"]))
    solver = Solver(probe.examples)
    scores = scoring.grade(probe.examples, probe.act(probe.examples, solver, [solver], no_progress))
    assert [(s.example, s.reason) for s in scores if s.value != 1] == [] and solver.batches == [30, 30, 8, 2]


def test_forgetting_is_shown_only_where_the_baseline_can_act():
    def able(prompt):
        return "Final Answer: 408" if prompt.endswith("408") else CALL

    def verdicts(run):
        doubted = any("cannot act as an agent at all" in finding.message for finding in run.findings)
        return {row.verdict for row in run.rows(run.systems[1])}, doubted, bool(run.metric["tools"].doubt)

    def compare(**systems):
        return runs.load(evalcore.evaluate([PRODUCT] * 8, systems, tools=[]).id)

    run = compare(able=able, chatty=lambda prompt: "Hey!", mute=lambda prompt: "")
    assert verdicts(run) == ({"worse"}, False, False)
    assert "Step 1 ran calculator" in render(run, ".html").decode()
    for challenger, expected in (("able", ({"better"}, True, False)), ("mute", ({"unclear"}, True, True))):
        assert (
            verdicts(evaluate(Spec(parent=run.id, baseline="chatty", challengers=[challenger]))) == expected
        )


def native(request):
    last, usage = request["messages"][-1], (len(json.dumps(request)), 5)
    if last["role"] == "tool" or "tools" not in request:
        return completion(f"Final Answer: {last['content']}", usage=usage)
    calls = [("calculator", '{"expression": "4817*2963"}'), ("today", "{broken")]
    made = [{"id": "x", "type": "function", "function": {"name": n, "arguments": a}} for n, a in calls]
    return completion(None, "tool_calls", usage=usage, tool_calls=made)


def probed(monkeypatch, reply, **settings):
    spec = Spec(base="openai:m", views=["probes"], probes=["tools"], probe_limit=1, **settings)
    with serving(monkeypatch) as server:
        server.reply, server.tags = reply, ollama_tags("a1")
        run = evaluate(spec)
        asked = list(server.requests)
        again = evaluate(spec)
    assert again.answers == run.answers
    return run.answers[0].trace, asked, server.requests[len(asked) :]


def test_an_endpoint_gets_native_calls_and_is_not_asked_again(monkeypatch):
    trace, asked, repeated = probed(monkeypatch, native)
    assert trace.tools == [tool["function"]["name"] for tool in asked[-1]["tools"]] != []
    _, call, result, _, error = asked[-1]["messages"]
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == {"expression": "4817*2963"}
    assert result == {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "14272771"}
    assert "not a JSON object" in error["content"] and repeated == []


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        (refusing(["tools"], native), {}),
        (lambda request: completion("Final Answer: 1", usage=(9, 1)), {}),
        (native, {"tool_protocol": "text"}),
    ],
)
def test_an_endpoint_that_refuses_or_drops_tools_gets_the_text_protocol(monkeypatch, reply, settings):
    trace, asked, _ = probed(monkeypatch, reply, **settings)
    assert (
        not trace.tools and "tools" not in asked[-1] and "Action Input" in asked[-1]["messages"][0]["content"]
    )


def test_a_real_server_whose_template_has_no_tools_is_found_out(real_endpoint):
    with open_systems(Spec(base=real_endpoint)) as (system,):
        assert not system.calls_tools()


WITH_TOOLS = (
    "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}"
    "{% for m in messages %}{{ m.role }}: {{ m.content }}"
    "{% for c in m.tool_calls or [] %}<tool_call>{{ c.function | tojson }}</tool_call>{% endfor %}"
    "\n{% endfor %}"
)


@pytest.mark.parametrize(
    ("template", "is_native"),
    [
        (WITH_TOOLS, True),
        (WITH_TOOLS.replace("c.function | tojson", "c.function.name"), False),
        (None, False),
    ],
)
def test_a_chat_template_is_used_for_tools_if_its_calls_can_be_read(tiny_base, template, is_native):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(tiny_base),
        AutoTokenizer.from_pretrained(tiny_base),
    )
    tokenizer.chat_template, model.config.max_position_embeddings = template or tokenizer.chat_template, 4096
    run = evalcore.evaluate([PRODUCT], (model, tokenizer), tools=[], max_new_tokens=2, tool_steps=2)
    [answer] = runs.load(run.id).answers
    assert bool(answer.trace.tools) == is_native and answer.trace.steps[0].prompt_tokens > 200
