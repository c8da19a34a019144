"""Checking and converting the arguments of a call, by the builder's own signature and annotations."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from inspect import Parameter, Signature, signature
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Operation, TypeAttribute
from xdsl.utils.exceptions import PyRDLAttrDefinitionError, VerifyException

from ptodialect.diagnostics import Error, closest
from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.wording import both, counted, either
from ptodialect.python.builders.caller import (
    CallTypeError,
    CallValueError,
    KindError,
    refusal,
    shown,
    wrong_kind,
    wrong_value,
)

P = ParamSpec("P")
T = TypeVar("T")

NO_MATCH: Any = object()


class Form(NamedTuple):
    """What one annotation takes."""

    labels: tuple[str, ...]
    convert: Callable[[Any], Any]
    """Gives the argument as the builder wants it, or NO_MATCH."""
    has_choices: bool = False


def _boolean(given: object) -> Any:
    # A comparison of NumPy's numbers gives its own bool. Without NumPy loaded there is none.
    numpy_bool = getattr(sys.modules.get("numpy"), "bool_", bool)
    return bool(given) if isinstance(given, bool | numpy_bool) else NO_MATCH


def _integer(given: object) -> Any:
    return int(given) if isinstance(given, numbers.Integral) and not isinstance(given, bool) else NO_MATCH


def _int64(given: object) -> Any:
    number = _integer(given)
    return number if number is not NO_MATCH and -(2**63) <= number < 2**63 else NO_MATCH


def _number(given: object) -> Any:
    if isinstance(given, numbers.Integral):
        return _integer(given)
    return float(given) if isinstance(given, numbers.Real) else NO_MATCH


def _instances(label: str, classes: Any) -> Form:
    return Form((label,), lambda given: given if isinstance(given, classes) else NO_MATCH)


def _cases(enum: type[Case]) -> Form:
    """A member, or its value, or its name in any case."""
    by_word = {case.name.lower(): case for case in enum} | {case.value.lower(): case for case in enum}
    by_word |= {case.value: case for case in enum}

    def convert(given: object) -> Any:
        given = given.data if isinstance(given, CaseAttr) else given
        if isinstance(given, Case) or not isinstance(given, str):
            return given if isinstance(given, enum) else NO_MATCH
        return by_word.get(given, by_word.get(given.lower(), NO_MATCH))

    return Form((f"an ops.{enum.__name__} ({either(repr(case.value) for case in enum)})",), convert, True)


def _sequences(item: Form) -> Form:
    def convert(given: object) -> Any:
        if not isinstance(given, list | tuple):
            return NO_MATCH
        items = tuple(map(item.convert, given))
        return NO_MATCH if any(each is NO_MATCH for each in items) else items

    return Form((f"a list, each item {either(item.labels)}",), convert)


def _mappings(item: Form) -> Form:
    def convert(given: object) -> Any:
        if not isinstance(given, Mapping) or not all(isinstance(key, str) and key for key in given):
            return NO_MATCH
        items = {key: item.convert(value) for key, value in given.items()}
        return NO_MATCH if any(each is NO_MATCH for each in items.values()) else items

    return Form((f"a dict from names to {either(item.labels)}",), convert)


def any_of(options: Sequence[Any]) -> Form:
    if all(location in options for location in get_args(LocationAttr)):
        options = [*(option for option in options if option not in get_args(LocationAttr)), _LOCATION]
    # Beside an enum, `str` only stands for its cases.
    has_enum = any(isinstance(option, type) and issubclass(option, Case) for option in options)
    forms = [form_of(option) for option in options if not (has_enum and option is str)]
    converters = [form.convert for form in forms]

    def convert(given: object) -> Any:
        for converter in converters:
            if (converted := converter(given)) is not NO_MATCH:
                return converted
        return NO_MATCH

    labels = tuple(label for form in forms for label in form.labels)
    return Form(labels, convert, any(form.has_choices for form in forms))


_LOCATION = _instances("a location", LocationAttr)
_FORMS: dict[Any, Form] = {
    Any: Form(("anything",), lambda given: given),
    NoneType: _instances("None", NoneType),
    bool: Form(("True or False",), _boolean),
    int: Form(("a 64-bit integer",), _int64),
    numbers.Integral: Form(("an integer",), _integer),
    float: Form(("a number",), _number),
    str: Form(("a string",), lambda given: str(given) if isinstance(given, str) else NO_MATCH),
    bytes: _instances("bytes", bytes),
    Operation: _instances("an xDSL op", Operation),
    Attribute: _instances("an attribute", Attribute),
    TypeAttribute: _instances("a type", TypeAttribute),
}


def form_of(annotation: Any) -> Form:
    if isinstance(annotation, Form):
        return annotation
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any_of(parts)
    if origin in (Sequence, tuple):
        return _sequences(form_of(parts[0]))
    if origin is Mapping:
        return _mappings(form_of(parts[1]))
    if origin is Literal:
        return Form(
            tuple(map(repr, parts)),
            lambda given: given if isinstance(given, str) and given in parts else NO_MATCH,
            True,
        )
    cls = origin or annotation
    if cls in _FORMS:
        return _FORMS[cls]
    if issubclass(cls, Case):
        return _cases(cls)
    if hasattr(cls, "FORM"):
        form: Form = cls.FORM
        return form
    return _instances(getattr(cls, "LABEL", None) or f"a {getattr(cls, 'name', cls.__name__)}", cls)


class Parameters:
    """The parameters of one builder. Their annotations are only looked at when it is first called."""

    def __init__(self, function: Callable[..., Any], forms: Mapping[str, Any]) -> None:
        self._function = function
        self._overrides = forms

    @cached_property
    def _all(self) -> list[Parameter]:
        stated: Signature = signature(self._function, eval_str=True)
        return list(stated.parameters.values())

    @cached_property
    def _forms(self) -> dict[str, Form]:
        return {p.name: form_of(self._overrides.get(p.name, p.annotation)) for p in self._all}

    @cached_property
    def _positional(self) -> list[str]:
        return [p.name for p in self._all if p.kind < Parameter.VAR_POSITIONAL]

    @cached_property
    def _starred(self) -> str | None:
        return next((p.name for p in self._all if p.kind is Parameter.VAR_POSITIONAL), None)

    @cached_property
    def _required(self) -> list[str]:
        return [p.name for p in self._all if p.default is Parameter.empty and p.name != self._starred]

    def _convert(self, name: str, given: object) -> Any:
        form = self._forms[name]
        if (converted := form.convert(given)) is not NO_MATCH:
            return converted
        takes = either(label for label in form.labels if label != "None")
        raise (wrong_value if form.has_choices and type(given) is str else wrong_kind)(name, takes, given)

    def convert(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        names = self._positional[: len(args)]
        if len(args) > len(names):
            if self._starred is None:
                raise KindError(self._too_many(len(args)))
            names = names + [self._starred] * (len(args) - len(names))
        for name in kwargs:
            if name not in self._forms or name == self._starred:
                raise KindError(self._unknown(name))
            if name in names:
                raise KindError(f"{name} is given twice")
        for name in self._required:
            if name not in kwargs and name not in names:
                raise KindError(f"{name} is missing; it must be {either(self._forms[name].labels)}")
        return list(map(self._convert, names, args)), {k: self._convert(k, v) for k, v in kwargs.items()}

    def _too_many(self, count: int) -> str:
        names = self._positional
        message = f"it takes {counted(len(names), 'positional argument')}"
        message += f" ({', '.join(names)})" * bool(names) + f", but it is given {count}"
        keywords = [p.name for p in self._all if p.kind is Parameter.KEYWORD_ONLY]
        return message + f"; give {both(keywords)} by keyword" * bool(keywords)

    def _unknown(self, name: str) -> str:
        names = [each for each in self._forms if each != self._starred]
        meant = closest(name, names)
        advice = f"did you mean '{meant}'?" if meant else f"it takes {both(names)}"
        return f"there is no parameter {shown(name)}; {advice}"


def reported(name: str, function: Callable[P, T]) -> Callable[P, T]:
    """Make what `function` refuses a `pto.Error` at the caller's line."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except Error:
            raise
        except KindError as fault:
            raise refusal(CallTypeError, f"{name}: {fault}") from None
        except (ValueError, OverflowError, VerifyException, PyRDLAttrDefinitionError) as fault:
            raise refusal(CallValueError, f"{name}: {fault}") from None

    return call


def checked(function: Callable[P, T], /, **forms: Any) -> Callable[P, T]:
    """Make a builder: its arguments are held to its annotations, or to `forms` where those say more."""
    parameters = Parameters(function, forms)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> T:
        converted, keywords = parameters.convert(args, kwargs)
        return function(*converted, **keywords)

    return reported(function.__name__, call)
