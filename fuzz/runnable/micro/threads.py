"""Scalar code, in a loop on the scalar pipe and as the body of SIMT threads."""

from __future__ import annotations

from typing import Any

from ptodialect import ops
from ptodialect.fuzz.runnable.evaluator.micro.threads import SCALARS
from ptodialect.fuzz.runnable.micro.staging import Stage
from ptodialect.fuzz.runnable.program import Buffer
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.hardware import WARP_SIZE

_ARITY = {"fmin": 2, "fmax": 2, "fma": 3}
_BINS = 8


class _Scalars:
    """Draws ops on an i32 and an f32. A path or an address depends only on `exact`, which is loaded."""

    def __init__(self, w: Writer, exact: ops.Value, real: ops.Value) -> None:
        self.w, self.exact, self.integers, self.floats = w, exact, [exact], [real]

    def integer(self) -> ops.Value:
        return self.w.pick(self.integers[::-1])

    def real(self) -> ops.Value:
        return self.w.pick(self.floats[::-1])

    def condition(self) -> ops.Value:
        return ops.arith.cmpi(self.w.pick(("slt", "ne", "ugt")), self.exact, self.w.pick((0, 3)))

    def step(self) -> None:
        pick = self.w.pick
        match pick(("float", "integer", "high", "to integer", "to float")):
            case "float":
                name = pick(list(SCALARS))
                self.floats.append(getattr(ops, name)(*(self.real() for _ in range(_ARITY.get(name, 1)))))
            case "integer":
                name = pick(("addi", "muli", "xori", "maxsi", "minui"))
                self.integers.append(getattr(ops.arith, name)(self.integer(), self.integer()))
            case "high":
                self.integers.append(ops.mulhi(self.integer(), self.integer(), pick(("signed", "unsigned"))))
            case "to integer":
                self.integers.append(self._convert(self.real(), "sat", ops.i32))
            case "to float":
                self.floats.append(self._convert(self.integer(), "nosat", ops.f32))

    def _convert(self, value: ops.Value, saturation: str, type: Any) -> ops.Value:
        return ops.convert(value, self.w.pick("rafcz"), saturation, signedness="signed", type=type)


def scalars(w: Writer) -> None:
    stage, count = Stage(w), w.pick((8, 1, 24))
    integers, floats = stage.array("i32", count), stage.array("f32", count)
    with stage.working_on("S"), ops.for_(0, count) as loop:
        at = loop.induction_var
        code = _Scalars(w, ops.load(integers, at), ops.load(floats, at))
        for _ in range(w.pick((1, 3, 6))):
            code.step()
        ops.store(integers, at, code.integer())
        ops.store(floats, at, code.real())


class _Thread(_Scalars):
    def warp_step(self, *, is_whole: bool) -> None:
        """A shuffle reads other lanes, so they must all be there."""
        pick = self.w.pick
        match pick(("redux", "vote", *["shuffle"] * 3 * is_whole)):
            case "redux":
                redux = getattr(ops, f"redux_{pick(('add', 'max', 'min'))}")
                self.integers.append(redux(self.integer(), signedness="signed"))
            case "vote" if self.w.maybe():
                self.integers.append(ops.vote_ballot(self.condition()))
            case "vote":
                vote = pick((ops.vote_any, ops.vote_all))(self.condition())
                self.integers.append(ops.arith.select(vote, self.integer(), ops.get_laneid()))
            case "shuffle":
                shuffle = pick((ops.shuffle_up, ops.shuffle_down, ops.shuffle_bfly, ops.shuffle_idx))
                self.integers.append(shuffle(self.integer(), pick((1, 5, 31))))

    def diverge(self) -> None:
        with ops.if_(self.condition(), types=[ops.i32, ops.f32]) as branch:
            self._arm()
        with branch.else_:
            self._arm()
        self.integers.append(branch.results[0])
        self.floats.append(branch.results[1])

    def _arm(self) -> None:
        before = list(self.integers), list(self.floats)
        match self.w.pick(("step", "warp", "step", "warp", "nested")):
            case "step":
                self.step()
            case "warp":
                self.warp_step(is_whole=False)
            case "nested":
                self.repeat()
        ops.yield_(self.integer(), self.real())
        self.integers, self.floats = before

    def repeat(self) -> None:
        """A loop whose length differs between threads."""
        with ops.for_(0, self.bounded(4), carried=[self.integer()]) as loop:
            ops.yield_(loop.carried_args[0] * 3 + self.integer())
        self.integers.append(loop.results[0])

    def bounded(self, limit: int) -> ops.Value:
        return ops.arith.index_cast(ops.arith.andi(self.exact, limit - 1), type=ops.index)


def threads(w: Writer) -> None:
    stage, count = Stage(w), w.pick((32, 64, 40, 5))
    integers, shared, bins = stage.array("i32", count), stage.array("i32", count), stage.array("i32", _BINS)
    floats, atomic = w.pointer(Buffer("f32", count), "x"), w.pick(("add", "max", "min", "and", "or", "xor"))
    with stage.working_on("V"), ops.section_simt(count, 1, 1):
        me = ops.arith.index_cast(ops.get_tid_x(), type=ops.index)
        code = _Thread(w, ops.load(integers, me), ops.ldg(floats, me))
        for _ in range(w.pick((2, 1, 4, 6))):
            match w.pick(("step", "warp", "diverge", "repeat", "exchange", "atomic")):
                case "step":
                    code.step()
                case "warp":
                    code.warp_step(is_whole=not count % WARP_SIZE)
                case "diverge":
                    code.diverge()
                case "repeat":
                    code.repeat()
                case "exchange":
                    ops.store(shared, me, code.integer())
                    ops.syncthreads()
                    code.integers.append(ops.load(shared, count - 1 - me))
                    ops.syncthreads()
                case "atomic":
                    place = ops.addptr(bins, code.bounded(_BINS))
                    getattr(ops, f"atomic_{atomic}")(place, code.integer(), signedness="signed")
        ops.store(integers, me, code.integer())
        ops.stg(floats, me, code.real())
