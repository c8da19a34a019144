"""Valid modules are accepted, and the fast paths change no verdict."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import Diagnostic, Error, Source, position_of
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.comparison import difference
from ptodialect.fuzz.composition import modules
from ptodialect.fuzz.mangling import mangled_texts
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.parser.api import parse, read_module
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.verifiers.api import verify
from ptodialect.verifiers.catalog import codes
from ptodialect.verifiers.structure.walk import check_ops


def require_located(found: Iterable[Diagnostic]) -> None:
    for each in found:
        # A file that is refused whole has no source, and is blamed at its start.
        line = (each.source or Source(each.file, "")).line(each.line)
        require(line is not None and 1 <= each.column <= len(line) + 1, f"this is not located: {each}")
        require(each.code in codes(), f"this code has no page: {each}")


@holds_for(modules().map(Case), examples=25)
def valid_verifies(case: Case) -> None:
    """A well-formed module is clean at the ops tier, and the cross-op rules never crash on it."""
    found = verify(case.module, "ops", ignore=["not-in-ptoas"])
    require(not found, "\n".join(map(str, found)))
    module = parse(case.text)
    require_located(first := verify(module))
    require(verify(module) == first, "a second verification gave another verdict")
    require_located(verify(module, level="level3", blocks=4, sync="manual", ignore=["pto-level"]))
    require(to_mlir(module) == case.text, "verifying changed the module")


def _read(text: str, *, cached: bool) -> tuple[ModuleOp | None, dict[str, Any]]:
    try:
        module = read_module(text, cached=cached)
    except Error as error:
        return None, {"refusal": error.diagnostics}
    return module, {
        "text": to_mlir(module).splitlines(),
        "positions": [position_of(op)[:3] for op in module.walk()],
        "verdict": check_ops(module, cached=cached),
        "verdict at level 3": check_ops(module, level=3, cached=cached),
    }


@holds_for(mangled_texts(least_edits=0).map(lambda pair: Case(pair[1], after=pair[0])), examples=80)
def fast_paths_agree(case: Case) -> None:
    """With and without their caches, the parser and the verifier say the same, of mangled text too."""
    # The caches learn from the text as it was before it was mangled, and then from the text itself.
    for text in (case.options["after"], case.text, case.text):
        (fast, told), (slow, expected) = _read(text, cached=True), _read(text, cached=False)
        for key in ("refusal", *expected):
            for one, other in zip_longest(told.get(key, ()), expected.get(key, ())):
                require(one == other, f"{key} with the caches: {one}\nand without: {other}")
        found = fast and slow and difference(slow, fast)
        require(found is None, f"the fast path changed the {found}")
