"""An op as a call of the function that gives its meaning, and the sanitizer's calls around it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from inspect import Parameter, isgeneratorfunction, signature
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from xdsl.ir import Operation, SSAValue

from ptodialect.executor import declarations, sanitizer
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import tiles
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.executor.machine.clocks import ALL
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Semantics

_FILLED_IN = ("core", "chip", "arch", "manual", "on_pipe")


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


def lower(function: Function, op: Operation, found: Semantics) -> None:
    if found.refuse is not None and (reason := found.refuse(op)):
        raise Refusal(reason)
    if unknown := unknown_parameters(found, type(op)):
        raise TypeError(f"{found.function.__name__} takes `{unknown[0]}`, which is no field of {op.name}")
    call = _Call(function, op, found)
    text = call.text()
    if found.role != "view" and any(parameter.name == "core" for parameter in call.parameters):
        function.lowering.keeps_state = True
    if found.role == "view" and len(op.results) == 1 and call.is_constant():
        (result,) = op.results
        fixed = declarations.is_tile(result.type) and tiles.stays_put(function, result)
        fixed = fixed or declarations.is_chip_pointer(result.type)
        if fixed and (name := function.hoist(text, result.name_hint)):
            function[result] = name
            return
    sanitize = function.lowering.sanitize
    shadow = call.run_on_shadow() if sanitize and found.role == "compute" else None
    function.define(op, "yield from " * isgeneratorfunction(found.function) + text)
    call.commit(shadow=False)
    if shadow is not None:
        call.compare(shadow)
    if sanitize and found.role in ("compute", "control"):
        call.watch()
    if found.role == "signal" and op.results and not function.polling:
        function.code.add("yield None", op)


class _Call:
    def __init__(self, function: Function, op: Operation, found: Semantics) -> None:
        self.function = function
        self.op = op
        self.found = found
        self.accesses = declarations.accesses(op)
        self.written = [value for value, mode in self.accesses if mode == "writes"]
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
            if name == "arch":
                return literal(self.function.lowering.analysis.arch)
            if name == "manual":
                return literal(self.function.manual)
            return literal(self._pipe()) if name == "on_pipe" else name
        field = self.fields[name]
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
        like = None
        if part == "like":
            like = self.fields.get("dst") or getattr(self.op, "dst", None) or self.written[0]
        return tiles.array(function, value, part, like, shadow)

    def _pipe(self) -> str:
        return (self.function.manual and declarations.pipe_of(self.op)) or ALL

    def commit(self, *, shadow: bool) -> None:
        """A function that fetches a source by itself may have displaced its destination's sheet."""
        if any(part == "tile" and self._is_sheeted(value) for value, part in self.taken):
            for value, part in self.taken:
                if part != "tile" and value in self.written and self._is_sheeted(value):
                    self.function.code.add(f"{self.function[value]}{'.shadow' * shadow}.commit()")

    def run_on_shadow(self) -> str | None:
        """Write the op's run on the shadows. Returns the variable with its result there, if any."""
        function, op = self.function, self.op
        refer, code = function.source.refer, function.code
        given = [value for value, _ in self.taken if declarations.is_tile(value.type)]
        if any(declarations.is_global(value.type) for value in self.written):
            for value in given:
                code.add(f"{refer(sanitizer.check_defined)}({function[value]})", op)
            return None
        if not given and not any(declarations.is_chip_pointer(value.type) for value, _ in self.accesses):
            return None
        outputs = function.all(value for value in given if value in self.written)
        call = (
            f"{refer(sanitizer.run_on_shadow)}({', '.join(['lambda: ' + self.text(shadow=True), *outputs])})"
        )
        shadow = function.fresh("shadow") if len(op.results) == 1 else None
        code.add(f"{shadow} = {call}" if shadow else call, op)
        self.commit(shadow=True)
        return shadow

    def compare(self, shadow: str) -> None:
        """A scalar that only goes into other tiles keeps its shadow; any other must be defined."""
        function, (result,) = self.function, self.op.results
        users = [use.operation for use in result.uses]
        semantics = function.lowering.analysis.semantics
        if all(
            user in semantics
            and semantics[user].role == "compute"
            and any(
                mode == "writes" and declarations.is_tile(value.type)
                for value, mode in declarations.accesses(user)
            )
            for user in users
        ):
            function.shadows[result] = shadow
        else:
            check = function.source.refer(sanitizer.check_same)
            function.code.add(f"{check}({function[result]}, {shadow})", self.op)

    def watch(self) -> None:
        function, found = self.function, self.found
        atomic = found.atomic is not None and found.atomic(self.op)
        accesses = []
        for value, mode in self.accesses:
            if not declarations.is_global(value.type):
                if not function.manual or not declarations.is_tile(value.type):
                    continue
            elif atomic and value in self.written:
                if mode == "reads":
                    continue
                mode = "atomically updates"
            accesses.append(f"({'writes' if mode == 'scratch' else mode!r}, {function[value]})")
        if accesses:
            watch, site = map(function.source.refer, (sanitizer.watch, self.op), (None, "op"))
            text = f"{watch}(core, {site}, {self._pipe()!r}, {', '.join(accesses)})"
            function.code.add(text, self.op)


def _operands(field: object) -> list[SSAValue]:
    values = field if isinstance(field, tuple) else (field,)
    return [value for value in values if isinstance(value, SSAValue)]
