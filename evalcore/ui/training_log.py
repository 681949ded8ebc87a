"""Adding a trainer state to a finished run, which makes a new run."""

from datetime import UTC, datetime

import streamlit as st

from evalcore.analysis.findings import reviewed
from evalcore.classroom import ungraded
from evalcore.inputs.trainer_state import MOST_BYTES, NAME, parse_state
from evalcore.records import Run
from evalcore.store import ratings, runs
from evalcore.ui.access import actor
from evalcore.ui.draw import showing_errors
from evalcore.ui.selection import is_copy, page

_SUFFIX = ", with training curves"


def offer_upload(run: Run, system: str) -> None:
    if is_copy():
        return
    fold = st.expander(f"Add training curves from a {NAME}", key="add_curves", on_change="rerun")
    if not fold.open:
        return
    with fold:
        file = st.file_uploader(
            "The Trainer saves one in each checkpoint folder, and with trainer.save_state().",
            type="json",
            max_upload_size=MOST_BYTES // 10**6,
            key=f"trainer_state_{run.id}_{run.systems.index(system)}",
        )
        if file is None:
            return
        with showing_errors():
            curve = parse_state(file.getvalue(), file.name)
            new = {
                "id": runs.new_id(),
                "name": run.name.removesuffix(_SUFFIX) + _SUFFIX,
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "recorded": False,
                "parent": run.id,
            }
            child = reviewed(ratings.attached(run), {run.systems.index(system): curve}).model_copy(update=new)
            ungraded.save(actor(), child)
            st.switch_page(page("loss"), query_params={"run": child.id, "system": system})
