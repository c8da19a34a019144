"""The `ops` tier: one pass that checks MLIR's structure and each op by itself, and reports every error."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region
from xdsl.utils.exceptions import VerifyException

from ptodialect._xdsl import operands_of, successors_of
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.legality import verdict_of
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch, arch_of, is_also_a3
from ptodialect.ir.versions import VERSION_ATTRIBUTE, Change, newer_types, stated_version
from ptodialect.standard.checks import Symbols, Wrong, check_with_xdsl
from ptodialect.standard.declaration import declaration_of
from ptodialect.verifiers.structure.blocks import (
    Roles,
    block_errors,
    placement_errors,
    property_error,
    roles_of,
)
from ptodialect.verifiers.structure.dominance import Dominance
from ptodialect.verifiers.structure.versions import check_marks, check_versions, with_history


def check_ops(
    module: Operation, *, level: int | None = None, extensions: bool = False, cached: bool = True
) -> list[Diagnostic]:
    """What ptoas would refuse as it reads the module or, given a level, before it lowers anything.

    `extensions` warns of what only this project reads.
    `cached` switches the fast path, so that it can be compared with the ordinary one.
    """
    walk = _Walk(level, cached)
    walk.names_version = stated_version(module) is not None
    # Each open region or block is a generator here, so that depth costs no Python stack.
    stack = [walk.ops([module], {}, arch_of(module))]
    while stack:
        if (inner := next(stack[-1], None)) is None:
            stack.pop()
        else:
            stack.append(inner)
    found = [*walk.found, *check_versions(walk.versioned, walk.newer, any_named=walk.names_version)]
    return [*found, *_extensions(walk.extensible)] if extensions else found


def _extensions(ops: Iterable[Op]) -> Iterator[Diagnostic]:
    for op in ops:
        for extension in op.extensions_used():
            advice = hint("the pass pto-lower-to-ptoas rewrites it away, or says why it cannot")
            yield warning("not-in-ptoas", op, f"ptoas does not read {extension}", advice)


_Steps = Iterator["_Steps"]
# The ids of the values that surely may be used, in the order of their definitions.
_Seen = dict[int, None]


class _Walk:
    def __init__(self, level: int | None, cached: bool) -> None:
        self.level = level
        self.cached = cached
        self.found: list[Diagnostic] = []
        self.dominance = Dominance()
        self.symbols = Symbols()
        self.unmarked: ModuleOp | None = None
        """The module being checked, if it inherits A5 and ptoas checks it as A3 too."""
        self.versioned: list[tuple[Op, Arch]] = []
        """The legal ops that some version of ptoas may lack."""
        self.newer: list[tuple[Operation, Change]] = []
        """The ops that define a value of a newer type, or rely on a relaxed rule."""
        self.extensible: list[Op] = []
        self.names_version = False

    def ops(self, ops: Iterable[Any], seen: _Seen, arch: Arch) -> _Steps:
        """Check the ops of one block, visiting each once: a long block outgrows the processor's cache."""
        found, level = self.found, self.level
        cached = self.cached and self.unmarked is None
        for op in ops:
            operands, successors = operands_of(op), successors_of(op)
            for operand in operands:
                if id(operand) not in seen and (fault := self.dominance.error(op, operand)):
                    found.append(fault)
            roles = roles_of(op.__class__)
            if roles.ends_block or successors:
                found += placement_errors(op)
            if roles.refuses_properties and op.properties:
                found.append(property_error(op))
            cache = roles.cache if cached and not (op.regions or successors) else None
            if not (is_legal := cache is not None and cache.is_legal(op, operands, arch, level)):
                newer = newer_types(op.results)
                is_legal = self._pto_op(op, arch, newer) if roles.is_pto else self._other_op(op, roles)
                if newer:
                    self.newer += ((op, change) for change in newer)
                elif is_legal and cache is not None:
                    cache.add(op, operands, arch, level)
            if is_legal and roles.other_traits:
                self._traits(op, roles)
            if is_legal and roles.has_history:
                self.versioned.append((op, arch))
            if roles.may_be_extended:
                self.extensible.append(op)
            if op.regions:
                if op.attributes:
                    found += check_marks(op)
                    self.names_version |= VERSION_ATTRIBUTE in op.attributes
                if roles.holds_symbols:
                    found += self.symbols.redefinitions(op)
                inner_arch, outer = arch, self.unmarked
                if op.parent and isinstance(op, ModuleOp):
                    inner_arch, self.unmarked = arch_of(op), op if is_also_a3(op) else None
                for region in op.regions:
                    yield self._region(region, {} if roles.is_isolated else seen, inner_arch)
                self.unmarked = outer
            for result in op.results:
                seen[id(result)] = None

    def _region(self, region: Region, seen: _Seen, arch: Arch) -> _Steps:
        outer = len(seen)
        for block in region.blocks:
            self.found += block_errors(block)
            for argument in block.args:
                seen[id(argument)] = None
            if region.parent is not None:
                self.newer += ((region.parent, change) for change in newer_types(block.args))
            yield self.ops(block.ops, seen, arch)
            while len(seen) > outer:
                seen.popitem()

    def _other_op(self, op: Operation, roles: Roles) -> bool:
        """Report what is wrong with an op of another dialect. True if nothing is."""
        try:
            if (declared := declaration_of(op.name)) is not None:
                declared.verify(op, self.symbols)
            elif not roles.is_unknown:
                check_with_xdsl(op)
        except Wrong as wrong:
            self.found.append(error(wrong.code, op, f"{op.name}: {wrong.message}", *wrong.notes))
            return False
        return True

    def _pto_op(self, op: Op, arch: Arch, newer: list[Change]) -> bool:
        """Report what is wrong with a PTO op. True if it keeps its own rules; those relaxed join `newer`."""
        problem, relaxed = verdict_of(op, arch, self.level)
        if problem is not None:
            found = error(problem.code, problem.op or op, problem.message, *map(hint, problem.hints))
            self.found.append(with_history(found, op, arch))
            return False
        newer += relaxed
        if self.unmarked is not None and (problem := op.problem(Arch.A3)):
            why = note(self.unmarked, "this module names no target, so ptoas checks it as A2/A3 too")
            advice = hint('give it the attribute pto.target_arch = "a5"')
            self.found.append(error(problem.code, problem.op or op, problem.message, why, advice))
        return True

    def _traits(self, op: Op, roles: Roles) -> None:
        for trait in roles.other_traits:
            try:
                trait.verify(op)
            except VerifyException as fault:
                self.found.append(error("op-context", op, f"{op.name}: {fault}"))
