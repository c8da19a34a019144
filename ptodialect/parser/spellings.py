"""Spellings of other versions of ptoas and MLIR that cannot be read, and what to write in their place.

They are sought only once the parser has failed, and then in all the rest of the text, so that one round of
`--fix` mends them all. Forms that can be read are in each op's `history`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ptodialect.diagnostics import Diagnostic, Edit, Note, Source, error, hint
from ptodialect.edits import DICTIONARY, TYPE, VALUE, Rewrite, bare_text, compiled, renamed, with_edits
from ptodialect.ir.dialect import find_op
from ptodialect.ir.properties import Cases
from ptodialect.ir.versions import NEWEST, VERSION_ATTRIBUTE, Version

_LOOK_BACK = 20_000


class Spelling(NamedTuple):
    """`pattern` begins at an op's name, or at a type or an attribute, and reaches as far as the fault."""

    pattern: str
    message: str
    """`{}` is the name that the pattern begins with."""
    instead: str | None = None
    fix: Callable[[Source, int], list[Edit | None]] | None = None
    code: str = "old-spelling"


def _names(words: str, prefix: str = "pto.") -> str:
    return rf'"?{re.escape(prefix)}(?:{"|".join(map(re.escape, words.split()))})(?![\w$.])'


def _old_ops(words: str, version: str, instead: str, fix: Rewrite | None = None) -> Spelling:
    message = f"{{}} is an old spelling, which left ptoas in {version}"
    return Spelling(_names(words), message, instead, fix and fix.edits)


def _old_form(pattern: str, form: str, date: str, instead: str, **groups: str) -> Spelling:
    message = f"{{}} {form} is an old spelling, which left ptoas {date}"
    return Spelling(pattern, message, instead, Rewrite(pattern, groups).edits)


def _unread(pattern: str, version: str, form: str = "") -> Spelling:
    message = f"{{}}{form} is known from ptoas {version}, and is not yet read"
    return Spelling(pattern, message, code="ptoas-version")


def _with_fp(name: str, rest: str, separator: str) -> Rewrite:
    """The scaling tile moves from second place to the end of `ins`, and takes its type along."""
    operands, types = (f"(?: , {item}){{{rest}}}" for item in (VALUE, TYPE))
    return Rewrite(
        rf"(?P<name>[\w.]+) ins \( {VALUE}(?P<operand> , (?P<fp>{VALUE})){operands} : "
        rf"{TYPE}(?P<second> , (?P<type>{TYPE})){types}(?P<end>) \)",
        {"name": name, "operand": "", "second": "", "end": rf"{separator} \g<fp> : \g<type>"},
    )


_SHORT_LOAD = rf"pto\.mte_l1_l0[ab] {VALUE}(?: , {VALUE}){{3}}(?P<operands>) (?:{DICTIONARY} )?:"


def _zero_in_scope(text: str, start: int) -> str | None:
    """An i64 zero that is sure to be usable at this place."""
    before = text[max(0, start - _LOOK_BACK) : start]
    zeros = list(compiled(rf"({VALUE}) = arith\.constant 0 : i64\b").finditer(before))
    if not zeros or re.search(r"\^|func\.func|module|strict_vecscope", between := before[zeros[-1].end() :]):
        return None
    depth = 0
    for brace in re.findall("[{}]", between):
        if (depth := depth + (1 if brace == "{" else -1)) < 0:
            return None
    return zeros[-1][1]


def _from_the_first_fractal(source: Source, start: int) -> list[Edit | None]:
    text, definition = bare_text(source), []
    if (zero := _zero_in_scope(text, start)) is None:
        _, line, column, _ = source.position(start)
        zero = f"%start_{line}_{column}"
        if compiled(re.escape(zero) + r"(?![\w$.-])").search(text, max(0, start - _LOOK_BACK), start):
            return [None]
        indent = re.sub(r"\S.*", "", text[start - column + 1 : start])
        definition = [source.edit(start, start, f"{zero} = arith.constant 0 : i64\n{indent}")]
    pattern = rf"{_SHORT_LOAD} {TYPE}(?: , {TYPE}){{3}}(?P<types>)"
    additions = {"operands": f", {zero}, {zero}", "types": ", i64, i64"}
    return [*definition, *Rewrite(pattern, additions).edits(source, start)]


_PRECISION = (
    r"(?P<op>pto\.\w+) ins \([^(){}]*\) outs \([^(){}]*\) \{[^{}]*?(?<![\w.])(?P<key>precision_mode) = "
    r"#pto<(?P<enum>precision_mode) (?P<case>\w+) >"
)


def _own_precision(source: Source, start: int) -> list[Edit | None]:
    """Each op now has an enum of its own."""
    match = compiled(_PRECISION).match(bare_text(source), start)
    op = find_op(match["op"]) if match else None
    field = None if op is None else op.declaration().property_names.get("precisionType")
    if not (match and field is not None and isinstance(field.kind, Cases)):
        return [None]
    enum, case = field.kind.enums[0], match["case"].lower()
    if case not in enum.__members__.values():
        return [None]
    return Rewrite(_PRECISION, {"key": field.name, "enum": str(enum.__mnemonic__), "case": case}).edits(
        source, start
    )


_PLAIN_OP = "write the plain op, with the scaling tile as its operand fp"
SPELLINGS = (
    _old_form(
        rf"pto\.make_tensor_view {VALUE} , shape = \[[^\[\]]*\](?P<comma>) strides",
        "with no comma before strides",
        "in March 2026",
        "write `shape = [...], strides = [...]`",
        comma=",",
    ),
    _old_ops("subset", "0.28", "write pto.subview", Rewrite(r"(?P<name>[\w.]+)", {"name": "pto.subview"})),
    _old_ops("tpack", "0.34", "no op took its place"),
    _old_ops(
        "build_async_session tput_async tget_async wait_async_event test_async_event",
        "0.37",
        "its name now begins with pto.comm",
        Rewrite(r"pto\.(?P<family>)", {"family": "comm."}),
    ),
    Spelling(
        _SHORT_LOAD,
        "{} with no first row and column is an old spelling, which left ptoas in 0.44",
        "add the operands start_row and start_col, both 0",
        _from_the_first_fractal,
    ),
    _old_form(
        rf"pto\.tci ins \( {VALUE}(?P<early> (?P<attributes>{DICTIONARY})) : {TYPE} \) "
        rf"outs \( {VALUE} : {TYPE} \)(?P<late>)",
        "with its attributes inside ins",
        "in 0.45",
        "write them last: `outs(...) {descending = false}`",
        early="",
        late=r" \g<attributes>",
    ),
    Spelling(
        _PRECISION,
        "{} with precision_mode is an old spelling, from a branch of ptoas of May 2026",
        "write precisionType with the op's own enum, such as #pto<exp_precision high_precision>",
        _own_precision,
    ),
    _old_ops("pointer_cast", "0.55", "write pto.alloc_tile with `addr = %address`"),
    _old_ops("bind_tile", "0.55", "write pto.alloc_tile with `valid_row` and `valid_col`"),
    _old_ops("materialize_tile", "0.55", "write pto.alloc_tile"),
    _old_ops("declare_tile_memref", "0.55", "write pto.declare_tile"),
    _old_ops("slot_marker", "0.55", "write pto.multi_tile_get"),
    _old_ops("simd.tile_to_memref", "0.55", "write pto.tile_buf_addr"),
    _old_ops("tstore_fp", "0.57", _PLAIN_OP, _with_fp("pto.tstore", "0", " fp")),
    _old_ops("tmov.fp", "0.57", _PLAIN_OP, _with_fp("pto.tmov", "0", ",")),
    _old_ops("textract_fp", "0.57", _PLAIN_OP, _with_fp("pto.textract", "2", " fp")),
    _old_ops("tinsert_fp", "0.57", _PLAIN_OP, _with_fp("pto.tinsert", "2", " fp")),
    _old_ops("tfillpad_expand", "0.57", "write pto.tfillpad", renamed("pto.tfillpad")),
    _old_ops(
        "tfillpad_inplace",
        "0.57",
        "write pto.tfillpad, which pads in place where src and dst have one address, and otherwise copies",
        Rewrite(
            rf"(?P<name>[\w.]+) ins \( (?P<src>{VALUE}) : {TYPE} \) outs \( (?P=src) :",
            {"name": "pto.tfillpad"},
        ),
    ),
    *(
        Spelling(
            _names(old, "arith."),
            "{} is an old spelling, which left MLIR in 18",
            f"write {new}",
            renamed(new).edits,
        )
        for old, new in (("maxf", "arith.maximumf"), ("minf", "arith.minimumf"))
    ),
    Spelling(
        rf"arith\.trunci {VALUE} overflow",
        "MLIR 19 has no overflow flags on {}",
        "leave them out",
        code="syntax",
    ),
    Spelling(
        r"scf\.for\s+unsigned\b", "MLIR 19 has only signed loops", "leave out `unsigned`", code="syntax"
    ),
    _unread(_names("dma_session", "!pto."), "0.70"),
    _unread(
        _names(
            "ctrl_state_guard mte_l1_l0a_3d load_l1_to_l0a_3d set_l3d_fmatrix set_padding set_l3d_rpt "
            "session_init sdma_gm_gm ub.vgather ub.vgatherb"
        ),
        "0.70",
    ),
    _unread(_names("build_urma_session tput_async_gather", "pto.comm."), "0.77"),
    _unread(_names("vtranspose"), "0.77"),
    Spelling(
        _names("addptr load store ldg stg vlds vsts vmi.vload vmi.vstore")
        + rf"[^:{{}}]*(?:{DICTIONARY} )?: (?:{TYPE} , )*?(?=!pto\.ptr){TYPE} , [su]?i\d+ (?:->|,)",
        "{} states the type of its offset in ptoas 0.77, and any type but index is not yet read",
        "cast the offset to index",
        code="ptoas-version",
    ),
    _unread(r"!pto\.async_(?:session|event) <", "0.77", " with an engine"),
    _unread(
        rf"pto\.t(?:row|col)arg(?:max|min) ins \([^()]*\) outs \( {VALUE} , {VALUE}",
        "0.77",
        " with the value as a second output",
    ),
)


def explained(fault: Diagnostic, source: Source, version: Version | None) -> list[Diagnostic]:
    """The parser's fault, or the spellings of other versions from there on if it is one of them."""
    place = source.offset(fault.line, fault.column)
    found = sorted(_spellings(source, place), key=lambda pair: pair[0])
    others = [diagnostic for _, diagnostic in found]
    if found and found[0][0] <= place:
        return others
    if _is_unknown_word(fault, source) and (version := version or _stated(source)) and version > NEWEST:
        remark = Note(f"it may be newer than the tables, which end at ptoas {NEWEST}")
        fault = replace(fault, notes=(remark, *fault.notes))
    return [fault, *others]


def _spellings(source: Source, place: int) -> Iterator[tuple[int, Diagnostic]]:
    text = bare_text(source)
    for spelling in SPELLINGS:
        for match in compiled(rf"(?<![\w$.%@^!#])(?:{spelling.pattern})").finditer(
            text, max(0, place - _LOOK_BACK)
        ):
            if match.end() >= place:
                name = re.search(r"[!#]?[\w.]+(?:<\w+)?", match[0])[0].replace("<", ".")  # type: ignore[index]
                advice = [hint(spelling.instead)] if spelling.instead else []
                found = error(
                    spelling.code, source.position(match.start()), spelling.message.format(name), *advice
                )
                yield (
                    match.start(),
                    with_edits(found, *spelling.fix(source, match.start())) if spelling.fix else found,
                )


def _is_unknown_word(fault: Diagnostic, source: Source) -> bool:
    return fault.message.startswith("unknown ") and "pto" in (source.line(fault.line) or "")


def _stated(source: Source) -> Version | None:
    if match := re.search(rf'{re.escape(VERSION_ATTRIBUTE)}"?\s*=\s*"([\w.]+)"', source.text):
        with suppress(ValueError):
            return Version.of(match[1])
    return None
