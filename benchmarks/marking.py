"""How often the default rules disagree with a careful marker: python -m benchmarks.marking [FILE]

The replies and their marks are model-written, by a model that had not seen the rules. Each set is scored
as a file with no rule named would be, and its main rule is set against the marks. The rules were
fitted on the files named fitted, and not on the default one.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from evalcore.core.records import Answer, Example, Score
from evalcore.views.rules.cleanup import prepare
from evalcore.views.rules.scoring import score_rules

REPLIES = Path(__file__).parent / "data"
MOST_FALSE_PASSES, MOST_FALSE_FAILS = 0.01, 0.05


def marked(path: Path) -> Iterator[tuple[dict, Score]]:
    sets = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        sets[row["set"]].append(row)
    for rows in sets.values():
        examples = [
            Example(id=str(i), prompt=r["prompt"], references=[r["reference"]]) for i, r in enumerate(rows)
        ]
        answers = [Answer(example=str(i), system="model", text=row["reply"]) for i, row in enumerate(rows)]
        scores = score_rules(None, examples, prepare(answers, [])).scores
        yield from zip(rows, scores[: len(rows)], strict=True)


def main() -> int:
    counts, errors = Counter(), Counter()
    for row, score in marked(Path(sys.argv[1]) if sys.argv[1:] else REPLIES / "held_out.jsonl"):
        counts[row["right"]] += 1
        # A right reply that is left unscored has not been given its mark either.
        if (score.value == 1) != row["right"]:
            errors[row["right"]] += 1
            print(
                f"{'False fail' if row['right'] else 'False pass'}, {row['set']}, {score.metric}: "
                f"{score.reason}"
            )
            print(f"    {row['reference'][-80:]!r} <- {row['reply']!r}")
    passes, fails = (errors[right] / counts[right] for right in (False, True))
    print(f"False passes: {errors[False]} of {counts[False]} wrong replies, {passes:.1%} (at most 1%)")
    print(f"False fails: {errors[True]} of {counts[True]} right replies, {fails:.1%} (at most 5%)")
    return int(passes > MOST_FALSE_PASSES or fails > MOST_FALSE_FAILS)


if __name__ == "__main__":
    sys.exit(main())
