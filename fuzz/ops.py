"""Strategies for one use of one op, in the smallest module that it can stand in."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import cast

from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import closest
from ptodialect.fuzz.showing import noted
from ptodialect.fuzz.single_op.candidate import Candidate
from ptodialect.fuzz.single_op.moves import CONSTANT, moves, resizings, retypings, together
from ptodialect.fuzz.single_op.search import repair, simplest
from ptodialect.ir.dialect import all_ops, find_op, op_names
from ptodialect.ir.fields import Field, Operand, Property, ValueField
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Topic
from ptodialect.ir.target import Arch

_TOPICS = (Topic.ELEMENT, Topic.SHAPE, Topic.LAYOUT, Topic.SPACE, None)


def forced(candidate: Candidate, key: str, *, attempts: int = 1) -> Candidate | None:
    """A legal candidate in which the field `key` stays as it is here, the other fields giving way."""
    if key in candidate.properties:
        value = candidate.properties[key]
        return repair(candidate, keep=lambda other: other.properties[key] is value, attempts=attempts)
    types = candidate.types[key]
    return repair(candidate, keep=lambda other: other.types[key] == types, attempts=attempts) or repair(
        candidate, keep=lambda other: len(other.types[key]) == len(types), attempts=attempts
    )


def _variable_fields(op: type[Op]) -> list[Field[object]]:
    return [field for field in op.declaration().fields.values() if isinstance(field, Property | ValueField)]


@st.composite
def changes(draw: st.DrawFn, candidate: Candidate) -> tuple[str, Candidate]:
    """A field, and the candidate with that field changed, whether or not the op allows it."""
    field = draw(st.sampled_from(_variable_fields(candidate.op)))
    if not isinstance(field, ValueField):
        return field.key, draw(st.sampled_from(list(moves(candidate, field.key, None))))
    groups = [
        list(resizings(candidate, field)),
        list(retypings(candidate, field, draw(st.sampled_from(_TOPICS)))),
    ]
    if isinstance(field, Operand) and field.kind.fixed is not None:
        groups.append(list(moves(candidate, field.key, CONSTANT)))
    changed = draw(
        st.sampled_from(draw(st.sampled_from([group for group in groups if group] or [[candidate]])))
    )
    pairs = zip(candidate.types[field.key], changed.types[field.key], strict=False)
    if (retyped := next(((old, new) for old, new in pairs if old != new), None)) and draw(st.booleans()):
        changed = together(candidate, *retyped)
    return field.key, changed


@cache
def _default_ops() -> tuple[type[Op], ...]:
    return tuple(all_ops())


@st.composite
def candidates(
    draw: st.DrawFn, *, ops: Sequence[type[Op]] | None = None, arch: Arch | None = None, most_changes: int = 6
) -> Candidate:
    """The op's simplest legal use, then a few changes, each repaired or else dropped."""
    choices = _default_ops() if ops is None else ops
    start = draw(st.sampled_from(range(len(choices))))
    first = arch or draw(st.sampled_from(Arch))
    # Where an architecture lacks the op, try the other one or, if it is fixed, the next op.
    tries = (
        (op, each)
        for op in (*choices[start:], *choices[:start])
        for each in ([arch] if arch else (first, first.other))
    )
    if (candidate := next(filter(None, (simplest(*pair) for pair in tries)), None)) is None:
        raise ValueError(f"no legal use was found of {', '.join(op.name for op in choices)} on {first.label}")
    for _ in range(draw(st.integers(0, most_changes)) if _variable_fields(candidate.op) else 0):
        key, changed = draw(changes(candidate))
        candidate = forced(changed, key) or candidate
    return candidate


def op_classes(ops: Iterable[str | type[Op]]) -> list[type[Op]]:
    """The ops that a caller lists, by name or by class."""
    found = []
    for op in [ops] if isinstance(ops, str) else ops:
        if isinstance(op, str) and find_op(op) is None:
            guess = closest(op, op_names())
            raise ValueError(f"unknown op {op!r}" + (f"; did you mean {guess!r}?" if guess else ""))
        found.append(cast("type[Op]", find_op(op) if isinstance(op, str) else op))
    if not found:
        raise ValueError("ops must list at least one op; leave it out for all of them")
    return found


def single_ops(
    *, ops: Iterable[str | type[Op]] | None = None, arch: str | None = None
) -> st.SearchStrategy[ModuleOp]:
    """Modules that pass `verify(module, "ops")`, each around one use of one of `ops`, or of any op."""
    found = candidates(
        ops=None if ops is None else op_classes(ops), arch=None if arch is None else Arch.chosen(arch)
    )
    return noted(found.map(lambda candidate: candidate.build()[0]))
