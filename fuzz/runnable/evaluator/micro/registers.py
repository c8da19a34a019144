"""Vector registers and virtual vectors. Each is a list of its lanes, and so is a mask."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ptodialect.fuzz.runnable.evaluator.formulas import (
    COMPARISONS,
    ONE,
    TWO,
    Formula,
    apply,
    largest,
    smallest,
)
from ptodialect.fuzz.runnable.evaluator.memory import Pointer, element_of
from ptodialect.fuzz.runnable.evaluator.micro.meanings import means
from ptodialect.fuzz.runnable.evaluator.numbers import (
    ELEMENTS,
    OPEN,
    Element,
    Loose,
    Number,
    any_loose,
    convert,
    nearly,
    total,
)

Lanes = list[Number]
LANEWISE: dict[str, Formula] = {
    **{name: ONE[name] for name in ("neg", "not", "abs", "relu", "exp", "sqrt")},
    **{name: TWO[name] for name in ("add", "sub", "mul", "div", "max", "min", "and", "or", "xor")},
    **{f"{name}s": TWO[name] for name in ("add", "mul", "max", "min", "shl", "shr")},
    "ln": ONE["log"],
    **dict.fromkeys(("lrelu", "prelu"), lambda _, x, slope: x if x >= 0 else x * slope),
}
"""By the op's name without its `v`."""
_ROUNDINGS = {"R": "RINT", "A": "ROUND", "F": "FLOOR", "C": "CEIL", "Z": "TRUNC"}


def _both(name: str) -> tuple[str, str]:
    return name, f"vmi.{name}"


def _element(op: Any) -> Element:
    """In a virtual vector, a signless integer is unsigned."""
    type = op.types[0]
    name = str(type.element)
    return ELEMENTS[f"u{name}" if name.startswith("i") and type.name.startswith("pto.vmi.") else name]


def _read(op: Any, index: int) -> Number:
    value = op.source.read(index)
    return _element(op).fit(value) if isinstance(value, int) else value


def _pick(flag: Number, active: Number, inactive: Number) -> Number:
    return OPEN if isinstance(flag, Loose) else active if flag else inactive


def _rows(operands: Sequence[Any]) -> list[tuple[Number, ...]]:
    """The operands of each lane. A scalar goes to every one."""
    count = len(operands[0])
    return list(zip(*(each if isinstance(each, list) else [each] * count for each in operands), strict=True))


def _lanewise(formula: Formula, op: Any) -> Lanes:
    """The manual and ptoas disagree on what an inactive lane holds."""
    element, operands = _element(op), op.operands if op.mask else [*op.operands, True]
    return [_pick(flag, apply(formula, element, *row), OPEN) for *row, flag in _rows(operands)]


for _name, _formula in LANEWISE.items():
    means(*_both(f"v{_name}"))(partial(_lanewise, _formula))
# For a virtual vector the manual multiplies in every lane, so a slope that is not finite gives NaN.
means("vmi.vlrelu", "vmi.vprelu")(partial(_lanewise, lambda _, x, slope: max(x, 0) + slope * min(x, 0)))


def fused(element: Element, a: Number, b: Number, c: Number) -> Number:
    return nearly(element, a * b + c, 1)


@means("vmula")
def _multiply_add(op: Any) -> Lanes:
    return [_pick(flag, apply(fused, _element(op), a, b, acc), acc) for acc, a, b, flag in _rows(op.operands)]


@means(*_both("vcmp"), *_both("vcmps"))
def _compare(op: Any) -> Lanes:
    test = COMPARISONS[getattr(op, "cmp_mode", None) or op.cmp]
    return [
        _pick(flag, OPEN if any_loose(pair) else test(*pair), False) for *pair, flag in _rows(op.operands)
    ]


def _of_flags(combine: Callable[..., Any], op: Any) -> Lanes:
    return [OPEN if any_loose(row) else combine(*row) for row in _rows(op.operands)]


for _name, _combine in (("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)):
    means(f"vmi.mask_{_name}")(partial(_of_flags, _combine))
    means(f"p{_name}")(partial(_of_flags, lambda a, b, active, combine=_combine: active and combine(a, b)))
means("vmi.mask_not")(partial(_of_flags, operator.not_))
means("pnot")(partial(_of_flags, lambda a, active: active and not a))
means("vsel")(lambda op: list(map(_pick, op.mask, op.src0, op.src1)))
means("vmi.vsel")(lambda op: list(map(_pick, op.mask, op.true_value, op.false_value)))
means("vmi.create_mask")(lambda op: [lane < op.active_lanes for lane in range(op.types[0].lanes)])


def _first_lanes(lanes: int, op: Any) -> tuple[Lanes, int]:
    return [lane < op.scalar for lane in range(lanes)], max(op.scalar - lanes, 0)


for _bits in (8, 16, 32):
    means(f"plt_b{_bits}")(partial(_first_lanes, 2048 // _bits))


@means("vbr", "vdup", "vmi.vbrc")
def _broadcast(op: Any) -> Lanes:
    value = op.operands[0]
    lanes = [value[0] if isinstance(value, list) else value] * op.types[0].lanes
    return [_pick(flag, x, 0) for flag, x in zip(op.mask, lanes, strict=True)] if op.operands[1:] else lanes


@means(*_both("vci"))
def _count(op: Any) -> Lanes:
    step = -1 if op.order == "DESC" else 1
    return [_element(op).fit(op.operands[0] + step * lane) for lane in range(op.types[0].lanes)]


@means(*_both("vintlv"))
def _interleave(op: Any) -> tuple[Lanes, Lanes]:
    both = [x for pair in zip(op.lhs, op.rhs, strict=True) for x in pair]
    return both[: len(op.lhs)], both[len(op.lhs) :]


means(*_both("vdintlv"))(lambda op: ((op.lhs + op.rhs)[::2], (op.lhs + op.rhs)[1::2]))


def _reduce(combine: Formula, op: Any) -> Lanes:
    """Lane 0 holds the result, and the others are not used."""
    values, mask = op.operands
    active = [x for x, flag in zip(values, mask, strict=True) if flag]
    is_known = active and not any_loose(mask) and not any_loose(active)
    return [combine(_element(op), *active) if is_known else OPEN] + [OPEN] * (op.types[0].lanes - 1)


means(*_both("vcadd"))(partial(_reduce, lambda element, *terms: total(element, terms)))
means(*_both("vcmax"))(partial(_reduce, largest))
means(*_both("vcmin"))(partial(_reduce, smallest))


@means("vcvt")
def _convert(op: Any) -> Lanes:
    source, target, mode = element_of(op.operand_types[0].element), _element(op), _ROUNDINGS[op.rnd]
    converted = (convert(x, source, target, mode, saturate=op.sat == "SAT") for x in op.input)
    return [_pick(flag, x, OPEN) for flag, x in zip(op.mask, converted, strict=True)]


def _store_lane(pointer: Pointer, index: int, value: Number, flag: Number) -> None:
    if flag:
        pointer.write(index, _pick(flag, value, None))


@means("vlds", "vmi.vload")
def _load(op: Any) -> Lanes:
    step = 0 if getattr(op, "dist", None) else 1  # The only distribution that is used broadcasts.
    return [_read(op, op.offset + step * lane) for lane in range(op.types[0].lanes)]


@means("vsts", "vmi.vstore")
def _store(op: Any) -> None:
    values = op.values[0] if hasattr(op, "values") else op.value
    for lane, (value, flag) in enumerate(zip(values, op.mask, strict=True)):
        _store_lane(op.destination, op.offset + lane, value, flag)


@means("vgather2", "vmi.vgather")
def _gather(op: Any) -> Lanes:
    return [_pick(flag, _read(op, at), 0) for at, flag in zip(op.offsets, op.mask, strict=True)]


@means(*_both("vscatter"))
def _scatter(op: Any) -> None:
    for at, value, flag in zip(op.offsets, op.value, op.mask, strict=True):
        _store_lane(op.destination, at, value, flag)


@means("vsldb")
def _load_blocks(op: Any) -> Lanes:
    width = op.types[0].lanes // 8
    starts = (width * (op.repeat_stride + block * op.block_stride) for block in range(8))
    return [op.source.read(start + lane) for start in starts for lane in range(width)]
