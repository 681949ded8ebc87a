"""A classifier, from the form to its pages."""

import pytest
from playwright.sync_api import expect

from tests.models import tiny_classifiers as made

pytestmark = pytest.mark.slow


def test_its_pages_offer_nothing_that_needs_written_text(visit, tmp_path):
    model, _ = made.train(made.save_encoder(tmp_path / "distil", "distilbert"), target_modules=["q_lin"])
    model.save_pretrained(tmp_path / "head")
    data = made.write(tmp_path / "test.csv", made.rows(40))
    visit.open("new_evaluation").page.get_by_role("combobox", name="Adapters").press("Backspace")
    visit.page.keyboard.press("Escape")
    visit.settled().choose("Adapters", str(tmp_path / "head")).upload("Or upload", data)
    visit.click("Start").shows("head against no-skill", 120)
    for page, said, unsaid in [
        ("Loss", "gives the right label", "token"),
        ("Rules", "which labels it confuses", "free text"),
        ("Judge", "a judge has nothing to read", "Add a judge"),
        ("Side effects", "cannot be asked other questions", "notebook"),
    ]:
        expect(visit.menu(page).shows(said).main).not_to_contain_text(unsaid)
