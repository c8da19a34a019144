"""What the executor reads from the declarations of ops and types."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IntAttr, MemRefType, UnregisteredOp, VectorType
from xdsl.ir import Attribute, Operation

from ptodialect.executor.elements import DType, dtype_of, is_element
from ptodialect.executor.faults import Refusal
from ptodialect.executor.machine.layout import AxisOrder, Layout
from ptodialect.ir import facets
from ptodialect.ir.conv_tiles import ConvTileBufType
from ptodialect.ir.elements import name_of
from ptodialect.ir.enums import BLayout, SLayout, Space
from ptodialect.ir.hardware import BLOCK_BYTES, DEVICES
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.types import PartitionViewType, PtrType, TensorViewType
from ptodialect.standard.expansion import as_written

_GLOBAL = (Space.GM, Space.ZERO)
_HIF8_PAIR = "!pto.hif8x2"
_BOX_SIDE = 16
_MX_FRACTAL, _ACC_FRACTAL = 32, 1024


def name_of_op(op: Operation) -> str:
    return ascii(op.op_name.data)[1:-1] if isinstance(op, UnregisteredOp) else as_written(op).name


def why_not(op: type[Operation]) -> str:
    """Why an op that has no meaning here has none."""
    if issubclass(op, Op) and op.micro:
        return "ops below the tile level are not modelled"
    return "the executor has no model of it"


def is_tile(type: Attribute) -> bool:
    return isinstance(type, TileBufType | ConvTileBufType)


def pointer_space(type: Attribute) -> Space | None:
    """The memory that a pointer or a memref leads to. A memref may give its number, or for gm none."""
    if isinstance(type, PtrType):
        return type.space
    if isinstance(type, MemRefType):
        return _numbered(getattr(type.memory_space, "value", None)) or facets.space_of(type) or Space.GM
    return _numbered(getattr(type, "addr_space", None))  # As an `!llvm.ptr` has.


def _numbered(number: object) -> Space | None:
    return list(Space)[number.data] if isinstance(number, IntAttr) and 0 < number.data < len(Space) else None


def is_pointer(type: Attribute) -> bool:
    return isinstance(type, PtrType) or type.name == "llvm.ptr"


def is_global(type: Attribute) -> bool:
    return isinstance(type, TensorViewType | PartitionViewType) or pointer_space(type) in _GLOBAL


def is_chip_pointer(type: Attribute) -> bool:
    return pointer_space(type) not in (None, *_GLOBAL)


def element_name(type: Attribute) -> str:
    """The name of a scalar type, or of the elements of a tile, pointer or view."""
    element = type.element_type if isinstance(type, MemRefType) else getattr(type, "element", type)
    name = name_of(element)
    if not is_element(name):
        raise Refusal(f"values of type {name} are not modelled")
    return name


def element_dtype(type: Attribute) -> DType:
    return dtype_of(element_name(type))


def value_element(type: Attribute) -> str:
    """The name of a scalar type, or of a short vector's elements."""
    if isinstance(type, VectorType) and len(type.shape) == 1:
        type = type.element_type
    elif name_of(type) == _HIF8_PAIR:
        return _HIF8_PAIR.removesuffix("x2")
    if facets.element_of(type) is not type:
        raise Refusal(f"values of type {type} are not modelled here")
    return element_name(type)


def value_dtype(type: Attribute) -> DType:
    """Of a scalar. A short vector is a NumPy subarray, and so a last axis."""
    element = dtype_of(value_element(type))
    if isinstance(type, VectorType):
        return np.dtype((element, type.get_shape()))
    return np.dtype((element, (2,))) if name_of(type) == _HIF8_PAIR else element


def pointee_dtype(type: Attribute) -> DType:
    """What one step of a pointer covers."""
    return value_dtype(facets.element_of(type))


def tile_type(type: Attribute) -> TileBufType:
    if (tile := facets.storage_of(type)) is None:
        raise Refusal(f"{type} is not modelled in place of a tile buffer")
    return tile


def space_of(tile: TileBufType) -> str:
    # The MX scales of the two matmul operands have a buffer each, which the dialect calls scaling.
    if tile.space is Space.SCALING and tile.fractal == _MX_FRACTAL:
        return "right_scale" if tile.slayout is SLayout.COL_MAJOR else "left_scale"
    return tile.space.value


def capacities(arch: Arch) -> dict[str, int]:
    sizes = {space.value: size for space, size in DEVICES[arch].capacity.items()}
    return sizes | dict.fromkeys(("left_scale", "right_scale"), sizes["scaling"])


@lru_cache(maxsize=1024)
def layout_of(type: Attribute, held: AxisOrder | None = None, widened: bool = False) -> Layout:
    tile = tile_type(type)
    element = element_name(tile)
    box = (1, 1)
    if tile.slayout is not SLayout.NONE_BOX:
        width = {_MX_FRACTAL: 2, _ACC_FRACTAL: _BOX_SIDE}.get(
            _ACC_FRACTAL if tile.space is Space.ACC else tile.fractal,
            BLOCK_BYTES // dtype_of(element).itemsize,
        )
        box = (_BOX_SIDE, width) if tile.slayout is SLayout.ROW_MAJOR else (width, _BOX_SIDE)
    order: AxisOrder = "row" if tile.blayout is BLayout.ROW_MAJOR else "col"
    box_order: AxisOrder = "col" if tile.slayout is SLayout.COL_MAJOR else "row"
    pad: Any = tile.pad.value
    if held is None:
        held = order if box == (1, 1) else box_order if tile.space is Space.MAT else "row"
    return Layout(space_of(tile), *tile.shape, element, order, box, box_order, pad, held, widened)


def valid_shape(type: Attribute) -> tuple[int, int]:
    """The valid shape that a type states, with the whole extent for a `?`."""
    tile = tile_type(type)
    rows, cols = (whole if v is None else v for v, whole in zip(tile.valid, tile.shape, strict=True))
    return rows, cols


def result_layout(op: Operation) -> Layout:
    return layout_of(op.results[0].type)


def result_valid_shape(op: Operation) -> tuple[int, int]:
    return valid_shape(op.results[0].type)


def result_element(op: Operation) -> str:
    return element_name(op.results[0].type)


def result_dtype(op: Operation) -> DType:
    return element_dtype(op.results[0].type)
