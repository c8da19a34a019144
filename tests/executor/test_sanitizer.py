"""Races between pipes and between cores, and what flags and locks leave unordered or unpaired."""

import numpy as np
import pytest
from executor.sanitized import COPY, codes, findings, warnings
from executor.snippets import (
    BLOCK,
    Tile,
    Window,
    failure,
    flag,
    function,
    kernel,
    line_of,
    module,
    op,
    ramp,
    when,
    zeros,
)

import ptodialect as pto


def pipeline(drop=None):
    """Two turns of load, add and store, with every flag that they need but one."""
    x, y = Tile(1, 8, addr=0), Tile(1, 8, addr=32)
    flags = [flag("MTE2", "V"), flag("V", "MTE3"), flag("V", "MTE2"), flag("MTE3", "V")]
    if drop is not None:
        flags[drop] = ""
    turn = (x.load("%a"), flags[0], op("tadd", x, x, y), flags[1], y.store("%out"), *flags[2:])
    return x, y, "scf.for %n = %c0 to %c2 step %c1 {", *turn, "}"


def test_a_pipeline_with_all_its_flags_is_clean():
    assert not codes(*pipeline())


@pytest.mark.parametrize(
    ("drop", "later", "earlier"),
    [(0, "tadd", "tload"), (1, "tstore", "tadd"), (2, "tload", "tadd"), (3, "tadd", "tstore")],
)
def test_each_missing_flag_is_a_race_between_two_ops(drop, later, earlier):
    (found,) = findings(*pipeline(drop))
    assert found.code == "pipe-race" and later in line_of(found) and earlier in line_of(found.notes[0])


def test_without_manual_flags_a_core_runs_in_order():
    x = Tile(1, 8)
    assert not codes(x, x.load("%a"), op("tadd", x, x, x), x.store("%out"))


def test_other_ways_to_order_pipes():
    x, elsewhere = Tile(1, 8), flag("S", "V", 7)
    start, end = (x, elsewhere, x.load("%a")), x.store("%out")
    assert codes(*start, end) == codes(*start, "pto.barrier <PIPE_MTE2>", end) == ["pipe-race"]
    assert not codes(*start, "pto.barrier <PIPE_ALL>", end)
    assert not codes(*start, flag("MTE2", "V"), flag("V", "MTE3"), end)
    assert codes(*start, flag("V", "MTE3"), flag("MTE2", "V"), end) == ["pipe-race"]


def test_interleaved_subviews_do_not_overlap():
    parent, left, right = Tile(4, 16), Tile(4, 8), Tile(4, 8)

    def body(col):
        views = [
            f"{t.name} = pto.subview {parent.name}[%c0, %c{at}] sizes [4, 8] : {parent.type} -> {t.type}"
            for t, at in ((left, 0), (right, col))
        ]
        return parent, *views, parent.load("%a"), flag("MTE2", "MTE3"), left.load("%a"), right.store("%out")

    assert not codes(*body(8))
    assert codes(*body(0)) == ["pipe-race"]
    assert codes(*body(7)) == ["misaligned-tile"]


@pytest.mark.parametrize("seed", range(4))
def test_cores_race_only_on_the_same_elements_in_any_order(seed):
    tile = Tile(4, 8)

    def body(step):
        at = f"%at = arith.muli %block, %c{step} : index"
        return BLOCK, at, tile, tile.load("%a"), tile.store("%out", at="%at", pitch=32)

    assert not codes(*body(8), blocks=4, seed=seed)
    (found,) = findings(*body(7), blocks=4, seed=seed)
    assert found.code == "core-race" and "%out" in found.message


@pytest.mark.parametrize("writer", [0, 2])
def test_a_write_races_with_any_unordered_read(writer):
    tile = Tile(1, 8)
    sync = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>"
    read, write = tile.load("%out"), when("%block", writer, tile.store("%out"))
    assert codes(BLOCK, tile, read, write, blocks=3) == ["core-race"]
    assert not codes(BLOCK, tile, read, sync, write, blocks=3)


def test_a_cross_core_flag_publishes_only_the_work_of_its_pipe():
    tile = Tile(1, 8)
    write = when("%block", 0, tile.load("%a"), flag("MTE2", "MTE3"), tile.store("%out"))
    read = when("%block", 1, tile.load("%out"))

    def body(pipe):
        return (
            BLOCK,
            tile,
            write,
            f"pto.set_cross_block <PIPE_{pipe}>, 0 pto.wait_cross_block <PIPE_V>, 0",
            read,
        )

    assert codes(*body("MTE2"), blocks=2) == ["core-race"]
    assert not codes(*body("MTE3"), blocks=2)


def test_arguments_that_overlap_are_one_memory():
    tile, both = Tile(1, 8), np.zeros(16, np.float32)
    program = kernel(COPY, BLOCK, tile, tile.load("%a"), when("%block", 0, tile.store("%out")))
    pto.run(program, "k", [both[:8], both[8:]], blocks=2, sanitize=True)
    assert failure(program, "k", [both[:9], both[7:]], blocks=2, sanitize=True)[0].code == "core-race"


def lock(name, pipe, id=0, mode=0):
    return f'\npto.{name}_buf "PIPE_{pipe}", {id}, {mode}\n'


def locked(pipe, work, mode=0):
    return lock("get", pipe, mode=mode) + work + lock("rls", pipe, mode=mode)


def test_a_function_with_buffer_locks_orders_its_own_pipes():
    x = Tile(1, 8)
    load, store = locked("MTE2", x.load("%a")), x.store("%out")
    assert not codes(x, load, locked("MTE3", store), arch="a5")
    assert codes(x, load, store, arch="a5") == ["pipe-race"]
    assert codes(x, load, locked("MTE3", store, mode=1), arch="a5") == ["pipe-race"]


def test_a_lock_is_taken_once_and_released():
    get, release = lock("get", "V"), lock("rls", "V")
    assert not codes(get, release, get, release, arch="a5")
    assert codes(get, get, release, release, arch="a5") == ["deadlock"]
    assert codes(get, release, get, arch="a5") == ["lock-unpaired"]


SET, WAIT = flag("MTE2", "MTE3").split("\n")[1:3]


def test_a_flag_is_waited_for_once_for_each_set():
    assert not codes(SET, WAIT) and not warnings(SET, WAIT, SET, WAIT)
    assert codes(SET) == ["flag-never-waited"]
    assert warnings(SET, SET, WAIT, WAIT) == ["flag-set-twice"]


def test_an_op_needs_its_own_flags_lowered():
    stage, src, dst = Tile(1, 8), Window("%a", 1, 8), Window("%out", 1, 8)
    put = f"pto.comm.tput({dst.name}, {src.name}, buf({stage.name}) : {dst.type}, {src.type}, {stage.type})"
    put += " {atomicType = #pto<atomic_type atomic_none>}"
    assert not codes(stage, src, dst, SET, WAIT, put)
    assert codes(stage, src, dst, SET, put, WAIT) == ["flag-in-use"]


DRAIN = "pto.barrier <PIPE_ALL>"


@pytest.mark.parametrize(("arch", "expected"), [("a3", ["vector-barrier"]), ("a5", [])])
def test_dependent_vector_ops_need_a_barrier_on_a3(arch, expected):
    x = Tile(1, 8)
    start, double = (x, x.load("%a"), flag("MTE2", "V")), op("tadd", x, x, x)
    assert warnings(*start, double, double, arch=arch) == expected
    assert not warnings(*start, double, "pto.barrier <PIPE_V>", double, arch=arch)


def test_two_loads_into_one_tile_need_a_barrier():
    x = Tile(1, 8)
    assert warnings(x, SET, WAIT, x.load("%a"), x.load("%a")) == ["overlapping-loads"]
    assert not warnings(x, SET, WAIT, x.load("%a"), "pto.barrier <PIPE_MTE2>", x.load("%a"))


def test_a_store_in_flight_at_the_return_is_a_warning():
    x = Tile(1, 8)
    copy = (x, x.load("%a"), SET, WAIT, x.store("%out"))
    assert warnings(*copy) == ["work-in-flight"]
    assert not warnings(*copy, DRAIN) and not warnings(*copy, flag("MTE3", "MTE2"))
    with pytest.warns(RuntimeWarning, match="work-in-flight"):
        assert not codes(*copy, warn=None)


def test_another_core_sees_a_scalar_store_only_after_a_flush():
    store = when("%block", 0, "pto.store_scalar %f1, %out[%c0] : !pto.ptr<f32>, f32")
    sync = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>"
    flush, tile = "pto.cmo.cacheinvalid all #pto.address_space<gm>", Tile(1, 8)
    assert warnings(BLOCK, tile, store, sync, tile.load("%out"), blocks=2) == ["stale-scalar-read"]
    assert not warnings(BLOCK, tile, store, flush, sync, tile.load("%out"), blocks=2)


def test_a_cross_core_flag_that_is_left_set():
    signal, wait = "pto.set_cross_block <PIPE_V>, 0", "pto.wait_cross_block <PIPE_V>, 0"
    assert not warnings(signal, wait, blocks=2)
    assert warnings(signal, signal, wait, blocks=2) == ["cross-core-flag-count"]


def with_callee(before, inner, after):
    """The codes, warnings too, of a kernel that calls a function. Both have a tile at address 0."""
    x, pointers = Tile(1, 8, addr=0), "(!pto.ptr<f32>, !pto.ptr<f32>)"
    call = f"func.call @inner(%a, %out) : {pointers} -> ()"
    program = module(
        function(COPY, x, *inner(x), name="inner"), function(COPY, x, *before(x), call, *after(x))
    )
    found = []
    try:
        pto.run(program, "k", [ramp(8), zeros(8)], sanitize=True, warn=found.append)
    except pto.Error as error:
        found += error.diagnostics
    return [(each.severity, each.code) for each in found]


def test_a_callee_without_flags_races_with_its_caller_but_not_with_itself():
    def work(x):
        return op("tadd", x, x, x), op("tadd", x, x, x), x.store("%out")

    def loaded(*order):
        return lambda x: (x.load("%a"), *order)

    assert not with_callee(loaded(flag("MTE2", "V")), work, lambda x: [DRAIN])
    assert with_callee(loaded(flag("MTE2", "MTE3")), work, lambda x: [DRAIN]) == [("error", "pipe-race")]
    assert with_callee(loaded(flag("MTE2", "V")), work, loaded()) == [("warning", "pipe-race")]


def test_a_callee_with_flags_is_checked_under_a_caller_without():
    def copy(*order):
        return lambda x: (x.load("%a"), *order, x.store("%out"))

    assert not with_callee(copy(), copy(SET, WAIT), copy())
    assert with_callee(copy(), copy(flag("MTE2", "V")), copy()) == [("error", "pipe-race")]


FORMS = {
    "region": "scf.execute_region {{ {} scf.yield }}",
    "switch": "scf.index_switch %c1 case 1 {{ {} scf.yield }} default {{ scf.yield }}",
    "branch": "cf.br ^work ^work: {} cf.br ^rest ^rest:",
    "loop": "cf.br ^head(%c0 : index) ^head(%n: index): {} %m = arith.addi %n, %c1 : index "
    "%again = arith.cmpi slt, %m, %c1 : index cf.cond_br %again, ^head(%m : index), ^rest ^rest:",
    "while": "%last = scf.while (%n = %c0) : (index) -> index {{ %go = arith.cmpi slt, %n, %c1 : index "
    "scf.condition(%go) %n : index }} do {{ ^body(%m: index): {} scf.yield %c1 : index }}",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_control_flow_is_followed(form):
    x = Tile(1, 8)
    assert not codes(x, form.format(x.load("%a") + SET), WAIT, x.store("%out"))
    assert codes(x, form.format(SET + x.load("%a")), WAIT, x.store("%out")) == ["pipe-race"]


def test_a_call_into_another_module_is_followed():
    x, pointers = Tile(1, 8, addr=0), "(!pto.ptr<f32>, !pto.ptr<f32>)"
    library = function(COPY, x, x.load("%a"), SET, name="fetch")
    start = (x, f"func.call @fetch(%a, %out) : {pointers} -> ()")
    declared, args = f"func.func private @fetch{pointers}", [ramp(8), zeros(8)]

    def program(*rest):
        return module(
            "module { module {", library, "} module {", declared, function(COPY, *start, *rest), "} }"
        )

    pto.run(program(WAIT, x.store("%out"), DRAIN), "k", args, sanitize=True)
    assert (args[0] == args[1]).all()
    assert failure(program(x.store("%out"), WAIT), "k", args, sanitize=True)[0].code == "pipe-race"
