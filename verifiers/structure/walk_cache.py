"""Remembers which PTO ops were legal, by the identity of all that their verdict depends on.

The parser shares one object among equal types and attributes, so identity finds most repeats, and costs
far less than hashing an attribute.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ptodialect._xdsl import operands_of, successors_of
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.rules.terms import Constant
from ptodialect.ir.target import Arch

_MAX_ENTRIES = 16384
# Each entry holds the objects whose ids are in its key, so that those ids are not used again.
_legal: dict[tuple[Any, ...], list[Any]] = {}


@lru_cache(maxsize=2048)
def _context_read(kind: type[Op]) -> set[type]:
    """The kinds of term by which the op's rules see past its types and properties."""
    rules = kind.declaration().contextual_rules
    return {type(term) for rule in rules for term in rule.walk() if not term.local}


def remembered_problem(op: Op, arch: Arch, level: int | None) -> Problem | None:
    """`op.problem(arch, level=level)`."""
    context = _context_read(type(op))
    if op.regions or successors_of(op) or (context and context != {Constant}):
        return op.problem(arch, level=level)
    operands, properties = operands_of(op), op.properties
    parts = [value.type for value in (*operands, *op.results)]
    parts += properties.values()
    constants = tuple(map(literal_integer, operands)) if context else ()
    key = (type(op), arch, level, len(operands), constants, *properties, *map(id, parts))
    if key in _legal:
        return None
    if (problem := op.problem(arch, level=level)) is None:
        if len(_legal) >= _MAX_ENTRIES:
            _legal.clear()
        _legal[key] = parts
    return problem
