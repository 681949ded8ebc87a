"""Having a model write pairs from uploaded documents, and editing them. The work lasts for the visit."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from evalcore.documents.questions import MAX_NEW_TOKENS, Pair, tally, write_pairs
from evalcore.documents.reading import read_documents
from evalcore.models import resident
from evalcore.models.system import Chat, Reply
from evalcore.records import Passage, Progress
from evalcore.spec import Spec
from evalcore.ui.keys import visit_keys

_AT_ONCE = 16
_COLUMNS = ["Question", "Answer", "Source passage", "From", "pair"]


@dataclass
class Draft:
    documents: list[str]
    model: str
    pairs: list[Pair]
    notes: list[str]
    tally: str
    opened: pd.DataFrame
    """What the table started from. Streamlit keeps the edits apart, and forgets them on another page."""
    edited: pd.DataFrame
    key: str


def write(documents: list[str], model: str, quant: str, count: int) -> Draft:
    spec = Spec.of({"base": model, "quant": quant, "max_new_tokens": MAX_NEW_TOKENS})
    read, bar, reached = read_documents(documents), st.empty(), 0.0

    def tell(state: str) -> None:
        bar.progress(reached, state)

    def moved(done: int, total: int) -> None:
        nonlocal reached
        reached = done / total

    def ask(chats: list[Chat], progress: Progress) -> list[Reply]:
        replies: list[Reply] = []
        for start in range(0, len(chats), _AT_ONCE):
            (written,) = resident.replies(spec, chats[start : start + _AT_ONCE], visit_keys(), tell).values()
            replies += written
            progress(len(replies), len(chats))
        return replies

    try:
        pairs = write_pairs(read.passages, count, ask, moved)
    finally:
        bar.empty()
    rows = [
        [pair.question, pair.answer, pair.passage.text, pair.passage.source, str(place)]
        for place, pair in enumerate(pairs)
        if not pair.fault
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype="string")
    return Draft(documents, model, pairs, read.notes, tally(pairs, count), table, table, uuid4().hex)


def edit(draft: Draft) -> list[tuple[Pair, Pair | None]]:
    """Draw the table. Returns each row that holds anything, with the model's form of it."""
    if draft.key not in st.session_state:
        draft.opened = draft.edited.reset_index(drop=True)
    text = st.column_config.TextColumn
    draft.edited = st.data_editor(
        draft.opened,
        key=draft.key,
        num_rows="dynamic",
        hide_index=True,
        row_height=64,
        placeholder="",
        column_config={
            "Question": text(width=250),
            "Answer": text(width=170),
            "Source passage": text(width=330, help="Optional. It lets retrieval be checked."),
            "From": text(width=130, disabled=True),
            "pair": None,
        },
    )
    rows = []
    for question, answer, passage, place, number in draft.edited.map(_text).itertuples(index=False):
        original = draft.pairs[int(number)] if number else None
        if question or answer or passage:
            pair = Pair(question, answer, Passage(passage, place))
            rows.append((pair, original))
    return rows


def _text(cell: Any) -> str:
    return cell.strip() if isinstance(cell, str) else ""
