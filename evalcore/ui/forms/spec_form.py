"""The form that builds a spec. Its values last for the visit, so a failed start loses nothing."""

from collections.abc import Callable
from itertools import filterfalse
from typing import Any

import streamlit as st

from evalcore.core.errors import EvalcoreError, InputError
from evalcore.core.spec import Spec, shown_name
from evalcore.core.text.messages import say, tr
from evalcore.engine.presets import demo, experiments
from evalcore.models.local.adapters.saved import find_adapter, is_whole_model
from evalcore.report.blocks.kinds import Text
from evalcore.store import uploads
from evalcore.ui.draw import draw, showing_errors, worded
from evalcore.ui.forms.fields import field, lines
from evalcore.ui.forms.rule_list import examples_in, rule_list, without_sample
from evalcore.ui.forms.upload import TABLE_MB
from evalcore.ui.results.judging import BUDGET_HELP, JUDGE_HELP, SECOND_HELP
from evalcore.views.probes.catalogue import DEFAULT
from evalcore.views.registry import check_views, view_named, view_names

PROBES_HELP = say(
    "Probes follow your data's language, unless you add `:en` or `:ko`, and `:all` asks every question. "
    "Public sets are `mmlu`, `kmmlu`, `arc_easy`, `hellaswag`, `gsm8k`, `truthfulqa` and `ifeval`. `tools` "
    "tests tool use. Your own probe is a file of questions with a `rule` column, or `FILE:RULE`, or "
    "`FILE:RUBRIC`."
)
_LINES = ("tuned", "criteria", "map", "probes", "clean", "documents")
_QUANT = {"4bit": say("4-bit (QLoRA)"), "8bit": say("8-bit"), "none": say("Unquantised")}


def spec_from_form() -> Callable[[], Spec]:
    """Draw the form. Calling the result gives its spec, or says what is wrong with it."""
    if "edit" in st.session_state:
        _fill(st.session_state.pop("edit"))
    elif "form" not in st.session_state:
        shipped = demo.demo_spec(full=True)
        own = {"name": "", "base": ""}
        _fill(shipped.model_copy(update=own | {"adapters": shipped.adapters[:1]}))
    for key, value in st.session_state["form"].items():
        st.session_state.setdefault(f"spec_{key}", value)
    left, right = st.columns(2, gap="large")
    with left:
        _models()
        _data()
    with right:
        _views()
    with st.expander(tr("Side-effect probes")):
        _probes()
    with st.expander(tr("Retrieval from documents"), bool(st.session_state["spec_documents"])):
        _retrieval()
    with st.expander(tr("More settings")):
        _more()
    values = {key: st.session_state[f"spec_{key}"] for key in st.session_state["form"]}
    st.session_state["form"] = values
    typed: dict[str, Any] = values | {
        **{key: lines(values[key]) for key in _LINES},
        **{key: values[key].strip() for key in ("data", "base", "judge", "second_judge", "name")},
        **{key: values[key].strip() or None for key in ("split", "encoding")},
    }

    def spec() -> Spec:
        if not typed["views"]:
            raise InputError(tr("No view is chosen; choose at least one under “What to measure”."))
        wholes = list(filter(is_whole_model, typed["adapters"]))
        adapters = [name for name in typed["adapters"] if name not in wholes]
        return Spec.of(typed | {"adapters": adapters, "tuned": wholes + typed["tuned"]})

    return spec


def _models() -> None:
    st.subheader(tr("Models"), anchor=False)
    if listed := st.session_state["spec_systems"]:
        names = ", ".join(system["name"] for system in listed)
        draw(Text(tr("These settings list their own systems: {names}.", names=names), "notice"))
        st.button(
            tr("Use the adapters below instead"),
            on_click=st.session_state.update,
            args=({"spec_systems": []},),
        )
    shipped = demo.demo_spec(full=True).adapters
    field(
        st.multiselect,
        tr("Adapters"),
        list(dict.fromkeys([*shipped, *st.session_state["spec_adapters"]])),
        format_func=lambda name: tr("{name} (demo)", name=shown_name(name)) if name in shipped else name,
        accept_new_options=True,
        placeholder=tr("Type a folder or hub id and press Enter"),
        help=tr(
            "Type the folder that training saved, or a hub id, and press Enter. A merged model's folder or a "
            "GGUF file can go here too."
        ),
        select_all=False,
        key="spec_adapters",
    )
    suggested = _trained_on(next(filterfalse(is_whole_model, st.session_state["spec_adapters"]), ""))
    field(
        st.text_input,
        tr("Base model"),
        placeholder=suggested or tr("A hub id, a folder or ENDPOINT:MODEL"),
        help=tr("Left empty, it is the model that the first adapter says it was trained on."),
        key="spec_base",
    )
    field(
        st.segmented_control,
        tr("Weights"),
        list(_QUANT),
        format_func=worded(_QUANT),
        required=True,
        key="spec_quant",
    )


def _data() -> None:
    st.subheader(tr("Held-out examples"), anchor=False)
    shipped = demo.demo_spec(full=True).data
    field(
        st.selectbox,
        tr("File or hub data set"),
        list(dict.fromkeys([shipped, st.session_state["spec_data"]])),
        format_func=lambda name: tr("The demo's held-out examples") if name == shipped else name,
        accept_new_options=True,
        help=tr("Type a path or a hub id and press Enter, or upload a file below."),
        key="spec_data",
        on_change=_leave_the_demo,
    )
    st.file_uploader(
        tr("Or upload a file with a prompt and a reference column"),
        key="data_upload",
        on_change=_keep_upload,
        max_upload_size=TABLE_MB,
    )


def _views() -> None:
    st.subheader(tr("What to measure"), anchor=False)
    field(
        st.pills,
        tr("Views"),
        view_names(),
        format_func=lambda view: str(view_named(view).title),
        selection_mode="multi",
        key="spec_views",
    )
    state = st.session_state
    examples = examples_in(
        state["spec_data"], lines(state["spec_map"]), state["spec_encoding"].strip() or None
    )
    with st.container(border=True):
        rule_list("spec_rules", examples)
    field(st.text_input, tr("Judge"), help=str(JUDGE_HELP), key="spec_judge")
    with st.container(horizontal=True):
        field(
            st.number_input,
            tr("Examples to use"),
            min_value=1,
            value=None,
            placeholder=tr("All"),
            key="spec_limit",
        )
        field(
            st.number_input, tr("Longest answer, in tokens"), min_value=1, step=16, key="spec_max_new_tokens"
        )
    field(st.text_input, tr("Name"), placeholder=tr("Optional"), key="spec_name")


def _probes() -> None:
    names, mmlu = st.columns(2, gap="large")
    with names:
        usual = tr("Empty for {probes}", probes=", ".join(DEFAULT))
        field(
            st.text_area,
            tr("Probes, one to a line"),
            placeholder=usual,
            help=str(PROBES_HELP),
            key="spec_probes",
        )
        field(
            st.number_input,
            tr("Questions per probe"),
            1,
            value=None,
            placeholder=tr("220 to 400"),
            key="spec_probe_limit",
        )
        field(
            st.number_input,
            tr("Largest loss that counts as held, in points"),
            0.5,
            50.0,
            step=0.5,
            key="spec_probe_margin",
        )
        field(
            st.checkbox, tr("Let the judge, not the rule, say what is a refusal"), key="spec_judge_refusals"
        )
    with mmlu:
        field(st.text_input, tr("MMLU folder"), placeholder=tr("From the hub"), key="spec_mmlu_data")
        field(st.number_input, tr("Worked examples before each MMLU question"), 0, 5, key="spec_mmlu_shots")
        field(st.checkbox, tr("Put MMLU's prompt in the chat template"), key="spec_mmlu_chat")


def _retrieval() -> None:
    documents, count = st.columns([3, 1], gap="large")
    about = tr(
        "CSV, XLSX, text, Markdown or PDF. Each question is sent with the passages that match it best."
    )
    field(
        documents.text_area, tr("Files or folders to search, one to a line"), help=about, key="spec_documents"
    )
    field(count.number_input, tr("Passages for each question"), 0, 50, key="spec_passages")


def _more() -> None:
    prompts, decoding, files = st.columns(3, gap="medium")
    with prompts:
        field(st.text_area, tr("System prompt"), key="spec_system_prompt")
        about = tr(
            "`auto` is the model's chat template. Or `alpaca`, `none`, or text with `{slot}` in it.",
            slot="{prompt}",
        )
        field(st.text_area, tr("Prompt template"), help=about, key="spec_template")
        field(
            st.text_area,
            tr("Fully fine-tuned models or endpoints, one to a line"),
            help=tr("Also a merged model's folder, or a GGUF file."),
            key="spec_tuned",
        )
        field(st.checkbox, tr("Also score the prompt"), key="spec_score_prompt")
    with decoding:
        field(st.number_input, tr("Temperature (0 is greedy)"), 0.0, 5.0, step=0.1, key="spec_temperature")
        field(st.number_input, "Top-p", 0.0, 1.0, step=0.05, key="spec_top_p")
        field(st.number_input, tr("Seed"), step=1, key="spec_seed")
        field(
            st.number_input,
            tr("Token limit per example"),
            2,
            value=None,
            placeholder=tr("The model's"),
            key="spec_max_length",
        )
    with files:
        field(
            st.text_input,
            tr("Second judge"),
            placeholder=tr("None"),
            help=str(SECOND_HELP),
            key="spec_second_judge",
        )
        field(
            st.number_input,
            tr("Budget in US dollars"),
            0.0,
            value=None,
            step=0.5,
            help=str(BUDGET_HELP),
            key="spec_judge_budget",
        )
        field(st.text_input, tr("Split of a hub data set"), placeholder="test", key="spec_split")
        field(st.text_input, tr("File encoding"), placeholder=tr("Detected"), key="spec_encoding")
        field(
            st.text_area, tr("Columns, one to a line"), placeholder=tr("prompt=My question"), key="spec_map"
        )
        field(
            st.text_area, tr("Judge criteria, one to a line"), placeholder="correctness", key="spec_criteria"
        )
        field(st.text_area, tr("Clean-up steps, one to a line"), placeholder="unwrap", key="spec_clean")
        field(
            st.text_input,
            tr("Training data, to check for leaks"),
            placeholder=tr("A file or hub id"),
            key="spec_train",
        )
    st.file_uploader(
        tr("Load saved settings"),
        type=["yaml", "yml"],
        key="spec_upload",
        on_change=_load_upload,
        max_upload_size=1,
    )


def _fill(spec: Spec) -> None:
    values = spec.model_dump(
        exclude={"answers", "parent", "second_parent", "challengers", "baseline", "probe_answers"}
    )
    values |= {key: "\n".join(values[key]) for key in _LINES}
    values |= {key: values[key] or "" for key in ("split", "encoding")}
    st.session_state["form"] = values
    st.session_state.update({f"spec_{key}": value for key, value in values.items()})


def _keep_upload() -> None:
    if file := st.session_state["data_upload"]:
        st.session_state["spec_data"] = str(uploads.keep(file.name, file.getvalue()))
        _leave_the_demo()


def _leave_the_demo() -> None:
    """A sample's rules and short answers suit its own task alone. What the user added stays."""
    state = st.session_state
    for sample in (demo.demo_spec(full=True), experiments.example()):
        if state["spec_data"] != sample.data:
            state["spec_rules"] = without_sample(state["spec_rules"], sample, state["form"]["data"])
            if state["spec_max_new_tokens"] == sample.max_new_tokens:
                state["spec_max_new_tokens"] = Spec().max_new_tokens


def _load_upload() -> None:
    if file := st.session_state["spec_upload"]:
        with showing_errors():
            spec = Spec.from_yaml(file.getvalue(), file.name)
            check_views(spec.views)
            _fill(spec)


@st.cache_data(ttl=60, show_spinner=say("Reading the adapter"))
def _trained_on(adapter: str) -> str:
    try:
        return find_adapter(adapter).trained_on if adapter else ""
    except EvalcoreError:
        return ""
