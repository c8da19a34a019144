"""Gathers from global memory and scatters to it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

from xdsl.ir import SSAValue

from ptodialect.edits import TYPE, VALUE, Rewrite
from ptodialect.ir import fields
from ptodialect.ir.effects import Access, AccessMode, Effect, Extent, FlushCache, Part, own_flag
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import (
    Coalesce,
    GatherOob,
    Layout,
    Pipe,
    ScatterAtomicOp,
    ScatterConflict,
    ScatterOob,
    Space,
)
from ptodialect.ir.facets import dtype_of, literal_integer, shape_of, space_of
from ptodialect.ir.fields import Operand, optional, prop, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import PARTITION, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.dictionaries import PROPERTIES_LAST
from ptodialect.ir.ops.routes import one_element
from ptodialect.ir.ops.vector_words import ALL_NUMBERS
from ptodialect.ir.ops.view_facts import contiguous, layout_behind, matrices, stride, tensor_behind, view_cols
from ptodialect.ir.rules.logic import (
    advise,
    by_arch,
    choose,
    doubtful,
    is_a5,
    on_a3,
    on_a5,
    require,
    surely,
    when,
)
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    dn,
    elements,
    in_vec,
    nd,
    nz,
    row_major,
    same_dtype,
    same_valid,
    unboxed,
)
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.versions import Obsolete

mem, idx = Ref("mem"), Ref("idx")
_by_element = surely(Ref("coalesce") == Coalesce.ELEM)


def _is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether the first dimension is contiguous, and each later one follows without a gap."""
    steps = zip(pairwise(strides), shape, strict=False)
    return list(strides[:1]) in ([], [1]) and all(outer == inner * extent for (inner, outer), extent in steps)


def _implied_layout(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> Layout:
    if len(shape) >= 5 and (shape[2], shape[3] * itemsize, *strides[3:5]) == (16, BLOCK_BYTES, shape[4], 1):
        return Layout.NZ
    by_columns = _is_dense(shape, strides) and not _is_dense(shape[::-1], strides[::-1])
    return Layout.DN if by_columns else Layout.ND


def _layout_of(view: SSAValue) -> Layout | None:
    """The layout that the tensor behind a window states, or that its static shape and strides imply."""
    if (stated := layout_behind(view)) or (maker := tensor_behind(view)) is None:
        return stated
    shape = [-1 if extent is None else extent for extent in shape_of(maker.result.type) or ()]
    strides = [-1 if stride is None else stride for stride in map(literal_integer, maker.strides)]
    itemsize = bytes_of(dtype_of(view.type))
    if itemsize is None or len(shape) != len(strides) or any(number < 0 for number in shape + strides):
        return None
    return _implied_layout(shape, strides, itemsize)


def nd_view(view: Term) -> Rule:
    return Behind("{}'s layout", _layout_of, view) == Layout.ND


def exchanges(tile: Term) -> Rule:
    return require(
        elements(tile, a3=ALL_NUMBERS, a5=f"{ALL_NUMBERS} fp8 hif8"),
        same_dtype(tile, mem),
        idx.of("int32"),
        nd_view(mem),
    )


def indexed_in_vec(tile: Term, coalesce: Term) -> Rule:
    """One index for each element, or a line of them with one for each row."""
    return require(
        idx.is_a(TILE),
        in_vec(tile, idx),
        nd(tile),
        unboxed(idx),
        when(coalesce == Coalesce.ELEM, same_valid(tile, idx)),
        when(
            coalesce == Coalesce.ROW,
            when(
                row_major(idx),
                idx.valid_rows <= 1,
                idx.valid_cols == tile.valid_rows,
                otherwise=(idx.valid_rows == tile.valid_rows, idx.valid_cols <= 1),
            ),
        ),
    )


def table_demands(tile: Term) -> Rule:
    """Rows lie a row stride apart, but on A5 in vec they must follow each other. Elements always must."""
    dense = when(mem.shape[-2] > 1, stride(mem, -2) == view_cols(mem))
    return require(
        contiguous(mem, -1),
        on_a3(when(idx.is_a(TILE), row_major(idx))),
        when(
            _by_element,
            doubtful(advise("an index counts elements in memory, whatever the view's strides", dense)),
            otherwise=(
                on_a5(
                    when(in_vec(tile), view_cols(mem) == tile.valid_cols, dense, doubtful(matrices(mem) == 1))
                ),
                when(
                    idx.is_a(TILE) & row_major(idx),
                    advise("one index for each row is read from adjacent words", idx.valid_rows <= 1),
                ),
            ),
        ),
    )


def _own_flags(sources: Sequence[Pipe], targets: Sequence[Pipe]) -> Iterator[Effect]:
    for source, target in product(sources, targets):
        yield from own_flag(source, target)


def _on_scalar_pipe(accesses: Sequence[Access], arch: Arch) -> Iterator[Effect]:
    """A loop over single elements, which waits for other pipes before it and holds them until its end."""
    others = (Pipe.V,) if arch is Arch.A5 else (Pipe.V, Pipe.MTE2, Pipe.MTE3)
    yield from _own_flags(others, (Pipe.S,))
    yield from accesses
    yield from _own_flags((Pipe.S,), others)


def _issued(accesses: Sequence[Access], pipe: Pipe) -> Iterator[Effect]:
    """The scalar pipe reads each index, and then gives `pipe` the transfer of that row."""
    yield from (access.on(Pipe.S) for access in accesses if access.field.key == "idx")
    yield from own_flag(Pipe.S, pipe)
    yield from (access for access in accesses if access.field.key != "idx")


def _once_inferred(mode: Coalesce, shapes: Rule) -> Obsolete:
    """`pto.mgather` used to choose its `coalesce` by the shape of the indices."""
    entry = f"coalesce = {mode.attr}"
    return Obsolete(
        "0.48",
        "without coalesce",
        Ref("coalesce").absent & shapes,
        instead=f"write {{{entry}}}",
        fix=Rewrite(
            rf"pto\.mgather ins \([^()]*\) outs \( {VALUE} : {TYPE} \)"
            r"(?: \{(?P<first>)(?= \w)|(?P<only>)(?! \{))",
            {"first": f"{entry}, ", "only": f" {{{entry}}}"},
        ),
    )


class MGatherOp(TileOp):
    """Load from global memory by index: whole rows, `dst[i, j] = mem[idx[i], j]`, or single elements.

    A gather into mat takes its indices from global memory and, for single elements, stages them in `scratch`.
    """

    name = "pto.mgather"
    mem = reads(PARTITION)
    idx = reads(TILE | PARTITION)
    dst = writes()
    scratch = optional(fields.scratch(PARTITION))
    coalesce = prop(Coalesce)
    gather_oob = prop(GatherOob, "gatherOob", default=GatherOob.UNDEFINED)
    syntax = "ins(%* : !*) outs(%dst : !*)$attributes"
    directives = PROPERTIES_LAST
    runs_on = choose(
        (dst.space == Space.MAT, Pipe.MTE2),
        (_by_element & (~is_a5 | one_element(dst)), Pipe.S),
        otherwise=by_arch(Pipe.MTE2, Pipe.V),
    )
    rules = require(
        dst.space.among(Space.VEC, Space.MAT),
        exchanges(dst),
        when(
            dst.space == Space.MAT,
            idx.is_a(PARTITION),
            nz(dst),
            dst.fractal == 512,
            dst.rows.multiple_of(16),
            dst.cols.multiple_of(BLOCK_BYTES // dst.itemsize),
            when(
                coalesce == Coalesce.ELEM, scratch.present, same_dtype(dst, scratch), otherwise=scratch.absent
            ),
            otherwise=(scratch.absent, indexed_in_vec(dst, coalesce)),
        ),
    )
    history = (
        _once_inferred(
            Coalesce.ROW,
            (nd(idx) & (idx.valid_rows == 1) & (idx.valid_cols == dst.valid_rows))
            | (dn(idx) & (idx.valid_cols == 1) & (idx.valid_rows == dst.valid_rows)),
        ),
        _once_inferred(Coalesce.ELEM, nd(idx) & (idx.valid == dst.valid) & (idx.valid_cols > 1)),
        Obsolete("0.48", "without coalesce", coalesce.absent, instead="give it as row or elem"),
    )
    library = require(table_demands(dst), scratch.volume >= dst.volume)
    apart = (Apart(dst, (idx,)),)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        if field.key == "dst" and space_of(self.dst.type) is Space.MAT:
            clears = self.coalesce is Coalesce.ELEM or self.gather_oob is GatherOob.ZERO
            return Part.WHOLE if clears else Part.VALID
        return Part.SOME if field.key == "mem" else Part.VALID

    def effects(self, arch: Arch) -> Iterator[Effect]:
        accesses, pipe = self.accesses(arch), self.pipe_of(arch)
        if pipe is Pipe.V:
            yield from accesses
        elif pipe is Pipe.S:
            yield from _on_scalar_pipe(accesses, arch)
        elif self.scratch is not None:
            table, indices, tile, staging = accesses
            yield from (access.on(Pipe.S) for access in (table, indices, staging))
            yield FlushCache(self.scratch)
            yield from own_flag(Pipe.S, Pipe.MTE2)
            yield from (staging.on(Pipe.MTE2, AccessMode.READ), tile)
        elif space_of(self.dst.type) is Space.MAT:
            yield from _issued(accesses, Pipe.MTE2)
        else:
            # It does not wait for MTE2, which usually brought the indices.
            yield from _own_flags((Pipe.V, Pipe.MTE3), (Pipe.S,))
            yield from _issued(accesses, Pipe.MTE2)
            yield from _own_flags((Pipe.MTE2, Pipe.S), (Pipe.V, Pipe.MTE3))


class MScatterOp(TileOp):
    """Store to global memory by index: whole rows, `mem[idx[i], j] = src[i, j]`, or single elements.

    `scatterAtomicOp` combines each value with the one that is there. Without `coalesce`, rows are stored.
    """

    name = "pto.mscatter"
    src = reads()
    idx = reads()
    mem = writes(PARTITION)
    coalesce = optional(prop(Coalesce))
    scatter_atomic_op = prop(ScatterAtomicOp, "scatterAtomicOp", default=ScatterAtomicOp.NONE)
    scatter_oob = prop(ScatterOob, "scatterOob", default=ScatterOob.UNDEFINED)
    scatter_conflict = optional(prop(ScatterConflict, "scatterConflict"))
    syntax = "ins(%* : !*) outs(%mem : !*)$attributes"
    directives = PROPERTIES_LAST
    runs_on = choose(
        (_by_element & (~is_a5 | one_element(src)), Pipe.S), otherwise=by_arch(Pipe.MTE3, Pipe.V)
    )
    rules = require(
        exchanges(src),
        indexed_in_vec(src, coalesce),
        when(
            coalesce.absent,
            idx.valid_rows == src.valid_rows,
            (idx.valid_cols == src.valid_cols) | (row_major(idx) & (idx.valid_cols <= 1)),
            scatter_atomic_op == ScatterAtomicOp.NONE,
            scatter_oob == ScatterOob.UNDEFINED,
            scatter_conflict.absent,
        ),
        when(scatter_conflict.present, is_a5),
        when(scatter_atomic_op == ScatterAtomicOp.ADD, src.of("int32 f16 f32")),
        when(scatter_atomic_op.among(ScatterAtomicOp.MAX, ScatterAtomicOp.MIN), src.of("int32 f32")),
    )
    library = require(
        table_demands(src),
        on_a3(
            scatter_atomic_op.among(ScatterAtomicOp.NONE, ScatterAtomicOp.ADD),
            when(scatter_atomic_op == ScatterAtomicOp.ADD, ~src.of("ui32")),
        ),
    )

    @property
    def is_atomic(self) -> bool:
        # On A2/A3 single elements are added with a plain read and write.
        one_by_one = self.coalesce is Coalesce.ELEM and arch_of(self) is Arch.A3
        return self.scatter_atomic_op is not ScatterAtomicOp.NONE and not one_by_one

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.SOME if field.key == "mem" else Part.VALID

    def effects(self, arch: Arch) -> Iterator[Effect]:
        accesses, pipe = self.accesses(arch), self.pipe_of(arch)
        if pipe is Pipe.V:
            yield from accesses
        elif pipe is Pipe.S:
            yield from _on_scalar_pipe(accesses, arch)
        else:
            yield from _own_flags((Pipe.V, Pipe.MTE2), (Pipe.S,))
            yield from _issued(accesses, Pipe.MTE3)
            yield from _own_flags((Pipe.MTE3,), (Pipe.S, Pipe.V, Pipe.MTE2))
            if self.scatter_atomic_op is ScatterAtomicOp.ADD:
                yield from _own_flags((Pipe.S,), (Pipe.V, Pipe.MTE2))
