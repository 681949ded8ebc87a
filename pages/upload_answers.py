import streamlit as st

from evalcore import demo
from evalcore.analysis import wording
from evalcore.inputs.answer_sets import TEMPLATE
from evalcore.report.blocks import Facts, Text
from evalcore.rules import propose
from evalcore.rules.cleanup import prepare
from evalcore.spec import Spec
from evalcore.ui import tasks, upload, upload_probes, work
from evalcore.ui.access import signed_in
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.goals import rules_for_goals
from evalcore.ui.rule_editor import STEPS_HELP, lines

signed_in()
st.title("Upload answers", anchor=False)
files = upload.chosen_files()
if not files:
    draw(Text("CSV, Excel, JSON, JSONL or Parquet, up to 100 MB and 200,000 rows. No model is run.", "small"))
    with st.container(horizontal=True):
        st.download_button("Download a template", TEMPLATE, "answers.csv", "text/csv", on_click="ignore")
        if st.button("Try the Korean demo"):
            work.start_soon(demo.korean_spec(), answers=0)
    st.stop()

tasks.offer(files)
files, sheets = upload_probes.set_apart(files)
with showing_errors():
    values = files | {"map": upload.corrected_roles(files)}
    read = upload.answers_of(values)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(read.systems) > 1:
            baseline = st.selectbox("Which is “before”?", read.systems, width=260)
            values["baseline"] = "" if baseline == read.systems[0] else baseline
        draw(Text(f"{wording.examples(len(read.examples))}, answered by {', '.join(read.systems)}."))
    draw(*(Text(f.message, "notice") for f in read.findings), *(Text(note, "small") for note in read.notes))

    rules = rules_for_goals(read.examples)
    with st.expander("More rules, clean-up steps and a name"):
        more, steps, naming = st.columns(3)
        rules += lines(more.text_area("More rules, one to a line", placeholder="contains:Thank you"))
        clean = lines(steps.text_area("Clean-up steps, one to a line", placeholder="unwrap", help=STEPS_HELP))
        name = naming.text_input("Name", placeholder="Optional").strip()
    if rules:
        draw(Text(f"Rules that will run: {' · '.join(rules)}", "small"))
    else:
        proposed = [rule.metric for rule in propose(read.examples, prepare(read.answers, []))]
        draw(Text("Unless you choose a goal, these rules will run:", "small"))
        draw(Facts([(metric.title, metric.why) for metric in proposed]))
    if st.button("Compare", type="primary", icon=":material/compare:"):
        work.start_soon(
            Spec.of(values | sheets | {"rules": rules, "clean": clean, "name": name}), len(read.answers)
        )
