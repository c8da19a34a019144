"""The values that a loop carries, as a list of integers, so that one recurrence solver serves them all."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range
from ptodialect.analysis.memory.targets import Target
from ptodialect.analysis.scheduling.values import MOST_TARGETS, Memory, Symbols, Value

_MOST_EXTENSIONS = 3


def _shape(target: Target) -> Target:
    """All of a target that is no integer."""
    return Target(target.place._replace(start=ZERO, window=None), target.root, target.valid and (ZERO, ZERO))


def _shapes_of(*values: Value) -> list[Target]:
    memories = (value for value in values if value is not None and not isinstance(value, Affine))
    return list(dict.fromkeys(_shape(target) for memory in memories for target in memory))


class Carried:
    """A tile, view or pointer is four integers: which shape it has, its start and its valid extents."""

    def __init__(self, names: Sequence[SSAValue], initial: Sequence[Value], symbols: Symbols) -> None:
        self._names, self._initial, self._symbols = names, list(initial), symbols
        self._shapes = [_shapes_of(value) for value in initial]
        """Those that each value may have. Most keep theirs, and then no path has to tell them apart."""
        self._extensions = 0

    @property
    def first(self) -> list[Affine]:
        return self.packed(self._initial) or []

    @property
    def unknowns(self) -> list[tuple[SSAValue | None, Range]]:
        """For each integer, the value that it is if it is one, and its range."""
        found: list[tuple[SSAValue | None, Range]] = []
        for name, value, shapes in zip(self._names, self._initial, self._shapes, strict=True):
            if isinstance(value, Affine):
                found.append((name, Range()))
            elif value is not None:
                found += ((None, Range(0, len(shapes) - 1)), *[(None, Range(0))] * 3)
        return found

    def extend(self, values: Sequence[Value]) -> None:
        """Make room for what an iteration has handed on or, if that does not end, follow only integers."""
        # Buffers that change places take each other's shapes in turn.
        changed = [n for n, value in enumerate(values) if not set(_shapes_of(value)) <= set(self._shapes[n])]
        known = (shape for n in changed for shape in (*self._shapes[n], *_shapes_of(values[n])))
        shared = list(dict.fromkeys(known))
        for n in changed:
            self._shapes[n] = shared
        self._extensions += 1
        if self._extensions > _MOST_EXTENSIONS:
            self._initial = [value if isinstance(value, Affine) else None for value in self._initial]

    def packed(self, values: Sequence[Value]) -> list[Affine] | None:
        """None if some value has a shape that is not provided for."""
        forms: list[Affine] = []
        for first, value, shapes in zip(self._initial, values, self._shapes, strict=True):
            if isinstance(first, Affine):
                forms.append(value if isinstance(value, Affine) else self._symbols.integer(None))
            elif first is not None:
                if value is None or isinstance(value, Affine) or not set(map(_shape, value)) <= set(shapes):
                    return None
                rows = [
                    (Affine(shapes.index(_shape(t))), t.place.start, *(t.valid or (ZERO, ZERO)))
                    for t in value
                ]
                cases = ([(t.when, row[k]) for t, row in zip(value, rows, strict=True)] for k in range(4))
                forms += map(self._symbols.arithmetic.choose, cases)
        return forms

    def unpacked(self, forms: Sequence[Affine]) -> list[Value]:
        values: list[Value] = []
        rest, firsts = list(forms), self.first
        for name, first, shapes in zip(self._names, self._initial, self._shapes, strict=True):
            count = 0 if first is None else 1 if isinstance(first, Affine) else 4
            own, is_first = rest[:count], rest[:count] == firsts[:count]
            del rest[:count], firsts[:count]
            if first is None or isinstance(first, Affine):
                values.append(own[0] if own else self._symbols.unknown(name))
            else:
                values.append(first if is_first else self._memory(name, first, shapes, own))
        return values

    def _memory(self, name: SSAValue, first: Memory, shapes: list[Target], forms: list[Affine]) -> Value:
        targets, (which, start, *valid) = [], forms
        for number, shape in enumerate(shapes):
            when = self._symbols.arithmetic.apply("eq", which, Affine(number)) if len(shapes) > 1 else ONE
            if when != ZERO and (shape.place.space, not shape.valid) == (
                first[0].place.space,
                not first[0].valid,
            ):
                extents = shape.valid and (valid[0], valid[1])
                targets.append(Target(shape.place._replace(start=start), shape.root, extents, when))
        if len(targets) == 1:
            return (targets[0]._replace(when=ONE),)
        return tuple(targets) if 0 < len(targets) <= MOST_TARGETS else self._symbols.unknown(name)
