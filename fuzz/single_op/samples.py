"""A pool of types and attributes, and the ones that differ from a given one in one respect."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, MemRefType, TensorType, VectorType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case
from ptodialect.ir.conv_tiles import ConvLayout, ConvTileBufType
from ptodialect.ir.elements import bits_of, bytes_of, name_of
from ptodialect.ir.enums import Layout, Space
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import Kind
from ptodialect.ir.micro.types import REGISTER_BITS, VRegType
from ptodialect.ir.records import Record
from ptodialect.ir.rules.terms import Topic
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType, left_layout
from ptodialect.ir.types import ViewType
from ptodialect.parser.api import parse

NUMBERS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 0, 3)
ELEMENTS = """f32, f16, i32, i16, i8, bf16, ui32, ui16, ui8, si32, si16, si8, i64, ui64, i1, i4, f64,
    f8E4M3FN, f8E5M2, !pto.hif8, !pto.f8E8M0, !pto.f4E2M1x2, !pto.f4E1M2x2, !pto.hif8x2, !pto.bf16x2"""
# The first that a field accepts is where a search starts.
TYPES = f"""!pto.tile_buf<vec, 32x32xf32>, !pto.vreg<64xf32>, !pto.vmi.vreg<64xf32>,
    !pto.partition_tensor_view<32x32xf32>, !pto.tensor_view<32x32xf32>, !pto.ptr<f32>,
    !pto.mask<b32>, !pto.mask<b16>, !pto.mask<b8>, !pto.vmi.mask<64xpred>, !pto.vmi.mask<64xb32>,
    !pto.vmi.mask<64xb32, #pto.vmi.layout<contiguous>>, {ELEMENTS}, index,
    tensor<32x32xf32>, memref<256xf32, #pto.address_space<vec>>, vector<2xf16>, vector<2xf32>, vector<4xi16>,
    !pto.multi_tile_buf<vec, 32x32xf32, count=2>, !pto.tile<32x32xf32>, !pto.local_array<4xf32>,
    !pto.struct<f32, i32>, !pto.eventid_array<4>, !pto.pipe, !pto.async_session, !pto.async_event,
    !pto.prefetch_async_context, !pto.align, !pto.conv_tile_buf<mat, 1x4x4x4x8xf32>,
    !pto.conv_tile_buf<mat, 4x2x16x8xf32, layout=#pto.conv_layout<fractal_z>>,
    !pto.partition_tensor_view<1x4x4x4x8xf32, #pto.conv_layout<nc1hwc0>>"""
ATTRIBUTES = """#pto.acc_push_epilogue<layout = nz2nd, quant = no_convert, relu = no_relu>,
    #pto.tile_buf_config<>, #pto.vector_function, dense<0.0> : tensor<64xf32>,
    dense<true> : tensor<64xi1>, @peer, 1 : i32, 0.5 : f32, dense<1.0> : vector<2xf16>,
    #pto.overflow<nsw, nuw>, #pto.fastmath<nnan,ninf>, #pto.bridge_tile_spec<<vec, 16x32xf32>>,
    #pto.bridge_pipe_spec<dirMask = 1, slotSize = 4096, slotNum = 4, localSlotNum = 2, flagBase = 0,
        nosplit = false, split = 1, consumer = <<vec, 16x32xf32>>>,
    #pto.bridge_cube_spec<dst = <<acc, 16x16xf32>>, lhs = <<left, 16x32xf16>>, rhs = <<right, 32x16xf16>>,
        accPhase = final>, #pto.conv_tile_config<fmap_h=4, fmap_w=4>"""
LAYOUTS = """#pto.vmi.layout<contiguous>, #pto.vmi.layout<deinterleaved = 2>,
    #pto.vmi.layout<deinterleaved = 4>, #pto.vmi.layout<num_groups = 8, slots = 8>,
    #pto.vmi.layout<num_groups = 2, slots = 1>"""

_TOPICS = {"element": Topic.ELEMENT, "space": Topic.SPACE} | dict.fromkeys(("shape", "valid"), Topic.SHAPE)


@cache
def pool(text: str) -> tuple[Attribute, ...]:
    listed = parse(f"module attributes {{fuzz.pool = [{text}]}} {{}}").attributes["fuzz.pool"]
    assert isinstance(listed, ArrayAttr)
    return tuple(listed.data)


@lru_cache(maxsize=1024)
def of_kind(kind: Kind) -> tuple[Attribute, ...]:
    return (kind.fixed,) if kind.fixed is not None else tuple(filter(kind.accepts, pool(TYPES)))


@lru_cache(maxsize=8192)
def with_element(type: Attribute, element: Attribute) -> Attribute | None:
    """The same container of other elements, if there is one. A scalar is its own element."""
    try:
        if isinstance(type, VRegType):
            return VRegType(REGISTER_BITS // (bits_of(name_of(element)) or 1), element)
        if isinstance(type, ConvTileBufType):
            block = BLOCK_BYTES // (bytes_of(name_of(element)) or 1)
            return ConvTileBufType((*type.shape[:-1], block), element, layout=type.layout)
        if isinstance(type, Record) and type.FIELDS:
            return type.replace(element=element) if "element" in type.FIELDS else None
        if isinstance(type, MemRefType):
            is_storable = not isinstance(element, Record) or getattr(element, "is_memref_element", False)
            return MemRefType(element, type.shape, type.layout, type.memory_space) if is_storable else None
        if isinstance(type, TensorType | VectorType):
            return None if isinstance(element, Record) else type.__class__(element, type.get_shape())
    except VerifyException:
        return None
    return element if type in pool(ELEMENTS) else None


def _other_shapes(shape: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    for axis in range(len(shape)):
        yield from ((*shape[:axis], extent, *shape[axis + 1 :]) for extent in (*NUMBERS, None))
    yield from ((1, *shape), shape[1:], shape[::-1], (None,) * len(shape), (1,) * (5 - len(shape)) + shape)


def _changes(record: Record, key: str, value: Any) -> Iterator[dict[str, Any]]:
    if key == "layout" and isinstance(record, ViewType):
        yield from ({key: layout} for layout in (None, *Layout, *ConvLayout))
    elif isinstance(value, Case):
        yield from ({key: case} for case in type(value))
    elif isinstance(value, int):
        yield from ({key: number} for number in NUMBERS)
    elif key == "shape" and isinstance(record, TileBufType):
        for shape in _other_shapes(value):
            # A valid extent that filled the tile goes on filling it.
            sides = zip(record.valid, value, shape, strict=False)
            yield {key: shape, "valid": tuple(new if valid == old else valid for valid, old, new in sides)}
    elif key == "shape" and isinstance(record, ConvTileBufType):
        yield from ({key: shape, "valid": None, "buffer_size": None} for shape in _other_shapes(value))
    elif key in ("shape", "valid"):
        yield from ({key: shape} for shape in _other_shapes(value))
    elif key == "layout":
        yield from ({key: layout} for layout in (None, *pool(LAYOUTS)))
    elif key == "slot":
        yield from ({key: slot} for slot in neighbours(value, None, Arch.A3) if slot.space is not Space.LEFT)  # type: ignore[attr-defined]


def _variants(type: Attribute, topic: str | None) -> Iterator[Attribute | None]:
    if topic in (None, Topic.ELEMENT):
        yield from (with_element(type, element) for element in pool(ELEMENTS))
    if isinstance(type, MemRefType) and topic in (None, Topic.SPACE):
        yield from (MemRefType(type.element_type, type.shape, memory_space=space.attr) for space in Space)
    if isinstance(type, Record):
        for key, value in type.fields().items():
            is_tile = isinstance(type, TileBufType)
            if topic is None or topic == _TOPICS.get(key, Topic.LAYOUT if is_tile else topic):
                for changes in _changes(type, key, value):
                    try:
                        yield type.replace(**changes)
                    except VerifyException:
                        continue


def as_read(type: Attribute, arch: Arch) -> Attribute:
    """The type or attribute that the parser would make of this one."""
    if isinstance(type, TileBufType):
        return type.replace(blayout=left_layout(arch)) if type.space is Space.LEFT else type
    if not isinstance(type, Record):
        return type
    parts = {key: part for key, part in type.fields().items() if isinstance(part, Record)}
    return type.replace(**{key: as_read(part, arch) for key, part in parts.items()}) if parts else type


@lru_cache(maxsize=8192)
def neighbours(type: Attribute, topic: str | None, arch: Arch) -> tuple[Attribute, ...]:
    """The types that differ from this one in one respect: in `topic`, or in any."""
    found = (as_read(variant, arch) for variant in _variants(type, topic) if variant is not None)
    return tuple(other for other in dict.fromkeys(found) if other != type)
