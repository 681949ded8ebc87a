"""Taking the query out of a reply, and the tables out of a prompt."""

import re
from collections.abc import Iterator
from itertools import dropwhile, filterfalse

from evalcore.views.rules.programs.fences import blocks, own_turn
from evalcore.views.rules.programs.sql.tokens import only_reads, scan, statements

_NAME = r"""(?:[\w.]|"[^"\n]{1,99}"|`[^`\n]{1,99}`|\[[^\]\n]{1,99}\]){1,200}+"""
_OPENING = (
    rf"(?:select\b(?=\s*[^\s.,:`])|with\s+(?:recursive\s+)?{_NAME}\s*(?:\([^()]{{0,300}}\)\s*)?as\s*\("
    rf"|(?:insert(?:\s+or\s+\w+)?|replace)\s+into\s|update\s+{_NAME}(?:\s+\w+){{0,2}}\s+set\s|delete\s+from\s"
    r"|(?:create|drop|alter)\s+(?:or\s+replace\s+|temp\w*\s+|unique\s+|virtual\s+)?(?:table|view|index|trigger)\s"
    r"|truncate\s+table\s|attach\s+(?:database\s|')|pragma\s+\w|vacuum\s*(?:into\s|;|\Z))"
)
_START = re.compile(rf"\b{_OPENING}", re.IGNORECASE)
_NEXT = re.compile(rf"(?:\s*+;|\s*?\n(?=drop|delete|truncate|alter|update))\s*+(?={_OPENING})", re.IGNORECASE)
TABLE = re.compile(
    rf"\bcreate\s+(?:temp\w*\s+)?table\s+(?:if\s+not\s+exists\s+)?({_NAME})\s*\(", re.IGNORECASE
)
_DEFINITION = re.compile(
    rf"{TABLE.pattern}|\binsert\s+into\s+{_NAME}\s*(?:\(|values\b)|\bcreate\s+view\s", re.IGNORECASE
)
_SET_UP = re.compile(r"create\s|insert\s|use\s|drop\s+table\s+if\s|begin|commit|go\b", re.IGNORECASE)
_CORRECTS = re.compile(
    r"\b(?:wait|actually|oops|correct(?:ed|ion)|correct (?:sql|query|version)|fixed|revised|mistake"
    r"|(?:final|complete|full) (?:sql|query|answer))\b|수정|최종|정정",
    re.IGNORECASE,
)
_JOINING = frozenset(
    "select from where group order by having limit offset join inner left right full cross natural outer on "  # noqa: SIM905
    "using and or not union intersect except all distinct as case when then else in like between set values "
    "into with is , = < > <= >= <> != + / ||".split()
)
_MOST_TRIES = 20
_SENTENCE = re.compile(
    r"(?:This|The|These|That|It|Here|You) [a-z]{2}|(?:Explanation|Note|Answer|Question|Output|Result): |###"
    r"|(?:[가-힣]+ ){0,12}[가-힣]*(?:니다|[세에어예]요)\b"
)
_COPULA = re.compile(r"(?:입니다|이에요|예요|(?<![가-힣])[을를])\Z")
_PROSE_WORDS = re.compile(r"\b(?:the|you|this|we|statement|clause|keyword)\b", re.IGNORECASE)


def query_in(reply: str, changes: bool = False) -> str:
    """The first query, or the one that corrects it. With `changes`, the task is to change the tables."""
    text = own_turn(reply, _START)
    fenced = [block for block in blocks(text) if _START.search(block.code)]
    found = [(block.lead, statements(_fenced(block.code, block.language))) for block in fenced]
    # A prompt may have opened the block, which the reply only closes.
    if found and is_bare(lead := blocks(text)[0].lead):
        found.insert(0, ("", statements(lead)))
    chosen, demonstration = "", ""
    for lead, parts in found or _in_prose(text):
        shown = any(map(TABLE.match, parts))
        if changes:
            rest = [part for part in parts if not only_reads(part) and not TABLE.match(part)]
            wanted = ";\n".join([p for p in rest if not _SET_UP.match(p)] or rest[-1:] if shown else rest)
        else:
            # Tables may be made to show the query at work, but a DROP beside it is part of the answer.
            rest = [*(filterfalse if shown else dropwhile)(_SET_UP.match, parts)]
            harmful = (part for part in rest if not only_reads(part) and _START.match(part))
            wanted = next(harmful, "") or next(filter(only_reads, rest), "")
        if wanted and (not chosen or _CORRECTS.search(lead)):
            chosen = wanted
        demonstration = demonstration or ";\n".join(parts)
    return chosen or demonstration


def reference_query(reference: str) -> str:
    query = query_in(reference)
    return query if only_reads(query) else query_in(reference, changes=True)


def is_query(text: str) -> bool:
    """Whether a text is SQL, and not prose that opens with "Select"."""
    # Every task's references come here, and few hold a statement.
    if not _START.search(text):
        return False
    query = reference_query(text)
    words = _words(query)
    shaped = re.search(r"(?i)\b(?:from|into|set|table|view|index)\b", words)
    whole = text.lstrip().startswith(query) or ("```" in text and "```py" not in text)
    return bool(shaped and whole and not _PROSE_WORDS.search(words) and not _reads_as_prose(text, query))


def is_bare(text: str) -> bool:
    """Whether a text is statements and nothing else."""
    found = [part for _, parts in _in_prose(text) for part in parts]
    return bool(found) and found == statements(text) and not text.rstrip().endswith(":")


def _words(sql: str) -> str:
    """Without its literals, quoted names, comments and marks."""
    return " ".join(token.text for token in scan(sql) if token.kind == "word")


def _reads_as_prose(text: str, query: str) -> bool:
    return query[:6].istitle() and not re.search(r"[*=(_<>]", query) and text.rstrip().endswith(".")


def _fenced(code: str, language: str) -> str:
    first = next(scan(code), None)
    if first and TABLE.match(code, first.start):
        # A demonstration may have no semicolons.
        return re.sub(rf"(?i)(?<=\))(?=\n+{_OPENING})", ";", code)
    if first and (first.text == "(" or _START.match(code, first.start)):
        return code
    # As in a string of another language's code.
    quoted = re.search(rf"(?is)(\"\"\"|'''|\")\s*({_OPENING}.*?)\1", code) if "sql" not in language else None
    return quoted[2] if quoted else ";".join(part for _, parts in _in_prose(code) for part in parts)


def _in_prose(text: str) -> list[tuple[str, list[str]]]:
    """Runs of statements, each with the prose before it. Only those that look most like SQL are kept."""
    found: dict[int, list[tuple[str, list[str]]]] = {}
    end, tries = 0, 0
    for opening in _START.finditer(text):
        start = opening.start()
        before = text[max(start - 20, 0) : start].rstrip(" \t*")
        placed = not before or before.endswith(("\n", ":", "`", '"', " is", "은", "는"))
        capitals = text[start : start + 4].isupper()
        if start < end or not (placed or capitals):
            continue
        if (tries := tries + 1) > _MOST_TRIES:
            break
        parts = statements(text[start : (stop := _end(text, start))])
        while more := _NEXT.match(text, stop):
            parts += statements(text[more.end() : (stop := _end(text, more.end()))])
        words = _words(text[start:stop])
        prose = bool(_PROSE_WORDS.search(words))
        if " " in words and (capitals or not prose):
            whole = not only_reads(words) or bool(re.search(r"(?i)\bfrom\b", words))
            rank = 4 * (not prose) + 2 * whole + placed
            found.setdefault(rank, []).append((text[end:start], parts))
            end = stop
    return found[max(found)] if found else []


def _end(text: str, start: int) -> int:
    """Where a statement that stands in prose stops."""
    wrapper = text[start - 1 : start]
    if wrapper in ("`", '"') and (close := text.find(wrapper, start)) > 0:
        return close
    tokens = scan(text, start)
    last = next(tokens)
    awaited = last.key in ("with", "insert", "replace")
    for token in tokens:
        gap, after = text[last.end : token.start], text[token.end : token.end + 1]
        if token.text == ";" or token.depth < 0 or text.startswith(("```", "**"), token.start):
            break
        if token.text == "." and not after.strip():
            break
        if token.kind == "word" and (copula := _COPULA.search(token.text)):
            return token.start + copula.start() if copula.start() else last.end
        may_end = gap and not token.depth and token.text not in "()" and last.key not in _JOINING
        if may_end and ((token.key == "select" and not awaited) or _SENTENCE.match(text, token.start)):
            break
        if may_end and "\n" in gap:
            line = text[token.start : token.start + 200].partition("\n")[0]
            another = token.key in ("select", "with") and not awaited
            goes_on = token.key in _JOINING | {"end", "asc", "desc"} or (
                gap[-1] in " \t" and "\n\n" not in gap
            )
            if another or not goes_on or (token.text.istitle() and _PROSE_WORDS.search(line)):
                break
        last, awaited = token, awaited and not (token.key in ("select", "values") and not token.depth)
    return last.end


def definitions(text: str) -> Iterator[str]:
    """The CREATE and INSERT statements in a text that may hold prose too, and may lack semicolons."""
    end = 0
    while opening := _DEFINITION.search(text, end):
        end, closed = opening.end(), False
        if "view" in opening[0].lower().split():
            end = _end(text, opening.start())
        else:
            for token in scan(text, opening.start()):
                if token.text == ";" or (closed and (opening[1] or token.key not in (",", "values"))):
                    break
                end, closed = max(end, token.end), token.text == ")" and not token.depth
        yield text[opening.start() : end]
