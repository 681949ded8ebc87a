"""Prompt experiments, which are ordinary runs: the shipped one, and a stored one made ready to edit."""

import json
from dataclasses import asdict

from evalcore.core import settings
from evalcore.core.records import TASK, Run
from evalcore.core.spec import Spec
from evalcore.store import uploads

_KEPT = {"name", "base", "quant", "systems", "rules", "clean", "system_prompt", "template"}
_KEPT |= {"max_length", "max_new_tokens", "temperature", "top_p", "seed", "documents", "passages"}


def example() -> Spec:
    return Spec.load(settings.DATA / "sentiment" / "sentiment.yaml")


def sequel(run: Run) -> Spec:
    """Its variants and rules, on the very questions that it asked, wherever their file has gone."""
    rows = [
        {
            "id": e.id,
            "messages": [*map(asdict, e.history), {"role": "user", "content": e.prompt}],
            "reference": e.references,
            "context": e.context,
            "tag": e.tags,
            **{key: value for key, value in e.extra.items() if key not in ("input", "conversation")},
        }
        for e in run.examples
        if e.set == TASK
    ]
    data = uploads.keep("questions.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode())
    kept = {key: value for key, value in run.spec.items() if key in _KEPT}
    return Spec.of(kept | {"name": run.name, "data": str(data), "views": ["rules"]}, run.name)
