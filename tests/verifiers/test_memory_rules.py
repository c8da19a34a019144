"""Variants of the aliasing, capacity and shape faults. The plain cases are the examples of `codes/`."""

import pytest
from memory_snippets import drawn, function, module

import ptodialect as pto

X = "%x = pto.alloc_tile addr = %at0 : !T\n"
XY = X + "%y = pto.alloc_tile addr = %at512 : !T\n"
STORE = "pto.tstore ins(%x : !T) outs(%gm : !W)\n"
VIEW = "%view = pto.make_tensor_view %p, shape = [%c40, %c16], strides = [%c16, %c1] : !V\n"
WINDOW = "%w = pto.partition_view %view, offsets = [%i, %c0], sizes = [%c16, %c16] : !V -> !W\n"
LOAD = "pto.tload ins(%w : !W) outs(%out : !T)\n"
RING = (
    '%ring = pto.reserve_buffer {name = "r", size = 8192, location = #pto.address_space<vec>, '
    "auto = false, base = 0} -> i32\n"
)
CLOBBERED, UNWRITTEN = ["warning tile-clobbered"], ["warning unwritten-tile"]


def loop(body, end="%c4", step="%c1"):
    return f"scf.for %i = %c0 to {end} step {step} {{\n{body}\n}}\n"


def dynamic(name, rows, cols, type="!D"):
    return f"%{name} = pto.alloc_tile valid_row = {rows} valid_col = {cols} : {type}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (XY + "fill %x : !T\nuse %x\nfill %y : !T\nuse %y", []),
        (XY + "fill %x : !T\nfill %y : !T\nfill %x : !T\nuse %x", []),
        (XY + "fill %x : !T\nscf.if %flag { fill %y : !T }\nuse %x", CLOBBERED),
        (XY + "fill %x : !T\nscf.if %flag { fill %y : !T } else { use %x }", []),
        (XY + "fill %x : !T\n" + loop("use %x\nfill %y : !T"), CLOBBERED),
        (XY + "fill %x : !T\n" + loop("use %x\nfill %y : !T", "%c1"), []),
        (XY + loop("fill %x : !T\nuse %x\nfill %y : !T"), []),
        (X + "%y = pto.alloc_tile addr = %at0 : !T\nfill %x : !T\nfill %y : !T\nuse %x", []),
        (X + "%y = pto.alloc_tile addr = %at0 : !H\nfill %x : !T\nfill %y : !H\nuse %x", CLOBBERED),
        (
            X + "%y = pto.subview %x[%c8, %c0] sizes [8, 16] : !T -> !H\nfill %x : !T\nfill %y : !H\nuse %x",
            [],
        ),
        (
            X + "%y = pto.alloc_tile addr = %at512 : !H\n"
            "fill %x : !T\npto.tabs ins(%y : !H) outs(%y : !H)\nuse %x",
            [],
        ),
    ],
)
def test_a_live_tile_overwritten(body, expected):
    assert drawn(body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (X + "use %x", UNWRITTEN),
        (X + STORE, ["error unwritten-tile"]),
        (X + loop("pto.tadd ins(%x, %out : !T, !T) outs(%x : !T)") + STORE, ["error unwritten-tile"]),
        (X + "pto.tabs ins(%x : !T) outs(%x : !T)\nfill %x : !T\n" + STORE, UNWRITTEN),
        (X + loop("%later = arith.cmpi ne, %i, %c0 : index\nscf.if %later { use %x }\nfill %x : !T"), []),
        (X + loop("scf.if %flag { use %x }"), UNWRITTEN),
        (X + "scf.if %flag { fill %x : !T }\n" + STORE, UNWRITTEN),
        (X + "scf.if %flag { fill %x : !T } else { fill %x : !T }\n" + STORE, []),
        (X + "scf.if %flag { fill %x : !T }\nscf.if %flag {\n" + STORE + "}", []),
        (X + "%y = pto.alloc_tile addr = %at0 : !H\nfill %y : !H\n" + STORE, UNWRITTEN),
        (X + "%y = pto.alloc_tile addr = %at0 : !H\n%z = pto.alloc_tile addr = %at512 : !H\n"
         "fill %y : !H\nfill %z : !H\n" + STORE, []),
        (X + "%y = pto.alloc_tile addr = %at0 : !T\nfill %y : !T\n" + STORE, []),
        (dynamic("x", "%c8", "%c8") + "fill %x : !D\npto.set_validshape %x, %c8, %c16 : !D\n"
         "pto.tabs ins(%x : !D) outs(%x : !D)", UNWRITTEN),
        (X + loop(STORE, "%c0"), []),
        (dynamic("x", "%c0", "%c16") + "pto.tabs ins(%x : !D) outs(%x : !D)", []),
        ("%m = pto.alloc_multi_tile : !M\n%a = pto.multi_tile_get %m[%c0] : !M -> !T\n"
         "%b = pto.multi_tile_get %m[%c1] : !M -> !T\nfill %a : !T\nuse %b", UNWRITTEN),
    ],
)  # fmt: skip
def test_a_read_before_any_write(body, expected):
    assert drawn(body) == expected


def test_a_callee_may_fill_a_tile():
    helper = function("fill %t : !T", "helper", "%t: !T, %one: f32")
    assert drawn(X + "func.call @helper(%x, %one) : (!T, f32) -> ()\n" + STORE, helper) == []


def test_operands_that_alias_through_a_call():
    helper = function("pto.trecip ins(%a : !T) outs(%b : !T)", "helper", "%a: !T, %b: !T")
    assert drawn(X + "fill %x : !T\nfunc.call @helper(%x, %out) : (!T, !T) -> ()", helper) == []
    (found,) = pto.verify(module(X + "fill %x : !T\nfunc.call @helper(%x, %x) : (!T, !T) -> ()", helper))
    assert found.code == "unsafe-in-place"
    assert "when it is called from here" in [note.message for note in found.notes]


def test_recursion_ends():
    helper = function("func.call @helper(%a) : (!T) -> ()\n" * 3, "helper", "%a: !T")
    assert drawn("func.call @helper(%out) : (!T) -> ()", helper) == []


@pytest.mark.parametrize(
    ("source", "target", "address", "expected"),
    [
        ("f32", "f16", 0, []),
        ("f16", "f32", 0, ["error unsafe-in-place"]),
        ("f32", "f16", 256, ["error unsafe-in-place"]),
    ],
)
def test_a_conversion_in_place(source, target, address, expected):
    a, b = (f"!pto.tile_buf<vec, 16x16x{element}>" for element in (source, target))
    body = f"""%a = pto.alloc_tile addr = %at0 : {a}
    %b = pto.alloc_tile addr = %at{address} : {b}
    pto.tcvt ins(%a : {a}) outs(%b : {b})"""
    assert drawn(body, ignore=["unwritten-tile"]) == expected


@pytest.mark.parametrize(("address", "expected"), [(0, []), (4096, ["error accumulator-not-output"])])
def test_an_accumulator_under_another_name(address, expected):
    body = dynamic("a", "%c32", "%c32", "!A") + dynamic("b", "%c32", "%c32", "!B")
    body += f"""%old = pto.alloc_tile addr = %at0 valid_row = %c32 valid_col = %c32 : !C
    %new = pto.alloc_tile addr = %at{address} valid_row = %c32 valid_col = %c32 : !C
    pto.tmatmul.acc ins(%old, %a, %b : !C, !A, !B) outs(%new : !C)"""
    assert drawn(body, ignore=["unwritten-tile"]) == expected


def test_accumulators_that_ptoas_places():
    body = "".join(dynamic(name, "%c32", "%c32", f"!{name[0].upper()}") for name in ("a", "b", "cin", "cout"))
    body += "pto.tmatmul.acc ins(%cin, %a, %b : !C, !A, !B) outs(%cout : !C)"
    assert drawn(body, ignore=["unwritten-tile"]) == ["warning accumulator-not-output"]


def test_tiles_in_a_reserved_buffer():
    assert drawn(RING + X + "fill %x : !T") == ["warning reserved-overlap"]
    assert (
        drawn(RING + "%a = arith.extsi %ring : i32 to i64\n%x = pto.alloc_tile addr = %a : !T\nfill %x : !T")
        == []
    )
    second = RING.replace('"r"', '"s"').replace("%ring", "%other")
    assert drawn(RING + second.replace("base = 0", "base = 4096")) == ["error reserved-overlap"]
    assert drawn(RING + second.replace("base = 0", "base = 8192")) == []


def test_a_tile_in_the_buffer_of_a_pipe_in_use():
    body = f"""pto.section.vector {{ {RING}
    pto.aiv_initialize_pipe {{dir_mask = 1, slot_size = 1024}}(c2v_consumer_buf = %ring : i32)
    {X} fill %x : !T
    %t = pto.tpop_from_aic {{split = 0}} -> !T
    pto.tadd ins(%t, %x : !T, !T) outs(%out : !T)
    pto.tfree_from_aic {{split = 0}} }}"""
    assert "error reserved-overlap" in drawn(body, arch="a5")


STEPPED = "%a = arith.index_cast %i : index to i64\n%x = pto.alloc_tile addr = %a : !T"
OVERFLOW = ["error buffer-overflow"]


@pytest.mark.parametrize(
    ("body", "arch", "expected"),
    [
        ("%x = pto.alloc_tile addr = %at187392 : !T", "a3", []),
        ("%x = pto.alloc_tile addr = %at195584 : !T", "a3", ["warning library-scratch"]),
        ("%x = pto.alloc_tile addr = %at195616 : !T", "a3", OVERFLOW),
        ("%x = pto.alloc_tile addr = %at195616 : !T", "a5", []),
        ("%x = pto.alloc_tile addr = %at253952 : !T", "a5", ["warning buffer-overflow"]),
        ("%x = pto.alloc_multi_tile addr = %at195584 : !M", "a3", OVERFLOW),
        ("%x = pto.alloc_tile : !pto.tile_buf<vec, 256x256xf32>", "a3", OVERFLOW),
        ("%x = pto.alloc_tile addr = %at64000 valid_row = %c1 valid_col = %c1 : !A", "a3", OVERFLOW),
        (X + "%y = pto.tassign %x, %at196608 : !T -> !T", "a3", OVERFLOW),
        (RING.replace("base = 0", "base = 192512"), "a3", OVERFLOW),
        (loop(STEPPED, "%c262144", "%c65536"), "a3", OVERFLOW),
        (loop(STEPPED, "%n", "%c65536"), "a3", []),
        (loop(STEPPED, "%c4096", "%c1040"), "a3", ["error misaligned-tile"]),
    ],
)
def test_placement(body, arch, expected):
    assert drawn(body, arch=arch) == expected


@pytest.mark.parametrize(("scratch", "severity"), [(False, "error"), (True, "warning")])
def test_the_scratch_area_is_overwritten_only_for_want_of_a_scratch_tile(scratch, severity):
    column = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"
    operands = f"%out, %s, %tmp : !T, {column}, !T" if scratch else f"%out, %s : !T, {column}"
    body = f"""%x = pto.alloc_tile addr = %at188416 : !T
    %s = pto.alloc_tile addr = %at0 : {column}
    %tmp = pto.alloc_tile addr = %at1024 : !T
    fill %x : !T
    pto.trowexpandmul ins({operands}) outs(%out : !T)
    use %x"""
    assert drawn(body, ignore=["unwritten-tile"]) == [f"{severity} library-scratch"]


COLUMNS = "%v = pto.subview %out[%c0, %i] sizes [16, 8] : !T -> !N\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (loop(COLUMNS + "fill %v : !N", "%c8", "%c4"), ["error misaligned-tile"]),
        (loop(COLUMNS + "fill %v : !N", "%c16", "%c8"), []),
        (loop(COLUMNS + "fill %v : !N", "%c24", "%c8"), ["error view-bounds"]),
        (
            loop(
                COLUMNS + "%first = arith.cmpi eq, %i, %c0 : index\nscf.if %first { fill %v : !N }",
                "%c8",
                "%c4",
            ),
            [],
        ),
        (loop(COLUMNS + "%e = pto.tgetval ins(%v, %c0 : !N, index) outs : f32", "%c8", "%c4"), []),
        (COLUMNS.replace("%i", "%n") + "fill %v : !N", []),
        (
            "%m = pto.alloc_multi_tile : !M\n" + loop("%s = pto.multi_tile_get %m[%i] : !M -> !T"),
            ["error view-bounds"],
        ),
        (X + "pto.tsetval ins(%c256, %one : index, f32) outs(%x : !T)", ["error view-bounds"]),
    ],
)
def test_views_of_tiles(body, expected):
    assert drawn(body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (loop(WINDOW + LOAD, "%c32", "%c16"), []),
        (loop(WINDOW + LOAD, "%c40", "%c16"), ["error view-bounds"]),
        (loop(WINDOW + LOAD, "%n", "%c16"), []),
        (
            loop(
                WINDOW + f"%fits = arith.cmpi slt, %i, %c24 : index\nscf.if %fits {{ {LOAD} }}",
                "%c40",
                "%c16",
            ),
            [],
        ),
        (loop(WINDOW + f"scf.if %flag {{ {LOAD} }}", "%c40", "%c16"), ["error view-bounds"]),
        (
            loop(
                WINDOW + dynamic("t", "%n", "%c16") + "pto.tload ins(%w : !W) outs(%t : !D)", "%c40", "%c16"
            ),
            ["warning view-bounds"],
        ),
        ("%i = arith.subi %c0, %c1 : index\n" + WINDOW + LOAD, ["error view-bounds"]),
    ],
)
def test_windows(body, expected):
    assert drawn(VIEW + body) == expected


@pytest.mark.parametrize(("blocks", "expected"), [(None, []), (2, []), (3, ["error view-bounds"])])
def test_the_last_block_of_a_known_launch(blocks, expected):
    index = (
        "%b = pto.get_block_idx\n%k = arith.index_cast %b : i64 to index\n%i = arith.muli %k, %c16 : index\n"
    )
    assert drawn(VIEW + index + WINDOW + LOAD, blocks=blocks) == expected


ABS = "fill %x : !D\npto.tabs ins(%x : !D) outs(%y : !D)"
MISMATCH = ["warning valid-mismatch"]
REST = "%left = arith.subi %c40, %i : index\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (dynamic("x", "%c8", "%c16") + dynamic("y", "%c16", "%c16") + ABS, MISMATCH),
        (dynamic("x", "%c16", "%c16") + dynamic("y", "%c8", "%c16") + ABS, []),
        (dynamic("x", "%n", "%c16") + dynamic("y", "%c16", "%c16") + ABS, []),
        (dynamic("x", "%c8", "%c16") + dynamic("y", "%c0", "%c0") + ABS, []),
        (
            dynamic("x", "%c8", "%c8")
            + dynamic("y", "%c8", "%c8")
            + "pto.set_validshape %y, %c8, %c16 : !D\n"
            + ABS,
            MISMATCH,
        ),
        (loop(REST + dynamic("x", "%left", "%c16"), "%c40", "%c16"), ["error valid-extent"]),
        (
            loop(
                REST + "%rows = arith.minsi %left, %c16 : index\n" + dynamic("x", "%rows", "%c16"),
                "%c40",
                "%c16",
            ),
            [],
        ),
        (
            dynamic("x", "%c8", "%c8")
            + "%r = arith.addi %c16, %c1 : index\npto.set_validshape %x, %r, %c8 : !D",
            ["error valid-extent"],
        ),
        (
            dynamic("x", "%c8", "%c16") + "fill %x : !D\npto.tstore ins(%x : !D) outs(%gm : !W)",
            ["error store-window"],
        ),
        (
            "%h = pto.alloc_tile : !H\n"
            + loop("pto.textract ins(%out, %i, %c0 : !T, index, index) outs(%h : !H)", "%c24", "%c8"),
            MISMATCH,
        ),
    ],
)
def test_valid_shapes(body, expected):
    assert drawn(body) == expected


@pytest.mark.parametrize(("depth", "rows", "expected"), [("%c32", "%c16", []), ("%c16", "%c32", MISMATCH)])
def test_an_accumulator_may_be_larger_than_the_product(depth, rows, expected):
    body = (
        dynamic("a", rows, "%c32", "!A")
        + dynamic("b", depth, "%c32", "!B")
        + dynamic("d", "%c32", "%c32", "!C")
    )
    assert (
        drawn(body + "pto.tmatmul ins(%a, %b : !A, !B) outs(%d : !C)", ignore=["unwritten-tile"]) == expected
    )


@pytest.mark.parametrize(
    ("shape", "strides", "layout", "expected"),
    [
        ("%c16, %c16", "%c16, %c1", "dn", ["error view-layout"]),
        ("%c16, %c16", "%c32, %c2", "nd", ["warning view-layout"]),
        ("%c16, %c1", "%c1, %c16", "nd", []),
        ("%c16, %c16", "%n, %n", "nd", []),
    ],
)
def test_layouts(shape, strides, layout, expected):
    body = f"""%v = pto.make_tensor_view %p, shape = [{shape}], strides = [{strides}]
    {{layout = #pto.layout<{layout}>}} : !V"""
    assert drawn(body) == expected


TRANSPOSE = "pto.ttrans ins({}, {} : !T, !T) outs({} : !T)\n".format
IN_PLACE = ["warning unsafe-in-place"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            X + "fill %x : !T\n%y = pto.alloc_tile : !T\n" + TRANSPOSE("%out", "%x", "%y") + "use %x",
            CLOBBERED,
        ),
        (X + "%y = pto.alloc_tile : !T\n" + TRANSPOSE("%out", "%x", "%y") * 2 + "use %y", []),
        (X + "fill %x : !T\n" + TRANSPOSE("%x", "%x", "%out"), ["error unsafe-in-place"]),
        (XY + "fill %x : !T\npto.tabs ins(%x : !T) outs(%y : !T)", IN_PLACE),
        (XY + "fill %y : !T\npto.tabs ins(%y : !T) outs(%x : !T)", []),
    ],
)
def test_scratch_and_shifted_outputs(body, expected):
    assert drawn(body) == expected


@pytest.mark.parametrize(
    ("end", "step", "expected"),
    [("%n", "%c1", ["error misaligned-tile"]), ("%n", "%c8", []), ("%c1", "%c1", [])],
)
def test_an_offset_that_moves_with_a_loop_of_unknown_length(end, step, expected):
    part = "!pto.tile_buf<vec, 16x8xf32>"
    body = f"%v = pto.subview %out[%c0, %i] sizes [16, 8] : !T -> {part}\n"
    body += f"pto.tabs ins(%v : {part}) outs(%v : {part})"
    assert drawn(loop(body, end, step)) == expected


@pytest.mark.parametrize(
    ("made", "type", "code"),
    [
        (dynamic("x", "%i", "%c16"), "!D", "valid-extent"),
        (dynamic("x", "%c8", "%c16") + "pto.set_validshape %x, %i, %c16 : !D\n", "!D", "valid-extent"),
        ("%x = pto.subview %out[%i, %c0] sizes [8, 16] : !T -> !H\n", "!H", "view-bounds"),
        ("%m = pto.alloc_multi_tile : !M\n%x = pto.multi_tile_get %m[%i] : !M -> !T\n", "!T", "view-bounds"),
    ],
)
def test_a_tile_may_be_made_ahead_of_the_test_that_guards_its_use(made, type, code):
    guarded = f"%fits = arith.cmpi eq, %i, %c0 : index\nscf.if %fits {{ fill %x : {type} }}"
    assert drawn(loop(made + guarded, "%c40", "%c8")) == []
    assert drawn(loop(f"{made}fill %x : {type}", "%c40", "%c8")) == [f"error {code}"]
