"""Loads and stores of registers move the bytes of their specification, and declare those that they touch."""

import numpy as np
import pytest
from executor.snippets import failure
from executor.vector_scope import run, run_both_ways, scope

from ptodialect.ir.effects import Access, MemoryBarrier, Opaque, Order, Span, Traffic
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch

# No two bytes within 251 of each other are alike, and none is zero.
BYTES = (np.arange(2048) % 251 + 1).astype(np.uint8)
KEEP = "pto.vsts %v, %pi8[%c1024], %all8 : V<i8>, P<i8>, M8"
WHOLE = "%v = pto.vlds %pi8[%c0] : P<i8> -> V<i8>"
TRIPS, PITCH = 4, BYTES.size


def after(body):
    """The bytes once a body has run, in which `%pi8` and its kin move on at each trip of a loop."""
    types = [type for type in ("i8", "i16", "i32", "ui16", "ui32") if f"%p{type}" in body]
    moved = "\n".join(f"%q{t} = pto.castptr %here : P<i8> -> P<{t}>" for t in types)
    loop = f"""scf.for %trip = %c0 to %c{TRIPS * PITCH} step %c{PITCH} {{
        %here = pto.addptr %pi8, %trip : P<i8> -> P<i8>
        {moved}
        {body.replace("%pi", "%qi").replace("%pui", "%qui")}
    }}"""
    image = np.tile(BYTES, (TRIPS, 1))
    result, _ = run_both_ways(loop, image)
    assert (result == result[0]).all()
    assert (run(loop, image, sanitize=True) == result).all()
    return result[0]


def changed(**runs):
    """`BYTES`, with other bytes from each address on, which is given as `at64`."""
    expected = BYTES.copy()
    for at, values in runs.items():
        values = np.ascontiguousarray(values).view(np.uint8).ravel()
        expected[int(at[2:]) :][: values.size] = values
    return expected.tolist()


def elements(width, start=32):
    return BYTES[start:].view(f"u{width}")


@pytest.mark.parametrize(
    ("dist", "lanes"),
    [
        ("NORM", elements(1)[:256]),
        ("BRC_BLK", np.tile(elements(1)[:32], 8)),
        *((f"BRC_B{8 * w}", elements(w)[:1].repeat(256 // w)) for w in (1, 2, 4)),
        *((f"US_B{8 * w}", elements(w)[: 128 // w].repeat(2)) for w in (1, 2)),
        *((f"DS_B{8 * w}", elements(w)[: 512 // w : 2]) for w in (1, 2)),
        *((f"UNPK_B{8 * w}", elements(w)[: 128 // w].astype(f"u{2 * w}")) for w in (1, 2, 4)),
        ("UNPK4", elements(1)[:64].astype("u4")),
        *((f"E2B_B{8 * w}", elements(w)[:8].repeat(32 // w)) for w in (2, 4)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_load(dist, lanes):
    body = f'%v = pto.vlds %pi8[%c32] {{dist = "{dist}"}} : P<i8> -> V<i8>\n{KEEP}'
    assert after(body).tolist() == changed(at1024=lanes)


@pytest.mark.parametrize(("dist", "width"), [("BDINTLV", 32), *((f"DINTLV_B{8 * w}", w) for w in (1, 2, 4))])
def test_a_load_of_two(dist, width):
    body = f"""%v, %w = pto.vldsx2 %pi8[%c32], "{dist}" : P<i8>, index -> V<i8>, V<i8>
        {KEEP}
        pto.vsts %w, %pi8[%c1280], %all8 : V<i8>, P<i8>, M8"""
    pairs = BYTES[32:544].reshape(-1, 2, width)
    assert after(body).tolist() == changed(at1024=pairs[:, 0], at1280=pairs[:, 1])


@pytest.mark.parametrize(
    ("dist", "bits", "stored"),
    [
        *((f"NORM_B{8 * w}", 8 * w, elements(w, 0)[:4]) for w in (1, 2, 4)),
        *((f"1PT_B{8 * w}", 8 * w, elements(w, 0)[:1]) for w in (1, 2, 4)),
        ("PK_B16", 16, BYTES[:8:2]),
        ("PK_B32", 32, elements(2, 0)[:8:2]),
        ("PK_B64", 32, elements(4, 0)[:4:2]),
        ("PK4_B32", 32, BYTES[:16:4]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_store_of_four_lanes(dist, bits, stored):
    body = f"""{WHOLE}
        %m = pto.pset_b{bits} "PAT_VL4" : M{bits}
        pto.vsts %v, %pi16[%c512], %m {{dist = "{dist}"}} : V<i8>, P<i16>, M{bits}"""
    assert after(body).tolist() == changed(at1024=stored)


def test_a_store_leaves_inactive_lanes_alone():
    body = f"""{WHOLE}
        %m = pto.pset_b8 "PAT_M3" : M8
        pto.vsts %v, %pi8[%c1024], %m : V<i8>, P<i8>, M8"""
    stored = np.where(np.arange(256) % 3, BYTES[1024:1280], BYTES[:256])
    assert after(body).tolist() == changed(at1024=stored)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_a_store_of_two_ignores_its_mask(width):
    body = f"""{WHOLE}
        %w = pto.vlds %pi8[%c256] : P<i8> -> V<i8>
        %m = pto.pset_b8 "PAT_ALLF" : M8
        pto.vstsx2 %v, %w, %pi8[%c1024], "INTLV_B{8 * width}", %m : V<i8>, V<i8>, P<i8>, index, M8"""
    assert after(body).tolist() == changed(at1024=BYTES[:512].reshape(2, -1, width).swapaxes(0, 1))


FLAGS = np.unpackbits(BYTES, bitorder="little")
BLOCKS = BYTES.reshape(-1, 32)
NINE = "%m, %left = pto.plt_b32 %i9 : i32 -> M32, i32"
THREE = '%m = pto.pset_b32 "PAT_VL3" : M32'
COUNT = "%n = pto.vci %i0 : i32 -> V<i32>"
COUNT16 = '%n = pto.vci %h127 {order = "DESC"} : i16 -> V<i16>'
AS_BYTES = "%v = pto.vbitcast %w : V<{}> -> V<i8>\n" + KEEP
STREAM = "%s0 = pto.init_align : !pto.align"
SQUEEZE = f"""{WHOLE}
    %m = pto.pset_b8 "PAT_M4" : M8
    pto.sprclr "AR"
    {STREAM}
    %to = pto.addptr %pi8, %c1027 : P<i8> -> P<i8>
    %kept = pto.vsqz %v, %m : V<i8>, M8 -> V<i8>
"""


def packed(flags):
    return np.packbits(flags, bitorder="little")


CASES = {
    "uvld": (f"%v = pto.uvld %pi8[%c3] : P<i8> -> V<i8>\n{KEEP}", changed(at1024=BYTES[3:259])),
    "an advancing access is made before its pointer moves": (
        """%a, %from = pto.vlds %pi32[%c8] : P<i32> -> V<i32>, P<i32>
        %b = pto.vlds %from[%c0] : P<i32> -> V<i32>
        %far = pto.addptr %pi32, %c256 : P<i32> -> P<i32>
        %to = pto.vsts %a, %far[%c128], %all32 : V<i32>, P<i32>, M32 -> P<i32>
        pto.vsts %b, %to[%c0], %all32 : V<i32>, P<i32>, M32""",
        changed(at1024=BYTES[:256], at1536=BYTES[32:288]),
    ),
    "vsldb takes whole blocks": (
        f"{NINE}\n%v = pto.vsldb %pi8, %h3, %h1, %m : P<i8>, i16, i16, M32 -> V<i8>\n{KEEP}",
        changed(at1024=BLOCKS[[1, 4]], at1088=np.zeros(192, "u1")),
    ),
    "vsstb": (
        f"""{WHOLE}
        %m = pto.pset_b32 "PAT_VL16" : M32
        %next = pto.vsstb %v, %pi8, %h40, %h32, %m : V<i8>, P<i8>, i16, i16, M32 -> P<i8>
        pto.vsstb %v, %next, %h2, %h1, %m : V<i8>, P<i8>, i16, i16, M32""",
        changed(at1280=BLOCKS[1], at1056=BLOCKS[0], at1120=BLOCKS[1]),
    ),
    "vgather2 widens bytes with zeros": (
        f"{COUNT16}\n%far = pto.addptr %pi8, %c100 : P<i8> -> P<i8>\n"
        f"%w = pto.vgather2 %far, %n, %all16 : P<i8>, V<i16>, M16 -> V<i16>\n{AS_BYTES.format('i16')}",
        changed(at1024=BYTES[227:99:-1].astype("u2")),
    ),
    "vgather2_bc": (
        f"{COUNT}\n{THREE}\n%w = pto.vgather2_bc %pi16, %n, %m : P<i16>, V<i32>, M32 -> V<i32>\n"
        + AS_BYTES.format("i32"),
        changed(at1024=elements(2, 0)[:3].astype("u4"), at1036=np.zeros(244, "u1")),
    ),
    "vgatherb": (
        f"""{COUNT}\n{THREE}
        %at = pto.vmuls %n, %i96, %all32 : V<i32>, i32, M32 -> V<i32>
        %v = pto.vgatherb %pi8, %at, %m : P<i8>, V<i32>, M32 -> V<i8>\n{KEEP}""",
        changed(at1024=BLOCKS[[0, 3, 6]], at1120=np.zeros(160, "u1")),
    ),
    "vscatter": (
        f"""{COUNT}\n{THREE}
        %at = pto.vmuls %n, %i100, %all32 : V<i32>, i32, M32 -> V<i32>
        pto.vscatter %at, %pi32, %at, %m : V<i32>, P<i32>, V<i32>, M32""",
        changed(at0=np.int32([0]), at400=np.int32([100]), at800=np.int32([200])),
    ),
    "vscatter takes every other byte": (
        f"{WHOLE}\n{COUNT16}\npto.vscatter %v, %pi8, %n, %all16 : V<i8>, P<i8>, V<i16>, M16",
        changed(at0=BYTES[254::-2]),
    ),
    "plds counts bytes, and psti blocks": (
        '%m = pto.plds %pi32[%c64], "DS" : P<i32>, index -> M8\n'
        'pto.psti %m, %pi32[%c32], "NORM" : M8, P<i32>, index',
        changed(at1024=packed(FLAGS[512:1024:2])),
    ),
    "pldi and psts": (
        '%m = pto.pldi %pi32[%c3], "US" : P<i32>, index -> M8\n'
        'pto.psts %m, %pi32[%c1024], "NORM" : M8, P<i32>, index\n'
        'pto.psts %m, %pi32[%c1104], "PK" : M8, P<i32>, index',
        changed(at1024=packed(FLAGS[384:512].repeat(2)), at1104=BYTES[48:64]),
    ),
    "a stream of loads": (
        f"""%from = pto.addptr %pi8, %c5 : P<i8> -> P<i8>
        %s0 = pto.vldas %from : P<i8> -> !pto.align
        %u, %s1, %next = pto.vldus %from, %s0, %c7 : P<i8>, !pto.align, index -> V<i8>, !pto.align, P<i8>
        %v, %s2 = pto.vldus %next, %s1 : P<i8>, !pto.align -> V<i8>, !pto.align\n{KEEP}""",
        changed(at1024=BYTES[12:268]),
    ),
    "a stream of stores": (
        f"""{WHOLE}\n{STREAM}
        %to = pto.addptr %pi8, %c1027 : P<i8> -> P<i8>
        %s1, %next = pto.vstus %s0, %i5, %v, %to : !pto.align, i32, V<i8>, P<i8> -> !pto.align, P<i8>
        %s2 = pto.vstus %s1, %i40, %v, %next : !pto.align, i32, V<i8>, P<i8> -> !pto.align
        pto.vstas %s2, %next, %i40 : !pto.align, P<i8>, i32""",
        changed(at1027=BYTES[:5], at1032=BYTES[:40]),
    ),
    "a stream that is not ended loses its last block": (
        f"""{WHOLE}\n{STREAM}
        %to = pto.addptr %pi8, %c1024 : P<i8> -> P<i8>
        %s1 = pto.vstus %s0, %i40, %v, %to : !pto.align, i32, V<i8>, P<i8> -> !pto.align""",
        changed(at1024=BYTES[:32]),
    ),
    "vstur stores what was kept, and AR counts it": (
        f"""{SQUEEZE}
        %s1 = pto.vstur %s0, %kept, %to, "POST_UPDATE" : !pto.align, V<i8>, P<i8> -> !pto.align
        %s2 = pto.vstur %s1, %kept, %to, "POST_UPDATE" : !pto.align, V<i8>, P<i8> -> !pto.align
        pto.vstar %s2, %to : !pto.align, P<i8>
        pto.sprsts "AR", %pi32[%i512] : P<i32>, i32
        pto.sprsti "AR", %pi32[%i100] : P<i32>, i32""",
        changed(at1027=np.tile(BYTES[:256:4], 2), at512=np.int32([128]), at400=np.int32([128])),
    ),
    "vstur may leave AR alone": (
        f"""{SQUEEZE}
        %s1 = pto.vstur %s0, %kept, %to, "NO_POST_UPDATE" : !pto.align, V<i8>, P<i8> -> !pto.align
        pto.vstas %s1, %to, %i64 : !pto.align, P<i8>, i32
        pto.sprsts "AR", %pi32[%i512] : P<i32>, i32""",
        changed(at1027=BYTES[:256:4], at512=np.int32([0])),
    ),
    "pstu stores a bit a lane": (
        f"""{NINE}\n{STREAM}
        %s1, %one = pto.pstu %s0, %m, %pui32 : !pto.align, M32, P<ui32> -> !pto.align, P<ui32>
        %s2, %two = pto.pstu %s1, %all32, %one : !pto.align, M32, P<ui32> -> !pto.align, P<ui32>
        pto.vstas %s2, %two, %i0 : !pto.align, P<ui32>, i32""",
        changed(at0=np.int64([511, -1])),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_another_access(name):
    body, expected = CASES[name]
    assert after(body).tolist() == expected


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('%v = pto.vlds %pi8[%c0] {dist = "SPLT4CHN"} : P<i8> -> V<i8>', "channels"),
        (f'{WHOLE}\npto.vsts %v, %pi8[%c0], %all16 {{dist = "MRG2CHN_B8"}} : V<i8>, P<i8>, M16', "channels"),
        (
            f'{WHOLE}\n{STREAM}\n%s = pto.vstur %s0, %v, %pi8, "POST_UPDATE" : !pto.align, V<i8>, P<i8> -> !pto.align',  # noqa: E501
            "pto.vsqz",
        ),
    ],
)
def test_a_form_that_no_source_defines_is_refused(body, reason):
    (found,) = failure(body, BYTES, call=run)
    assert found.code == "not-runnable"
    assert reason in found.message


def effects_of(body, name):
    op = next(op for op in scope(body, 32).walk() if op.name == f"pto.{name}")
    return list(op.effects(Arch.A5))


def test_every_op_of_these_cases_has_known_effects():
    kernel = [op for body, _ in CASES.values() for op in scope(body, 32).walk() if isinstance(op, Op)]
    effects = [effect for op in kernel if op.micro for effect in op.effects(Arch.A5)]
    assert not any(isinstance(effect, Opaque) for effect in effects)
    assert {(e.pipe, e.by_register) for e in effects if isinstance(e, Access)} == {(Pipe.V, True)}


LOAD = "%v = pto.vlds %pf32[%c16] : P<f32> -> V<f32>"
STORE = "pto.vsts %w, %pf32[%c128], %m : V<f32>, P<f32>, M32"
NEGATE = "%w = pto.vneg %v, %all32 : V<f32>, M32 -> V<f32>"
SUM = "%w = pto.vcadd %v, %all32 : V<f32>, M32 -> V<f32>"
POSITIVE = '%m = pto.vcmps %v, %f0, %nine, "gt" : V<f32>, f32, M32 -> M32'


@pytest.mark.parametrize(
    ("lines", "loaded", "stored"),
    [
        ([NINE, LOAD, NEGATE], Span(64, 36), Span(512, 36)),
        (
            [
                NINE,
                LOAD,
                "%u = pto.vmula %v, %v, %v, %m : V<f32>, V<f32>, V<f32>, M32 -> V<f32>",
                SUM.replace("%v", "%u"),
            ],
            Span(64, 256),
            Span(512, 36),
        ),
        ([NINE, LOAD, SUM], Span(64, 256), Span(512, 36)),
        ([NINE.replace("%m", "%nine"), LOAD, NEGATE, POSITIVE], Span(64, 36), Span(512, 36, exact=False)),
        (['%m = pto.pset_b32 "PAT_M3" : M32', LOAD, NEGATE], *(Span(n, 256, exact=False) for n in (64, 512))),
    ],
)
def test_a_mask_narrows_what_is_declared(lines, loaded, stored):
    body = "\n".join([*lines, STORE])
    assert [access.extent for access in effects_of(body, "vlds")] == [loaded]
    assert [access.extent for access in effects_of(body, "vsts")] == [stored]


def test_blocks_and_single_elements_declare_their_own_shapes():
    (blocks,) = effects_of(CASES["vsldb takes whole blocks"][0], "vsldb")
    assert (blocks.extent, blocks.alignment) == (Span(32, 32, ((2, 96),)), 32)
    (one,) = effects_of('%v = pto.vlds %pf32[%c3] {dist = "BRC_B32"} : P<f32> -> V<f32>', "vlds")
    assert (one.extent, one.alignment) == (Span(12, 4), 4)


def test_what_a_barrier_orders():
    assert effects_of('pto.mem_bar "VST_VLD"', "mem_bar") == [
        MemoryBarrier(Traffic.VECTOR_STORE, Traffic.VECTOR_LOAD)
    ]
    assert effects_of('pto.mem_bar "SV_ALL"', "mem_bar") == [
        MemoryBarrier(Traffic.SCALAR, Traffic.VECTOR),
        Order(Pipe.S, Pipe.V),
    ]
