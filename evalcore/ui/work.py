"""Starting background evaluations, and showing how they are getting on."""

from typing import NoReturn

import streamlit as st

from evalcore import jobs
from evalcore.progress import time_left
from evalcore.report.blocks import Text
from evalcore.runner import plan
from evalcore.spec import Spec, shown_name
from evalcore.store import queue
from evalcore.store.queue import Job
from evalcore.ui import selection
from evalcore.ui.draw import draw


def start(spec: Spec) -> NoReturn:
    """Whatever can be found wrong without a model is raised here, before the job is queued."""
    plan(spec)
    st.session_state["job"] = jobs.submit(spec)
    st.switch_page(selection.page("new_evaluation"))


def show_in_full() -> bool:
    """Every unfinished job. This visit's own opens when it is done. Returns whether any is under way."""
    active = _any_active()

    @st.fragment(run_every=1 if active else None)
    def panel() -> None:
        still_active = _any_active()
        if (own := _own()) and own.run:
            del st.session_state["job"]
            selection.open_run(own.run)
        if still_active != active:
            st.rerun()
        for job in queue.unfinished():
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
        if job := next((job for job in queue.unfinished() if job.active), None):
            st.progress(_fraction(job), f"Evaluating: {time_left(job.seconds_left)}")
        elif (own := _own()) and own.run and st.button("Open the new result", type="primary"):
            del st.session_state["job"]
            selection.open_run(own.run)
        elif own and own.state == "failed":
            st.page_link(
                selection.page("new_evaluation"), label="The evaluation failed", icon=":material/error:"
            )

    panel()


def _job(job: Job) -> None:
    draw(Text(job.spec.name or f"Evaluation on {shown_name(job.spec.data)}"))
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
            st.session_state["job"] = jobs.submit(job.spec)
            st.rerun()
        st.button("Dismiss", key=f"dismiss_{job.id}", on_click=queue.dismiss, args=(job.id,))


def _any_active() -> bool:
    jobs.tend()
    return any(job.active for job in queue.unfinished())


def _own() -> Job | None:
    return queue.get(st.session_state["job"]) if "job" in st.session_state else None


def _fraction(job: Job) -> float:
    return min(max(job.fraction, 0.0), 1.0)
