"""Python text, wrapped between brackets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

WIDTH = 120
INDENT = " " * 4
_MOST_UNFILLED = 4
_LONGEST_FILLED = 60
_ASSIGNMENT = re.compile(r"\w+ = ")
_CALL = re.compile(r"\w[(\[]$")


class Group(NamedTuple):
    """Items between brackets, on one line if they fit."""

    flat: str
    head: str
    items: Sequence[Expression]
    tail: str
    separator: str = ","


Expression = str | Group


class With(NamedTuple):
    manager: Expression
    body: list[Statement]


Statement = Expression | With


def flat(expression: Expression) -> str:
    return expression if isinstance(expression, str) else expression.flat


def bracketed(head: str, items: Iterable[Expression], tail: str) -> Group:
    parts = list(items)
    return Group(f"{head}{', '.join(map(flat, parts))}{tail}", head, parts, tail)


def listed(items: Iterable[Expression]) -> Group:
    return bracketed("[", items, "]")


def tupled(items: Sequence[Expression]) -> Expression:
    group = bracketed("(", items, ")")
    return group._replace(flat=f"({flat(items[0])},)") if len(items) == 1 else group


def parenthesized(one_line: str, items: Sequence[Expression], separator: str = "") -> Group:
    """Text that needs parentheses only to span lines."""
    return Group(one_line, "(", items, ")", separator)


def call(function: str, /, *args: Expression, **keywords: Expression | None) -> Group:
    """A call of `ops.<function>`. A keyword that is None is left out."""
    return call_with(function, args, keywords)


def call_with(function: str, args: Iterable[Expression], keywords: Mapping[str, Expression | None]) -> Group:
    given = (around(f"{name}=", value) for name, value in keywords.items() if value is not None)
    return bracketed(f"ops.{function}(", [*args, *given], ")")


def around(before: str, expression: Expression, after: str = "") -> Expression:
    if isinstance(expression, str):
        return before + expression + after
    one_line, head, items, tail, separator = expression
    return Group(before + one_line + after, before + head, items, tail + after, separator)


def unpacking(targets: Sequence[str], source: Expression) -> Expression:
    one_line = ", ".join(targets) if len(targets) > 1 else f"({targets[0]},)"
    if isinstance(source, Group) or len(targets) == 1:
        return around(f"{one_line} = ", source)
    return around("", parenthesized(one_line, targets, ","), f" = {source}")


def _wrapped(expression: Expression, indent: str, end: str = "") -> Iterator[str]:
    line = indent + flat(expression) + end
    if isinstance(expression, str) or len(line) <= WIDTH or not expression.items:
        yield line
        return
    _, head, items, tail, separator = expression
    inner = indent + INDENT
    if len(indent + head) > WIDTH and (assignment := _ASSIGNMENT.match(head)):
        cut = assignment.end()
        yield f"{indent}{head[:cut]}("
        yield from _wrapped(expression._replace(flat=expression.flat[cut:], head=head[cut:]), inner)
        yield f"{indent})"
        return
    yield indent + head
    together = inner + f"{separator} ".join(map(flat, items))
    # Arguments and slices may share a line. The items of a list or a tuple stand one to a line, or fill them.
    if len(together) <= WIDTH and _CALL.search(head):
        yield together
    elif (
        len(items) > _MOST_UNFILLED and separator and all(len(flat(item)) < _LONGEST_FILLED for item in items)
    ):
        yield from _filled([flat(item) + separator for item in items], inner)
    else:
        for item in items:
            yield from _wrapped(item, inner, separator)
    yield indent + tail + end


def _filled(words: Sequence[str], indent: str) -> Iterator[str]:
    line = indent + words[0]
    for word in words[1:]:
        if len(line) + len(word) < WIDTH:
            line += f" {word}"
        else:
            yield line
            line = indent + word
    yield line


def rendered(statements: Sequence[Statement], indent: str = "") -> Iterator[str]:
    """The lines of a block of statements. An empty string is a blank line."""
    for statement in statements:
        if not isinstance(statement, With):
            yield from _wrapped(statement, indent) if statement else [""]
            continue
        # A `with` that holds nothing but another is one statement, as linters ask.
        managers, body = [statement.manager], statement.body
        while len(body) == 1 and isinstance(only := body[0], With):
            managers.append(only.manager)
            body = only.body
        header = parenthesized(", ".join(map(flat, managers)), managers, ",") if managers[1:] else managers[0]
        yield from _wrapped(around("with ", header, ":"), indent)
        yield from rendered(body or ["pass"], indent + INDENT)
