"""The views that have a drawing of their own."""

from evalcore.report.views.drawing import Drawing
from evalcore.report.views.judge import JudgeDrawing
from evalcore.report.views.loss import LossDrawing
from evalcore.report.views.probes import ProbesDrawing
from evalcore.report.views.rules import RulesDrawing

_OWN = {"loss": LossDrawing, "rules": RulesDrawing, "judge": JudgeDrawing, "probes": ProbesDrawing}


def drawing_of(view: str) -> Drawing:
    return _OWN.get(view, Drawing)(view)
