"""The sanitizer's calls around an op, written from the effects that the op declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from xdsl.ir import Operation, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.lowering.formulas import expression
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.executor.machine.clocks import ALL, DMA, SCALAR
from ptodialect.executor.machine.races import AccessSite, Verb
from ptodialect.executor.sanitizer import shadow
from ptodialect.executor.sanitizer.regions import TileRegion
from ptodialect.ir import effects as fx
from ptodialect.ir.enums import Pipe
from ptodialect.ir.ops.pipe_base import Pop, Push
from ptodialect.ir.target import Arch


def rectangle(function: Function, access: fx.Access) -> str | None:
    """A tile with the row, column and shape that an access covers, unless that is runs of bytes."""
    tile, extent = function[access.value], access.extent
    if isinstance(extent, fx.Rectangle):
        return ", ".join([tile, *(expression(function, part) for part in extent)])
    if extent is fx.Part.WHOLE:
        rows, cols = declarations.tile_type(access.value.type).shape
        return f"{tile}, 0, 0, {rows}, {cols}"
    return f"{tile}, 0, 0, {tile}.rows, {tile}.cols" if isinstance(extent, fx.Part) else None


def region(function: Function, tile: SSAValue, place: str | None, *numbers: fx.Number) -> str:
    """A `TileRegion` at the place that `rectangle` gave, or else all of the tile. Made once if it can be."""
    kind = function.source.refer(TileRegion)
    text = f"{kind}({place})" if place else f"{kind}.whole({function[tile]})"
    fixed = all(function.is_constant(expression(function, number)) for number in (tile, *numbers))
    return (fixed and function.hoist(text, "region")) or text


def region_of(function: Function, access: fx.Access) -> str:
    numbers = access.extent if isinstance(access.extent, fx.Rectangle) else ()
    return region(function, access.value, rectangle(function, access), *numbers)


def span(function: Function, access: fx.Access) -> str | None:
    """An operand with the offset, length and repeats that an access covers, if it gives them."""
    operand, extent = function[access.value], access.extent
    if isinstance(extent, fx.Element):
        size = f"{operand}.dtype.itemsize"
        return f"{operand}, {function[extent.offset]} * {size}, {size}, ()"
    if not isinstance(extent, fx.Span):
        return None
    repeats = [tuple_of([expression(function, part) for part in pair]) for pair in extent.repeats]
    offset, length = expression(function, extent.offset), expression(function, extent.length)
    return f"{operand}, {offset}, {length}, {tuple_of(repeats)}"


def is_exact(access: fx.Access) -> bool:
    return not isinstance(access.extent, fx.Span) or access.extent.exact


def _sends_from(effect: fx.Effect) -> str | None:
    match effect:
        case fx.SetCrossCore(pipe) | fx.Ring(fx.RingAction.PUSH | fx.RingAction.FREE, _, pipe):
            return pipe.name
        case fx.GridBarrier() | fx.Notify():
            return SCALAR  # Without a fence, other pipes may still be at work.
    return None


def _waits_on(effect: fx.Effect) -> str | None:
    match effect:
        case fx.WaitCrossCore(pipe) | fx.Ring(fx.RingAction.CLAIM | fx.RingAction.POP, _, pipe):
            return pipe.name
        case fx.GridBarrier() | fx.AwaitSignal():
            return ALL
    return None


def _is_claim(effect: fx.Effect) -> bool:
    return isinstance(effect, fx.Ring) and effect.action is fx.RingAction.CLAIM


class Instrumentation:
    """The op's function exchanges signals with other cores, and the monitor is told of all else.

    Effects ahead of the first such exchange are noted before the function runs, and the rest after it.
    """

    def __init__(self, function: Function, op: Operation, effects: Sequence[fx.Effect] = ()) -> None:
        """`effects` stand in for those that the op declares."""
        analysis = function.lowering.analysis
        self.function, self.op = function, op
        self.effects = effects = effects or analysis.effects(op)
        self.accesses = [effect for effect in effects if isinstance(effect, fx.Access)]
        self._on_pipes = function.op in analysis.on_pipes
        self._sends = next(filter(None, map(_sends_from, effects)), None)
        self._waits = next(filter(None, map(_waits_on, effects)), None)
        self._transfer = next((effect for effect in effects if isinstance(effect, fx.StartTransfer)), None)
        exchanges = (
            n for n, e in enumerate(effects) if (_sends_from(e) or _waits_on(e)) and not _is_claim(e)
        )
        self._split = next(exchanges, 0)
        self._later: list[str] = []

    @property
    def exchanges(self) -> bool:
        return bool(self._sends or self._waits or self._transfer)

    def before(self, *, blocks: bool) -> None:
        """Write what precedes the op's function, whose results have their names."""
        add, op = self.function.code.add, self.op
        earlier = list(self._calls(self.effects[: self._split]))
        self._later = list(self._calls(self.effects[self._split :]))
        if self._transfer is not None:
            self._later.insert(0, f"core.monitor.open_transfer({self.function[self._transfer.session]})")
        if any(access.by_register and access.reads for access in self.accesses):
            add(f"core.monitor.op = {self.function.source.refer(op, 'op')}", op)  # For `missing-mem-bar`.
        if earlier or self._later or self.exchanges:
            pointers = (access.value for access in self.accesses if self._is_told(access))
            self._add(
                f"core.monitor.begin({self.function.source.refer(op, 'op')})",
                *(
                    f"{self.function[value]}.touched = None"
                    for value in dict.fromkeys(pointers)
                    if not declarations.is_tile(value.type) and value.owner is not op
                ),
                *earlier,
            )
        if self._on_pipes and (self._sends or self._waits):
            sends, waits, arch = self._sends or ALL, self._waits or ALL, self.function.lowering.analysis.arch
            if isinstance(op, Push):  # It waits too, if its ring is full.
                waits = op.held_pipe(arch).name
            elif isinstance(op, Pop):  # It gives the slot back too, if it copies its tile.
                sends = op.consuming_pipe(arch).name
            add(f"core.monitor.exchange({sends!r}, {waits!r})", op)
        if blocks and self._later:
            add(f"core.monitor.defer(lambda: [{', '.join(self._later)}])", op)
            self._later = ["core.monitor.catch_up()"]

    def after(self) -> None:
        self._add(*self._later)
        for call in self._clobbers():
            self.function.code.add(call, self.op)

    def _add(self, *statements: str) -> None:
        """Accesses that are in program order matter only where there are other cores."""
        code, optional = self.function.code, not self._on_pipes and len(self.accesses) == len(self.effects)
        with code.under("if core.monitor.races", self.op) if optional and statements else nullcontext():
            for statement in statements:
                code.add(statement, self.op)

    def _calls(self, effects: Sequence[fx.Effect]) -> Iterator[str]:
        for effect in effects:
            if isinstance(effect, fx.Access):
                call = self._access(effect) if self._is_told(effect) else None
            else:
                call = self._transfer_or_flush(effect) or (self._ordering(effect) if self._on_pipes else None)
            if call is not None:
                yield f"core.monitor.{call}"

    def _transfer_or_flush(self, effect: fx.Effect) -> str | None:
        function = self.function
        match effect:
            case fx.StartTransfer(event):
                return f"start_transfer({function[event]})"
            case fx.FinishTransfer(event, _, when):
                return f"finish_transfer({function[event]}, {True if when is None else function[when]})"
            case fx.FlushCache():
                return "flush_cache()"
        return None

    def _ordering(self, effect: fx.Effect) -> str | None:
        def call(method: str, *arguments: Pipe | fx.Number) -> str:
            texts = (repr(a.name) if isinstance(a, Pipe) else expression(self.function, a) for a in arguments)
            return f"{method}({', '.join(texts)})"

        match effect:
            case fx.Order(first, then, _, None):
                return call("order", first, then)
            case fx.Order(first, then, _, SSAValue() as switch):
                return f"{call('order', first, then)} if {self.function[switch]} else None"
            case fx.SetFlag(src, dst, id):
                return call("set_flag", src, dst, id)
            case fx.WaitFlag(src, dst, id):
                return call("wait_flag", src, dst, id)
            case fx.UseFlag(src, dst, id):
                return call("use_flag", src, dst, id)
            case fx.Acquire(pipe, lock, blocks):
                return call("acquire", pipe, lock, blocks)
            case fx.Release(pipe, lock):
                return call("release", pipe, lock)
            case fx.Fence():
                return call("fence")
            case fx.Opaque():
                return call("order", Pipe.ALL, Pipe.ALL)  # It may order anything.
        return None

    def _is_told(self, access: fx.Access) -> bool:
        """Whether an access could race, and no other of the op's covers it."""
        type = access.value.type
        if declarations.is_global(type):
            # The counters of signals and barriers are the synchronisation itself.
            if self._sends or self._waits:
                return False
        elif not (declarations.is_tile(type) or declarations.is_chip_pointer(type)) or not (
            self._on_pipes or self.function.lowering.analysis.shares_memories
        ):
            return False
        place = access.value, access.pipe, access.extent
        covered = (
            other.writes and (other.value, other.pipe, other.extent) == place for other in self.accesses
        )
        return access.writes or len(self.accesses) < len(self.effects) or not any(covered)

    def _access(self, access: fx.Access) -> str | None:
        function, is_global = self.function, declarations.is_global(access.value.type)
        if self._transfer is not None and is_global:
            pipe = DMA
        elif not self._on_pipes:
            pipe = ALL
        elif access.pipe is None or access.pipe is Pipe.UNASSIGNED:
            pipe = self._waits or ALL
        else:
            pipe = access.pipe.name
        verb: Verb = "reads"
        if access.writes:
            verb = "atomically updates" if access.atomic and is_global else "writes"
        elif access.atomic and is_global and any(a.value is access.value and a.writes for a in self.accesses):
            return None
        site = AccessSite(
            self.op,
            verb,
            pipe,
            overtakes=(pipe == "V" and function.lowering.analysis.arch is not Arch.A5)
            or (pipe == "MTE2" and access.writes),
            cached=is_global
            and access.writes
            and access.pipe is Pipe.S
            and isinstance(access.extent, fx.Element),
            exact=is_exact(access),
            manual=function.simt is not None or function.op in function.lowering.analysis.manual,
        )
        name = function.source.refer(site, "site")
        if spanned := span(function, access):
            return f"span({name}, {spanned})"
        if declarations.is_tile(access.value.type):
            return f"rectangle({name}, {rectangle(function, access)})"
        return f"touched({name}, {function[access.value]})"

    def _clobbers(self) -> Iterator[str]:
        function, refer = self.function, self.function.source.refer
        writes = [access for access in self.accesses if access.writes]
        kept = [a for a in writes if not a.is_scratch and declarations.is_tile(a.value.type)]
        clobbers = any(access.is_scratch for access in writes)
        outputs = tuple_of([region_of(function, access) for access in kept if clobbers])
        for access in writes:
            is_pointer = declarations.is_chip_pointer(access.value.type)
            if is_pointer:
                yield f"{refer(shadow.doubt)}({function[access.value]})"
            if not (access.is_scratch and is_exact(access)) or access.extent is fx.Part.SOME:
                continue
            is_tile = declarations.is_tile(access.value.type)
            if (is_tile or is_pointer) and (spanned := span(function, access)):
                yield f"{refer(shadow.clobber_span)}({spanned}, {outputs})"
            elif is_tile:
                yield f"{refer(shadow.clobber)}({region_of(function, access)}, {outputs})"
