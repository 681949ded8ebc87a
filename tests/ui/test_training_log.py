import json

from evalcore.store import runs


def test_a_trainer_state_uploaded_on_the_loss_page_is_kept_in_a_new_run(visit, tmp_path):
    (file := tmp_path / "config.json").write_text("{}")
    visit.open("loss").page.get_by_text("Add training curves").click()
    visit.upload("The Trainer saves", file).shows("has no log_history")
    log = [{"step": 7 * n, "loss": 1 / n, "eval_loss": loss} for n, loss in enumerate([2, 1, 1.3, 1.6], 1)]
    (file := tmp_path / "trainer_state.json").write_text(json.dumps({"log_history": log}))
    visit.upload("The Trainer saves", file).shows("After step 14 the evaluation loss rises")
    (listing,) = runs.listings()
    assert {"step": 14} in [finding.evidence for finding in runs.load(listing.id).findings]
    visit.menu("Overview").shows("over-fitted after step 14")
