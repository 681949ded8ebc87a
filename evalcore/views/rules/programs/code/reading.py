"""The Python in an untidy text. It is parsed here, and never run."""

import ast
import re
import sys
import textwrap
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from evalcore.views.rules.programs.fences import blocks, own_turn

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
AVAILABLE = sys.stdlib_module_names | {"numpy"}
_CODE = re.compile(r"^[ \t]*(?:(?:async )?def \w+ ?\(|class \w+ ?[:(]|return\b)|\blambda\b.*:", re.MULTILINE)
_OPENS = re.compile(
    r"(?:async +)?def +\w+ *\(|class +\w+ *[:(]|@\w|import \w|from [\w.]+ import |\w+(?:: .+)? *= *\S"
)
_AFTER_PROSE = re.compile(r"^[^\s#][^\n'\"(]{0,200}?[:.!] +(?=def \w+\()", re.MULTILINE)
_LANGUAGES = ("", "python", "py", "python3", "py3")
_MOST_TRIES = 200


class Found(NamedTuple):
    statements: list[ast.stmt]
    broken: bool
    """Whether a definition was left out because it is not valid Python."""


def parsed(source: str) -> ast.Module | int:
    """The tree, or the line at which it stops being Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
            # A tree that is too deep to write out again is of no use.
            ast.unparse(tree)
            return tree
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return 1


def statements(text: str) -> Found:
    """Prose is passed over, and a definition is taken whole or not at all."""
    if isinstance(whole := parsed(text), ast.Module):
        return Found(whole.body, False)
    lines = _AFTER_PROSE.sub("", text).split("\n")
    edges = [n for n, line in enumerate(lines) if line[:1].strip() and line[0] not in "#)]}"] + [len(lines)]
    found: list[ast.stmt] = []
    done, broken, tries = 0, False, 0
    for start in edges[:-1]:
        if start < done or not _OPENS.match(lines[start]):
            continue
        end = len(lines)
        while end > start and (tries := tries + 1) < _MOST_TRIES:
            if isinstance(tree := parsed("\n".join(lines[start:end])), ast.Module):
                found, done = found + tree.body, end
                break
            end = max(edge for edge in edges if edge < min(start + tree, end))
        else:
            broken |= bool(_CODE.match(lines[start]))
    return Found(found, broken)


def pieces(text: str) -> list[str]:
    """The Python blocks, or else the text itself. Code that comes before any block counts too."""
    found = blocks(text)
    own = [textwrap.dedent(block.code) for block in found if block.language in _LANGUAGES]
    if not found:
        return [re.sub(r"\A (?=def |import |from |class )", "", text)]
    return [found[0].lead, *own] if not any(map(_CODE.search, own)) else own


def program(reply: str, prompt: str) -> Found:
    """What a reply defines. Where the prompt leaves a function open, the reply may be its body."""
    text = own_turn(reply, _CODE)
    fenced = [block.code for block in blocks(text) if block.language in _LANGUAGES]
    for body in (text.partition("```")[0], *fenced[:1]) if (stub := open_function(prompt)) else ():
        if stub and (completed := _completed(*stub, body)):
            return completed
    found = [statements(piece) for piece in pieces(text)]
    if not any(one.statements for one in found) and not fenced:
        found = [*found, statements(textwrap.dedent(text))]
    kept = [node for one in found for node in _first_versions(one.statements)]
    # A later block may repeat the signature alone.
    written = {node.name for node in kept if isinstance(node, Definition) and not is_empty(node)}
    kept = [node for node in kept if not (is_empty(node) and getattr(node, "name", "") in written)]
    return Found(kept, any(one.broken for one in found))


def open_function(prompt: str) -> tuple[str, str] | None:
    """The prompt's last function, if it has no body yet: its source, and the indentation of a body."""
    for piece in reversed(pieces(prompt)):
        last = [node for node in given(piece) if isinstance(node, Definition)][-1:]
        inner = last[0].body[-1] if last and isinstance(last[0], ast.ClassDef) else None
        if last and is_empty(function := inner or last[0]):
            assert isinstance(function, Definition)
            function.body = [ast.Pass()]
            return ast.unparse(last[0]).rpartition("\n")[0] + "\n", " " * (8 if inner else 4)
    return None


def given(text: str) -> list[ast.stmt]:
    """The imports, helpers and constants that a prompt shows."""
    found = []
    for piece in pieces(text):
        # A signature alone is not yet Python.
        closed = re.sub(r"(?m)^( *)(def .*:)[ \t]*$(?!\s*\n\1[ \t]+\S)", r"\1\2\n\1    pass", piece)
        found += statements(closed).statements
    return [
        node
        for node in found
        if isinstance(node, Definition | ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.Assign) and not loaded([node]))
    ]


def is_empty(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and all(
        isinstance(line, ast.Pass) or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in node.body
    )


def _completed(head: str, indent: str, body: str) -> Found | None:
    """Generation and spreadsheets trim an answer, so its first line may have lost its indentation."""
    body = body.lstrip("\n")
    if not body.strip():
        return None
    later = re.search(r"\n([ \t]+)\S", body)
    tabbed = "\t" if later and "\t" in later[1] else indent
    options = [body] if body[0] in " \t" and not re.match(r" \S", body) else [tabbed + body.lstrip(" ")]
    flush = textwrap.indent(body, indent)
    options.insert(0 if re.search(r"\nreturn\b", body) else 1, flush)
    for option in options:
        found = statements(head + option)
        first = found.statements[0] if found.statements and not found.broken else None
        first = first or next((n for n in found.statements[:1] if head.startswith(ast.unparse(n)[:12])), None)
        function = first.body[-1] if isinstance(first, ast.ClassDef) else first
        if isinstance(function, Definition) and _is_body(function, head, body):
            return Found(_first_versions(found.statements), found.broken)
    return None


def _is_body(function: Definition, head: str, text: str) -> bool:
    if f"def {function.name}(" not in head or is_empty(function):
        return False
    own = [node for node in function.body if not isinstance(node, Definition | ast.Import | ast.ImportFrom)]
    gives = any(isinstance(part, ast.Return | ast.Yield) for node in own for part in ast.walk(node))
    # A function may change its argument and return nothing, but a word of prose is also Python.
    acts = any(isinstance(part, ast.Call | ast.Assign) for node in own for part in ast.walk(node))
    return gives or (acts and not re.search(r"(?m)^\s*def ", text))


def _first_versions(found: list[ast.stmt]) -> list[ast.stmt]:
    """A model that runs on may write its function again."""
    kept, seen = [], set()
    for node in found:
        if isinstance(node, Definition) and not node.decorator_list:
            if node.name in seen:
                continue
            seen |= set() if is_empty(node) else {node.name}
        kept.append(node)
    return kept


def without_examples(found: list[ast.stmt], needed: set[str]) -> list[ast.stmt]:
    """Without what only shows the code at work. `needed` are the names that the tests use."""
    definitions = [node for node in found if isinstance(node, Definition)]
    needed = needed.union(*(loaded([node]) - bound([node]) for node in definitions))
    own, shown = {node.name for node in definitions}, {"print", "input"}
    shown |= imported([node for node in found if _is_library(node)]) - needed
    kept: list[ast.stmt] = []
    for node in found:
        uses = loaded([node]) - (bound([node]) if isinstance(node, ast.For) else set())
        changes = {
            getattr(n.value, "id", "") for n in ast.walk(node) if isinstance(n, ast.Subscript | ast.Attribute)
        }
        builds = (bound([node]) | changes - own) & needed and "input" not in uses and "print" not in uses
        idle = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call)
        tests = isinstance(node, ast.Assert) or "__name__" in uses or uses & {"unittest", "doctest", "pytest"}
        if isinstance(node, Definition):
            if not uses & {"unittest", "pytest"} or node.name in needed:
                kept.append(node)
        elif (
            tests
            or idle
            or (isinstance(node, ast.AnnAssign) and not node.value)
            or (uses & (own | shown) and not builds)
        ):
            shown |= bound([node])
        else:
            kept.append(node)
    used = (needed | loaded(kept)) - own | {"*"}
    return [node for node in kept if not _is_library(node) or imported([node]) & used]


def _is_library(node: ast.stmt) -> bool:
    """Whether it imports what the sandbox lacks, which is no fault if only an example needs it."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    return (getattr(node, "module", None) or node.names[0].name).partition(".")[0] not in AVAILABLE


def imported(nodes: Iterable[ast.AST]) -> set[str]:
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return {(alias.asname or alias.name).partition(".")[0] for node in imports for alias in node.names}


def loaded(nodes: Iterable[ast.AST]) -> set[str]:
    return {
        n.id
        for node in nodes
        for n in ast.walk(node)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)
    }


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    """At any depth."""
    names = set()
    for part in (part for node in nodes for part in ast.walk(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, Definition):
            names.add(part.name)
    return names


def source(nodes: Iterable[ast.stmt]) -> str:
    return "\n".join(map(ast.unparse, nodes))
