"""Write a module as the Python that builds it."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnregisteredOp, i1
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from ptodialect._xdsl import exact_name
from ptodialect.analysis.kernels import BLOCK_PARAMETERS
from ptodialect.diagnostics import Error, error
from ptodialect.ir.op import Op
from ptodialect.ir.standard.lookup import is_terminator
from ptodialect.printers.python.attributes import AttributeSpeller, UnprintableError
from ptodialect.printers.python.constants import LeadingConstants, number_of, rows_of
from ptodialect.printers.python.forms import Part, Spelling, is_located
from ptodialect.printers.python.generic_form import spell_generic
from ptodialect.printers.python.layout import (
    INDENT,
    WIDTH,
    Expression,
    Statement,
    With,
    around,
    call,
    flat,
    rendered,
    unpacking,
)
from ptodialect.printers.python.numerals import number_literal, quoted
from ptodialect.printers.python.pto_forms import spell_pto
from ptodialect.printers.python.standard_forms import spell_standard, stated_type
from ptodialect.printers.python.temporaries import temporaries
from ptodialect.printers.python.variables import Variables
from ptodialect.python.builders.names import known_op

# Python compiles at most 20 nested blocks. Deeper regions are filled in further down, from the left margin.
_MAX_NESTING = 16
# More values than this would not fit on a line, and trying each takes time.
_MOST_PENDING = 16

Held = list[tuple[str, Sequence[SSAValue]]]
"""The variables that a region has taken, each with the values that it stands for."""


def to_python(module: ModuleOp) -> str:
    """Python that builds this module, and binds it to the global name `module`."""
    if not isinstance(module, ModuleOp):
        raise TypeError(f"to_python needs a module, not {type(module).__name__}")
    try:
        return _Writer(module).text()
    except RecursionError:
        raise Error([error("input-limit", module, "this is nested too deeply to print")]) from None


def _names_under(root: Operation) -> Iterator[str | None]:
    waiting = [root]
    while waiting:
        op = waiting.pop()
        yield from map(exact_name, op.results)
        for block in (block for region in op.regions for block in region.blocks):
            yield from map(exact_name, (block, *block.args))
            waiting += block.ops


class _Attempt(NamedTuple):
    """How one spelling of an op has used its operands."""

    folded: list[SSAValue]
    by_name: set[SSAValue]
    as_numbers: set[SSAValue]


class _Writer:
    def __init__(self, root: ModuleOp) -> None:
        self._root = root
        self._variables = Variables(_names_under(root))
        self.speller = AttributeSpeller(self._variables)
        self._spellings: dict[SSAValue | Block, str] = {}
        self._stand_ins: dict[SSAValue, str] = {}
        self._uses_written: Counter[SSAValue] = Counter()
        self._uses_as_numbers: Counter[SSAValue] = Counter()
        self._functions: dict[tuple[Block | None, str], tuple[str, Operation]] = {}
        self._postponed: deque[tuple[str, Part, LeadingConstants]] = deque()
        self._temporaries = temporaries(root)
        # The last ops of the block, in order, whose results may yet be folded into the next.
        self._pending: dict[SSAValue, Spelling] = {}
        self._attempt = _Attempt([], set(), set())
        self._constants = LeadingConstants(Block())
        # The block of statements that is being written, and what its region has taken.
        self._out: list[Statement] = []
        self._held: Held = []
        self._depth = 0

    def text(self) -> str:
        self._write_op(self._root)
        while self._postponed:
            handle, part, self._constants = self._postponed.popleft()
            self._out += ["", With(handle + part.path, self._body(handle, part))]
        for value in self._stand_ins:
            user = next(iter(value.uses)).operation
            raise Error([error("python-output", user, "this op uses a value from outside the module")])
        sections = (["from ptodialect import ops"], self.speller.definitions, self._out)
        return "\n\n".join("\n".join(rendered(section)) for section in sections if section) + "\n"

    # What the spelling of an op asks for

    def use(self, value: SSAValue, binding: int = 0) -> str:
        if (folded := self._pending.get(value)) is not None:
            self._attempt.folded.append(value)
            return flat(folded.expression) if folded.binding >= binding else f"({flat(folded.expression)})"
        self._attempt.by_name.add(value)
        if (spelling := self._spellings.get(value) or self._stand_ins.get(value)) is None:
            spelling = self._stand_ins[value] = self._variables.like(f"later_{exact_name(value) or ''}")
            self._out.append(around(f"{spelling} = ", call("forward", self.speller.attribute(value.type))))
        return spelling

    def number(self, value: SSAValue) -> bool | float | None:
        if (number := self._constants.numbers.get(value)) is None:
            return None
        return bool(number.value.data) if number.type == i1 else number.value.data

    def use_number(self, value: SSAValue, binding: int = 0) -> str:
        if (number := self._constants.numbers.get(value)) is None:
            return self.use(value, binding)
        self._attempt.as_numbers.add(value)
        return number_literal(number)

    def is_folded(self, value: SSAValue) -> bool:
        return value in self._pending

    def label(self, block: Block) -> str:
        if block not in self._spellings:
            raise UnprintableError("a branch into another region")
        return self._spellings[block]

    def function_named(self, name: str, caller: Operation) -> tuple[str, Operation] | None:
        around_it = caller.parent_op()
        while around_it is not None and around_it.name != "func.func":
            around_it = around_it.parent_op()
        return None if around_it is None else self._functions.get((around_it.parent, name))

    @property
    def has_stand_ins(self) -> bool:
        return bool(self._stand_ins)

    def is_built(self, value: SSAValue) -> bool:
        return value in self._spellings or value in self._pending

    # Ops

    def _write_ops(self, ops: Iterable[Operation]) -> None:
        for type, run in groupby(ops, self._type_in_a_run):
            if type is None:
                for op in run:
                    self._write_op(op)
            else:
                self._write_constants(type, list(run))
        self._flush()

    def _type_in_a_run(self, op: Operation) -> Attribute | None:
        """The type of a constant that may share a statement with its neighbours."""
        number = number_of(op)
        is_folded = (
            number is not None
            and op.results[0] in self._temporaries
            and op.results[0] not in self._constants.values
        )
        return None if number is None or is_folded else number.type

    def _write_constants(self, type: Attribute, ops: Sequence[Operation]) -> None:
        self._flush()
        stated = stated_type(self, type)
        for row in rows_of(ops, self._room - len(flat(call("constants", type=stated)))):
            if len(row) == 1:
                self._bind(next(iter(row)), call("constant", *row.values(), type=stated))
            else:
                self._bind_each(list(row), call("constants", *row.values(), type=stated))

    @property
    def _room(self) -> int:
        return WIDTH - len(INDENT) * self._depth

    def _flush(self, last: SSAValue | None = None) -> None:
        """Give the pending values variables after all: all of them, or those up to `last`."""
        for value in list(self._pending):
            self._bind(value, self._pending.pop(value).expression)
            if value is last:
                break

    def _spell(self, op: Operation) -> Spelling:
        self._attempt = _Attempt([], set(), set())
        try:
            if not isinstance(op, UnregisteredOp) and type(op) is not known_op(op.name):
                raise UnprintableError(f"the op {op.name}, whose class is a host's")
            spelling = spell_pto(self, op) if isinstance(op, Op) else spell_standard(self, op)
            return spelling or spell_generic(self, op, is_root=op is self._root)
        except UnprintableError as fault:
            raise Error([error("python-output", op, f"Python has no spelling for {fault}")]) from None

    def _spell_folding(self, op: Operation) -> Spelling:
        """Fold in the last pending values, if Python would build them in order and the line has room."""
        target = sum(max(len(exact_name(result) or ""), len("v999")) + len("_ = ") for result in op.results)
        while True:
            spelling, folded = self._spell(op), self._attempt.folded
            room = self._room - (len("with  as branch_2:") if op.regions else target)
            last = list(islice(reversed(self._pending), len(folded)))[::-1]
            if not folded or (folded == last and len(flat(spelling.expression)) <= room):
                break
            self._flush(next(value for value in self._pending if value in folded))
        for value in folded:
            del self._pending[value]
        self._uses_written.update(op.operands)
        for value in (*spelling.built_first, *op.operands):
            if value in self._attempt.as_numbers:
                self._constants.record_use(value)
        self._uses_as_numbers.update(v for v in op.operands if v not in self._attempt.by_name)
        return spelling

    def _write_op(self, op: Operation) -> None:
        spelling = self._spell_folding(op)
        gives_one = len(op.results) == 1 and not spelling.gives_tuple
        if gives_one and op.results[0] in self._temporaries and op.results[0] not in self._stand_ins:
            self._pending[op.results[0]] = spelling
            if len(self._pending) > _MOST_PENDING:
                self._flush(next(iter(self._pending)))
            return
        self._flush()
        if spelling.handle is not None:
            self._write_scope(op, spelling, spelling.handle)
        elif gives_one:
            self._bind(op.results[0], spelling.expression)
        elif op.results:
            self._bind_all(op.results, spelling.expression, is_needed=True)
        else:
            self._out.append(spelling.expression)

    def _write_scope(self, op: Operation, spelling: Spelling, stem: str) -> None:
        parts, is_postponed = list(spelling.parts), self._depth >= _MAX_NESTING
        is_module = op is self._root and not spelling.is_generic
        is_function = op.name == "func.func" and not spelling.is_generic
        has_args = any(part.region.blocks[0].args for part in parts)
        opens_itself = bool(parts) and not parts[0].path and not is_postponed
        needs_handle = (
            op.results or has_args or parts[1:] or not opens_itself or is_function or op is self._root
        )
        handle = "module" if is_module else self._variables.like(stem) if needs_handle else ""
        if is_function and isinstance(name := op.properties["sym_name"], StringAttr):
            self._functions[op.parent, name.data] = handle, op
        if isinstance(op.parent_op(), ModuleOp) and self._out:
            self._out.append("")
        if opens_itself:
            manager = around("", spelling.expression, f" as {handle}" if handle else "")
            self._out.append(With(manager, self._body(handle, parts.pop(0))))
        else:
            self._out.append(around(f"{handle} = ", spelling.expression))
        if is_postponed:
            self._postponed += ((handle, part, self._constants) for part in parts)
        else:
            self._out += [With(handle + part.path, self._body(handle, part)) for part in parts]
        self._bind_all(op.results, f"{handle}.results")
        if op is self._root and not is_module:
            self._out.append(f"module = {handle}.op")
        if not (is_postponed or is_function):
            self._variables.release(handle)

    # Regions

    def _body(self, handle: str, part: Part) -> list[Statement]:
        outer, self._out, self._held = (self._out, self._held), [], []
        self._depth += 1
        entry, *others = part.region.blocks
        outer_constants, owner = self._constants, part.region.parent
        if is_isolated := owner is not None and owner.has_trait(IsolatedFromAbove):
            self._constants = LeadingConstants(entry)
        if part.is_loop:
            if _is_wanted(entry.args[0]):
                self._bind(entry.args[0], f"{handle}.induction_var")
            self._bind_all(entry.args[1:], f"{handle}.carried_args")
        else:
            self._bind_all(entry.args, f"{handle}{part.path}.args")
        self._declare_blocks(part.region)
        ops = list(entry.ops)
        if not others and _is_implied(entry.last_op, part.terminator):
            ops.pop()
        start, leading = len(self._out), self._constants.ops if is_isolated else []
        self._write_ops(leading)
        end = len(self._out)
        self._write_ops(ops[len(leading) :])
        for block in others:
            self._write_block(block)
        implied = self._constants.values if is_isolated and self._constants.are_implied else ()
        if implied and all(self._uses_as_numbers[value] == value.uses.get_length() for value in implied):
            del self._out[start:end]
        self._constants = outer_constants
        for variable, values in self._held:
            # Only a postponed region, or IR that breaks dominance, uses a value after this point.
            if all(self._uses_written[value] == value.uses.get_length() for value in values):
                self._variables.release(variable)
        for block in part.region.blocks:
            self._spellings.pop(block, None)
        self._depth -= 1
        body, (self._out, self._held) = self._out, outer
        return body

    def _declare_blocks(self, region: Region) -> None:
        entry, *others = region.blocks
        # A first block without a name prints as ^bb0 anyway.
        if entry.uses or exact_name(entry) not in (None, "bb0"):
            self._bind(entry, call("current_block"))
        for block in others:
            self._bind(block, call("block", *map(self.speller.attribute, block.arg_types)))

    def _write_block(self, block: Block) -> None:
        outer, self._out = self._out, []
        self._depth += 1
        self._bind_all(block.args, f"{self._spellings[block]}.args")
        self._write_ops(block.ops)
        self._depth -= 1
        outer.append(With(self._spellings[block], self._out))
        self._out = outer

    # Variables

    def _variable_for(self, named: SSAValue | Block) -> tuple[str, str]:
        """A variable, and the calls that must follow for the name and the location to survive."""
        name = exact_name(named)
        if isinstance(named, SSAValue) and name is None and not _is_wanted(named):
            return "_", ""
        variable, calls = self._variables.natural(name), ""
        if variable is None:
            variable, calls = self._variables.like(name or ""), f".named({quoted(name or '')})"
        elif named.name_hint in BLOCK_PARAMETERS:
            # This name has a meaning, and running the file would not take it from the variable.
            calls = f".named({quoted(name or '')})"
        if isinstance(named, BlockArgument) and is_located(named.location):
            calls += f".located({flat(self.speller.attribute(named.location))})"
        self._spellings[named] = variable
        self._held.append((variable, [named] if isinstance(named, SSAValue) else []))
        return variable, calls

    def _bind(self, named: SSAValue | Block, source: Expression) -> None:
        variable, calls = self._variable_for(named)
        # Only a call or a path can be followed by a method.
        is_chained = (source if isinstance(source, str) else source.head)[0] not in "(-"
        self._out.append(around(f"{variable} = ", source, calls if is_chained else ""))
        if calls and not is_chained:
            self._out.append(variable + calls)
        if isinstance(named, SSAValue):
            self._resolve([named])

    def _bind_all(self, values: Sequence[SSAValue], source: Expression, *, is_needed: bool = False) -> None:
        if not any(map(_is_wanted, values)):
            self._out += [source] * is_needed
            return
        names = {exact_name(value) for value in values}
        is_group = len(values) > 1 and len(names) == 1 and None not in names
        if (
            is_group
            and not isinstance(values[0], BlockArgument)
            and (group := self._variables.natural(*names))
        ):
            self._spellings.update((value, f"{group}[{index}]") for index, value in enumerate(values))
            self._held.append((group, values))
            self._out.append(around(f"{group} = ", source))
            self._resolve(values)
        else:
            self._bind_each(values, source)

    def _bind_each(self, values: Sequence[SSAValue], source: Expression) -> None:
        bound = [self._variable_for(value) for value in values]
        self._out.append(unpacking([variable for variable, _ in bound], source))
        self._out += [variable + calls for variable, calls in bound if calls]
        self._resolve(values)

    def _resolve(self, values: Sequence[SSAValue]) -> None:
        for value in values:
            if (stand_in := self._stand_ins.pop(value, None)) is not None:
                self._out.append(call("resolve", stand_in, self._spellings[value]))
                self._variables.release(stand_in)


def _is_wanted(value: SSAValue) -> bool:
    has_location = isinstance(value, BlockArgument) and is_located(value.location)
    return bool(value.uses) or exact_name(value) is not None or has_location


def _is_implied(op: Operation | None, terminator: str | None) -> bool:
    """Whether leaving the block would add this very op."""
    if op is None or op.name != terminator or is_terminator(op.prev_op) or is_located(op.location):
        return False
    return not (op.operands or op.results or op.properties or op.attributes or op.regions or op.successors)
