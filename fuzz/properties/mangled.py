"""Bad input gives a located diagnostic and nothing else, in bounded time."""

from collections.abc import Callable

from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.deadline import in_bounded_time
from ptodialect.fuzz.mangling import PYTHON_WORDS, edited, edits_of, mangled_texts, texts
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.round_trips import check_python, check_text
from ptodialect.fuzz.properties.verdicts import require_located
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.printers.python.writer import to_python
from ptodialect.python.reader.api import from_python
from ptodialect.verifiers.api import verify

# A case takes some milliseconds.
_MOST_SECONDS = 10.0


def _verified(read: Callable[[], ModuleOp]) -> ModuleOp | None:
    try:
        module = read()
    except Error as error:
        require(error.diagnostics, "it was refused without a diagnostic")
        require_located(error.diagnostics)
        return None
    require_located(verify(module))
    return module


@holds_for(mangled_texts().map(lambda pair: Case(pair[1])), examples=100)
def mangled_mlir(case: Case) -> None:
    """Mangled MLIR draws located diagnostics in bounded time; what reads, round-trips."""
    with in_bounded_time(_MOST_SECONDS):
        module = _verified(lambda: parse(case.text.encode("utf-8", "surrogateescape")))
    if module is not None:
        check_text(module)
        check_python(module, run=False)


@st.composite
def _python_edits(draw: st.DrawFn) -> Case:
    text = draw(texts())
    return Case(text, edits=draw(edits_of(to_python(parse(text)), PYTHON_WORDS)))


@holds_for(_python_edits(), examples=60)
def mangled_python(case: Case) -> None:
    """Mangled Python draws located diagnostics in bounded time, or builds a module."""
    source = edited(to_python(case.module), case.options["edits"])
    try:
        with in_bounded_time(_MOST_SECONDS):
            module = _verified(lambda: from_python(source.encode("utf-8", "surrogateescape")))
        if module is not None and not any(found.severity == "error" for found in verify(module, "ops")):
            # Reading may simplify what a person wrote, such as an affine expression.
            check_text(parse(to_mlir(module)))
    except Exception as error:
        error.add_note(f"The mangled Python is:\n{source}")
        raise
