"""The pieces of a custom form, each with its reading and its printing side by side."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError

from ptodialect._xdsl import rewind
from ptodialect.ir.declaration import SEGMENTS, Declaration, cut, share_out, signature
from ptodialect.ir.fields import Arity, Operand, Property, RegionField, Result, ValueField
from ptodialect.ir.properties import FLAG, next_is
from ptodialect.ir.records import Record
from ptodialect.ir.rules.site import Site
from ptodialect.ir.target import arch_of_parser

if TYPE_CHECKING:
    from ptodialect.ir.op import Op

# The results of the next op, which a trailing optional operand must not take for itself.
_DEFINITION = re.compile(r"(?:%[\w$.-]+\s*(?::\s*\d+\s*)?(?:,\s*|(?==)))+=")


class Draft:
    """What has been read of an op so far."""

    def __init__(self, declaration: Declaration, start: int) -> None:
        self.declaration = declaration
        self.start = start
        self.operands: dict[str, Sequence[UnresolvedOperand]] = {}
        self.types: dict[str, Sequence[Attribute]] = {}
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: dict[str, list[Region]] = {}
        self.successors: list[Block] = []
        self.arguments: list[Any] = []
        """The arguments of the first region, where they are named ahead of it."""
        self.values: dict[str, Sequence[SSAValue]] = {}

    def set_property(self, parser: Parser, name: str, attribute: Attribute) -> None:
        if name in self.properties:
            parser.raise_error(f"{name} is given twice")
        self.properties[name] = attribute

    def infer(self, parser: Parser, field: ValueField[Any], count: int) -> None:
        """Find the types that the text leaves out: one for all `count` values, or one for each."""
        inferred: Attribute | tuple[Attribute, ...] | None
        if isinstance(source := field.infer, ValueField) and source.key in self.types:
            inferred = source.shaped(tuple(self.types[source.key]))
        else:
            facts = self.declaration.facts(self.types, self.properties) if source is not None else {}
            site = Site(arch_of_parser(parser), facts, values=self.values)
            inferred = self.declaration.inferred(field, site)
        if inferred is None:
            parser.raise_error(f"the type of {field} does not follow from the rest of the op", self.start)
        self.types[field.key] = inferred if isinstance(inferred, tuple) else [inferred] * count

    def resolve(self, parser: Parser) -> None:
        """Look up the operands. A piece does so early, ahead of a region that could define their names."""
        for field in self.declaration.operands[len(self.values) :]:
            operands = self.operands.get(field.key, ())
            if operands and field.key not in self.types:
                self.infer(parser, field, len(operands))
            types = self.types.setdefault(field.key, ())
            self.values[field.key] = parser.resolve_operands(operands, types, self.start)


class Plan:
    """The pieces that will print an op, and what they cover between them."""

    def __init__(
        self, declaration: Declaration, op: Operation, values: dict[str, tuple[SSAValue, ...]]
    ) -> None:
        self.declaration = declaration
        self.op = op
        self.values = values
        self.pieces: list[Piece] = []
        self.covered: set[str] = set()
        """The fields that are spelled."""
        self.typed: set[str] = set()
        """The fields whose types are spelled."""

    def implied(self, field: ValueField[Any]) -> bool:
        """Whether a reader would find the field's types without being told."""
        values = self.values[field.key]
        if not values or (isinstance(field, Result) and field.arity is not Arity.ONE):
            return not values
        inferred = field.kind.fixed if field.infer is None else field.infer.value(cast("Op", self.op).site())
        return all(value.type == inferred for value in values)

    def needed(self, field: Property[Any]) -> bool:
        """Whether leaving the property out would change the op, or differ from ptoas's form."""
        attribute = self.op.properties.get(field.name)
        if field.default_until is not None:
            from ptodialect.ir.versions import is_unspellable  # It imports this module.

            if is_unspellable(self.op, field):
                return False
        return attribute is not None and (
            field.shown or not field.stored or attribute != field.default_attribute
        )

    def dictionary(self) -> dict[str, Attribute]:
        """What is left for the attribute dictionary, in MLIR's order."""
        fields = (f for f in self.declaration.properties if f.key not in self.covered and self.needed(f))
        entries = {field.spelled: self.op.properties[field.name] for field in fields} | self.op.attributes
        return dict(sorted(entries.items()))

    def print(self, printer: Printer) -> None:
        for piece in self.pieces:
            piece.print(printer, self)


class Piece:
    """Subclass this, and list an instance in an op's `directives`, for syntax that no template can spell."""

    keys: Sequence[str] = ()
    """The fields that the piece spells."""
    typed: Sequence[str] = ()
    """The fields whose types it spells."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        raise NotImplementedError

    def print(self, printer: Printer, plan: Plan) -> None:
        raise NotImplementedError

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        """Whether the text goes on with this piece; asked of the first piece of an optional group."""
        return not next_is(parser, "%")

    def wanted(self, plan: Plan) -> bool:
        """Whether the op has something for this piece to say; asked of the same."""
        return True

    def fits(self, plan: Plan) -> bool:
        """Whether what the piece would print reads back as this op."""
        return True

    def add_to(self, plan: Plan) -> bool:
        plan.pieces.append(self)
        plan.covered.update(self.keys)
        plan.typed.update(self.typed)
        return self.fits(plan)


class Text(Piece):
    """Keywords and punctuation, printed with the template's own spacing."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = re.findall(r"[\w.]+|->|\S", text)

    def parse(self, parser: Parser, draft: Draft) -> None:
        for token in self.tokens:
            if parser.parse_optional_characters(token) is None:
                parser.raise_error(f"expected '{token}'")

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_string(self.text)


def operand_is_next(parser: Parser) -> bool:
    return next_is(parser, "%") and not _DEFINITION.match(parser.lexer.input.content, parser.pos)


def _comma_then_operand(parser: Parser) -> bool:
    start = parser.pos
    if parser.parse_optional_punctuation(",") is None:
        return False
    if next_is(parser, "%"):
        return True
    rewind(parser, start)
    return False


class Operands(Piece):
    """The operands of one field, or of several that are told apart by their number."""

    def __init__(self, fields: Sequence[Operand[Any]], *, shared: bool) -> None:
        self.fields = fields
        self.keys = [field.key for field in fields]
        self.single = not shared and fields[0].arity is not Arity.VARIADIC

    def parse(self, parser: Parser, draft: Draft) -> None:
        if self.single:
            expected = f"expected the operand {self.keys[0]}"
            draft.operands[self.keys[0]] = (parser.parse_unresolved_operand(expected),)
            return
        start = parser.pos
        operands = [parser.parse_unresolved_operand()] if operand_is_next(parser) else []
        while operands and _comma_then_operand(parser):
            operands.append(parser.parse_unresolved_operand())
        if (sizes := share_out(self.fields, len(operands))) is None:
            expected = f"expected the operands ({signature(self.fields)}), but found {len(operands)}"
            parser.raise_error(expected, start, max(parser.pos, start + 1))
        draft.operands |= cut(self.fields, sizes, operands)

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_list(
            (value for key in self.keys for value in plan.values[key]), printer.print_ssa_value
        )

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return operand_is_next(parser)

    def wanted(self, plan: Plan) -> bool:
        return any(plan.values[key] for key in self.keys)

    def fits(self, plan: Plan) -> bool:
        sizes = [len(plan.values[key]) for key in self.keys]
        return sizes == [1] if self.single else sizes == share_out(self.fields, sum(sizes))


class OperandTypes(Piece):
    """One type for each operand that these fields have."""

    def __init__(self, fields: Sequence[ValueField[Any]], *, stripped: bool = False) -> None:
        self.fields = fields
        self.typed = [field.key for field in fields]
        self.stripped = stripped

    def parse_type(self, parser: Parser, field: ValueField[Any]) -> Attribute:
        if self.stripped and (base := field.kind.base) is not None and next_is(parser, "<"):
            return base.parse(parser)
        return parser.parse_type()

    def parse(self, parser: Parser, draft: Draft) -> None:
        first = True
        for field in self.fields:
            types = []
            for _ in draft.operands.get(field.key, ()):
                if not first and parser.parse_optional_punctuation(",") is None:
                    parser.raise_error(f"expected ',' and the type of {field}")
                types.append(self.parse_type(parser, field))
                first = False
            draft.types[field.key] = types

    def print(self, printer: Printer, plan: Plan) -> None:
        def print_type(type: Attribute) -> None:
            if self.stripped and isinstance(type, Record):
                type.print_parameters(printer)
            else:
                printer.print_attribute(type)

        printer.print_list((value.type for key in self.typed for value in plan.values[key]), print_type)

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return any(draft.operands.get(key) for key in self.typed)

    def wanted(self, plan: Plan) -> bool:
        return any(plan.values[key] for key in self.typed)


class ResultTypes(OperandTypes):
    """The types of results, whose number only the types tell."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        start, types = parser.pos, []
        if len(self.fields) == 1 and self.fields[0].arity is not Arity.VARIADIC:
            types.append(self.parse_type(parser, self.fields[0]))
        elif (first := parser.parse_optional_type()) is not None:
            types.append(first)
            while parser.parse_optional_punctuation(","):
                types.append(parser.parse_type())
        if (sizes := share_out(self.fields, len(types))) is None:
            parser.raise_error(f"expected the types of ({signature(self.fields)})", start, parser.pos)
        draft.types |= cut(self.fields, sizes, types)

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return not next_is(parser, "%")

    def wanted(self, plan: Plan) -> bool:
        return not all(map(plan.implied, self.fields))

    def fits(self, plan: Plan) -> bool:
        field = self.fields[0]
        return len(self.fields) > 1 or field.arity is Arity.VARIADIC or bool(plan.values[field.key])


class PropertyValue(Piece):
    def __init__(self, field: Property[Any], *, qualified: bool) -> None:
        self.field = field
        self.keys = [field.key]
        self.qualified = qualified

    def parse(self, parser: Parser, draft: Draft) -> None:
        start, kind = parser.pos, self.field.kind
        attribute = parser.parse_attribute() if self.qualified else kind.parse(parser)
        if not kind.accepts(attribute):
            parser.raise_error(f"{self.field} must be {kind}, but it is {attribute}", start, parser.pos)
        draft.set_property(parser, self.field.name, attribute)

    def print(self, printer: Printer, plan: Plan) -> None:
        attribute = plan.op.properties[self.field.name]
        if self.qualified:
            printer.print_attribute(attribute)
        else:
            self.field.kind.print(printer, attribute)

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return self.field.kind is FLAG or not next_is(parser, "%")

    def wanted(self, plan: Plan) -> bool:
        return plan.needed(self.field)

    def fits(self, plan: Plan) -> bool:
        return self.field.name in plan.op.properties


class Dictionary(Piece):
    """The properties that nothing else spells, and the discardable attributes."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        declaration = draft.declaration
        names = {name: field.name for field in declaration.properties for name in (field.name, field.spelled)}
        for name, attribute in parser.parse_optional_attr_dict().items():
            if name in names:
                draft.set_property(parser, names[name], attribute)
            elif name != SEGMENTS or not declaration.segmented:
                draft.attributes[name] = attribute

    def print(self, printer: Printer, plan: Plan) -> None:
        if self is next(piece for piece in plan.pieces if isinstance(piece, Dictionary)):
            printer.print_op_attributes(plan.dictionary())

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return next_is(parser, "{")

    def wanted(self, plan: Plan) -> bool:
        return bool(plan.dictionary())


class Body(Piece):
    def __init__(self, field: RegionField) -> None:
        self.field = field
        self.keys = [field.key]

    def parse(self, parser: Parser, draft: Draft) -> None:
        region = parser.parse_region()
        draft.regions[self.field.key] = [region]
        if self.field.single_block and region.first_block is None:
            region.add_block(Block())

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_region(self.region(plan), print_empty_block=not self.field.single_block)

    def region(self, plan: Plan) -> Region:
        keys = [field.key for field in plan.declaration.regions]
        return plan.op.regions[keys.index(self.field.key)]


class Group(Piece):
    """Pieces that come together or not at all. The first that is not text decides."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.lead = pieces[0].tokens if isinstance(pieces[0], Text) else []
        self.rest = pieces[1:] if isinstance(pieces[0], Text) else pieces
        self.shadows: list[Group] = []
        """The groups just before this one, nearest first, which a reader tries before it."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        if self.lead and not next_is(parser, self.lead[0]):
            return
        start = parser.pos
        opened = all(map(parser.parse_optional_characters, self.lead))
        if opened and self.rest[0].comes_next(parser, draft):
            pieces = iter(self.rest)
            if self.lead or self._parsed_first(next(pieces), parser, draft):
                for piece in pieces:
                    piece.parse(parser, draft)
                return
        if parser.pos != start:
            rewind(parser, start)

    @staticmethod
    def _parsed_first(piece: Piece, parser: Parser, draft: Draft) -> bool:
        """With no keyword to go by, the only way to know is to try."""
        try:
            piece.parse(parser, draft)
        except ParseError as error:
            # A name that cannot be decoded was a name all the same.
            if isinstance(error.__context__, UnicodeDecodeError):
                raise
            return False
        return True

    def wanted(self, plan: Plan) -> bool:
        return self.rest[0].wanted(plan)

    def _mistaken_for_earlier(self, plan: Plan) -> bool:
        for earlier in self.shadows:
            if earlier.wanted(plan):
                return False
            anchors = {type(earlier.rest[0]), type(self.rest[0])}
            if earlier.lead == self.lead and anchors in ({Operands}, {PropertyValue}, {ResultTypes}):
                return True
        return False

    def add_to(self, plan: Plan) -> bool:
        if not self.wanted(plan):
            return True
        return not self._mistaken_for_earlier(plan) and all(piece.add_to(plan) for piece in self.pieces)


def flatten(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield from flatten(piece.pieces) if isinstance(piece, Group) else (piece,)
