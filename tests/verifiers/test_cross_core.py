"""Pipes and cross-core flags: each fault is blamed on the marked line, and correct code is clean."""

import numpy as np
import pytest
from protocol_kernels import HALF, assert_blames, findings, flags, kernel, module, piped

import ptodialect as pto
from ptodialect.verifiers.checks.sync import cross_core, held_slots, pipe_setup

HARD_BARRIER = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>"
PUSH_N, POP_N = "for i c0 n; push; end", "for i c0 n; pop x; use x; free; end"
EVEN = "odd = remsi i c2; even = eq odd c0; if even"
READER = f"""func.func private @read(%x: {HALF}, %y: {HALF}) {{
  pto.tneg ins(%x : {HALF}) outs(%y : {HALF}) // here
  return
}}
"""
READ = f"func.call @read(%x, %half) : ({HALF}, {HALF}) -> ()"
SLOT = "!pto.tensor_view<16x16xf32>"
CLAIM = f"%e = pto.talloc_to_aiv {{split = 0}} -> {SLOT}"
SEND = f"pto.tpush_to_aiv(%e : {SLOT}) {{split = 0}}"
RECEIVE = f"%e = pto.tpop_from_aic {{split = 0}} -> {SLOT}"
RETURN = f"pto.tfree_from_aic(%e : {SLOT}) {{split = 0}}"


def in_place(cube, vector):
    """A pair whose entries are views of slots in global memory."""
    setup = (
        f"%slot = pto.make_tensor_view %a, shape = [%c16, %c16], strides = [%c16, %c1] : {SLOT};"
        f"pto.KIND_initialize_pipe {{dir_mask = 1, slot_size = 1024, slot_num = 2}}"
        f" (gm_slot_tensor = %slot : {SLOT});"
    )
    return module(
        "a3", cube=setup.replace("KIND", "aic") + cube, vector=setup.replace("KIND", "aiv") + vector
    )


def many_pipes(count, mark="", rest=""):
    pipe = "pto.aiv_initialize_pipe {{id = {}, dir_mask = 1, slot_size = 64}} (c2v_consumer_buf = %k0 : i32);"
    return kernel("".join(mark * (n == count - 1) + pipe.format(n) for n in range(count)) + rest)


def handles(second_base, body=""):
    pipe = "%p{} = pto.initialize_l2l_pipe {{dir_mask = 1, slot_size = 1024, slot_num = 2, flag_base = {}}}"
    first, second = (
        f"{pipe.format(n, base)}(%k0 : i32) -> !pto.pipe;" for n, base in enumerate((0, second_base))
    )
    return kernel(first + "!" * (second_base < 2) + second + body, "a5")


HANDLE_POP = f"%x = pto.declare_tile -> {HALF}; pto.tpop(%x, %p0 : {HALF}, !pto.pipe) {{split = 1}}"
HANDLE_FREE = "pto.tfree(%p0 : !pto.pipe) {split = 1}"
# One slot is free, but A2/A3 gives a ring of two back only as a whole.
BATCHED = ("ffts; push; push; !push; set 4", "ffts; pop x; free; !wait 4; pop y; free; pop z; free")

LAGGING = "for i c0 n; pop x; later = sgt i c0; if later; free; end; use x; end"

FAULTS = {
    ("pipe-count", "error"): {
        "extra pop": piped("push", "pop x; free; !pop y; free"),
        "extra push": piped("push; !push", "pop x; free"),
        "no push": piped("", "!pop x; free"),
        "long loops": piped("for i c0 c999999; push; end", "for i c0 c1000000; !pop x; free; end"),
        "one more than n": piped(PUSH_N, f"{POP_N}; !pop y; free"),
        "twice n": piped("for i c0 n; push; !push; end", POP_N),
        "push in a branch": piped("if flag; push; end", "!pop x; free"),
        "every other iteration": piped(
            f"for i c0 c8; {EVEN}; push; end; end", "for i c0 c8; !pop x; free; end"
        ),
        "to the cube": piped("take x; release; !take y; release", "answer"),
        "claim never pushed": in_place(
            f"for i c0 c1; {CLAIM}; {SEND}; end; !{CLAIM}", f"{RECEIVE}; {RETURN}"
        ),
    },
    ("pipe-count", "warning"): {
        "never pushed": piped("", "for i c0 c8; more = slt i n; if more; !pop x; free; end; end")
    },
    ("pipe-free", "error"): {
        "missing": piped("push", "!pop x; use x"),
        "missing in a loop": piped(PUSH_N, "for i c0 n; !pop x; end"),
        "twice": piped("push", "pop x; free; !free"),
        "in some iterations": piped(PUSH_N, f"for i c0 n; !pop x; {EVEN}; free; end; end"),
        "before the pop": piped("push", "!free; pop x"),
        "in one arm": piped("push", "!pop x; if flag; free; end"),
        "out of order": piped("push; push", "pop x; pop y; !free y; free x"),
        "of a view on a3": in_place(f"{CLAIM}; {SEND}", f"!{RECEIVE}"),
    },
    ("pipe-free", "warning"): {
        "after no iteration": piped(PUSH_N, f"{LAGGING}; !free"),
        "of a tile on a3": piped("push", "!pop x", "a3"),
    },
    ("pipe-lanes", "error"): {
        "a3 unsplit": piped("push", "if lane_is0; !pop x; free; end", "a3", split=0),
        "a5 split": piped("push", "if lane_is1; !pop x; free; end"),
        "trip count": piped("push; push", "for i lane c2; !pop x; free; end", "a3"),
        "order": piped(
            "push; take t; release", "if lane_is0; !pop x; free; answer; else; answer; pop y; free; end", "a3"
        ),
    },
    ("pipe-use-after-free", "error"): {
        "straight": piped("push", "pop x; free; !use x"),
        "oldest goes first": piped("push; push", "pop x; pop y; use y; free; !use x; free"),
        "unknown trips": piped(PUSH_N, "for i c0 n; pop x; free; !use x; end"),
        "next iteration": piped("push; push; push", "pop x; for i c0 c2; !use x; free; pop y; end; free"),
        "in a callee": piped("push", f"pop x; free; {READ}", extra=READER),
        "handle": handles(2, f"{HANDLE_POP}; {HANDLE_FREE}; !use x"),
    },
    ("pipe-use-after-free", "warning"): {"a3": piped("push", "pop x; free; !use x", "a3")},
    ("pipe-outstanding", "warning"): {
        "a3": piped("push; push; push", "pop x; pop y; !pop z; free; free; free", "a3")
    },
    ("cross-core-deadlock", "error"): {
        "both pop first": piped("!take t; release; push", "!pop x; free; answer"),
        "unknown trips": piped(
            "for i c0 n; !take t; release; push; end", "for i c0 n; !pop x; free; answer; end"
        ),
        "full rings": piped(
            "for i c0 c3; !push; end; for i c0 c3; take t; release; end",
            "for i c0 c3; !answer; end; for i c0 c3; pop x; free; end",
        ),
        "credits in batches": piped(*BATCHED, "a3"),
        "flags": flags("!wait 0; set 1", "!wait 1; set 0"),
        "barrier": piped(f"!{HARD_BARRIER}; push", f"!pop x; free; {HARD_BARRIER}"),
    },
    ("pipe-ring-size", "warning"): {
        "a5": piped("push", "pop x; free", reserved=1024, blame="buffer"),
        "a3": piped("push", "pop x; free", "a3", reserved=512, blame="buffer"),
    },
    ("pipe-slot-size", "error"): {
        "tile": piped("!push", "pop x; free", size=512),
        "two halves": piped("take t; release", "!answer", size=512),
    },
    ("pipe-peers", "error"): {
        "slots": piped("push", "pop x; free", theirs=4, blame="end"),
        "split": piped("push", f"!%x = pto.tpop_from_aic {{split = 2}} -> {HALF}; free"),
        "split and unsplit": piped("push", "pop x; !pto.tfree_from_aic {split = 0}"),
    },
    ("cross-core-flag-count", "error"): {
        "extra wait": flags("set 0", "wait 0; !wait 0"),
        "extra set": flags("set 0; !set 0", "wait 0"),
        "one lane sets": flags("!wait 0", "if lane_is0; set 0; end"),
        "a wait for each lane": flags("wait 0; !wait 0", "set 0"),
        "loop": flags("set 0", "for i c0 c4; !wait 0; end"),
        "computed id": flags("set 0", "for i c0 c2; !wait %i; end"),
        "second lane forgotten": flags("set_intra 0", "!wait_intra 0", "a5"),
        "across blocks": kernel(
            "ffts; pto.set_cross_block <PIPE_MTE3>, 0; for i c0 c2; !pto.wait_cross_block <PIPE_MTE3>, 0; end"
        ),
    },
    ("cross-core-flag-overflow", "warning"): {
        "16 sets": flags("for i c0 c16; !set 0; end", "for i c0 c16; wait 0; end")
    },
    ("cross-core-flag-id", "error"): {
        "range": kernel("ffts; !set 16"),
        "computed": kernel("!set %c20", "a5"),
        "a loop's last": kernel("ffts; for i c0 c20; !set %i; end"),
        "nine pipes": many_pipes(9, "!"),
        "flag_base": handles(1),
    },
    ("cross-core-flag-id", "warning"): {
        "of a pipe": piped("push; ffts; !set 1", "pop x; free; ffts; !wait 1", "a3"),
        "of the barrier": flags(f"!set 12; {HARD_BARRIER}", f"!wait 12; {HARD_BARRIER}"),
        "of the barrier on a5": flags(
            f"!set_intra 12; !set_intra 28; {HARD_BARRIER}", f"!wait_intra 12; {HARD_BARRIER}", "a5"
        ),
        "pipes reach the barrier's": many_pipes(6, "!", HARD_BARRIER),
    },
    ("missing-ffts", "error"): {"a3": kernel("!set 0")},
}

CORRECT = {
    "n each": piped(PUSH_N, POP_N),
    "unrelated bounds": piped(PUSH_N, "for i c0 m; pop x; free; end"),
    "n against a constant": piped(PUSH_N, "for i c0 c4; pop x; free; end"),
    "prologue": piped("push; for i c1 n; push; end", POP_N),
    "guarded prologue": piped("some = sgt n c0; if some; push; end; for i c1 n; push; end", POP_N),
    "same branch": piped("if flag; push; end", "if flag; pop x; use x; free; end"),
    "free in a later branch": piped("if flag; push; end", "if flag; pop x; end; if flag; free; end"),
    "both arms": piped("if flag; push; else; push; end", "pop x; free"),
    "every other": piped(f"for i c0 c8; {EVEN}; push; end; end", "for i c0 c4; pop x; free; end"),
    "every other of n": piped(
        f"for i c0 n; {EVEN}; push; end; end", f"for i c0 n; {EVEN}; pop x; free; end; end"
    ),
    "one iteration behind": piped("for i c0 n; later = sgt i c0; if later; push; end; end; push", POP_N),
    "two outstanding": piped("push; push", "pop x; pop y; use x; free x; use y; free y"),
    "frees lag": piped(PUSH_N, f"{LAGGING}; some = sgt n c0; if some; free; end"),
    "a5 one lane": piped("push", "if lane_is0; pop x; free; end", split=0),
    "a5 other lane": piped("push", "if lane_is1; pop x; free; end", split=0),
    "lanes alike in two arms": piped("push", "if lane_is0; pop x; free; else; pop y; free; end", "a3"),
    "round trip": piped("for i c0 n; push; take t; release; end", "for i c0 n; pop x; free; answer; end"),
    "a5 credits come singly": piped(*BATCHED),
    "views": in_place(f"for i c0 c9; {CLAIM}; {SEND}; end", f"for i c0 c9; {RECEIVE}; {RETURN}; end"),
    "handle popped again": handles(2, f"for i c0 c4; {HANDLE_POP}; use x; {HANDLE_FREE}; end"),
    "handshake": flags("for i c0 c64; set 0; wait 1; end", "for i c0 c64; wait 0; set 1; end"),
    "15 sets": flags("for i c0 c15; set 0; end", "for i c0 c15; wait 0; end"),
    "both lanes": flags("set_intra 0; set_intra 16", "wait_intra 0", "a5"),
    "unknown id": flags("set %n", "wait 0"),
    "no partner in the file": kernel("ffts; wait 0"),
    "eight pipes": many_pipes(8),
    "80 branches": piped("if flag; push; end;" * 80, "if flag; pop x; use x; free; end;" * 80),
    "deep nest": piped(
        *(
            "".join(f"for i{n} c0 c2;" for n in range(60)) + body + ";end" * 60
            for body in ("push", "pop x; free")
        )
    ),
}


@pytest.mark.parametrize(
    ("key", "name"), [(key, name) for key, cases in FAULTS.items() for name in cases], ids=str
)
def test_a_fault_is_blamed_on_its_line(key, name):
    text = FAULTS[key][name]
    assert_blames(findings(text, cross_core, held_slots, pipe_setup), text, *key)


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_protocol_is_clean(name):
    assert findings(CORRECT[name], cross_core, held_slots, pipe_setup) == []


def test_a_count_shows_both_sides():
    (found,) = findings(FAULTS["pipe-count", "error"]["extra pop"], cross_core)
    assert "(2 against 1)" in found.message
    assert [note.message for note in found.notes if note.position] == ["the cube core pushes to it here"]


def execute(text):
    samples = {"%ffts:": np.zeros(8, np.int64), "%n:": 3}
    pto.run(pto.parse(text), ("cube", "vector"), [value for name, value in samples.items() if name in text])


@pytest.mark.parametrize("name", FAULTS["cross-core-deadlock", "error"])
def test_the_executor_finds_the_same_deadlock(name):
    with pytest.raises(pto.Error, match="deadlock"):
        execute(FAULTS["cross-core-deadlock", "error"][name])


@pytest.mark.parametrize(
    "name", ["round trip", "a5 credits come singly", "handshake", "both lanes", "prologue"]
)
def test_the_executor_finishes_what_is_clean(name):
    execute(CORRECT[name])
