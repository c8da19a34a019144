import numpy as np
import pytest
from launch_text import ACC, LEFT, MAT, RIGHT, SUB, VEC, barrier, block, function, module
from xdsl.context import Context

import ptodialect as pto
from commands import ROOT
from ptodialect.diagnostics import position_of
from ptodialect.transforms.split_mixed_kernel import SplitMixedKernelPass

PART, VIEW = "!pto.partition_tensor_view<16x16xf32>", "!pto.tensor_view<?x?xf32>"
BUFFERS = ("a", "tmp", "out")
PARAMETERS = (
    ", ".join(f"%{name}: !pto.ptr<f32>" for name in BUFFERS) + ", %ws: !pto.ptr<i32>, %hits: !pto.ptr<i32>"
)
MIX = "pto.barrier <PIPE_ALL>\n" + barrier("mix")
ADD = " {atomicType = #pto<atomic_type atomic_add>}"


def window(name, view, row):
    where = f"offsets = [{row}, %c0], sizes = [%c16, %c16]"
    return f"%{name}_part = pto.partition_view %{view}_view, {where} : {VIEW} -> {PART}"


VIEWS = "\n".join(
    f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c48, %c16], strides = [%c16, %c1] : {VIEW}\n"
    + window(name, name, "%c0")
    for name in BUFFERS
)
TILES = "\n".join(
    f"%{name} = pto.alloc_tile : {type}"
    for name, type in {"x": VEC, "y": VEC, "mat": MAT, "left": LEFT, "right": RIGHT, "acc": ACC}.items()
)
COUNT = """%seen = pto.load_scalar %hits[%c0] : !pto.ptr<i32> -> i32
%step = arith.constant 1 : i32
%more = arith.addi %seen, %step : i32
pto.store_scalar %more, %hits[%c0] : !pto.ptr<i32>, i32"""
FIRST = f"%first = pto.tgetval ins(%x, %c0 : {VEC}, index) outs : f32"


def load(source, tile="%x"):
    return f"pto.tload ins(%{source}_part : {PART}) outs({tile} : {VEC})"


def store(target, how="", tile="%x"):
    return f"pto.tstore ins({tile} : {VEC}) outs(%{target}_part : {PART}){how}"


def square(source, target, how=""):
    return f"""pto.tload ins(%{source}_part : {PART}) outs(%mat : {MAT})
pto.tmov ins(%mat : {MAT}) outs(%left : {LEFT})
pto.tmov ins(%mat : {MAT}) outs(%right : {RIGHT})
pto.tmatmul ins(%left, %right : {LEFT}, {RIGHT}) outs(%acc : {ACC})
pto.tstore ins(%acc : {ACC}) outs(%{target}_part : {PART}){how}"""


def kernel(*body, name="k", private=False):
    return function(name, VIEWS, TILES, *body, parameters=PARAMETERS, private=private)


def split(ir):
    SplitMixedKernelPass().apply(Context(), ir)
    assert [str(d) for d in pto.verify(ir) if d.severity == "error"] == []
    return pto.parse(pto.to_mlir(ir))


def results(ir, sanitize=False):
    a = np.arange(768, dtype="f4") % 3 + 1
    arguments = [a, np.zeros(768, "f4"), np.zeros(768, "f4"), np.zeros(16, "i4"), np.zeros(16, "i4")]
    pto.run(ir, "k", arguments, sanitize=sanitize)
    return [*arguments[:3], arguments[4]]


def names(op):
    return [inner.name for inner in op.walk()]


CARRIED = block(
    "%zero = arith.constant 0.0 : f32\n"
    "%r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zero, %row = %c0) -> (f32, index)",
    window("next", "tmp", "%row"),
    square("a", "next"),
    MIX,
    load("next"),
    FIRST,
    "%total = arith.addf %sum, %first : f32\n%below = arith.addi %row, %c16 : index",
    "scf.yield %total, %below : f32, index",
)
KERNELS = {
    "atomic stores": [square("a", "tmp", ADD), MIX, load("tmp"), store("out", ADD)],
    "a scalar counter": [COUNT, square("a", "tmp"), load("a"), store("out")],
    "a tile kept over a barrier": [load("a"), square("a", "tmp"), MIX, store("out", ADD)],
    "a barrier in a loop": [
        block(
            "scf.for %i = %c0 to %c3 step %c1",
            square("a", "tmp", ADD),
            MIX,
            load("tmp"),
            store("out", ADD),
            COUNT,
            MIX,
        )
    ],
    "a value that only one lane carries": [CARRIED, "pto.store_scalar %r#0, %out[%c0] : !pto.ptr<f32>, f32"],
    "a branch on a tile's value": [
        square("a", "tmp"),
        load("a"),
        FIRST,
        "%is = arith.cmpf oeq, %first, %first : f32",
        block("scf.if %is", store("out", ADD)),
    ],
    "a shared loop": [
        block(
            "pto.parallel_for %i = %c0 to %c2 step %c1", square("a", "tmp", ADD), load("a"), store("out", ADD)
        )
    ],
    "a barrier for one lane": [square("a", "tmp"), load("a"), barrier(), store("out", ADD)],
}


@pytest.mark.parametrize("body", KERNELS.values(), ids=KERNELS)
def test_results_stay_the_same(body):
    before = results(module(kernel(*body)))
    after = split(module(kernel(*body)))
    (entry,) = after.ops
    assert [op.name for op in entry.body.ops] == ["pto.section.cube", "pto.section.vector", "func.return"]
    assert before[2].any()
    np.testing.assert_array_equal(np.concatenate(results(after, sanitize=True)), np.concatenate(before))


def test_barriers_and_loops_go_to_both_lanes_and_work_to_one():
    (entry,) = split(module(kernel(*KERNELS["a barrier in a loop"]))).ops
    cube, vector, _ = map(names, entry.body.ops)
    for name, counts in {
        "pto.syncall": (2, 2),
        "scf.for": (1, 1),
        "pto.tmatmul": (1, 0),
        "pto.store_scalar": (0, 1),
    }.items():
        assert (cube.count(name), vector.count(name)) == counts


def test_only_work_that_asks_for_its_sub_block_runs_on_both():
    own = "%row = arith.muli %sub, %c16 : index\n" + window("own", "a", "%row")
    body = [SUB, own, square("a", "tmp"), load("own"), store("out", ADD), load("a"), store("out", ADD), COUNT]
    a, _, out, hits = results(split(module(kernel(*body))))
    np.testing.assert_array_equal(out[:256], 2 * a[:256] + a[256:512])
    assert hits[0] == 1


def test_callees_are_split_with_their_kernel():
    types = "(!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<i32>, !pto.ptr<i32>) -> ()"
    calls = [f"func.call @step(%a, %tmp, %out, %ws, %hits) {mark} : {types}" for mark in ("", "{tag = 7}")]
    functions = (
        kernel(*KERNELS["atomic stores"], MIX, name="step", private=True),
        function("k", *calls, parameters=PARAMETERS),
    )
    after = split(module(*functions))
    np.testing.assert_array_equal(results(after, sanitize=True)[2], results(module(*functions))[2])
    assert len(after.ops) == 1
    assert "tag = 7" in pto.to_mlir(after)


def test_attributes_locations_names_and_positions_survive():
    ir = module(kernel(square("a", "tmp"), load("a"), store("out") + ' {tag = "kept"} loc("k.py":3:4)'))
    line = next(
        n
        for n, text in enumerate(kernel(square("a", "tmp"), load("a"), "here").split("\n"), 2)
        if text == "here"
    )
    text = pto.to_mlir(split(ir))
    assert '{tag = "kept"} loc("k.py":3:4)' in text
    assert "%c16 = " in text
    assert [position_of(op).line for op in ir.walk() if "tag" in op.attributes] == [line]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ([square("a", "tmp"), f"pto.tmov ins(%acc : {ACC}) outs(%x : {VEC})", store("out")], "between lanes"),
        (
            [
                load("a"),
                FIRST,
                "%is = arith.cmpf oeq, %first, %first : f32",
                block("scf.if %is", square("a", "out")),
            ],
            "only the vector core has",
        ),
        (
            [
                COUNT,
                "%times = arith.index_cast %seen : i32 to index",
                load("a"),
                block("scf.for %i = %c0 to %times step %c1", square("a", "out")),
            ],
            "while the other reads it",
        ),
    ],
)
def test_data_that_would_cross_lanes_is_refused_and_nothing_changes(body, words):
    ir = module(kernel(*KERNELS["atomic stores"], name="fine"), kernel(*body))
    before = pto.to_mlir(ir)
    with pytest.raises(pto.Error, match=words) as refusal:
        SplitMixedKernelPass().apply(Context(), ir)
    assert refusal.value.diagnostics[0].code == "cannot-split"
    assert pto.to_mlir(ir) == before


@pytest.mark.parametrize("name", ["barrier_mix", "barrier_aic", "spmd_add"])
def test_kernels_with_lanes_are_left_alone(name):
    text = (ROOT / f"docs/examples/{name}.mlir").read_text()
    assert pto.to_mlir(split(pto.parse(text))) == pto.to_mlir(pto.parse(text))


def test_splitting_twice_is_splitting_once():
    once = split(module(kernel(*KERNELS["a barrier in a loop"])))
    text = pto.to_mlir(once)
    assert pto.to_mlir(split(once)) == text


def test_flags_that_span_a_barrier_stay_paired():
    flag = "[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]"
    fill = f"%one = arith.constant 1.0 : f32\npto.texpands ins(%one : f32) outs(%mat : {MAT})"
    body = fill, load("a"), f"pto.set_flag{flag}", barrier("mix"), f"pto.wait_flag{flag}", store("out", ADD)
    a, _, out, _ = results(split(module(kernel(*body))), sanitize=True)
    np.testing.assert_array_equal(out[:256], a[:256])


def test_tile_data_may_cross_through_a_pipe():
    setup = f"""%ring = pto.reserve_buffer {{name = "ring", size = 2048, location = #pto.address_space<vec>,
  auto = true}} -> i32
%pipe = pto.initialize_l2g2l_pipe {{dir_mask = 1, slot_size = 1024, slot_num = 2}}
  (%tmp : !pto.ptr<f32>, %ring : i32) -> !pto.pipe
{square("a", "tmp").rpartition("pto.tstore")[0]}"""
    push = block("pto.section.cube", f"pto.tpush(%acc, %pipe : {ACC}, !pto.pipe) {{split = 1}}")
    half, rows = VEC.replace("16x16", "8x16"), PART.replace("16x16", "8x16")
    pop = f"""{SUB}
%c8 = arith.constant 8 : index
%row = arith.muli %sub, %c8 : index
%rows = pto.partition_view %out_view, offsets = [%row, %c0], sizes = [%c8, %c16] : {VIEW} -> {rows}
%z = pto.declare_tile -> {half}
pto.tpop(%z, %pipe : {half}, !pto.pipe) {{split = 1}}
pto.tstore ins(%z : {half}) outs(%rows : {rows})
pto.tfree(%pipe : !pto.pipe) {{split = 1}}"""
    ir = split(module(kernel(setup, push, block("pto.section.vector", pop), COUNT)))
    a, _, out, hits = results(ir)
    matrix = a[:256].reshape(16, 16)
    np.testing.assert_array_equal(out[:256].reshape(16, 16), matrix @ matrix)
    assert hits[0] == 1
    assert names(ir).count("pto.reserve_buffer") == 1


def loop(*body, end="%c3"):
    return block(f"scf.for %i = %c0 to {end} step %c1", *body)


PEEK = """%v = pto.load_scalar %tmp[%c1] : !pto.ptr<f32> -> f32
pto.store_scalar %v, %out[%c0] : !pto.ptr<f32>, f32"""
POKE = "%v = arith.constant 2.0 : f32\npto.store_scalar %v, %tmp[%c1] : !pto.ptr<f32>, f32"
ROW = "%row = arith.muli %i, %c16 : index\n" + window("row", "tmp", "%row")
BELOW = "%below = arith.addi %row, %c16 : index\n" + window("below", "tmp", "%below")
OWN = f"{SUB}\n%own = arith.muli %sub, %c16 : index\n" + window("own", "out", "%own")
SET = "pto.sync.set <PIPE_FIX>, 1"
WAIT = block("pto.section.vector", "pto.sync.wait <PIPE_MTE2>, 1")
RACES = {
    "vector store, cube load": [load("a"), store("tmp"), square("tmp", "out")],
    "cube store, vector load": [square("a", "tmp"), load("tmp"), store("out")],
    "cube load, vector store": [square("tmp", "out"), load("a"), store("tmp")],
    "two stores": [square("a", "out"), load("a"), store("out")],
    "a store and an atomic one": [square("a", "out"), load("a"), store("out", ADD)],
    "a scalar load": [square("a", "tmp"), load("a"), PEEK],
    "a scalar store": [load("a"), POKE, square("tmp", "out")],
    "an opaque call": [load("a"), "func.call @fill(%tmp) : (!pto.ptr<f32>) -> ()", square("tmp", "out")],
    "a barrier for one lane": [square("a", "tmp"), barrier(), load("tmp"), store("out")],
    "a barrier in a branch": [
        square("a", "tmp"),
        "%is = arith.cmpi eq, %blocks, %c2 : index",
        block("scf.if %is", MIX),
        load("tmp"),
    ],
    "a barrier in an empty loop": [square("a", "tmp"), loop(MIX, end="%c0"), load("tmp")],
    "the next iteration": [loop(square("a", "tmp"), MIX, load("tmp"), store("out", ADD))],
    "the next iteration's rows": [loop(ROW, BELOW, square("a", "below"), load("row"), end="%c2")],
    "the second vector core": [
        OWN,
        square("a", "a"),
        MIX,
        load("a"),
        store("tmp"),
        load("tmp"),
        store("own"),
    ],
    "a flag that is set too early": [SET, square("a", "tmp"), SET, WAIT, load("tmp"), WAIT],
}
ORDERED = {
    "other rows": [window("low", "tmp", "%c16"), square("a", "tmp"), load("a"), store("low")],
    "other rows each time": [loop(ROW, square("a", "row"), MIX, load("row"), store("out", ADD))],
    "two atomic stores": [square("a", "out", ADD), load("a"), store("out", ADD)],
    "a barrier in a loop that runs": [square("a", "tmp"), loop(MIX), load("tmp"), store("out")],
}


@pytest.mark.parametrize("body", RACES.values(), ids=RACES)
def test_accesses_that_two_cores_would_race_for_are_refused(body):
    ir = module(kernel(*body), "func.func private @fill(!pto.ptr<f32>)")
    with pytest.raises(pto.Error, match=r"while the other \w+ it \[cannot-split"):
        SplitMixedKernelPass().apply(Context(), ir)


@pytest.mark.parametrize("body", ORDERED.values(), ids=ORDERED)
def test_accesses_that_cannot_race_are_split(body):
    after = results(split(module(kernel(*body))), sanitize=True)
    np.testing.assert_array_equal(np.concatenate(after), np.concatenate(results(module(kernel(*body)))))


def test_a_flag_between_the_lanes_serves_as_a_barrier():
    ir = module(kernel(square("a", "tmp"), SET, WAIT, load("tmp"), store("out")))
    SplitMixedKernelPass().apply(Context(), ir)
    _, tmp, out, _ = results(ir)
    assert tmp.any()
    np.testing.assert_array_equal(out, tmp)
