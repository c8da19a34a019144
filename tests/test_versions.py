"""Older and newer versions of ptoas: which one a file is for, what is refused, and what `--fix` writes."""

# ruff: noqa: E501

import warnings

import numpy as np
import pytest

import ptodialect as pto
from commands import run

TYPES = """\
!t = !pto.tile_buf<vec, 16x64xf32>
!p = !pto.partition_tensor_view<16x64xf32>
!acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!mat = !pto.tile_buf<mat, 16x32xi8, blayout=col_major, slayout=row_major>
!fp = !pto.tile_buf<scaling, 1x32xui64>
!bytes = !pto.partition_tensor_view<16x32xi8>
!ids = !pto.tile_buf<vec, 1x16xi32>
!pad = !pto.tile_buf<vec, 16x64xf32, pad=1>
"""
ARGUMENTS = (
    "%x: !pto.ptr<f32>, %v: !p, %a: !t, %b: !t, %i: index, %n: i64, %s: i32, %f: f32, %acc: !acc, %mat: !mat, "
    "%fp: !fp, %bytes: !bytes, %ids: !ids, %pad: !pad, %l1: !pto.ptr<f16, l1>, %l0: !pto.ptr<f16, l0a>"
)
LOAD_SCALAR = "%r = pto.load_scalar %x[%i] : !pto.ptr<f32> -> f32"
BYPASS = "pto.tload ins(%v : !p) outs(%a : !t) {cache_policy = #pto.load_cache_policy<l2_bypass>}"
OFFSET = f"{BYPASS} offset = %n : i64"
ADD = "%sum = pto.addi %s, %s : i32"
CONV_TILE = "%c = pto.alloc_tile : !pto.conv_tile_buf<mat, 1x1x4x4x16xf16>"
NESTED = "%w = pto.partition_view %v, offsets = [%i, %i], sizes = [%i, %i] : !p -> !pto.partition_tensor_view<?x?xf32>"


def kernel(body, arguments=ARGUMENTS):
    return f"{TYPES}func.func @k({arguments}) {{\n{body}\nreturn\n}}\n"


def found(body, ptoas=None):
    try:
        return pto.verify(pto.parse(kernel(body), ptoas=ptoas), "ops")
    except pto.Error as refusal:
        return list(refusal.diagnostics)


@pytest.mark.parametrize(
    ("body", "ptoas", "severity"),
    [
        (LOAD_SCALAR, "0.63", None),
        (LOAD_SCALAR, "0.64", "error"),
        (LOAD_SCALAR, "v0.99.1", "error"),
        (BYPASS, None, None),
        (BYPASS, "0.60", "error"),
        (OFFSET, "0.63", "error"),
        (f"{BYPASS}\n{LOAD_SCALAR}", None, None),
        (f"{OFFSET}\n{LOAD_SCALAR}", None, "error"),
        (f"{ADD}\n{LOAD_SCALAR}", None, "warning"),
        (ADD, "0.60", "error"),
        (ADD, "0.63", "warning"),
        (ADD, "0.64", None),
        (NESTED, None, "error"),
        (NESTED, "0.68", None),
        (f"{NESTED}\n{ADD}", None, None),
        ("%r = pto.absf %f : f32", "0.60", "error"),
        ("%r = pto.fmax %f, %f : f32, f32 -> f32", "0.70", "error"),
        (CONV_TILE, None, None),
        (f"{CONV_TILE}\n{CONV_TILE.replace('%c', '%d')}", "0.60", "error"),
        (CONV_TILE, "0.65", "warning"),
        (CONV_TILE, "0.68", None),
        (f"{CONV_TILE}\n{LOAD_SCALAR}", None, "warning"),
        (f"{CONV_TILE}\n{NESTED}", None, None),
        (
            "%w = pto.make_tensor_view %x, shape = [%i], strides = [%i] : !pto.tensor_view<?xf32, #pto.layout<nd>>",
            "0.60",
            "error",
        ),
    ],
)
def test_a_form_needs_a_version_that_has_it(body, ptoas, severity):
    assert [(d.code, d.severity) for d in found(body, ptoas)] == [("ptoas-version", severity)] * bool(
        severity
    )


def test_a_newer_type_counts_as_a_parameter_too():
    text = kernel("", "%c: !pto.conv_tile_buf<mat, 1x1x4x4x16xf16>")
    assert [len(pto.verify(pto.parse(text, ptoas=ptoas), "ops")) for ptoas in ("0.60", None)] == [1, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("!pto.conv_tile_buf<vec, 1x1x4x4x16xf16>", "lives in mat"),
        ("!pto.conv_tile_buf<mat, 1x4x4x16xf16>", "has 5 positive extents"),
        ("!pto.conv_tile_buf<mat, 1x?x4x4x16xf16>", "has 5 positive extents"),
        ("!pto.conv_tile_buf<mat, 1x1x4x4x8xf16>", "must end in 16"),
        ("!pto.conv_tile_buf<mat, 1x1x4x4x16xi1>", "do not fill a block"),
        ("!pto.conv_tile_buf<mat, 1x1x8x16xf16, layout=#pto.conv_layout<fractal_z>>", "must end in 16x16"),
        ("!pto.conv_tile_buf<mat, 1x4x4x16xf16, layout=#pto.conv_layout<nhwc>>", "nhwc is for views"),
        ("!pto.conv_tile_buf<mat, 1x1x4x4x16xf16, layout=#pto.layout<nd>>", "expected a layout"),
        ("!pto.conv_tile_buf<mat, 1x1x4x4x16xf16, valid_shape=1x1x5x4x16>", "is no part of"),
        ("!pto.conv_tile_buf<mat, 1x1x4x4x16xf16, buffer_size=255>", "buffer_size must hold"),
        ("!pto.tensor_view<4xf32, 3>", "expected a layout"),
        ("#pto.conv_tile_config<stride_h=256>", "between 0 and 255"),
        ("#pto.conv_tile_config<pad_list=1x?x1x1>", "four numbers"),
        ('#pto.conv_tile_config<pad_value="0">', "an integer or a float"),
        ("#pto.conv_tile_config<fmap_hh=1>", "did you mean 'fmap_h'"),
    ],
)
def test_a_malformed_convolution_type_is_refused(text, words):
    with pytest.raises(pto.Error, match=words):
        pto.parse(f"module attributes {{my.note = {text}}} {{}}")


def test_a_window_past_a_constant_shape_is_refused_since_061():
    body = """%c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %all = pto.make_tensor_view %x, shape = [%c8], strides = [%c1] : !pto.tensor_view<?xf32>
    %w = pto.partition_view %all, offsets = [%c1], sizes = [%c8] : !pto.tensor_view<?xf32>"""
    assert (found(body), [d.severity for d in found(body, "0.61")]) == ([], ["error"])


def test_an_unknown_op_may_be_newer_than_the_tables():
    for ptoas, is_said in (("0.70", False), ("0.74", True)):
        (unknown,) = found("pto.tnew", ptoas)
        assert any("newer than the tables" in note.message for note in unknown.notes) is is_said


@pytest.mark.parametrize("ptoas", ["0.59", "latest", 0.7])
def test_a_version_that_is_not_known_is_refused(ptoas):
    with pytest.raises(ValueError, match="version of ptoas"):
        pto.parse("", ptoas=ptoas)


@pytest.mark.parametrize(
    ("old", "new", "ptoas"),
    [
        (
            "%w = pto.make_tensor_view %x, shape = [%i] // ] strides\n strides = [%i] : !pto.tensor_view<?xf32>",
            "%w = pto.make_tensor_view %x, shape = [%i], // ] strides\n strides = [%i] : !pto.tensor_view<?xf32>",
            "0.60",
        ),
        (
            "%w = pto.subset %a[%i, %i] sizes [8, 64] : !t",
            "%w = pto.subview %a[%i, %i] sizes [8, 64] : !t",
            "0.60",
        ),
        (
            "pto.mte_l1_l0a %l1, %l0, %n, %n : !pto.ptr<f16, l1>, !pto.ptr<f16, l0a>, i64, i64",
            "%start_10_1 = arith.constant 0 : i64\npto.mte_l1_l0a %l1, %l0, %n, %n, %start_10_1, %start_10_1 "
            ": !pto.ptr<f16, l1>, !pto.ptr<f16, l0a>, i64, i64, i64, i64",
            "0.60",
        ),
        (
            "pto.tci ins(%s {descending = true} : i32) outs(%ids : !ids)",
            "pto.tci ins(%s : i32) outs(%ids : !ids) {descending = true}",
            "0.60",
        ),
        (
            "pto.mgather ins(%v, %ids : !p, !ids) outs(%a : !t)",
            "pto.mgather ins(%v, %ids : !p, !ids) outs(%a : !t) {coalesce = #pto<coalesce row>}",
            "0.60",
        ),
        (
            "pto.tlog ins(%a : !t) outs(%b : !t) {precision_mode = #pto<precision_mode HIGH_PRECISION>}",
            "pto.tlog ins(%a : !t) outs(%b : !t) {precisionType = #pto<log_precision high_precision>}",
            "0.60",
        ),
        (
            "pto.tgather ins(%a, {maskPattern = #pto.mask_pattern<P1111>} : !t) outs(%b : !t)",
            'pto.tgather ins(%a, {maskPattern = #pto.mask_pattern<P1111>} : !t, "row") outs(%b : !t)',
            "0.60",
        ),
        (
            "pto.tstore_fp ins(%acc, %fp : !acc, !fp) outs(%bytes : !bytes)",
            "pto.tstore ins(%acc : !acc fp %fp : !fp) outs(%bytes : !bytes)",
            "0.60",
        ),
        (
            "pto.tmov.fp ins(%acc, %fp : !acc, !fp) outs(%mat : !mat)",
            "pto.tmov ins(%acc : !acc, %fp : !fp) outs(%mat : !mat)",
            "0.60",
        ),
        *(
            (
                f"pto.{name}_fp ins(%acc, %fp, %i, %i : !acc, !fp, index, index) outs(%mat : !mat)",
                f"pto.{name} ins(%acc, %i, %i : !acc, index, index fp %fp : !fp) outs(%mat : !mat)",
                "0.60",
            )
            for name in ("textract", "tinsert")
        ),
        (
            "pto.tfillpad_inplace ins(%pad : !pad) outs(%pad : !pad)",
            "pto.tfillpad ins(%pad : !pad) outs(%pad : !pad)",
            "0.60",
        ),
        (
            "pto.store_scalar %f, %x[%i] {my.note = 1 : i32} : <f32>, f32",
            "pto.store %f, %x[%i] {my.note = 1 : i32} : !pto.ptr<f32>, f32",
            "0.64",
        ),
        (
            '%r = "pto.load_scalar"(%x, %i) : (!pto.ptr<f32>, index) -> f32',
            '%r = "pto.load"(%x, %i) : (!pto.ptr<f32>, index) -> f32',
            "0.64",
        ),
        ("%r = pto.inttoptr %n : i64 -> <f32>", "%r = pto.castptr %n : i64 -> !pto.ptr<f32>", "0.68"),
        ("%r = pto.absf %f : f32 -> f32", "%r = pto.absf %f : f32", "0.68"),
    ],
)
def test_fix_writes_the_new_spelling(old, new, ptoas):
    assert any("left ptoas" in d.message or "old spelling" in d.message for d in found(old, ptoas))
    for text in (old, new):
        options = "--verify", "--fix", "--checks", "ops", "--ptoas-version", ptoas
        assert run("pto-opt", *options, "-", stdin=kernel(text)) == (0, kernel(new), "")


@pytest.mark.parametrize(
    "old",
    [
        "pto.tfillpad_inplace ins(%a : !t) outs(%pad : !pad)",
        "pto.tstore_fp ins(%acc, // the scale\n %fp : !acc, !fp) outs(%bytes : !bytes)",
        "pto.tpack ins(%a : !t) outs(%b : !t)",
    ],
)
def test_no_fix_changes_a_result_or_drops_a_comment(old):
    (refusal,) = found(old)
    assert (refusal.code, refusal.edits) == ("old-spelling", ())


def test_a_zero_is_reused_only_where_it_is_in_scope():
    load = "pto.mte_l1_l0a %l1, %l0, %n, %n : !pto.ptr<f16, l1>, !pto.ptr<f16, l0a>, i64, i64"
    body = f"scf.for %j = %i to %i step %i {{\n%zero = arith.constant 0 : i64\n{load}\n}}\n{load}"
    status, out, _ = run("pto-opt", "--verify", "--fix", "--checks", "ops", "-", stdin=kernel(body))
    assert (status, out.count("%zero, %zero"), out.count("arith.constant")) == (0, 1, 2)


def test_the_generic_form_of_tload_suits_the_version():
    texts = [pto.to_mlir(pto.parse(kernel(BYPASS), ptoas=ptoas), generic=True) for ptoas in ("0.63", "0.64")]
    assert ["array<i32: 1, 1, 0, 0, 0, 0>" in texts[0], "array<i32: 1, 1, 0, 0, 0, 0, 0>" in texts[1]] == [
        True
    ] * 2
    assert [pto.verify(pto.parse(text), "ops") for text in texts] == [[], []]


def on_rows(statement, source="i32", result="i32"):
    """A kernel that loads the two rows of %x into %a and %b, and stores %c and %d as those of %y."""
    lines = [f"%k{n} = arith.constant {n} : index" for n in (0, 1, 2, 16)]
    for pointer, element, tiles in (("x", source, "ab"), ("y", result, "cd")):
        view, row = (
            f"!pto.{kind}<{rows}x16x{element}>"
            for kind, rows in (("tensor_view", 2), ("partition_tensor_view", 1))
        )
        lines.append(
            f"%{pointer}s = pto.make_tensor_view %{pointer}, shape = [%k2, %k16], strides = [%k16, %k1] : {view}"
        )
        for number, tile in enumerate(tiles):
            type = f"!pto.tile_buf<vec, 1x16x{element}>"
            lines += [
                f"%{tile} = pto.alloc_tile : {type}",
                f"%{tile}s = pto.partition_view %{pointer}s, offsets = [%k{number}, %k0], sizes = [%k1, %k16] : {view}",
            ]
            lines += [f"pto.tload ins(%{tile}s : {row}) outs(%{tile} : {type})"] * (pointer == "x")
    lines += [statement, *(f"pto.tstore ins(%{tile} : !to) outs(%{tile}s : {row})" for tile in "cd")]
    types = f"!from = !pto.tile_buf<vec, 1x16x{source}>\n!to = {type}\n"
    return types + kernel("\n".join(lines), f"%x: !pto.ptr<{source}>, %y: !pto.ptr<{result}>")


CONVERT = "pto.tcvt ins(%a : !from) outs(%c : !to)\npto.tcvt ins(%b : !from) outs(%d : !to)"


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize(
    ("ptoas", "value", "expected", "warns"),
    [(None, 70000, 4464, 2), (None, 7, 7, 0), ("0.62", 70000, 4464, 0), ("0.63", 70000, 32767, 0)],
)
def test_the_version_decides_whether_a_conversion_saturates(ptoas, value, expected, warns, sanitize):
    module = pto.parse(on_rows(CONVERT, result="i16"), ptoas=ptoas)
    assert "satmode" not in pto.to_mlir(module) and "sat_mode=None" in pto.to_python(module)
    out = np.zeros(32, np.int16)
    with warnings.catch_warnings(record=True, action="always") as issued:
        pto.run(
            pto.from_python(pto.to_python(module)),
            "k",
            [np.full(32, value, np.int32), out],
            sanitize=sanitize,
        )
    assert (set(out), ["name its version" in str(w.message) for w in issued]) == ({expected}, [True] * warns)


STORED_CONVERSION = """\
from ptodialect import ops

vec_16x64_f32 = ops.tile_buf(ops.Space.VEC, (16, 64), ops.f32)
vec_16x64_i16 = ops.tile_buf(ops.Space.VEC, (16, 64), ops.i16)

with ops.module() as module, ops.func("k", [vec_16x64_f32, vec_16x64_i16]) as k:
    a, b = k.args
    ops.tcvt(a, b)
"""


def test_stored_python_keeps_the_satmode_that_it_did_not_spell():
    """The first release printed this for `satmode = OFF`, which a newer ptoas must not take for ON."""
    executed = {}
    exec(STORED_CONVERSION, executed)
    for module in (pto.from_python(STORED_CONVERSION), executed["module"]):
        assert "satmode = #pto<saturation_mode OFF>" in pto.to_mlir(module)
        assert "sat_mode" not in pto.to_python(module)


@pytest.mark.parametrize(
    ("newer", "warns"),
    [
        ("%alias = pto.get_l2_cache_offset", 2),
        ("%one = pto.constant 1 : i32", 0),
    ],
)
def test_a_form_of_unknown_age_does_not_settle_saturation(newer, warns):
    out, issued = np.zeros(32, np.int16), []
    module = pto.parse(on_rows(f"{newer}\n{CONVERT}", result="i16"))
    pto.run(module, "k", [np.full(32, 70000, np.int32), out], warn=issued.append)
    assert (set(out), ["This run saturates" in each.message for each in issued]) == ({32767}, [True] * warns)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("tinterleave", np.arange(32).reshape(2, 16).T), ("tdeinterleave", np.arange(32).reshape(16, 2).T)],
)
def test_interleaving(name, expected):
    module = pto.parse(on_rows(f"pto.{name} ins(%a, %b : !from, !from) outs(%c, %d : !to, !to)"), "a5")
    out = np.zeros(32, np.int32)
    assert pto.verify(module) == []
    pto.run(module, "k", [np.arange(32, dtype=np.int32), out], sanitize=True)
    assert list(out) == list(expected.flat)


WINDOW = """
%c0 = pto.constant 0 : index
%c1 = pto.constant 1 : index
%c8 = pto.constant 8 : index
%c32 = pto.constant 32 : index
%c16 = pto.addi %c8, %c8 : index
%all = pto.make_tensor_view %x, shape = [%c1, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf32>
%outer = pto.partition_view %all, offsets = [%c0, %c8], sizes = [%c1, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<1x16xf32>
%inner = pto.partition_view %outer, offsets = [%c0, %c8], sizes = [%c1, %c8] : !pto.partition_tensor_view<1x16xf32>
%first = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c1, %c8] : !pto.tensor_view<?x?xf32>
%t = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>
pto.tload ins(%first : !pto.partition_tensor_view<1x8xf32>) outs(%t : !pto.tile_buf<vec, 1x8xf32>) {cache_policy = #pto.load_cache_policy<l2_bypass>} offset = %alias : i64
pto.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
pto.tstore ins(%t : !pto.tile_buf<vec, 1x8xf32>) outs(%inner : !pto.partition_tensor_view<1x8xf32>)
%r = pto.load %x[READ] : !pto.ptr<f32> -> f32
pto.barrier <PIPE_ALL>"""


def test_a_nested_window_adds_up_its_offsets():
    racy, safe = (
        pto.parse(kernel(WINDOW.replace("READ", at), "%x: !pto.ptr<f32>, %alias: i64"))
        for at in ("%c16", "%c8")
    )
    (race,) = pto.verify(racy)
    assert (race.code, race.severity, pto.verify(safe)) == ("pipe-race", "error", [])
    x = np.arange(32, dtype=np.float32)
    pto.run(safe, "k", [x, 0], sanitize=True)
    assert list(x) == [*range(16), *range(8), *range(24, 32)]
    with pytest.raises(pto.Error, match="uncached alias"):
        pto.run(safe, "k", [x, 64])


@pytest.mark.parametrize(
    ("statement", "type", "expected"),
    [
        *(
            (f"{name} %a, %b {sign}: i32", "i32", expected)
            for name, sign, expected in (
                ("addi", "", -5), ("subi", "", -9), ("muli", "", -14), ("shl", "", -28),
                ("and", "", 0), ("or", "", -5), ("xor", "", -5),
                ("divi", "signed", -3), ("divi", "unsigned", 2**31 - 4), ("floordiv", "signed", -4),
                ("floordiv", "unsigned", 2**31 - 4), ("ceildiv", "signed", -3), ("ceildiv", "unsigned", 2**31 - 3),
                ("remi", "signed", -1), ("remi", "unsigned", 1), ("shr", "signed", -2), ("shr", "unsigned", 2**30 - 2),
                ("maxi", "signed", 2), ("maxi", "unsigned", -7), ("mini", "signed", -7), ("mini", "unsigned", 2),
            )
        ),
        *(
            (f"{name} %f, %g : f32", "f32", expected)
            for name, expected in (("addf", -0.5), ("subf", -4.5), ("mulf", -5), ("divf", -1.25), ("remf", -0.5))
        ),
        ("maxf %f, %nan : f32", "f32", -2.5), ("minf %nan, %g : f32", "f32", 2),
        ("maximum %f, %nan : f32", "f32", np.nan), ("minimum %f, %nan : f32", "f32", np.nan),
        ("negi %a : i32", "i32", 7), ("negf %f : f32", "f32", 2.5), ("absf %f : f32", "f32", 2.5),
        ("absi %a signed : i32", "i32", 7), ("absi %a unsigned : i32", "i32", -7),
        ("cmpi lt %a, %b signed : i32", "i1", 1), ("cmpi lt %a, %b unsigned : i32", "i1", 0),
        ("cmpi ne %a, %b unsigned : i32", "i1", 1), ("cmpf lt %f, %g : f32", "i1", 1),
        ("cmpf ne %f, %nan : f32", "i1", 0), ("cmpf une %f, %nan : f32", "i1", 1),
        ("exti %a unsigned : i32 -> i64", "i64", 2**32 - 7), ("trunci %a : i32 -> i8", "i8", -7),
        ("index_cast %a unsigned : i32 -> index", "index", 2**32 - 7), ("ftoi %f signed : f32 -> i32", "i32", -2),
        ("itof %a signed : i32 -> f32", "f32", -7), ("ftof %f : f32 -> f64", "f64", -2.5),
        ("ftof %third round(c) : f32 -> f16", "f16", 1366 / 4096), ("ftof %h : f16 -> bf16", "bf16", 1.5),
        ("select %yes, %a, %b : i32", "i32", -7),
    ],
)  # fmt: skip
def test_a_generic_scalar_op_gives_its_result(statement, type, expected):
    module = pto.parse(f"""func.func @k(%a: i32, %b: i32, %f: f32, %g: f32, %nan: f32, %third: f32, %h: f16) -> {type} {{
      %yes = pto.constant true
      %r = pto.{statement}
      return %r : {type}
    }}""")
    np.testing.assert_equal(float(pto.run(module, "k", [-7, 2, -2.5, 2.0, np.nan, 1 / 3, 1.5])), expected)


def test_an_assertion_stops_the_run():
    module = pto.parse(kernel('pto.assert %ok {message = "too many rows"} : i1', "%ok: i1"))
    pto.run(module, "k", [True])
    with pytest.raises(pto.Error, match="too many rows"):
        pto.run(module, "k", [False])
