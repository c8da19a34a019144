"""What a failed run says of its values, and of the Python that built its op."""

import linecache

import numpy as np
import pytest
from executor.snippets import BLOCK, Tile, failure, kernel, line_of, op, ramp, zeros

import ptodialect as pto
from commands import EXAMPLE
from ptodialect import ops

SOFTMAX = EXAMPLE.with_name("softmax.mlir").read_text()


def notes(found):
    return [note.message for note in found.notes]


@pytest.mark.parametrize("options", [{}, {"sanitize": True}, {"trap_nan": True}])
def test_a_failure_gives_offsets_extents_and_loop_indices(options):
    overrun = pto.parse(SOFTMAX.replace("to %c32", "to %c64"))
    (found,) = failure(overrun, None, [ramp(2048), zeros(2048)], **options)
    assert notes(found) == [
        "%from has offsets [32, 0] and sizes [8, 64] in a 32x64 view of %x+0, strides [64, 1]",
        "%logits is a tile of 8x64 in vec, valid 8x64",
        "on block 0, with %row = 32",
    ]
    assert "%from = pto.partition_view" in line_of(found.notes[0])


def test_the_text_of_an_error_has_its_notes():
    program = kernel("x:*i32", BLOCK, "pto.store_scalar %i7, %x[%block] : !pto.ptr<i32>, i32")
    with pytest.raises(pto.Error) as raised:
        pto.run(program, "k", [np.zeros(2, np.int32)], blocks=3)
    said = [line.split(": ", 1)[1] for line in str(raised.value).split("\n")]
    assert said[1:] == ["note: %x is a pointer to %x+0", "note: %block = 2, %i7 = 7", "note: on block 2"]


def test_a_deadlock_gives_its_iteration():
    wait = "scf.for %i = %c4 to %c8 step %c1 { pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>] }"
    (found,) = failure(kernel("", wait), "k", [])
    assert found.code == "deadlock" and "on block 0, with %i = 4" in notes(found)


def first_reader(*body):
    (found,) = failure(kernel("x:*f32", *body), "k", [ramp(64)], sanitize=True)
    assert found.code == "uninitialised-data" and "pto.tstore" in line_of(found)
    return [line_of(note).split()[0] for note in found.notes if "first to read" in note.message]


def test_uninitialised_data_names_the_op_that_first_read_it():
    a, b, c = (Tile(1, 8) for _ in range(3))
    assert first_reader(a, b, c, op("texp", a, b), op("tneg", b, c), c.store("%x")) == ["pto.texp"]
    overwritten = op("texp", a, b), b.load("%x"), op("tadd", a, b, c)
    assert first_reader(a, b, c, *overwritten, c.store("%x")) == ["pto.tadd"]
    assert first_reader(a, a.store("%x")) == []


def test_an_op_built_in_python_shows_its_callers_and_its_variable():
    def load_rows(view):
        rows = ops.partition_view(view, offsets=[8, 0], sizes=[8, 8])
        ops.tload(rows, ops.alloc_tile("vec", (8, 8), ops.f32))

    def body(x):
        load_rows(ops.make_tensor_view(x, shape=[8, 8], strides=[8, 1]))

    with ops.module(arch="a3") as built, ops.func("k", {"x": ops.ptr(ops.f32)}) as f:
        body(f.args[0])
    (found,) = failure(built, "k", [ramp(64)])
    assert notes(found)[0].startswith("rows has offsets [8, 0]")
    callers = [note.position for note in found.notes if note.message == "built by this call"]
    assert [linecache.getline(c.file, c.line).strip()[:9] for c in callers] == ["load_rows", "body(f.ar"]
