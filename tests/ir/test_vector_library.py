"""What the device's library demands of the vector families, and how it carries them out."""

import re

import pytest

import ptodialect as pto
from ptodialect.ir.effects import DRAIN, Access, Part, Rectangle, UseFlag
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch


def type_of(word):
    """`8x64xf32`, with `=8x3` for a valid shape, `^` if column-major and `@mat` for a space."""
    if not (tile := re.fullmatch(r"(\d+x\d+x\w+)(?:=([\d?x]+))?(\^)?(?:@(\w+))?", word)):
        return word
    options = f", valid={tile[2]}" * bool(tile[2]) + ", blayout=col_major" * bool(tile[3])
    return f"!pto.tile_buf<{tile[4] or 'vec'}, {tile[1]}{options}>"


def module_of(call, arch, shared=()):
    """One op in the generic form: its name, its operands' types, and after `|` its properties.

    The operands at the positions `shared` begin at one address.
    """
    words, _, properties = call.partition("|")
    name, *types = map(type_of, words.split())
    lines, scalars = [], []
    for n, type in enumerate(types):
        if "tile_buf" not in type:
            scalars.append(f"%v{n}: {type}")
            continue
        lines.append(f"%at{n} = arith.constant {0 if n in shared else 32768 * (n + 1)} : i64")
        extents = " valid_row = %n valid_col = %n" * ("?" in type)
        lines.append(f"%v{n} = pto.alloc_tile addr = %at{n}{extents} : {type}")
    values = ", ".join(f"%v{n}" for n in range(len(types)))
    lines.append(f'"pto.{name}"({values}) <{{{properties}}}> : ({", ".join(types)}) -> ()')
    body = "\n".join(lines)
    module = pto.parse(
        f"func.func @f({', '.join(['%n: index', *scalars])}) {{\n{body}\nreturn\n}}", arch=arch
    )
    assert pto.verify(module, checks="ops") == []
    return module


def verdicts(call, code, shared=(), archs=("a3", "a5")):
    found = (pto.verify(module_of(call, arch, shared)) for arch in archs)
    return " ".join(min((d.severity for d in each if d.code == code), default="clean") for each in found)


F, H, W = "8x64xf32", "8x64xf16", "8x64xi32"
COLUMN, MASK = "8x1xf32^", "8x32xui8=8x8"
LT = "cmpMode = #pto<cmp lt>"


@pytest.mark.parametrize(
    ("call", "on_a3_and_a5"),
    [
        (f"tadd {W} {W} {W}", "clean clean"),
        ("tadd 8x64xui32 8x64xui32 8x64xui32", "error clean"),
        (f"tadd {F}@mat {F} {F}", "error error"),
        (f"taddc {F} {F} {H} {F}", "error error"),
        (f"tand {W} 16x64xi32=8x64 {W}", "error error"),
        (f"tand {W} {W}=?x? {W}", "error error"),
        (f"tfmods {H} f16 {H}", "error clean"),
        (f"tpow {W} {W} {W}", "warning warning"),
        ("trelu 8x64xui32 8x64xui32", "error error"),
        (f"tmuls {COLUMN} f32 {COLUMN}", "clean clean"),
        ("tmuls 8x8xf32=4x4^ f32 8x8xf32=4x4^", "warning warning"),
        (f"texpands f32 {F}=8x20", "warning clean"),
        (f"texpands f32 {F}=?x?", "clean clean"),
        (f"trowexpandmul {F} 8x64xf32=8x8 {F}", "error error"),
        (f"trowexpandmul {F} 8x8xf32=8x1 {F}", "warning warning"),
        (f"trowexpandmul {F} 8x8xf32=8x1^ {F}", "clean error"),
        ("tcolexpandadd 256x8xf32 1x8xf32 256x8xf32", "error clean"),
        (f"tcmps {W} i32 {MASK} | {LT}", "error clean"),
        (f"tcmps {W} i32 {MASK} | cmpMode = #pto<cmp ne>", "clean clean"),
        (f"tcmps 8x64xi16 i16 {MASK} | {LT}", "warning clean"),
        (f"tcmps 8x512xf32 f32 {MASK}", "error error"),
        (f"tsel 8x8xi32 {F} {F} {F}", "clean error"),
        (f"tcvt {F} 8x64xi8", "error error"),
        (f"tcvt {W} {H}", "clean error"),
        (f"tcvt 8x64xbf16 {H}", "error clean"),
        (f"tcvt {F} {W} | rmode = #pto<round_mode ODD>", "warning warning"),
        (f"trowmax {F} 1x8xf32 {COLUMN}", "clean clean"),
        (f"trowmax 8x128xf32 8x32xf32 {COLUMN}", "error clean"),
        (f"trowmax 8x256xf32 {F} {COLUMN}", "clean clean"),
        (f"trowsum 8x256xf32 {F} {COLUMN}", "error clean"),
        (f"trowsum 8x1024xf32 1x1024xf32 {COLUMN}", "clean clean"),
        (f"trowargmax {W} 8x1xi32^", "error clean"),
        (f"tcolargmax {F} 1x32xf32 1x64xi32", "error clean"),
        (f"tcolsum {F} 2x128xf32 1x64xf32 | isBinary = true", "error error"),
        (f"tdequant 8x64xui8 {COLUMN} {COLUMN} {F}", "error error"),
        ("tsort32 1x32xf32 1x32xi32 1x64xf32", "error error"),
        ("tsort32 1x32xf32 1x32xui32 1x64xf32", "clean clean"),
        ("tsort32 1x32xf16 1x32xui32 1x64xf16", "error error"),
        (f"tci i32 {W}", "error error"),
        ("tci i32 1x64xi32 | descending = true", "warning clean"),
        (f"ttrans {F} {F} 64x16xf32=64x8", "error clean"),
        (f"ttrans {F} {F} 32x8xf32", "error error"),
        (f"tgatherb {F} 8x16xi16 {F}", "error error"),
    ],
)
def test_demands(call, on_a3_and_a5):
    assert verdicts(call, "library-demand") == on_a3_and_a5


@pytest.mark.parametrize(
    ("call", "shared", "on_a3_and_a5"),
    [
        (f"taddc {F} {F} {F} {F}", (2, 3), "error error"),
        (f"taddc {F} {F} {F} {F}", (0, 3), "clean clean"),
        (f"tsubsc {F} f32 {F} {F}", (2, 3), "error error"),
        (f"tfmod {F} {F} {F}", (0, 2), "error clean"),
        (f"trem {F} {F} {F}", (1, 2), "error clean"),
        (f"tpow {F} {F} {F}", (0, 2), "error clean"),
        (f"tprelu {F} {F} {F}", (0, 2), "error clean"),
        (f"tprelu {F} {F} {F}", (1, 2), "clean clean"),
        (f"trecip {F} {F}", (0, 1), "error clean"),
        (f"trsqrt {F} {F}", (0, 1), "clean clean"),
        (f"tdivs f32 {F} {F}", (1, 2), "error clean"),
        (f"tdivs {F} f32 {F}", (0, 2), "clean clean"),
        ("tands 8x64xi16 i16 8x64xi16", (0, 2), "error clean"),
        (f"trowexpand {COLUMN} {F}", (0, 1), "error error"),
        (f"trowexpand {F}=8x1 {F}", (0, 1), "clean clean"),
        (f"tcolexpand 1x64xf32 {F}", (0, 1), "clean clean"),
        (f"trowexpandmul {F} {COLUMN} {F}", (1, 2), "clean error"),
        (f"trowexpandmul {COLUMN} {F} {F}", (0, 2), "clean error"),
        (f"trowexpandmul {COLUMN} {F} {F}", (1, 2), "clean clean"),
        (f"tcolexpandmul {F} {F} {F}", (1, 2), "error error"),
        (f"trowmax {F} {COLUMN}", (0, 1), "clean clean"),
        (f"tcolargmax {F} 1x64xi32", (0, 1), "error clean"),
        (f"tpartadd {F} {F}=8x8 {F}", (1, 2), "error clean"),
        (f"tcvt {F} {H}", (0, 1), "clean clean"),
        ("tcvt 8x96xf32 8x96xf16", (0, 1), "error clean"),
        ("ttrans 16x16xf32 16x16xf32", (0, 1), "clean error"),
        ("ttrans 8x8xf32 8x8xf32", (0, 1), "error error"),
        (f"tscatter {F} {F} {W}", (0, 1), "error error"),
        (f"tdequant 8x64xi8 {COLUMN} {COLUMN} {F}", (0, 3), "error error"),
    ],
)
def test_working_in_place(call, shared, on_a3_and_a5):
    assert verdicts(call, "unsafe-in-place", shared) == on_a3_and_a5


def effects(call, arch):
    op = [op for op in module_of(call, arch).walk() if isinstance(op, Op)][-1]
    return list(op.effects(Arch(arch)))


@pytest.mark.parametrize(
    ("call", "arch", "steps"),
    [
        (f"tshl {W} {W} {W}", "a3", "V>S src0:S src1:S dst:S S>V"),
        (f"tshl {W} {W} {W}", "a5", "src0:V src1:V dst:V"),
        (f"tdivs {W} i32 {W}", "a5", "V>S src:S dst:S"),
        (f"trowexpand {COLUMN} {F}", "a3", "V>S src:S S>V dst:V"),
        (f"trowexpand {COLUMN} 8x8xf32", "a3", "src:V dst:V"),
        (f"trowsum {W} {W} 8x1xi32^", "a3", "src:V tmp:V V>S tmp:S dst:S S>V"),
        (f"tsels {MASK} {F} {F} f32 {F}", "a3", "tmp:S S>V mask:V src:V dst:V"),
        (f"tscatter {F} {F} {W}", "a3", "dst:V V>S src:S dst:S indexes:S S>V"),
        (f"tconcat {F}=8x3 {F}=8x5 {F}=8x8", "a3", "src0:V dst:V V>S MTE2>S src1:S dst:S"),
        ("ttrans 8x8xf32 8x8xf32", "a3", "V>S src:S dst:S S>V"),
        (f"texpands f32 {F}@mat", "a3", "dst:MTE2"),
    ],
)
def test_pipes_and_own_flags(call, arch, steps):
    words = [
        f"{each.field}:{each.pipe.name}" if isinstance(each, Access) else f"{each.src.name}>{each.dst.name}"
        for each in effects(call, arch)
        if isinstance(each, Access | UseFlag)
    ]
    assert words == steps.split()


@pytest.mark.parametrize(
    ("call", "extents"),
    [
        (f"tcmps {F} f32 8x32xui8", [Part.VALID, Rectangle(0, 0, 8, 8)]),
        (f"tcolexpand {F} {F}", [Rectangle(0, 0, 1, 64), Part.VALID]),
        (f"trowprod {F} {F}=1x8 {COLUMN}", [Part.VALID, Part.WHOLE, Part.WHOLE, Rectangle(0, 0, 8, 1)]),
        (f"texpands f32 {F}=1x8@mat", [Part.WHOLE]),
    ],
)
def test_bytes_touched(call, extents):
    assert [each.extent for each in effects(call, "a3") if isinstance(each, Access)] == extents


def test_a_print_reads_between_two_barriers_on_every_pipe():
    before, read, after = effects(f"tprint {F}", "a3")
    assert (before, read.pipe, after) == (DRAIN, Pipe.S, DRAIN)
