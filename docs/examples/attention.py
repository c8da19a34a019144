"""out = softmax(q @ k.T / sqrt(DIM)) @ v, a block of keys at a time, as in flash attention.

The cube core multiplies, and its two vector cores each keep the running softmax of half the queries. For each
block of keys, the scores go to the vector cores, the weights come back, and their product with v goes out.

pto-run --exec attention.py q=random:32x64 k=random:192x64 v=random:192x64 ring=zeros:16384 keys=192
"""

from ptodialect import ops

QUERIES, KEYS, DIM = 32, 64, 64
HALF = QUERIES // 2
BY_ROWS = 1  # How a pipe shares a tile between the two vector cores.
SLOT_BYTES, SLOTS = QUERIES * max(KEYS, DIM) * 4, 4

f16_ptr, f32_ptr = ops.ptr(ops.f16), ops.ptr(ops.f32)
# On A3 tiles travel through `ring` in global memory. `keys` is a multiple of KEYS.
params = {"q": f16_ptr, "k": f16_ptr, "v": f16_ptr, "out": f32_ptr, "ring": f32_ptr, "keys": ops.index}


def open_pipe(initialize, ring, *, to_vector, to_cube):
    """Both ends give the same settings. Each reserves the buffer that it pops into, and imports the other."""
    initialize(
        dir_mask=3,
        slot_size=SLOT_BYTES,
        gm_slot_buffer=ring,
        c2v_consumer_buf=to_vector,
        v2c_consumer_buf=to_cube,
    )


def moved(space, source):
    tile = ops.alloc_tile(space, source.shape, source.dtype)
    (ops.tload if space == "mat" else ops.tmov)(source, tile)
    return tile


def push_product(left, right):
    product = ops.alloc_tile("acc", (left.shape[0], right.shape[1]), ops.f32)
    ops.tmatmul(left, right, product)
    ops.tpush_to_aiv(product, BY_ROWS)


def cube(q, k, v, out, ring, keys):
    open_pipe(
        ops.aic_initialize_pipe,
        ring,
        to_vector=ops.import_reserved_buffer("to_vector", "attention_aiv"),
        to_cube=ops.reserve_buffer("to_cube", SLOTS * SLOT_BYTES, "mat", auto_alloc=True),
    )
    k, v = (ops.make_tensor_view(pointer, shape=[keys, DIM]) for pointer in (k, v))
    queries = moved("left", moved("mat", ops.make_tensor_view(q, shape=[QUERIES, DIM])[:]))
    weights = ops.alloc_tile("left", (QUERIES, KEYS), ops.f16)
    arriving = ops.tile_buf("mat", weights.shape, ops.f16, blayout="col_major", slayout="row_major")

    with ops.for_(0, keys, step=KEYS) as loop:
        block = slice(loop.induction_var, loop.induction_var + KEYS)
        push_product(queries, moved("right", moved("mat", k[block]).T))
        ops.tmov(ops.tpop_from_aiv(BY_ROWS, type=arriving), weights)
        ops.tfree_from_aiv(BY_ROWS)
        push_product(weights, moved("right", moved("mat", v[block])))


def vector(q, k, v, out, ring, keys):
    open_pipe(
        ops.aiv_initialize_pipe,
        ring,
        to_vector=ops.reserve_buffer("to_vector", SLOTS * SLOT_BYTES, "vec", auto_alloc=True),
        to_cube=ops.import_reserved_buffer("to_cube", "attention_aic"),
    )
    scores, scratch = (ops.alloc_tile("vec", (HALF, KEYS), ops.f32) for _ in range(2))
    weights = ops.alloc_tile("vec", (HALF, KEYS), ops.f16)
    result = ops.alloc_tile("vec", (HALF, DIM), ops.f32)
    # One number for each query. Row ops take these columns, and elementwise ops their transposes.
    peak, total, part, decay = (ops.alloc_tile("vec", (HALF, 1), ops.f32) for _ in range(4))
    ops.texpands(float("-inf"), peak.T)
    ops.texpands(0.0, total.T)
    ops.texpands(0.0, result)

    with ops.for_(0, keys, step=KEYS):
        ops.tmuls(ops.tpop_from_aic(BY_ROWS, type=scores.type), DIM**-0.5, scores)
        ops.tfree_from_aic(BY_ROWS)

        # What has been summed so far shrinks by exp(old peak - new peak).
        ops.trowmax(scores, part, tmp=scratch)
        ops.tmax(peak.T, part.T, part.T)
        ops.tsub(peak.T, part.T, decay.T)
        ops.texp(decay.T, decay.T)
        ops.tmov(part.T, peak.T)

        ops.trowexpandsub(scores, peak, scores)
        ops.texp(scores, scores)
        ops.tcvt(scores, weights)
        ops.tpush_to_aic(weights, BY_ROWS)

        ops.trowsum(scores, part, tmp=scratch)
        ops.tmul(total.T, decay.T, total.T)
        ops.tadd(total.T, part.T, total.T)
        ops.trowexpandmul(result, decay, result)
        ops.tadd(result, ops.tpop_from_aic(BY_ROWS, type=result.type), result)
        ops.tfree_from_aic(BY_ROWS)

    ops.trowexpanddiv(result, total, result)
    first = ops.get_subblock_idx() * HALF
    ops.tstore(result, ops.make_tensor_view(out, shape=[QUERIES, DIM])[first : first + HALF])


with ops.module(arch="a3") as module:
    with ops.func("attention_aic", params, kind="cube") as kernel:
        cube(*kernel.args)
    with ops.func("attention_aiv", params, kind="vector") as kernel:
        vector(*kernel.args)
