"""What a form needs of a printer, beyond xDSL's interface. `printers/mlir.py` has the one that does it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.printer import Printer


class FormPrinter(Printer, ABC):
    # Adds text as it is, without indenting its lines.
    write: Callable[[str], object]

    @abstractmethod
    def spelling(self, value: SSAValue) -> str:
        """The value's name, with its `%`."""

    @abstractmethod
    def text_of(self, attribute: Attribute) -> str:
        """What `print_attribute` would write."""

    @abstractmethod
    def print_result_types(self, types: Sequence[Attribute]) -> None:
        """What follows an arrow: one type, or a list in parentheses."""

    @abstractmethod
    def print_trailing_location(self, location: LocationAttr) -> None:
        """The location after an op or an argument, unless it is unknown."""
