"""Changing the element type of virtual vectors."""

from typing import Any

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, DType, dtype_of
from ptodialect.executor.machine.registers import predicate, reinterpreted
from ptodialect.executor.rounding import FP4
from ptodialect.executor.semantics.micro.conversion import ROUND_MODES, converted
from ptodialect.executor.semantics.micro.vmi.vectors import RESULT, lane_name, on_vectors
from ptodialect.ir.elements import bf16x2, hif8, hif8x2
from ptodialect.ir.enums import RoundMode

_PAIRS = (*FP4, bf16x2.text)
_NOTE = "With `SAT`, NaN becomes 0. The rounding `H` is refused, since no source defines it."


def _rounding(op: Any) -> str:
    return getattr(op, "rounding", None) or ("A" if op.result.type.element == hif8 else "R")


def _undefined_form(op: Any) -> str | None:
    source, target = element_name(op.source.type), element_name(op.result.type)
    if _rounding(op) == "H":
        return "no source defines its hybrid rounding"
    if target == hif8.text and _rounding(op) != "A":
        return f"the device has no rounding {_rounding(op)} to {target}"
    if (source in _PAIRS) != (target in _PAIRS) or hif8x2.text in (source, target):
        return f"no source says how a lane of {source} becomes one of {target}"
    return None


_FORM = {
    **RESULT,
    "old": lambda op: lane_name(op.source.type),
    "new": lambda op: lane_name(op.result.type),
    "mode": lambda op: ROUND_MODES[_rounding(op)],
    "clamps": lambda op: getattr(op, "saturate", None) == "SAT",
}
_SIGNED = {"old": lambda op: element_name(op.source.type), "new": lambda op: element_name(op.result.type)}


@on_vectors("extf", "extsi", "extui", "sitofp", given=_FORM, refuse=(_undefined_form,))
@on_vectors("fptosi", "fptoui", given=_FORM, refuse=(_undefined_form,))
@on_vectors("truncf", given=_FORM, refuse=(_undefined_form,), note=_NOTE)
@on_vectors("vcvt", given=_FORM, refuse=(_undefined_form,), note=f"Signless integers are unsigned. {_NOTE}")
@on_vectors("trunci", given=_FORM | _SIGNED, note="Signless integers are signed here, unlike in `vcvt`.")
def convert(
    source: Array, old: str, new: str, mode: RoundMode, clamps: bool, dtype: DType, sanitize: bool
) -> Array:
    old, new = ("bf16" if name == bf16x2.text else name for name in (old, new))
    values = converted(reinterpreted(source, dtype_of(old)), old, new, mode, clamps)
    return predicate(reinterpreted(values, dtype), None, sanitize, source)


@on_vectors("bitcast", "vinterpret_cast", given=RESULT)
def bitcast(source: Array, dtype: DType) -> Array:
    return reinterpreted(source, dtype)
