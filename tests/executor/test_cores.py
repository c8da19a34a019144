"""Launches, work-sharing loops, barriers, flags, waves and deadlocks."""

import numpy as np
import pytest
from executor.snippets import BLOCK, LANE, failure, function, joined, kernel, line_of, module, when, zeros

import ptodialect as pto

SEEDS = range(5)
PTR = "!pto.ptr<i32>"


def store(value, at, pointer="%out"):
    return f"pto.store_scalar {value}, {pointer}[{at}] : {PTR}, i32"


def bump(name, at, amount="%i1"):
    load = f"%{name} = pto.load_scalar %out[{at}] : {PTR} -> i32"
    return joined([load, f"%{name}.new = arith.addi %{name}, {amount} : i32", store(f"%{name}.new", at)])


def barrier(cores, operands=""):
    mode = "soft" if operands else "hard"
    return (
        f"pto.syncall({operands}) mode = #pto.sync_all_mode<{mode}>, core_type = #pto.sync_core_type<{cores}>"
    )


def sections(cube, vector):
    return f"pto.section.cube {{\n{joined(cube)}\n}}\npto.section.vector {{\n{joined(vector)}\n}}"


def ints(size):
    return zeros(size, dtype=np.int32)


@pytest.mark.parametrize(
    ("policy", "owners"),
    [("", [1, 1, 1, 2, 2, 2, 3]), ("{parallel_stride_pattern = true}", [1, 2, 3, 1, 2, 3, 1])],
)
def test_a_parallel_loop_gives_each_iteration_to_one_block(policy, owners):
    me = "%me0 = arith.trunci %block64 : i64 to i32\n%me = arith.addi %me0, %i1 : i32"
    loop = f"pto.parallel_for %n = %c3 to %c16 step %c2 {{\n{bump('x', '%n', '%me')}\n}} {policy}"
    out = ints(16)
    pto.run(kernel("out:*i32", BLOCK, me, loop), "k", [out], blocks=3, sanitize=True)
    assert out[3::2].tolist() == owners and out.sum() == sum(owners)


def test_pyptos_block_arguments_are_bound_when_left_out():
    parameters = "out:*i32 __pypto_spmd_block_idx:i32 __pypto_spmd_block_num:i32"
    at = "%at = arith.index_cast %__pypto_spmd_block_idx : i32 to index"
    spmd = kernel(parameters, at, bump("x", "%at", "%__pypto_spmd_block_num"))
    launched, one_by_one = ints(5), ints(5)
    pto.run(spmd, "k", [launched], blocks=4)
    for block in range(4):
        pto.run(spmd, "k", [one_by_one, block, 4])
    assert launched.tolist() == one_by_one.tolist() == [4, 4, 4, 4, 0]


def test_a_seed_varies_the_order_and_repeats_it():
    note = f"%n = pto.load_scalar %out[%c8] : {PTR} -> i32\n{store('%n', '%block')}\n{bump('x', '%c8')}"
    racy = kernel("out:*i32", BLOCK, note)

    def order(seed):
        pto.run(racy, "k", [out := ints(9)], blocks=8, seed=seed)
        return tuple(out[:8])

    assert order(0) == tuple(range(8)) and order(3) == order(3)
    assert len({order(seed) for seed in SEEDS}) == len(SEEDS)


def test_launches_run_in_order():
    add = function("out:*i32 n:i32", BLOCK, bump("x", "%block", "%n"), name="add", kind="vector")
    launches = [
        f"pto.spmd_launch @add(%out, %i{n}) {{core_num = {blocks}}} : ({PTR}, i32) -> ()"
        for n, blocks in ((1, 60), (10, 2))
    ]
    host = module(add, function("out:*i32", *launches, bump("y", "%c0", "%i100")))
    for seed in SEEDS:
        pto.run(host, "k", [out := ints(61)], sanitize=True, seed=seed)
        assert out.tolist() == [111, 11] + [1] * 58 + [0]


def test_a_mixed_block_is_a_cube_core_and_two_vector_cores():
    cube, vector = [bump("x", "%c2")], [LANE, bump("y", "%lane")]
    pair = module(
        function("out:*i32", *cube, name="aic", kind="cube"),
        function("out:*i32", *vector, name="aiv", kind="vector"),
        function(
            "out:*i32", *(f"func.call @{f}(%out) : ({PTR}) -> ()" for f in ("aic", "aiv")), name="caller"
        ),
        function("out:*i32", f"pto.spmd_launch [@aic, @aiv](%out) {{core_num = 2}} : ({PTR}) -> ()"),
    )
    for program, entry, blocks in (
        (kernel("out:*i32", sections(cube, vector)), "k", 2),
        (pair, ("aic", "aiv"), 2),
        (pair, ("aiv", "aic"), 2),
        (pair, "k", 1),
        (pair, None, 1),
        (pair, "caller", 2),
    ):
        pto.run(program, entry, [out := ints(3)], blocks=blocks)
        assert out.tolist() == [2, 2, 2]


def rotation(sync):
    """Each block writes its cell, then copies its neighbour's."""
    neighbour = "%next = arith.addi %block, %c1 : index\n%other = arith.remsi %next, %c4 : index"
    copy = f"%seen = pto.load_scalar %out[%other] : {PTR} -> i32\n{store('%seen', '%block', '%copy')}"
    return joined([BLOCK, neighbour, store("%i7", "%block"), sync, copy])


UB, L1 = "!pto.tile_buf<vec, 1x64xi32>", "!pto.tile_buf<mat, 1x64xi32>"
TILES = f"%ub = pto.alloc_tile : {UB}\n%l1 = pto.alloc_tile : {L1}\n"


def forms(cores, used):
    tiles = {"aiv_only": ("%ub", UB), "aic_only": ("%l1", L1), "mix": ("%ub, %l1", f"{UB}, {L1}")}[cores]
    return {
        "hard": barrier(cores),
        "soft": barrier(cores, f"%ws : {PTR}"),
        "counted": barrier(cores, f"%ws, %i{used} : {PTR}, i32"),
        "scratch": TILES + barrier(cores, f"%ws, {tiles[0]}, %i{used} : {PTR}, {tiles[1]}, i32"),
    }


BARRIER_PARAMETERS = "out:*i32 copy:*i32 ws:*i32"


@pytest.mark.parametrize("form", ["hard", "soft", "counted", "scratch"])
@pytest.mark.parametrize(("cores", "kind"), [("aiv_only", "vector"), ("aic_only", "cube")])
def test_barriers_of_one_core_type(cores, kind, form):
    program = kernel(BARRIER_PARAMETERS, rotation(forms(cores, 4)[form]), kind=kind)
    workspace = ints(32)
    for seed in SEEDS:
        pto.run(program, "k", [ints(4), copy := ints(4), workspace], blocks=4, sanitize=True, seed=seed)
        assert (copy == 7).all()
    assert workspace.sum() == (form != "hard") * 4 * len(SEEDS)


@pytest.mark.parametrize("form", ["hard", "soft", "counted", "scratch"])
def test_a_mix_barrier_counts_cube_and_vector_cores(form):
    read = f"%seen = pto.load_scalar %out[%c1] : {PTR} -> i32\n{store('%seen', '%block', '%copy')}"
    write = [LANE, when("%lane", 1, store("%i7", "%block"))]
    body = (BLOCK, sections([], write), forms("mix", 6)[form], sections([read], []))
    for seed in SEEDS:
        args = [ints(2), copy := ints(2), ints(48)]
        pto.run(kernel(BARRIER_PARAMETERS, *body), "k", args, blocks=2, sanitize=True, seed=seed)
        assert (copy == 7).all()


def test_a_soft_barriers_workspace_is_checked():
    for form, workspace, words in (("soft", ints(16) + 1, "in step"), ("scratch", ints(31), "not within")):
        program = kernel(BARRIER_PARAMETERS, rotation(forms("aiv_only", 4)[form]))
        assert words in failure(program, "k", [ints(4), ints(4), workspace], blocks=4)[0].message


def test_a_deadlock_lists_each_core_and_what_it_waits_for():
    body = (BLOCK, when("%block", 0, "pto.sync.wait <PIPE_V>, 3"), barrier("aiv_only"))
    flag, meeting = failure(kernel("", *body), "k", [], blocks=3)
    assert flag.code == meeting.code == "deadlock"
    assert flag.message == "deadlock: block 0 waits here for cross-core flag 3" and "sync.wait" in line_of(
        flag
    )
    assert "block 1, block 2 wait here for the aiv_only barrier, which 2 of 3" in meeting.message
    assert "syncall" in line_of(meeting)


def test_no_more_blocks_are_resident_than_the_device_has_cores():
    program = kernel("", barrier("aiv_only"))
    pto.run(program, "k", [], blocks=48)
    (found,) = failure(program, "k", [], blocks=49)
    assert "48 of 49" in found.message and "1 of 49 blocks have not started" in found.notes[0].message
    pto.run(program, "k", [], blocks=49, cores=(25, 50))
    assert "start together" in failure(kernel(""), "k", [], blocks=49, sync_start=True)[0].message


def test_a_wait_for_a_flag_that_was_never_set():
    (found,) = failure(kernel("", "pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]"), "k", [])
    assert found.code == "deadlock" and "event 1 from PIPE_MTE2 to PIPE_V" in found.message


POLL = f"""scf.while : () -> () {{
  %flag = pto.load_scalar %out[%block] : {PTR} -> i32
  %unset = arith.cmpi eq, %flag, %i0 : i32
  scf.condition(%unset)
}} do {{
  scf.yield
}}"""


def test_polling_lets_other_cores_run_and_polling_in_vain_is_a_deadlock():
    relay = kernel(
        "out:*i32",
        BLOCK,
        POLL,
        "%prior = arith.addi %block, %c3 : index",
        "%to = arith.remsi %prior, %c4 : index",
        store("%i1", "%to"),
    )
    for seed in SEEDS:
        pto.run(relay, "k", [out := np.array([0, 0, 0, 1], np.int32)], blocks=4, seed=seed)
        assert out.all()
    (found,) = failure(relay, "k", [ints(4)], blocks=4)
    assert found.code == "deadlock" and "scf.while" in line_of(found)


def test_a_cube_core_hears_a_flag_once_both_vector_cores_set_it():
    total = f"%a = pto.load_scalar %out[%c0] : {PTR} -> i32\n{bump('b', '%c1', '%a')}"
    cube = ["pto.sync.wait <PIPE_S>, 2", total, "pto.sync.set <PIPE_FIX>, 5"]
    vector = [LANE, store("%i4", "%lane"), "pto.sync.set <PIPE_MTE3>, 2", "pto.sync.wait <PIPE_S>, 5"]
    for seed in SEEDS:
        pto.run(kernel("out:*i32", sections(cube, vector)), "k", [out := ints(2)], sanitize=True, seed=seed)
        assert out.tolist() == [4, 8]
    vector[2] = when("%lane", 0, vector[2])
    assert (
        "the cube core of block 0"
        in failure(kernel("out:*i32", sections(cube, vector)), "k", [out])[0].message
    )


def test_flags_of_mode_0_join_the_blocks():
    sync = "pto.sync.set <PIPE_MTE3>, 1 {ffts_mode = 0 : i32}\npto.sync.wait <PIPE_S>, 1"
    for seed in SEEDS:
        args = [ints(4), copy := ints(4), ints(1)]
        pto.run(kernel(BARRIER_PARAMETERS, rotation(sync), kind="vector"), "k", args, 4, True, seed=seed)
        assert (copy == 7).all()


def test_on_a5_each_vector_core_has_its_own_flags():
    def program(*ids):
        cube = [f"pto.set_intra_block <PIPE_FIX>, {id}" for id in ids]
        return kernel("", sections(cube, ["pto.wait_intra_block <PIPE_V>, 3"]), arch="a5")

    pto.run(program(3, 19), "k", [])
    assert "deadlock: vector core 1 of block 0 waits" in failure(program(3), "k", [])[0].message


def test_a_device_with_no_room_for_one_block():
    program = kernel("", "pto.section.cube {\n}", "pto.section.vector {\n}")
    (found,) = failure(program, "k", [], cores=(1, 1))
    assert found.code == "deadlock" and "takes 2 vector cores" in found.message
