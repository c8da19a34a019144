"""What the parser remembers from one text to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xdsl.ir import Attribute

    from ptodialect.parser.statements import Statement

MAX_ENTRIES = 16384
MAX_KEY_LENGTH = 2000


class Caches:
    """Parsed things by their text. One set serves one architecture, which a tile's layout depends on."""

    def __init__(self) -> None:
        self.attributes: dict[str, Attribute] = {}
        self.statements: dict[str, Statement] = {}

    def make_room(self) -> None:
        if len(self.attributes) + len(self.statements) >= MAX_ENTRIES:
            self.attributes.clear()
            self.statements.clear()
