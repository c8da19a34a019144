"""An op under the sanitizer: its run on the shadow memories, then its own, with its effects around both."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Operation, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.lowering.calls import SemanticsCall
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.instrumentation import Instrumentation, is_exact, region, region_of, span
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.executor.lowering.tiles import array
from ptodialect.executor.sanitizer import shadow
from ptodialect.executor.sanitizer.operands import OperandCheck
from ptodialect.ir.effects import Element, Part, Rectangle
from ptodialect.ir.op import Op
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.signatures import signature_of


def lower_sanitized(call: SemanticsCall) -> None:
    function, op = call.function, call.op
    effects = Instrumentation(function, op)
    function.declare(op.results)
    if isinstance(op, Op) and call.found.role != "rebind":
        _check_operands(call, op)
    result = None
    if any(declarations.is_global(value.type) for value in call.written):
        _check_sources(call)
    elif call.found.role == "compute" and not (call.blocks or effects.exchanges):
        result = _run_on_shadow(call)
    effects.before(blocks=call.blocks)
    call.write()
    if result is not None:
        _keep_or_check(call, result)
    effects.after()


def lower_sanitized_transfer(function: Function, op: Any, view: SSAValue, window: str) -> None:
    """A store, or a load of a whole tile, to or from a slice. `view` is named as the view that is sliced."""
    call, effects = (
        SemanticsCall(function, op, function.lowering.analysis.semantics[op]),
        Instrumentation(function, op),
    )
    add, elements = function.code.add, function.fresh("window")
    _check_operands(call, op)
    if op.src is not view:
        _check_sources(call)
    effects.before(blocks=False)
    add(f"{function[view]}.touched = {elements} = {window}", op)
    if op.src is view:
        for on_shadow in (True, False):
            add(f"{array(function, op.dst, 'out', None, on_shadow)}[...] = {elements}", op)
        add(f"{region(function, op.dst, None)}.trust()", op)
    else:
        add(f"{elements}[...] = {array(function, op.src, 'valid', None, False)}", op)
    effects.after()


def lower_sanitized_copy(function: Function, op: Any, window: str) -> None:
    """A move of the hoisted tile `window` into the valid region of `dst`."""
    effects, refer = Instrumentation(function, op), function.source.refer
    _check_operands(SemanticsCall(function, op, function.lowering.analysis.semantics[op]), op)
    source, target = (
        region(function, op.dst, f"{tile}, 0, 0, {tile}.rows, {tile}.cols")
        for tile in (window, function[op.dst])
    )
    effects.before(blocks=False)
    function.code.add(f"{refer(shadow.copy)}({refer(op, 'op')}, {source}, {target})", op)
    effects.after()


def _check_operands(call: SemanticsCall, op: Op) -> None:
    function, lowering = call.function, call.function.lowering
    if not any(declarations.is_tile(access.value.type) for access in call.accesses):
        return
    for value in dict.fromkeys(access.value for access in call.accesses):
        if isinstance(value.owner, Pop) and value.owner is not op and declarations.is_tile(value.type):
            function.code.add(f"core.monitor.use_popped({function[value]})", op)
    arch = lowering.analysis.arch
    check = OperandCheck(op, arch, call.accesses, lowering.verdicts[signature_of(op, arch)])
    tiles = function.all(use.value for use in check.uses)
    numbers = function.all(check.numbers)
    arguments = ", ".join(map(tuple_of, (tiles, numbers)))
    # With constant operands the verdict is known now, and is usually that there is nothing to say.
    if all(map(function.is_constant, (*tiles, *numbers))) and not check(*function.evaluate(arguments)):
        return
    name, site = function.source.refer(check, "check"), function.source.refer(op, "op")
    with function.code.under(f"if {(found := function.fresh('found'))} := {name}({arguments})", op):
        function.code.add(f"core.monitor.report({site}, *{found})", op)


def _check_sources(call: SemanticsCall) -> None:
    """What an op reads on the chip must be defined, since it reaches global memory."""
    function, refer = call.function, call.function.source.refer
    taken = {value for value, _ in call.taken}
    checks = []
    for access in call.accesses:
        if access.writes or access.value not in taken:
            continue
        if declarations.is_tile(access.value.type):
            checks.append(f"{refer(shadow.check_defined)}({function[access.value]})")
        elif declarations.is_chip_pointer(access.value.type) and (spanned := span(function, access)):
            checks += [f"{refer(shadow.check_defined_span)}({spanned})"] * is_exact(access)
    for check in dict.fromkeys(checks):
        function.code.add(check, call.op)


def _regions_read(call: SemanticsCall) -> list[str]:
    """Where an op may meet undefined bits. One that only fetches an element cannot hide them."""
    function, parts = call.function, dict(call.taken)
    regions = []
    for access in call.accesses:
        if not (access.reads and access.value in parts and declarations.is_tile(access.value.type)):
            continue
        if parts[access.value] == "like":
            tile, like = function.all((access.value, call.like))
            regions.append(
                region(function, access.value, f"{tile}, 0, 0, {like}.rows, {like}.cols", call.like)
            )
        elif isinstance(access.extent, Rectangle):
            regions.append(region_of(function, access))
        elif not isinstance(access.extent, Element):
            regions.append(region_of(function, access._replace(extent=Part.VALID)))
    return list(dict.fromkeys(regions))


def _regions_written(call: SemanticsCall) -> list[str]:
    """For each tile that an op writes, what it surely fills."""
    regions = []
    for access in call.accesses:
        if access.value in call.written and access.writes and declarations.is_tile(access.value.type):
            is_sure = isinstance(access.extent, Rectangle) or access.extent in (Part.VALID, Part.WHOLE)
            sure = (
                access if is_sure and not access.is_scratch else access._replace(extent=Rectangle(0, 0, 0, 0))
            )
            regions.append(region_of(call.function, sure))
    return list(dict.fromkeys(regions))


def _run_on_shadow(call: SemanticsCall) -> str | None:
    """Returns the variable with the op's result on the shadows, if it has one."""
    function, op = call.function, call.op
    taken = list(dict.fromkeys(value for value, _ in call.taken))
    tiles = [value for value in taken if declarations.is_tile(value.type)]
    if not tiles and not any(declarations.is_chip_pointer(access.value.type) for access in call.accesses):
        return None
    read, kept = _regions_read(call), function.shadows
    written = _regions_written(call)
    scalars = [v for v in taken if v in kept or (read and isinstance(v.type, IntegerType | AnyFloat))]
    pairs = [f"({function[value]}, {kept.get(value, function[value])})" for value in scalars]
    # In the call, each of those is a parameter that the sanitizer gives several values.
    function.shadows = {value: function.fresh("scalar") for value in scalars}
    run = f"lambda {', '.join(function.shadows.values())}".rstrip() + f": {call.text(shadow=True)}"
    function.shadows = kept
    lists = [read, written, *[pairs] * bool(pairs)]
    refer = function.source.refer
    text = f"{refer(shadow.run_on_shadow)}({refer(op, 'op')}, {run}, {', '.join(map(tuple_of, lists))})"
    result = function.fresh("shadow") if len(op.results) == 1 else None
    function.code.add(f"{result} = {text}" if result else text, op)
    call.commit(shadow=True)
    return result


def _keep_or_check(call: SemanticsCall, on_shadow: str) -> None:
    """A scalar that only goes back into on-chip memory keeps its shadow; any other must be defined."""
    function, (result,) = call.function, call.op.results
    if all(_stores_on_chip(call, use.operation) for use in result.uses):
        function.shadows[result] = on_shadow
    else:
        check = function.source.refer(shadow.check_same)
        function.code.add(f"{check}({function[result]}, {on_shadow})", call.op)


def _stores_on_chip(call: SemanticsCall, user: Operation) -> bool:
    analysis = call.function.lowering.analysis
    written = [access.value.type for access in analysis.accesses(user) if access.writes]
    found = analysis.semantics.get(user)
    on_chip = bool(written) and not any(map(declarations.is_global, written))
    return on_chip and found is not None and found.role == "compute"
