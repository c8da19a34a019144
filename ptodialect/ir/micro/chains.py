"""The rules for an `!pto.align` value: it stands for a hardware register, so its states form one chain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue, Use

from ptodialect.ir.micro.types import AlignType
from ptodialect.ir.rules.logic import advise
from ptodialect.ir.rules.query_cache import cached_query
from ptodialect.ir.rules.surroundings import ancestors, enclosing, placed
from ptodialect.ir.rules.terms import Rule
from ptodialect.ir.wording import either

_LOOP_BOUNDS = 3
"""The operands of an `scf.for` that come before the values it carries."""


def _states(values: Sequence[SSAValue]) -> list[SSAValue]:
    return [value for value in values if isinstance(value.type, AlignType)]


def _at(values: Sequence[SSAValue], index: int) -> SSAValue | None:
    return values[index] if 0 <= index < len(values) else None


def _depth(value: SSAValue) -> int:
    holder = value.owner.parent_op()
    return 0 if holder is None else 1 + sum(1 for _ in ancestors(holder))


def _yielded(result: OpResult) -> list[SSAValue | None]:
    ends = (region.first_block and region.first_block.last_op for region in result.op.regions)
    return [_at(end.operands, result.index) if end and end.name == "scf.yield" else None for end in ends]


def _carried_on(use: Use) -> SSAValue | None:
    """What a value becomes as it enters or leaves the body of an `scf.for`."""
    user, parent = use.operation, use.operation.parent_op()
    if user.name == "scf.for" and user.regions and (body := user.regions[0].first_block):
        return _at(body.args[1:], use.index - _LOOP_BOUNDS)
    if user.name == "scf.yield" and parent is not None and parent.name == "scf.for":
        return _at(parent.results, use.index)
    return None


def _joined(users: Sequence[Operation]) -> SSAValue | None:
    """The one state that comes out of the `scf.if` whose branches hold all these users."""
    branch = users[0].parent_op() if users else None
    if branch is None or branch.name != "scf.if" or any(user.parent_op() is not branch for user in users):
        return None
    states = _states(branch.results)
    return states[0] if len(states) == 1 else None


def _stays_in_its_loop(op: Operation) -> bool:
    loop, owner = enclosing(op, "scf.for"), _states(op.operands)[0].owner
    return loop is None or owner.parent_op() is loop


class Chain(NamedTuple):
    """The ops that begin, continue and end one kind of chain."""

    start: str
    steps: tuple[str, ...]
    ends: tuple[str, ...] = ()

    def _sources(self, state: SSAValue) -> Sequence[SSAValue | None]:
        """The states just before this one; None stands for something that is no part of a chain."""
        if isinstance(state, BlockArgument):
            loop = state.block.parent_op()
            if loop is not None and loop.name == "scf.for":
                return [_at(loop.operands[_LOOP_BOUNDS:], state.index - 1)]
        elif isinstance(state, OpResult) and state.op.name in self.steps:
            return [_at(_states(state.op.operands), 0)]
        elif isinstance(state, OpResult) and state.op.name in ("scf.for", "scf.if"):
            return _yielded(state)
        return [None]

    def _origin(self, op: Operation) -> SSAValue | None:
        """The start of the op's chain, or a state that all ways back pass and an earlier step answers for."""
        waiting = _states(op.operands)
        seen: set[SSAValue] = set(waiting)
        answered: set[SSAValue] = set()
        starts: list[SSAValue] = []
        while waiting:
            # Innermost first, so that the branches of an scf.if meet before the search goes on past it.
            waiting.remove(state := max(waiting, key=_depth))
            definer = state.op.name if isinstance(state, OpResult) else None
            if definer == self.start:
                starts.append(state)
                continue
            if not waiting and not starts and (definer in self.steps or state in answered):
                return state
            for source in self._sources(state):
                if source is None:
                    return None
                if definer in self.steps:
                    answered.add(source)
                if source not in seen:
                    seen.add(source)
                    waiting.append(source)
        return starts[0] if len(starts) == 1 else None

    def _is_linear(self, op: Operation) -> bool | None:
        state = self._origin(op)
        # Only the first user of a chain walks it, which keeps long chains cheap.
        if not isinstance(state, OpResult) or state.op.name != self.start:
            return None
        return self._runs_straight(state)

    @cached_query
    def _runs_straight(self, start: SSAValue) -> bool:
        state: SSAValue | None = start
        seen: set[SSAValue] = set()
        while state is not None and state not in seen:
            seen.add(state)
            following: list[SSAValue | None] = []
            users: list[Operation] = []
            for use in state.uses:
                if use.operation.name in self.steps + self.ends:
                    users.append(use.operation)
                    following.append(_at(_states(use.operation.results), 0))
                elif carried := _carried_on(use):
                    following.append(carried)
                else:
                    return False
            if len(following) <= 1:
                state = following[0] if following else None
            elif (state := _joined(users)) is None:
                return False
        return True

    def rule(self) -> Rule:
        return (
            advise(
                "pass the state into the loop through iter_args",
                placed("given a state that is defined in the body of its scf.for", _stays_in_its_loop),
            )
            & placed(f"given a state that goes back to one {self.start}", lambda op: bool(self._origin(op)))
            & advise(
                f"give each state once to {either(self.steps + self.ends)}, or carry it through an scf.for; "
                "both branches of an scf.if may take it if the scf.if gives the next one",
                placed("part of a chain that uses each alignment state once", self._is_linear),
            )
        )
