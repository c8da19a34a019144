"""From a Python file's bytes to its syntax tree, within limits."""

from __future__ import annotations

import ast
import re
import threading
import tokenize
import warnings
from collections.abc import Iterator

from ptodialect.diagnostics import Error, Position, Source, error
from ptodialect.parser.source import text_of
from ptodialect.python.builders.caller import python_position

# A syntax tree takes about a hundred times the memory of its text.
MAX_BYTES = 16 << 20

_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_SHIFT = 32
# Python 3.11 counts the depth of a syntax tree in one place for all threads, and so do warning filters.
_PARSING = threading.RLock()


class PythonSource(Source):
    """Its offsets hold a line and a column as `ast` gives them, to be worked out only for a diagnostic."""

    def position(self, offset: int) -> Position:
        return python_position(self, offset >> _LINE_SHIFT, offset & ((1 << _LINE_SHIFT) - 1))

    @staticmethod
    def offset_of(node: ast.stmt | ast.expr) -> int:
        return node.lineno << _LINE_SHIFT | node.col_offset


def _refusal(filename: str, message: str, code: str = "syntax") -> Error:
    return Error([error(code, Position(filename, 1, 1), message)])


def _decoded(data: bytes, filename: str) -> str:
    """By its `coding` line, or else as MLIR is."""
    # Only ASCII counts here: a comment may be in any encoding, and a byte-order mark overrides the line.
    lines = data[:4096].decode("ascii", "replace").encode().splitlines(keepends=True)
    try:
        encoding, _ = tokenize.detect_encoding(iter(lines).__next__)
        return text_of(data, filename) if encoding == "utf-8" else data.decode(encoding, "surrogateescape")
    except (SyntaxError, LookupError, UnicodeError):
        raise _refusal(
            filename, "cannot read this file in the encoding that it names; save it as UTF-8"
        ) from None


def python_text(given: str | bytes, filename: str) -> str:
    """The text of a Python file. Stray bytes stay as surrogates."""
    if len(given) > MAX_BYTES:
        raise _refusal(filename, f"the Python source is larger than {MAX_BYTES >> 20} MB", "input-limit")
    text = _decoded(given, filename) if isinstance(given, bytes) else given
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_python(given: str | bytes, filename: str) -> tuple[PythonSource, ast.Module]:
    """Bytes that do not decode are harmless in a comment, and an error in a string."""
    text = python_text(given, filename)
    text, undecoded = (text, 0) if text.isascii() else _SURROGATE.subn("\ufffd", text)
    if "\0" in text:
        raise _refusal(filename, "this is a binary file, not Python source")
    source = PythonSource(filename, text)
    tree = _tree(source)
    for node in _strings_read(tree) if undecoded else ():
        if "\ufffd" in str(node.value):
            message = "this string is not in the file's encoding; save the file as UTF-8"
            raise Error([error("syntax", source.position(source.offset_of(node)), message)])
    return source, tree


def _strings_read(tree: ast.Module) -> Iterator[ast.Constant]:
    """The reader skips a docstring and the `__main__` block, and refuses any other `if`."""
    for statement in tree.body:
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_docstring or isinstance(statement, ast.If)):
            yield from (node for node in ast.walk(statement) if isinstance(node, ast.Constant))


def _tree(source: Source) -> ast.Module:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(source.text)
    except SyntaxError as fault:
        where = Position(source.name, fault.lineno or 1, max(fault.offset or 1, 1), source)
        raise Error([error("syntax", where, f"this is not valid Python: {fault.msg}")]) from None
    except (RecursionError, MemoryError):
        raise _refusal(source.name, "this is nested too deeply to read", "input-limit") from None
