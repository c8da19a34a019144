"""Each op on registers gives the values of its specification, in a step and in a batch."""

import numpy as np
import pytest
from executor.snippets import failure
from executor.vector_scope import Lanes, apply, run

INF, NAN = np.inf, np.nan
ALL8, ALL16, ALL32 = (Lanes(f"M{bits}", 1) for bits in (8, 16, 32))
BUT_THIRD = Lanes("M32", [1, 1, 0, 1])
RAMP = np.arange(256)


def f32(*values):
    return Lanes("f32", values)


def f16(*values):
    return Lanes("f16", values)


def i32(*values):
    return Lanes("i32", values)


def first(*values, lanes=64):
    """These lanes, and zeros after them."""
    return [*values, *[0] * (lanes - len(values))]


def same(got, type, values):
    """Bit for bit, but any NaN is as good as another."""
    expected = Lanes(type, values).bytes
    if type.startswith("M"):
        return got.tolist() == np.unpackbits(expected[:32], bitorder="little").tolist()
    expected = expected.view(got.dtype)
    equal = got.view(f"u{got.itemsize}") == expected.view(f"u{got.itemsize}")
    return (equal | (got != got) & (expected != expected)).all()


def case(name, operands, *results, **properties):
    """Each result is its type and its lanes, which repeat."""
    words = [name, *properties.values(), results[0][0]]
    return pytest.param(name, operands, results, properties, id="-".join(words))


A, B = f32(1, -2, 3, 8), f32(4, 4, 4, -2)
ULP = 2.0**-23
ARITHMETIC = [
    case("vabs", [A, BUT_THIRD], ("f32", [1, 2, 0, 8])),
    case("vabs", [Lanes("i8", [-128, -3]), ALL8], ("i8", [-128, 3])),
    case("vneg", [A, BUT_THIRD], ("f32", [-1, 2, 0, -8])),
    case("vexp", [f32(0, -INF, 0, INF), BUT_THIRD], ("f32", [1, 0, 0, INF])),
    case("vln", [f16(1, 0, -1, 2), ALL16], ("f16", [0, -INF, NAN, 0.6934])),
    case("vsqrt", [f32(4, -1, 4, 2.25), BUT_THIRD], ("f32", [2, NAN, 0, 1.5])),
    case("vrelu", [f32(1, -2, 3, -0.0), BUT_THIRD], ("f32", [1, 0, 0, 0])),
    case("vnot", [i32(0, 5, 1, -1), BUT_THIRD], ("i32", [-1, -6, 0, 0])),
    case("vadd", [A, B, BUT_THIRD], ("f32", [5, 2, 0, 6])),
    case("vadd", [Lanes("bf16", [256]), Lanes("bf16", [1, 3]), ALL16], ("bf16", [256, 260])),
    case("vadd", [Lanes("ui8", [250]), Lanes("ui8", [10]), Lanes("M8", [1, 0])], ("ui8", [4, 0])),
    case("vsub", [A, B, BUT_THIRD], ("f32", [-3, -6, 0, 10])),
    case("vmul", [A, B, BUT_THIRD], ("f32", [4, -8, 0, -16])),
    case("vdiv", [A, B, BUT_THIRD], ("f32", [0.25, -0.5, 0, -4])),
    case(
        "vdiv",
        [i32(-7, 7, -(2**31), 2**24 + 1), i32(2, -2, -1, 1), ALL32],
        ("i32", [-3, -3, -(2**31), 2**24 + 1]),
    ),
    case("vmax", [f32(1, -0.0, 0, NAN), f32(2, 0, -0.0, 1), ALL32], ("f32", [2, 0, 0, NAN])),
    case("vmin", [f32(1, -0.0, 0, 5), f32(2, 0, -0.0, 1), ALL32], ("f32", [1, -0.0, -0.0, 1])),
    case("vmax", [Lanes("ui16", [65535]), Lanes("ui16", [1]), ALL16], ("ui16", [65535])),
    case("vprelu", [A, B, BUT_THIRD], ("f32", [1, -8, 0, 8])),
    case("vand", [i32(12), i32(10), BUT_THIRD], ("i32", [8, 8, 0, 8])),
    case("vor", [f16(1), f16(-0.0, 0), ALL16], ("f16", [-1, 1])),
    case("vxor", [i32(12), i32(10), BUT_THIRD], ("i32", [6, 6, 0, 6])),
    case("vshl", [i32(3), Lanes("si32", [0, 4, 32, 256]), ALL32], ("i32", [3, 48, 0, 0])),
    case("vshr", [i32(-16), Lanes("si32", [2, 40]), ALL32], ("i32", [-4, -1])),
    case("vshr", [Lanes("ui8", [240]), Lanes("si8", [4, 8]), ALL8], ("ui8", [15, 0])),
    case("vshls", [Lanes("ui8", [129]), "1 : i16", ALL8], ("ui8", [2])),
    case("vshrs", [Lanes("si8", [-128, 127]), "256 : i16", ALL8], ("si8", [-1, 0])),
    case(
        "vaddc",
        [i32(-1, 1, -1, -1), i32(1, 1, 1, 0), BUT_THIRD],
        ("i32", [0, 2, 0, -1]),
        ("M32", [1, 0, 0, 0]),
    ),
    case(
        "vsubc",
        [i32(5, 1, 5, -1), i32(5, 2, 1, 1), BUT_THIRD],
        ("i32", [0, -1, 0, -2]),
        ("M32", [1, 0, 0, 1]),
    ),
    case("vaddcs", [i32(-1), i32(0), Lanes("M32", [1, 0]), ALL32], ("i32", [0, -1]), ("M32", [1, 0])),
    case("vsubcs", [i32(5), i32(5), Lanes("M32", [1, 0]), ALL32], ("i32", [0, -1]), ("M32", [1, 0])),
    case("vmull", [i32(-2, 2**30), i32(3, 12), ALL32], ("i32", [-6, 0]), ("i32", [-1, 3])),
    case("vmull", [Lanes("ui32", [2**32 - 1])] * 2 + [ALL32], ("ui32", [1]), ("ui32", [2**32 - 2])),
    case("vadds", [Lanes("ui16", [5]), "-1 : i16", ALL16], ("ui16", [4])),
    case("vmuls", [A, "0.5 : f32", BUT_THIRD], ("f32", [0.5, -1, 0, 4])),
    case("vmaxs", [A, "2.0 : f32", BUT_THIRD], ("f32", [2, 2, 0, 8])),
    case("vmins", [A, "2.0 : f32", BUT_THIRD], ("f32", [1, -2, 0, 2])),
    case("vlrelu", [f16(3, -3), "0.5 : f16", ALL16], ("f16", [3, -1.5])),
    case("vmula", [A, B, B, BUT_THIRD], ("f32", [17, 14, 3, 12])),
    case("vmula", [f32(-1), f32(1 + ULP), f32(1 - ULP), ALL32], ("f32", [-ULP * ULP])),
    case("vmula", [i32(1), i32(2**16), i32(2**16), ALL32], ("i32", [1])),
    case("vmadd", [A, B, B, BUT_THIRD], ("f32", [8, -4, 3, -18])),
    case("vaxpy", [A, B, "2.0 : f32", BUT_THIRD], ("f32", [6, 0, 4, 14])),
    case("vexpdif", [f32(3, -INF), f32(3), ALL32], ("f32", [1, 0]), part="ODD"),
    case("vexpdif", [f32(3, -INF), f32(3), ALL32], ("f32", [1, 0])),
    case("vexpdif", [f16(3, -INF), f16(3), ALL16], ("f32", [1]), part="EVEN"),
    case("vexpdif", [f16(-INF, 3), f16(3), Lanes("M16", [0, 1, 1, 0])], ("f32", [1, 0]), part="ODD"),
]

UP, DOWN = Lanes("i32", RAMP), Lanes("i32", RAMP + 64)
LANES = [
    case("vbr", ["-1 : i8"], ("ui8", [255])),
    case("vdup", ["2.5 : f32", BUT_THIRD], ("f32", [2.5, 2.5, 0, 2.5])),
    case("vdup", [DOWN, BUT_THIRD], ("i32", [64, 64, 0, 64])),
    case("vdup", [UP, ALL32], ("i32", [63]), position="HIGHEST"),
    case("vci", ["100 : i8"], ("si8", RAMP + 100)),
    case("vci", ["0.5 : f32"], ("f32", 0.5 - RAMP), order="DESC"),
    *(
        case("vcmp", [f32(1, 2, 3, NAN), f32(2), ALL32], ("M32", flags), cmp_mode=mode)
        for mode, flags in {
            "eq": [0, 1, 0, 0],
            "ne": [1, 0, 1, 1],
            "lt": [1, 0, 0, 0],
            "le": [1, 1, 0, 0],
            "gt": [0, 0, 1, 0],
            "ge": [0, 1, 1, 0],
        }.items()
    ),
    case(
        "vcmps",
        [Lanes("ui16", [1, 1, 65535, 1]), "-1 : i16", Lanes("M16", [1, 0, 1, 1])],
        ("M16", [1, 0, 0, 1]),
        cmp_mode="lt",
    ),
    case("vsel", [A, B, BUT_THIRD], ("f32", [1, -2, 4, 8])),
    case("vselr", [DOWN, i32(63, 0, 65, 2)], ("i32", [127, 64, 65, 66])),
    case("vselr", [Lanes("i8", RAMP), Lanes("i8", [-1, 3])], ("i8", [255, 3])),
    case("vsqz", [DOWN, Lanes("M32", [0, 1])], ("i32", first(*range(65, 128, 2)))),
    case("vusqz", [UP, Lanes("M32", [1, 0])], ("i32", (RAMP + 1) // 2)),
    case("vintlv", [UP, DOWN], ("i32", RAMP // 2 + RAMP % 2 * 64), ("i32", RAMP // 2 + RAMP % 2 * 64 + 32)),
    case("vdintlv", [UP, DOWN], ("i32", RAMP * 2), ("i32", RAMP * 2 + 1)),
    case("vintlvv2", [UP, DOWN], ("i32", RAMP // 2 + RAMP % 2 * 64 + 32), part="HIGHER"),
    case("vdintlvv2", [UP, DOWN], ("i32", RAMP * 2), part="LOWER"),
    case("vpack", [i32(0x12345)], ("ui16", [0x2345] * 64 + [0] * 64), part="LOWER"),
    case("vpack", [Lanes("i16", [-1])], ("ui8", [0] * 128 + [255] * 128), part="HIGHER"),
    case("vsunpack", [Lanes("i8", RAMP), "1 : index"], ("i16", RAMP - 128)),
    case("vzunpack", [Lanes("i16", -1 - RAMP), "0 : index"], ("i32", 65535 - RAMP)),
]

SPARSE = Lanes("M32", first(0, 1, 1, 1))
NONE = Lanes("M32", 0)
REDUCTIONS = [
    case("vcadd", [A, SPARSE], ("f32", first(9))),
    # In a tree the two ones meet each other before they meet the large lane.
    case("vcadd", [f32(*first(2**24, 0, 1, 1)), ALL32], ("f32", first(2**24 + 2))),
    case("vcadd", [Lanes("ui8", [255]), ALL8], ("ui16", first(65280, lanes=128))),
    case("vcadd", [Lanes("i16", [-30000]), ALL16], ("i32", first(-3840000))),
    case("vcmax", [i32(9, 4, 7, 7), SPARSE], ("i32", first(7, 2))),
    case("vcmax", [A, ALL32], ("f32", first(8, np.uint32(3).view(np.float32)))),
    case("vcmax", [f32(1, NAN), ALL32], ("f32", first(NAN, np.uint32(1).view(np.float32)))),
    case("vcmax", [A, NONE], ("f32", first(-INF))),
    case("vcmin", [i32(1, 4, 3, 3), SPARSE], ("i32", first(3, 2))),
    case("vcmin", [UP, NONE], ("i32", first(2**31 - 1))),
    case("vcpadd", [A, BUT_THIRD], ("f32", first(*[-1, 8] * 16))),
    case("vcgadd", [UP, Lanes("M32", [1, 1, 0, 0, 0, 0, 0, 0])], ("i32", first(*range(1, 128, 16)))),
    case("vcgmax", [A, SPARSE], ("f32", first(8, *[-INF] * 7))),
    case("vcgmax", [f32(-0.0, 0), ALL32], ("f32", [0])),
    case("vcgmin", [f16(0, -0.0), ALL16], ("f16", first(*[-0.0] * 8, lanes=128))),
    case("vcbmax", [i32(7, 4, 7, 7), SPARSE], ("i32", first(7)), ("M32", first(0, 0, 1, 1))),
    case("vcbmin", [A, NONE], ("f32", first(INF)), ("M32", [0])),
    case(
        "dhistv2",
        [Lanes("ui16", [1]), Lanes("ui8", [2, 130, 2, 0]), Lanes("M8", [1, 1, 1, 0]), "0 : i32"],
        ("ui16", [1, 1, 129] + [1] * 125),
    ),
    case(
        "chistv2",
        [Lanes("ui16", [1]), Lanes("ui8", [2, 130]), ALL8, "1 : i32"],
        ("ui16", [129, 129] + [257] * 126),
    ),
]

P, Q, GATE = Lanes("M8", [1, 1, 0, 0]), Lanes("M8", [1, 0]), Lanes("M8", [1] * 4 + [0] * 4)
MASKS = [
    *(
        case(f"{name}_b{bits}", [], (f"M{bits}", flags), pattern=f"PAT_{pattern}")
        for name, bits, pattern, flags in [
            ("pset", 8, "ALL", [1]),
            ("pset", 16, "ALLF", [0]),
            ("pset", 32, "H", RAMP < 32),
            ("pge", 8, "Q", RAMP < 64),
            ("pge", 16, "M3", RAMP % 3 == 0),
            ("pge", 32, "M4", RAMP % 4 == 0),
            ("pset", 16, "VL3", RAMP < 3),
            ("pset", 32, "VL128", [1]),
        ]
    ),
    case("pltm_b8", ["1 : i16", "300 : i32"], ("M8", RAMP < 44)),
    case("pltm_b16", ["3 : i16", "300 : i32"], ("M16", [0])),
    case("pltm_b32", ["3 : i16", "300 : i32"], ("M32", [1])),
    *(
        case(
            f"pintlv_b{bits}",
            [Lanes(f"M{bits}", 1), Lanes(f"M{bits}", 1024 // bits > RAMP)],
            (f"M{bits}", [1]),
            (f"M{bits}", [1, 0]),
        )
        for bits in (8, 16, 32)
    ),
    *(
        case(
            f"pdintlv_b{bits}",
            [Lanes(f"M{bits}", [1, 0]), Lanes(f"M{bits}", 1)],
            (f"M{bits}", [1]),
            (f"M{bits}", 1024 // bits <= RAMP),
        )
        for bits in (8, 16, 32)
    ),
    case("pand", [P, Q, GATE], ("M8", [1, 0, 0, 0, 0, 0, 0, 0])),
    case("por", [P, Q, GATE], ("M8", [1, 1, 1, 0, 0, 0, 0, 0])),
    case("pxor", [P, Q, GATE], ("M8", [0, 1, 1, 0, 0, 0, 0, 0])),
    case("psel", [P, Q, GATE], ("M8", [1, 1, 0, 0, 1, 0, 1, 0])),
    case("pnot", [BUT_THIRD, ALL32], ("M32", [0, 0, 1, 0])),
    case("pbitcast", [ALL32], ("M16", [1, 0])),
    case("ppack", [ALL32], ("M16", RAMP < 64), part="LOWER"),
    case("ppack", [ALL16], ("M8", RAMP >= 128), part="HIGHER"),
    case("punpack", [Lanes("M16", RAMP < 70)], ("M32", [1]), part="LOWER"),
    case("punpack", [Lanes("M16", RAMP < 70)], ("M32", RAMP < 6), part="HIGHER"),
]

HALVES = f32(0.5, 1.5, -2.5, 2.25)
ROUNDED = {"R": [0, 2, -2, 2], "A": [1, 2, -3, 2], "F": [0, 1, -3, 2], "C": [1, 2, -2, 3], "Z": [0, 1, -2, 2]}
CONVERSIONS = [
    *(case("vcvt", [HALVES, ALL32], ("si32", lanes), rnd=mode, sat="SAT") for mode, lanes in ROUNDED.items()),
    *(case("vtrc", [HALVES, ALL32], ("f32", lanes), round_mode=mode) for mode, lanes in ROUNDED.items()),
    case(
        "vcvt",
        [f32(2049, 2048), ALL32],
        ("f16", [2050, 0, 2048, 0]),
        rnd="ROUND_O",
        sat="RS_DISABLE",
        part="PART_EVEN",
    ),
    case(
        "vcvt",
        [f32(1e6, -INF, 1, NAN), BUT_THIRD],
        ("f16", [0, 65504, 0, -65504, 0, 0, 0, 0]),
        rnd="R",
        sat="SAT",
        part="ODD",
    ),
    case("vcvt", [f32(1e6, NAN), ALL32], ("f16", [INF, 0, NAN, 0]), rnd="R", sat="NOSAT", part="EVEN"),
    case("vcvt", [f16(1, 2, 3, 4), Lanes("M16", [0, 1, 1, 0])], ("f32", [2, 0]), part="ODD"),
    case("vcvt", [f16(257, INF), ALL16], ("ui8", [1, 0, 255, 0]), rnd="R", sat="NOSAT", part="EVEN"),
    case("vcvt", [f16(257, -3), ALL16], ("ui8", [0, 255, 0, 0]), rnd="R", sat="SAT", part="ODD"),
    case("vcvt", [i32(300), ALL32], ("ui8", [0, 0, 44, 0]), sat="NOSAT", part="P2"),
    case("vcvt", [Lanes("si8", [1, 2, 3, -4]), ALL8], ("si32", [-4]), part="P3"),
    case("vcvt", [Lanes("si16", [-5, 0, 5, 0]), ALL16], ("ui32", [0, 5]), part="EVEN"),
    case("vcvt", [i32(2**24 + 1), ALL32], ("f32", [2**24 + 2]), rnd="C"),
    case("vcvt", [i32(1, -2), ALL32], ("si64", [-2]), part="ODD"),
    case("vcvt", [Lanes("si64", [2**40]), ALL32], ("si32", [2**31 - 1, 0]), sat="SAT", part="EVEN"),
    case("vcvt", [f32(1000), ALL32], ("f8E4M3FN", [0, 448, 0, 0]), rnd="R", sat="SAT", part="P1"),
    case("vcvt", [f32(1), ALL32], ("!pto.hif8", [0x08, 0, 0, 0]), rnd="A", sat="SAT", part="P0"),
    case("vcvt", [Lanes("bf16", [1, -100]), ALL16], ("!pto.f4E2M1x2", [0, 0xF2, 0, 0]), rnd="R", part="P1"),
    case("vcvt", [Lanes("!pto.f4E2M1x2", [0, 0, 0xF2, 0]), ALL8], ("bf16", [1, -6]), part="P2"),
    case("vmulscvt", [f32(1024.5), "2.0 : f32", ALL32], ("f16", [0, 2050]), rnd="A", part="ODD"),
    case("vbitcast", [f32(1)], ("ui16", [0, 0x3F80])),
]


@pytest.mark.parametrize(
    ("name", "operands", "results", "properties"), [*ARITHMETIC, *LANES, *REDUCTIONS, *MASKS, *CONVERSIONS]
)
def test_an_op(name, operands, results, properties):
    lanes = apply(name, operands, " ".join(type for type, _ in results), **properties)
    for got, (type, values) in zip(lanes, results, strict=True):
        assert same(got, type, values), got


@pytest.mark.parametrize(
    ("bits", "count", "active", "left"),
    [(8, 300, 256, 44), (16, 100, 100, 0), (32, 0, 0, 0), (32, -1, 64, -65)],
)
def test_a_countdown(bits, count, active, left):
    body = f"""
        %mask, %left = pto.plt_b{bits} %i{count} : i32 -> M{bits}, i32
        %lanes = pto.vbr %left : i32 -> V<i32>
        pto.vsts %lanes, %pi32[%c0], %all32 : V<i32>, P<i32>, M32
        pto.psts %mask, %pi32[%c256], "NORM" : M{bits}, P<i32>, index
    """
    image = run(body, np.zeros(72, np.int32))
    assert image[0] == left
    assert same(np.unpackbits(image[64:].view(np.uint8), bitorder="little"), f"M{bits}", active > RAMP)


@pytest.mark.parametrize(
    ("name", "operands", "result", "properties", "reason"),
    [
        ("vcvt", [A, ALL32], "!pto.hif8", {"rnd": "H", "sat": "SAT", "part": "P0"}, "hybrid"),
        ("vmax", [Lanes("!pto.hif8", 0)] * 2 + [ALL8], "!pto.hif8", {}, "computes on !pto.hif8"),
        ("vselrv2", [UP, UP], "i32", {}, "no public source"),
        ("vmulconv", [A, B], "f16", {}, "no public source"),
        ("vaddreluconv", [A, B], "f16", {}, "no public source"),
    ],
)
def test_a_form_that_no_source_defines_is_refused(name, operands, result, properties, reason):
    (found,) = failure(name, operands, result, call=apply, **properties)
    assert found.code == "not-runnable"
    assert f"pto.{name}" in found.message
    assert reason in found.message
