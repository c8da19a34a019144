"""What pto-run finds out by running a kernel once more, traced: where results part, and whether it wrote."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ptodialect.cli.run.arguments import Call, Slot
from ptodialect.cli.run.results import Difference, Tolerance
from ptodialect.cli.run.runner import Runner
from ptodialect.diagnostics import Diagnostic, Error

if TYPE_CHECKING:
    from ptodialect.executor.debugging.steps import Step, Value
    from ptodialect.executor.elements import Array


def parting(
    runners: Sequence[Runner],
    call: Call,
    inputs: Mapping[Slot, Any],
    wrong: tuple[Slot, Difference],
    tolerance: Tolerance,
) -> Diagnostic | None:
    """The op to blame for an output of the two kernels that differs."""
    from ptodialect.executor.debugging.comparison import explain
    from ptodialect.executor.debugging.history import History

    slot, difference = wrong
    histories, stores = (History(), History()), []
    for runner, history in zip(runners, histories, strict=True):
        values = call.copied(inputs)
        runner.run_silently(call.lists(values), history.record)
        stores.append(history.writer(values[slot], difference.first))

    def mismatches(got: Value, want: Value) -> Array:
        return tolerance.of(got.array.dtype).mismatches(got.numbers(), want.numbers())[0]

    return explain(histories, (stores[0], stores[1]), difference.element, mismatches)


class _WroteError(Exception):
    pass


def writes_anything(runner: Runner, call: Call, values: Mapping[Slot, Any]) -> bool:
    """For a run that changed no array: it may still have written what was there."""

    def watch(step: Step) -> None:
        if any(value.memory == "gm" and value.array.size for value in step.results):
            raise _WroteError

    try:
        runner.run_silently(call.lists(call.copied(values)), watch)
    except (_WroteError, Error):  # A run that fails now found its arrays changed.
        return True
    return False
