"""An op as a call of the function that gives its meaning."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from inspect import Parameter, isgeneratorfunction, signature
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from xdsl.ir import Operation, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import formulas, tiles
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Semantics
from ptodialect.ir.op import Op

_FILLED_IN = ("core", "chip", "arch", "sanitize", "threads")


class _Parameter(NamedTuple):
    name: str
    part: str
    keyword: bool
    only_tiles: bool
    only_global: bool


@lru_cache(maxsize=1024)
def _parameters(function: Callable[..., Any]) -> list[_Parameter]:
    parameters = []
    for name, found in signature(function, eval_str=True).parameters.items():
        choices = _choices(found.annotation)
        part = next((choice for choice in choices if isinstance(choice, str)), "tile")
        tile, view = part != "tile" or Tile in choices, Pointer in choices or View in choices
        keyword = found.kind is Parameter.KEYWORD_ONLY
        parameters.append(_Parameter(name, part, keyword, tile and not view, view and not tile))
    return parameters


def _choices(annotation: Any) -> list[Any]:
    """The classes that an annotation names, with the word in `Valid` and its kin for those."""
    if get_origin(annotation) is Annotated:
        return [annotation.__metadata__[0]]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)] or [annotation]


def unknown_parameters(found: Semantics, op: type[Operation]) -> list[str]:
    """The parameters of an op's function that nothing would fill."""
    names = [parameter.name for parameter in _parameters(found.function)]
    return [n for n in names if n not in found.given and n not in _FILLED_IN and not hasattr(op, n)]


def takes(found: Semantics, name: str) -> bool:
    return any(parameter.name == name for parameter in _parameters(found.function))


def checked_call(function: Function, op: Operation, found: Semantics) -> SemanticsCall:
    if found.refuse is not None and (reason := found.refuse(op)):
        raise Refusal(reason)
    if unknown := unknown_parameters(found, type(op)):
        raise TypeError(f"{found.function.__name__} takes `{unknown[0]}`, which is no field of {op.name}")
    if found.role != "view" and takes(found, "core"):
        function.lowering.keeps_state = True
    return SemanticsCall(function, op, found)


def lower(function: Function, op: Operation, found: Semantics) -> None:
    call = checked_call(function, op, found)
    if found.role == "view" and len(op.results) == 1 and call.is_constant():
        (result,) = op.results
        fixed = declarations.is_tile(result.type) and tiles.stays_put(function, result)
        fixed = fixed or declarations.is_chip_pointer(result.type)
        if fixed and (name := function.hoist(call.text(), result.name_hint)):
            function[result] = name
            return
    if found.role == "compute" and isinstance(op, Op) and op.micro and op.declaration().library:
        from ptodialect.executor.lowering.demands import check_demands

        check_demands(function, op)
    if function.lowering.sanitize:
        from ptodialect.executor.lowering.shadowing import lower_sanitized

        lower_sanitized(call)
    else:
        function.declare(op.results)
        call.write()
    if function.lowering.analysis.polls(op) and not function.polling:
        function.code.add("yield None", op)


class SemanticsCall:
    def __init__(self, function: Function, op: Operation, found: Semantics) -> None:
        self.function = function
        self.op = op
        self.found = found
        self.accesses = function.lowering.analysis.accesses(op)
        self.written = [access.value for access in self.accesses if access.writes and not access.is_scratch]
        self.blocks = isgeneratorfunction(found.function)
        self.parameters = _parameters(found.function)
        # The operands that the function takes, and the part of each that it asks for.
        self.taken: list[tuple[SSAValue, str]] = []
        self.fields: dict[str, Any] = {}
        for name, part, _, only_tiles, only_global in self.parameters:
            if name in found.given or name not in _FILLED_IN:
                field = found.given[name](op) if name in found.given else getattr(op, name)
                self.fields[name] = field
                for value in _operands(field):
                    if only_tiles and declarations.is_global(value.type):
                        raise Refusal(f"`{name}` is modelled only as a tile buffer")
                    if only_global and declarations.is_tile(value.type):
                        raise Refusal(f"`{name}` is modelled only in global memory")
                    self.taken.append((value, part))

    def is_constant(self) -> bool:
        return all(parameter.name != "core" for parameter in self.parameters) and all(
            self.function.is_constant(self.function[value]) for value, _ in self.taken
        )

    def text(self, *, shadow: bool = False) -> str:
        arguments = [(p, self._argument(p, shadow)) for p in self.parameters]
        # What is written is fetched last, as `Tile` requires.
        ordered = sorted(arguments, key=lambda pair: self._is_written_array(pair[0]))
        texts, in_place = [], True
        for (parameter, text), (expected, _) in zip(ordered, arguments, strict=True):
            in_place = in_place and parameter is expected and not parameter.keyword
            texts.append(text if in_place else f"{parameter.name}={text}")
        name = self.function.source.refer(self.found.function)
        return f"{name}({', '.join(texts)})"

    def write(self) -> None:
        """Write the call itself. The op's results must have their names."""
        results = ", ".join(self.function.all(self.op.results))
        self.function.code.add(
            f"{results} = " * bool(results) + "yield from " * self.blocks + self.text(), self.op
        )
        self.commit(shadow=False)

    def _is_written_array(self, parameter: _Parameter) -> bool:
        return parameter.part != "tile" and any(
            self._is_sheeted(value) and (value in self.written or parameter.part == "out")
            for value in _operands(self.fields.get(parameter.name))
        )

    def _is_sheeted(self, value: SSAValue) -> bool:
        return (
            declarations.is_tile(value.type)
            and declarations.layout_of(value.type).space in self.function.lowering.analysis.sheeted
        )

    def _argument(self, parameter: _Parameter, shadow: bool) -> str:
        name, literal = parameter.name, self.function.source.literal
        if name not in self.fields:
            lowering = self.function.lowering
            known: dict[str, Any] = {"arch": lowering.analysis.arch, "sanitize": lowering.sanitize}
            if self.function.simt is None:
                known["threads"] = None
            return literal(known[name]) if name in known else name
        field = self.fields[name]
        if formulas.is_record(field):
            return formulas.expression(self.function, field)
        if not (values := _operands(field)):
            return literal(field)
        texts = [self._operand(value, parameter.part, shadow) for value in values]
        return texts[0] if isinstance(field, SSAValue) else tuple_of(texts)

    def _operand(self, value: SSAValue, part: str, shadow: bool) -> str:
        function = self.function
        if shadow and declarations.is_chip_pointer(value.type):
            return f"{function[value]}.shadow"
        if not declarations.is_tile(value.type):
            return function.shadows.get(value, function[value]) if shadow else function[value]
        return tiles.array(function, value, part, self.like if part == "like" else None, shadow)

    @property
    def like(self) -> SSAValue:
        """The tile whose valid region `Like` stands for."""
        like: SSAValue = self.fields.get("dst") or getattr(self.op, "dst", None) or self.written[0]
        return like

    def commit(self, *, shadow: bool) -> None:
        """A function that fetches a source by itself may have displaced its destination's sheet."""
        if any(part == "tile" and self._is_sheeted(value) for value, part in self.taken):
            for value, part in self.taken:
                if part != "tile" and value in self.written and self._is_sheeted(value):
                    self.function.code.add(f"{self.function[value]}{'.shadow' * shadow}.commit()")


def _operands(field: object) -> list[SSAValue]:
    values = field if isinstance(field, tuple) else (field,)
    return [value for value in values if isinstance(value, SSAValue)]
