"""Write a module as MLIR text that ptoas reads, in the spelling that ptoas prints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.diagnostics import Error, error
from ptodialect.ir.op import Op
from ptodialect.ir.rules.query_cache import unchanging
from ptodialect.ir.standard.attributes import metadata_of
from ptodialect.ir.standard.lookup import DIALECTS, is_terminator, name_of
from ptodialect.ir.versions import Added, attributes_with_version, generic_properties, has_changes
from ptodialect.printers.mlir.attributes import AttributePrinter
from ptodialect.printers.mlir.names import Names
from ptodialect.standard.declaration import declaration_of

# Deeper blocks are indented no further, or the text would grow with the square of the nesting.
_DEEPEST_INDENT = 16


def to_mlir(module: Operation, generic: bool = False) -> str:
    """The text of a module. An op whose custom form would lose something is written in generic form."""
    if not isinstance(module, Operation):
        raise TypeError(f"to_mlir needs a module, not {type(module).__name__}")
    return printed(module, partial(MLIRPrinter, generic=generic))


@unchanging()
def printed(module: Operation, new_printer: Callable[[Operation], MLIRPrinter]) -> str:
    """The text that a printer gives the module, with its aliases and resources."""
    try:
        return _text_of(module, new_printer(module))
    except RecursionError:
        raise Error([error("input-limit", module, "this is nested too deeply to print")]) from None


def _text_of(module: Operation, printer: MLIRPrinter) -> str:
    printer.print_op(module)
    aliases = "".join(f"{alias} = {text}\n" for alias, text in printer.alias_definitions.items())
    printer.write("\n")
    body = printer.output.getvalue()
    metadata = f"\n{metadata_of(module)}\n" if metadata_of(module) else ""
    return (aliases + body if printer.needs_aliases_first else body + aliases) + metadata


class MLIRPrinter(AttributePrinter):
    """An xDSL printer for the ops under `root`. Ops use it through xDSL's public API."""

    def __init__(self, root: Operation, *, generic: bool = False) -> None:
        super().__init__(generic=generic)
        self.names = Names(root)
        self.default_dialect = "builtin"
        self.depth = 0

    def spelling(self, value: SSAValue) -> str:
        return self.names.values[id(value)]

    def print_ssa_value(self, value: SSAValue) -> str:
        self.write(text := self.names.values[id(value)])
        return text[1:]

    def print_operands(self, operands: Sequence[SSAValue]) -> None:
        self.write(f"({', '.join(map(self.spelling, operands))})")

    def print_block_name(self, block: Block) -> str:
        self.write(text := self.names.blocks.get(id(block), "^elsewhere"))
        return text[1:]

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        self.print_ssa_value(arg)
        if print_type:
            self.write(f": {self.text_of(arg.type)}")
            self.print_trailing_location(arg.location)

    def print_op(self, op: Operation) -> None:
        if op.results:
            self.write(f"{self.names.result_lists.get(id(op)) or self.spelling(op.results[0])} = ")
        name, declared = op.name, declaration_of(op.name)
        # Misplaced, a terminator's open list of operands would take the next op's result for its own.
        is_generic = self.print_generic_format or (
            op.next_op is not None and not op.results and is_terminator(op)
        )
        plan = None if is_generic or declared is None else declared.plan(op)
        if plan is None and (is_generic or not _prints_itself(op)):
            self.print_string_literal(name_of(op))
            self.print_op_with_default_format(op)
        else:
            outer, self.default_dialect = self.default_dialect, declared.default_dialect if declared else ""
            self.write(name.removeprefix(f"{outer}.") if name.count(".") == 1 else name)
            if plan is None:
                op.print(self)
            else:
                plan.print(self)
            self.default_dialect = outer
        self.print_trailing_location(op.location)

    def print_op_with_default_format(self, op: Operation) -> None:
        operands, properties, attributes = operands_of(op), op.properties, op.attributes
        if self.print_generic_format:
            attributes = dict(attributes_with_version(op))
        self.print_operands(operands)
        if op.successors:
            self.write("[")
            self.print_list(op.successors, self.print_block_name)
            self.write("]")
        if (declared := declaration_of(op.name)) is not None and declared.implied:
            properties = {
                name: value for name, value in properties.items() if value != declared.implied.get(name)
            }
        if isinstance(op, Op) and has_changes(type(op), Added):
            properties = dict(generic_properties(op))
        if op.name == "affine.if":
            # In MLIR 19 this op alone cannot hold properties.
            properties, attributes = {}, attributes | properties
        if properties:
            self.write(" <")
            self.print_attr_dict(properties)
            self.write(">")
        for index, region in enumerate(op.regions):
            self.write(", " if index else " (")
            self.print_region(region)
        self.write(")" if op.regions else "")
        self.print_op_attributes(
            attributes, reserved_attr_names=["op_name__"] * isinstance(op, UnregisteredOp)
        )
        self.write(" : ")
        self.print_function_type([operand.type for operand in operands], op.result_types)

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        self.write("{")
        for block in region.blocks:
            is_needed = bool(block.args or block.uses) if print_entry_block_args else False
            has_label = block.prev_block is not None or is_needed or (print_empty_block and block.is_empty)
            self.print_block(block, has_label, print_block_terminators)
        self.print_string("\n}")

    def print_block(
        self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True
    ) -> None:
        if print_block_args:
            self.print_string("\n")
            self.print_block_name(block)
            if block.args:
                self.write("(")
                self.print_list(block.args, self.print_block_argument)
                self.write(")")
            self.write(":")
        self.depth += 1
        with self.indented(int(self.depth <= _DEEPEST_INDENT)):
            for op in block.ops:
                if print_block_terminator or op.next_op is not None or not is_terminator(op):
                    self.print_string("\n")
                    self.print_op(op)
        self.depth -= 1


def _prints_itself(op: Operation) -> bool:
    if isinstance(op, Op):
        return op.has_custom_form()
    # xDSL's other standard ops print for a later MLIR, and some drop attributes.
    return op.name.partition(".")[0] not in DIALECTS and type(op).print is not Operation.print
