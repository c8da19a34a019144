"""What the device's library does beyond an op's name: its own flags, its pipes, its pitch and its padding."""

import pytest
from memory_snippets import drawn
from protocol_kernels import HALF, marked, piped
from sync_kernels import blamed, kernel, sanitizer_faults, synchronisation

import ptodialect as pto

INPUTS = [(2, 0, False, False), (2, 0, True, True)]
INTEGERS = "!pto.tile_buf<vec, 16x16xi32>"
SHIFT = f"""%i = pto.alloc_tile addr = %at0 : {INTEGERS}; %j = pto.alloc_tile addr = %at1024 : {INTEGERS}
    MARKpto.tshl ins(%i, %i : {INTEGERS}, {INTEGERS}) outs(%j : {INTEGERS})"""
ROW = "!pto.tile_buf<vec, 1x64xi32>"
COUNT = f"""fill x; barrier ALL; %k = arith.constant 0 : i32; %r = pto.alloc_tile addr = %at0 : {ROW}
    pto.tci ins(%k : i32) outs(%r : {ROW})"""
INDICES = "!pto.tile_buf<vec, 1x16xi32>"


def gather(order, mark):
    return f"""%r = pto.alloc_tile addr = %at0 : {INDICES}; view w out %c16; load x w; {order}
    {mark}pto.mgather ins(%src, %r : !P, {INDICES}) outs(%y : !T) {{coalesce = #pto<coalesce row>}}
    store y"""


LOCKED = 'get MTE2 0; load x; rls MTE2 0; pto.get_buf "PIPE_MTE3", 0, {}; {}store x; rls MTE3 0'.format
MEET = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>"


def verdicts(found):
    return [(each.severity, each.code, each.line) for each in found]


def expected(text, severity, code):
    return [(severity, code, line) for line in blamed(text)]


@pytest.mark.parametrize(
    ("script", "arch"),
    [
        pytest.param(LOCKED(1, "!"), "a5", id="a lock that does not wait"),
        pytest.param(LOCKED(0, ""), "a5", id="a lock that waits"),
        pytest.param(f"{COUNT}; sync V MTE3; !store x", "a5", id="tci is scalar code on A5"),
        pytest.param(f"{COUNT}; sync S MTE3; store x", "a5", id="tci and its own pipe"),
        pytest.param(f"{COUNT}; sync S MTE3; !store x", "a3", id="tci is vector code on A3"),
        pytest.param(f"load x; sync MTE2 V; {SHIFT.replace('MARK', '')}; sync V MTE3; store y", "a3",
                     id="a scalar stage between two flags of its own"),
        pytest.param(f"load x; {SHIFT.replace('MARK', '!')}", "a3", id="those flags order no other pipe"),
        pytest.param(gather("sync MTE2 S", ""), "a3", id="a gather makes the store wait"),
        pytest.param(gather("barrier MTE2", "!"), "a3", id="a gather reads its indices on the scalar pipe"),
        pytest.param("sync S V; load x; pto.tprint ins(%x : !T); fill x", "a3", id="tprint drains"),
    ],
)  # fmt: skip
def test_both_checkers_read_an_ops_pipes_from_its_declaration(script, arch):
    text = kernel(f"sync S V 7; {script}", arch=arch)
    races = expected(text, "error", "pipe-race")
    assert verdicts(synchronisation(text)) == races
    assert verdicts(f for f in sanitizer_faults(text, INPUTS[:1]) if f.code == "pipe-race") == races


@pytest.mark.parametrize(("arch", "id", "mark"), [("a3", 0, "!"), ("a3", 1, ""), ("a5", 0, "")])
def test_a_flag_that_the_library_uses_is_not_left_set(arch, id, mark):
    text = kernel(f"set V S {id}; {SHIFT.replace('MARK', mark)}; wait V S {id}", arch=arch)
    assert verdicts(synchronisation(text)) == expected(text, "error", "flag-in-use")


@pytest.mark.parametrize(("order", "mark"), [("", "!"), ("sync MTE2 V", "")])
def test_relying_on_a_drain_that_is_not_promised_is_a_warning(order, mark):
    text = kernel(f"sync S V 7; load x; {MEET}; {order}; {mark}abs x y")
    assert verdicts(synchronisation(text)) == expected(text, "warning", "pipe-race")


@pytest.mark.parametrize(
    "ending",
    [
        "!store x",
        "!store x; barrier V",
        "!store x; if %c {; barrier ALL; }",
        "for %i %n {; barrier ALL; !store x; }",
        "store x; barrier ALL",
        "store x; sync MTE3 S",
        "store x; sync MTE3 V; sync V S",
        "if %c {; store x; barrier ALL; }",
    ],
)
def test_work_in_flight_at_the_return(ending):
    text = kernel(f"fill x; sync V MTE3; {ending}")
    assert verdicts(pto.verify(pto.parse(text))) == expected(text, "warning", "work-in-flight")


def test_ptoas_drains_a_function_that_it_synchronises():
    assert pto.verify(pto.parse(kernel("fill x; store x"))) == []


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("!get V 0", "error"),
        ("!get V 0; if %c {; rls V 0; }", "error"),
        ("get V 0; !get V 0; rls V 0", "error"),
        ("get V 0; !get MTE2 0; rls V 0; rls MTE2 0", "warning"),
        ("!rls V 0", "warning"),
        ("for %i %n {; get V 0; rls V 0; }", None),
    ],
)
def test_locks_pair_up(script, severity):
    text = kernel(script, arch="a5")
    assert verdicts(pto.verify(pto.parse(text))) == expected(text, severity, "lock-unpaired")


WINDOW = "!pto.partition_tensor_view<8x16xf32>"
SEND = f"""%w = pto.partition_view %a_v, offsets = [%c0, %c0], sizes = [%c8, %c16] \
: !pto.tensor_view<?x?xf32> -> {WINDOW}; MARKpto.tstore ins(%t : {HALF}) outs(%w : {WINDOW})"""


@pytest.mark.parametrize(
    "vector",
    [
        f"pop t; order V MTE3; {SEND}; !free",
        f"pop t; {SEND.replace('MARK', '!')}; order MTE3 V; free",
        f"pop t; order V MTE3; {SEND}; order MTE3 V; free",
        f"pop t; order V MTE3; {SEND}; if flag; order MTE3 V; end; !free",
        "order S V; pop t; use t; free",
        f"for i c0 n; pop t; order V MTE3; {SEND}; !free; end",
        f"pop t; order V MTE3; {SEND}; if flag; !free; else; drain; free; end",
        f"pop t; pop u; order V MTE3; {SEND}; !free; use u; free",
        f"pop u; pop t; order V MTE3; {SEND}; use u; free; order MTE3 V; free",
        f"pop u; pop t; order V MTE3; {SEND}; free; !free",
        f"pop u; for i c0 n; pop t; order V MTE3; {SEND}; free; order MTE3 V; end; free",
        f"pop u; for i c0 n; pop t; order V MTE3; {SEND}; !free; end; drain; free",
        f"if flag; pop t; order V MTE3; {SEND}; end; use half; if flag; !free; end",
    ],
)
def test_on_a5_a_slot_is_popped_and_freed_by_the_vector_pipe(vector):
    text = piped("push", vector.replace("MARK", ""))
    found = [each for each in pto.verify(pto.parse(text)) if each.code == "pipe-race"]
    assert verdicts(found) == [("error", "pipe-race", line) for line in marked(text)]


ACC = "!pto.tile_buf<acc, 32x32xf32, valid=?x?, blayout=col_major, slayout=row_major, fractal=1024{}>".format
PITCH = "compact-mismatch"


@pytest.mark.parametrize(
    ("rows", "cols", "compact", "found"),
    [
        ("%c16", "%c32", "", [f"error {PITCH}"]),
        ("%c16", "%c32", ", compact=1", []),
        ("%c17", "%c32", "", []),
        ("%c16", "%c16", "", []),
        ("%n", "%c32", "", [f"warning {PITCH}"]),
        ("%n", "%c32", ", compact=1", []),
    ],
)
def test_an_accumulator_is_read_at_the_pitch_of_its_product(rows, cols, compact, found):
    acc, window = ACC(compact), "!pto.partition_tensor_view<?x?xf32>"
    body = f"""%a = pto.alloc_tile valid_row = {rows} valid_col = %c32 : !A
    %b = pto.alloc_tile valid_row = %c32 valid_col = {cols} : !B
    %d = pto.alloc_tile valid_row = {rows} valid_col = {cols} : {acc}
    %v = pto.make_tensor_view %p, shape = [%c32, %c32], strides = [%c32, %c1] : !V
    %w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [{rows}, {cols}] : !V -> {window}
    pto.tmatmul ins(%a, %b : !A, !B) outs(%d : {acc})
    pto.tstore ins(%d : {acc}) outs(%w : {window})"""
    assert drawn(body, ignore=["unwritten-tile", "library-demand"]) == found


AT_ONE_ADDRESS = "%x = pto.alloc_tile addr = %at0 : !T\n%y = pto.alloc_tile addr = %at0 : !T\n"


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("fill %x : !T\nfill %y : !T\nuse %x\nuse %y", ["warning tile-clobbered"]),
        ("fill %x : !T\nuse %x\nfill %y : !T\nuse %y", []),
        ("fill %x : !T\npto.tabs ins(%x : !T) outs(%y : !T)\nuse %x\nuse %y", []),
    ],
)
def test_two_live_tiles_at_one_address(body, found):
    assert drawn(AT_ONE_ADDRESS + body) == found


@pytest.mark.parametrize(("length", "found"), [(72, ["warning tile-clobbered"]), (96, [])])
def test_a_transfer_fills_its_last_block_over_live_data(length, found):
    body = f"""%x = pto.alloc_tile addr = %at0 : !T
    %ub = pto.castptr %at0 : i64 -> !pto.ptr<f32, ub>
    fill %x : !T
    pto.mte_gm_ub %p, %ub, %at0, %at{length} nburst(%at1, %at96, %at96)
        : !P, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
    use %x"""
    assert [each for each in drawn(body, arch="a5") if "clobbered" in each] == found


@pytest.mark.parametrize(
    ("rows", "cols", "pad", "then", "is_spoilt"),
    [
        (16, 5, "", "", True),
        (1, 13, "", "", True),
        (16, 8, "", "", False),
        (16, 5, ", pad=1", "", False),
        (16, 5, "", "pto.texpands ins(%one : f32)", False),
        (1, 7, "", "pto.tsetval ins(%c7, %one : index, f32)", False),
    ],
)
def test_a_load_with_no_pad_value_spoils_a_fill_beside_its_data(rows, cols, pad, then, is_spoilt):
    tile = f"!pto.tile_buf<vec, 16x16xf32, valid=?x?{pad}>"
    window = f"!pto.partition_tensor_view<{rows}x{cols}xf32>"
    text = kernel(
        f"""%r = arith.constant {rows} : index; %k = arith.constant {cols} : index
        %t = pto.alloc_tile addr = %at0 valid_row = %c16 valid_col = %c16 : {tile}
        %w = pto.partition_view %ins, offsets = [%c0, %c0], sizes = [%r, %k] : !V -> {window}
        pto.texpands ins(%one : f32) outs(%t : {tile}); pto.set_validshape %t, %r, %k : {tile}
        {"!" * is_spoilt}pto.tload ins(%w : {window}) outs(%t : {tile})
        pto.set_validshape %t, %c16, %c16 : {tile}; %c7 = arith.constant 7 : index
        {then and f"{then} outs(%t : {tile})"}
        pto.tstore ins(%t : {tile}) outs(%dst : !P)"""
    )
    assert verdicts(pto.verify(pto.parse(text))) == expected(text, "warning", "tile-clobbered")
    assert [each.code for each in sanitizer_faults(text, INPUTS[:1])] == ["uninitialised-data"] * is_spoilt


SCALES = "!pto.tile_buf<{}, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>".format
FACTOR = "!pto.tile_buf<left, 16x64xf8E4M3FN, blayout=col_major, slayout=row_major>"
OTHER = "!pto.tile_buf<right, 64x32xf8E4M3FN, slayout=col_major>"
THEIRS = "!pto.tile_buf<scaling, 2x32x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32>"
PRODUCT = "!pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>"
MOVE = f"pto.tmov ins(%staged : {SCALES('mat')}) outs(%s : {SCALES('scaling')})"
BIND = f"pto.tget_scale_addr ins(%a : {FACTOR}) outs(%s : {SCALES('scaling')})"


@pytest.mark.parametrize(
    ("steps", "codes"), [((BIND, MOVE), []), ((MOVE, BIND), []), ((BIND,), ["unwritten-tile"])]
)
def test_a_scale_tile_keeps_its_contents_when_it_is_bound_after_its_move(steps, codes):
    text = f"""func.func @kernel(
    %staged: {SCALES("mat")}, %a: {FACTOR}, %b: {OTHER}, %t: {THEIRS}, %d: {PRODUCT}) {{
    %s = pto.alloc_tile : {SCALES("scaling")}
    {" ".join(steps)}
    pto.tmatmul.mx ins(%a, %s, %b, %t : {FACTOR}, {SCALES("scaling")}, {OTHER}, {THEIRS})
        outs(%d : {PRODUCT})
    return }}"""
    assert [each.code for each in pto.verify(pto.parse(text, arch="a5"))] == codes
