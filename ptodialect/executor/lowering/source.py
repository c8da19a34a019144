"""The Python module that is being written: its names, imports, constants and lines.

Nothing that a user wrote reaches the source as it is. Names are reduced to ASCII identifiers and
strings are escaped, so the text that is compiled here is always our own.
"""

from __future__ import annotations

import builtins
import keyword
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ptodialect.diagnostics import position_of
from ptodialect.executor.elements import as_element
from ptodialect.executor.machine.layout import Layout

if TYPE_CHECKING:
    from xdsl.ir import Operation

_RESERVED = frozenset((*keyword.kwlist, *dir(builtins), "chip", "core", "body", "np", "supplied", "threads"))


class Line(NamedTuple):
    text: str
    op: Operation | None = None


class Names:
    """Fresh identifiers that look like the names asked for."""

    def __init__(self, *avoid: set[str]) -> None:
        self.taken: set[str] = set()
        self._avoid = avoid
        self._next: dict[str, int] = {}

    def fresh(self, wanted: str | None) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", wanted or "").strip("_")[:60]
        name = stem = stem if stem[:1].isalpha() else f"v{stem}"
        while name in _RESERVED or name in self.taken or any(name in s for s in self._avoid):
            self._next[stem] = number = self._next.get(stem, 0) + 1
            name = f"{stem}_{number}"
        self.taken.add(name)
        return name


class PythonSource:
    def __init__(self) -> None:
        self.locals: set[str] = set()
        self.names = Names(self.locals)
        # What each global name will stand for, so that constants can be worked out in advance.
        self.values: dict[str, Any] = {"np": np}
        self.supplied: dict[str, Any] = {}
        self.functions: list[list[Line]] = []
        self._imports: dict[str, list[str]] = {}
        self._constants: list[str] = []
        self._known: dict[object, str] = {}

    def refer(self, value: Any, name: str | None = None) -> str:
        """A global name for a function, a class or any other object."""
        if id(value) in self._known:
            return self._known[id(value)]
        own, home = getattr(value, "__name__", ""), getattr(value, "__module__", None) or ""
        self._known[id(value)] = name = self.names.fresh(name or own)
        self.values[name] = value
        if home.startswith("ptodialect.") and getattr(sys.modules[home], own, None) is value:
            self._imports.setdefault(home, []).append(own if name == own else f"{own} as {name}")
        else:
            self.supplied[name] = value
            self._constants.append(f"{name} = supplied[{name!r}]")
        return name

    def constant(self, wanted: str | None, text: str, value: Any) -> str:
        if text not in self._known:
            self._known[text] = name = self.names.fresh(wanted)
            self.values[name] = value
            self._constants.append(f"{name} = {text}")
        return self._known[text]

    def literal(self, value: Any, wanted: str | None = None) -> str:
        """An expression for a value that is known now."""
        if isinstance(value, Enum):
            return f"{self.refer(type(value))}.{value.name}"
        if value is None or type(value) in (bool, int, str):
            return ascii(value)
        if type(value) is tuple:
            return tuple_of([self.literal(item) for item in value])
        if type(value) is Layout:
            text = self.refer(Layout) + repr(value).removeprefix("Layout")
            wanted = f"{value.space}_{value.rows}x{value.cols}_{value.element.split('.')[-1]}"
            return self.constant(wanted.upper(), text, value)
        if isinstance(value, np.dtype) and value.shape:
            text = f"np.dtype(({self.literal(value.base)}, {value.shape}))"
            return self.constant(f"{value.base.name.upper()}x{value.shape[-1]}", text, value)
        if isinstance(value, np.dtype):
            return self.constant(value.name.upper(), f"np.dtype({self._scalar_type(value)})", value)
        if isinstance(value, np.generic) and value.dtype.kind not in "biu":
            number = repr(float(value.item()))
            number = number if number[-1].isdigit() else f"float({number!r})"
            text = f"{self.refer(as_element)}({number}, {self.literal(value.dtype)})"
            if value.dtype.type.__module__ == "numpy":
                text = f"np.{value.dtype.name}({number})"
            if value == value or value.tobytes() == value.dtype.type(np.nan).tobytes():
                return self.constant(wanted or "constant", text, value)
        return self.refer(value, wanted or getattr(value, "__name__", "constant"))

    def _scalar_type(self, dtype: np.dtype[Any]) -> str:
        if dtype.type.__module__ == "numpy":
            return f"np.{dtype.name}"
        if dtype.name not in self._known:
            self._known[dtype.name] = name = self.names.fresh(dtype.name)
            alias = dtype.name if name == dtype.name else f"{dtype.name} as {name}"
            self._imports.setdefault("ml_dtypes", []).append(alias)
        return self._known[dtype.name]

    def lines(self) -> list[Line]:
        head = ["import numpy as np"]
        for home, names in sorted(self._imports.items()):
            head.append(f"from {home} import {', '.join(sorted(names))}")
        lines = [Line(text) for text in (*head, "", *self._constants)]
        for function in self.functions:
            lines += [Line(""), Line(""), *function]
        return lines


class Code:
    """Indented lines, each of which knows the op that it comes from."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.lines: list[Line] = []
        # The variables that hold pure expressions at this point.
        self.computed: dict[str, str] = {}

    def add(self, text: str, op: Operation | None = None) -> None:
        self.lines.append(Line("    " * self.depth + text, op))

    @contextmanager
    def under(self, header: str, op: Operation | None = None) -> Iterator[None]:
        self.add(header + ":", op)
        self.depth += 1
        count, known = len(self.lines), len(self.computed)
        try:
            yield
        finally:  # Lowering goes on past a refusal, which no run may reach.
            while len(self.computed) > known:
                self.computed.popitem()
            if len(self.lines) == count:
                self.add("pass")
            self.depth -= 1


def tuple_of(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def annotated(lines: list[Line]) -> str:
    """The source, with the MLIR line that each statement comes from."""
    texts = []
    for text, op in lines:
        line = 0 if op is None else position_of(op).line
        texts.append(f"{text}  # line {line}" if line else text)
    return "\n".join(texts) + "\n"
