"""The values of a kernel that is running or has failed, read from the frames of its lowered code.

So a run pays nothing for them until they are asked for.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.scf import ForOp
from xdsl.ir import Operation, SSAValue

from ptodialect.diagnostics import Note, position_of
from ptodialect.executor.debugging.steps import describe_index, name_of_value
from ptodialect.executor.faults import by
from ptodialect.executor.machine.memory import ChipBuffer, Pointer, View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.ir.op import Op
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.ir.ops.views import PartitionViewOp
from ptodialect.standard.declaration import declaration_of
from ptodialect.standard.expansion import as_written, written_operands

_MOST_OPERANDS = 12


def fields_of(op: Operation) -> dict[SSAValue, str]:
    """The first field of an op's declaration that holds each of its operands and results."""
    if (origin := as_written(op)) is not op and isinstance(origin, Op):
        keys = (field.key for field in origin.declaration().operands_and_results)
        return dict(reversed([*zip((*written_operands(op), *op.results), keys, strict=False)]))
    if isinstance(op, Op):
        declaration = op.declaration()
    elif standard := declaration_of(op.name):
        declaration = standard.forms().declaration
    else:
        return {}
    held = reversed(declaration.values(op).items())
    return {value: key for key, values in held for value in values}


class Activation(NamedTuple):
    """A call of a lowered function: the op that it is at, and the name or literal of each value."""

    frame: FrameType
    op: Operation
    texts: Mapping[SSAValue, str]

    def value(self, value: SSAValue, variables: Mapping[str, Any]) -> Any:
        """None if this frame does not have it."""
        text = self.texts.get(value, "")
        if text.lstrip("-").isdigit():
            return int(text)
        constants = {"True": True, "False": False}
        return variables.get(text, constants.get(text, self.frame.f_globals.get(text)))


def loop_indices(stack: Sequence[Activation]) -> dict[str, Any]:
    """Of the counted loops around each op of a stack, outermost first."""
    found: dict[SSAValue, tuple[str, int]] = {}
    for activation in stack:
        loops, op = [], activation.op.parent_op()
        while op is not None:
            loops += [op] * isinstance(op, ForOp | ParallelForOp)
            op = op.parent_op()
        variables = activation.frame.f_locals if loops else {}
        for loop in reversed(loops):
            counter = loop.regions[0].blocks[0].args[0]
            if isinstance(index := activation.value(counter, variables), int):
                name = name_of_value(counter)
                if name is None or any(name == n and c is not counter for c, (n, _) in found.items()):
                    name = f"{name or 'the index'} of line {position_of(loop).line}"
                found[counter] = name, index
    return dict(found.values())


def describe_place(handle: Tile | Pointer) -> str:
    if isinstance(handle, Tile):
        memory = handle.place[0]
        return memory.name + f"@{handle.address}" * (memory.number == 0)
    if isinstance(handle.buffer, ChipBuffer):
        return f"{handle.buffer.space.name}@{handle.offset}"
    return f"{handle.buffer.name}+{handle.offset // handle.buffer.array.itemsize}"


def _describe(value: Any) -> str | None:
    if isinstance(value, Tile):
        return (
            f"a tile of {by(value.layout.shape)} in {describe_place(value)}, valid {value.rows}x{value.cols}"
        )
    if isinstance(value, View):
        return f"a {by(value.shape)} view of {describe_place(value)}, strides {describe_index(value.strides)}"
    if isinstance(value, Pointer):
        return None if np.ndim(value.offset) else f"a pointer to {describe_place(value)}"
    return str(value) if isinstance(value, int | np.generic) else None


def operand_notes(stack: Sequence[Activation]) -> Iterator[Note]:
    """What the operands of the innermost op are. A partition's note stands at the line that cuts it."""
    op = stack[-1].op
    frames = [(each, each.frame.f_locals) for each in stack if each.texts is stack[-1].texts]

    def held(value: SSAValue) -> Any:
        found = (each.value(value, variables) for each, variables in reversed(frames))
        return next((item for item in found if item is not None), None)

    fields, scalars = fields_of(op), []
    for number, operand in enumerate(list(dict.fromkeys(written_operands(op)))[:_MOST_OPERANDS]):
        name, cut = name_of_value(operand) or fields.get(operand, f"operand {number}"), operand.owner
        if isinstance(cut, PartitionViewOp) and (source := _describe(held(cut.source))):
            offsets, sizes = (describe_index(map(held, side)) for side in (cut.offsets, cut.sizes))
            yield Note(f"{name} has offsets {offsets} and sizes {sizes} in {source}", position_of(cut))
        elif isinstance(value := held(operand), Tile | Pointer):
            if text := _describe(value):
                yield Note(f"{name} is {text}")
        elif text := _describe(value):
            scalars.append(f"{name} = {text}")
    if scalars:
        yield Note(", ".join(scalars))
