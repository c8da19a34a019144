"""Assertions, dumps and marks in the generated C++, which are there for people and their tools."""

import re
from collections.abc import Iterator
from typing import Any

from ptodialect.ir.effects import Effect, Extent, Opaque, Part, Span
from ptodialect.ir.elements import bytes_of, name_of
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import I1, PARTITION
from ptodialect.ir.op import Op
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.view_facts import contiguous, stride, view_cols
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import advise, doubtful, every, require, surely
from ptodialect.ir.rules.surroundings import declared
from ptodialect.ir.rules.terms import Derived, Term, Topic
from ptodialect.ir.rules.vocabulary import identical, in_vec, nd
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Added

DUMP_HEADER_BYTES = 64
DUMP_ELEMENTS = ("f16", "bf16", "f32", "int8", "int16", "int32", "int64")
"""In the order of their codes in a dump's header, which count from 1."""


class AssertOp(Op):
    """Stop the kernel with a fault unless `condition` holds."""

    name = "pto.assert"
    condition = operand(I1)
    message = optional(prop(STRING))
    syntax = "%condition{attrs} : !condition"
    prints = True
    history = (Added("0.70", earliest=UNDATED, instead="write pto.trap inside an scf.if"),)


def _matrix_of(view: Term) -> Term:
    return Derived("the last two extents of {}", lambda shape: shape[-2:], view.shape, topic=Topic.SHAPE)


class TDumpOp(TileOp):
    """Write a header of 64 bytes and then the valid region of a tile, from the start of a view on.

    The view has the valid region's shape, so the dump ends 64 bytes past it. The header is 16 words of 32
    bits: the letters `PTD0`, the version 1, the bytes of an element, its type (1 f16, 2 bf16, 3 f32, and 4
    to 7 for integers of 8 to 64 bits), the rank 2, the shape, the valid shape with all bits set for a `?`,
    the header's length, and zeros.
    """

    name = "pto.tdump"
    src = reads()
    dst = writes(PARTITION)
    runs_on = Pipe.MTE3
    _outer = Derived("the leading extents of {}", lambda shape: shape[:-2], dst.shape, topic=Topic.SHAPE)
    rules = require(
        src.of(" ".join(DUMP_ELEMENTS)),
        dst.itemsize == src.itemsize,
        in_vec(src),
        identical(_matrix_of(declared(dst)), declared(src).valid),
        every(_outer, rule=lambda extent: surely(extent == 1)),
    )
    library = require(
        _matrix_of(dst) == src.valid,
        contiguous(dst, -1),
        advise("a dump has no gaps between its rows", stride(dst, -2) == view_cols(dst)),
        doubtful(advise("a dump copies a tile's bytes as if they lay in rows", nd(src))),
    )
    history = (Added("0.70", earliest=UNDATED, instead="write pto.tstore or pto.tprint"),)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        if field.key == "src":
            return Part.VALID
        tile = self.src.type
        rows, cols = (whole if n is None else n for n, whole in zip(tile.valid, tile.shape, strict=True))
        length = DUMP_HEADER_BYTES + rows * cols * (bytes_of(name_of(tile.element)) or 0)
        return Span(0, length, exact=None not in tile.valid)


class VerbatimOp(Op):
    """Put text into the C++ that ptoas writes. pypto puts comments around a transfer with an L2 hint."""

    name = "emitc.verbatim"
    value = prop(STRING)
    syntax = "#value{attrs}"
    prints = True

    @property
    def is_comment(self) -> bool:
        # A backslash at the end would take the next line into the comment.
        return re.fullmatch(r"\s*(?://[^\r\n\\]*)?", self.value) is not None

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if not self.is_comment:
            yield Opaque(f"what the C++ of this {self.name} does is not known")
