from pathlib import Path


def test_other_tools_files_are_read_and_a_doubtful_guess_can_be_confirmed(visit, tmp_path):
    cases = Path(__file__).parents[1] / "inputs" / "cases"
    visit.open("upload_answers").upload("Your answers", cases / "promptfoo_output.csv")
    visit.shows("3 examples, answered by [local:base]").click("Compare").shows("against [local:base]")
    visit.open("upload_answers").upload("Your answers", cases / "pair_annotations.json")
    visit.shows("3 examples, answered by big-model, my-tune")
    (file := tmp_path / "unsure.csv").write_text("prompt,answer,tuned\nHello?,Good day.,Hi!\n")
    visit.open("upload_answers").upload("Your answers", file).shows("does answer hold a model's answers?")
    visit.page.get_by_text("These roles are right").click()
    visit.shows("answered by answer, tuned")
