"""Rules of moves and tile views that ptoas relaxed after 0.60."""

import numpy as np
import pytest
from executor.snippets import Tile, failure, function, op
from executor.test_scale_layouts import E8M0, NN, ZZ, data, product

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
