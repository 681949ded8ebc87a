"""Changing a run's rules and clean-up steps, and seeing the result before it is kept."""

from typing import Any

import streamlit as st

from evalcore.classroom import ungraded
from evalcore.core.records import Run
from evalcore.core.spec import Spec
from evalcore.engine.assemble import still_true
from evalcore.engine.plan import plan
from evalcore.engine.run import compute
from evalcore.report.blocks.kinds import Cell, Table, Text
from evalcore.store import ratings, runs
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.forms.fields import field
from evalcore.ui.results import selection
from evalcore.ui.server.access import actor
from evalcore.views.rules.catalogue import CATALOGUE
from evalcore.views.rules.cleanup import STEPS

STEPS_HELP = "\n".join(f"- `{step.example}`: {step.help}" for step in STEPS)


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def edited(run: Run) -> Run:
    """Draw the editor. Returns the run itself, or an unsaved child of it under the rules now typed."""
    if not run.answers or selection.is_copy():
        return run
    saved = {
        "rules": run.spec.get("rules") or [m.name for m in run.metrics if _was_chosen(run, m.name)],
        "clean": run.spec.get("clean", []),
    }
    keys = {name: f"{name}_{run.id}" for name in saved}
    for name, key in keys.items():
        st.session_state.setdefault(key, "\n".join(saved[name]))
    with st.expander("Add or edit rules", icon=":material/edit:"):
        typed = _editor(keys)
    if typed == saved:
        return run
    with showing_errors():
        ungraded.check(actor(), Spec.of({"parent": run.id} | typed))
        child = _child(run.id, typed, run)
        with st.container(horizontal=True, vertical_alignment="center"):
            draw(Text("These results are for the edited rules, and are not stored yet.", "notice"))
            if st.button("Keep as a new run", type="primary"):
                # Both runs are cached, and the checks may have been made since.
                checks = still_true(ratings.attached(run), child)
                kept = child.model_copy(update={"id": runs.new_id(), "ratings": checks})
                ungraded.save(actor(), kept)
                selection.open_run(kept.id, "rules")
            st.button("Undo my edits", on_click=_put, args=(keys, saved))
        return child
    return run


def _was_chosen(run: Run, name: str) -> bool:
    metric = run.metric[name]
    return metric.view == "rules" and metric.primary and not metric.self_reported


def _editor(keys: dict[str, str]) -> dict[str, list[str]]:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        rules = field(
            st.text_area, "Rules, one to a line", key=keys["rules"], height=130, persist_state="session"
        )
        clean = field(
            st.text_area,
            "Clean-up steps before scoring, one to a line",
            placeholder="unwrap",
            help=STEPS_HELP,
            key=keys["clean"],
            height=68,
            persist_state="session",
        )
    typed = {"rules": lines(rules), "clean": lines(clean)}
    with right:
        st.selectbox(
            "Add a rule",
            [entry.example for entry in CATALOGUE],
            index=None,
            placeholder="Choose one, then edit it",
            key="rule_to_add",
            on_change=_add,
            args=(keys["rules"],),
        )
        st.file_uploader(
            "Load a rule set",
            type=["yaml", "yml"],
            key="rule_set",
            on_change=_load,
            args=(keys,),
            max_upload_size=1,
        )
        with st.container(horizontal=True):
            st.download_button(
                "Save this rule set", Spec.of(typed).to_yaml(), "rules.yaml", on_click="ignore"
            )
            with st.popover("What each rule does"):
                draw(Table(["Rule"], [[Cell(entry.example, entry.help)] for entry in CATALOGUE]))
    return typed


def _add(key: str) -> None:
    if rule := st.session_state["rule_to_add"]:
        st.session_state[key] = "\n".join([*lines(st.session_state[key]), rule])
        st.session_state["rule_to_add"] = None


def _load(keys: dict[str, str]) -> None:
    if file := st.session_state["rule_set"]:
        with showing_errors():
            _put(keys, Spec.from_yaml(file.getvalue(), file.name).model_dump())


def _put(keys: dict[str, str], values: dict[str, Any]) -> None:
    for name, key in keys.items():
        st.session_state[key] = "\n".join(values[name])


@st.cache_resource(max_entries=3, show_spinner="Scoring the answers again")
def _child(run_id: str, typed: dict[str, list[str]], _run: Run) -> Run:
    return compute(plan(Spec.of({"parent": run_id} | typed), _run))
