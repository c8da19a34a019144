"""The `scf` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import FunctionType, IndexType, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.diagnostics import note
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Arity, RegionField, gives, operand, prop, region, variadic
from ptodialect.ir.kinds import I1, INDEX
from ptodialect.ir.properties import I64_ARRAY, next_is
from ptodialect.ir.standard.attributes import alias_of
from ptodialect.ir.standard.lookup import is_terminator, name_of
from ptodialect.ir.syntax.pieces import Body, Draft, Piece, Plan
from ptodialect.standard.builtin import Terminator
from ptodialect.standard.checks import Wrong, must_be, same_types
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import INTEGER, index_list
from ptodialect.standard.pieces import FunctionalType, MaybeNone, int64


def _is_unlocated(item: Any) -> bool:
    return isinstance(item.location, UnknownLoc) and not alias_of(item.location)


class _Block(Body):
    """One block, without a label. Its arguments have the types of the operands that it `takes`.

    The terminator `end` is added where it is left out, and an `scf.yield` that says nothing is not printed.
    """

    def __init__(self, field: RegionField, *takes: str, end: type[Operation] | None = scf.YieldOp) -> None:
        super().__init__(field)
        self.takes, self.end = takes, end

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.resolve(parser)
        types = [type for key in self.takes for type in draft.types[key]]
        if len(types) != len(draft.arguments):
            parser.raise_error("it needs one lower bound for each of its counters", draft.start)
        arguments = [name.resolve(type) for name, type in zip(draft.arguments, types, strict=True)]
        body = parser.parse_region(arguments or None)
        draft.regions[self.field.key] = [body]
        if (block := body.last_block) is None:
            body.add_block(block := Block())
        # Unlike MLIR's check of a block's end, this does not take an unknown op for a terminator.
        if self.end is not None and not is_terminator(block.last_op):
            block.add_op(self.end.create())

    def wanted(self, plan: Plan) -> bool:
        return bool(self.region(plan).blocks)

    def fits(self, plan: Plan) -> bool:
        block = self.region(plan).block
        return not block.uses and all(map(_is_unlocated, block.args))

    def print(self, printer: Printer, plan: Plan) -> None:
        last: Any = self.region(plan).block.last_op
        parts = last.operands, last.results, last.attributes, last.properties, last.regions, last.successors
        is_implied = isinstance(last, scf.YieldOp) and not any(parts) and _is_unlocated(last)
        printer.print_region(self.region(plan), False, False, not is_implied or is_terminator(last.prev_op))


class _Counters(Piece):
    """The names of the body's first arguments, one for each lower bound."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.arguments = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, lambda: parser.parse_argument(expect_type=False)
        )

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_list(
            plan.op.regions[0].block.args[: len(plan.values["lower"])], printer.print_ssa_value
        )


class _Carried(Piece):
    """`%argument = %initial, ...`, for the body's last arguments."""

    keys = ("initial",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        def assignment() -> Any:
            draft.arguments.append(parser.parse_argument(expect_type=False))
            parser.parse_punctuation("=")
            return parser.parse_unresolved_operand()

        if not next_is(parser, ")"):
            draft.operands["initial"] = parser.parse_comma_separated_list(parser.Delimiter.NONE, assignment)

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return True

    def wanted(self, plan: Plan) -> bool:
        return bool(plan.values["initial"])

    def print(self, printer: Printer, plan: Plan) -> None:
        initial = plan.values["initial"]
        for index, argument in enumerate(plan.op.regions[0].block.args[-len(initial) :]):
            printer.print_string(", " if index else "")
            printer.print_ssa_value(argument)
            printer.print_string(" = ")
            printer.print_ssa_value(initial[index])


class _Results(Piece):
    """What follows an arrow: one type, or a list in parentheses."""

    typed = ("results",)

    def __init__(self, *, prints_one_bare: bool = False) -> None:
        self.prints_one_bare = prints_one_bare

    def parse(self, parser: Parser, draft: Draft) -> None:
        types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
        draft.types["results"] = [parser.parse_type()] if types is None else types

    def wanted(self, plan: Plan) -> bool:
        return bool(plan.op.results)

    def print(self, printer: Printer, plan: Plan) -> None:
        types = plan.op.result_types
        is_bare = self.prints_one_bare and len(types) == 1 and not isinstance(types[0], FunctionType)
        with printer.delimited(*("", "") if is_bare else "()"):
            printer.print_list(types, printer.print_attribute)


class _CounterType(Piece):
    """` : i32`, unless the type is `index`."""

    typed = ("lower",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.types["lower"] = [
            parser.parse_type() if parser.parse_optional_punctuation(":") else IndexType()
        ]

    def print(self, printer: Printer, plan: Plan) -> None:
        if not isinstance(type := plan.op.operands[0].type, IndexType):
            printer.print_string(" : ")
            printer.print_attribute(type)


def _check_yield(last: Operation, what: str, wanted: Sequence[Attribute]) -> None:
    values = last.operands[last.name == "scf.condition" :]
    same_types(values, wanted, f"{what} yields {{}}, but it must yield {{}}", (last, "it ends here"))


def _check_block(
    body: Region, what: str, takes: Sequence[Attribute], yields: Sequence[Attribute], end: str = "scf.yield"
) -> None:
    """A region that must be one block, with these arguments and this terminator."""
    must_be(len(body.blocks) == 1, what, "one block", f"made of {len(body.blocks)}")
    same_types(body.block.args, takes, f"{what} takes {{}}, but it must take {{}}")
    if (last := body.block.last_op) is None:
        raise Wrong(f"{what} must end with {end}, but it is empty")
    if last.name != end:
        raise Wrong(
            f"{what} must end with {end}, but it ends with {name_of(last)}", note(last, "it ends here")
        )
    _check_yield(last, what, yields)


def _regions() -> Any:
    field = region()
    field.arity = Arity.VARIADIC
    return field


class For(StandardOp, ops="for"):
    syntax = "$counter = %lower to %upper step %step[? iter_args($carried) -> $results?]$type $body{attrs}"
    results = variadic(gives())
    lower = operand(INTEGER)
    upper = operand(infer=lower)
    step = operand(infer=lower)
    initial = variadic(operand(infer=results))
    body = region()
    directives = {
        "counter": _Counters(),
        "carried": _Carried(),
        "results": _Results(),
        "type": _CounterType(),
        "body": _Block(body, "lower", "initial"),
    }

    def check(self) -> None:
        _check_block(self.body, "its body", self.op.operand_types[2:], self.op.result_types)


class If(StandardOp, ops="if"):
    syntax = "%condition[? -> $results?] $then[? else $otherwise?]{attrs}"
    condition = operand(I1)
    results = variadic(gives())
    then = region()
    otherwise = region(single_block=False)
    directives = {"results": _Results(), "then": _Block(then), "otherwise": _Block(otherwise)}

    def check(self) -> None:
        _check_block(self.then, "its then region", (), self.op.result_types)
        if self.otherwise.blocks:
            _check_block(self.otherwise, "its else region", (), self.op.result_types)
        elif self.results:
            raise Wrong("it has results, so it needs an else region")


class While(StandardOp, ops="while"):
    syntax = "[? ($carried)?] : $type $before do ^after[? attributes{attrs}?]"
    initial = variadic(operand())
    results = variadic(gives())
    before = region()
    after = region()
    directives = {
        "carried": _Carried(),
        "type": FunctionalType("initial", "results"),
        "before": _Block(before, "initial", end=None),
    }

    def check(self) -> None:
        inputs, outputs = self.op.operand_types, self.op.result_types
        _check_block(self.before, "its first region", inputs, outputs, "scf.condition")
        _check_block(self.after, "its do region", outputs, inputs)


class ExecuteRegion(StandardOp, ops="execute_region"):
    syntax = "[? -> $results?] ^body{attrs}"
    directives = {"results": _Results(prints_one_bare=True)}
    results = variadic(gives())
    body = region(single_block=False)

    def check(self) -> None:
        if (entry := self.body.first_block) is None or entry.args:
            raise Wrong("its region must begin with a block that has no arguments")
        for block in self.body.blocks:
            if block.last_op is not None and block.last_op.name == "scf.yield":
                _check_yield(block.last_op, "its region", self.op.result_types)


class _Cases(Piece):
    """Each `case 1 {...}` on a line of its own, and the word `default`."""

    keys = ("cases",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.resolve(parser)
        cases, draft.regions["arms"] = [], []
        while parser.parse_optional_keyword("case"):
            cases.append(int64(parser))
            draft.regions["arms"].append(parser.parse_region())
        parser.parse_keyword("default")
        draft.set_property(parser, "cases", I64_ARRAY.encode(cases))

    def print(self, printer: Printer, plan: Plan) -> None:
        for case, arm in zip(I64_ARRAY.decode(plan.op.properties["cases"]), plan.op.regions[1:], strict=True):
            printer.print_string(f"\ncase {case} ")
            printer.print_region(arm)
        printer.print_string("\ndefault")


class IndexSwitch(StandardOp, ops="index_switch"):
    syntax = "%selector{attrs}[? -> !results?]$cases $default"
    selector = operand(INDEX)
    results = variadic(gives())
    cases = prop(I64_ARRAY)
    default = region()
    arms = _regions()
    directives = {"cases": _Cases(), "default": _Block(default)}

    def check(self) -> None:
        if len(self.arms) != len(self.cases):
            raise Wrong("it needs a region for its default, and one for each case")
        if len(set(self.cases)) != len(self.cases):
            raise Wrong("two of its cases have the same value")
        _check_block(self.default, "its default", (), self.op.result_types)
        for case, arm in zip(self.cases, self.arms, strict=True):
            _check_block(arm, f"case {case}", (), self.op.result_types)


class Parallel(StandardOp, ops="parallel"):
    syntax = (
        " ($counters) = (%lower) to (%upper) step (%step)[? init ($initial)?][? -> $results?] $body{attrs}"
    )
    results = variadic(gives())
    lower = index_list()
    upper = variadic(operand(infer=lower))
    step = variadic(operand(infer=lower))
    initial = variadic(operand(infer=results))
    body = region()
    directives = {
        "counters": _Counters(),
        "initial": MaybeNone("initial"),
        "results": _Results(),
        "body": _Block(body, "lower", end=scf.ReduceOp),
    }

    def check(self) -> None:
        if not self.lower:
            raise Wrong("it needs at least one counter")
        for step in map(literal_integer, self.step):
            must_be(step is None or step > 0, "a constant step", "positive", step)
        _check_block(
            self.body, "its body", [IndexType()] * len(self.lower), self.op.result_types, "scf.reduce"
        )


class _Reductions(Piece):
    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.resolve(parser)
        draft.regions["reductions"] = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, parser.parse_region
        )

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_list(plan.op.regions, printer.print_region)


class Reduce(StandardOp, ops="reduce"):
    syntax = "[?(%values : !values) $reductions{attrs}?]"
    directives = {"reductions": _Reductions()}
    parents = ("scf.parallel",)
    values = variadic(operand())
    reductions = _regions()

    def check(self) -> None:
        if len(self.reductions) != len(self.values):
            raise Wrong("it needs one region for each operand")
        for type, body in zip(self.op.operand_types, self.reductions, strict=True):
            _check_block(body, "a reduction", [type, type], [type], "scf.reduce.return")


class ReduceReturn(StandardOp, ops="reduce.return"):
    syntax = "%value{attrs} : !value"
    parents = ("scf.reduce",)
    value = operand()


class Yield(Terminator, ops="yield"):
    parents = ("scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region")


class Condition(StandardOp, ops="condition"):
    syntax = "(%condition){attrs}[? %values : !values?]"
    parents = ("scf.while",)
    condition = operand(I1)
    values = variadic(operand())
