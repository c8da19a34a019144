"""The few PTO ops whose builders are written by hand, because they take more than the op's own fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import LocationAttr

from ptodialect.ir.enums import Event, Pipe, SyncAllMode, SyncCoreType
from ptodialect.ir.kinds import PTR, TILE, VIEW
from ptodialect.ir.op import Op
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.flags import SetFlagDynOp, SetFlagOp, WaitFlagDynOp, WaitFlagOp
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.python.builders.caller import KindError, wrong_kind, wrong_value
from ptodialect.python.builders.control import Function, loop_bounds
from ptodialect.python.builders.derived import build, property_form
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.regions import Loop, region_of
from ptodialect.python.builders.signatures import P, any_of, checked
from ptodialect.python.builders.value import INDEX, Operand, Value, of_type

_EVENTS = list(Event)


def _flag_builder(function: Callable[P, None]) -> Callable[P, None]:
    """The arguments may be whatever the op's own fields take, and the id also an int or a value."""
    forms = {field.key: property_form(field) for field in SetFlagOp.declaration().properties}
    return checked(function, **forms | {"event_id": any_of([int, Value, forms["event_id"]])})


def _build_flag(
    fixed: type[Op], computed: type[Op], event_id: Event | str | int | Value, **rest: Any
) -> None:
    if isinstance(event_id, int):
        if event_id not in range(len(_EVENTS)):
            raise wrong_value("event_id", f"between 0 and {len(_EVENTS) - 1}", event_id)
        event_id = _EVENTS[event_id]
    build(computed if isinstance(event_id, Value) else fixed, {"event_id": event_id, **rest})


@_flag_builder
def set_flag(
    src_pipe: Pipe | str,
    dst_pipe: Pipe | str,
    event_id: Event | str | int | Value,
    *,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Raise a flag for `dst_pipe` once `src_pipe` has finished its earlier work.

    With a value for `event_id`, this is `pto.set_flag_dyn`.
    """
    _build_flag(SetFlagOp, SetFlagDynOp, event_id, src_pipe=src_pipe, dst_pipe=dst_pipe, attrs=attrs, loc=loc)


@_flag_builder
def wait_flag(
    src_pipe: Pipe | str,
    dst_pipe: Pipe | str,
    event_id: Event | str | int | Value,
    *,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Hold `dst_pipe` until `src_pipe` has raised the flag, and lower it.

    With a value for `event_id`, this is `pto.wait_flag_dyn`.
    """
    _build_flag(
        WaitFlagOp, WaitFlagDynOp, event_id, src_pipe=src_pipe, dst_pipe=dst_pipe, attrs=attrs, loc=loc
    )


@checked
def syncall(
    *,
    core_type: SyncCoreType | str,
    mode: SyncAllMode | str = SyncAllMode.HARD,
    gm_workspace: Value | None = None,
    used_cores: Value | int | None = None,
    scratch: Value | None = None,
    scratch_l1: Value | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Wait until every core of `core_type` in the launch has arrived.

    A soft barrier counts in `gm_workspace`, among `used_cores` participants. Scratch tiles are an extension:
    `scratch` is the vec tile for "aiv_only" and "mix" and the L1 tile for "aic_only", and `scratch_l1` is the
    L1 tile of "mix".
    """
    buffers = {"gm_workspace": gm_workspace, "scratch": scratch, "scratch_l1": scratch_l1}
    for name, given in {**buffers, "used_cores": used_cores}.items():
        if given is not None and mode is SyncAllMode.HARD:
            raise KindError(f'{name} is for a soft barrier; give mode="soft", or leave it out')
    if mode is SyncAllMode.SOFT and gm_workspace is None:
        raise KindError("gm_workspace is missing; a soft barrier counts in it")
    if scratch_l1 is not None and core_type is not SyncCoreType.MIX:
        advice = "; give the L1 tile as scratch" * (core_type is SyncCoreType.AIC_ONLY)
        raise KindError(f"scratch_l1 is for core_type 'mix' only, but this is '{core_type}'{advice}")
    if core_type is SyncCoreType.MIX and (scratch is None) != (scratch_l1 is None):
        missing = "scratch" if scratch is None else "scratch_l1"
        raise KindError(f"{missing} is missing; a 'mix' barrier takes both scratch tiles or neither")
    for (name, given), kind in zip(buffers.items(), (PTR | VIEW, TILE, TILE), strict=True):
        if given is not None and not kind.accepts(given.type):
            raise wrong_kind(name, kind, given)
    present = [given for given in buffers.values() if given is not None]
    fields = {"gm_workspace": present, "used_cores": used_cores, "mode": mode, "core_type": core_type}
    build(SyncAllOp, {**fields, "attrs": attrs, "loc": loc})


@checked
def spmd_launch(
    kernel: Function | str | Sequence[Function | str],
    *args: Operand,
    core_num: int,
    sync_start: bool | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Run a kernel, or a (cube, vector) pair of them, on `core_num` blocks. An extension.

    With `sync_start=True` all blocks start together, as a hard barrier needs.
    """
    if core_num <= 0:
        raise wrong_value("core_num", "a positive number of blocks", core_num)
    kernels = [kernel] if isinstance(kernel, Function | str) else kernel
    if len(kernels) != 2 and kernels is kernel:
        raise wrong_value("kernel", "one kernel, or a (cube, vector) pair", kernel)
    names = [each.name if isinstance(each, Function) else each for each in kernels]
    fields = {
        "callee": names if len(names) == 2 else names[0],
        "args": _launched(kernels[0], args),
        "core_num": core_num,
        "sync_start": sync_start,
    }
    build(SpmdLaunchOp, {**fields, "attrs": attrs, "loc": loc})


def _launched(kernel: Function | str, args: Sequence[Operand]) -> list[Operand]:
    """Numbers take the parameters' types. A launch may leave out the last, so nothing is counted."""
    types = kernel.type.inputs.data if isinstance(kernel, Function) else ()
    return [
        each if isinstance(each, Value) or i >= len(types) else Value(of_type(f"args[{i}]", each, types[i]))
        for i, each in enumerate(args)
    ]


@checked
def parallel_for(
    start: Value | int,
    stop: Value | int,
    *,
    step: Value | int = 1,
    parallel_stride_pattern: bool | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Loop:
    """A loop over `range(start, stop, step)` whose iterations the launch's blocks share. An extension.

    Each block takes a contiguous chunk or, with `parallel_stride_pattern=True`, every n-th iteration.
    """
    lower, upper, stride = map(Value, loop_bounds(start, stop, step, INDEX))
    fields = {"lower_bound": lower, "upper_bound": upper, "step": stride, "attrs": attrs, "loc": loc}
    return Loop(
        build(
            ParallelForOp,
            {**fields, "parallel_stride_pattern": parallel_stride_pattern},
            [region_of([INDEX])],
        )
    )
