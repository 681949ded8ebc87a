import re
import time

import pytest
from filelock import FileLock
from starlette.applications import Starlette
from starlette.testclient import TestClient

from evalcore.classroom.people.roles import INSTRUCTOR, Actor
from evalcore.classroom.rounds import ballots, live, ratings_csv, reveal, rounds
from evalcore.classroom.rounds.rounds import Live
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.records import no_progress
from evalcore.core.spec import Spec
from evalcore.models.local import warm_models
from evalcore.models.system import Chat
from evalcore.models.systems import open_systems
from evalcore.report.sections.document import report
from evalcore.store import runs
from evalcore.ui.server.routes import ROUTES
from tests.store.sample import sample_run
from tests.views.judge.endpoint_server import completion, failure, serving

REMOTE = Spec(base="openai:plain", tuned=["openai:polite"], system_prompt="Be brief.")


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(warm_models, "POLL_SECONDS", 0.02)
    yield
    warm_models.release()


@pytest.fixture
def endpoint(monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = lambda request: completion(f"{request['model']}: {request['messages'][-1]['content']}")
        yield server


def opened(spec, actor=INSTRUCTOR, **limits):
    runs.save(run := sample_run())
    return live.open_round(actor, run.id, Live(spec=spec, **limits))


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def answered(round, rater, prompt):
    live.ask(round, rater, prompt)
    until(lambda: not live.standing(round, rater).waiting)
    return ballots.next_ballot(round, rater)


def test_a_typed_prompt_is_stored_with_its_replies_and_rating_until_its_writer_is_forgotten(endpoint):
    round = opened(REMOTE, prompts=1)
    for rater, prompt in (("student:ana", "Hello"), ("student:ben", "Goodbye")):
        ballot = answered(round, rater, prompt)
        ballots.cast(round, rater, ballot.token, ["AB"[ballot.answers.index(f"polite: {prompt}")]])
    assert ballots.next_ballot(round, "student:ana") is None
    for rater, prompt in (("student:ana", "More"), ("c", " "), ("c", "x" * 501)):
        with pytest.raises(InputError):
            live.ask(round, rater, prompt)
    assert [m["content"] for m in endpoint.requests[0]["messages"]] == ["Be brief.", "Hello"]
    result = reveal.close(INSTRUCTOR, round.id)
    assert [s.value for s in result.scores] == [1, 1] and report(result)
    assert b"win,,Be brief.,Hello,polite: Hello,plain: Hello" in ratings_csv.export(INSTRUCTOR, round.id)
    rounds.forget(INSTRUCTOR, "ana")
    assert runs.listing(result.id) is None
    assert [example.prompt for example in reveal.close(INSTRUCTOR, round.id).examples] == ["Goodbye"]


def test_the_page_takes_a_prompt_shows_the_replies_and_keeps_an_error_from_the_rater(endpoint):
    runs.save(run := sample_run())
    round = live.open_round(INSTRUCTOR, run.id, Live(spec=REMOTE, prompts=1), who="anyone", method="scale")
    phone, working = TestClient(Starlette(routes=ROUTES)), endpoint.reply
    phone.get(round.path)
    assert "1 left" in phone.get(round.path).text

    def ask(prompt):
        phone.post(round.path, data={"prompt": prompt})
        until(lambda: "Waiting for" not in phone.get(round.path).text)
        return phone.get(round.path).text

    endpoint.reply = lambda request: failure(400, "private detail")
    page = ask("Hello")
    assert "got no reply" in page and "private detail" not in page
    endpoint.reply = working
    page = ask("<i>")
    assert "polite: &lt;i&gt;" in page and "Be brief." in page
    token = re.search(r'name="ballot" value="(\w+)"', page)[1]
    assert phone.post(round.path, data={"ballot": token, "B": "5"}).status_code == 400
    assert "That is all" in phone.post(round.path, data={"ballot": token, "A": "2", "B": "5"}).text
    first = "openai:polite" if page.index("polite: ") < page.index("plain: ") else "base"
    assert [(v.system == first, v.value) for v in rounds.votes(INSTRUCTOR, round.id)] == [
        (True, 2),
        (False, 5),
    ]


def test_a_failure_is_not_rated_and_costs_no_prompt(endpoint):
    round, working = opened(REMOTE, prompts=1, shared=True), endpoint.reply
    endpoint.reply = lambda request: failure(401)
    assert answered(round, "a", "Hello") is None
    assert live.standing(round, "a") == live.Standing(left=1, waiting="", failed=True)
    endpoint.reply = working
    assert answered(round, "a", "Hello").question == ballots.next_ballot(round, "b").question
    with pytest.raises(Forbidden):
        opened(REMOTE, Actor("student", "ana"))


def test_local_models_wait_for_a_job_stay_loaded_and_are_freed(
    tiny_base, tiny_adapter, evalcore_home, tmp_path, monkeypatch
):
    from evalcore.models.local.loading import Host

    loads, load = [], Host._load
    monkeypatch.setattr(Host, "_load", lambda *given: loads.append(1) or load(*given))
    spec = Spec(base=str(tiny_base), adapters=[str(tiny_adapter)], quant="none", max_new_tokens=6)
    round = opened(spec)
    with FileLock(evalcore_home / "worker.lock"):
        live.ask(round, "a", "Name a colour.")
        until(lambda: live.standing(round, "a").waiting == warm_models.BEHIND_A_JOB)
        assert not loads
    until(lambda: not live.standing(round, "a").waiting)
    answered(round, "b", "Say hello.")
    assert len(loads) == 1 and warm_models._loaded
    stored = [answer.text for answer in rounds.items(INSTRUCTOR, round.id)[1].answers]
    monkeypatch.setattr(warm_models, "IDLE_SECONDS", 0)
    until(lambda: not warm_models._loaded)
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path))
    with open_systems(spec) as systems:
        assert stored == [s.generate([Chat((), "Say hello.")], no_progress)[0].text for s in systems]
    assert stored[0] != stored[1]
