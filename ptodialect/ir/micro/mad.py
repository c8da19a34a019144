"""Matrix products on the cube unit, from l0a and l0b into l0c."""

from ptodialect.ir.fields import flag, operand, optional, prop
from ptodialect.ir.kinds import I64, PTR
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.enums import MadSaturation, MadUnitFlag, Tf32Mode
from ptodialect.ir.micro.spelling import COMMA, Keywords, loose_form
from ptodialect.ir.micro.vocabulary import held_in, lhs, rhs
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.vocabulary import dst, elements, same_dtype


def _form(*, bias: bool = False, tf32: bool = False) -> str:
    return loose_form(
        f"%lhs, %rhs, %dst, {'%bias, ' * bias}%m, %n, %k",
        "[? unit_flag(#unit_flag_mode)?][? disable_gemv#disable_gemv?][? #sat_mode?]"
        + "[? tf32_mode(#tf32_mode)?]" * tf32
        + "[? n_dir#n_dir?]{attrs} : !*",
    )


class Product(MicroCommand):
    lhs = operand(PTR)
    rhs = operand(PTR)
    dst = operand(PTR)
    affinity = Core.CUBE
    rules = require(held_in("l0a", lhs), held_in("l0b", rhs), held_in("l0c", dst))


class Biased(Product):
    bias = operand(PTR)
    rules = require(held_in("bt", bias), same_dtype(dst, bias))


class Scaled(Product):
    rules = require(elements(lhs, rhs, a3="f8E4M3FN f8E5M2 fp4"))


class Sized(Product):
    m = operand(I64)
    n = operand(I64)
    k = operand(I64)
    unit_flag_mode = optional(prop(Keywords(MadUnitFlag)))
    disable_gemv = flag()
    sat_mode = optional(prop(Keywords(MadSaturation)))
    n_dir = flag()
    syntax = _form()
    directives = COMMA
    rules = require(
        when(lhs.of("hif8") | rhs.of("hif8"), same_dtype(lhs, rhs)),
        when(sat_mode.present, elements(lhs, rhs, dst, a3="float low_precision")),
    )


class Unscaled(Sized):
    tf32_mode = optional(prop(Keywords(Tf32Mode)))
    syntax = _form(tf32=True)
    rules = require(when(tf32_mode.present, elements(lhs, rhs, dst, a3="f32")))


class MadOp(Unscaled):
    """Multiply an `m` by `k` matrix and a `k` by `n` one: `dst = lhs @ rhs`."""

    name = "pto.mad"


class MadAccOp(Unscaled):
    """Add a matrix product to the accumulator: `dst += lhs @ rhs`."""

    name = "pto.mad_acc"


class MadBiasOp(Unscaled, Biased):
    """A matrix product with a bias added to each row: `dst = lhs @ rhs + bias`."""

    name = "pto.mad_bias"
    syntax = _form(bias=True, tf32=True)


class MadMxOp(Sized, Scaled):
    """`pto.mad` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx"


class MadMxAccOp(Sized, Scaled):
    """`pto.mad_acc` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx_acc"


class MadMxBiasOp(Sized, Scaled, Biased):
    """`pto.mad_bias` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx_bias"
    syntax = _form(bias=True)


class Raw(Product):
    xt = operand(I64)


class MadRawOp(Raw):
    """A matrix product whose sizes and options are packed into `xt`."""

    name = "pto.mad_raw"


class MadBiasRawOp(Raw, Biased):
    """`pto.mad_bias`, with its sizes and options packed into `xt`."""

    name = "pto.mad_bias_raw"


class MadMxRawOp(Raw, Scaled):
    """`pto.mad_mx`, with its sizes and options packed into `xt`."""

    name = "pto.mad_mx_raw"


class MadMxBiasRawOp(Raw, Scaled, Biased):
    """`pto.mad_mx_bias`, with its sizes and options packed into `xt`."""

    name = "pto.mad_mx_bias_raw"
