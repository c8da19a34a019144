import pytest
from launch_text import SUB, barrier, block, call, drawn, function, host, launch, module

import ptodialect as pto

SOFT, HARD, MIX = barrier(), barrier(mode="hard"), barrier("mix")
DIVERGENT, COUNT = ["barrier-divergent"], ["barrier-count"]


def when(test, *body, name="%if"):
    return f"{name} = arith.cmpi {test} : index\n" + block(f"scf.if {name}", *body)


def used(count, core_type="aiv_only"):
    return f"%used = arith.constant {count} : i32\n" + barrier(core_type, used="%used")


def loop(bounds, *body, step="%c1"):
    return block(f"scf.for %i = {bounds} step {step}", *body)


def vector(*body):
    return function("k", *body, kind="vector")


def mixed(cube, vector):
    return function("k", block("pto.section.cube", *cube), block("pto.section.vector", *vector))


LOADED = "%v = pto.load_scalar %ws[{}] : !pto.ptr<i32> -> i32\n%x = arith.index_cast %v : i32 to index"
WHILE = """scf.while (%i = %c0) : (index) -> index {{
  %go = arith.cmpi slt, %i, {} : index
  scf.condition(%go) %i : index
}} do {{
^bb0(%j: index):
  {}
  %next = arith.addi %j, %c1 : index
  scf.yield %next : index
}}"""
EARLY_RETURN = "%late = arith.cmpi sge, %block, %c4 : index\ncf.cond_br %late, ^out, ^in\n^out:\nreturn\n^in:"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([when("eq, %block, %c0", SOFT)], DIVERGENT),
        ([when("slt, %block, %n", SOFT)], DIVERGENT),
        ([when("slt, %n, %m", SOFT)], []),
        ([when("slt, %block, %blocks", SOFT)], []),
        ([when("eq, %block, %c0", SOFT) + block(" else", SOFT)], []),
        ([when("slt, %block, %n", SOFT) + block(" else", SOFT)], []),
        ([when("eq, %block, %c0", SOFT) + block(" else", HARD)], DIVERGENT * 2),
        ([SUB, when("eq, %sub, %c0", SOFT)], DIVERGENT),
        ([loop("%c0 to %block", SOFT)], DIVERGENT),
        ([loop("%block to %n", SOFT, step="%blocks")], DIVERGENT),
        ([loop("%block to %c48", SOFT, step="%blocks")], DIVERGENT),
        ([loop("%block to %c48", HARD, step="%blocks")], []),
        (["%end = arith.addi %block, %n : index", loop("%block to %end", SOFT)], []),
        ([loop("%c0 to %n", when("slt, %i, %block", SOFT))], DIVERGENT),
        ([LOADED.format("%block"), when("eq, %x, %c0", SOFT)], DIVERGENT),
        ([LOADED.format("%c16"), when("eq, %x, %c0", SOFT)], []),
        (["%r = " + WHILE.format("%block", SOFT)], DIVERGENT),
        (["%r = " + WHILE.format("%n", SOFT)], []),
        (
            [f"scf.index_switch %block\ncase 1 {{\n{SOFT}\nscf.yield\n}}\ndefault {{\nscf.yield\n}}"],
            DIVERGENT,
        ),
        ([EARLY_RETURN, SOFT], DIVERGENT),
        ([EARLY_RETURN, used(4)], []),
        ([when("slt, %block, %c4", used(4))], []),
        ([when("slt, %block, %c4", used(2))], DIVERGENT),
        ([when("slt, %block, %c4", used(8))], DIVERGENT),
        (["%odd = arith.remui %block, %c2 : index", when("eq, %odd, %c0", used(4))], []),
        (["%u = arith.index_cast %n : index to i32", when("slt, %block, %n", barrier(used="%u"))], []),
        ([when("slt, %block, %n", used(4))], ["barrier-divergent?"]),
        ([block("pto.parallel_for %i = %c0 to %n step %c1", SOFT)], DIVERGENT),
        ([used(49)], ["barrier-occupancy"]),
        ([used(-1)], ["barrier-participants"]),
    ],
)
def test_with_no_launch_known(body, expected):
    assert drawn(vector(*body)) == expected


def test_a_guard_that_the_whole_launch_passes_is_no_fault():
    kernel = vector(when("slt, %block, %c4", SOFT))
    assert (drawn(kernel, blocks=4), drawn(kernel, blocks=5)) == ([], DIVERGENT)


def test_a_launch_binds_constant_arguments():
    def launched(n):
        text = f"%k = arith.constant {n} : index\n" + launch(blocks=8).replace("%n,", "%k,")
        return drawn(vector(when("slt, %block, %n", used(4))), host(text))

    assert (launched(4), launched(5)) == ([], DIVERGENT)


def test_barriers_and_guards_are_followed_through_calls():
    helper = function("helper", SOFT)
    assert drawn(helper, vector(when("eq, %block, %c0", call("helper")))) == DIVERGENT
    assert (
        drawn(helper, vector(block("pto.parallel_for %i = %c0 to %n step %c1", call("helper")))) == DIVERGENT
    )
    guarded = function("helper", when("eq, %n, %c0", SOFT))
    assert drawn(guarded, vector(call("helper"))) == []
    assert drawn(guarded, vector(call("helper").replace("%n,", "%block,"))) == DIVERGENT


@pytest.mark.parametrize(("tested", "expected"), [("%mine", DIVERGENT), ("%ours", [])])
def test_one_call_does_not_taint_another(tested, expected):
    same = "func.func @same(%x: index) -> index {\nreturn %x : index\n}"
    calls = [
        f"{r} = func.call @same({x}) : (index) -> index" for r, x in (("%mine", "%block"), ("%ours", "%n"))
    ]
    assert drawn(same, vector(*calls, when(f"eq, {tested}, %c0", SOFT))) == expected


def test_pyptos_parameters_count_as_the_block_index():
    index = "%x = arith.index_cast %__pypto_spmd_block_idx : i32 to index"
    parameters = "%ws: !pto.ptr<i32>, %__pypto_spmd_block_idx: i32"
    assert drawn(function("k", index, when("eq, %x, %c0", SOFT), parameters=parameters)) == DIVERGENT


def test_the_diagnostic_shows_the_guard():
    (found,) = pto.verify(module(vector(when("eq, %block, %c0", SOFT))))
    assert "block 0 once, block 1 never" in found.message
    assert found.notes[0].position.line == found.line - 1


@pytest.mark.parametrize(
    ("cube", "vector", "expected"),
    [
        ([MIX], [MIX], []),
        ([MIX], [], COUNT),
        ([MIX, MIX], [loop("%c0 to %c2", MIX)], []),
        ([MIX, MIX], [loop("%c0 to %c3", MIX)], COUNT),
        ([loop("%c0 to %n", MIX)], [loop("%c0 to %n", MIX)], []),
        ([loop("%c0 to %n", MIX, MIX)], [loop("%c0 to %n", MIX)], COUNT),
        ([loop("%c0 to %n", MIX)], [loop("%c0 to %m", MIX)], ["barrier-count?"]),
        ([when("eq, %n, %c0", MIX)], [MIX], COUNT),
        (
            [LOADED.format("%c16"), loop("%c0 to %x", MIX)],
            [LOADED.format("%c16"), loop("%c0 to %x", MIX)],
            [],
        ),
        ([MIX], [barrier("mix", "hard")], COUNT * 2),
        ([MIX], [SUB, when("eq, %sub, %c0", MIX) + block(" else", MIX)], []),
        ([MIX], [SUB, when("eq, %sub, %c0", MIX)], DIVERGENT),
        ([barrier("aic_only")], [SOFT, SOFT], []),
    ],
)
def test_both_lanes_reach_a_mix_barrier_equally_often(cube, vector, expected):
    assert drawn(mixed(cube, vector)) == expected
    assert drawn(function("k_aic", *cube, kind="cube"), function("k_aiv", *vector, kind="vector")) == expected


@pytest.mark.parametrize(
    ("kernel", "blocks", "options", "expected"),
    [
        (vector(HARD), 48, {}, []),
        (vector(HARD), 24, {}, ["barrier-occupancy"]),
        (vector(HARD), 96, {}, ["barrier-occupancy"]),
        (vector(HARD), 72, {"arch": "a5"}, []),
        (vector(HARD), 40, {"cores": (20, 40)}, []),
        (function("k", barrier("aic_only", "hard")), 24, {}, []),
        (mixed([], [HARD]), 24, {}, []),
        (mixed([], [HARD]), 48, {}, ["barrier-occupancy"]),
        (vector(barrier("mix", "hard")), 48, {}, ["barrier-occupancy"]),
        (vector(SOFT), 48, {}, []),
        (vector(SOFT), 49, {}, ["barrier-occupancy"]),
        (vector(SOFT), 10**9, {}, ["barrier-occupancy"]),
        (vector(when("slt, %block, %c4", used(4))), 100, {}, []),
        (vector(used(4)), 4, {}, []),
        (vector(used(0)), 4, {}, []),
        (vector(used(4)), 3, {}, ["barrier-participants"]),
        (vector(used(4)), 5, {}, ["barrier-participants"]),
        (mixed([used(12, "mix")], [used(12, "mix")]), 4, {}, []),
        (mixed([used(12, "mix")], [MIX]), 4, {}, []),
        (mixed([used(4, "mix")], [used(4, "mix")]), 4, {}, ["barrier-participants"]),
        (mixed([MIX], [MIX]), 25, {}, ["barrier-occupancy"]),
    ],
)
def test_against_a_launch(kernel, blocks, options, expected):
    assert drawn(kernel, host(launch(blocks=blocks)), **options) == expected
    assert drawn(kernel, blocks=blocks, **options) == expected


def test_only_a_hard_barrier_needs_sync_start():
    late = host(launch(blocks=48, sync_start=False))
    assert (drawn(vector(HARD), late), drawn(vector(SOFT), late)) == (["barrier-occupancy"], [])


def test_many_branches_and_a_long_chain_of_calls():
    branches = [when(f"eq, %n, %c{n % 4}", SOFT, name=f"%if{n}") + block(" else", SOFT) for n in range(80)]
    assert drawn(vector(*branches)) == []
    chain = [function(f"f{n}", call(f"f{n + 1}"), prelude="") for n in range(1100)]
    assert drawn(*chain, function("f1100", SOFT), vector(when("eq, %block, %c0", call("f0")))) == DIVERGENT


def test_recursion_ends():
    assert drawn(function("again", SOFT, when("eq, %n, %c0", call("again"))), vector(call("again"))) == [
        "not-checked?"
    ]


def test_jumps_that_part_and_join_eighty_times():
    diamonds = [f"cf.cond_br %p, ^a{n}, ^b{n}\n^a{n}:\ncf.br ^b{n}\n^b{n}:" for n in range(80)]
    start = "%p = arith.cmpi eq, %block, %c0 : index", *diamonds
    assert drawn(vector(*start, SOFT)) == []
    assert drawn(vector(*start, EARLY_RETURN, SOFT)) == DIVERGENT
