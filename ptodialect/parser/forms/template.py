"""Forms for ops without regions, each declared by a line of syntax and a signature.

    Template("%a, %b$flags{} : T", "a:T b:T -> T", flags=Flags(...))

In the syntax, `%a` is an operand and `%a*` a list of them, `T` a type and `T*` a list of them, `^` a
successor, `{}` the attribute dictionary, `$name` a directive, and `<<...>>` a part that is there only
if its list is not empty. The signature gives each operand group's type, in the op's order, then the
result types. A type is a variable or one of `_DERIVED`; the variable `F` is the op's function type.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import DenseArrayBase, FunctionType, IntegerAttr, UnitAttr, i1, i32, i64
from xdsl.ir import Attribute, Block, Operation, ParametrizedAttribute
from xdsl.irdl import IRDLOperation

from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.standard.types import integers, with_element
from ptodialect.parser.errors import suggestion
from ptodialect.parser.forms import Form, create, inherent_names
from ptodialect.parser.lexer import PERCENT
from ptodialect.parser.types import SCALARS

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

_PIECE = r"( *)(<<.*?>>|\{\}|[%$]?\w+\*?|->|\S)"
_DERIVED: dict[str, Callable[[Any], Any]] = {
    "index": lambda _: SCALARS["index"],
    "i1": lambda _: i1,
    "bools": lambda type_: with_element(type_, i1),
    "element": lambda type_: type_.element_type,
    "inputs": lambda type_: list(type_.inputs.data),
    "outputs": lambda type_: list(type_.outputs.data),
}


class Parts:
    """What a form has read so far, or is about to write."""

    def __init__(self) -> None:
        self.operands: dict[str, list[Any]] = {}
        self.types: dict[str, Any] = {}
        self.properties: dict[str, Any] = {}
        self.attributes: dict[str, Attribute] = {}
        self.successors: list[Block] = []


class Directive:
    """A piece of syntax that stands for some properties."""

    keys: tuple[str, ...] = ()

    def read(self, parser: Parser, parts: Parts) -> None:
        raise NotImplementedError

    def fits(self, parts: Parts) -> bool:
        return True

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        raise NotImplementedError


class Property(Directive):
    """A required property, written as the attribute that it is."""

    def __init__(self, key: str, kind: type, what: str) -> None:
        self.keys, self.kind, self.what = (key,), kind, what

    def read(self, parser: Parser, parts: Parts) -> None:
        start = parser.pos
        parts.properties[self.keys[0]] = parser.parse_attribute()
        if not self.fits(parts):
            parser.fail(start, f"expected {self.what}")

    def fits(self, parts: Parts) -> bool:
        return isinstance(parts.properties.get(self.keys[0]), self.kind)

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        printer.print_attribute(parts.properties[self.keys[0]])


class Switch(Directive):
    """A keyword that stands for a unit property."""

    def __init__(self, keyword: str, key: str) -> None:
        self.keyword, self.keys = keyword, (key,)

    def read(self, parser: Parser, parts: Parts) -> None:
        if parser.accept(self.keyword):
            parts.properties[self.keys[0]] = UnitAttr()

    def fits(self, parts: Parts) -> bool:
        return isinstance(parts.properties.get(self.keys[0], UnitAttr()), UnitAttr)

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        if self.keys[0] in parts.properties:
            printer.write(f" {self.keyword}")


class Flags(Directive):
    """`fastmath<nnan,ninf>` and its like. No flags print as nothing if that is the op's default."""

    def __init__(self, keyword: str, key: str, kind: Any, *, has_default: bool = True) -> None:
        self.keyword, self.keys, self.kind, self.has_default = keyword, (key,), kind, has_default

    def read(self, parser: Parser, parts: Parts) -> None:
        if parser.accept(self.keyword):
            is_bare = parser.token.text == "<"
            flags = self.kind.new(self.kind.parse_parameter(parser)) if is_bare else parser.parse_attribute()
            parts.properties[self.keys[0]] = flags
            if not self.fits(parts):
                parser.expected(f"flags after '{self.keyword}'")

    def fits(self, parts: Parts) -> bool:
        return self.keys[0] not in parts.properties or isinstance(parts.properties[self.keys[0]], self.kind)

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        flags = parts.properties.get(self.keys[0])
        if flags is not None and (flags.data or not self.has_default):
            printer.write(f" {self.keyword}")
            printer.write(printer.text_of(flags).removeprefix(f"#{flags.name}"))


class Choice(Directive):
    """A keyword, bare or quoted, that stands for its number."""

    def __init__(
        self, key: str, words: str, *, type_: Any = i64, optional: bool = False, quoted: bool = False
    ):
        self.keys, self.words, self.type = (key,), words.split(), type_
        self.optional, self.quote = optional, '"' * quoted

    def read(self, parser: Parser, parts: Parts) -> None:
        word = parser.token.text.strip('"')
        if word in self.words and parser.token.text.startswith(self.quote):
            parser.advance()
            parts.properties[self.keys[0]] = IntegerAttr(self.words.index(word), self.type)
        elif not self.optional:
            parser.expected(f"one of {', '.join(self.words)}", *suggestion(word, self.words))

    def fits(self, parts: Parts) -> bool:
        if (chosen := parts.properties.get(self.keys[0])) is None:
            return self.optional
        return (
            isinstance(chosen, IntegerAttr)
            and chosen.type == self.type
            and 0 <= chosen.value.data < len(self.words)
        )

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        if (chosen := parts.properties.get(self.keys[0])) is not None:
            printer.write(f" {self.quote}{self.words[chosen.value.data]}{self.quote}")


class Template(Form):
    def __init__(self, syntax: str, signature: str, **directives: Directive) -> None:
        self.syntax, self.signature, self.directives = syntax, signature, directives
        self.undeclared = tuple(key for directive in directives.values() for key in directive.keys)

    @cached_property
    def pieces(self) -> list[tuple[str, Any]]:
        return _split(self.syntax)

    @cached_property
    def groups(self) -> list[tuple[str, str]]:
        entries = self.signature.partition("->")[0].split()
        return [(name, type_) for name, _, type_ in (entry.partition(":") for entry in entries)]

    @cached_property
    def results(self) -> list[str]:
        return self.signature.partition("->")[2].split()

    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        parts, start = Parts(), parser.pos
        self._read(parser, self.pieces, parts)
        try:
            wanted = [_evaluate(type_, parts) for _, type_ in self.groups]
            results = [each for type_ in self.results for each in _listed(_evaluate(type_, parts))]
        except AttributeError:
            written = ", ".join(str(type_) for type_ in parts.types.values() if isinstance(type_, Attribute))
            parser.fail(start, f"'{kind.name}' cannot have the type {written}")
        if twice := parts.properties.keys() & parts.attributes.keys():
            parser.fail(start, f"the attribute '{min(twice)}' is given twice")
        operands: list[Any] = []
        groups = [parts.operands.get(name.rstrip("*"), []) for name, _ in self.groups]
        if len(wanted) > 1 and self.groups[0][1] == "inputs(F)":
            groups, wanted = [[each for group in groups for each in group]], wanted[:1]
        for group, types in zip(groups, wanted, strict=True):
            operands += parser.resolve_operands(group, _listed(types, len(group)), start)
        if SEGMENTS in inherent_names(kind):
            parts.properties[SEGMENTS] = DenseArrayBase.from_list(i32, [len(group) for group in groups])
        return create(kind, operands, results, parts.properties, parts.attributes, parts.successors)

    def _read(self, parser: Parser, pieces: list[tuple[str, Any]], parts: Parts) -> None:
        for _, piece in pieces:
            if isinstance(piece, list):
                first = piece[0][1]
                if parser.token.kind is PERCENT if first[0] == "%" else parser.token.text == first:
                    self._read(parser, piece, parts)
            elif piece[0] == "%":
                if piece[-1] != "*":
                    parts.operands[piece[1:]] = [parser.parse_unresolved_operand()]
                elif parser.token.kind is PERCENT:
                    parts.operands[piece[1:-1]] = commas(parser, parser.parse_unresolved_operand)
            elif piece[0].isupper():
                parts.types[piece] = (
                    commas(parser, parser.parse_type) if piece[-1] == "*" else parser.parse_type()
                )
            elif piece == "{}":
                parts.attributes = parser.parse_optional_attr_dict()
            elif piece[0] == "$":
                self.directives[piece[1:]].read(parser, parts)
            elif piece == "^":
                parts.successors.append(parser.parse_successor())
            else:
                parser.require(piece)

    def _take_apart(self, op: Operation) -> Parts | None:
        parts, operands = Parts(), list(op.operands)
        sizes = self._sizes(op)
        if sizes is None or op.regions or len(op.successors) != self.syntax.count("^"):
            return None
        for (name, _), size in zip(self.groups, sizes, strict=True):
            parts.operands[name.rstrip("*")], operands = operands[:size], operands[size:]
        actual = [[value.type for value in group] for group in parts.operands.values()]
        result_types = list(op.result_types)
        is_list = len(self.results) == 1 and self.results[0].endswith(("*", "outputs(F)"))
        if not is_list and len(self.results) != len(result_types):
            return None
        actual += [result_types] if is_list else [[each] for each in result_types]
        declared = [*(type_ for _, type_ in self.groups), *self.results]
        for type_, types in zip(declared, actual, strict=True):
            if type_[0].isupper() and (types or type_[-1] == "*"):
                parts.types.setdefault(type_, types if type_[-1] == "*" else types[0])
        if "(F)" in self.signature and "F" not in parts.types:
            parts.types["F"] = FunctionType.from_lists(op.operand_types, result_types)
            declared, actual = [], []
        try:
            if any(_listed(_evaluate(t, parts), len(a)) != a for t, a in zip(declared, actual, strict=True)):
                return None
        except AttributeError:
            return None
        parts.properties, parts.successors = op.properties, list(op.successors)
        return parts if all(directive.fits(parts) for directive in self.directives.values()) else None

    def _sizes(self, op: Operation) -> Sequence[int] | None:
        count, is_list = len(op.operands), [name[-1] == "*" for name, _ in self.groups]
        sizes: Sequence[int] = [count - len(is_list) + 1 if each else 1 for each in is_list]
        if SEGMENTS in inherent_names(type(op)):
            sizes = integers(op.properties.get(SEGMENTS), i32) or ()
        if len(sizes) != len(is_list) or sum(sizes) != count:
            return None
        return (
            sizes
            if all(size >= 0 if each else size == 1 for size, each in zip(sizes, is_list, strict=True))
            else None
        )

    def fits(self, op: Operation) -> bool:
        return self._take_apart(op) is not None

    def write(self, printer: FormPrinter, op: Operation) -> None:
        parts = self._take_apart(op)
        assert parts is not None and isinstance(op, IRDLOperation)
        declared = op.get_irdl_definition().properties
        parts.attributes = dict(op.attributes)
        for name, value in op.properties.items():
            is_default = name in declared and self._is_default(name, value, declared[name].default_value)
            if name != SEGMENTS and name not in self.undeclared and not is_default:
                parts.attributes[name] = value
        self._write(printer, self.pieces, parts)

    def _is_default(self, name: str, value: Attribute, default: Attribute | None) -> bool:
        return value == self.implied.get(name) or (
            value == default and not isinstance(value, ParametrizedAttribute)
        )

    def _write(self, printer: FormPrinter, pieces: list[tuple[str, Any]], parts: Parts) -> None:
        for space, piece in pieces:
            if isinstance(piece, list):
                if any(parts.operands[each[1:-1]] for _, each in piece if each[0] == "%"):
                    self._write(printer, piece, parts)
                continue
            printer.write(space)
            if piece[0] == "%":
                printer.print_list(parts.operands[piece[1:].rstrip("*")], printer.print_ssa_value)
            elif piece[0].isupper():
                printer.print_list(_listed(parts.types[piece]), printer.print_attribute)
            elif piece == "{}":
                printer.print_op_attributes(parts.attributes)
            elif piece[0] == "$":
                self.directives[piece[1:]].write(printer, parts)
            elif piece == "^":
                printer.print_block_name(parts.successors.pop(0))
            else:
                printer.write(piece)


def _split(syntax: str) -> list[tuple[str, Any]]:
    pieces = re.findall(_PIECE, syntax)
    return [(space, _split(piece[2:-2]) if piece[:2] == "<<" else piece) for space, piece in pieces]


def _evaluate(expression: str, parts: Parts) -> Any:
    if expression[0].isupper():
        return parts.types.get(expression, [])
    function, _, variable = expression.rstrip(")").partition("(")
    return _DERIVED[function](parts.types.get(variable))


def _listed(types: Any, count: int = 1) -> list[Attribute]:
    return types if isinstance(types, list) else [types] * count


def commas(parser: Parser, read: Callable[[], Any]) -> list[Any]:
    """One item or more, between commas."""
    items = [read()]
    while parser.accept(","):
        items.append(read())
    return items


def each(names: str, form: Form) -> dict[str, Form]:
    return dict.fromkeys(names.split(), form)
