"""Names for values and blocks: as they were written, unless two would clash."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from ptodialect._xdsl import exact_name, operands_of


class _Namespace:
    """The source of new names within one function."""

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.written: set[str | None] | None = None
        self.counters: dict[str, count[int]] = {}

    def fresh(self, stem: str, visible: set[str]) -> str:
        if self.written is None:
            self.written = {exact_name(value) for op in self.op.walk() for value in _defined_by(op)}
        numbers = self.counters.setdefault(stem, count(1 if stem.endswith("_") else 0))
        names = (f"{stem}{number}" for number in numbers)
        return next(name for name in names if name not in visible and name not in self.written)


def _defined_by(op: Operation) -> list[SSAValue]:
    return [*op.results, *(arg for region in op.regions for block in region.blocks for arg in block.args)]


class Names:
    """The spelling of each value and block under an op, chosen by following the parser's scopes."""

    def __init__(self, root: Operation) -> None:
        self.values: dict[int, str] = {}
        self.blocks: dict[int, str] = {}
        # What stands before the `=` of each op with several results.
        self.result_lists: dict[int, str] = {}
        self._visible: set[str] = set()
        self._scopes: dict[int, list[str]] = {}
        self._space = _Namespace(root)
        self._visit(root)

    def _visit(self, op: Operation) -> None:
        values = self.values
        for operand in operands_of(op):
            if id(operand) not in values:
                # Used before it is defined: from here on, nothing else may take its name.
                self._name_early(operand)
        if op.regions:
            outer = self._space
            if op.has_trait(IsolatedFromAbove, value_if_unregistered=False):
                self._space = _Namespace(op)
            # MLIR numbers an op before what it holds, but a written name may be used within it too.
            if op.results and id(op.results[0]) not in values and not any(map(exact_name, op.results)):
                inner, self._space = self._space, outer
                self._name_results(op)
                self._space = inner
            for region in op.regions:
                self._visit_region(region)
            self._space = outer
        if op.results and id(op.results[0]) not in values:
            self._name_results(op)

    def _visit_region(self, region: Region) -> None:
        self._name_blocks(region)
        for block in region.blocks:
            for argument in block.args:
                if id(argument) not in self.values:
                    self._name([argument], region, "" if block.prev_block else "arg")
            for op in block.ops:
                self._visit(op)
        self._visible.difference_update(self._scopes.pop(id(region), ()))

    def _name_blocks(self, region: Region) -> None:
        written, taken = {exact_name(block) for block in region.blocks}, set()
        unused = (name for name in (f"bb{number}" for number in count()) if name not in written)
        for block in region.blocks:
            name = exact_name(block)
            taken.add(name := next(unused) if name is None or name in taken else name)
            self.blocks[id(block)] = f"^{name}"

    def _name_early(self, value: SSAValue) -> None:
        owner = getattr(value, "op", None) or getattr(value, "block", None)
        if isinstance(owner, Operation) and any(result is value for result in owner.results):
            self._name_results(owner)
        else:
            self._name([value], owner.parent if isinstance(owner, Block) else None, "")

    def _name_results(self, op: Operation) -> None:
        region = op.parent_region()
        if len(op.results) == 1:
            self._name(op.results, region, "")
            return
        groups: list[list[SSAValue]] = []
        for result in op.results:
            if groups and exact_name(groups[-1][0]) == exact_name(result):
                groups[-1].append(result)
            else:
                groups.append([result])
        names = [self._name(group, region, "") + f":{len(group)}" * (len(group) > 1) for group in groups]
        self.result_lists[id(op)] = ", ".join(names)

    def _name(self, group: Sequence[SSAValue], region: Region | None, stem: str) -> str:
        first, *others = group
        name = exact_name(first)
        if name is None or name in self._visible:
            hint = first.name_hint
            name = self._space.fresh(f"{hint}_" if hint else stem, self._visible)
        self._visible.add(name)
        self._scopes.setdefault(id(region), []).append(name)
        if others:
            self.values.update((id(value), f"%{name}#{index}") for index, value in enumerate(group))
        else:
            self.values[id(first)] = f"%{name}"
        return f"%{name}"
