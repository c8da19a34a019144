"""Moving an `m` by `n` accumulator out of l0c: quantised, activated and laid out anew on the way."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from xdsl.parser import Parser

from ptodialect.ir.effects import Effect, Extent, Order, Span, times
from ptodialect.ir.enums import Pipe, ReluPreMode
from ptodialect.ir.fields import Operand, operand, optional, prop, reads
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import FLOAT, I64, INTEGER, PTR, SCALAR, scalars
from ptodialect.ir.micro.addresses import rows_apart, starts_aligned
from ptodialect.ir.micro.control import GlobalStore
from ptodialect.ir.micro.copies import BufferCopy
from ptodialect.ir.micro.enums import (
    DrainAtomicOp,
    DrainAtomicType,
    DrainLayout,
    DrainQuant,
    DrainSaturation,
    DrainSplit,
    DrainUnitFlag,
)
from ptodialect.ir.micro.geometry import FRACTAL_ROWS, DrainShape, Repeat, bit_field, item_bytes
from ptodialect.ir.micro.spelling import COMMA, Keywords, Means, Silent, loosely, next_word
from ptodialect.ir.micro.vocabulary import (
    destination,
    held_in,
    immediate,
    not_negative,
    omitted,
    source,
    together,
    within,
)
from ptodialect.ir.op import Core
from ptodialect.ir.records import parse_key
from ptodialect.ir.rules.logic import advise, described, doubtful, possibly, require, surely, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import combinations
from ptodialect.ir.syntax.pieces import Draft, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.target import Arch

_PAYLOAD = SCALAR | PTR
_CLIP = INTEGER | FLOAT
COLUMN_BYTES = {"pre_quant": 8, "pre_relu": 4}
"""What each column takes of the parameters in fb."""

_pre_quant, _pre_relu, _clip, _split, _loop0, _loop3 = map(
    Ref, ("pre_quant", "pre_relu", "clip_value", "split", "loop0_src_stride", "loop3_count")
)
_ARRANGEMENT = ("split", "loop0_src_stride", "loop3_count", "loop3_src_stride", "loop3_dst_stride")


class _Separator(Silent):
    """The comma before another clause. ptoas also reads one that ends the list, if no clause came before."""

    def __init__(self, *, may_trail: bool) -> None:
        self.may_trail = may_trail

    def parse(self, parser: Parser, draft: Draft) -> None:
        has_comma = parser.parse_optional_punctuation(",") is not None
        if next_word(parser) and not has_comma:
            parser.raise_error("expected ','")
        if has_comma and not next_word(parser) and not self.may_trail:
            parser.raise_error("expected a clause")


class _Activated(Silent):
    """Opens the `pre_relu` clause, whose mode is the only part that it always has."""

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return True

    def wanted(self, plan: Plan) -> bool:
        return "pre_relu_mode" in plan.op.properties


class _NotAtomic(Silent):
    """Refuses an `atomic` clause. The error stands at the op's types, since ptoas's comes after them."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        if parser.parse_optional_keyword("atomic"):
            with parser.in_parens():
                for key, enum in (("type", DrainAtomicType), ("op", DrainAtomicOp)):
                    parse_key(parser, key, first=key == "type")
                    enum.parse(parser)
            parser.raise_error(f"{draft.declaration.cls.name} cannot be atomic; only a store to gm can")


_CLAUSES = (
    "unit_flag($unit_flag)",
    "pre_quant(%pre_quant, mode = #pre_quant_mode)",
    "pre_relu($activated[?%pre_relu, ?]mode = #pre_relu_mode[?, clip = %clip_value?])",
    "$nz2nd",
    "$nz2dn[?(%loop0_src_stride)?]",
    "$nz2nz[?(%split)?]",
    "loop3(%loop3_count, %loop3_src_stride, %loop3_dst_stride)",
    "$sat_preserving_nan",
    "$sat_mode",
)
_ATOMIC = "atomic(type = #atomic_type, op = #atomic_op)"
_OPERANDS = "%source, %destination, %m, %n, %src_stride, %dst_stride"


def _forms(operands: str, after_operands: str, *, atomic: bool = False) -> str:
    """The printed form, and the same with the liberties that ptoas allows its commas."""
    clauses = (*_CLAUSES, _ATOMIC) if atomic else _CLAUSES
    printed = "".join(f"[?, {clause}?]" for clause in clauses)
    read = "".join(f"[? {clause}$separator?]" for clause in clauses)
    return one_of(
        f"{operands}{printed}{{attrs}} : !*",
        f"{loosely(operands)}{after_operands}{read}{'' if atomic else '$not_atomic'}{{attrs}} : !*",
    )


def _scalar_parameter(payload: Term) -> Rule:
    return payload.is_a(scalars("f16 bf16 f32"))


def _column_parameters(payload: Term) -> Rule:
    return payload.is_a(PTR) & payload.of("f16 bf16 f32")


# The element types that each family of modes reads and writes. Nothing takes the `req4` modes.
_QUANT_TYPES = (
    ("f32_f16 qf322f16", "f32", "f16"),
    ("f32_bf16 qf322bf16", "f32", "bf16"),
    ("qf322f32", "f32", "f32"),
    ("qf322hif8 qf322fp8", "f32", "fp8 hif8 hif8x2"),
    ("qf162b8 qf322b8", "f32", "int8"),
    ("qf162s4 qf322s4", "f32", "i4 si4"),
    ("deqs32", "i32", "int32"),
    ("deqs16 qf162s16", "i32", "i16 si16"),
    ("req8", "i32", "int8"),
    ("deqf16", "i32", "f16"),
    ("qs322bf16", "i32", "bf16"),
)


def _modes(prefixes: str) -> list[DrainQuant]:
    return [mode for mode in DrainQuant if mode.startswith(tuple(prefixes.split()))]


def _quantisation(mode: Term) -> Rule:
    return require(
        together(mode, _pre_quant),
        when(_pre_quant.is_a(PTR), held_in("fb", _pre_quant)),
        ~mode.among(*_modes("req4")),
        when(
            described(mode, "a _vec mode", mode.among(*(m for m in DrainQuant if m.endswith("_vec")))),
            _column_parameters(_pre_quant),
            otherwise=when(mode != DrainQuant.NO_CONVERT, _scalar_parameter(_pre_quant)),
        ),
        *(
            when(mode.among(*_modes(prefixes)), source.of(reads), destination.of(writes))
            for prefixes, reads, writes in _QUANT_TYPES
        ),
    )


def _activation(mode: Term) -> Rule:
    return require(
        mode != ReluPreMode.PWL,
        when(
            surely(mode.among(ReluPreMode.SCALAR_RELU, ReluPreMode.VECTOR_RELU)),
            _pre_relu.present,
            otherwise=_pre_relu.absent,
        ),
        when(mode == ReluPreMode.SCALAR_RELU, _scalar_parameter(_pre_relu)),
        when(mode == ReluPreMode.VECTOR_RELU, _column_parameters(_pre_relu), held_in("fb", _pre_relu)),
        when(
            _clip.present,
            mode.present,
            combinations(
                (destination, _clip),
                ("f16", "f16"),
                ("ui8", "i16 ui16"),
                ("i4 si4 i8 si8 i16 si16", "i4 si4 i8 si8 i16 si16"),
            ),
        ),
    )


def _layout(mode: Term, unit_flag: Term) -> Rule:
    return require(
        together(_loop3, Ref("loop3_src_stride"), Ref("loop3_dst_stride")),
        when(mode.absent, _loop3.absent),
        when(
            surely(mode == DrainLayout.NZ2DN),
            _loop0.present,
            when(unit_flag != DrainUnitFlag.OFF, immediate(_loop0), _loop0.constant == 1),
            otherwise=_loop0.absent,
        ),
        when(
            surely(mode == DrainLayout.NZ2NZ), _loop3.absent, destination.of("f32"), otherwise=_split.absent
        ),
    )


class Drain(BufferCopy):
    m = operand(I64)
    n = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    pre_quant = optional(reads(_PAYLOAD, only=surely(_pre_quant.is_a(PTR))))
    pre_relu = optional(reads(_PAYLOAD, only=surely(_pre_relu.is_a(PTR))))
    clip_value = optional(operand(_CLIP))
    mode = optional(prop(DrainLayout))
    unit_flag = optional(prop(DrainUnitFlag))
    pre_quant_mode = optional(prop(Keywords(DrainQuant)))
    pre_relu_mode = optional(prop(Keywords(ReluPreMode)))
    sat_mode = optional(prop(DrainSaturation))
    directives = {
        **COMMA,
        **{case.value: Means("mode", case) for case in DrainLayout},
        "separator": _Separator(may_trail=False),
        "first_separator": _Separator(may_trail=True),
        "activated": _Activated(),
        "not_atomic": _NotAtomic(),
        "unit_flag": Means("unit_flag", DrainUnitFlag.CHECK_ONLY, DrainUnitFlag.CHECK_AND_CLEAR),
        "sat_preserving_nan": Means("sat_mode", DrainSaturation.SAT_PRESERVE_NAN, text="sat(preserve_nan)"),
        "sat_mode": Means("sat_mode", DrainSaturation.SAT, DrainSaturation.NOSAT),
        "single": Means("dst_mode", DrainSplit.SINGLE, text=""),
        "halves": Means("dst_mode", DrainSplit.SPLIT_M, DrainSplit.SPLIT_N),
    }
    affinity = Core.CUBE
    rules = require(
        held_in("l0c", source),
        _quantisation(pre_quant_mode),
        _activation(pre_relu_mode),
        _layout(mode, unit_flag),
    )
    runs_on = Pipe.FIX
    library = require(
        within(0, 0xFFFF, m, src_stride),
        within(0, 0xFFF, n),
        not_negative(dst_stride),
        starts_aligned(source),
        doubtful(
            advise(
                "narrowing needs a `pre_quant` mode", when(pre_quant_mode.absent, destination.itemsize == 4)
            )
        ),
        when(n.constant > FRACTAL_ROWS, rows_apart(m.constant, src_stride.constant, m.constant, "rows")),
        when(
            surely(mode == DrainLayout.NZ2DN),
            rows_apart(n.constant, dst_stride.constant, m.constant, "elements"),
        ),
    )

    @property
    def halves(self) -> int:
        return 0

    def shape(self) -> DrainShape:
        split, row_step, *loop = (getattr(self, key) for key in _ARRANGEMENT)
        return DrainShape(
            self.m,
            self.n,
            self.src_stride,
            self.dst_stride,
            int(self.mode in (None, DrainLayout.NZ2ND)),
            int(self.mode is DrainLayout.NZ2DN),
            0 if split is None else bit_field(split, 0),
            row_step or 1,
            Repeat(*loop) if loop[0] else Repeat(1, 0, 0),
            self.halves,
        )

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        if field.key in COLUMN_BYTES:
            return Span(0, times(self.n, COLUMN_BYTES[field.key]))
        return (
            self.shape().read if field.key == "source" else self.shape().written(item_bytes(self.destination))
        )

    def effects(self, arch: Arch) -> Iterable[Effect]:
        if self.unit_flag not in (None, DrainUnitFlag.OFF):
            yield Order(Pipe.M, Pipe.FIX)
        yield from self.shape().narrowed(self.accesses(arch))


_by_rows = possibly(Drain.mode == DrainLayout.NZ2ND)
_rows_apart = when(
    _by_rows, rows_apart(Drain.m.constant, Drain.dst_stride.constant, Drain.n.constant, "elements")
)
_on_chip = require(
    starts_aligned(destination),
    when(
        _by_rows & (Drain.m.constant > 1),
        (Drain.dst_stride.constant * destination.itemsize)
        .called("dst_stride in bytes")
        .multiple_of(BLOCK_BYTES),
    ),
)


class Arranged(Drain):
    """The operands that end every drain. As a first base, this puts them after those of the second."""

    split = optional(operand(I64))
    loop0_src_stride = optional(operand(I64))
    loop3_count = optional(operand(I64))
    loop3_src_stride = optional(operand(I64))
    loop3_dst_stride = optional(operand(I64))


class Atomic(Drain):
    atomic_type = optional(prop(Keywords(DrainAtomicType)))
    atomic_op = optional(prop(Keywords(DrainAtomicOp)))


class MteL0cL1Op(Arranged, Atomic):
    """Move the accumulator to l1, as the input of a later product."""

    name = "pto.mte_l0c_l1"
    syntax = _forms(_OPERANDS, "$comma")
    rules = require(held_in("l1", destination))
    library = require(_on_chip, _rows_apart)


class ToGlobal(Atomic):
    sid = operand(I64)
    l2_cache_ctrl = operand(I64)


class MteL0cGmOp(Arranged, ToGlobal, GlobalStore):
    """Store the accumulator to gm, or combine it atomically with what is there."""

    name = "pto.mte_l0c_gm"
    syntax = _forms(f"{_OPERANDS}, %sid, %l2_cache_ctrl", "$comma", atomic=True)
    rules = require(held_in("gm", destination), together(Atomic.atomic_type, Atomic.atomic_op))
    library = require(_rows_apart)

    @property
    def is_atomic(self) -> bool:
        return self.atomic_op is not None


class ToVectorCores(Drain):
    sub_blockid = optional(operand(I64))
    dst_mode = prop(DrainSplit)
    rules = require(
        held_in("ub", destination),
        when(
            dst_mode == DrainSplit.SINGLE,
            sub_blockid.present,
            within(0, 1, sub_blockid),
            otherwise=(
                omitted(sub_blockid, Drain.pre_quant_mode, Drain.pre_relu_mode, _loop3),
                Drain.mode == DrainLayout.NZ2ND,
            ),
        ),
        when(dst_mode == DrainSplit.SPLIT_M, Drain.m.constant.multiple_of(2)),
        when(dst_mode == DrainSplit.SPLIT_N, Drain.n.constant.multiple_of(32)),
    )
    library = require(_on_chip, within(0, 1, sub_blockid), when(dst_mode != DrainSplit.SPLIT_N, _rows_apart))

    @property
    def halves(self) -> int:
        return list(DrainSplit).index(self.dst_mode)


class MteL0cUbOp(Arranged, ToVectorCores):
    """Move the accumulator to the ub of one vector core, or half of it to each."""

    name = "pto.mte_l0c_ub"
    syntax = _forms(f"{_OPERANDS}, dst_mode([?%sub_blockid$single?][?$halves?])", "$first_separator")
