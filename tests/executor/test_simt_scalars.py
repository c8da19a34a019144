"""What one thread computes: scalar micro-ops, short vectors, `llvm`, and `arith` on arrays."""

from itertools import product
from math import e, inf, nan, pi

import numpy as np
import pytest
from executor.simt_code import dtype, findings, kernel, mapped, output

import ptodialect as pto
from ptodialect.standard.integers import MEANINGS, PREDICATES

H2, B2, F2 = "vector<2xf16>", "vector<2xbf16>", "vector<2xf32>"
HALVES = [-2.5, -0.5, 0.5, 1.5, 2.5]
TIES = [2049.0, 2051.0, -2049.0, 2048.5]  # Of f16, whose step there is 2.


def convert(how, source, target, values, expected):
    return f"pto.convert %a {how} : {source} -> {target}", (source, target), [values], expected


def same_type(name, type, *columns, words=""):
    *columns, expected = columns
    operands, types = ", ".join(f"%{each}" for each in "abc"[: len(columns)]), [type] * len(columns)
    return f"{name} {operands} {words} : {', '.join(types)} -> {type}", (*types, type), columns, expected


def wide(words, expected):
    return f"pto.mul_i32toi64 %a, %b {words} : i32, i32 -> i64", ("i32", "i32", "i64"), [[-2], [3]], expected


CASES = [
    same_type("pto.absf", H2, [[-1, 2]], [[1, 2]]),
    same_type("pto.exp", "f16", [0, 1, -inf], [1, e, 0]),
    same_type("pto.log", "f32", [1, 0, -1], [0, -inf, nan]),
    same_type("pto.sqrt", H2, [[4, 9]], [[2, 3]]),
    same_type("pto.sin", "f32", [0, pi / 2], [0, 1]),
    same_type("pto.cos", "f32", [0, pi], [1, -1]),
    same_type("pto.ceil", "bf16", HALVES, [-2, 0, 1, 2, 3]),
    same_type("pto.floor", "f16", HALVES, [-3, -1, 0, 1, 2]),
    same_type("pto.rint", "f32", HALVES, [-2, 0, 0, 2, 2]),
    same_type("pto.round", "f32", [*HALVES, 0.49999997], [-3, -1, 1, 2, 3, 0]),
    same_type("pto.pow", "f32", [2, 4], [3, 0.5], [8, 2]),
    same_type("pto.fmax", B2, [[1, nan]], [[2, 3]], [[2, 3]]),
    same_type("pto.fmin", "f32", [1, nan], [2, 3], [1, 3]),
    same_type("pto.fma", "f32", [1 + 2**-12], [1 + 2**-12], [-1], [2**-11 + 2**-24]),
    # The product is a tie, which the addend breaks from beyond a double's precision.
    same_type("pto.fma", "f32", [1 + 2**-12], [1 + 2**-12], [2**-80], [1 + 2**-11 + 2**-23]),
    same_type("pto.mulhi", "i32", [-1, 2**30], [2, 8], [-1, 2], words="signed"),
    same_type("pto.mulhi", "i32", [-1], [2], [1], words="unsigned"),
    same_type("pto.mulhi", "i64", [-1, -(2**63)], [2, -(2**63)], [-1, 2**62], words="signed"),
    same_type("pto.mulhi", "i64", [-1], [-1], [-2], words="unsigned"),
    wide("signed", [-6]),
    wide("unsigned", [(2**32 - 2) * 3]),
    same_type("pto.prmt", "i32", [0x77665544] * 2, [0x33221100] * 2, [0x0527, 0x8F], [0x00552277, 0x77]),
    convert("round(r) nosat", "f32", "f16", TIES, [2048, 2052, -2048, 2048]),
    convert("round(a) nosat", "f32", "f16", TIES, [2050, 2052, -2050, 2048]),
    convert("round(f) nosat", "f32", "f16", TIES, [2048, 2050, -2050, 2048]),
    convert("round(c) nosat", "f32", "f16", TIES, [2050, 2052, -2048, 2050]),
    convert("round(z) nosat", "f32", "f16", TIES, [2048, 2050, -2048, 2048]),
    convert("round(o) nosat", "f32", "f16", TIES, [2050, 2050, -2050, 2050]),
    convert("round(r) nosat", "f32", "f16", [1e6], [inf]),
    convert("round(r) sat", "f32", "f16", [1e6, -inf, nan], [65504, -inf, nan]),
    convert("round(r) nosat", "f16", "bf16", [257, 259], [256, 260]),
    convert("round(z) sat signed", "f32", "i32", [-1.5, 3e9, nan], [-1, 2**31 - 1, 0]),
    convert("round(c) sat unsigned", "f32", "i32", [-5, 1.5, 5e9], [0, 2, -1]),
    convert("round(f) sat signed", "f32", "i64", [-0.5, 2**40], [-1, 2**40]),
    convert("round(r) nosat unsigned", "i32", "f32", [-1], [2**32]),
    convert("round(z) nosat signed", "i64", "f32", [2**40 - 1], [2**40 - 2**16]),
    convert("round(r) sat", F2, "vector<2xf8E4M3FN>", [[17, 1000]], [[16, 448]]),
    convert("round(a) nosat", F2, "!pto.hif8x2", [[0, 1]], [[0, 8]]),
    convert("round(r) nosat", B2, "!pto.f4E2M1x2", [[1, -6]], [0xF2]),
    convert("round(r) nosat", "!pto.f4E2M1x2", B2, [0xF2], [[1, -6]]),
    ("arith.mulf %a, %b : " + H2, (H2, H2, H2), [[[1, 2]], [[3, 4]]], [[3, 8]]),
    (f"llvm.bitcast %a : {H2} to i32", (H2, "i32"), [[[1, 2]]], [0x40003C00]),
    (f"llvm.bitcast %a : i32 to {H2}", ("i32", H2), [[0x40003C00]], [[1, 2]]),
    (f"llvm.extractelement %a[%b : i32] : {F2}", (F2, "i32", "f32"), [[[1, 2], [3, 4]], [1, 0]], [2, 3]),
    (f"llvm.insertelement %b, %a[%i1 : i32] : {F2}", (F2, "f32", F2), [[[1, 2]], [5]], [[1, 5]]),
    ("llvm.lshr %a, %b : i32", ("i32",) * 3, [[-1], [28]], [15]),
    ("llvm.sitofp %a : i32 to f32", ("i32", "f32"), [[-3]], [-3]),
    (
        '%k = llvm.mlir.constant(7 : i32) : i32\n%p = llvm.icmp "ult" %a, %k : i32\n'
        "%r = llvm.select %p, %a, %k : i1, i32",
        ("i32", "i32"),
        [[-1, 3]],
        [7, 3],
    ),
]


@pytest.mark.parametrize(("line", "types", "columns", "expected"), CASES, ids=[case[0] for case in CASES])
def test_an_op_gives_its_specified_values_in_threads_and_in_scalar_code(line, types, columns, expected):
    wanted = np.array(expected, dtype(types[-1]))
    for simt in (True, False):
        found = mapped(line, types, *columns, simt=simt)
        assert np.array_equal(found, wanted, equal_nan=True), (simt, found)


def agree(lines, types, *values):
    columns = list(zip(*product(*values), strict=True))
    for line in lines:
        threads, scalar = (mapped(line, types, *columns, simt=simt) for simt in (True, False))
        np.testing.assert_array_equal(threads, scalar, line)
        assert (np.signbit(threads) == np.signbit(scalar))[threads == 0].all(), line


@pytest.mark.parametrize("bits", [8, 64])
def test_threads_compute_on_integers_as_scalar_code_does(bits):
    type, top = f"i{bits}", 2 ** (bits - 1)
    values = [-top, -7, -1, 1, 2, 7, bits, top - 1]
    binary = [name for name in (*MEANINGS, "math.ipowi") if name.startswith("arith") or "pow" in name]
    lines = [f"{name} %a, %b : {type}" for name in binary]
    lines += [f"math.{name} %a : {type}" for name in ("absi", "ctpop", "ctlz", "cttz")]
    lines += [f"%low, %r = arith.mul{sign}i_extended %a, %b : {type}" for sign in "su"]
    tests = [f"%p = arith.cmpi {predicate}, %a, %b : {type}" for predicate in PREDICATES]
    tests.append(f"%sum, %p = arith.addui_extended %a, %b : {type}, i1")
    flags = f"%x = arith.trunci %a : {type} to i1\n%y = arith.trunci %b : {type} to i1"
    tests.append(f"{flags}\n%p = arith.addi %x, %y : i1")
    lines += [f"{test}\n%r = arith.extsi %p : i1 to {type}" for test in tests]
    agree(lines, [type] * 3, values, values)


def test_threads_compute_on_floats_as_scalar_code_does():
    values = [-inf, -2.5, -0.0, 0.0, 0.5, 3e9, nan]
    binary, unary = "add sub mul div rem maximum minimum", "absf asinh erf round roundeven rsqrt trunc"
    predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
    lines = [f"arith.{name}f %a, %b : f32" for name in binary.split()]
    lines += [f"math.{name} %a : f32" for name in unary.split()]
    for predicate in predicates.split():
        lines.append(f"%p = arith.cmpf {predicate}, %a, %b : f32\n%r = arith.uitofp %p : i1 to f32")
    for there, back in (("fptosi", "sitofp"), ("fptoui", "uitofp"), ("bitcast", "sitofp")):
        lines.append(f"%w = arith.{there} %a : f32 to i32\n%r = arith.{back} %w : i32 to f32")
    lines.append("%h = arith.truncf %a : f32 to bf16\n%r = arith.extf %h : bf16 to f32")
    agree(lines, ["f32"] * 3, values, values)


def test_only_an_active_thread_can_divide_by_zero():
    divide = "%q = arith.divsi %i12, %tid : i32\nSTORE %q, %out[%me]"
    assert output(f"%go = arith.cmpi ne, %tid, %i0 : i32\nscf.if %go {{\n{divide}\n}}", 4) == [-1, 12, 6, 4]
    assert "thread 0 divides by zero" in findings(divide)[0].message


def test_device_accesses_count_elements():
    body = """%v = pto.ld_dev %a[%me] : !pto.ptr<i16> -> i16
    pto.st_dev %v, %b[%me] : !pto.ptr<i16>, i16"""
    a, b = np.array([[-1, 2, 3], [0, 0, 0]], np.int16)
    pto.run(kernel(body, None, a="i16", b="i16"), "k", [a, b, 2], sanitize=True)
    assert b.tolist() == [-1, 2, 0]


def test_the_hybrid_rounding_is_refused():
    with pytest.raises(pto.Error, match="hybrid"):
        mapped(f"pto.convert %a round(h) nosat : {F2} -> !pto.hif8x2", (F2, "!pto.hif8x2"), [[1, 2]])


OWN = """%own = llvm.alloca %i2 x i32 : (i32) -> !llvm.ptr
%second = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, i32
"""


def test_each_thread_has_its_own_allocation_from_one_section_to_the_next():
    outer = f"""{OWN}
    llvm.store %i100, %own : i32, !llvm.ptr
    pto.section.simt <<<4, 1, 1>>> {{
      %t = pto.get_tid_x : i32
      llvm.store %t, %second : i32, !llvm.ptr
    }}
    pto.section.simt <<<4, 1, 1>>> {{
      %both = llvm.load %own : !llvm.ptr -> vector<2xi32>
      %base = llvm.extractelement %both[%i0 : i32] : vector<2xi32>
      %t = llvm.extractelement %both[%i1 : i32] : vector<2xi32>
      %at = arith.index_cast %t : i32 to index
      %sum = llvm.add %base, %t : i32
      STORE %sum, %out[%at]
    }}"""
    assert output("", 4, outer=outer) == [100, 101, 102, 103]


def test_an_allocation_has_bounds_and_starts_undefined():
    load = "%v = llvm.load %second : !llvm.ptr -> i32\nSTORE %v, %out[%me]"
    assert findings(OWN + load)[0].code == "uninitialised-data"
    assert findings(OWN.replace("[1]", "[2]") + load)[0].code == "out-of-bounds"


@pytest.mark.parametrize("threads", [4, None])
def test_an_llvm_pointer_reaches_an_argument(threads):
    body = """%at = pto.addptr %out, %me : !pto.ptr<i32> -> !pto.ptr<i32>
    %address = pto.castptr %at : !pto.ptr<i32> -> i64
    %p = llvm.inttoptr %address : i64 to !llvm.ptr<1>
    %next = llvm.getelementptr %p[%i16] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
    %v = llvm.load %p : !llvm.ptr<1> -> i32
    llvm.store %v, %next : i32, !llvm.ptr<1>"""
    for sanitize in (False, True):
        out = np.arange(8, dtype=np.int32)
        pto.run(kernel(body, threads), "k", [out, *[4] * (not threads)], sanitize=sanitize)
        assert out.tolist() == [0, 1, 2, 3] * 2
