"""The base of every PTO op. A subclass is the only place that knows its op."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, cast

from xdsl.ir import Attribute, OpTraits, SSAValue
from xdsl.irdl import IRDLOperation, OpDef
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import OpTrait, Pure
from xdsl.utils.exceptions import VerifyException

from ptodialect._xdsl import operands_of
from ptodialect.ir.declaration import SEGMENTS, Declaration
from ptodialect.ir.effects import Access, Effect, Extent, Part
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import storage_of
from ptodialect.ir.fields import Operand
from ptodialect.ir.legality import form_problem, verdict_of
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import AllOf, Ref, Rule, Term
from ptodialect.ir.signatures import signature_of
from ptodialect.ir.syntax.forms import Syntax
from ptodialect.ir.target import Arch, arch_of

if TYPE_CHECKING:
    from inspect import Signature

    from ptodialect.ir.syntax.pieces import Piece
    from ptodialect.ir.versions import Change


class Core(StrEnum):
    """The kind of core that can run an op."""

    CUBE = auto()
    VECTOR = auto()
    SHARED = auto()


class Purity(Enum):
    """What general passes may assume."""

    ACTS = auto()
    """Does something beyond its results: never merged or removed."""
    OBSERVES = auto()
    """Its results depend on state, which it leaves alone."""
    CREATES = auto()
    """Gives a new buffer or handle: removed when unused, never merged."""
    PURE = auto()


class Apart(NamedTuple):
    """The op gives a wrong result when `output` shares bytes with one of `inputs`."""

    output: Term
    """An operand, or one member of a variadic one. So is each of `inputs`."""
    inputs: Sequence[Term]
    only: Rule | None = None
    """The hazard exists only where this surely holds."""
    same_start_is_safe: Rule | bool = False
    """Whether the two may overlap when they begin at the same byte."""

    @property
    def input_keys(self) -> list[str]:
        return list(map(_key_of, self.inputs))

    def parts(self, op: Op, output: tuple[str, SSAValue], other: tuple[str, SSAValue]) -> bool:
        """Whether this is about two operands, each given as its field's key and its value."""
        return _is_named(op, *output, (self.output,)) and _is_named(op, *other, self.inputs)


def _key_of(operand: Term) -> str:
    return operand.key if isinstance(operand, Ref) else _key_of(operand.parts[0])


def _is_named(op: Op, key: str, value: SSAValue, operands: Sequence[Term]) -> bool:
    return any(
        isinstance(operand, Ref) or value in operand.ssa(op.site())
        for operand in operands
        if _key_of(operand) == key
    )


class Make(Protocol):
    """Adds an op by its name, and gives its results."""

    def __call__(
        self, name: str, operands: Sequence[SSAValue], types: Sequence[Attribute], /, **properties: Attribute
    ) -> Sequence[SSAValue]: ...


class Expansion:
    """Mixed into an op that only stands for others. Analyses and the executor see those instead."""

    @property
    def expands(self) -> bool:
        """False for a form of the op that has a meaning of its own."""
        return True

    def expand(self, make: Make) -> Sequence[SSAValue]:
        """Make those ops, and give the values for this one's results."""
        raise NotImplementedError


_CORE_OF_PIPE: dict[Pipe | None, Core] = {
    Pipe.V: Core.VECTOR,
    Pipe.M: Core.CUBE,
    Pipe.MTE1: Core.CUBE,
    Pipe.FIX: Core.CUBE,
}


class _ConstructorSignature:
    """Shows `help` and `inspect` each op's own parameters."""

    def __get__(self, op: Op | None, cls: type[Op]) -> Signature:
        from ptodialect.ir.construction import constructor_signature

        return constructor_signature(cls)


class Op(IRDLOperation):
    """An op is its fields (`fields.py`) and the attributes below. Its docstring is its reference entry."""

    syntax: ClassVar[str] = ""
    """The template of the custom form (`syntax/template.py`), or `one_of` several."""
    directives: ClassVar[Mapping[str, Piece]] = {}
    """Pieces of syntax that no template can spell, by the name that templates call them."""
    rules: ClassVar[AllOf] = AllOf()
    """`require(...)`, added to the bases' rules. The first that is broken is reported."""
    library: ClassVar[AllOf] = AllOf()
    """As `rules`, for what ptoas lets through and the device's library does not. See also `doubtful`."""
    runs_on: ClassVar[Pipe | Term | None] = None
    """The pipe that makes the op's accesses."""
    affinity: ClassVar[Core | Term | None] = None
    """The kind of core, where it does not follow from the tiles accessed or from the pipe."""
    purity: ClassVar[Purity] = Purity.ACTS
    prints: ClassVar[bool] = False
    """Writes text for the user, so two such ops keep their order."""
    apart: ClassVar[Sequence[Apart]] = ()
    in_place: ClassVar[tuple[Ref, Ref] | None] = None
    """An output and an input that must be the same bytes, because the device reads only the output."""
    inexact_in_place: ClassVar[Rule | None] = None
    """When the op rounds in another way if its output lies on an input."""
    retains_tiles: ClassVar[bool] = False
    """Keeps the addresses of its tiles, which later ops use without naming them."""
    library_scratch: ClassVar[Rule | None] = None
    """When the op overwrites the device's `library_scratch` bytes, for want of a scratch operand."""
    extension: ClassVar[Rule | bool] = False
    """Whether, or when, this is an op of ours that ptoas does not read."""
    history: ClassVar[Sequence[Change]] = ()
    """The forms that came or went with a version of ptoas, added to the bases' (`versions.py`)."""
    micro: ClassVar[bool] = False
    """Below the tile level."""
    at_any_level: ClassVar[bool] = False
    """A micro-op with which newer versions of ptoas write the scalar code of tile-level kernels too."""
    segmented: ClassVar[bool] = False
    """Has `operandSegmentSizes` though one optional or variadic operand would not need it."""
    structure: ClassVar[Sequence[OpTrait]] = ()
    """xDSL traits such as `IsTerminator`."""

    is_adaptor: ClassVar[bool] = False
    """An op's fields read the op itself, unlike those of a standard op's declaration."""

    __signature__ = _ConstructorSignature()
    _declaration: ClassVar[Declaration | None] = None
    _syntax: ClassVar[Syntax | None] = None
    _definition: ClassVar[OpDef | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # All that is derived from a declaration waits for its first use, which keeps start-up short.
        cls._declaration = cls._syntax = cls._definition = None
        cls.traits = OpTraits(cls._traits)

    def __init__(self, *args: Any, **keywords: Any) -> None:
        """Takes the op's fields: required operands and properties by position, and the rest by keyword."""
        from ptodialect.ir.construction import initialize

        initialize(self, args, keywords)

    @classmethod
    def _traits(cls) -> tuple[OpTrait, ...]:
        from ptodialect.ir.memory_effects import DeclaredEffects

        return *cls.structure, Pure() if cls.purity is Purity.PURE else DeclaredEffects()

    def __post_init__(self) -> None:
        declaration = self.declaration()
        for name, default in declaration.defaults.items():
            self.properties.setdefault(name, default)
        if SEGMENTS in self.attributes and not declaration.segmented:
            # Some of ptoas's parsers leave this on ops without segments, and then cannot read it back.
            del self.attributes[SEGMENTS]
        if declaration.later_operands:
            declaration.add_later_segments(self)
        for field in declaration.extensions:
            if self.properties.get(field.name) == field.default_attribute:
                self.properties.pop(field.name, None)

    @classmethod
    def declaration(cls) -> Declaration:
        if cls._declaration is None:
            cls._declaration = Declaration(cls)
        return cls._declaration

    @classmethod
    def forms(cls) -> Syntax:
        if cls._syntax is None:
            cls._syntax = Syntax(cls.declaration())
        return cls._syntax

    @classmethod
    def get_irdl_definition(cls) -> OpDef:
        if cls._definition is None:
            from ptodialect.ir.irdl import op_definition

            cls._definition = op_definition(cls.declaration())
        return cls._definition

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cast(Self, cls.forms().parse(parser))

    def print(self, printer: Printer) -> None:
        self.forms().print(printer, self)

    def has_custom_form(self) -> bool:
        """Whether a custom form says everything about this op."""
        return self.forms().plan(self) is not None

    def normalize(self) -> None:
        """Bring an op that was read in an older generic form up to date."""

    def site(self, arch: Arch | None = None, *, level: int | None = None) -> Site:
        return self.declaration().site(self, arch or arch_of(self), level)

    def problem(self, arch: Arch | None = None, *, level: int | None = None) -> Problem | None:
        """Why ptoas would refuse to read this op or, given a level from 1 to 3, to compile it."""
        return verdict_of(self, arch or arch_of(self), level)[0]

    def verify_(self) -> None:
        if problem := self.problem():
            raise VerifyException("; ".join((problem.message, *problem.hints)))
        for trait in self.structure:
            trait.verify(self)

    def pipe_of(self, arch: Arch | None = None) -> Pipe | None:
        return signature_of(self, arch or arch_of(self)).pipe

    def accesses(self, arch: Arch | None = None) -> list[Access]:
        """The operands whose memory the op reads and writes, in operand order, on the pipe `runs_on`."""
        arch = arch or arch_of(self)
        signature, operands = signature_of(self, arch), operands_of(self)
        return [
            Access(operands[index], mode, signature.pipe, self.extent(field, arch), field, self.is_atomic)
            for field, index, mode in signature.accessed
        ]

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        """Which bytes of an operand the op touches."""
        return Part.VALID

    @property
    def is_atomic(self) -> bool:
        """Whether what it writes to global memory is combined atomically with what is there."""
        return False

    def effects(self, arch: Arch) -> Iterable[Effect]:
        """All that the op does beyond giving its results, in order. Most ops only make their accesses."""
        return self.accesses(arch)

    def core_of(self, arch: Arch | None = None) -> Core:
        arch = arch or arch_of(self)
        signature = signature_of(self, arch)
        if signature.core is None:
            signature.core = self._core(arch)
        return signature.core

    def _core(self, arch: Arch) -> Core:
        affinity = type(self).affinity
        if core := affinity.value(self.site(arch)) if isinstance(affinity, Term) else affinity:
            return Core(core)
        tiles = [storage_of(access.value.type) for access in self.accesses(arch)]
        if spaces := {tile.space for tile in tiles if tile is not None}:
            # A vector core can write to mat; only the cube core reaches the other buffers.
            return Core.VECTOR if spaces - {Space.MAT} == {Space.VEC} else Core.CUBE
        return _CORE_OF_PIPE.get(self.pipe_of(arch), Core.SHARED)

    def extensions_used(self) -> list[str]:
        """What ptoas would not read in this op."""
        used = [field.name for field in self.declaration().extensions if field.name in self.properties]
        extension = type(self).extension
        if extension is True:
            return [self.name]
        if isinstance(extension, Rule) and not form_problem(self) and extension.value(self.site()):
            used.append(f"{self.name} when {extension}")
        return used
