"""What lit files cannot show of the ops that move data: levels, pipes, effects and defining ops."""

import pytest

import ptodialect as pto
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Core

NZ = "blayout=col_major, slayout=row_major"
TYPES = {
    "window": "!pto.partition_tensor_view<16x16xf32>",
    "vec": "!pto.tile_buf<vec, 16x16xf32>",
    "other": "!pto.tile_buf<vec, 16x16xf32>",
    "ragged": "!pto.tile_buf<vec, 16x16xf32, valid=?x16>",
    "narrow": "!pto.tile_buf<vec, 16x8xf32>",
    "column": "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>",
    "bytes": "!pto.tile_buf<vec, 16x16xi8>",
    "shorts": "!pto.tile_buf<vec, 16x16xi16>",
    "ragged_shorts": "!pto.tile_buf<vec, 16x16xi16, valid=?x16>",
    "ints": "!pto.tile_buf<vec, 16x16xi32>",
    "run": "!pto.tile_buf<vec, 1x64xf32>",
    "some": "!pto.tile_buf<vec, 1x64xf32, valid=1x?>",
    "taken": "vector<4xi16>",
    "mat": f"!pto.tile_buf<mat, 16x16xf32, {NZ}>",
    "left": "!pto.tile_buf<left, 16x16xf32, slayout=row_major>",
    "acc": f"!pto.tile_buf<acc, 16x16xf32, {NZ}>",
    "scales": "!pto.tile_buf<scaling, 16x16xf32>",
    "mx_scales": "!pto.tile_buf<scaling, 16x16x!pto.f8E8M0>",
    "exponents": "!pto.tile_buf<vec, 16x16xui8>",
    "packed": "!pto.tile_buf<vec, 16x16xui8, slayout=row_major>",
    "table": "!pto.tile_buf<vec, 1x96xui8>",
    "at": "index",
}


def listed(names, between=""):
    names = names.split()
    return f"{', '.join(f'%{name}' for name in names)}{between} : {', '.join(TYPES[name] for name in names)}"


def call(name, ins, outs, tail="", between=""):
    inputs = ", ".join(map(listed, ins.split())) if name == "tmov" else listed(ins, between)
    return f"pto.{name} ins({inputs}) outs({listed(outs)}) {tail}"


def last_op(body, arch="a3"):
    arguments = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    module = pto.parse(f"func.func @f({arguments}, %ptr: !pto.ptr<f32>) {{\n{body}\nreturn\n}}", arch=arch)
    return list(module.walk())[-2]


SYMMETRIC = "{quant_type = #pto<quant_type INT8_SYM>}"
SATURATING = " {satmode = #pto<saturation_mode ON>}"


@pytest.mark.parametrize(
    ("text", "refused_on_a3", "refused_on_a5"),
    [
        (call("ttrans", "vec", "other"), [3], []),
        (call("ttrans", "vec vec", "other"), [], []),
        (call("ttrans", "ragged", "other"), [1, 2, 3], []),
        (call("ttrans", "ragged", "narrow"), [3], []),
        (call("tcvt", "vec", "shorts"), [3], []),
        (call("tcvt", "vec other", "shorts"), [], []),
        (call("tcvt", "vec", "shorts", between=SATURATING), [], []),
        (call("tcvt", "vec", "ints"), [], []),
        (call("tcvt", "ragged", "ragged_shorts"), [1, 2, 3], []),
        (call("tquant", "vec column", "bytes", SYMMETRIC), [3], []),
        (call("tquant", "vec column", "bytes other", SYMMETRIC), [], []),
        (call("tquant", "ragged column", "bytes", SYMMETRIC), [1, 2, 3], []),
        (call("tsort32", "run ints", "other"), [], []),
        (call("tsort32", "vec ints", "other"), [3], [3]),
        (call("tsort32", "some ints", "other"), [3], [3]),
        (call("tsort32", "ragged ints", "other"), [1, 2, 3], [1, 2, 3]),
        (call("tmrgsort", "run some", "run taken", between=" no_tmp"), [3], [3]),
    ],
)
def test_levels_that_refuse_a_missing_scratch_tile(text, refused_on_a3, refused_on_a5):
    for arch, refused in (("a3", refused_on_a3), ("a5", refused_on_a5)):
        op = last_op(text, arch)
        codes = {level: p.code for level in (None, 1, 2, 3) if (p := op.problem(level=level))}
        assert codes == dict.fromkeys(refused, "pto-level")


@pytest.mark.parametrize(
    ("arch", "text", "pipe", "core"),
    [
        ("a3", call("tload", "window", "vec"), Pipe.MTE2, Core.VECTOR),
        ("a3", call("tload", "window", "mat"), Pipe.MTE2, Core.CUBE),
        ("a3", call("tstore", "vec", "window"), Pipe.MTE3, Core.VECTOR),
        ("a3", call("tstore", "acc", "window"), Pipe.FIX, Core.CUBE),
        ("a3", call("tmov", "vec", "other"), Pipe.V, Core.VECTOR),
        ("a3", call("tmov", "mat", "left"), Pipe.MTE1, Core.CUBE),
        ("a3", call("tmov", "mat", "scales"), Pipe.FIX, Core.CUBE),
        ("a5", call("tmov", "mat", "mx_scales"), Pipe.MTE1, Core.CUBE),
        ("a5", call("tmov", "acc", "vec"), Pipe.FIX, Core.CUBE),
        ("a3", call("textract", "mat at at", "left"), Pipe.MTE1, Core.CUBE),
        ("a5", call("tinsert", "vec at at", "mat"), Pipe.MTE3, Core.VECTOR),
        ("a3", call("tscatter", "vec ints", "other"), Pipe.S, Core.VECTOR),
        ("a5", call("tscatter", "vec ints", "other"), Pipe.V, Core.VECTOR),
        ("a3", call("mscatter", "vec ints", "window"), Pipe.MTE3, Core.VECTOR),
        ("a5", call("mscatter", "vec ints", "window"), Pipe.V, Core.VECTOR),
    ],
)
def test_the_route_decides_the_pipe_and_the_core(arch, text, pipe, core):
    op = last_op(text, arch)
    assert (op.problem(), op.pipe_of(), op.core_of()) == (None, pipe, core)


@pytest.mark.parametrize(
    ("arch", "text", "written"),
    [
        ("a3", call("tcvt", "vec other", "shorts"), ["tmp", "dst"]),
        ("a5", call("tcvt", "vec other", "shorts"), ["dst"]),
        ("a3", call("ttrans", "vec other", "ragged"), ["tmp", "dst"]),
        ("a3", call("ttrans", "vec other", "narrow"), ["dst"]),
        ("a5", call("tmov", "acc scales", "vec"), ["dst"]),
        ("a5", call("tmov", "exponents table", "packed"), ["src", "dst", "fp"]),
        ("a5", call("tmov", "exponents table", "packed", "{grpAxis = #pto<mx_group_axis axis0>}"), ["dst"]),
    ],
)
def test_scratch_is_written_only_where_the_op_uses_it(arch, text, written):
    op = last_op(text, arch)
    assert op.problem() is None
    assert [access.field.key for access in op.accesses() if AccessMode.WRITE in access.mode] == written


@pytest.mark.parametrize(
    ("shape", "strides", "attributes", "layout"),
    [
        ("16x16", (16, 1), "", "nd"),
        ("16x16", (1, 16), "", "dn"),
        ("16x16", (1, 32), "", "nd"),
        ("?x?", (1, 16), "", "nd"),
        ("?x?", (16, 1), "{layout = #pto.layout<dn>}", "dn"),
        ("1x1x16x8x2", (256, 256, 16, 2, 1), "", "nz"),
    ],
)
def test_a_scatter_needs_an_nd_tensor_behind_its_window(shape, strides, attributes, layout):
    view, window = (f"!pto.{kind}<{shape}xf32>" for kind in ("tensor_view", "partition_tensor_view"))
    anything = ", ".join(["%at"] * len(strides))
    constants = "".join(f"%s{i} = arith.constant {stride} : index\n" for i, stride in enumerate(strides))
    names = ", ".join(f"%s{i}" for i in range(len(strides)))
    problem = last_op(f"""{constants}
        %view = pto.make_tensor_view %ptr, shape = [{anything}], strides = [{names}] {attributes} : {view}
        %part = pto.partition_view %view, offsets = [{anything}], sizes = [{anything}] : {view} -> {window}
        pto.mscatter ins({listed("vec ints")}) outs(%part : {window})""").problem()
    refusal = f"pto.mscatter: mem's layout must be nd, but it is {layout}"
    assert (problem and problem.message) == (None if layout == "nd" else refusal)


@pytest.mark.parametrize(("mark", "legal"), [('{pto.view_semantics = "subview"}', True), ("", False)])
def test_a_lowered_subview_converts_by_its_valid_shape(mark, legal):
    whole = "!pto.tile_buf<vec, 16x64xf16, valid=16x16>"
    op = last_op(f"""%part = pto.alloc_tile {mark} : {whole}
        pto.tcvt ins(%part : {whole}) outs({listed("vec")})""")
    assert (op.problem() is None) is legal


def test_a_merge_of_several_runs_may_leave_out_exhausted():
    wide = "!pto.tile_buf<vec, 1x128xf32>"
    op = last_op(f"""%tmp = pto.alloc_tile : {wide}
        pto.tmrgsort ins(%run, %some, %tmp : {TYPES["run"]}, {TYPES["some"]}, {wide})
                     outs({listed("run taken")})""")
    assert (op.problem(), len(op.srcs), op.tmp.type.shape, op.exhausted) == (None, 2, (1, 128), False)


def test_a_matmul_that_only_a5_takes_says_so():
    """The same text gives the left tile another layout there."""
    types = {
        "a": "!pto.tile_buf<left, 16x32xf8E4M3FN, slayout=row_major>",
        "b": "!pto.tile_buf<right, 32x16xf8E4M3FN, slayout=col_major>",
        "c": "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>",
    }
    text = "".join(f"!{name} = {type}\n" for name, type in types.items())
    text += "func.func @f(%a: !a, %b: !b, %c: !c) {\n"
    text += "pto.tmatmul ins(%a, %b : !a, !b) outs(%c : !c)\n return\n}"
    (found,) = pto.verify(pto.parse(text, arch="a3"), checks="ops")
    assert found.notes[-1].message.startswith("A5 accepts this op")
    assert pto.verify(pto.parse(text, arch="a5"), checks="ops") == []
