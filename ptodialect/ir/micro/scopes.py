"""Regions that run as one function of the vector unit, and the way from tiles and views to addresses."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove, NoTerminator

from ptodialect.ir.effects import SCOPE_ENTRY, Effect
from ptodialect.ir.enums import Space
from ptodialect.ir.fields import gives, operand, region, variadic
from ptodialect.ir.kinds import MEMREF, TILE, VIEW
from ptodialect.ir.micro.base import MicroOp, VectorMicroOp
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import advise, first_known, require
from ptodialect.ir.rules.surroundings import Around
from ptodialect.ir.rules.terms import Derived, Ref, Test, as_term
from ptodialect.ir.rules.vocabulary import same, same_dtype
from ptodialect.ir.target import Arch
from ptodialect.ir.types import PtrType

_SYNCHRONISING = frozenset(
    f"pto.{name}"
    for names in (
        "record_event wait_event barrier_sync barrier tsync syncall sync.set sync.wait",
        "set_flag wait_flag set_flag_dyn wait_flag_dyn get_buf rls_buf get_buf_dyn rls_buf_dyn",
        "cmo.cacheinvalid fence.barrier_all dsb dcci syncthreads threadfence threadfence_block",
    )
    for name in names.split()
)


def _synchronising_op(scope: Operation) -> Operation | None:
    """The first in this scope. A scope inside it answers for itself."""
    waiting = [scope]
    while waiting:
        op = waiting.pop()
        if op.name in _SYNCHRONISING:
            return op
        if op is scope or not isinstance(op, VectorScope):
            waiting += reversed(
                [inner for body in op.regions for block in body.blocks for inner in block.ops]
            )
    return None


_arguments = Around("body's argument types", lambda op: tuple(arg.type for arg in op.body.block.args))


class VectorScope(VectorMicroOp):
    body = region()
    rules = require(
        advise(
            "end the scope before it, and begin another after it",
            ~Test(
                "a synchronising op",
                lambda op: op is not None,
                Around("an op in body", _synchronising_op),
                total=True,
            ),
        )
    )

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [SCOPE_ENTRY]


class VecScopeOp(VectorScope):
    """Run the body as one function of the vector unit."""

    name = "pto.vecscope"
    syntax = "^body{attrs}"
    structure = (NoTerminator(),)
    rules = require(_arguments.count.called("body's argument count") == 0)


class StrictVecScopeOp(VectorScope):
    """A `pto.vecscope` that sees nothing from outside but its captures, as the body's arguments."""

    name = "pto.strict_vecscope"
    captures = variadic(operand())
    syntax = "(%captures) ^body{attrs} : (!captures) -> ()"
    structure = (NoTerminator(), IsolatedFromAbove())
    rules = require(Test("those of {}", lambda mine, given: mine == given, _arguments, captures))


_src = Ref("src")
_pointer = Derived("a pointer into src", PtrType, _src.element, first_known(_src.space, as_term(Space.GM)))


class AddressOf(MicroOp):
    dst = gives(BUFFER, infer=_pointer, view_of=_src)
    purity = Purity.PURE
    rules = require(same_dtype(_src, dst), same(_src.rank, dst.rank))


class TensorViewAddrOp(AddressOf):
    """A pointer to, or a memref of, the elements of a view."""

    name = "pto.tensor_view_addr"
    src = operand(VIEW | MEMREF)
    rules = require(src.space == Space.GM, AddressOf.dst.space == Space.GM)


class TileBufAddrOp(AddressOf):
    """A pointer to, or a memref of, the elements of a tile."""

    name = "pto.tile_buf_addr"
    src = operand(TILE | MEMREF)
    rules = require(same(src.space, AddressOf.dst.space))
