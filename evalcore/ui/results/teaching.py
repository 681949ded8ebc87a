"""What the Teach pages share, and a typed prompt's way from the models to the page."""

import streamlit as st

from evalcore.core.records import Message, digest
from evalcore.core.spec import Spec, shown_name
from evalcore.core.text.messages import tr
from evalcore.engine.presets import demo, lesson
from evalcore.models.local import warm_models
from evalcore.models.system import Chat, Reply
from evalcore.report.blocks.kinds import Text
from evalcore.report.blocks.trial import answered
from evalcore.ui.draw import draw

_REMEMBERED = 200


def choose_adapter(recording: str = "") -> str:
    """Among the shipped ones, or those of one recording."""
    shipped = demo.recorded_spec(recording).adapters if recording else lesson.adapters()
    own = st.session_state.setdefault("teach_adapters", [])
    chosen = st.selectbox(
        tr("Adapter"),
        [*shipped, *own],
        format_func=lambda name: tr("{name} (demo)", name=shown_name(name)) if name in shipped else name,
        accept_new_options=True,
        help=tr("Or type the folder that training saved, or a hub id, and press Enter."),
        key=f"teach_adapter{recording}",
        persist_state="session",
    )
    if chosen and chosen not in (*shipped, *own):
        own.append(chosen)
    return (chosen or shipped[0]).strip()


def choose_base() -> str:
    placeholder = tr("The one that the adapter names")
    return st.text_input(
        tr("Base model"), placeholder=placeholder, key="teach_base", persist_state="session"
    ).strip()


def answer(spec: Spec, system_prompt: str, prompt: str, strength: float, most: int, rules: list[str]) -> None:
    """Stream both answers. What this visit has seen written comes back at once."""
    chat = Chat((Message("system", system_prompt),) if system_prompt else (), prompt)
    asked = digest(warm_models.identity(spec), repr(chat), most)
    written: dict[tuple[str, float | None], Reply] = st.session_state.setdefault("teach_written", {})
    names = ("base", f"{shown_name((spec.adapters or spec.tuned)[0])} × {strength:g}")
    place = st.empty()

    def show(replies: tuple[Reply, Reply]) -> None:
        with place:
            draw(answered(prompt, dict(zip(names, replies, strict=True)), rules))

    def tell(state: str) -> None:
        with place:
            draw(Text(state, "notice"))

    keys = (asked, None), (asked, strength)
    if all(key in written for key in keys):
        show((written[keys[0]], written[keys[1]]))
        return
    try:
        replies = warm_models.stream(spec, chat, strength, most, show, tell, written.get(keys[0]))
    except Exception:
        place.empty()
        raise
    if len(written) > _REMEMBERED:
        written.clear()
    written.update(zip(keys, replies, strict=True))
