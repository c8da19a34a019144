"""The sizes of arrays that depend on the scalars, the launch or the data, from a trial run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ptodialect.cli.status import CommandError
from ptodialect.diagnostics import Error
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.measuring import MOST_BYTES, Unsized

if TYPE_CHECKING:
    from ptodialect.cli.run.arguments import Slot

_MOST_TRIALS = 4


def measure(
    runs: Sequence[Callable[[Mapping[Slot, Any]], None]],
    dtypes: Mapping[Slot, DType],
    make: Callable[[Slot, int], Array],
    advice: str,
) -> dict[Slot, Array]:
    """Arrays from `make`, each as long as any run needs on any rank. `advice` is how to do without."""
    sizes = dict.fromkeys((slot.position for slot in dtypes), 0)
    arrays: dict[Slot, Array] = {}
    for _ in range(_MOST_TRIALS):
        before, failure = dict(sizes), None
        for run in runs:
            trial = {slot: Unsized.of(dtype) for slot, dtype in dtypes.items()}
            for slot, array in arrays.items():
                trial[slot][: array.size] = array
            try:
                run(trial)
            except Error as error:
                failure = error.diagnostics[0]
            for slot, probe in trial.items():
                if probe.reach > MOST_BYTES:
                    raise CommandError(f"an array would take over 1 GiB; if that is meant, add {advice}")
                sizes[slot.position] = max(sizes[slot.position], -(-probe.reach // probe.itemsize))
        if arrays and sizes == before:
            return arrays  # The trial saw just what the run will, so any failure is the kernel's own.
        arrays = {slot: make(slot, sizes[slot.position]) for slot in dtypes}
        # The trial had zeros where the run will have other values, and integers may be indices.
        if not failure and not any(array.dtype.kind in "iu" and array.any() for array in arrays.values()):
            return arrays
    if failure is not None:
        why = f"trial runs to find the arrays' sizes fail at line {failure.line} ({failure.message})"
        raise CommandError(f"{why}; add {advice}")
    return arrays
