"""Reading and printing an op through its templates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError

from ptodialect._xdsl import rewind
from ptodialect.ir.declaration import SEGMENTS, Declaration
from ptodialect.ir.fields import Arity
from ptodialect.ir.legality import form_problem, undeclared_properties
from ptodialect.ir.syntax.pieces import Dictionary, Draft, Piece, Plan
from ptodialect.ir.syntax.template import compile_template

if TYPE_CHECKING:
    from ptodialect.ir.op import Op


class Syntax:
    def __init__(self, declaration: Declaration) -> None:
        self.declaration = declaration
        self.templates = declaration.cls.syntax.splitlines()
        self.forms = [compile_template(declaration, template) for template in self.templates]
        # A discardable attribute under one of these names would read back as something else.
        self._reserved = {name for field in declaration.properties for name in (field.name, field.spelled)}
        self._reserved |= {SEGMENTS} if declaration.segmented else set()

    def parse(self, parser: Parser, **rest: Any) -> Op:
        """Read an op, from after its name. `rest` goes to the `create` of its class."""
        start = parser.pos
        errors: list[ParseError] = []
        if not self.forms:
            parser.raise_error(f"{self.declaration.cls.name} is written only in the generic form")
        for form in self.forms:
            if errors:
                rewind(parser, start)
            draft = Draft(self.declaration, start)
            try:
                for piece in form:
                    piece.parse(parser, draft)
            except ParseError as error:
                errors.append(error)
            else:
                return self._finish(parser, draft, rest)
        # The form that got furthest is the one that the writer meant.
        raise max(errors, key=lambda error: error.span.start)

    def _finish(self, parser: Parser, draft: Draft, rest: dict[str, Any]) -> Op:
        declaration = self.declaration
        draft.resolve(parser)
        for result in declaration.results:
            if result.key not in draft.types and (result.arity is Arity.ONE or result.infer is not None):
                draft.infer(parser, result, 1)
        for field in declaration.regions:
            if field.key not in draft.regions:
                draft.regions[field.key] = [] if field.arity is Arity.VARIADIC else [Region()]
        return declaration.create(
            draft.values,
            draft.types,
            draft.properties,
            attributes=draft.attributes,
            successors=draft.successors,
            regions=[region for field in declaration.regions for region in draft.regions[field.key]],
            **rest,
        )

    def plan(self, op: Op) -> Plan | None:
        """How to print the op so that it reads back the same; None when only the generic form can."""
        if form_problem(op) or undeclared_properties(op) or not self._reserved.isdisjoint(op.attributes):
            return None
        return self.first_fit(op, Plan)

    def first_fit(self, op: Operation, kind: type[Plan]) -> Plan | None:
        """The first form that says everything about a well-formed op."""
        values = self.declaration.values(op)
        plans = (self._plan(form, kind(self.declaration, op, values)) for form in self.forms)
        return next(filter(None, plans), None)

    def _plan(self, form: Sequence[Piece], plan: Plan) -> Plan | None:
        declaration = self.declaration
        complete = (
            all(piece.add_to(plan) for piece in form)
            and all(field.key in plan.covered or not plan.values[field.key] for field in declaration.operands)
            and all(
                f.key in plan.typed or plan.implied(f) for f in (*declaration.operands, *declaration.results)
            )
            and (any(isinstance(piece, Dictionary) for piece in plan.pieces) or not plan.dictionary())
        )
        return plan if complete else None

    def print(self, printer: Printer, op: Op) -> None:
        if (plan := self.plan(op)) is None:
            # A stock printer has already written the name, unquoted; ours asks `has_custom_form` first.
            printer.print_op_with_default_format(op)
        else:
            plan.print(printer)
