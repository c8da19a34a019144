"""Uninitialised data, races between pipes, and races between cores."""

import numpy as np
import pytest
from executor.snippets import BLOCK, Tile, failure, flag, kernel, line_of, op, ramp, when, zeros

import ptodialect as pto
from ptodialect.executor.api import compile_kernel

COPY = "a:*f32 out:*f32"


def findings(*body, arch="a3", **options):
    options.setdefault("warn", lambda found: None)
    try:
        pto.run(kernel(COPY, *body, arch=arch), "k", [ramp(512), zeros(512)], sanitize=True, **options)
    except pto.Error as error:
        return error.diagnostics
    return ()


def codes(*body, **options):
    return [found.code for found in findings(*body, **options)]


@pytest.mark.parametrize("element", ["f32", "f16", "bf16", "i8", "i32"])
def test_storing_an_unwritten_tile_is_reported_only_by_the_sanitizer(element):
    tile = Tile(2, 32, element)
    program = kernel(f"out:*{element}", tile, tile.store("%out"))
    out = zeros(64, dtype=compile_kernel(program).parameters[0].dtype)
    pto.run(program, "k", [out])
    (found,) = failure(program, "k", [out], sanitize=True)
    assert found.code == "uninitialised-data" and "64 of the 64" in found.message
    assert "pto.tstore" in line_of(found)


def test_uninitialised_data_is_followed_element_by_element():
    top, whole, result = Tile(1, 8, addr=0), Tile(2, 8, addr=0), Tile(2, 8, addr=64)
    result_top = Tile(1, 8, addr=64)
    start = (top, whole, result, result_top, top.load("%a"), op("tadd", whole, whole, result))
    assert not codes(*start, result_top.store("%out"))
    (found,) = findings(*start, result.store("%out"))
    assert "8 of the 16" in found.message and "(1, 0)" in found.message


@pytest.mark.parametrize(
    ("pad", "defined_before", "reported"), [(0, False, True), (0, True, False), (1, False, False)]
)
def test_what_a_load_pads_with_is_defined_only_if_the_type_says_so(pad, defined_before, reported):
    part, whole = Tile(1, 16, addr=0, valid=(1, 8), options=f"pad={pad}"), Tile(1, 16, addr=0)
    body = (part, whole, whole.load("%a") * defined_before, part.load("%a"), whole.store("%out"))
    assert codes(*body) == ["uninitialised-data"] * reported


def test_an_uninitialised_scalar():
    x, y = Tile(1, 8), Tile(1, 8)
    get = f"%v = pto.tgetval ins({x.name}, %c0 : {x.type}, index) outs : f32"
    put = f"pto.tsetval ins(%c0, %v : index, f32) outs({y.name} : {y.type})"
    assert codes(x, get, "pto.store_scalar %v, %out[%c0] : !pto.ptr<f32>, f32") == ["uninitialised-data"]
    assert not codes(x, y, y.load("%a"), get, put)
    assert codes(x, y, y.load("%a"), get, put, y.store("%out")) == ["uninitialised-data"]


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
