"""The verifier and the executor's sanitizer both refuse a faulty kernel, and both pass its twin."""

import numpy as np
import pytest
from protocol_kernels import flags, kernel, piped

import ptodialect as pto
from ptodialect.verifiers import catalog

MEET = (
    "pto.syncall(%sig : !pto.ptr<i32>) mode = #pto.sync_all_mode<soft>, "
    "core_type = #pto.sync_core_type<aiv_only>"
)
PUT, GET = "s = open 0; e = put b a s", "s = open 0; e = get a b s"
DONE = "d = wait e s"
ELEMENTS = {"f32": "f4", "i32": "i4", "i64": "i8", "i8": "i1"}


def page(code):
    return tuple(catalog.example(code, heading).text for heading in ("Wrong", "Right"))


# The verifier's code, the sanitizer's, the blocks to run, the faulty kernel and its twin.
PAIRS = [
    ("unwritten-tile", "uninitialised-data", 1, *page("unwritten-tile")),
    ("view-bounds", "out-of-bounds", 1, *page("view-bounds")),
    ("store-window", "out-of-bounds", 1, *page("store-window")),
    ("buffer-overflow", "out-of-bounds", 1, *page("buffer-overflow")),
    ("valid-extent", "out-of-bounds", 1, *page("valid-extent")),
    ("flag-id", "invalid-operands", 1, *page("flag-id")),
    (
        "flag-never-set",
        "deadlock",
        1,
        kernel("pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID2>]"),
        kernel("order V S"),
    ),
    ("pipe-count", "deadlock", 1, *page("pipe-count")),
    ("pipe-lanes", "deadlock", 1, *page("pipe-lanes")),
    ("barrier-count", "deadlock", 2, *page("barrier-count")),
    ("barrier-divergent", "deadlock", 2, kernel(f"if block_is0; {MEET}; end"), kernel(MEET)),
    ("cross-core-flag-count", "deadlock", 1, flags("set 0", "wait 0; wait 0"), flags("set 0", "wait 0")),
    (
        "cross-core-deadlock",
        "deadlock",
        1,
        flags("wait 1; set 0", "wait 0; set 1"),
        flags("wait 1; set 0", "set 1; wait 0"),
    ),
    (
        "pipe-free",
        "deadlock",
        1,
        piped("for i c0 c4; push; end", "for i c0 c4; pop x; end"),
        piped("for i c0 c4; push; end", "for i c0 c4; pop x; free; end"),
    ),
    (
        "async-buffer-in-use",
        "transfer-race",
        1,
        kernel(f"fill; {PUT}; store a; {DONE}"),
        kernel(f"fill; {PUT}; {DONE}; store a"),
    ),
    (
        "async-buffer-in-use",
        "transfer-race",
        1,
        kernel(f"{GET}; load a; {DONE}"),
        kernel(f"{GET}; {DONE}; load a"),
    ),
]


def argument(value):
    type = str(value.type)
    if not type.startswith("!"):
        return 1.0 if type == "f32" else 2
    return np.zeros(128 * 128, next(dtype for name, dtype in ELEMENTS.items() if name in type))


def opinions(text, blocks):
    module = pto.parse(text)
    functions = list(module.ops)
    names = tuple(function.sym_name.data for function in functions)
    arguments = [argument(value) for value in functions[-1].args]
    found = {diagnostic.code for diagnostic in pto.verify(module, blocks=blocks)}
    try:
        pto.run(module, names if names[1:] else names[0], arguments, blocks=blocks, sanitize=True)
    except pto.Error as error:
        return found, {diagnostic.code for diagnostic in error.diagnostics}
    return found, set()


@pytest.mark.parametrize(
    ("code", "fault", "blocks", "wrong", "right"), PAIRS, ids=[pair[0] for pair in PAIRS]
)
def test_both_see_the_fault_and_not_its_twin(code, fault, blocks, wrong, right):
    found, faults = opinions(wrong, blocks)
    assert code in found and faults == {fault}
    found, faults = opinions(right, blocks)
    assert code not in found and not faults
