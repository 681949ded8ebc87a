from functools import partial

import streamlit as st

from evalcore import demo
from evalcore.documents.questions import MOST_PAIRS
from evalcore.documents.reading import SUFFIXES
from evalcore.errors import InputError
from evalcore.report.blocks import Folded, Heading, Text
from evalcore.report.question_sets import held_out, set_aside
from evalcore.spec import QUANT_NAMES, Spec
from evalcore.store import uploads
from evalcore.ui import question_editor, selection
from evalcore.ui.access import instructor
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.upload import TABLE_MB

instructor()
st.title("Questions from documents", anchor=False)
draft: question_editor.Draft | None = st.session_state.get("draft")
with st.expander("Documents and model", draft is None), st.form("writing", border=False):
    files = st.file_uploader(
        "A catalogue (CSV, XLSX), text, Markdown or PDF",
        type=list(SUFFIXES),
        accept_multiple_files=True,
        max_upload_size=TABLE_MB,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "A hub id, a folder or ENDPOINT:MODEL. An endpoint is sent the passages."
        model = st.text_input("Model that writes", demo.demo_spec(full=True).base, help=about).strip()
        quant = st.selectbox("Weights", list(QUANT_NAMES), format_func=QUANT_NAMES.__getitem__, width=160)
        count = st.number_input("Pairs to try for", 1, MOST_PAIRS, 20, width=160)
        writing = st.form_submit_button("Write the pairs" if draft is None else "Start again", type="primary")
if writing:
    with showing_errors():
        if not (files and model):
            raise InputError("Upload a document and name a model first.")
        kept = [str(uploads.keep(file.name, file.getvalue())) for file in files]
        st.session_state["draft"] = question_editor.write(kept, model, quant, count)
        st.rerun()
if draft is None:
    draw(
        Text(
            "A model writes questions and answers from your documents, for you to correct and save.", "small"
        )
    )
    st.stop()

draw(Text(draft.tally), *(Text(note, "notice") for note in draft.notes))
if any(pair.fault for pair in draft.pairs):
    draw(Folded("The pairs that were set aside", [set_aside(draft.pairs)]))
how = (
    "The checks compare words, not meaning, so read each pair. Double-click a cell to change it, use the "
    "last row to add your own, and tick a row's left edge to delete it."
)
draw(Heading("The held-out set"), Text(how, "small"))
rows = question_editor.edit(draft)
with showing_errors():
    content = held_out(rows, draft.model, ".jsonl")
    with st.container(horizontal=True):
        if st.button("Evaluate with retrieval", type="primary", icon=":material/play_arrow:"):
            data = str(uploads.keep("questions.jsonl", content))
            st.session_state["edit"] = Spec(
                data=data,
                documents=draft.documents,
                base=demo.demo_spec(full=True).base,
                views=["rules", "judge"],
                rules=["exact_match:loose"],
                max_new_tokens=64,
                quant="none",
            )
            st.switch_page(selection.page("new_evaluation"), query_params=selection.address())
        for suffix in (".csv", ".xlsx"):
            saved = partial(held_out, rows, draft.model, suffix)
            st.download_button(
                f"Save as {suffix[1:].upper()}", saved, f"questions{suffix}", on_click="ignore"
            )
