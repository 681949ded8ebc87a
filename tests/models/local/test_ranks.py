"""Two real processes on loopback, started as users start them."""

import json
import os
import subprocess
import sys

import pytest

from evalcore.engine.run import evaluate
from evalcore.store import runs
from tests.models.helpers import spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


@pytest.mark.slow
def test_two_processes_share_the_work_and_give_the_result_of_one(
    tiny_base, tiny_adapter, heldout, tmp_path, monkeypatch
):
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 -m evalcore run"
    options = "--quant none --limit 5 --views loss,rules --max-new-tokens 6 --temperature 1 --seed 7 --json"
    places = ["--data", heldout, "--base", tiny_base, "--adapter", tiny_adapter]
    done = subprocess.run(
        [sys.executable, *launch.split(), *options.split(), *places],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    shared = json.loads(done.stdout)
    assert [run.id for run in runs.listings()] == [shared["id"]]
    # Five losses and five answers, split two and three.
    assert [system["requests_by_process"] for system in shared["provenance"]["systems"].values()] == [
        [4, 6]
    ] * 2
    assert "Process 1 computed 12 requests." in done.stderr

    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path))
    asked = {"limit": 5, "views": ["loss", "rules"], "max_new_tokens": 6, "temperature": 1, "seed": 7}
    alone = evaluate(spec_for(tiny_base, tiny_adapter, data=str(heldout), **asked))
    assert [answer["text"] for answer in shared["answers"]] == [answer.text for answer in alone.answers]
    values = [score["value"] for score in shared["scores"]]
    assert values == pytest.approx([score.value for score in alone.scores], abs=1e-5)
