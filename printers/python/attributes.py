"""Types, attributes and locations as Python expressions. Long ones are named once, at the top."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum
from inspect import Parameter
from typing import Any, cast

from xdsl.dialects import builtin as b
from xdsl.dialects.utils import BitEnumAttribute, EnumAttribute
from xdsl.ir import Attribute, BuiltinAttribute, ParametrizedAttribute, TypeAttribute, affine
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.facets import element_of, shape_of
from ptodialect.ir.records import Record
from ptodialect.ir.standard.attributes import VerbatimAttr, alias_of
from ptodialect.ir.standard.lookup import find_standard_attribute
from ptodialect.ir.tiles import TileBufType
from ptodialect.printers.python.layout import (
    Expression,
    around,
    bracketed,
    call,
    call_with,
    flat,
    listed,
    parenthesized,
    tupled,
)
from ptodialect.printers.python.numerals import element_literals, integer_literal, number_literal, quoted
from ptodialect.printers.python.variables import Variables
from ptodialect.python.builders.attributes import MAX_SPLAT_BYTES
from ptodialect.python.builders.namespace import CONSTANTS
from ptodialect.python.builders.records import named_classes, record_name, record_signature

# Naming whatever is longer keeps the text linear in the module, however often aliases repeat each other.
_LONGEST_INLINE = 72
_LONGEST_TYPE = len("ops.ptr(ops.bf16)")
_MOST_LISTED = 4096
_CONSTANT_NAMES = {attribute: f"ops.{name}" for name, attribute in CONSTANTS.items()}
_ABBREVIATIONS = {"tensor_view": "view", "partition_tensor_view": "window", "fun": "signature"}
_AFFINE_OPERATORS = {"+": "+", "*": "*", "floordiv": "//", "mod": "%"}


class UnprintableError(Exception):
    """Something that only a host can have put into the module."""


class AttributeSpeller:
    def __init__(self, variables: Variables) -> None:
        self.definitions: list[Expression] = []
        self._variables = variables
        self._names: dict[str, str] = {}
        # By id, as equal locations may differ in their alias. Each entry keeps its attribute alive.
        self._spelled: dict[int, tuple[Attribute, Expression, bool]] = {}

    def plain(self, attribute: Attribute) -> Expression:
        """For where builders convert plain values: a number, a string, a list, a dict, or an attribute."""
        return self._known(attribute)[0]

    def attribute(self, attribute: Attribute) -> Expression:
        """An expression whose value is the attribute itself."""
        expression, is_plain = self._known(attribute)
        return call("attr", expression) if is_plain else expression

    def types(self, types: Sequence[Attribute]) -> Expression:
        return listed(map(self.attribute, types))

    def entries(self, entries: Mapping[str, Attribute]) -> Expression:
        pairs = (around(f"{self.text(key)}: ", self.plain(value)) for key, value in entries.items())
        return bracketed("{", pairs, "}")

    def optional(self, attribute: Attribute) -> Expression | None:
        return None if isinstance(attribute, b.NoneAttr) else self.plain(attribute)

    def text(self, text: str | bytes) -> str:
        if len(literal := quoted(text)) <= _LONGEST_INLINE:
            return literal
        size = 20 if len(literal) > 1.2 * len(text) else 64
        pieces = [quoted(text[start : start + size]) for start in range(0, len(text), size)]
        return self._named("text" if isinstance(text, str) else "data", parenthesized(literal, pieces))

    def value(self, value: Any) -> Expression:
        """The plain value of a property or of a record's field."""
        if isinstance(value, Attribute):
            return self.attribute(value)
        if isinstance(value, Case):
            _check_ours(type(value), type(value).__name__)
            return f"ops.{type(value).__name__}.{value.name}"
        if isinstance(value, str | bytes):
            return self.text(value.value if isinstance(value, Enum) else value)
        if isinstance(value, tuple | list):
            return tupled([self.value(item) for item in value])
        if type(value) is int:
            return integer_literal(value)
        if value is None or isinstance(value, bool):
            return repr(value)
        raise UnprintableError(f"a {type(value).__name__} within an attribute")

    def keyword(self, value: Any) -> Expression:
        """The same after a keyword, which already says which enum a case belongs to."""
        spelled = self.value(value)
        return quoted(value.value) if isinstance(value, Case) else spelled

    def _named(self, stem: str, expression: Expression) -> str:
        if (name := self._names.get(flat(expression))) is None:
            name = self._names[flat(expression)] = self._variables.like(stem)
            self.definitions.append(around(f"{name} = ", expression))
        return name

    def _known(self, attribute: Attribute) -> tuple[Expression, bool]:
        if (known := self._spelled.get(id(attribute))) is None:
            literal = self._literal(attribute)
            expression, is_plain = literal or self._constructed(attribute), literal is not None
            is_compound_type = isinstance(attribute, TypeAttribute) and not (
                isinstance(expression, str) or len(expression.flat) <= _LONGEST_TYPE
            )
            if is_compound_type or alias_of(attribute) or len(flat(expression)) > _LONGEST_INLINE:
                definition = call("attr", expression) if is_plain else expression
                expression, is_plain = self._named(_stem(attribute), definition), False
            known = self._spelled[id(attribute)] = attribute, expression, is_plain
        return known[1:]

    def _literal(self, attribute: Any) -> Expression | None:
        match attribute:
            case CaseAttr():
                return self.value(attribute.data)
            case b.StringAttr() | b.BytesAttr():
                return self.text(attribute.data)
            case b.IntegerAttr() | b.FloatAttr() if attribute.type in (b.i1, b.i64, b.f64):
                return number_literal(attribute)
            case b.ArrayAttr():
                return listed([self.plain(item) for item in attribute.data])
            case b.DictionaryAttr():
                return self.entries(attribute.data)
        return None

    def _constructed(self, attribute: Any) -> Expression:
        if isinstance(attribute, Record):
            return self._record(attribute)
        if isinstance(attribute, b.LocationAttr):
            return self._location(attribute)
        expression = (self._type if isinstance(attribute, TypeAttribute) else self._builtin)(attribute)
        return expression or self._of_dialect(attribute)

    def _record(self, record: Any) -> Expression:
        cls: Any = type(record)
        _check_ours(cls, record_name(cls))
        if not record.FIELDS:
            return f"ops.{record_name(cls)}"
        parameters = record_signature(cls).parameters
        given = {name: getattr(record, name) for name in parameters}
        for name, parameter in parameters.items():
            if parameter.default is not Parameter.empty:
                with suppress(ValueError, VerifyException):
                    if cls(**(fewer := {key: given[key] for key in given if key != name})) == record:
                        given = fewer
        required = [
            name for name, p in parameters.items() if p.default is p.empty and p.kind < p.KEYWORD_ONLY
        ]
        args = [self.keyword(given.pop(name)) for name in required]
        return call_with(record_name(cls), args, {name: self.keyword(each) for name, each in given.items()})

    def _type(self, type: Any) -> Expression | None:
        match type:
            case b.IntegerType() if type not in _CONSTANT_NAMES:
                signed = {b.Signedness.SIGNED: "True", b.Signedness.UNSIGNED: "False"}
                return call("integer_type", str(type.bitwidth), signed=signed.get(type.signedness.data))
            case b.VectorType():
                flags = [bool(flag.value.data) for flag in type.scalable_dims]
                return call("vector", *self._shaped(type), scalable=self.value(flags) if any(flags) else None)
            case b.TensorType():
                return call("tensor", *self._shaped(type), encoding=self.optional(type.encoding))
            case b.UnrankedTensorType():
                return call("tensor", *self._shaped(type))
            case b.MemRefType() | b.UnrankedMemRefType():
                layout = self.optional(type.layout) if isinstance(type, b.MemRefType) else None
                return call(
                    "memref", *self._shaped(type), layout=layout, space=self.optional(type.memory_space)
                )
            case b.ComplexType():
                return call("complex_type", self.attribute(type.element_type))
            case b.TupleType():
                return call("tuple_type", *map(self.attribute, type.types))
            case b.FunctionType():
                return call("function_type", self.types(type.inputs.data), self.types(type.outputs.data))
        return _CONSTANT_NAMES.get(type) if isinstance(type, BuiltinAttribute) else None

    def _shaped(self, type: Any) -> tuple[Expression, Expression]:
        return self.value(shape_of(type)), self.attribute(type.element_type)

    def _builtin(self, attribute: Any) -> Expression | None:
        match attribute:
            case b.UnitAttr():
                return "ops.unit"
            case b.IntegerAttr() | b.FloatAttr():
                return call("attr", number_literal(attribute), type=self.attribute(attribute.type))
            case b.IntAttr():
                return call("raw_int", integer_literal(attribute.data))
            case b.SymbolRefAttr():
                path = (attribute.root_reference, *attribute.nested_references)
                return call("symbol", *(self.text(part.data) for part in path))
            case b.DenseArrayBase():
                values = self._elements(attribute.data.data, attribute.elt_type, may_splat=False)
                return call("dense_array", values, self.attribute(attribute.elt_type))
            case b.DenseIntOrFPElementsAttr():
                values = self._elements(attribute.data.data, attribute.get_element_type(), may_splat=True)
                return call("dense", values, self.attribute(attribute.type))
            case b.StridedLayoutAttr():
                offset = attribute.get_offset()
                strides = self.value(attribute.get_strides())
                return call("strided", strides, offset=None if offset == 0 else self.value(offset))
            case b.AffineMapAttr() | b.AffineSetAttr():
                return self._affine(attribute.data)
            case VerbatimAttr():
                return call("verbatim", self.text(attribute.text.data), type=self.optional(attribute.type))
        return None

    def _elements(self, data: bytes, element: Any, *, may_splat: bool) -> Expression:
        if not isinstance(element, b.IntegerType | b.IndexType | b.AnyFloat):
            raise UnprintableError(f"a dense constant of {element}")
        size = element.compile_time_size
        is_splat = (
            may_splat and 0 < len(data) <= MAX_SPLAT_BYTES and data == data[:size] * (len(data) // size)
        )
        shown = data[:size] if is_splat else data
        literals = element_literals(shown, element) if len(shown) <= _MOST_LISTED * size else None
        return self.text(data) if literals is None else literals[0] if is_splat else listed(literals)

    def _of_dialect(self, attribute: Any) -> Expression:
        is_type = isinstance(attribute, TypeAttribute)
        sort = "type" if is_type else "attr"
        if isinstance(attribute, b.UnregisteredAttr):
            name, body = attribute.attr_name.data, attribute.value.data
            if attribute.is_opaque.data:
                name, _, rest = name.partition(".")
                body = rest + body
            return call(f"foreign_{sort}", self.text(name), body=self.text(body) if body else None)
        parameters: list[Expression | None]
        if find_standard_attribute(attribute.name, is_type=is_type) is not type(attribute):
            raise UnprintableError(f"the {'type' if is_type else 'attribute'} {attribute.name}")
        if isinstance(attribute, ParametrizedAttribute):
            parameters = [self.optional(each) for each in attribute.parameters]
        elif isinstance(attribute, BitEnumAttribute):
            parameters = [self.value(flag) for flag in sorted(attribute.data)]
        else:
            assert isinstance(attribute, EnumAttribute)
            parameters = [self.value(attribute.data)]
        while parameters and parameters[-1] is None:
            parameters.pop()
        return call(f"dialect_{sort}", quoted(attribute.name), *(each or "None" for each in parameters))

    def _location(self, location: Any) -> Expression:
        alias = quoted(name[1:]) if (name := alias_of(location)) else None
        match location:
            case b.FileLineColLoc():
                place = self.text(location.filename.data), str(location.line.data), str(location.column.data)
                return call("file_loc", *place, alias=alias)
            case b.NameLoc():
                child = self.optional(location.location)
                return call("name_loc", self.text(location.desc.data), child=child, alias=alias)
            case b.CallSiteLoc():
                return call(
                    "callsite_loc", self.plain(location.callee), self.plain(location.caller), alias=alias
                )
            case b.FusedLoc():
                parts = [self.plain(part) for part in cast(Any, location.locations)]
                return call("fused_loc", *parts, metadata=self.optional(location.metadata), alias=alias)
        return call("unknown_loc", alias=alias)

    def _affine(self, whole: affine.AffineMap | affine.AffineSet) -> Expression:
        items: list[Expression]
        if isinstance(whole, affine.AffineMap):
            builder, items = "affine_map", [self._affine_term(result) for result in whole.results]
        else:
            builder = "affine_set"
            items = [
                tupled([self._affine_term(each.lhs), quoted(each.kind.value), self._affine_term(each.rhs)])
                for each in whole.constraints
            ]
        symbols = str(whole.num_symbols) if whole.num_symbols else None
        return call(builder, str(whole.num_dims), listed(items), symbols=symbols)

    def _affine_term(self, term: affine.AffineExpr, binding: int = 0) -> str:
        """`binding` is how tightly the operator beside the term binds: 1 for a sum, 2 for a product."""
        if isinstance(term, affine.AffineConstantExpr):
            return integer_literal(term.value)
        if isinstance(term, affine.AffineDimExpr | affine.AffineSymExpr):
            sort = "dim" if isinstance(term, affine.AffineDimExpr) else "symbol"
            return self._named(f"{sort[0]}{term.position}", call(f"affine_{sort}", str(term.position)))
        assert isinstance(term, affine.AffineBinaryOpExpr)
        if (symbol := _AFFINE_OPERATORS.get(term.kind.get_token())) is None:
            own, whole = 3, call("affine_ceildiv", self._affine_term(term.lhs), self._affine_term(term.rhs))
        else:
            own = 1 if symbol == "+" else 2
            sides = self._affine_term(term.lhs, own), f"{symbol} {self._affine_term(term.rhs, own + 1)}"
            whole = parenthesized(" ".join(sides), sides)
        if len(whole.flat) > _LONGEST_INLINE:
            return self._named("term", whole)
        return f"({whole.flat})" if own < binding else whole.flat


def _check_ours(cls: type, name: str) -> None:
    if named_classes().get(name) is not cls:
        raise UnprintableError(f"a {cls.__name__}, which is a host's class")


def _stem(attribute: Any) -> str:
    """Words for a variable: `vec_32x32_f32`, `view_2d_f16`, `ptr_f32`."""
    if isinstance(attribute, b.LocationAttr):
        return alias_of(attribute) or "loc"
    if isinstance(attribute, b.IntegerType):
        return f"{attribute}_type"
    name = attribute.attr_name.data if isinstance(attribute, b.UnregisteredAttr) else attribute.name
    name = name.removeprefix("pto.").removeprefix("builtin.")
    words = [attribute.space if isinstance(attribute, TileBufType) else _ABBREVIATIONS.get(name, name)]
    if not isinstance(attribute, TypeAttribute):
        return f"{words[0]}_attr"
    if shape := shape_of(attribute):
        words.append(f"{len(shape)}d" if None in shape else "x".join(map(str, shape)))
    if (element := element_of(attribute)) is not attribute:
        words.append(
            str(element) if isinstance(element, b.IntegerType) else element.name.removeprefix("pto.")
        )
    return "_".join(words if words[1:] else [*words, "type"])
