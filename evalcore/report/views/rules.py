"""What the Rules view adds to the usual results: spot checks, habits and tags."""

from evalcore.analysis import checks
from evalcore.core.records import Run
from evalcore.report.blocks.kinds import Block, Text
from evalcore.report.views.drawing import Drawing, metrics_of, tags
from evalcore.report.views.habits import what_changed


class RulesDrawing(Drawing):
    def details(self, run: Run, system: str) -> list[Block]:
        return spot_checks(run, system) + what_changed(run, system) + tags(run, system, self.view)


def spot_checks(run: Run, system: str) -> list[Block]:
    checked = [(metric, checks.checked(run, metric, system)) for metric in metrics_of(run, "rules")]
    return [Text(checks.sentence(metric, ratings)) for metric, ratings in checked if ratings]
