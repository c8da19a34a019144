"""Loads, stores and atomics of one value. An offset counts elements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import UnitAttr, VectorType
from xdsl.ir import Operation
from xdsl.parser import Parser

from ptodialect.edits import VALUE, Rewrite
from ptodialect.ir.cases import Case
from ptodialect.ir.effects import Effect, Element, Extent, Span, times
from ptodialect.ir.elements import bits_of
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, updates, writes
from ptodialect.ir.kinds import I64, INDEX, PTR, scalars
from ptodialect.ir.micro.base import MicroOp, VectorMicroOp
from ptodialect.ir.micro.enums import L1Cache, LoadL2Cache, Signedness, StoreL2Cache
from ptodialect.ir.micro.generic.base import with_generic_ops
from ptodialect.ir.micro.kinds import BUFFER, packed
from ptodialect.ir.micro.spelling import Keywords, Silent
from ptodialect.ir.micro.vocabulary import held_in, in_simt_code, memory
from ptodialect.ir.op import Purity
from ptodialect.ir.ops.pointers import (
    OFFSET_TYPE,
    OFFSET_TYPE_HISTORY,
    STORED_OFFSET_TYPE,
    STORED_OFFSET_TYPE_HISTORY,
    on_its_pipe,
)
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.surroundings import enclosing, has_attribute, placed
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.syntax.pieces import Draft, Plan
from ptodialect.ir.target import ENTRY_MARKS, Arch
from ptodialect.ir.versions import Dropped

_HALF_PAIR = packed("f16 bf16")
_WORD = scalars("i32 i64")
_ATOMIC = _WORD | scalars("f16 bf16 f32") | _HALF_PAIR
_DEVICE_WORD = scalars("i8 i16 i32 i64")
_CACHEABLE = (
    scalars("int8 int16 int32 int64 f16 bf16 f32 f64 fp8 hif8 hif8x2")
    | packed("int8 int16 int32 f16 bf16 f32 fp8")
    | packed("fp8", 4)
    | packed("fp8", 8)
)

_ptr, _value = Ref("ptr"), Ref("value")


class _UsualPolicies(Silent):
    """The custom form fills in the cache policies that it leaves out; the generic form does not."""

    def __init__(self, **policies: Case) -> None:
        self.policies = policies

    def parse(self, parser: Parser, draft: Draft) -> None:
        for name, policy in self.policies.items():
            draft.properties.setdefault(name, policy.attr)

    def fits(self, plan: Plan) -> bool:
        return self.policies.keys() <= plan.op.properties.keys()


_POLICIES = "[? l1cache(#l1cache)?][? l2cache(#l2cache)?]{attrs}$usual_policies"


class Access(MicroOp):
    """The scalar unit makes it, or in SIMT code each thread, on the vector pipe."""

    runs_on = Pipe.S
    rules = require(_value == _ptr.element)

    @property
    def size(self) -> int:
        """The bytes of the value."""
        type = self.operand("value").type
        lanes = type.element_count() if isinstance(type, VectorType) else 1
        return lanes * -(-(bits_of(dtype_of(type)) or 64) // 8)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Element(self.operand("offset"))

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [on_its_pipe(self, access) for access in self.accesses(arch)]


class LoadOp(Access):
    """Load one element."""

    name = "pto.load"
    at_any_level = True
    ptr = reads(BUFFER)
    offset = operand(INDEX)
    value = gives(infer=ptr.element)
    syntax = "%ptr[%offset]{attrs} : !ptr$offset_type -> !value"
    directives = OFFSET_TYPE
    history = OFFSET_TYPE_HISTORY
    purity = Purity.OBSERVES


class StoreOp(Access):
    """Store one element."""

    name = "pto.store"
    at_any_level = True
    ptr = writes(BUFFER)
    offset = operand(INDEX)
    value = operand(infer=ptr.element)
    syntax = "%value, %ptr[%offset]{attrs} : !ptr$offset_type, !value"
    directives = STORED_OFFSET_TYPE
    history = STORED_OFFSET_TYPE_HISTORY


class CachedAccess(Access, VectorMicroOp):
    ptr = reads(PTR)
    offset = operand(INDEX)
    l1cache = optional(prop(Keywords(L1Cache)))
    runs_on = Pipe.V
    rules = require(held_in("gm", ptr), in_simt_code)
    history = OFFSET_TYPE_HISTORY

    @property
    def alignment(self) -> int:
        """A short vector goes as one word of its whole size."""
        return self.size if isinstance(self.operand("value").type, VectorType) else 1


class LdgOp(CachedAccess):
    """A thread's load from global memory, with its own cache policies."""

    name = "pto.ldg"
    l2cache = optional(prop(Keywords(LoadL2Cache)))
    value = gives(_CACHEABLE, infer=_ptr.element)
    syntax = f"%ptr[%offset]{_POLICIES} : !ptr$offset_type -> !value"
    directives = OFFSET_TYPE | {
        "usual_policies": _UsualPolicies(l1cache=L1Cache.CACHE, l2cache=LoadL2Cache.NMFV)
    }


class StgOp(CachedAccess):
    """A thread's store to global memory, with its own cache policies."""

    name = "pto.stg"
    ptr = writes(PTR)
    offset = operand(INDEX)
    value = operand(_CACHEABLE, infer=_ptr.element)
    l2cache = optional(prop(Keywords(StoreL2Cache)))
    syntax = f"%value, %ptr[%offset]{_POLICIES} : !ptr$offset_type, !value"
    directives = OFFSET_TYPE | {
        "usual_policies": _UsualPolicies(l1cache=L1Cache.CACHE, l2cache=StoreL2Cache.NMFV)
    }


def _in_entry_function(op: Operation) -> bool:
    function = enclosing(op, "func.func")
    marks = function.attributes if function else {}
    return any(isinstance(marks.get(name), UnitAttr) for name in ENTRY_MARKS)


class DeviceAccess(Access):
    rules = require(
        ~has_attribute("l1cache"),
        ~has_attribute("l2cache"),
        held_in("gm", _ptr),
        ~in_simt_code,
        placed("inside a pto.entry function", _in_entry_function),
    )

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        """Not an `Element`, which would go through the cache."""
        return Span(times(self.operand("offset"), self.size), self.size)


class LdDevOp(DeviceAccess):
    """Load an integer from global memory, past the data cache."""

    name = "pto.ld_dev"
    ptr = reads(PTR)
    offset = operand(INDEX)
    value = gives(_DEVICE_WORD, infer=ptr.element)
    syntax = "%ptr[%offset]{attrs} : !ptr -> !value"


class StDevOp(DeviceAccess):
    """Store an integer to global memory, past the data cache."""

    name = "pto.st_dev"
    value = operand(_DEVICE_WORD, infer=_ptr.element)
    ptr = writes(PTR)
    offset = operand(INDEX)
    syntax = "%value, %ptr[%offset]{attrs} : !ptr, !value"


_ATOMIC_OPTIONS = "[? l2cache(#l2cache)?][? #signedness?]{attrs}$usual_policies : !ptr, !value -> !old"
_OPERANDS = rf"{VALUE}(?: , {VALUE})+"
_SIGNEDNESS = r"signedness = #pto\.signedness<\w+>"
# The generic form is common, since the custom one cannot leave out the cache policy.
_WITHOUT_SIGNEDNESS = Rewrite(
    rf"[\w.]+ {_OPERANDS}(?: l2cache \( \w+ \))?(?P<word> (?:un)?signed)"
    rf'|"[\w.]+"\( {_OPERANDS} \)(?:(?P<only> <\{{ {_SIGNEDNESS} \}}>)'
    rf"| <\{{[^,{{}}]*(?P<last>, {_SIGNEDNESS}))",
    dict.fromkeys(("word", "only", "last"), ""),
)


class Atomic(Access):
    ptr = updates(PTR)
    value = operand(_ATOMIC, infer=ptr.element)
    l2cache = optional(prop(Keywords(StoreL2Cache)))
    signedness = optional(prop(Keywords(Signedness)))
    old = gives(_ATOMIC, infer=value)
    syntax = f"%ptr, %value{_ATOMIC_OPTIONS}"
    directives = {"usual_policies": _UsualPolicies(l2cache=StoreL2Cache.NMFV)}
    rules = require(
        same(value, old),
        when(value.is_a(I64), held_in("gm", ptr), otherwise=memory(ptr).among("gm", "ub")),
        when(signedness.present, value.is_a(_WORD)),
        when(
            value.is_a(_HALF_PAIR),
            in_simt_code,
            placed("one whose result is never used", lambda op: op.old.first_use is None),
        ),
    )

    @property
    def is_atomic(self) -> bool:
        return True

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Span(0, self.size)


class SignlessAtomic(Atomic):
    """Its result is the same for signed and unsigned integers."""

    history = (
        with_generic_ops(
            Dropped,
            "with a signedness",
            Atomic.signedness.present,
            instead="leave it out",
            fix=_WITHOUT_SIGNEDNESS,
        ),
    )


class AtomicExchOp(SignlessAtomic):
    """Replace a value in memory, and give the old one."""

    name = "pto.atomic_exch"


class AtomicAddOp(SignlessAtomic):
    """Add to a value in memory, and give the old one."""

    name = "pto.atomic_add"


class AtomicSubOp(SignlessAtomic):
    """Subtract from a value in memory, and give the old one."""

    name = "pto.atomic_sub"


class AtomicMaxOp(Atomic):
    """Raise a value in memory to at least `value`, and give the old one."""

    name = "pto.atomic_max"


class AtomicMinOp(Atomic):
    """Lower a value in memory to at most `value`, and give the old one."""

    name = "pto.atomic_min"


class AtomicCasOp(SignlessAtomic):
    """Replace a value in memory if it equals `compare`, and give the old one."""

    name = "pto.atomic_cas"
    ptr = updates(PTR)
    compare = operand(_ATOMIC, infer=_value)
    value = operand(_ATOMIC, infer=ptr.element)
    syntax = f"%ptr, %compare, %value{_ATOMIC_OPTIONS}"
    rules = require(same(value, compare))


class BitwiseAtomic(SignlessAtomic):
    rules = require(_value.is_a(_WORD))


class AtomicAndOp(BitwiseAtomic):
    """Clear the bits in memory that `value` lacks, and give the old value."""

    name = "pto.atomic_and"


class AtomicOrOp(BitwiseAtomic):
    """Set the bits of `value` in memory, and give the old value."""

    name = "pto.atomic_or"


class AtomicXorOp(BitwiseAtomic):
    """Flip the bits of `value` in memory, and give the old value."""

    name = "pto.atomic_xor"
