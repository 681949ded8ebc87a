"""Choosing a judge and its criteria, for a new evaluation or for a stored run."""

from contextlib import suppress

import streamlit as st

from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import TASK, Run
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say, tr
from evalcore.models.remote import keys
from evalcore.report.blocks.kinds import Text
from evalcore.ui import work
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.forms.keys import visit_keys
from evalcore.ui.results import selection
from evalcore.ui.results.criterion_editor import edit_criteria
from evalcore.ui.server.access import actor
from evalcore.views.judge.builtin.judge import BuiltinJudge
from evalcore.views.judge.criteria import criterion_names, load_criterion, usual_criterion

JUDGE_HELP = say(
    "`builtin` needs no key and reads many languages, but cannot follow a rubric. For an LLM, type "
    "`openai:MODEL`, `ENDPOINT:MODEL` for an endpoint under Settings, or a local chat model's hub id or "
    "folder."
)
SECOND_HELP = say("Scores the same answers, to show how far two judges agree. It decides nothing.")
BUDGET_HELP = say(
    "Calls to endpoints, the systems' and the judge's, stop at this cost, and what is done is kept."
)


def judge_again(run: Run) -> None:
    """Score a stored run's answers with a judge, as a new run."""
    if selection.is_copy() or not any(run.example[answer.example].set == TASK for answer in run.answers):
        return
    judged = any(metric.view == "judge" for metric in run.metrics)
    answers = {"parent": run.id, "views": ["judge"], "clean": run.spec.get("clean", [])}
    if not actor().teaches:
        if not judged and st.button(tr("Ask the built-in judge"), icon=":material/gavel:", type="primary"):
            with showing_errors():
                work.start(Spec.of(answers))
        return
    title = tr("Change the judge or its criteria") if judged else tr("Add a judge")
    with st.expander(title, expanded=not judged, icon=":material/gavel:"):
        with st.container(horizontal=True):
            judge = st.text_input(
                tr("Judge"), "builtin", help=str(JUDGE_HELP), key="judge", persist_state="session"
            )
            second = st.text_input(
                tr("Second judge"),
                placeholder=tr("None"),
                help=str(SECOND_HELP),
                key="second",
                persist_state="session",
            )
            budget = st.number_input(
                tr("Budget in US dollars"),
                0.0,
                value=None,
                step=0.5,
                placeholder=tr("None"),
                help=str(BUDGET_HELP),
            )
        chosen, editor = st.container(), st.container()
        # The editor runs first, so that a criterion saved in it is on offer at once.
        with editor:
            if st.toggle(tr("Read, edit or try a criterion")):
                edit_criteria(run, judge.strip())
        with chosen:
            criteria = st.pills(
                tr("Criteria"),
                criterion_names(),
                selection_mode="multi",
                default=[usual_criterion(run.examples)],
                key="criteria",
            )
            refusal = _builtin_refusal(criteria) if "builtin" in (judge.strip(), second.strip()) else ""
            if refusal:
                draw(Text(refusal, "notice"))
            if st.button(tr("Judge the answers"), type="primary", disabled=bool(refusal) or not criteria):
                judges = {"judge": judge.strip(), "second_judge": second.strip(), "judge_budget": budget}
                with showing_errors():
                    work.start(Spec.of({**judges, **answers, "criteria": criteria}))


def _builtin_refusal(criteria: list[str]) -> str:
    """Why the built-in judge cannot apply one of them, with the route to a judge that can, or nothing."""
    try:
        for name in criteria:
            # What this install lacks is said when the button is pressed.
            with keys.using(visit_keys()), suppress(ModelError):
                BuiltinJudge().check(load_criterion(name))
    except InputError as error:
        return str(error)
    return ""
