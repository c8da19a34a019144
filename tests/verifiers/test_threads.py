"""The cross-op rules on SIMT code."""

import pytest
from executor.simt_code import UB, kernel

import ptodialect as pto

PUT = "STORE %tid, %ub[%me]\n"
BARRIER = "pto.syncthreads\n"
ADD = "%old = pto.atomic_add %out, %i1 : !pto.ptr<i32>, i32 -> i32\n"
HELPER = f"""func.func private @put(%ub: {UB}, %v: i32, %at: index) {{
  STORE %v, %ub[%at]
  return
}}"""


def codes(body, threads=64, **parts):
    return ", ".join(f"{each.severity} {each.code}" for each in pto.verify(kernel(body, threads, **parts)))


def get(partner):
    return f"%at = arith.xori %me, %c{partner} : index\n%r = LOAD %ub[%at]\n"


def below(limit, body):
    return f"%go{limit} = arith.cmpi slt, %tid, %i{limit} : i32\nscf.if %go{limit} {{\n{body}}}\n"


def looped(body, first="%c0", end="%c8", step="%c1"):
    return f"scf.for %k = {first} to {end} step {step} {{\n{body}}}\n"


def tree_sum(barrier):
    level = """%half = arith.shrui %c64, %k : index
    %go = arith.cmpi ult, %me, %half : index
    scf.if %go {
      %far = arith.addi %me, %half : index
      %a = LOAD %ub[%me]
      %b = LOAD %ub[%far]
      %sum = arith.addi %a, %b : i32
      STORE %sum, %ub[%me]
    }\n"""
    return PUT + BARRIER + looped(level + barrier, end="%c7")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (PUT + get(32), "error thread-race"),
        (get(32) + PUT, "error thread-race"),
        (PUT + BARRIER + get(32), ""),
        (PUT + "pto.threadfence_block\n" + get(32), ""),
        (PUT + get(0), ""),
        (PUT + get(1), "warning thread-race"),
        (below(32, PUT + get(32)), ""),
        (below(33, PUT + get(32)), "error thread-race"),
        (looped(PUT + BARRIER + get(32)), "error thread-race"),
        (looped(PUT + BARRIER + get(32), end="%c1"), ""),
        (looped(PUT + BARRIER + get(32) + BARRIER), ""),
        (looped("%r = LOAD %out[%k]\nSTORE %r, %out[%k]\n", "%me", "%c1000", "%c128"), ""),
        (looped("%r = LOAD %out[%k]\nSTORE %r, %out[%k]\n", "%me", "%c1000", "%c64"), "error thread-race"),
        (tree_sum(BARRIER), ""),
        (tree_sum(""), "error thread-race"),
        ("STORE %tid, %out[%c0]", "error thread-race"),
        (below(1, "STORE %tid, %out[%c0]\n"), ""),
        ("STORE %i7, %ub[%c0]\nSTORE %i8, %ub[%c0]\n%r = LOAD %ub[%c0]", ""),
        ("%v = LOAD %out[%me]\n%at = arith.index_cast %v : i32 to index\nSTORE %tid, %ub[%at]", ""),
        (ADD, ""),
        (ADD + "%r = LOAD %out[%c0]", "error thread-race"),
        ("%r = LOAD %out[%c0]\n%old = pto.atomic_cas %out, %r, %tid : !pto.ptr<i32>, i32 -> i32", ""),
        (f"func.call @put(%ub, %tid, %me) : ({UB}, i32, index) -> ()\n" + get(32), "error thread-race"),
    ],
)
def test_races_between_threads(body, expected):
    assert ", ".join(dict.fromkeys(codes(body, 128, more=HELPER).split(", "))) == expected


def test_a_race_names_two_threads():
    (found,) = pto.verify(kernel(PUT + get(32), 64))
    assert found.message.startswith("thread 32 reads an element of %ub that thread 0 writes")


@pytest.mark.parametrize(("threads", "expected"), [(32, ""), (64, "error thread-race")])
def test_a_plain_call_has_the_dimensions_that_were_stored(threads, expected):
    outer = f"""pto.store_vfsimt_info %i1, %i1, %i{threads} : i32, i32, i32
    func.call @body(%out, %ub) : (!pto.ptr<i32>, {UB}) -> ()"""
    assert codes(PUT + get(32), outer=outer) == expected


def test_thread_ids_reach_as_far_as_the_launch_and_its_guards_let_them():
    far = "%at = arith.muli %me, %c1024 : index\nSTORE %tid, %ub[%at]\n"
    before = "%at = arith.subi %me, %c1 : index\n%go = arith.cmpi sgt, %tid, %i0 : i32\n"
    assert codes(far, 32) == codes(below(32, far), 128) == ""
    assert codes(far, 128) == "error buffer-overflow"
    assert codes(before + "scf.if %go {\nSTORE %tid, %ub[%at]\n}") == ""


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("V", PUT, ""),
        ("MTE2", PUT, "error pipe-race"),
        ("MTE2", below(63, PUT), ""),
        ("MTE2", f"func.call @put(%ub, %tid, %me) : ({UB}, i32, index) -> ()", "error pipe-race"),
    ],
)
def test_a_launch_is_work_on_the_vector_pipe(source, body, expected):
    flags = (f"pto.{verb}_flag[<PIPE_{source}>, <PIPE_S>, <EVENT_ID0>]" for verb in ("set", "wait"))
    outer = "\n".join(["LAUNCH", *flags, "%r = LOAD %ub[%c63]"])
    assert codes(body, outer=outer, more=HELPER) == expected
