"""A row's tests as one piece of Python, and what a model must be told in order to pass them."""

import ast
import builtins
import re
import warnings
from typing import Any

from evalcore.inputs import cells
from evalcore.inputs.columns import names
from evalcore.inputs.columns.layout import Layout
from evalcore.inputs.files.exports.printed_lists import parsed

_SETUP = "testimports testsetupcode testsetup setupcode"
_TESTS = "testlist tests test testcode testcases unittests unittest asserts assertions test코드 test케이스"
_CHECKS = re.compile(r"(^|[;:])[ \t]*assert[ (]|\.assert\w*\(|^def (check|test)\w*\(", re.MULTILINE)


def columns(layout: Layout) -> list[str]:
    """Those that hold tests, and those that set them up."""

    def holds_tests(column: str) -> bool:
        found = [_code(cell) for cell in cells.sample(layout.table, column)[:20]]
        return 2 * sum(bool(_CHECKS.search(code) and _tree(code)) for code in found) >= len(found) > 0

    tests = list(filter(holds_tests, layout.called(_TESTS)))
    return tests and layout.called(_SETUP) + tests


def program(row: dict[str, Any], columns: list[str]) -> str:
    """Empty where the row has nothing but setup."""
    setup = [column for column in columns if names.plain(column) in _SETUP.split()]
    tests = [code for column in columns if column not in setup and (code := _code(row.get(column)))]
    return "\n".join(filter(None, [_code(row.get(column)) for column in setup] + tests)) if tests else ""


def hint(prompt: str, tests: str, entry_point: str) -> str:
    """Empty where the prompt names the function. An only test is not shown, as it would be all there is."""
    tree = _tree(tests) or ast.Module([], [])
    asserts = [node for node in tree.body if isinstance(node, ast.Assert)]
    name = entry_point or _tested(tree)
    if not name or _is_named(name, prompt):
        return ""
    if len(asserts) > 1 and name in (first := ast.get_source_segment(tests, asserts[0]) or ""):
        return f"Your code should pass this test:\n{first}"
    return f"Name it `{name}`."


def _is_named(name: str, prompt: str) -> bool:
    """In "a function to add two numbers", `add` is only a word."""
    escaped = re.escape(name)
    if not (name.isalpha() and name.islower()):
        return bool(re.search(rf"(?<!\w){escaped}(?!\w)", prompt, re.ASCII))
    marked = rf"\b{escaped}(\(|[`'\"]| ?함수)|\b(def|function|called|named) {escaped}\b"
    return bool(re.search(marked, prompt, re.ASCII))


def _tested(tree: ast.Module) -> str:
    """The first name that the tests call and do not define."""
    known = set(dir(builtins))
    called = []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            known.add(node.name)
        elif isinstance(node, ast.alias):
            known.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            known.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            known.add(node.id)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called.append(node.func.id)
    # Some tasks ask for a function that is called like one of Python's own, such as `sum`.
    return next((name for name in called if name not in known), next(iter(called), ""))


def _code(cell: Any) -> str:
    return "\n".join(cells.texts(parsed(cell) if isinstance(cell, str) else cell))


def _tree(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
