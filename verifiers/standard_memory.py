"""What MLIR 19 demands of the `memref` and `tensor` ops that kernels use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    IndexType,
    IntAttr,
    IntegerAttr,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    StringAttr,
    TensorType,
    UnrankedMemRefType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation

from ptodialect.ir.standard.types import integers
from ptodialect.ir.wording import counted
from ptodialect.verifiers.standard import (
    Check,
    Symbols,
    Wrong,
    check_symbol,
    each,
    must_be,
    one_type,
    property_of,
    segments,
    types_of,
)

Size = int | None


class Layout(NamedTuple):
    """None stands for a number that is known only at run time."""

    offset: Size
    sizes: list[Size]
    strides: list[Size]


def _known(values: Sequence[int]) -> list[Size]:
    return [None if value == DYNAMIC_INDEX else value for value in values]


def _times(a: Size, b: Size) -> Size:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def _layout(type_: MemRefType[Attribute]) -> Layout | None:
    """None for an affine layout, which is not checked."""
    sizes, layout = _known(type_.get_shape()), type_.layout
    if isinstance(layout, StridedLayoutAttr):
        offset, *strides = (
            each.data if isinstance(each, IntAttr) else None for each in (layout.offset, *layout.strides)
        )
        return Layout(offset, sizes, strides)
    if not isinstance(layout, NoneAttr):
        return None
    strides = [1]
    for size in reversed(sizes):
        strides.append(_times(strides[-1], size or None))
    return Layout(0, sizes, strides[-2::-1] if sizes else [])


def _compatible(these: Sequence[Size], those: Sequence[Size]) -> bool:
    return len(these) == len(those) and all(
        a == b or None in (a, b) for a, b in zip(these, those, strict=True)
    )


def _memref(type_: Any, what: str, *, ranked: bool = True) -> Any:
    kind = MemRefType if ranked else MemRefType | UnrankedMemRefType
    must_be(isinstance(type_, kind), what, "a memref with a rank" if ranked else "a memref", type_)
    return type_


def _indices(types: Sequence[Attribute], count: int, what: str) -> None:
    if len(types) != count:
        raise Wrong(f"it needs {counted(count, what)}, but it has {len(types)}")
    for type_ in types:
        must_be(isinstance(type_, IndexType), f"each {what}", "index", type_)


def _same_contents(source: Any, target: Any) -> None:
    one_type([source.element_type, target.element_type], "the elements of both memrefs")
    if source.memory_space != target.memory_space:
        raise Wrong(f"{source} and {target} must be in one memory space")


def _allocation(op: Operation, _: Symbols) -> None:
    result = _memref(types_of(op, None, 1)[-1], "its result")
    sizes, symbols = segments(op, 2)
    _indices(sizes, result.get_shape().count(DYNAMIC_INDEX), "dynamic size")
    layout = result.layout
    count = layout.data.num_symbols if isinstance(layout, AffineMapAttr) else 0
    if isinstance(layout, StridedLayoutAttr):
        count = sum(isinstance(each, NoneAttr) for each in (layout.offset, *layout.strides))
    _indices(symbols, count, "layout symbol")
    if (alignment := op.properties.get("alignment")) is not None:
        is_right = isinstance(alignment, IntegerAttr) and alignment.type == i64 and alignment.value.data >= 0
        must_be(is_right, "'alignment'", "an i64 that is not negative", alignment)


def _access(op: Operation, value: Attribute, operands: Sequence[Attribute]) -> None:
    if not operands:
        raise Wrong("it needs a memref")
    memref = _memref(operands[0], "what it accesses")
    _indices(operands[1:], len(memref.shape), "subscript")
    must_be(value == memref.element_type, "the type of the value", memref.element_type, value)
    if (flag := op.properties.get("nontemporal")) is not None:
        must_be(isinstance(flag, IntegerAttr) and flag.type == i1, "'nontemporal'", "true or false", flag)


def _load(op: Operation, _: Symbols) -> None:
    *operands, result = types_of(op, None, 1)
    _access(op, result, operands)


def _store(op: Operation, _: Symbols) -> None:
    value, *operands = types_of(op, None, 0) or [IndexType()]
    _access(op, value, operands)


def _dealloc(op: Operation, _: Symbols) -> None:
    _memref(types_of(op, 1, 0)[0], "its operand", ranked=False)


def _query(operands: int) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        source, *others = types_of(op, operands, 1)
        _memref(source, "its operand", ranked=False)
        if operands > 1 and isinstance(source, MemRefType) and not source.shape.data:
            raise Wrong(f"{source} has no dimensions")
        _indices(others, operands, "other operand and result")

    return check


def _pair(op: Operation, operands: int, results: int) -> list[Any]:
    return [_memref(type_, "each side", ranked=False) for type_ in types_of(op, operands, results)]


def _copy(op: Operation, _: Symbols) -> None:
    source, target = _pair(op, 2, 0)
    one_type([source.element_type, target.element_type], "the elements of both memrefs")
    is_ranked = isinstance(source, MemRefType) and isinstance(target, MemRefType)
    if is_ranked and not _compatible(_known(source.get_shape()), _known(target.get_shape())):
        raise Wrong(f"{source} and {target} must have one shape")


def _cast(op: Operation, _: Symbols) -> None:
    source, target = _pair(op, 1, 1)
    _same_contents(source, target)
    ranked = [each for each in (source, target) if isinstance(each, MemRefType)]
    if not ranked:
        raise Wrong("one side must have a rank")
    if len(ranked) == 2:
        a, b = _layout(source), _layout(target)
        fits = _compatible(_known(source.get_shape()), _known(target.get_shape()))
        if a and b and source.layout != target.layout:
            fits = fits and _compatible([a.offset, *a.strides], [b.offset, *b.strides])
        if not fits:
            raise Wrong(f"{source} and {target} disagree on a size, stride or offset that both know")


def _memory_space_cast(op: Operation, _: Symbols) -> None:
    source, target = _pair(op, 1, 1)
    if any(
        getattr(source, part, None) != getattr(target, part, None)
        for part in ("element_type", "shape", "layout")
    ):
        raise Wrong(f"{source} and {target} may differ only in their memory space")


def _window(op: Operation, counts: Sequence[int]) -> list[list[Size]]:
    """The offsets, sizes and strides of a `subview` or `reinterpret_cast`."""
    lists = []
    for what, count, operands in zip(("offset", "size", "stride"), counts, segments(op, 4)[1:], strict=True):
        values = integers(op.properties.get(f"static_{what}s"), i64)
        if values is None or len(values) != count:
            raise Wrong(f"it needs {counted(count, what)}")
        _indices(operands, values.count(DYNAMIC_INDEX), f"dynamic {what}")
        lists.append(_known(values))
        if what != "stride" and any(value is not None and value < 0 for value in lists[-1]):
            raise Wrong(f"no {what} may be negative")
    return lists


def _view_types(op: Operation, *, ranked: bool) -> tuple[Any, Any]:
    result = _memref(types_of(op, None, 1)[-1], "its result")
    if len(sources := segments(op, 4)[0]) != 1:
        raise Wrong("it needs one source")
    _same_contents(_memref(sources[0], "its source", ranked=ranked), result)
    return sources[0], result


def _reinterpret_cast(op: Operation, _: Symbols) -> None:
    result = _view_types(op, ranked=False)[1]
    offsets, sizes, strides = _window(op, [1, len(result.shape), len(result.shape)])
    layout = _layout(result)
    if layout and not _compatible(
        [*offsets, *sizes, *strides], [layout.offset, *layout.sizes, *layout.strides]
    ):
        raise Wrong(f"its offset, sizes and strides disagree with its result, {result}")


def _subview(op: Operation, _: Symbols) -> None:
    source, result = _view_types(op, ranked=True)
    offsets, sizes, steps = _window(op, [len(source.shape)] * 3)
    whole, part = _layout(source), _layout(result)
    if whole is None or part is None:
        return
    terms = [whole.offset, *map(_times, offsets, whole.strides)]
    offset = None if None in terms else sum(term or 0 for term in terms)
    strides = list(map(_times, steps, whole.strides))
    kept = list(zip(part.sizes, part.strides, strict=True))[::-1]
    fits = offset == part.offset
    # The result may leave out dimensions of size 1.
    for dimension in zip(sizes, strides, strict=True):
        if kept and kept[-1] == dimension:
            kept.pop()
        elif dimension[0] != 1:
            fits = False
    if kept or not fits:
        shape = [DYNAMIC_INDEX if size is None else size for size in sizes]
        wanted = MemRefType(
            source.element_type, shape, StridedLayoutAttr(strides, offset), source.memory_space
        )
        raise Wrong(f"its result must be {wanted}, or that without dimensions of 1, but it is {result}")


def _assume_alignment(op: Operation, _: Symbols) -> None:
    _memref(types_of(op, 1, 0)[0], "its operand")
    alignment = property_of(op, "alignment", IntegerAttr, "an integer").value.data
    must_be(alignment > 0 and alignment.bit_count() == 1, "the alignment", "a power of 2", alignment)


def _global(op: Operation, _: Symbols) -> None:
    types_of(op, 0, 0)
    property_of(op, "sym_name", StringAttr, "a string")
    type_ = property_of(op, "type", MemRefType, "a memref")
    must_be(DYNAMIC_INDEX not in type_.get_shape(), "its shape", "static", type_)
    check_symbol(op)


def _get_global(op: Operation, symbols: Symbols) -> None:
    (result,) = types_of(op, 0, 1)
    wanted = symbols.find(op, "name", "memref.global").properties.get("type")
    must_be(result == wanted, "its type", wanted, result)


def _extract(op: Operation, _: Symbols) -> None:
    *operands, result = types_of(op, None, 1)
    if not operands or not isinstance(tensor := operands[0], TensorType):
        raise Wrong("it needs a tensor with a rank")
    _indices(operands[1:], len(tensor.shape), "subscript")
    must_be(result == tensor.element_type, "its result", tensor.element_type, result)


CHECKS: dict[str, Check] = {
    **each("memref", "alloc alloca", _allocation),
    "memref.dealloc": _dealloc,
    "memref.load": _load,
    "memref.store": _store,
    "memref.copy": _copy,
    "memref.dim": _query(2),
    **each("memref", "rank extract_aligned_pointer_as_index", _query(1)),
    "memref.assume_alignment": _assume_alignment,
    "memref.global": _global,
    "memref.get_global": _get_global,
    "tensor.extract": _extract,
    "memref.cast": _cast,
    "memref.memory_space_cast": _memory_space_cast,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.subview": _subview,
}
