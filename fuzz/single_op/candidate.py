"""One use of an op, as plain values that a search can vary, and the module that it stands for."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from itertools import cycle
from typing import Any, NamedTuple

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FunctionType, IndexType, IntegerAttr, IntegerType, ModuleOp, i16, i32, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from ptodialect.fuzz.single_op import contexts
from ptodialect.fuzz.single_op.samples import as_read
from ptodialect.ir.op import Op
from ptodialect.ir.ops.structure import FusionRegionOp, YieldOp
from ptodialect.ir.rules.site import Site
from ptodialect.ir.standard.lookup import name_of
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import NEWEST, additions_to, name_version

_CONSTANT_TYPES = (IndexType(), i16, i32, i64)


class Body(Enum):
    """What the op's regions hold."""

    EMPTY = auto()
    COUNTER = auto()
    """One argument, an index."""
    CAPTURES = auto()
    """One argument for each operand."""
    YIELDS = auto()


class Candidate(NamedTuple):
    op: type[Op]
    arch: Arch
    types: Mapping[str, tuple[Attribute, ...]]
    """By operand or result field."""
    properties: Mapping[str, Any]
    """Plain values by field; None where the property is left out."""
    constants: Mapping[str, tuple[int, ...]] = {}
    """By operand field: the numbers that its operands are in turn, where they are not arguments."""
    context: int = 0
    body: Body = Body.EMPTY

    def key(self) -> tuple[Any, ...]:
        return (
            *self.types.values(),
            *self.properties.values(),
            *self.constants.items(),
            self.context,
            self.body,
        )

    def with_types(self, **types: tuple[Attribute, ...]) -> Candidate:
        return self._replace(types={**self.types, **types})

    def with_property(self, key: str, value: Any) -> Candidate:
        return self._replace(properties={**self.properties, key: value})

    def site(self) -> Site:
        """Enough for the rules that do not look around, and far cheaper than a module."""
        declaration = self.op.declaration()
        facts = declaration.facts(self.types, {})
        facts |= {key: value for key, value in self.properties.items() if value is not None}
        return Site(self.arch, facts)

    def build(self) -> tuple[ModuleOp, Op]:
        module = contexts.fresh(self.context, self.arch)
        context = _OpenContext(module)
        declaration = self.op.declaration()
        operands = {
            field.key: list(
                map(context.value, self.types[field.key], cycle(self.constants.get(field.key, (None,))))
            )
            for field in declaration.operands
        }
        given = ((field, self.properties[field.key]) for field in declaration.properties)
        properties = {
            f.name: as_read(f.kind.encode(value), self.arch) for f, value in given if value is not None
        }
        regions = [Region(self._block(context)) for _ in declaration.regions]
        op = declaration.create(operands, self.types, properties, regions=regions)
        context.fill(op)
        if additions := additions_to(op, self.arch):
            name_version(module, max(NEWEST, *(change.version for change in additions)))
        return module, op

    def _block(self, context: _OpenContext) -> Block:
        declaration = self.op.declaration()
        if self.body is Body.YIELDS:
            results = [
                context.value(type, None) for field in declaration.results for type in self.types[field.key]
            ]
            return Block([YieldOp.create(operands=results)])
        if self.body is Body.CAPTURES:
            return Block(arg_types=[type for field in declaration.operands for type in self.types[field.key]])
        return Block(arg_types=[IndexType()] if self.body is Body.COUNTER else [])


class _OpenContext:
    """A context whose hole is being filled."""

    def __init__(self, module: ModuleOp) -> None:
        self.function = next(op for op in module.ops if isinstance(op, func.FuncOp))
        self.hole = next(op for op in module.walk() if name_of(op) == contexts.HOLE)
        self.offers = {value.type: value for value in self.hole.operands}

    def value(self, type: Attribute, constant: int | None) -> SSAValue:
        entry = self.function.body.block
        if constant is None or not isinstance(type, IndexType | IntegerType) or type not in _CONSTANT_TYPES:
            return self.offers.get(type) or entry.insert_arg(type, len(entry.args))
        op = arith.ConstantOp(IntegerAttr(constant, type))
        assert entry.first_op is not None
        entry.insert_op_before(op, entry.first_op)
        return op.result

    def fill(self, op: Operation) -> None:
        block = self.hole.parent
        assert block is not None
        block.insert_op_before(op, self.hole)
        block.erase_op(self.hole)
        if isinstance(owner := block.parent_op(), FusionRegionOp):
            if not isinstance(op, YieldOp):
                block.add_op(op := YieldOp.create())
            fused = FusionRegionOp.create(result_types=op.operand_types, regions=[owner.detach_region(0)])
            Rewriter.replace_op(owner, fused, new_results=[])
        self.function.function_type = FunctionType.from_lists(self.function.body.block.arg_types, ())
