"""What xDSL's passes are told about an op."""

import pytest
from xdsl.dialects.builtin import TensorType, f32
from xdsl.ir import Block
from xdsl.traits import get_effects
from xdsl.transforms.common_subexpression_elimination import cse
from xdsl.transforms.dead_code_elimination import dce

import ptodialect as pto
from ptodialect.dialect import TAddOp

TYPES = {"TILE": "!pto.tile_buf<vec, 16x16xf32>", "OPEN": "!pto.tile_buf<vec, 16x16xf32, valid=?x?>"}
GET = "%r{0}, %c{0} = pto.get_validshape %t : OPEN"
SET = "pto.set_validshape %t, %n, %n : OPEN"


def function(*lines):
    text = "\n".join(
        [
            "func.func @f(%a: TILE, %b: TILE, %n: index, %x: f32, %at: i64, %p: !pto.ptr<f32>) {",
            "%t = pto.alloc_tile valid_row = %n valid_col = %n : OPEN",
            *lines,
            "return\n}",
        ]
    )
    for name, type in TYPES.items():
        text = text.replace(name, type)
    module = pto.parse(text)
    module.verify()
    return module


def effects(line):
    op = function(line).body.op.body.block.last_op.prev_op
    return {
        f"{each.kind.name} {each.value.name_hint if each.value else '*'} {each.resource.name()}".removesuffix(
            " <Default>"
        )
        for each in get_effects(op)
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pto.tadd ins(%a, %a : TILE, TILE) outs(%b : TILE)", {"READ a", "WRITE b"}),
        ("%v = pto.load_scalar %p[%n] : !pto.ptr<f32> -> f32", {"READ p"}),
        ("pto.store_scalar %x, %p[%n] : !pto.ptr<f32>, f32", {"WRITE p"}),
        (SET, {"WRITE t"}),
        (GET.format(0), {"READ t"}),
        ("%v = pto.alloc_tile : TILE", {"ALLOC v"}),
        ("%v = pto.treshape %a : TILE -> !pto.tile_buf<vec, 8x32xf32>", {"READ a", "ALLOC v pto.handles"}),
        ("pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]", {"READ *", "WRITE *"}),
        ('pto.print ins("%f", %x : f32)', {"WRITE * pto.output"}),
        ("pto.barrier <PIPE_ALL>", {"READ *", "WRITE *"}),
    ],
)
def test_effects_name_operands_unless_the_op_orders_things(line, expected):
    assert effects(line) == expected


def test_an_op_halfway_through_a_rewrite_has_unknown_effects():
    assert get_effects(TAddOp(*Block(arg_types=[TensorType(f32, [4])] * 3).args)) is None


def survivors(module, name):
    cse(module)
    dce(module)
    return sum(op.name == name for op in module.walk())


@pytest.mark.parametrize(
    "line",
    [
        SET,
        "%v{0} = pto.tassign %a, %at : TILE -> TILE",
        "pto.tprint ins(%a : TILE)",
        'pto.print ins("%f", %x : f32)',
        "pto.set_ctrl %at : i64",
        "pto.tadd ins(%a, %a : TILE, TILE) outs(%a : TILE)",
    ],
)
def test_an_op_that_acts_is_neither_merged_nor_removed(line):
    name = next(word for word in line.split() if word.startswith("pto."))
    assert survivors(function(line.format(0), line.format(1)), name) == 2


@pytest.mark.parametrize(("between", "count"), [("", 1), (SET, 2)])
def test_a_valid_shape_is_read_again_after_it_changes(between, count):
    use = "pto.set_validshape %t, %r0, %r1 : OPEN"
    assert survivors(function(GET.format(0), between, GET.format(1), use), "pto.get_validshape") == count


@pytest.mark.parametrize(
    ("between", "count"), [("", 1), ("pto.tsetval ins(%n, %x : index, f32) outs(%v : TILE)", 2)]
)
def test_an_element_is_read_again_after_a_write_through_a_view(between, count):
    read = "%e{} = pto.tgetval ins(%a, %n : TILE, index) outs : f32"
    uses = [f"pto.store_scalar %e{k}, %p[%n] : !pto.ptr<f32>, f32" for k in range(2)]
    module = function("%v = pto.treshape %a : TILE -> TILE", read.format(0), between, read.format(1), *uses)
    assert survivors(module, "pto.tgetval") == count
