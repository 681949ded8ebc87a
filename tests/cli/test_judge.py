import json
import re

import pytest

from tests.views.judge.endpoint_server import completion, failure, serving
from tests.views.judge.oracle import oracle, write_answers

PRICED = "openai:gpt-4o-mini"


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = oracle
        yield server


@pytest.fixture
def compare(evalcore, server, tmp_path):
    path = write_answers(tmp_path / "answers.csv")
    return lambda *options: evalcore("compare", path, "--json", *options)


def row(outcome, metric):
    rows = json.loads(outcome.out)["summary"]
    return next(row for row in rows if (row["metric"], row["system"]) == (metric, "tuned"))


def codes(outcome):
    return [finding["code"] for finding in json.loads(outcome.out)["findings"]]


def test_a_judge_that_passes_its_card_decides_and_a_repeat_makes_no_call(compare, server):
    first = compare("--judge", PRICED)
    made = json.loads(first.out)["provenance"]["judge"]
    assert row(first, "correctness")["verdict"] == "better" and "judge_unreliable" not in codes(first)
    assert made["cards"]["correctness"]["accuracy"]["share"] == 1
    assert made["usage"]["calls"] == len(server.requests) and made["usage"]["cost"] > 0
    assert f"will make {len(server.requests)} calls" in first.err
    assert "test-key" not in first.out + first.err
    server.requests.clear()
    assert "no call" in compare("--judge", PRICED).err and server.requests == []


def test_the_card_is_estimated_and_sat_in_the_language_of_the_file(evalcore, server, tmp_path):
    rows = "".join(f"{n}번 문제의 답은 무엇인가요?,{n},wrong {n},right {n}\n" for n in range(4))
    (path := tmp_path / "answers.csv").write_text(f"prompt,reference,base,tuned\n{rows}", "utf-8")
    done = evalcore("compare", path, "--judge", PRICED)
    assert "Passed: right on 48 of 48 planted cases in Korean" in " ".join(done.out.split())
    assert f"will make {len(server.requests)} calls" in done.err
    assert "no call" in evalcore("compare", path, "--judge", PRICED).err


def test_an_unreliable_judge_keeps_its_scores_and_decides_nothing(compare, server):
    def right_only_here(request):
        level = 5 if '"answer": "right' in request["messages"][-1]["content"] else 1
        return completion(json.dumps({"reason": "", "score": level}))

    server.reply = right_only_here
    outcome = compare("--judge", "openai:m")
    assert "judge_unreliable" in codes(outcome) and "Estimated cost: unknown" in outcome.err
    assert (row(outcome, "correctness")["delta"], row(outcome, "correctness")["verdict"]) == (1, "unclear")


def test_an_estimate_calls_nothing_and_counts_the_card(compare, server):
    outcome = compare("--judge", PRICED, "--estimate")
    assert outcome.code == 0 and server.requests == []
    assert int(re.search(r"make (\d+) calls", outcome.out)[1]) > 24


def test_a_budget_keeps_what_is_done_and_the_next_run_goes_on(compare, server):
    stopped = compare("--judge", PRICED, "--judge-budget", "0.0045")
    usage, done = json.loads(stopped.out)["provenance"]["judge"]["usage"], len(server.requests)
    assert "judge_budget" in codes(stopped) and 0.0045 <= usage["cost"] < 0.0046
    values = [s["value"] for s in json.loads(stopped.out)["scores"] if s["metric"] == "correctness"]
    assert 0 < values.count(None) < 24
    assert row(compare("--judge", PRICED), "correctness")["unscored"] == 0
    asked = [json.dumps(request["messages"]) for request in server.requests]
    assert len(set(asked)) == len(asked) > done


def test_pairwise_is_stored_on_the_challenger(compare):
    outcome = compare("--judge", PRICED, "--criterion", "pairwise")
    scores = [s for s in json.loads(outcome.out)["scores"] if s["metric"] == "pairwise"]
    assert {(s["system"], s["against"], s["value"]) for s in scores} == {("tuned", "base", 1)}
    assert row(outcome, "pairwise")["verdict"] == "better"


def test_a_second_judge_describes_and_its_failure_costs_only_its_own_scores(compare, server):
    both = compare("--judge", PRICED, "--second-judge", "openai:other")
    assert (row(both, "correctness@2")["delta"], row(both, "correctness@2")["verdict"]) == (1, None)
    server.reply = lambda request: failure(404) if request["model"] == "gone" else oracle(request)
    one = compare("--judge", PRICED, "--second-judge", "openai:gone")
    assert one.code == 2 and "judge_failed" in codes(one) and row(one, "correctness")["verdict"] == "better"


def test_a_bad_key_is_said_once_before_any_answer_and_the_other_views_finish(evalcore, server, tmp_path):
    server.reply = lambda request: failure(401) if request["model"] == "judge" else completion("Hello.")
    data = tmp_path / "data.csv"
    data.write_text("prompt,reference\nHi?,Hello.\n", "utf-8")
    systems = ("--base", "openai:a", "--tuned", "openai:b")
    outcome = evalcore("run", "--data", data, *systems, "--judge", "openai:judge", "--json")
    run = json.loads(outcome.out)
    assert outcome.code == 2 and [request["model"] for request in server.requests].count("judge") == 1
    assert outcome.err.count(run["missing"]["judge"]) == 1
    assert outcome.err.index(run["missing"]["judge"]) < outcome.err.index("Answering")
    assert [s["value"] for s in run["scores"] if s["metric"] == "answer"] == [1, 1]


def test_nothing_is_paid_for_where_a_probes_judge_will_end_the_run(evalcore, server, heldout):
    server.reply = lambda request: failure(401) if request["model"] == "bad" else oracle(request)
    judges = ("--judge", "openai:bad", "--second-judge", PRICED, "--judge-refusals", "--probe", "safety")
    assert evalcore("run", "--data", heldout, "--base", PRICED, *judges).code == 2
    assert {request["model"] for request in server.requests} == {"bad"}
