"""How large the things that a file names are in full, so that a small file cannot build a huge module."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute, affine

from ptodialect.parser.limits import MAX_ATTRIBUTE_DEPTH, MAX_RANK
from ptodialect.python.builders.affine import Affine
from ptodialect.python.builders.value import Value
from ptodialect.python.reader.subset import LimitError

# Sizes count characters of MLIR, and something for each attribute, since comparing one visits all its parts.
# An item of a Python list counts for more, as each use converts it anew.
_ATTRIBUTE_SIZE = 32
_ITEM_SIZE = 256
# What a file may spend: room for a few of the largest splats, and more for each character that it has.
_ALLOWANCE = 128 << 20
_PER_CHARACTER = 256
# One level of MLIR text can be an attribute and the array within it.
_MAX_DEPTH = 2 * MAX_ATTRIBUTE_DEPTH + 10
# Between this depth and that one, only the MLIR text tells whether a thing is within the limit.
_SAFE_DEPTH = MAX_ATTRIBUTE_DEPTH // 2
TOO_DEEP = f"lists, types and attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep"


class _Extent(NamedTuple):
    size: int
    depth: int


_ATOM = _Extent(1, 0)


def _parts(thing: Any) -> Iterable[Any] | None:
    match thing:
        case list() | tuple():
            return thing
        case Mapping():
            return (*thing, *thing.values())
        case ParametrizedAttribute():
            return thing.parameters
        case Data():
            inner = _parts(thing.data)
            return [thing.data] if inner is None else inner
        case Affine():
            return [thing.expression]
        case affine.AffineBinaryOpExpr() | affine.AffineConstraintExpr():
            return thing.lhs, thing.rhs
        case affine.AffineMap():
            return *thing.results, range(thing.num_dims + thing.num_symbols)
        case affine.AffineSet():
            return *thing.constraints, range(thing.num_dims + thing.num_symbols)
    return None


class Budget:
    def __init__(self, source_length: int) -> None:
        self._left = _ALLOWANCE + _PER_CHARACTER * source_length
        # By id; each entry keeps its thing alive. Nothing that the subset can reach ever changes.
        self._known: dict[int, tuple[object, _Extent]] = {}
        self._deepest = _SAFE_DEPTH

    def spend(self, things: Iterable[object]) -> None:
        """Pay for handing these to a builder or an operator."""
        self._left -= sum(self._extent(thing).size for thing in things)
        if self._left < 0:
            raise LimitError(
                "with its names and constants written out, this would be far larger than the file"
            )

    def admit(self, thing: object) -> bool:
        """Measure a thing as it is made, when its parts are known, so that measuring never goes deep.

        True for the deepest thing yet, if its text may be past the limit.
        """
        if (depth := self._extent(thing).depth) > _MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        is_deepest, self._deepest = depth > self._deepest, max(depth, self._deepest)
        return is_deepest

    def _extent(self, thing: object) -> _Extent:
        # Each use of a value prints its type.
        thing = thing.ssa.type if isinstance(thing, Value) else thing
        if (known := self._known.get(id(thing))) is not None:
            return known[1]
        if isinstance(thing, str | bytes | range):
            return _Extent(len(thing) + 1, 0)
        if isinstance(thing, int):
            return _Extent(thing.bit_length() // 4 + 1, 0)
        if (parts := _parts(thing)) is None:
            return _ATOM
        if isinstance(thing, TypeAttribute) and len(getattr(thing, "shape", ())) > MAX_RANK:
            raise LimitError(f"this shape has more than {MAX_RANK} dimensions")
        extents = [self._extent(part) for part in parts]
        is_collection = isinstance(thing, list | tuple | dict)
        size = (
            _ATTRIBUTE_SIZE + sum(each.size for each in extents) + _ITEM_SIZE * len(extents) * is_collection
        )
        # An affine expression has a limit of its own.
        depth = max((each.depth for each in extents), default=0) + (
            is_collection or isinstance(thing, Attribute)
        )
        self._known[id(thing)] = thing, (extent := _Extent(size, depth))
        return extent
