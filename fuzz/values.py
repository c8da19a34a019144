"""Strategies for types, attributes and locations."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

from hypothesis import strategies as st
from xdsl.dialects import builtin
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, LocationAttr, NoneAttr, StringAttr
from xdsl.ir import Attribute

from ptodialect.fuzz.single_op.samples import ATTRIBUTES, LAYOUTS, TYPES, as_read, neighbours, pool
from ptodialect.fuzz.spellings import paths, strings, words
from ptodialect.ir.dialect import all_enums
from ptodialect.ir.enums import BLayout, CompactMode, PadValue, SLayout, Space
from ptodialect.ir.records import PTOType, Record
from ptodialect.ir.standard.attributes import path_attribute, with_alias
from ptodialect.ir.standard.floats import float_from_bits, precision
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import FRACTAL_SIZES, SLOT_COUNTS, MultiTileBufType, TileBufType
from ptodialect.ir.types import PartitionViewType, PtrType, TensorViewType

FLOATS = "f32, f16, bf16, f64, f8E4M3FN, f8E5M2, f8E4M3, f8E4M3FNUZ, f8E5M2FNUZ, f8E4M3B11FNUZ"
# What is kept as text, or has a grammar of its own that is not ours to vary.
_OTHER_TYPES = """none, f80, f128, tensor<*xf32>, memref<*xi8, 3>, vector<2x[4]xi8>, tensor<?xf32, "sparse">,
    memref<4x?xf32, strided<[?, 1], offset: 2>>, memref<4xf32, affine_map<(d0) -> (d0 * 2)>, 1>, !llvm.ptr,
    !llvm.ptr<3>, !llvm.array<4 x f32>, !my.thing, !my.thing<"a>", [1, {%x}]>, !my<"opaque">"""
_OTHER_ATTRIBUTES = """#my.tag, #my.tag<a -> "b>" // c>, #my<"opaque">, 1.5 : f80,
    affine_map<(d0, d1)[s0] -> (d0 * -4 + s0, (d0 + 1) floordiv 2, d1 mod 3)>, affine_map<() -> ()>,
    affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>, sparse<[[0]], [1.0]> : tensor<2xf32>,
    dense<(1.0, -0.0)> : tensor<2xcomplex<f32>>, #arith.fastmath<nnan,ninf>, strided<[?, -1], offset: ?>"""

_WHOLE_BYTES = (32, 8, 16, 64)
_sizes = st.integers(1, 64) | st.sampled_from((256, 2**31, 2**63 - 1))
_shapes = st.lists(_sizes | st.sampled_from((None, 0)), max_size=5)


def _stocked(text: str) -> st.SearchStrategy[Any]:
    return st.deferred(lambda: st.sampled_from(pool(text)))


def _integer_types(widths: tuple[int, ...]) -> st.SearchStrategy[IntegerType]:
    return st.builds(IntegerType, st.sampled_from(widths), st.sampled_from(builtin.Signedness))


def pto_samples() -> list[Attribute]:
    """At least one of each of PTO's types and structured attributes, to be varied."""
    return [each for text in (TYPES, ATTRIBUTES, LAYOUTS) for each in pool(text) if isinstance(each, Record)]


def enum_cases() -> list[Attribute]:
    return [case.attr for enum in all_enums() if enum.__mnemonic__ for case in enum]


float_types: st.SearchStrategy[AnyFloat] = _stocked(FLOATS)
integer_types: st.SearchStrategy[IntegerType | IndexType] = st.one_of(
    st.sampled_from((builtin.i32, IndexType(), builtin.i1, builtin.i64)),
    _integer_types((*_WHOLE_BYTES, 1, 4, 7, 65, 128)),
)
_scalar_types = integer_types | float_types


@st.composite
def _varied(draw: st.DrawFn, start: st.SearchStrategy[Attribute], arch: Arch) -> Attribute:
    found = as_read(draw(start), arch)
    for choice in draw(st.lists(st.integers(0, 255), max_size=3)):
        if isinstance(found, Record) and (others := neighbours(found, None, arch)):
            found = others[choice % len(others)]
    return found


@st.composite
def _tiles(draw: st.DrawFn, arch: Arch) -> Attribute:
    shape = draw(st.tuples(_sizes, _sizes))
    tile = TileBufType(
        draw(st.sampled_from([space for space in Space if space not in (Space.GM, Space.ZERO)])),
        shape,
        draw(_scalar_types),
        valid=[draw(st.sampled_from((extent, None, extent // 2, 0))) for extent in shape],
        blayout=draw(st.sampled_from(BLayout)),
        slayout=draw(st.sampled_from(SLayout)),
        fractal=draw(st.sampled_from(FRACTAL_SIZES)),
        pad=draw(st.sampled_from(PadValue)),
        compact=draw(st.sampled_from(CompactMode)),
    )
    return as_read(tile, arch)


def _extents(shape: list[int | None]) -> list[int]:
    return [builtin.DYNAMIC_INDEX if extent is None else extent for extent in shape]


def _type_containers(inner: st.SearchStrategy[Any]) -> st.SearchStrategy[Attribute]:
    several = st.lists(inner, max_size=2)
    return st.one_of(
        several.map(lambda members: builtin.TupleType(builtin.ArrayAttr(members))),
        st.builds(builtin.FunctionType.from_lists, several, several),
        st.builds(PtrType, inner),
    )


@cache
def _types(arch: Arch) -> st.SearchStrategy[Attribute]:
    leaves = st.one_of(
        _scalar_types,
        _tiles(arch),
        _varied(st.sampled_from([each for each in pto_samples() if isinstance(each, PTOType)]), arch),
        st.builds(MultiTileBufType, _tiles(arch), st.sampled_from(SLOT_COUNTS)),
        st.builds(TensorViewType, _shapes, _scalar_types),
        st.builds(PartitionViewType, _shapes, _scalar_types),
        st.builds(builtin.TensorType, _scalar_types, _shapes.map(_extents)),
        st.builds(builtin.MemRefType, _scalar_types, _shapes.map(_extents)),
        st.builds(builtin.VectorType, _scalar_types, st.lists(_sizes, max_size=2)),
        st.builds(builtin.ComplexType, float_types),
        _stocked(_OTHER_TYPES),
    )
    return leaves | _type_containers(leaves | _type_containers(leaves))


def types(*, arch: str = "a3") -> st.SearchStrategy[Attribute]:
    """Builtin, PTO and unknown types. The architecture decides the layout of a `left` tile."""
    return _from(_types, Arch.chosen(arch))


def _integers(type: IntegerType | IndexType) -> st.SearchStrategy[int]:
    width = 64 if isinstance(type, IndexType) else type.bitwidth
    is_unsigned = isinstance(type, IntegerType) and type.signedness.data is builtin.Signedness.UNSIGNED
    low, high = (0, 2**width - 1) if is_unsigned else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)
    return st.integers(low, high) | st.sampled_from((low, high))


def boundary_values(type: AnyFloat) -> list[int]:
    """The bits of zero, one, infinity, NaNs with and without payloads, and the extremes, in both signs."""
    width = precision(type) - 1
    top = 2 ** (type.bitwidth - 1 - width) - 1
    ones, half = 2**width - 1, 2 ** (width - 1)
    parts = ((0, 0), (top // 2, 0), (top, 0), (top, half), (top, 1), (top, ones), (0, 1), (top - 1, ones))
    return [
        sign << (type.bitwidth - 1) | exponent << width | rest for exponent, rest in parts for sign in (0, 1)
    ]


def _float_bits(type: AnyFloat) -> st.SearchStrategy[int]:
    return st.sampled_from(boundary_values(type)) | st.integers(0, 2**type.bitwidth - 1)


@cache
def constants(type: IntegerType | IndexType | AnyFloat) -> st.SearchStrategy[Attribute]:
    if isinstance(type, IntegerType | IndexType):
        return _integers(type).map(lambda value: builtin.IntegerAttr(value, type))
    return _float_bits(type).map(lambda bits: float_from_bits(bits, type))


@cache
def _packed(type: IntegerType | IndexType | AnyFloat) -> st.SearchStrategy[bytes]:
    if type == builtin.i1:
        return st.sampled_from((0, -1)).map(lambda value: builtin.i1.pack((value,)))
    if isinstance(type, IntegerType | IndexType):
        return _integers(type).map(lambda value: type.pack((value,)))
    return _float_bits(type).map(lambda bits: bits.to_bytes(type.compile_time_size, "little"))


@st.composite
def dense_constants(draw: st.DrawFn) -> builtin.DenseIntOrFPElementsAttr[Any]:
    element: Any = draw(
        float_types | _integer_types(_WHOLE_BYTES) | st.sampled_from((builtin.i1, IndexType()))
    )
    # Past a hundred elements, the text is hexadecimal.
    shape = draw(st.sampled_from(((2,), (), (1,), (0,), (2, 3), (2, 1, 2), (101,))))
    pattern = draw(st.lists(_packed(element), min_size=1, max_size=3))
    data = b"".join(pattern[index % len(pattern)] for index in range(prod(shape)))
    return builtin.DenseIntOrFPElementsAttr(builtin.TensorType(element, shape), builtin.BytesAttr(data))


@st.composite
def _dense_arrays(draw: st.DrawFn) -> Attribute:
    element: Any = draw(_stocked("i32, i64, i16, i8, i1, f32, f64"))
    data = b"".join(draw(st.lists(_packed(element), max_size=3)))
    return builtin.DenseArrayBase(element, builtin.BytesAttr(data))


def _location_containers(inner: st.SearchStrategy[Any]) -> st.SearchStrategy[LocationAttr]:
    names = strings.map(StringAttr)
    return st.one_of(
        st.builds(builtin.NameLoc, names, inner),
        st.builds(builtin.CallSiteLoc, inner, inner),
        st.builds(
            builtin.FusedLoc, st.lists(inner, max_size=2).map(builtin.ArrayAttr), st.just(NoneAttr()) | names
        ),
        st.builds(with_alias, inner, st.sampled_from(("#loc", "#loc1", "#loc_1"))),
    )


@cache
def locations() -> st.SearchStrategy[LocationAttr]:
    """Every kind of `loc(...)`, some under aliases that clash."""
    numbers = (st.integers(0, 99) | st.just(2**32 - 1)).map(builtin.IntAttr)
    leaves: st.SearchStrategy[LocationAttr] = st.one_of(
        st.builds(builtin.FileLineColLoc, paths.map(path_attribute), numbers, numbers),
        st.builds(builtin.NameLoc, strings.map(StringAttr), st.just(NoneAttr())),
    )
    return leaves | _location_containers(leaves | _location_containers(leaves))


def _attribute_containers(inner: st.SearchStrategy[Attribute]) -> st.SearchStrategy[Attribute]:
    return st.one_of(
        st.lists(inner, max_size=3).map(builtin.ArrayAttr),
        st.lists(st.tuples(words, inner), max_size=2).map(lambda items: builtin.DictionaryAttr(dict(items))),
    )


@cache
def _attributes(arch: Arch) -> st.SearchStrategy[Attribute]:
    leaves = st.one_of(
        st.just(builtin.UnitAttr()),
        integer_types.flatmap(constants),
        float_types.flatmap(constants),
        strings.map(StringAttr),
        st.binary(max_size=3).map(lambda data: builtin.BytesAttr(data + b"\xff")),
        st.sampled_from(enum_cases()),
        _varied(st.sampled_from([each for each in pto_samples() if not isinstance(each, PTOType)]), arch),
        dense_constants(),
        _dense_arrays(),
        st.builds(builtin.SymbolRefAttr, words, st.lists(words, max_size=2)),
        _stocked(_OTHER_ATTRIBUTES),
        _from(_types, arch),
        _from(locations),
    )
    return leaves | _attribute_containers(leaves | _attribute_containers(leaves))


@st.composite
def _from(draw: st.DrawFn, make: Callable[..., st.SearchStrategy[Any]], *arguments: Arch) -> Any:
    """Hides a strategy's many alternatives, which would fill its repr and crowd out others in a `one_of`."""
    return draw(make(*arguments))


def attributes(*, arch: str = "a3") -> st.SearchStrategy[Attribute]:
    """Builtin, PTO and unknown attributes: every enum case, floats bit by bit, and awkward strings."""
    return _from(_attributes, Arch.chosen(arch))
