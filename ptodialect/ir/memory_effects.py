"""An op's effects (`effects.py`) in xDSL's terms, for `cse`, `dce` and a host's own passes.

As in MLIR, an effect on a value is on the memory behind it, which other values may alias.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind, Resource

from ptodialect.ir.effects import Access, AccessMode
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.target import arch_of

READ, WRITE, ALLOC = MemoryEffectKind.READ, MemoryEffectKind.WRITE, MemoryEffectKind.ALLOC
_EVERYTHING = (EffectInstance(READ), EffectInstance(WRITE))


@dataclass(frozen=True)
class _Named(Resource):
    label: str

    def name(self) -> str:
        return self.label


HANDLES = _Named("pto.handles")
"""What a view allocates: a valid shape and an address of its own, but no bytes."""
OUTPUT = _Named("pto.output")


def _on(value: SSAValue, mode: AccessMode) -> Iterator[EffectInstance]:
    if AccessMode.READ in mode:
        yield EffectInstance(READ, value)
    if AccessMode.WRITE in mode:
        yield EffectInstance(WRITE, value)


def _stated(op: Op) -> Iterator[EffectInstance]:
    declaration = op.declaration()
    values = declaration.values(op)
    for effect in op.effects(arch_of(op)):
        yield from _on(effect.value, effect.mode) if isinstance(effect, Access) else _EVERYTHING
    for operand in declaration.operands:
        for value in values[operand.key]:
            yield from _on(value, operand.state)
    if op.prints:
        yield EffectInstance(WRITE, resource=OUTPUT)


def _allocations(op: Op) -> Iterator[EffectInstance]:
    declaration = op.declaration()
    values = declaration.values(op)
    for field in declaration.results:
        for result in values[field.key]:
            if field.view_of is None:
                yield EffectInstance(ALLOC, result)
            else:
                yield EffectInstance(ALLOC, result, HANDLES)
                yield from (EffectInstance(READ, source) for source in values[field.view_of.key])


class DeclaredEffects(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance] | None:
        assert isinstance(op, Op)
        if op.problem():
            # Halfway through a rewrite, its operands may not be what its effects are stated for.
            return None
        if op.purity is Purity.CREATES:
            return set(_allocations(op))
        effects = set(_stated(op))
        if op.purity is Purity.OBSERVES:
            named = {effect for effect in effects if effect.kind is READ}
            return named or {EffectInstance(READ)}
        if op.regions or all(effect.kind is READ for effect in effects):
            # It acts on what no operand names, such as a register that later ops obey.
            effects.update(_EVERYTHING)
        return effects
