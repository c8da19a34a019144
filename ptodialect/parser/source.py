"""From a file's bytes to the text that the parser reads."""

from __future__ import annotations

import codecs
import re

from ptodialect.diagnostics import Error, Note, Position, error, hint
from ptodialect.parser.limits import MAX_BYTES

# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# These are compiled on use, since an ordinary file needs none of them.
_COMMENT_OR_STRING = r'//[^\n\r]*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_STRAY = "[\r\ud800-\udfff]"
_CONTROL = "[\x01-\x08\x0e-\x1f]"


def decode(data: bytes, filename: str) -> str:
    """The text of a file, with `\\n` line ends. Raises `Error` for a file that is not MLIR text.

    A byte that is not UTF-8 is harmless in a comment, and in a string becomes the escape for that byte.
    """
    _check_size(len(data), filename)
    if data.startswith(b"PTOBC\0"):
        raise _refusal(filename, "this is PTO bytecode, not text", hint("`ptobc decode` turns it into text"))
    if data.startswith(b"ML\xefR"):
        raise _refusal(filename, "this is MLIR bytecode, not text", hint("`mlir-opt` turns it into text"))
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            try:
                return normalize(data.decode(encoding), filename)
            except UnicodeDecodeError as fault:
                message = f"the file begins as {encoding.upper()} but is broken at byte {fault.start}"
                raise _refusal(filename, message) from None
    head = data[:4096]
    if b"\0" in head or not head.isascii():
        _check_text(head, filename)
    return normalize(data.decode("utf-8", "surrogateescape"), filename)


def normalize(text: str, filename: str) -> str:
    """Drop a byte-order mark, unify line ends, and replace what did not decode."""
    _check_size(len(text), filename)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "\r" not in text and (text.isascii() or not re.search(_STRAY, text)):
        return text
    text = re.sub(_COMMENT_OR_STRING, _mend, text).replace("\r", "\n")
    return re.sub(_STRAY, "\ufffd", text)


def _mend(match: re.Match[str]) -> str:
    piece = match[0]
    if piece.isascii() and "\r" not in piece:
        return piece
    if piece[0] == '"':
        return re.sub(_STRAY, lambda stray: "".join(f"\\{byte:02X}" for byte in _bytes(stray[0])), piece)
    # Only excerpts in diagnostics show a comment, and GBK is the likeliest other encoding.
    return _bytes(piece).decode("gb18030", "replace") if re.search(_STRAY, piece) else piece


def _bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def _check_size(size: int, filename: str) -> None:
    if size > MAX_BYTES:
        raise _refusal(filename, f"the input is larger than {MAX_BYTES >> 20} MB", code="input-limit")


def _check_text(head: bytes, filename: str) -> None:
    if len(head) >= 8 and any(not any(head[i::2]) and all(head[1 - i :: 2]) for i in (0, 1)):
        raise _refusal(filename, "this looks like UTF-16 without a byte-order mark", hint("save it as UTF-8"))
    code = re.sub(_COMMENT_OR_STRING, "", head.decode("latin-1"))
    if re.search(_CONTROL, code) or code.count("\0") > 8:
        raise _refusal(filename, "this is a binary file, not MLIR text")


def _refusal(filename: str, message: str, *notes: Note, code: str = "syntax") -> Error:
    return Error([error(code, Position(filename, 1, 1), message, *notes)])
