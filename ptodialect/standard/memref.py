"""The `memref` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    DenseIntOrFPElementsAttr,
    IntAttr,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    TensorType,
    UnitAttr,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser

from ptodialect.ir.effects import Access, AccessMode, Extent, Number, Part, Span, plus, times
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.fields import Operand, flag, gives, operand, optional, prop, variadic
from ptodialect.ir.kinds import I32, I64, INDEX, instances
from ptodialect.ir.ops.pointers import on_its_pipe
from ptodialect.ir.properties import BOOL, I64_ARRAY, STRING, SYMBOL_NAME, Instances
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.wording import counted
from ptodialect.standard.checks import Symbols, Wrong, check_symbol, must_be
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import SYMBOL, Keywords, Where, element, index_list
from ptodialect.standard.pieces import MaybeNone, MixedList

Size = int | None
"""None stands for a number that is known only at run time."""

MEMREF = instances("a memref with a rank", MemRefType)
_ANY_RANK = instances("a memref", MemRefType) | instances("one without a rank", UnrankedMemRefType)


class Layout(NamedTuple):
    offset: Size
    sizes: list[Size]
    strides: list[Size]


def _known(values: Sequence[int]) -> list[Size]:
    return [None if value == DYNAMIC_INDEX else value for value in values]


def _times(a: Size, b: Size) -> Size:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def _layout(type: MemRefType[Attribute]) -> Layout | None:
    """None for an affine layout, which is not checked."""
    sizes, layout = _known(type.get_shape()), type.layout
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


def _check_count(items: Sequence[object], count: int, what: str) -> None:
    if len(items) != count:
        raise Wrong(f"it needs {counted(count, what)}, but it has {len(items)}")


def _check_same(source: Any, target: Any, *parts: str) -> None:
    for part in parts:
        if getattr(source, part, None) != getattr(target, part, None):
            raise Wrong(f"{source} and {target} must have one {part.replace('_', ' ')}")


def _check_shapes(source: Any, target: Any) -> None:
    is_ranked = isinstance(source, MemRefType) and isinstance(target, MemRefType)
    if is_ranked and not _compatible(_known(source.get_shape()), _known(target.get_shape())):
        raise Wrong(f"{source} and {target} must have one shape")


class Allocation(StandardOp, ops="alloc alloca"):
    syntax = "(%sizes)[?[$symbols]?]{attrs} : !result"
    sizes = index_list()
    symbols = index_list()
    result = gives(MEMREF)
    alignment = optional(prop(I64))
    directives = {"symbols": MaybeNone("symbols")}

    def check(self) -> None:
        type: Any = self.result.type
        _check_count(self.sizes, type.get_shape().count(DYNAMIC_INDEX), "dynamic size")
        count = type.layout.data.num_symbols if isinstance(type.layout, AffineMapAttr) else 0
        if isinstance(type.layout, StridedLayoutAttr):
            count = sum(isinstance(each, NoneAttr) for each in (type.layout.offset, *type.layout.strides))
        _check_count(self.symbols, count, "layout symbol")
        must_be((self.alignment or 0) >= 0, "alignment", "at least 0", self.alignment)


class Dealloc(StandardOp, ops="dealloc"):
    syntax = "%source{attrs} : !source"
    source = operand(_ANY_RANK)


class Rank(Dealloc, ops="rank"):
    result = gives(INDEX)


class Address(Rank, ops="extract_aligned_pointer_as_index"):
    syntax = "%source : !source -> !result{attrs}"


class Dim(Rank, ops="dim"):
    syntax = "{attrs} %source, %index : !source"
    index = operand(INDEX)

    def check(self) -> None:
        if isinstance(type := self.source.type, MemRefType) and not type.shape.data:
            raise Wrong(f"{type} has no dimensions")


class Metadata(Dealloc, ops="extract_strided_metadata"):
    syntax = "%source : !source -> !results{attrs}"
    leans_on_xdsl = True
    results = variadic(gives())


class AssumeAlignment(StandardOp, ops="assume_alignment"):
    syntax = "%source, #alignment{attrs} : !source"
    source = operand(MEMREF)
    alignment = prop(I32)

    def check(self) -> None:
        must_be(
            self.alignment > 0 and self.alignment.bit_count() == 1,
            "alignment",
            "a power of 2",
            self.alignment,
        )


def check_subscripts(source: Any, subscripts: Sequence[SSAValue]) -> None:
    _check_count(subscripts, len(source.type.shape), "subscript")


def _access(
    op: Operation, memref: SSAValue, mode: AccessMode, subscripts: Sequence[SSAValue] | None
) -> Access:
    """A scalar access to one element or, with no subscripts, to each."""
    type, extent = memref.type, cast(Extent, Part.SOME)
    layout = _layout(type) if isinstance(type, MemRefType) else None
    if layout and (size := bytes_of(dtype_of(type))) and None not in layout.strides:
        strides = [size * (stride or 0) for stride in layout.strides]
        if subscripts is not None:
            extent = Span(reduce(plus, map(times, subscripts, strides), cast(Number, 0)), size)
        elif None not in layout.sizes:
            extent = Span(0, size, tuple(zip([n or 0 for n in layout.sizes], strides, strict=True)))
    return on_its_pipe(op, Access(memref, mode, Pipe.S, extent))


class Load(StandardOp, ops="load"):
    syntax = "%source[%subscripts]{attrs} : !source"
    source: Operand[SSAValue] = operand(MEMREF)
    subscripts = index_list()
    result = gives(infer=element("source"))
    nontemporal = optional(prop(BOOL))

    def check(self) -> None:
        check_subscripts(self.source, self.subscripts)

    def accesses(self) -> list[Access]:
        is_memory = isinstance(self.source.type, MemRefType)
        return [_access(self.op, self.source, AccessMode.READ, self.subscripts)] if is_memory else []


class Store(StandardOp, ops="store"):
    syntax = "%value, %target[%subscripts]{attrs} : !target"
    value = operand(infer=element("target"))
    target = operand(MEMREF)
    subscripts = index_list()
    nontemporal = optional(prop(BOOL))

    def check(self) -> None:
        check_subscripts(self.target, self.subscripts)

    def accesses(self) -> list[Access]:
        return [_access(self.op, self.target, AccessMode.WRITE, self.subscripts)]


class AtomicUpdate(StandardOp, ops="atomic_rmw"):
    syntax = "#kind %value, %target[%subscripts]{attrs} : (!value, !target) -> !result"
    leans_on_xdsl = True
    kind = prop(
        Keywords("addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf")
    )
    value = operand()
    target = operand(MEMREF)
    subscripts = index_list()
    result = gives()


class Copy(StandardOp, ops="copy"):
    syntax = "%source, %target{attrs} : !source to !target"
    source = operand(_ANY_RANK)
    target = operand(_ANY_RANK)

    def check(self) -> None:
        _check_same(self.source.type, self.target.type, "element_type")
        _check_shapes(self.source.type, self.target.type)

    def accesses(self) -> list[Access]:
        modes = (self.source, AccessMode.READ), (self.target, AccessMode.WRITE)
        return [_access(self.op, memref, mode, None) for memref, mode in modes]


class MemorySpaceCast(StandardOp, ops="memory_space_cast"):
    syntax = "%source{attrs} : !source to !result"
    source = operand(_ANY_RANK)
    result = gives(_ANY_RANK)

    def check(self) -> None:
        _check_same(self.source.type, self.result.type, "element_type", "shape", "layout")


class Cast(MemorySpaceCast, ops="cast"):
    def check(self) -> None:
        source, target = self.source.type, self.result.type
        _check_same(source, target, "element_type", "memory_space")
        _check_shapes(source, target)
        ranked = [_layout(each) for each in (source, target) if isinstance(each, MemRefType)]
        if not ranked:
            raise Wrong("one side must have a rank")
        layouts = [[each.offset, *each.strides] for each in ranked if each]
        if len(layouts) == 2 and not _compatible(*layouts):
            raise Wrong(f"{source} and {target} disagree on a stride or offset that both know")


class View(StandardOp, ops="view"):
    syntax = "%source[%offset][%sizes]{attrs} : !source to !result"
    leans_on_xdsl = True
    source = operand(MEMREF)
    offset = operand(INDEX)
    sizes = index_list()
    result = gives(MEMREF)


class Window(StandardOp):
    """Offsets, sizes and strides, each a constant or an operand."""

    syntax = "%source$offsets $sizes $strides{attrs} : !source to !result"
    directives = {name: MixedList(name, f"static_{name}") for name in ("offsets", "sizes", "strides")}
    source = operand()
    offsets = index_list()
    sizes = index_list()
    strides = index_list()
    result = gives()
    static_offsets = prop(I64_ARRAY)
    static_sizes = prop(I64_ARRAY)
    static_strides = prop(I64_ARRAY)

    def checked_lists(self, *counts: int) -> list[list[Size]]:
        _check_same(self.source.type, self.result.type, "element_type", "memory_space")
        lists = [_known(each) for each in (self.static_offsets, self.static_sizes, self.static_strides)]
        operands = self.offsets, self.sizes, self.strides
        for what, count, numbers, given in zip(
            ("offset", "size", "stride"), counts, lists, operands, strict=True
        ):
            _check_count(numbers, count, what)
            _check_count(given, numbers.count(None), f"dynamic {what}")
            if what != "stride" and any(number is not None and number < 0 for number in numbers):
                raise Wrong(f"no {what} may be negative")
        return lists


class ReinterpretCast(Window, ops="reinterpret_cast"):
    syntax = "%source to offset: $offsets, sizes: $sizes, strides: $strides{attrs} : !source to !result"
    source = operand(_ANY_RANK)
    result = gives(MEMREF)

    def check(self) -> None:
        result: Any = self.result.type
        offsets, sizes, strides = self.checked_lists(1, len(result.shape), len(result.shape))
        layout = _layout(result)
        if layout and not _compatible(
            [*offsets, *sizes, *strides], [layout.offset, *layout.sizes, *layout.strides]
        ):
            raise Wrong(f"its offset, sizes and strides disagree with its result, {result}")


class Subview(Window, ops="subview"):
    source = operand(MEMREF)
    result = gives(MEMREF)

    def check(self) -> None:
        source: Any = self.source.type
        result: Any = self.result.type
        offsets, sizes, steps = self.checked_lists(*[len(source.shape)] * 3)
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


class _Contents(Piece):
    """`uninitialized`, or a dense constant without its type, which follows from the memref's."""

    keys = ("initial_value",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        value: Attribute = UnitAttr()
        if not parser.parse_optional_keyword("uninitialized"):
            parser.parse_keyword("dense", "or 'uninitialized'")
            value = parser.parse_dense_int_or_fp_elements_attr(self._type(draft.properties["type"]))
        draft.properties["initial_value"] = value

    def _type(self, memref: Any) -> Any:
        return TensorType(memref.element_type, memref.shape)

    def wanted(self, plan: Plan) -> bool:
        return "initial_value" in plan.op.properties

    def fits(self, plan: Plan) -> bool:
        value, type = plan.op.properties["initial_value"], self._type(plan.op.properties["type"])
        return value == UnitAttr() or (isinstance(value, DenseIntOrFPElementsAttr) and value.type == type)

    def print(self, printer: Any, plan: Plan) -> None:
        text = printer.text_of(plan.op.properties["initial_value"])
        printer.print_string(text.rpartition(" : tensor<")[0] or "uninitialized")


class Global(StandardOp, ops="global"):
    syntax = "[? #sym_visibility?][? constant#constant?] #sym_name : #type[? = $contents?]{attrs}"
    directives = {"contents": _Contents()}
    sym_name = prop(SYMBOL_NAME)
    sym_visibility = optional(prop(STRING))
    constant = flag()
    type = prop(
        Where(
            "a memref with a static shape",
            lambda type: MEMREF.accepts(type) and DYNAMIC_INDEX not in type.get_shape(),
        )
    )
    initial_value = optional(prop(Instances(Attribute, "a constant")))

    def check_in_module(self, symbols: Symbols) -> None:
        check_symbol(self.op, self.sym_visibility)


class GetGlobal(StandardOp, ops="get_global"):
    syntax = "#name : !result{attrs}"
    name = prop(SYMBOL)
    result = gives()

    def check_in_module(self, symbols: Symbols) -> None:
        wanted = symbols.find(self.op, self.name, "memref.global").properties.get("type")
        must_be(self.result.type == wanted, "its type", wanted, self.result.type)
