import re

import yaml
from playwright.sync_api import expect

from evalcore.core.spec import Spec

LATE = re.compile(r"/(ButtonGroup|TextArea|NumberInput|Checkbox|Selectbox|Multiselect)\.[^/]*\.js")


def test_a_form_keeps_its_values_when_it_is_redrawn_before_its_widgets_arrive(visit, tmp_path):
    held = []
    visit.page.route(LATE, lambda route: held.append(route))
    given = {"data": "mine.csv", "quant": "8bit", "rules": ["exact"], "limit": 7, "score_prompt": True}
    (file := tmp_path / "spec.yaml").write_text(Spec.of(given | {"name": "Mine"}).to_yaml())
    visit.open("new_evaluation").page.get_by_text("More settings").click()
    visit.upload("Load saved settings", file)
    expect(visit.page.get_by_label("Name", exact=True)).to_have_value("Mine")
    visit.type("Base model", "some/model")
    assert held
    visit.page.unroute_all()
    expect(visit.page.get_by_role("radio", name="8-bit")).to_be_checked()
    expect(visit.page.get_by_label("Examples to use", exact=True)).to_have_value("7")
    saved = yaml.safe_load(visit.click("Save these settings").download("Download spec.yaml"))
    assert saved.items() >= (given | {"base": "some/model"}).items()

    visit.close_dialog().type("Examples to use", "")
    assert b"limit" not in visit.click("Save these settings").download("Download spec.yaml")
