"""What traced code calls around each op. It copies the op's values, and hands them on as a `Step`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.debugging.nans import check_step
from ptodialect.executor.debugging.steps import REGISTER, SCALAR, CoreId, Place, Step, Value
from ptodialect.executor.debugging.variables import describe_place
from ptodialect.executor.elements import Array, as_element, dtype_of, is_element
from ptodialect.executor.faults import CallbackError, Fault
from ptodialect.executor.machine.footprints import Repeats, runs_of, start_of
from ptodialect.executor.machine.memory import ChipBuffer, Pointer, Scattered, View
from ptodialect.executor.machine.tiles import Tile

if TYPE_CHECKING:
    from ptodialect.executor.machine.cores import CoreState


class Probe(NamedTuple):
    """How to copy one value of an op. Lowered code gives the value, then the numbers of its extent."""

    name: str
    field: str
    element: str
    kind: Literal["rectangle", "span", "touched", "register", "scalar"]
    """`touched` is what the op's function leaves on a pointer, and so is known only afterwards."""
    step: int = 1
    """The flags that a mask has for each lane."""
    elementwise: bool = False
    """Whether each element of a result depends only on the element of this operand at the same place."""


class TraceSite(NamedTuple):
    op: Operation
    operands: tuple[Probe, ...]
    results: tuple[Probe, ...]
    computes: bool
    """Whether it can make a NaN or an infinity by accident."""


Arguments = Sequence[tuple[Any, ...] | None]
Values = list[Value | None]


class Tracer:
    def __init__(self, callback: Callable[[Step], object] | None, trap_nan: bool) -> None:
        self._callback = callback
        self._trap_nan = trap_nan

    def before(
        self, site: TraceSite, threads: Any, operands: Arguments, results: Arguments
    ) -> tuple[Values, Values]:
        """The operands, and for the NaN trap what the op's destinations held."""
        if self._callback is None and not site.computes:
            return [], []
        pairs = zip((*site.operands, *site.results), (*operands, *results), strict=True)
        for probe, given in pairs:
            if given and probe.kind == "touched":
                given[0].touched = None
        # What is updated in place must be copied now, before the op has said which elements it touches.
        updated = [given[0] for given in results if given]
        taken = [
            _copy(probe, given, threads) if probe.kind != "touched" else _view(probe, given[0], updated)
            for probe, given in zip(site.operands, filter(None, operands), strict=True)
        ]
        checked = results if self._trap_nan and site.computes else ()
        return taken, [
            _copy(probe, given, threads) for probe, given in zip(site.results, checked, strict=False)
        ]

    def after(
        self,
        core: CoreState,
        site: TraceSite,
        threads: Any,
        before: tuple[Values, Values],
        operands: Arguments,
        results: Arguments,
    ) -> None:
        if self._callback is None and not site.computes:
            return
        taken, held = before
        for number, (probe, given) in enumerate(zip(site.operands, operands, strict=True)):
            if probe.kind == "touched" and taken[number] is None:
                taken[number] = _copy(probe, given, threads)
        made = [_copy(probe, given, threads) for probe, given in zip(site.results, results, strict=True)]
        if self._callback is not None:
            loops = core.machine.program.loops_at(reversed(list(_frames())))
            who = CoreId(core.launch.rank, core.block_idx, core.kind, core.subblock_idx, core.name)
            step = Step(site.op, who, loops, *(tuple(filter(None, v)) for v in (taken, made)))
            try:
                self._callback(step)
            except Exception as error:
                raise CallbackError(error) from None
        if self._trap_nan and site.computes:
            sources = [(v, probe.elementwise) for v, probe in zip(taken, site.operands, strict=True) if v]
            check_step(sources, made, held)


def _frames() -> Iterator[tuple[FrameType, int]]:
    """Those of the lowered code that is calling the tracer, innermost first."""
    frame: FrameType | None = sys._getframe(2)
    code = frame and frame.f_globals
    while frame is not None and frame.f_globals is code:
        yield frame, frame.f_lineno
        frame = frame.f_back


def _value(probe: Probe, memory: str, where: str, array: Array, place: Place | None = None) -> Value:
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return Value(probe.name, probe.field, probe.element, memory, where, copy, place)


def _copy(probe: Probe, given: tuple[Any, ...] | None, threads: Any) -> Value | None:
    """None where the elements do not exist. The op then fails by itself, or never touches them."""
    if given is not None:
        with suppress(Fault):
            if probe.kind == "rectangle":
                return _rectangle(probe, *given)
            if probe.kind == "span":
                return _span(probe, *given)
            return _touched(probe, *given) if probe.kind == "touched" else _plain(probe, given[0], threads)
    return None


def _plain(probe: Probe, value: Any, threads: Any) -> Value:
    if not isinstance(value, np.ndarray):
        dtype = dtype_of(probe.element) if is_element(probe.element) else None
        return _value(probe, SCALAR, SCALAR, value if dtype is None else as_element(value, dtype))
    # Under the sanitizer, a further leading axis is the value and its shadow.
    axes = 1 if threads is None else 2
    value = value[0] if value.ndim > axes else value
    if threads is not None and value.ndim == axes:
        value = threads.picked(value, value.shape[-1])
    return _value(probe, REGISTER, REGISTER, value[..., :: probe.step])


def _rectangle(probe: Probe, tile: Tile, row: int, col: int, rows: int, cols: int) -> Value:
    memory, address, root, top, left = tile.place
    array = tile.whole[row : row + rows, col : col + cols].astype(tile.dtype, copy=False)
    start, length, repeats = runs_of(root, top + row, left + col, rows, cols)
    place = Place(memory.bytes, address + start, length, repeats)
    return _value(probe, memory.name, describe_place(tile), array, place)


def _span(probe: Probe, handle: Tile | Pointer, offset: int, length: int, repeats: Repeats) -> Value | None:
    if isinstance(handle, Tile):
        memory, address = start_of(handle)
        pointer = Pointer(ChipBuffer(memory), address + offset, handle.dtype)
    else:
        pointer = Pointer(handle.buffer, handle.offset + offset, handle.dtype)
    pointer.bytes(length, *(axis for axis in repeats if axis[0] != 1))
    return _touched(probe, pointer)


def _view(probe: Probe, view: Pointer, updated: Sequence[Any]) -> Value | None:
    if isinstance(view, View) and any(view is other for other in updated):
        with suppress(Fault):
            whole = Pointer(view.buffer, view.offset, view.dtype)
            whole.strided(view.extents, view.strides)
            return _touched(probe, whole)
    return None


def _touched(probe: Probe, pointer: Pointer) -> Value | None:
    if pointer.touched is None:
        return None
    found, buffer = pointer.touched, pointer.buffer
    base, picks = found if isinstance(found, Scattered) else (found, None)
    start = base.__array_interface__["data"][0] - buffer.array.__array_interface__["data"][0]
    place = Place(
        buffer.array, start, base.itemsize, tuple(zip(base.shape, base.strides, strict=True)), picks
    )
    array, dtype = np.ascontiguousarray(base if picks is None else base[picks]), pointer.dtype.base
    if array.dtype != dtype and array.shape[-1] * array.itemsize % dtype.itemsize == 0:
        array = array.view(dtype)
    if array.dtype != dtype:
        probe = probe._replace(element="ui8")
    memory = buffer.space.name if isinstance(buffer, ChipBuffer) else "gm"
    first = start + (int(picks.flat[0]) * base.itemsize if picks is not None and picks.size else 0)
    return _value(probe, memory, describe_place(Pointer(buffer, first, dtype)), array, place)
