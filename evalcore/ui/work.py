"""Starting background evaluations, and showing how they are getting on."""

from typing import NoReturn

import streamlit as st

from evalcore import jobs
from evalcore.models import keys
from evalcore.progress import time_left
from evalcore.report.blocks import Text
from evalcore.runner import evaluate, plan
from evalcore.spec import Spec, shown_name
from evalcore.store import queue
from evalcore.store.queue import Job
from evalcore.ui import selection
from evalcore.ui.draw import draw
from evalcore.ui.keys import visit_keys

_MOST_IN_THE_PAGE = 5000


def start(spec: Spec) -> None:
    """Whatever can be found wrong without a model is raised here, and a cost is put to the user first."""
    with keys.using(visit_keys()):
        estimate = plan(spec).estimate()
    if estimate and estimate.calls:
        _confirm(spec, estimate.sentence)
    else:
        _queue(spec)


@st.dialog("Before the judge is called")
def _confirm(spec: Spec, cost: str) -> None:
    draw(Text(cost), Text("The questions and answers are sent to the endpoint that you named.", "small"))
    if st.button("Go ahead", type="primary"):
        _queue(spec)


def _queue(spec: Spec) -> NoReturn:
    st.session_state["job"] = jobs.submit(spec, visit_keys())
    st.session_state["queued"] = True
    st.switch_page(selection.page("new_evaluation"), query_params=selection.address())


def start_soon(spec: Spec, answers: int) -> NoReturn:
    """For rules on ready answers: a class's worth is scored before a worker could even start."""
    if answers > _MOST_IN_THE_PAGE:
        plan(spec)
        _queue(spec)
    with st.spinner("Scoring the answers"):
        run = evaluate(spec)
    selection.open_run(run.id)


def show_in_full() -> bool:
    """Every job that needs attention. Returns whether any is under way."""
    active = _any_active()
    if st.session_state.pop("queued", False):
        st.session_state["another"] = False

    @st.fragment(run_every=1 if active else None)
    def panel() -> None:
        still_active = _any_active()
        # This visit's own result opens by itself, unless the form is in use.
        if active and (own := _own()) and own.run and not st.session_state.get("another"):
            selection.open_run(own.run)
        if still_active != active:
            st.rerun()
        for job in [*queue.finished(), *queue.unfinished()]:
            with st.container(border=True):
                _job(job)

    panel()
    return active


def show_briefly() -> None:
    active = _any_active()

    @st.fragment(run_every=2 if active else None)
    def panel() -> None:
        if _any_active() != active:
            st.rerun()
        unfinished, finished = queue.unfinished(), queue.finished()
        if job := next((job for job in unfinished if job.active), None):
            st.progress(_fraction(job), f"Evaluating: {time_left(job.seconds_left)}")
        if finished and (run := finished[0].run) and st.button("Open the new result", type="primary"):
            selection.open_run(run)
        if any(job.state == "failed" for job in unfinished):
            page, address = selection.page("new_evaluation"), selection.address()
            st.page_link(page, label="An evaluation failed", icon=":material/error:", query_params=address)

    panel()


def _job(job: Job) -> None:
    draw(
        Text(
            job.spec.name
            or f"Evaluation on {shown_name(job.spec.data or next(iter(job.spec.answers), 'stored answers'))}"
        )
    )
    if job.run:
        if st.button("Open the result", key=f"open_{job.id}", type="primary"):
            selection.open_run(job.run)
        return
    if job.active:
        st.progress(_fraction(job))
        doing = f"{job.step or 'Starting'} · {time_left(job.seconds_left)}"
        state = doing if job.state == "running" else "Waiting for the worker"
        draw(Text(f"{state}. You can leave this page or close the tab.", "small"))
        st.button("Cancel", key=f"cancel_{job.id}", on_click=queue.cancel, args=(job.id,))
        return
    draw(Text(job.error, "error") if job.error else Text("Cancelled. What was finished is kept.", "notice"))
    with st.container(horizontal=True):
        if st.button("Run again", key=f"again_{job.id}"):
            queue.dismiss(job.id)
            st.session_state["job"] = jobs.submit(job.spec, visit_keys())
            st.rerun()
        if not job.spec.ready and st.button("Change its settings", key=f"edit_{job.id}"):
            queue.dismiss(job.id)
            st.session_state["edit"] = job.spec
            st.rerun()
        st.button("Dismiss", key=f"dismiss_{job.id}", on_click=queue.dismiss, args=(job.id,))


def _any_active() -> bool:
    jobs.tend()
    return any(job.active for job in queue.unfinished())


def _own() -> Job | None:
    return queue.get(st.session_state["job"]) if "job" in st.session_state else None


def _fraction(job: Job) -> float:
    return min(max(job.fraction, 0.0), 1.0)
