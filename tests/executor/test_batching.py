"""A loop that runs as a batch gives what its steps give, and the loops that should batch do."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from executor.snippets import failure, line_of
from executor.vector_scope import run, run_both_ways, scope
from hypothesis import given, settings
from hypothesis import strategies as st

from commands import EXAMPLE
from ptodialect.executor.machine.batches import batching

IMAGE = np.random.default_rng(0).integers(1, 100, 4096).astype(np.float32)


def load(name, offset, pointer="%pf32"):
    return f"%{name} = pto.vlds {pointer}[{offset}] : P<f32> -> V<f32>\n"


def store(name, offset, mask="%all32", pointer="%pf32"):
    return f"pto.vsts %{name}, {pointer}[{offset}], {mask} : V<f32>, P<f32>, M32\n"


def plus(name, left, right):
    return f"%{name} = arith.addi {left}, {right} : index\n"


DOUBLE = "%w = pto.vadd %v, %v, %all32 : V<f32>, V<f32>, M32 -> V<f32>\n"
COUNTDOWN = "%m, %next = pto.plt_b32 %left : i32 -> M32, i32\n"


def shifted(source, target):
    """Doubles 16 registers from one element on, into the 16 from another."""
    body = plus("from", "%at", f"%c{source}") + plus("to", "%at", f"%c{target}")
    body += load("v", "%from") + DOUBLE + store("w", "%to")
    return f"scf.for %at = %c0 to %c1024 step %c64 {{\n{body}}}"


@pytest.mark.parametrize(("source", "target", "batched"), [(0, 2048, 16), (0, 0, 16), (8, 0, 16), (0, 8, 0)])
def test_a_loop_is_batched_unless_it_loads_what_an_earlier_iteration_stored(source, target, batched):
    image, tally = run_both_ways(shifted(source, target), IMAGE)
    assert tally.batched == batched
    assert image[target] == 2 * IMAGE[source]


def test_a_batch_is_bounded():
    image, tally = run_both_ways(shifted(0, 2048), IMAGE, most=5)
    assert (tally.batched, tally.stepped) == (15, 1)
    assert (image[2048:3072] == 2 * IMAGE[:1024]).all()


def test_a_count_and_pointers_are_carried():
    body = f"""
    %far = pto.addptr %pf32, %c2048 : P<f32> -> P<f32>
    %end:3 = scf.for %n = %c0 to %c16 step %c1 iter_args(%left = %i900, %from = %pf32, %to = %far)
        -> (i32, P<f32>, P<f32>) {{
      {COUNTDOWN}
      %v, %from2 = pto.vlds %from[%c64] : P<f32> -> V<f32>, P<f32>
      %to2 = pto.vsts %v, %to[%c64], %m : V<f32>, P<f32>, M32 -> P<f32>
      scf.yield %next, %from2, %to2 : i32, P<f32>, P<f32>
    }}
    {load("after", "%c0", "%end#1")} {store("after", "%c0", pointer="%end#2")}"""
    image, tally = run_both_ways(body, IMAGE)
    expected = IMAGE.copy()
    expected[2048:2948], expected[3072:3136] = IMAGE[:900], IMAGE[1024:1088]
    assert (image == expected).all()
    assert tally.batched == 15


def test_a_value_that_has_no_fixed_stride_is_stepped():
    body = f"""scf.for %n = %c0 to %c8 step %c1 iter_args(%at = %c8) -> index {{
      {load("v", "%c0")} {plus("next", "%at", "%at")} {plus("to", "%next", "%c1024")} {store("v", "%to")}
      scf.yield %next : index
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    assert (image[3072:3136] == IMAGE[:64]).all()
    assert tally.batched == 0


def test_a_nest_with_tails_is_one_batch_in_place():
    body = f"""scf.for %row = %c0 to %c2688 step %c448 {{
      scf.for %col = %c0 to %c397 step %c64 iter_args(%left = %i397) -> i32 {{
        {COUNTDOWN} {plus("at", "%row", "%col")} {load("v", "%at")} {DOUBLE} {store("w", "%at", "%m")}
        scf.yield %next : i32
      }}
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    expected = IMAGE.copy()
    expected[:2688].reshape(6, 448)[:, :397] *= 2
    assert (image == expected).all()
    # The six rows; and of their seven registers the first shows the stride of the count.
    assert (tally.batched, tally.stepped) == (6 + 6, 1)


def test_a_reduction_steps_inside_the_batch_of_its_rows():
    body = f"""scf.for %row = %c0 to %c8 step %c1 {{
      %start = arith.muli %row, %c256 : index
      %zero = pto.vbr %f0 : f32 -> V<f32>
      %sums = scf.for %col = %c0 to %c256 step %c64 iter_args(%acc = %zero) -> V<f32> {{
        {plus("at", "%start", "%col")} {load("v", "%at")}
        %more = pto.vadd %acc, %v, %all32 : V<f32>, V<f32>, M32 -> V<f32>
        scf.yield %more : V<f32>
      }}
      %sum = pto.vcadd %sums, %all32 : V<f32>, M32 -> V<f32>
      {plus("to", "%row", "%c2048")}
      pto.vsts %sum, %pf32[%to], %all32 {{dist = "1PT_B32"}} : V<f32>, P<f32>, M32
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    assert (image[2048:2056] == IMAGE[:2048].reshape(8, 256).sum(axis=1)).all()
    assert tally.batched == 8


def test_iterations_may_interleave_their_blocks():
    body = f"""%far = pto.addptr %pf32, %c2048 : P<f32> -> P<f32>
    scf.for %at = %c0 to %c1024 step %c64 iter_args(%to = %far) -> P<f32> {{
      {load("v", "%at")}
      %next = pto.vsstb %v, %to, %h16, %h1, %all32 : V<f32>, P<f32>, i16, i16, M32 -> P<f32>
      scf.yield %next : P<f32>
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    assert (image[2048:3072].reshape(8, 16, 8) == IMAGE[:1024].reshape(16, 8, 8).swapaxes(0, 1)).all()
    assert tally.batched == 15


def test_any_scalar_arithmetic_may_differ_between_iterations():
    body = f"""scf.for %n = %c0 to %c16 step %c1 {{
      %word = arith.index_cast %n : index to i32
      %wrapped = arith.muli %word, %i2000000000 : i32
      %rest = arith.remsi %wrapped, %i7 : i32
      %below = arith.cmpi slt, %rest, %i0 : i32
      %float = arith.sitofp %rest : i32 to f32
      %square = arith.mulf %float, %float : f32
      %scale = arith.select %below, %square, %f3 : f32
      %v = pto.vbr %scale : f32 -> V<f32>
      %at = arith.shli %n, %c6 : index
      {store("v", "%at")}
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    rest = np.fmod((np.arange(16) * 2_000_000_000).astype(np.int32), 7)
    assert (image[:1024:64] == np.where(rest < 0, rest * rest, 3)).all()
    assert tally.batched == 16


def test_a_branch_on_the_index_is_stepped():
    body = f"""scf.for %at = %c0 to %c1024 step %c64 {{
      %early = arith.cmpi slt, %at, %c128 : index
      scf.if %early {{ {load("v", "%at")} {DOUBLE} {store("w", "%at")} }}
    }}"""
    image, tally = run_both_ways(body, IMAGE)
    assert (image[:1024] == IMAGE[:1024] * np.repeat([2, 1], [128, 896])).all()
    assert tally.batched == 0


def test_a_fault_is_that_of_the_first_step_to_meet_it():
    (found,) = failure(shifted(0, 65000), IMAGE, call=run)
    assert (found.code, line_of(found).split()[0]) == ("out-of-bounds", "pto.vsts")
    assert "bytes 262048 to 262304" in found.message


def test_a_batch_counts_the_steps_of_its_inner_loops():
    body = (
        f"scf.for %m = %c0 to %c50 step %c1 {{ scf.for %n = %c0 to %c50 step %c1 {{ {load('v', '%c0')} }} }}"
    )
    run(body, IMAGE, max_steps=10_000)
    assert failure(body, IMAGE, call=run, max_steps=5000)[0].code == "step-limit"


def test_memory_does_not_grow_with_the_trip_count():
    def peak(trips):
        body = f"scf.for %n = %c0 to %c{trips} step %c1 {{ %at = arith.andi %n, %c8 : index\n"
        kernel = scope(body + load("v", "%at") + DOUBLE + "}", IMAGE.nbytes)
        run(kernel, IMAGE)
        tracemalloc.start()
        try:
            run(kernel, IMAGE)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400_000) < 1.2 * peak(100_000)


def test_a_kernel_of_tiles_imports_none_of_this():
    script = f"""
import sys, ptodialect as pto
pto.to_numpy(pto.parse(open({str(EXAMPLE)!r}).read()))
print([name for name in sys.modules if any(word in name for word in ("batch", "vector_unit", ".micro."))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


STRIDES = st.sampled_from([0, 8, 64, 72, 128, 512, -64, -512])
ACCESSES = st.tuples(
    st.sampled_from(["load", "load", "store", "blocks"]),
    st.sampled_from([2048, 2056, 2112, 4096, 7000]),
    STRIDES,
    STRIDES,
    st.integers(0, 300),
)


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.lists(ACCESSES, min_size=1, max_size=4), st.integers(1, 3), st.integers(1, 3), st.integers(2, 12))
def test_a_nest_of_accesses_that_may_overlap(accesses, rows, cols, most):
    body, value = "", "seed"
    for n, (kind, start, down, across, count) in enumerate(accesses):
        body += f"""%r{n} = arith.muli %row, %c{down} : index
            %k{n} = arith.muli %col, %c{across} : index
            {plus(f"s{n}", f"%r{n}", f"%k{n}")} {plus(f"at{n}", f"%s{n}", f"%c{start}")}
            %m{n} = pto.pltm_b32 %turn, %i{count} : i16, i32 -> M32\n"""
        if kind == "store":
            body += store(value, f"%at{n}", f"%m{n}")
        elif kind == "blocks":
            body += f"""%to{n} = pto.addptr %pf32, %at{n} : P<f32> -> P<f32>
                pto.vsstb %{value}, %to{n}, %h{count % 5}, %h0, %m{n} : V<f32>, P<f32>, i16, i16, M32\n"""
        else:
            body += load(f"l{n}", f"%at{n}")
            body += f"%v{n} = pto.vadd %l{n}, %{value}, %all32 : V<f32>, V<f32>, M32 -> V<f32>\n"
            value = f"v{n}"
    nest = f"""scf.for %row = %c0 to %c{rows} step %c1 {{ scf.for %col = %c0 to %c{cols} step %c1 {{
        {plus("sum", "%row", "%col")}
        %turn = arith.index_cast %sum : index to i16
        %float = arith.sitofp %turn : i16 to f32
        %seed = pto.vci %float : f32 -> V<f32>
        {body} {store(value, "%at0", "%m0")}
    }} }}"""
    run_both_ways(nest, np.resize(IMAGE, 10240), most=most, fewest=2)


def test_batching_can_be_turned_off():
    with batching(most=0) as tally:
        run(shifted(0, 2048), IMAGE)
    assert (tally.batched, tally.stepped) == (0, 16)
