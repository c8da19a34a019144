"""Small kernels for the cross-core, global-memory and async rules.

A body is written in a shorthand, one statement to a line or between semicolons, and `!` marks what must be
blamed. Values that a body names are defined for it.
"""

import re
import textwrap

import ptodialect as pto

ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
MAT = "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>"
HALF = "!pto.tile_buf<vec, 8x16xf32>"
SCRATCH = "!pto.tile_buf<vec, 1x256xi8>"
WINDOW = "!pto.partition_tensor_view<1x128xf32>"
ROW = "!pto.tile_buf<vec, 1x128xf32>"
CELL = "!pto.partition_tensor_view<1xi32>"
_TRANSFER = f"%\\3_w, %\\4_w, %\\5 : {WINDOW}, {WINDOW}, !pto.async_session) -> !pto.async_event"

PARAMETERS = {
    "a": "!pto.ptr<f32>", "b": "!pto.ptr<f32>", "c": "!pto.ptr<f32>", "sig": "!pto.ptr<i32>",
    "ack": "!pto.ptr<i32>", "space": "!pto.ptr<i8>", "ffts": "!pto.ptr<i64>", "n": "index", "m": "index",
    "flag": "i1",
}  # fmt: skip

DEFINITIONS = {
    r"c(\d+)": r"arith.constant \1 : index",
    r"at(\d+)": r"arith.constant \1 : i64",
    r"k(\d+)": r"arith.constant \1 : i32",
    "one": "arith.constant 1.0 : f32",
    "true": "arith.constant true",
    "block_id": "pto.get_block_idx",
    "lane_id": "pto.get_subblock_idx",
    "(block|lane)": r"arith.index_cast %\1_id : i64 to index",
    r"(block|lane)_is(\d)": r"arith.cmpi eq, %\1, %c\2 : index",
    "acc": f"pto.alloc_tile addr = %at0 : {ACC}",
    "half": f"pto.alloc_tile addr = %at0 : {HALF}",
    "row": f"pto.alloc_tile addr = %at1024 : {ROW}",
    r"scratch(\d+)": rf"pto.alloc_tile addr = %at\1 : {SCRATCH}",
    "([abc])_v": r"pto.make_tensor_view %\1, shape = [%c128, %c128], strides = [%c128, %c1]"
    " : !pto.tensor_view<?x?xf32>",
    "([abc])_w": r"pto.partition_view %\1_v, offsets = [%c0, %c0], sizes = [%c1, %c128]"
    f" : !pto.tensor_view<?x?xf32> -> {WINDOW}",
    "(sig|ack)_v": r"pto.make_tensor_view %\1, shape = [%c64], strides = [%c1] : !pto.tensor_view<?xi32>",
    "(sig|ack)_w": r"pto.partition_view %\1_v, offsets = [%c0], sizes = [%c1]"
    f" : !pto.tensor_view<?xi32> -> {CELL}",
}

SHORTHAND = {
    r"for (\w+) (\w+) (\w+)": r"scf.for %\1 = %\2 to %\3 step %c1 {",
    r"if (\w+)": r"scf.if %\1 {",
    "else": "} else {",
    "end": "}",
    r"(\w+) = (addi|subi|muli|remsi) (\w+) (\w+)": r"%\1 = arith.\2 %\3, %\4 : index",
    r"(\w+) = (eq|sgt|slt) (\w+) (\w+)": r"%\1 = arith.cmpi \2, %\3, %\4 : index",
    "push": f"pto.tpush_to_aiv(%acc : {ACC}) {{split = SPLIT}}",
    r"pop (\w+)": rf"%\1 = pto.tpop_from_aic {{split = SPLIT}} -> {HALF}",
    "free": "pto.tfree_from_aic {split = SPLIT}",
    r"free (\w+)": rf"pto.tfree_from_aic(%\1 : {HALF}) {{split = SPLIT}}",
    r"use (\w+)": rf"pto.tneg ins(%\1 : {HALF}) outs(%half : {HALF})",
    "answer": f"pto.tpush_to_aic(%half : {HALF}) {{split = SPLIT}}",
    r"take (\w+)": rf"%\1 = pto.tpop_from_aiv {{split = SPLIT}} -> {MAT}",
    "release": "pto.tfree_from_aiv {split = SPLIT}",
    "ffts": "pto.set_ffts %ffts : !pto.ptr<i64>",
    r"(set|wait) (%?\w+)": r"pto.sync.\1 <PIPE_MTE2>, \2",
    r"(set|wait)_intra (\d+)": r"pto.\1_intra_block <PIPE_MTE2>, \2",
    "fill": f"pto.texpands ins(%one : f32) outs(%row : {ROW})",
    r"store (\w+)": rf"pto.tstore ins(%row : {ROW}) outs(%\1_w : {WINDOW})",
    r"load (\w+)": rf"pto.tload ins(%\1_w : {WINDOW}) outs(%row : {ROW})",
    r"(\w+) = row (\w+) (\w+)": r"%\1_w = pto.partition_view %\2_v, offsets = [%\3, %c0],"
    f" sizes = [%c1, %c128] : !pto.tensor_view<?x?xf32> -> {WINDOW}",
    r"(\w+) = cell (\w+)": r"%\1_w = pto.partition_view %sig_v, offsets = [%\2], sizes = [%c1]"
    f" : !pto.tensor_view<?xi32> -> {CELL}",
    r"poke (\w+) (\w+)": r"pto.store_scalar %one, %\1[%\2] : !pto.ptr<f32>, f32",
    r"(\w+) = peek (\w+) (\w+)": r"%\1 = pto.load_scalar %\2[%\3] : !pto.ptr<f32> -> f32",
    "fence": "pto.fence.barrier_all #pto.fence_scope<gm>",
    "drain": "pto.barrier <PIPE_ALL>",
    "invalidate": "pto.cmo.cacheinvalid all #pto.address_space<gm>",
    r"invalidate (\w+)": r"pto.cmo.cacheinvalid %\1 single_cache_line : !pto.ptr<f32>",
    r"order (\w+) (\w+)": r"pto.set_flag[<PIPE_\1>, <PIPE_\2>, <EVENT_ID2>]\n"
    r"pto.wait_flag[<PIPE_\1>, <PIPE_\2>, <EVENT_ID2>]",
    r"notify (\w+) (\w+)": rf"pto.comm.tnotify(%\1_w, %k1 : {CELL}, i32) {{notifyOp = #pto<notify_op \2>}}",
    r"until (\w+) (\w+)": rf"pto.comm.twait(%\1_w, %\2 : {CELL}, i32) {{cmp = #pto<wait_cmp ge>}}",
    r"(\w+) = arrived": rf"%\1 = pto.comm.ttest(%sig_w, %k1 : {CELL}, i32) {{cmp = #pto<wait_cmp ge>}} -> i1",
    r"(\w+) = open (\d+)( \{.*\})?": r"%\1 = pto.comm.build_async_session(%scratch\2, %space"
    rf" : {SCRATCH}, !pto.ptr<i8>)\3 -> !pto.async_session",
    r"(\w+) = (put|get) (\w+) (\w+) (\w+)": r"%\1 = pto.comm.t\2_async(" + _TRANSFER,
    r"(\w+) = (wait|test) (\w+) (\w+)": r"%\1 = pto.comm.\2_async_event(%\3, %\4"
    " : !pto.async_event, !pto.async_session) -> i1",
}
_MARK = " // here"


def _rewritten(text, table):
    return next((m.expand(new) for old, new in table.items() if (m := re.fullmatch(old, text))), None)


def _lines(body):
    defined, lines = {}, []

    def define(text):
        for name in re.findall(r"%(\w+)", text):
            if name not in defined and (definition := _rewritten(name, DEFINITIONS)):
                define(definition)
                defined[name] = f"%{name} = {definition}"

    depth = 0
    for statement in filter(None, map(str.strip, re.split("[;\n]", body))):
        plain = statement.lstrip("!")
        text = _rewritten(plain, SHORTHAND) or plain
        define(text)
        depth -= text.startswith("}")
        lines.append(textwrap.indent(text, "  " * depth) + _MARK * (plain != statement))
        depth += text.endswith("{")
    return "\n".join([*sorted(defined.values(), key=lambda line: "arith.constant" not in line), *lines])


def module(arch, *, split=1, extra="", **bodies):
    """One function for each of `cube` and `vector` that is given."""
    texts = {kind: _lines(body).replace("SPLIT", str(split)) for kind, body in bodies.items()}
    named = set(re.findall(r"%(\w+)", " ".join(texts.values())))
    parameters = ", ".join(f"%{name}: {type}" for name, type in PARAMETERS.items() if name in named)
    functions = "".join(
        f"func.func @{kind}({parameters}) attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{\n"
        f"{textwrap.indent(text, '  ')}\n  return\n}}\n"
        for kind, text in texts.items()
    )
    return (
        f'module attributes {{pto.target_arch = "{arch}"}} {{\n{textwrap.indent(functions + extra, "  ")}}}\n'
    )


def kernel(body, arch="a3", extra=""):
    return module(arch, vector=body, extra=extra)


def flags(cube, vector, arch="a3"):
    setup = "ffts;" * (arch == "a3")
    return module(arch, cube=setup + cube, vector=setup + vector)


def piped(cube, vector, arch="a5", *, slots=2, size=1024, reserved=None, theirs=None, blame="", **options):
    """A pair joined by pipe 0, which runs both ways if the vector function answers."""
    both = "answer" in vector or "take" in cube
    settings = f"dir_mask = {3 if both else 1}, slot_size = {size}, slot_num = "
    buffers = f"(c2v_consumer_buf = %down : i32{', v2c_consumer_buf = %up : i32' * both})"

    def reserve(name, space):
        return (
            f'%{name} = pto.reserve_buffer {{name = "{name}", size = {reserved or size * slots}, '
            f"location = #pto.address_space<{space}>, auto = false, base = 8192}} -> i32;"
        )

    def borrow(name, peer):
        return f'%{name} = pto.import_reserved_buffer {{name = "{name}", peer_func = @{peer}}} -> i32;'

    cube = (
        f"{borrow('down', 'vector')}{reserve('up', 'mat') * both}"
        f"pto.aic_initialize_pipe {{{settings}{theirs or slots}}} {buffers};{cube}"
    )
    vector = (
        f"{'!' * (blame == 'buffer')}{reserve('down', 'vec')}{borrow('up', 'cube') * both}"
        f"{'!' * (blame == 'end')}pto.aiv_initialize_pipe {{{settings}{slots}}} {buffers};{vector}"
    )
    return module(arch, cube=cube, vector=vector, **options)


def marked(text):
    return {number for number, line in enumerate(text.split("\n"), 1) if line.endswith(_MARK)}


def findings(text, *families, **options):
    """What these families report on a module whose ops are legal."""
    from ptodialect.verifiers.program import Program

    parsed = pto.parse(text)
    assert pto.verify(parsed, "ops") == []
    program = Program(parsed, **options)
    return [found for family in families for found in family.check(program)]


def assert_blames(found, text, code, severity):
    assert marked(text)
    assert {(each.code, each.severity, each.line) for each in found} == {
        (code, severity, line) for line in marked(text)
    }
