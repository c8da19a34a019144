"""How Hypothesis shows a module that made a test fail."""

from hypothesis import note
from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.printers.mlir.printer import to_mlir


class _Text:
    """Printed only if it is shown, which is once, before the test can change the module."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module

    def __repr__(self) -> str:
        return to_mlir(self.module)


@st.composite
def noted(draw: st.DrawFn, modules: st.SearchStrategy[ModuleOp]) -> ModuleOp:
    """The same modules, with the text of a failing one in the report."""
    note(_Text(module := draw(modules)))
    return module
