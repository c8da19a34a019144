"""What the sanitizer finds in a vector scope, and the near misses that it leaves alone."""

import numpy as np
import pytest
from executor.snippets import failure, flag, line_of
from executor.vector_scope import run, scope

IMAGE = np.arange(1, 257, dtype=np.float32)
TEN = "%m, %left = pto.plt_b32 %i10 : i32 -> M32, i32\n"
LAST_BLOCK = 65528


def load(offset, name="v", dist="NORM"):
    return f'%{name} = pto.vlds %pf32[%c{offset}] {{dist = "{dist}"}} : P<f32> -> V<f32>\n'


def store(offset, name="v", mask="%all32", dist="NORM_B32"):
    return f'pto.vsts %{name}, %pf32[%c{offset}], {mask} {{dist = "{dist}"}} : V<f32>, P<f32>, M32\n'


def unary(name, mask="%all32", source="v", result="w"):
    return f"%{result} = pto.{name} %{source}, {mask} : V<f32>, M32 -> V<f32>\n"


# Only the image is loaded, so the last 32 lanes of this are undefined.
HALF = load(224)
INTEGERS = HALF + "%n = pto.vbitcast %v : V<f32> -> V<i32>\n"
STORE_INTEGERS = "pto.vsts %k, %pi32[%c0], {} : V<i32>, P<i32>, M32\n"
SPILL = load(0) + store(64)
STREAM = f"""{load(0)}
    %s0 = pto.init_align : !pto.align
    %s1 = pto.vstus %s0, %i3, %v, %pf32 : !pto.align, i32, V<f32>, P<f32> -> !pto.align
    pto.vstas %s1, %pf32, {{}} : !pto.align, P<f32>, i32
"""


def by_mask(body):
    """Wrong under a full mask, and right under one of ten lanes."""
    return TEN + body.replace("{}", "%all32"), TEN + body.replace("{}", "%m")


# Each is a code, a faulty body, and its mended twin.
PAIRS = {
    "unwritten bytes": (
        "uninitialised-data",
        *by_mask(HALF + "pto.vsts %v, %pf32[%c0], {} : V<f32>, P<f32>, M32"),
    ),
    "inactive lanes": (
        "uninitialised-data",
        *(TEN + load(0) + unary("vexp", "%m") + store(0, "w", mask) for mask in ("%all32", "%m")),
    ),
    "inactive lanes in a sum": (
        "uninitialised-data",
        *(
            TEN + load(0) + unary("vexp", "%m") + unary("vcadd", mask, "w", "x") + store(0, "x")
            for mask in ("%all32", "%m")
        ),
    ),
    "a maximum of integers hides nothing": (
        "uninitialised-data",
        *by_mask(INTEGERS + "%k = pto.vmaxs %n, %i5, %all32 : V<i32>, i32, M32 -> V<i32>\n" + STORE_INTEGERS),
    ),
    "nor does the largest lane": (
        "uninitialised-data",
        *by_mask(
            INTEGERS + "%k = pto.vcmax %n, {} : V<i32>, M32 -> V<i32>\n" + STORE_INTEGERS.format("%all32")
        ),
    ),
    "nor a conversion": (
        "uninitialised-data",
        *by_mask(
            HALF
            + '%k = pto.vcvt %v, %all32 {rnd = "R", sat = "SAT"} : V<f32>, M32 -> V<i32>\n'
            + STORE_INTEGERS
        ),
    ),
    "nor a comparison that masks a store": (
        "uninitialised-data",
        *by_mask(
            HALF
            + '%b = pto.vcmps %v, %f9, {}, "gt" : V<f32>, f32, M32 -> M32\n%k = pto.vbr %i1 : i32 -> V<i32>\n'
            + STORE_INTEGERS.format("%b")
        ),
    ),
    "an undefined offset": (
        "uninitialised-data",
        *by_mask(
            INTEGERS
            + "%at = pto.vshrs %n, %h26, %all32 : V<i32>, i16, M32 -> V<i32>\n"
            + "%k = pto.vgather2 %pi32, %at, {} : P<i32>, V<i32>, M32 -> V<i32>\n"
            + STORE_INTEGERS.format("%all32")
        ),
    ),
    "two lanes scattered to one place": (
        "uninitialised-data",
        *(
            f"""%n = pto.vci %i0 : i32 -> V<i32>
            %at = pto.vshrs %n, %h{shift}, %all32 : V<i32>, i16, M32 -> V<i32>
            pto.vscatter %n, %pi32, %at, %all32 : V<i32>, P<i32>, V<i32>, M32"""
            for shift in (1, 0)
        ),
    ),
    "a store and its load": (
        "missing-mem-bar",
        *(SPILL + f'pto.mem_bar "{kind}"\n' + load(64, "w") for kind in ("VLD_VST", "VST_VLD")),
    ),
    "each scope starts afresh": (
        "missing-mem-bar",
        *(SPILL + between + load(70, "w", "BRC_B32") for between in ("", "}\npto.vecscope {\n")),
    ),
    "a load that only runs on into a store": (
        "uninitialised-data",
        *(TEN + SPILL + load(32, "w") + store(128, "w", mask) for mask in ("%all32", "%m")),
    ),
    "a misaligned load": ("misaligned-access", load(3), load(3, dist="BRC_B32")),
    "a misaligned store": (
        "misaligned-access",
        *(TEN + load(0) + store(3, mask="%m", dist=dist) for dist in ("NORM_B32", "1PT_B32")),
    ),
    "a store past the memory": (
        "out-of-bounds",
        *(
            load(0) + '%m = pto.pset_b32 "PAT_VL8" : M32\n' + store(LAST_BLOCK, mask=mask)
            for mask in ("%all32", "%m")
        ),
    ),
    "a stream that ends elsewhere": (
        "invalid-operands",
        STREAM.replace("{}", "%i0"),
        STREAM.replace("{}", "%i3"),
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_fault_and_its_twin(name):
    code, faulty, mended = PAIRS[name]
    assert [found.code for found in failure(faulty, IMAGE, call=run, sanitize=True)] == [code]
    assert run(mended, IMAGE, sanitize=True).tobytes() == run(mended, IMAGE).tobytes()


def test_a_missing_barrier_names_the_store():
    (found,) = failure(SPILL + load(64, "w"), IMAGE, call=run, sanitize=True)
    assert "%w = pto.vlds" in line_of(found)
    assert "pto.vsts" in line_of(found.notes[0])


@pytest.mark.parametrize(("mask", "races"), [("%all32", True), ("%m", False)])
def test_only_the_lanes_that_are_used_race(mask, races):
    body = TEN + load(256) + unary("vneg") + store(512, "w", mask)
    # With no flag between them, MTE2 fills bytes that the load runs on into.
    refill = """%to = pto.addptr %pi8, %c1088 : P<i8> -> P<i8>
        pto.mte_gm_ub %image, %to, %a0, %a64 nburst(%a1, %a64, %a64) : !pto.ptr<i8>, P<i8>, i64, i64, i64, i64, i64"""  # noqa: E501
    kernel = scope(body, IMAGE.nbytes, after=refill + flag("MTE2", "MTE3"))
    if races:
        assert failure(kernel, IMAGE, call=run, sanitize=True)[0].code == "pipe-race"
    else:
        assert (run(kernel, IMAGE, sanitize=True) == IMAGE).all()
