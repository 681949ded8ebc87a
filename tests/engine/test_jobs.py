import os
import time

import psutil
import pytest

from evalcore.core.spec import Spec
from evalcore.engine import jobs
from evalcore.store import queue, runs
from tests.views.judge.endpoint_server import completion, running


def until(condition):
    """The deadline only stops a hang."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, queue.unfinished()
        time.sleep(0.05)


def ended(job):
    until(lambda: not queue.get(job).active)
    return queue.get(job)


def workers():
    found = []
    for child in psutil.Process().children():
        try:
            found += [child] if "evalcore.engine.jobs" in child.cmdline() else []
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.fixture(autouse=True)
def _no_worker_outlives_its_test(evalcore_home):
    yield
    for job in queue.unfinished():
        queue.cancel(job.id)
    until(lambda: not workers())


@pytest.fixture
def stuck(tmp_path):
    """A running job that waits for ever to read its data."""
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs a named pipe")
    os.mkfifo(tmp_path / "slow.csv")
    job = jobs.submit(Spec(data=str(tmp_path / "slow.csv")))
    until(lambda: queue.get(job).state == "running")
    return job


def test_a_job_becomes_a_run_whatever_the_users_folder_holds(tiny_adapter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "질문.csv").write_text("prompt,reference\nQ,A", "utf-8")
    (tmp_path / "torch.py").write_text("raise SystemExit(1)", "utf-8")
    job = ended(
        jobs.submit(Spec(data="질문.csv", adapters=[str(tiny_adapter)], views=["loss"], quant="none"))
    )
    assert (job.state, job.error, job.fraction) == ("done", "", 1)
    assert runs.load(job.run).systems == ["base", "tuned"]
    assert queue.unfinished() == []


def test_jobs_wait_their_turn_and_cancelling_ends_the_worker(stuck):
    skipped, following = jobs.submit(Spec(data="skipped.csv")), jobs.submit(Spec(data="missing.csv"))
    (worker,) = workers()
    assert [job.state for job in queue.unfinished()] == ["running", "queued", "queued"]
    queue.cancel(skipped)
    queue.cancel(stuck)
    assert ended(following).error.startswith("There is no file missing.csv")
    assert [job.state for job in queue.unfinished()] == ["cancelled", "cancelled", "failed"]
    assert not worker.is_running()


def test_a_job_whose_worker_dies_is_resumed_with_its_key_and_asks_only_for_the_rest(tmp_path, evalcore_home):
    (data := tmp_path / "q.csv").write_text("prompt,reference\nQ1,A\nQ2,A\nQ3,A", "utf-8")
    asked = []

    def reply(request):
        asked.append(request["model"])
        if request["model"] == "tuned" and asked.count("tuned") == 1:
            workers()[0].kill()
        return completion("A")

    with running() as endpoint:
        endpoint.reply = reply
        settings = f"endpoints: {{lab: {{url: '{endpoint.url}', key_variable: LAB_KEY}}}}"
        (evalcore_home / "settings.yaml").write_text(settings, "utf-8")
        spec = Spec(data=str(data), base="lab:base", tuned=["lab:tuned"], views=["rules"])
        job = ended(jobs.submit(spec, {"LAB_KEY": "typed-in-the-app"}))
    assert (job.state, job.error, asked.count("base")) == ("done", "", 3)
    assert [answer.text for answer in runs.load(job.run).answers] == ["A"] * 6
    assert endpoint.keys == {"Bearer typed-in-the-app"}


def test_a_second_death_fails_the_job_and_the_queue_goes_on(stuck):
    following = jobs.submit(Spec(data="missing.csv"))
    workers()[0].kill()
    until(lambda: (job := queue.get(stuck)).error and job.state != "queued")
    assert [job.state for job in queue.unfinished()] == ["running", "queued"]
    workers()[0].kill()
    assert (ended(stuck).state, ended(stuck).error) == ("failed", jobs.DIED)
    assert "missing.csv" in ended(following).error


def test_a_restarted_app_leaves_a_live_worker_alone(stuck, monkeypatch):
    monkeypatch.setattr(jobs, "_worker", jobs._Worker())
    jobs.tend()
    queue.dismiss(stuck)
    assert (queue.get(stuck).state, len(workers())) == ("running", 1)


def test_a_job_left_running_by_a_power_cut_is_resumed(monkeypatch, tmp_path):
    # An earlier test's worker may still be on its way out.
    monkeypatch.setattr(jobs, "_worker", jobs._Worker())
    (file := tmp_path / "a.csv").write_text("prompt,base,tuned\nQ,no,yes", "utf-8")
    job = queue.add(Spec(answers=[str(file)]))
    queue.claim(job)
    jobs.tend()
    assert runs.load(ended(job).run).systems == ["base", "tuned"]
    queue.dismiss(job)
    assert queue.get(job) is None


def test_a_budget_is_not_spent_a_second_time_unasked(monkeypatch):
    monkeypatch.setattr(jobs, "_worker", jobs._Worker())
    job = queue.add(Spec(judge_budget=2))
    queue.claim(job)
    jobs.tend()
    assert (queue.get(job).state, queue.get(job).error) == ("failed", jobs.DIED)


def test_a_worker_that_cannot_start_is_not_started_for_ever(tmp_path, monkeypatch, evalcore_home):
    (tmp_path / "psutil.py").write_text("raise ImportError('a broken install')", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "worker.log" in ended(jobs.submit(Spec())).error
    assert "a broken install" in (evalcore_home / "worker.log").read_text("utf-8")
