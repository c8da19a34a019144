"""Loops over vector registers and over virtual vectors."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from ptodialect import ops
from ptodialect.fuzz.runnable.evaluator.formulas import COMPARISONS
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS
from ptodialect.fuzz.runnable.micro.staging import Stage, per_block
from ptodialect.fuzz.runnable.writer import Writer

_ON_ANY = ("add", "sub", "mul", "max", "min", "adds", "muls", "maxs", "mins")
_ON_FLOATS = (*_ON_ANY, "div", "prelu", "lrelu", "neg", "abs", "relu", "exp", "ln", "sqrt")
_ON_INTEGERS = (*_ON_ANY, "and", "or", "xor", "not", "shls", "shrs")
_UNARY = ("neg", "abs", "relu", "exp", "ln", "sqrt", "not")
_MOST_SHIFT = 9
"""In blocks, how far an access may be from its iteration's own place. That is more than a register."""


class Registers:
    """Draws the ops of a loop's body. No lane of a value in `values` is undefined."""

    elements: tuple[str, ...] = ("f32", "i32", "f16", "i16", "ui16", "ui8")

    def __init__(self, w: Writer) -> None:
        self.w, self.element = w, w.pick(self.elements)
        self.bits, self.is_float = ELEMENTS[self.element].bits, self.element.startswith("f")
        self.lanes = self.draw_lanes()
        self.values: list[ops.Value] = []
        self.masks: list[ops.Value] = []

    def draw_lanes(self) -> int:
        return 2048 // self.bits

    def builder(self, name: str) -> Any:
        return getattr(ops, name)

    def type(self, element: str | None = None) -> Any:
        return ops.vreg(self.lanes, getattr(ops, element or self.element))

    def first_lanes(self, count: Any) -> tuple[ops.Value, Any]:
        """The mask of that many lanes, and how many are left."""
        mask, left = getattr(ops, f"plt_b{self.bits}")(count)
        return mask, left

    def load(self, pointer: ops.Value, at: Any, element: str | None = None) -> ops.Value:
        (value,) = self.builder(self.load_name)(pointer, at, types=[self.type(element)])
        return value  # type: ignore[no-any-return]

    load_name, gather_name = "vlds", "vgather2"

    def special_load(self, pointer: ops.Value, at: Any) -> ops.Value:
        if self.w.maybe(3):
            return ops.vbr(self.scalar(), type=self.type())
        if self.w.maybe():
            return ops.vlds(pointer, at + self.w.pick((0, 3)), dist=f"BRC_B{self.bits}", types=[self.type()])[
                0
            ]
        strides = self.w.pick((1, 0, 2)), self.w.pick((0, 1))
        return ops.vsldb(ops.addptr(pointer, at), *strides, self.masks[0], types=[self.type()])[0]

    def store(self, value: ops.Value, pointer: ops.Value, at: Any, mask: ops.Value) -> None:
        ops.vsts(value, pointer, at, mask)

    def select(self, mask: ops.Value, active: ops.Value, inactive: ops.Value) -> ops.Value:
        return ops.vsel(active, inactive, mask)

    def combine_masks(self, name: str, *masks: ops.Value) -> Any:
        return self.builder(f"p{name}")(*masks, self.w.pick(self.masks))

    def spread(self, first: ops.Value) -> ops.Value:
        return ops.vdup(first, self.masks[0])

    def reduce(self, name: str, mask: ops.Value) -> Any:
        return self.builder(name)(self.value(), mask)

    def shuffle(self, name: str) -> Any:
        return self.builder(name)(self.value(), self.value())

    def particular(self) -> ops.Value:
        if self.element != "f32" or self.w.maybe():
            return ops.vmula(self.value(), self.value(), self.value(), self.w.pick(self.masks))
        every, rounding = self.masks[0], self.w.pick("RAFCZ")
        whole = ops.vcvt(self.value(), every, rnd=rounding, sat="SAT", type=self.type("i32"))
        return ops.vcvt(whole, every, rnd=self.w.pick("RAFCZ"), type=self.type())

    def value(self) -> ops.Value:
        return self.w.pick(self.values[::-1])

    def scalar(self) -> ops.Value:
        number = self.w.pick((3, 0, 100)) if not self.is_float else self.w.pick((0.5, -3.0, 0.0))
        return ops.constant(number, type=getattr(ops, self.element.removeprefix("u")))

    def lanewise(self, mask: ops.Value) -> Any:
        name = self.w.pick(_ON_FLOATS if self.is_float else _ON_INTEGERS)
        operands = [self.value()]
        if name.startswith("sh"):
            operands.append(ops.constant(self.w.pick((1, 0, self.bits - 1)), type=ops.i16))
        elif name not in _UNARY:
            operands.append(self.scalar() if name.endswith("s") or name == "lrelu" else self.value())
        return self.builder(f"v{name}")(*operands, mask=mask)

    def step(self) -> None:
        pick, every, mask = self.w.pick, self.masks[0], self.w.pick(self.masks)
        match pick(
            ("lanewise", "lanewise", "lanewise", "compare", "masks", "reduce", "shuffle", "particular")
        ):
            case "lanewise":
                result = self.lanewise(mask)
                self.values.append(result if mask is every else self.select(mask, result, self.value()))
            case "compare":
                name, other = ("vcmps", self.scalar()) if self.w.maybe() else ("vcmp", self.value())
                self.masks.append(self.builder(name)(self.value(), other, mask, pick(list(COMPARISONS))))
                self.values.append(self.select(self.masks[-1], self.value(), self.value()))
            case "masks":
                name = pick(("and", "or", "xor", "not"))
                self.masks.append(self.combine_masks(name, mask, *[pick(self.masks)] * (name != "not")))
            case "reduce" if self.bits > 8:
                # A sum of narrow integers is widened.
                names = ("vcmax", "vcmin", *["vcadd"] * (self.is_float or self.bits == 32))
                self.values.append(self.spread(self.reduce(pick(names), mask)))
            case "shuffle":
                self.values += self.shuffle(pick(("vintlv", "vdintlv")))
            case "particular":
                self.values.append(self.particular())


class VirtualVectors(Registers):
    elements = ("f32", "i32", "f16", "i16")
    load_name, gather_name = "vload", "vgather"

    def draw_lanes(self) -> int:
        return self.w.pick((64, 16, 128, 256))

    def builder(self, name: str) -> Any:
        return getattr(ops, f"vmi_{name}")

    def type(self, element: str | None = None) -> Any:
        return ops.vmi_vreg(self.lanes, getattr(ops, element or self.element))

    def first_lanes(self, count: Any) -> tuple[ops.Value, Any]:
        active = ops.arith.index_cast(count, type=ops.index)
        return ops.vmi_create_mask(active, type=ops.vmi_mask(self.lanes)), count - self.lanes

    def special_load(self, pointer: ops.Value, at: Any) -> ops.Value:
        return ops.vmi_vbrc(self.scalar(), type=self.type())

    def store(self, value: ops.Value, pointer: ops.Value, at: Any, mask: ops.Value) -> None:
        ops.vmi_vstore(pointer, at, values=[value], mask=mask)

    def select(self, mask: ops.Value, active: ops.Value, inactive: ops.Value) -> ops.Value:
        return ops.vmi_vsel(mask, active, inactive)

    def combine_masks(self, name: str, *masks: ops.Value) -> Any:
        return self.builder(f"mask_{name}")(*masks)

    def spread(self, first: ops.Value) -> ops.Value:
        return ops.vmi_vbrc(first, type=self.type())

    def reduce(self, name: str, mask: ops.Value) -> Any:
        options = {"reassoc": True} if name == "vcadd" and self.is_float else {}
        return self.builder(name)(self.value(), mask, **options)

    def shuffle(self, name: str) -> Any:
        return self.builder(name)(self.value(), self.value(), self.masks[0])

    def particular(self) -> ops.Value:
        return ops.vmi_vci(self.scalar(), order=self.w.pick(("ASC", "DESC")), type=self.type())


class _Loop:
    """Iterations that may store where others load or store, so that only some may run as a batch."""

    def __init__(self, w: Writer, vectors: Registers) -> None:
        self.w, self.v, self.stage = w, vectors, Stage(w)
        self.rows, self.trips = w.pick((1, 1, 2)), w.pick((3, 2, 1, 5))
        self.block, lanes = per_block(vectors.element), vectors.lanes
        self.pitch = self.trips * lanes + self.block * w.pick((0, 1))
        length = self.rows * self.pitch + 2 * lanes + _MOST_SHIFT * self.block
        self.source = self.stage.array(
            vectors.element, length, w.pick(("any", "tame")) if vectors.is_float else "any"
        )
        self.in_place = w.maybe()
        self.target = self.source if self.in_place else self.stage.array(vectors.element, length)
        self.indices = self.stage.array("i32", lanes, length) if vectors.bits == 32 and w.maybe(3) else None

    def near(self, at: Any) -> Any:
        return at + self.block * self.w.pick((0, 0, 0, 1, 8, _MOST_SHIFT))

    def write(self) -> None:
        w, v = self.w, self.v
        with self.stage.working_on("V"), nullcontext() if w.maybe(4) else ops.vecscope():
            every = v.first_lanes(ops.constant(v.lanes, type=ops.i32))[0]
            with ops.for_(0, self.rows) as rows:
                first = rows.induction_var * self.pitch
                count = ops.constant(self.trips * v.lanes - w.pick((0, 1, v.lanes - 3)), type=ops.i32)
                v.masks = [every]
                carried = [self.load(first)] if w.maybe(4) else []
                with ops.for_(0, self.trips, carried=[count, *carried]) as loop:
                    left, *v.values = loop.carried_args
                    tail, left = v.first_lanes(left)
                    v.masks.append(tail)
                    self.iteration(first + loop.induction_var * v.lanes)
                    ops.yield_(left, *[v.value() for _ in carried])

    def load(self, at: Any) -> ops.Value:
        if self.in_place:
            ops.mem_bar("VST_VLD")
        return self.v.load(self.source, self.near(at))

    def iteration(self, at: Any) -> None:
        w, v = self.w, self.v
        v.values.append(self.load(at))
        v.values.append(v.special_load(self.source, at) if w.maybe(3) else v.load(self.source, self.near(at)))
        if self.indices is not None:
            offsets = v.load(self.indices, 0, "i32")
            v.values.append(v.builder(v.gather_name)(self.source, offsets, w.pick(v.masks), type=v.type()))
        for _ in range(w.pick((1, 0, 2, 4, 6))):
            v.step()
        for _ in range(w.pick((1, 1, 2))):
            mask = w.pick(v.masks[::-1])
            if v.bits == 32 and w.maybe(5):
                backwards = v.builder("vci")(
                    ops.constant(v.lanes, type=ops.i32), order="DESC", type=v.type("i32")
                )
                v.builder("vscatter")(v.value(), ops.addptr(self.target, at), backwards, mask)
            else:
                v.store(v.lanewise(mask) if w.maybe() else v.value(), self.target, self.near(at), mask)


def registers(w: Writer) -> None:
    _Loop(w, Registers(w)).write()


def virtual_vectors(w: Writer) -> None:
    _Loop(w, VirtualVectors(w)).write()
