"""Types, attributes and locations in the spelling that MLIR gives them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from io import StringIO
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    CallSiteLoc,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FileLineColLoc,
    FunctionType,
    FusedLoc,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    MemRefType,
    NameLoc,
    NoneAttr,
    UnitAttr,
    UnknownLoc,
    UnregisteredAttr,
    i64,
)
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ptodialect.ir.standard.affine import map_text
from ptodialect.ir.standard.attributes import alias_of
from ptodialect.ir.standard.floats import from_bits
from ptodialect.printers.mlir.floats import float_text

_ESCAPES = {code: f"\\{code:02X}" for code in (*range(32), 34, *range(127, 256))} | {92: "\\\\"}
# A dense constant with more elements than this is written in hexadecimal.
_MAX_LISTED = 100


class AttributePrinter(Printer):
    def __init__(self, *, generic: bool = False) -> None:
        self.output = StringIO()
        super().__init__(self.output, print_generic_format=generic)
        self.write: Callable[[str], object] = self.output.write
        """Adds text as it is, without indenting its lines."""
        # By id; each entry keeps its attribute alive, so that the id is not used again.
        self._texts: dict[int, tuple[Attribute, str]] = {}
        self._aliases: dict[int, tuple[Attribute, str]] = {}
        self.alias_definitions: dict[str, str] = {}
        # Only a location that is an alias and nothing more may come before that alias's definition.
        self.needs_aliases_first = False

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            super().print_string(text, indent=indent)
        else:
            self.write(text)

    def print_attribute(self, attribute: Attribute) -> None:
        self.write(self.text_of(attribute))

    def text_of(self, attribute: Attribute) -> str:
        if (known := self._texts.get(id(attribute))) is not None:
            return known[1]
        outer, buffer = (self.stream, self.write), StringIO()
        self.stream, self.write = buffer, buffer.write
        self._render(attribute)
        self.stream, self.write = outer
        self._texts[id(attribute)] = attribute, (text := buffer.getvalue())
        return text

    def _render(self, attribute: Any) -> None:
        if isinstance(attribute, ArrayAttr):
            self.write(f"[{', '.join(map(self._untyped, attribute.data))}]")
        elif isinstance(attribute, DenseArrayBase):
            elements = ", ".join(self._elements(attribute.data.data, attribute.elt_type))
            self.write(f"array<{self.text_of(attribute.elt_type)}{': ' * bool(elements)}{elements}>")
        elif isinstance(attribute, DenseIntOrFPElementsAttr) and (text := self._dense(attribute)) is not None:
            self.write(f"dense<{text}> : {self.text_of(attribute.type)}")
        elif isinstance(attribute, MemRefType):
            shape = "".join("?x" if size == DYNAMIC_INDEX else f"{size}x" for size in attribute.get_shape())
            parts = (attribute.element_type, attribute.layout, attribute.memory_space)
            self.write(
                f"memref<{shape}{', '.join(self._untyped(p) for p in parts if not isinstance(p, NoneAttr))}>"
            )
        elif isinstance(attribute, AffineMapAttr):
            self.write(map_text(attribute.data))
        elif isinstance(attribute, LocationAttr):
            self.write(f"loc({self._location_body(attribute)})")
            self.needs_aliases_first = True
        elif isinstance(attribute, UnregisteredAttr):
            self.write(str(attribute))
        else:
            super().print_attribute(attribute)

    def _untyped(self, attribute: Attribute) -> str:
        """The attribute where i64 and f64 go without saying."""
        text = self.text_of(attribute)
        if isinstance(attribute, IntegerAttr):
            return text.removesuffix(" : i64") if attribute.type == i64 else text
        return text.removesuffix(" : f64") if attribute.name == "float" and "." in text else text

    def _elements(self, data: bytes, type_: IntegerType | IndexType | AnyFloat) -> list[str]:
        if isinstance(type_, IntegerType) and type_.bitwidth == 1:
            return ["true" if byte else "false" for byte in data]
        if isinstance(type_, IntegerType | IndexType):
            return list(map(str, type_.iter_unpack(data)))
        size = type_.compile_time_size
        patterns = (int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size))
        return [float_text(from_bits(bits, type_), type_) for bits in patterns]

    def _dense(self, attribute: DenseIntOrFPElementsAttr) -> str | None:
        data, element = attribute.data.data, attribute.get_element_type()
        if not isinstance(element, IntegerType | IndexType | AnyFloat):
            return None
        first = data[: element.compile_time_size]
        if data == first * len(attribute):
            return "".join(self._elements(first, element))
        if len(attribute) > _MAX_LISTED and (
            isinstance(element, IndexType) or element.bitwidth in (8, 16, 32, 64)
        ):
            return f'"0x{data.hex().upper()}"'
        rows = self._elements(data, element)
        for size in reversed(attribute.get_shape()):
            rows = [f"[{', '.join(rows[i : i + size])}]" for i in range(0, len(rows), size)]
        return rows[0]

    def print_float(self, value: float, type: AnyFloat) -> None:
        self.write(float_text(value, type))

    def print_string_literal(self, string: str) -> None:
        self.write(_quoted(string))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.write(f'"{bytestring.decode("latin-1").translate(_ESCAPES)}"')

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        self.write("{")
        for index, name in enumerate(sorted(attr_dict)):
            self.write(", " if index else "")
            self.print_identifier_or_string_literal(name)
            if not isinstance(value := attr_dict[name], UnitAttr):
                self.write(f" = {self.text_of(value)}")
        self.write("}")

    def print_function_type(
        self, input_types: Iterable[Attribute], output_types: Iterable[Attribute]
    ) -> None:
        self.write(f"({', '.join(map(self.text_of, input_types))}) -> ")
        types = tuple(output_types)
        text = ", ".join(map(self.text_of, types))
        self.write(text if len(types) == 1 and not isinstance(types[0], FunctionType) else f"({text})")

    def print_trailing_location(self, location: LocationAttr) -> None:
        if alias_of(location):
            self.write(f" loc({self._location(location)})")
        elif not isinstance(location, UnknownLoc):
            self.write(f" {self.text_of(location)}")

    def _location(self, location: Attribute) -> str:
        if (alias := alias_of(location)) is None:
            return self._location_body(location)
        if id(location) not in self._aliases:
            definition = f"loc({self._location_body(location)})"
            # Ops from two files may bring the same alias for different places.
            while self.alias_definitions.setdefault(alias, definition) != definition:
                alias = f"#loc_{len(self.alias_definitions)}{'_' * alias.count('_')}"
            self._aliases[id(location)] = location, alias
        return self._aliases[id(location)][1]

    def _location_body(self, location: Any) -> str:
        if isinstance(location, FileLineColLoc):
            return f"{_quoted(location.filename.data)}:{location.line.data}:{location.column.data}"
        if isinstance(location, NameLoc):
            inner = (
                "" if isinstance(location.location, NoneAttr) else f"({self._location(location.location)})"
            )
            return _quoted(location.desc.data) + inner
        if isinstance(location, CallSiteLoc):
            return f"callsite({self._location(location.callee)} at {self._location(location.caller)})"
        if isinstance(location, FusedLoc):
            metadata = (
                "" if isinstance(location.metadata, NoneAttr) else f"<{self.text_of(location.metadata)}>"
            )
            parts: Any = location.locations
            return f"fused{metadata}[{', '.join(map(self._location, parts))}]"
        return "unknown"


def _quoted(text: str) -> str:
    return f'"{text.encode("utf-8", "surrogateescape").decode("latin-1").translate(_ESCAPES)}"'
