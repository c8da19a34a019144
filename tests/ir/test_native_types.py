"""PTO's types and attributes behave like any other xDSL dialect's."""

from dataclasses import FrozenInstanceError

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ContainerType,
    Float32Type,
    IntAttr,
    ModuleOp,
    ShapedType,
    f16,
    f32,
)
from xdsl.dialects.irdl.pyrdl_to_irdl import dialect_to_irdl
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import ParametrizedAttribute
from xdsl.parser import Parser
from xdsl.pattern_rewriter import PatternRewriteWalker, TypeConversionPattern, attr_type_rewrite_pattern
from xdsl.utils.exceptions import VerifyException

import ptodialect as pto
from ptodialect.dialect import (
    PTO,
    Event,
    MultiTileBufType,
    Pipe,
    PipeAttr,
    PtrType,
    StructType,
    TensorViewType,
    TileBufType,
    VmiVRegType,
    VRegType,
)
from ptodialect.fuzz.values import pto_samples
from ptodialect.ir.dialect import all_enums
from ptodialect.universe import register

TILE = TileBufType("vec", (16, 32), f32, valid=(None, 8))
EVERY = [*pto_samples(), *(case.attr for enum in all_enums() if enum.__mnemonic__ for case in enum)]


class Halve(TypeConversionPattern):
    @attr_type_rewrite_pattern
    def convert_type(self, typ: Float32Type):
        return f16


def halved(attribute):
    module = ModuleOp([], {"my.a": attribute})
    holder = ModuleOp([module])
    PatternRewriteWalker(Halve(recursive=True)).rewrite_module(holder)
    return holder.body.op.attributes["my.a"]


def test_every_type_and_attribute_is_rebuilt_from_its_parameters():
    assert {type(each) for each in EVERY} == set(PTO.attributes)
    ctx = Context()
    register(ctx)
    for each in EVERY:
        assert isinstance(each, ParametrizedAttribute)
        each.get_irdl_definition().verify(each)
        copy = type(each).new(each.parameters)
        assert copy == each and hash(copy) == hash(each)
        assert Parser(ctx, str(each)).parse_attribute() == each


def test_wrong_parameters_are_refused():
    with pytest.raises(VerifyException, match=r"the shape of pto\.tensor_view must be an array"):
        TensorViewType.new([IntAttr(4), f32])
    with pytest.raises(VerifyException, match="holds a case of Pipe"):
        PipeAttr(Event.ID0)
    with pytest.raises(VerifyException, match=r"the element of pto\.ptr must be a type"):
        PtrType("f32")


def test_a_type_cannot_be_changed():
    with pytest.raises(FrozenInstanceError, match="replace"):
        TILE.element = f16


@pytest.mark.parametrize(
    ("type", "shape"),
    [(TILE, (16, 32)), (TensorViewType([None, 4], f32), (DYNAMIC_INDEX, 4)), (VRegType(64, f32), (64,))],
)
def test_shaped_containers(type, shape):
    assert isinstance(type, ShapedType) and isinstance(type, ContainerType)
    assert (type.get_shape(), type.get_num_dims(), type.get_element_type()) == (shape, len(shape), f32)


def test_enums_are_enum_attributes():
    assert isinstance(Pipe.V.attr, EnumAttribute) and PipeAttr.enum_type is Pipe
    assert PipeAttr(Pipe.V) == PipeAttr.get(Pipe.V) == Pipe.V.attr != Pipe.M.attr


@pytest.mark.parametrize(
    "type",
    [
        TILE,
        MultiTileBufType(TILE, 2),
        PtrType(f32, "ub"),
        TensorViewType([None], f32),
        StructType([StructType([f32])]),
        VmiVRegType(64, f32),
    ],
    ids=str,
)
def test_type_conversion_reaches_elements(type):
    assert str(halved(type)) == str(type).replace("f32", "f16")


def test_a_conversion_to_an_impossible_type_is_refused():
    with pytest.raises(Exception, match="64 lanes of f16 take 1024"):
        halved(VRegType(64, f32))


def test_the_dialect_exports_to_irdl():
    exported = dialect_to_irdl(PTO, "pto")
    assert len(exported.body.block.ops) == len([*PTO.operations, *PTO.attributes])
    text = str(exported)
    assert "irdl.operation @tadd" in text and "irdl.attribute @tile_buf" in text


def test_structural_equivalence_sees_an_enum_and_a_type():
    text = "func.func @f(%t: !pto.tile_buf<vec, 16x16xf32>) {\n pto.barrier <PIPE_V>\n return\n}"
    module = pto.parse(text)
    assert module.is_structurally_equivalent(module.clone())
    for old, new in (("PIPE_V", "PIPE_M"), ("f32", "f16")):
        assert not module.is_structurally_equivalent(pto.parse(text.replace(old, new)))
