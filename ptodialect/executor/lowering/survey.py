"""What lowering must know beforehand about the functions that an entry reaches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from inspect import isgeneratorfunction
from typing import Any

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.diagnostics import Error, error, hint
from ptodialect.executor import declarations
from ptodialect.executor.machine.cores import Kind
from ptodialect.executor.registry import Semantics, Table
from ptodialect.ir.enums import SLayout
from ptodialect.ir.op import Core, Op
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import MultiTileBufType, TileBufType

# pypto's trailing parameters, and the attribute of a core that each stands for.
BLOCK_PARAMETERS = {f"__pypto_spmd_{name}": name for name in ("block_idx", "block_num", "subblock_idx")}
_CALLING = ("func.call", "pto.spmd_launch")


def functions_in(module: Operation) -> Iterator[FuncOp]:
    for block in module.regions[0].blocks:
        for op in block.ops:
            if isinstance(op, FuncOp):
                yield op
            elif isinstance(op, ModuleOp):
                yield from functions_in(op)


def declared_kind(function: FuncOp) -> Kind | None:
    """`pto.kernel_kind`, of the function or else of a module around it."""
    op: Operation | None = function
    while op is not None:
        kind = getattr(op.attributes.get("pto.kernel_kind"), "data", None)
        if kind in ("cube", "vector"):
            return "cube" if kind == "cube" else "vector"
        op = op.parent_op()
    return None


def block_parameters(function: FuncOp) -> list[str]:
    """What each of a function's trailing block parameters stands for."""
    found: list[str] = []
    for argument in reversed(function.body.blocks[0].args):
        if argument.name_hint not in BLOCK_PARAMETERS:
            break
        found.insert(0, BLOCK_PARAMETERS[argument.name_hint])
    return found


class Symbols:
    def __init__(self, module: Operation) -> None:
        self.functions = list(functions_in(module))
        self._local = {(op.parent_op(), op.sym_name.data): op for op in self.functions}
        self.defined = {op.sym_name.data: op for op in reversed(self.functions) if op.body.blocks}

    def callees(self, op: Operation) -> list[FuncOp]:
        """The function that an op calls, or the one or two that it launches."""
        if op.name not in _CALLING:
            return []
        scope = op.parent_op()
        while scope is not None and not isinstance(scope, ModuleOp):
            scope = scope.parent_op()
        found = []
        for name in _symbols(op.properties.values()):
            callee = self._local.get((scope, name))
            if callee is None or not callee.body.blocks:
                callee = self.defined.get(name, callee)
            if callee is None:
                raise Error([error("not-runnable", op, f"there is no function @{name}")])
            found.append(callee)
        return found


def _symbols(attributes: Iterable[Any]) -> Iterator[str]:
    for attribute in attributes:
        if isinstance(attribute, SymbolRefAttr):
            yield (attribute.root_reference, *attribute.nested_references)[-1].data
        elif isinstance(getattr(attribute, "data", None), tuple):
            yield from _symbols(attribute.data)


class Survey:
    def __init__(self, symbols: Symbols, entries: Sequence[FuncOp], table: Table) -> None:
        self.callees = symbols.callees
        self.arch = arch_of(entries[0])
        self.capacities = declarations.capacities(self.arch)
        self.functions: dict[FuncOp, list[Operation]] = {}
        self.semantics: dict[Operation, Semantics] = {}
        # Functions that order their own pipes, and memories that hold boxed tiles.
        self.manual: set[FuncOp] = set()
        self.sheeted: set[str] = set()
        self.blocking: set[FuncOp] = set()
        self._callers: dict[FuncOp, list[FuncOp]] = {}
        pending = list(reversed(entries))
        while pending:
            if (function := pending.pop()) not in self.functions:
                pending += self._visit(function, table)
        pending = [f for f, ops in self.functions.items() if any(map(self._blocks, ops))]
        while pending:
            if (function := pending.pop()) not in self.blocking:
                self.blocking.add(function)
                pending += self._callers.get(function, [])

    def _visit(self, function: FuncOp, table: Table) -> list[FuncOp]:
        ops = self.functions[function] = list(function.walk())
        reached = []
        for op in ops:
            for found in table.get(op.name, ()):
                if found.when is None or found.when(op):
                    self.semantics[op] = found
                    if found.role == "flag":
                        self.manual.add(function)
                    break
            for result in op.results:
                if isinstance(result.type, TileBufType | MultiTileBufType):
                    tile = declarations.tile_type(result.type)
                    if tile.slayout is not SLayout.NONE_BOX:
                        self.sheeted.add(declarations.space_of(tile))
            for callee in self.callees(op):
                reached.append(callee)
                self._callers.setdefault(callee, []).append(function)
        return reached

    def _blocks(self, op: Operation) -> bool:
        if found := self.semantics.get(op):
            polls = found.role == "signal" and bool(op.results)
            return polls or isgeneratorfunction(found.function)
        if op.name == "func.call":
            return self.callees(op)[0] in self.blocking
        return op.name in ("scf.while", "pto.spmd_launch") or bool(op.successors)

    def blocks(self, op: Operation) -> bool:
        """Whether the op, or one within it, may let other cores run."""
        return any(map(self._blocks, op.walk()))

    def only_reads(self, loop: Operation) -> bool:
        """Whether a turn of a loop changes nothing but the values that it carries."""
        for op in list(loop.walk())[1:]:
            if found := self.semantics.get(op):
                if (
                    not op.results
                    or found.role not in ("compute", "view", "signal")
                    or isgeneratorfunction(found.function)
                    or any(mode != "reads" for _, mode in declarations.accesses(op))
                ) and found.role != "fence":
                    return False
            elif op.name in _CALLING or op.name == "scf.while" or op.successors:
                return False
        return True

    def ops_of(self, kernels: Sequence[FuncOp]) -> list[Operation]:
        """The ops of these functions and of all that they call."""
        ops: list[Operation] = []
        pending, seen = list(kernels), set(kernels)
        while pending:
            for op in self.functions[pending.pop()]:
                ops.append(op)
                if op.name == "func.call" and (callee := self.callees(op)[0]) not in seen:
                    seen.add(callee)
                    pending.append(callee)
        return ops

    def casting(
        self, kernels: Sequence[FuncOp], count: int
    ) -> list[tuple[Kind, int, FuncOp, tuple[int | str, ...]]]:
        """The cores of one block, given `count` arguments: kind, lane, function and arguments."""
        longest = max(kernels, key=lambda kernel: len(kernel.function_type.inputs))
        names = block_parameters(longest)
        first = len(longest.function_type.inputs) - len(names)
        given = {name: first + n for n, name in enumerate(names) if first + n < count}
        cast = []
        for kind, lane, kernel in self._cores(kernels):
            own = block_parameters(kernel)
            sources = range(len(kernel.function_type.inputs) - len(own))
            cast.append((kind, lane, kernel, (*sources, *(given.get(n, n) for n in own))))
        return cast

    def _cores(self, kernels: Sequence[FuncOp]) -> list[tuple[Kind, int, FuncOp]]:
        ops = self.ops_of(kernels)
        names = {op.name for op in ops}
        asks = "pto.get_subblock_idx" in names or any(
            argument.name_hint == "__pypto_spmd_subblock_idx" and argument.first_use
            for kernel in kernels
            for argument in kernel.body.blocks[0].args
        )
        cube = vector = kernels[0]
        if len(kernels) == 2:
            cube, vector = sorted(kernels, key=lambda kernel: self._kind(kernel) != "cube")
            if (self._kind(cube), self._kind(vector)) != ("cube", "vector"):
                message = "a pair is one cube function and one vector function"
                raise Error([error("not-runnable", kernels[1], message)])
        elif "pto.spmd_launch" in names:
            return [("host", 0, cube)]
        elif declared_kind(cube) or not {"pto.section.cube", "pto.section.vector"} <= names:
            kind = self._kind(cube)
            if kind != "whole":
                return [(kind, 0, cube)]
            if not names & {"pto.section.cube", "pto.section.vector"}:
                if asks:
                    message = "this kernel has cube and vector ops but no sections, so no sub-blocks"
                    way_out = hint("run the pass pto-split-mixed-kernel first")
                    raise Error([error("not-runnable", cube, message, way_out)])
                return [(kind, 0, cube)]
        splits = [getattr(op, "split") for op in ops if isinstance(op, Op) and hasattr(op, "split")]  # noqa: B009
        lanes = 1 if self.arch is Arch.A5 and splits and not any(splits) and not asks else 2
        return [("cube", 0, cube), *(("vector", lane, vector) for lane in range(lanes))]

    def _kind(self, kernel: FuncOp) -> Kind:
        if kind := declared_kind(kernel):
            return kind
        cores = set()
        for op in self.ops_of([kernel]):
            if op.name.startswith("pto.section."):
                cores.add(Core.CUBE if op.name.endswith("cube") else Core.VECTOR)
            elif op.name == "pto.syncall" and getattr(op, "core_type") == "mix":  # noqa: B009
                return "whole"
            elif isinstance(op, Op):
                cores.add(op.core_of(self.arch))
        if Core.CUBE not in cores:
            return "vector"
        return "whole" if Core.VECTOR in cores else "cube"
