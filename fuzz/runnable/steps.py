"""The operands of each vector op, as data. Its declaration says which element types are legal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region

from ptodialect import ops
from ptodialect.diagnostics import Error
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, Float
from ptodialect.fuzz.runnable.evaluator.tile_ops import MEANINGS
from ptodialect.ir.dialect import find_op
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import CmpMode, MaskPattern, RoundMode, SaturationMode
from ptodialect.ir.fields import Operand
from ptodialect.ir.legality import library_problem
from ptodialect.ir.op import Op
from ptodialect.ir.ops import broadcast, partial, reduction
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.target import Arch

T = TypeVar("T")
NUMBERS = ("f32", "f16", "i32", "i16", "bf16", "i8", "ui8", "ui16", "ui32")
_FP8 = ("f8E4M3FN", "f8E5M2")
_ROUNDED_FREELY = (
    "exp",
    "log",
    "pow",
    "rsqrt",
    "rem",
    "sum",
    "prod",
    "axpy",
    "addc",
    "subc",
    "addsc",
    "subsc",
)


class Pick(Protocol):
    def __call__(self, choices: Sequence[T], /) -> T:
        """One of the choices. A failing case shrinks towards the first."""


class Tile(NamedTuple):
    element: str
    shape: tuple[int, int]
    valid: tuple[int, int]
    layout: str = "nd"
    space: str = "vec"
    pad: str = "null"
    contents: str | int = "any"

    def sized(self, rows: int, cols: int) -> Tile:
        """With this valid shape, and grown to hold it."""
        shape = (max(self.shape[0], rows), max(self.shape[1], -(-cols // 32) * 32))
        return self._replace(shape=shape, valid=(rows, cols))

    def of(self, element: str) -> Tile:
        return self._replace(element=element)

    def type(self, *, dynamic: bool = False) -> Any:
        blayout, slayout = _LAYOUTS[self.layout]
        return ops.tile_buf(
            self.space,
            self.shape,
            getattr(ops, self.element),
            valid=(None, None) if dynamic else self.valid,
            blayout=blayout,
            slayout=slayout,
            fractal=1024 if self.space == "acc" else 512,
            pad=self.pad,
            compact="normal" if self.space in _CUBE_SPACES and self.valid != self.shape else "null",
        )


_CUBE_SPACES = ("left", "right", "acc")
_LAYOUTS = {
    "nd": ("row_major", "none_box"),
    "dn": ("col_major", "none_box"),
    "nz": ("col_major", "row_major"),
    "zn": ("row_major", "col_major"),
    "zz": ("row_major", "row_major"),
}


class Scalar(NamedTuple):
    element: str
    value: float

    def build(self) -> ops.Value:
        return ops.constant(self.value, type=getattr(ops, self.element))


class OpUse(NamedTuple):
    op: type[Op]
    fields: tuple[tuple[str, Any], ...]
    """Tiles, scalars and attribute values, by the builder's keyword."""

    def build(self, values: dict[str, Any]) -> None:
        builder = getattr(ops, self.op.name.removeprefix("pto.").replace(".", "_"))
        given = {key: x.build() if isinstance(x, Scalar) else x for key, x in self.fields}
        builder(**given | values)

    def tiles(self) -> Iterator[tuple[str, Tile, AccessMode]]:
        operands = {field.key: field.access for field in self.op.declaration().operands}
        return ((key, x, operands[key]) for key, x in self.fields if isinstance(x, Tile))

    @property
    def is_exact(self) -> bool:
        """Whether the result is fixed to the last bit, and so worth computing with."""
        is_float = isinstance(ELEMENTS[dict(self.fields)["dst"].element], Float)
        name = self.op.name.replace("expand", "")
        return not (is_float and any(stem in name for stem in _ROUNDED_FREELY))


def declared(name: str) -> type[Op]:
    op = find_op(name)
    assert op is not None and issubclass(op, Op)
    return op


@lru_cache(maxsize=4096)
def is_legal(step: OpUse, arch: Arch, dynamic: bool = False) -> bool:
    end = ReturnOp()
    ModuleOp([FuncOp("probe", ((), ()), Region(Block([end])))])
    try:
        with ops.before(end):
            step.build({key: ops.alloc_tile(tile.type(dynamic=dynamic)) for key, tile, _ in step.tiles()})
    except Error:  # The builder refuses a scalar of the wrong kind.
        return False
    op = end.prev_op
    assert isinstance(op, Op)
    site = op.site(arch)
    site.facts |= {key: tile.type() for key, tile, _ in step.tiles()}
    # Sources are used again, so an op that spoils one is left out.
    return not (
        op.problem(arch)
        or library_problem(op, site)
        or any(access.reads and access.is_scratch for access in op.accesses(arch))
    )


def scalar_for(element: str, pick: Pick) -> Scalar:
    kind = ELEMENTS[element]
    if isinstance(kind, Float):
        return Scalar(element, kind.fit(pick((2.0, -1.5, 0.3, 0.0, 1.0, -100.25))))
    largest = 2 ** (kind.bits - 1) - 1
    return Scalar(element.removeprefix("u"), pick((2, 3, largest, 1, *((-1, -7) if kind.lowest else ()))))


def _elementwise(op: type[Op], x: Tile, pick: Pick) -> dict[str, Any]:
    def operand(field: Operand[Any]) -> Tile | Scalar:
        if field.access:
            return x
        return scalar_for("f32" if field.key == "slope" else x.element, pick)

    return {field.key: operand(field) for field in op.declaration().operands if field.key != "tmp"}


def _column(x: Tile) -> Tile:
    return Tile(x.element, (32, 1), (x.valid[0], 1), "dn")


def _part_of(x: Tile, pick: Pick) -> Tile:
    return x.sized(pick(range(x.valid[0], 0, -1)), pick(range(x.valid[1], 0, -1)))


def _mask(x: Tile) -> Tile:
    return x.of("ui8").sized(x.valid[0], -(-x.valid[1] // 8))


def _thinning(x: Tile, pick: Pick) -> tuple[Tile, Tile, dict[str, Any]]:
    pattern, axis = pick(list(MaskPattern)), pick(("row", "col"))
    period, (rows, cols) = 4 // pattern.name.count("1"), (min(x.valid[0], 4), 32)
    picked = x._replace(shape=(x.shape[0], cols), valid=(rows, cols))
    whole = picked.sized(rows, cols * period) if axis == "row" else picked.sized(rows * period, cols)
    return whole, picked, {"mask_pattern": pattern, "axis": axis}


def _gather(x: Tile, pick: Pick) -> dict[str, Any]:
    if pick((False, True)):
        whole, picked, how = _thinning(x, pick)
        return {"src": whole, "dst": picked, **how}
    dst, src = x.sized(x.valid[0], x.shape[1]), x.sized(*x.shape)
    indices = dst.of("i32")._replace(contents=x.shape[0] * x.shape[1])
    return {"src": src, "dst": dst, "indices": indices, "tmp": dst.of("i32")}


def _window(x: Tile, pick: Pick) -> tuple[Tile, dict[str, Any]]:
    row, col = pick((0, 1, 3)), pick((0, 32))
    whole = x.sized(x.shape[0] + row, x.shape[1] + col)
    return whole, {"index_row": Scalar("index", row), "index_col": Scalar("index", col)}


def _fields(op: type[Op], x: Tile, pick: Pick, target: str) -> dict[str, Any]:
    rows, cols = x.valid
    block = x.sized(rows, 32 // ELEMENTS[x.element].size)
    result = "i32" if "arg" in op.name else x.element
    if issubclass(op, broadcast.RowBroadcast):
        return {"src0": x, "src1": pick((_column(x), block)), "dst": x}
    if issubclass(op, broadcast.ColumnBroadcast):
        return {"src0": x, "src1": x.sized(1, cols), "dst": x}
    if issubclass(op, reduction.RowReduction):
        return {"src": x, "dst": pick((_column(x), x.sized(rows, 1))).of(result)}
    if issubclass(op, reduction.ColumnValue | reduction.ColumnPosition):
        return {"src": x, "dst": x.sized(1, cols).of(result)}
    if issubclass(op, partial.Partial):
        tiles = dict(
            zip(pick((("src0", "src1"), ("src1", "src0"))), (x, _part_of(x, pick)), strict=True), dst=x
        )
        return tiles | {f"{key}_idx": tile.of("i32") for key, tile in tiles.items() if "arg" in op.name}
    match op.name.removeprefix("pto."):
        case "trowexpand":
            return {"src": pick((_column(x), x.sized(rows, 1))), "dst": x}
        case "tcolexpand":
            return {"src": x.sized(1, cols), "dst": x}
        case "tcmp" | "tcmps":
            x = x.sized(rows, cols + -cols % 8)  # A2/A3 fills up the last byte from the padding.
            return _elementwise(op, x, pick) | {"dst": _mask(x), "cmp_mode": pick(list(CmpMode))}
        case "tsel" | "tsels":
            return _elementwise(op, x, pick) | {"mask": _mask(x)}
        case "tcvt":
            modes = {"rmode": pick(list(RoundMode)[::-1]), "sat_mode": pick(list(SaturationMode))}
            return {"src": x, "dst": x.of(target), **modes}
        case "tdivs":
            order = pick((("src", "scalar"), ("scalar", "src")))
            return dict(zip(order, (x, scalar_for(x.element, pick)), strict=True), dst=x)
        case "tshl" | "tshr":
            return {"src0": x, "src1": x._replace(contents=ELEMENTS[x.element].bits), "dst": x}
        case "tshls" | "tshrs":
            count = Scalar(x.element.removeprefix("u"), pick(range(ELEMENTS[x.element].bits)))
            return {"src": x, "scalar": count, "dst": x}
        case "tci":
            line = Tile(x.element, (1, x.shape[1]), (1, cols))
            return {"s": scalar_for(x.element, pick), "dst": line, "descending": pick((False, True))}
        case "ttri":
            return {"diagonal": Scalar("i32", pick((0, 1, -2, 40))), "dst": x, "upper_or_lower": pick((0, 1))}
        case "ttrans":
            return {"src": x, "dst": Tile(x.element, (x.shape[1], 32), (cols, rows))}
        case "tmov":
            return {"src": x, "dst": x}
        case "tfillpad":
            return {"src": x, "dst": x.sized(*x.shape)._replace(pad=pick(("zero", "max", "min")))}
        case "tconcat":
            second = x.sized(rows, pick(range(cols, 0, -1)))
            return {"src0": x, "src1": second, "dst": x.sized(rows, cols + second.valid[1])}
        case "tgather":
            return _gather(x, pick)
        case "tscatter":
            whole, picked, how = _thinning(x, pick)
            return {"src": picked, "dst": whole, **how}
        case "textract":
            whole, corner = _window(x, pick)
            return {"src": whole, "dst": x, **corner}
        case "tinsert":
            whole, corner = _window(x, pick)
            return {"src": x, "dst": whole, **corner}
    return _elementwise(op, x, pick)


@cache
def vector_ops() -> tuple[str, ...]:
    """The ops that `step_for` knows, `pto.tadd` first."""
    others = {f"pto.{name}" for name in ("tci", "tmov", "tfillpad", "textract", "tinsert")}
    found = (name for name in MEANINGS if name in others or issubclass(declared(name), VectorOp))
    found = (name for name in found if "dst" in declared(name).declaration().fields)
    return tuple(sorted(found, key=lambda name: name != "pto.tadd"))


def _first(choices: Sequence[T], /) -> T:
    return choices[0]


@lru_cache(maxsize=4096)
def _takes(name: str, arch: Arch, source: str, target: str) -> bool:
    op = declared(name)
    fields = _fields(op, Tile(source, (8, 32), (8, 32)), _first, target)
    return is_legal(OpUse(op, tuple(fields.items())), arch)


def legal_elements(name: str, arch: Arch, sources: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """The pairs of source and result element types that the op's declaration takes."""
    converts = name == "pto.tcvt"
    for source in sources or NUMBERS + _FP8 * converts:
        targets = (
            [each for each in NUMBERS + _FP8 if each != source or each == "f32"] if converts else [source]
        )
        yield from ((source, target) for target in targets if _takes(name, arch, source, target))


def step_for(name: str, like: Tile, arch: Arch, pick: Pick, elements: tuple[str, str] | None = None) -> OpUse:
    """A legal use of the op on tiles of the shape of `like` and, if it takes that, of its element type."""
    op = declared(name)
    source, target = elements or pick(
        [*legal_elements(name, arch, [like.element])] or [*legal_elements(name, arch)]
    )
    fields = _fields(op, like.of(source), pick, target)
    if not is_legal(step := OpUse(op, tuple(fields.items())), arch):
        step = OpUse(op, tuple(_fields(op, like.of(source), _first, target).items()))
    if "tmp" in op.declaration().fields and "tmp" not in dict(step.fields) and pick((False, True)):
        extras = {"tmp": like.of(source)} | (
            {"is_binary": pick((False, True))} if name == "pto.tcolsum" else {}
        )
        if is_legal(with_scratch := OpUse(op, (*step.fields, *extras.items())), arch):
            return with_scratch
    return step
