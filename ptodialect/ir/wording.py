"""Small pieces of the sentences in messages and in the op reference."""

from collections.abc import Iterable

from xdsl.ir import Operation

from ptodialect.ir.records import spell_shape


def listed(words: Iterable[object], conjunction: str) -> str:
    *rest, last = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def either(words: Iterable[object]) -> str:
    return listed(words, "or")


def both(words: Iterable[object]) -> str:
    return listed(words, "and")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shown(value: object) -> str:
    """A fact as MLIR would write it."""
    if value is None:
        return "unknown"
    if isinstance(value, Operation):
        return value.name
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        is_shape = value and all(item is None or isinstance(item, int) for item in value)
        return spell_shape(value) if is_shape else f"[{', '.join(map(shown, value))}]"
    return str(value)
