"""A row as a problem: what the prompt gives, the names to define, and tests that really run."""

import ast
import builtins
import re
import textwrap
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from evalcore.core.records import Example
from evalcore.inputs import cells
from evalcore.inputs.columns.code_tests import hint
from evalcore.views.rules.programs.code import reading
from evalcore.views.rules.programs.code.reading import Definition, bound, imported, loaded, source
from evalcore.views.rules.programs.fences import blocks

_RUNNERS = re.compile(r"(?:(?:sys\.)?exit\(|raise SystemExit\()?(?:unittest|pytest)\.main\(")


class Job(NamedTuple):
    parts: tuple[str, ...]
    """The sources to run before the tests."""
    tests: str
    examples: tuple[str, ...]
    """The statements with which the answer shows its code at work."""


@dataclass(frozen=True)
class Problem:
    prompt: str
    helpers: str
    tests: str
    wanted: frozenset[str]
    """The names that the answer is there to define."""
    used: frozenset[str]

    def job(self, reply: str) -> Job | str:
        """What to run, or the code of why there is nothing."""
        if not reply.strip():
            return "empty"
        found, broken = reading.program(reply, self.prompt)
        kept = reading.without_examples(found, set(self.used))
        functions = [node for node in kept if isinstance(node, Definition)]
        missing = self.wanted - bound(kept)
        if broken and (missing or not functions):
            return "syntax"
        if all(isinstance(node, ast.Import | ast.ImportFrom) for node in kept):
            return "no_code"
        helping = {name for node in functions for name in loaded([node]) - {node.name}}
        mains = [node.name for node in functions if node.name not in helping | {"main"}]
        mains = list(dict.fromkeys(filter(self._names, mains))) or list(dict.fromkeys(mains))
        parts = [self.helpers, source(kept)]
        # A model that was never told the function's name cannot be marked on it.
        if len(missing) == 1 == len(mains) and not self._names(min(missing)):
            parts.append(f"{min(missing)} = {mains[0]}")
        return Job(tuple(parts), self.tests, tuple(source([node]) for node in found if node not in kept))

    def _names(self, name: str) -> bool:
        """Whether the prompt has it as a name, and not as a word."""
        return not hint(self.prompt, "", name)


def tests_of(example: Example) -> str:
    return "\n".join(cells.texts(example.extra.get("tests")))


def _parsed_tests(text: str) -> ast.Module | None:
    tree = reading.parsed(textwrap.dedent(text))
    if isinstance(tree, int):
        tree = reading.parsed("\n".join(block.code for block in blocks(text)))
    return tree if isinstance(tree, ast.Module) and tree.body else None


def has_python_tests(example: Example) -> bool:
    return _is_tests(tests_of(example))


@lru_cache(maxsize=1024)
def _is_tests(text: str) -> bool:
    tree = _parsed_tests(text)
    return bool(tree and any(_checks(node) or _compares(node) for node in ast.walk(tree)))


def problem_of(example: Example) -> Problem | None:
    """None where the tests are not Python."""
    if not (tree := _parsed_tests(tests_of(example))):
        return None
    prompt = "\n\n".join([*example.context, example.prompt])
    shown = reading.given(prompt)
    solved = [
        node for reference in example.references[:1] for node in reading.program(reference, prompt).statements
    ]
    defined = [node.name for node in solved or shown if isinstance(node, Definition)]
    entry = cells.text(example.extra.get("entry_point")).strip()
    if not re.fullmatch(r"[^\W\d]\w*(?:\(\)\.[^\W\d]\w*)?", entry):
        entry = ""
    used = loaded([tree])
    outside = imported(node for node in ast.walk(tree) if getattr(node, "module", "") != "solution")
    free = used - bound([tree]) - set(dir(builtins)) - outside
    stubs = {node.name for node in shown if isinstance(node, Definition) and reading.is_empty(node)}
    wanted = {entry.partition("(")[0]} if entry else (used & set(defined) if solved else free & stubs or free)
    if not wanted:
        wanted = {defined[-1] if defined else "_candidate_"}
    # The prompt may hold a version to mend, which must not answer in the model's place.
    helpers = [node for node in shown if not (isinstance(node, Definition) and node.name in wanted)]
    # Tests may lean on what their reference imports, as in `math.isclose`.
    tree.body[:0] = [node for node in solved if (new := imported([node])) & free and not new & wanted]
    tests = _runnable(tree, entry or min(wanted))
    return Problem(prompt, source(helpers), tests, frozenset(wanted), frozenset(free | wanted))


def _runnable(tree: ast.Module, entry: str) -> str:
    """The tests with each check counted, followed by calls of those that they only define."""
    # An answer's helper may have this name too.
    if any(isinstance(node, ast.FunctionDef) and node.name == "check" for node in tree.body):
        for part in ast.walk(tree):
            for field in ("id", "name"):
                if getattr(part, field, "") == "check":
                    setattr(part, field, "_check_")
    calls = []
    for node in tree.body:
        if not isinstance(node, Definition):
            continue
        uncalled = node.name not in loaded(other for other in tree.body if other is not node)
        if isinstance(node, ast.ClassDef):
            if node.name.startswith("Test") or "TestCase" in " ".join(map(ast.unparse, node.bases)):
                calls.append(f"_run_tests_({node.name})")
        elif node.name.startswith("test") or (uncalled and any(map(_checks, ast.walk(node)))):
            required = len(node.args.args) - len(node.args.defaults)
            if not required or node.decorator_list:
                calls.append(f"_run_tests_({node.name})")
            elif uncalled and required == 1:
                calls.append(f"{node.name}({entry})")
    return "\n".join([ast.unparse(ast.fix_missing_locations(_Counting().visit(tree))), *calls])


def _checks(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return any(isinstance(line, ast.Raise) for line in (*node.body, *node.orelse))
    call = node.items[0].context_expr if isinstance(node, ast.With) else getattr(node, "value", None)
    asserts = isinstance(call, ast.Call) and re.search("assert|raises", ast.unparse(call.func))
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Expr | ast.With) and bool(asserts))


def _compares(node: ast.AST) -> bool:
    """As in `add(1, 2) == 3`, with no assert before it."""
    compared = node.value if isinstance(node, ast.Expr) else None
    return isinstance(compared, ast.Compare) and isinstance(compared.left, ast.Call)


class _Counting(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Expr | ast.Raise) and _RUNNERS.match(ast.unparse(node)):
            return ast.Pass()
        if isinstance(node, ast.Expr) and _compares(node):
            node = ast.Assert(node.value)
        counted = _checks(node)
        self.generic_visit(node)
        return [*ast.parse("_checked_()").body, node] if counted else node
