"""Pointers, and scalar access through them."""

from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, IntegerType, MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.edits import DICTIONARY, TYPE, Rewrite, compiled
from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.effects import Access, Effect, Element, Extent
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import literal_integer, space_of
from ptodialect.ir.fields import Operand, gives, operand, reads, writes
from ptodialect.ir.kinds import I64, INDEX, INTEGER, PTR, Kind, scalars
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.base import MEMREF_OPERANDS
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.surroundings import enclosing, is_simt_code, placed
from ptodialect.ir.rules.terms import Topic, facet
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import (
    NEWEST,
    UNDATED,
    Change,
    Doubted,
    Dropped,
    Respelled,
    Version,
    printed_for,
    written,
)

_ANY_MEMREF = Kind("a memref", lambda type: isinstance(type, MemRefType | UnrankedMemRefType))


def _stated_space(type: Attribute) -> Space | None:
    space = getattr(type, "memory_space", None)
    return space.data if isinstance(space, CaseAttr) and isinstance(space.data, Space) else None


_memref_space = facet("{}'s memory space", Topic.SPACE, _stated_space)


def _succeeded_by(name: str, version: str) -> Dropped:
    """The successor has the same syntax, except that it wants a pointer's type in full."""
    pattern = (
        rf'"(?P<quoted>[\w.]+)"|(?P<name>[\w.]+)(?:[^:{{}}]|{DICTIONARY})*: '
        r"(?:(?P<first>)(?=<)|\w+ -> (?P<last>)(?=<))?"
    )
    names = {"quoted": name, "name": name, "first": "!pto.ptr", "last": "!pto.ptr"}
    return Dropped(version, instead=f"write {name}", fix=Rewrite(pattern, names))


_TYPED_OFFSETS = "0.77"
_BUFFER_TYPE = rf"(?=!pto\.ptr|memref|<)(?:{TYPE}|<[^<>]*>)"
_UP_TO_BUFFER = rf"[^:{{}}]*(?:{DICTIONARY} )?: (?:{TYPE} , )*?{_BUFFER_TYPE}"


class _OffsetType(Piece):
    """The `, index` after a pointer's type, which the newest pypto writes."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def parse(self, parser: Parser, draft: Draft) -> None:
        if compiled(self.pattern).match(parser.lexer.input.content, parser.pos):
            parser.parse_punctuation(",")
            parser.parse_type()

    def print(self, printer: Printer, plan: Plan) -> None:
        if printed_for(plan.op) >= Version.of(_TYPED_OFFSETS):
            printer.print_string(", index")


def _typed_offset(pattern: str) -> tuple[dict[str, Piece], tuple[Change, ...]]:
    """The directive `$offset_type`, and the history of an op that has it."""
    is_typed = written(rf"{_UP_TO_BUFFER} {pattern}")
    return {"offset_type": _OffsetType(pattern)}, (
        Respelled(
            _TYPED_OFFSETS,
            "with the type of its offset",
            is_typed,
            earliest=str(NEWEST.next),
            instead="leave `, index` out",
            fix=Rewrite(rf"{_UP_TO_BUFFER}(?P<type> {pattern})", {"type": ""}),
        ),
        Doubted(
            _TYPED_OFFSETS,
            "with an untyped offset",
            written(r"pto\.") & ~is_typed,
            instead="write `, index` after the pointer's type",
            fix=Rewrite(rf"{_UP_TO_BUFFER}(?P<type>)", {"type": ", index"}),
        ),
    )


OFFSET_TYPE, OFFSET_TYPE_HISTORY = _typed_offset(r", index\b")
# A lone `index` after the pointer's type is the type of the value.
STORED_OFFSET_TYPE, STORED_OFFSET_TYPE_HISTORY = _typed_offset(r", index(?= ,)")


class AddPtrOp(Op):
    """Move a pointer by `offset` elements."""

    name = "pto.addptr"
    ptr = operand(PTR)
    offset = operand(INDEX)
    result = gives(PTR, infer=ptr, view_of=ptr)
    syntax = "%ptr, %offset{attrs} : !!ptr$offset_type -> !!result"
    directives = OFFSET_TYPE
    history = OFFSET_TYPE_HISTORY
    purity = Purity.PURE
    rules = require(result == ptr)


def _claims_a_wrong_alignment(op: "CastPtrOp") -> bool:
    if (claim := op.attributes.get("pto.alignment")) is None:
        return False
    if not (isinstance(claim, IntegerAttr) and isinstance(address := op.input.type, IntegerType)):
        return True
    size = claim.value.data
    fits = 0 < size < 2 ** min(address.bitwidth, 63) and size.bit_count() == 1
    return not fits or (literal_integer(op.input) or 0) % size != 0


class CastPtrOp(Op):
    """Turn an integer, a memref or a pointer into a pointer, or a pointer into an integer."""

    name = "pto.castptr"
    input = operand(PTR | _ANY_MEMREF | INTEGER)
    result = gives(PTR | INTEGER, view_of=input)
    syntax = "%input{attrs} : !input -> !result"
    purity = Purity.PURE
    rules = require(
        when(input.is_a(PTR), result.space == input.space, otherwise=result.is_a(PTR)),
        result.space == _memref_space(input),
    )
    history = (
        Dropped(
            "0.77",
            "with a pto.alignment that cannot hold",
            placed("so", _claims_a_wrong_alignment),
            earliest=UNDATED,
            instead="claim it only of an integer address, as a power of two that divides it",
        ),
    )


class IntToPtrOp(Op):
    """The pointer to a byte address."""

    name = "pto.inttoptr"
    addr = operand(scalars("int64"))
    result = gives(PTR)
    syntax = "%addr{attrs} : !addr -> !!result"
    purity = Purity.PURE
    rules = require(result.of("int8 int16 int32 int64 f16 bf16 f32 f64 fp8 hif8 fp4"))
    history = (_succeeded_by(CastPtrOp.name, "0.64"),)


class PtrToIntOp(Op):
    """The byte address of a pointer."""

    name = "pto.ptrtoint"
    ptr = operand(PTR)
    result = gives(I64)
    syntax = "%ptr{attrs} : !!ptr -> !result"
    purity = Purity.PURE
    history = IntToPtrOp.history


VECTOR_SCOPES = ("pto.vecscope", "pto.strict_vecscope")


def on_its_pipe(op: Operation, access: Access) -> Access:
    """In a vector scope or in SIMT code, a scalar access is an instruction of the vector unit's function."""
    in_ub = space_of(access.value.type) is Space.VEC
    in_scope = in_ub and enclosing(op, *VECTOR_SCOPES)
    return access.on(Pipe.V) if in_scope or is_simt_code(op) else access


class ScalarAccess(Op):
    runs_on = Pipe.S

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Element(self.operands[1])

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [on_its_pipe(self, access) for access in self.accesses(arch)]


class LoadScalarOp(ScalarAccess):
    """Read one element through the scalar unit's cache: `value = ptr[offset]`."""

    name = "pto.load_scalar"
    ptr = reads(PTR)
    offset = operand(INDEX)
    value = gives(infer=ptr.element)
    syntax = "%ptr[%offset]{attrs} : !!ptr -> !value"
    purity = Purity.OBSERVES
    rules = require(ptr.element == value)
    history = (_succeeded_by("pto.load", "0.64"), MEMREF_OPERANDS)


class StoreScalarOp(ScalarAccess):
    """Write one element through the scalar unit's cache: `ptr[offset] = value`."""

    name = "pto.store_scalar"
    ptr = writes(PTR)
    offset = operand(INDEX)
    value = operand(infer=ptr.element)
    syntax = "%value, %ptr[%offset]{attrs} : !!ptr, !value"
    rules = require(ptr.element == value)
    history = (_succeeded_by("pto.store", "0.64"), MEMREF_OPERANDS)
