"""The names that numbered labels stand for."""

from evalcore.core.records import Answer, Example
from evalcore.inputs import cells
from evalcore.inputs.columns import names
from evalcore.inputs.columns.layout import Layout


def in_order(layout: Layout) -> list[str]:
    """From the data set's own list, or from `label` and `label_text` if every number from 0 occurs."""
    table, reference = layout.table, layout.one("reference")
    if not reference:
        return []
    if reference in table.label_names:
        return table.label_names[reference]
    numbers = next((column for column in table.columns if names.plain(column) == "label"), None)
    if not numbers or names.plain(reference) not in ("labeltext", "labelname"):
        return []
    pairs = {(cells.number(row.get(numbers)), cells.text(row.get(reference))) for row in table.rows.values()}
    named = {number: name for number, name in pairs if number is not None and name}
    whole = set(named) == set(range(len(named))) and len(set(named.values())) == len(named)
    return [named[number] for number in range(len(named))] if whole else []


def named(label: str, listed: list[str]) -> list[str]:
    """Data sets write -1 where they keep a label secret."""
    number = cells.number(label)
    if number is None or label in listed:
        return [label]
    return [listed[int(number)]] if 0 <= number < len(listed) else []


def match_answers(examples: list[Example], answers: list[Answer]) -> None:
    """Where the models answer with the labels' numbers, the references are numbers too."""
    listed = next((example.extra["labels"] for example in examples if "labels" in example.extra), None)
    if not isinstance(listed, list):
        return
    numbers = {name: str(place) for place, name in enumerate(map(str, listed))}
    given = [(answer.text or "").strip() for answer in answers]
    if sum(text in numbers.values() for text in given) > sum(text in numbers for text in given):
        for example in examples:
            example.references = [numbers.get(name, name) for name in example.references]
            example.extra.pop("labels", None)
