from xml.etree import ElementTree

from playwright.sync_api import expect

from evalcore.engine.presets import demo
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


def test_commentary_outlasts_a_reload_and_is_its_writers_alone(course):
    ana, ben = course.student("ana"), course.student("ben")
    ana.open("report").type("Your commentary", "손실은 줄었다.").open("report")
    expect(ana.page.get_by_label("Your commentary")).to_have_value("손실은 줄었다.", timeout=10_000)
    expect(ben.open("report").page.get_by_label("Your commentary")).to_have_value("")
