"""Small edits to a text: some that break it, and some after which it still reads but says something else."""

from __future__ import annotations

import re
from functools import cache

from hypothesis import strategies as st

from ptodialect.fuzz.composition import modules
from ptodialect.fuzz.ops import single_ops
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.verifiers import catalog

Edit = tuple[int, int, str]
"""What lies between two offsets, and what takes its place."""

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[%@^!#]?[A-Za-z_$][\w.$]*|[%^#]?\d+(?:\.\d+)?|->|\S')
_NUMBERS = (
    "0",
    "1",
    "-1",
    "3",
    "7",
    "64",
    "256",
    "65536",
    "2147483648",
    "9223372036854775807",
    "1" + "0" * 30,
)
_JUNK = (
    *"(){}[]<>,:=?*-+#!%@^\"'\\.x\n\t\r\0",
    *(
        "\ufeff",
        "\udcff",
        "²",
        "矩",
        "\u2028",
        "\x1b[2J",
        "//",
        "->",
        "...",
        "0x",
        "1e999",
        "9" * 5000,
        "-0.0",
    ),
)
MLIR_WORDS = (
    *("loc(", "loc(#l)", "#l = loc(#l)\n", "!t = i32\n", "{-#", "#-}", "dense<", "array<i32: 1, 0>", "^bb0:"),
    *(
        "%x#9",
        ":2",
        "{a}",
        "<{a = 1}>",
        "({})",
        "i0",
        "i99999999999",
        "f80",
        "index",
        "!pto.pipe",
        "unit",
        "@f",
    ),
    *("return", "module {", "scf.yield", "affine_map<", "{operandSegmentSizes = array<i32>}", "attributes"),
)
PYTHON_WORDS = (
    *(
        "None",
        "True",
        "[]",
        "()",
        "{}",
        '""',
        "b''",
        "1.5",
        "1j",
        "ops",
        "module",
        "ops.i32",
        "ops.unit",
        "    ",
    ),
    *(
        "**",
        "* 10**9",
        "<< 10**9",
        "/ 0",
        "[0]",
        ".type",
        ".ssa",
        ".__class__",
        "lambda: ",
        "import os\n",
        "with ",
    ),
    *(" as x", " if ", "not ", "f'{1}'", "type=", "attrs=", "loc=", "ops.module()", "ops.return_()\n", "; "),
)
_WAYS = ("value", "alike", "line", "number", "value", "alike", "delete", "insert", "replace", "flood", "cut")
_TARGETS = {
    "value": re.compile(r"%[\w$.-]++(?!:| =)"),
    "alike": re.compile(r'[\w%@^!#"]'),
    "number": re.compile(r"\d"),
}


def _sort_of(token: str) -> str:
    """Tokens of one sort can often stand in for each other."""
    if re.fullmatch(r"[su]?i\d+|b?f\d+|index", token):
        return "scalar type"
    if token[0].isalpha():
        return token.partition(".")[0] if "." in token else "word"
    return "number" if token[0].isdigit() else token[0]


@st.composite
def _edit(draw: st.DrawFn, text: str, words: tuple[str, ...]) -> Edit:
    tokens = list(_TOKEN.finditer(text))
    if not tokens:
        return 0, 0, draw(st.sampled_from(words))
    how = draw(st.sampled_from(_WAYS))
    if how == "line":
        lines = list(re.finditer(r".*\n|.+", text))
        line, other = draw(st.sampled_from(lines)), draw(st.sampled_from(lines))
        return *line.span(), draw(st.sampled_from(("", line[0] * 2, other[0] + line[0], line[0].rstrip())))
    if how in _TARGETS:
        tokens = [token for token in tokens if _TARGETS[how].match(text, token.start())] or tokens
    token = draw(st.sampled_from(tokens))
    start, end = token.span()
    if how in ("alike", "value"):
        alike = dict.fromkeys(other[0] for other in tokens if _sort_of(other[0]) == _sort_of(token[0]))
        return start, end, draw(st.sampled_from([other for other in alike if other != token[0]] or [""]))
    if how == "number":
        return start, end, draw(st.sampled_from(_NUMBERS))
    if how == "flood":
        return (
            start,
            start,
            text[start : end + draw(st.integers(0, 8))] * draw(st.sampled_from((2, 60, 1500))),
        )
    if how in ("delete", "cut"):
        return start, end if how == "delete" else len(text), ""
    return start, start if how == "insert" else end, draw(st.sampled_from(words) | st.sampled_from(_JUNK))


def edited(text: str, edits: list[Edit]) -> str:
    for start, end, new in edits:
        text = text[:start] + new + text[end:]
    return text


@st.composite
def edits_of(draw: st.DrawFn, text: str, words: tuple[str, ...], least: int = 1) -> list[Edit]:
    """Edits to make one after the other. `words` are those of the text's language."""
    edits: list[Edit] = []
    for _ in range(draw(st.sampled_from((least, 1, 1, 1, 2, 3)))):
        edits.append(draw(_edit(edited(text, edits), words)))
    return edits


@cache
def _examples() -> list[str]:
    """The kernels of the manual give the cross-op rules something to look at."""
    found = (catalog.example(code, "Right") for code in catalog.codes())
    return sorted((example.text for example in found if example), key=len)


@cache
def texts() -> st.SearchStrategy[str]:
    """Modules that can be read, in custom or generic form."""
    examples = st.deferred(lambda: st.sampled_from(_examples()))
    generic = examples.map(lambda text: to_mlir(parse(text), generic=True))
    single, whole = (st.builds(to_mlir, each, st.booleans()) for each in (single_ops(), modules()))
    # A whole module costs ten times as much to draw as any other.
    return st.sampled_from((single, examples, generic, single, examples, whole)).flatmap(lambda sort: sort)


@st.composite
def mangled_texts(draw: st.DrawFn, *, least_edits: int = 1) -> tuple[str, str]:
    """MLIR text, and the same after a few edits."""
    text = draw(texts())
    return text, edited(text, draw(edits_of(text, MLIR_WORDS, least_edits)))
