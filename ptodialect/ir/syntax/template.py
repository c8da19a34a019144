"""The template language. A template is the text that it prints, with these gaps:

| gap | stands for |
|---|---|
| `%src` | an operand field |
| `%*` | every operand field that the template does not name, told apart by their number |
| `!src` | the type of an operand or result field; `!!src` prints it as `<f32>`, and reads both |
| `!*` | the types of the operands since the last `!*` that have no `!` of their own |
| `!results` | the types of all results |
| `#mode` | a property in its short spelling; `##mode` in full |
| `^body` | a region |
| `{attrs}` | a space and the attribute dictionary, unless it is empty |
| `$name` | one of the op's `directives` |
| `[? ... ?]` | an optional group |

A type that is left out must follow from the field's kind or its `infer`.
"""

import re
from typing import Any

from ptodialect.ir.declaration import Declaration
from ptodialect.ir.fields import Arity, Operand, Property, RegionField, Result
from ptodialect.ir.syntax.pieces import (
    Body,
    Dictionary,
    Group,
    Operands,
    OperandTypes,
    Piece,
    PropertyValue,
    ResultTypes,
    Text,
)

GAP = re.compile(r"(\[\?|\?\]|\{attrs\}|(?:%|!!?|##?|\^|\$)(?:\w+|\*))")
_SHOWN = {Arity.ONE: "{}", Arity.OPTIONAL: "[?{}?]", Arity.VARIADIC: "{}..."}


def one_of(*templates: str) -> str:
    """Several forms of one op. All are read; the first that says everything about the op is printed."""
    return "\n".join(templates)


class _Compiler:
    def __init__(self, declaration: Declaration, parts: list[str]) -> None:
        self.declaration = declaration
        self.parts = parts
        self.untyped: list[Operand[Any]] = []

    def piece(self, gap: str) -> Piece:
        declaration = self.declaration
        key = gap.lstrip("%!#^$")
        sigil, field = gap.removesuffix(key), declaration.fields.get(key)
        if gap == "{attrs}":
            return Dictionary()
        if gap == "%*":
            directed = {key for piece in declaration.cls.directives.values() for key in piece.keys}
            rest = [
                f for f in declaration.operands if f"%{f.key}" not in self.parts and f.key not in directed
            ]
            return self.operands(rest, shared=True)
        if gap == "!*":
            fields, self.untyped = self.untyped, []
            return OperandTypes(fields)
        if gap == "!results":
            return ResultTypes(declaration.results)
        if sigil == "$":
            return declaration.cls.directives[key]
        if sigil == "%" and isinstance(field, Operand):
            return self.operands([field], shared=False)
        if sigil in ("!", "!!") and isinstance(field, Operand | Result):
            return (OperandTypes if isinstance(field, Operand) else ResultTypes)(
                [field], stripped=sigil == "!!"
            )
        if sigil in ("#", "##") and isinstance(field, Property):
            return PropertyValue(field, qualified=sigil == "##")
        if sigil == "^" and isinstance(field, RegionField):
            return Body(field)
        raise ValueError(f"the syntax of {declaration.cls.name} names {gap}, which is not such a field")

    def operands(self, fields: list[Operand[Any]], *, shared: bool) -> Piece:
        self.untyped += (
            f for f in fields if f"!{f.key}" not in self.parts and f"!!{f.key}" not in self.parts
        )
        return Operands(fields, shared=shared)


def _split(template: str) -> list[str]:
    """Text and gaps, in turn."""
    # MLIR puts a space after the op's name, except before a bracket. A dictionary brings its own.
    return GAP.split(template if template.startswith((" ", "(", "[", "{attrs}")) else f" {template}")


def spelled_out(declaration: Declaration, template: str) -> str:
    """A template with its shorthand expanded, for people."""
    parts = _split(template)
    for index in range(1, len(parts), 2):
        gap = parts[index]
        if gap == "%*":
            piece = _Compiler(declaration, _split(template)).piece(gap)
            fields = [declaration.fields[key] for key in piece.keys]
            listed = (_SHOWN[f.arity].format(f"{', ' * bool(i)}%{f}") for i, f in enumerate(fields))
            parts[index] = "".join(listed)
        elif gap[0] == "!":
            parts[index] = "types" if gap == "!*" else f"type({gap.lstrip('!')})"
        elif gap[0] == "#":
            parts[index] = f"#{declaration.fields[gap.lstrip('#')]}"
        elif gap[0] == "$":
            piece = declaration.cls.directives[gap[1:]]
            parts[index] = f"<{gap[1:]}>" if piece.keys or piece.typed else ""
        elif gap == "{attrs}":
            parts[index] = " {attributes}"
    return "".join(parts)


def compile_template(declaration: Declaration, template: str) -> list[Piece]:
    parts = _split(template)
    compiler = _Compiler(declaration, parts)
    stack: list[list[Piece]] = [[]]
    for index, part in enumerate(parts):
        if index % 2 == 0:
            stack[-1] += [Text(part)] if part else []
        elif part == "[?":
            stack.append([])
        elif part == "?]":
            group = Group(stack.pop())
            if stack[-1] and isinstance(previous := stack[-1][-1], Group):
                group.shadows = [previous, *previous.shadows]
            stack[-1].append(group)
        else:
            stack[-1].append(compiler.piece(part))
    (pieces,) = stack
    return pieces
