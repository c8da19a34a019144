"""`--fix` adds the flags and barriers that a hand-written kernel lacks."""

import re

import pytest
from sync_kernels import kernel, sanitizer_faults

import ptodialect as pto
from ptodialect.verifiers.catalog import page


@pytest.fixture
def fixed(pto_opt):
    def fix(text, *options):
        status, out, err = pto_opt("-", "--verify", "--fix", "--strict", *options, stdin=text)
        assert status == 0, err
        assert pto_opt("-", "--verify", "--fix", *options, stdin=out)[1] == out
        return out

    return fix


def added(before, after):
    """The new lines, in shorthand, each run of them with the op that follows."""
    old, new, runs = before.split("\n"), [], []
    for line in after.split("\n"):
        if line == old[0]:
            runs += [f"{'; '.join(new)} | {line.split()[0].removeprefix('pto.')}"] * bool(new)
            old, new = old[1:], []
        else:
            new.append(" ".join(re.findall(r"\w+", re.sub("pto|_flag|PIPE_|EVENT_ID", "", line))))
    return runs


def sync(flag):
    return f"set {flag}; wait {flag}"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("load x; abs x y", [f"{sync('MTE2 V 0')} | tabs"]),
        ("fill x; abs x y", ["barrier V | tabs"]),
        ("load x; load x", ["barrier MTE2 | tload"]),
        ("fill x; sync V MTE3; store x", ["barrier ALL | return"]),
        ("load y; set MTE2 V 0; load x; abs x z; wait MTE2 V 0", [f"{sync('MTE2 V 1')} | tabs"]),
    ],
)
def test_each_fault_gets_its_remedy(fixed, script, expected):
    text = kernel(script)
    assert added(text, fixed(text, "--sync", "manual")) == expected


def test_a_loop_without_any_flag_ends_up_clean(fixed):
    text = kernel("for %i %n {; load x; if %c {; abs x y; } else {; fill y; }; abs y z; store z; }")
    out = fixed(text, "--sync", "manual")
    assert sanitizer_faults(out, [(n, 0, c, False) for n in (0, 1, 3) for c in (False, True)]) == []


def flags(kind, ids):
    return "; ".join(f"{kind} MTE2 V {id}" for id in ids)


def test_an_id_is_reused_where_it_is_down(fixed):
    others = [0, 1, 2, 3, 4, 6, 7]
    text = kernel(f"sync MTE2 V 5; {flags('set', others)}; load x; abs x y; {flags('wait', others)}")
    assert added(text, fixed(text)) == [f"{sync('MTE2 V 5')} | tabs"]


def test_a_computed_id_takes_all_that_it_may_be(fixed):
    text = kernel("for %i %n {; let %k remui %i %c2; set MTE2 V %k; wait MTE2 V %k; }; load x; abs x y")
    assert added(text, fixed(text)) == [f"{sync('MTE2 V 2')} | tabs"]


def test_there_is_no_fix_when_every_id_is_up():
    text = kernel(f"{flags('set', range(8))}; load x; abs x y; {flags('wait', range(8))}")
    (found,) = pto.verify(pto.parse(text))
    assert (found.code, found.edits) == ("pipe-race", ())


HELPER = "func.func private @helper(%x: !T, %y: !T) {; {}abs x y; return; }"
CALL = "func.call @helper(%x, %y) : (!T, !T) -> ()"


def test_a_callee_avoids_the_ids_of_its_caller(fixed):
    script = f"set MTE2 V 0; load x; {CALL}; wait MTE2 V 0"
    text = kernel(script, helpers=HELPER.replace("{}", "sync V MTE3; "))
    assert added(text, fixed(text)) == [f"{sync('MTE2 V 1')} | tabs"]


def test_a_callee_that_is_left_to_ptoas_gets_no_flag(fixed):
    text = kernel(f"sync V MTE3; load x; {CALL}", helpers=HELPER.replace("{}", ""))
    assert added(text, fixed(text)) == [f"{sync('MTE2 V 0')} | func.call"]


def test_a_flag_stays_outside_a_vector_scope(fixed):
    pointer = "!pto.ptr<f32, ub>"
    load = f"%v = pto.vlds %p[%c0] : {pointer} -> !pto.vreg<64xf32>"
    script = f"%p = pto.castptr %at0 : i64 -> {pointer}; sync V MTE3; load x; pto.vecscope {{; {load}; }}"
    text = kernel(script, arch="a5")
    assert added(text, fixed(text)) == [f"{sync('MTE2 V 0')} | vecscope"]


def test_a_register_load_gets_its_barrier(fixed):
    wrong, right = re.findall(r"```mlir\n(.*?)```", page("missing-mem-bar"), re.DOTALL)
    assert fixed(wrong) == right
