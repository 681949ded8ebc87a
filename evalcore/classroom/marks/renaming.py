"""Marks follow an edit of the criteria that they were given under."""

import json
import re
import sqlite3

from rapidfuzz import fuzz

from evalcore.classroom.records import Assignment
from evalcore.core.errors import InputError

_ALIKE = 80


def renamed(old: dict[str, float], new: dict[str, float]) -> dict[str, str]:
    """Old names and their new ones. A line is known by any two of its words, its place and its points."""
    gone, come = [name for name in old if name not in new], [name for name in new if name not in old]

    def places(name: str, criteria: dict[str, float]) -> set[tuple[str, int]]:
        at = list(criteria).index(name)
        kept = sum(other in old and other in new for other in list(criteria)[:at])
        return {("line", at), ("after", kept)}

    candidates = []
    for before in gone:
        for after in come:
            likeness = fuzz.WRatio(before.casefold(), after.casefold())
            # "Part 1" is not "Part 3".
            alike = likeness >= _ALIKE and re.findall(r"\d+", before) == re.findall(r"\d+", after)
            worth = old[before] == new[after]
            placed = len(places(before, old) & places(after, new))
            if (alike and (worth or placed)) or (worth and placed):
                candidates.append(((alike, worth, likeness if alike else 0, placed), before, after))
    found: dict[str, str] = {}
    for _, before, after in sorted(candidates, key=lambda candidate: candidate[0], reverse=True):
        if before not in found and after not in found.values():
            found[before] = after
    return found


def carry_marks(db: sqlite3.Connection, old: Assignment, new: Assignment) -> None:
    """The points of a criterion that is deleted stay stored, and come back with it."""
    names, most = renamed(old.most_points, new.most_points), new.most_points
    for row in db.execute("SELECT rowid, points FROM marks WHERE assignment = ?", (new.id,)).fetchall():
        given = json.loads(row["points"])
        points = {name: value for name, value in given.items() if name not in names}
        points |= {after: given[before] for before, after in names.items() if before in given}
        for name, value in points.items():
            if name in most and value > most[name] != old.most_points.get(name):
                raise InputError(
                    f"A student has {value:g} points for {name}, so it cannot be out of {most[name]:g}; "
                    "lower those marks first."
                )
        db.execute("UPDATE marks SET points = ? WHERE rowid = ?", (json.dumps(points), row["rowid"]))
