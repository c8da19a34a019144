import random
import re
from itertools import count

import numpy as np
import protocol_kernels
import pytest
from protocol_kernels import HALF
from sync_kernels import kernel

import ptodialect as pto
from commands import ROOT
from ptodialect.transforms.sync import event_ids, placement
from ptodialect.transforms.sync.insert_sync import InsertSyncPass

INPUTS = [(0, 0, False, False), (1, 2, True, False), (2, 0, False, True), (7, 3, True, True)]
NAMES = {"tload": "load", "tstore": "store", "tabs": "abs", "texpands": "fill"}


def inserted(text, **options):
    """The module, read back from its text. A second run of the pass finds nothing to add."""
    InsertSyncPass(**options).apply(None, module := pto.parse(text))
    InsertSyncPass().apply(None, again := pto.parse(text := pto.to_mlir(module)))
    assert pto.to_mlir(again) == text
    return again


def outline(module):
    """The work, the flags and the control flow, in shorthand."""
    words = []
    for line in map(str.strip, pto.to_mlir(module).splitlines()):
        if found := re.match(
            r"pto\.(set|wait)_flag\w*\[<PIPE_(\w+)>, <PIPE_(\w+)>, (?:<EVENT_ID(\d)>)?", line
        ):
            words.append(" ".join(found.groups("%")))
        elif found := re.match(r"pto\.barrier <PIPE_(\w+)>", line):
            words.append(f"barrier {found[1]}")
        elif found := re.search(
            r"scf\.(for|if)|(else)|(call) |pto\.(?:comm\.)?(section\.\w+|vecscope|t[a-z]+)(?:[ (]|_from)",
            line,
        ):
            words.append(NAMES.get(word := found[found.lastindex], word))
        elif line == "}":
            words.append("}")
    return "; ".join(words).rstrip("}; ")


def outputs(module, **options):
    run, results = pto.compile_kernel(module, "kernel", **options), []
    for scalars in INPUTS:
        data, out = -np.arange(1600 * 16, dtype=np.float32), np.zeros(1600 * 16, np.float32)
        run([data, out, *scalars], **({"warn": pytest.fail} if options else {}))
        results += data, out
    return results


def synchronised(script, arch="a5", helpers="", **options):
    """The result in shorthand, once the sanitizer has passed it and it has computed the same."""
    module = inserted(text := kernel(script, arch=arch, helpers=helpers), **options)
    np.testing.assert_array_equal(outputs(module, sanitize=True), outputs(pto.parse(text)))
    return outline(module)


def refusal(text, **options):
    before = pto.to_mlir(module := pto.parse(text))
    with pytest.raises(pto.Error) as raised:
        InsertSyncPass(**options).apply(None, module)
    assert pto.to_mlir(module) == before
    assert {found.code for found in raised.value.diagnostics} == {"pass-failed"}
    return str(raised.value)


def tile(name, address):
    return f"%{name}_at = arith.constant {address} : i64; %{name} = pto.alloc_tile addr = %{name}_at : !T"


def slot(name, index, slots, base=8192):
    """The tile `index % slots`."""
    return f"""
        %{name}_n = arith.constant {slots} : index; %{name}_size = arith.constant 1024 : index
        %{name}_base = arith.constant {base} : index
        let %{name}_slot remsi {index} %{name}_n; let %{name}_offset muli %{name}_slot %{name}_size
        let %{name}_byte addi %{name}_offset %{name}_base
        %{name}_at = arith.index_cast %{name}_byte : index to i64
        %{name} = pto.alloc_tile addr = %{name}_at : !T"""


def window(name, buffer, index):
    return f"let %{name}_row muli {index} %c16; view {name} {buffer} %{name}_row"


def test_sets_come_early_and_waits_late():
    assert synchronised("load x; load y; abs x x; abs y y; store x") == (
        "load; set MTE2 V 0; load; set MTE2 V 1; wait MTE2 V 0; abs; set V MTE3 0; wait MTE2 V 1; abs; "
        "wait V MTE3 0; store; barrier ALL"
    )


def test_what_is_ordered_transitively_gets_no_flag():
    assert synchronised("load y; load x; abs x z; store z; view p out %c16; store y p") == (
        "load; load; set MTE2 V 0; wait MTE2 V 0; abs; set V MTE3 0; wait V MTE3 0; store; store; barrier ALL"
    )


@pytest.mark.parametrize(
    ("script", "arch", "barrier"),
    [
        ("fill x; abs x y", "a3", "fill; barrier V; abs"),
        ("fill x; abs x y", "a5", "fill; abs"),
        ("fill x; fill y", "a3", "fill; fill"),
        ("load x; load x", "a5", "load; barrier MTE2; load"),
        ("fill x; store x; load y dst", "a5", "store; barrier MTE3; set MTE3 MTE2 0"),
        ("fill x; store x; store x", "a5", "store; barrier MTE3; store"),
    ],
)
def test_a_pipe_that_can_overtake_itself_gets_a_barrier(script, arch, barrier):
    assert barrier in synchronised(script, arch)


def test_a_carried_flag_is_primed_and_drained():
    assert synchronised("for %i %n {; load x; abs x y; }") == (
        "set V MTE2 0; for; wait V MTE2 0; load; set MTE2 V 0; wait MTE2 V 0; abs; set V MTE2 0; }; "
        "wait V MTE2 0; barrier ALL"
    )


@pytest.mark.parametrize(("trips", "flags"), [("%c4", 1), ("%n", 2)])
def test_only_a_loop_that_surely_runs_orders_what_is_around_it(trips, flags):
    found = synchronised(f"load x; for %i {trips} {{; load y; abs y y; }}; abs x x")
    assert found.count("set MTE2 V") == flags


@pytest.mark.parametrize("other", ["load z; abs z z", "fill z", ""])
def test_only_what_both_arms_order_counts_after_a_branch(other):
    found = synchronised(f"load x; if %c {{; load y; abs y y; }} else {{; {other}; }}; abs x x")
    assert found.startswith("load; if" if "load" in other else "load; set MTE2 V")


def test_arms_with_buffers_of_their_own_overlap():
    arms = "if %even {; load x; abs x x; } else {; load y; abs y y; }"
    found = synchronised(f"for %i %n {{; let %r remsi %i %c2; test %even eq %r %c0; {arms}; }}")
    assert "for; if; wait V MTE2 0; load" in found
    assert "else; wait V MTE2 1; load" in found


@pytest.mark.parametrize("slots", [2, 3, 8])
@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_rotating_buffers_get_an_id_for_each_slot(slots, arch):
    body = f"{slot('t', '%i', slots)}; {window('w', 'in', '%i')}; load t w; abs t t; store t w"
    primes, drains = ("; ".join(f"{op} MTE3 MTE2 {id}" for id in range(slots)) for op in ("set", "wait"))
    assert synchronised(f"for %i %n {{; {body}; }}", arch) == (
        f"{primes}; for; wait MTE3 MTE2 %; load; set MTE2 V 0; wait MTE2 V 0; abs; set V MTE3 0; "
        f"wait V MTE3 0; store; set MTE3 MTE2 %; }}; {drains}; barrier ALL"
    )


def test_a_selected_buffer_rotates_too():
    choice = "let %r remsi %i %c2; test %even eq %r %c0; %t = arith.select %even, %x, %y : !T"
    assert "wait V MTE2 %; load" in synchronised(f"for %i %n {{; {choice}; load t; abs t z; }}")


def test_slots_are_counted_from_the_loops_bounds():
    body = f"let %k subi %i %c3; let %j divsi %k %c2; {slot('t', '%j', 2)}; load t; abs t z"
    assert "wait V MTE2 %" in synchronised(f"scf.for %i = %c3 to %c16 step %c2 {{; {body}; }}")


def test_a_prefetch_is_not_waited_for_in_its_own_iteration():
    body = f"let %j addi %i %c1; {slot('next', '%j', 2)}; {slot('now', '%i', 2)}; load next; abs now z"
    found = synchronised(f"{tile('first', 8192)}; load first; for %i %n {{; {body}; }}")
    assert re.search(r"for;[^}]* wait MTE2 V \d;[^}]* load; set MTE2 V \d; abs", found)


def many_loads(number):
    names = [f"t{n}" for n in range(number)]
    loads = "; ".join(f"{tile(name, 8192 + 1024 * n)}; load {name}" for n, name in enumerate(names))
    return f"{loads}; " + "; ".join(f"abs {name} {name}" for name in names)


def test_ids_are_reused():
    found = synchronised("load x; abs x x;" * 20)
    assert found.count("set MTE2 V") == 20
    assert found.count("barrier") == 1


@pytest.mark.parametrize("around", ["{}", "for %i %n {{; {}; }}"])
def test_flags_merge_when_the_ids_run_out(around):
    found = synchronised(around.format(many_loads(12)))
    assert found.count("set MTE2 V") == 8
    assert found.count("barrier") == 1


def test_a_flag_with_no_id_and_no_neighbour_is_set_right_before_its_wait():
    loads, uses = many_loads(8).split("; abs", 1)
    found = synchronised(f"{loads}; if %c {{; load x; load y; abs x x; }}; abs {uses}")
    assert "if; load; load; set MTE2 V 7; wait MTE2 V 7; abs" in found
    assert found.count("barrier") == 1


def test_many_loops_share_the_ids_of_their_carried_flags():
    found = synchronised("".join(f"for %i{k} %n {{; load x; abs x y; }};" for k in range(12)))
    assert found.count("for; wait V MTE2") == 12
    assert found.count("barrier") == 1


def test_only_with_no_id_at_all_does_it_wait_for_all_pipes():
    held = ["; ".join(f"{op} MTE2 V {id}" for id in range(8)) for op in ("set", "wait")]
    assert "load; barrier ALL; abs" in synchronised(f"{held[0]}; load x; abs x x; {held[1]}")


HELPER = "func.func private @step(%p: !P, %a: !T, %b: !T) {; load a p; abs b b; return; }"


def test_a_callee_serves_every_call():
    calls = [f"func.call @step(%src, %x, %{b}) : (!P, !T, !T) -> ()" for b in "yx"]
    apart, both = (synchronised("fill y;" + ";".join(calls[:n]), helpers=HELPER) for n in (1, 2))
    assert apart.endswith("}; load; abs")
    assert both.endswith("}; load; set MTE2 V 0; wait MTE2 V 0; abs")


def test_a_flag_that_is_up_across_a_call_avoids_the_callees_ids():
    helper = HELPER.replace("load a p; abs b b", "abs a a; if %b {; }; load a p").replace("%b: !T", "%b: i1")
    script = "fill x; fill y; abs y z; func.call @step(%src, %x, %c) : (!P, !T, i1) -> ()"
    found = synchronised(f"{script}; load y", helpers=helper)
    assert found.endswith("abs; set V MTE2 0; if; }; wait V MTE2 0; load")
    assert "set V MTE2 1; wait V MTE2 0; call; wait V MTE2 1" in found


def test_given_flags_stay_and_are_completed():
    assert synchronised("load x; sync MTE2 V 0; abs x y; load z; abs z z; store y") == (
        "load; set MTE2 V 0; wait MTE2 V 0; abs; set V MTE3 0; load; set MTE2 V 1; wait MTE2 V 1; abs; "
        "wait V MTE3 0; store; barrier ALL"
    )


def test_a_guarded_flag_counts_as_given():
    script = """for %i %n {; test %later sgt %i %c0; if %later {; wait V MTE2 0; }
        load x; sync MTE2 V 0; abs x y; let %j addi %i %c1; test %more slt %j %n; if %more {; set V MTE2 0; }
        }; barrier ALL"""
    assert synchronised(script) == outline(pto.parse(kernel(script)))


def test_replace_starts_afresh():
    script = "load x; barrier ALL; sync V MTE3 5; abs x y; wait MTE2 V 3; store y"
    assert outline(inserted(kernel(script), replace=True)) == synchronised("load x; abs x y; store y", "a3")
    assert "replace=true" in refusal(kernel(script))


@pytest.mark.parametrize("name", ["vector_add", "vector_scope", "vmi_softmax", "micro_gemm"])
def test_the_examples_stay_clean(name):
    module = inserted((ROOT / f"docs/examples/{name}.mlir").read_text(), replace=True)
    assert "pto.set_flag" in pto.to_mlir(module)
    assert pto.verify(module, sync="manual") == []


@pytest.mark.parametrize("is_written", [True, False])
def test_no_flag_goes_into_a_vector_scope(is_written):
    text = (ROOT / "docs/examples/vector_scope.mlir").read_text()
    if not is_written:
        text = re.sub(r"(?s)pto\.vecscope \{(.*?\n        \})\n      \}", r"\1", text)
        text = re.sub(r"(?s)scf\.for %at = .*?\{(.*?)scf\.yield.*?\}", r"\1", text)
        text = text.replace("[%at]", "[%c0]").replace("%left :", "%count :")
    lines = pto.to_mlir(inserted(text, replace=True)).splitlines()
    registers = [n for n, line in enumerate(lines) if "pto.mask" in line or "pto.vreg" in line]
    assert not any("_flag" in line for line in lines[registers[0] : registers[-1]])
    assert ("pto.vecscope" in text) == is_written


@pytest.mark.parametrize(
    "loop",
    [
        """%end = scf.while (%k = %c0) : (index) -> index {; load x; test %go slt %k %n
        scf.condition(%go) %k : index; } do {; ^bb0(%j: index):; abs x y; store y; let %l addi %j %c1
        scf.yield %l : index; }""",
        """cf.br ^head(%c0 : index); ^head(%k: index):; load x; test %go slt %k %n
        cf.cond_br %go, ^body, ^exit; ^body:; abs x y; store y; let %l addi %k %c1
        cf.br ^head(%l : index); ^exit:""",
    ],
)
def test_other_forms_of_loop(loop):
    assert synchronised(f"{loop}; fill x; store x", "a3").count("barrier ALL") == 1


def test_each_lane_gets_its_own_flags():
    mat = "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>"
    left = "!pto.tile_buf<left, 16x16xf32, slayout=row_major>"
    cube = f"""%a = pto.alloc_tile addr = %at0 : {mat}; %l = pto.alloc_tile addr = %at0 : {left}
        pto.tload ins(%src : !P) outs(%a : {mat}); pto.tmov ins(%a : {mat}) outs(%l : {left})"""
    loop = "for %i %n {{; pto.section.cube {{; {}; }}; pto.section.vector {{; load x; abs x x; }}; }}"
    found = synchronised(loop.format(cube), "a3")
    assert found.startswith("section.cube; set MTE1 MTE2 0; }; section.vector; set V MTE2 0; }; for")
    assert "section.vector; wait V MTE2 0; load" in found
    assert "pto-split-mixed-kernel" in refusal(kernel(f"{cube}; load x; abs x x"))


def test_a_slot_is_given_back_after_its_last_use():
    view = "!pto.partition_tensor_view<8x16xf32>"
    store = f"""%w = pto.partition_view %a_v, offsets = [%c0, %c0], sizes = [%c8, %c16] : \
        !pto.tensor_view<?x?xf32> -> {view}; pto.tstore ins(%t : {HALF}) outs(%w : {view})"""
    found = outline(inserted(protocol_kernels.piped("push", f"pop t; {store}; free", "a5")))
    assert "tpop; set V MTE3 0; wait V MTE3 0; store; set MTE3 V 0; wait MTE3 V 0; tfree" in found


def test_a_pop_waits_for_the_readers_of_the_slot_that_it_fills():
    loop = "for i c0 n; {}; end".format
    found = outline(inserted(protocol_kernels.piped(loop("push"), loop("pop t; use t; free"), "a3", slots=2)))
    assert "for; wait V MTE2 %; tpop; set MTE2 V 0; wait MTE2 V 0; barrier V; tneg; set V MTE2 %" in found


def test_a_signal_waits_for_the_stores_that_it_publishes():
    found = outline(inserted(protocol_kernels.kernel("fill; store a; notify sig atomic_add")))
    assert found.endswith("store; set MTE3 S 0; wait MTE3 S 0; tnotify")


def test_a_cross_core_flag_stands_for_all_pipes():
    found = pto.to_mlir(inserted(protocol_kernels.flags("wait 0", "fill; store a; set 0")))
    assert re.search(r"wait_flag\[<PIPE_MTE3>, <PIPE_MTE2>.*\n *pto.sync.set", found)


def test_a_flag_that_is_up_across_a_transfer_avoids_its_ids():
    put = "pto.comm.tput(%dst, %src, buf(%y) : !P, !P, !T) {atomicType = #pto<atomic_type atomic_none>}"
    found = outline(inserted(kernel(f"load x; {put}; view p out %c16; store x p; load z; {put}; store z p")))
    assert "set MTE2 MTE3 0" not in found


def test_ops_that_stand_for_standard_ones_are_seen_through():
    def tiles(op):
        return f"%s = {op} %at512, %at512 : i64; %t = pto.alloc_tile addr = %s : !T; load t; abs x x; abs y y"

    assert outline(inserted(kernel(tiles("pto.addi")))) == outline(inserted(kernel(tiles("arith.addi"))))


def test_refusals():
    assert "pto-plan-memory" in refusal(kernel("%t = pto.alloc_tile : !T; load t; abs t t"))
    opaque = kernel("load x; func.call @other() : () -> (); abs x x", helpers="func.func private @other()")
    assert "@other has no body" in refusal(opaque)


def test_a_wrong_result_is_caught_and_taken_back(monkeypatch):
    monkeypatch.setattr(placement._BodyPlacement, "_settled", lambda self, site: 0)
    text = kernel("for %i %n {; let %id addi %c0 %c1; load x; sync MTE2 V %id; abs x y; barrier V; }")
    assert "no flag orders V before MTE2" in refusal(text, replace=True)


def random_script(seed):
    """Loads, stores, vector and scalar work on few buffers, under any nest of loops, branches and calls."""
    rng, numbers = random.Random(seed), count()

    def operand(counters, lines):
        if not counters or rng.random() < 0.5:
            return rng.choice(["x", "y", "z", "s0", "s1"])
        name = f"t{next(numbers)}"
        lines.append(f"let %{name}_i addi {rng.choice(counters)} %c{rng.choice([0, 0, 1])}")
        lines.append(slot(name, f"%{name}_i", rng.choice([2, 2, 3])))
        return name

    def block(counters, depth):
        lines = []
        for _ in range(rng.randint(1, 4)):
            n, kind = next(numbers), rng.randrange(10 if depth < 2 else 7)
            if kind < 7:
                a, b = operand(counters, lines), operand(counters, lines)
                lines.append(window(f"w{n}", rng.choice(["in", "out"]), rng.choice([*counters, "%c1"])))
                scalar = f"""%v{n} = pto.tgetval ins(%{a}, %c0 : !T, index) outs : f32
                    pto.tsetval ins(%c1, %v{n} : index, f32) outs(%{b} : !T)"""
                call = f"func.call @step(%w{n}, %{a}, %{b}) : (!P, !T, !T) -> ()"
                work = [f"load {a} w{n}", f"store {a} w{n}", f"abs {a} {b}"]
                lines.append([*work, *work, rng.choice([scalar, call])][kind])
            elif kind == 7:
                test = f"test %p{n} eq {rng.choice([*counters, '%m'])} %c{rng.randrange(3)}"
                arms = block(counters, depth + 1), block(counters, depth + 1) * rng.randrange(2)
                lines.append(f"{test}; if %p{n} {{; {arms[0]}; }} else {{; {arms[1]}; }}")
            else:
                trips = rng.choice(["%n", "%m", "%c1", "%c4"])
                lines.append(f"for %i{n} {trips} {{; {block([*counters, f'%i{n}'], depth + 1)}; }}")
        return ";".join(lines)

    tiles = ";".join(f"{tile(f's{n}', 8192 + 1024 * n)}; fill s{n}" for n in range(3))
    loop = f"for %i %n {{; {block(['%i'], 1)}; }}"
    return f"{tiles}; fill x; fill y; fill z; {block([], 2)}; {loop}; {block([], 1)}"


@pytest.mark.parametrize("seed", range(6))
def test_random_kernels_pass_the_sanitizer(seed, monkeypatch):
    monkeypatch.setattr(event_ids, "EVENT_IDS", [8, 2, 3][seed % 3])
    assert synchronised(random_script(seed), ["a3", "a5"][seed % 2], HELPER).count("barrier ALL") <= 2
