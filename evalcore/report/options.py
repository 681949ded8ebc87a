"""What the author of a report chooses."""

from dataclasses import dataclass

from evalcore.core.errors import InputError
from evalcore.core.records import Run
from evalcore.views.registry import VIEWS

MOST_PINNED = 50
LONGEST_LINE = 200
LONGEST_COMMENTARY = 50_000


def section_titles() -> dict[str, str]:
    """By the name that is typed, in the order of the report."""
    views = {view.name: view.title for view in VIEWS}
    return {"overview": "Overview", **views, "method": "Method", "answers": "All answers"}


@dataclass(frozen=True)
class Options:
    title: str = ""
    """Empty for the run's name."""
    author: str = ""
    commentary: str = ""
    sections: tuple[str, ...] | None = None
    """None for all."""
    pinned: tuple[str, ...] = ()
    """Example ids."""

    def shows(self, section: str) -> bool:
        return self.sections is None or section in self.sections

    def title_of(self, run: Run) -> str:
        return " ".join((self.title.strip() or run.name or "Evaluation report").split())

    def check(self, run: Run) -> None:
        known = ", ".join(section_titles())
        if self.sections == ():
            raise InputError("A report needs a section; choose at least one.")
        for name in self.sections or ():
            if name not in section_titles():
                raise InputError(f"A report has no section {name!r}; use some of: {known}.")
        for key in self.pinned:
            if key not in run.example:
                like = f", such as {run.examples[0].id!r}" if run.examples else ""
                raise InputError(f"This run has no example {key!r} to pin; give an example's id{like}.")
        if len(self.pinned) > MOST_PINNED:
            raise InputError(f"A report holds at most {MOST_PINNED} pinned examples; pin fewer.")
        limits = {"title": LONGEST_LINE, "author": LONGEST_LINE, "commentary": LONGEST_COMMENTARY}
        for name, limit in limits.items():
            if len(getattr(self, name)) > limit:
                raise InputError(f"The {name} is longer than {limit:,} characters, the limit; shorten it.")


DEFAULT = Options()
