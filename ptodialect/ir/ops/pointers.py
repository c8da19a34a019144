"""Pointers, and scalar access through them."""

from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.edits import DICTIONARY, TYPE, Rewrite, compiled
from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.effects import Access, Effect, Element, Extent
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import space_of
from ptodialect.ir.fields import Operand, gives, operand, reads, writes
from ptodialect.ir.kinds import I64, INDEX, INTEGER, PTR, Kind, scalars
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.base import MEMREF_OPERANDS
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.surroundings import enclosing, is_simt_code
from ptodialect.ir.rules.terms import Topic, facet
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import NEWEST, Added, Doubted, Dropped, Version, printed_for, written

_ANY_MEMREF = Kind("a memref", lambda type: isinstance(type, MemRefType | UnrankedMemRefType))


def _stated_space(type: Attribute) -> Space | None:
    space = getattr(type, "memory_space", None)
    return space.data if isinstance(space, CaseAttr) and isinstance(space.data, Space) else None


_memref_space = facet("{}'s memory space", Topic.SPACE, _stated_space)


def _succeeded_by(name: str, version: str) -> Dropped:
    """The successor has the same syntax, except that it wants a pointer's type in full."""
    pattern = (
        r'"(?P<quoted>[\w.]+)"|(?P<name>[\w.]+)(?:[^:{}]|\{[^{}]*\})*: '
        r"(?:(?P<first>)(?=<)|\w+ -> (?P<last>)(?=<))?"
    )
    names = {"quoted": name, "name": name, "first": "!pto.ptr", "last": "!pto.ptr"}
    return Dropped(version, instead=f"write {name}", fix=Rewrite(pattern, names))


_TYPED_OFFSETS = "0.77"
_TYPED_OFFSET = r", index (?=,|->)"
_has_typed_offset = written(rf"[^:{{}}]*(?:{DICTIONARY} )?: (?:{TYPE}|<[^<>]*>) {_TYPED_OFFSET}")


class _OffsetType(Piece):
    """The `, index` after a pointer's type, which the newest pypto writes."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        if compiled(_TYPED_OFFSET).match(parser.lexer.input.content, parser.pos):
            parser.parse_punctuation(",")
            parser.parse_type()

    def print(self, printer: Printer, plan: Plan) -> None:
        if printed_for(plan.op) >= Version.of(_TYPED_OFFSETS):
            printer.print_string(", index")


OFFSET_TYPE: dict[str, Piece] = {"offset_type": _OffsetType()}
OFFSET_TYPE_HISTORY = (
    Added(
        _TYPED_OFFSETS,
        "with the type of its offset",
        _has_typed_offset,
        earliest=str(NEWEST.next),
        instead="leave `, index` out",
    ),
    Doubted(
        _TYPED_OFFSETS,
        "without the type of its offset",
        written(r"pto\.") & ~_has_typed_offset,
        instead="write `, index` after the pointer's type",
    ),
)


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
