"""Several ranks: put, get, signals, asynchronous transfers and collectives."""

import numpy as np
import pytest
from executor.snippets import Tile, Window, failure, flag, kernel, line_of, op, ramp, when, zeros

import ptodialect as pto
from ptodialect.executor.api import run_ranks
from ptodialect.executor.machine.memory import window_base

SEEDS = range(4)
STAGE = Tile(1, 16)
RING = "mine:*f32 inbox:*f32 out:*f32 signal:*i32 distance:index"
WINDOW = (window_base(1) - window_base(0)) // 4


def copy(name, dst, src, attributes=""):
    operands = f"{dst.name}, {src.name}, buf({STAGE.name}) : {dst.type}, {src.type}, {STAGE.type}"
    return f"{dst}{src}pto.comm.{name}({operands}) {attributes}"


def notify(at, how="atomic_add", value=1):
    cell = Window("%signal", 1, 1, "i32", at=at)
    operands = f"{cell.name}, %i{value} : {cell.type}, i32"
    return f"{cell}pto.comm.tnotify({operands}) {{notifyOp = #pto<notify_op {how}>}}"


def wait(relation="ge", value=1, name="twait"):
    cell = Window("%signal", 1, 1, "i32")
    text = f"pto.comm.{name}({cell.name}, %i{value} : {cell.type}, i32) {{cmp = #pto<wait_cmp {relation}>}}"
    return f"{cell}{text}" if name == "twait" else f"{cell}%met = {text} -> i1"


def row(pointer, at=0):
    return Window(pointer, 1, 16, at=at)


def ring(ranks=3):
    """Arguments with which `%distance` leads to the next rank."""
    return [
        [ramp(16) + 10 * r, zeros(16), zeros(16), zeros(1, dtype="i"), ((r + 1) % ranks - r) * WINDOW]
        for r in range(ranks)
    ]


def check_ring(send, **options):
    body = (STAGE, send, notify("%distance"), wait(), copy("tget", row("%out"), row("%inbox")))
    for seed in SEEDS:
        args = ring()
        run_ranks(kernel(RING, *body, **options), "k", args, sanitize=True, seed=seed)
        assert all((args[r][2] == args[r - 1][0]).all() for r in range(3))


def test_a_put_then_a_signal():
    check_ring(copy("tput", row("%inbox", "%distance"), row("%mine")))


def test_a_get():
    args = ring()
    run_ranks(kernel(RING, STAGE, copy("tget", row("%out"), row("%mine", "%distance"))), "k", args)
    assert all((args[r - 1][2] == args[r][0]).all() for r in range(3))


def test_atomic_puts_into_an_array_that_the_ranks_share():
    put = copy("tput", row("%total"), row("%mine"), "{atomicType = #pto<atomic_type atomic_add>}")
    total = zeros(16)
    run_ranks(kernel("mine:*f32 total:*f32", STAGE, put), "k", [[ramp(16), total]] * 3, sanitize=True)
    assert (total == 3 * ramp(16)).all()


def test_a_put_that_no_signal_follows_races():
    body = (
        STAGE,
        copy("tput", row("%inbox", "%distance"), row("%mine")),
        copy("tget", row("%out"), row("%inbox")),
    )
    (found,) = failure(kernel(RING, *body), "k", ring(), call=run_ranks, sanitize=True)
    assert found.code == "core-race" and "of rank 1" in found.message


def test_a_rank_that_is_not_there():
    assert "rank 1" in failure(kernel(RING, notify("%distance")), "k", ring()[0])[0].message


def test_a_signal_that_never_comes():
    found = failure(kernel(RING, notify("%distance", "set", 2), wait("gt", 2)), "k", ring(2), call=run_ranks)
    assert [d.message for d in found] == [
        f"deadlock: block 0 of rank {r} waits here for a signal in %signal of rank {r} to be `gt` 2; it is 2"
        for r in (0, 1)
    ]


def test_a_loop_around_ttest_waits_as_twait_does():
    unmet = "%true = arith.constant true\n%unmet = arith.xori %met, %true : i1"
    test = f"{wait(name='ttest')}\n{unmet}\nscf.condition(%unmet)"
    poll = f"scf.while : () -> () {{\n{test}\n}} do {{\nscf.yield\n}}"
    send = copy("tput", row("%inbox", "%distance"), row("%mine"))
    body = (STAGE, send, notify("%distance"), poll, copy("tget", row("%out"), row("%inbox")))
    run_ranks(kernel(RING, *body), "k", args := ring(), sanitize=True)
    assert (args[0][2] == args[2][0]).all()
    assert failure(kernel(RING, poll), "k", ring(), call=run_ranks)[0].code == "deadlock"


def transfer(name, dst, src, engine="sdma", waited=True):
    scratch, using = Tile(1, 256, "i8"), f"{{dmaEngine = #pto<dma_engine {engine}>}}"
    session = f"pto.comm.build_async_session({scratch.name}, %ws : {scratch.type}, !pto.ptr<i8>)"
    operands = f"{dst.name}, {src.name}, %s : {dst.type}, {src.type}, !pto.async_session"
    done = "%done = pto.comm.wait_async_event(%e, %s : !pto.async_event, !pto.async_session) -> i1"
    return f"""{scratch}{dst}{src}
    %ws = pto.castptr %signal : !pto.ptr<i32> -> !pto.ptr<i8>
    %s = {session} {using} -> !pto.async_session
    %e = pto.comm.{name}({operands}) {using} -> !pto.async_event
    {done * waited}"""


@pytest.mark.parametrize(("arch", "engine"), [("a3", "sdma"), ("a5", "sdma"), ("a5", "urma"), ("a5", "rdma")])
def test_asynchronous_transfers(arch, engine):
    check_ring(transfer("tput_async", row("%inbox", "%distance"), row("%mine"), engine), arch=arch)
    get = transfer("tget_async", row("%out"), row("%mine", "%distance"), engine)
    run_ranks(kernel(RING, get, arch=arch), "k", args := ring(), sanitize=True)
    assert (args[0][2] == args[1][0]).all()


def test_a_transfer_that_is_not_waited_for_lands_late():
    get = transfer("tget_async", row("%inbox"), row("%mine"), waited=False)
    program = kernel(RING, STAGE, get, copy("tget", row("%out"), row("%inbox")))
    mine, inbox, out, *_ = args = ring()[0]
    pto.run(program, "k", args)
    assert (inbox == mine).all() and not out.any()
    (found,) = failure(program, "k", args, sanitize=True)
    assert found.code == "transfer-race" and "tget_async" in line_of(found.notes[0])


def collective(name, engine, own_rows, attributes=""):
    """Rank 1 is the root, and the group is each rank's `%mine`."""
    own, group = Window("%own", own_rows, 16), [Window("%mine", 2, 16, at=f"%to{r}") for r in range(3)]
    distances = [
        f"%by{r} = arith.subi %c{r}, %rank : index\n%to{r} = arith.muli %by{r}, %c{WINDOW} : index"
        for r in range(3)
    ]
    acc = [Tile(1, 16)] * (name == "treduce")
    names = ", ".join([own.name, *(t.name for t in acc), f"recv({STAGE.name})"])
    types = ", ".join(value.type for value in (own, *acc, STAGE, *group))
    call = (
        f"pto.comm.{name}({names}, group({', '.join(g.name for g in group)}) : {types}) "
        f"{{root = 1 : i32, collEngine = #pto<coll_engine {engine}>{attributes}}}"
    )
    call = call if engine == "ccu" else when("%rank", 1, call)
    program = kernel("own:*f32 mine:*f32 rank:index", STAGE, *acc, *distances, own, *group, call, arch="a5")
    owns, mines = ramp(3, own_rows, 16), ramp(3, 2, 16) + 1
    before = owns.copy(), mines.copy()
    run_ranks(program, "k", [[owns[r], mines[r], r] for r in range(3)], sanitize=True, seed=1)
    assert (owns[::2] == before[0][::2]).all()
    return before[0][1], before[1], owns[1], mines


@pytest.mark.parametrize("engine", ["aiv", "ccu"])
def test_collectives(engine):
    source, _, _, members = collective("tbroadcast", engine, 2)
    assert (members == source).all()
    source, _, _, members = collective("tscatter", engine, 6)
    assert (members.reshape(6, 16) == source).all()
    _, members, result, _ = collective("tgather", engine, 6)
    assert (result == members.reshape(6, 16)).all()
    for how in ("sum", "max", "min"):
        _, members, result, _ = collective("treduce", engine, 2, f", reduceOp = #pto<reduce_op {how}>")
        assert (result == getattr(np, how)(members, axis=0)).all()


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("side", ["source", "destination", "staging tile"])
def test_a_copy_reads_on_mte2_and_writes_on_mte3(side, ordered):
    x = Tile(1, 16)
    put, fill = copy("tput", row("%inbox"), row("%mine")), op("texpands", "%f1", x)
    first, pipes, second = {
        "source": (x.store("%mine"), ("MTE3", "MTE2"), put),
        "destination": (put, ("MTE3", "S"), "pto.load_scalar %inbox[%c0] : !pto.ptr<f32> -> f32"),
        "staging tile": (put, ("MTE3", "V"), op("texpands", "%f1", STAGE)),
    }[side]
    program = kernel(RING, STAGE, x, fill, flag("V", "MTE3"), first, flag(*pipes, 2) * ordered, second)
    mine, inbox, *_ = args = ring()[0]
    if ordered:
        pto.run(program, "k", args, sanitize=True)
        assert (inbox == mine).all()
    else:
        (found,) = failure(program, "k", args, sanitize=True)
        assert found.code == "pipe-race" and "tput" in line_of(found) + line_of(found.notes[0])
