from evalcore.report import sections
from evalcore.ui.draw import draw
from evalcore.ui.selection import built
from evalcore.ui.views import browse, open_view

run, system = open_view("rules")
browse(run, system, "rules")
draw(*built(sections.tags, run, system, "rules"))
