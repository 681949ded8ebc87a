"""Why a command exits with 1: the run's own requirements, and `--fail-on worse`."""

from evalcore.analysis.requirements import nothing_worse, sentence, unmet
from evalcore.core.records import Run


def failures(run: Run, fail_on_worse: bool = True) -> list[str]:
    worse = unmet(nothing_worse(run)) if fail_on_worse else []
    return [*map(sentence, unmet(run.requirements)), *(outcome.detail for outcome in worse)]
