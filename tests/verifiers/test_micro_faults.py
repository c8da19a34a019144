"""A sound kernel of each family of micro-ops, and what is said of it once it is broken."""

import re

import numpy as np
import pytest
from executor.micro_memory import build
from executor.snippets import flag
from executor.vector_scope import expanded
from executor.virtual_vectors import expanded as virtual

import ptodialect as pto

END = "pto.barrier <PIPE_ALL>"
LOAD = "pto.mte_gm_ub %x, %ub_0_f32, 0, 256 nburst(4, 256, 256)"
STORE = "pto.mte_ub_gm %ub_4096_f32, %out, 256 nburst(4, 256, 256)"


def streamed(work, pipe="V"):
    """From 256 floats at byte 0 of ub to as many at byte 4096."""
    return f"{LOAD}{flag('MTE2', pipe)}{expanded(virtual(work))}{flag(pipe, 'MTE3')}{STORE}\n{END}"


def launched(body):
    return f"pto.section.simt<<<256, 1, 1>>> {{\n{body}\n}}"


REGISTERS = """%all = pto.pset_b32 "PAT_ALL" : M32
  scf.for %at = %c0 to %c256 step %c64 {
    %v = pto.vlds %ub_0_f32[%at] : P<f32> -> V<f32>
    %w = pto.vexp %v, %all : V<f32>, M32 -> V<f32>
    pto.vsts %w, %ub_2048_f32[%at], %all : V<f32>, P<f32>, M32
    pto.mem_bar "VST_VLD"
    %u = pto.vlds %ub_2048_f32[%at] : P<f32> -> V<f32>
    pto.vsts %u, %ub_4096_f32[%at], %all : V<f32>, P<f32>, M32
  }"""
VIRTUAL = """%all = vmi:create_mask %c256 : index -> <256xpred>
  %some = vmi:create_mask %c200 : index -> <256xpred>
  %v = vmi:vload %ub_0_f32[%c0] : P<f32> -> <256xf32>
  %w = vmi:vexp %v, %all : <256xf32>, <256xpred> -> <256xf32>
  vmi:vstore %w, %ub_2048_f32[%c0], %all : <256xf32>, P<f32>, <256xpred>
  pto.mem_bar "VST_VLD"
  %u = vmi:vload %ub_2048_f32[%c0] : P<f32> -> <256xf32>
  vmi:vstore %u, %ub_4096_f32[%c0], %all : <256xf32>, P<f32>, <256xpred>"""
FRACTALS = "nd2nz, shape(16, 16), src_layout(64), dst_group(1, 1, 16, 0), ctrl(0, %no)"
MEMREF = "memref<1x256xf32, #pto.address_space<vec>>"
TILE = "!pto.tile_buf<vec, 1x256xf32>"

KERNELS = {
    "registers": streamed(f"pto.vecscope {{\n{REGISTERS}\n}}"),
    "registers with no scope": streamed(REGISTERS),
    "vmi": streamed(f"pto.vecscope {{\n{VIRTUAL}\n}}"),
    "vmi with no scope": streamed(VIRTUAL),
    "ub": streamed("pto.ub.set_mask -1, 0\npto.ub.vabs %ub_4096_f32, %ub_0_f32, 4, 1, 1, 8, 8"),
    "copy": streamed("pto.mte_ub_ub %ub_0_f32, %ub_4096_f32, 8 nburst(4, 0, 0)"),
    "scalars": streamed(
        """scf.for %at = %c0 to %c256 step %c1 {
          %v = pto.load %ub_0_f32[%at] : P<f32> -> f32
          pto.store %v, %ub_4096_f32[%at] : P<f32>, f32
        }""",
        "S",
    ),
    "memrefs": streamed(
        f"""%tile = pto.alloc_tile addr = %a0 : {TILE}
        %other = pto.alloc_tile addr = %a4096 : {TILE}
        %from = pto.tile_buf_addr %tile : {TILE} -> {MEMREF}
        %to = pto.tile_buf_addr %other : {TILE} -> {MEMREF}
        scf.for %at = %c0 to %c256 step %c1 {{
          %v = memref.load %from[%c0, %at] : {MEMREF}
          memref.store %v, %to[%c0, %at] : {MEMREF}
        }}""",
        "S",
    ),
    "simt": streamed(
        launched("""%tid = pto.get_tid_x : i32
        %me = arith.index_cast %tid : i32 to index
        %v = pto.load %ub_0_f32[%me] : P<f32> -> f32
        pto.store %v, %ub_2048_f32[%me] : P<f32>, f32
        pto.syncthreads
        %you = arith.subi %c255, %me : index
        %u = pto.load %ub_2048_f32[%you] : P<f32> -> f32
        pto.store %u, %ub_4096_f32[%me] : P<f32>, f32""")
    ),
    "cube": f"""pto.mte_gm_l1_frac %x, %l1_0_f32, {FRACTALS}
        {flag("MTE2", "MTE1")}
        pto.mte_l1_l0a %l1_0_f32, %l0a_0_f32, 16, 16, 0, 0
        pto.mte_l1_l0b %l1_0_f32, %l0b_0_f32, 16, 16, 0, 0
        {flag("MTE1", "M")}
        pto.mad %l0a_0_f32, %l0b_0_f32, %l0c_0_f32, 16, 16, 16
        {flag("M", "FIX")}
        pto.mte_l0c_gm %l0c_0_f32, %out, 16, 16, 16, 16, 0, 0, nz2nd
        {END}""",
}


def verdicts(text, blocks=1):
    """The codes of the verifier and of a sanitized run. A warning's ends in a question mark."""
    x, out = np.ones((2, 256), np.float32)
    kind = None if "section.cube" in text else "cube" if "pto.mad" in text else "vector"
    module, found = build(text, kind=kind, x=x, out=out), []
    try:
        pto.run(module, "k", [x, out], blocks, sanitize=True, warn=found.append)
    except pto.Error as error:
        found += error.diagnostics
    return tuple(
        " ".join(sorted({each.code + "?" * (each.severity != "error") for each in diagnostics}))
        for diagnostics in (pto.verify(module), found)
    )


def broken(name, old, new):
    assert old in KERNELS[name]
    return KERNELS[name].replace(old, new)


@pytest.mark.parametrize("name", KERNELS)
def test_a_sound_kernel(name):
    assert verdicts(KERNELS[name]) == ("", "")


FLAGS = [
    (name, *pipes)
    for name, text in KERNELS.items()
    for pipes in re.findall(r"set_flag.<PIPE_(\w+)>, <PIPE_(\w+)>", text)
]


@pytest.mark.parametrize(("name", "src", "dst"), FLAGS)
def test_a_missing_flag(name, src, dst):
    assert verdicts(broken(name, flag(src, dst), "\n")) == ("pipe-race", "pipe-race")


BARRIER = 'pto.mem_bar "VST_VLD"'
DEMAND, DOUBT, MISALIGNED = (
    (code, code) for code in ("library-demand", "library-demand?", "misaligned-access")
)
UNDEFINED, OVERFLOW = ("", "uninitialised-data"), ("buffer-overflow", "out-of-bounds")
# The kernel, a piece of it, what replaces that piece, the verifier's codes and the sanitizer's.
FAULTS = {
    **{
        f"{name}: {fault}": (name, *rest)
        for name in ("registers", "registers with no scope", "vmi", "vmi with no scope")
        for fault, rest in {
            "no barrier": (BARRIER, "", "missing-mem-bar", "missing-mem-bar"),
            "the wrong barrier": ("VST_VLD", "VLD_VST", "missing-mem-bar", "missing-mem-bar"),
            "a misaligned load": ("%ub_0_f32[", "%ub_4_f32[", *MISALIGNED),
            "a misaligned store": (
                "%ub_4096_f32[",
                "%ub_4100_f32[",
                "misaligned-access",
                "misaligned-access",
            ),
            "a store past ub": ("%ub_4096_f32[", "%ub_261632_f32[", *OVERFLOW),
            "a load past its data": ("%ub_0_f32[", "%ub_32_f32[", *UNDEFINED),
        }.items()
    },
    "registers: inactive lanes": (
        "registers",
        "%w = pto.vexp %v, %all",
        '%m = pto.pset_b32 "PAT_VL8" : !pto.mask<b32>\n%w = pto.vexp %v, %m',
        "",
        "uninitialised-data",
    ),
    "vmi: inactive lanes": ("vmi", "vexp %v, %all", "vexp %v, %some", *UNDEFINED),
    "ub: inactive lanes": ("ub", "set_mask -1", "set_mask 255", *UNDEFINED),
    "ub: misaligned": ("ub", "vabs %ub_4096", "vabs %ub_4100", *DEMAND),
    "ub: past ub": ("ub", "vabs %ub_4096", "vabs %ub_261632", *OVERFLOW),
    "ub: short stride": ("ub", "1, 1, 8, 8", "1, 1, 1, 8", *UNDEFINED),
    "load: misaligned": ("copy", "%x, %ub_0", "%x, %ub_4", *DEMAND),
    "load: misaligned pitch": (
        "copy",
        "0, 256 nburst(4, 256, 256)",
        "0, 256 nburst(4, 256, 264)",
        "library-demand",
        "library-demand",
    ),
    "load: short source stride": (
        "copy",
        "0, 256 nburst(4, 256, 256)",
        "0, 256 nburst(4, 64, 256)",
        "library-demand?",
        "library-demand?",
    ),
    "load: short pitch": (
        "copy",
        "0, 256 nburst(4, 256, 256)",
        "0, 256 nburst(4, 256, 64)",
        "library-demand?",
        "library-demand? uninitialised-data",
    ),
    "load: past its array": ("copy", "0, 256 nburst(4,", "0, 256 nburst(5,", "", "out-of-bounds"),
    "load: past ub": ("copy", "%x, %ub_0", "%x, %ub_261632", *OVERFLOW),
    "store: misaligned": ("copy", "gm %ub_4096", "gm %ub_4100", *DEMAND),
    "store: misaligned pitch": (
        "copy",
        "%out, 256 nburst(4, 256,",
        "%out, 128 nburst(4, 136,",
        "library-demand",
        "library-demand",
    ),
    "store: short stride": (
        "copy",
        "%out, 256 nburst(4, 256, 256)",
        "%out, 256 nburst(4, 256, 64)",
        "library-demand?",
        "library-demand?",
    ),
    "store: past its array": (
        "copy",
        "%out, 256 nburst(4, 256, 256)",
        "%out, 256 nburst(4, 256, 260)",
        "",
        "out-of-bounds",
    ),
    "store: past its data": ("copy", "gm %ub_4096", "gm %ub_4128", *UNDEFINED),
    "copy: misaligned": ("copy", "ub_ub %ub_0", "ub_ub %ub_4", *DEMAND),
    "scalars: past ub": ("scalars", "%ub_4096_f32[", "%ub_261632_f32[", *OVERFLOW),
    "scalars: past its data": ("scalars", "%ub_0_f32[", "%ub_32_f32[", *UNDEFINED),
    "memrefs: past its data": ("memrefs", "addr = %a0", "addr = %a32", *UNDEFINED),
    "simt: no barrier": ("simt", "pto.syncthreads", "", "thread-race", "thread-race"),
    "simt: past ub": ("simt", "%ub_4096_f32[", "%ub_261632_f32[", *OVERFLOW),
    "simt: past its data": ("simt", "%ub_0_f32[", "%ub_32_f32[", *UNDEFINED),
    "cube: misaligned l1": ("cube", "%x, %l1_0", "%x, %l1_4", *DEMAND),
    "cube: misaligned l0": ("cube", "%l0a_0", "%l0a_4", *DEMAND),
    "cube: short row stride": (
        "cube",
        "src_layout(64)",
        "src_layout(16)",
        "library-demand?",
        "library-demand?",
    ),
    "cube: past l0a": ("cube", "%l0a_0", "%l0a_65024", *OVERFLOW),
    "cube: past l0c": ("cube", "%l0c_0", "%l0c_261632", *OVERFLOW),
    "cube: a product past its data": (
        "cube",
        "%l0c_0_f32, 16, 16, 16",
        "%l0c_0_f32, 16, 16, 32",
        "",
        "uninitialised-data",
    ),
    "drain: misaligned": ("cube", "gm %l0c_0", "gm %l0c_4", *DEMAND),
    "drain: short stride": (
        "cube",
        "16, 16, 16, 16, 0",
        "16, 16, 16, 8, 0",
        "library-demand?",
        "library-demand?",
    ),
    "drain: past its array": ("cube", "16, 16, 16, 16, 0", "16, 16, 16, 64, 0", "", "out-of-bounds"),
    "drain: past its data": ("cube", "16, 16, 16, 16, 0", "8, 32, 16, 32, 0", *UNDEFINED),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault(fault):
    name, old, new, *expected = FAULTS[fault]
    assert verdicts(broken(name, old, new)) == tuple(expected)


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("%n = arith.addi %c0, %c0 : index", "missing-mem-bar"),
        ("pto.barrier <PIPE_V>", ""),
        ("%block = pto.get_block_idx", ""),
        ("pto.vecscope {\n}", ""),
    ],
)
def test_an_inferred_scope_ends_at_an_op_that_cannot_stand_in_one(between, expected):
    assert verdicts(broken("vmi with no scope", BARRIER, between)) == (expected, expected)


def test_a_missing_barrier_between_two_loops_is_doubtful():
    text = broken("registers", BARRIER, "}\nscf.for %at = %c0 to %c256 step %c64 {")
    assert verdicts(text) == ("missing-mem-bar?", "missing-mem-bar?")


SET_LOOP = "pto.set_loop_size_outtoub 1, 4\npto.set_loop1_stride_outtoub 256, 256\n"
FAR = "pto.barrier <PIPE_V>\n" * 300
UNKNOWN = "%block = pto.get_block_idx\n%first = arith.cmpi eq, %block, %a0 : i64\n"
BURST = "pto.mte_gm_ub %x, %ub_0_f32, 0, 256 nburst(1, 256, 256)\n"
LAST_ROW = f"pto.mte_ub_gm %ub_768_f32, %out, 256 nburst(1, 256, 256)\n{flag('MTE3', 'S')}"
RESET = "pto.set_loop_size_outtoub 1, 1\n"
FILL = f"{LOAD}\n{END}\n"


@pytest.mark.parametrize(
    ("text", "static", "sanitized"),
    [
        (FAR + BURST, "", ""),
        (SET_LOOP + FAR + BURST, "pipe-race", "pipe-race"),
        (SET_LOOP + RESET + FAR + BURST, "", ""),
        (f"{SET_LOOP}{BURST.strip()} loop(1, 0, 0)\n{END}\n{BURST}", "", ""),
        (f"{UNKNOWN}scf.if %first {{\n{RESET}}}\n{BURST}", "", ""),
        (f"{UNKNOWN}scf.if %first {{\n{SET_LOOP}}}\n{BURST}", "pipe-race?", "pipe-race"),
        (f"scf.for %i = %c0 to %c2 step %c1 {{\n{END}\n{BURST}{SET_LOOP}}}\n", "pipe-race?", "pipe-race"),
    ],
    ids=["none", "far", "reset", "reset by a copy", "both arms agree", "one arm", "last iteration"],
)
def test_a_copy_runs_in_the_loops_that_reach_it(text, static, sanitized):
    """Only in the registers' loops does the load reach the row that is stored."""
    assert verdicts(FILL + text + LAST_ROW) == (static, sanitized)


@pytest.mark.parametrize(
    ("setting", "is_atomic"),
    [
        ("pto.set_atomic_f32\n" + FAR, True),
        ("pto.set_ctrl 64\n", True),
        ("pto.set_atomic_f32\npto.set_ctrl 0\n", False),
        (
            "%old = pto.get_ctrl : i64\n%new = pto.sbitset0 %old, %a48 : i64, i64 -> i64\n"
            "pto.set_ctrl %new : i64\n",
            False,
        ),
    ],
)
def test_two_blocks_may_store_to_one_place_only_atomically(setting, is_atomic):
    assert verdicts(setting + KERNELS["copy"], blocks=2)[1] == ("" if is_atomic else "core-race")


def mixed(cube, vector):
    return f"pto.section.cube {{\n{cube}\n{END}\n}}\npto.section.vector {{\n{vector}\n{END}\n}}"


def signals(pipe, verb):
    """A cube core has a flag for each of its vector cores."""
    return f"\npto.{verb}_intra_block <PIPE_{pipe}>, 0\npto.{verb}_intra_block <PIPE_{pipe}>, 16\n"


PRODUCT = KERNELS["cube"].partition("pto.mte_l0c_gm")[0]
DRAIN = "pto.mte_l0c_ub %l0c_0_f32, %ub_4096_f32, 16, 16, 16, 16, dst_mode(split_m), nz2nd"
USE = "pto.mte_ub_ub %ub_4096_f32, %ub_0_f32, 8 nburst(1, 0, 0)"
TO_L1 = "pto.mte_ub_l1 %ub_0_f32, %l1_0_f32, 32 nburst(1, 0, 0)"
LANE_0 = "%lane = pto.get_subblock_idx\n%first = arith.cmpi eq, %lane, %a0 : i64\nscf.if %first {\n"
FROM_L1 = "pto.mte_l1_l0a %l1_0_f32, %l0a_0_f32, 16, 16, 0, 0"
WAIT = "pto.wait_intra_block <PIPE_V>, 0"


@pytest.mark.parametrize(
    ("cube", "vector", "static", "sanitized"),
    [
        (PRODUCT + DRAIN + signals("FIX", "set"), f"{WAIT}\n{USE}", "", ""),
        (PRODUCT + DRAIN, USE, "core-race", "core-race"),
        (PRODUCT + signals("FIX", "set") + DRAIN, f"{WAIT}\n{USE}", "core-race", "core-race"),
        (PRODUCT + DRAIN + signals("FIX", "set"), f"{USE}\n{WAIT}", "core-race", "core-race"),
        (PRODUCT + DRAIN + signals("MTE1", "set"), f"{WAIT}\n{USE}", "", "core-race"),
        (PRODUCT + DRAIN, USE.replace("4096", "8192"), "", ""),
        (
            signals("MTE1", "wait") + FROM_L1,
            f"{LANE_0}{TO_L1}\n}}\npto.set_intra_block <PIPE_MTE3>, 0",
            "",
            "",
        ),
        (FROM_L1, f"{LANE_0}{TO_L1}\n}}", "core-race?", "core-race"),
    ],
    ids=["sound", "no flag", "early set", "late wait", "wrong pipe", "other bytes", "sound to l1", "to l1"],
)
def test_a_write_into_another_core(cube, vector, static, sanitized):
    assert verdicts(mixed(cube, vector)) == (static, sanitized)


@pytest.mark.parametrize(("value", "sanitized"), [("%a1", ""), ("%lane", "core-race")])
def test_both_vector_cores_may_copy_the_same_data_to_l1(value, sanitized):
    fill = f"%lane = pto.get_subblock_idx\npto.store {value}, %ub_0_i64[%c0] : !pto.ptr<i64, ub>, i64"
    assert verdicts(mixed("", fill + flag("S", "MTE3") + TO_L1)) == ("", sanitized)


SCALES = "pto.mte_gm_l1 %x, %l1_0_f32, 1024 nburst(1, 0, 0)" + flag("MTE2", "MTE1")
FP8 = "%l1_0_f8E4M3FN, %l0{}_{}_f8E4M3FN"


@pytest.mark.parametrize(
    "load",
    [
        f"pto.mte_l1_l0a_mx {FP8.format('a', 1024)}, 16, 64, 0, 0",
        f"pto.load_cbuf_to_ca_mx {FP8.format('a', 64)}, 0, 0, 1, 1, 1, 1",
    ],
)
def test_a_product_waits_for_its_scales(load):
    product = "pto.mad_mx %l0a_1024_f8E4M3FN, %l0b_0_f8E4M3FN, %l0c_0_f32, 16, 16, 64"
    assert verdicts(SCALES + load + flag("MTE1", "M") + product) == ("", "")
    assert all("pipe-race" in codes for codes in verdicts(f"{SCALES}{load}\n{product}"))
