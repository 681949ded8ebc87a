import streamlit as st

from evalcore.analysis.changes import ranked
from evalcore.core.text.messages import say, tr
from evalcore.report.blocks import curves
from evalcore.report.blocks.examples import loss_measure
from evalcore.report.blocks.kinds import Heading
from evalcore.report.sections.view import results
from evalcore.report.views.drawing import metrics_of, tags
from evalcore.report.views.loss import heatmaps, token_gains, with_prompt
from evalcore.report.views.preference import weakest_pairs
from evalcore.ui.draw import draw
from evalcore.ui.results.pages import browse, choose_one, introduce, paged
from evalcore.ui.results.selection import built
from evalcore.ui.results.training_log import offer_upload
from evalcore.ui.server.access import signed_in
from evalcore.views.loss.measure import LOSS

signed_in()
run, system = introduce("loss")
measured = metrics_of(run, "loss")
if measured:
    draw(*built(results, run, system, "loss"))
draw(*built(curves.training_curves, run, system))
offer_upload(run, system)
if not measured:
    st.stop()
by_token = LOSS.name in run.metric and not run.only_labels
if by_token and st.toggle(tr("What if the prompt were scored too?")):
    draw(*with_prompt(run, system))

if system != run.baseline and by_token:
    draw(*built(weakest_pairs, run, system))
    draw(Heading(tr("What tuning did to each token")))
    examples = ranked(run, loss_measure(run), system)
    orders = {say("Largest gain first"): examples, say("Smallest gain first"): examples[::-1]}
    order = choose_one(tr("Order"), list(orders), label_visibility="collapsed")
    paged(orders[order], lambda ids: heatmaps(run, system, ids), 3)
    draw(*built(token_gains, run, system))
if run.only_labels:
    browse(run, system, "loss")
draw(*built(tags, run, system, "loss"))
