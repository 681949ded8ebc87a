import json

import pytest

from evalcore.analysis.training import checkpoints
from evalcore.report.blocks import curves
from evalcore.report.blocks.kinds import Figure
from evalcore.report.sections.document import report
from evalcore.store import runs

ANIMALS = ["aardvark", "buffalo", "cheetah", "dolphin", "elephant"]
ANIMALS += ["flamingo", "giraffe", "hedgehog", "iguana", "jellyfish"]
LOG = [{"step": 10 * n, "loss": 1 / n, "eval_loss": loss} for n, loss in enumerate([2, 1, 1.3, 1.6], 1)]


def test_leaks_and_curves_reach_the_terminal_the_report_and_the_export(evalcore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"[b]{name}?,{name},no,{name if n < 5 else 'no'}\n" for n, name in enumerate(ANIMALS))
    (tmp_path / "a.csv").write_text(f"prompt,reference,base,tuned\n{rows}")
    (tmp_path / "t.csv").write_text("prompt\n" + "".join(f"<b>{name.upper()}\n" for name in ANIMALS[:4]))
    (tmp_path / "s.json").write_text(json.dumps({"log_history": LOG}))
    given = ["--train", "t.csv", "--trainer-state", "s.json", "--rule", "exact_match", "--report", "r.html"]
    outcome = evalcore("compare", "a.csv", *given)
    terminal, report = " ".join(outcome.out.split()), (tmp_path / "r.html").read_text("utf-8")
    for shown in (terminal, report):
        assert "+50 points with the leaked examples and +17 points without. They make it look 33" in shown
        assert "over-fitted after step 20" in shown and "[b]dolphin?" in shown
    assert "<b>DOLPHIN" in terminal and "&lt;b&gt;DOLPHIN" in report
    assert "Loss during training: tuned" in report

    evalcore("report", runs.listings()[0].id, "-o", "run.json")
    again = json.loads(evalcore("compare", "run.json", "--json").out)
    assert [finding["code"] for finding in again["findings"]].count("overfit") == 1
    assert again["provenance"]["training"][0]["evaluation"][1] == [20, 1]
    assert "no result is left" in evalcore("compare", "a.csv", "--train", "a.csv").out


@pytest.mark.parametrize(
    ("column", "names", "expected"),
    [
        ("model", ["base", "checkpoint-1000", "checkpoint-200"], ("step", [200, 1000])),
        ("epoch", ["0", "1", "2.5"], ("epoch", [0, 1, 2.5])),
        ("step", ["0", "50", "100"], ("step", [0, 50, 100])),
        ("model", ["base", "a/checkpoint-1", "b/checkpoint-2"], ("step", [])),
        ("model", ["base", "checkpoint-200", "other"], ("step", [])),
    ],
)
def test_checkpoints_are_drawn_against_the_step(evalcore, tmp_path, column, names, expected):
    rows = "".join(f"{name},Say {word},{word},{word}\n" for name in names for word in ANIMALS)
    (file := tmp_path / "a.csv").write_text(f"{column},prompt,reference,answer\n{rows}")
    run = runs.parse(evalcore("compare", file, "--rule", "exact_match", "--json").out.encode(), "run")
    unit, places = checkpoints(run)
    assert (unit, list(places.values())) == expected
    titles = [b.title for section in report(run) for b in section.blocks if isinstance(b, Figure)]
    assert sum(title.endswith(f"{unit} by {unit}") for title in titles) == bool(places)


@pytest.mark.parametrize(("early", "expected"), [(LOG[:2], {"x": 20, "y": 40}), (LOG[1:2], {})])
def test_states_of_one_training_place_their_systems(evalcore, tmp_path, early, expected):
    (file := tmp_path / "a.csv").write_text("prompt,base,x,y\nQ,a,b,c")
    given = [f"--map=answer={name}" for name in ("base", "x", "y")]
    for name, log in (("x", early), ("y", LOG)):
        (tmp_path / name).write_text(json.dumps({"global_step": log[-1]["step"], "log_history": log}))
        given += ["--trainer-state", tmp_path / name]
    run = runs.parse(evalcore("compare", file, *given, "--json").out.encode(), "run")
    assert checkpoints(run)[1] == expected
    assert len(curves.training_curves(run)) == (1 if expected else 2)
