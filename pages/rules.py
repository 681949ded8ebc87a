from evalcore.classroom import ungraded
from evalcore.report.views.drawing import tags
from evalcore.ui.draw import draw
from evalcore.ui.results.pages import browse, introduce, show_results
from evalcore.ui.results.rule_editor import edited
from evalcore.ui.results.selection import built, is_copy
from evalcore.ui.results.spot_check import spot_check
from evalcore.ui.server.access import signed_in

who = signed_in()
stored, system = introduce("rules")
run = edited(stored)
show_results(run, system, "rules")
browse(run, system, "rules")
if run is stored and not is_copy() and ungraded.may_change(who, run.id):
    spot_check(run, system)
draw(*built(tags, run, system, "rules"))
