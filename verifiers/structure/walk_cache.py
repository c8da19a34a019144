"""Remembers which ops were legal, by the identity of all that their verdict depends on.

The parser shares one object among equal types and attributes, so identity finds most repeats, and costs
far less than hashing an attribute.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Constant, first_breach
from ptodialect.ir.target import Arch
from ptodialect.standard.declaration import declaration_of

_MAX_ENTRIES = 16384
# Each entry holds an op's types and properties, so that the ids in its key are not used again.
_legal: dict[tuple[Any, ...], list[Any]] = {}


class VerdictCache:
    """For the ops of one class that have no regions or successors."""

    def __init__(self, kind: type[Operation]) -> None:
        self.rules = kind.declaration().contextual_rules if issubclass(kind, Op) else ()
        """These see past an op's types and properties."""
        context = {type(term) for rule in self.rules for term in rule.walk() if not term.local}
        self.reads_only_constants = context == {Constant}

    def is_legal(self, op: Any, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> bool:
        """False if no such op is known to be."""
        key = _key(op, operands, arch, level)
        if key not in _legal:
            return False
        if not self.rules:
            return True
        if self.reads_only_constants and (key := (key, *map(literal_integer, operands))) in _legal:
            return True
        if first_breach(self.rules, site := op.site(arch, level=level)) is not None or site.relaxed:
            return False
        if self.reads_only_constants:
            _remember(key, op)
        return True

    def add(self, op: Operation, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> None:
        _remember(_key(op, operands, arch, level), op)


def _key(op: Operation, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> tuple[Any, ...]:
    types = [id(value.type) for value in operands + op.results]
    if properties := op.properties:
        return type(op), arch, level, len(operands), *types, *properties, *map(id, properties.values())
    return type(op), arch, level, len(operands), *types


def _remember(key: tuple[Any, ...], op: Operation) -> None:
    if len(_legal) >= _MAX_ENTRIES:
        _legal.clear()
    _legal[key] = [*[value.type for value in operands_of(op) + op.results], *op.properties.values()]


def cache_for(kind: type[Operation]) -> VerdictCache | None:
    """None if more than an op's own rules have a say."""
    if issubclass(kind, Op):
        return VerdictCache(kind)
    declared = declaration_of(kind.name)
    return VerdictCache(kind) if declared is not None and declared.is_self_contained() else None
