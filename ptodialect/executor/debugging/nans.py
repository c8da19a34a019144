"""`trap_nan`: telling a NaN or an infinity that an op makes from one that it only passes on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ptodialect.diagnostics import Note
from ptodialect.executor.debugging.steps import Value, describe_index
from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import Fault, by

Source = tuple[Value, bool]
"""An operand, and whether only its element at the same place bears on an element of a result."""


def check_step(
    sources: Sequence[Source], results: Sequence[Value | None], held: Sequence[Value | None]
) -> None:
    """`held` is what each result's memory held before the op."""
    for result, before in zip(results, held, strict=True):
        if result is None or (numbers := result.numbers()).dtype.kind != "f" or np.isfinite(numbers).all():
            continue
        if any(source.array.tobytes() == result.array.tobytes() for source, _ in sources):
            continue  # Only the type has changed.
        # An infinity may come of an infinity. A NaN that comes of one, as in `inf - inf`, is still new.
        nan, infinite = np.isnan(numbers), np.isinf(numbers)
        for source, elementwise in sources:
            if (given := source.numbers()).dtype.kind == "f":
                axes = () if elementwise and given.shape == numbers.shape else None
                nan = nan & ~np.isnan(given).any(axes)
                infinite = infinite & np.isfinite(given).all(axes)
        made = np.asarray(nan | infinite)
        if before is not None and before.array.shape == result.array.shape == made.shape:
            made &= bits(before.array) != bits(result.array)
        if made.any():
            raise _fault(sources, result, numbers, made)


def _fault(sources: Sequence[Source], result: Value, numbers: Array, made: Array) -> Fault:
    index = np.unravel_index(made.argmax(), made.shape)
    what = "a NaN" if np.isnan(numbers[index]) else "an infinity"
    message = f"it makes {what}: {result.name}{describe_index(index) * bool(index)} is {numbers[index]!s}"
    if (more := int(made.sum()) - 1) > 0:
        message += f" (and {more} more of its {made.size} elements)"
    return Fault("not-finite", message, *map(Note, dict.fromkeys(_inputs(sources, made.shape, index))))


def _inputs(sources: Sequence[Source], shape: tuple[int, ...], index: tuple[np.intp, ...]) -> Iterator[str]:
    """Each operand's element that broadcasts to a place, or else the range of its elements."""
    for source, elementwise in sources:
        given, name = source.numbers(), source.name
        if not given.ndim:
            yield f"{name} is {given[()]!s}"
        elif given.dtype.kind == "b" or not given.size:
            continue
        elif given.ndim == len(shape) and all(n in (1, m) for n, m in zip(given.shape, shape, strict=True)):
            at = tuple(i if n > 1 else 0 for i, n in zip(index, given.shape, strict=True))
            rest = "" if elementwise or given.shape != shape else f"; {_range(given)}"
            yield f"{name}{describe_index(at)} is {given[at]!s}{rest}"
        else:
            yield f"{name} is {by(given.shape)}; {_range(given)}"


def _range(numbers: Array) -> str:
    return f"its elements are from {numbers.min()!s} to {numbers.max()!s}"
