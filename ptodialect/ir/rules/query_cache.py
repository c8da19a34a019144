"""Searches of a function or a module that many ops' rules share, so that checking them all stays linear."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
OpT = TypeVar("OpT", bound=Operation)

_answers: ContextVar[dict[Hashable, Any] | None] = ContextVar("answers", default=None)


@contextmanager
def unchanging() -> Iterator[None]:
    """Promise that the IR stays as it is within the block, so each search is made once."""
    token = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(token)


def is_unchanging() -> bool:
    return _answers.get() is not None


def cached_query(search: Callable[[*Ts], T]) -> Callable[[*Ts], T]:
    """Remember the answers of `search` within `unchanging`. Elsewhere they last for one outermost call."""

    @wraps(search)
    def ask(*args: *Ts) -> T:
        if (answers := _answers.get()) is None:
            with unchanging():
                return ask(*args)
        if (key := (search, *args)) not in answers:
            try:
                answers[key] = search(*args)
            except VerifyException as malformed:
                answers[key] = malformed
        answer: T = answers[key]
        if isinstance(answer, VerifyException):
            raise answer.with_traceback(None)
        return answer

    return ask


@cached_query
def _all_ops(root: Operation) -> Sequence[Operation]:
    return list(root.walk())


@cached_query
def _grouped(root: Operation, cls: type[Operation], *fields: str) -> Mapping[Hashable, Sequence[Any]]:
    groups: dict[Hashable, list[Operation]] = {}
    wanted = {kind for kind in set(map(type, _all_ops(root))) if issubclass(kind, cls)}
    for op in _all_ops(root):
        if type(op) in wanted:
            groups.setdefault(tuple(getattr(op, field, None) for field in fields), []).append(op)
    return groups


def ops_in(root: Operation | None, cls: type[OpT], **fields: Hashable) -> Sequence[OpT]:
    """The ops of a class, at any depth, whose fields have these values."""
    return () if root is None else _grouped(root, cls, *fields).get(tuple(fields.values()), ())


@cached_query
def _functions(module: Operation) -> Mapping[str, Operation]:
    members = (op for body in module.regions for block in body.blocks for op in block.ops)
    named = [(op.get_attr_or_prop("sym_name"), op) for op in members if op.name == "func.func"]
    return {name.data: op for name, op in reversed(named) if isinstance(name, StringAttr)}


def function_named(module: Operation | None, name: str) -> Operation | None:
    """The module's own first function of that name."""
    return None if module is None else _functions(module).get(name)
