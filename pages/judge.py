from evalcore.report import sections
from evalcore.ui.access import signed_in
from evalcore.ui.draw import draw
from evalcore.ui.judging import judge_again
from evalcore.ui.selection import built
from evalcore.ui.views import browse, introduce, show_results

signed_in()
run, system = introduce("judge")
judge_again(run)
show_results(run, system, "judge")
browse(run, system, "judge")
draw(*built(sections.tags, run, system, "judge"))
