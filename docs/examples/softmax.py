"""The softmax of each row of an f32 matrix of any size, on as many vector cores as are launched.

pto-run --exec softmax.py x=random:37x300 out=zeros:37x300 rows=37 cols=300 --blocks 3
"""

from contextlib import contextmanager

from ptodialect import ops

ROWS, COLS = 16, 128


@contextmanager
def pieces(band):
    """Loop over a band of rows: gives the columns of each piece, and a tile that holds it."""
    height, width = band.shape
    with ops.for_(0, width, step=COLS) as loop:
        start = loop.induction_var
        count = ops.arith.minsi(width - start, COLS)
        tile = ops.alloc_tile("vec", (ROWS, COLS), ops.f32, valid=(height, count))
        columns = slice(start, start + count)
        ops.tload(band[:, columns], tile)
        yield columns, tile


def softmax(x, out):
    """Three passes, so that a row need not fit on chip: its maximum, its sum, and the result."""
    peak, total, part = (ops.alloc_tile("vec", (ROWS, 1), ops.f32, valid_row=x.shape[0]) for _ in range(3))
    scratch = ops.alloc_tile("vec", (ROWS, COLS), ops.f32)
    # Reductions give columns, and elementwise ops take rows. These are the same bytes.
    peak_row, total_row, part_row = peak.T, total.T, part.T

    def exponentiate(tile):
        ops.trowexpandsub(tile, peak, tile)
        ops.texp(tile, tile)

    ops.texpands(float("-inf"), peak_row)
    with pieces(x) as (_, tile):
        ops.trowmax(tile, part, tmp=scratch)
        ops.tmax(peak_row, part_row, peak_row)

    ops.texpands(0.0, total_row)
    with pieces(x) as (_, tile):
        exponentiate(tile)
        ops.trowsum(tile, part, tmp=scratch)
        ops.tadd(total_row, part_row, total_row)

    with pieces(x) as (columns, tile):
        exponentiate(tile)
        ops.trowexpanddiv(tile, total, tile)
        ops.tstore(tile, out[:, columns])


params = {"x": ops.ptr(ops.f32), "out": ops.ptr(ops.f32), "rows": ops.index, "cols": ops.index}

with ops.module(arch="a3") as module, ops.func("softmax", params, kind="vector") as kernel:
    x, out, rows, cols = kernel.args
    x, out = (ops.make_tensor_view(pointer, shape=[rows, cols]) for pointer in (x, out))

    # Each block takes every n-th band of rows.
    with ops.for_(ops.get_block_idx() * ROWS, rows, step=ops.get_block_num() * ROWS) as bands:
        first = bands.induction_var
        band = slice(first, first + ops.arith.minsi(rows - first, ROWS))
        softmax(x[band], out[band])
