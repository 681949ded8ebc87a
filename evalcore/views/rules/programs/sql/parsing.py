"""What takes a parser: other dialects, and queries that come with no tables. This module needs sqlglot."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from evalcore.views.rules.programs.sql.tokens import quote

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_DIALECTS = ("postgres", "mysql", "tsql")
_MIRRORED: dict[type, Any] = {exp.GT: exp.LT, exp.GTE: exp.LTE}
_UNITS = {
    "day": (1, "day"),
    "week": (7, "day"),
    "month": (1, "month"),
    "quarter": (3, "month"),
    "year": (1, "year"),
}
_FAULTS = (SqlglotError, RecursionError, ValueError, TypeError, AttributeError, IndexError)


def translations(sql: str) -> Iterator[str]:
    """As SQLite would have it, for each dialect that can read it."""
    for dialect in _DIALECTS:
        with suppress(*_FAULTS):
            trees = [tree.transform(_dated) for tree in sqlglot.parse(sql, dialect) if tree]
            # sqlglot would write out what SQLite runs, but as other arithmetic.
            if not any(tree.find(exp.Interval, exp.DateAdd, exp.DateSub) for tree in trees):
                yield ";\n".join(tree.sql("sqlite") for tree in trees)


def _dated(node: Any) -> Any:
    """Parts of dates, and dates moved by days, months or years."""
    if isinstance(node, exp.Extract) and node.name.lower() in ("year", "month", "day"):
        return exp.Anonymous(this=node.name, expressions=[node.expression])
    interval = isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval)
    if interval or isinstance(node, exp.DateAdd | exp.DateSub):
        step = node.expression if isinstance(node.expression, exp.Interval) else None
        amount = (step.this if step else node.expression).sql().strip("'")
        unit = (step or node).text("unit").lower().rstrip("s")
        if re.fullmatch(r"-?\d+", amount) and unit in _UNITS:
            times, unit = _UNITS[unit]
            moved = int(amount) * times * (-1 if isinstance(node, exp.Sub | exp.DateSub) else 1)
            parts = [node.this.transform(_dated), exp.Literal.string(f"{moved:+} {unit}")]
            return exp.Anonymous(this="date", expressions=parts)
    if isinstance(node, exp.Anonymous) and node.name.lower() in ("now", "curdate"):
        return exp.CurrentDate()
    return node


def _parsed(sql: str) -> list[Any]:
    for dialect in ("sqlite", *_DIALECTS):
        with suppress(*_FAULTS):
            trees = [tree for tree in sqlglot.parse(sql, dialect) if tree]
            for tree in trees:
                _plain_names(tree, sql)
            return trees
    return []


def _plain_names(tree: Any, sql: str) -> None:
    for column in list(tree.find_all(exp.Column)):
        # SQLite and MySQL read "France" as a string, and data sets write it so.
        compared = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
        if compared and not column.table and f'"{column.name}"' in sql:
            column.replace(exp.Literal.string(column.name))
    for name in tree.find_all(exp.Identifier):
        name.set("this", name.name.lower())
        name.set("quoted", True)


def canonical(sql: str) -> str | None:
    """One spelling for queries that differ only in how they are written. None if it cannot be parsed."""
    with suppress(*_FAULTS):
        return ";".join(map(_canonical, _parsed(sql))) or None
    return None


def _canonical(tree: Any) -> str:
    for scope in traverse_scope(tree):
        if isinstance(select := scope.expression, exp.Select):
            _resolve_outputs(select, outermost=scope.is_root)
            tables = {alias: t for alias, t in scope.sources.items() if isinstance(t, exp.Table)}
            names = [table.name for table in tables.values()]
            for column in scope.columns:
                if (table := tables.get(column.table)) and names.count(table.name) == 1:
                    alone = len(scope.selected_sources) == 1 and column.find_ancestor(exp.Select) is select
                    column.set("table", None if alone else exp.to_identifier(table.name, quoted=True))
            for table in tables.values():
                if names.count(table.name) == 1 and not (scope.parent and scope.external_columns):
                    table.set("alias", None)
    for node in reversed(list(tree.walk())):
        if node is not tree and (better := _respelled(node)) is not node:
            node.replace(better)
    if isinstance(tree, exp.Select):
        tree.set("expressions", sorted(tree.expressions, key=repr))
    return str(tree.sql("sqlite", comments=False, normalize_functions="lower"))


def _resolve_outputs(select: Any, outermost: bool) -> None:
    """Puts what an alias or a position stands for in its place."""
    outputs = [output.unalias() for output in select.expressions]
    aliases = {output.alias: output.unalias() for output in select.expressions if output.alias}
    for clause in filter(None, map(select.args.get, ("group", "having", "order"))):
        for node in list(clause.find_all(exp.Column, exp.Literal)):
            listed = isinstance(node.parent, exp.Ordered | exp.Group)
            if isinstance(node, exp.Column) and not node.table and node.name in aliases:
                if not node.find_ancestor(exp.AggFunc):
                    node.replace(aliases[node.name].copy())
            elif listed and node.is_int and 0 < int(node.name) <= len(outputs):
                node.replace(outputs[int(node.name) - 1].copy())
    if outermost:
        select.set("expressions", outputs)


def _respelled(node: Any) -> Any:
    kind = type(node)
    if kind in _MIRRORED:
        return _MIRRORED[kind](this=node.expression, expression=node.this)
    if kind in (exp.EQ, exp.NEQ, exp.Add, exp.Mul) and not isinstance(node.parent, exp.Update):
        first, second = sorted([node.this, node.expression], key=repr)
        return kind(this=first, expression=second)
    if kind in (exp.And, exp.Or):
        combine = exp.and_ if kind is exp.And else exp.or_
        return combine(*sorted(node.flatten(), key=repr))
    if kind is exp.Paren and isinstance(node.parent, exp.Where | exp.Having | exp.Paren):
        return node.this
    if kind in (exp.In, exp.Group):
        node.set("expressions", sorted(node.expressions, key=repr))
    elif kind is exp.Ordered and not node.args.get("desc"):
        node.set("desc", None)
    elif kind is exp.Join and node.kind in ("INNER", "OUTER"):
        node.set("kind", None)
    return node


def implied_tables(queries: list[str]) -> str:
    """CREATE TABLE statements for the tables and columns that the queries name."""
    tables: dict[str, dict[str, None]] = {}
    loose: list[tuple[str, list[str]]] = []
    with suppress(*_FAULTS):
        for scope in (s for sql in queries for tree in _parsed(sql) for s in traverse_scope(tree)):
            own = {alias: t.name for alias, t in scope.sources.items() if isinstance(t, exp.Table)}
            for name in own.values():
                # So that * is more than the columns which happen to be named.
                tables.setdefault(name, {"other columns": None})
            named = scope.expression.root().find_all(exp.Alias)
            aliases = {a.alias for a in named if a.alias not in [c.name for c in a.find_all(exp.Column)]}
            for column in scope.find_all(exp.Column):
                if column.table in own and not column.is_star:
                    tables[own[column.table]][column.name] = None
                elif own and not column.table and column.name not in aliases:
                    loose.append((column.name, list(own.values())))
    for name, owners in sorted(loose, key=lambda pair: len(pair[1])):
        if not any(name in tables[owner] for owner in owners):
            tables[owners[0]][name] = None
    return "".join(
        f"CREATE TABLE {quote(table)} ({', '.join(f'{quote(name)} ANY' for name in columns)});"
        for table, columns in tables.items()
    )
