"""c = a @ b on the cube cores, for f16 matrices of any size, with f32 results.

pto-run --exec gemm.py a=random:100x300 b=random:300x72 c=zeros:100x72 m=100 n=72 k=300 --blocks 2
"""

from ptodialect import ops

TILE_M, TILE_N, TILE_K = 64, 64, 64
ANY = (None, None)


def tail(start, size, total):
    """The extent of the tile at `start`: `size`, or what is left."""
    return ops.arith.minsi(total - start, size)


class Stage:
    """One of two sets of buffers: while the cube multiplies one, the next slabs load into the other."""

    def __init__(self):
        self.a = ops.alloc_tile("mat", (TILE_M, TILE_K), ops.f16, valid=ANY)
        self.b = ops.alloc_tile("mat", (TILE_K, TILE_N), ops.f16, valid=ANY)
        self.left = ops.alloc_tile("left", self.a.shape, ops.f16, valid=ANY, compact="normal")
        self.right = ops.alloc_tile("right", self.b.shape, ops.f16, valid=ANY, compact="normal")

    def load(self, a_slab, b_slab):
        for slab, staged, factor in ((a_slab, self.a, self.left), (b_slab, self.b, self.right)):
            ops.set_validshape(staged, *slab.shape)
            ops.set_validshape(factor, *slab.shape)
            ops.tload(slab, staged)
            ops.textract(staged, 0, 0, factor)


def multiply(a_band, b_band, c_tile, stages):
    """c_tile = a_band @ b_band, a slab of TILE_K at a time."""
    k = a_band.shape[1]
    total = ops.alloc_tile("acc", (TILE_M, TILE_N), ops.f32, valid=c_tile.shape, compact="normal")

    def load(stage, start):
        depth = tail(start, TILE_K, k)
        stage.load(a_band[:, start : start + depth], b_band[start : start + depth, :])

    ping, pong = stages
    load(ping, 0)
    ops.tmatmul(ping.left, ping.right, total)
    with ops.for_(TILE_K, k, step=2 * TILE_K) as loop:
        start = loop.induction_var
        load(pong, start)
        ops.tmatmul_acc(total, pong.left, pong.right, total)
        with ops.if_(start + TILE_K < k):
            load(ping, start + TILE_K)
            ops.tmatmul_acc(total, ping.left, ping.right, total)
    ops.tstore(total, c_tile)


pointers = {"a": ops.ptr(ops.f16), "b": ops.ptr(ops.f16), "c": ops.ptr(ops.f32)}
sizes = {"m": ops.index, "n": ops.index, "k": ops.index}

with ops.module(arch="a3") as module, ops.func("gemm", pointers | sizes, kind="cube") as kernel:
    a, b, c, m, n, k = kernel.args
    a = ops.make_tensor_view(a, shape=[m, k])
    b = ops.make_tensor_view(b, shape=[k, n])
    c = ops.make_tensor_view(c, shape=[m, n])
    stages = Stage(), Stage()

    # Each block takes every n-th band of rows.
    with ops.for_(ops.get_block_idx() * TILE_M, m, step=ops.get_block_num() * TILE_M) as bands:
        i = bands.induction_var
        rows = slice(i, i + tail(i, TILE_M, m))
        with ops.for_(0, n, step=TILE_N) as columns:
            j = columns.induction_var
            cols = slice(j, j + tail(j, TILE_N, n))
            multiply(a[rows, :], b[:, cols], c[rows, cols], stages)
