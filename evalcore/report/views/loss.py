"""What the Loss view adds to the usual results: curves, and each token."""

from evalcore.analysis import training
from evalcore.analysis.changes import ranked
from evalcore.core.records import Metric, Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks import charts, curves, tables
from evalcore.report.blocks.examples import HEATMAP_KEY, POINT_AT_IT, heatmap, loss_measure
from evalcore.report.blocks.kinds import Block, Figure, Heading, Text
from evalcore.report.views import preference
from evalcore.report.views.drawing import Drawing, some
from evalcore.views.loss.measure import LOSS, LOSS_WITH_PROMPT
from evalcore.views.loss.preference import BY_LENGTH
from evalcore.views.loss.tokens import token_totals


class LossDrawing(Drawing):
    def is_empty(self, run: Run) -> bool:
        return super().is_empty(run) and not training.curves(run)

    def over_steps(self, run: Run) -> list[Block]:
        return super().over_steps(run) + curves.training_curves(run)

    def figure(self, run: Run, system: str, primary: list[Metric]) -> Figure | None:
        if preference.decides(run):
            return super().figure(run, system, primary)
        return charts.before_after(run, system, primary[0]) if primary else None

    def listed(self, run: Run) -> list[Metric]:
        apart = (LOSS_WITH_PROMPT.name, *BY_LENGTH)
        return [metric for metric in super().listed(run) if metric.name not in apart]

    def around(self, run: Run, system: str, figures: list[Block]) -> list[Block]:
        return [*figures, *preference.in_training_logs(run, system), *preference.length_effect(run, system)]

    def examples(self, run: Run, system: str) -> list[Block]:
        if system == run.baseline:
            return []
        order = ranked(run, loss_measure(run), system)
        if maps := heatmaps(run, system, list(dict.fromkeys(order[:2] + order[-1:])), HEATMAP_KEY):
            maps.insert(0, Heading(tr("Token by token: the largest gains, and the smallest")))
        return preference.weakest_pairs(run, system) + maps + token_gains(run, system)


def heatmaps(run: Run, system: str, examples: list[str], key: str = "") -> list[Block]:
    maps = [found for example in examples if (found := heatmap(run, system, example))]
    return [Text(key or f"{HEATMAP_KEY} {POINT_AT_IT}", "small"), *maps] if maps else []


def token_gains(run: Run, system: str) -> list[Block]:
    return some(charts.token_gains(run, system, token_totals(run, system)))


def with_prompt(run: Run, system: str) -> list[Block]:
    if LOSS_WITH_PROMPT.name not in run.metric:
        return [Text(tr("Tick “Also score the prompt” in a new evaluation."), "notice")]
    why = tr(
        "The template and the question are not what the model was asked to write. Counting them mixes how "
        "well it predicts questions into a figure that is read as how well it answers."
    )
    both = [run.metric[m.name] for m in (LOSS, LOSS_WITH_PROMPT) if m.name in run.metric]
    return [tables.results(run, system, both), Text(why, "small")]
