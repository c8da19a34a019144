"""The syntax of `scf`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import DenseArrayBase, UnknownLoc, i1, i32, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.standard.attributes import alias_of
from ptodialect.ir.standard.lookup import is_terminator
from ptodialect.ir.standard.types import integers
from ptodialect.parser.forms import Form, create
from ptodialect.parser.forms.builtin import keyword_attributes
from ptodialect.parser.forms.template import Template, commas
from ptodialect.parser.types import SCALARS, result_types

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

_INDEX = SCALARS["index"]


def _body(
    parser: Parser, arguments: Sequence[Any] | None = None, end: type[Operation] = scf.YieldOp
) -> Region:
    """A region whose terminator may be left out."""
    region = parser.parse_region(arguments)
    if (block := region.last_block) is None:
        region.add_block(block := Block())
    # Unlike MLIR's check of a block's end, this does not take an unknown op for a terminator.
    if not is_terminator(block.last_op):
        block.add_op(end.create())
    return region


def _is_closed(region: Region) -> bool:
    """Whether the region is one block, to which reading it back would add no terminator."""
    block = region.first_block
    return (
        block is not None
        and block.next_block is None
        and block.last_op is not None
        and is_terminator(block.last_op)
        and not block.uses
    )


def _is_unlocated(item: Any) -> bool:
    return isinstance(item.location, UnknownLoc) and not alias_of(item.location)


def _write_body(printer: FormPrinter, region: Region, *, label: bool = False) -> None:
    """The region, without a last `scf.yield` that says nothing."""
    last: Any = region.block.last_op
    is_implied = (
        isinstance(last, scf.YieldOp)
        and not (
            last.operands
            or last.results
            or last.attributes
            or last.properties
            or last.regions
            or last.successors
        )
        and _is_unlocated(last)
        and not is_terminator(last.prev_op)
    )
    printer.write(" ")
    printer.print_region(region, label, False, not is_implied)


def _assignments(parser: Parser) -> tuple[list[Any], list[Any]]:
    """`(%argument = %initial, ...)`."""

    def assignment() -> tuple[Any, Any]:
        argument = parser.named_argument()
        parser.require("=")
        return argument, parser.parse_unresolved_operand()

    parser.require("(")
    pairs = parser.listed(assignment, ")")
    return [argument for argument, _ in pairs], [initial for _, initial in pairs]


def _write_assignments(
    printer: FormPrinter, arguments: Sequence[SSAValue], initial: Sequence[SSAValue]
) -> None:
    pairs = zip(map(printer.spelling, arguments), map(printer.spelling, initial), strict=True)
    printer.write(f"({', '.join(f'{argument} = {value}' for argument, value in pairs)})")


def _write_results(printer: FormPrinter, op: Operation) -> None:
    if op.results:
        printer.write(f" -> ({', '.join(map(printer.text_of, op.result_types))})")


def _arrow_types(parser: Parser) -> Sequence[Attribute]:
    return result_types(parser) if parser.accept("->") else []


class _For(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        counter, bounds = parser.named_argument(), []
        for word in ("=", "to", "step"):
            parser.require(word)
            bounds.append(parser.parse_unresolved_operand())
        start = parser.pos
        carried: list[Any] = []
        initial: list[Any] = []
        types: Sequence[Attribute] = []
        if parser.accept("iter_args"):
            carried, initial = _assignments(parser)
            parser.require("->")
            types = result_types(parser)
        type_ = parser.parse_type() if parser.accept(":") else _INDEX
        operands = [parser.resolve_operand(bound, type_) for bound in bounds]
        values = parser.resolve_operands(initial, types, start)
        arguments = [
            name.resolve(each) for name, each in zip([counter, *carried], [type_, *types], strict=True)
        ]
        body = _body(parser, arguments)
        return create(
            kind, [*operands, *values], types, {}, parser.parse_optional_attr_dict(), regions=[body]
        )

    def fits(self, op: Operation) -> bool:
        types = tuple(op.operand_types)
        if len(types) < 3 or op.successors or len(op.regions) != 1 or not _is_closed(op.regions[0]):
            return False
        block = op.regions[0].block
        return (
            types[0] == types[1] == types[2]
            and types[2:] == tuple(block.arg_types)
            and types[3:] == tuple(op.result_types)
            and all(map(_is_unlocated, block.args))
        )

    def write(self, printer: FormPrinter, op: Operation) -> None:
        counter, *carried = op.regions[0].block.args
        lower, upper, step = map(printer.spelling, op.operands[:3])
        printer.write(f" {printer.spelling(counter)} = {lower} to {upper} step {step}")
        if carried:
            printer.write(" iter_args")
            _write_assignments(printer, carried, op.operands[3:])
        _write_results(printer, op)
        if counter.type != _INDEX:
            printer.write(f" : {printer.text_of(counter.type)}")
        _write_body(printer, op.regions[0])
        printer.print_op_attributes(op.attributes)


class _If(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        condition = parser.resolve_operand(parser.parse_unresolved_operand(), i1)
        types = _arrow_types(parser)
        regions = [_body(parser), _body(parser) if parser.accept("else") else Region()]
        return create(kind, [condition], types, {}, parser.parse_optional_attr_dict(), regions=regions)

    def fits(self, op: Operation) -> bool:
        if tuple(op.operand_types) != (i1,) or op.successors or len(op.regions) != 2:
            return False
        return _is_closed(op.regions[0]) and (not op.regions[1].blocks or _is_closed(op.regions[1]))

    def write(self, printer: FormPrinter, op: Operation) -> None:
        printer.write(f" {printer.spelling(op.operands[0])}")
        _write_results(printer, op)
        _write_body(printer, op.regions[0], label=True)
        if op.regions[1].blocks:
            printer.write(" else")
            _write_body(printer, op.regions[1], label=True)
        printer.print_op_attributes(op.attributes)


class _While(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        carried, initial = _assignments(parser) if parser.token.text == "(" else ([], [])
        parser.require(":")
        start = parser.pos
        type_ = parser.parse_function_type()
        operands = parser.resolve_operands(initial, type_.inputs.data, start)
        arguments = [name.resolve(each) for name, each in zip(carried, type_.inputs.data, strict=True)]
        regions = [parser.parse_region(arguments or None)]
        parser.require("do")
        regions.append(parser.parse_region())
        return create(kind, operands, type_.outputs.data, {}, keyword_attributes(parser), regions=regions)

    def fits(self, op: Operation) -> bool:
        if op.successors or len(op.regions) != 2 or not all(map(_is_closed, op.regions)):
            return False
        block = op.regions[0].block
        return tuple(block.arg_types) == tuple(op.operand_types) and all(map(_is_unlocated, block.args))

    def write(self, printer: FormPrinter, op: Operation) -> None:
        if op.operands:
            printer.write(" ")
            _write_assignments(printer, op.regions[0].block.args, op.operands)
        printer.write(" : ")
        printer.print_function_type(op.operand_types, op.result_types)
        printer.write(" ")
        printer.print_region(op.regions[0], print_entry_block_args=False)
        printer.write(" do ")
        printer.print_region(op.regions[1])
        printer.print_op_attributes(op.attributes, print_keyword=True)


class _ExecuteRegion(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        types, body = _arrow_types(parser), parser.parse_region()
        return create(kind, (), types, {}, parser.parse_optional_attr_dict(), regions=[body])

    def fits(self, op: Operation) -> bool:
        return not op.operands and not op.successors and len(op.regions) == 1

    def write(self, printer: FormPrinter, op: Operation) -> None:
        if op.results:
            printer.write(" -> ")
            printer.print_result_types(op.result_types)
        printer.write(" ")
        printer.print_region(op.regions[0])
        printer.print_op_attributes(op.attributes)


class _IndexSwitch(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        selector = parser.resolve_operand(parser.parse_unresolved_operand(), _INDEX)
        attributes = parser.parse_optional_attr_dict()
        types = commas(parser, parser.parse_type) if parser.accept("->") else []
        cases, regions = [], []
        while parser.accept("case"):
            cases.append(parser.int64())
            regions.append(parser.parse_region())
        parser.require("default")
        properties: dict[str, Attribute] = {"cases": DenseArrayBase.from_list(i64, cases)}
        return create(kind, [selector], types, properties, attributes, regions=[_body(parser), *regions])

    def fits(self, op: Operation) -> bool:
        cases = integers(op.properties.get("cases"), i64)
        if cases is None or len(op.regions) != len(cases) + 1 or op.successors:
            return False
        return tuple(op.operand_types) == (_INDEX,) and _is_closed(op.regions[0])

    def write(self, printer: FormPrinter, op: Operation) -> None:
        printer.write(f" {printer.spelling(op.operands[0])}")
        printer.print_op_attributes(op.attributes)
        if op.results:
            printer.write(f" -> {', '.join(map(printer.text_of, op.result_types))}")
        for case, region in zip(integers(op.properties["cases"], i64) or (), op.regions[1:], strict=True):
            printer.print_string(f"\ncase {case} ")
            printer.print_region(region)
        printer.print_string("\ndefault")
        _write_body(printer, op.regions[0], label=True)


class _Parallel(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        start = parser.pos
        parser.require("(")
        counters = [name.resolve(_INDEX) for name in parser.listed(parser.named_argument, ")")]
        operands: list[SSAValue] = []
        for word in ("=", "to", "step"):
            parser.require(word)
            operands += parser.resolve_operands(parser.parse_op_args_list(), [_INDEX] * len(counters), start)
        initial = parser.parse_op_args_list() if parser.accept("init") else []
        types = _arrow_types(parser)
        operands += parser.resolve_operands(initial, types, start)
        body = _body(parser, counters, scf.ReduceOp)
        sizes: dict[str, Attribute] = {
            SEGMENTS: DenseArrayBase.from_list(i32, [len(counters)] * 3 + [len(initial)])
        }
        return create(kind, operands, types, sizes, parser.parse_optional_attr_dict(), regions=[body])

    def fits(self, op: Operation) -> bool:
        if op.successors or len(op.regions) != 1 or not _is_closed(op.regions[0]):
            return False
        counters = op.regions[0].block.args
        return (
            integers(op.properties.get(SEGMENTS), i32) == (*[len(counters)] * 3, len(op.results))
            and tuple(op.operand_types) == (*[_INDEX] * (3 * len(counters)), *op.result_types)
            and all(counter.type == _INDEX and _is_unlocated(counter) for counter in counters)
        )

    def write(self, printer: FormPrinter, op: Operation) -> None:
        counters = op.regions[0].block.args
        count, operands = len(counters), list(op.operands)
        groups = [counters, *(operands[i * count : (i + 1) * count] for i in range(3))]
        for word, group in zip((" ", " = ", " to ", " step "), groups, strict=True):
            printer.write(word)
            printer.print_operands(group)
        if op.results:
            printer.write(" init ")
            printer.print_operands(operands[3 * count :])
        _write_results(printer, op)
        _write_body(printer, op.regions[0])
        printer.print_op_attributes(op.attributes)


class _Reduce(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        operands: Sequence[SSAValue] = []
        start = parser.pos
        if parser.accept("("):
            names = commas(parser, parser.parse_unresolved_operand)
            parser.require(":")
            operands = parser.resolve_operands(names, parser.listed(parser.parse_type, ")"), start)
        regions = commas(parser, parser.parse_region) if parser.token.text == "{" else []
        return create(kind, operands, (), {}, parser.parse_optional_attr_dict(), regions=regions)

    def fits(self, op: Operation) -> bool:
        return not op.results and not op.successors and bool(op.regions or not op.attributes)

    def write(self, printer: FormPrinter, op: Operation) -> None:
        if op.operands:
            types = ", ".join(map(printer.text_of, op.operand_types))
            printer.write(f"({', '.join(map(printer.spelling, op.operands))} : {types})")
        printer.write(" " * bool(op.regions))
        printer.print_list(op.regions, printer.print_region)
        printer.print_op_attributes(op.attributes)


FORMS: dict[str, Form] = {
    "for": _For(),
    "if": _If(),
    "while": _While(),
    "execute_region": _ExecuteRegion(),
    "index_switch": _IndexSwitch(),
    "parallel": _Parallel(),
    "reduce": _Reduce(),
    "reduce.return": Template(" %a{} : T", "a:T ->"),
    "yield": Template("{}<< %a* : A*>>", "a*:A* ->"),
    "condition": Template("(%c){}<< %a* : A*>>", "c:i1 a*:A* ->"),
}
