import json
import socket
import threading

import pytest

from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import Message
from evalcore.models.remote import connections, keys
from evalcore.models.remote.caller import GIVE_UP_AFTER, THINKING_ROOM
from evalcore.models.remote.checkup import check_up, list_models
from evalcore.models.remote.completion import Request
from evalcore.models.remote.connections import Connection
from evalcore.models.remote.endpoint import is_endpoint, open_endpoint
from evalcore.models.remote.meter import Meter
from tests.views.judge.endpoint_server import (
    DROP,
    completion,
    failure,
    in_turn,
    refusing,
    running,
    serving,
    slow,
)

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
A_CENT_A_TOKEN = {"input": 0, "output": 10_000}


def echo(request):
    return completion(request["messages"][-1]["content"], usage=(10, 5))


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = echo
        yield server


def asking(count, **options):
    return [Request([Message("user", str(number))], **options) for number in range(count)]


def named(server, meter=None, **settings):
    connections.save("lab", Connection(url=server.url, **settings))
    return open_endpoint("lab:m", meter)


def test_names():
    assert all(map(is_endpoint, ["openai:gpt-4o", "ollama:qwen3:8b", "my-lab:org/model"]))
    others = ["builtin", "org/model", r"C:\models\m", "C:/models/m", "runs/12:30", "https://example.org/m"]
    assert not any(map(is_endpoint, others))
    connections.save("ollama", connections.PRESETS["Ollama"][1])
    assert open_endpoint("Ollama:qwen3:8b").model == "qwen3:8b"
    with pytest.raises(InputError, match="openai:, ollama:"):
        open_endpoint("olama:m")
    with pytest.raises(InputError, match="openai:MODEL"):
        open_endpoint("openai:")


def test_calls_run_together_up_to_the_limit_and_come_back_in_order(server):
    together = threading.Barrier(4, timeout=30)

    def reply(request):
        if len(server.requests) > 1:
            together.wait()
        return echo(request)

    server.reply = reply
    replies = named(server, concurrency=4).complete(asking(9))
    assert ([reply.text for reply in replies], server.most_at_once) == (list("012345678"), 4)


def test_only_failures_and_unusable_replies_are_asked_again(server):
    server.reply = lambda r: failure(400) if r["messages"][0]["content"] == "0" else echo(r)
    open_endpoint("openai:m").complete(asking(4), usable=lambda _, reply: reply.text != "2")
    server.reply, server.requests, meter = echo, [], Meter()
    replies = open_endpoint("openai:m", meter).complete(asking(4))
    assert [reply.text for reply in replies] == list("0123")
    assert [request["messages"][0]["content"] for request in server.requests] == ["0", "2"]
    assert (meter.calls, meter.cached, meter.prompt_tokens, meter.cost) == (2, 2, 20, None)
    with running() as other:
        other.reply = in_turn(completion("elsewhere"))
        assert named(other).complete(asking(1))[0].text == "elsewhere"


def test_a_key_goes_only_to_its_own_endpoint(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "test-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer test-proxy\nX-Token: test-token")
    named(server).complete(asking(1))
    monkeypatch.setenv("LAB_KEY", "from-environment")
    with keys.using({"LAB_KEY": " typed\n"}):
        endpoint = named(server, key_variable="LAB_KEY")
    endpoint.complete(asking(2))
    open_endpoint("lab:m").complete(asking(3))
    sent = [headers["Authorization"] for headers in server.headers]
    assert sent == ["Bearer none", "Bearer typed", "Bearer from-environment"]
    assert not any("test-" in str(headers) for headers in server.headers)


def test_a_redirect_is_not_followed(server):
    with running() as other:
        server.reply = in_turn((307, {}, {"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(ModelError, match="OPENAI_BASE_URL"):
            open_endpoint("openai:m").complete(asking(1))
    assert other.requests == []


def test_no_key_is_described_or_quoted(server, monkeypatch):
    server.reply = in_turn(failure(400, "Bad header: Bearer test-key"))
    assert open_endpoint("openai:m").complete(asking(1))[0].error.endswith("Bad header: Bearer [key]")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:secret@") + "?key=secret")
    assert open_endpoint("openai:m").describe() == {"endpoint": "openai", "url": server.url, "model": "m"}


@pytest.mark.parametrize(("key", "message"), [("", "set OPENAI_API_KEY"), ("“sk-1”", "copy the key again")])
def test_a_missing_or_garbled_key_is_refused_at_once(monkeypatch, key, message):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(ModelError, match=message):
        open_endpoint("openai:m")


def test_only_openai_is_told_not_to_store(server, monkeypatch):
    assert Connection(url=connections.OPENAI_URL).at_openai
    open_endpoint("openai:m").complete(asking(1))
    monkeypatch.setattr(Connection, "at_openai", True)
    open_endpoint("openai:m").complete(asking(2))
    assert [request.get("store") for request in server.requests] == [None, False]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401), "check OPENAI_API_KEY"),
        (failure(402), "no credit"),
        (failure(404), "no model m"),
        (failure(400, "m is not a valid model ID"), "no model m"),
    ],
)
def test_a_fault_of_the_endpoint_costs_one_call(server, reply, message):
    server.reply, endpoint = in_turn(reply), open_endpoint("openai:m")
    for _ in range(2):
        with pytest.raises(ModelError, match=message):
            endpoint.complete(asking(30))
    assert len(server.requests) == 1


def test_a_dead_endpoint_is_named(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"lab at {server.url} does not answer"):
            named(server).complete(asking(30))


@pytest.mark.parametrize("fault", [failure(408), failure(409), failure(429), failure(503), DROP])
def test_a_passing_fault_is_retried(server, fault):
    server.reply = in_turn(fault, completion("fine"))
    assert open_endpoint("openai:m").complete(asking(1))[0].text == "fine"


def test_retries_are_not_multiplied_and_an_endpoint_that_fails_midway_is_left_alone(server):
    server.reply = in_turn(completion("fine"), failure(500))
    replies = named(server, concurrency=1).complete(asking(100))
    assert len(server.requests) == 1 + 3 * GIVE_UP_AFTER
    assert replies[0].text == "fine" and "500" in replies[1].error and "not asked" in replies[-1].error


def test_an_endpoint_that_only_ever_fails_is_one_error(server):
    server.reply = in_turn(failure(503))
    with pytest.raises(ModelError, match=r"keeps failing .*503"):
        named(server, concurrency=1).complete(asking(100))


def test_a_time_out_is_an_error_of_its_row(server):
    server.reply = slow(1, echo)
    (reply,) = named(server, timeout=0.05).complete(asking(1))
    assert (reply.text, reply.error) == (None, "the call timed out after 0.05 s")


@pytest.mark.parametrize("status", [400, 403])
def test_refused_parameters_are_found_out_once_and_what_was_sent_is_recorded(server, status):
    server.reply = refusing(["max_tokens", "temperature", "logprobs", "response_format"], echo, status)
    replies = open_endpoint("openai:m").complete(asking(10, schema=SCHEMA, logprobs=True))
    assert len(server.requests) == 4 + 10
    assert all(reply.parameters == {"max_completion_tokens": 1024} and not reply.error for reply in replies)
    first = server.requests[0]
    assert "max_completion_tokens" not in first and first["response_format"]["json_schema"]["strict"]


def test_a_complaint_about_one_prompt_drops_no_parameter(server):
    server.reply = in_turn(failure(400, "'max_tokens' is too large"), *[failure(400, "temperature?")] * 2)
    endpoint = open_endpoint("openai:m")
    assert all(reply.error for reply in endpoint.complete(asking(2)))
    server.reply = echo
    assert endpoint.complete(asking(1))[0].parameters == {"max_tokens": 1024, "temperature": 0}


@pytest.mark.parametrize(
    "starved", [completion("", "length", reasoning="Hm"), completion("<think>", "length")]
)
def test_a_model_that_thinks_is_given_room(server, starved):
    server.reply = lambda request: echo(request) if request["max_tokens"] > 16 else starved
    replies = open_endpoint("openai:m").complete(asking(3, max_tokens=16))
    assert [reply.text for reply in replies] == list("012")
    assert [request["max_tokens"] for request in server.requests] == [16, *[16 + THINKING_ROOM] * 3]


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (completion("{", "length"), "cut off"),
        (completion(None, refusal="No."), "refused"),
        (completion(" "), "empty"),
        ((200, "<html>Sign in</html>"), "not a chat completion"),
        ((200, {"choices": []}), "not a chat completion"),
    ],
)
def test_each_failure_has_its_name_and_is_not_cached(server, reply, error):
    server.reply = in_turn(reply, completion("fine"))
    assert error in open_endpoint("openai:m").complete(asking(1))[0].error
    assert open_endpoint("openai:m").complete(asking(1))[0].text == "fine"


def test_logprobs_survive_the_cache_and_null_ones_are_none(server):
    server.reply = in_turn(completion("4\ud83d", tokens=[("4", {"4": 1, "5": 0.5})]), completion("4"))
    requests = asking(2, logprobs=True)
    first, second = open_endpoint("openai:m").complete(requests)
    assert first.tokens == [{"token": "4", "top": {"4": 0, "5": pytest.approx(-0.6931, abs=1e-4)}}]
    assert second.tokens is None
    assert open_endpoint("openai:m").complete(requests) == [first, second]


@pytest.mark.parametrize("text", ["word " * 5000, "日本語の文章" * 2500])
def test_a_prompt_cut_in_silence_is_a_failure_and_missing_usage_is_unknown(server, text):
    server.reply = in_turn(*(completion("a", usage=usage) for usage in [(2048, 1), (5010, 1), None]))
    endpoint = named(server, meter := Meter(), prices=A_CENT_A_TOKEN, concurrency=1)
    cut, whole, unknown = endpoint.complete([Request([Message("user", text)], seed=n) for n in range(3)])
    assert "2,048 tokens" in cut.error and not whole.error and not unknown.error
    assert (whole.cost, unknown.cost, unknown.prompt_tokens, meter.cost) == (0.01, None, None, None)


def test_list_prices_apply_to_openai_and_not_to_another_server(server):
    assert open_endpoint("openai:gpt-4o-mini").complete(asking(1))[0].cost == pytest.approx(
        (10 * 0.15 + 5 * 0.6) / 1e6
    )
    named(server)
    with pytest.raises(InputError, match="price of lab:gpt-4o-mini is unknown"):
        open_endpoint("lab:gpt-4o-mini", Meter(budget=1))


@pytest.mark.parametrize("reply", [echo, in_turn(completion("no usage"))])
def test_a_budget_is_passed_by_one_call_at_most_and_keeps_what_is_done(server, reply):
    server.reply, meter, requests = slow(0.02, reply), Meter(budget=0.32), asking(20, max_tokens=5)
    replies = named(server, meter, prices=A_CENT_A_TOKEN, concurrency=16).complete(requests)
    assert (len(server.requests), meter.stopped) == (7, True)
    assert sum("budget of $0.32" in reply.error for reply in replies) == 13
    assert not any(reply.error for reply in open_endpoint("lab:m").complete(requests))
    assert len(server.requests) == 20


def test_a_budget_of_nothing_allows_only_free_calls(server):
    assert named(server, Meter(budget=0), prices=A_CENT_A_TOKEN).complete(asking(1))[0].error
    assert named(server, Meter(budget=0), prices=0).complete(asking(1))[0].cost == 0
    assert len(server.requests) == 1


def test_a_rehearsal_counts_what_a_run_would_call(server):
    named(server, prices=A_CENT_A_TOKEN).complete(asking(2, max_tokens=5))
    rehearsing = open_endpoint("lab:m", meter := Meter(rehearsal=True))
    replies = rehearsing.complete(requests := asking(5, max_tokens=5))
    rehearsing.complete(requests)
    assert [reply.text for reply in replies] == ["0", "1", None, None, None]
    assert (len(server.requests), meter.calls) == (2, 3)
    open_endpoint("lab:m", real := Meter()).complete(requests)
    assert (real.calls, real.cost) == (3, pytest.approx(meter.cost))


def test_the_connection_test_says_what_is_supported(server):
    connection = Connection(url=server.url)
    assert list_models("lab", connection) == ["m"]
    server.reply = in_turn(completion(json.dumps({"test_word": "ready"}), usage=(9, 4), tokens=["{"]))
    assert [text[:3] for _, text in check_up("lab", connection, "m")[1:5]] == ["Yes"] * 4
    server.reply = refusing(["temperature"], in_turn(completion("Hello")))
    assert [text[:3] for _, text in check_up("lab", connection, "m")[1:5]] == ["No."] * 4
    server.models = failure(401)
    with pytest.raises(ModelError, match="wants a key"):
        list_models("lab", connection)
