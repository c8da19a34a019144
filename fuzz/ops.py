"""Strategies for one use of one op, in the smallest module that it can stand in."""

from collections.abc import Sequence
from functools import cache

from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.fuzz.single_op.moves import CONSTANT, moves, resizings, retypings, together
from ptodialect.fuzz.single_op.search import mend, simplest
from ptodialect.fuzz.single_op.sketch import Sketch
from ptodialect.ir.dialect import all_ops
from ptodialect.ir.fields import Field, Operand, Property, ValueField
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Topic
from ptodialect.ir.target import Arch

_MOST_CHANGES = 6
_TOPICS = (Topic.ELEMENT, Topic.SHAPE, Topic.LAYOUT, Topic.SPACE, None)


def forced(sketch: Sketch, key: str, *, attempts: int = 1) -> Sketch | None:
    """A legal sketch in which the field `key` stays as it is here, the other fields giving way."""
    if key in sketch.properties:
        value = sketch.properties[key]
        return mend(sketch, keep=lambda other: other.properties[key] is value, attempts=attempts)
    types = sketch.types[key]
    return mend(sketch, keep=lambda other: other.types[key] == types, attempts=attempts) or mend(
        sketch, keep=lambda other: len(other.types[key]) == len(types), attempts=attempts
    )


def _variable_fields(op: type[Op]) -> list[Field[object]]:
    return [field for field in op.declaration().fields.values() if isinstance(field, Property | ValueField)]


@st.composite
def changes(draw: st.DrawFn, sketch: Sketch) -> tuple[str, Sketch]:
    """A field, and the sketch with that field changed, whether or not the op allows it."""
    field = draw(st.sampled_from(_variable_fields(sketch.op)))
    if not isinstance(field, ValueField):
        return field.key, draw(st.sampled_from(list(moves(sketch, field.key, None))))
    groups = [list(resizings(sketch, field)), list(retypings(sketch, field, draw(st.sampled_from(_TOPICS))))]
    if isinstance(field, Operand) and field.kind.fixed is not None:
        groups.append(list(moves(sketch, field.key, CONSTANT)))
    changed = draw(st.sampled_from(draw(st.sampled_from([group for group in groups if group] or [[sketch]]))))
    pairs = zip(sketch.types[field.key], changed.types[field.key], strict=False)
    if (retyped := next(((old, new) for old, new in pairs if old != new), None)) and draw(st.booleans()):
        changed = together(sketch, *retyped)
    return field.key, changed


@cache
def _default_ops() -> tuple[type[Op], ...]:
    return tuple(all_ops())


@st.composite
def sketches(draw: st.DrawFn, *, ops: Sequence[type[Op]] | None = None, arch: Arch | None = None) -> Sketch:
    """The op's simplest legal use, then a few changes, each mended or else dropped."""
    choices = _default_ops() if ops is None else ops
    start = draw(st.integers(0, len(choices) - 1))
    first = arch or draw(st.sampled_from(Arch))
    # Where an architecture lacks the op, try the other one or, if it is fixed, the next op.
    tries = (
        (op, each)
        for op in (*choices[start:], *choices[:start])
        for each in ([arch] if arch else (first, first.other))
    )
    if (sketch := next(filter(None, (simplest(*pair) for pair in tries)), None)) is None:
        raise ValueError(f"no legal use was found of {', '.join(op.name for op in choices)} on {first.label}")
    for _ in range(draw(st.integers(0, _MOST_CHANGES)) if _variable_fields(sketch.op) else 0):
        key, changed = draw(changes(sketch))
        sketch = forced(changed, key) or sketch
    return sketch


def single_ops(
    *, ops: Sequence[type[Op]] | None = None, arch: Arch | None = None
) -> st.SearchStrategy[ModuleOp]:
    """Modules that pass `verify(module, "ops")`, each around one use of one of `ops`, or of any op."""
    return sketches(ops=ops, arch=arch).map(lambda sketch: sketch.build()[0])
