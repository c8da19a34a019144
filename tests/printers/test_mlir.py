import random

import pytest
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ModuleOp, bf16, f8E4M3FN, f8E5M2, f16, f32, f64, i32
from xdsl.ir import Block, Region

import ptodialect as pto
from ptodialect._xdsl import set_exact_name
from ptodialect.ir.standard.floats import to_bits


def printed(attribute):
    text = pto.to_mlir(pto.parse(f"module attributes {{a.b = {attribute}}} {{}}"))
    return text.removeprefix("module attributes {a.b = ").removesuffix("} {\n}\n")


@pytest.mark.parametrize(
    "attribute",
    [
        "-0.000000e+00 : f32",
        "3.14159274 : f32",
        "9.99999974E-6 : f32",
        "0.0883883461 : f32",
        "9.997550e-02 : f16",
        "0x4B800001 : f32",
        "0xFF800000 : f32",
        "0x7F800001 : f32",
        "0xFE01 : f16",
        "0xFF : f8E4M3FN",
        "0x7FF0000000000001 : f64",
        "1.1 : f80",
        "18446744073709551615 : ui64",
        "dense<0xFF800000> : vector<4xf32>",
        "dense<[0.000000e+00, -0.000000e+00]> : vector<2xf32>",
        "dense<[[true, false]]> : tensor<1x2xi1>",
        "dense<(1, 2)> : tensor<2xcomplex<i8>>",
        "dense<1> : tensor<100000000000xi32>",
        "dense<> : tensor<0xi8>",
        f'dense<"0x{"0A0B" * 60}"> : tensor<120xi8>',
        "array<f32: 0x7FC00001, 1.000000e+00>",
        "array<i64>",
        "affine_map<(d0, d1)[s0] -> ((d0 + s0) floordiv 2 - 1, d0 * 3 + d1 mod 4)>",
        "sparse<[[0]], [1]> : tensor<2xi8>",
        '[1, 2 : i32, 1.000000e+00, "s" : i8, @a::@"b c", {"x y", z = none}]',
        '"\\22\\\\\\0A\\E4\\B8\\AD\\FF"',
        '#mine.a<"}" [x -> y]>',
        "#mine<a\n  b> : i8",
        "!mine.t<>",
        "memref<4x?xf32, strided<[?, 1], offset: 3>, #pto.address_space<gm>>",
        "(() -> ()) -> (() -> ())",
    ],
    ids=lambda value: value[:30],
)
def test_attributes_print_as_written(attribute):
    assert printed(attribute) == attribute


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("1", "1 : i64"),
        ("255 : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("#pto.layout<nd> : i32", "#pto.layout<nd>"),
        ("0.5", "5.000000e-01 : f64"),
        ("1.0e39 : f32", "0x7F800000 : f32"),
        ("{b, a = 1}", "{a = 1 : i64, b}"),
        ('"中"', '"\\E4\\B8\\AD"'),
        ("dense<[7, 7]> : vector<2xi8>", "dense<7> : vector<2xi8>"),
        ("memref<4xf32, affine_map<(d0) -> (d0)>, 0>", "memref<4xf32>"),
    ],
)
def test_attributes_print_as_mlir_spells_them(written, wanted):
    assert printed(written) == wanted


@pytest.mark.parametrize("type_", [f8E4M3FN, f8E5M2, f16, bf16, f32, f64], ids=str)
def test_every_float_keeps_its_bits(type_):
    choose = random.Random(0)
    patterns = [choose.getrandbits(type_.bitwidth) for _ in range(300)]
    again = printed(f"[{', '.join(f'0x{bits:X} : {type_}' for bits in patterns)}]")
    values = pto.parse(f"module attributes {{a.b = {again}}} {{}}").attributes["a.b"]
    assert [to_bits(each.value.data, type_) for each in values] == patterns


NAMES = """\
module {
  func.func @f(%a: i1, %a_1: i1, %a_1_2: i1, %7: i1) {
    %c_32 = scf.if %7 -> (i1) {
      %c_32 = arith.xori %a, %a_1 : i1
      scf.yield %c_32 : i1
    } else {
      %c_32 = arith.xori %a, %a_1_2 : i1
      scf.yield %c_32 : i1
    }
    %pair:2, %_1 = "mine.op"(%c_32) <{p}> {q} : (i1) -> (i1, i1, !mine.t)
    %3 = arith.xori %pair#1, %pair#0 : i1
    return
  }
}
"""
LOCATIONS = """\
module {
  func.func @f(%a: i1 loc(#arg)) {
    scf.if %a {
      scf.yield loc(#loc)
    } loc(#loc2)
    return loc(#loc)
  } loc(#loc2)
}
#arg = loc(unknown)
#loc = loc("k.py":1:2)
#loc2 = loc(fused<"why">[#loc, callsite("f" at "g"("h.py":3:4))])
"""
ALIAS_WITHIN = '#loc = loc("k.py":1:2)\nmodule {\n} loc("name"(#loc))\n'
RESOURCES = """\
module attributes {a.b = dense_resource<blob> : tensor<1xi8>} {
}

{-# dialect_resources: {builtin: {blob: "0x0400000001"}} #-}
"""


@pytest.mark.parametrize("text", [NAMES, LOCATIONS, ALIAS_WITHIN, RESOURCES])
def test_nothing_is_lost_in_either_form(text):
    assert pto.to_mlir(pto.parse(text)) == text
    assert pto.to_mlir(pto.parse(pto.to_mlir(pto.parse(text), generic=True))) == text


def test_one_alias_for_two_places_is_renamed():
    first, second = (pto.parse(f'module {{}} loc(#loc)\n#loc = loc("{name}")') for name in "ab")
    again = pto.parse(pto.to_mlir(ModuleOp([first, second])))
    assert [op.location for op in again.ops] == [first.location, second.location]


def test_names_of_built_values_never_clash():
    block = Block(arg_types=[i32])
    for name in (None, "a", "a", "a_1", "0", None):
        block.add_op(op := arith.AddiOp(block.args[0], block.args[0]))
        set_exact_name(op.result, name)
    block.add_op(func.ReturnOp())
    text = pto.to_mlir(ModuleOp([func.FuncOp("f", ([i32], []), Region(block))]))
    assert [line.split()[0] for line in text.splitlines()[2:8]] == ["%1", "%a", "%a_2", "%a_1", "%0", "%2"]
    assert "(%arg0: i32)" in text


def test_a_name_used_early_is_not_taken_meanwhile():
    module = pto.parse(
        '"a.b"(%x) : (i1) -> ()\n"a.c"() ({%y = "a.d"() : () -> i8}) : () -> ()\n%x = "a.e"() : () -> i1'
    )
    set_exact_name(list(module.walk())[3].results[0], "x")
    again = pto.parse(pto.to_mlir(module))
    assert again.ops.first.operands[0].owner is again.ops.last


@pytest.mark.parametrize(
    "line",
    [
        '%x = "arith.andi"(%a) : (i32) -> i32',
        '%x = "arith.andi"(%a, %a) : (i32, i32) -> i64',
        '%x = "arith.andi"(%a, %a) <{unknown}> : (i32, i32) -> i32',
        '%x = "arith.cmpi"(%a, %a) <{predicate = 99 : i64}> : (i32, i32) -> i1',
        '%x = "arith.constant"() <{value = true}> : () -> i32',
        '%x = "pto.get_block_idx"(%a) : (i32) -> i64',
        '"scf.if"(%a) : (i32) -> ()',
        '"cf.switch"() : () -> ()',
        '"func.func"() : () -> ()',
        '"scf.for"(%a, %a, %a) ({\n    ^bb0(%i: i32 loc("i")):\n'
        "      scf.yield\n    }) : (i32, i32, i32) -> ()",
    ],
)
def test_what_no_custom_form_can_say_is_generic(line):
    assert line in pto.to_mlir(pto.parse(f"func.func @f(%a: i32) {{\n{line}\nreturn\n}}"))


def test_built_nesting_past_the_stack_is_an_error():
    module = ModuleOp([])
    for _ in range(2000):
        module = ModuleOp([module])
    with pytest.raises(pto.Error, match="too deeply"):
        pto.to_mlir(module)


def test_indentation_stops_growing():
    text = "func.func @f(%c: i1) {\n" + "scf.if %c {\n" * 40 + "}\n" * 40 + "return\n}"
    printed = pto.to_mlir(pto.parse(text))
    assert max(len(line) - len(line.lstrip()) for line in printed.splitlines()) == 32
    assert printed.endswith("    }\n    return\n  }\n}\n")
