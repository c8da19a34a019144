"""What the vector families declare beyond their syntax and legality, which tests/filecheck/ops covers."""

import pytest

import ptodialect as pto
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Core, Op

TYPES = {
    "x": "f32",
    "n": "i32",
    "k": "i16",
    "full": "!pto.tile_buf<vec, 16x64xf32>",
    "spare": "!pto.tile_buf<vec, 16x64xf32>",
    "dynamic": "!pto.tile_buf<vec, 16x64xf32, valid=?x?>",
    "column": "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>",
    "row": "!pto.tile_buf<vec, 1x64xf32>",
    "indices": "!pto.tile_buf<vec, 1x64xi32>",
    "shorts": "!pto.tile_buf<vec, 16x64xi16>",
    "flipped": "!pto.tile_buf<vec, 16x64xi16>",
    "mask": "!pto.tile_buf<vec, 16x32xi8>",
    "mat": "!pto.tile_buf<mat, 16x64xf32>",
    "view": "!pto.partition_tensor_view<16x64xf32>",
}


def module_of(call, arch, attributes=""):
    """A kernel of one op, written as its name and then its operands in the order of the generic form."""
    name, *operands = call.split()
    arguments = ", ".join(f"%{value}: {type}" for value, type in TYPES.items())
    values = ", ".join(f"%{value}" for value in operands)
    types = ", ".join(TYPES[value] for value in operands)
    op = f'"pto.{name}"({values}) {attributes} : ({types}) -> ()'
    return pto.parse(f"func.func @f({arguments}) {{\n{op}\nreturn\n}}", arch=arch)


def op_of(call, arch):
    return next(op for op in module_of(call, arch).walk() if isinstance(op, Op))


def refusing_levels(call, arch, attributes=""):
    module = module_of(call, arch, attributes)
    assert pto.verify(module, checks="ops") == []
    codes = {n: [d.code for d in pto.verify(module, checks="ops", level=f"level{n}")] for n in (1, 2, 3)}
    assert all(found in ([], ["pto-level"]) for found in codes.values())
    return [level for level, found in codes.items() if found]


@pytest.mark.parametrize(
    ("call", "on_a3", "on_a5"),
    [
        ("trowsum full column", [3], []),
        ("trowsum full spare column", [], []),
        ("trowsum dynamic column", [1, 2, 3], []),
        ("trowsum dynamic spare column", [], []),
        ("tcolargmax full indices", [3], []),
        ("tcolsum dynamic row", [], []),
        ("trem full full full", [3], []),
        ("trems dynamic x dynamic", [1, 2, 3], []),
        ("tprelu full full full", [3], []),
        ("txor shorts shorts shorts", [3], []),
        ("txors shorts k flipped", [3], []),
        ("tsel mask dynamic dynamic dynamic", [3], []),
        ("tsels mask dynamic x full", [1, 2, 3], []),
        ("tci n indices", [3], []),
        ("tpow full full full", [3], [3]),
        ("tpows dynamic x dynamic", [1, 2, 3], [1, 2, 3]),
        ("tpow shorts shorts shorts", [], []),
        ("trowexpandmul dynamic column dynamic", [], []),
        ("trsqrt full spare", [], []),
    ],
)
def test_levels_that_refuse_a_missing_scratch_tile(call, on_a3, on_a5):
    assert (refusing_levels(call, "a3"), refusing_levels(call, "a5")) == (on_a3, on_a5)


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_pairwise_column_sum_needs_scratch_on_both_architectures(arch):
    assert refusing_levels("tcolsum full row", arch, "<{isBinary = true}>") == [3]


@pytest.mark.parametrize(
    ("call", "arch", "read", "written"),
    [
        ("trowsum full spare column", "a3", "src", "dst"),
        ("trowprod full spare column", "a3", "src", "tmp dst"),
        ("trowsum full spare column", "a5", "src", "dst"),
        ("trsqrt full full spare", "a3", "src", "dst tmp"),
        ("trsqrt full full spare", "a5", "src", "dst"),
        ("taxpy full x spare", "a3", "src dst", "dst"),
        ("tdivs full x spare", "a3", "src", "dst"),
        ("tdivs x full spare", "a3", "scalar", "dst"),
    ],
)
def test_what_is_read_and_written(call, arch, read, written):
    touches = op_of(call, arch).accesses()
    assert [access.field.key for access in touches if AccessMode.READ in access.mode] == read.split()
    assert [access.field.key for access in touches if AccessMode.WRITE in access.mode] == written.split()


@pytest.mark.parametrize(
    ("call", "arch", "pipe"),
    [
        ("tci n indices", "a3", Pipe.V),
        ("tci n indices", "a5", Pipe.S),
        ("tci n spare indices", "a5", Pipe.V),
    ],
)
def test_tci_is_vector_code_unless_a5_has_no_scratch(call, arch, pipe):
    assert op_of(call, arch).pipe_of() is pipe


@pytest.mark.parametrize(
    ("call", "core"),
    [("tprint full", Core.VECTOR), ("tprint mat view", Core.CUBE), ("tprint view", Core.SHARED)],
)
def test_a_print_runs_where_its_data_lives(call, core):
    assert op_of(call, "a3").core_of() is core
