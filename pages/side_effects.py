from functools import partial

import streamlit as st

from evalcore.core.text.messages import tr
from evalcore.report.blocks import curves
from evalcore.report.blocks.kinds import Block, Text
from evalcore.report.views import probes
from evalcore.report.views.registry import drawing_of
from evalcore.ui.draw import draw, literal
from evalcore.ui.results.pages import browse, introduce, paged
from evalcore.ui.results.selection import built
from evalcore.ui.results.upload_probes import answer_elsewhere, ask_more
from evalcore.ui.server.access import signed_in

signed_in()
run, system = introduce("probes")
if names := list(probes.by_probe(run)):
    draw(*built(probes.glance, run, system), *built(curves.by_step, run, "probes"))
    ask_more(run, system)
    # Blocks are drawn together and folded examples only on demand, to spare the browser.
    waiting: list[Block] = []
    for name in names:
        waiting += built(probes.probe_results, run, system, name)
        if items := probes.broken(run, system, name):
            draw(*waiting)
            waiting = []
            title = next(iter(items.values())).title
            label = literal(tr("Newly broken in “{probe}”: {count:,}", probe=title, count=len(items)))
            with (fold := st.expander(label, key=f"broken {name}", on_change="rerun")):
                if fold.open:
                    paged(list(items), partial(probes.pairs, run, system, items), 5, name)
        elif probes.compared(run, system, name):
            waiting.append(Text(tr("No question that was scored for both systems newly broke."), "small"))
    draw(*waiting, *drawing_of("probes").trust(run))
    browse(run, system, "probes")
if not run.only_labels:
    answer_elsewhere(run)
