"""Matrix products on the cube unit, from l0a and l0b into l0c."""

from collections.abc import Iterable
from typing import Any, ClassVar

from xdsl.ir import SSAValue

from ptodialect.ir.effects import AccessMode, Effect, Extent, Order, Span, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Operand, flag, operand, optional, prop, reads, since, writes
from ptodialect.ir.kinds import I1, I32, I64, PTR, Kind
from ptodialect.ir.micro.addresses import starts_aligned
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.enums import MadSaturation, MadUnitFlag, Tf32Mode
from ptodialect.ir.micro.geometry import FRACTAL_BYTES, ProductShape, bit_field, block_values, item_bytes
from ptodialect.ir.micro.spelling import COMMA, Keywords, loose_form
from ptodialect.ir.micro.vocabulary import held_in, lhs, rhs, within
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import doubtful, require, when
from ptodialect.ir.rules.vocabulary import dst, elements, same_dtype
from ptodialect.ir.target import Arch

_SIDE_BITS = 12
_LARGEST_SIDE = (1 << _SIDE_BITS) - 1


def _form(*, bias: bool = False, tf32: bool = False) -> str:
    return loose_form(
        f"%lhs, %rhs, %dst, {'%bias, ' * bias}%m, %n, %k",
        "[? unit_flag_value(%unit_flag_value)?][? acc_init(%acc_init_value)?]"
        "[? disable_gemv_value(%disable_gemv_value)?][? bias_init(%bias_init_value)?]"
        "[? unit_flag(#unit_flag_mode)?][? disable_gemv#disable_gemv?][? #sat_mode?]"
        + "[? tf32_mode(#tf32_mode)?]" * tf32
        + "[? n_dir#n_dir?]{attrs} : !*",
    )


def _option(kind: Kind) -> Operand[SSAValue | None]:
    """An option that is chosen as the kernel runs."""
    return since("0.70", optional(operand(kind)), earliest="0.63")


class Product(MicroCommand):
    lhs = reads(PTR)
    rhs = reads(PTR)
    dst = writes(PTR)
    runs_on = Pipe.M
    affinity = Core.CUBE
    rules = require(held_in("l0a", lhs), held_in("l0b", rhs), held_in("l0c", dst))
    library = require(
        starts_aligned(lhs, rhs, dst), doubtful(starts_aligned(lhs, rhs, dst, unit=FRACTAL_BYTES))
    )
    accumulates: ClassVar[bool] = False

    def shape(self) -> ProductShape:
        raise NotImplementedError

    @property
    def has_unit_flag(self) -> bool | SSAValue:
        """A value chooses as the kernel runs."""
        raise NotImplementedError

    @property
    def reads_sums(self) -> bool:
        """Whether it surely adds to what `dst` holds."""
        return self.accumulates

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        shape = self.shape()
        if field.key in ("lhs", "rhs"):
            return (shape.left if field.key == "lhs" else shape.right)(block_values(self.lhs))
        return shape.sums if field.key == "dst" else Span(0, times(shape.n, item_bytes(self.dst)))

    def effects(self, arch: Arch) -> Iterable[Effect]:
        if isinstance(unit_flag := self.has_unit_flag, SSAValue):
            yield Order(Pipe.FIX, Pipe.M, promised=False, only_if=unit_flag)
        elif unit_flag:
            yield Order(Pipe.FIX, Pipe.M)
        for access in self.accesses(arch):
            adds = self.reads_sums and access.writes
            yield access.on(Pipe.M, AccessMode.READ | AccessMode.WRITE) if adds else access


class Biased(Product):
    bias = reads(PTR)
    rules = require(held_in("bt", bias), same_dtype(dst, bias))


class Scaled(Product):
    rules = require(elements(lhs, rhs, a3="f8E4M3FN f8E5M2 fp4"))


class Sized(Product):
    m = operand(I64)
    n = operand(I64)
    k = operand(I64)
    unit_flag_value = _option(I32)
    acc_init_value = _option(I1 | I32)
    disable_gemv_value = _option(I1 | I32)
    bias_init_value = _option(I1 | I32)
    unit_flag_mode = optional(prop(Keywords(MadUnitFlag)))
    disable_gemv = flag()
    sat_mode = optional(prop(Keywords(MadSaturation)))
    n_dir = flag()
    syntax = _form()
    directives = COMMA
    rules = require(
        when(lhs.of("hif8") | rhs.of("hif8"), same_dtype(lhs, rhs)),
        when(sat_mode.present, elements(lhs, rhs, dst, a3="float low_precision")),
        when(unit_flag_value.present, unit_flag_mode.absent),
        when(disable_gemv_value.present, disable_gemv.among(False)),
    )
    library = require(within(0, _LARGEST_SIDE, m, n, k))

    def shape(self) -> ProductShape:
        chosen = self.disable_gemv_value
        return ProductShape.of(
            self.m, self.n, self.k, int(self.disable_gemv) if chosen is None else bit_field(chosen, 0)
        )

    @property
    def has_unit_flag(self) -> bool | SSAValue:
        return self.unit_flag_mode is not None if self.unit_flag_value is None else self.unit_flag_value

    @property
    def reads_sums(self) -> bool:
        is_biased = isinstance(self, Biased)
        from_zero = _constant(self.acc_init_value, not (self.accumulates or is_biased))
        return from_zero == 0 and _constant(self.bias_init_value, is_biased) == 0


def _constant(option: SSAValue | None, otherwise: int) -> int | None:
    return otherwise if option is None else literal_integer(option)


class Unbiased(Sized):
    rules = require(Sized.bias_init_value.absent)


class Unscaled(Sized):
    tf32_mode = optional(prop(Keywords(Tf32Mode)))
    syntax = _form(tf32=True)
    rules = require(when(tf32_mode.present, elements(lhs, rhs, dst, a3="f32")))


class MadOp(Unscaled, Unbiased):
    """Multiply an `m` by `k` matrix and a `k` by `n` one: `dst = lhs @ rhs`.

    Operands can choose the options as the kernel runs. The sums start from zero if `acc_init_value` is 1,
    else from the biases if `bias_init_value` is 1, and else from `dst`.
    """

    name = "pto.mad"


class MadAccOp(Unscaled, Unbiased):
    """Add a matrix product to the accumulator: `dst += lhs @ rhs`."""

    name = "pto.mad_acc"
    accumulates = True


class MadBiasOp(Unscaled, Biased):
    """A matrix product with a bias added to each row: `dst = lhs @ rhs + bias`."""

    name = "pto.mad_bias"
    syntax = _form(bias=True, tf32=True)


class MadMxOp(Unbiased, Scaled):
    """`pto.mad` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx"


class MadMxAccOp(Unbiased, Scaled):
    """`pto.mad_acc` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx_acc"
    accumulates = True


class MadMxBiasOp(Sized, Scaled, Biased):
    """`pto.mad_bias` on MX data, with the scales that were loaded beside it."""

    name = "pto.mad_mx_bias"
    syntax = _form(bias=True)


class Raw(Product):
    xt = operand(I64)

    def shape(self) -> ProductShape:
        m, k, n = (bit_field(self.xt, _SIDE_BITS * index, _SIDE_BITS) for index in range(3))
        return ProductShape.of(m, n, k, bit_field(self.xt, 61))

    @property
    def has_unit_flag(self) -> bool:
        word = literal_integer(self.xt)
        return word is not None and bool(bit_field(word, 55, 2))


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
