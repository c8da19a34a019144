import pytest
from launch_text import block, function, module

import ptodialect as pto

DATA, SCRATCH = "!pto.partition_tensor_view<256xf32>", "!pto.tile_buf<vec, 1x256xi8>"
S, E = "!pto.async_session", "!pto.async_event"
VIEWS = f"%to: {DATA}, %from: {DATA}"


def session(name, engine):
    return (
        f"%{name}_tile = pto.alloc_tile : {SCRATCH}\n"
        f"%{name} = pto.comm.build_async_session(%{name}_tile, %ws : "
        f"{SCRATCH}, !pto.ptr<i8>) {{dmaEngine = #pto<dma_engine {engine}>}} -> {S}"
    )


def put(on, engine="sdma", event="%e"):
    operands = f"%to, %from, {on} : {DATA}, {DATA}, {S}"
    return f"{event} = pto.comm.tput_async({operands}) {{dmaEngine = #pto<dma_engine {engine}>}} -> {E}"


def wait(event, on, verb="wait"):
    return f"%done = pto.comm.{verb}_async_event({event}, {on} : {E}, {S}) -> i1"


def either(results, types, then, otherwise, test="%p"):
    arms = (f"scf.yield {values} : {types}" for values in (then, otherwise))
    return " else".join(map(block, (f"{results} = scf.if {test} -> ({types})", ""), arms))


def found(*body, helper=""):
    sessions = session("a", "sdma"), session("b", "sdma"), session("u", "urma")
    parameters = f"{VIEWS}, %ws: !pto.ptr<i8>, %p: i1, %q: i1, %n: index, %given: {S}"
    all_found = pto.verify(module(helper, function("k", *sessions, *body, parameters=parameters), arch="a5"))
    return [d for d in all_found if d.code in ("engine-mismatch", "session-mismatch")]


def verdicts(*body, helper=""):
    return [d.severity for d in found(*body, helper=helper)]


def carried(start, following, *body, types=S, results="%r", names=("%s",)):
    inits = ", ".join(f"{name} = {value}" for name, value in zip(names, start, strict=True))
    head = f"{results} = scf.for %i = %c0 to %n step %c1 iter_args({inits}) -> ({types})"
    return block(head, *body, f"scf.yield {following} : {types}")


def test_a_mismatch_shows_both_ops():
    (fault,) = found(put("%a", "urma"))
    assert (fault.severity, fault.op.name) == ("error", "pto.comm.tput_async")
    assert "build_async_session" in fault.source.line(fault.notes[0].position.line)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([put("%u", "urma")], []),
        ([put("%given", "urma")], []),
        ([either("%s", S, "%a", "%b"), put("%s")], []),
        ([either("%s", S, "%a", "%u"), put("%s")], ["error"]),
        ([either("%s", S, "%a", "%u"), block("scf.if %q", put("%s"))], ["error"]),
        (
            [either("%s", S, "%a", "%u"), block("scf.if %p", put("%s")) + block(" else", put("%s", "urma"))],
            [],
        ),
        ([either("%s", S, "%a", "%u"), block("scf.if %p", put("%s", "urma"))], ["error"]),
        ([either("%s", S, "%u", "%a"), either("%t", S, "%b", "%s"), put("%t")], []),
        (["%no = arith.constant false", either("%s", S, "%u", "%a", "%no"), put("%s")], []),
        (
            [
                "%few = arith.cmpi slt, %n, %c2 : index\n%some = arith.cmpi slt, %n, %c4 : index",
                either("%s", S, "%a", "%u", "%some"),
                block("scf.if %few", put("%s")),
            ],
            [],
        ),
        ([carried(["%a"], "%b", put("%s"))], []),
        ([carried(["%a"], "%u", put("%s"))], ["error"]),
        ([carried(["%u"], "%a"), put("%r")], ["warning"]),
        ([carried(["%u"], "%a").replace("to %n", "to %c4"), put("%r")], []),
    ],
)
def test_the_engine_is_followed(body, expected):
    assert verdicts(*body) == expected


def test_the_engine_is_followed_into_a_callee():
    def send(on):
        return f"func.call @send(%to, %from, {on}) : ({DATA}, {DATA}, {S}) -> ()"

    helper = function("send", put("%s"), parameters=f"{VIEWS}, %s: {S}")
    assert verdicts(send("%a"), send("%b"), helper=helper) == []
    assert verdicts(send("%a"), send("%u"), helper=helper) == ["error"]


def test_each_call_gives_back_its_own_session():
    helper = f"func.func @same(%s: {S}) -> {S} {{\nreturn %s : {S}\n}}"
    calls = [f"%{x}2 = func.call @same(%{x}) : ({S}) -> {S}" for x in "au"]
    assert verdicts(*calls, put("%a2"), wait("%e", "%a"), put("%u2", "urma", "%f"), helper=helper) == []
    assert verdicts(*calls, put("%u2"), helper=helper) == ["error"]
    assert verdicts(*calls, put("%a"), wait("%e", "%u2"), helper=helper) == ["error"]


BOTH = put("%a", event="%ea"), put("%b", event="%eb")
PAIR = {"types": f"{E}, {S}", "results": "%r:2", "names": ("%e", "%s")}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([put("%a"), wait("%e", "%a")], []),
        ([put("%a"), wait("%e", "%b")], ["error"]),
        ([put("%a"), wait("%e", "%b", "test")], ["error"]),
        ([put("%a"), wait("%e", "%given")], ["error"]),
        ([either("%s", S, "%a", "%b"), put("%s"), wait("%e", "%s")], []),
        ([either("%s", S, "%a", "%b"), put("%s"), wait("%e", "%a")], ["error"]),
        ([*BOTH, either("%r:2", f"{E}, {S}", "%ea, %a", "%eb, %b"), wait("%r#0", "%r#1")], []),
        ([*BOTH, either("%r:2", f"{E}, {S}", "%ea, %a", "%eb, %a"), wait("%r#0", "%r#1")], ["error"]),
        ([*BOTH, either("%e", E, "%ea", "%eb"), either("%s", S, "%a", "%b"), wait("%e", "%s")], []),
        (
            [*BOTH, either("%e", E, "%ea", "%eb"), either("%s", S, "%a", "%b", "%q"), wait("%e", "%s")],
            ["error"],
        ),
        ([*BOTH, carried(["%ea", "%a"], "%eb, %b", wait("%e", "%s"), **PAIR)], []),
        ([*BOTH, carried(["%ea", "%a"], "%eb, %s", wait("%e", "%s"), **PAIR)], ["error"]),
    ],
)
def test_an_event_stays_with_its_session(body, expected):
    assert verdicts(*body) == expected


def test_a_callee_is_judged_by_each_call():
    def finish(event, on):
        return f"func.call @finish({event}, {on}) : ({E}, {S}) -> ()"

    helper = function("finish", wait("%e", "%s"), parameters=f"%e: {E}, %s: {S}")
    assert verdicts(*BOTH, finish("%ea", "%a"), finish("%eb", "%b"), helper=helper) == []
    assert verdicts(*BOTH, finish("%ea", "%b"), finish("%eb", "%a"), helper=helper) == ["error"]


def test_eighty_branches_in_a_row():
    chain = [either(f"%s{n + 1}", S, f"%s{n}", f"%s{n}", "%p" if n % 2 else "%q") for n in range(80)]
    assert verdicts(either("%s0", S, "%a", "%u"), *chain, put("%s80")) == ["error"]
