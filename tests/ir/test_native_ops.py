"""PTO's ops behave like any other xDSL dialect's."""

import inspect
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, UnitAttr, f32, i64
from xdsl.ir import Block, Region

import ptodialect as pto
from commands import ROOT
from ptodialect import dialect
from ptodialect.dialect import (
    AllocTileOp,
    Event,
    MakeTensorViewOp,
    PartitionViewOp,
    Pipe,
    PtrType,
    RoundMode,
    SectionVectorOp,
    SetFlagOp,
    TAddOp,
    TCvtOp,
    TileBufType,
    TMulOp,
)

TILE = TileBufType("vec", (16, 16), f32)


@pytest.fixture
def tiles():
    return Block(arg_types=[TILE] * 4).args


def test_every_class_is_public_under_its_own_name():
    assert len(set(dialect.__all__)) == len(dialect.__all__)
    for cls in (*dialect.PTO.operations, *dialect.PTO.attributes):
        assert getattr(dialect, cls.__name__) is cls
        assert cls.__name__.endswith(("Op",) if issubclass(cls, dialect.Op) else ("Type", "Attr"))
    with pytest.raises(AttributeError, match="did you mean 'TMulOp'"):
        dialect.TMul  # noqa: B018


def test_naming_a_class_loads_only_its_family():
    code = (
        "import sys; from ptodialect.dialect import TAddOp, TileBufType, Pipe;"
        "print([name for name in sys.modules if '.micro' in name or name.endswith('ops.matmul')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"


def test_a_constructor_takes_required_operands_by_position(tiles):
    op = TMulOp(*tiles[:3])
    op.verify()
    assert (op.src0, op.src1, op.dst) == tiles[:3]
    assert list(inspect.signature(TMulOp).parameters) == ["src0", "src1", "dst", "attributes"]


def test_a_constructor_takes_the_rest_by_keyword(tiles):
    op = TCvtOp(*tiles[:2], tmp=tiles[2], rmode=RoundMode.FLOOR, attributes={"my.mark": UnitAttr()})
    assert (op.dst, op.tmp, op.rmode) == (tiles[1], tiles[2], RoundMode.FLOOR)
    assert list(op.attributes) == ["my.mark"]
    body = Region(Block())
    assert SectionVectorOp(body=body).body is body
    assert SectionVectorOp().body.block.is_empty


def test_a_constructor_infers_result_types():
    (pointer,) = Block(arg_types=[PtrType(f32)]).args
    eight = arith.ConstantOp.from_int_and_width(8, IndexType())
    view = MakeTensorViewOp(pointer, shape=[eight], strides=[eight])
    window = PartitionViewOp(view, offsets=[eight], sizes=[eight])
    assert str(view.result.type) == "!pto.tensor_view<?xf32>"
    assert str(window.result.type) == "!pto.partition_tensor_view<8xf32>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: TAddOp(a, a), "TAddOp: missing a required argument: 'dst'"),
        (lambda a: TAddOp(a, a, 1), "TAddOp: dst takes an SSA value, not 1"),
        (lambda a: TAddOp(a, a, None), "TAddOp: dst takes an SSA value, not None"),
        (lambda a: TAddOp(a, a, a, tmp=a), "unexpected keyword argument 'tmp'"),
        (lambda a: AllocTileOp(), "'result_type'"),
        (lambda a: AllocTileOp(result_type="vec"), "result_type takes types, not 'vec'"),
        (lambda a: MakeTensorViewOp(a, shape=a), "shape takes a sequence of SSA values"),
        (lambda a: SetFlagOp(Pipe.V, Event.ID0, Event.ID0), "dst_pipe must be a #pto.pipe case"),
    ],
)
def test_a_wrong_call_is_refused(tiles, call, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        call(tiles[0])


def test_assigning_to_a_property_changes_the_op(tiles):
    flag = SetFlagOp(Pipe.MTE2, Pipe.V, Event.ID0)
    flag.src_pipe = Pipe.MTE3
    assert flag.src_pipe is Pipe.MTE3
    assert str(flag) == "pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]"
    for wrong in (None, 3, Event.ID1, Event.ID1.attr):
        with pytest.raises(ValueError, match="src_pipe must be"):
            flag.src_pipe = wrong
    assert flag.src_pipe is Pipe.MTE3

    convert = TCvtOp(*tiles[:2], rmode=RoundMode.FLOOR)
    convert.rmode = None
    assert convert.properties == TCvtOp(*tiles[:2]).properties


def test_assigning_to_an_operand_rewires_it(tiles):
    add = TAddOp(*tiles[:3])
    add.dst = tiles[3]
    assert tuple(add.operands) == (*tiles[:2], tiles[3])
    assert not tiles[2].uses and tiles[3].get_user_of_unique_use() is add


def test_an_optional_operand_can_come_and_go():
    address, rows = Block(arg_types=[i64, IndexType()]).args
    alloc = AllocTileOp(valid_row=rows, result_type=TILE.replace(valid=(None, 16)))
    alloc.addr = address
    alloc.verify()
    assert (alloc.addr, alloc.valid_row, alloc.valid_col) == (address, rows, None)
    alloc.addr = None
    assert (alloc.addr, alloc.valid_row, address.first_use) == (None, rows, None)


def test_a_result_or_a_region_cannot_be_assigned(tiles):
    with pytest.raises(AttributeError, match=r"result is a result of pto\.alloc_tile"):
        AllocTileOp(result_type=TILE).result = tiles[0]
    with pytest.raises(AttributeError, match="body is a region"):
        SectionVectorOp().body = Region()


def test_the_verifier_sees_an_assignment():
    module = pto.parse((ROOT / "docs/examples/vector_add.mlir").read_text(encoding="utf-8"))
    assert pto.verify(module) == []
    next(op for op in module.walk() if isinstance(op, SetFlagOp)).src_pipe = Pipe.MTE3
    assert "error" in {found.severity for found in pto.verify(module)}


SAMPLE = """
from typing import assert_type
from ptodialect.dialect import AllocTileOp, Pipe, PipeAttr, SetFlagOp, TAddOp, TileBufType

def use(add: TAddOp, flag: SetFlagOp) -> None:
    assert_type(add.dst.type.shape, tuple[int, int])
    assert_type(AllocTileOp(result_type=add.dst.type).tile_type, TileBufType)
    assert_type(PipeAttr(flag.src_pipe).data, Pipe)
    flag.src_pipe = Pipe.V
    add.dst = add.src0
    flag.src_pipe = 3  # type: ignore[assignment]
    TAddOp(add.src0, add.src1)  # type: ignore[call-arg]
"""


def test_a_type_checker_knows_accessors_and_constructors(tmp_path):
    """Strict mypy also fails on an `ignore` that is not needed. The example passes are checked too."""
    (sample := tmp_path / "sample.py").write_text(SAMPLE, encoding="utf-8")
    examples = "docs/examples/half_precision.py", "docs/examples/tiny_compiler"
    command = [sys.executable, "-m", "mypy", sample, *examples]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def test_a_zipped_install_verifies_and_runs(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "ptodialect.zip", "w") as zipped:
        for folder, _, names in os.walk(ROOT / "ptodialect", followlinks=True):
            for path in (Path(folder, name) for name in names if name.endswith((".py", ".md"))):
                zipped.write(path, path.relative_to(ROOT))
    code = f"""
import sys; sys.path.insert(0, {str(archive)!r})
import numpy as np, ptodialect as pto
assert ".zip" in pto.__file__
text = open({str(ROOT / "docs/examples/vector_add.mlir")!r}).read()
a, b, out = np.ones((3, 1024), np.float32)
pto.run(pto.parse(text), "vector_add", [a, b, out])
racy = pto.parse("\\n".join(line for line in text.split("\\n") if "<PIPE_MTE2>" not in line))
print(out[0], pto.verify(racy, ignore=["not-in-ptoas"])[0].severity)
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "2.0 error\n"
