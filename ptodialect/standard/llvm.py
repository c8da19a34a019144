"""The ops of the `llvm` dialect that scalar code in kernels uses."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, VectorType, i32
from xdsl.dialects.llvm import FastMathAttr, OverflowAttr
from xdsl.ir import Attribute, TypeAttribute

from ptodialect.ir.fields import flag, gives, operand, optional, prop, variadic
from ptodialect.ir.kinds import ANY, I1, I64, Kind
from ptodialect.ir.properties import STRING, Instances
from ptodialect.ir.standard.attributes import ForeignType
from ptodialect.ir.standard.types import integers
from ptodialect.standard import cf
from ptodialect.standard.builtin import Terminator
from ptodialect.standard.checks import Wrong, must_be
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.integers import PREDICATES, width_of
from ptodialect.standard.kinds import SIGNLESS, FlagSet, Keywords, Where, element, is_signless, truths
from ptodialect.standard.pieces import FunctionalType, MixedList

_DYNAMIC = -(1 << 31)


def _name(type: Attribute) -> str:
    return type.attr_name.data if isinstance(type, ForeignType) else type.name


def _vectors(kind: Kind) -> Kind:
    """An `!llvm.vec` is kept as text, so its elements pass."""

    def accepts(type: Any) -> bool:
        if isinstance(type, VectorType):
            return len(type.shape) == 1 and kind.accepts(type.element_type)
        return _name(type) == "llvm.vec"

    return Kind("a vector of them", accepts)


_POINTER = Kind("an !llvm.ptr", lambda type: type.name == "llvm.ptr")
_FLOAT = Kind("a float", lambda type: type.name in ("f16", "bf16", "f32", "f64", "f80", "f128"))
_SCALAR = SIGNLESS | _FLOAT | Kind("an !llvm type", lambda type: _name(type).startswith("llvm."))
_INTEGERS, _FLOATS, _POINTERS = (kind | _vectors(kind) for kind in (SIGNLESS, _FLOAT, _POINTER))
# Where any type will do, MLIR does not look at a vector's elements, so vectors of fp8 pass.
_ANY = Kind("a type that LLVM has", (_SCALAR | _vectors(ANY)).accepts)
_SIZED = Kind(
    "a sized type that LLVM has",
    lambda type: _ANY.accepts(type) and type.name not in ("llvm.void", "llvm.func"),
)
_VECTOR = Kind("a vector that LLVM has", _vectors(_SCALAR).accepts)
_TYPE = Instances(TypeAttribute, "a type")


class Alloca(StandardOp, ops="alloca"):
    syntax = "[? inalloca#inalloca?] %count x #elem_type{attrs} : $type"
    directives = {"type": FunctionalType("count", "result")}
    count = operand(SIGNLESS)
    result = gives(_POINTER)
    elem_type = prop(_TYPE)
    inalloca = flag()
    alignment = optional(prop(I64))


class ElementPointer(StandardOp, ops="getelementptr"):
    syntax = "[? inbounds#inbounds?] %base$indices{attrs} : $type, #elem_type"
    directives = {
        "indices": MixedList("indices", "rawConstantIndices", i32, _DYNAMIC),
        "type": FunctionalType("base", "indices", "result"),
    }
    implied = {"noWrapFlags": IntegerAttr(0, i32)}
    base = operand(_POINTERS)
    indices = variadic(operand(_INTEGERS))
    result = gives(_POINTERS)
    rawConstantIndices = prop(Where("an array<i32>", lambda array: integers(array, i32) is not None))
    elem_type = prop(_TYPE)
    inbounds = flag()

    def check(self) -> None:
        indices = self.rawConstantIndices.get_values()
        if indices.count(_DYNAMIC) != len(self.indices):
            raise Wrong("it needs one operand for each dynamic entry of rawConstantIndices")
        if len(indices) > 1 and _name(self.elem_type) not in (
            "llvm.array",
            "llvm.struct",
            "llvm.vec",
            "vector",
        ):
            raise Wrong(f"{self.elem_type} has no parts for a second index to select")


_ATOMIC = "[? atomic syncscope(#syncscope) #ordering?][? atomic #ordering?]"


class Access(StandardOp):
    volatile_ = flag()
    syncscope = optional(prop(STRING))
    ordering = prop(
        Keywords("not_atomic unordered monotonic - acquire release acq_rel seq_cst"), default="not_atomic"
    )
    alignment = optional(prop(I64))


class Load(Access, ops="load"):
    syntax = (
        "[? volatile#volatile_?] %address" + _ATOMIC + "[? invariant#invariant?]{attrs} : !address -> !result"
    )
    address = operand(_POINTER)
    result = gives(_SIZED)
    invariant = flag()


class Store(Access, ops="store"):
    syntax = "[? volatile#volatile_?] %value, %address" + _ATOMIC + "{attrs} : !value, !address"
    value = operand(_SIZED)
    address = operand(_POINTER)


class IntegerBinary(StandardOp, ops="sdiv udiv srem urem and or xor ashr lshr"):
    syntax = "%lhs, %rhs{attrs} : !lhs"
    lhs = operand(_INTEGERS)
    rhs = operand(infer=lhs)
    result = gives(infer=lhs)


class Wrapping(IntegerBinary, ops="add sub mul shl"):
    syntax = "%lhs, %rhs[? overflow#flags?]{attrs} : !lhs"
    flags = optional(prop(FlagSet(OverflowAttr), "overflowFlags"))

    @classmethod
    def normalize(cls, properties: dict[str, Attribute]) -> None:
        # xDSL's classes hold these flags in a later MLIR's way, and both agree on their absence.
        if isinstance(flags := properties.get("overflowFlags"), OverflowAttr) and not flags.data:
            del properties["overflowFlags"]


class Comparison(IntegerBinary, ops="icmp"):
    syntax = "#predicate %lhs, %rhs{attrs} : !lhs"
    predicate = prop(Keywords(" ".join(PREDICATES), quoted=True))
    lhs = operand(_POINTER | _INTEGERS)
    result = gives(infer=truths(lhs))


class FloatUnary(StandardOp, ops="fneg"):
    syntax = "%*{attrs} : !result"
    result = gives(_FLOATS)
    lhs = operand(infer=result)
    fastmathFlags = prop(Instances(FastMathAttr), default=FastMathAttr("none"))


class FloatBinary(FloatUnary, ops="fadd fsub fmul fdiv frem"):
    rhs = operand(infer=FloatUnary.result)


class Select(StandardOp, ops="select"):
    syntax = "%*{attrs} : !condition, !result"
    result = gives(_ANY)
    condition = operand(I1 | _vectors(I1))
    if_true = operand(infer=result)
    if_false = operand(infer=result)


class Truncation(StandardOp, ops="trunc"):
    syntax = "%value{attrs} : !value to !result"
    value = operand(_INTEGERS)
    result = gives(_INTEGERS)


def _widens(source: Any, target: Any) -> bool:
    if isinstance(source, VectorType) and isinstance(target, VectorType):
        return source.shape == target.shape and _widens(source.element_type, target.element_type)
    return is_signless(source) and is_signless(target) and source.bitwidth < target.bitwidth


class Extension(Truncation, ops="sext zext"):
    def check(self) -> None:
        if not _widens(self.value.type, self.result.type):
            raise Wrong(f"the result must be wider, but it casts {self.value.type} to {self.result.type}")


class FloatCast(Truncation, ops="fpext fptrunc"):
    value = operand(_FLOATS)
    result = gives(_FLOATS)


class ToFloat(Truncation, ops="sitofp uitofp"):
    result = gives(_FLOATS)


class ToPointer(Truncation, ops="inttoptr"):
    result = gives(_POINTERS)


class FromFloat(Truncation, ops="fptosi fptoui"):
    value = operand(_FLOATS)


class FromPointer(Truncation, ops="ptrtoint"):
    value = operand(_POINTERS)


class AddressSpaceCast(FromPointer, ToPointer, ops="addrspacecast"):
    pass


class Bitcast(Truncation, ops="bitcast"):
    value = operand(_ANY)
    result = gives(_ANY)

    def check(self) -> None:
        source, target = types = self.value.type, self.result.type
        if any(isinstance(type, ForeignType) for type in types):
            return
        if {source.name, target.name} & {"llvm.struct", "llvm.array"}:
            raise Wrong(f"it casts no aggregate, but it casts {source} to {target}")
        if source != target and any(map(_POINTER.accepts, types)):
            raise Wrong(f"it casts a pointer only to its own type, but it casts {source} to {target}")


class ExtractElement(StandardOp, ops="extractelement"):
    syntax = "%vector[%position : !position]{attrs} : !vector"
    vector = operand(_VECTOR)
    position = operand(SIGNLESS)
    result = gives(infer=element("vector"))


class InsertElement(StandardOp, ops="insertelement"):
    syntax = "%value, %vector[%position : !position]{attrs} : !vector"
    vector = operand(_VECTOR)
    value = operand(infer=element("vector"))
    position = operand(SIGNLESS)
    result = gives(infer=vector)


class Undefined(StandardOp, ops="mlir.undef mlir.poison mlir.zero"):
    syntax = "{attrs} : !result"
    result = gives(_ANY)


class Constant(Undefined, ops="mlir.constant"):
    syntax = "(#value){attrs} : !result"
    value = prop(Instances(Attribute, "a constant"))

    def check(self) -> None:
        value, type = self.value, self.result.type
        if isinstance(value, IntegerAttr):
            must_be(is_signless(type), "the type of an integer constant", "an integer", type)
        elif isinstance(value, FloatAttr):
            is_bits = is_signless(type) and width_of(type) == value.type.bitwidth
            must_be(type == value.type or is_bits, "its type", f"{value.type} or an integer as wide", type)


class Branch(cf.Branch, ops="br"):
    pass


class ConditionalBranch(cf.ConditionalBranch, ops="cond_br"):
    pass


class Return(Terminator, ops="return"):
    leans_on_xdsl = True


class Unreachable(StandardOp, ops="unreachable"):
    syntax = "{attrs}"
