"""Loads and stores of virtual vectors: what they move, what they declare, and what the sanitizer finds."""

import numpy as np
import pytest
from executor.snippets import flag
from executor.vector_scope import run as run_kernel
from executor.virtual_vectors import problem, run, run_both_ways, scope

from ptodialect.ir.effects import Access, Part, Span
from ptodialect.ir.enums import Pipe
from ptodialect.ir.target import Arch

V, M, V16, M16 = "<8xi32>", "<8xpred>", "<16xi32>", "<16xpred>"
TRIPS, ROW, OUT = 4, 128, 96
VALUES = f"""
    %m = "vmi:constant_mask"() {{value = dense<[1, 0, 1, 1, 0, 0, 0, 1]> : vector<8xi1>}} : () -> {M}
    %few = vmi:create_mask %c3 : index -> {M16}
    %all = vmi:pset "PAT_ALL" : {M16}
    %a = vmi:iota %i1000 : i32 -> {V}
    %b = vmi:iota %i2000 : i32 -> {V}
    %long = vmi:iota %i1000 : i32 -> {V16}
    %down = vmi:iota %i20 {{order = "DESC"}} : i32 -> {V}
    %fours = vmi:broadcast %i4 : i32 -> {V}
    %bytes = vmi:muli %down, %fours : {V}, {V} -> {V}
"""


def each_row(text):
    """Runs on each of several rows that count from 0, so that a batch must give what steps do."""
    body = f"""{VALUES} scf.for %at = %c0 to %c{TRIPS * ROW} step %c{ROW} {{
        %p = pto.addptr %pi32, %at : P<i32> -> P<i32>
        %q = pto.castptr %p : P<i32> -> P<ui8>
        {text}
    }}"""
    image, tally = run_both_ways(body, np.tile(np.arange(ROW, dtype=np.int32), TRIPS))
    rows = image.reshape(TRIPS, ROW)
    assert tally.batched == TRIPS and (rows == rows[0]).all()
    return rows[0]


def runs(length, *starts):
    return [start + n for start in starts for n in range(length)]


SLOTS, FILLED = [8, 16, 24, 32, 40, 48, 56, 64], [3, 3, 3, 3, 8, 8, 8, 8]
LOADS = [
    (f"load %p[%c8] : P<i32> -> {V16}", runs(16, 8)),
    (f"vload %p[%c8] : P<i32> -> {V}", runs(8, 8)),
    (f"group_load %p[%c8], %c24 {{num_groups = 2}} : P<i32> -> {V16}", runs(8, 8, 32)),
    (f"vload %p[%c8], %c24 {{group = 2}} : P<i32> -> {V16}", runs(8, 8, 32)),
    (f"group_slot_load %p[%c8], %c8 {{num_groups = 8}} : P<i32> -> {V}", SLOTS),
    (f"vload %p[%c8], %c8 {{group = 8}} : P<i32> -> {V}", SLOTS),
    (f"group_broadcast_load %p[%c3], %c5 {{num_groups = 2}} : P<i32> -> {V}", FILLED),
    (f'vload %p[%c3], %c5 {{group = 2, dist_mode = "brc"}} : P<i32> -> {V}', FILLED),
    (f'vload %p[%c3], %c1 {{group = 2, dist_mode = "brc"}} : P<i32> -> {V}', [3] * 4 + [4] * 4),
    (f'vload %p[%c3] {{dist_mode = "brc"}} : P<i32> -> {V}', [3] * 8),
    (f'vload %q[%c32] {{dist_mode = "unpack"}} : P<ui8> -> {V}', [8, 0, 0, 0, 9, 0, 0, 0]),
    (f"vload %p[%c8], %h3, %h0 : P<i32> -> {V16}", runs(8, 8, 32)),
    (f"stride_load %p[%c8], %h3, %h1, %few : P<i32>, i16, i16, {M16} -> {V16}", runs(8, 16) + [0] * 8),
    (f"masked_load %p[%c8], %m, %a : P<i32>, {M}, {V} -> {V}", [8, 1001, 10, 11, 1004, 1005, 1006, 15]),
    (f"expand_load %p[%c3], %m, %a : P<i32>, {M}, {V} -> {V}", [3, 1001, 4, 5, 1004, 1005, 1006, 6]),
    (f"gather %p[%down], %m, %a : P<i32>, {V}, {M}, {V} -> {V}", [20, 1001, 18, 17, 1004, 1005, 1006, 13]),
    (f"vgather %p, %down, %m : P<i32>, {V}, {M} -> {V}", [20, 0, 18, 17, 0, 0, 0, 13]),
    (f"vgatherb %p, %bytes, %m : P<i32>, {V}, {M} -> {V}", [20, 0, 18, 17, 0, 0, 0, 13]),
    (f"vload %p[%c8], %h3 : P<i32> -> {V16}", runs(8, 8, 32)),
    (f"stride_load %p[%c8], %h3, %few : P<i32>, i16, {M16} -> {V16}", runs(8, 8) + [0] * 8),
]


@pytest.mark.parametrize(("load", "expected"), LOADS, ids=[load.split()[0] for load, _ in LOADS])
def test_loads(load, expected):
    row = each_row(f"%v = vmi:{load}\n vmi:store %v, %p[%c{OUT}] : {load.split('-> ')[1]}, P<i32>")
    assert row[OUT : OUT + len(expected)].tolist() == expected


@pytest.mark.parametrize("load", ["deinterleave_load %p[%c8]", 'vload %p[%c8] {dist_mode = "dintlv"}'])
def test_loads_of_two_vectors(load):
    row = each_row(f"""%even, %odd = vmi:{load} : P<i32> -> {V}, {V}
        vmi:store %even, %p[%c96] : {V}, P<i32>
        vmi:store %odd, %p[%c104] : {V}, P<i32>""")
    assert row[96:112].tolist() == [*range(8, 24, 2), *range(9, 24, 2)]


PAIRS = [base + n for n in range(8) for base in (1000, 2000)]
PICKED = [1000, 1002, 1003, 1007]
# Each is a store, the places that it changes, and what it puts there.
STORES = [
    (f"store %long, %p[%c8] : {V16}, P<i32>", runs(16, 8), runs(16, 1000)),
    (f"masked_store %a, %p[%c8], %m : {V}, P<i32>, {M}", [8, 10, 11, 15], PICKED),
    (f"vstore %a, %p[%c8], %m : {V}, P<i32>, {M}", [8, 10, 11, 15], PICKED),
    (f"compress_store %a, %p[%c3], %m : {V}, P<i32>, {M}", runs(4, 3), PICKED),
    (f"interleave_store %a, %b, %p[%c8] : {V}, {V}, P<i32>", runs(16, 8), PAIRS),
    (f'vstore %a, %b, %p[%c8], %m {{dist_mode = "dintlv"}} : {V}, {V}, P<i32>, {M}', runs(16, 8), PAIRS),
    (f"group_store %long, %p[%c8], %c24 {{num_groups = 2}} : {V16}, P<i32>", runs(8, 8, 32), runs(16, 1000)),
    (f"vstore %a, %p[%c1], %c3 {{group = 8}} : {V}, P<i32>", range(1, 25, 3), runs(8, 1000)),
    (f"group_store %a, %q[%c4], %c1 {{num_groups = 8}} : {V}, P<ui8>", [1, 2], [-0x14151618, -0x10111214]),
    (f"vstore %long, %p[%c8], %h3, %h0 : {V16}, P<i32>", runs(8, 8, 32), runs(16, 1000)),
    (f"vstore %long, %p[%c8], %h3 : {V16}, P<i32>", runs(8, 8, 32), runs(16, 1000)),
    (f"vstore %long, %p[%c8], %h3, %few : {V16}, P<i32>, {M16}", runs(8, 8), runs(8, 1000)),
    (f"stride_store %long, %p[%c8], %h3, %all : {V16}, P<i32>, i16, {M16}", runs(8, 8, 32), runs(16, 1000)),
    (f"vsstb %long, %p[%c8], %h3, %all : {V16}, P<i32>, {M16}", runs(8, 8, 32), runs(16, 1000)),
    (f"stride_store %long, %p[%c8], %h3, %h1, %few : {V16}, P<i32>, i16, i16, {M16}",
     runs(8, 16), runs(8, 1000)),
    (f"scatter %a, %p[%down], %m : {V}, P<i32>, {V}, {M}", [20, 18, 17, 13], PICKED),
    (f"vscatter %a, %p, %down, %m : {V}, P<i32>, {V}, {M}", [20, 18, 17, 13], PICKED),
]  # fmt: skip


@pytest.mark.parametrize(("store", "places", "values"), STORES, ids=[case[0].split()[0] for case in STORES])
def test_stores(store, places, values):
    expected = np.arange(ROW)
    expected[list(places)] = values
    assert each_row(f"vmi:{store}").tolist() == expected.tolist()


def _declared(text):
    """The first access of a scope, which may use the values of `VALUES`."""
    body = (
        f"{VALUES}\n%p = pto.castptr %pi32 : P<i32> -> P<i32>\n%q = pto.castptr %p : P<i32> -> P<ui8>\n{text}"
    )
    ops = (op for op in scope(body, 512).walk() if op.name.startswith("pto.vmi."))
    access = next(effect for op in ops for effect in op.effects(Arch.A5))
    assert isinstance(access, Access) and access.pipe is Pipe.V and access.by_register
    return access


@pytest.mark.parametrize(("store", "places", "_"), STORES, ids=[case[0].split()[0] for case in STORES])
def test_a_store_declares_the_bytes_that_it_changes(store, places, _):
    access = _declared(f"vmi:{store}")
    assert access.writes
    if access.extent is Part.SOME:
        assert "scatter" in store
        return
    offset, length, repeats, exact = access.extent
    ((count, stride),) = repeats or [(1, 0)]
    starts = [offset + n * stride for n in range(count)]
    declared = {byte // 4 for byte in runs(length, *starts)}
    assert declared == set(places) if exact else declared > set(places)
    assert all(start % access.alignment == 0 for start in starts)


LOAD = f"%v = vmi:vload %p[%c8] : P<i32> -> {V16}\n"
KEEP = f"vmi:vstore %w, %p[%c64], {{}} : {V16}, P<i32>, {M16}"
SELECT = f"%w = vmi:vsel %few, {{}} : {M16}, {V16}, {V16} -> {V16}\n" + KEEP.format("%all")
SLOT = f"%v = vmi:vload %p[%c8], %c1 {{group = 8}} : P<i32> -> {V}\n"


@pytest.mark.parametrize(
    ("text", "span", "alignment"),
    [
        (LOAD + f"%w = vmi:vneg %v : {V16} -> {V16}\n" + KEEP.format("%all"), Span(32, 64), 32),
        (LOAD + f"%w = vmi:vneg %v : {V16} -> {V16}\n" + KEEP.format("%few"), Span(32, 12), 32),
        (LOAD + SELECT.format("%v, %long"), Span(32, 12), 32),
        (LOAD + SELECT.format("%long, %v"), Span(32, 64), 32),
        (LOAD + f"%w = vmi:vcmax %v, %few : {V16}, {M16} -> <1xi32>", Span(32, 12), 32),
        (LOAD + f"%w:2 = vmi:vintlv %v, %v, %few : {V16}, {V16}, {M16} -> {V16}, {V16}", Span(32, 64), 32),
        (f"%v = vmi:{LOADS[2][0]}", Span(32, 32, ((2, 96),)), 32),
        (f"%v = vmi:{LOADS[7][0]}", Span(12, 4, ((2, 20),)), 4),
        (f"%v = vmi:{LOADS[10][0]}", Span(32, 8), 32),
        (f"%v = vmi:{LOADS[12][0]}", Span(64, 32, ((1, 96),)), 32),
        (f"%v = vmi:{LOADS[14][0]}", Span(12, 32, exact=False), 4),
        ("%v = vmi:vload %p[%c3] : P<i32> -> <1xi32>", Span(12, 4), 4),
        (SLOT + f"%w = vmi:vneg %v : {V} -> {V}", Span(32, 32), 32),
        (SLOT + f"%w = vmi:vbrc %v {{group = 8}} : {V} -> <512xi32>", Span(32, 32), 4),
    ],
)
def test_a_load_declares_the_bytes_that_are_used(text, span, alignment):
    access = _declared(text)
    assert access.reads and (access.extent, access.alignment) == (span, alignment)


IMAGE = np.arange(1, 129, dtype=np.int32)
# Only the image is loaded, so the last 8 lanes of this are undefined.
HALF = f"%v = vmi:vload %pi32[%c120] : P<i32> -> {V16}\n"
WHOLE = f"%v = vmi:vload %pi32[%c0] : P<i32> -> {V16}\n"
STORE = f"\nvmi:vstore %w, %pi32[%c32], %all : {V16}, P<i32>, {M16}"
STORE_ONE = "\nvmi:vstore %w, %pi32[%c33] : <1xi32>, P<i32>"
SPILL = f"vmi:vstore %long, %pi32[%c0] : {V16}, P<i32>\n"


def by_mask(body):
    """Wrong under a full mask, and right under one of three lanes."""
    return body.replace("MASK", "%all"), body.replace("MASK", "%few")


# Each is a code, a faulty body, and its mended twin.
FAULTS = {
    "inactive lanes": (
        "uninitialised-data",
        *by_mask(WHOLE + f"%w = vmi:vneg %v, %few : {V16}, {M16} -> {V16}" + STORE.replace("%all", "MASK")),
    ),
    "a minimum": ("uninitialised-data", *by_mask(
        HALF + f"%w = vmi:vcmin %v, MASK : {V16}, {M16} -> <1xi32>" + STORE_ONE)),
    "a sum": ("uninitialised-data", *by_mask(
        HALF + f"%w = vmi:vcadd %v, MASK : {V16}, {M16} -> <1xi32>" + STORE_ONE)),
    "a comparison": ("uninitialised-data", *by_mask(HALF + f"""
        %c = vmi:vcmp %v, %long, MASK {{cmp = "eq"}} : {V16}, {V16}, {M16} -> {M16}
        %ones = vmi:vbrc %i1 : i32 -> {V16}
        %w = vmi:vsel %c, %long, %ones : {M16}, {V16}, {V16} -> {V16}""" + STORE)),
    "a conversion": ("uninitialised-data", *by_mask(HALF + f"""
        %n = vmi:vcvt %v {{saturate = "SAT"}} : {V16} -> <16xi16>
        vmi:vstore %n, %pi16[%c0], MASK : <16xi16>, P<i16>, {M16}""")),
    "a histogram": ("uninitialised-data", *by_mask(f"""
        %v = vmi:vload %pi8[%c512] : P<i8> -> <16xi8>
        %none = vmi:vbrc %h0 : i16 -> <128xi16>
        %ones = vmi:trunci %long {{saturate = "NOSAT"}} : {V16} -> <16xi8>
        %x = vmi:vsel %few, %ones, %v : {M16}, <16xi8>, <16xi8> -> <16xi8>
        %h = vmi:vdhist %none, %x, MASK : <128xi16>, <16xi8>, {M16} -> <128xi16>
        %w = vmi:shuffle %h[[9]] : <128xi16> -> <1xi16>
        vmi:vstore %w, %pi16[%c0] : <1xi16>, P<i16>""")),
    "a masked load": ("uninitialised-data", *by_mask(
        f"%w = vmi:masked_load %pi32[%c120], MASK, %long : P<i32>, {M16}, {V16} -> {V16}" + STORE)),
    "a lane that is not there": ("uninitialised-data", *(f"""
        %i = vmi:vci %i{first} : i32 -> {V16}
        %w = vmi:vselr %long, %i : {V16}, {V16} -> {V16}""" + STORE for first in (1, 0))),
    "a load off a block": ("misaligned-access", WHOLE.replace("%c0", "%c4"), WHOLE),
    "a row off a block": ("misaligned-access", *(
        f"vmi:vstore %long, %pi32[%c0], %c{stride} {{group = 2}} : {V16}, P<i32>" for stride in (12, 16))),
    "a masked store off a block": (
        "misaligned-access",
        f"vmi:vstore %a, %pi32[%c1], %m : {V}, P<i32>, {M}",
        f"vmi:vstore %a, %pi32[%c1] : {V}, P<i32>"),
    "a spill": ("missing-mem-bar", SPILL + WHOLE, SPILL + 'pto.mem_bar "VST_VLD"\n' + WHOLE),
    "past the memory": ("out-of-bounds", *by_mask(
        f"vmi:vstore %long, %pi32[%c65528], MASK : {V16}, P<i32>, {M16}")),
}  # fmt: skip


@pytest.mark.parametrize(("code", "wrong", "right"), FAULTS.values(), ids=FAULTS)
def test_the_sanitizer_finds_the_fault_and_passes_its_twin(code, wrong, right):
    assert problem(lambda: run(VALUES + wrong, IMAGE, sanitize=True)).code == code
    assert run(VALUES + right, IMAGE, sanitize=True).tolist() == run(VALUES + right, IMAGE).tolist()


def test_only_the_lanes_that_are_used_can_race():
    later_load = f"""
        pto.barrier <PIPE_MTE2>
        %next = pto.addptr %pi8, %c32 : P<i8> -> P<i8>
        pto.mte_gm_ub %image, %next, %a0, %a32 nburst(%a1, %a32, %a32)
          : !pto.ptr<i8>, P<i8>, i64, i64, i64, i64, i64
        {flag("MTE2", "MTE3")}"""
    wrong, right = (
        scope(VALUES + body, IMAGE.nbytes, after=later_load)
        for body in by_mask(WHOLE + f"%w = vmi:vcmax %v, MASK : {V16}, {M16} -> <1xi32>" + STORE_ONE)
    )
    assert problem(lambda: run_kernel(wrong, IMAGE, sanitize=True)).code == "pipe-race"
    assert run_kernel(right, IMAGE, sanitize=True)[33] == 3


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('%v = vmi:vload %pf16[%c0] {dist_mode = "unpack"} : P<f16> -> <8xf32>', "makes f32 of f16"),
        (f"%v = vmi:vgatherb %pi32, %down, %all : P<i32>, {V}, {M16} -> {V16}", "which offset a lane takes"),
    ],
)
def test_what_no_source_defines_is_refused(text, reason):
    found = problem(lambda: run(VALUES + text, IMAGE))
    assert found.code == "not-runnable" and reason in found.message
