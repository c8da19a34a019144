"""What later versions of ptoas added at the tile level: verdicts, round trips and results."""

# ruff: noqa: E501

import numpy as np
import pytest

import ptodialect as pto
from ptodialect.fuzz import difference

TYPES = """\
!t = !pto.tile_buf<vec, 2x16xf32>
!half = !pto.tile_buf<vec, 2x8xf32>
!f16 = !pto.tile_buf<vec, 2x16xf16>
!u = !pto.tile_buf<vec, 2x16xui16>
!ids = !pto.tile_buf<vec, 2x16xi32>
!p = !pto.partition_tensor_view<2x16xf32>
!nz = !pto.tensor_view<?x?x?x?x?xf32>
"""
ARGUMENTS = (
    "%x: !pto.ptr<f32>, %v: !p, %a: !t, %b: !t, %h: !f16, %u: !u, %w: !u, %ids: !ids, %js: !ids, %i: index, %s: i32, "
    "%n: i64, %us: ui16, %f: f32, %pair: vector<2xf16>"
)
NUMBERS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 8, 16, 32, 128))


def kernel(body, arguments=ARGUMENTS, results=""):
    end = "" if results else "return"
    return f"{TYPES}func.func @k({arguments}) {results} {{\n{NUMBERS}\n{body}\n{end}\n}}\n"


def found(text, ptoas=None, arch="a3", checks="ops"):
    try:
        return pto.verify(pto.parse(text, arch, ptoas=ptoas), checks)
    except pto.Error as refusal:
        return list(refusal.diagnostics)


def check_round_trips(module):
    copies = [pto.parse(pto.to_mlir(module, generic)) for generic in (False, True)]
    assert [difference(module, c) for c in (*copies, pto.from_python(pto.to_python(module)))] == [None] * 3


def divide(precision, tile="%a", type="!t"):
    return f"pto.tdiv ins({tile}, {tile} : {type}, {type}) outs({tile} : {type}) {{precisionType = #pto<div_precision {precision}>}}"


NZ = "%all = pto.make_tensor_view %x, shape = [%c1, %c1, %c1, %c16, %c8], strides = [%c128, %c128, %c128, %c8, %c1] {layout = #pto.layout<nz>} : !nz"
NZ_PART = (
    NZ
    + "\n%r = pto.partition_view %all, offsets = [%c0, %c0, %c0, %c0, %c0], sizes = [%c1, %c1, %c1, ROWS, %c8] : !nz"
)
NESTED = """%outer = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c2, %c8] : !p -> !pto.partition_tensor_view<?x?xf32>
%r = pto.partition_view %outer, offsets = [%c0, AT], sizes = [%c2, %c4] : !pto.partition_tensor_view<?x?xf32>"""


@pytest.mark.parametrize(
    ("body", "unnamed", "newest"),
    [
        ("pto.tands ins(%u, %us : !u, ui16) outs(%w : !u)", "error", None),
        ("pto.tors ins(%u, %us : !u, ui16) outs(%w : !u)", "error", None),
        ("%r = pto.tgetval ins(%u, %i : !u, index) outs : ui16", "error", None),
        ("%r = pto.declare_local_array -> !pto.local_array<4xui16>\npto.local_array_set %r[%i], %us : !pto.local_array<4xui16>, ui16", "error", None),
        ("%r = pto.bitcast %f : f32 -> i32", "error", None),
        ("%r = pto.bitcast %pair : vector<2xf16> -> vector<2xi16>", "error", None),
        ("pto.tgather ins(%a, %ids : !t, !ids) outs(%b : !t)", "error", None),
        ("pto.tgather ins(%a, %f : !t, f32) outs(%ids, %js : !ids, !ids)", "error", None),
        ("pto.set_intra_block <PIPE_V>, %s : i32", None, None),
        ("pto.wait_cross_block <PIPE_V>, %n : i64", None, None),
        ("pto.set_intra_block <PIPE_V>, %i", None, "warning"),
        (divide("diff_compensation"), None, None),
        (divide("high_precision"), None, "warning"),
        ('emitc.verbatim "// __pypto_l2_hint_end"', None, None),
        (NZ_PART.replace("ROWS", "%c16"), None, None),
        (NZ_PART.replace("ROWS", "%c8"), None, "error"),
        ("%r = pto.make_tensor_view %x, shape = [%i], strides = [%c1] {layout = #pto.layout<nz>} : !pto.tensor_view<?xf32>", None, "error"),
    ],
)  # fmt: skip
def test_a_form_is_read_for_the_versions_that_have_it(body, unnamed, newest):
    for ptoas, severity in ((None, unnamed), ("0.70", newest)):
        verdicts = [(d.code, d.severity) for d in found(kernel(body), ptoas)]
        assert verdicts == [("ptoas-version", severity)] * bool(severity)
    check_round_trips(pto.parse(kernel(body), ptoas="0.70"))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%r = pto.bitcast %f : f32 -> i16", "32"),
        ("%r = pto.bitcast %pair : vector<2xf16> -> i16", "shape"),
        ("%r = pto.bitcast %a : !t -> i32", "a tile"),
        ("%r = pto.bitcast %f : f32 -> !ids", "result"),
        ("pto.tshls ins(%u, %us : !u, ui16) outs(%w : !u)", "signless"),
        ("pto.tdump ins(%h : !f16) outs(%v : !p)", "dst"),
        (NESTED.replace("AT", "%c8"), "constant shape"),
    ],
)  # fmt: skip
def test_the_newest_version_refuses(body, words):
    (refusal,) = found(kernel(body), "0.70")
    assert refusal.severity == "error" and words in refusal.message


def test_a_refusal_by_a_rule_of_the_baseline_says_so_for_a_later_version():
    text = kernel("pto.tabs ins(%ids : !ids) outs(%js : !ids)")
    said = [any("may have relaxed" in n.message for n in found(text, v)[0].notes) for v in (None, "0.74")]
    assert said == [False, True]


def test_a_default_precision_is_printed_only_for_the_versions_that_spell_it():
    text = kernel("pto.tdivs ins(%a, %f : !t, f32) outs(%b : !t)")
    for ptoas, is_printed in ((None, True), ("0.70", False)):
        module = pto.parse(text, ptoas=ptoas)
        check_round_trips(module)
        assert ["div_precision" in pto.to_mlir(module, generic) for generic in (0, 1)] == [is_printed] * 2
    assert [d.severity for d in found(kernel(divide("default")), "0.70")] == ["warning"]


@pytest.mark.parametrize(
    "statement",
    [
        "%r = pto.addptr %x, %i : <f32, gm>TYPE -> <f32, gm>",
        "%r = pto.load %x[%i] : !pto.ptr<f32, gm>TYPE -> f32",
        "pto.store %f, %x[%i] {my.note = 1 : i32} : !pto.ptr<f32, gm>TYPE, f32",
        "pto.section.simt <<<1, 1, 1>>> {\n    pto.stg %f, %x[%i] l1cache(cache) l2cache(nmfv) : !pto.ptr<f32, gm>TYPE, f32\n  }",
    ],
)
def test_the_type_of_an_offset_is_written_for_the_versions_that_have_it(statement):
    old, new = (statement.replace("TYPE", type) for type in ("", ", index"))
    verdicts = [[d.severity for d in found(kernel(s), v)] for s in (old, new) for v in (None, "0.70", "0.77")]
    assert verdicts == [[], [], ["warning"], [], ["error"], []]
    for written, ptoas, printed in (
        (old, None, old),
        (new, None, new),
        (old, "0.77", new),
        (new, "0.70", old),
    ):
        assert " ".join(printed.split()) in " ".join(
            pto.to_mlir(pto.parse(kernel(written), ptoas=ptoas)).split()
        )


def test_only_the_custom_form_shows_that_an_integer_id_is_meant():
    text = kernel('"pto.set_intra_block"(%s) <{pipe = #pto.pipe<PIPE_V>}> : (i32) -> ()')
    assert ([d.code for d in found(text)], found(text, "0.70")) == (["ptoas-version"], [])
    assert "<PIPE_V>, %i\n" in pto.to_mlir(pto.parse(kernel("pto.set_intra_block <PIPE_V>, %i")))


def test_halves_cannot_be_divided_exactly():
    codes = [d.code for d in found(kernel(divide("precision_0ulp_ftz_true", "%h", "!f16")), checks="all")]
    assert len(codes) == 1 and not found(
        kernel(divide("precision_1ulp_ftz_false", "%h", "!f16")), checks="all"
    )


@pytest.mark.parametrize("sanitize", [False, True])
def test_unsigned_scalars_and_bit_casts_run(sanitize):
    body = """%t = pto.alloc_tile : !u
    %d = pto.alloc_tile : !u
    pto.texpands ins(%all : ui16) outs(%t : !u)
    pto.tands ins(%t, %mask : !u, ui16) outs(%d : !u)
    pto.tors ins(%d, %bit : !u, ui16) outs(%t : !u)
    %r = pto.tgetval ins(%t, %c1 : !u, index) outs : ui16
    %array = pto.declare_local_array -> !pto.local_array<4xui16>
    pto.local_array_set %array[%c1], %r : !pto.local_array<4xui16>, ui16
    %kept = pto.local_array_get %array[%c1] : !pto.local_array<4xui16> -> ui16
    %bits = pto.bitcast %f : f32 -> i32
    return %kept, %bits : ui16, i32"""
    module = pto.parse(
        kernel(body, "%all: ui16, %mask: ui16, %bit: ui16, %f: f32", "-> (ui16, i32)"), ptoas="0.70"
    )
    assert pto.verify(module) == []
    assert tuple(pto.run(module, "k", [0xFFF0, 0x8F0F, 1, -2.0], sanitize=sanitize)) == (0x8F01, -(2**30))


@pytest.mark.parametrize(
    ("statement", "is_safe"),
    [
        ("tinterleave ins(%a, %b : !t, !t) outs(%c, %a : !t, !t)", True),
        ("tinterleave ins(%a, %b : !t, !t) outs(%a, %c : !t, !t)", False),
        ("tdeinterleave ins(%a, %b : !t, !t) outs(%c, %a : !t, !t)", True),
        ("tdeinterleave ins(%a, %b : !t, !t) outs(%b, %c : !t, !t)", False),
        ("tdeinterleave ins(%a, %b : !t, !t) outs(%c, %alias : !t, !t)", False),
    ],
)
def test_interleaving_works_in_place_only_behind_its_reads(statement, is_safe):
    tiles = (
        f"%at_{name} = arith.constant {at} : i64\n%{name} = pto.alloc_tile addr = %at_{name} : !t"
        for name, at in (("a", 0), ("b", 256), ("c", 512), ("alias", 512))
    )
    fills = (f"pto.texpands ins(%f : f32) outs(%{name} : !t)" for name in "ab")
    module = pto.parse(kernel("\n".join((*tiles, *fills, f"pto.{statement}")), "%f: f32"), "a5")
    assert [d.code for d in pto.verify(module)] == ["unsafe-in-place"] * (not is_safe)
    if is_safe:
        pto.run(module, "k", [1.0], sanitize=True)
    else:
        with pytest.raises(pto.Error, match="in place"):
            pto.run(module, "k", [1.0], sanitize=True)


DUMP = """
%in = pto.make_tensor_view %x, shape = [%c2, %c8], strides = [%c8, %c1] : !pto.tensor_view<?x?xf32>
%from = pto.partition_view %in, offsets = [%c0, %c0], sizes = [%c2, %c8] : !pto.tensor_view<?x?xf32>
%out = pto.make_tensor_view %y, shape = [%c1, %c2, %c8], strides = [%c32, STRIDE, %c1] : !pto.tensor_view<?x?x?xi32>
%to = pto.partition_view %out, offsets = [%c0, %c0, %c0], sizes = [%c1, %c2, %c8] : !pto.tensor_view<?x?x?xi32> -> !pto.partition_tensor_view<1xROWSx8xi32>
%t = pto.alloc_tile GIVEN : !pto.tile_buf<vec, 4x16xf32, valid=ROWSx8>
pto.tload ins(%from : !pto.partition_tensor_view<2x8xf32>) outs(%t : !pto.tile_buf<vec, 4x16xf32, valid=ROWSx8>)
pto.barrier <PIPE_ALL>
pto.tdump ins(%t : !pto.tile_buf<vec, 4x16xf32, valid=ROWSx8>) outs(%to : !pto.partition_tensor_view<1xROWSx8xi32>)
"""


def dump(rows="2", stride="%c8", then=""):
    body = (
        DUMP.replace("ROWS", rows)
        .replace("STRIDE", stride)
        .replace("GIVEN", "valid_row = %c2" * (rows == "?"))
    )
    return pto.parse(kernel(body + then + "\npto.barrier <PIPE_ALL>", "%x: !pto.ptr<f32>, %y: !pto.ptr<i32>"))


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize(("rows", "stated"), [("2", 2), ("?", -1)])
def test_a_dump_is_a_header_and_then_the_valid_region(rows, stated, sanitize):
    x, y = np.arange(16, dtype=np.float32), np.full(32, 7, np.int32)
    assert pto.verify(dump(rows)) == []
    pto.run(dump(rows), "k", [x, y], sanitize=sanitize)
    assert (y[:1].tobytes(), list(y[1:16])) == (b"PTD0", [1, 4, 3, 2, 4, 16, stated, 8, 64, *[0] * 6])
    assert list(y[16:].view(np.float32)) == list(x)


def test_a_dump_reaches_past_its_view():
    read = "%c31 = arith.constant 31 : index\n%r = pto.load %y[%c31] : !pto.ptr<i32> -> i32"
    assert [d.code for d in pto.verify(dump(then=read), sync="manual")] == ["pipe-race"]
    assert pto.verify(dump(then=read.replace("constant 31", "constant 32")), sync="manual") == []
    with pytest.raises(pto.Error, match="out-of-bounds"):
        pto.run(dump(), "k", [np.zeros(16, np.float32), np.zeros(31, np.int32)])


def test_a_dump_has_no_gaps():
    (refusal,) = pto.verify(dump(stride="%c16"))
    assert "row stride" in refusal.message


def test_only_a_comment_is_known_to_do_nothing():
    comment, code = (dump(then=f'emitc.verbatim "{text}"') for text in ("// __pypto_l2_hint_end", "f();"))
    arguments = [np.zeros(16, np.float32), np.zeros(32, np.int32)]
    assert (pto.verify(comment), {d.code for d in pto.verify(code)}) == ([], {"not-checked"})
    pto.run(comment, "k", arguments, sanitize=True)
    with pytest.raises(pto.Error, match="more than a comment"):
        pto.run(code, "k", arguments)


PRODUCT = """
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf32, blayout=col_major, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!square = !pto.partition_tensor_view<16x16xf32>
""" + kernel(
    """%all = pto.make_tensor_view %x, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %v = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %m = pto.alloc_tile : !mat
    %l = pto.alloc_tile : !left
    %r = pto.alloc_tile : !right
    %d = pto.alloc_tile : !acc
    pto.tload ins(%v : !square) outs(%m : !mat)
    pto.tmov ins(%m : !mat) outs(%l : !left)
    pto.tmov ins(%m : !mat) outs(%r : !right)
    pto.tmatmul ins(%l, %r : !left, !right) outs(%d : !acc) {tf32_mode = #pto<tf32_mode MODE>}
    pto.tstore ins(%d : !acc) outs(%v : !square)""",
    "%x: !pto.ptr<f32>",
)


@pytest.mark.parametrize(
    ("ptoas", "mode", "factor"),
    [(None, "round_away", 1 + 2**-11), ("0.70", "round_even", 1), ("0.70", "round_away", 1 + 2**-10)],
)
def test_a_product_rounds_to_tf32_for_a_version_that_may(ptoas, mode, factor):
    module = pto.parse(PRODUCT.replace("MODE", mode), "a5", ptoas=ptoas)
    assert [(d.code, d.severity) for d in pto.verify(module)] == [("ptoas-version", "warning")]
    x = np.eye(16, dtype=np.float32) * (1 + 2**-11)
    pto.run(module, "k", [x])
    assert x[0, 0] == factor**2


def test_a_second_binding_of_scales_after_a_product_is_in_doubt():
    types = {
        "l": "left, 16x64xf8E4M3FN, blayout=col_major, slayout=row_major",
        "r": "right, 64x16xf8E4M3FN, slayout=col_major",
        "ls": "scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32",
        "rs": "scaling, 2x16x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32",
        "d": "acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024",
    }
    aliases = "".join(f"!{name} = !pto.tile_buf<{type}>\n" for name, type in types.items())
    bind = "pto.tget_scale_addr ins(%l : !l) outs(%ls : !ls)\n"
    once = bind + "pto.tmatmul.mx ins(%l, %ls, %r, %rs : !l, !ls, !r, !rs) outs(%d : !d)\n"
    for body, ptoas, verdicts in ((once, "0.70", []), (once * 2, None, []), (once * 2, "0.70", ["warning"])):
        text = aliases + kernel(body, ", ".join(f"%{name}: !{name}" for name in types))
        assert [d.severity for d in found(text, ptoas, "a5")] == verdicts


START = "_initialize_pipe {dir_mask = 1, slot_size = 4096, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %ring : i32)"
SCALED_PIPE = f"""
func.func @cube(%scales: !pto.tile_buf<scaling, 1x32xWORD>) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
  %ring = pto.import_reserved_buffer {{name = "ring", peer_func = @vector}} -> i32
  pto.aic{START}
  pto.set_quant_vector(%scales : !pto.tile_buf<scaling, 1x32xWORD>) {{id = 0}}
  return
}}
func.func @vector() attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  %ring = pto.reserve_buffer {{name = "ring", size = 32768, location = #pto.address_space<vec>, auto = true}} -> i32
  pto.aiv{START}
  %tile = pto.tpop_from_aic {{split = 0}} -> !pto.tile_buf<vec, 32x32xf16>
  return
}}"""


def test_the_scales_of_a_pipe_on_a5_went_from_floats_to_words():
    texts = [SCALED_PIPE.replace("WORD", word) for word in ("f32", "ui64")]
    codes = [[d.code for d in found(text, ptoas, "a5")] for text in texts for ptoas in (None, "0.70")]
    assert codes == [[], ["ptoas-version"], ["ptoas-version"], []]


def test_a5_takes_hints_for_its_l2_cache():
    load = "pto.tload ins(%v : !p) outs(%a : !t) {l2_hint = #pto.load_l2_hint<not_alloc_keep>}"
    store = "pto.tstore ins(%a : !t) outs(%v : !p) {l2_hint = #pto.store_l2_hint<normal_persistent>}"
    for body in (load, store):
        check_round_trips(pto.parse(kernel(body), "a5"))
        counts = [len(found(kernel(body), *way)) for way in ((None, "a5"), (None, "a3"), ("0.65", "a5"))]
        assert counts == [0, 1, 1]
    assert "offset" in found(kernel(load + " offset = %n : i64"), arch="a5")[0].message


def test_a_scaled_insertion_was_miscompiled_before_065():
    acc = "!pto.tile_buf<acc, 16x32xi32, blayout=col_major, slayout=row_major, fractal=1024>"
    mat = "!pto.tile_buf<mat, 16x32xf16, blayout=col_major, slayout=row_major>"
    body = f"pto.tinsert ins(%d, %c0, %c0 : {acc}, index, index pre_quant %n : i64) outs(%m : {mat})"
    text = kernel(body, f"%d: {acc}, %m: {mat}, %n: i64")
    assert [[d.severity for d in found(text, v, checks="all")] for v in ("0.64", "0.65")] == [["warning"], []]


PIPE_SPEC = "#pto.bridge_pipe_spec<dirMask = 1, slotSize = 128, slotNum = 4, localSlotNum = 2, flagBase = 0, nosplit = true, consumer = <!t>>"
CUBE_SPEC = "#pto.bridge_cube_spec<accPhase = #pto<acc_phase final>, dst = <<acc, 16x8xf32>>, lhs = #pto.bridge_tile_spec<<left, 16x32xf16>>, rhs = <<right, 32x8xf16>>>"
BRIDGE = f"""{TYPES}
pto.bridge.instance @pop <pipe_pop> core <vector> {{spec = {PIPE_SPEC}}}
pto.bridge.instance @product #pto.bridge_entry<cube_tmatmul> core <cube> {{spec = {CUBE_SPEC}}}
func.func @k(%at: i32, %text: !llvm.ptr<1>, %f: f32) {{
  %pipe = pto.bridge.object.create <pipe_init>(%at : i32) {{spec = {PIPE_SPEC}}} -> !pto.pipe
  %slot = pto.bridge.call <pipe_pop>(%pipe : !pto.pipe) {{instance = @pop}} -> i64
  pto.bridge.call <print_f32>(%text, %f : !llvm.ptr<1>, f32)
  %t = pto.alloc_tile : !t
  pto.texpands ins(%f : f32) outs(%t : !t)
  pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}}"""


def test_the_bridge_is_read_and_said_to_be_unchecked():
    module = pto.parse(BRIDGE, "a5")
    check_round_trips(module)
    assert {d.code for d in pto.verify(module)} == {"not-checked"}
    assert {d.code for d in found(BRIDGE, "0.60")} == {"ptoas-version"}
    with pytest.raises(pto.Error, match=r"pto\.bridge\.object\.create"):
        pto.run(module, "k", [0, np.zeros(1, np.int8), 1.0])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("instance = @pop", "instance = @push", "has its instance"),
        ("instance = @pop", "instance = @product", "instance's entry"),
        ("instance = @pop", f"instance = @pop, spec = {PIPE_SPEC.replace('128', '64')}", "instance's spec"),
        ("@product", "@pop", "already defined"),
        ("core <cube>", "core <any>", "core"),
        (f" {{spec = {CUBE_SPEC}}}", "", "spec"),
        (CUBE_SPEC, PIPE_SPEC, "bridge_cube_spec"),
        (" -> i64", " -> i32", "outputs[0]"),
        ("<print_f32>", "<print_i64>", "args[1]"),
        ("<print_f32>", "<print_init>", "args"),
        ("!llvm.ptr<1>", "!llvm.ptr", "global memory"),
        ("create <pipe_init>(%at : i32)", "create <print_init>(%text : !llvm.ptr<1>)", "spec"),
        ("dirMask = 1", "dirMask = 2", "must be in mat"),
        ("slotNum = 4, ", "", "needs slotNum"),
        ("32x8xf16", "16x8xf16", "k by n"),
        ("<acc, 16x8xf32>", "<acc, 16x8xf32, valid=?x8>", "static"),
    ],
)
def test_a_wrong_use_of_the_bridge_is_refused(old, new, words):
    assert words in found(BRIDGE.replace(old, new))[0].message
