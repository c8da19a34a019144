"""From a Python file's bytes to its syntax tree, within limits."""

from __future__ import annotations

import ast
import codecs
import re
import warnings

from ptodialect.diagnostics import Error, Position, Source, error
from ptodialect.python.builders.caller import python_position

# A syntax tree takes about a hundred times the memory of its text.
MAX_BYTES = 16 << 20

_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# An encoding that changes any of this could hide code from whoever reads the file.
_PLAIN_ASCII = bytes(range(32, 127)) + b"\n\\u0041 +AEE- xn--a"
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_SHIFT = 32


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
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "surrogateescape" if mark == codecs.BOM_UTF8 else "replace")
    stated = _CODING.match(data[:4096])
    encoding = stated[1].decode() if stated else "utf-8"
    try:
        if _PLAIN_ASCII.decode(encoding) == _PLAIN_ASCII.decode():
            return data.decode(encoding, "surrogateescape")
    except (LookupError, ValueError):
        pass
    raise _refusal(filename, f"cannot read a file in the encoding '{encoding[:40]}'; save it as UTF-8")


def python_text(given: str | bytes, filename: str) -> str:
    """The text of a Python file, by its byte-order mark or coding line. Stray bytes stay as surrogates."""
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
    for node in ast.walk(tree) if undecoded else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\ufffd" in node.value:
            message = "this string is not in the file's encoding; save the file as UTF-8"
            raise Error([error("syntax", source.position(source.offset_of(node)), message)])
    return source, tree


def _tree(source: Source) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.text)
    except SyntaxError as fault:
        where = Position(source.name, fault.lineno or 1, max(fault.offset or 1, 1), source)
        raise Error([error("syntax", where, f"this is not valid Python: {fault.msg}")]) from None
    except (RecursionError, MemoryError):
        raise _refusal(source.name, "this is nested too deeply to read", "input-limit") from None
