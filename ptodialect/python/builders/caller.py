"""The Python line that is building: ops remember it, and a wrong call is reported there."""

from __future__ import annotations

import linecache
import reprlib
import sys
from contextvars import ContextVar
from functools import cached_property
from types import CodeType, FrameType
from weakref import WeakValueDictionary

from xdsl.ir import Attribute

from ptodialect.diagnostics import Error, Position, Source, error
from ptodialect.parser.errors import shortened

Place = tuple[Source, int]
_MOST_CALLERS = 4

interpreted_place: ContextVar[Place | None] = ContextVar("interpreted_place", default=None)
"""Set by the reader, whose calls stand for those of a file that is not running."""


class CallTypeError(Error, TypeError):
    """A builder was given the wrong kind of thing."""


class CallValueError(Error, ValueError):
    """A builder was given the right kind of thing, but not one that it can use."""


class KindError(TypeError):
    """Raised within a builder; `signatures.checked` adds the builder's name and the caller's line."""


def python_position(source: Source, line: int, utf8_offset: int) -> Position:
    before = (source.line(line) or "").encode("utf-8", "replace")[:utf8_offset]
    column = len(before.decode("utf-8", "replace")) if before else utf8_offset
    return Position(source.name, line, column + 1, source if source.text else None)


class _Code(Source):
    """Offsets into byte code. Finding a line scans the whole code object, so it waits for a diagnostic."""

    def __init__(self, code: CodeType) -> None:
        super().__init__(code.co_filename, "")
        self.code = code

    @cached_property
    def _file(self) -> Source:
        return Source(self.name, "".join(linecache.getlines(self.name)))

    @cached_property
    def _starts(self) -> list[tuple[int, int]]:
        return [(line or 0, column or 0) for line, _, column, _ in self.code.co_positions()]

    def position(self, offset: int) -> Position:
        return python_position(self._file, *self._starts[offset // 2])

    @cached_property
    def _variables(self) -> dict[int, str]:
        """By each offset within an instruction, the name that the next one assigns to."""
        from dis import get_instructions

        found, start = {}, 0
        for each in get_instructions(self.code):
            if each.opname.startswith(("STORE_FAST", "STORE_NAME", "STORE_DEREF", "STORE_GLOBAL")):
                name = each.argval if isinstance(each.argval, str) else each.argval[0]
                found.update(dict.fromkeys(range(start, each.offset, 2), name))
            if each.opname != "EXTENDED_ARG":
                start = each.offset
        return found

    def variable(self, offset: int) -> str | None:
        return self._variables.get(offset)


# By id, since hashing a code object reads all of it.
_codes: WeakValueDictionary[int, _Code] = WeakValueDictionary()


def calling_frame() -> FrameType:
    """The innermost frame that is not a builder's own."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame


def _place(frame: FrameType) -> Place:
    if (source := _codes.get(id(frame.f_code))) is None:
        source = _codes[id(frame.f_code)] = _Code(frame.f_code)
    return source, frame.f_lasti


def caller() -> Place:
    return interpreted_place.get() or _place(calling_frame())


def call_stack(outermost: int | None) -> list[Place]:
    """The line that is building, and the nearest calls that led to it from the frame with this `id`."""
    if (place := interpreted_place.get()) is not None:
        return [place]
    frame = calling_frame()
    places = [_place(frame)]
    while outermost and id(frame) != outermost and frame.f_back and len(places) <= _MOST_CALLERS:
        frame = frame.f_back
        # A helper that is entered with `with` is called by way of this module.
        if frame.f_globals.get("__name__") != "contextlib":
            places.append(_place(frame))
    return places


def refusal(sort: type[Error], message: str, code: str = "python-call") -> Error:
    source, offset = caller()
    return sort([error(code, source.position(offset), message)])


def shown(thing: object) -> str:
    """What a message calls an argument."""
    if isinstance(thing, Attribute):
        return shortened(thing, 200)
    if isinstance(thing, int) and thing.bit_length() > 200:
        return f"an integer of {thing.bit_length()} bits"
    return _Brief().repr(thing)


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 60, 240

    def repr_instance(self, x: object, level: int) -> str:
        if callable(x) and hasattr(x, "__name__"):
            return f"{x.__name__} itself, not called"
        return shown(x) if isinstance(x, Attribute) else super().repr_instance(x, level)


def wrong_kind(parameter: str, takes: object, got: object, advice: str = "") -> KindError:
    return KindError(f"{parameter} must be {takes}, but it is {shown(got)}{'; ' * bool(advice)}{advice}")


def wrong_value(parameter: str, takes: object, got: object) -> ValueError:
    return ValueError(f"{parameter} must be {takes}, but it is {shown(got)}")
