"""The base of every standard op's declaration, and how one is found.

The IR holds xDSL's own classes, whose syntax and verifiers follow another MLIR, drop attributes and miss
much. So what MLIR 19 says of an op is declared here, in the fields and templates that PTO's ops use.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, ClassVar

from xdsl.ir import Attribute, Operation, ParametrizedAttribute
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import VerifyException

from ptodialect._xdsl import operands_of, successors_of
from ptodialect.ir.declaration import SEGMENTS, Declaration, cut, segment_sizes, share_out
from ptodialect.ir.effects import Access
from ptodialect.ir.fields import Arity, Property, ValueField
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Derived
from ptodialect.ir.syntax.forms import Syntax
from ptodialect.ir.syntax.pieces import Piece, Plan
from ptodialect.ir.target import Arch
from ptodialect.ir.wording import counted
from ptodialect.standard.checks import Symbols, Wrong, check_with_xdsl, listed, must_be

_DIALECTS = ("affine", "arith", "builtin", "cf", "func", "llvm", "math", "memref", "scf", "tensor")
_MOST_REMEMBERED = 16384
_declared: dict[str, type[StandardOp]] = {}
# Ops that were well formed, by the identity of their types and properties. Each entry holds those objects,
# so that their ids are not used again.
_well_formed: dict[tuple[Any, ...], list[Attribute]] = {}


class StandardOp:
    """A subclass declares the `ops` that it names, of the dialect that its module is named after.

    An instance is an adaptor in MLIR's sense: an op's parts, by field. Only a well-formed op has one. Each
    value is then of its field's kind, and has the type that `infer` gives, whether or not that is written.
    """

    syntax: ClassVar[str]
    directives: ClassVar[Mapping[str, Piece]] = {}
    builders: ClassVar[Mapping[str, str]] = {}
    """More ops, each with a function in `ptodialect.ops`, and its docstring."""
    successors: ClassVar[int | None] = 0
    """How many; None leaves that to `check`."""
    parents: ClassVar[Sequence[str]] = ()
    """The ops that it may stand directly in, if that is limited."""
    default_dialect: ClassVar[str] = ""
    """The prefix that the ops directly within it may leave out."""
    implied: ClassVar[Mapping[str, Attribute]] = {}
    """Properties that xDSL's class needs and MLIR 19 lacks. These values are supplied, and never printed."""
    merges_operands: ClassVar[bool] = False
    """Whether a value named twice becomes one operand, so that lines of one shape can read differently."""
    leans_on_xdsl: ClassVar[bool] = False
    """Whether the declaration leaves rules to xDSL's verifier."""
    segmented: ClassVar[bool] = False
    is_adaptor: ClassVar[bool] = True
    """Tells each field to find its part among the instance's own."""

    def __init_subclass__(cls, ops: str = "") -> None:
        dialect = cls.__module__.rpartition(".")[2]
        cls.builders = vars(cls).get("builders", {})
        for name in (*ops.split(), *cls.builders):
            _declared[f"{dialect}.{name}"] = cls

    def __init__(self, op: Operation) -> None:
        self.op, declaration = op, self.forms().declaration
        try:
            values = declaration.values(op)
            facts = {field.key: field.read(op) for field in declaration.properties}
        except VerifyException as fault:
            raise Wrong(str(fault)) from None
        parts = vars(self)
        parts.update(facts)
        for field in declaration.operands_and_results:
            types = tuple([value.type for value in values[field.key]])
            for type in types:
                must_be(field.kind.accepts(type), field, field.kind, type)
            parts[field.key], facts[field.key] = field.shaped(values[field.key]), field.shaped(types)
        site = Site(Arch.A3, facts)
        for field in declaration.operands_and_results:
            wanted = None if field.infer is None else field.infer.value(site)
            if wanted is not None and wanted is not facts[field.key] and wanted != facts[field.key]:
                _check_inferred(field, wanted, facts[field.key])
        if declaration.regions or op.regions:
            self._take_regions(declaration)
        if self.successors not in (None, count := len(successors_of(op))):
            raise Wrong(
                f"it has {counted(self.successors or 0, 'successor')}, but it is written with {count}"
            )
        self.check()

    def _take_regions(self, declaration: Declaration) -> None:
        fields: Any = declaration.regions
        if (sizes := share_out(fields, len(self.op.regions))) is None:
            raise Wrong(
                f"it has {counted(len(fields), 'region')}, but it is written with {len(self.op.regions)}"
            )
        for field, regions in zip(fields, cut(fields, sizes, self.op.regions).values(), strict=True):
            for region in regions if field.single_block else ():
                must_be(len(region.blocks) == 1, field, "one block", f"made of {len(region.blocks)}")
            vars(self)[field.key] = regions[0] if field.arity is Arity.ONE else regions

    def check(self) -> None:
        """Raises `Wrong` for what else makes the op ill formed. It looks at nothing around the op."""

    def accesses(self) -> list[Access]:
        """The memory that it reads and writes, as `Op.accesses` gives it."""
        return []

    def check_in_module(self, symbols: Symbols) -> None:
        """Raises `Wrong` for a fault that does not keep the op from its custom form or its builder."""

    @classmethod
    @cache
    def forms(cls) -> Syntax:
        return Syntax(Declaration(cls))  # type: ignore[arg-type]  # It has all that they read of a class.

    @classmethod
    def create(cls, kind: type[Operation], **parts: Any) -> Operation:
        return create(kind, **parts)

    @classmethod
    def normalize(cls, properties: dict[str, Attribute]) -> None:
        """Bring the properties of an op being read, in either form, to one spelling."""
        for supplied in (cls.forms().declaration.defaults, cls.implied):
            for name in supplied:
                properties.setdefault(name, supplied[name])

    @classmethod
    def require_well_formed(cls, op: Operation) -> None:
        operands, properties = operands_of(op), op.properties
        parts = [value.type for value in (*operands, *op.results)]
        parts += properties.values()
        key = (cls, len(operands), *properties, *map(id, parts))
        if op.regions or successors_of(op):
            cls(op)
        elif key not in _well_formed:
            cls(op)
            if len(_well_formed) >= _MOST_REMEMBERED:
                _well_formed.clear()
            _well_formed[key] = parts

    @classmethod
    def is_well_formed(cls, op: Operation) -> bool:
        try:
            cls.require_well_formed(op)
        except Wrong:
            return False
        return True

    @classmethod
    def is_self_contained(cls) -> bool:
        """Whether `verify` looks at nothing but the op."""
        return cls.check_in_module is StandardOp.check_in_module and not (cls.parents or cls.leans_on_xdsl)

    @classmethod
    def verify(cls, op: Operation, symbols: Symbols) -> None:
        if cls.check_in_module is StandardOp.check_in_module:
            cls.require_well_formed(op)
        else:
            cls(op).check_in_module(symbols)
        if cls.parents and ((parent := op.parent_op()) is None or parent.name not in cls.parents):
            raise Wrong(f"it must stand directly in {' or '.join(cls.parents)}")
        if cls.leans_on_xdsl:
            check_with_xdsl(op)

    @classmethod
    def plan(cls, op: Operation) -> Plan | None:
        """How to print the op so that it reads back the same; None when only the generic form can."""
        inherent = inherent_names(type(op))
        if (
            inherent.issuperset(op.properties)
            and inherent.isdisjoint(op.attributes)
            and cls.is_well_formed(op)
        ):
            return cls.forms().first_fit(op, _Plan)
        return None


def _check_inferred(field: ValueField[Any], wanted: Any, found: Any) -> None:
    if isinstance(wanted, tuple):
        raise Wrong(f"{field} must be {listed(wanted)}, to match {field.infer}, but it is {listed(found)}")
    for type in found if isinstance(found, tuple) else (found,):
        must_be(type == wanted, field, f"{wanted}, to match {field.infer}", type)


class _Plan(Plan):
    """For a well-formed op, which may also have properties that only xDSL's class declares."""

    def implied(self, field: ValueField[Any]) -> bool:
        if isinstance(field.infer, Derived):
            types = {key: [value.type for value in values] for key, values in self.values.items()}
            return (
                field.infer.value(Site(Arch.A3, self.declaration.facts(types, self.op.properties)))
                is not None
            )
        return field.infer is not None or field.kind.fixed is not None or not self.values[field.key]

    def needed(self, field: Property[Any]) -> bool:
        return field.key not in self.covered and super().needed(field)

    def dictionary(self) -> dict[str, Attribute]:
        entries, op = super().dictionary(), self.op
        for name in op.properties.keys() - self.declaration.property_names.keys() - {SEGMENTS}:
            if op.properties[name] != _unwritten(type(op), name):
                entries[name] = op.properties[name]
        return entries


def _unwritten(kind: Any, name: str) -> Attribute | None:
    """The value of an undeclared property that MLIR does not print."""
    default = kind.get_irdl_definition().properties[name].default_value
    return _declared[kind.name].implied.get(
        name, None if isinstance(default, ParametrizedAttribute) else default
    )


@lru_cache(maxsize=4096)
def declaration_of(name: str) -> type[StandardOp] | None:
    """None for an op that is left to its class."""
    if (dialect := name.partition(".")[0]) in _DIALECTS:
        import_module(f"{__package__}.{dialect}")
    return _declared.get(name)


def accesses_of(op: Operation) -> list[Access]:
    """Those of a well-formed op of a standard dialect."""
    declared = declaration_of(op.name)
    return [] if declared is None or declared.accesses is StandardOp.accesses else declared(op).accesses()


def declarations_in(dialect: str) -> dict[str, type[StandardOp]]:
    import_module(f"{__package__}.{dialect}")
    return {name: cls for name, cls in _declared.items() if name.startswith(f"{dialect}.")}


@lru_cache(maxsize=2048)
def inherent_names(kind: type[Operation]) -> frozenset[str]:
    """The attributes that belong to the op itself, which are held as properties."""
    if not issubclass(kind, IRDLOperation):
        return frozenset()
    declared = declaration_of(kind.name)
    ours = declared.forms().declaration.property_names if declared else ()
    return frozenset((*kind.get_irdl_definition().properties, *ours))


def create(
    kind: type[Operation], properties: dict[str, Attribute], attributes: dict[str, Attribute], **parts: Any
) -> Operation:
    """Make an op of any dialect. As in MLIR, its own attributes may stand in the attribute dictionary."""
    if attributes or properties:
        inherent = inherent_names(kind)
        if SEGMENTS in inherent:
            for entries in (attributes, properties):
                if (sizes := entries.pop("operand_segment_sizes", None)) is not None:
                    entries.setdefault(SEGMENTS, sizes)
        for name in [name for name in attributes if name in inherent]:
            properties.setdefault(name, attributes.pop(name))
    if (declared := declaration_of(kind.name)) is not None:
        declared.normalize(properties)
    elif kind.name in ("llvm.call", "llvm.call_intrinsic"):
        # xDSL has the operand bundles of a later MLIR, and MLIR 19 ignores what says that there are none.
        properties.setdefault(SEGMENTS, segment_sizes((len(parts["operands"]), 0)))
    return kind.create(properties=properties, attributes=attributes, **parts)
