"""From a file's bytes to the text that the parser reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ptodialect.diagnostics import Error, Note, Position, error, hint
from ptodialect.parser.limits import MAX_BYTES

# These are compiled on use, since an ordinary file needs none of them.
_COMMENT_OR_STRING = r'//[^\n\r]*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_STRAY = "[\r\ud800-\udfff]"
_CONTROL = "[\x01-\x08\x0e-\x1a\x1c-\x1f]"  # An escape is likelier a colour code, which the lexer names.


def text_of(data: bytes, filename: str) -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as in JSON. A byte that is not UTF-8 becomes a surrogate."""
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError as fault:
        message = f"this is a binary file, or {fault.encoding.upper()} that is broken at byte {fault.start}"
        raise _refusal(filename, message) from None


def decode(data: bytes, filename: str) -> str:
    """The text of a file, with `\\n` line ends. Raises `Error` for a file that is not MLIR text."""
    _check_size(len(data), filename)
    if data.startswith(b"PTOBC\0"):
        raise _refusal(filename, "this is PTO bytecode, not text", hint("`ptobc decode` turns it into text"))
    if data.startswith(b"ML\xefR"):
        raise _refusal(filename, "this is MLIR bytecode, not text", hint("`mlir-opt` turns it into text"))
    text = text_of(data, filename)
    if "\0" in (head := text[:4096]) or not head.isascii():
        code = re.sub(_COMMENT_OR_STRING, "", head)
        if re.search(_CONTROL, code) or code.count("\0") > 8:
            raise _refusal(filename, "this is a binary file, not MLIR text")
    return normalize(text, filename)


def normalize(text: str, filename: str) -> str:
    """Drop a byte-order mark and unify line ends.

    A byte that did not decode stays in a comment, and in a string becomes the escape for that byte.
    """
    _check_size(len(text), filename)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "\r" not in text and (text.isascii() or not re.search(_STRAY, text)):
        return text
    return re.sub(f"{_COMMENT_OR_STRING}|{_STRAY}", _mend, text)


def _mend(match: re.Match[str]) -> str:
    piece = match[0]
    if piece[0] == '"':
        return re.sub(_STRAY, lambda stray: "".join(f"\\{byte:02X}" for byte in _bytes(stray[0])), piece)
    return piece if piece[0] == "/" else "\n" if piece == "\r" else "\ufffd"


def growth(text: str) -> Iterator[tuple[int, int]]:
    """Each place where `normalize` changes the length: the offset after it in `text`, and by how much."""
    for match in re.finditer(f"\\A\ufeff|\r\n|{_COMMENT_OR_STRING}", text):
        if match[0][0] in "\ufeff\r":
            yield match.end(), -1
        elif longer := len(_mend(match)) - len(match[0]):
            yield match.end(), longer


def _bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def _check_size(size: int, filename: str) -> None:
    if size > MAX_BYTES:
        raise _refusal(filename, f"the input is larger than {MAX_BYTES >> 20} MB", code="input-limit")


def _refusal(filename: str, message: str, *notes: Note, code: str = "syntax") -> Error:
    return Error([error(code, Position(filename, 1, 1), message, *notes)])
