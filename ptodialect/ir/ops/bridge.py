"""Calls from code of micro-ops into the device's C++ library, which ptoas's own passes make."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation

from ptodialect.ir.effects import Effect, Opaque
from ptodialect.ir.enums import Space
from ptodialect.ir.fields import gives, operand, optional, prop, variadic
from ptodialect.ir.kinds import F32, PIPE, Kind, scalars
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.bridge_specs import (
    BridgeCore,
    BridgeCubeSpecAttr,
    BridgeEntry,
    BridgePipeSpecAttr,
    BridgeSpec,
)
from ptodialect.ir.properties import SYMBOL, SYMBOL_NAME, Instances
from ptodialect.ir.rules.logic import choose, require, when
from ptodialect.ir.rules.query_cache import ops_in
from ptodialect.ir.rules.surroundings import Around, enclosing, parent, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term, Test
from ptodialect.ir.target import Arch
from ptodialect.ir.types import PtrType
from ptodialect.ir.versions import UNDATED, Added


def _is_global_pointer(type: Attribute) -> bool:
    return type.space is Space.GM if isinstance(type, PtrType) else str(type) == "!llvm.ptr<1>"


_WORD, _ADDRESS = scalars("int32"), scalars("int64")
_GLOBAL = Kind("a pointer to global memory", _is_global_pointer)


class _Signature(NamedTuple):
    spec: type[BridgeSpec] | None
    args: Sequence[Kind]


_SIGNATURES = {
    BridgeEntry.PIPE_INIT: _Signature(BridgePipeSpecAttr, [_WORD]),
    BridgeEntry.PIPE_PUSH: _Signature(BridgePipeSpecAttr, [PIPE, _ADDRESS]),
    BridgeEntry.PIPE_POP: _Signature(BridgePipeSpecAttr, [PIPE]),
    BridgeEntry.PIPE_FREE: _Signature(BridgePipeSpecAttr, [PIPE]),
    BridgeEntry.CUBE_TMATMUL: _Signature(BridgeCubeSpecAttr, [_ADDRESS] * 3),
    BridgeEntry.CUBE_TMATMUL_ACC: _Signature(BridgeCubeSpecAttr, [_ADDRESS] * 4),
    BridgeEntry.PRINT_F32: _Signature(None, [_GLOBAL, F32]),
    BridgeEntry.PRINT_I64: _Signature(None, [_GLOBAL, _ADDRESS]),
    BridgeEntry.PRINT_U64: _Signature(None, [_GLOBAL, _ADDRESS]),
    BridgeEntry.PRINT_STRING: _Signature(None, [_GLOBAL]),
    BridgeEntry.PRINT_INIT: _Signature(None, [_GLOBAL]),
    BridgeEntry.PRINT_FINISH: _Signature(None, [_GLOBAL]),
}


def _specialised_by(spec: type[BridgeSpec] | None) -> Rule:
    return Ref("entry").among(*(entry for entry, each in _SIGNATURES.items() if each.spec is spec))


def _spec_is(cls: type[BridgeSpec]) -> Rule:
    is_such = Test(f"a #{cls.name}", lambda spec: isinstance(spec, cls), Ref("spec"), evident=True)
    return when(_specialised_by(cls), is_such)


def _are(values: Term, kinds: Sequence[Kind]) -> Rule:
    return require(values.count == len(kinds), *(values[i].is_a(kind) for i, kind in enumerate(kinds)))


class BridgeOp(Op):
    entry = prop(BridgeEntry)
    spec = optional(prop(Instances(BridgeSpec, "a #pto.bridge_pipe_spec or a #pto.bridge_cube_spec")))
    history = (Added("0.70", earliest=UNDATED),)
    rules = require(
        when(_specialised_by(None), spec.absent), _spec_is(BridgePipeSpecAttr), _spec_is(BridgeCubeSpecAttr)
    )


class BridgeInstanceOp(BridgeOp):
    """Name one entry of the bridge, as compiled for one kind of core and one `spec`."""

    name = "pto.bridge.instance"
    sym_name = prop(SYMBOL_NAME)
    core = prop(BridgeCore)
    syntax = "#sym_name #entry core #core{attrs}"
    rules = require(
        parent == "builtin.module",
        when(~_specialised_by(None), BridgeOp.spec.present),
        when(_specialised_by(BridgeCubeSpecAttr), core == BridgeCore.CUBE),
    )


def _instance_of(op: Any) -> Operation | None:
    module = enclosing(op, "builtin.module")
    named = ops_in(module, BridgeInstanceOp, sym_name=op.instance)
    return next((each for each in named if each.parent_op() is module), None)


def _instances(key: str) -> Term:
    return Around(f"the instance's {key}", lambda op: getattr(_instance_of(op), key, None))


class BridgeUse(BridgeOp):
    instance = optional(prop(SYMBOL))
    args = variadic(operand())
    rules = require(
        when(
            instance.present,
            placed("in a module that has its instance", lambda op: _instance_of(op) is not None),
            BridgeOp.entry == _instances("entry"),
            BridgeOp.spec == _instances("spec"),
        ),
        *(when(Ref("entry") == entry, _are(Ref("args"), each.args)) for entry, each in _SIGNATURES.items()),
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Opaque(f"what the bridge's {self.entry} does is not known")


class BridgeCallOp(BridgeUse):
    """Call an entry of the bridge. Tiles are passed as their addresses."""

    name = "pto.bridge.call"
    outputs = variadic(gives())
    syntax = "#entry[?(%args : !args)?]{attrs}[? -> !outputs?]"
    prints = True
    affinity = choose((_specialised_by(BridgeCubeSpecAttr), Core.CUBE), otherwise=Core.SHARED)
    rules = require(
        BridgeOp.entry != BridgeEntry.PIPE_INIT,
        when(BridgeOp.entry == BridgeEntry.PIPE_POP, _are(outputs, [_ADDRESS]), otherwise=outputs.count == 0),
    )


class BridgeObjectCreateOp(BridgeUse):
    """Make the state of a pipe whose consumer's buffer is at an address, for other calls of the bridge."""

    name = "pto.bridge.object.create"
    result = gives(PIPE)
    syntax = "#entry[?(%args : !args)?]{attrs} -> !result"
    rules = require(BridgeOp.entry == BridgeEntry.PIPE_INIT)
