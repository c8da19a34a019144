"""The surroundings that an op may need. No context names the ops that it serves: the search tries each."""

from functools import cache

from xdsl.dialects.builtin import ModuleOp

from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch
from ptodialect.parser.api import parse

HOLE = "fuzz.hole"
"""Stands where the op goes. Its operands are on offer to the op's operands of the same type."""
PEER = "peer"
BUFFER = "ring"

_CUBE = "pto.kernel_kind = #pto.kernel_kind<cube>"
_VECTOR = "pto.kernel_kind = #pto.kernel_kind<vector>"
_SLOT = "!pto.tensor_view<32x32xf32>"
_RESERVE = f"""%ring = pto.reserve_buffer {{name = "{BUFFER}", size = 32768,
    location = #pto.address_space<vec>, auto = true}} -> i32"""
_IMPORT = f'%ring = pto.import_reserved_buffer {{name = "{BUFFER}", peer_func = @{PEER}}} -> i32'


def _hole(offer: str = "", type: str = "") -> str:
    return f'"{HOLE}"({offer}) : ({type}) -> ()'


def _function(*body: str, marks: str = "", arguments: str = "", name: str = "kernel") -> str:
    return f"func.func @{name}({arguments}) attributes {{{marks}}} {{\n" + "\n".join(body) + "\nreturn\n}\n"


def _pipes(marks: str, side: str) -> list[str]:
    """Each way to start a pipe, for one kind of core."""
    starts = (
        f"pto.{side}_initialize_pipe {{dir_mask = 3, slot_size = 4096}}"
        "(c2v_consumer_buf = %ring : i32, v2c_consumer_buf = %ring : i32)",
        f"pto.{side}_initialize_pipe {{dir_mask = 3, slot_size = 4096}}(gm_slot_tensor = %slots : {_SLOT})",
    )
    handles = (
        "%pipe = pto.initialize_l2l_pipe {dir_mask = 3, slot_size = 4096, slot_num = 4}"
        "(%ring : i32, %ring : i32) -> !pto.pipe",
        "%pipe = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096, slot_num = 8}"
        f"(%slots : {_SLOT}) -> !pto.pipe",
    )
    bodies = [(start, _hole()) for start in starts] + [
        (each, _hole("%pipe", "!pto.pipe")) for each in handles
    ]
    return [_function(*body, marks=marks, arguments=f"%ring: i32, %slots: {_SLOT}") for body in bodies]


def _quantising_pipe(quant: str) -> str:
    epilogue = f"#pto.acc_push_epilogue<layout = nz2nd, quant = {quant}, relu = no_relu>"
    start = (
        f"_initialize_pipe {{dir_mask = 1, slot_size = 4096, nosplit = true, acc_push_epilogue = {epilogue}}}"
    )
    start += "(c2v_consumer_buf = %ring : i32)"
    pop = "%tile = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 32x32xf16>"
    return _function(_IMPORT, f"pto.aic{start}", _hole(), marks=_CUBE) + _function(
        _RESERVE, f"pto.aiv{start}", pop, marks=_VECTOR, name=PEER
    )


_WHOLE_TILE = "!pto.tile_buf<vec, 32x32xf32>"
_TILE = "!pto.tile_buf<vec, 32x32xf32, valid=?x?>"
CONTEXTS = (
    _function(_hole()),
    _function(_hole(), marks=_CUBE),
    _function(_hole(), marks=_VECTOR),
    _function(_hole(), marks="pto.entry"),
    _function(_hole(), marks="pto.simt_entry"),
    _function("pto.vecscope {", _hole(), "}"),
    _function('"pto.fusion_region"() ({', _hole(), "}) : () -> ()"),
    _function("%state = pto.init_align : !pto.align", _hole("%state", "!pto.align")),
    _function(
        "%state = pto.vldas %from : !pto.ptr<f32, ub> -> !pto.align",
        _hole("%state", "!pto.align"),
        arguments="%from: !pto.ptr<f32, ub>",
    ),
    _function(
        f"%tile = pto.alloc_tile valid_row = %size valid_col = %size : {_TILE}",
        _hole("%tile", _TILE),
        arguments="%size: index",
    ),
    _function(_hole()) + _function(marks="pto.simt_entry", name=PEER),
    _function(_hole()) + _function(marks="pto.simt_entry", name=PEER, arguments=f"%tile: {_WHOLE_TILE}"),
    _function(_hole(), marks=_CUBE) + _function(_RESERVE, marks=_VECTOR, name=PEER),
    *_pipes(_CUBE, "aic"),
    *_pipes(_VECTOR, "aiv"),
    _quantising_pipe("deqf16_scalar"),
    _quantising_pipe("deqf16_vec"),
    _hole() + _function(),
)


def contexts_for(op: type[Op]) -> range:
    """The last is outside any function, and so only for an op that defines a symbol."""
    return range(len(CONTEXTS) - ("sym_name" not in op.declaration().fields))


@cache
def _parsed(context: int, arch: Arch) -> ModuleOp:
    return parse(CONTEXTS[context], arch=arch.value)


def fresh(context: int, arch: Arch) -> ModuleOp:
    return _parsed(context, arch).clone()
