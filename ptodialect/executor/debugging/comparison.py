"""Where two runs that end with different results begin to differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

import numpy as np
from xdsl.ir import Operation

from ptodialect.diagnostics import Diagnostic, Note, error, note
from ptodialect.executor.debugging.history import History, Record, Result
from ptodialect.executor.debugging.steps import Value, describe_index
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import describe_moment

Mismatches = Callable[[Value, Value], Array]
"""Flags the numbers of two values, of one shape, that differ by more than is allowed."""

_CODE = "results-differ"
_MOST_FEEDERS = 8


def explain(
    histories: tuple[History, History],
    stores: tuple[Record | None, Record | None],
    element: str,
    mismatches: Mismatches,
) -> Diagnostic | None:
    """`stores` wrote the first wrong `element`, one in each run."""
    mine, theirs = histories
    differences = (
        found for ours, others in _pairs(histories, stores) if (found := _first(ours, others, mismatches))
    )
    if parting := min(differences, key=lambda found: found[0].number, default=None):
        ours, other, difference = parting
        message = f"the two kernels part at this {ours.op.name}: {difference}"
        notes = [Note(describe_moment(ours.core, ours.loops)), *_took(ours)]
        notes += [note(other.op, f"the other kernel runs this {other.op.name}"), *_took(other)]
        return error(_CODE, ours.op, message, *notes)
    store, other_store = stores
    if store is None:
        if other_store is None:
            return None
        message = f"only the other kernel writes {element}, by this {other_store.op.name}"
        return error(_CODE, other_store.op, message, *_fed(theirs, other_store))
    notes = list(_fed(mine, store))
    if other_store is None:
        notes.append(Note("the other kernel does not write it"))
    else:
        notes.append(note(other_store.op, f"the other kernel writes it by this {other_store.op.name}"))
        notes += _fed(theirs, other_store)
    message = f"the two kernels' ops do not correspond; this {store.op.name} wrote {element}"
    return error(_CODE, store.op, message, *notes)


def _took(record: Record) -> list[Note]:
    return [note(record.op, f"it takes {', '.join(record.operands)}")] if record.operands else []


def _fed(history: History, store: Record) -> Iterator[Note]:
    yield note(store.op, describe_moment(store.core, store.loops))
    latest: dict[Operation, Record] = {}
    for record in islice(history.feeders([store]), 1, None):
        latest.setdefault(record.op, record)
    for op, record in islice(latest.items(), _MOST_FEEDERS):
        yield note(
            op, f"fed by this {op.name}" + f", of {', '.join(record.operands)}" * bool(record.operands)
        )
    if len(latest) > _MOST_FEEDERS:
        yield note(store.op, f"and by {len(latest) - _MOST_FEEDERS} earlier ops")


def _by_op(history: History) -> dict[Operation, list[Record]]:
    """The runs of each op that gives something, core by core, so that the cores' turns do not matter."""
    runs: defaultdict[Operation, list[Record]] = defaultdict(list)
    for record in history.records:
        if record.results:
            runs[record.op].append(record)
    return {op: sorted(records, key=lambda record: record.core[:4]) for op, records in runs.items()}


def _contents(runs: list[Record]) -> tuple[object, ...]:
    return tuple(result.digest for record in runs for result in record.results)


def _outline(runs: list[Record]) -> list[object]:
    return [(record.core[:2], [result.shape for result in record.results]) for record in runs]


def _suspects(history: History, store: Record, other: History) -> list[list[Record]]:
    """The runs of each op that feeds a store, but for ops whose values some op gives in the other run too."""
    feeding = {record.op for record in history.feeders([store])}
    unmatched = Counter(map(_contents, _by_op(other).values()))
    suspects = []
    for op, runs in _by_op(history).items():
        if unmatched[contents := _contents(runs)]:
            unmatched[contents] -= 1
        elif op in feeding:
            suspects.append(runs)
    return suspects


def _pairs(
    histories: tuple[History, History], stores: tuple[Record | None, Record | None]
) -> list[tuple[list[Record], list[Record]]]:
    """The runs of the suspects that correspond. Ops that agree may have moved, as they are set aside."""
    if stores[0] is None or stores[1] is None:
        return []
    suspects = (
        _suspects(histories[0], stores[0], histories[1]),
        _suspects(histories[1], stores[1], histories[0]),
    )
    as_many = len(suspects[0]) == len(suspects[1])

    def correspond(pair: tuple[list[Record], list[Record]]) -> bool:
        ours, others = pair
        return (as_many or ours[0].op.name == others[0].op.name) and _outline(ours) == _outline(others)

    return list(takewhile(correspond, zip(suspects[0], suspects[1], strict=False)))


def _first(
    ours: list[Record], others: list[Record], mismatches: Mismatches
) -> tuple[Record, Record, str] | None:
    for mine, other in sorted(zip(ours, others, strict=True), key=lambda pair: pair[0].number):
        for results in zip(mine.results, other.results, strict=True):
            if difference := _difference(*results, mismatches):
                return mine, other, difference
    return None


def _difference(mine: Result, other: Result, mismatches: Mismatches) -> str | None:
    got, want = mine.value, other.value
    if mine.digest == other.digest:
        return None
    if got is None or want is None:
        return "its results have other bits"
    if got.memory == want.memory == "gm" and got.where.rpartition("+")[2] != want.where.rpartition("+")[2]:
        return f"it writes at {got.where}, not at {want.where}"
    ours, theirs = got.numbers(), want.numbers()
    if ours.shape != theirs.shape:
        return f"{got.name} holds {got.element}, not {want.element}"
    if not (wrong := mismatches(got, want)).any():
        return None
    at = np.unravel_index(wrong.argmax(), wrong.shape)
    first = f"{got.name}{describe_index(at) * bool(at)} is {ours[at]!s}, not {theirs[at]!s}"
    return first + f" ({wrong.sum()} of {wrong.size} elements differ)" * bool(at)
