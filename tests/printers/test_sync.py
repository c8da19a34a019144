"""The list that `pto-opt --emit sync` prints."""

import re

import pytest
from sync_kernels import blamed, kernel, sanitizer_faults


@pytest.fixture
def guards(pto_opt):
    def report(text):
        _, out, _ = pto_opt("-", "--emit", "sync", stdin=text)
        rows = (re.split(r"\s{2,}", line.strip()) for line in out.splitlines())
        return {int(row[0]): re.sub(r" \(\d+\)", "", row[-1]) for row in rows if row[0].isdigit()}

    return report


def pairs(script):
    """With a line for each set and each wait."""
    return re.sub(r"(!?)sync (\w+ \w+(?: \d)?)", r"\1set \2; \1wait \2", script)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("load x; !sync MTE2 V; abs x y", "tload before tabs: RAW on %x"),
        ("abs x y; !sync V MTE2; load x", "tabs before tload: WAR on %x"),
        ("fill x; !barrier V; fill x", "texpands before texpands: WAW on %x"),
        ("load x; !sync MTE2 V; !sync V MTE3; store x", "tload before tstore: RAW on %x"),
        ("load x; !sync MTE2 S; abs x y", "tload before tabs: RAW on %x"),
        ("store x; !barrier ALL", "tstore before the return"),
        (
            "load x; !sync MTE2 V; get V 0; rls V 0; get MTE3 0; store x; rls MTE3 0",
            "tload before tstore: RAW on %x",
        ),
        (
            "load x; if %c {; !sync MTE2 V; } else {; !sync MTE2 V 1; }; abs x y",
            "tload before tabs: RAW on %x",
        ),
        (
            "!set V MTE2; for %i %n {; !wait V MTE2; load x; sync MTE2 V; abs x y; !set V MTE2; }; "
            "!wait V MTE2",
            "tabs before tload: WAR on %x",
        ),
        (
            "view a out %n; view b out %m; store x a; !sync MTE3 MTE2; load y b",
            "tstore before tload: RAW on %out",
        ),
    ],
)
def test_the_dependence_is_named(guards, script, expected):
    text = kernel(pairs(script))
    found = guards(text)
    assert {found[line] for line in blamed(text)} == {expected}


ROTATING = """set MTE3 MTE2 0; set MTE3 MTE2 1
    for %i %n {; let %k remui %i %c2; test %even eq %k %c0; %t = arith.select %even, %x, %y : !T
    let %row muli %i %c16; view to out %row
    wait MTE3 MTE2 %k; load t; sync MTE2 MTE3; store t to; set MTE3 MTE2 %k; !sync MTE3 V; }
    wait MTE3 MTE2 0; wait MTE3 MTE2 1"""


@pytest.mark.parametrize(
    "script",
    [
        "load x; !sync MTE2 V; fill y",
        "load x; sync MTE2 V; !sync MTE2 V; abs x y",
        "load x; !sync MTE2 V; load y; sync MTE2 V; abs y z; barrier V; abs x z",
        "load x; sync MTE2 V; abs x y; sync V MTE3; !sync MTE2 MTE3; store y; !barrier V",
        "fill x; !barrier V; fill y",
        "fill x; sync V MTE3; store x; barrier ALL; !barrier ALL; fill y",
        "!set MTE3 V; for %i %n {; !wait MTE3 V; load x; barrier MTE2; !set MTE3 V; }; !wait MTE3 V",
        ROTATING,
    ],
)
def test_what_guards_nothing_is_marked_and_can_go(guards, script):
    text = kernel(pairs(f"{script}; barrier ALL"))
    assert [line for line, what in guards(text).items() if what == "nothing"] == blamed(text)
    lean = re.sub(r".*// blamed", "", text)
    assert sanitizer_faults(lean, [(n, 0, True, True) for n in (0, 5)]) == []


def test_a_barrier_on_a_pipe_that_keeps_its_order(guards):
    found = guards(kernel("fill x; barrier V; fill x", arch="a5"))
    assert list(found.values()) == ["nothing, as V is taken to work in order"]


def test_unknown_code_may_need_anything(guards):
    text = kernel("func.call @unknown() : () -> (); barrier V", helpers="func.func private @unknown()")
    assert list(guards(text).values()) == ["not known: @unknown has no body"]


def test_a_module_without_flags(pto_opt):
    assert pto_opt("-", "--emit", "sync", stdin=kernel(""))[1] == "no function has a flag or a barrier\n"
