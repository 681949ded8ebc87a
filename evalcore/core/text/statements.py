"""The parts of an answer that are judged one by one."""

from evalcore.core.text.sentences import sentence_spans


def statement_spans(text: str) -> list[tuple[int, int]]:
    """Sentences and list items outside code blocks. A lead-in such as "Here are three:" states nothing."""
    spans = sentence_spans(text)
    return [(a, b) for a, b in spans if not text[a:b].rstrip("*_ ").endswith((":", "："))] or spans
