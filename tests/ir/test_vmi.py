"""The types of the virtual vector ops. The ops themselves are in tests/filecheck/ops/vmi*.mlir."""

import re
from pathlib import Path

import pytest
from xdsl.dialects.builtin import f16, f32, i8
from xdsl.utils.exceptions import VerifyException

import ptodialect as pto
from ptodialect.ir.dialect import op_names
from ptodialect.ir.micro.vmi.types import VmiLayoutAttr, VmiMaskType, VmiVRegType

layout = VmiLayoutAttr


def parse_type(text):
    (function,) = pto.parse(f"func.func private @f({text})").ops
    return function.function_type.inputs.data[0]


def test_every_op_has_a_valid_example():
    text = (Path(__file__).parents[1] / "filecheck/ops/vmi.mlir").read_text()
    used = set(re.findall(r'^  "?(pto\.vmi\.\w+)', text, re.MULTILINE))
    assert used == {name for name in op_names() if name.startswith("pto.vmi.")}


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("!pto.vmi.vreg<3xf16>", VmiVRegType(3, f16)),
        ("!pto.vmi.mask<100xpred>", VmiMaskType(100)),
        ("!pto.vmi.mask<64xb8, #pto.vmi.layout<contiguous>>", VmiMaskType(64, "b8", layout=layout())),
        (
            "!pto.vmi.vreg<8xi8, #pto.vmi.layout<num_groups = 8, slots = 8, lane_stride = 4>>",
            VmiVRegType(8, i8, layout=layout("num_groups", 8, slots=8, lane_stride=4)),
        ),
    ],
)
def test_types_read_and_print(text, type):
    assert parse_type(text) == type
    assert str(type) == text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("vreg<0xf32>", "at least one lane"),
        ("vreg<?xf32>", "must be a number"),
        ("vreg<64xi64>", "8, 16 or 32 bits"),
        ("vreg<64xindex>", "8, 16 or 32 bits"),
        ("vreg<64xf32, 1>", "is a #pto.vmi.layout"),
        ("vreg<64xf32, #pto.vmi.layout<num_groups = 8>>", "a lane for each group"),
        ("vreg<64xf32, #pto.vmi.layout<deinterleaved = 3>>", "2 or 4"),
        ("vreg<64xf32, #pto.vmi.layout<contiguous, lane_stride = 0>>", "at least 1"),
        ("vreg<64xf32, #pto.vmi.layout<contiguous, slots = 1>>", "lane_stride"),
        ("mask<64xb64>", "b32"),
        ("mask<64xpred, #pto.vmi.layout<contiguous>>", "not pred"),
    ],
)
def test_bad_types_are_refused(text, reason):
    with pytest.raises(pto.Error, match=reason):
        parse_type(f"!pto.vmi.{text}")


def test_a_layout_refuses_an_option_that_it_could_not_print():
    with pytest.raises(VerifyException, match="has no lane_stride"):
        layout("block_deinterleaved", 2, lane_stride=2)


@pytest.mark.parametrize(
    ("type", "count"),
    [
        (VmiVRegType(65, f32), None),
        (VmiVRegType(65, f32, layout=layout()), 2),
        (VmiVRegType(3, f32, layout=layout("deinterleaved", 4)), 3),
        (VmiVRegType(129, f32, layout=layout("deinterleaved", 2)), 3),
        (VmiVRegType(17, f32, layout=layout("block_deinterleaved", 4)), 3),
        (VmiVRegType(128, f16, layout=layout(lane_stride=2)), 2),
        (VmiVRegType(9, f32, layout=layout("num_groups", 9, slots=8)), 2),
        (VmiVRegType(2**62, f32, layout=layout()), 2**56),
        (VmiMaskType(256, "b8", layout=layout(lane_stride=4)), 4),
        (VmiMaskType(256, "b16", layout=layout(lane_stride=4)), None),
    ],
)
def test_register_count(type, count):
    assert type.register_count == count
