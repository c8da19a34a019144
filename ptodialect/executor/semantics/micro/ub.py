"""Vector instructions on the unified buffer itself, and the two that sort."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.configuration import COUNT_MODE, bits_at, configuration_of
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.registry import semantics
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.ub import BLOCKS_PER_REPEAT, PAIR_BYTES, SORT_RUN
from ptodialect.standard.integers import wrapped

_Strides = tuple[tuple[int, int], ...]


@semantics("pto.ub.set_mask", role="control")
def set_mask(core: CoreState, mask0: int, mask1: int) -> None:
    configuration_of(core).mask = (mask0, mask1)


def _active(core: CoreState, dst: Pointer, repeat: int) -> Array:
    """For each repeat, which of its lanes run."""
    registers, lanes = configuration_of(core), BLOCKS_PER_REPEAT * BLOCK_BYTES // dst.dtype.itemsize
    if bits_at(registers.ctrl, COUNT_MODE):
        count = registers.mask[0]
        if not 0 <= count <= dst.buffer.array.size * lanes:
            raise invalid(f"in count mode the mask is a number of elements, and this one is {count}")
        return (np.arange(count + -count % lanes) < count).reshape(-1, lanes)
    flags = np.unpackbits(np.array(registers.mask, np.int64).view(np.uint8), bitorder="little")
    return np.broadcast_to(flags[:lanes].view(bool), (repeat, lanes))


def _run(
    core: CoreState,
    pointers: tuple[Pointer, ...],
    strides: _Strides,
    repeat: int,
    compute: Callable[..., Any],
) -> None:
    """`pointers` are the destination and then the sources. A repeat sees what those before it wrote."""
    size = pointers[0].dtype.itemsize
    repeats, lanes = np.nonzero(_active(core, pointers[0], repeat))
    blocks, within = np.divmod(lanes, BLOCK_BYTES // size)
    places = [(repeats * across + blocks * along) // size + within for along, across in strides]
    typed = [pointer.cast(pointers[0].dtype) for pointer in pointers]
    turns = (
        np.split(np.arange(lanes.size), np.flatnonzero(np.diff(repeats)) + 1)
        if _feeds_itself(typed, places, repeats)
        else [...]
    )
    for turn in turns:
        sources = [pointer.take(at[turn]) for pointer, at in zip(typed[1:], places[1:], strict=True)]
        typed[0].put(places[0][turn], compute(*sources))
    for pointer, same, at in zip(pointers, typed, places, strict=True):
        pointer.touched = same.scattered(at)


def _feeds_itself(pointers: list[Pointer], places: list[Array], repeats: Array) -> bool:
    """Whether a repeat may read what an earlier one wrote."""
    if not repeats.size or repeats[0] == repeats[-1]:
        return False
    written, *read = (at + p.offset // p.dtype.itemsize for p, at in zip(pointers, places, strict=True))
    meeting = [at for at in read if at.min() <= written.max() and written.min() <= at.max()]
    return any(not np.array_equal(at, written) or np.unique(at).size < at.size for at in meeting)


def _relu(values: Array) -> Array:
    return np.where(values < 0, values.dtype.type(0), values)


def _on_bits(ufunc: np.ufunc) -> Callable[..., Array]:
    return lambda *values: ufunc(*map(bits, values)).view(values[0].dtype)


_OPERATIONS: dict[str, Callable[..., Array]] = {
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "not": _on_bits(np.invert),
    "relu": _relu,
    "sqrt": np.sqrt,
    "rsqrt": lambda values: (1 / np.sqrt(values.astype(np.float32))).astype(values.dtype),
    "add": np.add,
    "addrelu": lambda left, right: _relu(left + right),
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "and": _on_bits(np.bitwise_and),
    "or": _on_bits(np.bitwise_or),
    "shl": _on_bits(np.left_shift),
    "shr": _on_bits(np.right_shift),
    "dup": lambda scalar: scalar,
}
_OF_FLOATS = ("exp", "ln", "sqrt", "rsqrt", "div")
_SOURCES = ("dst", "src", "src0", "src1")


def _operation(op: Any) -> str:
    name: str = op.name.removeprefix("pto.ub.v")
    return name if name in _OPERATIONS else name.removesuffix("s")


def _no_such_form(op: Any) -> str | None:
    element = element_name(op.dst.type)
    integers = () if _operation(op) in _OF_FLOATS else ("i16", "i32", "si16", "si32", "ui16", "ui32")
    return None if element in ("f16", "f32", *integers) else f"A2/A3 has no such instruction for {element}"


_REPEATED = {
    "operation": _operation,
    "pointers": lambda op: tuple(getattr(op, key) for key in _SOURCES if hasattr(op, key)),
    "strides": lambda op: tuple(op.strides(key) for key in _SOURCES if hasattr(op, key)),
    "scalar": lambda op: getattr(op, "shift_dist", None) or getattr(op, "scalar", None),
}


@semantics(
    *(f"pto.ub.v{name}" for name in _OPERATIONS if name != "shr"),
    *(f"pto.ub.v{name}s" for name in ("add", "mul", "max", "min")),
    given=_REPEATED,
    refuse=_no_such_form,
)
@semantics(
    "pto.ub.vshr",
    given=_REPEATED,
    refuse=_no_such_form,
    note="Shifts in zeros whatever the type, since ptoas picks the unsigned instruction.",
)
def elementwise(
    core: CoreState,
    operation: str,
    pointers: tuple[Pointer, ...],
    strides: _Strides,
    repeat: int,
    scalar: int | None,
) -> None:
    dtype, compute = pointers[0].dtype, _OPERATIONS[operation]
    last = [] if scalar is None else [np.array([scalar], np.int64).astype(f"u{dtype.itemsize}").view(dtype)]
    _run(core, pointers, strides, repeat, lambda *sources: compute(*sources, *last))


@semantics("pto.vbitsort", selects=True, note="Of equal scores, the earlier comes first.")
def vbitsort(destination: Pointer, source: Pointer, indices: Pointer, repeat_times: int) -> None:
    count = repeat_times * SORT_RUN
    scores = source.elements(count).reshape(-1, SORT_RUN)
    pairs = indices.bytes(4 * count).view(np.uint32).reshape(scores.shape).astype(np.uint64) << 32 | bits(
        scores
    )
    order = np.argsort(-scores.astype(np.float64), kind="stable")
    destination.bytes(PAIR_BYTES * count).view(np.uint64)[...] = np.take_along_axis(pairs, order, 1).ravel()


@semantics(
    "pto.vmrgsort4",
    selects=True,
    given={"sources": lambda op: tuple(op.operands[1:5]), "lengths": lambda op: op.lengths()},
    note="Of equal scores, the one from the earlier list comes first.",
)
def vmrgsort4(
    core: CoreState, destination: Pointer, sources: tuple[Pointer, ...], lengths: tuple[int, ...], config: int
) -> None:
    repeats, stops_early = bits_at(config, 0, 8), bits_at(config, 12)
    stride, ends = sum(lengths) * PAIR_BYTES, np.cumsum(lengths)
    if not (repeats and stride):
        return
    lists = [
        source.bytes(n * PAIR_BYTES, (repeats, stride))
        for source, n in zip(sources, lengths, strict=True)
        if n
    ]
    # A merge looks only at the head of each list, so a score out of order waits for the least before it.
    step = PAIR_BYTES // destination.dtype.itemsize
    keys = [-np.minimum.accumulate(each.view(destination.dtype)[:, ::step], axis=1) for each in lists]
    order = np.concatenate(keys, axis=1).argsort(kind="stable")
    if stops_early:
        if repeats > 1:
            raise invalid("a merge that stops when a list is exhausted cannot be repeated")
        order = order[:, : order[0].argsort()[ends[np.flatnonzero(lengths)] - 1].min() + 1]
        taken = np.bincount(np.searchsorted(ends, order[0], side="right"), minlength=len(lengths))
    configuration_of(core).merged = tuple(taken.tolist()) if stops_early else (0,) * len(lengths)
    merged = np.take_along_axis(np.concatenate(lists, axis=1).view(np.uint64), order, axis=1)
    destination.bytes(merged.shape[1] * PAIR_BYTES, (repeats, stride)).view(np.uint64)[...] = merged


@semantics("pto.get_vms4_sr", role="control", note="Zeros, unless the merge stopped at an exhausted list.")
def get_vms4_sr(core: CoreState) -> tuple[int, ...]:
    return tuple(wrapped(count, 16) for count in configuration_of(core).merged)
