"""Element types: PTO's own, their sizes, and the words that name sets of them."""

import re
from functools import lru_cache

from xdsl.ir import Attribute

from ptodialect.ir.records import PTOType


class HiF8Type(PTOType):
    """An 8-bit float with a tapered exponent."""

    name = "pto.hif8"
    is_memref_element = True


class HiF8x2Type(PTOType):
    """Two `hif8` values."""

    name = "pto.hif8x2"


class F8E8M0Type(PTOType):
    """A power of two: the shared scale of an MX group."""

    name = "pto.f8E8M0"
    is_memref_element = True


class F4E1M2x2Type(PTOType):
    """Two E1M2 floats in a byte. Shapes count the bytes."""

    name = "pto.f4E1M2x2"
    is_memref_element = True


class F4E2M1x2Type(PTOType):
    """Two E2M1 floats in a byte. Shapes count the bytes."""

    name = "pto.f4E2M1x2"
    is_memref_element = True


class BF16x2Type(PTOType):
    """Two `bf16` values."""

    name = "pto.bf16x2"


hif8 = HiF8Type()
hif8x2 = HiF8x2Type()
f8e8m0 = F8E8M0Type()
f4e1m2x2 = F4E1M2x2Type()
f4e2m1x2 = F4E2M1x2Type()
bf16x2 = BF16x2Type()

_E4M3 = ("f8E4M3FN", "f8E4M3", "f8E4M3FNUZ", "f8E4M3B11FNUZ")
_E5M2 = ("f8E5M2", "f8E5M2FNUZ")
_FP4 = (f4e1m2x2.text, f4e2m1x2.text)
_FLOAT_BITS = dict.fromkeys(_E4M3 + _E5M2, 8) | {
    "f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64, "f80": 80, "f128": 128,
}  # fmt: skip
_PTO_BITS = dict.fromkeys((hif8.text, f8e8m0.text, *_FP4), 8) | {hif8x2.text: 16, bf16x2.text: 32}
_INTEGER = re.compile(r"([su]?i)(\d+)")

_GROUPS: dict[str, tuple[str, ...]] = {
    **{f"int{bits}": (f"i{bits}", f"si{bits}", f"ui{bits}") for bits in (1, 4, 8, 16, 32, 64)},
    **{name.removeprefix("!pto."): (name,) for name in _PTO_BITS},
    "e4m3": _E4M3,
    "e5m2": _E5M2,
    "fp8": _E4M3 + _E5M2,
    "fp4": _FP4,
    "float": tuple(_FLOAT_BITS),
    "low_precision": (*_E4M3, *_E5M2, *_PTO_BITS),
}
_INTEGER_PREFIXES = {"int": ("i", "si", "ui"), "signless": ("i",), "signed": ("si",), "unsigned": ("ui",)}
_LABELS = {
    "int": "an integer",
    "signless": "a signless integer",
    "signed": "a signed integer",
    "unsigned": "an unsigned integer",
    "float": "a float",
    "low_precision": "a low-precision float",
    "e4m3": "an E4M3 fp8",
    "e5m2": "an E5M2 fp8",
    "fp8": "an fp8",
    "fp4": "a packed fp4",
}


@lru_cache(maxsize=1024)
def name_of(type: Attribute) -> str:
    """A type as MLIR writes it. Rules compare element types by this name."""
    return str(type)


def bits_of(name: str) -> int | None:
    """The storage width of the element type with this name; None for `index` and what is not a number."""
    if integer := _INTEGER.fullmatch(name):
        return int(integer[2])
    return _FLOAT_BITS.get(name) or _PTO_BITS.get(name)


def bytes_of(name: str) -> int | None:
    """The size of an element; None when it is narrower than a byte or has no size."""
    return (bits_of(name) or 0) // 8 or None


class ElementSet:
    """A set of element types, written as words: `"int32 i16 f16 fp8"`.

    A word is a type's own name (`i32`, `ui8`, `bf16`, `index`, `hif8`), `int32` and its kin for a width of
    any signedness, or one of `int`, `signless`, `signed`, `unsigned`, `float`, `fp8`, `e4m3`, `e5m2`, `fp4`
    and `low_precision`.
    """

    def __init__(self, words: str) -> None:
        self.words = tuple(words.split())
        self._prefixes = {prefix for word in self.words for prefix in _INTEGER_PREFIXES.get(word, ())}
        named = (word for word in self.words if word not in _INTEGER_PREFIXES)
        self._names = frozenset(name for word in named for name in _GROUPS.get(word, (word,)))
        if unknown := [name for name in self._names if name != "index" and bits_of(name) is None]:
            raise ValueError(f"not an element type: {', '.join(unknown)}")

    def __contains__(self, name: object) -> bool:
        if name in self._names:
            return True
        integer = _INTEGER.fullmatch(name) if self._prefixes and isinstance(name, str) else None
        return integer is not None and integer[1] in self._prefixes

    def labels(self) -> list[str]:
        return [_LABELS.get(word) or "/".join(_GROUPS.get(word, (word,))) for word in self.words]


element_set = lru_cache(maxsize=512)(ElementSet)
