"""SIMT threads together: launches, divergence, warps, atomics, slots, and what the sanitizer finds."""

import operator
from itertools import accumulate

import numpy as np
import pytest
from executor.simt_code import UB, dtype, findings, kernel, output

import ptodialect as pto

PUT = "\nSTORE %r, %out[%me]"
ODD = "%bit = arith.andi %tid, %i1 : i32\n%odd = arith.cmpi ne, %bit, %i0 : i32\n"


def i32(number):
    return (number + 2**31) % 2**32 - 2**31


def test_x_runs_fastest_and_a_warp_has_32_threads():
    body = """%y = pto.get_tid_y : i32
    %z = pto.get_tid_z : i32
    %width = pto.get_block_dim_x : i32
    %height = pto.get_block_dim_y : i32
    %plane = arith.muli %z, %height : i32
    %row = arith.addi %plane, %y : i32
    %first = arith.muli %row, %width : i32
    %number = arith.addi %first, %tid : i32
    %at = arith.index_cast %number : i32 to index
    %lane = pto.get_laneid : i32
    STORE %lane, %out[%at]"""
    assert output(body, (5, 4, 3)) == [number % 32 for number in range(60)]


def in_warp(lane, keep):
    return i32(sum(1 << other for other in range(32) if keep(other, lane)))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *(
            (f"pto.get_lanemask_{word} : i32", lambda t, word=word: in_warp(t % 32, getattr(operator, word)))
            for word in ("eq", "lt", "le", "gt", "ge")
        ),
        ("pto.get_block_dim_z : i32", lambda t: 1),
        ("pto.get_block_idx_y : i32", lambda t: 0),
        ("pto.shuffle_idx %tid, %i35 : i32, i32 -> i32", lambda t: t // 32 * 32 + 3),
        ("pto.shuffle_idx %tid, %bit {width = 16 : i32} : i32, i32 -> i32", lambda t: t // 16 * 16 + t % 2),
        ("pto.shuffle_up %tid, %i2 : i32, i32 -> i32", lambda t: t - 2 if t % 32 >= 2 else t),
        ("pto.shuffle_down %tid, %i2 {width = 16 : i32} : i32, i32 -> i32", lambda t: t + 2 * (t % 16 < 14)),
        ("pto.shuffle_bfly %tid, %i5 : i32, i32 -> i32", lambda t: t ^ 5),
        ("pto.vote_ballot %odd : i1 -> i32", lambda t: i32(0xAAAAAAAA) if t < 32 else 0xAAAA),
        ("pto.redux_add %tid : i32 -> i32", lambda t: sum(range(32) if t < 32 else range(32, 48))),
        ("pto.redux_addi %tid : i32 -> i32", lambda t: sum(range(32) if t < 32 else range(32, 48))),
        ("pto.redux_maxi %minus unsigned : i32 -> i32", lambda t: -1 if t < 32 else -32),
        ("pto.redux_mini %minus signed : i32 -> i32", lambda t: -31 if t < 32 else -47),
        ("pto.redux_max %minus signed : i32 -> i32", lambda t: 0 if t < 32 else -32),
        ("pto.redux_max %minus unsigned : i32 -> i32", lambda t: -1 if t < 32 else -32),
        ("pto.redux_min %minus signed : i32 -> i32", lambda t: -31 if t < 32 else -47),
        ("pto.redux_min %minus unsigned : i32 -> i32", lambda t: 0 if t < 32 else -47),
    ],
)
def test_a_warp_and_a_half(line, expected):
    body = f"{ODD}%minus = arith.subi %i0, %tid : i32\n%r = {line}{PUT}"
    assert output(body, 48) == [expected(thread) for thread in range(48)]


@pytest.mark.parametrize(("name", "expected"), [("addf", sum(range(32))), ("maxf", 31), ("minf", 0)])
def test_a_warp_of_floats(name, expected):
    body = f"""%x = pto.itof %tid signed : i32 -> f32
      %y = pto.redux_{name} %x : f32 -> f32
      %r = pto.ftoi %y signed round(z) sat : f32 -> i32"""
    assert output(body + PUT, 32) == [expected] * 32


@pytest.mark.parametrize(("is_newer", "lowest"), [(False, 0), (True, 4)])
def test_only_a_newer_shuffle_heeds_its_bound(is_newer, lowest):
    body = "%r = pto.shuffle_up %tid, %i2 {bound = 4 : i32} : i32, i32 -> i32"
    if is_newer:
        body = f"""%x = pto.constant 1.0 : f32
          %y = pto.divf %x, %x {{precisionType = #pto<div_precision intrinsic>}} : f32
          {body}"""
    assert output(body + PUT, 32) == [t - 2 * (t - 2 >= lowest) for t in range(32)]


def vote(word, test):
    ballot = f"%p = pto.vote_{word} %q : i1 -> i1\n%r = arith.extui %p : i1 to i32"
    return f"%q = arith.cmpi {test} : i32\n{ballot}"


def redux_of_halves(word):
    reduced = f"%g = pto.redux_{word} %f : f16 -> f16"
    return f"%f = arith.sitofp %tid : i32 to f16\n{reduced}\n%r = arith.fptosi %g : f16 to i32"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (vote("all", "ne, %tid, %i2"), 1),
        (vote("all", "ne, %tid, %i1"), 0),
        (vote("any", "eq, %tid, %i2"), 0),
        (vote("any", "eq, %tid, %i1"), 1),
        (vote("uni", "eq, %tid, %i2"), 1),
        (vote("uni", "eq, %tid, %i1"), 0),
        ("%q = arith.cmpi sge, %tid, %i0 : i32\n%r = pto.vote_ballot %q : i1 -> i32", 0b1010),
        (redux_of_halves("add"), 4),
        (redux_of_halves("min"), 1),
        (redux_of_halves("max"), 3),
    ],
)
def test_inactive_lanes_take_no_part(lines, expected):
    assert output(f"{ODD}scf.if %odd {{\n{lines}{PUT}\n}}", 4) == [-1, expected] * 2


def test_blocks_know_their_place_and_the_clock_goes_on():
    body = """%block = pto.get_block_idx_x : i32
    %core = pto.get_veccoreid : i32
    %before = pto.get_clock64 : i64
    %after = pto.get_clock64 : i64
    %later = arith.cmpi sgt, %after, %before : i64
    %r = arith.select %later, %core, %i99 : i32
    %at = arith.index_cast %block : i32 to index
    STORE %r, %out[%at]"""
    pto.run(kernel(body, 1), "k", [out := np.zeros(3, np.int32)], blocks=3)
    assert out.tolist() == [0, 1, 2]
    with pytest.raises(pto.Error, match="several blocks"):
        pto.run(kernel("%n = pto.get_grid_dim_x : i32"), "k", [out], blocks=2)


def collatz(number):
    return 0 if number <= 1 else 1 + collatz(3 * number + 1 if number % 2 else number // 2)


STEP = """%low = arith.trunci %n : i32 to i1
%next = scf.if %low -> i32 {
  %triple = arith.muli %n, %i3 : i32
  %up = arith.addi %triple, %i1 : i32
  scf.yield %up : i32
} else {
  %half = arith.divui %n, %i2 : i32
  scf.yield %half : i32
}"""
WHILE = f"""%end, %r = scf.while (%a = %tid, %b = %i0) : (i32, i32) -> (i32, i32) {{
  %go = arith.cmpi sgt, %a, %i1 : i32
  scf.condition(%go) %a, %b : i32, i32
}} do {{
^bb0(%n: i32, %count: i32):
  {STEP}
  %more = arith.addi %count, %i1 : i32
  scf.yield %next, %more : i32, i32
}}"""
JUMPS = f"""cf.br ^test(%tid, %i0 : i32, i32)
^test(%n: i32, %count: i32):
  %r = arith.addi %count, %i0 : i32
  %more = arith.addi %count, %i1 : i32
  %go = arith.cmpi sgt, %n, %i1 : i32
  cf.cond_br %go, ^step, ^done
^done:
  pto.syncthreads
  cf.br ^end
^step:
  {STEP}
  cf.br ^test(%next, %more : i32, i32)
^end:"""
RECURSIVE = f"""func.func private @steps(%n: i32) -> i32 {{
  {"".join(f"%i{n} = arith.constant {n} : i32 " for n in range(4))}
  %go = arith.cmpi sgt, %n, %i1 : i32
  cf.cond_br %go, ^step, ^done
^done:
  return %i0 : i32
^step:
  {STEP}
  %rest = func.call @steps(%next) : (i32) -> i32
  %r = arith.addi %rest, %i1 : i32
  return %r : i32
}}"""


@pytest.mark.parametrize("body", [WHILE, JUMPS, "%r = func.call @steps(%tid) : (i32) -> i32"])
def test_each_thread_takes_its_own_path(body):
    assert output(body + PUT, 20, more=RECURSIVE) == [collatz(number) for number in range(20)]


def test_a_loop_and_a_switch_may_depend_on_the_thread():
    body = """%r = scf.for %i = %c0 to %me step %c2 iter_args(%sum = %i0) -> i32 {
      %term = scf.index_switch %i -> i32
      case 0 { scf.yield %i100 : i32 }
      default { scf.yield %tid : i32 }
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    %s = scf.index_switch %me -> i32
    case 1 { scf.yield %i7 : i32 }
    default { scf.yield %r : i32 }
    STORE %s, %out[%me]"""
    assert output(body, 6) == [0, 7, 100, 103, 104, 110]


def test_divergence_may_nest_deeper_than_python_does():
    opened = "".join(f"%go{n} = arith.cmpi sgt, %tid, %i{n} : i32\nscf.if %go{n} {{\n" for n in range(29))
    assert output(opened + "STORE %tid, %out[%me]" + "\n}" * 29) == [-1] * 29 + [29, 30, 31]


def test_threads_may_choose_between_pointers_into_one_memory():
    body = f"""{ODD}%far = pto.addptr %out, %c4 : !pto.ptr<i32> -> !pto.ptr<i32>
    %p = arith.select %odd, %far, %out : !pto.ptr<i32>
    pto.store_scalar %tid, %p[%me] : !pto.ptr<i32>, i32"""
    assert output(body, 4, 8) == [0, -1, 2, -1, -1, 1, -1, 3]


def atomic(name, type, start, values, words="", *, simt=True):
    """The threads alternate between two addresses. Gives what they found, and what they left."""
    body = f"""%which = arith.andi %me, %c1 : index
    %p = pto.addptr %memory, %which : !pto.ptr<{type}> -> !pto.ptr<{type}>
    %v = pto.load %values[%me] : !pto.ptr<{type}> -> {type}
    %k = arith.constant {start} : {type}
    %old = pto.atomic_{name} %p, {"%k, " * (name == "cas")}%v {words} : !pto.ptr<{type}>, {type} -> {type}
    pto.store %old, %values[%me] : !pto.ptr<{type}>, {type}"""
    memory, values = np.full(2, start, dtype(type)), np.array(values, dtype(type))
    module = kernel(body, len(values) if simt else None, memory=type, values=type)
    pto.run(module, "k", [memory, values, *[len(values)] * (not simt)], sanitize=True)
    return [[*values[side::2].tolist(), memory[side]] for side in range(2)]


@pytest.mark.parametrize("simt", [True, False])
@pytest.mark.parametrize(
    ("name", "type", "words", "combine"),
    [
        ("exch", "i64", "", lambda old, new: new),
        ("add", "i32", "", operator.add),
        ("add", "bf16", "", operator.add),
        ("sub", "f16", "", operator.sub),
        ("max", "i32", "signed", max),
        ("max", "i32", "unsigned", lambda *both: max(both, key=lambda n: n % 2**32)),
        ("min", "i64", "unsigned", lambda *both: min(both, key=lambda n: n % 2**64)),
        ("min", "f32", "", min),
        ("and", "i32", "", operator.and_),
        ("or", "i32", "", operator.or_),
        ("xor", "i64", "", operator.xor),
        ("cas", "i32", "", lambda old, new: new if old == 6 else old),
    ],
)
def test_atomics_take_turns(name, type, words, combine, simt):
    values = [6, 3, -2, 9, 12, -5, 1]
    expected = [list(accumulate(values[side::2], combine, initial=6)) for side in range(2)]
    assert atomic(name, type, 6 if type[0] == "i" else 6.0, values, words, simt=simt) == expected


@pytest.mark.parametrize("name", ["add", "max"])
def test_an_atomic_whose_result_is_unused_still_counts_every_thread(name):
    type = "vector<2xf16>"
    body = f"""%v = pto.load %values[%me] : !pto.ptr<{type}> -> {type}
    %old = pto.atomic_{name} %memory, %v : !pto.ptr<{type}>, {type} -> {type}"""
    memory, values = np.zeros(2, np.float16), np.arange(8, dtype=np.float16)
    pto.run(kernel(body, 4, memory=type, values=type), "k", [memory, values])
    assert memory.tolist() == {"add": [12, 16], "max": [6, 7]}[name]


STAGES = """func.func @first() attributes {pto.simt_entry} {
  %t = pto.get_tid_x : i32
  %wide = arith.extui %t : i32 to i64
  %up = arith.constant 32 : i64
  %high = arith.shli %wide, %up : i64
  %half = arith.sitofp %t : i32 to f16
  pto.keep %high {slot = 2 : i64} : i64
  pto.keep %half {slot = 0 : i64} : f16
  return
}
func.func @second(%out: !pto.ptr<i32>) attributes {pto.simt_entry} {
  %t = pto.resume {slot = 3 : i64} : i32
  %half = pto.resume {slot = 0 : i64} : f16
  %me = arith.index_cast %t : i32 to index
  %r = arith.fptosi %half : f16 to i32
  STORE %r, %out[%me]
  return
}"""
CALLS = """pto.store_vfsimt_info %i1, %i1, %i3 : i32, i32, i32
func.call @first() : () -> ()
func.call @second(%out) : (!pto.ptr<i32>) -> ()"""


def test_slots_carry_each_threads_words_to_the_next_call():
    assert output("", 4, outer=CALLS, more=STAGES) == [0, 1, 2, -1]
    (found,) = findings("", outer=CALLS, more=STAGES.replace("resume {slot = 0", "resume {slot = 9"))
    assert found.code == "uninitialised-data"


def test_a_launch_needs_dimensions_that_the_device_has():
    assert "nothing has set" in findings("", outer=CALLS.split("\n", 1)[1], more=STAGES)[0].message
    assert "not 64x64x1" in findings("", (64, 64, 1))[0].message
    assert output("STORE %tid, %out[%me]", 0, 1) == [-1]


def test_a_simt_body_is_no_entry():
    module = kernel("STORE %tid, %out[%me]", 2, more=STAGES)
    pto.run(module, None, [out := np.zeros(2, np.int32)])
    assert out.tolist() == [0, 1]
    with pytest.raises(pto.Error, match="SIMT body"):
        pto.run(module, "second", [out])


def test_an_assertion_holds_only_the_active_threads():
    asserted = 'cf.assert %odd, "even"'
    assert findings(f"{ODD}scf.if %odd {{\n{asserted}\n}}") == []
    assert findings(ODD + asserted)[0].code == "trap"


def test_threads_may_wait_for_another_block():
    body = """%block = pto.get_block_idx_x : i32
    %old = pto.atomic_add %out, %block : !pto.ptr<i32>, i32 -> i32
    scf.while : () -> () {
      %seen = pto.atomic_add %out, %i0 : !pto.ptr<i32>, i32 -> i32
      %wait = arith.cmpi slt, %seen, %i32 : i32
      scf.condition(%wait)
    } do {
      scf.yield
    }"""
    pto.run(kernel(body), "k", [out := np.zeros(1, np.int32)], blocks=2, sanitize=True)
    assert out[0] == 32


def test_a_refusal_that_no_thread_can_reach_leaves_the_rest_to_run():
    body = f"""{ODD}%never = arith.constant false
    scf.if %never {{
      %odd_width = arith.constant 1 : i24
      %either = scf.if %odd -> i24 {{ scf.yield %odd_width : i24 }} else {{ scf.yield %odd_width : i24 }}
    }}
    STORE %tid, %out[%me]"""
    assert output(body, 2) == [0, 1]


def test_an_access_out_of_bounds_names_its_thread():
    (found,) = findings("STORE %tid, %out[%me]", 257, sanitize=False)
    assert found.code == "out-of-bounds" and "element 256" in found.message
    assert found.notes[0].message == "in thread 256"


def test_barriers_on_two_paths_are_refused():
    (found,) = findings(
        f"{ODD}scf.if %odd {{\npto.syncthreads\n}} else {{\npto.syncthreads\n}}", sanitize=False
    )
    assert found.code == "not-runnable"


def exchange(partner, between=""):
    return (
        f"STORE %tid, %ub[%me]\n{between}\n%at = arith.xori %me, %c{partner} : index\n%r = LOAD %ub[%at]{PUT}"
    )


ADD = "%old = pto.atomic_add %out, %i1 : !pto.ptr<i32>, i32 -> i32\n"
UNSET = "%u = LOAD %ub[%me]\n"
LARGER = "%p = arith.cmpi sgt, %u, %i5 : i32\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (exchange(32), "error thread-race"),
        (exchange(32, "pto.syncthreads"), ""),
        (exchange(0), ""),
        (exchange(1), "warning thread-race"),
        (exchange(32, "pto.threadfence_block"), "warning thread-race"),
        (exchange(32, "pto.syncthreads") + "\nSTORE %r, %ub[%me]", "error thread-race"),
        ("STORE %tid, %out[%c0]", "error thread-race"),
        ("STORE %i7, %ub[%c0]\nSTORE %i8, %ub[%c0]\n%r = LOAD %ub[%c0]" + PUT, ""),
        (ADD + ADD.replace("%old", "%again"), ""),
        (ADD + "%r = LOAD %out[%c0]", "error thread-race"),
        ("%r = LOAD %out[%c0]\n%old = pto.atomic_cas %out, %r, %tid : !pto.ptr<i32>, i32 -> i32", ""),
        (
            f"STORE %tid, %ub[%me]\n%b = pto.castptr %ub : {UB} -> !pto.ptr<i8, ub>\n"
            "%r = pto.load %b[%c255] : !pto.ptr<i8, ub> -> i8",
            "error thread-race",
        ),
        (UNSET + "%r = arith.minsi %u, %i0 : i32" + PUT, "error uninitialised-data"),
        (
            f"%old = pto.atomic_max %ub, %tid signed : {UB}, i32 -> i32\npto.syncthreads\n"
            "%r = LOAD %ub[%c0]" + PUT,
            "error uninitialised-data",
        ),
        (UNSET + "%r = arith.andi %u, %i0 : i32" + PUT, ""),
        (UNSET + "%p = arith.cmpi slt, %tid, %i0 : i32\n%r = arith.select %p, %u, %tid : i32" + PUT, ""),
        (UNSET + LARGER + "scf.if %p {\n} else {\nSTORE %tid, %ub[%me]\n}", ""),
        (UNSET + LARGER + "scf.if %p {\n} else {\nSTORE %tid, %out[%me]\n}", "error uninitialised-data"),
        (UNSET + "%r = pto.redux_max %u signed : i32 -> i32" + PUT, "error uninitialised-data"),
        (UNSET + "%at = arith.index_cast %u : i32 to index\nSTORE %i1, %ub[%at]", "error uninitialised-data"),
        (
            f"{ODD}scf.if %odd {{\n%r = pto.shuffle_bfly %tid, %i1 : i32, i32 -> i32{PUT}\n}}",
            "error uninitialised-data",
        ),
        (
            "%p = pto.addptr %out, %c1 : !pto.ptr<i32> -> !pto.ptr<i32>\n"
            "%q = pto.castptr %p : !pto.ptr<i32> -> !pto.ptr<vector<2xf32>>\n"
            "%r = pto.ldg %q[%me] : !pto.ptr<vector<2xf32>> -> vector<2xf32>",
            "error misaligned-access",
        ),
    ],
)
def test_what_the_sanitizer_finds(body, expected):
    assert ", ".join(f"{found.severity} {found.code}" for found in findings(body)) == expected


def flag(source, target):
    return "".join(
        f"\npto.{verb}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]" for verb in ("set", "wait")
    )


@pytest.mark.parametrize(("source", "expected"), [("V", []), ("MTE2", ["pipe-race"])])
def test_threads_race_with_other_pipes_as_the_vector_pipe(source, expected):
    outer = f"LAUNCH{flag(source, 'S')}\n%r = LOAD %ub[%c63]\nSTORE %r, %out[%c0]"
    assert [found.code for found in findings("STORE %tid, %ub[%me]", outer=outer)] == expected


def test_the_threads_of_two_blocks_race_unless_they_use_atomics():
    pto.run(kernel(ADD), "k", [out := np.zeros(32, np.int32)], blocks=2, sanitize=True)
    assert out[0] == 64
    with pytest.raises(pto.Error, match="core-race"):
        pto.run(kernel("STORE %tid, %out[%me]"), "k", [out], blocks=2, sanitize=True)
