"""Tiles as views of bytes, global views, moves, and matrix products."""

import ml_dtypes
import numpy as np
import pytest
from executor.snippets import NZ, ZN, Tile, failure, kernel, line_of, op, ramp, when, zeros

import ptodialect as pto

COPY = "a:*f32 out:*f32"


def copied(*body, a, shape, **options):
    out = zeros(*shape)
    pto.run(kernel(COPY, *body, **options), "k", [a, out])
    return out


def test_tiles_at_one_address_share_bytes():
    column, row = Tile(8, 1, addr=64, options="blayout=col_major"), Tile(1, 8, addr=64)
    a = ramp(8)
    assert (copied(column, row, column.load("%a"), row.store("%out"), a=a, shape=(8,)) == a).all()


def test_tiles_without_an_address_do_not():
    x, y = Tile(1, 8), Tile(1, 8)
    assert not copied(x, y, x.load("%a"), y.store("%out"), a=ramp(8), shape=(8,)).any()


def test_a_boxed_tile_has_its_fractal_bytes():
    boxed, flat = Tile(32, 16, space="vec", addr=0, options=NZ), Tile(1, 512, addr=0)
    a = np.arange(512, dtype=np.float32).reshape(32, 16)
    fractal = a.reshape(2, 16, 2, 8).transpose(2, 0, 1, 3).ravel()
    plain = Tile(32, 16, addr=4096)
    there = (plain, boxed, flat, plain.load("%a"), op("tmov", plain, boxed), flat.store("%out"))
    assert (copied(*there, a=a, shape=(512,), arch="a5") == fractal).all()
    back = (plain, boxed, flat, flat.load("%a"), op("tmov", boxed, plain), plain.store("%out"))
    assert (copied(*back, a=fractal, shape=(32, 16), arch="a5") == a).all()


def test_overwriting_part_of_a_boxed_tile_keeps_the_rest():
    boxed, plain = Tile(16, 16, addr=0, options=NZ), Tile(16, 16, addr=4096)
    half = Tile(16, 8, addr=512)
    a = ramp(3, 16, 8)
    body = (plain.load("%a"), op("tmov", plain, boxed), half.load("%a", at=256), op("tmov", boxed, plain))
    out = copied(boxed, plain, half, *body, plain.store("%out"), a=a, shape=(16, 16), arch="a5")
    assert (out[:, :8] == a[:2].reshape(16, 16)[:, :8]).all() and (out[:, 8:] == a[2]).all()


def test_a_destination_may_overlap_its_source():
    src, dst = Tile(2, 8, addr=0), Tile(2, 8, addr=32)
    a = ramp(2, 8)
    out = copied(src, dst, src.load("%a"), op("tadd", src, src, dst), dst.store("%out"), a=a, shape=(2, 8))
    assert (out == 2 * a).all()


@pytest.mark.parametrize(("pad", "value"), [(1, 0), (2, np.inf), (3, -np.inf)])
def test_a_load_pads_its_rows_to_32_bytes_and_leaves_the_rest(pad, value):
    part, whole = Tile(2, 16, addr=0, valid=(1, 3), options=f"pad={pad}"), Tile(2, 16, addr=0)
    a = ramp(32)
    out = copied(part, whole, whole.load("%a"), part.load("%a"), whole.store("%out"), a=a, shape=(32,))
    assert (out[:3] == a[:3]).all() and (out[8:] == a[8:]).all() and (out[3:8] == value).all()


def test_subviews_keep_their_parents_pitch():
    parent, child = Tile(4, 16), Tile(2, 8)
    view = f"{child.name} = pto.subview {parent.name}[%c1, %c8] sizes [2, 8] : {parent.type} -> {child.type}"
    a = ramp(4, 16)
    out = copied(parent, view, parent.load("%a"), child.store("%out"), a=a, shape=(2, 8))
    assert (out == a[1:3, 8:]).all()


def test_a_new_valid_shape_belongs_to_one_allocation():
    type = "!pto.tile_buf<vec, 4x8xf32, valid=?x?>"
    body = f"""
    %x = pto.alloc_tile addr = %a0 valid_row = %c4 valid_col = %c8 : {type}
    %y = pto.alloc_tile addr = %a0 valid_row = %c4 valid_col = %c8 : {type}
    %before, %_ = pto.get_validshape %x : {type}
    pto.set_validshape %x, %n, %c8 : {type}
    %after, %__ = pto.get_validshape %x : {type}
    %other, %___ = pto.get_validshape %y : {type}
    func.return %before, %after, %other : index, index, index"""
    module = kernel("n:index", body, returns="(index, index, index)")
    assert [pto.run(module, "k", [n]) for n in (1, 0)] == [(4, 1, 4), (4, 0, 4)]
    assert failure(module, "k", [5])[0].code == "out-of-bounds"


def test_a_tile_carried_round_a_loop_is_not_the_next_turns():
    first, new, old, last = (Tile(1, 8) for _ in range(4))
    loop = (
        f"{last.name} = scf.for %n = %c0 to %c3 step %c1 iter_args({old.name} = {first.name}) -> {old.type}"
    )
    body = (new, new.load("%a"), op("tadd", new, old, new), f"scf.yield {new.name} : {new.type}")
    a = ramp(8)
    out = copied(first, first.load("%a"), loop + "{", *body, "}", last.store("%out"), a=a, shape=(8,))
    assert (out == 4 * a).all()


def test_the_slots_of_a_multi_tile_lie_end_to_end():
    slot, both = Tile(1, 8), Tile(2, 8, addr=0)
    type = f"!pto.multi_tile_buf<{slot.type}, count=2>"
    pick = f"""%slots = pto.alloc_multi_tile addr = %a0 : {type}
    {slot.name} = pto.multi_tile_get %slots[%n] : {type} -> {slot.type}"""
    module = kernel(COPY + " n:index", pick, both, slot.load("%a"), both.store("%out"))
    a, out = ramp(8), zeros(2, 8)
    pto.run(module, "k", [a, out, 1])
    assert not out[0].any() and (out[1] == a).all()
    assert failure(module, "k", [a, out, 2])[0].code == "out-of-bounds"


def test_the_slots_of_a_matmul_operand_are_aligned():
    type = "!pto.multi_tile_buf<left, 1x8xf32, count=2>"
    pto.run(kernel("", f"%slots = pto.alloc_multi_tile addr = %a64512 : {type}"), "k", [])
    (found,) = failure(kernel("", f"%slots = pto.alloc_multi_tile addr = %a65024 : {type}"), "k", [])
    assert "bytes 65536 to 65568" in found.message


def strided_load(tile, shape, strides, layout="nd"):
    sizes, steps = (", ".join(f"%c{n}" for n in numbers) for numbers in (shape, strides))
    view = f"!pto.tensor_view<{'?x' * len(shape)}f32>"
    part = f"!pto.partition_tensor_view<{'x'.join(map(str, shape))}xf32>"
    return f"""{tile}
    %v = pto.make_tensor_view %a, shape = [{sizes}], strides = [{steps}] {{layout = #pto.layout<{layout}>}} : {view}
    %p = pto.partition_view %v, offsets = [{", ".join(["%c0"] * len(shape))}], sizes = [{sizes}] : {view} -> {part}
    pto.tload ins(%p : {part}) outs({tile.name} : {tile.type})
    {tile.store("%out")}"""  # noqa: E501


def test_leading_dimensions_become_rows():
    a = ramp(2, 5, 8)
    out = copied(strided_load(Tile(6, 8), (2, 3, 8), (40, 8, 1)), a=a, shape=(6, 8))
    assert (out == a[:, :3].reshape(6, 8)).all()


def test_a_fractal_tensor_is_loaded_as_its_matrix():
    a = ramp(2, 2, 16, 8)
    load = strided_load(Tile(32, 16), (1, 2, 2, 16, 8), (512, 256, 128, 8, 1), "nz")
    assert (copied(load, a=a, shape=(32, 16)) == a.transpose(1, 2, 0, 3).reshape(32, 16)).all()


def test_an_access_outside_its_array_fails_at_its_line():
    tile = Tile(1, 8)
    module = kernel("a:*f32 n:index", tile, tile.load("%a", at="%n"))
    pto.run(module, "k", [zeros(16), 8])
    for offset in (9, -1, 2**61):
        (found,) = failure(module, "k", [zeros(16), offset])
        assert found.code == "out-of-bounds" and "%a" in found.message
    assert "pto.tload" in line_of(failure(module, "k", [zeros(16), 9])[0])


@pytest.mark.parametrize("offsets", [(0, 9), (2, 0), (-1, 0)])
def test_an_access_outside_its_view_fails_though_the_array_has_room(offsets):
    tile = Tile(1, 8)
    body = f"""{tile}
    %v = pto.make_tensor_view %a, shape = [%c2, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %p = pto.partition_view %v, offsets = [%row, %col], sizes = [%c1, %c8]
        : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<1x8xf32>
    pto.tload ins(%p : !pto.partition_tensor_view<1x8xf32>) outs({tile.name} : {tile.type})"""
    module = kernel("a:*f32 row:index col:index", body)
    assert failure(module, "k", [zeros(64), *offsets])[0].code == "out-of-bounds"


def test_a_tile_past_the_end_of_its_memory_fails():
    (found,) = failure(kernel("", Tile(8, 8, addr=192 * 1024 - 32)), "k", [])
    assert found.code == "out-of-bounds" and "alloc_tile" in line_of(found)
    pto.run(kernel("", Tile(8, 8, addr=192 * 1024 - 32), arch="a5"), "k", [])


def test_scalars_and_addresses():
    body = """
    %address = pto.ptrtoint %a : !pto.ptr<i64> -> i64
    %next = arith.addi %address, %a8 : i64
    %halves = pto.inttoptr %next : i64 -> !pto.ptr<i32>
    %high = pto.load_scalar %halves[%n] : !pto.ptr<i32> -> i32
    pto.store_scalar %high, %halves[%c0] : !pto.ptr<i32>, i32"""
    module, a = kernel("a:*i64 n:index", body), np.array([0, -5 << 32])
    pto.run(module, "k", [a, 1])
    assert a.view(np.int32).tolist() == [0, 0, -5, -5]
    assert failure(module, "k", [a, 2])[0].code == "out-of-bounds"


def test_elements_of_tiles_and_local_arrays():
    tile, array = Tile(2, 8), "!pto.local_array<2x3xf32>"
    body = f"""
    %x = pto.tgetval ins({tile.name}, %n : {tile.type}, index) outs : f32
    %kept = pto.declare_local_array -> {array}
    pto.local_array_set %kept[%c1, %c2], %x : {array}, f32
    %y = pto.local_array_get %kept[%c1, %c2] : {array} -> f32
    pto.tsetval ins(%c0, %y : index, f32) outs({tile.name} : {tile.type})"""
    module = kernel(COPY + " n:index", tile, tile.load("%a"), body, tile.store("%out"))
    a, out = np.arange(16, dtype=np.float32), zeros(16)
    pto.run(module, "k", [a, out, 9])
    assert out.tolist() == [9, *range(1, 16)]
    assert failure(module, "k", [a, out, 16])[0].code == "out-of-bounds"


def test_an_atomic_store_adds():
    tile, a, out = Tile(1, 8), ramp(8), ramp(1, 8)
    expected = out + 3 * a
    store = tile.store("%out", "{atomicType = #pto<atomic_type atomic_add>}")
    pto.run(kernel(COPY, tile, tile.load("%a"), store), "k", [a, out], blocks=3, sanitize=True)
    assert (out == expected).all()


def product(element, sums, k=32):
    """The text that leaves `a @ b` in an accumulator, and that tile."""
    a, b = Tile(16, k, element, "mat"), Tile(k, 32, element, "mat")
    left, right, acc = Tile(16, k, element, "left"), Tile(k, 32, element, "right"), Tile(16, 32, sums, "acc")
    moves = (a.load("%a"), b.load("%b"), op("tmov", a, left), op("tmov", b, right))
    return "".join(map(str, (a, b, left, right, acc, *moves, op("tmatmul", left, right, acc)))), acc


@pytest.mark.parametrize(("element", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_a_product_is_summed_in_f32(element, dtype):
    text, acc = product(element, "f32")
    a, b, out = np.ones((16, 32), dtype), np.ones((32, 32), dtype), zeros(16, 32)
    b[0] = 4096
    pto.run(kernel(f"a:*{element} b:*{element} out:*f32", text, acc.store("%out")), "k", [a, b, out])
    assert (out == 4096 + 31).all()


def test_a_long_integer_product_is_exact():
    text, acc = product("i8", "i32", k=2048)
    a, b, out = np.full((16, 2048), 127, np.int8), np.full((2048, 32), 127, np.int8), zeros(16, 32, dtype="i")
    b[0] = 2
    pto.run(kernel("a:*i8 b:*i8 out:*i32", text, acc.store("%out")), "k", [a, b, out])
    assert (out == 127 * (127 * 2047 + 2)).all()


@pytest.mark.parametrize("sanitize", [False, True])
def test_swapped_layouts_at_one_address_are_the_transpose(sanitize):
    a, b = Tile(16, 32, "f16", "mat", addr=0), Tile(48, 32, "f16", "mat", addr=4096)
    turned = Tile(32, 48, "f16", "mat", addr=4096, options=ZN)
    left, right, acc = Tile(16, 16, "f16", "left"), Tile(16, 48, "f16", "right"), Tile(16, 48, "f32", "acc")
    body = [a, b, turned, left, right, acc, a.load("%a"), b.load("%b")]
    for k in (0, 16):
        body += [op("textract", a, "%c0", f"%c{k}", left), op("textract", turned, f"%c{k}", "%c0", right)]
        body += [op("tmatmul.acc", acc, left, right, acc) if k else op("tmatmul", left, right, acc)]
    x, y, out = ramp(16, 32, dtype="e"), ramp(48, 32, dtype="e"), zeros(16, 48)
    pto.run(kernel("a:*f16 b:*f16 out:*f32", *body, acc.store("%out")), "k", [x, y, out], sanitize=sanitize)
    assert (out == x.astype("f") @ y.T.astype("f")).all()


def test_an_operand_held_in_f32_still_aliases_by_byte():
    a, b = Tile(32, 16, "f16", "mat"), Tile(16, 16, "f16", "mat")
    tall, lower = Tile(32, 16, "f16", "left", addr=0), Tile(16, 16, "f16", "left", addr=512)
    right, acc = Tile(16, 16, "f16", "right"), Tile(16, 16, "f32", "acc")
    body = [a, b, tall, lower, right, acc, a.load("%a"), b.load("%b"), op("tmov", b, right)]
    body += [when("%fill", 1, op("tmov", a, tall)), op("tmatmul", lower, right, acc), acc.store("%out")]
    run = pto.compile_kernel(kernel("a:*f16 b:*f16 out:*f32 fill:index", *body))
    assert "widened=True" in run.source
    x, y, out = ramp(32, 16, dtype="e"), ramp(16, 16, dtype="e"), zeros(16, 16)
    run([x, y, out, 1])
    assert (out == x[16:].astype("f") @ y.astype("f")).all()
    run([x, y, out, 0])
    assert not out.any()


@pytest.mark.parametrize("column", ["%c32", "%column"])
def test_an_extraction_past_its_source_fails_at_its_line(column):
    a, left = Tile(16, 32, "f16", "mat"), Tile(16, 16, "f16", "left")
    text = [a, left, f"%c_at = arith.addi %c0, {column} : index", op("textract", a, "%c0", "%c_at", left)]
    program = kernel("column:index", *text)
    (found,) = failure(program, "k", [32])
    assert found.code == "out-of-bounds" and "textract" in line_of(found)


def test_the_accumulator_is_quantised_as_it_is_stored():
    text, acc = product("i8", "i32")
    word = int(np.float32(0.5).view(np.uint32)) | (-3 & 0x1FF) << 37 | 1 << 46
    relu = "{reluPreMode = #pto<relu_pre_mode normal_relu>}"
    store = acc.store("%out", relu, "i8", extra=f", %a{word} : i64")
    a, b, out = ramp(16, 32, dtype="b") * 3 - 11, ramp(32, 32, dtype="b"), zeros(16, 32, dtype="b")
    pto.run(kernel("a:*i8 b:*i8 out:*i8", text, store), "k", [a, b, out])
    expected = np.clip(np.rint((a.astype("i") @ b) * 0.5) - 3, 0, 127)
    assert {0, 127} < set(expected.flat) and (out == expected).all()
