"""Pipes whose pushes convert an accumulator on the way, as their `acc_push_epilogue` says."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from xdsl.dialects.builtin import IntegerAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from ptodialect.ir.enums import FixpipeLayout, FixpipeQuant, Pipe, Space
from ptodialect.ir.fields import operand, prop, reads
from ptodialect.ir.kinds import F32, I32, TILE
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.pipe_base import (
    Direction,
    NumberedInitializer,
    PipeInitializer,
    Pop,
    Push,
    dir_mask,
    function_of,
    no_withheld_options,
    numbered_initializer,
    of_pipe,
    slot_size,
    split,
)
from ptodialect.ir.ops.reserved import ImportReservedBufferOp, ReserveBufferOp
from ptodialect.ir.rules.logic import advise, every, is_a5, on_a3, require, when
from ptodialect.ir.rules.query_cache import cached_query, ops_in
from ptodialect.ir.rules.surroundings import Around, definer, enclosing, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import dn, elements, nd, nz
from ptodialect.ir.versions import UNDATED, Allowed, Dropped

T = TypeVar("T")


class Conversion(NamedTuple):
    pushed: str
    popped: str
    scale: Literal["scalar", "vector"] | None
    """Which op sets its scale."""
    a5_only: bool = False


CONVERSIONS = {
    FixpipeQuant.NO_CONVERT: Conversion("f32 int32", "f32 int32", None),
    FixpipeQuant.F32_F16: Conversion("f32", "f16", None),
    FixpipeQuant.F32_BF16: Conversion("f32", "bf16", None),
    FixpipeQuant.REQ8_SCALAR: Conversion("int32", "si8 ui8", "scalar"),
    FixpipeQuant.REQ8_VEC: Conversion("int32", "si8", "vector"),
    FixpipeQuant.DEQF16_SCALAR: Conversion("int32", "f16", "scalar"),
    FixpipeQuant.DEQF16_VEC: Conversion("int32", "f16", "vector"),
    FixpipeQuant.QF322B8_PRE_SCALAR: Conversion("f32", "si8 ui8", "scalar"),
    FixpipeQuant.QF322B8_PRE_VEC: Conversion("f32", "si8", "vector"),
    FixpipeQuant.QF322F16_PRE_SCALAR: Conversion("f32", "f16", "scalar"),
    FixpipeQuant.QF322BF16_PRE_SCALAR: Conversion("f32", "bf16", "scalar"),
    FixpipeQuant.QS322BF16_PRE_SCALAR: Conversion("int32", "bf16", "scalar", a5_only=True),
    FixpipeQuant.QS322BF16_PRE_VEC: Conversion("int32", "bf16", "vector", a5_only=True),
    FixpipeQuant.QF322HIF8_PRE_SCALAR: Conversion("f32", "hif8", "scalar", a5_only=True),
    FixpipeQuant.QF322FP8_PRE_SCALAR: Conversion("f32", "e4m3", "scalar", a5_only=True),
}


def _where(quant: Term, column: str, value: object) -> Rule:
    return quant.among(*(case for case, row in CONVERSIONS.items() if getattr(row, column) == value))


def _suits(tile: Term, quant: Term, column: Literal["pushed", "popped"]) -> Rule:
    sets = dict.fromkeys(getattr(row, column) for row in CONVERSIONS.values())
    return require(*(when(_where(quant, column, words), tile.of(words)) for words in sets))


def _only(items: Sequence[T]) -> T | None:
    return items[0] if len(items) == 1 else None


def _buffer_source(init: PipeInitializer) -> Operation | None:
    buffer = init.consumer_buffer(Direction.CUBE_TO_VECTOR)
    return buffer.owner if buffer is not None and isinstance(buffer.owner, Operation) else None


def _serves(init: PipeInitializer, lane: Core, owner: Operation | None, name: str) -> bool:
    """Whether this is the `lane` end of the pipe into the buffer that `owner` reserves under `name`."""
    if not isinstance(init, NumberedInitializer):
        # Lowering replaces the buffer ops with these marks.
        function, mask = map(init.attributes.get, ("__pto.peer_owner_func", "__pto.peer_dir_mask"))
        return (
            init.acc_push_epilogue is not None
            and init.attributes.get("__pto.peer_reserve_name") == StringAttr(name)
            and isinstance(mask, IntegerAttr)
            and mask.value.data == Direction.CUBE_TO_VECTOR
            and isinstance(function, SymbolRefAttr)
            and owner is not None
            and function.root_reference == owner.get_attr_or_prop("sym_name")
        )
    source = _buffer_source(init) if type(init).affinity is lane else None
    if lane is Core.VECTOR:
        return isinstance(source, ReserveBufferOp) and source.buffer_name == name
    return isinstance(source, ImportReservedBufferOp) and source.buffer_name == name and source.peer is owner


@cached_query
def _consumer_end(producer: PipeInitializer) -> PipeInitializer | None:
    if not isinstance(source := _buffer_source(producer), ImportReservedBufferOp):
        return None
    owner, name = source.peer, source.buffer_name
    return _only([init for init in ops_in(owner, PipeInitializer) if _serves(init, Core.VECTOR, owner, name)])


@cached_query
def _producer_end(consumer: PipeInitializer) -> PipeInitializer | None:
    if not isinstance(source := _buffer_source(consumer), ReserveBufferOp):
        return None
    owner, name = function_of(consumer), source.buffer_name
    module = enclosing(consumer, "builtin.module")
    imported = _only(ops_in(module, ImportReservedBufferOp, buffer_name=name, peer=owner))
    candidates = ops_in(imported and function_of(imported), PipeInitializer)
    producer = _only([init for init in candidates if _serves(init, Core.CUBE, owner, name)])
    return None if producer is None or producer.pipe_id is None else producer


def _carried(init: PipeInitializer | None, step: type[Push | Pop]) -> tuple[Attribute, ...]:
    """The types that one end pushes or pops towards the vector cores, each once."""
    if init is None:
        return ()
    named = ops_in(function_of(init), step, id=init.pipe_id)
    types = (op.payload.type for op in named if op.direction is Direction.CUBE_TO_VECTOR and op.payload)
    return tuple(dict.fromkeys(types))


_epilogue = PipeInitializer.acc_push_epilogue
_quant = _epilogue.part("quant").called("its quant")
_layout = _epilogue.part("layout").called("its layout")
_buffer = Ref("c2v_consumer_buf")


def _pairs_with(
    other_end: Callable[[PipeInitializer], PipeInitializer | None], source: type[Op], peer: str
) -> Rule:
    return require(
        dir_mask == 1,
        PipeInitializer.nosplit.present,
        _buffer.present,
        on_a3(~_where(_quant, "a5_only", True)),
        definer(_buffer) == source.name,
        placed(f"paired with exactly one {peer} through that buffer", lambda op: other_end(op) is not None),
        Test(
            "the same at both ends of the pipe",
            lambda own, other: own == other,
            _epilogue,
            Around("the peer's acc_push_epilogue", lambda op: getattr(other_end(op), _epilogue.key, None)),
            total=True,
        ),
    )


fixpipe_producer = when(
    _epilogue.present, _pairs_with(_consumer_end, ImportReservedBufferOp, "pto.aiv_initialize_pipe")
)

_popped_types = Around("the types popped from the pipe", lambda op: _carried(op, Pop))
_popped = _popped_types[0].called("the popped tile")
_pushed_types = Around(
    "the pushed tiles", lambda op: tuple(filter(TILE.accepts, _carried(_producer_end(op), Push)))
)

fixpipe_consumer = when(
    _epilogue.present,
    _pairs_with(_producer_end, ReserveBufferOp, "pto.aic_initialize_pipe"),
    advise(
        "such a pipe needs a pto.tpop_from_aic, and all its pops must give one type",
        _popped_types.count.called("the number of types popped") == 1,
    ),
    _popped.is_a(TILE),
    _suits(_popped, _quant, "popped"),
    _popped.space == Space.VEC,
    when(_layout == FixpipeLayout.NZ2ND, nd(_popped)),
    when(_layout == FixpipeLayout.NZ2DN, dn(_popped)),
    when(_layout == FixpipeLayout.NZ2NZ, nz(_popped)),
    when(slot_size > 0, slot_size >= _popped.nbytes),
    Around("the peer's slot_size", lambda op: (end := _producer_end(op)) and end.slot_size % 2**32)
    >= _popped.nbytes,
    every(
        _pushed_types,
        rule=lambda pushed: require(
            _suits(pushed, _quant, "pushed"),
            when(_quant == FixpipeQuant.NO_CONVERT, pushed.dtype == _popped.dtype),
        ),
    ),
)


def _own_epilogue(op: Any) -> Attribute | None:
    """Two sections of one function may share an initialiser, whose epilogue binds only its own lane."""
    init: PipeInitializer | None = op.initializer
    return init.acc_push_epilogue if init and type(init).affinity is type(op).affinity else None


_pipe_epilogue = Around("the pipe's acc_push_epilogue", _own_epilogue)
fixpipe_is_whole = when(_pipe_epilogue.present, split == 0)


class SetQuant(Op):
    """Sets the scale of later pushes into the pipe `id`."""

    id = prop(I32, default=0, shown=True)
    affinity = Core.CUBE
    rules = require(
        no_withheld_options,
        placed(
            "in a function that initialises the producing end of a pipe with this id",
            lambda op: op.initializer is not None and type(op.initializer).affinity is not Core.VECTOR,
        ),
        of_pipe("acc_push_epilogue").present,
    )

    @property
    def initializer(self) -> PipeInitializer | None:
        return numbered_initializer(self, self.id) or _only(
            ops_in(function_of(self), PipeInitializer, pipe_id=self.id)
        )


_pipe_quant = of_pipe("acc_push_epilogue").part("quant").called("the pipe's quant")


class SetQuantScalarOp(SetQuant):
    """Set one scale for all elements of later pushes into the pipe `id`."""

    name = "pto.set_quant_scalar"
    scale = operand(F32)
    syntax = "(%scale : !scale) {id = #id}{attrs}"
    rules = require(_where(_pipe_quant, "scale", "scalar"))


class SetQuantVectorOp(SetQuant):
    """Set a scale for each column of later pushes into the pipe `id`."""

    name = "pto.set_quant_vector"
    retains_tiles = True
    scaling_tile = reads()
    syntax = "(%scaling_tile : !scaling_tile) {id = #id}{attrs}"
    runs_on = Pipe.FIX
    rules = require(
        _where(_pipe_quant, "scale", "vector"),
        scaling_tile.space == Space.SCALING,
        elements(scaling_tile, a3="int64", a5="f16 bf16 f32 int64"),
    )
    history = (
        Allowed("0.70", "with 64-bit words on A5", is_a5 & scaling_tile.of("int64"), earliest=UNDATED),
        Dropped(
            "0.70",
            "with floats",
            scaling_tile.of("float"),
            earliest=UNDATED,
            instead="pack each column's scale into a 64-bit word",
        ),
    )


def _follows(setter: type[SetQuant]) -> Rule:
    def check(push: Any) -> bool:
        earlier = push.prev_op
        # An earlier push into the pipe is held to this rule too, so the search can end there.
        while earlier is not None and not (type(earlier) in (setter, type(push)) and earlier.id == push.id):
            earlier = earlier.prev_op
        return earlier is not None

    return placed(f"after a {setter.name} with its id in the same block", check)


def fixpipe_pushes(tile: Term) -> Rule:
    return when(
        _pipe_epilogue.present,
        tile.is_a(TILE),
        tile.space == Space.ACC,
        _suits(tile, _pipe_quant, "pushed"),
        when(_where(_pipe_quant, "scale", "scalar"), _follows(SetQuantScalarOp)),
        when(_where(_pipe_quant, "scale", "vector"), _follows(SetQuantVectorOp)),
    )
