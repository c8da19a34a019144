"""How the ops that divide choose their algorithm, which changed its words after the baseline."""

from ptodialect.ir.enums import DivPrecision
from ptodialect.ir.fields import Property, default_until, prop
from ptodialect.ir.rules.logic import advise, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import dst
from ptodialect.ir.versions import UNDATED, Added, Doubted, written

_RENAMED = "0.70"
_precision = Ref("precision_type")


def division_precision(*, shown: bool = False) -> Property[DivPrecision]:
    return default_until(
        _RENAMED, prop(DivPrecision, "precisionType", default=DivPrecision.DEFAULT, shown=shown)
    )


DIVISION_HISTORY = (
    Added(
        _RENAMED,
        "with an algorithm as its precisionType",
        ~_precision.among(DivPrecision.DEFAULT, DivPrecision.HIGH_PRECISION),
        earliest=UNDATED,
        instead="write high_precision, or leave precisionType out",
    ),
    Doubted(
        _RENAMED,
        "with high_precision",
        _precision == DivPrecision.HIGH_PRECISION,
        instead="name an algorithm, such as precision_0ulp_ftz_false",
    ),
    Doubted(
        _RENAMED,
        "with its default precisionType written out",
        written(r"[^{}=]*\{[^{}]*#pto<div_precision default"),
        instead="leave precisionType out",
    ),
)
EXACT_ONLY_IN_F32 = when(
    _precision.among(DivPrecision.PRECISION_0ULP_FTZ_TRUE, DivPrecision.PRECISION_0ULP_FTZ_FALSE),
    advise("the most precise algorithm for it is precision_1ulp_ftz_false", ~dst.of("f16")),
)
