"""How a rule that newer versions relax is judged, with `tabs` of integers as the example."""

import numpy as np
import pytest
from xdsl.utils.exceptions import VerifyException

import ptodialect as pto

NEWER_OP = "%n = pto.constant 1 : i32"


def kernel(dtype="i16", arch="a5", more="", out="16x16"):
    return f"""
    !t = !pto.tile_buf<vec, 16x16x{dtype}>
    !out = !pto.tile_buf<vec, {out}x{dtype}>
    module attributes {{pto.target_arch = "{arch}"}} {{
      func.func @k(%a: !t, %b: !out) {{
        pto.tabs ins(%a : !t) outs(%b : !out)
        pto.tabs ins(%a : !t) outs(%b : !out)
        {more}
        return
      }}
    }}"""


def found(text, ptoas=None):
    return pto.verify(pto.parse(text, ptoas=ptoas), "ops")


@pytest.mark.parametrize("ptoas", [None, "0.60"])
def test_the_baseline_keeps_its_error_and_points_to_the_newer_version(ptoas):
    errors = found(kernel(), ptoas)
    assert [(each.severity, each.code) for each in errors] == [("error", "op-element-type")] * 2
    assert "ptoas takes this op of integers" in errors[0].notes[0].message


def test_a_version_that_may_have_the_change_warns_once():
    assert [(each.severity, each.code) for each in found(kernel(), "0.74")] == [("warning", "ptoas-version")]


def test_a_file_with_a_newer_op_needs_no_version():
    assert found(kernel(more=NEWER_OP)) == []


def test_a_newer_verdict_is_not_remembered_for_an_older_file():
    assert found(kernel(), "0.77") == []
    assert len(found(kernel())) == 2
    with pytest.raises(VerifyException, match="f16 or f32"):
        pto.parse(kernel()).verify()


@pytest.mark.parametrize("ptoas", [None, "0.77"])
@pytest.mark.parametrize("text", [kernel("ui16"), kernel(arch="a3")], ids=["unsigned", "a3"])
def test_what_no_version_takes_is_an_error_without_that_advice(text, ptoas):
    error, _ = found(text, ptoas)
    assert error.code == "op-element-type"
    assert not any("ptoas takes" in note.message for note in error.notes)


def test_the_other_rules_still_hold():
    assert {each.code for each in found(kernel(out="8x16"), "0.77")} == {"op-shape"}


def test_the_newer_form_runs():
    text = """
    !t = !pto.tile_buf<vec, 1x16xi16>
    !p = !pto.partition_tensor_view<1x16xi16>
    module attributes {pto.target_arch = "a5"} {
      func.func @k(%x: !pto.ptr<i16>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c16 = arith.constant 16 : index
        %v = pto.make_tensor_view %x, shape = [%c1, %c16], strides = [%c16, %c1] : !pto.tensor_view<1x16xi16>
        %p = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c1, %c16] : !pto.tensor_view<1x16xi16> -> !p
        %a = pto.alloc_tile : !t
        pto.tload ins(%p : !p) outs(%a : !t)
        pto.tabs ins(%a : !t) outs(%a : !t)
        pto.tstore ins(%a : !t) outs(%p : !p)
        return
      }
    }"""  # noqa: E501
    x = np.arange(-8, 8, dtype=np.int16)
    pto.run(pto.parse(text, ptoas="0.77"), "k", [x])
    assert x.tolist() == [abs(n) for n in range(-8, 8)]
