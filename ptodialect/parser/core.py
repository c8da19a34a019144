"""The top layer of the parser: ops, regions, blocks and the names of values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NoReturn, TypeVar, cast

from xdsl.dialects.builtin import IndexType, IntegerType, ModuleOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import ForwardDeclaredValue, UnresolvedOperand
from xdsl.parser import Parser as StockParser
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect._xdsl import add_arguments, name_new_value, name_without_hint
from ptodialect.diagnostics import Note, Source, hint, set_position
from ptodialect.ir.op import Op
from ptodialect.ir.standard import lookup
from ptodialect.ir.standard.attributes import set_metadata
from ptodialect.ir.target import Arch
from ptodialect.parser.attributes import AttributeParser
from ptodialect.parser.caches import Caches
from ptodialect.parser.errors import shortened, suggestion
from ptodialect.parser.lexer import BARE, INTEGER, PERCENT, STRING, Token
from ptodialect.parser.limits import MAX_REGION_DEPTH
from ptodialect.parser.names import Names
from ptodialect.parser.statements import PendingEntry, recall_statements
from ptodialect.standard.declaration import create, declaration_of

AttributeT = TypeVar("AttributeT", bound=Attribute)


class Labels:
    """The blocks of one region, by name."""

    def __init__(self) -> None:
        self.blocks: dict[str, Block] = {}
        self.undefined: dict[str, int] = {}


class Parser(AttributeParser):
    """An xDSL parser that reads as MLIR 19 does and forgets nothing. Ops use it through xDSL's public API."""

    def __init__(self, names: Names, source: Source, arch: Arch, caches: Caches | None) -> None:
        super().__init__(names, source.text, source.name, caches)
        self.source = source
        self.pto_arch = arch
        self.default_dialect = "builtin"
        # The names defined in the innermost region; they leave `ssa_values` when it closes.
        self.scope: list[str] = []
        # Values used before their definition: name, then result number, to a stand-in and its first use.
        self.forward: dict[str, dict[int, tuple[SSAValue, int]]] = {}
        # The stand-ins whose definition has come, each with its name and first use.
        self.replaced: dict[SSAValue, tuple[str, int]] = {}
        self.labels = Labels()
        self.region_depth = 0
        self.pending_entry: PendingEntry | None = None

    # The file

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        block, metadata = Block(), []
        while (token := self.token).kind is not Kind.EOF:
            if token.kind in (Kind.HASH_IDENT, Kind.EXCLAMATION_IDENT):
                self.define_alias()
            elif token.text == "{-#":
                metadata.append(self._metadata())
            else:
                block.add_op(self.parse_operation())
        self._check_labels()
        self._check_values()
        module = block.first_op
        if isinstance(module, ModuleOp) and module is block.last_op:
            block.detach_op(module)
        else:
            module = ModuleOp(Region(block))
            set_position(module, (self.source, 0))
        if self.deferred:
            self._settle_locations(module)
        if metadata:
            set_metadata(module, "\n".join(metadata))
        return module

    def _metadata(self) -> str:
        start = self.advance().start
        while self.token.text != "#-}":
            if self.advance().kind is Kind.EOF:
                self.fail(start, "this '{-#' is never closed")
        return self.text[start : self.advance().end]

    def _settle_locations(self, module: Operation) -> None:
        for stand_in, _ in self.deferred.values():
            self.settled(stand_in)
        for op in module.walk():
            op.location = self.settled(op.location)
            for argument in (arg for region in op.regions for block in region.blocks for arg in block.args):
                argument.location = self.settled(argument.location)

    # Ops

    def parse_optional_operation(self) -> Operation | None:
        return self.parse_operation() if self.token.kind in (PERCENT, BARE, STRING) else None

    def parse_operation(self) -> Operation:
        start, pending_entry, uses = self.pos, self.pending_entry, self.context_uses
        self.last_symbol = None
        bound = self._result_names() if self.token.kind is PERCENT else []
        token = self.token
        if token.kind is BARE:
            op = self._custom_op(token)
        elif token.kind is STRING:
            op = self._generic_op(token)
        else:
            self.expected("an op")
        if self.replaced and op.regions:
            for name, use in filter(None, map(self.replaced.get, op.operands)):
                message = f"%{shortened(name)} is defined only in this op's own region"
                self.fail(use, message, code="dominance")
        if bound and (count := sum(count for _, _, count in bound)) != len(op.results):
            name, has = lookup.name_of(op), len(op.results)
            self.fail(start, f"'{name}' has {has} result{'s' * (has != 1)}, but {count} named")
        self.pending_entry = None
        if pending_entry is not None and uses == self.context_uses:
            pending_entry.conclude(self, op, bound, token.start)
        if self.token.text == "loc":
            op.location = self.parse_optional_location() or op.location
        set_position(op, (self.source, token.start))
        results = tuple(op.results)
        first = 0
        for pos, name, count in bound:
            self.define(name, results[first : first + count], pos)
            first += count
        return op

    def _result_names(self) -> list[tuple[int, str, int]]:
        bound = []
        while True:
            if self.token.kind is not PERCENT:
                self.expected("the name of a result")
            token, count = self.advance(), 1
            if self.accept(":"):
                if self.token.kind is not INTEGER:
                    self.expected("the number of results")
                if (count := self.int64()) < 1:
                    self.fail(token.start, "a name stands for at least one result")
            bound.append((token.start, token.text[1:], count))
            if not self.accept(","):
                self.require("=")
                return bound

    def _custom_op(self, token: Token) -> Operation:
        name = token.text if "." in token.text else f"{self.default_dialect}.{token.text}"
        declared = declaration_of(name)
        if (kind := self.names.op(name)) is None:
            if declared is None:
                self._unknown_op(token, token.text)
            kind = lookup.unregistered_op(name)
        self.advance()
        if declared is None and getattr(kind.parse, "__func__", None) is vars(Operation)["parse"].__func__:
            self.fail(token.start, f"'{name}' is only read in generic form", _generic_hint(name))
        outer, self.default_dialect = self.default_dialect, declared.default_dialect if declared else ""
        op = kind.parse(self) if declared is None else declared.forms().parse(self, kind=kind)
        self.default_dialect = outer
        return op

    def _unknown_op(self, token: Token, name: str) -> NoReturn:
        notes = self.names.advice(name)
        if token.kind is BARE and "." in name and self.names.may_be_undefined(name):
            message = f"no custom form is known for '{shortened(name)}'"
            self.fail(token.start, message, *notes, _generic_hint(name), code="unknown-op")
        self.fail(token.start, f"unknown op '{shortened(name)}'", *notes, code="unknown-op")

    def _generic_op(self, token: Token) -> Operation:
        name = self.parse_str_literal()
        if not name or "\0" in name:
            self.fail(token.start, "the name of an op cannot be empty or hold a NUL")
        if (kind := self.names.op(name)) is None:
            if not self.names.may_be_undefined(name):
                self._unknown_op(token, name)
            kind = lookup.unregistered_op(name)
        self.require("(")
        operands = self.listed(self.parse_unresolved_operand, ")")
        successors = []
        if self.accept("["):
            successors = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_successor)
            self.require("]")
        properties = self.parse_optional_properties_dict()
        regions = []
        if self.accept("("):
            regions.append(self.parse_region())
            while self.accept(","):
                regions.append(self.parse_region())
            self.require(")")
        attributes = self.parse_optional_attr_dict()
        self.require(":")
        pos = self.pos
        type_ = self.parse_function_type()
        values = self.resolve_operands(operands, type_.inputs.data, pos)
        op = create(
            kind,
            properties,
            attributes,
            operands=values,
            result_types=type_.outputs.data,
            successors=successors,
            regions=regions,
        )
        if isinstance(op, Op):
            op.normalize()
        return op

    def parse_optional_properties_dict(self) -> dict[str, Attribute]:
        if not self.accept("<"):
            return {}
        start = self.pos
        entries = getattr(self.parse_attribute(), "data", None)
        if not hasattr(entries, "items"):
            self.fail(start, "expected a dictionary of properties")
        self.require(">")
        return dict(entries)  # type: ignore[arg-type]

    # Values

    def parse_optional_unresolved_operand(self) -> UnresolvedOperand | None:
        if self.state.current_token.kind is not PERCENT:
            return None
        token, index = self.advance(), 0
        if (number := self.state.current_token).kind is Kind.HASH_IDENT:
            if not number.text[1:].isdigit() or len(number.text) > 10:
                self.fail(number.start, f"'{shortened(number.text)}' is not the number of a result")
            index = int(self.advance().text[1:])
        return UnresolvedOperand(token, index)

    def parse_unresolved_operand(self, msg: str = "") -> UnresolvedOperand:
        if (operand := self.parse_optional_unresolved_operand()) is None:
            self.expected("a value such as %x")
        return operand

    def resolve_operand(self, operand: UnresolvedOperand, type: AttributeT) -> SSAValue[AttributeT]:
        name, pos = operand.span.text[1:], operand.span.start
        value: Any
        if (named := self.ssa_values.get(name)) is None:
            waiting = self.forward.setdefault(name, {})
            value, _ = waiting.setdefault(operand.index, (ForwardDeclaredValue(type), pos))
        elif operand.index < len(named):
            value = named[operand.index]
        else:
            self._no_such_result(name, operand.index, len(named), pos)
        if value.type is not type and value.type != type:
            self._wrong_type(name, pos, used=type, defined=value.type)
        if self.pending_entry is not None:
            self.pending_entry.uses.append((operand, value))
        return cast("SSAValue[AttributeT]", value)

    def resolve_operands(
        self, args: Sequence[UnresolvedOperand], input_types: Sequence[Attribute], error_pos: int
    ) -> Sequence[SSAValue]:
        if len(args) != len(input_types):
            operands, types = len(args), len(input_types)
            self.fail(
                error_pos, f"{operands} operand{'s' * (operands != 1)}, but {types} type{'s' * (types != 1)}"
            )
        return [
            self.resolve_operand(operand, type_) for operand, type_ in zip(args, input_types, strict=True)
        ]

    def define(self, name: str, values: tuple[SSAValue, ...], pos: int) -> None:
        if name in self.ssa_values:
            self.fail(pos, f"%{shortened(name)} is already defined", code="value-name")
        self.ssa_values[name] = values
        self.scope.append(name)
        for value in values:
            name_new_value(value, name)
        for index, (stand_in, use) in self.forward.pop(name, {}).items():
            if index >= len(values):
                self._no_such_result(name, index, len(values), use)
            if stand_in.type != values[index].type:
                earlier = Note("it is used here", self.source.position(use))
                self._wrong_type(name, pos, earlier, used=stand_in.type, defined=values[index].type)
            stand_in.replace_all_uses_with(values[index])
            self.replaced[stand_in] = name, use

    def _no_such_result(self, name: str, index: int, count: int, pos: int) -> NoReturn:
        message = f"%{shortened(name)} has no result #{index}; the last is #{count - 1}"
        self.fail(pos, message, code="value-name")

    def _wrong_type(self, name: str, pos: int, *notes: Note, used: Attribute, defined: Attribute) -> NoReturn:
        message = (
            f"%{shortened(name)} is used as {shortened(used, 300)}, but its type is {shortened(defined, 300)}"
        )
        if {type(used), type(defined)} == {IndexType, IntegerType}:
            cast_ = f"%n = arith.index_cast %{shortened(name)} : {defined} to {used}"
            notes = (*notes, hint(f"convert it first: {cast_}"))
        self.fail(pos, message, *notes, code="value-type")

    def _check_values(self) -> None:
        if not self.forward:
            return
        pos, name = min((pos, name) for name, uses in self.forward.items() for _, pos in uses.values())
        notes: Iterable[Note]
        if (earlier := self.text.rfind(f"%{name} =", 0, pos)) >= 0:
            notes = [Note("this definition ends with its region", self.source.position(earlier))]
        else:
            notes = suggestion(f"%{name}", self._names_before(pos))
        self.fail(pos, f"%{shortened(name)} is not defined", *notes, code="value-name")

    def _names_before(self, pos: int) -> list[str]:
        words = self.text[max(0, pos - 20000) : pos].replace("(", " ").replace(":", " =").split()
        return [word for word, after in pairwise(words) if word[0] == "%" and after == "="]

    # Regions and blocks

    def parse_region(self, arguments: Sequence[StockParser.Argument] | None = None) -> Region:
        if (region := self.parse_optional_region(arguments)) is None:
            self.expected("'{' to begin a region")
        return region

    def parse_optional_region(self, arguments: Sequence[StockParser.Argument] | None = None) -> Region | None:
        if self.token.text != "{":
            return None
        if self.region_depth == MAX_REGION_DEPTH:
            self.fail(self.pos, f"regions are nested more than {MAX_REGION_DEPTH} deep", code="input-limit")
        opening = self.advance()
        outer = self.scope, self.labels, self.pending_entry
        self.scope, self.labels, self.pending_entry = [], Labels(), None
        self.region_depth += 1
        blocks = []
        if arguments and self.token.kind is Kind.CARET_IDENT:
            self.fail(self.pos, "the first block of this region takes no label, as its arguments are named")
        if self.token.kind is not Kind.CARET_IDENT and (arguments is not None or self.token.text != "}"):
            blocks.append(
                self._fill(Block(arg_types=[each.type for each in arguments or ()]), arguments or ())
            )
        while self.token.kind is Kind.CARET_IDENT:
            blocks.append(self._labelled_block())
        if not self.accept("}"):
            self.expected("an op or '}'", Note("the region begins here", self.source.position(opening.start)))
        self._check_labels()
        for name in self.scope:
            del self.ssa_values[name]
        self.scope, self.labels, self.pending_entry = outer
        self.region_depth -= 1
        return Region(blocks)

    def _fill(self, block: Block, arguments: Sequence[StockParser.Argument]) -> Block:
        for value, argument in zip(block.args, arguments, strict=True):
            self.define(argument.name.text[1:], (value,), argument.name.start)
            if argument.location is not None:
                value.location = argument.location
        while True:
            pending_entry = None if self.caches is None else recall_statements(self, self.caches, block)
            kind = self.state.current_token.kind
            if kind is not PERCENT and kind is not BARE and kind is not STRING:
                return block
            self.pending_entry = pending_entry
            block.add_op(self.parse_operation())

    def _labelled_block(self) -> Block:
        label = self.advance()
        if label.text in self.labels.blocks and self.labels.undefined.pop(label.text, None) is None:
            self.fail(label.start, f"the block {shortened(label.text)} is already defined")
        block = self._block_named(label)
        arguments = self.listed(self.located_argument, ")") if self.accept("(") else []
        self.require(":")
        add_arguments(block, [argument.type for argument in arguments])
        return self._fill(block, arguments)

    def located_argument(self) -> StockParser.Argument:
        if self.token.kind is not PERCENT:
            self.expected("an argument such as %x")
        name = self.advance()
        self.require(":")
        return self.Argument(name, self.parse_type(), self.parse_optional_location())

    def _block_named(self, label: Token) -> Block:
        if (block := self.labels.blocks.get(label.text)) is None:
            block = self.labels.blocks[label.text] = Block()
            if not Block.is_default_block_name(label.text[1:]):
                name_new_value(block, label.text[1:])
            else:
                name_without_hint(block, label.text[1:])
        return block

    def parse_optional_successor(self) -> Block | None:
        if self.token.kind is not Kind.CARET_IDENT:
            return None
        label = self.advance()
        if label.text not in self.labels.blocks:
            self.labels.undefined[label.text] = label.start
        return self._block_named(label)

    def parse_successor(self) -> Block:
        if (block := self.parse_optional_successor()) is None:
            self.expected("a block such as ^bb1")
        return block

    def _check_labels(self) -> None:
        for label, pos in self.labels.undefined.items():
            self.fail(pos, f"the block {shortened(label)} is not defined in this region")


def _generic_hint(name: str) -> Note:
    return hint(f'write it in generic form: "{shortened(name)}"(%operands) : (types) -> (types)')
