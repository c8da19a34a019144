"""Sorting. A sorted tile holds 8-byte pairs of a value and its index, largest value first."""

from functools import partial

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.facets import shape_of, valid_shape_of
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, variadic, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import DATA, INTEGER, TILE, instances
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.dictionaries import Overriding
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import TO_SCALAR, Stages, on_vector
from ptodialect.ir.ops.vector_demands import MOST_REPEATS, row_bytes, valid_row_bytes
from ptodialect.ir.ops.vector_words import FLOATS, is_set
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import advise, doubtful, every, known, on_a3, require, unless, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.terms import Derived, Rule, Term, Topic
from ptodialect.ir.rules.vocabulary import in_vec, round_up, row_major, same, same_dtype, vector_tiles
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.syntax.template import one_of


class TSort32Op(VectorOp):
    """Sort each run of 32 elements, largest first, and write each value with its entry of `idx`."""

    name = "pto.tsort32"
    src = reads()
    idx = reads()
    tmp = optional(scratch(only=~src.valid_cols.multiple_of(32)))
    dst = writes()
    rules = require(
        vector_tiles(src, idx, tmp, dst),
        same_dtype(src, dst),
        src.of("f16 f32"),
        idx.of("int32"),
        on_a3(when(tmp.present, known(tmp.nbytes), tmp.nbytes >= src.nbytes)),
        unless(
            src.valid_cols.multiple_of(32),
            needs_scratch(when(known(src.valid_cols), known(src.valid_rows))),
        ),
    )
    _sorted = round_up(src.valid_cols, 32).called("src's valid columns in whole runs of 32")
    library = require(
        idx.of("ui32"),
        advise("each element becomes 8 bytes, and runs are written whole", row_bytes(dst) >= 8 * _sorted),
        doubtful(same(src.valid_rows, dst.valid_rows)),
        when(
            ~src.valid_cols.multiple_of(32) & (valid_row_bytes(src) <= MOST_REPEATS * BLOCK_BYTES),
            doubtful(advise("the library pads a copy of each row there", tmp.volume >= _sorted)),
        ),
    )
    apart = (Apart(dst, (src, idx)), Apart(tmp, (src, idx, dst)))


class ListThenOne(Piece):
    """A list of operands, of which the last belongs to another field than the rest."""

    def __init__(self, rest: str, last: str) -> None:
        self.keys = (rest, last)

    def parse(self, parser: Parser, draft: Draft) -> None:
        *rest, last = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, parser.parse_unresolved_operand
        )
        if not rest:
            parser.raise_error(f"expected ',' and the operand {self.keys[1]}")
        draft.operands |= zip(self.keys, (rest, [last]), strict=True)

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_list(
            (value for key in self.keys for value in plan.values[key]), printer.print_ssa_value
        )

    def fits(self, plan: Plan) -> bool:
        return all(plan.values[key] for key in self.keys)


class Exhausted(Piece):
    """`{exhausted = true}` among the inputs: always printed, and optional to a reader."""

    keys = ("exhausted",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        if parser.parse_optional_punctuation("{"):
            parser.parse_keyword("exhausted")
            parser.parse_punctuation("=")
            draft.properties["exhausted"] = BOOL.encode(parser.parse_identifier() == "true")
            parser.parse_punctuation("}")

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_string("{exhausted = ")
        printer.print_attribute(plan.op.properties["exhausted"])
        printer.print_string("}")

    def fits(self, plan: Plan) -> bool:
        return "exhausted" in plan.op.properties


def one_row(data: Term) -> Rule:
    return (data.rank == 2) & (data.rows == 1)


def row_like(model: Term, data: Term) -> Rule:
    return one_row(data) & same_dtype(model, data)


def total_length(lists: Term, *, valid: bool = False) -> Term:
    def add(types: tuple[Attribute, ...]) -> int | None:
        lengths = [((valid_shape_of if valid else shape_of)(type) or (None,))[-1] for type in types]
        return None if None in lengths else sum(length or 0 for length in lengths)

    return Derived(f"the total {'valid ' * valid}column count of {{}}", add, lists, topic=Topic.SHAPE)


class TMrgSortOp(VectorOp):
    """Merge sorted runs.

    With one source, each four runs of `block_len` elements become one. Two to four sources become one run,
    which `exhausted` ends when any of them runs out; only then does `excuted` get how many pairs each gave.
    """

    name = "pto.tmrgsort"
    srcs = variadic(reads(DATA))
    block_len = optional(operand(INTEGER))
    dsts = variadic(writes(DATA))
    tmp = optional(scratch(DATA))
    excuted = optional(operand())
    exhausted = prop(BOOL, default=False)
    directives = {
        "srcs_and_block_len": ListThenOne("srcs", "block_len"),
        "srcs_and_tmp": ListThenOne("srcs", "tmp"),
        "dsts_and_excuted": ListThenOne("dsts", "excuted"),
        "exhausted": Exhausted(),
        "attributes": Overriding(),
    }
    _merged = "outs($dsts_and_excuted : !dsts, !excuted)$attributes"
    syntax = one_of(
        f"ins($srcs_and_tmp $exhausted : !srcs, !tmp) {_merged}",
        f"ins(%srcs no_tmp $exhausted : !srcs) {_merged}",
        "ins($srcs_and_block_len : !srcs, !block_len) outs(%dsts : !dsts){attrs}",
    )

    _src, _dst = srcs[0], dsts[0]
    _within_one = require(
        block_len.present,
        block_len.constant > 0,
        block_len.constant.multiple_of(64),
        _dst.of("f16 f32"),
        _dst.cols == _src.cols,
    )
    _of_several = require(
        excuted.present,
        excuted.is_a(instances("a vector", VectorType)),
        excuted.shape == (4,),
        excuted.of("int16"),
        when(
            tmp.present,
            row_like(_dst, tmp),
            tmp.cols >= _dst.cols,
            relaxed(
                "0.77",
                "with a tmp for the valid columns only",
                tmp.cols >= total_length(srcs),
                to=tmp.cols >= total_length(srcs, valid=True),
            ),
            otherwise=block_len.absent,
        ),
        needs_scratch(every(srcs, rule=lambda src: src.is_a(TILE))),
    )
    rules = require(
        srcs.count.between(1, 4),
        dsts.count == 1,
        one_row(_dst),
        every(srcs, rule=partial(row_like, _dst)),
        when(srcs.count == 1, _within_one, otherwise=_of_several),
    )
    _group = (4 * block_len.constant).called("four runs of block_len")
    library = require(
        _dst.of(FLOATS),
        in_vec(_dst, tmp),
        row_major(_dst, tmp),
        every(srcs, rule=lambda src: in_vec(src) & row_major(src)),
        _src.valid_cols // _group <= MOST_REPEATS,
        doubtful(advise("the library leaves out the rest", _src.valid_cols.multiple_of(_group))),
    )
    # Several sources are merged into tmp, which is then copied.
    apart = (
        Apart(dsts, (srcs,), only=srcs.count == 1),
        Apart(tmp, (srcs,)),
        Apart(dsts, (tmp,), same_start_is_safe=True),
    )
    stages = (Stages(is_set(exhausted), (on_vector(srcs, tmp), *TO_SCALAR, on_vector(tmp, dsts))),)
