"""What the device's library demands of several of the vector unit's families."""

from xdsl.ir import Attribute, OpResult, SSAValue

from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.vector_words import REPEAT_BYTES
from ptodialect.ir.rules.logic import advise, doubtful, known, on_a3, when
from ptodialect.ir.rules.surroundings import Behind, declared
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import dst, each, identical, row_major, same, same_valid
from ptodialect.ir.tiles import TileBufType

MOST_REPEATS = 255
"""An A2/A3 instruction counts its repeats, and the blocks between them, in one byte each."""


def row_bytes(tile: Term) -> Term:
    return (tile.cols * tile.itemsize).called("{}'s row in bytes", tile)


def valid_row_bytes(tile: Term) -> Term:
    return (tile.valid_cols * tile.itemsize).called("{}'s valid row in bytes", tile)


def per_block(tile: Term) -> Term:
    return (BLOCK_BYTES // tile.itemsize).called("the elements in a 32-byte block")


def per_repeat(tile: Term) -> Term:
    return (REPEAT_BYTES // tile.itemsize).called("the elements in 256 bytes")


def signed(*tiles: Term) -> Rule:
    return each(*tiles, rule=lambda tile: ~tile.of("unsigned"))


def signed_on_a3(*tiles: Term) -> Rule:
    return on_a3(signed(*tiles))


def _as_allocated(value: SSAValue) -> Attribute:
    whole = value
    while isinstance(whole, OpResult) and whole.op.name == "pto.subview":
        whole = whole.op.operands[0]
    if isinstance(value.type, TileBufType) and isinstance(whole.type, TileBufType):
        return value.type.replace(shape=whole.type.shape)
    return value.type


def allocated(tile: Term) -> Term:
    """A tile's type as the library gets it, in which a subview has the shape of the whole."""
    return Behind("{}", _as_allocated, tile)


def one_type(first: Term, *others: Term) -> Rule:
    """The library's function has one template parameter for all of these tiles."""
    tiles = (first, *others)
    return advise(
        "the library takes these tiles as one C++ type, so write their types alike",
        same(*(allocated(tile).shape for tile in tiles)),
        same(*(tile.blayout for tile in tiles)),
        same(*(tile.pad for tile in tiles)),
        *(when(other.present, identical(declared(other).valid, declared(first).valid)) for other in others),
    )


def walked_by_rows(dst: Term, *sources: Term) -> Rule:
    """The library does not ask for row-major tiles, but is right on others only when they have no gaps."""
    gapless = (declared(dst).valid_cols == dst.cols) & ((dst.cols == 1) | (dst.valid_rows == dst.rows))
    return doubtful(
        advise(
            "the library steps along rows; reshape a column to a row with pto.treshape",
            same(*(tile.blayout for tile in (dst, *sources))),
            when(~row_major(dst) & (dst.valid_rows > 1), known(declared(dst).valid_cols), gapless),
        )
    )


def skipped_on_mismatch(source: Term) -> Rule:
    return on_a3(advise("the library skips the op when the valid shapes differ", same_valid(source, dst)))


def no_such_call(what: str, *rules: Rule) -> Rule:
    """Forms for which ptoas writes a call that pto-isa lacks. Another release or back end may have it."""
    return doubtful(advise(f"pto-isa has no function for the call that ptoas writes {what}", *rules))
