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
from ptodialect.ir.rules.site import Reach
from ptodialect.ir.rules.terms import first_breach
from ptodialect.ir.target import Arch
from ptodialect.standard.declaration import declaration_of

_MAX_ENTRIES = 16384
# An entry says whether its key decides the whole verdict. It then holds an op's types and properties, so that
# the ids in the key are not used again.
_legal: dict[tuple[Any, ...], list[Any]] = {}


class VerdictCache:
    """For the ops of one class that have no regions or successors."""

    def __init__(self, kind: type[Operation]) -> None:
        self.rules = kind.declaration().contextual_rules if issubclass(kind, Op) else ()
        """These see past an op's types and properties."""

    def is_legal(self, op: Any, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> bool:
        """False if no such op is known to be."""
        key = _key(op, operands, arch, level)
        if (entry := _legal.get(key)) is None:
            return False
        if entry[0]:
            return True
        if (with_constants := (key, *map(literal_integer, operands))) in _legal:
            return True
        if first_breach(self.rules, site := op.site(arch, level=level)) is not None or site.relaxed:
            return False
        # Most contextual rules have a condition on the types, under which few ops come.
        if site.reach < Reach.SURROUNDINGS:
            _remember(key if site.reach is Reach.TYPES else with_constants, op, is_whole=True)
        return True

    def add(self, op: Operation, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> None:
        _remember(_key(op, operands, arch, level), op, is_whole=not self.rules)


def _key(op: Operation, operands: tuple[SSAValue, ...], arch: Arch, level: int | None) -> tuple[Any, ...]:
    types = [id(value.type) for value in operands + op.results]
    if properties := op.properties:
        return type(op), arch, level, len(operands), *types, *properties, *map(id, properties.values())
    return type(op), arch, level, len(operands), *types


def _remember(key: tuple[Any, ...], op: Operation, *, is_whole: bool) -> None:
    if len(_legal) >= _MAX_ENTRIES:
        _legal.clear()
    _legal[key] = [is_whole, *[value.type for value in operands_of(op) + op.results], *op.properties.values()]


def cache_for(kind: type[Operation]) -> VerdictCache | None:
    """None if more than an op's own rules have a say."""
    if issubclass(kind, Op):
        return VerdictCache(kind)
    declared = declaration_of(kind.name)
    return VerdictCache(kind) if declared is not None and declared.is_self_contained() else None
