import csv
import io
import shutil

import pytest

import evalcore
from tests.ui.conftest import patiently, serving
from tests.views.judge import endpoint_server

SHOP = "name,price\n<b>Teapot</b>,28 dollars\nBackpack,74 dollars\nLamp,39 dollars\n"


def writer(request):
    asked = request["messages"][-1]["content"]
    name = next(name for name in ("Teapot", "Backpack", "Lamp") if name in asked)
    price = {"Teapot": "28 dollars", "Backpack": "74 dollars", "Lamp": "nothing"}[name]
    said = f"What is the price of the {name}?" if "write one short question" in asked else price
    return endpoint_server.completion(said, usage=(30, 4))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    with pytest.MonkeyPatch.context() as patch, endpoint_server.serving(patch) as model, serving(home) as url:
        model.reply = writer
        yield url, home


def type_in_cell(visit, x, row, text):
    def open_and_fill():
        # The canvas exists before the grid has drawn its cells, and until then a click opens nothing.
        visit.page.keyboard.press("Escape")
        cell = {"x": x, "y": 35 + 64 * row + 32}
        visit.settled().page.locator(".dvn-scroller").dblclick(position=cell, delay=50, timeout=5000)
        visit.page.locator("#portal textarea").fill(text, timeout=3000)

    patiently(open_and_fill)
    visit.page.keyboard.press("Enter")
    visit.page.wait_for_timeout(500)
    visit.settled()


def test_pairs_are_written_corrected_saved_and_evaluated_with_their_trace(visit, tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP, "utf-8")
    visit.open("documents").upload("A catalogue", tmp_path / "shop.csv").type("Model that writes", "openai:m")
    visit.click("Write the pairs").shows("Of 3 pairs, 2 passed the checks. Set aside: 1 ungrounded")
    type_in_cell(visit, 370, 1, "74")
    visit.menu("Tool use").shows("did not ask this probe")
    visit.menu("Document questions")
    rows = list(csv.DictReader(io.StringIO(visit.download("Save as CSV").decode("utf-8-sig"))))
    assert [(row["reference"], row["written_by"]) for row in rows] == [
        ("28 dollars", "model (openai:m)"),
        ("74", "model (openai:m), edited by a person"),
    ]
    visit.click("Evaluate with retrieval").type("Base model", "openai:m")
    visit.page.get_by_test_id("stButtonGroup").get_by_text("Judge").click()
    visit.settled().click("Start").shows("Retrieval or the model?", 120)
    visit.menu("Answers").page.get_by_text("Trace: 3 passages that hold the answer").first.click()
    visit.shows("name: <b>Teapot</b>").shows("30 tokens in, 4 out")


def test_corrected_pairs_outlast_a_reload_and_starting_again(visit, tmp_path, server):
    def saved():
        rows = csv.DictReader(io.StringIO(visit.download("Save as CSV").decode("utf-8-sig")))
        return [row["reference"] for row in rows]

    def write_from(rows, button):
        (tmp_path / "shop.csv").write_text(f"name,price\n{rows}", "utf-8")
        visit.open("documents")
        if button == "Start again":
            visit.page.get_by_text("Documents and model").click()
        return (
            visit.upload("A catalogue", tmp_path / "shop.csv")
            .type("Model that writes", "openai:m")
            .click(button)
        )

    shutil.rmtree(server[1] / "drafts", ignore_errors=True)
    write_from("Teapot,28 dollars\nBackpack,74 dollars", "Write the pairs").shows("2 passed the checks")
    type_in_cell(visit, 370, 1, "74")
    visit.open("documents").shows("2 passed the checks", 10)
    assert saved() == ["28 dollars", "74"]
    write_from("Lamp,39 dollars", "Start again").shows("No new pair could be used")
    assert saved() == ["28 dollars", "74"]
    write_from("Teapot,28 dollars", "Start again").shows("1 passed the checks")
    visit.click("Switch to the other set").shows("2 passed the checks").open("documents")
    assert saved() == ["28 dollars", "74"]
    for left in ("1 passed the checks", "for you to correct and save"):
        visit.open("documents").click("Delete this set").click("Delete the pairs").shows(left)
    assert [file.read_text() for file in (server[1] / "drafts").rglob("*.*")] == ["[]"]


def test_an_agents_steps_are_shown(visit):
    def agent(prompt):
        return "Final Answer: 408" if prompt.endswith("408") else "Action: calculator\nAction Input: 12 * 34"

    question = {"prompt": "What is 12 times 34?", "reference": "408", "tool": "calculator"}
    run = evalcore.evaluate(
        [question], {"base": agent, "tuned": lambda prompt: "Hey!"}, tools=[], tool_steps=2
    )
    visit.open(f"tool_use?run={run.id}").shows("Step 1 ran calculator, which gave408")
    visit.shows("Step 2 was malformed").shows("cannot show forgetting")
