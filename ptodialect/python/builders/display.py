"""A module as highlighted MLIR, for notebooks."""

import html
import re

from xdsl.dialects.builtin import ModuleOp

# Middle tones, which read on light and on dark themes.
_TOKENS = (
    (r'"(?:[^"\\\n]|\\.)*"', "#c2571a"),
    (r"[%^@][\w.$#-]+", "#2f7fd1"),
    (r"[!#][\w.]+|\b(?:index|[su]?i\d+|b?f\d\w*)\b", "#1a9385"),
    (r"\b(?:[a-z]\w*(?:\.\w+)+|module|return)\b", "#a052d0"),
    (r"(?<![\w.])\d[\w.]*", "#5c9427"),
)
_TOKEN = "|".join(f"({pattern})" for pattern, _ in _TOKENS) + "|[<>&]"


def _marked(token: re.Match[str]) -> str:
    text = html.escape(token[0])
    return f'<span style="color:{_TOKENS[token.lastindex - 1][1]}">{text}</span>' if token.lastindex else text


def to_html(module: ModuleOp) -> str:
    from ptodialect.printers.mlir.printer import to_mlir

    return f"<pre>{re.sub(_TOKEN, _marked, to_mlir(module))}</pre>"
