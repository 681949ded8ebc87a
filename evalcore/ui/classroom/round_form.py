"""Opening a rating round on the selected run, or bringing one in from a file."""

from typing import Any

import streamlit as st

from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.rounds import live, ratings_csv, rounds
from evalcore.classroom.rounds.rounds import Live, Round
from evalcore.core.records import Run
from evalcore.core.spec import Spec, shown_name
from evalcore.engine.presets import demo
from evalcore.report.blocks.kinds import Text
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.forms.keys import visit_keys
from evalcore.ui.results.selection import wanted_run

WHO = {"roster": "The class, by roster", "anyone": "Anyone with the link", "self": "Only me"}
METHODS = {"pairs": "Choose the better one", "scale": "Score each from 1 to 5"}
_SOURCES = ["This run's questions", "Raters type their own"]
_AS_IN_THE_RUN = ("quant", "template", "max_length", "temperature", "top_p", "seed")


def new_round(actor: Actor, run: Run, system: str) -> Round | None:
    values: dict[str, Any] = {"who": "self"}
    typed = False
    with st.container(horizontal=True, gap="large"):
        if actor.teaches:
            default = "roster" if roster.students(actor) else "anyone"
            values["who"] = _choice("Who rates", WHO, default)
            typed = st.radio("Questions", _SOURCES) == _SOURCES[1]
        values["method"] = _choice("How", METHODS, "pairs" if typed or len(run.systems) > 1 else "scale")
    values["criteria"] = st.text_area(
        "What raters should look for", rounds.CRITERIA, height=80, max_chars=rounds.MOST_CRITERIA
    )
    if typed:
        spec, limits = _models(run, system)
    else:
        why = "Drawn at random. With fewer, more people rate each one; with under 6 there can be no verdict."
        questions = st.number_input("Questions, at most", 1, rounds.MOST_QUESTIONS, 20, help=why, width=200)
    if st.button("Open the round", type="primary"):
        with showing_errors(), st.spinner("Opening the round"):
            if typed:
                setting = Live(spec=Spec.of(spec), **limits)
                return live.open_round(actor, wanted_run(), setting, visit_keys(), **values)
            return rounds.open_round(actor, wanted_run(), system=system, questions=questions, **values)
    return None


def imported_round(actor: Actor, run: Run) -> Round | None:
    with st.expander("Import ratings of this run"):
        how = "A row for each rating: example (the question's id), system, rater, rating and comment."
        what = "A rating is win, tie or loss for the tuned system, or a score from 1 to 5."
        draw(Text(f"{how} {what}", "small"))
        file = st.file_uploader("Ratings file", type=["csv", "xlsx"])
        if file and st.button("Import the ratings"):
            with showing_errors():
                return ratings_csv.import_file(actor, wanted_run(), file.getvalue(), file.name)
    return None


def _choice(label: str, options: dict[str, str], default: str) -> str:
    return st.radio(label, list(options), list(options).index(default), format_func=options.__getitem__)


def _models(run: Run, system: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The spec's values, and the round's limits."""
    known = run.spec | (demo.recorded_spec(run.id).model_dump() if run.id in demo.RECORDINGS else {})
    adapter, tuned = (
        next((name for name in known.get(key, []) if shown_name(name).rpartition("/")[2] == system), "")
        for key in ("adapters", "tuned")
    )
    draw(Text("A run keeps only the names of folders, so check where these models are.", "small"))
    left, middle, right = st.columns(3)
    base = left.text_input("Base model", known.get("base", ""), help="A hub id, a folder or ENDPOINT:MODEL.")
    adapter = middle.text_input("Adapter", adapter, help="A folder or a hub id.")
    tuned = right.text_input("Or a whole tuned model", tuned, help="A hub id, a folder or ENDPOINT:MODEL.")
    spec = {key: known[key] for key in _AS_IN_THE_RUN if key in known}
    spec |= {"base": base.strip(), "adapters": [*filter(None, [adapter.strip()])]}
    spec["tuned"] = [*filter(None, [tuned.strip()])]
    spec["system_prompt"] = st.text_input("System prompt", known.get("system_prompt", ""))
    left, middle, right = st.columns(3, vertical_alignment="bottom")
    spec["max_new_tokens"] = left.number_input("Longest reply, in tokens", 8, 1024, 128)
    prompts = middle.number_input("Prompts for each rater", 1, live.MOST_EACH, 3)
    why = "Agreement needs this. Prompts reach other phones unchecked, without their writer's name."
    return spec, {"prompts": prompts, "shared": right.checkbox("Also rate each other's prompts", help=why)}
