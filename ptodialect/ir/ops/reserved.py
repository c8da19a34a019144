"""On-chip memory set aside for a pipe's consumer, and how the producer learns its address."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from ptodialect.ir.enums import Space
from ptodialect.ir.fields import gives, optional, prop
from ptodialect.ir.hardware import KIB
from ptodialect.ir.kinds import I32
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.pipe_base import function_of
from ptodialect.ir.properties import BOOL, STRING, SYMBOL
from ptodialect.ir.rules.logic import advise, by_arch, choose, level, require, when
from ptodialect.ir.rules.query_cache import cached_query, function_named, ops_in
from ptodialect.ir.rules.surroundings import Around, enclosing, inside, placed
from ptodialect.ir.rules.terms import Ref, Test

RESERVED_ALIGNMENT = 256

# ptoas's own limits; on A5 it holds back the last 8 KiB of vec.
_capacity = choose((Ref("space") == Space.MAT, 512 * KIB), otherwise=by_arch(192 * KIB, 248 * KIB))


def _text(op: Operation, name: str) -> str | None:
    attribute = op.get_attr_or_prop(name)
    return attribute.data if isinstance(attribute, StringAttr) else None


@cached_query
def _public_functions(outer: Operation) -> dict[str | None, list[Operation]]:
    """By symbol, and by the name that a frontend gave."""
    functions: dict[str | None, list[Operation]] = {}
    for op in outer.walk():
        if op.name == "func.func" and _text(op, "sym_visibility") != "private":
            for name in {_text(op, "sym_name"), _text(op, "pto.ptodsl.logical_name")}:
                functions.setdefault(name, []).append(op)
    return functions


def _find_peer(op: Operation, name: str) -> Operation | None:
    """A function of the op's module or else the only public one, of that name, in the module around it."""
    function, module = function_of(op), enclosing(op, ModuleOp.name)
    if function is None or module is None:
        return None
    if local := function_named(function.parent_op(), name):
        return local
    outer = module.parent_op()
    public = _public_functions(outer).get(name, []) if isinstance(outer, ModuleOp) else []
    return public[0] if len(public) == 1 else None


def _is_only_reservation(op: ReserveBufferOp) -> bool:
    return len(ops_in(function_of(op), ReserveBufferOp, buffer_name=op.buffer_name)) <= 1


def _is_only_import(op: ImportReservedBufferOp) -> bool:
    alike = ops_in(
        function_of(op), ImportReservedBufferOp, buffer_name=op.buffer_name, peer_func=op.peer_func
    )
    return len(alike) <= 1


class ReserveBufferOp(Op):
    """Set aside `size` bytes for the whole function, and give their address.

    With `auto = true` ptoas chooses the address; otherwise it is `base`.
    """

    name = "pto.reserve_buffer"
    buffer_name = prop(STRING, "name")
    size = prop(I32)
    space = prop(Space, "location")
    auto_alloc = prop(BOOL, "autoAlloc")
    base = optional(prop(I32))
    addr = gives(I32)
    syntax = (
        "{name = #buffer_name, size = #size, location = #space, auto = #auto_alloc[?, base = #base?]}"
        "{attrs} -> !addr"
    )
    rules = require(
        inside("func.func"),
        size != 0,
        space.among(Space.VEC, Space.MAT),
        when(auto_alloc.called("auto").among(False), base.present),
        base >= 0,
        placed("the only reservation of that name in its function", _is_only_reservation),
        when(
            level == 3,
            advise("at level3 write auto = false and a base", auto_alloc.called("auto").among(False)),
            base.multiple_of(RESERVED_ALIGNMENT),
            size > 0,
            base + size <= _capacity.called("the memory's size"),
            otherwise=advise(
                "at level1 and level2 ptoas chooses the address",
                auto_alloc.called("auto").among(True),
                base.absent,
            ),
        ),
    )


class ImportReservedBufferOp(Op):
    """The address of the buffer that the function `peer_func` reserves under this name."""

    name = "pto.import_reserved_buffer"
    buffer_name = prop(STRING, "name")
    peer_func = prop(SYMBOL)
    addr = gives(I32)
    syntax = "{name = #buffer_name, peer_func = #peer_func}{attrs} -> !addr"
    purity = Purity.PURE
    rules = require(
        inside("func.func"),
        Test(
            "a function of this module, or the only public one of that name in a module beside it",
            lambda _, found: found,
            peer_func,
            Around("the peer", lambda op: op.peer is not None),
            evident=True,
        ),
        placed("the only import of that buffer in its function", _is_only_import),
        placed("matched by a pto.reserve_buffer of that name in peer_func", lambda op: bool(op.reservation)),
    )

    @property
    def peer(self) -> Operation | None:
        """The function that `peer_func` names."""
        return _find_peer(self, self.peer_func)

    @property
    def reservation(self) -> ReserveBufferOp | None:
        return next(iter(ops_in(self.peer, ReserveBufferOp, buffer_name=self.buffer_name)), None)
