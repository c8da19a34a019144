"""Rules of moves, tile views and pipes that ptoas changed after 0.60."""

import numpy as np
import pytest
from executor.snippets import LANE, Tile, failure, flag, function, op
from executor.test_pipes import PAIR, arguments, check_product, pair, times_b
from executor.test_scale_layouts import E8M0, NN, ZZ, data, load, product

import ptodialect as pto

FP4 = "!pto.f4E2M1x2"


def scales(rows, cols, space="mat", options=ZZ, **more):
    return Tile(rows, cols, E8M0, space, options=options, **more)


def extract(src, row, col, dst):
    return f"{src}{dst}{op('textract', src, f'%c{row}', f'%c{col}', dst)}"


def reshape(src, result):
    return f"{src}{result.name} = pto.treshape {src.name} : {src.type} -> {result.type}\n"


def found(body, ptoas=None, arch="a5"):
    return pto.verify(pto.parse(function("", body), arch=arch, ptoas=ptoas), "ops")


SHORT = {"options": f"{ZZ}, compact=1", "valid": (16, 2)}


@pytest.mark.parametrize(
    ("body", "version"),
    [
        (extract(scales(32, 8), 16, 2, scales(16, 4, "scaling")), "0.77"),
        (extract(scales(8, 32, options=NN), 2, 16, scales(4, 16, "scaling", NN)), "0.77"),
        (extract(scales(32, 8), 16, 6, scales(32, 4, "scaling", **SHORT)), "0.77"),
        (extract(scales(1, 32), 0, 0, scales(1, 64, "scaling", valid=(1, 4))), "0.77"),
        (reshape(scales(32, 4), scales(4, 32, options=NN)), "0.77"),
        (reshape(Tile(16, 32, FP4), Tile(16, 32, FP4, valid=(8, 32))), "0.72"),
    ],
)
def test_a_form_is_taken_from_its_version_on(body, version):
    (refusal,) = found(body)
    assert refusal.severity == "error" and f"by {version}, ptoas takes" in refusal.notes[0].message
    assert {each.severity for each in found(body, "0.70")} == {"warning"}
    assert found(body, version) == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (extract(scales(32, 8), 8, 0, scales(16, 4, "scaling")), "multiple of 16"),
        (extract(scales(8, 32, options=NN), 1, 0, scales(4, 16, "scaling", NN)), "multiple of 2"),
        (extract(scales(32, 32), 0, 0, scales(16, 16, "scaling", NN)), "layout"),
        (extract(scales(32, 8), 16, 6, scales(32, 4, "scaling", valid=(16, 2))), "src's row count"),
        (extract(scales(32, 8), 16, 8, scales(32, 4, "scaling", **SHORT)), "src's column count"),
        (extract(scales(1, 64), 0, 32, scales(1, 32, "scaling")), "index_col"),
        (extract(scales(32, 32, "vec", ""), 0, 0, scales(16, 32, "vec", "")), "element type"),
        (reshape(scales(32, 4), scales(16, 8)), "NN"),
        (reshape(scales(32, 4), scales(8, 16, options=NN)), "row count"),
        (reshape(Tile(16, 32, FP4), Tile(8, 64, FP4)), "shape"),
        (reshape(Tile(16, 32, FP4), Tile(16, 32, "ui8")), "element type"),
        (reshape(Tile(16, 32, "ui8"), Tile(16, 32, FP4)), "element type"),
    ],
)
def test_what_no_version_takes(body, words):
    (refusal,) = found(body, "0.77")
    assert refusal.severity == "error" and words in refusal.message


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_product_takes_extracted_scales(sanitize):
    form = ("mx_a_zz", "mx_b_dn", 16, 2)
    module, (args, want) = product(*form, "0.77", extracts=True), data(*form)
    assert [each for each in pto.verify(module) if "addptr" not in each.message] == []
    pto.run(module, "k", args, sanitize=sanitize)
    np.testing.assert_array_equal(args[-1], want)


def test_scales_are_not_extracted_from_inside_a_box():
    module = product("mx_a_zz", "mx_b_dn", 16, "%cn", "0.77", extracts=True)
    args, _ = data("mx_a_zz", "mx_b_dn")
    assert "(16, 1) is inside one" in failure(module, "k", [*args, 1])[0].message


@pytest.mark.parametrize(("address", "codes"), [(256, []), (0, ["pipe-race"])])
def test_an_extract_of_compact_scales_reads_nothing_past_its_source(address, codes):
    source, refilled = scales(32, 8, addr=0), scales(32, 8, addr=address)
    short = scales(32, 4, "scaling", addr=0, **SHORT)
    body = load("mx_a_zz", (32, 8), (0, 0), source), flag("MTE2", "MTE1"), short
    body += op("textract", source, "%c16", "%c6", short), load("mx_a_zz", (32, 8), (0, 0), refilled, "x")
    module = pto.parse(function(f"s:*{E8M0} x:*{E8M0}", *body), arch="a5", ptoas="0.77")
    assert [each.code for each in pto.verify(module)] == codes


def test_reshaped_scales_are_those_of_the_other_factor():
    form = ("mx_a_nd", "mx_b_dn", 0, 0)
    module, (args, want) = product(*form, "0.77", reshapes=True), data(*form)
    assert [each for each in pto.verify(module) if "addptr" not in each.message] == []
    pto.run(module, "k", args, sanitize=True)
    np.testing.assert_array_equal(args[-1], want)


def test_reshaped_fp4_keeps_its_bytes():
    tile, part = Tile(16, 32, FP4), Tile(16, 32, FP4, valid=(8, 32))
    body = reshape(tile, part) + tile.load("%x") + part.store("%y")
    x, y = np.arange(512).astype(np.uint8), np.zeros(256, np.uint8)
    pto.run(pto.parse(function(f"x:*{FP4} y:*{FP4}", body), arch="a5", ptoas="0.72"), "k", [x, y])
    assert y.tolist() == list(range(256))


@pytest.mark.parametrize(
    "text",
    [
        function("w:*i8", "%s = pto.comm.build_urma_session(%w : !pto.ptr<i8>) -> !pto.async_session<urma>"),
        function("s:!pto.async_session<urma>"),
    ],
)
def test_gathering_puts_are_known_and_not_yet_read(text):
    assert "not yet read" in failure(text, call=pto.parse)[0].message


SLOT = "!pto.tensor_view<16x32xf32>"
RING = f"%slot = pto.make_tensor_view %ring, shape = [%c16, %c32], strides = [%c32, %c1] : {SLOT}"
TO_CUBE = f"gm_slot_tensor = %slot : {SLOT}, v2c_consumer_buf = %i65536 : i32"
BOTH = f"{TO_CUBE}, c2v_consumer_buf = %i0 : i32"
BUFFER = BOTH.replace(f"gm_slot_tensor = %slot : {SLOT}", "gm_slot_buffer = %ring : !pto.ptr<f32>")
PART, WHOLE, ACC = (
    Tile(8, 16, valid=(7, 16)),
    Tile(16, 16, space="mat", valid=(15, 16)),
    Tile(16, 32, space="acc", valid=(15, 32)),
)


def numbered(kind, way, buffers, *body):
    opening = (
        f"pto.{'aic' if kind == 'cube' else 'aiv'}_initialize_pipe {{dir_mask = {way}, slot_size = 2048}}"
    )
    return function("ring:*f32", RING, f"{opening}({buffers})", *body, kind=kind)


def handled(kind, way, step, tile, split):
    peer = ", %i0 : i32" * (way == 3)
    return function(
        "ring:*f32",
        f"%pipe = pto.initialize_l2g2l_pipe {{dir_mask = {way}, slot_size = 2048, slot_num = 4}}"
        f"(%ring : !pto.ptr<f32>, %i0 : i32{peer}) -> !pto.pipe",
        f"{tile}pto.{step}({tile.name}, %pipe : {tile.type}, !pto.pipe) {{split = {split}}}",
        kind=kind,
    )


def push(to, tile, split):
    return f"{tile}pto.tpush_to_{to}({tile.name} : {tile.type}) {{split = {split}}}"


def pop(tile, split):
    return f"{tile.name} = pto.tpop_from_aiv {{split = {split}}} -> {tile.type}"


def severities(text, ptoas, arch="a3"):
    return {each.severity for each in pto.verify(pto.parse(text, arch=arch, ptoas=ptoas), "ops")}


@pytest.mark.parametrize(
    ("text", "is_for_a5"),
    [
        (numbered("cube", 2, TO_CUBE), False),
        (numbered("vector", 3, BOTH), False),
        (numbered("cube", 3, BUFFER, push("aiv", ACC, 3)), False),
        (numbered("vector", 2, BUFFER, push("aic", PART, 3)), False),
        (numbered("cube", 2, BUFFER, pop(WHOLE, 3)), False),
        (handled("cube", 3, "tpush", ACC, 3), True),
        (handled("vector", 2, "tpush", PART, 3), False),
        (handled("cube", 3, "tpop", WHOLE, 3), False),
        (handled("vector", 2, "tpush", PART, 1), True),
    ],
)
def test_pipes_carry_more_from_064(text, is_for_a5):
    assert [severities(text, ptoas) for ptoas in (None, "0.62", "0.64")] == [{"error"}, {"warning"}, set()]
    assert severities(text, "0.64", "a5") == (set() if is_for_a5 else {"error"})


@pytest.mark.parametrize(
    "text",
    [
        numbered("cube", 1, TO_CUBE),
        numbered("cube", 2, BOTH),
        numbered("cube", 3, TO_CUBE),
        handled("vector", 1, "tpush", PART, 3),
        handled("cube", 1, "tpush", ACC, 1),
    ],
)
def test_a_pipe_needs_the_buffers_and_the_split_of_its_direction(text):
    assert severities(text, "0.77") == {"error"}


@pytest.mark.parametrize(
    "text", [numbered("cube", 2, BUFFER, pop(WHOLE, 1)), handled("cube", 2, "tpop", WHOLE, 1)]
)
def test_the_cube_core_pops_an_odd_extent_with_an_odd_split_from_064(text):
    assert [severities(text, ptoas) for ptoas in (None, "0.62", "0.64")] == [set(), {"warning"}, {"error"}]


def to_cube(way, buffers, split):
    half, a = Tile(8, 16), Tile(16, 16, space="mat", valid=(16 - (split == 3), 16))
    vector = [LANE, "%at = arith.muli %lane, %c128 : index", half, half.load("%a", at="%at")]
    vector += [f"pto.tpush_to_aic({half.name} : {half.type}) {{split = {split}}}"]
    text, acc = times_b(a, a.valid[0])
    cube = [pop(a, split), *text, f"pto.tfree_from_aiv {{split = {split}}}", acc.store("%out")]
    return pto.parse(str(pair(cube, vector, way=way, ring=(RING, buffers))), ptoas="0.64")


@pytest.mark.parametrize(("way", "buffers"), [(2, TO_CUBE), (3, BOTH)])
def test_tiles_reach_the_cube_core_through_a_slot_tensor(way, buffers):
    module = to_cube(way, buffers, 1)
    assert [each for each in pto.verify(module) if each.severity == "error"] == []
    check_product(module)


def test_an_odd_split_to_the_cube_core_is_doubted_and_not_run():
    module = to_cube(2, TO_CUBE, 3)
    assert [each.code for each in pto.verify(module) if "split" in each.message] == ["library-demand"]
    assert "an odd split is modelled only" in failure(module, PAIR, arguments())[0].message


@pytest.mark.parametrize(
    ("address", "claim", "holds"),
    [
        ("%a64", "32 : i64", True),
        ("%n", "512 : i32", True),
        ("%a48", "32 : i64", False),
        ("%n", "24 : i64", False),
        ("%n", "0 : i64", False),
        ("%n", '"32"', False),
        ("%p", "32 : i64", False),
    ],
)
def test_a_claimed_alignment_must_be_possible(address, claim, holds):
    source = "!pto.ptr<i8>" if address == "%p" else "i64"
    cast = f"%x = pto.castptr {address} {{pto.alignment = {claim}}} : {source} -> !pto.ptr<f32>"
    text = function("n:i64 p:*i8", cast)
    assert (severities(text, None), severities(text, "0.77")) == (set(), set() if holds else {"error"})
