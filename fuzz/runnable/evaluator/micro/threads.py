"""Scalar ops, and SIMT threads. A thread runs by itself until it meets an op that involves the others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from xdsl.ir import Operation

from ptodialect.fuzz.runnable.evaluator.formulas import ONE, TWO, Formula, apply, largest, smallest
from ptodialect.fuzz.runnable.evaluator.memory import element_of
from ptodialect.fuzz.runnable.evaluator.micro.meanings import means
from ptodialect.fuzz.runnable.evaluator.micro.registers import fused
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, OPEN, ROUNDINGS, Number, any_loose, convert

_WARP = 32
_ROUNDINGS = {"r": "RINT", "a": "ROUND", "f": "FLOOR", "c": "CEIL", "z": "TRUNC"}


def _whole(mode: str) -> Formula:
    return lambda _, x: math.copysign(ROUNDINGS[mode](x), x) if math.isfinite(x) else x


SCALARS: dict[str, Formula] = {
    "absf": ONE["abs"],
    "sqrt": ONE["sqrt"],
    "exp": ONE["exp"],
    "log": ONE["log"],
    **{name: _whole(name.upper()) for name in ("floor", "ceil", "rint", "round")},
    "fmin": smallest,
    "fmax": largest,
    "fma": fused,
}


def _scalar(formula: Formula, op: Any) -> Number:
    return apply(formula, element_of(op.types[0]), *op.operands)


for _name, _formula in SCALARS.items():
    means(_name)(partial(_scalar, _formula))


@means("mulhi")
def _high_half(op: Any) -> Number:
    read = ELEMENTS["i32" if op.signedness == "signed" else "ui32"].fit
    return _scalar(lambda _, a, b: read(a) * read(b) >> 32, op)


@means("convert")
def _convert(op: Any) -> Number:
    source, target = map(element_of, (op.operand_types[0], op.types[0]))
    return convert(op.src, source, target, _ROUNDINGS[op.rounding], saturate=op.saturation == "sat")


means("load", "ldg")(lambda op: op.ptr.read(op.offset))
means("store", "stg")(lambda op: op.ptr.write(op.offset, op.value))
means("get_tid_x")(lambda op: op.core.thread)
means("get_laneid")(lambda op: op.core.thread % _WARP)


def _atomic(formula: Formula, op: Any) -> Number:
    """What it gives depends on the order of the threads."""
    op.ptr.write(0, apply(formula, op.ptr.element, op.ptr.read(0), op.value))
    return OPEN


for _name in ("add", "max", "min", "and", "or", "xor"):
    means(f"atomic_{_name}")(partial(_atomic, TWO[_name]))

Collective = Callable[[dict[int, Sequence[Number]], int], Number]
"""A lane's result, from the operands of each lane of its warp that takes part."""


def _shuffle(source: Callable[[int, int], int]) -> Collective:
    def result(warp: dict[int, Sequence[Number]], lane: int) -> Number:
        other = source(lane, warp[lane][1])
        return warp.get(other if 0 <= other < _WARP else lane, [OPEN])[0]

    return result


def _over_warp(combine: Callable[[dict[int, Number]], Number]) -> Collective:
    def result(warp: dict[int, Sequence[Number]], lane: int) -> Number:
        values = {number: operands[0] for number, operands in warp.items()}
        return OPEN if any_loose(list(values.values())) else ELEMENTS["i32"].fit(combine(values))

    return result


COLLECTIVES: dict[str, Collective] = {
    "pto.shuffle_idx": _shuffle(lambda _, index: index % _WARP),
    "pto.shuffle_up": _shuffle(lambda lane, offset: lane - offset),
    "pto.shuffle_down": _shuffle(lambda lane, offset: lane + offset),
    "pto.shuffle_bfly": _shuffle(lambda lane, mask: lane ^ mask),
    "pto.vote_any": _over_warp(lambda flags: any(flags.values())),
    "pto.vote_all": _over_warp(lambda flags: all(flags.values())),
    "pto.vote_ballot": _over_warp(lambda flags: sum(flag << lane for lane, flag in flags.items())),
    "pto.redux_add": _over_warp(lambda values: sum(values.values())),
    "pto.redux_max": _over_warp(lambda values: max(values.values())),
    "pto.redux_min": _over_warp(lambda values: min(values.values())),
    "pto.syncthreads": lambda warp, lane: None,
}


def run_threads(body: Operation, threads: Sequence[tuple[dict[Any, Any], Iterator[Any]]]) -> None:
    """Each thread is its values and its run, which stops at each collective. None of those is in a loop."""
    order = {op: number for number, op in enumerate(body.walk())}
    waiting = [next(run, None) for _, run in threads]
    while any(waiting):
        op = min(filter(None, waiting), key=order.__getitem__)
        due = [number for number, at in enumerate(waiting) if at is op]
        warps: dict[int, dict[int, Sequence[Number]]] = {}
        for number in due:
            warp, lane = divmod(number, _WARP)
            warps.setdefault(warp, {})[lane] = [threads[number][0][value] for value in op.operands]
        for number in due:
            (values, run), (warp, lane) = threads[number], divmod(number, _WARP)
            values.update(dict.fromkeys(op.results, COLLECTIVES[op.name](warps[warp], lane)))
            waiting[number] = next(run, None)
