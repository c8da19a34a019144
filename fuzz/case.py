"""What a property is checked on, and the file that keeps it."""

from __future__ import annotations

import json
import re
from functools import cached_property
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir

_MARK = "// pto-fuzz: "


class Case:
    """A module or its text, and whatever else the check needs, as values that JSON can hold.

    A check draws nothing itself, so the saved file is all that it takes to run it again.
    """

    def __init__(self, program: ModuleOp | str, /, **options: Any) -> None:
        self._program = program
        # The check sees what it will see on replay: lists for tuples, strings for enums.
        self.options: dict[str, Any] = json.loads(json.dumps(options))

    @cached_property
    def text(self) -> str:
        return self._program if isinstance(self._program, str) else to_mlir(self._program)

    @cached_property
    def module(self) -> ModuleOp:
        """The module itself, where one was given. To change it, take `parse(case.text)` instead."""
        return parse(self._program) if isinstance(self._program, str) else self._program

    def op_names(self) -> set[str]:
        if isinstance(self._program, str):
            return set(re.findall(r"(?<![!#\w])pto\.[\w.]+", self._program))
        return {op.name for op in self._program.walk()}

    def saved(self, name: str) -> bytes:
        """An MLIR file whose first line, a comment, names the property and holds the options."""
        header = json.dumps({"property": name, "options": self.options})
        return f"{_MARK}{header}\n{self.text}".encode("utf-8", "surrogateescape")

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self.options.items())
        return f'Case("""\n{self.text}"""{options})'


def load(data: bytes) -> tuple[str, Case]:
    """The property's name and the case in a saved file. Raises ValueError for any other file."""
    first, _, text = data.decode("utf-8-sig", "surrogateescape").partition("\n")
    try:
        header = json.loads(first.removeprefix(_MARK)) if first.startswith(_MARK) else None
    except (ValueError, RecursionError):
        header = None
    match header:
        case {"property": str(name), "options": dict(options)}:
            return name, Case(text, **options)
    raise ValueError(f"its first line is not the '{_MARK}...' comment that pto-fuzz writes")
