"""The values of one run of a function. Some ops change a tile that already has one."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import ZERO, Affine
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.targets import Target, tile_place
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling.values import Symbols, Value
from ptodialect.ir.effects import Number
from ptodialect.ir.ops.allocation import TAssignOp
from ptodialect.ir.ops.base import ScaleBinding
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.ops.tile_views import SetValidShapeOp


class Rebindings:
    """The ops of a function that give a tile another address or valid shape."""

    def __init__(self, program: AnalysisManager, function: FuncOp) -> None:
        self.aliases: dict[SSAValue, SSAValue] = {}
        """The result of a `pto.tassign` is its operand under another name."""
        self.tile: dict[Operation, SSAValue] = {}
        self.within: dict[Block, dict[SSAValue, None]] = {}
        """The tiles from outside each block that it rebinds, at any depth."""
        for move in ops_of(program, function, TAssignOp):
            self.aliases[move.result] = self.tile[move] = self.aliases.get(move.tile, move.tile)
        changed: list[tuple[Operation, SSAValue | None]] = [
            *((op, operands_of(op)[0]) for op in ops_of(program, function, SetValidShapeOp)),
            *((op, op.dst) for op in ops_of(program, function, ScaleBinding)),
            *((op, op.payload) for op in ops_of(program, function, Pop) if not op.results),
        ]
        self.tile |= {op: self.aliases.get(tile, tile) for op, tile in changed if tile is not None}
        for op, tile in self.tile.items():
            block, home = op.parent, tile.owner if isinstance(tile.owner, Block) else tile.owner.parent
            while block is not None and block is not home and tile not in self.within.get(block, ()):
                self.within.setdefault(block, {})[tile] = None
                block = block.parent_block()


class Environment:
    def __init__(self, program: AnalysisManager, function: FuncOp, symbols: Symbols) -> None:
        self.values: dict[SSAValue, Value] = {}
        self.rebindings = program.analysis(Rebindings, function)
        self._symbols = symbols
        self._trail: list[tuple[SSAValue, Value]] = []
        """Each rebinding so far, with the value that it replaced."""

    def value(self, value: SSAValue) -> Value:
        value = self.rebindings.aliases.get(value, value)
        if value not in self.values:
            self.values[value] = self._symbols.unknown(value)
        return self.values[value]

    def operands(self, op: Operation) -> list[Value]:
        if not self.rebindings.aliases:
            try:
                return [self.values[operand] for operand in operands_of(op)]
            except KeyError:
                pass
        return [self.value(operand) for operand in operands_of(op)]

    def number(self, number: Number) -> Affine:
        return self._symbols.number(number, self.value)

    def define(self, names: Sequence[SSAValue], values: Sequence[Value]) -> None:
        """Names that are left over get unknown values."""
        for index, name in enumerate(names):
            value = values[index] if index < len(values) else None
            self.values[name] = self._symbols.unknown(name) if value is None else value

    def rebind(self, tile: SSAValue, value: Value) -> None:
        tile = self.rebindings.aliases.get(tile, tile)
        self._trail.append((tile, self.value(tile)))
        self.values[tile] = value

    def mark(self) -> int:
        return len(self._trail)

    def undo(self, mark: int) -> dict[SSAValue, Value]:
        """Take back the rebindings since a mark, and give what they had come to."""
        latest = {tile: self.values[tile] for tile, _ in self._trail[mark:]}
        while len(self._trail) > mark:
            tile, replaced = self._trail.pop()
            self.values[tile] = replaced
        return latest

    def apply(self, step: Step, tile: SSAValue) -> None:
        """Rebind a tile as the op of a step does."""
        op = step.op
        index = next(
            n for n, each in enumerate(operands_of(op)) if self.rebindings.aliases.get(each, each) is tile
        )
        target, type = step.operands[index], operands_of(op)[index].type
        assert isinstance(target, Target)
        if isinstance(op, SetValidShapeOp):
            target = target._replace(valid=(step.integer(op.valid_row), step.integer(op.valid_col)))
        elif isinstance(op, TAssignOp):
            target = target._replace(place=tile_place(op.result.type.storage, None, step.integer(op.addr)))
        elif isinstance(op, ScaleBinding):
            target = target._replace(place=tile_place(type, step.target(op.src).root, ZERO))  # type: ignore[arg-type]
        else:
            target = self._symbols.popped(tile, target.valid)
        step.operands[index] = step.result = target
        self.rebind(tile, (target,))
