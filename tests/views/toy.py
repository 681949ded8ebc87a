"""A fifth view, whole: whether answers end in a full stop."""

from evalcore.core.records import Metric, Score, Scored
from evalcore.views.base import Result, View, Work

STOPS = Metric(name="stops", view="toy", direction="higher", kind="pass_fail", label="Ends in a full stop")


class Counting(Work):
    def finish(self, answers, visits, steps):
        scores = [
            Score(value=float(a.text.endswith("."))).at(a.example, a.system, STOPS.name) for a in answers
        ]
        return Result(Scored([STOPS], scores))


class ToyView(View):
    name, title, better = "toy", "Punctuation", "It finishes its sentences."

    def plan(self, inputs):
        missing = self.why_not(inputs)
        return Work(inputs, missing) if missing else Counting(inputs, needs_answers=True)
