"""Push and pop between a cube core and its vector cores."""

import numpy as np
import pytest
from executor.snippets import LANE, NZ, Tile, failure, flag, function, line_of, module, op, ramp, when, zeros

import ptodialect as pto

PARAMETERS = "a:*f32 b:*f32 out:*f32 ring:*f32"
PAIR = ("aic", "aiv")
SEEDS = range(4)


def pair(cube, vector, *, way=1, arch="a3", settings="", ring=None, slot_size=2048):
    """A cube and a vector function whose pipe runs one `way`: 1 to the vector cores, 2 from them."""
    functions = []
    for name, kind, body in (("aic", "cube", cube), ("aiv", "vector", vector)):
        space = "mat" if way == 2 else "vec"
        if (name == "aic") == (way == 2):
            place = f"size = 16384, location = #pto.address_space<{space}>, auto = false, base = 65536"
            buffer = f'%slots = pto.reserve_buffer {{name = "slots", {place}}} -> i32'
        else:
            peer = "aic" if name == "aiv" else "aiv"
            buffer = f'%slots = pto.import_reserved_buffer {{name = "slots", peer_func = @{peer}}} -> i32'
        buffers = "c2v_consumer_buf = %slots : i32, v2c_consumer_buf = %slots : i32"
        if arch == "a3":
            buffers = "gm_slot_buffer = %ring : !pto.ptr<f32>, " + buffers
        opening = f"pto.{name}_initialize_pipe {{dir_mask = {way}, slot_size = {slot_size}{settings}}}"
        start = [buffer, f"{opening}({buffers})"] if ring is None else [ring[0], f"{opening}({ring[1]})"]
        functions.append(function(PARAMETERS, *start, *body, name=name, kind=kind))
    return module(*functions, arch=arch)


def times_b(a, rows=16):
    """The text that multiplies a mat tile by `%b`, and the accumulator."""
    b = Tile(16, 32, space="mat")
    left, right = Tile(16, 16, space="left", valid=(rows, 16)), Tile(16, 32, space="right")
    acc = Tile(16, 32, space="acc", valid=(rows, 32))
    return [
        b,
        left,
        right,
        acc,
        b.load("%b"),
        op("tmov", a, left),
        op("tmov", b, right),
        op("tmatmul", left, right, acc),
    ], acc


def producer(split, pushes=1, rows=16):
    a = Tile(16, 16, space="mat", valid=(rows, 16))
    text, acc = times_b(a, rows)
    return [
        a,
        a.load("%a"),
        *text,
        *[f"pto.tpush_to_aiv({acc.name} : {acc.type}) {{split = {split}}}"] * pushes,
    ]


def pop(tile, split):
    return f"{tile.name} = pto.tpop_from_aic {{split = {split}}} -> {tile.type}"


def free(split):
    return f"pto.tfree_from_aic {{split = {split}}}"


def arguments():
    return [ramp(16, 16), ramp(16, 32), zeros(16, 32), zeros(8 * 512)]


def check_product(program, rows=16):
    for seed in SEEDS:
        a, b, out, _ = args = arguments()
        pto.run(program, PAIR, args, sanitize=True, seed=seed)
        assert (out[:rows] == (a @ b)[:rows]).all() and not out[rows:].any()


@pytest.mark.parametrize("arch", ["a3", "a5"])
@pytest.mark.parametrize(("split", "shape", "step"), [(1, (8, 32), 256), (2, (16, 16), 16)])
def test_a_split_gives_each_vector_core_its_half(arch, split, shape, step):
    half = Tile(*shape)
    at = f"%at = arith.muli %lane, %c{step} : index"
    vector = [LANE, at, pop(half, split), half.store("%out", at="%at", pitch=32), free(split)]
    check_product(pair(producer(split), vector, arch=arch))


def test_an_odd_split_gives_the_first_core_the_larger_part():
    vector = [LANE]
    for lane, rows in enumerate((8, 7)):
        part = Tile(8, 32, valid=(rows, 32))
        part.type = "!pto.tile_buf<vec, 8x32xf32, valid=?x?>"
        popping = pop(part, 3).replace(" {", f"(%c{rows}, %c32) {{")
        vector.append(when("%lane", lane, popping, part.store("%out", at=256 * lane), free(3)))
    slot = "!pto.tensor_view<16x32xf32>"
    ring = (
        f"%slot = pto.make_tensor_view %ring, shape = [%c16, %c32], strides = [%c32, %c1] : {slot}",
        f"gm_slot_tensor = %slot : {slot}, c2v_consumer_buf = %i0 : i32",
    )
    check_product(pair(producer(3, rows=15), vector, ring=ring), rows=15)


def test_unsplit_both_vector_cores_pop_on_a3_and_one_runs_on_a5():
    whole = Tile(16, 32)
    vector = [pop(whole, 0), whole.store("%out", "{atomicType = #pto<atomic_type atomic_add>}"), free(0)]
    for arch, cores in (("a3", 2), ("a5", 1)):
        a, b, out, _ = args = arguments()
        pto.run(pair(producer(0), vector, arch=arch), PAIR, args)
        assert (out == cores * a @ b).all()


@pytest.mark.parametrize("arch", ["a3", "a5"])
@pytest.mark.parametrize(("split", "shape", "step"), [(0, (16, 16), 0), (1, (8, 16), 128), (2, (16, 8), 8)])
def test_the_cube_core_pops_the_halves_as_one_tile(arch, split, shape, step):
    half, a = Tile(*shape), Tile(16, 16, space="mat")
    # On A5 the bytes go straight into mat, so they must be in its layout already.
    sent = Tile(*shape, options=NZ) if arch == "a5" else half
    push = f"pto.tpush_to_aic({sent.name} : {sent.type}) {{split = {split}}}"
    vector = [
        LANE,
        f"%at = arith.muli %lane, %c{step} : index",
        half,
        half.load("%a", at="%at", pitch=16),
        *[sent, op("tmov", half, sent)] * (sent is not half),
        push,
    ]
    text, acc = times_b(a)
    popping = f"{a.name} = pto.tpop_from_aiv {{split = {split}}} -> {a.type}"
    cube = [popping, *text, f"pto.tfree_from_aiv {{split = {split}}}", acc.store("%out")]
    check_product(pair(cube, vector, way=2, arch=arch))


def consumer(pops, frees):
    return [pop(Tile(8, 32), 1) + "\n" + free(1) * (n < frees) for n in range(pops)]


@pytest.mark.parametrize(
    ("arch", "pops", "frees", "fit"),
    [("a5", 0, 0, 4), ("a5", 1, 1, 5), ("a5", 2, 0, 4), ("a3", 1, 1, 4), ("a3", 2, 0, 6)],
)
def test_a_push_waits_for_a_slot(arch, pops, frees, fit):
    """A5 frees slots one by one. On A3 the pop frees them, half a ring at a time."""

    def program(pushes):
        return pair(producer(1, pushes), consumer(pops, frees), arch=arch, settings=", slot_num = 4")

    pto.run(program(fit), PAIR, arguments())
    (found,) = failure(program(fit + 1), PAIR, arguments())
    assert "the cube core of block 0 waits here for a free slot" in found.message and "tpush" in line_of(
        found
    )


def test_a_full_ring_holds_the_core_on_a3_and_one_pipe_on_a5():
    def program(arch):
        a = Tile(16, 16, space="mat")
        (*loads, left, right, product), acc = times_b(a)
        cube = [a, a.load("%a"), *loads, flag("MTE2", "MTE1"), left, right, flag("MTE1", "M"), product]
        cube += [flag("M", "FIX"), *[f"pto.tpush_to_aiv({acc.name} : {acc.type}) {{split = 1}}"] * 3]
        return pair([*cube, a.load("%a")], consumer(3, 3), arch=arch, settings=", slot_num = 2")

    pto.run(program("a3"), PAIR, arguments(), sanitize=True)
    (found,) = failure(program("a5"), PAIR, arguments(), sanitize=True)
    assert found.code == "pipe-race" and "PIPE_MTE2 writes" in found.message


def test_a_pop_too_many_is_a_deadlock():
    (found,) = failure(pair(producer(1), consumer(2, 2)), PAIR, arguments())
    assert "vector core 0 of block 0, vector core 1 of block 0 wait" in found.message
    assert "entry 1 of pipe 0" in found.message


def test_slots_and_rings_that_are_too_small():
    assert (
        "slot of 1024"
        in failure(pair(producer(1), consumer(1, 1), slot_size=1024), PAIR, arguments())[0].message
    )
    args = [*arguments()[:3], zeros(512)]
    assert "%ring" in failure(pair(producer(1, 2), consumer(2, 2)), PAIR, args)[0].message


@pytest.mark.parametrize(
    ("use", "code"),
    [("store", "pipe-use-after-free"), ("dead", "pipe-use-after-free"), ("alias", "uninitialised-data")],
)
def test_on_a5_a_tile_is_gone_once_freed(use, code):
    half, other = Tile(8, 32), Tile(8, 32)
    made, used = {
        "store": ("", half.store("%out")),
        "dead": (other, op("tabs", half, other)),
        "alias": (
            f"{other.name} = pto.treshape {half.name} : {half.type} -> {other.type}",
            other.store("%out"),
        ),
    }[use]
    vector = [LANE, pop(half, 1), made, free(1), when("%lane", 0, used)]
    pto.run(pair(producer(1), vector), PAIR, arguments(), sanitize=True)
    (found,) = failure(pair(producer(1), vector, arch="a5"), PAIR, arguments(), sanitize=True)
    assert found.code == code


def test_global_entries_pass_through_the_ring():
    slot, part = "!pto.tensor_view<16x32xf32>", "!pto.partition_tensor_view<16x32xf32>"
    ring = (
        f"%slot = pto.make_tensor_view %ring, shape = [%c16, %c32], strides = [%c32, %c1] : {slot}",
        f"gm_slot_tensor = %slot : {slot}",
    )
    window = f"%w = pto.partition_view %entry, offsets = [%c0, %c0], sizes = [%c16, %c32] : {slot} -> {part}"
    a, tile = Tile(16, 16, space="mat"), Tile(16, 32)
    text, acc = times_b(a)
    loop = "scf.for %n = %c0 to %c5 step %c1 {"
    cube = [
        *(a, a.load("%a"), *text, loop),
        f"%entry = pto.talloc_to_aiv {{split = 0}} -> {slot}",
        window,
        f"pto.tstore ins({acc.name} : {acc.type}) outs(%w : {part})",
        f"pto.tpush_to_aiv(%entry : {slot}) {{split = 0}}\n}}",
    ]
    vector = [
        *(LANE, tile, loop),
        f"%entry = pto.tpop_from_aic {{split = 0}} -> {slot}",
        window,
        f"pto.tload ins(%w : {part}) outs({tile.name} : {tile.type})",
        f"pto.tfree_from_aic(%entry : {slot}) {{split = 0}}\n}}",
        when("%lane", 1, tile.store("%out")),
    ]
    check_product(pair(cube, vector, ring=ring, settings=", slot_num = 2"))


def test_pipes_by_handle():
    settings = "dir_mask = 1, slot_size = 2048, slot_num = 2, flag_base = 0"
    opening = f"%p = pto.initialize_l2l_pipe {{{settings}}}(%i0 : i32) -> !pto.pipe"
    *cube, _ = producer(1)
    acc, half = cube[5], Tile(8, 32)
    vector = [
        *(opening, LANE, "%at = arith.muli %lane, %c256 : index"),
        f"{half.name} = pto.declare_tile -> {half.type}",
        f"pto.tpop({half.name}, %p : {half.type}, !pto.pipe) {{split = 1}}",
        half.store("%out", at="%at"),
        "pto.tfree(%p : !pto.pipe) {split = 1}",
    ]
    push = f"pto.tpush({acc.name}, %p : {acc.type}, !pto.pipe) {{split = 1}}"
    aic = function(PARAMETERS, opening, *cube, push, name="aic", kind="cube")
    check_product(module(aic, function(PARAMETERS, *vector, name="aiv", kind="vector"), arch="a5"))


def test_a_push_may_scale_and_convert():
    epilogue = "#pto.acc_push_epilogue<layout = nz2nd, quant = qf322f16_pre_scalar, relu = no_relu>"
    halves = Tile(16, 32, "f16")
    cube = ["pto.set_quant_scalar(%f2 : f32) {id = 0}", *producer(0)]
    vector = [
        "%f = pto.castptr %out : !pto.ptr<f32> -> !pto.ptr<f16>",
        pop(halves, 0),
        halves.store("%f"),
        free(0),
    ]
    a, b, out, _ = args = arguments()
    settings = f", nosplit = true, acc_push_epilogue = {epilogue}"
    pto.run(pair(cube, vector, arch="a5", settings=settings, slot_size=1024), PAIR, args)
    assert (out[:8].view(np.float16).reshape(16, 32) == 2 * a @ b).all()


def test_on_a5_the_accumulator_moves_into_the_vector_cores_memory():
    *cube, _ = producer(1)
    target, half = Tile(16, 32, addr=0), Tile(8, 32, addr=0)
    mode = "{accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}"
    cube += [target, op("tmov", cube[5], target, attributes=mode), "pto.sync.set <PIPE_FIX>, 0"]
    vector = [LANE, "%at = arith.muli %lane, %c256 : index", half, "pto.sync.wait <PIPE_MTE3>, 0"]
    aiv = function(PARAMETERS, *vector, half.store("%out", at="%at"), name="aiv", kind="vector")
    check_product(module(function(PARAMETERS, *cube, name="aic", kind="cube"), aiv, arch="a5"))


@pytest.mark.parametrize(("step", "races"), [(0, False), (1, True)])
def test_both_vector_cores_write_an_unsplit_slot(step, races):
    part, whole = Tile(16, 16), Tile(16, 16, space="mat")
    load = (LANE, f"%at = arith.muli %lane, %c{step} : index", part, part.load("%b", at="%at"))
    vector = [*load, f"pto.tpush_to_aic({part.name} : {part.type}) {{split = 0}}"]
    cube = [pop(whole, 0).replace("_aic", "_aiv"), free(0).replace("_aic", "_aiv")]
    program = pair(cube, vector, way=2)
    if races:
        (found,) = failure(program, PAIR, arguments(), sanitize=True)
        assert found.code == "core-race" and "tpush_to_aic" in line_of(found.notes[0])
    else:
        pto.run(program, PAIR, arguments(), sanitize=True)


@pytest.mark.parametrize("dropped", [0, 1])
def test_on_a5_a_popped_tile_is_known_only_to_the_vector_pipe(dropped):
    whole = Tile(16, 32)

    def program(before, after):
        return pair(producer(0), [pop(whole, 0), before, whole.store("%out"), after, free(0)], arch="a5")

    flags = [flag("V", "MTE3"), flag("MTE3", "V")]
    check_product(program(*flags))
    flags[dropped] = ""
    assert failure(program(*flags), PAIR, arguments(), sanitize=True)[0].code == "pipe-race"
