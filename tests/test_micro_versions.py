"""What versions after the baseline changed in the scalar ops, the micro-ops and VMI."""

# ruff: noqa: E501

from contextlib import nullcontext

import numpy as np
import pytest
from executor import snippets

import ptodialect as pto
from commands import run
from ptodialect import ops

TYPES = """\
!r = !pto.vreg<64xf32>
!h = !pto.vreg<128xf16>
!v = !pto.vmi.vreg<64xi32>
!f = !pto.vmi.vreg<64xf32>
!half = !pto.vmi.vreg<64xui16>
!bytes = !pto.vmi.vreg<64xi8>
!m = !pto.vmi.mask<64xpred>
!p = !pto.ptr<i32, ub>
"""
ARGUMENTS = (
    "%s: i32, %b: i8, %x: f32, %y: f16, %bf: bf16, %pair: vector<2xf32>, %yes: i1, %n: i64, %i: index, %st: i16, %p: !p, "
    "%r: !r, %h: !h, %m32: !pto.mask<b32>, %m16: !pto.mask<b16>, %v: !v, %f: !f, %g: !f, %half: !half, %m: !m, "
    "%l0a: !pto.ptr<f16, l0a>, %l0b: !pto.ptr<f16, l0b>, %l0c: !pto.ptr<f32, l0c>"
)
PRECISE = "{precisionType = #pto<div_precision precision_0ulp_ftz_true>}"
HIGH = "{precisionType = #pto<div_precision high_precision>}"
HALF_DIVISION = f"%q = pto.vdiv %h, %h, %m16 {HIGH} : !h, !h, !pto.mask<b16> -> !h"
ZERO = "%z = arith.constant 0 : i16\n"


def kernel(body, *, simt=False):
    return f"{TYPES}func.func @k({ARGUMENTS}){' attributes {pto.simt_entry}' * simt} {{\n{body}\nreturn\n}}\n"


def found(body, ptoas=None, *, simt=False):
    try:
        return pto.verify(pto.parse(kernel(body, simt=simt), ptoas=ptoas, arch="a5"), "ops")
    except pto.Error as refusal:
        return list(refusal.diagnostics)


def mad(options="", types=""):
    return f"pto.mad %l0a, %l0b, %l0c, %n, %n, %n {options} : !pto.ptr<f16, l0a>, !pto.ptr<f16, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64{types}"


@pytest.mark.parametrize(
    "body",
    [
        f"%q = pto.divf %x, %x {PRECISE} : f32",
        "%q = pto.redux_maxi %s unsigned : i32 -> i32",
        "%q = pto.vexpdif %r, %r, %m32 : !r, !r, !pto.mask<b32> -> !r",
        mad("unit_flag_value(%s) acc_init(%yes) sat", ", i32, i1"),
        "%q, %c = pto.vmi.vsubc %v, %v, %m : !v, !v, !m -> !v, !m",
        "%lo, %hi = pto.vmi.vunzip %f : !f -> !half, !half",
        "%q = pto.vmi.xori %v, %v, %m : !v, !v, !m -> !v",
        "%q = pto.vmi.vload %p[%i], %st : !p -> !v",
        "%q = pto.vmi.stride_load %p[%i], %st, %m : !p, i16, !m -> !v",
        "pto.vmi.vstore %v, %p[%i], %st, %m : !v, !p, !m",
    ],
)
def test_a_newer_form_is_read_back_and_the_baseline_lacks_it(body):
    assert found(body) == found(body, "0.70") == []
    assert {(d.code, d.severity) for d in found(body, "0.60")} == {("ptoas-version", "error")}
    module = pto.parse(kernel(body), arch="a5")
    text = pto.to_mlir(module)
    assert '"pto.' not in text
    for again in pto.parse(pto.to_mlir(module, generic=True)), pto.from_python(pto.to_python(module)):
        assert pto.to_mlir(again).split("func.func")[1] == text.split("func.func")[1]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%q = pto.addi %s, %s {signedness = #pto.signedness<signed>} : i32", "signedness"),
        ("%q = pto.divi %s, %s signed {overflowFlags = #pto.overflow<nsw>} : i32", "overflowFlags"),
        ("%q = pto.absf %x {fastmath = #pto.fastmath<nnan>} : f32", "fastmath"),
        ("%q = pto.redux_addf %x {roundingmode = 1 : i32} : f32 -> f32", "roundingmode"),
        (f"%q = pto.divf %y, %y {PRECISE} : f16", "f32"),
        (f"%q = pto.divf %x, %x fastmath<arcp> {PRECISE} : f32", "fastmath"),
        ("%q = pto.ftoi %x signed round(z) : f32 -> i32", "sat"),
        ("%q = pto.ftoi %y signed sat : f16 -> i64", "i32"),
        ("%q = pto.itof %b signed round(r) : i8 -> f32", "src"),
        ("%q = pto.ftof %x round(o) : f32 -> bf16", "rounding"),
        ("%q = pto.ftof %pair : vector<2xf32> -> !pto.hif8x2", "rounding"),
        ("%q = pto.divf %x, %x {precisionType = #pto<div_precision diff_compensation>} : f32", "precision"),
        (HALF_DIVISION, "f32"),
        (HALF_DIVISION.replace(HIGH, PRECISE), "f32"),
        ("%q = pto.vexpdif %h, %h, %m16 : !h, !h, !pto.mask<b16> -> !r", "part"),
        (mad("bias_init(%yes)", ", i1"), "bias_init_value"),
        (mad("unit_flag_value(%s) unit_flag(check_only)", ", i32"), "unit_flag_mode"),
        (mad("disable_gemv_value(%yes) disable_gemv", ", i1"), "disable_gemv"),
        ("%lo, %hi = pto.vmi.vunzip %f : !f -> !v, !v", "bits"),
        ("%q = pto.shuffle_up %s, %s {width = 8 : i32} : i32, i32 -> i32", "not yet read"),
        ('pto.vmi.vstore %v, %v, %p[%i] {dist_mode = "intlv"} : !v, !v, !p', "not yet read"),
        (
            "%c = pto.castptr %p : !p -> !pto.ptr<i8, ub>\n%q = pto.vmi.vgather %c, %half, %m : !pto.ptr<i8, ub>, !half, !m -> !half",
            "element type",
        ),
        ("pto.ub.vgather %p, %p", "not yet read"),
        ("pto.vtranspose %p, %p : !p, !p", "not yet read"),
        ("%q = pto.load %p[%s] : !pto.ptr<f32, ub>, i32 -> f32", "any type but index"),
        ("%q = pto.addptr %p, %s : !pto.ptr<f32, ub>, i32 -> !p", "any type but index"),
        ("pto.store %x, %p[%s] : !pto.ptr<f32, ub>, i32, f32", "any type but index"),
    ],
)
def test_what_newer_versions_refuse(body, complaint):
    (error,) = found(body, "0.70", simt=True)
    assert error.severity == "error"
    assert complaint in error.message


@pytest.mark.parametrize(
    ("body", "ptoas"),
    [
        ("%q = pto.itof %b signed : i8 -> f32", None),
        ("%q = pto.ftof %pair round(h) : vector<2xf32> -> !pto.hif8x2", None),
        ("%q = pto.absf %x {fastmath = 1} : f32 -> f32", None),
        (HALF_DIVISION, None),
        ("%q = pto.pow %bf, %bf : bf16, bf16 -> bf16", "0.64"),
        ('pto.vmi.vstore %v, %p[%i] {pmode = "merge"} : !v, !p', "0.70"),
    ],
)
def test_what_is_accepted(body, ptoas):
    assert found(body, ptoas, simt=True) == []


@pytest.mark.parametrize(
    "body",
    [
        '%q = pto.vmi.vload %p[%i] {pmode = "merge"} : !p -> !v',
        '%q = pto.vmi.vload %p[%i] {dist_mode = "brc"} : !p -> !v',
        "%w = pto.vmi.vbrc %b : i8 -> !bytes\n%q = pto.vmi.vmula %w, %w, %w : !bytes, !bytes, !bytes -> !bytes",
    ],
)
def test_what_only_a_fork_dropped_draws_a_warning(body):
    assert found(body) == []
    assert [(d.code, d.severity) for d in found(body, "0.70")] == [("ptoas-version", "warning")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%q = pto.fmax %x, %x : f32, f32 -> f32", "%q = pto.maxf %x, %x : f32"),
        ("%q = pto.convert %x round(z) sat unsigned : f32 -> i32", "%q = pto.ftoi %x unsigned round(z) sat : f32 -> i32"),
        ("%q = pto.convert %s round(a) nosat signed : i32 -> f16", "%q = pto.itof %s signed round(a) nosat : i32 -> f16"),
        ("%q = pto.convert %x round(o) sat : f32 -> f16", "%q = pto.ftof %x round(o) sat : f32 -> f16"),
        ("%q = pto.redux_add %s signed : i32 -> i32", "%q = pto.redux_addi %s : i32 -> i32"),
        ("%q = pto.redux_min %s unsigned : i32 -> i32", "%q = pto.redux_mini %s unsigned : i32 -> i32"),
        ("%q = pto.redux_max %y : f16 -> f16", "%q = pto.redux_maxf %y : f16 -> f16"),
        ("%q = pto.atomic_cas %p, %s, %s l2cache(nmlv) signed : !p, i32 -> i32", "%q = pto.atomic_cas %p, %s, %s l2cache(nmlv) : !p, i32 -> i32"),
        (
            '%q = "pto.atomic_or"(%p, %s) <{signedness = #pto.signedness<signed>}> : (!p, i32) -> i32',
            '%q = "pto.atomic_or"(%p, %s) : (!p, i32) -> i32',
        ),
        ("%q = pto.vmi.shrui %v, %v : !v, !v -> !v", "%q = pto.vmi.vshr %v, %v : !v, !v -> !v"),
        ("%q = pto.vmi.fma %f, %f, %g : !f, !f, !f -> !f", "%q = pto.vmi.vmula %g, %f, %f : !f, !f, !f -> !f"),
        (ZERO + "%q = pto.vmi.vload %p[%i], %st, %z : !p -> !v", ZERO + "%q = pto.vmi.vload %p[%i], %st : !p -> !v"),
        (
            ZERO + "pto.vmi.stride_store %v, %p[%i], %st, %z, %m : !v, !p, i16, i16, !m",
            ZERO + "pto.vmi.stride_store %v, %p[%i], %st, %m : !v, !p, i16, !m",
        ),
    ],
)  # fmt: skip
def test_fix_writes_the_successor(old, new):
    assert found(old, simt=True) == []
    options = "--verify", "--fix", "--checks", "ops", "--ptoas-version", "0.70", "-"
    assert run("pto-opt", *options, stdin=kernel(old, simt=True)) == (0, kernel(new, simt=True), "")


@pytest.mark.parametrize(
    "old",
    [
        "%q = pto.convert %x round(z) sat signed : f32 -> i32",
        "%q = pto.vmi.vload %p[%i], %st, %st : !p -> !v",
    ],
)
def test_a_dropped_form_with_no_equal_has_no_fix(old):
    (error,) = found(old, "0.70")
    assert (error.code, error.severity, error.edits) == ("ptoas-version", "error", ())


@pytest.mark.parametrize(
    ("body", "ptoas", "sizes"),
    [
        (mad(), None, None),
        (mad(), "0.70", "1, 1, 1, 1, 1, 1, 0, 0, 0, 0>"),
        ("pto.vmi.vstore %v, %p[%i], %m : !v, !p, !m", None, "1, 1, 1, 0, 0, 0, 1>"),
        ("pto.vmi.vstore %v, %p[%i], %m : !v, !p, !m", "0.70", "1, 1, 1, 0, 0, 1>"),
    ],
)
def test_the_generic_form_has_the_segments_of_its_version(body, ptoas, sizes):
    module = pto.parse(kernel(body), ptoas=ptoas)
    generic = pto.to_mlir(module, generic=True)
    assert f"array<i32: {sizes}" in generic if sizes else "operandSegmentSizes" not in generic
    assert pto.to_mlir(pto.parse(generic), generic=True) == generic


def test_a_field_that_became_optional_keeps_its_place_in_a_call():
    module = pto.parse(kernel(""))
    function = module.body.block.first_op
    given = {argument.name_hint: ops.Value(argument) for argument in function.args}
    p, i, st, m, v, r, m32 = map(given.get, ("p", "i", "st", "m", "v", "r", "m32"))
    with ops.before(function.body.block.last_op):
        ops.vmi_stride_store(v, p, i, st, st, m)
        ops.vexpdif(r, r, m32, "ODD")
    assert "%st, %st, %m :" in pto.to_mlir(module)
    assert '%m32, "ODD"' in pto.to_mlir(module)


SCALARS = """func.func @k(%a: i32, %b: i32, %h: f16) -> i32 {
  %minus = pto.negi %a : i32
  %size = pto.absi %minus unsigned : i32
  %brain = pto.ftof %h : f16 -> bf16
  %q = pto.divi %size, %b signed : i32
  return %q : i32
}"""


def test_a_trace_shows_the_ops_as_they_were_written():
    module, steps = pto.parse(SCALARS), []
    pto.run(module, "k", [6, 2, 1.5], trace=steps.append)
    assert [step.op for step in steps] == list(module.body.block.first_op.body.ops)[:-1]
    assert [
        [(v.name, v.field, float(v.array)) for v in (*step.operands, *step.results)] for step in steps[:3]
    ] == [
        [("%a", "value", 6), ("%minus", "result", -6)],
        [("%minus", "value", -6), ("%size", "result", -6)],
        [("%h", "src", 1.5), ("%brain", "dst", 1.5)],
    ]


def test_a_failure_names_the_op_as_it_was_written():
    with pytest.raises(pto.Error, match=r"5:8: error: pto\.divi: "):
        pto.run(pto.parse(SCALARS), "k", [6, 0, np.float16(1)])


def test_a_mixed_kernel_with_the_newer_scalar_ops_is_split():
    text = """func.func @k(%p: !pto.ptr<i32>, %view: !pto.partition_tensor_view<16x16xf16>) {
      %i = pto.constant 0 : index
      %n = pto.load %p[%i] : !pto.ptr<i32> -> i32
      %some = pto.cmpi gt %n, %n signed : i32
      %mat = pto.alloc_tile : !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
      %vec = pto.alloc_tile : !pto.tile_buf<vec, 16x16xf16>
      scf.if %some {
        pto.tload ins(%view : !pto.partition_tensor_view<16x16xf16>) outs(%mat : !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>)
        pto.tload ins(%view : !pto.partition_tensor_view<16x16xf16>) outs(%vec : !pto.tile_buf<vec, 16x16xf16>)
      }
      return
    }"""
    status, output, _ = run("pto-opt", "-p", "pto-split-mixed-kernel", "-", stdin=text)
    assert (status, output.count("pto.tload"), output.count("scf.if %some")) == (0, 2, 2)


@pytest.mark.parametrize(
    ("switch", "codes", "races"),
    [
        ("%i2", [], False),
        ("%i0", ["pipe-race"], True),
        ("%either", [], False),
        ("%on", ["not-checked"], False),
        ("%off", ["not-checked"], True),
    ],
)
def test_a_unit_flag_that_may_be_off_vouches_for_nothing(switch, codes, races):
    types = {"l0a": "!pto.ptr<f16, l0a>", "l0b": "!pto.ptr<f16, l0b>", "l0c": "!pto.ptr<f32, l0c>"}
    types["l1"] = "!pto.ptr<f32, l1>"

    def product(*between):
        return snippets.kernel(
            "on:i32 off:i32 yes:i1",
            "%either = arith.select %yes, %i2, %i3 : i32",
            *(f"%{name} = pto.castptr %a0 : i64 -> {type}" for name, type in types.items()),
            mad().replace("%n", "%a16"),
            snippets.flag("M", "FIX"),
            f"pto.mte_l0c_l1 %l0c, %l1, %a16, %a16, %a16, %a16, nz2nd : {types['l0c']}, {types['l1']}{', i64' * 4}",
            *between,
            mad(f"unit_flag_value({switch})", ", i32").replace("%n", "%a16"),
            "pto.barrier <PIPE_ALL>",
            arch="a5",
        )

    def of_order(diagnostics):
        return [each.code for each in diagnostics if each.code in ("pipe-race", "not-checked")]

    assert of_order(pto.verify(product())) == codes
    assert of_order(pto.verify(product(snippets.flag("FIX", "M")))) == []
    with pytest.raises(pto.Error, match="pipe-race") if races else nullcontext():
        pto.run(product(), "k", [2, 0, True], sanitize=True)
