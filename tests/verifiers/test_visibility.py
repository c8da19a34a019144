"""Global memory and asynchronous transfers: each fault is blamed on the marked line."""

import pytest
from protocol_kernels import ACC, ROW, SCRATCH, WINDOW, assert_blames, findings, flags, kernel

from ptodialect.verifiers.checks.launch import barriers
from ptodialect.verifiers.checks.memory import shared_lines
from ptodialect.verifiers.checks.sync import async_transfers, global_memory, handover

FAMILIES = (async_transfers, barriers, global_memory, handover, shared_lines)
SQUARE = "!pto.partition_tensor_view<16x16xf32>"
NOTIFY = "notify sig atomic_add"
PUT = "s = open 0; e = put b a s"
SPOIL = f"%zero = arith.constant 0 : i8; !pto.tsetval ins(%c0, %zero : index, i8) outs(%scratch0 : {SCRATCH})"
ROWS = "x = row a i; y = row b i"
PIPELINED = f"""{PUT}
%last = scf.for %i = %c1 to %n step %c1 iter_args(%before = %e) -> (!pto.async_event) {{
{ROWS}; MARKnext = put y x s; d = wait before s; scf.yield %next : !pto.async_event; end"""
POLL = """scf.while : () -> () {
d = test e s; %busy = arith.xori %d, %true : i1; scf.condition(%busy)
} do {; scf.yield; end"""
FENCER = "func.func private @publish() {\n  pto.fence.barrier_all #pto.fence_scope<gm>\n  return\n}\n"
IDLER = "func.func private @publish() {\n  return\n}\n"
PUBLISH = "func.call @publish() : () -> ()"
SOFT = "mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>"
MEET = f"pto.syncall(%sig : !pto.ptr<i32>) {SOFT}"
COUNT = "pto.store_scalar %k0, %sig[%c{}] : !pto.ptr<i32>, i32".format
STORE_ACC = f"""%v = pto.partition_view %a_v, offsets = [%c0, %c0], sizes = [%c16, %c16] \
: !pto.tensor_view<?x?xf32> -> {SQUARE}; pto.tstore ins(%acc : {ACC}) outs(%v : {SQUARE})"""
GROUP = "{{channel_group_idx = {} : i64}}".format

FAULTS = {
    ("notify-before-data", "warning"): {
        "no fence": kernel(f"store a; !{NOTIFY}"),
        "only drained": kernel(f"store a; drain; !{NOTIFY}"),
        "fence too early": kernel(f"fence; store a; !{NOTIFY}"),
        "fence in one arm": kernel(f"store a; if flag; fence; end; !{NOTIFY}"),
        "fence in a loop that may not run": kernel(f"store a; for i c0 n; fence; end; !{NOTIFY}"),
        "back edge": kernel(f"for i c0 n; !{NOTIFY}; store a; end"),
        "scalar still cached": kernel(f"poke a c0; fence; !{NOTIFY}"),
        "invalidated after the fence": kernel(f"poke a c0; fence; invalidate; !{NOTIFY}"),
        "another line invalidated": kernel(f"poke a c16; invalidate a; fence; !{NOTIFY}"),
        "callee does not fence": kernel(f"store a; {PUBLISH}; !{NOTIFY}", extra=IDLER),
        "put": kernel(f"pto.comm.tput(%b_w, %a_w, buf(%row) : {WINDOW}, {WINDOW}, {ROW}); !{NOTIFY}"),
        "some iterations": kernel(f"for i c0 n; low = slt i m; if low; store a; end; end; !{NOTIFY}"),
        "barrier": kernel(f"store a; !{MEET}; load a"),
        "barrier after a scalar": kernel(f"poke a c0; fence; !{MEET}; x = peek a c16"),
        "set on another pipe": flags(f"{STORE_ACC}; !set 0", "wait 0; load a"),
        "80 branches": kernel("if flag; poke a c0; end;" * 80 + f"!{NOTIFY}"),
    },
    ("stale-scalar-read", "warning"): {
        "none": kernel("until sig k1; !x = peek a c0"),
        "before the wait": kernel("invalidate; until sig k1; !x = peek a c0"),
        "another buffer": kernel("until sig k1; invalidate b; !x = peek a c0"),
        "another line": kernel("until sig k1; invalidate a; x = peek a c15; !y = peek a c16"),
        "successful test": kernel("ok = arrived; if ok; !x = peek a c0; else; y = peek a c0; end"),
    },
    ("shared-cache-line", "warning"): {
        "blocks": kernel("!poke a block"),
        "half a line": kernel("at = muli block c8; !poke a at"),
        "vector cores": kernel("!poke a lane"),
        "set notify": kernel("mine = cell block; !notify mine set"),
        "by branch": kernel("if block_is0; !poke a c0; end; if block_is1; !poke a c1; end"),
        "against a tile": kernel("if block_is0; !poke a c3; else; store a; end"),
        "some blocks": kernel("few = slt block c2; if few; !poke a block; end"),
    },
    ("mixed-stores", "warning"): {
        "scalar then tile": kernel("poke a c0; drain; !store a"),
        "tile then scalar": kernel("store a; drain; !poke a c0"),
        "not ordered": kernel("store a; invalidate; !poke a c0"),
    },
    ("store-then-load", "warning"): {
        "flag": kernel("store a; order MTE3 MTE2; !load a"),
        "transfer": kernel("order V MTE3; s = open 0; store a; !e = put b a s; d = wait e s"),
        "transfer of a scalar": kernel("s = open 0; poke a c0; !e = put b a s; d = wait e s"),
    },
    ("barrier-workspace", "warning"): {"line": kernel(f"if block_is0; !{COUNT(4)}; end; {MEET}")},
    ("barrier-workspace", "error"): {
        "eight words": kernel(
            "%w = pto.make_tensor_view %sig, shape = [%c8], strides = [%c1] : !pto.tensor_view<?xi32>;"
            f"!pto.syncall(%w : !pto.tensor_view<?xi32>) {SOFT}"
        )
    },
    ("signal-overwritten", "warning"): {
        "twice": kernel("notify sig set; !notify sig set"),
        "loop": kernel("for i c0 n; !notify sig set; end"),
    },
    ("signal-already-met", "warning"): {
        "twice": kernel("until sig k2; !until sig k1"),
        "loop": kernel("for i c0 c4; !until sig k1; end"),
    },
    ("async-not-awaited", "warning"): {
        "notify": kernel(f"{PUT}; fence; !{NOTIFY}; d = wait e s"),
        "earlier event": kernel(f"{PUT}; f = put c a s; d = wait e s; !{NOTIFY}; g = wait f s"),
        "test alone": kernel(f"{PUT}; d = test e s; !{NOTIFY}; g = wait e s"),
        "a5 put": kernel("s = open 0; !e = put b a s", "a5"),
    },
    ("async-not-awaited", "error"): {
        "waited in one arm": kernel("s = open 0; !e = put b a s; if flag; d = wait e s; end"),
        "return": kernel("s = open 0; !e = put b a s"),
        "other session": kernel(
            f"s = open 0 {GROUP(0)}; t = open 256 {GROUP(1)}; !e = put b a s; f = put c a t; d = wait f t"
        ),
        "last of a pipeline": kernel(PIPELINED.replace("MARK", "!").replace("%n ", "%c8 ")),
    },
    ("async-buffer-in-use", "error"): {
        "source written": kernel(f"{PUT}; !store a; d = wait e s"),
        "destination read": kernel("s = open 0; e = get a b s; !load a; d = wait e s"),
        "next iteration": kernel(
            "s = open 0; for i c0 n; !store a; y = row b i; e = put y a s; end; f = put c a s; d = wait f s"
        ),
        "scalar read": kernel("s = open 0; e = get a b s; !x = peek a c5; d = wait e s"),
        "test was false": kernel(f"{PUT}; d = test e s; if d; else; !store a; end; g = wait e s"),
        "one row of many": kernel(
            f"s = open 0; for i c0 c8; {ROWS}; e = put y x s; end; !store a; f = put c a s; d = wait f s"
        ),
    },
    ("async-scratch", "warning"): {
        "in flight": kernel(f"{PUT}; {SPOIL}; d = wait e s"),
        "two sessions": kernel(f"s = open 0 {GROUP(0)}; !t = open 0 {GROUP(1)}; e = put b a s; d = wait e s"),
    },
    ("async-channel", "warning"): {
        "one group": kernel("s = open 0; !t = open 256; e = put b a s; d = wait e s"),
        "rebuilt": kernel(f"{PUT}; !t = open 256; d = wait e s"),
    },
    ("async-channel", "error"): {
        "queues": kernel("!s = open 0 {queue_num = 49 : i32}"),
        "group": kernel("!s = open 0 {queue_num = 4 : i32, channel_group_idx = 12 : i64}"),
    },
    ("async-outstanding", "warning"): {
        "loop": kernel(f"s = open 0; for i c0 c65; {ROWS}; !e = put y x s; end; f = put c a s; d = wait f s"),
    },
}

CORRECT = {
    "drained before a barrier": kernel(f"store a; drain; {MEET}; load a"),
    "not read after a barrier": kernel(f"load a; store a; {MEET}; load b"),
    "set on the store's pipe": flags(f"{STORE_ACC}; pto.sync.set <PIPE_FIX>, 0", "wait 0; load a"),
    "set after a flag": flags(f"{STORE_ACC}; order FIX MTE2; set 0", "wait 0; load a"),
    "beside a workspace": kernel(f"if block_is0; {COUNT(16)}; end; {MEET}"),
    "fenced before a transfer": kernel(f"order V MTE3; store a; fence; {PUT}; d = wait e s"),
    "fenced": kernel(f"store a; fence; {NOTIFY}"),
    "scalar published": kernel(f"poke a c3; invalidate a; fence; {NOTIFY}"),
    "same condition": kernel(f"if flag; store a; end; if flag; fence; end; {NOTIFY}"),
    "other arm": kernel(f"if flag; store a; end; if flag; else; {NOTIFY}; end"),
    "same bounds": kernel(f"for i c0 n; store a; end; for j c0 n; fence; end; {NOTIFY}"),
    "fence in the last round": kernel(
        f"for i c0 c4; store a; last = eq i c3; if last; fence; end; end; {NOTIFY}"
    ),
    "callee fences": kernel(f"store a; {PUBLISH}; {NOTIFY}", extra=FENCER),
    "opaque call": kernel(f"store a; {PUBLISH}; {NOTIFY}", extra="func.func private @publish()\n"),
    "invalidated": kernel("until sig k1; invalidate; x = peek a c0"),
    "tile load after a wait": kernel("until sig k1; load a"),
    "a line each": kernel("at = muli block c16; poke a at; next = addi at c1; poke a next"),
    "one block": kernel("if block_is0; poke a block; poke a c1; end"),
    "atomic add": kernel("mine = cell block; notify mine atomic_add"),
    "maintained": kernel("store a; fence; invalidate; poke a c0; invalidate; fence; store a"),
    "other line": kernel("store a; poke a c128"),
    "drained before the load": kernel("store a; drain; order MTE3 MTE2; load a"),
    "answered": kernel("notify sig set; until ack k1; notify sig set"),
    "a cell each round": kernel("for i c0 n; x = cell i; notify x set; until x k1; end"),
    "rising count": kernel("for i c1 n; %round = arith.index_cast %i : index to i32; until sig round; end"),
    "reset": kernel("until sig k1; pto.store_scalar %k0, %sig[%c0] : !pto.ptr<i32>, i32; until sig k1"),
    "awaited": kernel(f"{PUT}; load a; d = wait e s; store a; fence; {NOTIFY}"),
    "later event": kernel(f"{PUT}; f = put c a s; d = wait f s; store a"),
    "test was true": kernel(f"{PUT}; d = test e s; if d; store a; else; g = wait e s; end"),
    "polled": kernel(f"{PUT}; {POLL}; store a"),
    "pipelined": kernel(PIPELINED.replace("MARK", "") + "; g = wait last s"),
    "rows that were waited for": kernel(
        PIPELINED.replace("MARK", "").replace("%n ", "%c8 ") + "; z = row a c2; store z; g = wait last s"
    ),
    "no put in the last round": kernel(f"""{PUT}
        %last = scf.for %i = %c0 to %c8 step %c1 iter_args(%before = %e) -> (!pto.async_event) {{
        d = wait before s; more = slt i c7; %next = scf.if %more -> (!pto.async_event) {{
        f = put b a s; scf.yield %f : !pto.async_event; else; scf.yield %before : !pto.async_event; end
        scf.yield %next : !pto.async_event; end"""),
    "scratch after the session": kernel(f"{PUT}; d = wait e s; {SPOIL}"),
    "one session after another": kernel(f"{PUT}; d = wait e s; t = open 0; f = put b a t; g = wait f t"),
    "session in a loop": kernel(f"for i c0 c100; {PUT}; d = wait e s; end"),
    "64 outstanding": kernel(
        f"s = open 0; for i c0 c63; {ROWS}; e = put y x s; end; f = put c a s; d = wait f s"
    ),
    "deep nest": kernel(
        "".join(f"for i{n} c0 n;" for n in range(60)) + f"store a; fence; {NOTIFY}" + ";end" * 60
    ),
}


@pytest.mark.parametrize(
    ("key", "name"), [(key, name) for key, cases in FAULTS.items() for name in cases], ids=str
)
def test_a_fault_is_blamed_on_its_line(key, name):
    text = FAULTS[key][name]
    assert_blames(findings(text, *FAMILIES), text, *key)


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_is_clean(name):
    assert findings(CORRECT[name], *FAMILIES) == []


@pytest.mark.parametrize(
    ("body", "blocks", "codes"),
    [
        ("poke a block", 1, []),
        ("poke a block", 2, ["shared-cache-line"]),
        ("s = open 0 {queue_num = 4 : i32}", 12, []),
        ("s = open 0 {queue_num = 4 : i32}", 13, ["async-channel"]),
        (f"s = open 0 {GROUP(0)}", 2, ["async-channel"]),
        (f"if block_is0; s = open 0 {GROUP(0)}; end", 2, []),
    ],
)
def test_the_size_of_the_launch_counts(body, blocks, codes):
    assert [found.code for found in findings(kernel(body), *FAMILIES, blocks=blocks)] == codes
