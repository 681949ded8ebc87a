from xml.etree import ElementTree

from evalcore import demo
from tests.report import reading


def test_a_report_holds_what_was_typed_and_a_chart_downloads(visit):
    example = demo.recorded().examples[3]
    visit.open("report").type("Author", "Ana Souza").choose("Pinned examples", example.prompt)
    visit.shows(example.references[0].splitlines()[0]).menu("Loss")
    assert visit.download("PNG").startswith(b"\x89PNG")
    assert "Before and after, example by example" in ElementTree.fromstring(visit.download("SVG")).itertext()

    visit.menu("Report").click("Markdown")
    # The box is still in use when the button is pressed.
    visit.page.get_by_label("Your commentary").fill("And *yet*.")
    said = reading.markdown(visit.click("Make the report").download("Download Markdown")).text
    assert all(part in said for part in ("Ana Souza", "And *yet*.", example.prompt))
