"""Views of MX scales: their rules, and where a load finds each scale."""

import numpy as np
import pytest
from executor.one_op import of
from executor.snippets import NZ, ZN, Tile, failure, flag, function, op

import ptodialect as pto
from ptodialect.fuzz import difference

E8M0 = "!pto.f8E8M0"
ZZ, NN = "slayout=row_major, fractal=32", "blayout=col_major, slayout=col_major, fractal=32"
UNBOXED = ("mx_a_nd", "mx_a_dn", "mx_b_nd", "mx_b_dn")


def in_memory(layout, by_line):
    """The library's order, for scales given with a row for each line."""
    lines, groups = by_line.shape
    if layout in ("mx_a_zz", "mx_b_nn"):
        by_line = by_line.reshape(lines // 16, 16, groups // 2, 2).swapaxes(1, 2)
    elif layout in ("mx_a_dn", "mx_b_nd"):
        by_line = by_line.reshape(lines, groups // 2, 2).swapaxes(0, 1)
    return of(E8M0, by_line.ravel())


def listed(numbers):
    return ", ".join(n if isinstance(n, str) else f"%c{n}" for n in numbers)


def view(layout, shape, strides=None, element=E8M0, name="s"):
    strides = strides or ((1, shape[0]) if layout.endswith("dn") else (shape[1], 1))
    type = f"!pto.tensor_view<{'?x' * len(shape)}{element}>"
    return f"""%{name}_all = pto.make_tensor_view %{name}, shape = [{listed(shape)}], strides = [{listed(strides)}]
        {{layout = #pto.layout<{layout}>}} : {type}"""  # noqa: E501


def window(at, size, name="s"):
    type = f"!pto.partition_tensor_view<{size[0]}x{size[1]}x{E8M0}>"
    cut = f"offsets = [{listed(at)}], sizes = [{listed(size)}] : !pto.tensor_view<?x?x{E8M0}> -> {type}"
    return f"%{name}_part = pto.partition_view %{name}_all, {cut}", f"%{name}_part : {type}"


def load(layout, shape, at, tile, name="s"):
    cut, part = window(at, tile.valid, name)
    return f"{view(layout, shape, name=name)}\n{cut}\n{tile}pto.tload ins({part}) outs({tile.name} : {tile.type})"  # noqa: E501


def product(left, right, line=0, group=0, ptoas=None, extracts=False, reshapes=False):
    """32x128 times 128x32, with scales from (line, group) on of tensors with 48 lines of 8 groups."""
    steps, factors = [], []
    for name, layout, turn, space, options in (("a", left, 1, "left", ZZ), ("b", right, -1, "right", NN)):
        staged = Tile(*(32, 128)[::turn], "f8E4M3FN", "mat")
        factor = Tile(*staged.valid, "f8E4M3FN", space, options=NZ if turn == 1 else ZN)
        scales = Tile(*(32, 4)[::turn], E8M0, "scaling", options=options)
        held = Tile(*((48, 8) if extracts else (32, 4))[::turn], E8M0, "mat", options=options)
        at = (line, group)[::turn]
        steps += [staged, factor, scales, staged.load(f"%{name}"), op("tmov", staged, factor)]
        if reshapes and turn == -1:
            loaded = Tile(32, 4, E8M0, "mat", options=ZZ)
            steps += [load("mx_a_nd", (48, 8), at[::-1], loaded, "bs")]
            steps += [f"{held.name} = pto.treshape {loaded.name} : {loaded.type} -> {held.type}"]
        else:
            steps += [load(layout, (48, 8)[::turn], (0, 0) if extracts else at, held, f"{name}s")]
        steps += [op("tget_scale_addr", factor, scales)]
        steps += [
            op("textract", held, *listed(at).split(", "), scales) if extracts else op("tmov", held, scales)
        ]
        factors += [factor, scales]
    acc = Tile(32, 32, "f32", "acc")
    steps += [acc, op("tmatmul.mx", *factors, acc), acc.store("%out")]
    synced = "\npto.barrier <PIPE_ALL>\n".join(map(str, steps))
    parameters = f"a:*f8E4M3FN as:*{E8M0} b:*f8E4M3FN bs:*{E8M0} out:*f32"
    text = function(parameters + " cn:index" * (group == "%cn"), synced)
    return pto.parse(text, arch="a5", ptoas=ptoas)


def data(left, right, line=0, group=0):
    random = np.random.default_rng(0)
    a, b = random.integers(-4, 5, (32, 128)), random.integers(-4, 5, (128, 32))
    scales = 2.0 ** random.integers(-2, 3, (2, 48, 8))
    of_a, of_b = scales[:, line : line + 32, group : group + 4].repeat(32, axis=2)
    args = [of("f8E4M3FN", a), in_memory(left, scales[0]), of("f8E4M3FN", b), in_memory(right, scales[1])]
    return [*args, np.zeros((32, 32), np.float32)], (a * of_a) @ (b * of_b.T)


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize(
    ("left", "right", "line", "group", "ptoas"),
    [
        ("mx_a_nd", "mx_b_dn", 0, 0, None),
        ("mx_a_nd", "mx_b_dn", 5, 2, None),
        ("mx_a_dn", "mx_b_nd", 0, 4, None),
        ("mx_a_nd", "mx_b_nn", 16, 2, None),
        ("mx_a_zz", "mx_b_nn", 16, 4, "0.74"),
    ],
)
def test_a_product_takes_its_scales_from_a_window(left, right, line, group, ptoas, sanitize):
    module, (args, want) = product(left, right, line, group, ptoas), data(left, right, line, group)
    assert pto.verify(module) == []
    pto.run(module, "k", args, sanitize=sanitize)
    np.testing.assert_array_equal(args[-1], want)


def test_a_window_of_boxes_asks_for_the_version():
    args, _ = data("mx_a_zz", "mx_b_nn")
    with pytest.warns(RuntimeWarning, match="since 0.74 ptoas cuts them"):
        pto.run(product("mx_a_zz", "mx_b_nn"), "k", args)


def test_a_window_of_pairs_starts_at_the_first_line():
    module = product("mx_a_dn", "mx_b_dn", line=16)
    assert [each.severity for each in pto.verify(module)] == ["warning"]
    assert (
        "mx_a_dn at [16, 0] is not modelled" in failure(module, "k", data("mx_a_dn", "mx_b_dn")[0])[0].message
    )


def found(*body, ptoas=None, arch="a5", element=E8M0):
    return pto.verify(pto.parse(function(f"s:*{element} n:index m:index", *body), arch=arch, ptoas=ptoas))


@pytest.mark.parametrize("in_type", [False, True])
@pytest.mark.parametrize("layout", UNBOXED)
def test_a_layout_is_read_for_the_versions_that_have_it(layout, in_type):
    text = view(layout, ("%n", "%m"))
    if in_type:
        text = text.replace(f"{{layout = #pto.layout<{layout}>}}", "")[:-1] + f", #pto.layout<{layout}>>"
    assert found(text) == found(text, ptoas="0.74") == []
    assert [(each.severity, each.code) for each in found(text, ptoas="0.60")] == [("error", "ptoas-version")]
    module = pto.parse(function(f"s:*{E8M0} n:index m:index", text), arch="a5")
    copies = [pto.parse(pto.to_mlir(module, generic)) for generic in (False, True)]
    assert [difference(module, c) for c in (*copies, pto.from_python(pto.to_python(module)))] == [None] * 3


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (view("mx_a_nd", (16, 2)), {"arch": "a3"}, "A5"),
        (view("mx_a_nd", (1, 16, 2), (32, 2, 1)), {}, "rank"),
        (view("mx_a_nd", (16, 2), element="i8"), {"element": "i8"}, "f8E8M0"),
        (view("mx_a_nd", (16, 3)), {}, "multiple of 2"),
        (view("mx_b_nd", (3, 16)), {}, "multiple of 2"),
        (view("mx_a_nd", (16, 2), (4, 1)), {}, "equal to shape[1] (2)"),
        (view("mx_b_dn", ("%n", 16), (1, "%m")), {}, "strides[1] must be"),
        (load("mx_b_nd", (16, 2), (0, 0), Tile(16, 2, E8M0, "mat", options=ZZ)), {}, "NN"),
        (load("mx_a_nd", (16, 32), (0, 0), Tile(16, 32, E8M0)), {}, "mat"),
        (load("mx_a_nd", (16, 4), (0, 0), Tile(16, 4, E8M0, "mat", valid=(16, 3), options=ZZ)), {}, "of 2"),
    ],
)
def test_what_is_not_a_matrix_of_scales_is_refused(body, options, words):
    assert words in next(each for each in found(body, **options) if each.severity == "error").message


@pytest.mark.parametrize(
    ("body", "element", "is_dropped"),
    [
        (view("mx_a_zz", (1, 1, 2, 16, 2), (64, 64, 32, 2, 1)), E8M0, True),
        (view("mx_b_nn", (2, 16), (1, 2)), E8M0, True),
        (f"{view('mx_a_zz', (32, 4))}\n{window((8, 0), (16, 2))[0]}", E8M0, True),
        (f"{view('mx_b_nn', (4, 32))}\n{window((1, 0), (2, 16))[0]}", E8M0, True),
        (f"{view('mx_b_nn', (4, 32))}\n{window((2, 16), (2, 16))[0]}", E8M0, False),
        (view("nz", (1, 2, 2, 16, 16), (1024, 512, 256, 16, 1), "f16"), "f16", False),
        (view("nz", (1, 2, "%n", 16, 16), ("%m", "%m", 256, 16, 1), "f16"), "f16", False),
        (view("nz", (1, 2, 2, 16, 8), (512, 256, 128, 8, 1), "f16"), "f16", True),
        (view("nz", (1, 2, 2, 16, 16), (1024, 256, 256, 16, 1), "f16"), "f16", True),
    ],
)
def test_newer_versions_hold_a_view_to_its_boxes(body, element, is_dropped):
    def severities(ptoas):
        diagnostics = found(body, ptoas=ptoas, element=element)
        return [each.severity for each in diagnostics if each.code == "ptoas-version"]

    assert severities(None) == []
    assert (severities("0.74"), severities("0.77")) == (["warning"] * is_dropped, ["error"] * is_dropped)


@pytest.mark.parametrize("at", (0, 96, 128, 160, 256, 288))
@pytest.mark.parametrize(
    ("layout", "line", "ptoas"),
    [
        ("mx_a_zz", 16, "0.60"),
        ("mx_a_zz", 16, "0.74"),
        ("mx_b_nn", 16, "0.74"),
        ("mx_a_dn", 0, "0.74"),
        ("mx_b_nd", 0, "0.74"),
    ],
)
def test_a_store_races_with_the_bytes_that_a_window_loads(layout, line, ptoas, at):
    turn, options = (1, ZZ) if "_a_" in layout else (-1, NN)
    row, held = Tile(1, 32, E8M0), Tile(*(32, 4)[::turn], E8M0, "mat", options=options)
    body = [row, row.load("%x"), flag("MTE2", "MTE3"), row.store("%s", at=at)]
    body += [load(layout, (48, 8)[::turn], (line, 2)[::turn], held), "pto.barrier <PIPE_ALL>"]
    module = pto.parse(function(f"x:*{E8M0} s:*{E8M0}", *body), arch="a5", ptoas=ptoas)
    inside = np.ones((48, 8))
    inside[line : line + 32, 2:6] = 2
    loaded = np.flatnonzero(in_memory(layout, inside).astype(float) == 2)
    if ptoas == "0.60":
        loaded = line * 8 + 2 + np.arange(128)
    races = any(at <= byte < at + 32 for byte in loaded)
    assert [each.code for each in pto.verify(module) if each.severity == "error"] == ["pipe-race"] * races
    args = [of(E8M0, np.ones(32)), of(E8M0, np.ones(384))]
    if races:
        assert failure(module, "k", args, sanitize=True)[0].code == "pipe-race"
    else:
        pto.run(module, "k", args, sanitize=True)


@pytest.mark.parametrize(("ptoas", "is_unchecked"), [("0.60", False), ("0.74", True)])
def test_a_window_of_a_view_from_elsewhere_is_said_to_be_unchecked(ptoas, is_unchecked):
    text = """
    !w = !pto.partition_tensor_view<16x2x!pto.f8E8M0>
    !t = !pto.tile_buf<mat, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>
    func.func @k(%w: !w) {
      %t = pto.alloc_tile : !t
      pto.tload ins(%w : !w) outs(%t : !t)
      return
    }"""
    codes = [each.code for each in pto.verify(pto.parse(text, arch="a5", ptoas=ptoas))]
    assert codes == ["not-checked"] * is_unchecked
