"""What the writer and the ways of spelling an op have in common."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from xdsl.dialects.builtin import UnknownLoc, UnregisteredOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation

from ptodialect.ir.standard.attributes import alias_of
from ptodialect.ir.versions import attributes_with_version
from ptodialect.printers.python.attributes import AttributeSpeller
from ptodialect.printers.python.layout import Expression
from ptodialect.python.builders.names import known_op
from ptodialect.standard.declaration import declaration_of, inherent_names

ATOM = 100
"""The binding of a variable, a call or a subscript."""


class Part(NamedTuple):
    """One region of an op, as a `with` block."""

    region: Region
    path: str = ""
    """From the op's handle to the block: `.else_`."""
    is_loop: bool = False
    """Whether the arguments are `induction_var` and `carried_args`, rather than `args`."""
    terminator: str | None = None
    """The op that the builder adds by itself, when the block does not end."""


class Spelling(NamedTuple):
    """The call that builds an op."""

    expression: Expression
    gives_tuple: bool = False
    """Whether even one result comes as a tuple."""
    handle: str | None = None
    """For an op with regions, words for the variable that holds it."""
    parts: Sequence[Part] = ()
    is_generic: bool = False
    binding: int = ATOM
    """How tightly its outermost operator binds."""
    built_first: Sequence[SSAValue] = ()
    """Operands that Python asks for before the builder does, as `i + 16` does for a slice's size."""


class Context(Protocol):
    """What spelling an op needs from the writer. A spelling that gives up must not have used a value."""

    speller: AttributeSpeller

    def use(self, value: SSAValue, binding: int = 0) -> str:
        """A variable, or an expression that binds at least so tightly. Ask in the order of the text."""

    def number(self, value: SSAValue) -> bool | float | None:
        """The Python number that stands for this constant, if that is the better spelling."""

    def use_number(self, value: SSAValue, binding: int = 0) -> str:
        """As `use`, for a place where a builder would give a Python number this value's type."""

    def is_folded(self, value: SSAValue) -> bool:
        """Whether `use` would give the expression that builds it, which must then be written just once."""

    def label(self, block: Block) -> str: ...

    def function_named(self, name: str, caller: Operation) -> tuple[str, Operation] | None:
        """The variable and the op of a function that has been built."""

    @property
    def has_stand_ins(self) -> bool:
        """Whether some value has been used but not yet built."""

    def is_built(self, value: SSAValue) -> bool: ...


def is_located(location: Attribute) -> bool:
    return not isinstance(location, UnknownLoc) or alias_of(location) is not None


def extras(context: Context, op: Operation, *, said: Collection[str] = ()) -> dict[str, Expression | None]:
    """The two keywords that every builder takes, less the attributes that other keywords have `said`."""
    said = ("op_name__",) if isinstance(op, UnregisteredOp) else said
    attributes = {name: value for name, value in attributes_with_version(op).items() if name not in said}
    return {
        "attrs": context.speller.entries(attributes) if attributes else None,
        "loc": context.speller.attribute(op.location) if is_located(op.location) else None,
    }


@cache
def _defaults(cls: type[IRDLOperation]) -> dict[str, Attribute]:
    properties = cls.get_irdl_definition().properties
    return {name: each.default_value for name, each in properties.items() if each.default_value is not None}


def changed_properties(op: Operation) -> dict[str, Attribute]:
    """The properties of a standard op that creating it would not fill in."""
    defaults = _defaults(type(op)) if isinstance(op, IRDLOperation) and op.properties else {}
    return {name: value for name, value in op.properties.items() if defaults.get(name) != value}


def is_spellable(op: Operation) -> bool:
    """Whether this is a well-formed standard op, with no property that its builder lacks."""
    declared = declaration_of(op.name)
    return (
        declared is not None
        and type(op) is known_op(op.name)
        and inherent_names(type(op)).issuperset(op.properties)
        and declared.is_well_formed(op)
    )


def has_one_block(region: Region, arg_types: Sequence[Attribute]) -> bool:
    block = region.first_block
    return block is not None and block is region.last_block and block.arg_types == tuple(arg_types)
