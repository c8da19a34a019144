"""The builtin types, as MLIR 19 has them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    ComplexType,
    DictionaryAttr,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefLayoutAttr,
    MemRefType,
    NoneAttr,
    NoneType,
    Signedness,
    StridedLayoutAttr,
    StringAttr,
    TensorType,
    TupleType,
    UnrankedMemRefType,
    UnrankedTensorType,
    UnregisteredAttr,
    VectorType,
)
from xdsl.ir import Attribute, BuiltinAttribute, TypeAttribute
from xdsl.ir.affine import AffineMap

from ptodialect.parser.lexer import INTEGER

if TYPE_CHECKING:
    from ptodialect.parser.attributes import AttributeParser

FLOAT_NAMES = "f16 bf16 tf32 f32 f64 f80 f128 f8E5M2 f8E4M3 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ f8E4M3B11FNUZ"
SIGNS = {"i": Signedness.SIGNLESS, "si": Signedness.SIGNED, "ui": Signedness.UNSIGNED}
_BUILTIN_SPACES = (IntegerAttr, StringAttr, DictionaryAttr)
MAX_WIDTH = (1 << 24) - 1
# One shared instance each, so that most comparisons of types end at `is`.
SCALARS: dict[str, TypeAttribute] = {
    "index": IndexType(),
    "none": NoneType(),
    **{name: getattr(builtin, name) for name in (*FLOAT_NAMES.split(), "i1", "i8", "i16", "i32", "i64")},
}


def integer_type(parser: AttributeParser) -> IntegerType | None:
    token = parser.token
    if not (match := re.fullmatch(r"([su]?i)([0-9]+)", token.text)):
        return None
    if len(match[2]) > 20 or int(match[2]) > MAX_WIDTH:
        parser.fail(token.start, f"an integer type has at most {MAX_WIDTH} bits")
    parser.advance()
    return IntegerType(int(match[2]), SIGNS[match[1]])


def function_type(parser: AttributeParser) -> FunctionType:
    parser.require("(")
    inputs = parser.listed(parser.parse_type, ")")
    parser.require("->")
    return FunctionType.from_lists(inputs, result_types(parser))


def result_types(parser: AttributeParser) -> list[TypeAttribute]:
    """What follows an arrow: one type, or a list in parentheses."""
    return parser.listed(parser.parse_type, ")") if parser.accept("(") else [parser.parse_type()]


def _is_builtin(attribute: Attribute) -> bool:
    return isinstance(attribute, BuiltinAttribute) and not isinstance(attribute, UnregisteredAttr)


def _is_scalar(type_: Attribute) -> bool:
    return isinstance(type_, IntegerType | IndexType | AnyFloat)


def _vector(parser: AttributeParser, start: int) -> TypeAttribute:
    shape, scalable = [], []
    while (is_scalable := parser.accept("[")) or parser.token.kind is INTEGER:
        shape.append(parser.parse_shape_dimension(allow_dynamic=False))
        scalable.append(IntegerAttr.from_bool(is_scalable))
        if is_scalable:
            parser.require("]")
        parser.parse_shape_delimiter()
    element = parser.parse_type()
    if not _is_scalar(element):
        parser.fail(start, f"a vector holds integers, indices or floats, not {element}")
    if 0 in shape:
        parser.fail(start, "each dimension of a vector must be positive")
    return VectorType(element, shape, ArrayAttr(scalable))


def _shape(parser: AttributeParser) -> tuple[list[int] | None, Attribute]:
    if parser.accept("*"):
        parser.parse_shape_delimiter()
        return None, parser.parse_type()
    shape = []
    while parser.token.kind is INTEGER or parser.token.text == "?":
        shape.append(parser.parse_shape_dimension())
        parser.parse_shape_delimiter()
    return shape, parser.parse_type()


def _tensor(parser: AttributeParser, start: int) -> TypeAttribute:
    shape, element = _shape(parser)
    if _is_builtin(element) and not (_is_scalar(element) or isinstance(element, ComplexType | VectorType)):
        parser.fail(start, f"a tensor cannot hold {element}")
    if shape is None:
        return UnrankedTensorType(element)
    return TensorType(element, shape, parser.parse_attribute() if parser.accept(",") else NoneAttr())


def _memref(parser: AttributeParser, start: int) -> TypeAttribute:
    shape, element = _shape(parser)
    if not (
        _is_scalar(element)
        or isinstance(element, ComplexType | VectorType | MemRefType | UnrankedMemRefType)
        or getattr(element, "is_memref_element", False)
    ):
        parser.fail(start, f"a memref cannot hold {element}")
    layout: Any = NoneAttr()
    space: Attribute = NoneAttr()
    while parser.accept(","):
        if not isinstance(space, NoneAttr):
            parser.fail(parser.pos, "the memory space comes last in a memref")
        if isinstance(attribute := parser.parse_attribute(), MemRefLayoutAttr):
            layout = attribute
        elif isinstance(attribute, BuiltinAttribute) and not isinstance(attribute, _BUILTIN_SPACES):
            parser.fail(start, f"{attribute} cannot be a memory space")
        else:
            space = attribute
    # The defaults are dropped, since they give the same type written or not.
    if isinstance(space, IntegerAttr) and not space.value.data:
        space = NoneAttr()
    if shape is None:
        if not isinstance(layout, NoneAttr):
            parser.fail(start, "a memref without a rank has no layout")
        return UnrankedMemRefType.from_type(element, space)
    rank = len(shape)
    if isinstance(layout, StridedLayoutAttr):
        rank = len(layout.strides)
    elif isinstance(layout, AffineMapAttr):
        rank = layout.data.num_dims
        if layout.data == AffineMap.identity(rank):
            layout = NoneAttr()
    if rank != len(shape):
        parser.fail(start, f"the layout has {rank} dimensions, but the memref has {len(shape)}")
    return MemRefType(element, shape, layout, space)


def _complex(parser: AttributeParser, start: int) -> TypeAttribute:
    if not isinstance(element := parser.parse_type(), IntegerType | AnyFloat):
        parser.fail(start, f"a complex number holds integers or floats, not {element}")
    return ComplexType(element)


def _tuple(parser: AttributeParser, start: int) -> TypeAttribute:
    if parser.token.text == ">":
        return TupleType(ArrayAttr(()))
    return TupleType(ArrayAttr(parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)))


# Each reads what stands between the angle brackets.
CONTAINERS = {"vector": _vector, "tensor": _tensor, "memref": _memref, "complex": _complex, "tuple": _tuple}
