"""`arith`, `math`, `scf`, `cf` and `func`."""

import math

import numpy as np
import pytest
from executor.snippets import failure, function, kernel, line_of, module

import ptodialect as pto

I32_MIN, I32_MAX = -(2**31), 2**31 - 1


def evaluate(statement, types, result, *values):
    """The statement's value on arguments, which must also be its value on constants."""
    names = "abc"[: len(values)]
    body = f"%r = {statement}\nfunc.return %r : {result}"
    parameters = " ".join(f"{name}:{type}" for name, type in zip(names, types, strict=True))
    got = pto.run(kernel(parameters, body, returns=result), "k", list(values))
    if all(math.isfinite(value) for value in values):
        spelled = [f"{value:.17e}" if isinstance(value, float) else value for value in values]
        constants = [
            f"%{n} = arith.constant {v} : {t}" for n, v, t in zip(names, spelled, types, strict=True)
        ]
        np.testing.assert_equal(pto.run(kernel("", *constants, body, returns=result), "k", []), got)
    return got


@pytest.mark.parametrize(
    ("name", "type", "a", "b", "expected"),
    [
        ("addi", "i32", I32_MAX, 1, I32_MIN),
        ("addi", "index", 2**63 - 1, 1, -(2**63)),
        ("addi", "i1", 1, 1, 0),
        ("subi", "i8", -128, 1, 127),
        ("muli", "i16", 300, 300, 24464),
        ("divsi", "i32", -7, 2, -3),
        ("divsi", "i32", I32_MIN, -1, I32_MIN),
        ("divui", "i8", -1, 2, 127),
        ("remsi", "i32", -7, 2, -1),
        ("remsi", "i32", 7, -2, 1),
        ("remui", "i8", -1, 7, 3),
        ("floordivsi", "i32", -7, 2, -4),
        ("ceildivsi", "i32", -7, 2, -3),
        ("ceildivui", "i8", -1, 2, -128),
        ("minsi", "i1", 1, 0, 1),
        ("maxsi", "i32", -1, 1, 1),
        ("maxui", "i32", -1, 1, -1),
        ("minui", "i32", -1, 1, 1),
        ("shli", "i8", 3, 7, -128),
        ("shli", "i64", 1, 2**62, 0),
        ("shrsi", "i8", -128, 2, -32),
        ("shrui", "i8", -128, 2, 32),
        ("xori", "i32", -1, 5, -6),
        ("addf", "f32", 2.0**24, 1.0, 2.0**24),
        ("addf", "f16", 65504.0, 65504.0, math.inf),
        ("mulf", "bf16", 3.0, 87.0, 260.0),
        ("divf", "f32", 1.0, 0.0, math.inf),
        ("maximumf", "f32", math.nan, 1.0, math.nan),
        ("maximumf", "f32", -0.0, 0.0, 0.0),
        ("minimumf", "f32", 0.0, -0.0, -0.0),
        ("maxnumf", "f32", math.nan, 1.0, 1.0),
    ],
)
def test_binary(name, type, a, b, expected):
    got = evaluate(f"arith.{name} %a, %b : {type}", [type] * 2, type, a, b)
    np.testing.assert_equal(got if isinstance(got, int) else float(got), expected)


@pytest.mark.parametrize(
    ("name", "before", "after", "a", "expected"),
    [
        ("trunci", "i32", "i8", 200, -56),
        ("extsi", "i1", "i32", 1, -1),
        ("extui", "i8", "i32", -1, 255),
        ("index_cast", "index", "i32", 2**32 + 5, 5),
        ("index_castui", "i32", "index", -1, 2**32 - 1),
        ("fptosi", "f32", "i32", -2.75, -2),
        ("fptoui", "f32", "i8", 200.5, -56),
        ("sitofp", "i64", "f32", 2**60 + 2**36 + 1, 2.0**60 + 2.0**37),
        ("uitofp", "i8", "f32", -1, 255.0),
        ("truncf", "f32", "f16", 2049.0, 2048.0),
        ("bitcast", "f32", "i32", -1.0, -0x40800000),
        ("bitcast", "i32", "f32", 0x3F800000, 1.0),
    ],
)
def test_casts(name, before, after, a, expected):
    assert evaluate(f"arith.{name} %a : {before} to {after}", [before], after, a) == expected


@pytest.mark.parametrize(
    ("name", "type", "a", "expected"),
    [
        ("sqrt", "f32", 6.25, 2.5),
        ("rsqrt", "f32", 16.0, 0.25),
        ("round", "f32", -2.5, -3.0),
        ("roundeven", "f32", 2.5, 2.0),
        ("exp2", "f16", 3.0, 8.0),
        ("absi", "i8", -128, -128),
        ("ctlz", "i32", 1, 31),
        ("cttz", "i32", 0, 32),
        ("ctpop", "i8", -1, 8),
    ],
)
def test_math(name, type, a, expected):
    assert evaluate(f"math.{name} %a : {type}", [type], type, a) == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("to_nearest_even", [2048, -2048, 2052, math.inf]),
        ("downward", [2048, -2050, 2050, 65504]),
        ("upward", [2050, -2048, 2052, math.inf]),
        ("toward_zero", [2048, -2048, 2050, 65504]),
        ("to_nearest_away", [2050, -2050, 2052, math.inf]),
    ],
)
def test_truncf_rounds_as_it_says(mode, expected):
    statement = f"arith.truncf %a {mode} : f32 to f16"
    assert [evaluate(statement, ["f32"], "f16", a) for a in (2049.0, -2049.0, 2051.5, 1e6)] == expected


def test_truncf_rounds_a_double_once():
    assert evaluate("arith.truncf %a : f64 to bf16", ["f64"], "bf16", 257 + 2.0**-30) == 258


def test_integer_comparisons():
    predicates = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
    true = {p for p in predicates if evaluate(f"arith.cmpi {p}, %a, %b : i8", ["i8"] * 2, "i1", -1, 1)}
    assert true == {"ne", "slt", "sle", "ugt", "uge"}


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        (0.0, "olt ole one ord ult ule une"),
        (1.0, "oeq oge ole ord ueq uge ule"),
        (math.nan, "ueq ugt uge ult ule une uno"),
    ],
)
def test_float_comparisons(a, expected):
    predicates = [k + r for k in "ou" for r in ("eq", "gt", "ge", "lt", "le", "ne")] + ["ord", "uno"]
    true = {p for p in predicates if evaluate(f"arith.cmpf {p}, %a, %b : f32", ["f32"] * 2, "i1", a, 1.0)}
    assert true == set(expected.split())


def test_division_by_zero_points_at_its_line_and_its_caller():
    divide = function(
        "n:i32", "%r = arith.divsi %i1, %n : i32\nfunc.return %r : i32", name="divide", returns="i32"
    )
    (found,) = failure(module(divide, function("", "%r = func.call @divide(%i0) : (i32) -> i32")), "k", [])
    assert "arith.divsi" in line_of(found)
    assert "func.call" in line_of(found.notes[0])


def test_a_constant_fault_in_a_branch_that_is_not_taken_is_none():
    body = "scf.if %go {\n%r = arith.divsi %i1, %i0 : i32\n}"
    pto.run(kernel("go:i1", body), "k", [False])
    assert failure(kernel("go:i1", body), "k", [True])[0].code == "invalid-operands"


def test_a_loop_swaps_what_it_carries():
    body = """
    %r:2 = scf.for %n = %c0 to %count step %c1 iter_args(%x = %i0, %y = %i1) -> (i32, i32) {
      %sum = arith.addi %x, %y : i32
      scf.yield %y, %sum : i32, i32
    }
    func.return %r#0 : i32"""
    fibonacci = kernel("count:index", body, returns="i32")
    assert [pto.run(fibonacci, "k", [n]) for n in (-3, 0, 1, 10)] == [0, 0, 1, 55]


GCD = """
%r:2 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
  %go = arith.cmpi ne, %y, %i0 : i32
  scf.condition(%go) %x, %y : i32, i32
} do {
^bb0(%p: i32, %q: i32):
  %rest = arith.remsi %p, %q : i32
  scf.yield %q, %rest : i32, i32
}
func.return %r#0 : i32"""
GCD_IN_BLOCKS = """
cf.br ^test(%a, %b : i32, i32)
^step:
  %rest = arith.remsi %x, %y : i32
  cf.br ^test(%y, %rest : i32, i32)
^test(%x: i32, %y: i32):
  %go = arith.cmpi ne, %y, %i0 : i32
  cf.cond_br %go, ^step, ^done
^done:
  func.return %x : i32"""


@pytest.mark.parametrize("body", [GCD, GCD_IN_BLOCKS])
def test_while_and_branches(body):
    gcd = function("a:i32 b:i32", body, name="gcd", returns="i32")
    call = "%r = func.call @gcd(%i84, %i36) : (i32, i32) -> i32\nfunc.return %r : i32"
    assert pto.run(module(gcd, function("", call, returns="i32")), "k", []) == 12


def test_switches():
    regions = """
    %r = scf.index_switch %n -> i32
    case 2 { scf.yield %i20 : i32 }
    default { scf.yield %i7 : i32 }
    func.return %r : i32"""
    blocks = """
    cf.switch %n : i32, [default: ^done(%i7 : i32), 2: ^done(%i20 : i32)]
    ^done(%r: i32):
    func.return %r : i32"""
    for type, body in (("index", regions), ("i32", blocks)):
        assert [pto.run(kernel(f"n:{type}", body, returns="i32"), "k", [n]) for n in (2, 3)] == [20, 7]


def test_loops_nest_deeper_than_pythons():
    body = "%r40 = arith.addi %x39, %i1 : i32"
    for level in reversed(range(40)):
        start = f"%x{level - 1}" if level else "%i0"
        body = (
            f"%r{level} = scf.for %n{level} = %c0 to %c{2 if level % 10 == 0 else 1} step %c1 "
            f"iter_args(%x{level} = {start}) -> (i32) {{\n{body}\nscf.yield %r{level + 1} : i32\n}}"
        )
    assert pto.run(kernel("", body, "func.return %r0 : i32", returns="i32"), "k", []) == 16


def test_regions_nest_as_deep_as_the_parser_allows():
    nested = kernel("go:i1", "scf.if %go {\n" * 98, "pto.trap", "}\n" * 98)
    pto.run(nested, "k", [False])
    assert "pto.trap" in line_of(failure(nested, "k", [True])[0])


def test_branches_that_only_go_forward():
    body = "cf.br ^last(%i3 : i32)\n^last(%x: i32):\nfunc.return %x : i32"
    inner = f"%r = scf.execute_region -> i32 {{\n{body.replace('func.return', 'scf.yield')}\n}}"
    for text in (body, inner + "\nfunc.return %r : i32"):
        assert pto.run(kernel("", text, returns="i32"), "k", []) == 3


def test_arithmetic_on_a_loop_index_wraps_where_it_can_overflow():
    body = """
    %r = scf.for %n = %c0 to %c3 step %c1 iter_args(%last = %i0) -> i32 {
      %small = arith.index_cast %n : index to i32
      %half = arith.divsi %small, %i2 : i32
      %big = arith.muli %small, %i1073741824 : i32
      %low = arith.minsi %big, %half : i32
      scf.yield %low : i32
    }
    func.return %r : i32"""
    assert pto.run(kernel("", body, returns="i32"), "k", []) == I32_MIN


def test_an_expression_is_not_reused_from_a_branch():
    body = """
    scf.if %go {
      %x = arith.addi %n, %i1 : i32
    }
    %y = arith.addi %n, %i1 : i32
    func.return %y : i32"""
    assert pto.run(kernel("go:i1 n:i32", body, returns="i32"), "k", [False, 4]) == 5


def test_the_step_limit_can_be_raised():
    loop = kernel("n:index", "scf.for %x = %c0 to %n step %c1 {\n}")
    (found,) = failure(loop, "k", [2**62])
    assert found.code == "step-limit" and "scf.for" in line_of(found)
    assert failure(loop, "k", [1000], max_steps=500)[0].code == "step-limit"
    pto.run(loop, "k", [1000], max_steps=5000)


def test_endless_code_ends():
    counting = GCD.replace("scf.yield %q, %rest", "%more = arith.addi %p, %i1 : i32\nscf.yield %more, %q")
    endless = kernel("a:i32 b:i32", counting, returns="i32")
    assert failure(endless, "k", [1, 1], max_steps=1000)[0].code == "step-limit"
    assert failure(kernel("", "func.call @k() : () -> ()"), "k", [])[0].code == "step-limit"
    zero_step = kernel("s:index", "scf.for %x = %c0 to %c4 step %s {\n}")
    assert failure(zero_step, "k", [0])[0].code == "invalid-operands"


def test_traps_and_assertions():
    assert failure(kernel("", "pto.trap"), "k", [])[0].code == "trap"
    checked = kernel("ok:i1", 'cf.assert %ok, "too \\22big\\22"')
    pto.run(checked, "k", [True])
    assert 'too "big"' in failure(checked, "k", [False])[0].message
