"""The strategy: a cube core convolves an image, and the sums that it must give, by the definition."""

from __future__ import annotations

from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect import ops
from ptodialect.executor.elements import Array, dtype_of
from ptodialect.fuzz.runnable.kernels import chooser
from ptodialect.fuzz.runnable.program import KERNEL

_C0 = {"f16": 16, "bf16": 16, "f32": 8, "i8": 32}
_FRACTAL = 16
# The layout of the view, and then of the tile. `fractal_z5` is fractal_z with five axes.
_IMAGES = {
    "a3": ("nc1hwc0 nc1hwc0", "ndc1hwc0 ndc1hwc0"),
    "a5": ("nc1hwc0 nc1hwc0", "nhwc nc1hwc0", "nchw nc1hwc0", "ncdhw ndc1hwc0"),
}
_WEIGHTS = {
    "a3": ("fractal_z fractal_z", "fractal_z5 fractal_z5", "fractal_z_3d fractal_z_3d"),
    "a5": ("fractal_z fractal_z", "fractal_z5 fractal_z5", "nchw fractal_z", "ncdhw fractal_z_3d"),
}


def _count(size: int, unit: int) -> int:
    return -(-size // unit)


class Convolution(NamedTuple):
    """Pairs are height and width, and `pads` is left, right, top and bottom."""

    arch: str
    element: str
    channels: int
    outputs: int
    image: list[int]
    filter: list[int]
    stride: list[int]
    dilation: list[int]
    pads: list[int]
    pad_value: int
    image_layouts: str
    weight_layouts: str
    mode: str
    rows_at_once: int
    seed: int

    @property
    def c0(self) -> int:
        return _C0[self.element]

    @property
    def sums(self) -> str:
        return "i32" if self.element == "i8" else "f32"

    @property
    def places(self) -> list[int]:
        padded = self.image[0] + sum(self.pads[2:]), self.image[1] + sum(self.pads[:2])
        axes = zip(padded, self.filter, self.stride, self.dilation, strict=True)
        return [len(range(0, size - (taps - 1) * gap, step)) for size, taps, step, gap in axes]

    def tensors(self) -> tuple[Array, Array]:
        """The image and the weights, both as (N, C, H, W). Their sums are exact in every order."""
        random = np.random.default_rng(self.seed)
        shapes = (1, self.channels, *self.image), (self.outputs, self.channels, *self.filter)
        image, weights = (random.integers(-3, 4, shape) for shape in shapes)
        return image, weights

    def expected(self) -> Array:
        """A row for each place of the filter, and a column for each output channel."""
        (image,), weights = self.tensors()
        sums = np.zeros((*self.places, self.outputs), np.int64)
        for row, col, i, j in product(*map(range, (*self.places, *self.filter))):
            y = row * self.stride[0] + i * self.dilation[0] - self.pads[2]
            x = col * self.stride[1] + j * self.dilation[1] - self.pads[0]
            is_inside = 0 <= y < self.image[0] and 0 <= x < self.image[1]
            sums[row, col] += (weights[:, :, i, j] * (image[:, y, x] if is_inside else self.pad_value)).sum(1)
        return sums.reshape(-1, self.outputs)

    def laid_out(self, tensor: Array, layout: str) -> Array:
        if layout in ("nchw", "nhwc", "ncdhw"):
            return {"nchw": tensor, "nhwc": tensor.transpose(0, 2, 3, 1), "ncdhw": tensor[:, :, None]}[layout]
        count, channels, height, width = tensor.shape
        spare = -count % _FRACTAL if layout.startswith("fractal") else 0
        filled = np.pad(tensor, ((0, spare), (0, -channels % self.c0), (0, 0), (0, 0)))
        blocks = filled.reshape(count + spare, -1, self.c0, height, width).transpose(0, 1, 3, 4, 2)
        if layout.endswith("c1hwc0"):
            return blocks if layout == "nc1hwc0" else blocks[:, None]
        fractals = blocks.transpose(1, 2, 3, 0, 4)
        return (
            fractals
            if layout == "fractal_z5"
            else fractals.reshape(-1, len(blocks) // _FRACTAL, _FRACTAL, self.c0)
        )

    def arguments(self) -> list[Array]:
        pairs = zip(self.tensors(), (self.image_layouts, self.weight_layouts), strict=True)
        inputs = [self.laid_out(tensor, layouts.split()[0]) for tensor, layouts in pairs]
        out = np.zeros((prod(self.places), self.outputs), dtype_of(self.sums))
        return [*(np.ascontiguousarray(each, dtype_of(self.element)) for each in inputs), out]


def _flag(src: str, dst: str) -> None:
    ops.set_flag(src, dst, 0)
    ops.wait_flag(src, dst, 0)


def _loaded(
    conv: Convolution, pointer: ops.Value, tensor: Array, layouts: str, addr: int, **config: Any
) -> ops.Value:
    (view_shape, view_layout), (shape, layout) = (
        (conv.laid_out(tensor, each).shape, each.removesuffix("5")) for each in layouts.split()
    )
    element = getattr(ops, conv.element)
    view = ops.make_tensor_view(pointer, shape=view_shape, layout=view_layout)
    geometry = ops.conv_tile_config(**config) if config else None
    tile = ops.alloc_tile(ops.conv_tile_buf(shape, element, layout=layout), addr=addr, config=geometry)
    ops.tload(view[:], tile)
    return tile


def _config(conv: Convolution, rows: int) -> dict[str, Any]:
    pairs = {"fmap": conv.image, "filter": conv.filter, "stride": conv.stride, "dilation": conv.dilation}
    return {
        **{f"{name}_{axis}": n for name, pair in pairs.items() for axis, n in zip("hw", pair, strict=True)},
        "pad_list": conv.pads,
        "pad_value": conv.pad_value if conv.element == "i8" else float(conv.pad_value),
        "channel_size": _count(conv.channels, conv.c0) * conv.c0,
        "dst_stride": _count(rows, _FRACTAL) if conv.arch == "a5" else 0,
    }


def kernel_of(conv: Convolution) -> ModuleOp:
    """Takes some places of the filter at a time, and for each block of channels adds a product."""
    element, sums, places = getattr(ops, conv.element), getattr(ops, conv.sums), prod(conv.places)
    rows, depth = min(conv.rows_at_once, places), prod(conv.filter) * conv.c0
    parameters = {"image": ops.ptr(element), "weights": ops.ptr(element), "out": ops.ptr(sums)}
    with ops.module(arch=conv.arch) as module, ops.func(KERNEL, parameters, kind="cube") as kernel:
        (image, weights), (image_at, weights_at, out_at) = conv.tensors(), kernel.args
        image_tile = _loaded(conv, image_at, image, conv.image_layouts, 0, **_config(conv, rows))
        weight_tile = _loaded(conv, weights_at, weights, conv.weight_layouts, 1 << 16)
        _flag("MTE2", "MTE1")
        if conv.mode.endswith("manual"):
            for setter in (ops.set_fmatrix, ops.set_img2col_rpt, ops.set_img2col_padding):
                setter(image_tile, fmatrix_mode=conv.mode)
        left = ops.alloc_tile("left", (rows + -rows % _FRACTAL, depth), element, valid=(rows, depth), addr=0)
        right = ops.alloc_tile("right", (depth, conv.outputs), element, addr=0)
        shape = left.type.shape[0], right.type.shape[1]  # type: ignore[attr-defined]
        acc = ops.alloc_tile("acc", shape, sums, valid=(rows, conv.outputs), addr=0)
        out = ops.make_tensor_view(out_at, shape=(places, conv.outputs))

        def multiply(first: int, column: ops.Value | int) -> None:
            ops.timg2col(left, image_tile, pos_m=first, pos_k=column, fmatrix_mode=conv.mode)
            ops.textract(weight_tile, column, 0, right)
            _flag("MTE1", "M")
            if isinstance(column, int):
                ops.tmatmul(left, right, acc)
            else:
                ops.tmatmul_acc(acc, left, right, acc)
            _flag("M", "MTE1")

        # The last rows overlap those before, so that all have one valid shape.
        for first in (min(start, places - rows) for start in range(0, places, rows)):
            multiply(first, 0)
            with ops.for_(depth, _count(conv.channels, conv.c0) * depth, step=depth) as loop:
                multiply(first, loop.induction_var)
            _flag("M", "FIX")
            ops.tstore(acc, out[first : first + rows, :])
            _flag("FIX", "M")
        ops.barrier("ALL")
    return module


@st.composite
def convolutions(draw: st.DrawFn) -> Convolution:
    pick = chooser(draw)
    arch, element = pick(list(_IMAGES)), pick(list(_C0))
    filter, stride, dilation = ([pick(choices) for _ in "hw"] for choices in ((3, 1, 2), (1, 2, 3), (1, 2)))
    return Convolution(
        arch,
        element,
        channels=_C0[element] * pick((1, 2, 3)) - pick((0, 5)),
        outputs=pick((16, 32, 7, 20)),
        image=[(taps - 1) * gap + pick((4, 1, 2, 7)) for taps, gap in zip(filter, dilation, strict=True)],
        filter=filter,
        stride=stride,
        dilation=dilation,
        pads=[pick((1, 0, 2)) for _ in range(4)],
        pad_value=pick((0, 2, -1)),
        image_layouts=pick(_IMAGES[arch]),
        weight_layouts=pick(_WEIGHTS[arch]),
        mode=pick(("a_manual", "a_auto", "b_manual", "b_auto")),
        rows_at_once=pick((32, 16, 48, 21)),
        seed=pick(range(256)),
    )
