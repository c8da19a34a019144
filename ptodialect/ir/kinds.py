"""What an operand or a result may be."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic

from typing_extensions import TypeVar
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from ptodialect.ir import conv_tiles, tiles, types
from ptodialect.ir.elements import element_set, name_of
from ptodialect.ir.records import PTOType
from ptodialect.ir.wording import either

TypeT = TypeVar("TypeT", bound=Attribute, covariant=True, default=Attribute)
OtherT = TypeVar("OtherT", bound=Attribute, default=Attribute)


class Kind(Generic[TypeT]):
    """A set of types with a name for people, and their class for type checkers. Join kinds with `|`."""

    def __init__(
        self,
        label: str,
        accepts: Callable[[Attribute], bool],
        *,
        fixed: Attribute | None = None,
        base: type[PTOType] | None = None,
    ) -> None:
        self.labels: tuple[str, ...] = (label,)
        self.accepts = accepts
        self.fixed = fixed
        """The only type of this kind, which syntax and builders may then leave out."""
        self.base = base
        """The class of every type of this kind, whose name syntax may then leave out."""

    def __or__(self, other: Kind[OtherT]) -> Kind[TypeT | OtherT]:
        joined: Kind[TypeT | OtherT] = Kind("", lambda type: self.accepts(type) or other.accepts(type))
        joined.labels = self.labels + other.labels
        return joined

    def __str__(self) -> str:
        return either(self.labels)


def exactly(fixed: OtherT, label: str | None = None) -> Kind[OtherT]:
    return Kind(label or name_of(fixed), lambda type: type == fixed, fixed=fixed)


def instances(label: str, cls: type[OtherT]) -> Kind[OtherT]:
    if not issubclass(cls, PTOType):
        return Kind(label, lambda type: isinstance(type, cls))
    return Kind(label, lambda type: isinstance(type, cls), base=cls, fixed=None if cls.FIELDS else cls())


def scalars(words: str) -> Kind:
    """Scalars of these element types; `ElementSet` lists the words."""
    allowed = element_set(words)
    kind = Kind("", lambda type: name_of(type) in allowed)
    kind.labels = tuple(allowed.labels())
    return kind


ANY: Kind = Kind("any type", lambda type: True)
INDEX = exactly(builtin.IndexType(), "index")
I1 = exactly(builtin.i1, "i1")
I8 = exactly(builtin.i8, "i8")
I16 = exactly(builtin.i16, "i16")
I32 = exactly(builtin.i32, "i32")
I64 = exactly(builtin.i64, "i64")
F32 = exactly(builtin.f32, "f32")
INTEGER = scalars("int")
SIGNLESS = scalars("signless")
FLOAT = scalars("float")
SCALAR = SIGNLESS | FLOAT
UNSIGNED = scalars("unsigned")

TILE = instances("a tile", tiles.TileBufType)
MULTI_TILE = instances("a multi-tile buffer", tiles.MultiTileBufType)
CONV_TILE = instances("a convolution tile", conv_tiles.ConvTileBufType)
PTR = instances("a pointer", types.PtrType)
TENSOR_VIEW = instances("a tensor view", types.TensorViewType)
PARTITION = instances("a partition view", types.PartitionViewType)
TENSOR = instances("a ranked tensor", builtin.TensorType)
MEMREF = instances("a memref", builtin.MemRefType)
VIEW = TENSOR_VIEW | PARTITION
DATA = TILE | PARTITION | TENSOR
"""What ptoas lets a tile op take before the op's own rules narrow it."""

LOCAL_ARRAY = instances("a local array", types.LocalArrayType)
STRUCT = instances("a struct", types.StructType)
EVENT_ID_ARRAY = instances("an event id array", types.EventIdArrayType)
PIPE = instances("a pipe", types.PipeType)
SESSION = instances("an async session", types.AsyncSessionType)
ASYNC_EVENT = instances("an async event", types.AsyncEventType)
PREFETCH_CONTEXT = instances("a prefetch context", types.PrefetchContextType)
