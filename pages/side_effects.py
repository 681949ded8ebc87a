from evalcore.report import sections
from evalcore.ui.draw import draw
from evalcore.ui.selection import built
from evalcore.ui.views import browse, open_view

run, system = open_view("probes")
browse(run, system, "probes")
draw(*built(sections.tags, run, system, "probes"))
