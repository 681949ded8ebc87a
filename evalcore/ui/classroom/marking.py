"""One submission on the marking screen: whose it is, what it shows, and the points that it gets."""

from collections.abc import Callable

import streamlit as st

from evalcore.analysis.wording import figure
from evalcore.classroom.marks import marking, results
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.records import Assignment, Submission
from evalcore.classroom.submissions import bulk_names, submissions, triage
from evalcore.classroom.submissions.intake import not_measured
from evalcore.core.errors import InputError
from evalcore.core.records import Run
from evalcore.report.blocks.kinds import Block, Cards, Heading, Text
from evalcore.report.sections.overview import findings, subtitle, verdicts
from evalcore.store import deletion
from evalcore.ui.classroom.assignment_form import when
from evalcore.ui.classroom.widgets import addressed, download, first_rows, result_link, role_box
from evalcore.ui.draw import draw, literal, showing_errors
from evalcore.views.registry import view_named


def screen(actor: Actor, assignment: Assignment, row: triage.Row, onward: Callable[[], None]) -> None:
    if row.submission is None:
        read, form = st.columns([3, 2], gap="large")
        blank = "Their total stays blank until you give points, such as 0."
        with read:
            draw(Text(f"They have handed in nothing. {blank}"))
        with form:
            _give(actor, assignment, row, "", onward)
        return
    every = {one.id: one for one in [row.submission, *reversed(row.earlier)]}
    submission = every.get(st.query_params.get("receipt", ""), row.submission)
    # The address holds the receipt, so that work arriving meanwhile cannot take its place under the form.
    st.query_params["receipt"] = st.session_state["marking_attempt"] = submission.id
    # The form has a column to itself, so that nothing about the work can push Save off the screen.
    read, give = st.columns([3, 2], gap="large") if submission.student else (st.container(), None)
    with read:
        if row.earlier:
            _attempts(actor, every, submission)
        _work(actor, submission)
        _more(actor, row, submission)
    if give:
        with give:
            _give(actor, assignment, row, submission.id, onward)


def _attempts(actor: Actor, every: dict[str, Submission], shown: Submission) -> None:
    counted = next((key for key, one in every.items() if one.state == "done"), "")
    labels = {}
    for key, one in every.items():
        by = "added by you" if one.added else f"attempt {one.attempt}"
        label = f"{by}, {when(one.created)}, {one.file_name} ({key})"
        labels[key] = f"Counts: {label}" if key == counted else f"Does not count: {label}"
    addressed(st.selectbox, "Their submissions", labels, "marking_attempt", "receipt")
    if shown.state == "done" and shown.id != counted and st.button("Count this one instead"):
        submissions.choose(actor, shown.id)
        st.rerun()


def _work(actor: Actor, submission: Submission) -> None:
    if not submission.student:
        unknown = f"Whose is {submission.file_name}? Its name fits nobody, or more than one student."
        draw(Text(unknown, "notice"))
        _assign(actor, submission)
    if submission.state == "needs_mapping":
        draw(Text("Say what each column holds, and this file will be scored.", "notice"))
        _map(actor, submission)
    elif submission.state == "failed":
        draw(Text(submission.error, "error"))
    elif submission.state != "done":
        draw(Text("It is not scored yet. You can mark it all the same.", "notice"))
    found = []
    if submission.state == "done":
        with showing_errors():
            run = results.run_for(actor, submission.id)
            draw(*_verdicts(run))
            found = findings(run, run.systems[-1])
    said = marking.paragraphs(submission.commentary) or [Text("None came with it.", "small")]
    draw(Heading("The student's commentary"), *said, *found)


def _verdicts(run: Run) -> list[Block]:
    """A card for each view that was measured or went wrong, and a few words for the rest."""
    system = run.systems[-1]
    unasked = not_measured(run)
    every = [card for block in verdicts(run, system) if isinstance(block, Cards) for card in block.cards]
    cards = [card for card in every if card.view not in unasked]
    # A card that stands alone is drawn without its title.
    title = [Heading(view_named(cards[0].view).title)] if len(cards) == 1 else []
    rest = f" · not measured: {', '.join(view_named(view).title for view in unasked)}" if unasked else ""
    whole = [
        Text(f"{metric.title} in the gradebook, which needs no baseline: {figure(metric, row.mean)}.")
        for row in run.rows(system)
        if (metric := run.metric[row.metric]).primary and row.n_paired and row.n > row.n_paired
    ]
    return [*title, Cards(cards), *whole, Text(subtitle(run, system) + rest, "small")]


def _give(
    actor: Actor, assignment: Assignment, row: triage.Row, receipt: str, onward: Callable[[], None]
) -> None:
    mark, key = row.mark, f"{assignment.id} {row.student} {receipt}"
    if mark and mark.receipt != receipt:
        given = "to another submission" if mark.receipt else "before this was handed in"
        draw(Text(f"This mark was given {given}.", "notice"))
    with st.form(f"mark {key}", enter_to_submit=False):
        boxes = st.container(horizontal=True)
        # No limit on the widget, which would send its last valid value in silence.
        points = {
            name: boxes.number_input(
                f"{literal(name)}, out of {most:g}",
                value=float(mark.points[name]) if mark and name in mark.points else None,
                step=1.0,
                format="%g",
                key=f"points {key} {name}",
                width=150,
            )
            for name, most in assignment.most_points.items()
        }
        comment = st.text_area("Comment", mark.comment if mark else "", key=f"comment {key}")
        if st.form_submit_button("Save and go on", type="primary"):
            with showing_errors():
                marking.save(actor, assignment.id, row.student, points, comment, receipt)
                onward()
                st.rerun()
    draw(Text("The verdicts never set a mark: an honest “worse” can earn every point.", "small"))


def _more(actor: Actor, row: triage.Row, submission: Submission) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if submission.state == "done":
            result_link(submission.id, "Open the comparison")
        file = submissions.path(actor, submission.id)
        download("Download the file", file.read_bytes, file.name)
    if submission.kind == "answers" and submission.state in ("done", "failed"):
        columns = st.expander("The columns were misread", key=f"map {submission.id}", on_change="rerun")
        if columns.open:
            with columns:
                _map(actor, submission)
    with st.expander("It is somebody else's, or not a submission"):
        if submission.student:
            _assign(actor, submission)
        with st.popover("Remove it"):
            if st.button("Remove the file, its results and its mark for good", key=f"remove {submission.id}"):
                with showing_errors():
                    submissions.remove(actor, submission.id)
                    deletion.scrub()
                    st.query_params["receipt"] = row.student_key
                    st.rerun()


def _assign(actor: Actor, submission: Submission) -> None:
    people = marking.people(actor)
    likely = bulk_names.Matcher(people).likely(submission.file_name)
    labels = {student.id: student.label for student in [*likely, *people]}
    with st.form(f"assign {submission.id}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            student = st.selectbox(
                "Student, the likeliest first",
                labels,
                None,
                lambda key: labels.get(key, key),
                key=f"whose {submission.id}",
                accept_new_options=not roster.students(actor),
            )
            pressed = st.form_submit_button("It is theirs")
        if pressed:
            with showing_errors():
                submissions.reassign(actor, submission.id, student or "")
                st.rerun()


def _map(actor: Actor, submission: Submission) -> None:
    with showing_errors():
        table = triage.columns(actor, submission.id)
        first_rows(table)
        named = [column for column in table.columns if column in table.roles]
        with st.form(f"roles {submission.id}", border=False):
            with st.container(horizontal=True):
                roles = {column: role_box(column, table.roles[column], submission.id) for column in named}
                guessed = [column for column, role in table.roles.items() if role == "answer"]
                before = st.selectbox(
                    "Which is “before”?",
                    named,
                    named.index(guessed[0]) if len(guessed) > 1 else None,
                    key=f"before {submission.id}",
                    placeholder="The first answer",
                    width=215,
                )
            if st.form_submit_button("Use for every file with these headers"):
                if before and roles[before] != "answer":
                    raise InputError(f"{before} is chosen as “before”, so it must hold a model's answer.")
                mapping = [f"{roles[c]}={c}" for c in sorted(named, key=lambda column: column != before)]
                others = triage.set_mapping(actor, submission.id, mapping)
                st.session_state["marking_news"] = f"Mapped. Other files with these headers: {others}."
                st.rerun()
