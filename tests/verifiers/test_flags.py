import pytest
from sync_kernels import blamed, kernel, synchronisation

SET, WAIT = "set MTE2 V 0", "wait MTE2 V 0"
PUT = "pto.comm.tput(%dst, %src, buf(%x) : !P, !P, !T)"
PUT_TWO = "pto.comm.tput(%dst, %src, buf(%x, %y) : !P, !P, !T, !T)"
SLOT = "let %p remui %i %c2"


def session(id):
    build = "pto.comm.build_async_session(%z, %bytes : !T, !pto.ptr<i8>)"
    return f"""%bytes = pto.castptr %in : !pto.ptr<f32> -> !pto.ptr<i8>
    !%s = {build} {{sync_id = {id} : i32}} -> !pto.async_session"""


def carried(first):
    return f"""%r = scf.for %i = %c0 to %c100 step %c1 iter_args(%again = {first}) -> i1 {{
    if %again {{; {"!" * (first == "%true")}{WAIT}; }}; {SET}; scf.yield %true : i1; }}"""


def peek(name):
    return f"""%{name}_v = pto.load_scalar %words[%c0] : !pto.ptr<i32> -> i32
    %{name}_i = arith.index_cast %{name}_v : i32 to index; test %{name} ne %{name}_i %c0"""


ERRORS = {
    "no set": (f"!{WAIT}", "flag-never-set"),
    "wait comes first": (f"!{WAIT}; {SET}", "flag-never-set"),
    "two waits": (f"{SET}; {WAIT}; !{WAIT}", "flag-never-set"),
    "set in one arm": (f"if %c {{; {SET}; }}; !{WAIT}", "flag-never-set"),
    "loop only waits": (f"{SET}; for %i %c100 {{; !{WAIT}; }}", "flag-never-set"),
    "late iteration waits": (
        f"for %i %c100 {{; test %f eq %i %c50; if %f {{; !{WAIT}; }}; }}",
        "flag-never-set",
    ),
    "one slot not primed": (
        f"{SET}; for %i %c100 {{; {SLOT}; !wait MTE2 V %p; set MTE2 V %p; }}; {WAIT}; wait MTE2 V 1",
        "flag-never-set",
    ),
    "carried guard": (carried("%true"), "flag-never-set"),
    "both of two conditions": (
        f"%e = arith.andi %c, %d : i1; if %e {{; {SET}; }}; if %c {{; !{WAIT}; }}",
        "flag-never-set",
    ),
    "other section": (f"pto.section.vector {{; !{WAIT}; }}; pto.section.cube {{; }}", "flag-never-set"),
    "events": (
        "!pto.wait_event[#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>, <EVENT_ID0>]",
        "flag-never-set",
    ),
    "no wait": (f"!{SET}", "flag-never-waited"),
    "wait in one arm": (f"!{SET}; if %c {{; {WAIT}; }}", "flag-never-waited"),
    "not drained": (f"{SET}; for %i %c100 {{; {WAIT}; !{SET}; }}", "flag-never-waited"),
    "loop only sets": (f"for %i %c100 {{; !{SET}; }}; {WAIT}", "flag-unbalanced"),
    "id past the end": ("for %i %c16 {; !sync MTE2 V %i; }", "flag-id"),
    "constant id": ("!sync MTE2 V %c8", "flag-id"),
    "negative id": ("let %k subi %c0 %c1; !sync MTE2 V %k", "flag-id"),
    "put": (f"set MTE3 MTE2 0; !{PUT}; wait MTE3 MTE2 0", "flag-in-use"),
    "put with two tiles": (f"set MTE2 MTE3 1; !{PUT_TWO}; wait MTE2 MTE3 1", "flag-in-use"),
    "session": (f"set MTE3 MTE2 3; {session(3)}; wait MTE3 MTE2 3", "flag-in-use"),
}
WARNINGS = {
    "set in a loop that may not run": (
        f"for %i %n {{; test %f eq %i %c0; if %f {{; {SET}; }}; }}; !{WAIT}",
        "flag-never-set",
    ),
    "one address loaded twice": (
        "%words = pto.castptr %out : !pto.ptr<f32> -> !pto.ptr<i32>; fill x; barrier ALL; store x;"
        f"barrier ALL; {peek('e')}; if %e {{; {SET}; {WAIT}; }}; {peek('f')}; if %f {{; {SET}; }}; !{WAIT}",
        "flag-never-set",
    ),
    "set twice": (f"{SET}; !{SET}; {WAIT}; {WAIT}", "flag-set-twice"),
    "id of an unbounded loop": ("for %i %n {; !sync MTE2 V %i; }", "flag-id"),
    "dead arm": (f"if %false {{; !{WAIT}; }}", "flag-unbalanced"),
    "condition that is not followed": (
        f"%f = arith.cmpf olt, %one, %one : f32; if %f {{; {SET}; }}; !{WAIT}",
        "flag-never-set",
    ),
}
CLEAN = {
    "one input loaded twice": (
        "%words = pto.castptr %in : !pto.ptr<f32> -> !pto.ptr<i32>;"
        f"{peek('e')}; if %e {{; {SET}; }}; {peek('f')}; if %f {{; {WAIT}; }}"
    ),
    "a count is not negative": f"""test %some ne %n %c0; if %some {{; {SET}; }}
    for %i %n {{; test %f eq %i %c0; if %f {{; {WAIT}; }}; }}""",
    "one float test made twice": f"""%e = arith.cmpf olt, %one, %one : f32; if %e {{; {SET}; }}
    %f = arith.cmpf olt, %one, %one : f32; if %f {{; {WAIT}; }}""",
    "one id between several pipes": f"{SET}; set MTE2 MTE3 0; {WAIT}; wait MTE2 MTE3 0",
    "both arms": f"if %c {{; {SET}; }} else {{; {SET}; }}; {WAIT}",
    "same condition": f"if %c {{; {SET}; }}; if %d {{; barrier V; }}; if %c {{; {WAIT}; }}",
    "condition used again in an idle loop": (
        f"if %c {{; {SET}; }}; if %c {{; load x; }}; if %c {{; {WAIT}; }}; for %i %n {{; if %c {{; }}; }}"
    ),
    "opposite conditions": (
        f"test %a slt %n %m; test %b sge %n %m; if %a {{; {SET}; }}; if %b {{; }} else {{; {WAIT}; }}"
    ),
    "primed and drained": f"{SET}; for %i %n {{; {WAIT}; {SET}; }}; {WAIT}",
    "guarded by the trip count": (
        f"for %i %n {{; test %f sgt %i %c0; if %f {{; {WAIT}; }}; {SET}; }}; test %g sgt %n %c0"
        f"; if %g {{; {WAIT}; }}"
    ),
    **{
        f"guarded at both ends, {n} trips": (
            f"let %last subi {n} %c1; for %i {n} {{; test %f ne %i %c0; if %f {{; {WAIT}; }}"
            f"; test %g slt %i %last; if %g {{; {SET}; }}; }}"
        )
        for n in ("%n", "%c1", "%c2", "%c100")
    },
    "far apart iterations": (
        f"for %i %c100 {{; test %f eq %i %c3; if %f {{; {SET}; }}; test %g eq %i %c50; if %g {{"
        f"; {WAIT}; }}; }}"
    ),
    "iteration that an input picks": (
        f"let %k remui %n %c100; test %ok sge %k %c0; {SET}"
        f"; for %i %c100 {{; test %g eq %i %k; if %g {{; {WAIT}; }}; }}"
    ),
    "slots": f"{SET}; set MTE2 V 1; for %i %n {{; {SLOT}; wait MTE2 V %p; set MTE2 V %p; }}"
    f"; {WAIT}; wait MTE2 V 1",
    "slot of the trip count": (
        f"{SET}; for %i %n {{; {SLOT}; wait MTE2 V %p; let %q subi %c1 %p; set MTE2 V %q; }}"
        "; let %k maxsi %n %c0; let %e remui %k %c2; wait MTE2 V %e"
    ),
    "carried guard": f"{carried('%false')}; {WAIT}",
    "unknown ids": f"set MTE2 V %n; {WAIT}; {SET}; wait MTE2 V %m",
    "id that fits": "for %i %c8 {; sync MTE2 V %i; }",
    "trap": f"if %c {{; pto.trap; }} else {{; {SET}; }}; {WAIT}",
    "put with another id": f"set MTE2 MTE3 1; {PUT}; wait MTE2 MTE3 1",
    "switch": f"scf.index_switch %n; case 1 {{; {SET}; scf.yield; }}; default {{; scf.yield; }}"
    f"; test %f eq %n %c1; if %f {{; {WAIT}; }}",
    "while that surely runs": f"""%r = scf.while (%i = %c0) : (index) -> index {{; test %f slt %i %c100
        scf.condition(%f) %i : index; }} do {{; ^bb0(%j: index):; test %g eq %j %c0; if %g {{; {SET}; }}
        let %k addi %j %c1; scf.yield %k : index; }}; {WAIT}""",
}


@pytest.mark.parametrize(
    ("severity", "script", "code"),
    [
        pytest.param(severity, *case, id=name)
        for severity, cases in (("error", ERRORS), ("warning", WARNINGS))
        for name, case in cases.items()
    ],
)
def test_a_fault_is_blamed_on_its_op(severity, script, code):
    text = kernel(script)
    assert {(d.severity, d.code, d.line) for d in synchronisation(text)} == {(severity, code, *blamed(text))}


@pytest.mark.parametrize("name", CLEAN)
def test_a_sound_protocol_draws_nothing(name):
    assert synchronisation(kernel(CLEAN[name])) == []


def test_the_set_that_a_path_misses_is_shown():
    (found,) = synchronisation(kernel(f"if %c {{; {SET}; }}; {WAIT}"))
    assert found.notes[0].position.line == found.line - 2


def test_a_helper_may_set_what_its_caller_waits_for():
    helper = f"func.func @raise() {{; {SET}; return; }}"
    call = "func.call @raise() : () -> ()"
    assert synchronisation(kernel(f"{call}; {WAIT}", helpers=helper)) == []
    assert [d.code for d in synchronisation(kernel(call, helpers=helper))] == ["flag-never-waited"]


@pytest.mark.parametrize(
    "helper",
    ["func.func private @f()", f"func.func @f() {{; func.call @f() : () -> (); {SET}; return; }}"],
    ids=["opaque", "recursive"],
)
def test_a_call_that_is_not_followed_may_do_anything(helper):
    assert synchronisation(kernel(f"func.call @f() : () -> (); {WAIT}; {WAIT}", helpers=helper)) == []


def test_flags_are_checked_whoever_orders_the_pipes():
    assert [d.code for d in synchronisation(kernel(WAIT), sync="inserted")] == ["flag-never-set"]


def test_a_guard_that_a_loop_computes_draws_no_error():
    script = f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%up = %false) -> i1 {{
    if %up {{; {WAIT}; }}; {SET}; scf.yield %true : i1; }}; if %r {{; {WAIT}; }}"""
    assert "error" not in {found.severity for found in synchronisation(kernel(script))}
