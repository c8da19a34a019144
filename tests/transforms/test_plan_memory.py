"""`pto-plan-memory`. Vec has room for two tiles of the type `!L`, and not for three."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory_snippets import TYPES, function
from xdsl.context import Context

import ptodialect as pto
from ptodialect.transforms import PASSES
from ptodialect.transforms.packing import Request, pack

LARGE = 64 * 1024
ARGUMENTS = "%p: !P, %n: index, %flag: i1, %one: f32, %gm: !G"
MORE_TYPES = """
!L = !pto.tile_buf<vec, 128x128xf32>
!G = !pto.partition_tensor_view<128x128xf32>
!S = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!X = !pto.tile_buf<left, 32x32xf16, slayout=row_major>
!Y = !pto.tile_buf<right, 32x32xf16, slayout=col_major>
"""


def kernel(body, name="kernel", arguments=ARGUMENTS):
    """`new %a %b` allocates large tiles, `put %a` writes one, `get %a` reads it, and `loop` repeats."""
    body = re.sub(
        r"new((?: %\w+)+)", lambda m: "\n".join(f"{x} = pto.alloc_tile : !L" for x in m[1].split()), body
    )
    body = re.sub(r"put (%\w+)", r"fill \1 : !L", body)
    body = re.sub(r"\bget (%\w+)", r"pto.tstore ins(\1 : !L) outs(%gm : !G)", body)
    body = body.replace("loop", "scf.for %i = %c0 to %n step %c1").replace("; ", "\n")
    return function(body, name, arguments)


def parsed(body, *others, arch="a3", **options):
    return pto.parse(TYPES + MORE_TYPES + kernel(body, **options) + "".join(others), arch=arch)


def plan(module):
    before = {each.code for each in pto.verify(module)}
    PASSES["pto-plan-memory"]()().apply(Context(), module)
    assert {each.code for each in pto.verify(module)} <= before
    return {
        name: int(n) for name, n in re.findall(r"%(\w+)_addr = arith.constant (\d+)", pto.to_mlir(module))
    }


def addresses(body, *others, **options):
    return plan(parsed(body, *others, **options))


def refusal(body, *others, **options):
    module = parsed(body, *others, **options)
    text = pto.to_mlir(module)
    with pytest.raises(pto.Error) as raised:
        plan(module)
    assert pto.to_mlir(module) == text
    return raised.value.diagnostics[0]


def test_nothing_is_shared_while_there_is_room():
    assert addresses("new %a %b; put %a; get %a; put %b; get %b") == {"a": 0, "b": LARGE}


def test_the_bytes_that_have_been_dead_longest_are_reused():
    body = "new %a %b %c %d; " + "; ".join(f"put %{x}; get %{x}" for x in "abcd")
    assert addresses(body) == {"a": 0, "b": LARGE, "c": 0, "d": LARGE}


@pytest.mark.parametrize(
    "body",
    [
        "put %a; put %b; get %a; put %c; get %b; get %c",
        "put %b; loop {; put %a; get %a; put %c; get %c; }; get %b",
        "put %b; scf.if %flag {; put %a; get %a; } else {; put %c; get %c; }; get %b",
        "put %b; put %a; get %a; put %c; get %c; put %a; get %a; get %b",
    ],
)
def test_tiles_that_are_not_live_together_share(body):
    found = addresses(f"new %a %b %c; {body}")
    assert found["a"] == found["c"] != found["b"]


@pytest.mark.parametrize(
    "body",
    [
        "put %a; loop {; get %a; put %c; get %c; }",
        "loop {; put %c; get %c; scf.if %flag {; put %a; }; get %a; }",
        "loop {; put %c; get %c; scf.if %flag {; put %a; }; }; get %a",
        "put %a; put %c; get %c; scf.if %flag {; put %a; }; get %a",
        "put %a; put %c; get %c; loop {; put %a; }; get %a",
        "put %a; put %c; get %c; pto.tsetval ins(%c0, %one : index, f32) outs(%a : !L); get %a",
        "put %a; %v = pto.treshape %a : !L -> !L; put %c; get %c; get %v",
        "put %a; %v = arith.select %flag, %a, %b : !L; put %c; get %c; get %v",
    ],
)
def test_data_that_may_still_be_read_is_kept(body):
    assert refusal(f"new %a %b %c; put %b; {body}; get %b").code == "buffer-overflow"


def test_an_allocation_in_a_loop_carries_nothing():
    part = "pto.tsetval ins(%c0, %one : index, f32) outs(%a : !L)"
    found = addresses(f"new %b; put %b; loop {{; new %a; {part}; new %c; put %c; get %c; }}; get %b")
    assert found["a"] == found["c"]


def test_a_tile_that_is_handed_to_the_next_iteration_lives_through_the_loop():
    body = """new %b; put %b
    %r = loop iter_args(%last = %b) -> (!L) {; new %c; put %c; get %c; get %last; new %a; put %a
    scf.yield %a : !L; }; get %b"""
    assert refusal(body).code == "buffer-overflow"


def test_two_runs_of_one_allocation_cannot_be_live_together():
    carrying = """new %b; put %b
    %r = loop iter_args(%last = %b) -> (!L) {{; new %a; {}; scf.yield %a : !L; }}; get %r"""
    assert "one address will not do" in refusal(carrying.format("put %a; get %last")).message
    assert addresses(carrying.format("pto.tneg ins(%last : !L) outs(%a : !L)")) == {"b": 0, "a": LARGE}
    maker = "func.func private @make(%one: f32) -> !L {\n%t = pto.alloc_tile : !L\n"
    maker += "pto.texpands ins(%one : f32) outs(%t : !L)\nreturn %t : !L\n}"
    a, b = (f"%{x} = func.call @make(%one) : (f32) -> !L" for x in "ab")
    assert addresses(f"{a}; get %a", maker) == {"t": 0}
    assert "one address will not do" in refusal(f"{a}; {b}; get %a", maker).message


def test_the_overflow_lists_what_is_live_largest_first():
    found = refusal(
        "%s = pto.alloc_tile : !T; new %a %b %c %dead; put %dead; fill %s : !T; put %a; put %b; put %c; "
        "get %a; get %b; get %c; pto.tabs ins(%s : !T) outs(%s : !T)"
    )
    assert found.message == "the tiles that are live here take 197632 bytes of vec, which has 188416 for them"
    assert found.op.dst.name_hint == "c"
    assert [each.message for each in found.notes[:5]] == [
        *(f"%{name} takes 65536 bytes" for name in "abc"),
        "%s takes 1024 bytes",
        "the last 8192 bytes of vec are left to the device's library",
    ]


def test_an_op_works_in_place_only_if_it_must_and_may():
    body = "new %a %b %c; put %a; put %b; pto.tadd ins(%a, %b : !L, !L) outs(%c : !L); get %c; get %b"
    found = addresses(body)
    assert found["c"] == found["a"] != found["b"]
    assert len(set(addresses(body, arch="a5").values())) == 3
    assert refusal(f"{body}; get %a").code == "buffer-overflow"
    divided = "new %a %b %c; put %a; put %b; pto.tdivs ins(%a, %one : !L, f32) outs(%c : !L); get %c; get %b"
    assert refusal(divided).code == "buffer-overflow"
    transposed = "new %a %b %c; put %a; pto.ttrans ins(%a, %b : !L, !L) outs(%c : !L); get %c"
    assert refusal(transposed).code == "buffer-overflow"


def test_given_addresses_and_reservations_are_kept_clear():
    reserve = 'pto.reserve_buffer {{name = "{}", size = 100, location = #pto.address_space<vec>, {}}} -> i32'
    module = parsed(
        f"%r = {reserve.format('r', 'auto = false, base = 0')}; %s = {reserve.format('s', 'auto = true')}; "
        "%given = pto.alloc_tile addr = %at512 : !T; %a = pto.alloc_tile : !T; %m = pto.alloc_multi_tile : !M"
    )
    assert plan(module) == {"a": 1536, "m": 2560}
    assert "auto = false, base = 256" in pto.to_mlir(module)
    assert pto.verify(module, level="level3") == []


PRODUCT = """%x = pto.alloc_tile : !X; %y = pto.alloc_tile : !Y; %t = pto.alloc_tile : !S
    pto.tmatmul ins(%x, %y : !X, !Y) outs(%s : !S)
    pto.tmatmul.acc ins(%s, %x, %y : !S, !X, !Y) outs(%t : !S)"""


def test_an_accumulator_gets_the_address_of_its_input():
    found = addresses(f"%other = pto.alloc_tile : !S; %s = pto.alloc_tile : !S; {PRODUCT}")
    assert found["s"] == found["t"] != found["other"]
    assert addresses(f"%s = pto.alloc_tile addr = %at8192 : !S; {PRODUCT}")["t"] == 8192
    again = "pto.tmatmul.acc ins(%s, %x, %y : !S, !X, !Y) outs(%s : !S)"
    assert "still needed" in refusal(f"%s = pto.alloc_tile : !S; {PRODUCT}; {again}").message


def test_a_callee_keeps_clear_of_what_each_caller_holds():
    callee = kernel("new %t; put %t; get %t", "callee", "%one: f32, %gm: !G")
    call = "func.call @callee(%one, %gm) : (f32, !G) -> ()"
    other = kernel(f"new %o; put %o; {call}; get %o", "other")
    found = addresses(f"new %a %b; put %a; {call}; get %a; put %b; {call}; get %b", callee, other)
    assert found["a"] == found["b"] == found["o"] != found["t"]


def test_unknown_code_keeps_every_tile_live():
    body = "new %a %b %c; put %a; func.call @unknown(%a) : (!L) -> (); put %b; get %b; put %c; get %c"
    assert refusal(body, "func.func private @unknown(!L)").code == "buffer-overflow"


def test_what_cannot_be_known_is_refused():
    anywhere = "%at = arith.index_cast %n : index to i64; %t = pto.alloc_tile addr = %at : !T; new %a"
    assert "only at run time" in refusal(anywhere).message
    assert "argument %t" in refusal("new %a; get %t", arguments="%t: !L, %gm: !G").message
    again = "new %a; func.call @kernel(%p, %n, %flag, %one, %gm) : (!P, index, i1, f32, !G) -> ()"
    assert "recursive" in refusal(again).message


def test_sharing_must_not_outrun_flags_that_are_there():
    flag = "; ".join(f"pto.{op}_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]" for op in ("set", "wait"))
    steps = [f"put %{x}; {flag}; get %{x}" for x in "abc"]
    assert addresses(f"new %a %b; {steps[0]}; {steps[1]}") == {"a": 0, "b": LARGE}
    found = refusal("new %a %b %c; " + "; ".join(steps))
    assert found.code == "pass-failed"
    assert found.message.startswith("no flag orders MTE3 before V")


def test_a_kernel_that_fits_only_by_sharing_gives_the_same_result():
    view = """%v = pto.make_tensor_view %p, shape = [%c128, %c128], strides = [%c128, %c1] : !V
    %gm = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c128, %c128] : !V -> !G"""
    module = parsed(
        f"""{view}; new %sum; pto.tload ins(%gm : !G) outs(%sum : !L)
        loop {{; new %a %b; pto.tmul ins(%sum, %sum : !L, !L) outs(%a : !L)
        pto.tneg ins(%a : !L) outs(%b : !L); pto.tadd ins(%sum, %b : !L, !L) outs(%sum : !L); }}; get %sum""",
        arguments="%p: !P, %n: index",
    )
    plan(module)
    data = np.linspace(0, 1, 128 * 128, dtype=np.float32)
    expected = (once := data - data * data) - once * once
    pto.run(module, "kernel", [data, 2])
    np.testing.assert_array_equal(data, expected)


times = st.lists(st.integers(0, 12), min_size=2, max_size=2).map(
    lambda ends: [(0, 0, n) for n in sorted(ends)]
)
requests = st.builds(
    Request,
    st.integers(1, 900),
    st.sampled_from([32, 512]),
    st.lists(times.map(tuple), max_size=3),
    st.just({0}),
)


@given(st.lists(requests, max_size=10))
def test_packing_keeps_apart_what_is_live_together(wanted):
    found = pack(wanted, 2048)
    assert found is not None or len(wanted) > 2
    for a, start in (found or {}).items():
        assert start % a.alignment == 0
        assert start + a.size <= 2048
        for b in (b for b in wanted if b is not a and start <= found[b] < start + a.size):
            assert not any(max(x[0], y[0]) <= min(x[1], y[1]) for x in a.ranges for y in b.ranges)


def test_a_given_address_may_come_from_a_generic_scalar_op():
    given = "%at = pto.constant 0 : i64; %t = pto.alloc_tile addr = %at : !T"
    assert addresses(f"{given}; new %a") == {"a": 1024}
