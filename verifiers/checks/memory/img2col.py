"""Each `timg2col` finds its feature map described, by its own tile and by the core's registers."""

from __future__ import annotations

from collections.abc import Iterator

from ptodialect.analysis.integers.affine import ZERO, Affine
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis, Unfinished
from ptodialect.analysis.witness import at_step, exceeding
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.conv_tiles import DEFAULT_CONFIG, FRACTAL_ROWS, ConvTileConfigAttr
from ptodialect.ir.effects import SetRegister
from ptodialect.ir.ops.convolution import Img2ColOp, Img2ColRegister, TImg2ColOp, Unfolding, config_of
from ptodialect.ir.target import Arch
from ptodialect.verifiers.findings import named, once_each
from ptodialect.verifiers.program import Program

_CODE = "img2col-config"
_RULES = "the geometry of convolutions"
_UNSET = "unset"


def check(program: Program) -> Iterator[Diagnostic]:
    found: list[Diagnostic] = []
    for schedule in schedules(program):
        if steps := schedule.steps_of(TImg2ColOp):
            found += _Registers(schedule).run()
            found += (each for step in steps for each in _columns(step))
    yield from once_each(found)


def _config(step: Step) -> ConvTileConfigAttr | None:
    if (config := config_of(step.target(step.op.src).root)) is None:
        reason = f"the allocation of {named(step.op.src)}, which has its configuration, is not known"
        step.schedule.program.give_up(step.op, _RULES, reason)
    return config


def _position(step: Step, field: str) -> Affine:
    return ZERO if (value := getattr(step.op, field)) is None else step.integer(value)


def _valid(step: Step) -> tuple[Affine, Affine]:
    valid = step.target(step.op.dst).valid
    assert valid is not None
    return valid


def _columns(step: Step) -> Iterator[Diagnostic]:
    if (config := _config(step)) is None or ZERO in _valid(step):
        return
    first, columns = _position(step, "pos_k"), config.channel_size * config.filter_h * config.filter_w
    if columns and (past := exceeding(step, first.plus(_valid(step)[1]).minus(columns))):
        message = f"{step.op.name} reads up to column {columns + past.amount}, of {columns}"
        advice = hint("the unfolded feature map has channel_size * filter_h * filter_w columns")
        yield from at_step(step, error("view-bounds", step.op, message, advice), past.witness)
    c0 = step.op.src.type.c0
    if exceeding(step, step.schedule.arithmetic.apply("remui", first, Affine(c0))):
        step.schedule.program.give_up(step.op, _RULES, "a pos_k within a block is not modelled")


class _Registers(PendingAnalysis):
    """Reaching definitions: for each register, the ops that may have been the last to fill it."""

    rules = _RULES

    def initial(self) -> Unfinished:
        first = self.schedule.steps[0]
        keys = ((register, is_second) for register in Img2ColRegister for is_second in (False, True))
        return Unfinished(Pending(key, first, detail=_UNSET) for key in keys)

    def selects(self, step: Step) -> bool:
        return isinstance(step.op, Img2ColOp)

    def visit(self, step: Step) -> None:
        op, arch, own = step.op, self.schedule.arch, _config(step)
        for effect in step.effects:
            if isinstance(effect, SetRegister):
                self.state.end(self.state.of(effect.register))
                self.state.add(Pending(effect.register, step, detail=own))
        if not isinstance(op, TImg2ColOp) or own is None or ZERO in _valid(step):
            return
        images, repeats, paddings = (
            [each for each in self.state.of(op.key(register, arch)) if each.detail is not None]
            for register in Img2ColRegister
        )
        for image in images:
            if image.detail is _UNSET:
                message = f"{op.name}: nothing has given this core the size of the feature map"
                advice = f"put {Img2ColRegister.FMATRIX} before it, or give it an automatic fmatrixMode"
                self.walk.report(step, error(_CODE, op, message, hint(advice)))
                continue
            for repeat in repeats:
                self._geometry(
                    step, Unfolding(arch, op.src.type.c0, own, image.detail, _held(repeat)), image, repeat
                )
            for padding in paddings if any(image.detail.pad_list) else ():
                if (
                    (held := _held(padding).pad_value.value.data)
                    != (wanted := own.pad_value.value.data)
                    == wanted
                ):
                    message = f"{op.name} pads with {held}, though its tile's pad_value is {wanted}"
                    self.walk.report(step, warning(_CODE, op, message, *_origin(step, padding)))

    def _geometry(self, step: Step, unfolding: Unfolding, image: Pending, repeat: Pending) -> None:
        op, (rows, cols) = step.op, (extent.known for extent in _valid(step))
        origins = [*_origin(step, image), *_origin(step, repeat) * (unfolding.arch is Arch.A5)]
        if fault := next(unfolding.faults(rows, cols), None):
            self.walk.report(step, error(_CODE, op, f"{op.name}: {fault}", *origins))
        elif reason := unfolding.unmodelled():
            self.schedule.program.give_up(op, _RULES, reason)
        elif doubt := next(self._doubts(step, unfolding, rows, cols), None):
            self.walk.report(step, warning(_CODE, op, f"{op.name}: {doubt}", *origins))

    def _doubts(self, step: Step, unfolding: Unfolding, rows: int | None, cols: int | None) -> Iterator[str]:
        tile, own, image = step.op.src.type, unfolding.own, unfolding.fmatrix
        height, width = tile.shape[-3:-1]
        if (image.fmap_h, image.fmap_w) != (height, width):
            yield f"it takes the image to be {image.fmap_h}x{image.fmap_w}, but its tile is {height}x{width}"
        if own.fmap_h and image.pad_list != own.pad_list:
            yield f"it pads by {list(image.pad_list)}, though its tile's pad_list is {list(own.pad_list)}"
        if own.channel_size * height * width > tile.buffer_size:
            yield f"its tile has no room for a channel_size of {own.channel_size}"
        if rows is None:
            return
        fractals, stride = -(-rows // FRACTAL_ROWS), unfolding.repeat.dst_stride
        if unfolding.arch is Arch.A5 and (cols or 0) > tile.c0 and stride != fractals:
            yield f"dst_stride is {stride}, but a product reads {rows} rows at a stride of {fractals}"
        down, across = unfolding.places
        first = self.walk.now(_position(step, "pos_m")).known
        if first is not None and first + rows - down * across >= FRACTAL_ROWS:
            yield f"it reads up to row {first + rows}, but only one image of {down * across} rows is unfolded"


def _held(register: Pending) -> ConvTileConfigAttr:
    return DEFAULT_CONFIG if register.detail is _UNSET else register.detail


def _origin(step: Step, register: Pending) -> list[Note]:
    setter = register.kind[0]  # type: ignore[index]
    if register.detail is _UNSET:
        return [hint(f"no {setter} comes before it")]
    return [note(register.step.op, f"this is the last {register.step.op.name}")] * (
        register.step.op is not step.op
    )
