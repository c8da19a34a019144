"""Pipe races. The executor's sanitizer gives a second opinion on each kernel that it can run."""

import re
from itertools import product
from random import Random

import pytest
from sync_kernels import blamed, kernel, sanitizer_faults, synchronisation

INPUTS = [(n, 0, c, d) for n, c, d in product((0, 1, 2, 5), (False, True), (False, True))]
MANUAL = "sync S V 7"
HALVES = "!pto.tile_buf<vec, 16x8xf32>"


def double_buffered(ids, slot="%t = arith.select %even, %x, %y : !T"):
    return f"""set MTE3 MTE2 0; set MTE3 MTE2 1; for %i %n {{; let %p remui %i %c2
    test %even eq %p %c0; {slot}
    let %row muli %i %c16; view w out %row; wait MTE3 MTE2 %p; {ids}; sync MTE2 MTE3; store t w
    set MTE3 MTE2 %p; }}
    wait MTE3 MTE2 0; wait MTE3 MTE2 1"""


def rotated(following, load):
    return f"""set MTE3 MTE2 0; set MTE3 MTE2 1
    %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x, %u = %y) -> (!T, !T) {{; let %p remui %i %c2
    wait MTE3 MTE2 %p; {load}; sync MTE2 MTE3; store t; set MTE3 MTE2 %p; scf.yield {following} : !T, !T; }}
    wait MTE3 MTE2 0; wait MTE3 MTE2 1"""


RACES = {
    "read after write": "load x; !abs x y",
    "write after read": "load x; sync MTE2 MTE3; store x; !fill x",
    "write after write": "load x; !fill x",
    "flag the wrong way": "load x; sync V MTE2; !abs x y",
    "set too early": "set MTE2 V; load x; wait MTE2 V; !abs x y",
    "wait too late": "load x; set MTE2 V; !abs x y; wait MTE2 V",
    "chain in the wrong order": "load x; sync V MTE3; sync MTE2 V; !store x",
    "barrier of one pipe": "load x; barrier MTE2; !abs x y",
    "another tile at those bytes": "%w = pto.alloc_tile addr = %at512 : !T; load y; !fill w",
    "back edge": "for %i %n {; !load x; sync MTE2 MTE3; store x; }",
    "back edge of the outer loop": "for %i %n {; !load x; sync MTE2 MTE3; for %j %c4 {; store x; }; }",
    "one arm orders": "load x; if %c {; sync MTE2 V; }; !abs x y",
    "one arm loads": "if %c {; load x; }; !abs x y",
    "another condition": "if %c {; load x; }; if %d {; sync MTE2 V; }; !abs x y",
    "global memory": "fill x; sync V MTE3; store x; !load y dst",
    "rows that overlap": "view w out %c8; fill x; sync V MTE3; store x; !load y w",
    "row of the last iteration": """fill x; sync V MTE3; for %i %n {; let %r muli %i %c16; let %s addi %r %c16
        view u out %r; view w out %s; !load y u; barrier MTE2; store x w; }""",
    "scalar store": "pto.store_scalar %one, %in[%c3] : !pto.ptr<f32>, f32; !load x",
    "scalar read": "load x; !%v = pto.tgetval ins(%x, %c3 : !T, index) outs : f32",
    "one buffer for two ids": double_buffered("!load t", "%t = arith.select %even, %x, %x : !T"),
    "buffers that do not rotate": rotated("%t, %u", "!load t"),
    "selected buffer": "%t = arith.select %c, %x, %y : !T; load x; !fill t",
    "other lock": "get MTE2 0; load x; rls MTE2 0; get V 1; !abs x y; rls V 1",
}
ORDERED = {
    "flag": "load x; sync MTE2 V; abs x y",
    "chain": "load x; sync MTE2 V; sync V MTE3; store x",
    "barrier": "load x; barrier ALL; abs x y",
    "scalar pipe holds the rest": "load x; sync MTE2 S; abs x y",
    "two reads": "fill x; barrier ALL; store x; abs x y",
    "other bytes": "load x; fill y",
    "other rows": "view w out %c16; fill x; sync V MTE3; store x; load y w",
    "loop that surely runs": "load x; for %i %c4 {; sync MTE2 V; }; abs x y",
    "loop that runs once": "for %i %c1 {; load x; sync MTE2 MTE3; store x; }",
    "guard on the trip count": "load x; for %i %n {; sync MTE2 V; }; test %f sgt %n %c2; if %f {; abs x y; }",
    "both arms": "load x; if %c {; sync MTE2 V; } else {; barrier ALL; }; abs x y",
    "same condition": "if %c {; load x; }; if %c {; sync MTE2 V; }; fill x",
    "exclusive arms": "if %c {; load x; }; if %c {; } else {; fill x; }",
    "primed loop": "set MTE3 MTE2; for %i %n {; wait MTE3 MTE2; load x; sync MTE2 MTE3; store x"
    "; set MTE3 MTE2; }"
    "; wait MTE3 MTE2",
    "double buffer": double_buffered("load t"),
    "rotating buffers": rotated("%u, %t", "load t"),
    "selected apart": "%t = arith.select %c, %x, %y : !T; %u = arith.select %c, %y, %x : !T; load t; fill u",
    "lock": "for %i %n {; get MTE2 0; load x; rls MTE2 0; get MTE3 0; store x; rls MTE3 0; }",
    "lock in one arm": "if %c {; get MTE2 0; load x; rls MTE2 0; }; get V 0; fill x; rls V 0",
    "scalar read comes first": "%v = pto.load_scalar %out[%c0] : !pto.ptr<f32> -> f32; fill x"
    "; sync V MTE3; store x",
    "columns of one tile": f"""%l = pto.subview %x[%c0, %c0] sizes [16, 8] : !T -> {HALVES}
        %r = pto.subview %x[%c0, %c8] sizes [16, 8] : !T -> {HALVES}
        pto.texpands ins(%one : f32) outs(%l : {HALVES})
        pto.tsetval ins(%c0, %one : index, f32) outs(%r : {HALVES})""",
}
FLAG_FAULTS = {
    "set in one arm": "if %c {; set MTE2 V; }; !wait MTE2 V",
    "loop that is not primed": "for %i %n {; !wait V MTE2; set V MTE2; }",
    "id out of range": "for %i %c16 {; !sync MTE2 V %i; }",
}


@pytest.mark.parametrize("script", [pytest.param(s, id=name) for name, s in (RACES | FLAG_FAULTS).items()])
def test_the_verifier_and_the_sanitizer_blame_the_same_op(script):
    text = kernel(f"{MANUAL}; {script}")
    errors = [d for d in synchronisation(text) if d.severity == "error"]
    faults = sanitizer_faults(text, INPUTS)
    assert {d.line for d in errors} == {d.line for d in faults} == set(blamed(text))
    assert {d.code == "pipe-race" for d in errors + faults} == {script in RACES.values()}


@pytest.mark.parametrize("name", ORDERED)
def test_both_pass_what_is_ordered(name):
    text = kernel(f"{MANUAL}; {ORDERED[name]}")
    assert synchronisation(text) == []
    assert sanitizer_faults(text, INPUTS) == []


def random_script(draw, depth=0):
    pipes, statements = ("MTE2", "V", "MTE3"), []
    for _ in range(draw.randint(1, 4)):
        kind, (a, b), (x, y) = draw.random(), draw.sample(pipes, 2), draw.choices("xyz", k=2)
        if kind < 0.35:
            statements.append(draw.choice((f"load {x}", f"store {x}", f"abs {x} {y}")))
        elif kind < 0.6 or depth == 3:
            statements.append(draw.choice((f"sync {a} {b} 7", f"sync {a} {b} 7", "barrier ALL")))
        elif kind < 0.7:
            statements.append(f"set {a} {b} {depth}; {random_script(draw, depth + 1)}; wait {a} {b} {depth}")
        elif kind < 0.85:
            inner = random_script(draw, depth + 1)
            statements.append(f"for %i{depth} {draw.choice(('%n', '%c3'))} {{; {inner}; }}")
        else:
            arms = random_script(draw, depth + 1), random_script(draw, depth + 1)
            statements.append(f"if {draw.choice(('%c', '%d'))} {{; {arms[0]}; }} else {{; {arms[1]}; }}")
    return "; ".join(statements)


def verdicts(seed):
    text = kernel(f"{MANUAL}; fill x; fill y; fill z; barrier ALL; {random_script(Random(seed))}", arch="a5")
    found = {d.severity for d in synchronisation(text) if d.code == "pipe-race"}
    return found, bool(sanitizer_faults(text, INPUTS))


def test_they_agree_on_random_kernels():
    results = [verdicts(seed) for seed in range(25)]
    assert all(races for found, races in results if "error" in found)
    assert all(found for found, races in results if races)
    assert {races for _, races in results} == {False, True}


def test_a_race_that_takes_an_empty_loop_is_a_warning_that_names_it():
    text = kernel(f"{MANUAL}; load x; for %i %n {{; sync MTE2 V; }}; !abs x y")
    (found,) = synchronisation(text)
    assert (found.severity, found.code, [found.line]) == ("warning", "pipe-race", blamed(text))
    (loop,) = (note for note in found.notes if "only if this loop is empty" in note.message)
    assert "scf.for" in found.source.line(loop.position.line)
    assert {d.line for d in sanitizer_faults(text, INPUTS)} == {found.line}


SLOTS = """for %i %c2 {; %k = arith.index_cast %i : index to i64; %at = arith.muli %k, %at512 : i64
    %t = pto.alloc_tile addr = %at : !T; load t; sync MTE2 MTE3; store t; }"""


@pytest.mark.parametrize(
    ("script", "shared"),
    [
        ("%w = pto.alloc_tile addr = %at512 : !T; load y; fill w", ["bytes 1024 to 1536"]),
        (SLOTS, ["bytes 512 to 1024"]),
        (SLOTS.replace("%at512", "%at0"), []),
        ("load x; fill x", []),
    ],
)
def test_the_help_says_where_two_tiles_overlap(script, shared):
    (found,) = (d for d in synchronisation(kernel(f"{MANUAL}; {script}")) if d.code == "pipe-race")
    assert re.findall("the two tiles overlap in (.*);", "\n".join(n.message for n in found.notes)) == shared


def test_the_message_shows_both_ops_and_the_fix():
    (found,) = synchronisation(kernel("load x; abs x y"), sync="manual")
    assert found.message.startswith(
        "no flag orders MTE2 before V: pto.tabs reads %x (bytes 0 to 1024 of vec), which pto.tload"
    )
    assert found.notes[0].position.line == found.line - 1
    assert found.notes[1].message.startswith("add set_flag and wait_flag here")


@pytest.mark.parametrize(
    ("flag", "sync", "count"),
    [
        ("", "auto", 0),
        (MANUAL, "auto", 1),
        ("", "manual", 1),
        (MANUAL, "inserted", 0),
        ("barrier V", "auto", 0),
    ],
)
def test_the_rule_applies_to_a_function_with_a_flag(flag, sync, count):
    assert len(synchronisation(kernel(f"{flag}; load x; abs x y"), sync=sync)) == count


@pytest.mark.parametrize(
    ("script", "arch", "codes"),
    [
        ("fill x; abs x y", "a3", ["vector-barrier"]),
        ("for %i %n {; abs x x; }", "a3", ["vector-barrier"]),
        ("fill x; abs x y", "a5", []),
        ("abs x x", "a3", []),
        ("fill x; barrier V; abs x y", "a3", []),
        ("load x; load x", "a5", ["overlapping-loads"]),
        ("load x; barrier MTE2; load x", "a3", []),
        (
            "fill x; sync V MTE3; for %i %c100 {; let %r muli %i %c16; view w out %r; store x w; }"
            "; view u out %c100; load y u",
            "a3",
            ["pipe-race"],
        ),
    ],
)
def test_what_is_in_doubt_is_a_warning(script, arch, codes):
    found = synchronisation(kernel(script, arch=arch), sync="manual")
    assert [(d.severity, d.code) for d in found] == [("warning", code) for code in codes]


@pytest.mark.parametrize("op", ["tput", "tget"])
@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("fill x; sync V MTE3; store x src; COPY", 1),
        ("fill x; sync V MTE3; store x src; sync MTE3 MTE2 2; COPY", 0),
        ("fill y; COPY", 1),
        ("COPY; fill y", 1),
        ("COPY; sync MTE3 V; fill y", 0),
    ],
)
def test_a_remote_copy_reads_on_mte2_and_writes_on_mte3(op, script, count):
    text = kernel(script.replace("COPY", f"pto.comm.{op}(%dst, %src, buf(%y) : !P, !P, !T)"))
    assert [d.code for d in synchronisation(text, sync="manual")] == ["pipe-race"] * count


def test_the_halves_of_a_pair_run_on_different_cores():
    def half(name, kind, body):
        mark = f"attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}}"
        return f"func.func @{name}() {mark} {{; {body}; return; }}"

    helpers = half("a", "cube", "!set MTE2 S") + ";" + half("b", "vector", "!wait MTE2 S")
    text = kernel("func.call @a() : () -> (); func.call @b() : () -> ()", helpers=helpers)
    assert [d.line for d in synchronisation(text)] == blamed(text)


def test_a_view_of_a_selected_buffer_is_followed():
    script = f"""%t = arith.select %c, %x, %y : !T
    %l = pto.subview %t[%c0, %c0] sizes [16, 8] : !T -> {HALVES}
        load y; if %c {{; }} else {{; !pto.texpands ins(%one : f32) outs(%l : {HALVES}); }}"""
    text = kernel(script)
    assert [d.line for d in synchronisation(text, sync="manual")] == blamed(text)
    assert synchronisation(kernel(script.replace("load y", "load x")), sync="manual") == []


def test_unknown_rows_draw_nothing():
    script = "view u out %n; view w out %m; fill x; sync V MTE3; store x u; load y w"
    assert synchronisation(kernel(script)) == []


def test_sections_run_on_different_cores():
    store = "pto.store_scalar %one, %in[%c3] : !pto.ptr<f32>, f32"
    for first, count in (("cube", 0), ("vector", 1)):
        script = f"pto.section.{first} {{; {store}; }}; pto.section.vector {{; load x; }}"
        assert len(synchronisation(kernel(script), sync="manual")) == count


@pytest.mark.parametrize(("before", "count"), [("load x", 1), ("load x; sync MTE2 V", 0), ("load z", 0)])
def test_a_callee_races_with_its_caller(before, count):
    helper = "func.func @f(%a: !T, %b: !T) {; !abs a b; abs b b; return; }"
    text = kernel(f"{MANUAL}; {before}; func.call @f(%x, %y) : (!T, !T) -> ()", helpers=helper)
    assert [d.line for d in synchronisation(text)] == blamed(text) * count
