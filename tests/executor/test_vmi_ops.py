"""The ops that compute virtual vectors, on values worked out from ptoas's manual and lowering."""

import math

import numpy as np
import pytest
from executor.virtual_vectors import apply, lanes, problem, run

from ptodialect.executor.registry import meanings
from ptodialect.ir.index import FAMILIES

INF, NAN = math.inf, math.nan
A, B = ("4xf32", [1.5, -2, 9, 0.25]), ("4xf32", [0.5, 4, -3, 0.25])
M, N = ("4xi16", [7, -2, 32767, 12]), ("4xi16", [3, 5, 1, 10])
SIGNED, OTHER = ("4xsi16", M[1]), ("4xsi16", N[1])
SQUARES, POWERS = ("4xf16", [4, 0.25, 0, 81]), ("4xf32", [0, 1, -INF, 2])
COUNTS = [1, 1, 4, 16]
MASK, OTHER_MASK = ("4xpred", [1, 1, 0, 1]), ("4xpred", [0, 1, 0, 0])
EIGHT, SOME = [3, -1, 4, 1, -5, 9, 2, 6], ("8xpred", [1, 1, 0, 1, 1, 0, 1, 1])
MERGE = 'pmode = "merge"'

# Each is an op's unmasked name, its masked one, operands, and every lane of the result.
LANEWISE = [
    ("addf", "vadd", [A, B], [2, 2, 6, 0.5]),
    ("subf", "vsub", [A, B], [1, -6, 12, 0]),
    ("mulf", "vmul", [A, B], [0.75, -8, -27, 0.0625]),
    ("divf", "vdiv", [A, B], [3, -0.5, -3, 1]),
    ("minf", "vmin", [A, B], [0.5, -2, -3, 0.25]),
    ("maxf", "vmax", [A, B], [1.5, 4, 9, 0.25]),
    ("negf", "vneg", [A], [-1.5, 2, -9, -0.25]),
    ("absf", "vabs", [A], [1.5, 2, 9, 0.25]),
    ("relu", "vrelu", [A], [1.5, 0, 9, 0.25]),
    ("sqrt", "vsqrt", [SQUARES], [2, 0.5, 0, 9]),
    ("exp", "vexp", [POWERS], [1, math.e, 0, math.e**2]),
    ("ln", "vln", [("4xf32", [1, math.e, 0, 4])], [0, 1, -INF, math.log(4)]),
    ("addi", "vadd", [M, N], [10, 3, -32768, 22]),
    ("subi", "vsub", [M, N], [4, -7, 32766, 2]),
    ("muli", "vmul", [M, M], [49, 4, 1, 144]),
    ("negi", "vneg", [M], [-7, 2, -32767, -12]),
    ("absi", "vabs", [SIGNED], [7, 2, 32767, 12]),
    ("mini", "vmin", [M, N], [3, 5, 1, 10]),  # Signless, so -2 is 65534.
    ("maxi", "vmax", [M, N], [7, -2, 32767, 12]),
    ("mini", "vmin", [SIGNED, OTHER], [3, -2, 1, 10]),
    ("andi", "vand", [M, N], [3, 4, 1, 8]),
    ("ori", "vor", [M, N], [7, -1, 32767, 14]),
    ("xori", "vxor", [M, N], [4, -5, 32766, 6]),
    ("not", "vnot", [M], [-8, 1, -32768, -13]),
    ("shli", "vshl", [M, ("4xi16", COUNTS)], [14, -4, -16, 0]),
    ("shrui", "vshr", [M, ("4xi16", COUNTS)], [3, 32767, 2047, 0]),
    ("shrsi", "vshr", [SIGNED, ("4xsi16", COUNTS)], [3, -1, 2047, 0]),
]


def check(name, operands, results, *expected, properties=""):
    found = apply(name, operands, results, properties)
    for type, ours, theirs in zip(results.split(), found, expected, strict=True):
        tolerance = 2e-7 if type.endswith("f32") else 0
        np.testing.assert_allclose(ours.astype(float), lanes(type, theirs).astype(float), rtol=tolerance)


@pytest.mark.parametrize(("plain", "masked", "operands", "expected"), LANEWISE, ids=[c[0] for c in LANEWISE])
def test_lanewise(plain, masked, operands, expected):
    check(plain, operands, operands[0][0], expected)
    check(masked, [*operands, MASK], operands[0][0], np.where(MASK[1], expected, 0))


def _groups(name, element, properties, expected, whole):
    source, attribute = (f"8x{element}", EIGHT), "".join(f", {each}" for each in properties)
    yield f"group_reduce_{name}", [source, SOME], f"2x{element}", f"num_groups = 2{attribute}", expected
    yield f"reduce_{name}", [source, SOME], f"1x{element}", attribute[2:], [whole]
    yield f"vc{name[:3]}", [source, SOME], f"2x{element}", f"group = 2{attribute}", expected


BYTES = [("128xi16", [1]), ("8xi8", [0, 3, 3, 3, 200, 1, 127, 0]), SOME]
FLOATS = ("4xf32", [2.5, -2.5, 3.5, 1e6])
PAIR = ("2x!pto.bf16x2", [0x40C0_3F00, 0xBF80_4000])  # 0.5 and 6, then 2 and -1
UNORDERED = ("4xf32", [1.5, NAN, 0, 7])
RAMP = ("4xi32", [10, 11, 12, 13])

# Each is an op, its operands, the types of its results, its properties, and the lanes of each result.
CASES = [
    ("vadd", [A, B], "4xf32", MERGE, [2, 2, 6, 0.5]),
    ("vadds", [A, "2.0 : f32", MASK], "4xf32", "", [3.5, 0, 0, 2.25]),
    ("vadds", [A, "2.0 : f32", MASK], "4xf32", MERGE, [3.5, 0, 9, 2.25]),
    ("vmuls", [M, "-3 : i16", MASK], "4xi16", "", [-21, 6, 0, -36]),
    ("vmaxs", [M, "8 : i16", MASK], "4xi16", "", [8, -2, 0, 12]),
    ("vmins", [A, "1.0 : f32", MASK], "4xf32", "", [1, -2, 0, 0.25]),
    ("vshls", [("4xui8", [1, 200, 3, 4]), "1 : i16", MASK], "4xui8", "", [2, 144, 0, 8]),
    ("vshls", [("4xui8", [1]), "257 : i16", MASK], "4xui8", "", [0]),
    ("vshrs", [SIGNED, "1 : i16", MASK], "4xsi16", "", [3, -1, 0, 6]),
    ("vshrs", [M, "1 : i16", MASK], "4xi16", "", [3, 32767, 0, 6]),
    ("vabs", [("4xbf16", [-1, 2, -3, -4]), MASK], "4xbf16", MERGE, [1, 2, -3, 4]),
    # Rounding the product first would give 0.
    ("fma", [("4xf16", [1 + 2**-10]), ("4xf16", [1 + 2**-10]), ("4xf16", [-1 - 2**-9])],
     "4xf16", "", [2**-20]),
    ("vmula", [N, M, N, MASK], "4xi16", "", [24, -5, 0, 130]),
    ("vmula", [A, A, B, MASK], "4xf32", MERGE, [2.25, -10, 9, 0.3125]),
    ("vaxpy", [A, B, "2.0 : f32", MASK], "4xf32", "", [3.5, 0, 0, 0.75]),
    ("vaxpy", [A, B, "2.0 : f32", MASK], "4xf32", MERGE, [3.5, 0, -3, 0.75]),
    ("vlrelu", [A, "0.25 : f32", MASK], "4xf32", "", [1.5, -0.5, 0, 0.25]),
    ("vprelu", [A, B, MASK], "4xf32", "", [1.5, -8, 0, 0.25]),
    ("vexpdif", [SQUARES, ("4xf16", [3, 0.25, 0, 83]), MASK], "4xf32", "", [math.e, 1, 0, math.e**-2]),
    ("vmull", [("64xi32", [-2, 1 << 30, 5, 3]), ("64xi32", [3, 8, 5, 4]), ("64xpred", MASK[1])],
     "64xi32 64xi32", "", [-6, 0, 0, 12], [-1, 2, 0, 0]),
    ("vmull", [("64xui32", [2**32 - 2]), ("64xui32", [3]), ("64xpred", [1])],
     "64xui32 64xui32", "", [2**32 - 6], [2]),
    ("vaddc", [("4xui32", [2**32 - 1, 5, 2**32 - 1, 2**31]), ("4xui32", [2, 6, 1, 2**31]), MASK],
     "4xui32 4xpred", "", [1, 11, 0, 0], [1, 0, 0, 1]),
    ("vaddcs", [("4xi32", [-1]), ("4xi32", [0]), OTHER_MASK, MASK],
     "4xi32 4xpred", "", [-1, 0, 0, -1], [0, 1, 0, 0]),
    ("vsubc", [("4xui32", [5, 1, 7, 3]), ("4xui32", [2, 2, 1, 3]), MASK],
     "4xui32 4xpred", "", [3, 2**32 - 1, 0, 0], [1, 0, 0, 1]),
    ("vsubcs", [("4xi32", [5, 5, 5, 0]), ("4xi32", [2, 2, 2, 0]), OTHER_MASK, MASK],
     "4xi32 4xpred", "", [2, 3, 0, -1], [1, 1, 0, 0]),
    ("andi", [("4xi32", [7]), ("4xi32", [13]), MASK], "4xi32", "", [5, 5, 0, 5]),
    ("not", [("4xi32", [7]), MASK], "4xi32", "", [-8, -8, 0, -8]),
    ("vunzip", [("2xf32", [1.0, -2.0])], "2xui16 2xui16", "", [0, 0], [0x3F80, 0xC000]),
    ("vzip", [("2xui8", [1, 2]), ("2xui8", [3, 4])], "2xui16", "", [0x0301, 0x0402]),
    # Masks
    ("create_mask", ["3 : index"], "4xpred", "", [1, 1, 1, 0]),
    ("create_mask", ["-1 : index"], "4xpred", "", [0]),
    ("create_mask", ["300 : index"], "256xpred", "", [1]),
    ("create_group_mask", ["3 : index"], "8xpred", "num_groups = 2, group_size = 4", [1, 1, 1, 0]),
    ("pset", [], "8xpred", 'pattern = "PAT_ALL"', [1]),
    ("pge", [], "4xpred", 'pattern = "PAT_VL2"', [1, 1, 0, 0]),
    ("pge", [], "8xpred", 'pattern = "PAT_VL1", group = 4', [1, 0]),
    ("constant_mask", [], "4xpred", "value = dense<[true, false, false, true]> : vector<4xi1>", [1, 0, 0, 1]),
    ("constant_mask", [], "16xpred", "value = dense<true> : tensor<16xi1>", [1]),
    *((name, [MASK, OTHER_MASK], "4xpred", "", [0, 1, 0, 0]) for name in ("mask_and", "vand")),
    *((name, [MASK, OTHER_MASK], "4xpred", "", [1, 1, 0, 1]) for name in ("mask_or", "vor")),
    *((name, [MASK, OTHER_MASK], "4xpred", "", [1, 0, 0, 1]) for name in ("mask_xor", "vxor")),
    *((name, [MASK], "4xpred", "", [0, 0, 1, 0]) for name in ("mask_not", "vnot")),
    ("cmpf", [A, B], "4xpred", 'predicate = "ole"', [0, 1, 0, 1]),
    ("cmpf", [A, UNORDERED], "4xpred", 'predicate = "one"', [0, 1, 1, 1]),
    ("cmpi", [M, N], "4xpred", 'predicate = "slt"', [0, 1, 0, 0]),
    ("cmpi", [SIGNED, OTHER], "4xpred", 'predicate = "ugt"', [1]),
    ("vcmp", [M, N, MASK], "4xpred", 'cmp = "gt"', [1, 1, 0, 1]),
    ("vcmp", [SIGNED, OTHER, MASK], "4xpred", 'cmp = "gt"', [1, 0, 0, 1]),
    ("vcmps", [UNORDERED, "1.5 : f32", MASK], "4xpred", 'cmp = "oge"', [1, 0, 0, 1]),
    ("vcmps", [M, "-2 : i16", MASK], "4xpred", 'cmp = "lt"', [1, 0, 0, 1]),
    ("select", [MASK, A, B], "4xf32", "", [1.5, -2, -3, 0.25]),
    ("vsel", [MASK, A, B], "4xf32", 'pmode = "zero"', [1.5, -2, -3, 0.25]),
    ("active_prefix_index", [SOME], "8xi32", "", [0, 1, 2, 2, 3, 4, 4, 5]),
    ("compress", [("8xf16", EIGHT), SOME], "8xf16", "", [3, -1, 1, -5, 2, 6, 0, 0]),
    # Filling and reordering
    ("constant", [], "4xf32", "value = dense<[1.0, -2.0, 0.5, 8.0]> : vector<4xf32>", [1, -2, 0.5, 8]),
    ("constant", [], "64xbf16", "value = dense<1.5> : tensor<64xbf16>", [1.5]),
    ("constant", [], "4xi8", "value = dense<-3> : tensor<4xi8>", [-3]),
    ("broadcast", ["-7 : i16"], "200xi16", "", [-7]),
    ("broadcast", [("1xf32", [2.5])], "256xf32", "", [2.5]),
    ("vbrc", ["0.5 : bf16"], "8xbf16", "", [0.5]),
    ("vbrc", [("2xf32", [1, 2])], "6xf32", "group = 2", [1, 1, 1, 2, 2, 2]),
    ("group_broadcast", [("2xi8", [1, -2])], "4xi8", "num_groups = 2", [1, 1, -2, -2]),
    ("iota", ["-2 : i32"], "128xi32", "", range(-2, 126)),
    ("vci", ["1.5 : f32"], "4xf32", 'order = "DESC"', [1.5, 0.5, -0.5, -1.5]),
    ("vci", ["5 : i16"], "8xi16", "group = 2", [5, 6, 7, 8]),
    ("group_iota", ["1 : i8"], "8xi8", 'group = 2, order = "DESC"', [1, 0, -1, -2]),
    ("shuffle", [RAMP], "3xi32", "indices = array<i64: 3, 0, 3>", [13, 10, 13]),
    ("vselr", [A, ("4xi32", [2, 2, 0, 1])], "4xf32", "", [9, 9, 1.5, -2]),
    ("vintlv", [M, N, MASK], "4xi16 4xi16", "", [7, 3, -2, 5], [32767, 1, 12, 10]),
    ("vdintlv", [M, N, MASK], "4xi16 4xi16", "", [7, 32767, 3, 1], [-2, 12, 5, 10]),
    ("channel_split", [("8xf32", EIGHT)], "2xf32 " * 4, "", [3, -5], [-1, 9], [4, 2], [1, 6]),
    ("channel_merge", [M, N], "8xi16", "", [7, 3, -2, 5, 32767, 1, 12, 10]),
    # Reductions
    *_groups("addf", "f32", ["reassoc"], [3, 3], 6),
    *_groups("maxf", "f16", [], [3, 6], 6),
    *_groups("minf", "f32", [], [-1, -5], -5),
    *_groups("addi", "i32", [], [3, 3], 6),
    *_groups("maxi", "i16", [], [-1, -5], -1),
    *_groups("mini", "si8", [], [-1, -5], -5),
    ("vcmax", [A, ("4xpred", [0])], "1xf32", "", [-INF]),
    ("vcmin", [SIGNED, OTHER_MASK], "2xsi16", "group = 2", [-2, 32767]),
    ("vcadd", [("200xf32", range(200)), ("200xpred", [1])], "2xf32", "group = 2, reassoc", [4950, 14950]),
    ("vcadd", [("4xf16", [2048, 1, 1, 1]), ("4xpred", [1])], "1xf16", "reassoc", [2050]),
    ("vcadd", [("256xi8", [3]), ("256xpred", [1, 1, 1, 0])], "1xi8", "", [576 % 256]),
    ("vdhist", BYTES, "128xi16", "", [3, 1, 1, 3, *[1] * 123, 2]),
    ("vchist", BYTES, "128xi16", "", [3, 3, 3, *[5] * 124, 6]),
    ("vdhist", [("256xui16", [0]), *BYTES[1:]], "256xui16", "",
     np.bincount([0, 3, 3, 200, 127, 0], minlength=256)),
    # Conversions
    ("extf", [("4xf8E4M3FN", [448, -0.5])], "4xf32", "", [448, -0.5]),
    ("truncf", [FLOATS], "4xf16", 'saturate = "SAT"', [2.5, -2.5, 3.5, 65504]),
    ("truncf", [FLOATS], "4xf16", 'saturate = "NOSAT"', [2.5, -2.5, 3.5, INF]),
    ("vcvt", [("4xf32", [2049, 2051])], "4xf16", 'saturate = "SAT"', [2048, 2052]),
    ("vcvt", [("4xf32", [2049, 2051])], "4xf16", 'saturate = "SAT", rounding = "A"', [2050, 2052]),
    ("vcvt", [("4xf32", [2049, 2051])], "4xf16", 'saturate = "SAT", rounding = "Z"', [2048, 2050]),
    ("fptosi", [FLOATS], "4xsi16", 'saturate = "SAT"', [2, -2, 4, 32767]),
    ("fptosi", [FLOATS], "4xsi32", 'saturate = "SAT", rounding = "F"', [2, -3, 3, 1e6]),
    ("fptoui", [("4xf16", [200.5, -3, 300, 1.5])], "4xi8", 'saturate = "SAT"', [200, 0, 255, 2]),
    ("sitofp", [("4xsi32", [-3, 2**24 + 1])], "4xf32", "", [-3, 2**24]),
    ("extsi", [("4xsi8", [-3, 100])], "4xsi32", "", [-3, 100]),
    *((name, [("4xi8", [-3, 100])], "4xi16", "", [253, 100]) for name in ("extui", "vcvt")),
    ("trunci", [("4xsi32", [-3, 300, 7, 70000])], "4xui8", 'saturate = "SAT"', [0, 255, 7, 255]),
    ("trunci", [("4xi32", [-3, 70000])], "4xi16", 'saturate = "SAT"', [-3, 32767]),
    ("vcvt", [("4xi32", [-3, 70000])], "4xi16", 'saturate = "SAT"', [65535]),
    ("vcvt", [("4xsi32", [-3, 300])], "4xsi8", 'saturate = "NOSAT"', [-3, 44]),
    ("vcvt", [PAIR], "2x!pto.f4E2M1x2", 'rounding = "R"', [0x71, 0xA4]),
    ("vcvt", [("2x!pto.f4E2M1x2", [0x71, 0xA4])], "2x!pto.bf16x2", "", PAIR[1]),
    *((name, [("2xf32", [1, -2])], "4xui16", "", [0, 0x3F80, 0, 0xC000])
      for name in ("bitcast", "vinterpret_cast")),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_values(case):
    name, operands, results, properties, *expected = case
    check(name, operands, results, *expected, properties=properties)


@pytest.mark.parametrize(
    ("name", "operands", "results", "properties", "reason"),
    [
        ("vadd", [A, B, MASK], "4xf32", MERGE, "which lanes `merge` keeps"),
        ("vcmp", [A, B, MASK], "4xpred", f'cmp = "lt", {MERGE}', "which lanes `merge` keeps"),
        ("cmpf", [A, B], "4xpred", 'predicate = "ult"', "no comparison 'ult'"),
        ("cmpi", [M, N], "4xpred", 'predicate = "lt"', "no comparison 'lt'"),
        ("pge", [], "8xpred", 'pattern = "PAT_VL1", group = 3', "do not form 3 equal groups"),
        ("pge", [], "8xpred", 'pattern = "PAT_VL1", group = 0', "do not form 0 equal groups"),
        ("vcvt", [A], "4xf16", 'saturate = "SAT", rounding = "H"', "hybrid rounding"),
        ("vcvt", [A], "4x!pto.hif8", 'saturate = "SAT", rounding = "Z"', "no rounding Z"),
        ("extf", [("4x!pto.f4E2M1x2", [1])], "4xf32", "", "how a lane of"),
        ("vcmax", [("4x!pto.hif8", [1]), MASK], "1x!pto.hif8", "", "computes on !pto.hif8"),
        ("broadcast", ["1 : i8"], f"{10**12}xi8", "", "may have 65536 lanes"),
    ],
)
def test_what_no_source_defines_is_refused(name, operands, results, properties, reason):
    found = problem(lambda: apply(name, operands, results, properties))
    assert found.code == "not-runnable" and reason in found.message


def test_every_op_has_a_meaning():
    names = [name for names in FAMILIES.values() for name in names if name.startswith("pto.vmi.")]
    assert len(names) > 100 and all(map(meanings, names))


@pytest.mark.parametrize("count", [-1, 0, 21, 48, 1000])
def test_plt_counts_a_loop_down(count):
    body = f"""
        %ones = vmi:broadcast %i1 : i32 -> <8xi32>
        %left = scf.for %at = %c8 to %c88 step %c8 iter_args(%count = %i{count}) -> i32 {{
          %mask, %next = vmi:plt %count : i32 -> <8xpred>, i32
          vmi:masked_store %ones, %pi32[%at], %mask : <8xi32>, P<i32>, <8xpred>
          scf.yield %next : i32
        }}
        %lefts = vmi:broadcast %left : i32 -> <8xi32>
        vmi:store %lefts, %pi32[%c0] : <8xi32>, P<i32>"""
    image = run(body, np.zeros(88, np.int32))
    assert image.tolist() == [max(count - 80, 0)] * 8 + [int(n < count) for n in range(80)]


@pytest.mark.parametrize(
    ("layout", "count", "registers"),
    [
        ("contiguous", 100, [range(64), range(64, 100)]),
        ("deinterleaved = 2", 128, [range(0, 128, 2), range(1, 128, 2)]),
        ("deinterleaved = 4", 6, [[0, 4], [1, 5], [2], [3]]),
        ("block_deinterleaved = 2", 32, [[*range(8), *range(16, 24)], [*range(8, 16), *range(24, 32)]]),
        ("contiguous, lane_stride = 2", 34, [np.arange(64) // 2 * (1 - np.arange(64) % 2), [32, 0, 33]]),
        ("num_groups = 10, slots = 8", 10, [range(8), [8, 9]]),
        ("num_groups = 2, slots = 1", 2, [[0], [1]]),
    ],
)
def test_layouts_place_lanes_in_registers(layout, count, registers):
    plain, vector = (f"<{count}xi32, #pto.vmi.layout<{each}>>" for each in ("contiguous", layout))
    parts, types = [f"%r#{n}" for n in range(len(registers))], ", ".join(["V<i32>"] * len(registers))
    stores = (
        f"pto.vsts {part}, %pi32[%c{128 + 64 * n}], %all32 : V<i32>, P<i32>, M32"
        for n, part in enumerate(parts)
    )
    body = f"""
        %ramp = vmi:iota %i0 : i32 -> {plain}
        %v = vmi:ensure_layout %ramp : {plain} -> {vector}
        %r:{len(parts)} = "vmi:unpack"(%v) : ({vector}) -> ({types})
        %w = "vmi:pack"({", ".join(parts)}) : ({types}) -> {vector}
        vmi:store %w, %pi32[%c0] : {vector}, P<i32>
    """
    image = run(body + "\n".join(stores), np.full(128 + 64 * len(parts), -1, np.int32))
    assert image[:count].tolist() == list(range(count))
    assert image[128:].reshape(-1, 64).tolist() == [[*each, *[0] * (64 - len(each))] for each in registers]


def test_masks_change_layout_and_granularity():
    fine, coarse, dealt = (
        f"<128x{bits}, #pto.vmi.layout<{layout}>>"
        for bits, layout in (("b16", "contiguous"), ("b32", "contiguous"), ("b32", "deinterleaved = 2"))
    )
    vector = "<128xi32, #pto.vmi.layout<deinterleaved = 2>>"
    body = f"""
        %m = vmi:create_mask %c5 : index -> {fine}
        %n = vmi:ensure_mask_granularity %m : {fine} -> {coarse}
        %o = vmi:ensure_mask_layout %n : {coarse} -> {dealt}
        %even, %odd = "vmi:unpack"(%o) : ({dealt}) -> (M32, M32)
        %ones = pto.vbr %i1 : i32 -> V<i32>
        pto.vsts %ones, %pi32[%c0], %even : V<i32>, P<i32>, M32
        %swapped = "vmi:pack"(%odd, %even) : (M32, M32) -> {dealt}
        %twos = vmi:broadcast %i2 : i32 -> {vector}
        vmi:masked_store %twos, %pi32[%c8], %swapped : {vector}, P<i32>, {dealt}"""
    assert run(body, np.zeros(16, np.int32)).tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 2, 2, 2, 2, 0, 2, 0, 0]
