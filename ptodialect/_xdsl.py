"""Every use of xDSL's private API. `tests/parser/test_xdsl_private.py` pins what it relies on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, SSAValues, Use

if TYPE_CHECKING:
    from xdsl.parser import AttrParser, ParserState

_NAME = re.compile(r"[0-9]+|[A-Za-z$._-][A-Za-z0-9$._-]*")


def rewind(parser: AttrParser, pos: int) -> None:
    """Resume lexing at an offset into the text."""
    parser._resume_from(pos)


def state_of(parser: AttrParser) -> ParserState[Any, str]:
    """The parser's lexer and its one token of look-ahead."""
    return parser._parser_state


class _Hint(str):
    """A name hint without the `_1` suffixes that xDSL strips, which remembers the whole name.

    xDSL passes such a hint on untouched, so the name survives cloning and replacement.
    """

    exact: str


def exact_name(value: SSAValue | Block) -> str | None:
    """The name of a value or block as it was written, without the `%` or `^`."""
    hint = value._name
    if hint is None:
        return getattr(value, "_pto_number", None)
    return hint.exact if isinstance(hint, _Hint) else hint


def set_exact_name(value: SSAValue | Block, name: str | None) -> None:
    """Name a value or block, keeping what `name_hint` drops: numbers and `_1` suffixes."""
    if name is not None and not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a valid MLIR name")
    vars(value).pop("_pto_number", None)
    value._name = None
    if name is not None:
        name_new_value(value, name)


def name_new_value(value: SSAValue | Block, name: str) -> None:
    """`set_exact_name` for a nameless value and a name that the lexer has vouched for."""
    stem = name
    while (bare := stem.rstrip("0123456789")) is not stem and bare[-1:] == "_":
        stem = bare[:-1]
    if not stem or (not bare and stem is name):
        # No valid hint stands for such a name, and an invalid one would break `clone`.
        name_without_hint(value, name)
    elif stem is name:
        value._name = name
    else:
        value._name = hint = _Hint(stem)
        hint.exact = name


def name_without_hint(value: SSAValue | Block, name: str) -> None:
    """Give a name that only `exact_name` sees."""
    value._pto_number = name  # type: ignore[union-attr]


def add_arguments(block: Block, types: Sequence[Attribute]) -> None:
    """Give a block that has none its arguments; `insert_arg` takes quadratic time."""
    block._args = tuple(BlockArgument(type_, block, index) for index, type_ in enumerate(types))


def operands_of(op: Operation) -> tuple[SSAValue, ...]:
    """`op.operands` as a plain tuple, which is several times cheaper to get and to index."""
    return tuple(op._operands)


def successors_of(op: Operation) -> tuple[Block, ...]:
    return op._successors


def append_plain_op(
    block: Block,
    kind: type[Operation],
    operands: list[SSAValue],
    result_types: tuple[Attribute, ...],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
) -> Operation:
    """`block.add_op(kind.create(...))` in a third of the time, which shows on whole kernels.

    The op has no regions or successors, and `properties` already holds its defaults.
    """
    op = object.__new__(kind)
    uses = []
    for index, operand in enumerate(operands):
        following = operand.first_use
        operand.first_use = use = Use(op, index, None, following)
        if following is not None:
            following._prev_use = use
        uses.append(use)
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)
    op.results = SSAValues([OpResult(type_, op, index) for index, type_ in enumerate(result_types)])
    op.properties = properties.copy()
    op.attributes = attributes.copy()
    op.location = UNKNOWN_LOC
    op._successors = op._successor_uses = op.regions = ()
    op.parent = block
    op._prev_op = last = block._last_op
    if last is None:
        block._first_op = op
    else:
        last._next_op = op
    block._last_op = op
    return op
