"""What each op that moves or computes data does. It arrives as its fields, with values for operands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ptodialect.fuzz.runnable.evaluator.formulas import COMPARISONS, ONE, THREE, TWO, Formula, apply
from ptodialect.fuzz.runnable.evaluator.memory import Grid
from ptodialect.fuzz.runnable.evaluator.numbers import (
    ELEMENTS,
    OPEN,
    Loose,
    Number,
    any_loose,
    convert,
    product,
    settle,
    total,
)
from ptodialect.ir.enums import AtomicType, BLayout, CompactMode, ReluPreMode, SaturationMode, Space
from ptodialect.ir.target import Arch

Meaning = Callable[[Any], Any]
MEANINGS: dict[str, Meaning] = {}


def means(*names: str) -> Callable[[Meaning], Meaning]:
    def declare(meaning: Meaning) -> Meaning:
        MEANINGS.update({f"pto.{name}": meaning for name in names})
        return meaning

    return declare


def _element_of(operand: Any, like: Grid, i: int, j: int) -> Number:
    return operand.at(i, j) if isinstance(operand, Grid) else settle(like.element, operand)


def _elementwise(formula: Formula, op: Any) -> None:
    dst = op.dst
    dst.fill(lambda i, j: apply(formula, dst.element, *(_element_of(x, dst, i, j) for x in op.sources)))


def _along_rows(formula: Formula, op: Any) -> None:
    period = 32 // op.dst.element.size if op.src1.type.blayout is BLayout.ROW_MAJOR else 1
    op.dst.fill(lambda i, j: apply(formula, op.dst.element, op.src0.at(i, j), op.src1.at(i, j % period)))


def _down_columns(formula: Formula, op: Any) -> None:
    op.dst.fill(lambda i, j: apply(formula, op.dst.element, op.src0.at(i, j), op.src1.at(0, j)))


def _partial(formula: Formula, op: Any) -> None:
    def element(i: int, j: int) -> Number:
        defined = [source.at(i, j) for source in (op.src0, op.src1) if source.covers(i, j)]
        return apply(formula, op.dst.element, *defined) if len(defined) == 2 else [*defined, OPEN][0]

    op.dst.fill(element)


def _partial_position(beats: Callable[[Any, Any], bool], op: Any) -> None:
    def kept(first: Grid, second: Grid, i: int, j: int) -> Number:
        if not (op.src0.covers(i, j) and op.src1.covers(i, j)):
            return (first if op.src0.covers(i, j) else second).at(i, j)
        a, b = op.src0.at(i, j), op.src1.at(i, j)
        return OPEN if _unordered([a, b]) else (first if beats(a, b) else second).at(i, j)

    op.dst_idx.fill(partial(kept, op.src0_idx, op.src1_idx))
    op.dst.fill(partial(kept, op.src0, op.src1))


def _unordered(line: list[Number]) -> bool:
    return any_loose(line) or any(x != x for x in line)


def _position(choose: Callable[..., Any], line: list[Number]) -> Number:
    return OPEN if _unordered(line) else line.index(choose(line))


_REDUCTIONS: dict[str, Formula] = {
    "sum": total,
    "prod": product,
    "max": lambda element, line: apply(TWO["max"], element, *line),
    "min": lambda element, line: apply(TWO["min"], element, *line),
    "argmax": lambda _, line: _position(max, line),
    "argmin": lambda _, line: _position(min, line),
}


def _reduce_rows(reduction: Formula, op: Any) -> None:
    op.dst.fill(lambda i, _: reduction(op.dst.element, op.src.row(i)))


def _reduce_columns(reduction: Formula, op: Any) -> None:
    op.dst.fill(lambda _, j: reduction(op.dst.element, op.src.column(j)))


def _family(name: str, meaning: Callable[[Any, Any], None], formulas: dict[str, Any], only: str = "") -> None:
    for stem in only.split() or formulas:
        means(name.format(stem))(partial(meaning, formulas[stem]))


_ARITHMETIC = "add sub mul div max min"
_WITH_SCALAR = f"{_ARITHMETIC} fmod rem pow and or xor shl shr"
_family("t{}", _elementwise, ONE)
_family("t{}", _elementwise, TWO, f"{_WITH_SCALAR} prelu addrelu")
_family("t{}s", _elementwise, TWO, _WITH_SCALAR)
_family("t{}c", _elementwise, THREE)
_family("t{}sc", _elementwise, THREE)
_family("trowexpand{}", _along_rows, TWO, f"{_ARITHMETIC} expdif")
_family("tcolexpand{}", _down_columns, TWO, f"{_ARITHMETIC} expdif")
_family("tpart{}", _partial, TWO, "add mul max min")
_family("tpartarg{}", _partial_position, {"max": COMPARISONS["ge"], "min": COMPARISONS["le"]})
_family("trow{}", _reduce_rows, _REDUCTIONS)
_family("tcol{}", _reduce_columns, _REDUCTIONS)
means("tlrelu")(partial(_elementwise, TWO["prelu"]))
means("texpands")(partial(_elementwise, lambda _, scalar: scalar))
means("trowexpand")(lambda op: op.dst.fill(lambda i, _: op.src.at(i, 0)))
means("tcolexpand")(lambda op: op.dst.fill(lambda _, j: op.src.at(0, j)))
means("ttrans")(lambda op: op.dst.fill(lambda i, j: op.src.at(j, i)))
means("tgetval")(lambda op: op.src.flat(op.offset))
means("load_scalar")(lambda op: op.ptr.read(op.offset))


@means("store_scalar")
def _store_scalar(op: Any) -> None:
    op.ptr.write(op.offset, op.value)


@means("tsetval")
def _set_value(op: Any) -> None:
    op.dst.memory.write(op.dst.start + op.offset * op.dst.element.size, op.dst.element, op.val)


@means("trems")
def _remainder_by_scalar(op: Any) -> None:
    """A2/A3 takes integers through f32, in place, which keeps only 24 bits."""
    if op.arch is Arch.A3 and op.dst.element is ELEMENTS["i32"]:

        def kept(x: Number) -> Number:
            return x if not isinstance(x, Loose) and abs(x) <= 2**24 else OPEN

        op.src.fill(lambda i, j: kept(op.src.at(i, j)))
        op.sources[1] = kept(op.scalar)
    _elementwise(TWO["rem"], op)


@means("taxpy")
def _axpy(op: Any) -> None:
    def formula(element: Any, x: float, y: float) -> Number:
        return total(element, (x * op.scalar, y))

    op.dst.fill(lambda i, j: apply(formula, op.dst.element, op.src.at(i, j), op.dst.at(i, j)))


@means("tcvt")
def _convert(op: Any) -> None:
    dequantises = (op.src.element, op.dst.element) == (ELEMENTS["i32"], ELEMENTS["f16"])
    mode = "RINT" if dequantises else op.rmode.name
    how = (op.src.element, op.dst.element, mode, op.sat_mode is SaturationMode.ON)
    op.dst.fill(lambda i, j: convert(op.src.at(i, j), *how))


@means("tcmp", "tcmps")
def _compare(op: Any) -> None:
    left, right = op.sources
    holds = COMPARISONS[op.cmp_mode.name.lower()]

    def byte(i: int, j: int) -> Number:
        columns = range(8 * j, min(8 * j + 8, left.cols))
        pairs = [(left.at(i, k), _element_of(right, left, i, k)) for k in columns]
        return OPEN if any(map(any_loose, pairs)) else sum(holds(*pair) << k for k, pair in enumerate(pairs))

    op.dst.fill(byte)


@means("tsel", "tsels")
def _select(op: Any) -> None:
    mask, chosen, otherwise = op.sources

    def element(i: int, j: int) -> Number:
        if isinstance(byte := mask.at(i, j // 8), Loose):
            return OPEN
        return _element_of(chosen if byte >> j % 8 & 1 else otherwise, op.dst, i, j)

    op.dst.fill(element)


@means("tci")
def _count(op: Any) -> None:
    top = -op.s if op.arch is Arch.A3 else op.s
    op.dst.fill(lambda _, j: op.dst.element.fit(top - j if op.descending else op.s + j))


@means("ttri")
def _triangle(op: Any) -> None:
    op.dst.fill(lambda i, j: int(j >= i + op.diagonal if op.upper_or_lower else j <= i + op.diagonal))


@means("tfillpad")
def _pad(op: Any) -> None:
    rows = op.dst.window(0, 0, max(op.dst.rows, op.src.rows), op.dst.type.shape[1])
    rows.fill(lambda i, j: op.src.at(i, j) if op.src.covers(i, j) else op.dst.padding)


@means("tconcat")
def _concatenate(op: Any) -> None:
    seam = op.src0.cols
    op.dst.fill(lambda i, j: op.src0.at(i, j) if j < seam else op.src1.at(i, j - seam))


@means("tinterleave")
def _interleave(op: Any) -> None:
    def merged(i: int, j: int) -> Number:
        return (op.src0, op.src1)[j % 2].at(i, j // 2)

    op.dst0.fill(merged)
    op.dst1.fill(lambda i, j: merged(i, op.dst0.cols + j))


@means("tdeinterleave")
def _deinterleave(op: Any) -> None:
    def every_other(first: int, i: int, j: int) -> Number:
        which, column = divmod(2 * j + first, op.srcs[0].cols)
        return op.srcs[which].at(i, column)

    for first, dst in enumerate(op.dsts):
        dst.fill(partial(every_other, first))


@means("assert")
def _assert(op: Any) -> None:
    if not op.condition:
        raise AssertionError(op.message)


def _period_and_phase(op: Any) -> tuple[int, int]:
    """A pattern's digits stand for four elements, the last digit for the first."""
    digits = op.mask_pattern.name[:0:-1]
    return 4 // digits.count("1"), digits.index("1")


@means("tgather")
def _gather(op: Any) -> None:
    if op.indices is not None:
        op.dst.fill(lambda i, j: op.src.flat(op.indices.at(i, j)))
        return
    period, phase = _period_and_phase(op)
    if op.axis == "row":
        op.dst.fill(lambda i, j: op.src.at(i, j * period + phase))
    else:
        op.dst.fill(lambda i, j: op.src.at(i * period + phase, j))


@means("tscatter")
def _scatter(op: Any) -> None:
    period, phase = _period_and_phase(op)
    if op.axis == "row":
        op.dst.fill(lambda i, j: op.src.at(i, j // period) if j % period == phase else 0)
    else:
        op.dst.fill(lambda i, j: op.src.at(i // period, j) if i % period == phase else 0)


def _moved(op: Any, i: int, j: int) -> Number:
    """An element on its way out of an accumulator may be rectified and narrowed."""
    value = op.src.at(i, j)
    if getattr(op, "relu_pre_mode", None) is ReluPreMode.NORMAL_RELU:
        value = apply(ONE["relu"], op.src.element, value)
    if op.src.element is op.dst.element:
        return value
    if isinstance(value, Loose) and value.slack < abs(value.value) + 1:
        return settle(op.dst.element, value.value, value.slack + 2 * op.dst.element.ulp(value.value))
    return convert(value, op.src.element, op.dst.element)


@means("tload")
def _load(op: Any) -> None:
    op.dst.copy(op.src)
    for i, j in op.dst.block_ends():
        op.dst.put(i, j, op.dst.padding if op.dst.type.space is Space.VEC else 0)


@means("tmov")
def _move(op: Any) -> None:
    if op.src.type.space is Space.MAT:
        _out_of_mat(op.src, op.dst)
        return
    _copy(op)
    for i, j in op.dst.block_ends():
        op.dst.put(i, j, OPEN)  # Some routes copy whole blocks.


def _out_of_mat(src: Grid, dst: Grid) -> None:
    compact = dst.type is not None and dst.type.compact is CompactMode.NORMAL
    (dst.as_moved() if compact else dst.whole()).copy(src)


@means("comm.tget", "comm.tget_async", "comm.tput_async")
def _copy(op: Any) -> None:
    if op.src.memory is op.dst.memory or (op.src.type and op.src.type.space is Space.ACC):
        op.dst.fill(partial(_moved, op))
    else:
        op.dst.copy(op.src)


@means("tstore", "comm.tput")
def _store(op: Any) -> None:
    op.src = op.src.as_moved()
    if op.atomic_type is AtomicType.NONE:
        _copy(op)
    else:
        op.dst.fill(lambda i, j: apply(TWO["add"], op.dst.element, op.dst.at(i, j), _moved(op, i, j)))


@means("textract")
def _extract(op: Any) -> None:
    if op.src.type.space is Space.MAT:
        _out_of_mat(op.src.window(op.index_row, op.index_col, *op.dst.type.shape), op.dst)
        return
    op.dst.fill(lambda i, j: _moved(op, op.index_row + i, op.index_col + j))


@means("tinsert")
def _insert(op: Any) -> None:
    op.dst.window(op.index_row, op.index_col, op.src.rows, op.src.cols).fill(partial(_moved, op))


def _multiply(left: Grid, right: Grid, dst: Grid, start: Callable[[int, int], list[Number]]) -> None:
    m, k, n = left.rows, left.cols, right.cols
    left, right, dst = left.packed(m, k), right.packed(k, n), dst.packed(m, n)
    rows, columns = [left.row(i) for i in range(left.rows)], [right.column(j) for j in range(right.cols)]

    def element(i: int, j: int) -> Number:
        if any_loose(rows[i]) or any_loose(columns[j]):
            return OPEN
        terms = [a * b for a, b in zip(rows[i], columns[j], strict=True)]
        before = start(i, j)
        carried = sum(x.slack for x in before if isinstance(x, Loose))
        found = total(dst.element, terms + [x.value if isinstance(x, Loose) else x for x in before])
        value, slack = found if isinstance(found, Loose) else (found, 0)
        return Loose(value, slack + 2 * carried) if carried else found

    dst.fill(element)


means("tmatmul", "tgemv")(lambda op: _multiply(op.lhs, op.rhs, op.dst, lambda i, j: []))
means("tmatmul.acc", "tgemv.acc")(
    lambda op: _multiply(
        op.lhs, op.rhs, op.dst, lambda i, j: [op.dst.packed(op.lhs.rows, op.rhs.cols).at(i, j)]
    )
)
means("tmatmul.bias", "tgemv.bias")(lambda op: _multiply(op.a, op.b, op.dst, lambda _, j: [op.bias.at(0, j)]))


@means("comm.tbroadcast")
def _broadcast(op: Any) -> None:
    for member in op.group:
        member.fill(op.src.at)


@means("comm.tscatter")
def _deal(op: Any) -> None:
    for rank, member in enumerate(op.group):
        member.fill(op.src.window(rank * member.rows, 0, member.rows, member.cols).at)


@means("comm.tgather")
def _stack(op: Any) -> None:
    for rank, member in enumerate(op.group):
        op.dst.window(rank * member.rows, 0, member.rows, member.cols).fill(member.at)


@means("comm.treduce")
def _combine(op: Any) -> None:
    reduction = _REDUCTIONS[op.reduce_op.name.lower()]
    op.dst.fill(lambda i, j: reduction(op.dst.element, [member.at(i, j) for member in op.group]))
