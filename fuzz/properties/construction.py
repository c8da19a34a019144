"""Every way to make an op makes the same one."""

from collections.abc import Callable
from typing import Any

from xdsl.ir import Operation

from ptodialect.fuzz.case import Case
from ptodialect.fuzz.comparison import difference
from ptodialect.fuzz.ops import single_ops
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.ir.construction import has_one_result, takes_starred
from ptodialect.ir.op import Op
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.python.builders.derived import builder_of
from ptodialect.python.builders.regions import before


def _parts(op: Operation) -> tuple[Any, ...]:
    return type(op), tuple(op.operands), op.result_types, op.properties, len(op.regions)


def _given(op: Op) -> dict[str, Any]:
    """The op's operands, and the properties that it holds or a call would fill in, as accessors give them."""
    declaration = op.declaration()
    held = (f for f in declaration.properties if f.name in op.properties or f.call_default is not None)
    return {field.key: getattr(op, field.key) for field in (*declaration.operands, *held)}


def _call(function: Callable[..., Any], op: Op, type_keyword: str | None) -> Any:
    declaration, keywords = op.declaration(), _given(op)
    args = keywords.pop(declaration.operands[0].key) if takes_starred(declaration) else ()
    if type_keyword and op.results:
        is_one = has_one_result(declaration)
        keywords[type_keyword + "s" * (not is_one)] = op.result_types[0] if is_one else op.result_types
    return function(*args, **keywords)


def _constructed(op: Op, *, infer: bool) -> Operation | None:
    try:
        made: Operation = _call(type(op), op, None if infer else "result_type")
    except TypeError:
        if infer:
            return None
        raise
    return made


def _built(op: Op, *, infer: bool) -> Operation | None:
    try:
        with before(op):
            _call(builder_of(type(op)), op, None if infer else "type")
    except TypeError:
        if infer:
            return None
        raise
    made = op.prev_op
    assert made is not None and op.parent is not None
    op.parent.detach_op(made)
    return made


@holds_for(single_ops().map(Case), examples=30)
def constructions_agree(case: Case) -> None:
    """An op's constructor, its builder, the parser and `clone` make the same op."""
    module = parse(to_mlir(case.module))
    for route, copy in (("the parser", module), ("clone", module.clone())):
        require((found := difference(case.module, copy)) is None, f"{route} changed the {found}")
        require(case.module.is_structurally_equivalent(copy), f"xDSL sees a change after {route}")
    for op in [op for op in module.walk() if isinstance(op, Op)]:
        for route, make in (("constructor", _constructed), ("builder", _built)):
            made = make(op, infer=False)
            require(made is not None and _parts(made) == _parts(op), f"the {route} of {op.name} made {made}")
        inferred = [
            each and each.result_types for each in (_constructed(op, infer=True), _built(op, infer=True))
        ]
        require(inferred[0] == inferred[1], f"the constructor and builder of {op.name} infer {inferred}")
        for key, value in _given(op).items():
            setattr(op, key, value)
    require(
        (found := difference(case.module, module)) is None, f"assigning a field to itself changed the {found}"
    )
