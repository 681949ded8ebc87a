"""What to call systems that were given only as paths or hub ids."""

from pathlib import PurePath

from evalcore.core.spec import shown_name


def distinct_names(sources: list[str]) -> list[str]:
    """Short names: the last part of each, with its parent where two agree, then a number."""
    paths = [PurePath(source) for source in sources]
    lasts = [shown_name(source).rpartition("/")[2] for source in sources]
    names: list[str] = []
    for path, last in zip(paths, lasts, strict=True):
        name = f"{path.parent.name}/{last}" if lasts.count(last) > 1 and path.parent.name else last
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names
