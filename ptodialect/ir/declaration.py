"""What an op class declares, gathered from it and its bases when it is first used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ptodialect._xdsl import operands_of
from ptodialect.ir.fields import Arity, Field, Operand, Property, RegionField, Result, ValueField
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Rule
from ptodialect.ir.target import Arch
from ptodialect.ir.wording import counted

if TYPE_CHECKING:
    from ptodialect.ir.op import Op
    from ptodialect.ir.versions import Change

FieldT = TypeVar("FieldT", bound=Field[Any])
ItemT = TypeVar("ItemT")

SEGMENTS = "operandSegmentSizes"
_MOST_LAYOUTS = 256
_Layout = dict[str, slice]


def _gather(cls: type, sort: type[FieldT]) -> tuple[FieldT, ...]:
    """Bases' fields first. A class that repeats every inherited field sets a new order."""
    fields: dict[str, FieldT] = {}
    for base in reversed(cls.__mro__):
        own = {key: field for key, field in vars(base).items() if isinstance(field, sort)}
        fields = own if fields.keys() <= own.keys() else fields | own
    return tuple(fields.values())


def _inherited(cls: type, name: str) -> tuple[Rule, ...]:
    bases = (base for base in reversed(cls.__mro__) if name in vars(base))
    return tuple(rule for base in bases for rule in vars(base)[name].rules)


def share_out(fields: Sequence[ValueField[Any]], count: int) -> list[int] | None:
    """How many of `count` values each field gets: one if required, then the spare ones from the left."""
    if len(fields) == 1 and (count == 1 or fields[0].arity is Arity.VARIADIC):
        return [count]
    spare = count - sum(field.arity is Arity.ONE for field in fields)
    if spare < 0:
        return None
    sizes = []
    for field in fields:
        extra = 0 if field.arity is Arity.ONE else spare if field.arity is Arity.VARIADIC else min(spare, 1)
        sizes.append(1 if field.arity is Arity.ONE else extra)
        spare -= extra
    return None if spare else sizes


def cut(
    fields: Sequence[Field[Any]], sizes: Sequence[int], items: Sequence[ItemT]
) -> dict[str, tuple[ItemT, ...]]:
    parts, start, whole = {}, 0, tuple(items)
    for field, size in zip(fields, sizes, strict=True):
        parts[field.key] = whole[start : start + size]
        start += size
    return parts


def signature(fields: Sequence[ValueField[Any]]) -> str:
    marks = {Arity.ONE: "{}", Arity.OPTIONAL: "[{}]", Arity.VARIADIC: "{}..."}
    return ", ".join(marks[field.arity].format(field) for field in fields)


@lru_cache(maxsize=512)
def segment_sizes(sizes: tuple[int, ...]) -> Attribute:
    return DenseArrayBase.from_list(i32, list(sizes))


def _unpacked(declaration: Declaration, packed: bytes) -> tuple[int, ...] | None:
    """The segment sizes in these bytes, if each suits its field."""
    sizes = tuple(i32.iter_unpack(packed))
    fits = len(sizes) == len(declaration.operands) and all(
        size >= 0
        if field.arity is Arity.VARIADIC
        else size == 1 or (size, field.arity) == (0, Arity.OPTIONAL)
        for field, size in zip(declaration.operands, sizes, strict=True)
    )
    return sizes if fits else None


class Declaration:
    def __init__(self, cls: type[Op]) -> None:
        self.cls = cls
        self.operands: tuple[Operand[Any], ...] = _gather(cls, Operand)
        self.results: tuple[Result[Any], ...] = _gather(cls, Result)
        self.operands_and_results: tuple[ValueField[Any], ...] = (*self.operands, *self.results)
        self.properties: tuple[Property[Any], ...] = _gather(cls, Property)
        self.regions = _gather(cls, RegionField)
        self.fields: dict[str, Field[Any]] = {
            field.key: field for field in (*self.operands, *self.results, *self.properties, *self.regions)
        }
        self._variadic = {key for key, field in self.fields.items() if field.arity is Arity.VARIADIC}
        self.property_names = {field.name: field for field in self.properties}
        self.segmented = self.needs_segments(self.operands)
        """Whether `operandSegmentSizes` says where each operand field ends."""
        self.defaults = {
            f.name: f.default_attribute
            for f in self.properties
            if f.stored and f.default_attribute is not None
        }
        self.extensions = tuple(field for field in self.properties if field.extension)
        self.later_operands = tuple(f for f in self.operands if self.segmented and (f.since or f.until))
        """Those whose segment came or went with a version of ptoas."""
        self.rules = _inherited(cls, "rules")
        self.library = _inherited(cls, "library")
        # By the counts of operands and results, and by the id of the segment sizes, which the entry keeps.
        self._layouts: dict[tuple[int, int, int], tuple[_Layout, Attribute | None]] = {}

    @cached_property
    def history(self) -> tuple[Change, ...]:
        from ptodialect.ir.versions import Added

        fields = (
            Added(f.since, f"with {f}", f.present, earliest=f.earliest)
            for f in self.fields.values()
            if f.since
        )
        return *fields, *(change for base in self.cls.__mro__ for change in vars(base).get("history", ()))

    def needs_segments(self, operands: Sequence[Operand[Any]]) -> bool:
        return self.cls.segmented or sum(field.arity is not Arity.ONE for field in operands) > 1

    def add_later_segments(self, op: Operation) -> None:
        """A version writes no size for an operand that it lacks, and none at all if it then needs none."""
        given, absent = op.properties.get(SEGMENTS), self.later_operands
        if isinstance(given, DenseArrayBase) and given.elt_type == i32:
            if not 0 < (missing := len(self.operands) - len(given)) <= len(absent):
                return
            sizes, absent = list(given.get_values()), absent[-missing:]
        else:
            others = [field for field in self.operands if not (field.since or field.until)]
            shares = None if given or self.needs_segments(others) else share_out(others, len(op.operands))
            if shares is None:
                return
            sizes = [*shares]
        keys, rest = {field.key for field in absent}, iter(sizes)
        op.properties[SEGMENTS] = segment_sizes(
            tuple(0 if f.key in keys else next(rest) for f in self.operands)
        )

    @cached_property
    def contextual_rules(self) -> tuple[Rule, ...]:
        """The rules whose verdict can differ between two ops with the same types and properties."""
        return tuple(rule for rule in self.rules if not all(term.local for term in rule.walk()))

    @cached_property
    def inference_is_local(self) -> bool:
        """Whether the types that are left out follow from the other types and the properties."""
        inferred = (field.infer for field in self.operands_and_results if field.infer is not None)
        return all(term.local for infer in inferred for term in infer.walk())

    @cached_property
    def library_is_local(self) -> bool:
        """Whether the library demands the same of all ops with the same types and properties."""
        return all(term.local for rule in self.library for term in rule.walk())

    def _sizes(self, fields: Sequence[ValueField[Any]], count: int, noun: str) -> Sequence[int]:
        if count == len(fields):
            return (1,) * count
        if (sizes := share_out(fields, count)) is None:
            expected = f"its {noun}s are ({signature(fields)})" if fields else f"it has no {noun}s"
            raise VerifyException(f"{expected}, but it is written with {counted(count, noun)}")
        return sizes

    def _segments(self, op: Operation) -> Sequence[int]:
        attribute, count = op.properties.get(SEGMENTS), len(op.operands)
        is_array = isinstance(attribute, DenseArrayBase) and attribute.elt_type == i32
        sizes = _unpacked(self, attribute.data.data) if is_array else None  # type: ignore[union-attr]
        if sizes is None or sum(sizes) != count:
            found = "missing" if attribute is None else attribute
            raise VerifyException(
                f"{SEGMENTS} must be an array<i32> that shares {counted(count, 'operand')} "
                f"among ({signature(self.operands)}), but it is {found}"
            )
        return sizes

    def layout(self, op: Operation) -> _Layout:
        """Where each field lies among the operands followed by the results.

        Raises VerifyException when they cannot be shared out.
        """
        operands, results = len(operands_of(op)), len(op.results)
        segments = op.properties.get(SEGMENTS)
        if known := self._layouts.get(key := (operands, results, id(segments))):
            return known[0]
        sizes = self._segments(op) if self.segmented else self._sizes(self.operands, operands, "operand")
        ends = accumulate((*sizes, *self._sizes(self.results, results, "result")), initial=0)
        parts = zip(self.operands_and_results, pairwise(ends), strict=True)
        layout = {field.key: slice(*bounds) for field, bounds in parts}
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        self._layouts[key] = layout, segments
        return layout

    def values(self, op: Operation) -> dict[str, tuple[SSAValue, ...]]:
        """The operands and results of each field. Raises VerifyException when they cannot be shared out."""
        whole = operands_of(op) + op.results
        return {key: whole[part] for key, part in self.layout(op).items()}

    def facts(
        self, types: Mapping[str, Sequence[Attribute]], properties: Mapping[str, Attribute]
    ) -> dict[str, Any]:
        """What a `Site` holds, from types by field and properties by MLIR name. Either may be incomplete."""
        facts = self._plain(properties)
        for field in self.operands_and_results:
            if field.key in types:
                facts[field.key] = field.shaped(tuple(types[field.key]))
        return facts

    def site(self, op: Operation, arch: Arch, level: int | None) -> Site:
        values, facts = self.values(op), self._plain(op.properties)
        for key, group in values.items():
            if key in self._variadic:
                facts[key] = tuple([value.type for value in group])
            else:
                facts[key] = group[0].type if group else None
        return Site(arch, facts, values=values, op=op, level=level)

    def _plain(self, properties: Mapping[str, Attribute]) -> dict[str, Any]:
        facts = {}
        for field in self.properties:
            attribute = properties.get(field.name)
            given = attribute is not None and field.kind.accepts(attribute)
            facts[field.key] = field.kind.decode(attribute) if given else field.default
        return facts

    def inferred(self, field: ValueField[Any], site: Site) -> Attribute | None:
        """The type that a field has when it is left out, if anything decides it."""
        if field.infer is None:
            return field.kind.fixed
        inferred: Attribute | None = field.infer.value(site)
        return inferred

    def parts(
        self,
        operands: Mapping[str, Sequence[SSAValue]],
        result_types: Mapping[str, Sequence[Attribute]],
        properties: Mapping[str, Attribute],
    ) -> dict[str, Any]:
        """What `Operation` takes, from operands and result types by field, and properties by MLIR name."""
        groups = [operands.get(field.key, ()) for field in self.operands]
        if self.segmented:
            properties = {**properties, SEGMENTS: segment_sizes(tuple(map(len, groups)))}
        return {
            "operands": [value for group in groups for value in group],
            "result_types": [type for field in self.results for type in result_types.get(field.key, ())],
            "properties": properties,
        }

    def create(
        self,
        operands: Mapping[str, Sequence[SSAValue]],
        result_types: Mapping[str, Sequence[Attribute]],
        properties: Mapping[str, Attribute],
        **rest: Any,
    ) -> Op:
        return self.cls.create(**self.parts(operands, result_types, properties), **rest)

    def rewire(self, op: Op, key: str, values: Sequence[SSAValue]) -> None:
        """Give one operand field other values."""
        parts = self.parts({**self.values(op), key: values}, {}, {})
        op.operands = parts["operands"]
        op.properties.update(parts["properties"])
