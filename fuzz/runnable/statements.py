"""What a kernel is made of. Each statement loads what it needs and stores what it computes."""

from __future__ import annotations

from typing import Any

from ptodialect import ops
from ptodialect.fuzz.runnable.evaluator.machine import PREDICATES, SCALAR_FORMULAS
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS
from ptodialect.fuzz.runnable.program import Buffer
from ptodialect.fuzz.runnable.steps import (
    NUMBERS,
    OpUse,
    Tile,
    is_legal,
    legal_elements,
    scalar_for,
    step_for,
    vector_ops,
)
from ptodialect.fuzz.runnable.writer import Live, Writer
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import CollEngine, DmaEngine, ReduceOp, RoundMode, SaturationMode
from ptodialect.ir.hardware import CACHE_LINE_BYTES, SDMA_CHANNELS
from ptodialect.ir.ops.matmul import TYPES
from ptodialect.ir.target import Arch

PRODUCTS = tuple(f"pto.{name}{form}" for name in ("tmatmul", "tgemv") for form in ("", ".acc", ".bias"))
COPIES = ("pto.comm.tput", "pto.comm.tget")
TRANSFERS = ("pto.comm.tput_async", "pto.comm.tget_async")
COLLECTIVES = tuple(f"pto.comm.{name}" for name in ("treduce", "tbroadcast", "tgather", "tscatter"))


def _builder(name: str) -> Any:
    return getattr(ops, name.removeprefix("pto.").replace(".", "_"))


def _extent(w: Writer, whole: int) -> int:
    return w.pick(range(whole, 0, -1)) if w.maybe() else whole


def some_tile(w: Writer) -> Tile:
    """Mostly like a tile or a published buffer that there is already, so that data flows on."""
    shape = (1, 32) if w.is_crowded else (w.pick((2, 1, 4, 8)), w.pick((32, 32, 64)))
    if usable := [each.tile for each in w.live if each.tile.layout == "nd" and each.tile.shape <= (8, 64)]:
        if not w.maybe(3) and (like := w.pick(usable[::-1])).element in NUMBERS and like.shape[1] in (32, 64):
            return like._replace(pad="null")
    elif w.published and (output := w.pick(w.published)).element in NUMBERS:
        return Tile(output.element, shape, (min(shape[0], output.window[0]), min(shape[1], output.window[1])))
    return Tile(w.pick(NUMBERS), shape, (_extent(w, shape[0]), _extent(w, shape[1])))


def _source(w: Writer, tile: Tile, dynamic: bool) -> Live:
    usable = [each for each in w.live if each.tile == tile and each.dynamic == dynamic]
    if usable and not w.maybe():
        return w.pick(usable[::-1])
    w.live.append(w.load(tile, dynamic=dynamic))
    return w.live[-1] if isinstance(tile.contents, str) else w.live.pop()


def _destination(w: Writer, step: OpUse, tile: Tile, sources: list[Live], dynamic: bool) -> Live:
    """A new tile, a source itself, or a second allocation at a source's address."""
    alike = [each for each in sources if each.tile == tile]
    moves = step.op.name in ("pto.tmov", "pto.textract")
    if alike and step.is_exact and not (step.op.apart or moves or "arg" in step.op.name) and w.maybe(3):
        over = w.pick(alike)
        return w.allocate(tile, at=over.address, dynamic=dynamic) if w.addressed and w.maybe() else over
    return w.allocate(tile, dynamic=dynamic)


def compute(w: Writer, name: str | None = None) -> None:
    name = name or w.pick(vector_ops())
    if not any(legal_elements(name, w.arch)):
        name = vector_ops()[0]
    _take(w, step_for(name, some_tile(w), w.arch, w.pick))


def _take(w: Writer, step: OpUse) -> None:
    forms = [dynamic for dynamic in (False, True) if is_legal(step, w.arch, dynamic)]
    if not forms:
        return
    dynamic = forms[-1] if w.maybe(4) else forms[0]
    given: dict[str, Live] = {}
    for key, tile, access in step.tiles():
        if AccessMode.SCRATCH in access:
            given[key] = w.allocate(tile, dynamic=dynamic)
        elif access is AccessMode.READ:
            given[key] = _source(w, tile, dynamic)
    sources = [live for key, live in given.items() if key != "tmp"]
    results = [(key, tile, access) for key, tile, access in step.tiles() if key not in given]
    for key, tile, access in results:
        keeps = AccessMode.READ in access or step.op.name == "pto.tinsert"
        given[key] = w.load(tile, dynamic=dynamic) if keeps else _destination(w, step, tile, sources, dynamic)
    step.build({key: live.value for key, live in given.items()})
    for key, _, _ in results:
        w.store(given[key], exact=step.is_exact)
        if step.is_exact:
            w.live.append(given[key])


def sweep(w: Writer, name: str) -> None:
    """The op on each element type that it takes, and a conversion from f32 in each rounding mode too."""
    for source, target in legal_elements(name, w.arch):
        like = Tile(source, (4, 32), w.pick(((3, 29), (2, 32))))
        step = step_for(name, like, w.arch, w.pick, (source, target))
        with w.scope():
            _take(w, step)
            if name == "pto.tcvt" and source == "f32" and target not in ("i16", "ui8", "ui16", "ui32"):
                for mode in list(RoundMode)[1:-1]:
                    fields = dict(step.fields, rmode=mode, sat_mode=SaturationMode.OFF)
                    fields.pop("tmp", None)
                    _take(w, step._replace(fields=tuple(fields.items())))


def alias(w: Writer, name: str | None = None) -> None:
    """Store a tile's bytes through another shape, layout or element type."""
    tile = (
        Tile(w.pick(NUMBERS), (32, 32), (32, 32))
        if w.slots < 3 and w.maybe(4)
        else Tile(w.pick(NUMBERS), (4, 64), (4, 64))
    )
    loaded, (rows, cols) = w.load(tile), tile.shape
    size = ELEMENTS[tile.element].size
    name = name or w.pick(
        ("pto.treshape", "pto.bitcast", "pto.subview", *["pto.alloc_tile"] * 2 * w.addressed)
    )
    if name == "pto.subview":
        seen = Tile(tile.element, (2, 32), (2, 32))
        value = ops.subview(
            loaded.value, seen.shape, offsets=(w.pick(range(rows - 1)), w.pick((0, cols - 32)))
        )
    elif name == "pto.bitcast":
        seen = tile.of(w.pick([e for e in NUMBERS if e != tile.element and ELEMENTS[e].size == size]))
        value = ops.bitcast(loaded.value, type=seen.type())
    else:
        element = w.pick(NUMBERS)
        count = rows * cols * size // ELEMENTS[element].size
        layout, shape = w.pick((("nd", (count // 32, 32)), ("dn", (32, count // 32))))
        seen = Tile(element, shape, shape, layout)
        if name == "pto.treshape":
            value = ops.treshape(loaded.value, type=seen.type())
        else:
            value = w.allocate(seen, at=loaded.address).value
    w.store(Live(seen, value, None, False))


def publish_scalar(w: Writer, value: ops.Value, element: str = "i32") -> None:
    line = CACHE_LINE_BYTES // ELEMENTS[element].size
    store = ops.store if w.is_newer else ops.store_scalar
    store(w.pointer(Buffer(element, w.slots * line), "out"), w.slot * line, value)


def sign(w: Writer) -> None:
    """Record which block has this slot."""
    publish_scalar(w, ops.arith.trunci(ops.get_block_idx(), type=ops.i32))


def input_scalar(w: Writer) -> ops.Value:
    load = ops.load if w.is_newer else ops.load_scalar
    return load(w.pointer(Buffer("i32", w.slots), "x"), w.slot)


def condition(w: Writer) -> ops.Value:
    if isinstance(w.slot, int) or w.maybe():
        return input_scalar(w) > 0
    even: ops.Value = ops.arith.remui(w.slot, 2) == 0
    return even


def scalars(w: Writer, name: str | None = None) -> None:
    """Integer arithmetic of some width, through branches and loops, with constants for the passes to fold."""
    element = w.pick(("i32", "index", "i64", "i8"))
    kind, of_type = ELEMENTS[element], getattr(ops, element)
    narrowing, widening = (ops.arith.trunci, ops.arith.extsi)
    casts = {"index": (ops.arith.index_cast,) * 2, "i64": (widening, narrowing), "i8": (narrowing, widening)}
    values = [casts[element][0](input_scalar(w), type=of_type) if element in casts else input_scalar(w)]

    def constant(*choices: float) -> ops.Value:
        return ops.constant(w.pick(choices), type=of_type)

    def operand() -> ops.Value:
        return constant(0, 1, -1, 5, -7, kind.highest, kind.lowest) if w.maybe() else w.pick(values[::-1])

    def arithmetic(first: ops.Value) -> ops.Value:
        stem = w.pick(list(SCALAR_FORMULAS)).removeprefix("arith.")
        if "sh" in stem:
            second = constant(1, 0, 2, kind.bits - 1)
        else:
            second = constant(1, 2, 7, -3) if "div" in stem or "rem" in stem else operand()
        result: ops.Value = getattr(ops.arith, stem)(first, second)
        return result

    def comparison() -> ops.Value:
        return ops.arith.cmpi(w.pick(PREDICATES), operand(), operand())

    for _ in range(w.pick((1, 2, 4, 6))):
        match w.pick(("plain", "plain", "plain", "select", "branch", "loop")):
            case "plain":
                values.append(arithmetic(operand()))
            case "select":
                values.append(ops.arith.select(comparison(), operand(), operand()))
            case "branch":
                with ops.if_(comparison(), types=[of_type]) as branch:
                    ops.yield_(arithmetic(operand()))
                with branch.else_:
                    ops.yield_(operand())
                values += branch.results
            case "loop":
                with ops.for_(0, w.pick((2, 1, 0)), carried=[operand(), operand()]) as loop:
                    ops.yield_(loop.carried_args[1], arithmetic(loop.carried_args[0]))
                values += loop.results
        publish_scalar(w, casts[element][1](values[-1], type=ops.i32) if element in casts else values[-1])


def elements(w: Writer, name: str | None = None) -> None:
    """Read one element of a tile, and write another."""
    element = w.pick(("f32", "i32", "f16", "i16"))
    loaded = w.load(Tile(element, (2, 32), (2, 32)))
    publish_scalar(w, ops.tgetval(loaded.value, w.pick(range(64))), element)
    ops.tsetval(loaded.value, w.pick(range(64)), scalar_for(element, w.pick).build())
    w.store(loaded)


def _in_l1(w: Writer, tile: Tile) -> Live:
    """A boxed tile, loaded as it is or, if it is full, as a tile of another layout at the same address."""
    if w.addressed and tile.valid == tile.shape and w.maybe():
        turned = tile._replace(shape=tile.shape[::-1], valid=tile.shape[::-1], layout="nz")
        other = w.pick((tile._replace(layout="nd"), turned if tile.layout == "zn" else tile))
        return w.allocate(tile, at=w.load(other).address)
    return w.load(tile)


def _factor(w: Writer, tile: Tile) -> ops.Value:
    staged = tile._replace(space="mat", layout=w.pick(("nz", "zn")))
    factor = w.allocate(tile).value
    if not w.is_crowded and w.maybe(3):
        row, col = w.pick(((0, 0), (32, 0), (0, 32)))
        whole = staged._replace(shape=(tile.shape[0] + row, tile.shape[1] + col))
        ops.textract(_in_l1(w, whole._replace(valid=whole.shape)).value, row, col, factor)
    else:
        ops.tmov(_in_l1(w, staged).value, factor)
    return factor


def _multiply_again(w: Writer, acc: Live, left_layout: str) -> Live:
    """The product goes back through L1, as the left factor of another."""
    staged = w.allocate(acc.tile._replace(element="f16", space="mat"))
    ops.tmov(acc.value, staged.value)
    left = w.allocate(staged.tile._replace(space="left", layout=left_layout))
    ops.tmov(staged.value, left.value)
    (rows, inner), (m, k) = acc.tile.shape, acc.tile.valid
    right = _factor(w, Tile("f16", (inner, 16), (k, 16), "zn", "right", contents="tame"))
    result = w.allocate(acc.tile._replace(shape=(rows, 16), valid=(m, 16)))
    ops.tmatmul(left.value, right, result.value)
    return result


def product(w: Writer, name: str | None = None) -> None:
    name = name or w.pick(PRODUCTS)
    types = {left.replace("int", "i"): result.replace("int", "i") for left, _, result in TYPES[::-1]}
    handed = [output for output in w.published if output.element in types]
    element = handed[-1].element if handed else w.pick(list(types))
    sizes = (32,) if element == "i8" else (16, 32)
    rows, inner, cols = (w.pick(sizes) for _ in range(3))
    m, k, n = (_extent(w, whole) if w.maybe() else whole for whole in (rows, inner, cols))
    if handed:
        m, k = min(m, handed[-1].window[0]), min(k, handed[-1].window[1])
    if w.is_crowded:
        m, k = min(m, 2), min(k, 3)
    elif w.slots > 2:
        m = min(m, 5)
    m = 1 if "gemv" in name else m
    contents = "any" if w.maybe(4) else "tame"
    left_layout = "nz" if w.arch is Arch.A5 else "zz"
    with w.scope():
        left = _factor(w, Tile(element, (rows, inner), (m, k), left_layout, "left", contents=contents))
        right = _factor(w, Tile(element, (inner, cols), (k, n), "zn", "right", contents=contents))
        acc = w.allocate(Tile(types[element], (rows, cols), (m, n), "nz", "acc"))
        if name.endswith(".bias"):
            row = Tile(types[element], (1, cols), (1, n), space="mat", contents=contents)
            bias = w.allocate(row._replace(space="bias")).value
            ops.tmov(w.load(row).value, bias)
            _builder(name)(left, right, bias, acc.value)
        else:
            _builder(name.removesuffix(".acc"))(left, right, acc.value)
        if name.endswith(".acc"):
            _builder(name)(acc.value, left, right, acc.value)
        # A move out of acc assumes the pitch of all its rows.
        if (element, contents) == ("f16", "tame") and m > rows - 16 and not w.is_crowded and w.maybe():
            acc = _multiply_again(w, acc, left_layout)
        stored = "i32" if element == "i8" else w.pick(("f32", "f16", "bf16"))
        relu = "normal_relu" if w.maybe(4) else "no_relu"
        w.store(acc, exact=contents == "tame", element=stored, relu_pre_mode=relu)


def _payload(w: Writer, rows: int) -> Tile:
    return Tile(w.pick(("f32", "i32", "f16", "i16")), (rows, 32), (rows, 32))


def copy(w: Writer, name: str | None = None) -> None:
    tile = _payload(w, w.pick((1, 4)))
    pong = w.allocate(tile).value if w.maybe() else None
    _builder(name or w.pick(COPIES))(
        w.window(tile, "out"), w.window(tile, "x"), w.allocate(tile).value, pong=pong
    )


def transfer(w: Writer, name: str | None = None) -> None:
    engines = list(DmaEngine) if w.arch is Arch.A5 else [DmaEngine.SDMA]
    if w.blocks > SDMA_CHANNELS:
        # Each block needs a channel, and only A5 has more cores than that.
        engines.remove(DmaEngine.SDMA)
    tile, engine = _payload(w, 1), w.pick(engines)
    scratch, workspace = (
        w.allocate(Tile("i8", (1, 256), (1, 256))),
        w.pointer(Buffer("i8", 1024, "counters"), "work"),
    )
    session = ops.comm_build_async_session(scratch.value, workspace, dma_engine=engine)
    if w.maybe(3):
        with ops.if_(condition(w), types=[session.type]) as branch:
            ops.yield_(session)
        with branch.else_:
            ops.yield_(session)
        (session,) = branch.results
    for _ in range(w.pick((1, 2))):
        start = _builder(name or w.pick(TRANSFERS))
        event = start(w.window(tile, "out"), w.window(tile, "x"), session, dma_engine=engine)
    ops.comm_wait_async_event(event, session)


def collective(w: Writer, name: str | None = None) -> None:
    name, ranks, tile = name or w.pick(COLLECTIVES), w.pick((2, 1, 3)), _payload(w, w.pick((1, 2)))
    stacked = tile.sized(ranks * tile.valid[0], 32) if name.endswith(("gather", "scatter")) else tile
    sends = name.endswith(("broadcast", "scatter"))
    own = w.window(stacked, "x" if sends else "out")
    options: dict[str, Any] = {
        "group": [w.window(tile, "out" if sends else "x") for _ in range(ranks)],
        "root": w.pick(range(ranks)),
        "coll_engine": w.pick(list(CollEngine) if w.arch is Arch.A5 else [CollEngine.AIV]),
    }
    if name.endswith("reduce"):
        options |= {"recv_ping": w.allocate(tile).value, "reduce_op": w.pick(list(ReduceOp))}
    _builder(name)(own, w.allocate(tile).value, **options)
