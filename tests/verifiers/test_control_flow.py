"""The rules follow every form of control flow, and say so where they cannot."""

import numpy as np
import pytest
from protocol_kernels import flags, piped
from sync_kernels import blamed, kernel, sanitizer_faults

import ptodialect as pto

SYNC, STRAY = "sync MTE2 V 0", "!wait MTE2 V 0"
COUNT = "test %more slt %i BOUND"
# Each runs BODY with %i from 0 to just below BOUND.
LOOPS = {
    "for": "for %i BOUND {; BODY; }",
    "while": """%end = scf.while (%j = %c0) : (index) -> index {
        test %more slt %j BOUND; scf.condition(%more) %j : index
        } do {; ^body(%i: index):; BODY; let %next addi %i %c1; scf.yield %next : index; }""",
    "jumps": f"""cf.br ^test(%c0 : index); ^test(%i: index):; {COUNT}; cf.cond_br %more, ^body, ^end
        ^body:; BODY; let %next addi %i %c1; cf.br ^test(%next : index); ^end:""",
    "rotated": """test %any slt %c0 BOUND; cf.cond_br %any, ^body(%c0 : index), ^end
        ^body(%i: index):; BODY; let %next addi %i %c1; test %more slt %next BOUND
        cf.cond_br %more, ^body(%next : index), ^end; ^end:""",
    "with a break": f"""cf.br ^test(%c0 : index); ^test(%i: index):; {COUNT}; cf.cond_br %more, ^body, ^end
        ^body:; BODY; let %next addi %i %c1; test %last sge %next BOUND
        cf.cond_br %last, ^end, ^test(%next : index); ^end:""",
}
# Each runs BODY when %n is 3, if not always.
REGIONS = {
    "if": "test %is eq %n %c3; if %is {; BODY; }",
    "cond_br": "test %is eq %n %c3; cf.cond_br %is, ^then, ^end; ^then:; BODY; cf.br ^end; ^end:",
    "early return": "test %is ne %n %c3; cf.cond_br %is, ^out, ^on; ^out:; return; ^on:; BODY",
    "cf.switch": """%n32 = arith.index_cast %n : index to i32
        cf.switch %n32 : i32, [default: ^end, 3: ^three]; ^three:; BODY; cf.br ^end; ^end:""",
    "index_switch": "scf.index_switch %n case 3 {; BODY; scf.yield; } default {; }",
    "constant index_switch": "scf.index_switch %c1 case 0 {; scf.yield; } default {; BODY; }",
    "execute_region": "scf.execute_region {; cf.br ^next; ^next:; BODY; scf.yield; }",
    "br": "cf.br ^next; ^next:; BODY",
}


def looped(form, bound, body):
    return LOOPS[form].replace("BOUND", bound).replace("BODY", body)


def verdict(text):
    return [(each.code, each.severity) for each in pto.verify(pto.parse(text))]


def the_error(text, code):
    """The one diagnostic, which is on the marked line, and whose inputs make a sanitized run fail."""
    (found,) = pto.verify(pto.parse(text))
    assert (found.code, found.severity, [found.line]) == (code, "error", blamed(text))
    n, m, c, d = (found.inputs.arguments.get(position, 1) for position in range(2, 6))
    assert sanitizer_faults(text, [(n, m, bool(c), bool(d))])
    return found


def notes(found):
    return " ".join(each.message for each in found.notes)


@pytest.mark.parametrize("form", REGIONS)
def test_a_region_is_followed(form):
    assert verdict(kernel(REGIONS[form].replace("BODY", f"load x; {SYNC}; abs x y"))) == []
    the_error(kernel(REGIONS[form].replace("BODY", f"{SYNC}; load x; !abs x y")), "pipe-race")


@pytest.mark.parametrize("bound", ["%n", "%c100"])
@pytest.mark.parametrize("form", LOOPS)
class TestEachFormOfLoop:
    def test_one_iteration_races_with_the_next(self, form, bound):
        the_error(kernel(looped(form, bound, f"!load x; {SYNC}; abs x y; barrier V")), "pipe-race")

    def test_a_late_guard_is_reached(self, form, bound):
        text = kernel(looped(form, bound, f"test %late sge %i %c50; if %late {{; {STRAY}; }}"))
        assert "in iteration 50 " in notes(the_error(text, "flag-never-set"))

    @pytest.mark.parametrize("slots", [1, 2])
    def test_a_pipeline_that_guards_its_first_waits_and_last_sets(self, form, bound, slots):
        def pipeline(ahead):
            body = f"""let %slot remsi %i %c{slots}; test %later sge %i %c{slots}
                if %later {{; wait V MTE2 %slot; }}
                let %far addi %i %c{ahead}; test %followed slt %far {bound}
                if %followed {{; set V MTE2 %slot; }}"""
            return kernel(looped(form, bound, body))

        assert verdict(pipeline(slots)) == []
        assert verdict(pipeline(slots - 1)) == [("flag-never-waited", "error")]
        assert verdict(pipeline(slots + 1)) == [("flag-never-set", "error")]


@pytest.mark.parametrize("form", LOOPS)
def test_a_fault_that_needs_an_empty_loop_is_a_warning_that_names_it(form):
    body = "test %first eq %i %c0; if %first {; set MTE2 V 0; }"
    (found,) = pto.verify(pto.parse(kernel(f"{looped(form, '%n', body)}; {STRAY}")))
    assert (found.code, found.severity, found.inputs.arguments) == ("flag-never-set", "warning", {2: 0})
    assert "only if this loop is empty" in notes(found)


@pytest.mark.parametrize("form", LOOPS)
def test_a_loop_that_does_nothing_is_not_empty_when_it_runs_once(form):
    loop = looped(form, "%n", "let %unused addi %i %c2")
    the_error(
        kernel(f"{loop}; test %many sgt %n %c1; if %many {{; set MTE2 V 0; }}; {STRAY}"), "flag-never-set"
    )


@pytest.mark.parametrize("form", LOOPS)
def test_a_loop_that_no_inputs_are_found_for_is_not_checked(form):
    bound = """let %square muli %n %n; %far = arith.constant 1522756 : index; test %is eq %square %far
        %count = arith.select %is, %c1, %c0 : index"""
    assert verdict(kernel(f"{bound}; {looped(form, '%count', STRAY)}")) == [("not-checked", "warning")]


def test_a_loop_that_no_inputs_are_found_to_leave_is_not_checked():
    loop = """let %square muli %n %n; %far = arith.constant 1522756 : index; test %is eq %square %far
        cf.br ^again; ^again:; sync MTE2 V 1; cf.cond_br %is, ^end, ^again; ^end:"""
    assert verdict(kernel(f"{loop}; {STRAY}")) == [("not-checked", "warning")]


def test_a_fault_is_found_again_after_a_trial_iteration_is_taken_back():
    body = "for %k %m {; set MTE2 V 0; set MTE2 V 0; wait MTE2 V 0; }"
    text = kernel(
        f"for %i %n {{; let %phase remsi %i %c3; let %few subi %phase %c1; for %j %few {{; {body}; }}; }}"
    )
    assert [severity for _, severity in verdict(text)] == ["error"]
    assert sanitizer_faults(text, [(3, 1, True, True)])


@pytest.mark.parametrize("form", LOOPS)
@pytest.mark.parametrize(
    ("row", "fits", "leaves"),
    [
        ("let %r muli %i %c16", "%c100", "%c1600"),
        ("let %low minsi %i %c100; let %r muli %low %c16", "%c100", "%c1600"),
        ("let %high maxsi %i %c8; let %r muli %high %c16", "%c100", "%c1600"),
        ("let %group divsi %i %c8; let %r muli %group %c16", "%c100", "%c1600"),
        ("let %phase remsi %i %c4; let %far muli %phase %c100; let %r muli %far %c8", "%c2", "%c50"),
    ],
    ids=["plain", "min", "max", "div", "rem"],
)
def test_the_last_iteration_is_seen_through_arithmetic(form, row, fits, leaves):
    body = f"{row}; view part in %r; load x part"
    assert verdict(kernel(looped(form, fits, body))) == []
    assert [code for code, _ in verdict(kernel(looped(form, leaves, body)))] == ["view-bounds"]


def test_the_first_iteration_is_seen():
    text = kernel(looped("for", "%c50", "let %r subi %i %c1; view part in %r; load x part"))
    assert [code for code, _ in verdict(text)] == ["view-bounds"]


def test_the_innermost_guard_of_a_deep_nest_is_reached():
    depth = 8
    opening = "".join(f"for %i{k} %c3 {{; test %at{k}_ eq %i{k} %c2; if %at{k}_ {{;" for k in range(depth))
    the_error(kernel(opening + STRAY + "; }; }" * depth), "flag-never-set")


def test_a_set_that_is_skipped_once_in_a_long_period_is_found():
    guard = "%c34 = arith.constant 34 : index; %c33 = arith.constant 33 : index; let %slot remsi %i %c2"
    body = f"""{guard}; let %phase remsi %i %c34; test %usual ne %phase %c33
        if %usual {{; set MTE2 V %slot; }}; !wait MTE2 V %slot"""
    assert the_error(kernel(looped("for", "%n", body)), "flag-never-set").inputs.arguments[2] > 33


def test_an_arm_that_no_input_takes_is_clean():
    guard = "let %tiles ceildivsi %n %c4; test %few sle %n %c2; test %many sgt %tiles %c2"
    assert verdict(kernel(f"{guard}; if %few {{; if %many {{; {STRAY}; }}; }}")) == []


@pytest.mark.parametrize(("outer", "is_open"), [("minsi", False), ("maxsi", True)])
def test_a_minimum_bounds_its_operands_from_below(outer, is_open):
    guard = f"let %a {outer} %n %m; test %some sgt %a %c0; let %b minsi %n %c8; test %none sle %b %c0"
    text = kernel(f"{guard}; if %some {{; if %none {{; {STRAY}; }}; }}")
    assert verdict(text) == [("flag-never-set", "error")] * is_open


@pytest.mark.parametrize("form", LOOPS)
def test_what_only_an_empty_loop_calls_is_dead(form):
    helper = "func.func private @pile() {; %c0 = arith.constant 0 : index; %c1 = arith.constant 1 : index"
    helper += "; %c4 = arith.constant 4 : index; for %i %c4 {; !set MTE2 V 0; }; return; }"
    call = "func.call @pile() : () -> ()"
    assert verdict(kernel(looped(form, "%c0", call), helpers=helper)) == []
    the_error(kernel(looped(form, "%c1", call), helpers=helper), "flag-unbalanced")


def test_a_callee_continues_its_callers_flags():
    helper = "func.func private @take(%go: i1) {; if %go {; !wait MTE2 V 0; }; return; }"
    call = "func.call @take({}) : (i1) -> ()".format
    assert verdict(kernel(f"set MTE2 V 0; {call('%true')}; {call('%false')}", helpers=helper)) == []
    text = kernel(f"set MTE2 V 0; {call('%true')}; {call('%c')}", helpers=helper)
    assert "called from here" in notes(the_error(text, "flag-never-set"))


@pytest.mark.parametrize(("visibility", "go"), [("private", "%false"), ("private", "%c"), ("", "%false")])
def test_what_only_dead_code_calls_is_dead(visibility, go):
    tile = "!pto.tile_buf<vec, 8x16xf32>"
    race = (
        f"%t = pto.alloc_tile : {tile}; %one = arith.constant 1.0 : f32; %at = arith.constant 0 : index; "
        f"set MTE2 V 0; wait MTE2 V 0; pto.texpands ins(%one : f32) outs(%t : {tile}); "
        f"!%read = pto.tgetval ins(%t, %at : {tile}, index) outs : f32"
    )
    helpers = (
        f"func.func private @inner() {{; {race}; return; }}; "
        f"func.func {visibility} @outer() {{; func.call @inner() : () -> (); return; }}"
    )
    text = kernel(f"if {go} {{; func.call @outer() : () -> (); }}", helpers=helpers)
    is_dead = (visibility, go) == ("private", "%false")
    assert verdict(text) == [("pipe-race", "error")] * (not is_dead)


def test_a_nested_module_is_checked():
    text = kernel(STRAY).replace("module attributes", "module { module attributes") + "}"
    assert verdict(text) == [("flag-never-set", "error")]


def test_one_missing_flag_gives_one_diagnostic():
    uses = "; barrier V; abs x y; barrier V; abs x z" * 5
    the_error(kernel(f"{SYNC}; load x; !abs x y{uses}"), "pipe-race")


def test_one_missing_set_gives_one_diagnostic():
    the_error(kernel("for %i %n {; !wait V MTE2 0; set V MTE2 0; }; wait V MTE2 0"), "flag-never-set")


class TestLocks:
    LOAD = "get MTE2 0; load x; rls MTE2 0"

    def test_they_order_a_loop(self):
        body = f"{self.LOAD}; get V 0; abs x y; rls V 0"
        assert verdict(kernel(looped("jumps", "%n", body), arch="a5")) == []

    def test_they_make_a_function_manual(self):
        the_error(kernel(f"{self.LOAD}; get V 1; !abs x y; rls V 1", arch="a5"), "pipe-race")

    def test_one_is_left_held_on_one_path(self):
        found = the_error(kernel("!get V 0; if %c {; rls V 0; }", arch="a5"), "lock-unpaired")
        assert found.inputs.arguments == {4: 0}

    def test_another_pipe_cannot_release_one(self):
        assert verdict(kernel("get MTE3 0; rls V 0", arch="a5")) == [("lock-unpaired", "warning")]


class TestNotChecked:
    HELPERS = "func.func private @elsewhere()"
    CALL = "func.call @elsewhere() : () -> ()"

    def reasons(self, script, helpers=HELPERS):
        found = pto.verify(pto.parse(kernel(f"{SYNC}; {script}", helpers=helpers)))
        assert {(each.code, each.severity) for each in found} == {("not-checked", "warning")}
        return [each.message.partition(": ")[2] for each in found]

    def test_a_loop_with_two_entries(self):
        script = f"""cf.cond_br %c, ^a, ^b; ^a:; {STRAY}; cf.cond_br %d, ^b, ^end
            ^b:; set MTE2 V 0; cf.cond_br %d, ^a, ^end; ^end:"""
        assert self.reasons(script) == ["jumps enter a loop at more than one block"]

    def test_it_comes_once_for_each_reason(self):
        script = f'{self.CALL}; "my.op"() : () -> (); ' * 3
        assert self.reasons(script) == ["@elsewhere has no body", "what my.op does is not known"]

    def test_it_comes_once_for_each_function(self):
        other = f"{self.HELPERS}; func.func @other() {{; {SYNC}; {self.CALL}; {self.CALL}; return; }}"
        assert self.reasons(self.CALL, other) == ["@elsewhere has no body"] * 2

    def test_a_function_that_ptoas_synchronises_draws_none(self):
        assert verdict(kernel(looped("jumps", "%n", "load x; abs x y"))) == []


class TestAcrossCores:
    def test_a_section_without_flags_is_manual_like_the_rest_of_its_function(self):
        script = "pto.section.cube {; sync MTE2 MTE1 0; }; pto.section.vector {; load x; !abs x y; }"
        the_error(kernel(script), "pipe-race")

    def test_a_wrong_count_comes_with_inputs_that_take_its_branch(self):
        text = flags("few = slt n c3; if few; set 0; end", "wait 0")
        (found,) = pto.verify(pto.parse(text))
        assert (found.code, found.severity) == ("cross-core-flag-count", "error")
        with pytest.raises(pto.Error, match="deadlock"):
            pto.run(pto.parse(text), ("cube", "vector"), [np.zeros(8, np.int64), found.inputs.arguments[1]])

    def test_a_deadlock_under_a_guard_is_found(self):
        guard = "rare = eq n c7; if rare"
        found = pto.verify(pto.parse(flags(f"{guard}; wait 0; set 1; end", f"{guard}; wait 1; set 0; end")))
        assert {(each.code, each.inputs.arguments[1]) for each in found} == {("cross-core-deadlock", 7)}

    def test_counts_that_differ_under_two_guards_are_not_passed(self):
        outer = "below = slt n m; if below"
        text = flags(f"{outer}; few = slt n c3; if few; set 0; end; end", f"{outer}; wait 0; end")
        assert verdict(text)

    def test_a_rotated_loop_of_one_iteration_counts_once(self):
        loop = """cf.br ^body(%c0 : index); ^body(%i: index):; first = eq i c0; if first; set 0; end
            next = addi i c1; more = slt next c1; cf.cond_br %more, ^body(%next : index), ^end; ^end:"""
        assert verdict(flags(loop, "wait 0")) == []

    @pytest.mark.parametrize(
        ("cube", "vector", "code"),
        [("push", "pop x", "pipe-free"), ("push; push", "pop x; free", "pipe-count")],
    )
    def test_the_sanitizer_sees_what_a_pipe_is_left_with(self, cube, vector, code):
        module, seen = pto.parse(piped(cube, vector)), []
        pto.run(module, ("cube", "vector"), [], sanitize=True, warn=seen.append)
        assert [each.code for each in seen] == [code]
        assert code in [each.code for each in pto.verify(module)]
