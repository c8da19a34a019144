"""Moves, products and pipes where the device's library differs from the plain reading of the types."""

import numpy as np
import pytest
from executor.snippets import NZ, Tile, Window, failure, kernel, op, ramp, zeros
from executor.test_pipes import PAIR, pair

import ptodialect as pto

GEMM = "a:*f32 b:*f32 out:*f32"
ACC = NZ + ", fractal=1024"


def row_tail(acc_options, arch="a3"):
    """A product with 16 of its 32 rows valid."""
    a, b = Tile(32, 16, space="mat", valid=(16, 16)), Tile(16, 32, space="mat")
    left = Tile(32, 16, space="left", valid=(16, 16), options="slayout=row_major, compact=1")
    right, acc = Tile(16, 32, space="right"), Tile(32, 32, space="acc", valid=(16, 32), options=acc_options)
    moves = a.load("%a"), b.load("%b"), op("tmov", a, left), op("tmov", b, right)
    steps = a, b, left, right, acc, *moves, op("tmatmul", left, right, acc), acc.store("%out")
    return kernel(GEMM, *steps, arch=arch)


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_compact_accumulator_is_stored_as_the_product_packed_it(arch):
    a, b, out = ramp(16, 16), ramp(16, 32), zeros(16, 32)
    pto.run(row_tail(ACC + ", compact=1", arch), "k", [a, b, out], sanitize=True)
    assert (out == a @ b).all()


def test_a_plain_accumulator_is_stored_at_the_pitch_of_all_its_rows():
    a, b, out = ramp(16, 16), ramp(16, 32), zeros(16, 32)
    pto.run(row_tail(ACC), "k", [a, b, out])
    assert (out[:, :16] == (a @ b)[:, :16]).all() and not out[:, 16:].any()
    (found,) = failure(row_tail(ACC), "k", [a, b, out], sanitize=True)
    assert found.code == "compact-mismatch" and "pitch of 16 rows" in found.message


def test_a_move_out_of_mat_brings_the_zeros_that_pad_a_k_tail():
    full, b = Tile(16, 16, space="mat"), Tile(16, 16, space="mat")
    tail = Tile(16, 16, space="mat", valid=(16, 5), options=NZ + ", pad=1")
    left, right, acc = (Tile(16, 16, space=space) for space in ("left", "right", "acc"))
    stale = full.load("%a"), op("tmov", full, left)
    padded = tail.load("%a", pitch=16), op("tfillpad", tail, tail), op("tmov", tail, left)
    end = b.load("%b"), op("tmov", b, right), op("tmatmul", left, right, acc), acc.store("%out")
    x, y, out = ramp(16, 16), ramp(16, 16) - 3, zeros(16, 16)
    pto.run(
        kernel(GEMM, full, b, tail, left, right, acc, *stale, *padded, *end), "k", [x, y, out], sanitize=True
    )
    assert (out == x[:, :5] @ y[:5]).all()


def over_old_data(tile, *steps, arch):
    """A 4x16 tile of nines after `steps`, which see its bytes as `tile`."""
    whole, out = Tile(4, 16, addr=0), zeros(4, 16)
    text = whole, tile, op("texpands", "%f9", whole), *steps, whole.store("%out")
    pto.run(kernel("a:*f32 out:*f32", *text, arch=arch), "k", [np.ones((4, 16), np.float32), out])
    return out


@pytest.mark.parametrize(("arch", "copied"), [("a3", 8), ("a5", 3)])
def test_a_move_in_vec_copies_whole_blocks_on_a3(arch, copied):
    ones, src, dst = (
        Tile(4, 16, addr=512),
        Tile(4, 16, addr=512, valid=(3, 3)),
        Tile(4, 16, addr=0, valid=(2, 5)),
    )
    want = np.full((4, 16), 9)
    want[:2, :copied] = 1
    assert (over_old_data(dst, ones, src, ones.load("%a"), op("tmov", src, dst), arch=arch) == want).all()


@pytest.mark.parametrize(("arch", "pad", "kept"), [("a3", 0, 3), ("a3", 1, 8), ("a5", 1, 3)])
def test_tfillpad_fills_only_valid_rows_and_on_a3_trusts_a_padded_source(arch, pad, kept):
    ones, src = Tile(4, 16, addr=512), Tile(4, 16, addr=512, valid=(2, 3), options=f"pad={pad}")
    dst = Tile(4, 16, addr=0, valid=(3, 16), options="pad=1")
    want = np.zeros((4, 16))
    want[:2, :kept], want[3] = 1, 9
    assert (over_old_data(dst, ones, src, ones.load("%a"), op("tfillpad", src, dst), arch=arch) == want).all()


def test_a_load_with_a_stride_that_a_device_ignores_fails():
    row, window = Tile(1, 8), Window("%a", 1, 8, pitch=64)
    strided = window.text.replace("%c64, %c1]", "%c64, %step]")
    load = f"pto.tload ins({window.name} : {window.type}) outs({row.name} : {row.type})"
    (found,) = failure(kernel("a:*f32 step:index", row, strided, load), "k", [ramp(64), 8])
    assert found.code == "invalid-operands" and "ignore the 8" in found.message


@pytest.mark.parametrize(("sign", "low", "high"), [(1, -5, 127), (0, 0, 200 - 256)])
def test_bit_46_of_a_quantisation_word_chooses_the_saturation(sign, low, high):
    a, b, left = Tile(16, 16, space="mat"), Tile(16, 32, space="mat"), Tile(16, 16, space="left")
    right, acc = Tile(16, 32, space="right"), Tile(16, 32, space="acc")
    word = int(np.float32(1).view(np.uint32)) | sign << 46
    steps = (
        a.load("%a"),
        b.load("%b"),
        op("tmov", a, left),
        op("tmov", b, right),
        op("tmatmul", left, right, acc),
    )
    store = acc.store("%out", element="i8", extra=f", %a{word} : i64")
    values, out = zeros(16, 32), zeros(16, 32, dtype="b")
    values[0, :2] = -5, 200
    program = kernel("a:*f32 b:*f32 out:*i8", a, b, left, right, acc, *steps, store)
    pto.run(program, "k", [np.eye(16, dtype="f"), values, out])
    assert list(out[0, :2]) == [low, high]


@pytest.mark.parametrize(("arch", "form", "first"), [("a3", "row", 16), ("a5", "row", 8), ("a3", "elem", 1)])
def test_only_a_row_gather_on_a3_reads_the_table_s_row_stride(arch, form, first):
    table, data = Window("%m", 4, 8, "i32", pitch=16), Tile(1, 8, "i32")
    idx = Tile(1, 8, "i32", valid=(1, 1 if form == "row" else 8))
    gather = op("mgather", table, idx, data, attributes=f"{{coalesce = #pto<coalesce {form}>}}")
    indices, out = np.arange(1, 9, dtype="i"), zeros(8, dtype="i")
    program = kernel(
        "m:*i32 x:*i32 out:*i32", table, data, idx, idx.load("%x"), gather, data.store("%out"), arch=arch
    )
    pto.run(program, "k", [np.arange(64, dtype="i"), indices, out])
    assert list(out) == list(range(first, first + 8))


def pushed_then(*vector, arch, pushes=1):
    """`out` after the cube core has pushed `b`, and the first vector core has run these steps."""
    a, b, left = Tile(16, 16, space="mat"), Tile(16, 32, space="mat"), Tile(16, 16, space="left")
    right, acc = Tile(16, 32, space="right"), Tile(16, 32, space="acc")
    steps = (
        a.load("%a"),
        b.load("%b"),
        op("tmov", a, left),
        op("tmov", b, right),
        op("tmatmul", left, right, acc),
    )
    push = f"pto.tpush_to_aiv({acc.name} : {acc.type}) {{split = 0}}"
    cube, frees = (
        [a, b, left, right, acc, *steps, *[push] * pushes],
        ["pto.tfree_from_aic {split = 0}"] * pushes,
    )
    out = zeros(512)
    args = [np.eye(16, dtype="f"), np.arange(512, dtype="f"), out, zeros(4096)]
    pto.run(pair(cube, [*vector, *frees], arch=arch), PAIR, args)
    return out


def pop(tile):
    return f"{tile.name} = pto.tpop_from_aic {{split = 0}} -> {tile.type}"


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_popped_tiles_lie_a_slot_apart(arch):
    big, small = Tile(16, 32), Tile(8, 32)
    assert (pushed_then(pop(big), pop(small), big.store("%out"), arch=arch, pushes=2) == np.arange(512)).all()


@pytest.mark.parametrize(("arch", "second_row"), [("a3", 16), ("a5", 32)])
def test_a_pop_through_global_memory_takes_its_valid_columns_for_the_pitch(arch, second_row):
    narrow = Tile(16, 32, valid=(16, 16))
    assert pushed_then(pop(narrow), narrow.store("%out"), arch=arch)[16] == second_row


def through(window, tile, arch):
    load = f"pto.tload ins({window.name} : {window.type}) outs({tile.name} : {tile.type})"
    return over_old_data(tile, window, load, arch=arch)


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_load_brings_every_row_of_its_view(arch):
    out = through(Window("%a", 3, 16), Tile(4, 16, addr=0, valid=(1, 16)), arch)
    assert list(out[:, 0]) == [1, 1, 1, 9]


def test_only_a5_can_load_part_of_each_row_of_a_view():
    window, tile = Window("%a", 2, 16), Tile(4, 16, addr=0, valid=(2, 8))
    assert list(through(window, tile, "a5")[1, 7:9]) == [1, 9]
    (found,) = failure(window, tile, "a3", call=through)
    assert found.code == "invalid-operands" and "wrong place" in found.message


def test_the_sanitizer_reports_an_element_of_a_local_array_that_was_never_set():
    array = "!pto.local_array<2xf32>"
    program = kernel(
        "out:*f32",
        f"%array = pto.declare_local_array -> {array}",
        f"pto.local_array_set %array[%c0], %f1 : {array}, f32",
        f"%x = pto.local_array_get %array[%c1] : {array} -> f32",
        "pto.store_scalar %x, %out[%c0] : !pto.ptr<f32>, f32",
    )
    pto.run(program, "k", [zeros(1)])
    (found,) = failure(program, "k", [zeros(1)], sanitize=True)
    assert found.code == "uninitialised-data" and "[1]" in found.message
