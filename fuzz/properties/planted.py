"""One planted fault draws its code, however the program around it is spelled."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from hypothesis import strategies as st
from xdsl.utils.exceptions import VerifyException

from ptodialect.diagnostics import Diagnostic, Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.faults import Planted, planted_faults
from ptodialect.fuzz.metamorphic.text import reformatted, rewritten
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.verdicts import require_located
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.python.reader.api import from_python
from ptodialect.verifiers import catalog
from ptodialect.verifiers.api import verify

# Each flag of an example, as the keyword of `verify` and a reader of its value.
_FLAGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "--checks": ("checks", str),
    "--pto-level": ("level", str),
    "--pto-arch": ("arch", str),
    "--blocks": ("blocks", int),
    "--sync": ("sync", str),
    "--ignore": ("ignore", lambda text: text.split(",")),
    "--cores": ("cores", lambda text: tuple(map(int, text.split(",")))),
}


def _as_case(planted: Planted, generic: bool) -> Case:
    return Case(
        to_mlir(planted.module, generic),
        code=planted.code,
        op=list(planted.module.walk()).index(planted.op),
        legal=to_mlir(planted.legal, generic),
    )


@holds_for(st.builds(_as_case, planted_faults(), st.booleans()), examples=100)
def op_fault(case: Case) -> None:
    """One illegal type, attribute or place draws its code at that op."""
    # The legal twin goes first: no cache may take the one for the other.
    found = verify(parse(case.options["legal"]), "ops", ignore=["not-in-ptoas"])
    # A legal op may be printed in a spelling that a fork has dropped.
    found = [each for each in found if (each.code, each.severity) != ("ptoas-version", "warning")]
    require(not found, f"the legal twin draws {[str(each) for each in found]}")
    op, code = list(case.module.walk())[case.options["op"]], case.options["code"]
    require_located(found := verify(case.module))
    is_drawn = any((each.op, each.code, each.severity) == (op, code, "error") for each in found)
    require(is_drawn, f"{op.name} should draw {code}, but the module draws {[str(each) for each in found]}")
    try:
        op.verify()
    except VerifyException:
        return
    raise AssertionError(f"xDSL's verify() accepts this {op.name}")


def _drawn(text: str, flags: Sequence[str], language: str) -> Sequence[Diagnostic]:
    options = {
        _FLAGS[flag][0]: _FLAGS[flag][1](value) for flag, value in zip(flags[::2], flags[1::2], strict=True)
    }
    try:
        module = from_python(text) if language == "python" else parse(text, options.pop("arch", None))
    except Error as error:
        return error.diagnostics
    return verify(module, **options)


@cache
def examples() -> dict[str, str]:
    """The codes whose pages have examples, each with the language of those."""
    pairs = ((code, language) for code in catalog.codes() for language in ("python", "mlir"))
    return {code: language for code, language in pairs if catalog.example(code, "Wrong", language=language)}


@st.composite
def variations(draw: st.DrawFn, code: str) -> Case:
    """The wrong and the right example of a code, each rewritten."""
    language, texts, flags = examples()[code], [], []
    for heading in ("Wrong", "Right"):
        example = catalog.example(code, heading, language=language)
        assert example is not None
        texts.append(
            reformatted(draw, example.text, "#") if language == "python" else draw(rewritten(example.text))
        )
        flags.append(example.flags)
    return Case(texts[0], code=code, language=language, right=texts[1], flags=flags)


@holds_for(st.deferred(lambda: st.sampled_from(list(examples()))).flatmap(variations), examples=20)
def rule_fault(case: Case) -> None:
    """However it is rewritten, a code's wrong example draws it and its right one is clean."""
    code, language, (wrong_flags, right_flags) = (case.options[key] for key in ("code", "language", "flags"))
    require_located(found := _drawn(case.text, wrong_flags, language))
    require(code in [each.code for each in found], f"{code} is not among {[str(each) for each in found]}")
    found = _drawn(right := case.options["right"], right_flags, language)
    require(not found, f"the right example of {code} draws {[str(each) for each in found]}:\n{right}")
