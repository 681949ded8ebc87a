from evalcore.engine.presets import demo
from tests.report import reading


def test_the_options_reach_the_report(evalcore, tmp_path):
    example, file = demo.recorded().examples[3], tmp_path / "card.MD"
    own = ["--title", "Lab 3", "--author", "Ana", "--commentary", "And yet.", "--pin", example.id]
    assert evalcore("report", "demo", "-o", file, *own, "--sections", "judge,method").code == 0
    said = reading.markdown(file.read_bytes()).text
    assert all(part in said for part in ("Lab 3", "Ana", "And yet.", example.prompt, "Method"))
    assert "Findings" not in said


def test_a_refused_report_leaves_an_earlier_file_alone(evalcore, tmp_path):
    (file := tmp_path / "report.pdf").write_text("earlier")
    code, _, error = evalcore("report", "demo", "-o", file, "--pin", "nothing")
    assert (code, file.read_text()) == (2, "earlier") and "no example 'nothing'" in error
