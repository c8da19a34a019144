"""Transposition, padding, concatenation, gathers, scatters, sorting and generators."""

import numpy as np
import pytest
from executor.one_op import COLUMN, T, apply, blank, of, run_op, same
from executor.snippets import Tile, Window, failure, kernel

import ptodialect as pto

RAMP = of("i32", np.arange(32).reshape(4, 8))
PATTERNS = {
    "P0101": (0, 2),
    "P1010": (1, 2),
    "P0001": (0, 4),
    "P0010": (1, 4),
    "P0100": (2, 4),
    "P1000": (3, 4),
}
PATTERNS["P1111"] = (0, 1)


def test_ttrans():
    got = apply("ttrans", T(RAMP, valid=(3, 5)), blank("i32", 8, 8, -1, valid=(5, 3)))
    same(got, np.pad(RAMP[:3, :5].T, ((0, 3), (0, 5)), constant_values=-1))


@pytest.mark.parametrize(
    ("element", "pad", "value"),
    [("f32", 1, 0), ("f32", 2, np.inf), ("f16", 3, -np.inf), ("i16", 3, -32768), ("ui8", 2, 255)],
)
def test_tfillpad_fills_all_of_a_larger_tile(element, pad, value):
    got = apply(
        "tfillpad", T(of(element, RAMP), valid=(3, 5)), blank(element, 6, 64, 9, options=f"pad={pad}")
    )
    same(got, np.pad(RAMP[:3, :5].astype(float), ((0, 3), (0, 59)), constant_values=value))


def test_concatenation():
    got = apply("tconcat", T(RAMP, valid=(4, 3)), T(-RAMP, valid=(4, 5)), blank("i32", 4, 8))
    same(got, np.hstack([RAMP[:, :3], -RAMP[:, :5]]))
    lengths = [of("i32", [[4 * n] for n in column]) for column in ([2, 0, 6, 8], [1, 3, 6, 1])]
    got = apply("tconcatidx", RAMP, -RAMP, *lengths, blank("i32", 4, 8, 99))
    assert got.tolist() == [
        [0, 1, 0, 99, 99, 99, 99, 99],
        [-8, -9, -10, 99, 99, 99, 99, 99],
        [16, 17, 18, 19, 20, 21, -16, -17],
        list(range(24, 32)),
    ]


@pytest.mark.parametrize("axis", ["row", "col"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_mask_patterns(pattern, axis):
    ramp = of("i32", np.arange(256).reshape(8, 32))
    start, step = PATTERNS[pattern]
    places = np.s_[:, start::step] if axis == "row" else np.s_[start::step]
    text = f'ins({{0}}, {{{{maskPattern = #pto.mask_pattern<{pattern}>}}}} : {{t0}}, "{axis}")'
    text += " outs({1} : {t1})"
    same(run_op(f"pto.tgather {text}", ramp, 0 * ramp[places])[1], ramp[places])
    want = 0 * ramp
    want[places] = ramp[places]
    same(run_op(f"pto.tscatter {text}", ramp[places], blank("i32", 8, 32, 9))[1], want)


def test_indices_count_through_the_whole_tile():
    same(apply("tgather", 10 * RAMP, of("i32", [31, 0, 9, 9] * 2), blank("i32", 1, 8)), [310, 0, 90, 90] * 2)
    got = apply("tscatter", of("i32", [1, 2, 3, 4] * 2), of("i32", [31, 0, 9, 9] * 2), blank("i32", 4, 8, 7))
    assert {at: value for at, value in enumerate(got.flat) if value} == {31: 1, 0: 2, 9: 4}


@pytest.mark.parametrize("index", [32, -1])
@pytest.mark.parametrize("name", ["tgather", "tscatter"])
def test_an_index_beyond_the_tile_is_an_error(name, index):
    indices = RAMP.copy()
    indices[1, 2] = index
    (found,) = failure(name, RAMP, indices, RAMP, call=apply)
    assert found.code == "out-of-bounds" and f"(1, 2) is {index}" in found.message


def test_tgather_lists_the_places_that_compare():
    src, how = (
        of("f32", [[1, 5, 2, 7, 0, 0, 0, 9], [0, 0, 6, 0, 0, 0, 0, 0]]),
        "cmpMode = #pto<cmp gt>, offset = 100 : i32",
    )
    outs = blank("i32", 2, 8, -1), blank("i32", 2, 8)
    places, counts = apply("tgather", src, ("f32", 4), blank("ui8", 2, 32), *outs, outs=2, attributes=how)
    same(places[:, :4], [[101, 103, 107, -1], [110, -1, -1, -1]])
    same(counts[0, :2], [3, 1])


def test_tgatherb_fetches_blocks():
    same(apply("tgatherb", RAMP, of("ui32", [96, 32] * 4), blank("i32", 1, 16)), [*RAMP[3], *RAMP[1]])
    assert (
        failure("tgatherb", RAMP, of("ui32", [128] * 8), blank("i32", 1, 8), call=apply)[0].code
        == "out-of-bounds"
    )


def exchange(name, tile, indices, attributes, options=None):
    """Run mgather or mscatter on a table that other data follows. Returns the tile and the table."""
    memory = np.vstack([RAMP, np.full_like(RAMP, -5)])
    data, idx, table = (
        Tile(8, 8, "i32", valid=tile.shape),
        Tile(8, 8, "i32", valid=indices.shape, options=options),
        Window("%m", 4, 8, "i32"),
    )
    first, last = (table, data) if name == "mgather" else (data, table)
    text = f"pto.{name} ins({first.name}, {idx.name} : {first.type}, {idx.type})"
    text += f" outs({last.name} : {last.type}) {attributes}"
    steps = data, idx, table, data.load("%t"), idx.load("%x"), text, data.store("%t")
    pto.run(kernel("m:*i32 t:*i32 x:*i32", *steps, arch="a5"), "k", [memory, tile, indices], sanitize=True)
    same(memory[4:], -5)
    return tile, memory[:4]


@pytest.mark.parametrize(
    ("mode", "rows", "elements"), [("clamp", [2, 3, 3], [9, 31, 31]), ("wrap", [2, 1, 3], [9, 1, 31])]
)
def test_mgather_remaps_indices(mode, rows, elements):
    how = "{{coalesce = #pto<coalesce {}>, gatherOob = #pto<gather_oob " + mode + ">}}"
    same(exchange("mgather", 0 * RAMP[:3], of("i32", [2, 5, -1]), how.format("row"))[0], RAMP[rows])
    same(
        exchange("mgather", 0 * RAMP[:3], of("i32", [2, 5, -1]).T.copy(), how.format("row"), COLUMN)[0],
        RAMP[rows],
    )
    same(exchange("mgather", of("i32", [0] * 3), of("i32", [9, 33, -1]), how.format("elem"))[0], elements)


def test_mgather_beyond_the_table_gives_zeros_or_fails():
    how = "{coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob zero>}"
    same(exchange("mgather", RAMP[:2].copy(), of("i32", [4, 1]), how)[0], [[0] * 8, RAMP[1]])
    (found,) = failure(
        "mgather", RAMP[:2].copy(), of("i32", [4, 1]), "{coalesce = #pto<coalesce row>}", call=exchange
    )
    assert found.code == "out-of-bounds" and "row 0 is 4" in found.message


@pytest.mark.parametrize(("combine", "value"), [("none", 3), ("add", 32), ("max", 20), ("min", 3)])
def test_mscatter_combines_and_skips(combine, value):
    how = f"{{coalesce = #pto<coalesce elem>, scatterAtomicOp = #pto<scatter_atomic_op {combine}>, "
    how += "scatterOob = #pto<scatter_oob skip>}"
    want = RAMP.copy()
    want[1, 1] = value
    same(exchange("mscatter", of("i32", [20, 3, 77]), of("i32", [9, 9, 32]), how)[1], want)


def test_mscatter_stores_rows_unless_it_is_told_otherwise():
    column = of("i32", [[3], [0]])
    want = [-RAMP[1], *RAMP[1:3], -RAMP[0]]
    same(exchange("mscatter", -RAMP[:2], column, "{coalesce = #pto<coalesce row>}", COLUMN)[1], want)
    same(exchange("mscatter", -RAMP[:1], of("i32", [[3]]), "")[1], [*RAMP[:3], -RAMP[0]])


def pairs(element, values, indices):
    """A sorted tile's elements."""
    low = of(element, values).view(f"u{of(element, 0).itemsize}")
    return (of("ui64", indices) << 32 | low).view(of(element, 0).dtype)


def same_bits(got, want):
    assert got.tobytes() == want.tobytes()


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_tsort32_sorts_each_run_and_gives_a_tie_to_the_smaller_index(element):
    values, indices = (
        [n * 7 % 5 - 2 for n in range(40)],
        [0x7FFFFFFF - n for n in range(20)] + list(range(20)),
    )
    runs = [list(zip(values, indices, strict=True))[start : start + 32] for start in (0, 32)]
    ordered = [pair for run in runs for pair in sorted(run, key=lambda pair: (-pair[0], pair[1]))]
    want = np.tile(pairs(element, *zip(*ordered, strict=True)), (2, 1))
    src = of(element, [values] * 2)
    same_bits(apply("tsort32", src, of("ui32", indices), src, np.zeros_like(want)), want)


def merged(lists, stop_early=False):
    """The merge of the ISA manual, a pair at a time."""
    lists, result = [list(each) for each in lists], []
    while (all if stop_early else any)(lists):
        result.append(max(filter(None, lists), key=lambda each: each[0][0]).pop(0))
    return result


@pytest.mark.parametrize("is_sorted", [True, False])
def test_tmrgsort_merges_each_four_runs(is_sorted):
    values = np.random.default_rng(1).integers(0, 20, (8, 32))
    values = -np.sort(-values) if is_sorted else values
    runs = [[(value, 32 * n + at) for at, value in enumerate(run)] for n, run in enumerate(values)]
    want = pairs("f32", *zip(*merged(runs[:4]), *merged(runs[4:]), strict=True))
    same_bits(
        apply("tmrgsort", pairs("f32", values.ravel(), range(256)), ("i32", 64), np.zeros_like(want)), want
    )


@pytest.mark.parametrize(("exhausted", "room"), [("false", 9), ("false", 4), ("true", 9)])
def test_tmrgsort_merges_several_lists(exhausted, room):
    lists = [[(9, 0), (5, 1), (1, 2)], [(8, 3), (5, 4)], [(7, 5), (5, 6), (2, 7), (0, 8)]]
    text = (
        "%n = arith.constant dense<0> : vector<4xi16>\n"
        "pto.tmrgsort ins({0}, {1}, {2}, {3} {{exhausted = " + exhausted + "}} : {t0}, {t1}, {t2}, {t3}) "
        "outs({4}, %n : {t4}, vector<4xi16>)"
    )
    sources = [pairs("f16", *zip(*each, strict=True)) for each in lists]
    got = run_op(text, *sources, blank("f16", 1, 192), blank("f16", 1, 4 * room))[4]
    want = (merged(lists, exhausted == "true") + [(0, 0)] * room)[:room]
    same_bits(got, pairs("f16", *zip(*want, strict=True)))


def test_tci():
    same(apply("tci", ("i16", 32766), blank("i16", 1, 4)), [32766, 32767, -32768, -32767])
    same(
        apply("tci", ("i32", 1), blank("i32", 2, 4), attributes="descending = true"),
        [[1, 0, -1, -2], [0] * 4],
    )


@pytest.mark.parametrize("diagonal", [-2, 0, 3])
def test_ttri(diagonal):
    for upper, triangle in enumerate((np.tril, np.triu)):
        got = apply(
            "ttri",
            ("i32", diagonal),
            blank("f16", 4, 16, 9),
            attributes=f"upperOrLower = {upper} : i32",
            inside=True,
        )
        same(got, triangle(np.ones((4, 16)), diagonal))


def trandom(words, rows, cols, rounds=10):
    scalars = [("i32", word) for word in words]
    return apply(
        "trandom", *scalars, blank("ui32", rows, cols), attributes=f"rounds = {rounds} : i32", inside=True
    )


def test_trandom_gives_the_published_answers_of_philox():
    same(trandom([0] * 6, 1, 4), [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
    same(trandom([0] * 6, 1, 4, rounds=7), [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48])
    # The second counter carries through all four words, to zero.
    want = [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD, *trandom([-1, -1, 0, 0, 0, 0], 1, 4)[0]]
    same(trandom([-1] * 6, 1, 8), want)


def test_trandom_goes_on_from_row_to_row():
    same(trandom([1, 2, 3, 4, 5, 6], 2, 256).reshape(1, -1), trandom([1, 2, 3, 4, 5, 6], 1, 512))


@pytest.mark.parametrize(
    ("element", "attributes", "idx", "counted"),
    [
        ("ui16", "byte = 1 : i32", [[3]], [3, 3, 4, 3]),
        ("ui16", "byte = 0 : i32", [[3]], [4, 9, 4]),
        ("ui16", "isMSB = false", [[3]], [4, 9, 4]),
        ("ui32", "byte = 3 : i32", [[0] * 4], [1, 1, 1, 255]),
        ("ui32", "byte = 1 : i32", [[1] * 4, [2] * 4], [3, 3, 4]),
        ("ui32", "byte = 0 : i32", [[1] * 4, [2] * 4, [3] * 4], [4, 9]),
    ],
)
def test_thistogram_counts_cumulatively_under_a_prefix(element, attributes, idx, counted):
    src = T(of(element, [[0x01020304, 0x01020309, 0x01020404, 0xFF020304]] * 64))
    prefix = T(of("ui8", idx * 64), options=COLUMN) if element == "ui16" else of("ui8", idx)
    got = apply("thistogram", src, prefix, blank("ui32", 64, 256), attributes=attributes)
    same(got, [sum(byte <= bin for byte in counted) for bin in range(256)])
