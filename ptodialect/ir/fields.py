"""The parts of an op's declaration: operands with their effects, results, properties and regions.

On the class, a field is a term for rules. On an op, it is the SSA value, the property's plain value, or the
region. Assigning to an operand or a property changes the op.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Never, Self, cast, overload

from typing_extensions import TypeVar
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from ptodialect._xdsl import operands_of
from ptodialect.ir.cases import Case
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.kinds import ANY, TILE, Kind, OtherT
from ptodialect.ir.properties import FLAG, Cases, Integers, PropertyKind
from ptodialect.ir.rules.terms import Ref, Rule, Term, Topic
from ptodialect.ir.tiles import TileBufType

if TYPE_CHECKING:
    from ptodialect.ir.op import Op

T = TypeVar("T")
FieldT = TypeVar("FieldT", bound="Field[Any]")
T_co = TypeVar("T_co", covariant=True)
CaseT = TypeVar("CaseT", bound=Case)


class Arity(Enum):
    ONE = auto()
    OPTIONAL = auto()
    VARIADIC = auto()


_VARIADIC = Arity.VARIADIC  # Reading a member from an Enum is slow enough to show.


class Field(Ref, Generic[T_co]):
    arity = Arity.ONE
    since: str | None = None
    """The version of ptoas that brought the field, if the baseline lacks it."""
    earliest: str | None = None
    """The first version that may have it, where the sources do not say which brought it."""
    until: str | None = None
    """The first version that is known to lack it."""
    was_required = False

    def __init__(self) -> None:
        super().__init__("")

    def __set_name__(self, owner: type, key: str) -> None:
        self.key = key

    @overload
    def __get__(self, op: None, owner: type) -> Self: ...
    @overload
    def __get__(self, op: object, owner: type) -> T_co: ...
    def __get__(self, op: Any, owner: type) -> Any:
        if op is None:
            return self
        return vars(op)[self.key] if op.is_adaptor else self.read(op)

    def read(self, op: Op) -> Any:
        raise NotImplementedError


class ValueField(Field[T_co]):
    """An operand or a result."""

    def __init__(self, kind: Kind, infer: Term | None) -> None:
        super().__init__()
        self.kind = kind
        self.infer = infer
        """The type that follows from the other fields, where syntax or a builder leaves it out."""

    def read(self, op: Op) -> Any:
        return self.shaped((operands_of(op) + op.results)[op.declaration().layout(op)[self.key]])

    def shaped(self, items: tuple[Any, ...]) -> Any:
        """The tuple itself for a variadic field; otherwise its one item, or None."""
        return items if self.arity is _VARIADIC else items[0] if items else None


class Operand(ValueField[T_co]):
    def __init__(
        self, kind: Kind, access: AccessMode, only: Rule | None = None, infer: Term | None = None
    ) -> None:
        super().__init__(kind, infer)
        self.access = access
        self.only = only
        """The access happens unless this is surely false."""
        self.clobbered: Rule | None = None
        """Where this surely holds, the op also uses the operand as scratch."""
        self.state = AccessMode.NONE
        """What is done to the operand's own state, which no pipe touches: a tile's valid shape, say."""

    def values_of(self, given: Any) -> tuple[SSAValue, ...]:
        """The values for an argument. An op with one result stands for that result."""
        if given is None and self.arity is not Arity.ONE:
            return ()
        is_list = self.arity is Arity.VARIADIC
        items = given if is_list and isinstance(given, Sequence) else (given,)
        if is_list != (items is given) or not all(isinstance(item, SSAValue | Operation) for item in items):
            takes = "a sequence of SSA values" if is_list else "an SSA value"
            raise TypeError(f"{self.key} takes {takes}, not {given!r}")
        return tuple(map(SSAValue.get, items))

    def __set__(self, op: Op, given: SSAValue | Operation | Sequence[SSAValue | Operation] | None) -> None:
        op.declaration().rewire(op, self.key, self.values_of(given))


class Result(ValueField[T_co]):
    def __init__(self, kind: Kind, infer: Term | None, view_of: Ref | None) -> None:
        super().__init__(kind, infer)
        self.view_of = view_of
        """The operand whose memory this result is another way into."""

    def __set__(self, op: Op, given: Never) -> None:
        raise AttributeError(f"{self.key} is a result of {op.name}; replace its uses, or the op")


class Property(Field[T]):
    topic = Topic.ATTRIBUTE
    default_until: str | None = None
    """The version of ptoas from which the default has no spelling, and so must be left out."""
    call_default: Any = None
    """What a call that does not name an optional property gives it. There, None leaves it out."""

    def __init__(
        self,
        kind: PropertyKind[Any],
        name: str | None,
        default: Any,
        stored: bool,
        shown: bool,
        spelled: str | None,
        extension: bool,
    ) -> None:
        super().__init__()
        self.kind = kind
        self._name = name
        self.default = default
        self.stored = stored and default is not None and not extension
        self.shown = shown
        self._spelled = spelled
        self.extension = extension
        if default is not None:
            self.arity = Arity.OPTIONAL

    @cached_property
    def name(self) -> str:
        """The property's name in MLIR."""
        return self._name or self.key

    @property
    def spelled(self) -> str:
        """Its name in the attribute dictionary of the custom form."""
        return self._spelled or self.name

    @cached_property
    def default_attribute(self) -> Attribute | None:
        return None if self.default is None or self.kind is FLAG else self.kind.encode(self.default)

    def read(self, op: Operation) -> Any:
        attribute = op.properties.get(self.name)
        if attribute is None and self.arity is Arity.OPTIONAL:
            return self.default
        if attribute is None:
            raise VerifyException(f"{self.name} must be given, as {self.kind}")
        if not self.kind.accepts(attribute):
            raise VerifyException(f"{self.name} must be {self.kind}, but it is {attribute}")
        return self.kind.decode(attribute)

    def encode(self, given: Any) -> Attribute | None:
        """The attribute for a plain value, or the attribute itself; None when the property is left out."""
        if (given is None and self.arity is Arity.OPTIONAL) or (self.kind is FLAG and given is False):
            return None
        if isinstance(given, Attribute) and self.kind.accepts(given):
            return given
        with suppress(ValueError, TypeError, OverflowError, VerifyException):
            if self.kind.is_plain(given):
                attribute = self.kind.encode(given)
                attribute.verify()
                if self.kind.accepts(attribute):
                    return attribute
        raise ValueError(f"{self.key} must be {self.kind}, but it is {given!r}")

    def __set__(self, op: Op, given: T | Attribute) -> None:
        if (attribute := self.encode(given)) is None:
            op.properties.pop(self.name, None)
        else:
            op.properties[self.name] = attribute
        op.__post_init__()

    def __str__(self) -> str:
        return self.name


class RegionField(Field[Region]):
    def __init__(self, single_block: bool) -> None:
        super().__init__()
        self.single_block = single_block

    def read(self, op: Op) -> Region:
        keys = [field.key for field in op.declaration().regions]
        if len(op.regions) != len(keys):
            raise VerifyException(f"{self.key} is missing")
        return op.regions[keys.index(self.key)]

    def __set__(self, op: Op, given: Never) -> None:
        raise AttributeError(f"{self.key} is a region of {op.name}; move blocks into it, or replace the op")


# Without a kind, memory that is accessed is a tile, and any other value has any type.
TileT = TypeVar("TileT", bound=Attribute, default=TileBufType)


def operand(kind: Kind[OtherT] | None = None, *, infer: Term | None = None) -> Operand[SSAValue[OtherT]]:
    """An operand whose value is used, but no memory behind it."""
    return Operand(kind or ANY, AccessMode.NONE, infer=infer)


def inspects(kind: Kind[OtherT]) -> Operand[SSAValue[OtherT]]:
    """An operand whose own state is read: a tile's valid shape or address, or an array on the stack."""
    field = operand(kind)
    field.state = AccessMode.READ
    return field


def changes(kind: Kind[OtherT]) -> Operand[SSAValue[OtherT]]:
    """An operand whose own state is changed."""
    field = operand(kind)
    field.state = AccessMode.WRITE
    return field


def reads(
    kind: Kind[TileT] | None = None, *, only: Rule | None = None, clobbered: Rule | None = None
) -> Operand[SSAValue[TileT]]:
    field: Operand[SSAValue[TileT]] = Operand(kind or TILE, AccessMode.READ, only)
    field.clobbered = clobbered
    return field


def writes(kind: Kind[TileT] | None = None, *, only: Rule | None = None) -> Operand[SSAValue[TileT]]:
    return Operand(kind or TILE, AccessMode.WRITE, only)


def updates(kind: Kind[TileT] | None = None, *, only: Rule | None = None) -> Operand[SSAValue[TileT]]:
    """Memory whose old contents take part in its new ones."""
    return Operand(kind or TILE, AccessMode.READ | AccessMode.WRITE, only)


def scratch(kind: Kind[TileT] | None = None, *, only: Rule | None = None) -> Operand[SSAValue[TileT]]:
    """Memory that the op may overwrite with anything; `only=is_a3` where A5 leaves it alone."""
    return Operand(kind or TILE, AccessMode.WRITE | AccessMode.SCRATCH, only)


def gives(
    kind: Kind[OtherT] | None = None, *, infer: Term | None = None, view_of: Ref | None = None
) -> Result[OpResult[OtherT]]:
    """A result."""
    return Result(kind or ANY, infer, view_of)


def region(*, single_block: bool = True) -> RegionField:
    return RegionField(single_block)


@overload
def prop(
    kind: type[CaseT],
    name: str | None = None,
    *,
    default: CaseT | None = None,
    stored: bool = True,
    shown: bool = False,
    spelled: str | None = None,
    extension: bool = False,
) -> Property[CaseT]: ...
@overload
def prop(
    kind: Kind,
    name: str | None = None,
    *,
    default: int | None = None,
    stored: bool = True,
    shown: bool = False,
) -> Property[int]: ...
@overload
def prop(
    kind: PropertyKind[T],
    name: str | None = None,
    *,
    default: T | None = None,
    stored: bool = True,
    shown: bool = False,
    spelled: str | None = None,
    extension: bool = False,
) -> Property[T]: ...
def prop(
    kind: type[Case] | Kind | PropertyKind[Any],
    name: str | None = None,
    *,
    default: Any = None,
    stored: bool = True,
    shown: bool = False,
    spelled: str | None = None,
    extension: bool = False,
) -> Property[Any]:
    """A property: a case of an enum, an integer of a fixed type such as `I32`, or any `PropertyKind`.

    Args:
        name: its name in MLIR, where that is not the field's.
        default: what an op that does not give it means.
        stored: whether an absent default is filled in, and so appears in the generic form.
        shown: whether the custom form prints a stored default.
        spelled: its name in the custom form's dictionary, where that differs.
        extension: ptoas does not know it, so at its default it is never kept.
    """
    if isinstance(kind, Kind):
        kind = Integers(cast(IntegerType, kind.fixed))
    elif isinstance(kind, type):
        kind = Cases(kind)
    return Property(kind, name, default, stored, shown, spelled, extension)


def flag(name: str | None = None) -> Property[bool]:
    """A unit attribute, read as whether it is there."""
    return prop(FLAG, name, default=False, stored=False)


@overload
def optional(field: Operand[T]) -> Operand[T | None]: ...
@overload
def optional(field: Result[T]) -> Result[T | None]: ...
@overload
def optional(field: Property[T]) -> Property[T | None]: ...
def optional(field: Field[Any]) -> Field[Any]:
    field.arity = Arity.OPTIONAL
    return field


@overload
def variadic(field: Operand[T]) -> Operand[tuple[T, ...]]: ...
@overload
def variadic(field: Result[T]) -> Result[tuple[T, ...]]: ...
def variadic(field: Field[Any]) -> Field[Any]:
    field.arity = Arity.VARIADIC
    return field


def since(version: str, field: FieldT, *, earliest: str | None = None) -> FieldT:
    """An optional field that came with a version of ptoas. Such operands stand last."""
    field.since, field.earliest = version, earliest
    return field


def until(version: str, field: FieldT) -> FieldT:
    """An optional operand for which newer versions have no segment. The op's `history` says that it went."""
    field.until = version
    return field


def formerly_required(field: FieldT) -> FieldT:
    """An optional field that the baseline demands, so it keeps its place among a call's arguments."""
    field.was_required = True
    return field


def default_until(version: str, field: Property[T]) -> Property[T]:
    """A property whose default lost its spelling with a version of ptoas."""
    field.default_until = version
    return field


def default_in_calls(value: T, field: Property[T]) -> Property[T]:
    """An optional property whose absence means different things to different versions, so calls write it."""
    field.call_default = value
    return field
