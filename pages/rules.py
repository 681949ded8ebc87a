from evalcore.classroom import ungraded
from evalcore.report import sections
from evalcore.ui.access import signed_in
from evalcore.ui.draw import draw
from evalcore.ui.rule_editor import edited
from evalcore.ui.selection import built, is_copy
from evalcore.ui.spot_check import spot_check
from evalcore.ui.views import browse, introduce, show_results

who = signed_in()
stored, system = introduce("rules")
run = edited(stored)
show_results(run, system, "rules")
browse(run, system, "rules")
if run is stored and not is_copy() and ungraded.may_change(who, run.id):
    spot_check(run, system)
draw(*built(sections.tags, run, system, "rules"))
