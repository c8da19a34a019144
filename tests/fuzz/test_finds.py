"""What the fuzzer once found, where the right answer is more than that a property holds."""

import pytest

import ptodialect as pto


@pytest.mark.parametrize("text", ['module attributes {"\\FF"} {}', 'module @"\\FF" {}'])
def test_a_name_that_is_not_utf8_is_refused_as_that(text):
    with pytest.raises(pto.Error, match="name that is not UTF-8 is not supported"):
        pto.parse(text)


def test_an_op_whose_location_is_not_utf8_can_be_blamed():
    (found,) = pto.verify(pto.parse('"pto.barrier"() : () -> () loc("n\\FF"("\\FF.py":1:2))'))
    assert found.notes[-1].message.endswith('loc("n\\FF"("\\FF.py":1:2))')


def test_the_default_of_a_switch_takes_no_numbered_result_as_in_mlir_19():
    text = """func.func @f(%x: i32) {
      %a, %b = "my.op"() : () -> (i32, i32)
      cf.switch %x : i32, [default: ^end(%b : i32), 1: ^end(%a : i32)]
    ^end(%y: i32):
      return
    }"""
    assert '"cf.switch"(' in pto.to_mlir(pto.parse(text))
    with pytest.raises(pto.Error, match="cannot take a numbered result"):
        pto.parse(text.replace("%a, %b", "%a:2").replace("%b", "%a#1"))


def test_a_subscript_named_twice_is_one_operand_after_a_line_of_the_same_shape():
    text = """func.func @f(%m: memref<8x8xf32>, %i: index, %j: index) {
      %a = affine.load %m[%i, %j + 1] : memref<8x8xf32>
      %b = affine.load %m[%i, %i + 1] : memref<8x8xf32>
      %c = arith.constant 0 : index
      return
    }"""
    assert [len(op.operands) for op in pto.parse(text).walk() if op.name == "affine.load"] == [3, 2]


@pytest.mark.parametrize(
    "text",
    [
        '"my.op"() {a = affine_map<(d0) -> (d0 mod 9223372036854775808)>} : () -> ()',
        '"my.op"() {a = affine_set<(d0) : (d0 * 9223372036854775808 >= 0)>} : () -> ()',
        "%x = affine.load %m[%i + 9223372036854775808] : memref<8xf32>",
    ],
)
def test_an_affine_constant_has_64_bits(text):
    with pytest.raises(pto.Error, match="does not fit in 64 bits"):
        pto.parse(text)


def test_an_unknown_attribute_keeps_its_type_after_it_was_seen_without_one():
    text = "module attributes {my.a = #my.tag<1>, my.b = #my.tag<1> : i32} {\n}\n"
    assert pto.to_mlir(pto.parse(text)) == text
