"""Which replies never got past their thinking."""

from collections import Counter, defaultdict
from statistics import median

from evalcore.core.records import Answer
from evalcore.core.text.thinking import cut_in_thinking, opening_mark, split_thinking

_LEAST_SHARE_CLOSED = 0.1


def as_given(answer: Answer) -> str | None:
    return answer.text if answer.raw is None else answer.raw


def split_replies(answers: list[Answer]) -> list[tuple[str, str | None]]:
    """(thinking, answer) for each. The answer is None where there is no reply, or it was cut in thinking."""
    replies = [as_given(answer) or "" for answer in answers]
    parts = list(map(split_thinking, replies))
    usual = _unopened_thinking(answers, replies, parts)
    split: list[tuple[str, str | None]] = []
    for answer, reply, (thinking, text) in zip(answers, replies, parts, strict=True):
        # Where the template opened the thinking, a reply that was cut in it holds no tag at all.
        untagged = answer.system in usual and text == reply and answer.stop != "end"
        if as_given(answer) is None:
            split.append(("", None))
        elif untagged and (answer.stop == "length" or len(reply) >= usual[answer.system]):
            split.append((reply.strip(), None))
        elif cut_in_thinking(reply, answer.stop) or (answer.thinking and not reply and answer.stop != "end"):
            split.append((thinking, None))
        else:
            split.append((thinking, text))
    return split


def _unopened_thinking(
    answers: list[Answer], replies: list[str], parts: list[tuple[str, str]]
) -> dict[str, float]:
    """Its median length, for each system whose replies close a thinking that they never opened."""
    lengths: dict[str, list[int]] = defaultdict(list)
    for answer, reply, (thinking, _) in zip(answers, replies, parts, strict=True):
        if thinking and not opening_mark(reply):
            lengths[answer.system].append(len(thinking))
    totals = Counter(answer.system for answer in answers)
    return {s: median(found) for s, found in lengths.items() if len(found) >= _LEAST_SHARE_CLOSED * totals[s]}
