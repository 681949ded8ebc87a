from evalcore.report.views.drawing import tags
from evalcore.ui.draw import draw
from evalcore.ui.results.judging import judge_again
from evalcore.ui.results.pages import browse, introduce, show_results
from evalcore.ui.results.selection import built
from evalcore.ui.server.access import signed_in

signed_in()
run, system = introduce("judge")
if not run.only_labels:
    judge_again(run)
show_results(run, system, "judge")
browse(run, system, "judge")
draw(*built(tags, run, system, "judge"))
